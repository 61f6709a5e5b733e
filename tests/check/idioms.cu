/* Ways in which real kernels share memory, each with a twin that lacks a barrier, a fence or a
 * first value. A kernel gets N numbers, N zeros of data and of flags, and room for N that is fresh.
 */
#include "forms.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

enum { BLOCK = 64, BLOCKS = 4, N = BLOCK * BLOCKS };
#define T ((int)threadIdx.x)
#define B ((int)blockIdx.x)
#define I (B * BLOCK + T)
#define ALL 0xffffffffu

static struct places {
    int *in, *data, *flags, *fresh, *out;
} places;

#define CASE(name)                                                                                 \
    __global__ void name(struct places at, int bug);                                               \
    static void run_##name(int bug)                                                                \
    {                                                                                              \
        name<<<BLOCKS, BLOCK>>>(places, bug);                                                      \
    }                                                                                              \
    __global__ void name(struct places at, [[maybe_unused]] int bug)

static __device__ void fence_unless(int bug)
{
    if (!bug)
        __threadfence();
}

/* ---- Barriers -------------------------------------------------------------------------------- */

CASE(two_tiles)
{
    __shared__ int a[8][8], b[8][8];
    int x = T % 8, y = T / 8, sum = 0;
    a[y][x] = at.in[T];     // BUG two_tiles
    b[y][x] = at.in[T + 1]; // BUG two_tiles
    if (!bug)
        __syncthreads();
    for (int k = 0; k < 8; k++)
        sum += a[y][k] * b[k][x]; // BUG two_tiles
    at.out[I] = sum;
}

CASE(double_buffer)
{
    __shared__ int tile[2][BLOCK];
    int sum = 0;
    for (int round = 0; round < 4; round++) {
        int *now = tile[bug ? 0 : round % 2];
        now[T] = at.in[round * BLOCK + T]; // BUG double_buffer
        __syncthreads();
        sum += now[BLOCK - 1 - T]; // BUG double_buffer
    }
    at.out[I] = sum;
}

/* What is read too early steers the thread past a barrier, or out of an array. */
CASE(early_count)
{
    __shared__ int count;
    if (T == BLOCK - 1)
        count = 2; // BUG early_count
    if (!bug)
        __syncthreads();
    at.out[I] = at.in[count - 2]; // BUG early_count
}

CASE(late_initialiser)
{
    __shared__ int total;
    if (T == BLOCK - 1)
        total = 0; // BUG late_initialiser
    if (!bug)
        __syncthreads();
    atomicAdd(&total, at.in[I]); // BUG late_initialiser
    __syncthreads();
    at.out[I] = total;
}

CASE(block_clears_for_all)
{
    if (I == N - 1 || !bug)
        at.fresh[bug ? 0 : I] = 0; // BUG block_clears_for_all
    __syncthreads();
    atomicAdd(&at.fresh[bug ? 0 : B * BLOCK], 1); // BUG block_clears_for_all
}

CASE(changed_flag)
{
    __shared__ int changed;
    int mine = at.in[I] % 4;
    do {
        if (!bug)
            __syncthreads();
        if (T == 0)
            changed = 0; // BUG changed_flag
        __syncthreads();
        if (mine-- > 0)
            changed = 1;
        __syncthreads();
    } while (changed); // BUG changed_flag
}

CASE(compaction)
{
    __shared__ int count, base, kept[BLOCK];
    if (T == 0)
        count = 0;
    __syncthreads();
    if (at.in[I] % 3)
        kept[atomicAdd(&count, 1)] = I; // BUG compaction
    if (!bug)
        __syncthreads();
    if (T == 0)
        base = atomicAdd(at.flags, count); // BUG compaction
    __syncthreads();
    if (T < count)
        at.fresh[base + T] = kept[T];
}

/* The thread that runs last is the one that does not wait. */
CASE(last_reads_count)
{
    __shared__ int count;
    if (T == 0)
        count = 0;
    __syncthreads();
    at.data[I] = atomicAdd(&count, 1); // BUG last_reads_count
    if (!bug)
        __syncthreads();
    if (T == BLOCK - 1)
        at.out[B] = count; // BUG last_reads_count
}

