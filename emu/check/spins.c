/* Spins that can never end.
 *
 * A thread is idle while it goes round a loop, coming back to one state and reading only what it
 * has read before. A block has stalled if, through a whole review, each of its threads was idle or
 * stayed at one barrier. If all of a launch's have, and nothing has moved since, blocks that have
 * yet to start get their chance. If that is so of all blocks, only the host can end the wait, so it
 * is a deadlock once all of the host's threads are blocked. */
#include "frame.h"

#include "emu/executor.h"
#include "lib/clock.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SLICE_ACCESSES = 64 * 1024, NAP_US = 1000, FEWEST_LOOKS = 8 };

#define MILLISECOND UINT64_C(1000000)
#define EAGER_NS (20 * MILLISECOND)     /* the host may answer at any moment */
#define SETTLED_NS (100 * MILLISECOND)  /* every other pthread has been blocked for this long */
#define PATIENT_NS (5000 * MILLISECOND) /* the user is told of a spin after this long */

/* The spell during which all blocks have been found stalled, over and over. */
static struct {
    uint64_t moved_in, lock_count; /* as they have been all through it */
    uint64_t seen_in;              /* the review of the last finding */
    uint64_t since_ns, blocked_since_ns;
    unsigned looks; /* in a row, that found every other pthread blocked */
    bool warned;
} lull;

/* ---- The host -------------------------------------------------------------------------------- */

enum { CALL, FUTEX, OPERATION, VALUE, TIME_LIMIT, WORDS };

/* The system call that a pthread is in. See /proc/pid/syscall in proc(5). */
static bool read_call(long thread, unsigned long long words[WORDS])
{
    char path[64], text[256] = "", *next = text;
    snprintf(path, sizeof path, "/proc/self/task/%ld/syscall", thread);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    for (size_t i = 0; i < WORDS; i++)
        words[i] = strtoull(next, &next, 0);
    return length > 0;
}

/* Sandboxes hide them, and under qemu-user they are another machine's. */
static bool can_read_calls(void)
{
    unsigned long long words[WORDS];
    return read_call(gettid(), words) && words[CALL] == SYS_read;
}

/* Is it in a futex wait with no time limit? */
static bool is_blocked(long thread)
{
    unsigned long long words[WORDS];
    if (!read_call(thread, words))
        return false;
    int operation = (int)words[OPERATION] & FUTEX_CMD_MASK;
    return words[CALL] == SYS_futex && words[TIME_LIMIT] == 0 &&
           (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
}

static bool all_others_are_blocked(void)
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return false;
    bool blocked = true;
    for (const struct dirent *task; blocked && (task = readdir(tasks));) {
        long thread = strtol(task->d_name, NULL, 10);
        blocked = thread == 0 || thread == gettid() || is_blocked(thread);
    }
    closedir(tasks);
    return blocked;
}

/* Where pthreads cannot be seen, a long wait for the device has to stand for the proof. */
static bool host_seems_blocked(void)
{
    return gpushim__activity.waiting > 0 && gpushim__activity.unseen == 0 && !can_read_calls();
}

/* ---- Blocks ---------------------------------------------------------------------------------- */

static bool is_before(const struct gpushim__resident *a, const struct gpushim__resident *b)
{
    return a->block.launch == b->block.launch
               ? a->block.number < b->block.number
               : gpushim__launch_of(a)->serial < gpushim__launch_of(b)->serial;
}

/* Adds a note for each loop that the block's threads spin in, unless it is among `locations`. */
static size_t note_spinners(const struct gpushim__resident *resident, gpushim__location *locations,
                            size_t count, size_t most)
{
    for (unsigned rank = 0; rank < resident->block.context->job->plan.units && count < most;
         rank++) {
        const struct gpushim__thread_state *state = &resident->threads[rank];
        size_t at = 0;
        while (at < count && locations[at] != state->spins_at)
            at++;
        if (at < count || state->idled_in < resident->stalled_in)
            continue;
        struct gpushim__party party =
            gpushim__party_of(&state->thread, locations[count] = state->spins_at);
        gpushim__note(&party,
                      count++ ? "spins here too"
                              : "spins here, and nothing that can still run changes what it reads");
    }
    return count;
}

static struct gpushim__party first_spinner(const struct gpushim__resident *resident)
{
    const struct gpushim__thread_state *first = resident->threads;
    while (first->idled_in < resident->stalled_in)
        first++;
    return gpushim__party_of(&first->thread, first->spins_at);
}

