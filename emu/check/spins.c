/* Spins that can never end.
 *
 * A thread is idle if it has been round a loop that changes nothing of its own, while no memory has
 * changed. A block has stalled if, through a whole review, each of its threads was idle or stayed
 * at one barrier. Then blocks that have yet to start get their chance. Once all blocks have
 * stalled, only the host can end the wait, so it is a deadlock when the host cannot, or plainly
 * will not. */
#include "frame.h"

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
#define PATIENT_NS (5000 * MILLISECOND) /* the host has had time to queue what is waited for */

/* The spell during which all blocks have been found stalled, over and over. */
static struct {
    uint64_t epoch, turns; /* at the last finding */
    uint64_t since_ns, blocked_since_ns;
    unsigned looks; /* in a row, that found every other pthread blocked */
    bool warned;
} lull;

/* ---- The host -------------------------------------------------------------------------------- */

/* Is it in a futex wait with no time limit? See /proc/pid/syscall in proc(5). */
static bool is_blocked(const char *name)
{
    char path[64], text[256] = "", *next = text;
    snprintf(path, sizeof path, "/proc/self/task/%.20s/syscall", name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);

    unsigned long long words[5]; /* the call, the futex, the operation, a value, the time limit */
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = strtoull(next, &next, 0);
    int operation = (int)words[2] & FUTEX_CMD_MASK;
    return length > 0 && words[0] == SYS_futex && words[4] == 0 &&
           (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
}

static bool all_others_are_blocked(void)
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return false;
    bool blocked = true;
    for (const struct dirent *task; blocked && (task = readdir(tasks));)
        blocked = task->d_name[0] == '.' || strtol(task->d_name, NULL, 10) == gettid() ||
                  is_blocked(task->d_name);
    closedir(tasks);
    return blocked;
}

/* Only new work can change what the blocks are watching, and the host just waits for the old. */
static bool host_only_waits(uint64_t now_ns)
{
    enum {
        HOSTS = 1 << GPUSHIM__MANAGED_SPACE | 1 << GPUSHIM__PINNED_SPACE |
                1 << GPUSHIM__REGISTERED_SPACE | 1 << GPUSHIM__VARIABLE_SPACE
    };
    return !(gpushim__now.spaces & HOSTS) && gpushim__activity.unseen == 0 &&
           (gpushim__activity.waiting > 0 || gpushim__activity.asked_ns + SETTLED_NS > now_ns);
}

/* ---- Blocks ---------------------------------------------------------------------------------- */

static _Noreturn void report_deadlock(struct gpushim__resident *resident)
{
    const struct gpushim__thread_state *state = gpushim__this_thread();
    struct gpushim__runner *runner = resident->block.runner;
    struct gpushim__party party = gpushim__party_of(&state->thread, state->spins_at);
    uint64_t left = gpushim__blocks_left(gpushim__launch_of(resident));
    if (gpushim__report(GPUSHIM__DEADLOCK, &party, 0, "a loop waits for ever")) {
        gpushim__note(&party, "spins here, and nothing that can still run changes what it reads");
        gpushim__note_waiters(runner);
        if (left > 0)
            gpushim__note(&(struct gpushim__party){.spot = party.spot},
                          "%llu blocks cannot start until others end", (unsigned long long)left);
        gpushim__advise("see that every path releases the lock or sets the flag, and that whoever "
                        "does so is not waiting too");
    }
    gpushim__fault(runner, "a loop waits for something that can never happen");
}

static bool all_have_stalled(const struct gpushim__work *launch)
{
    const struct gpushim__resident *each = LIST_FIRST(&gpushim__now.residents);
    while (each && (each->at_grid || each->stalled_in == gpushim__now.epoch ||
                    (launch && each->block.launch != launch)))
        each = LIST_NEXT(each, link);
    return each == NULL;
}