/* Its ticket is only a subscript, so it cannot know that it came last. */
CASE(last_resets_count)
{
    __shared__ int count;
    if (T == 0)
        count = 0;
    __syncthreads();
    at.data[B * BLOCK + atomicAdd(&count, 1)] = T; // BUG last_resets_count
    if (!bug)
        __syncthreads();
    if (T == BLOCK - 1)
        count = 0; // BUG last_resets_count
}

/* The second store changes nothing, but would undo a sum. */
CASE(cleared_again)
{
    __shared__ int bins[BLOCK];
    bins[T] = 0;
    __syncthreads();
    at.out[I] = bins[BLOCK - 1 - T]; // BUG cleared_again
    if (!bug)
        __syncthreads();
    bins[T] = 0; // BUG cleared_again
}

CASE(counting_barrier)
{
    __shared__ int tile[BLOCK];
    tile[T] = T; // BUG counting_barrier
    int odd = bug ? __popc(__ballot_sync(ALL, T % 2)) : __syncthreads_count(T % 2);
    at.out[I] = tile[T ^ 1] + odd; // BUG counting_barrier
}

/* ---- Warps and tiles ------------------------------------------------------------------------- */

CASE(warp_tail)
{
    __shared__ int sums[BLOCK];
    sums[T] = at.in[I];
    __syncthreads();
    for (int step = 32; T < 32 && step > 0; step /= 2) {
        int sum = sums[T] + sums[T + step]; // BUG warp_tail
        if (!bug)
            __syncwarp();
        sums[T] = sum; // BUG warp_tail
        __syncwarp();
    }
}

CASE(fence_for_a_barrier)
{
    __shared__ volatile int sums[BLOCK];
    sums[T] = at.in[I];
    __syncthreads();
    for (int step = 32; T < 32 && step > 0; step /= 2) {
        int sum = sums[T] + sums[T + step]; // BUG fence_for_a_barrier
        bug ? __threadfence_block() : __syncwarp();
        sums[T] = sum; // BUG fence_for_a_barrier
        bug ? __threadfence_block() : __syncwarp();
    }
}

CASE(tiles_of_eight)
{
    __shared__ int tile[BLOCK];
    auto eight = cg::tiled_partition<8>(cg::this_thread_block());
    tile[T] = T; // BUG tiles_of_eight
    eight.sync();
    int other = tile[T ^ (bug ? 8 : 7)]; // BUG tiles_of_eight
    at.out[I] = cg::reduce(eight, other, cg::plus<int>());
}

CASE(coalesced_leader)
{
    __shared__ int base[BLOCK];
    if (at.in[I] % 3 == 0)
        return;
    auto active = cg::coalesced_threads();
    int leader = active.shfl(T, 0);
    if (active.thread_rank() == 0)
        base[T] = atomicAdd(at.flags, (int)active.size());
    active.sync();
    at.fresh[base[leader] + active.thread_rank()] = I;
}

CASE(peers_of_a_bin)
{
    __shared__ int bins[2][8];
    if (T < 16)
        bins[T / 8][T % 8] = 0;
    __syncthreads();
    for (int round = 0; round < 3; round++) {
        int bin = (at.in[I] + round) % 8;
        unsigned peers = __match_any_sync(ALL, bin);
        if (T % 32 == __ffs((int)peers) - 1)
            bins[T / 32][bin] += __popc(peers); // BUG peers_of_a_bin
        if (!bug)
            __syncwarp();
    }
}

/* ---- Bytes, vectors and structs -------------------------------------------------------------- */

CASE(vector_of_scalars)
{
    __shared__ __align__(16) int tile[BLOCK];
    tile[T] = T; // BUG vector_of_scalars
    if (!bug)
        __syncthreads();
    int4 four = ((int4 *)tile)[T / 4]; // BUG vector_of_scalars
    at.out[I] = four.x + four.w;
}

