/* Loops that never end, however busy they look, and those that look the same but do end. Each of
 * those runs for longer than a verdict of deadlock takes. */
#include "kernel_forms.h"

__device__ int flag, lock, tally, turn, keys[BLOCK];

/* In a correct form, the last thread of all ends the wait. */
static __device__ void raise_flag(int bug)
{
    if (!bug && I == N - 1)
        atomicExch(&flag, 1);
}

static __device__ int peek(int *word)
{
    return atomicAdd(word, 0);
}

/* ---- Without end ----------------------------------------------------------------------------- */

CASE(unused_count)
{
    raise_flag(bug);
    int tries = 0;
    for (unsigned pause = 1; !*(volatile int *)&flag; tries++) // BUG unused_count
        __nanosleep(pause = min(2 * pause, 64u));
    out[I] = in[I] + tries;
}

CASE(counts_in_memory)
{
    raise_flag(bug);
    for (int tries = 0; !atomicAdd(&flag, 0);) { // BUG counts_in_memory
        atomicAdd(&tally, 1);
        out[I] = ++tries;
        in[I]++;
    }
}

CASE(backs_off)
{
    raise_flag(bug);
    for (int tries = 0; !atomicAdd(&flag, 0);) // BUG backs_off
        if (++tries % 16 == 0)
            for (long long start = clock64(); clock64() - start < tries % 100;)
                continue;
}

CASE(by_vote)
{
    raise_flag(bug);
    while (!__all_sync(ALL, atomicAdd(&flag, 0))) // BUG by_vote
        continue;
}

CASE(by_barrier)
{
    raise_flag(bug);
    while (__syncthreads_or(T == 0 && !atomicAdd(&flag, 0))) // BUG by_barrier
        continue;
}

CASE(under_a_lock)
{
    raise_flag(bug);
    for (bool done = T > 3; !done;) {
        if (atomicCAS(&lock, 0, 1) == 0) { // BUG under_a_lock
            done = peek(&flag);
            atomicExch(&lock, 0);
        }
    }
}

static __device__ int count_up(int times)
{
    return times == 0 ? atomicAdd(&turn, 1) : count_up(times - 1);
}

CASE(call_not_reached)
{
    for (bool done = T > 0; !done;) {
        if (atomicCAS(&lock, 0, 1) == 0) { // BUG call_not_reached
            count_up(1);
            done = true;
            atomicExch(&lock, bug);
        }
    }
}

CASE(by_goto)
{
    raise_flag(bug);
again:
    int *word = &flag;
    if (!atomicAdd(word, 0)) // BUG by_goto
        goto again;
}

CASE(full_table)
{
    if (I < BLOCK + bug)
        for (int slot = I * 7 % BLOCK; atomicCAS(&keys[slot], 0, I + 1) != 0;) // BUG full_table
            slot = (slot + 1) % BLOCK;
}

CASE(step_of_nothing)
{
    out[I] = 0;
    for (int step = !bug; step < BLOCK; step *= 2) // BUG step_of_nothing
        out[I] = in[step];
}

CASE(missing_sentinel)
{
    int length = 0;
    while (in[length] != (bug ? -1 : 37)) // BUG missing_sentinel
        length++;
    out[I] = length;
}

/* ---- With an end ----------------------------------------------------------------------------- */

enum { LONG_NS = 400 * 1000 * 1000, MANY = 2 * 1000 * 1000 };

CASE(gives_up)
{
    for (int tries = 0; !peek(&flag) && tries < 300; tries++)
        continue;
    int counts[2] = {0, 0};
    while (!peek(&flag) && counts[bug] < MANY / BLOCK)
        counts[bug]++;
    for (long long start = clock64(); !peek(&flag) && clock64() - start < LONG_NS / BLOCKS;)
        continue;
}

/* All but one lane are as they were in each iteration. */
CASE(token_by_shuffle)
{
    int laps = 0;
    for (bool holds = T == 0; I < 32 && !__any_sync(ALL, laps == MANY / 1024);) {
        laps += holds;
        holds = __shfl_sync(ALL, (int)holds, T + 31);
    }
    out[I] = laps;
}

CASE(token_in_memory)
{
    for (int now; T < 2 && (now = peek(&turn)) < MANY / 16;)
        if (now % 2 == T)
            atomicCAS(&turn, now, now + 1);
}

CASE(work_under_a_lock)
{
    for (bool done = I > 3; !done;) {
        if (atomicCAS(&lock, 0, 1) == 0) {
            done = atomicAdd(&turn, 1) > MANY / 8;
            atomicExch(&lock, 0);
        }
    }
}

static __device__ bool is_last_turn(int depth)
{
    return depth == 0 ? count_up(0) == MANY : is_last_turn(depth - 1);
}

CASE(work_in_a_call)
{
    while (I == 0 && !is_last_turn(1))
        continue;
}

CASE(watched_count)
{
    if (I == 0)
        while (!peek(&flag))
            atomicAdd(&tally, 1);
    if (I == 1) {
        while (peek(&tally) < MANY)
            continue;
        atomicExch(&flag, 1);
    }
}

CASE(spinner_sets_flag)
{
    for (int tries = 0; I < 2 && !peek(&flag);)
        if (I == 0 && ++tries == MANY)
            atomicExch(&flag, 1);
}

static const struct form forms[] = {
    FORM(unused_count, "deadlock"),
    FORM(counts_in_memory, "deadlock"),
    FORM(backs_off, "deadlock"),
    FORM(by_vote, "deadlock"),
    FORM(by_barrier, "deadlock"),
    FORM(under_a_lock, "deadlock"),
    FORM(call_not_reached, "deadlock"),
    FORM(by_goto, "deadlock"),
    FORM(full_table, "deadlock"),
    FORM(step_of_nothing, "deadlock"),
    FORM(missing_sentinel, "out-of-bounds"),
    FORM(gives_up, "clean"),
    FORM(token_by_shuffle, "clean"),
    FORM(token_in_memory, "clean"),
    FORM(work_under_a_lock, "clean"),
    FORM(work_in_a_call, "clean"),
    FORM(watched_count, "clean"),
    FORM(spinner_sets_flag, "clean"),
};

int main(int argc, char **argv)
{
    return run_form(forms, argc, argv);
}