/* Each finding ends the epoch, so that all must stall afresh: the host's stores are not seen. */
static void sit_out_lull(struct gpushim__resident *resident)
{
    uint64_t now_ns = gpushim__now_ns();
    if (lull.epoch != gpushim__now.epoch || lull.turns != gpushim__turns) {
        lull.since_ns = now_ns;
        lull.looks = 0;
        gpushim__now.spaces = 0;
        gpushim__now.stamp++;
    }
    lull.epoch = ++gpushim__now.epoch;
    lull.turns = gpushim__turns;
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
        (overdue && host_only_waits(now_ns)))
        report_deadlock(resident);
    if (overdue && !lull.warned) {
        lull.warned = true;
        gpushim__log(GPUSHIM_LOG_WARN, "kernel '%s' is spinning, and only the host can end that",
                     resident->block.launch->kernel);
    }
}

static bool has_stalled(const struct gpushim__resident *resident)
{
    static const struct gpushim__fiber *waiters[GPUSHIM__MAX_BLOCK_THREADS];
    const struct gpushim__runner *runner = resident->block.runner;
    unsigned still = 0;
    for (unsigned rank = 0; rank < runner->job->plan.units; rank++)
        still += resident->threads[rank].stalled_in == resident->review;
    for (size_t i = gpushim__list_waiters(runner, waiters); i-- > 0;) {
        const struct gpushim__thread_state *state = &resident->threads[waiters[i]->unit];
        still += state->stalled_in != resident->review && state->waited_in != resident->review;
    }
    return still >= runner->live;
}

static void begin_review(struct gpushim__resident *resident, uint64_t calls)
{
    resident->review++;
    resident->reviewed_in = gpushim__now.epoch;
    resident->idle_calls = 0;
    resident->review_calls = calls;
}

/* Threads may go round at very different rates, so each review that finds nothing is longer. */
static void end_review(struct gpushim__resident *resident)
{
    enum { LONGEST = 1024 * 1024 };
    bool stalled = has_stalled(resident);
    uint64_t calls = resident->review_calls;
    begin_review(resident, stalled || calls > LONGEST ? calls : 2 * calls);
    if (!stalled)
        return;

    resident->stalled_in = gpushim__now.epoch;
    resident->hungry = true;
    if (all_have_stalled(resident->block.launch) &&
        !gpushim__start_blocks(gpushim__launch_of(resident)->extras + 1) && all_have_stalled(NULL))
        sit_out_lull(resident);
    gpushim__pass_turn();
}

void gpushim__check_spin(struct gpushim__site *site)
{
    struct gpushim__resident *resident = gpushim__now.resident;
    struct gpushim__thread_state *state = gpushim__this_thread();
    gpushim__spot spot = gpushim__record(site, state->thread.calls)->spot;
    bool idle = state->spins_at == spot && state->spun_in == gpushim__now.epoch;
    state->spins_at = spot;
    state->spun_in = gpushim__now.epoch;

    if (idle) {
        if (resident->reviewed_in != gpushim__now.epoch)
            begin_review(resident, 2);
        state->stalled_in = resident->review;
        if (++resident->idle_calls >= resident->review_calls)
            end_review(resident);
    }
    if (--gpushim__now.accesses_left < 0)
        gpushim__end_slice();
    gpushim__yield();
}

/* A loop that counts its tries is never idle, but it too may wait for a block that is yet to start.
 * It is known by its polling, above all while nothing changes. */
void gpushim__end_slice(void)
{
    enum { RESTLESS = 256, IF_NOTHING_CHANGED = 64 };
    static uint64_t epoch_before;
    struct gpushim__resident *resident = gpushim__now.resident;
    gpushim__now.accesses_left = SLICE_ACCESSES;
    if (resident->yields != resident->block.runner->yields)
        resident->restlessness += epoch_before == gpushim__now.epoch ? IF_NOTHING_CHANGED : 1;
    resident->yields = resident->block.runner->yields;
    epoch_before = gpushim__now.epoch;
    if (resident->restlessness >= RESTLESS) {
        resident->restlessness = 0;
        resident->hungry = true;
        gpushim__start_blocks(1);
    }
    gpushim__print_old_reports();
    gpushim__pass_turn();
}