CASE(vector_past_the_set)
{
    if (T < BLOCK - bug)
        at.fresh[I] = 1;
    __syncthreads();
    int4 four = ((int4 *)at.fresh)[I / 4]; // BUG vector_past_the_set
    at.out[I] = four.x + four.w;           // BUG vector_past_the_set
}

CASE(bits_of_a_word)
{
    struct bits {
        unsigned low : 4, high : 4;
    } *bits = (struct bits *)at.data;
    if (T % 2)
        bits[bug ? I / 2 : I].low = 1; // BUG bits_of_a_word
    else
        bits[bug ? I / 2 : I].high = 2; // BUG bits_of_a_word
}

struct padded {
    char tag;
    double value;
};

static __device__ __noinline__ int dirty_stack(int depth)
{
    volatile int litter[16];
    for (int i = 0; i < 16; i++)
        litter[i] = I;
    return depth ? dirty_stack(depth - 1) : litter[3];
}

static __device__ __noinline__ void store_padded(struct padded *to, double value)
{
    struct padded made;
    made.tag = 1;
    made.value = value;
    *to = made; // BUG same_struct
}

CASE(same_struct)
{
    at.out[I] = dirty_stack(2);
    store_padded((struct padded *)at.data, bug ? T : 1);
}

CASE(members_of_a_union)
{
    __shared__ union {
        int words[BLOCK];
        short halves[2 * BLOCK];
    } both;
    both.words[T] = T;
    __syncthreads();
    at.out[I] = both.words[BLOCK - 1 - T]; // BUG members_of_a_union
    if (!bug)
        __syncthreads();
    both.halves[T] = -1; // BUG members_of_a_union
}

CASE(halo_left_out)
{
    __shared__ int tile[BLOCK + 1];
    tile[T] = at.in[I];
    if (T == 0 && !bug)
        tile[BLOCK] = 0;
    __syncthreads();
    at.out[I] = tile[T] + tile[T + 1]; // BUG halo_left_out
}

CASE(ldg_in_place)
{
    int value = __ldg(&(bug ? at.out : at.in)[I]); // BUG ldg_in_place
    at.out[I] = value + 1;                         // BUG ldg_in_place
}

CASE(ldg_of_a_vector)
{
    int2 value = __ldg(&((int2 *)(bug ? at.out : at.in))[I / 2]); // BUG ldg_of_a_vector
    __syncthreads();
    at.out[I] = value.x; // BUG ldg_of_a_vector
}

/* ---- Atomics and fences ---------------------------------------------------------------------- */

CASE(look_back)
{
    enum { PART = 1, WHOLE };
    __shared__ int tile;
    volatile int *state = at.flags + 1, *part = at.data, *whole = at.data + BLOCKS;
    if (T == 0)
        tile = atomicAdd(at.flags, 1);
    __syncthreads();
    if (T > 0)
        return;
    part[tile] = at.in[tile];
    __threadfence();
    state[tile] = PART;
    int before = 0;
    for (int other = tile - 1, seen = 0; other >= 0 && seen != WHOLE; other--) {
        while (!(seen = state[other]))
            ;
        fence_unless(bug);
        before += seen == WHOLE ? whole[other] : part[other]; // BUG look_back
    }
    whole[tile] = before + at.in[tile]; // BUG look_back
    __threadfence();
    state[tile] = WHOLE;
}

/* The flag and the value are one word, so nothing needs a fence. */
CASE(look_back_in_a_word)
{
    volatile unsigned long long *state = (unsigned long long *)at.flags;
    unsigned long long seen = 0;
    if (T > 0)
        return;
    while (B > 0 && !(seen = state[B - 1]))
        ;
    state[B] = 1ull << 32 | (unsigned)(seen + at.in[B]);
}