static void warn_of_spin(const struct gpushim__resident *resident)
{
    struct gpushim__party party = first_spinner(resident);
    const struct gpushim__site *site = gpushim__site_at(party.location);
    gpushim__log(GPUSHIM_LOG_WARN,
                 "kernel '%s' is spinning at %s:%u, and only the host can end that. If the host "
                 "is just polling for the kernel's end, this is a deadlock",
                 party.kernel, site->file, site->line);
}

static _Noreturn void report_deadlock(struct gpushim__resident *resident)
{
    enum { MOST_LOOPS = 4 };
    struct gpushim__party party = first_spinner(resident);
    uint64_t left = gpushim__blocks_left(resident->block.context);
    if (gpushim__report(GPUSHIM__DEADLOCK, &party, 0, "a loop waits for ever")) {
        gpushim__location locations[MOST_LOOPS];
        size_t count = note_spinners(resident, locations, 0, MOST_LOOPS);
        for (const struct gpushim__resident *each = LIST_FIRST(&gpushim__now.residents); each;
             each = LIST_NEXT(each, link))
            if (!each->at_grid)
                count = note_spinners(each, locations, count, MOST_LOOPS);
        gpushim__note_waiters(resident->block.context);
        if (left > 0)
            gpushim__note(&(struct gpushim__party){.location = party.location},
                          "%llu blocks cannot start until others end", (unsigned long long)left);
        gpushim__advise("see that every path releases the lock or sets the flag, and that whoever "
                        "does so is not waiting too");
    }
    gpushim__fault(resident->block.context, "a loop waits for something that can never happen");
}

/* Of a launch's blocks, or with NULL of all. They are stuck if `moved_in` is before `stalled_in`.
 */
struct standing {
    uint64_t moved_in, stalled_in; /* the last that any has, and that all have */
    const struct gpushim__resident *first;
};

static struct standing standing_of(const struct gpushim__work *launch)
{
    struct standing all = {gpushim__now.moved_in, UINT64_MAX, gpushim__now.resident};
    for (const struct gpushim__resident *each = LIST_FIRST(&gpushim__now.residents);
         each && all.moved_in < all.stalled_in; each = LIST_NEXT(each, link)) {
        if (each->at_grid || (launch && each->block.launch != launch))
            continue;
        all.moved_in = each->moved_in > all.moved_in ? each->moved_in : all.moved_in;
        all.stalled_in = each->stalled_in < all.stalled_in ? each->stalled_in : all.stalled_in;
        all.first = is_before(each, all.first) ? each : all.first;
    }
    return all;
}

/* The first block keeps watch, since the others are likelier to wait for it than it for them. All
 * must stall afresh for each finding: the host's stores show only in what they read. */
static void sit_out_lull(struct gpushim__resident *resident)
{
    struct standing all = standing_of(NULL);
    if (all.moved_in >= all.stalled_in || all.stalled_in <= lull.seen_in || all.first != resident)
        return;
    uint64_t now_ns = gpushim__now_ns();
    if (lull.moved_in != all.moved_in || lull.lock_count != gpushim__lock_count) {
        lull.since_ns = now_ns;
        lull.looks = 0;
    }
    lull.moved_in = all.moved_in;
    lull.lock_count = gpushim__lock_count;
    lull.seen_in = all.stalled_in;
    if (now_ns - lull.since_ns < EAGER_NS) {
        sched_yield();
        return;
    }

    usleep(NAP_US);
    gpushim__print_reports();
    if (!(gpushim__checks & GPUSHIM__CHECK_SYNC))
        return;
    lull.looks = all_others_are_blocked() ? lull.looks + 1 : 0;
    if (lull.looks <= 1)
        lull.blocked_since_ns = now_ns;
    bool overdue = now_ns - lull.since_ns > PATIENT_NS;
    if ((lull.looks >= FEWEST_LOOKS && now_ns - lull.blocked_since_ns > SETTLED_NS) ||
        (overdue && host_seems_blocked()))
        report_deadlock(resident);
    if (overdue && !lull.warned) {
        lull.warned = true;
        warn_of_spin(resident);
    }
}