CASE(fence_before_the_data)
{
    volatile int *data = at.data, *ready = at.flags;
    if (I == 0) {
        fence_unless(!bug);
        *data = 42; // BUG fence_before_the_data
        fence_unless(bug);
        *ready = 1;
    } else if (I == N - 1) {
        while (!*ready)
            ;
        __threadfence();
        *at.out = *data; // BUG fence_before_the_data
    }
}

/* A flag that is looked at once, and not polled. */
CASE(glance_at_a_flag)
{
    volatile int *ready = at.flags;
    if (I == BLOCK) {
        *at.data = 42; // BUG glance_at_a_flag
        __threadfence();
        *ready = 1;
    } else if (*ready) {
        fence_unless(bug);
        at.out[I] = *at.data; // BUG glance_at_a_flag
    }
}

CASE(fences_for_a_grid_barrier)
{
    volatile int *data = at.data;
    __threadfence();
    data[I] = I; // BUG fences_for_a_grid_barrier
    __threadfence();
    __syncthreads();
    at.out[I] = data[bug ? N - 1 - I : I ^ 1]; // BUG fences_for_a_grid_barrier
}

CASE(flag_with_a_blocks_scope)
{
    if (I == 0)
        *at.out = atomicAdd_block(at.flags, 0); // BUG flag_with_a_blocks_scope
    if (I == (bug ? N : BLOCK) - 1)
        atomicExch_block(at.flags, 1); // BUG flag_with_a_blocks_scope
}

/* Whoever finds something tells the others to stop looking. */
CASE(stop_flag)
{
    volatile int *found = at.flags;
    for (int i = I; i < 4 * N && !*found; i += N)
        if (i == 2 * N + 70)
            *found = 1;
}

CASE(hash_table)
{
    int key = at.in[I] + 1, slot = key % N;
    for (;; slot = (slot + 1) % N) {
        int seen = at.data[slot]; // BUG hash_table
        if (seen == 0 && bug)
            at.data[slot] = key; // BUG hash_table
        else if (seen == 0)
            seen = atomicCAS(&at.data[slot], 0, key);
        if (seen == 0 || seen == key)
            break;
    }
    atomicAdd(&at.flags[slot], 1);
}

CASE(work_queue)
{
    int *head = at.flags, *tail = at.flags + 1, *full = at.data;
    if (T < 32) {
        int slot = atomicAdd(tail, 1);
        at.fresh[slot] = I; // BUG work_queue
        fence_unless(bug);
        atomicExch(&full[slot], 1);
    } else {
        int slot = atomicAdd(head, 1);
        while (!atomicOr(&full[slot], 0))
            ;
        __threadfence();
        at.out[I] = at.fresh[slot]; // BUG work_queue
    }
}

CASE(ring_of_one_slot)
{
    volatile int *made = at.flags, *taken = at.flags + 1;
    for (int round = 0; round < 5 && I == 0; round++) {
        while (*taken != round)
            ;
        __threadfence();
        *at.data = round + 1; // BUG ring_of_one_slot
        __threadfence();
        *made = round + 1;
    }
    for (int round = 0; round < 5 && I == N - 1; round++) {
        while (*made == round)
            ;
        __threadfence();
        at.out[round] = *at.data; // BUG ring_of_one_slot
        fence_unless(bug);
        *taken = round + 1;
    }
}

static __device__ void all_blocks_meet(int *count, int goal, int bug)
{
    if (!bug)
        __syncthreads();
    if (T == 0) {
        __threadfence();
        atomicAdd(count, 1);
        while (*(volatile int *)count < goal)
            ;
        __threadfence();
    }
    __syncthreads();
}

CASE(barrier_by_hand)
{
    for (int round = 0; round < 3; round++) {
        at.data[I] = round + I; // BUG barrier_by_hand
        all_blocks_meet(at.flags, (2 * round + 1) * BLOCKS, bug);
        at.out[I] = at.data[N - 1 - I]; // BUG barrier_by_hand
        all_blocks_meet(at.flags, (2 * round + 2) * BLOCKS, bug);
    }
}

CASE(barrier_with_a_sense)
{
    volatile int *sense = at.flags + 1;
    for (int round = 0; round < 4; round++) {
        if (round % 2)
            at.out[I] = at.data[N - 1 - I]; // BUG barrier_with_a_sense
        else
            at.data[I] = round + I; // BUG barrier_with_a_sense
        __syncthreads();
        if (T == 0) {
            int before = *sense;
            __threadfence();
            if (atomicAdd(at.flags, 1) == BLOCKS - 1) { // BUG barrier_with_a_sense
                *at.flags = 0;                          // BUG barrier_with_a_sense
                fence_unless(bug);
                *sense = !before;
            }
            while (*sense == before)
                ;
            __threadfence();
        }
        __syncthreads();
    }
}

CASE(lock_for_a_block)
{
    if (T == 0) {
        while (atomicCAS(at.flags, 0, 1))
            ;
        __threadfence();
    }
    __syncthreads();
    at.data[T] += at.in[I]; // BUG lock_for_a_block
    __threadfence();
    if (!bug)
        __syncthreads();
    if (T == 0)
        atomicExch(at.flags, 0);
}

CASE(lock_that_is_tested_first)
{
    volatile int *lock = at.flags;
    for (bool done = false; !done;) {
        if (*lock == 0 && atomicExch(at.flags, 1) == 0) {
            __threadfence();
            *at.data += 1; // BUG lock_that_is_tested_first
            fence_unless(bug);
            *lock = 0;
            done = true;
        }
    }
}

CASE(lock_never_opened)
{
    at.out[I] = atomicExch(&(bug ? at.fresh : at.flags)[I], 1); // BUG lock_never_opened
}

CASE(lock_for_each_bucket)
{
    int bucket = at.in[I] % 5, *lock = &at.flags[bug ? T % 5 : bucket];
    while (atomicCAS(lock, 0, 1))
        ;
    __threadfence();
    at.data[bucket]++; // BUG lock_for_each_bucket
    __threadfence();
    atomicExch(lock, 0);
}

/* The second child to arrive goes on to the parent, as when a tree's boxes are fitted. */
CASE(bottom_up)
{
    if (T >= BLOCK / 2)
        return;
    int node = N / 2 + B * BLOCK / 2 + T;
    at.fresh[node] = at.in[I]; // BUG bottom_up
    for (node /= 2; node > 0; node /= 2) {
        fence_unless(bug);
        if (atomicAdd(&at.flags[node], 1) == 0)
            return;
        __threadfence();
        at.fresh[node] = at.fresh[2 * node] + at.fresh[2 * node + 1]; // BUG bottom_up
    }
}

CASE(stack_by_cas)
{
    int *top = at.flags, next = *top;
    for (int seen;; next = seen) {
        at.data[I] = next; // BUG stack_by_cas
        fence_unless(bug);
        seen = atomicCAS(top, next, I + 1);
        if (seen == next)
            break;
    }
    __threadfence();
    if (next)
        at.out[I] = at.data[next - 1]; // BUG stack_by_cas
}

CASE(flag_in_shared_memory)
{
    __shared__ volatile int ready;
    __shared__ int message;
    if (T == 0)
        ready = 0;
    __syncthreads();
    if (T == 40) {
        message = 1; // BUG flag_in_shared_memory
        if (!bug)
            __threadfence_block();
        ready = 1;
    }
    while (!ready)
        ;
    __threadfence_block();
    at.out[I] = message; // BUG flag_in_shared_memory
}

CASE(float_maximum)
{
    float *best = (float *)at.data, mine = (float)at.in[I];
    int seen = __float_as_int(*best), guess; // BUG float_maximum
    if (bug && mine > *best)                 // BUG float_maximum
        *best = mine;                        // BUG float_maximum
    while (!bug && __int_as_float(guess = seen) < mine &&
           (seen = atomicCAS(at.data, guess, __float_as_int(mine))) != guess)
        ;
}