/* The last review in which any of the block's threads got further, as far as is known. */
static uint64_t last_move(const struct gpushim__resident *resident)
{
    static const struct gpushim__fiber *waiters[GPUSHIM__MAX_BLOCK_THREADS];
    const struct gpushim__block_context *context = resident->block.context;
    unsigned still = 0;
    uint64_t last = 0;
    for (const struct gpushim__thread_state *each = resident->threads;
         each < resident->threads + context->job->plan.units; each++) {
        if (each->idled_in == resident->review) {
            still++;
            last = each->idle_since > last ? each->idle_since : last;
        }
    }
    gpushim__leave_line(gpushim__running());
    for (size_t i = gpushim__list_waiters(context, waiters); i-- > 0;) {
        if (resident->threads[waiters[i]->unit].idled_in != resident->review) {
            uint64_t came_in = gpushim__wait_of(waiters[i]).review;
            still++;
            last = came_in > last ? came_in : last;
        }
    }
    return still >= context->live ? last : resident->review;
}

void gpushim__begin_reviews(struct gpushim__resident *resident)
{
    resident->review = ++gpushim__now.reviews;
    resident->stalled_in = resident->idle_calls = 0;
    resident->review_calls = 2;
}

/* Threads may go round at very different rates, so each review that finds nothing is longer. */
static void end_review(struct gpushim__resident *resident)
{
    enum { LONGEST = 1024 * 1024 };
    uint64_t review = resident->review, moved_in = last_move(resident);
    gpushim__note_returns(resident);
    resident->review = ++gpushim__now.reviews;
    resident->idle_calls = 0;
    if (moved_in >= review) {
        resident->review_calls *= resident->review_calls < LONGEST ? 2 : 1;
        return;
    }
    if (resident->review_calls > 4 * (uint64_t)resident->block.context->live)
        resident->review_calls /= 2;
    resident->stalled_in = review;
    resident->moved_in = moved_in;

    struct standing launch = standing_of(resident->block.launch);
    if (launch.moved_in >= launch.stalled_in) {
        gpushim__pass_lock();
        return;
    }
    struct gpushim__block_context *context = resident->block.context;
    if (!gpushim__can_start_more(context)) {
        gpushim__launch_may_need_host();
        sit_out_lull(resident);
    }
    gpushim__give_way(context, GPUSHIM__STALLED);
}

/* ---- Threads --------------------------------------------------------------------------------- */

/* Of loops within each other, the one that has been idle for longest counts. */
static void idle(struct gpushim__site *site, uint64_t since)
{
    struct gpushim__resident *resident = gpushim__now.resident;
    struct gpushim__thread_state *state = gpushim__this_thread();
    if (state->idled_in != resident->review || since < state->idle_since) {
        state->idled_in = resident->review;
        state->idle_since = since;
        state->spins_at = gpushim__record(site, state->thread.calls)->location;
    }
    if (++resident->idle_calls >= resident->review_calls)
        end_review(resident);
    resident->block.context->patience = 0; /* it is surely a wait, so it counts as many polls */
    gpushim__yield();
}

/* A state that recurs is found by Brent's method: `mark` is taken afresh after `limit` iterations
 * without it, and the limit doubles. What is read on the way back to it may vary with who wins a
 * lock. */
struct iterations {
    uint64_t reads, mark, count, limit;
    uint64_t since; /* the review in which it last read something new */
    uint64_t trails, recent[8];
};

_Static_assert(sizeof(struct iterations) <= GPUSHIM__ITERATIONS_BYTES,
               "checked code has too little room");

void gpushim__check_iteration(struct gpushim__site *site, void *room, uint64_t state,
                              uint32_t again)
{
    enum { RECENT = sizeof((struct iterations *)0)->recent / sizeof(uint64_t) };
    struct iterations *iterations = room;
    gpushim__spend();
    if (!again || (state != iterations->mark && ++iterations->count >= iterations->limit)) {
        iterations->limit = again ? 2 * iterations->limit : 1;
        iterations->mark = state;
        iterations->reads = iterations->count = iterations->trails = 0;
        return;
    }
    if (state != iterations->mark)
        return;

    uint64_t trail = iterations->reads;
    iterations->reads = iterations->count = 0;
    for (uint64_t i = 0; i < RECENT && i < iterations->trails; i++) {
        if (iterations->recent[i] == trail) {
            idle(site, iterations->since);
            return;
        }
    }
    iterations->recent[iterations->trails++ % RECENT] = trail;
    iterations->since = gpushim__now.reviews;
    gpushim__poll(gpushim__running()->context, true);
}

void gpushim__end_slice(void)
{
    gpushim__now.accesses_left = SLICE_ACCESSES;
    gpushim__count_slice();
    gpushim__print_old_reports();
    gpushim__pass_lock();
}