/* A byte is updated by way of its word, while other threads do the same to its neighbours. */
CASE(byte_by_cas)
{
    unsigned *word = (unsigned *)at.data + I / 4, seen = *word, guess;
    do {
        guess = seen;
        seen = atomicCAS(word, guess, guess + (1u << I % 4 * 8));
    } while (seen != guess);
}

/* Many warps' worth of tickets, with the last thread reading what all the others added. */
CASE(total_by_the_last)
{
    atomicAdd(at.data, at.in[I]); // BUG total_by_the_last
    fence_unless(bug);
    if (atomicAdd(at.flags, 1) == N - 1) {
        __threadfence();
        *at.out = *at.data; // BUG total_by_the_last
        *at.data = *at.flags = 0;
    }
}

static const struct form forms[] = {
    FORM(two_tiles, "shared-race"),
    FORM(double_buffer, "shared-race"),
    FORM(early_count, "shared-race"),
    FORM(late_initialiser, "shared-race"),
    FORM(block_clears_for_all, "global-race"),
    FORM(changed_flag, "shared-race"),
    FORM(compaction, "shared-race"),
    FORM(last_reads_count, "shared-race"),
    FORM(last_resets_count, "shared-race"),
    FORM(cleared_again, "shared-race"),
    FORM(counting_barrier, "shared-race"),
    FORM(warp_tail, "shared-race"),
    FORM(fence_for_a_barrier, "shared-race"),
    FORM(tiles_of_eight, "shared-race"),
    FORM(coalesced_leader, "clean"),
    FORM(peers_of_a_bin, "shared-race"),
    FORM(vector_of_scalars, "shared-race"),
    FORM(vector_past_the_set, "uninitialized"),
    FORM(bits_of_a_word, "global-race"),
    FORM(same_struct, "global-race"),
    FORM(members_of_a_union, "shared-race"),
    FORM(halo_left_out, "uninitialized"),
    FORM(ldg_in_place, "global-race"),
    FORM(ldg_of_a_vector, "global-race"),
    FORM(look_back, "global-race"),
    FORM(look_back_in_a_word, "clean"),
    FORM(fence_before_the_data, "global-race"),
    FORM(glance_at_a_flag, "global-race"),
    FORM(fences_for_a_grid_barrier, "global-race"),
    FORM(flag_with_a_blocks_scope, "global-race"),
    FORM(stop_flag, "clean"),
    FORM(hash_table, "global-race"),
    FORM(work_queue, "global-race"),
    FORM(ring_of_one_slot, "global-race"),
    FORM(barrier_by_hand, "global-race"),
    FORM(barrier_with_a_sense, "global-race"),
    FORM(lock_for_a_block, "global-race"),
    FORM(lock_that_is_tested_first, "global-race"),
    FORM(lock_never_opened, "uninitialized"),
    FORM(lock_for_each_bucket, "global-race"),
    FORM(bottom_up, "global-race"),
    FORM(stack_by_cas, "global-race"),
    FORM(flag_in_shared_memory, "shared-race"),
    FORM(float_maximum, "global-race"),
    FORM(byte_by_cas, "clean"),
    FORM(total_by_the_last, "global-race"),
};

int main(int argc, char **argv)
{
    const struct form *form = choose_form(forms, sizeof forms / sizeof *forms, argc, argv);
    if (!form)
        return argc > 1;
    int values[N], **all[] = {&places.in, &places.data, &places.flags, &places.out, &places.fresh};
    for (int i = 0; i < N; i++)
        values[i] = i * 37 % 211;
    for (int **each : all) {
        cudaMalloc(each, sizeof values);
        if (each != &places.fresh)
            cudaMemset(*each, 0, sizeof values);
    }
    cudaMemcpy(places.in, values, sizeof values, cudaMemcpyHostToDevice);
    form->run(argc > 2);
    cudaError_t error = cudaDeviceSynchronize();
    for (int **each : all)
        cudaFree(*each);
    puts(error == cudaSuccess ? "ok" : cudaGetErrorString(error));
    return error != cudaSuccess;
}
