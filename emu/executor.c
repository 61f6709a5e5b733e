/* Each thread that works on a launch is an executor. It starts with one block context, which runs
 * block after block by itself, and that is all that a kernel which never waits will see.
 *
 * A block that keeps yielding gives way to its executor, and stays resident on that pthread until
 * it ends. The executor resumes its resident blocks in turn. When every executor's blocks have only
 * polled for a while, each starts the lowest block that has not started. So a block may wait for
 * any other that a GPU would have resident with it. A wrong guess that blocks wait costs only
 * memory.
 *
 * Under a seed there is one executor. It starts blocks in a shuffled order, keeps several resident
 * whether or not they wait, and draws which goes on. */
#include "executor.h"

#include "coroutine.h"
#include "deadlock.h"
#include "deck.h"
#include "emulator.h"
#include "observer.h"
#include "patience.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/sysinfo.h>

enum {
    /* Resident blocks: about what a GPU holds, and the most on one of its multiprocessors. */
    MOST_RESIDENT = 1024,
    MOST_PER_WORKER = 32,
    SHUFFLED_RESIDENT = GPUSHIM__SEEDED_WORKERS * GPUSHIM__RESIDENT_PER_WORKER,

    /* A block gives way after this many yields; under a seed, after up to 2 to the second number of
     * yields and barriers. */
    SLICE = 64,
    LONGEST_SEEDED_SLICE = 10,
    YIELDS_PER_TIME_SLICE = 256
};

struct resident {
    struct gpushim__block_context *context;
    uint64_t number;
};

struct gpushim__executor {
    struct gpushim__node *node;
    struct gpushim__job *job;
    struct gpushim__block_context *own, *unused; /* the one that it was given; and that, if free */
    unsigned count, most;                        /* the second is for all executors together */
    bool lacks_memory;                           /* it could not get a context when it last asked */
    unsigned next;                               /* the place of the block that goes on next */

    /* It takes blocks one at a time, and its context has put these back. */
    bool takes_singly;
    struct gpushim__interval returned;
    struct gpushim__executor *next_returner;
    struct gpushim__deck deck; /* under a seed, where blocks come from */

    /* Every other slice goes to the block that last got further, so that many which wait for it do
     * not starve it. */
    int busy; /* its place, or -1 */
    bool busy_is_next;

    struct gpushim__patience patience;
    unsigned since_time_slice;
    unsigned owed; /* blocks to start, one after each slice, as the checker has found all stalled */
    unsigned voted_in, full_votes_used; /* the first is a round plus 1 */
    uint64_t stuck_hash;                /* what it has reported to the residency, or 0 */
    unsigned refusals, next_proof;      /* full votes after which it could start nothing */

    struct resident residents[];
};

static bool is_seeded(const struct gpushim__executor *self)
{
    return self->job->device->settings.seeded;
}

/* ---- Blocks that have not started. Without a seed, these need the graph's lock. -------------- */

static uint64_t blocks_left(const struct gpushim__executor *self)
{
    if (is_seeded(self))
        return gpushim__deck_size(&self->deck);
    const struct gpushim__items *items = &self->node->items;
    uint64_t next = items->next, left = next < items->count ? items->count - next : 0;
    for (const struct gpushim__executor *each = self->job->residency.returners; each;
         each = each->next_returner)
        left += each->returned.end - each->returned.first;
    return left;
}

static bool take_lowest(struct gpushim__executor *self, uint64_t *number)
{
    if (is_seeded(self))
        return gpushim__deal(&self->deck, NULL, number);

    struct gpushim__executor **lowest = NULL;
    for (struct gpushim__executor **link = &self->job->residency.returners; *link;
         link = &(*link)->next_returner)
        if (!lowest || (*link)->returned.first < (*lowest)->returned.first)
            lowest = link;
    if (!lowest) {
        struct gpushim__interval taken;
        bool any = gpushim__take_some(&self->node->items, 1, &taken);
        *number = taken.first;
        return any;
    }
    *number = (*lowest)->returned.first++;
    if ((*lowest)->returned.first == (*lowest)->returned.end)
        *lowest = (*lowest)->next_returner;
    return true;
}

/* Its first context has taken a run of blocks, and any of those may be what others wait for. */
static void put_back(struct gpushim__executor *self)
{
    if (self->takes_singly)
        return;
    self->takes_singly = true;
    self->returned = gpushim__stop_taking(self->own);
    if (self->returned.first < self->returned.end) {
        self->next_returner = self->job->residency.returners;
        self->job->residency.returners = self;
    }
}

/* ---- Resident blocks ------------------------------------------------------------------------- */

/* What the blocks' stacks and the checker's records touch may be a quarter of the host's memory. */
static unsigned most_resident(const struct gpushim__job *job)
{
    enum { UNIT_BYTES = 8 * 1024, CHECKED_UNIT_BYTES = 32 * 1024, SHARE = 4 };
    uint64_t workers = job->device->settings.workers;
    uint64_t most =
        workers * MOST_PER_WORKER > MOST_RESIDENT ? workers * MOST_PER_WORKER : MOST_RESIDENT;
    uint64_t each = (uint64_t)job->plan.units * (job->work ? CHECKED_UNIT_BYTES : UNIT_BYTES) +
                    GPUSHIM__MAX_SHARED_BYTES + job->shared_bytes;
    struct sysinfo host;
    uint64_t affordable = sysinfo(&host) == 0 ? host.totalram * host.mem_unit / SHARE / each : most;
    if (affordable < workers * GPUSHIM__RESIDENT_PER_WORKER)
        affordable = workers * GPUSHIM__RESIDENT_PER_WORKER;
    return (unsigned)(affordable < most ? affordable : most);
}

/* Needs the lock. Blocks that a seed has started out of order do not count against the others. */
static bool has_room(const struct gpushim__executor *self)
{
    return self->node->helpers + self->job->residency.extra <
           self->most + (is_seeded(self) ? SHUFFLED_RESIDENT : 0);
}

static struct gpushim__context_pool *pool_of(const struct gpushim__executor *self)
{
    return &gpushim__emulator_of(self->job->device)->contexts;
}

/* These two need the lock. Either may change whether a launch that was refused a context can run.
 */
static struct gpushim__block_context *get_context(struct gpushim__executor *self)
{
    struct gpushim__block_context *context = self->unused;
    self->unused = NULL;
    if (!context) {
        context = gpushim__borrow_extra(pool_of(self), &self->job->plan);
        if (context)
            gpushim__wake_policy(self->job->device);
    }
    self->lacks_memory = !context;
    return context;
}

static void put_away(struct gpushim__executor *self, struct gpushim__block_context *context)
{
    if (context == self->own) {
        self->unused = context;
        return;
    }
    gpushim__return_extra(pool_of(self), context);
    gpushim__wake_policy(self->job->device);
}

/* Make a block resident: the lowest, or with `rng` any. Returns its place, or -1 if there is no
 * block or no room. An executor that has none always has room. */
static int start(struct gpushim__executor *self, struct gpushim__rng *rng)
{
    struct gpushim__job *job = self->job;
    struct resident new = {0};
    gpushim__lock_graph();
    put_back(self);
    if (!job->device->poisoned && blocks_left(self) > 0 && (self->count == 0 || has_room(self)))
        new.context = get_context(self);
    if (new.context &&
        !(rng ? gpushim__deal(&self->deck, rng, &new.number) : take_lowest(self, &new.number))) {
        put_away(self, new.context);
        new.context = NULL;
    }
    job->residency.extra += new.context && self->count > 0;
    gpushim__unlock_graph();
    if (!new.context)
        return -1;

    gpushim__load_block(new.context, job, new.number, is_seeded(self) ? &job->rng : NULL);
    new.context->executor = self;
    self->residents[self->count] = new;
    return (int)self->count++;
}

static void retire(struct gpushim__executor *self, unsigned place)
{
    struct gpushim__residency *residency = &self->job->residency;
    if (self->job->cooperative)
        gpushim__leave_grid(self->job);
    gpushim__lock_graph();
    put_away(self, self->residents[place].context);
    self->residents[place] = self->residents[--self->count];
    residency->extra -= self->count > 0;
    residency->round++;
    residency->votes = residency->stuck = 0;
    residency->stuck_hash = 0;
    gpushim__unlock_graph();
    self->patience.yields = self->patience.idle_yields = self->stuck_hash = 0;
    self->busy = -1;
    self->owed = 0;
}

/* ---- When all blocks wait -------------------------------------------------------------------- */

/* Whether the executor has fewer blocks than its part of a grid that is said to be resident.
 * Keeping to that part leaves the rest for workers that are yet to wake. */
static bool is_below_share(const struct gpushim__executor *self)
{
    const struct gpushim__items *blocks = &self->node->items;
    uint64_t promised = /* a profile must not depend on the number of workers */
        self->job->profiled && !self->job->cooperative
            ? SHUFFLED_RESIDENT
            : (uint64_t)self->job->device->settings.workers * GPUSHIM__RESIDENT_PER_WORKER;
    return blocks->count <= promised && (uint64_t)self->count * blocks->takers < blocks->count;
}

static bool all_vote_to_start(struct gpushim__executor *self)
{
    struct gpushim__residency *residency = &self->job->residency;
    gpushim__lock_graph();
    put_back(self);
    residency->votes += self->voted_in != residency->round + 1;
    self->voted_in = residency->round + 1;
    if (residency->votes >= self->node->helpers) {
        residency->round++;
        residency->votes = 0;
        residency->full_votes++;
    }
    bool granted = self->full_votes_used != residency->full_votes;
    self->full_votes_used = residency->full_votes;
    gpushim__unlock_graph();
    return granted;
}

/* The hash of memory under which all of its blocks go round for ever; or 0. */
static uint64_t prove_stuck(struct gpushim__executor *self)
{
    /* The first block is watched twice: it is a quick test, which comes before memory is read. */
    uint64_t hash = 0;
    for (unsigned step = 0; step <= self->count; step++) {
        unsigned place = step % self->count;
        enum gpushim__halt halt = gpushim__watch_for_cycle(self->residents[place].context);
        if (halt == GPUSHIM__ENDED)
            retire(self, place);
        if (halt == GPUSHIM__STALLED && step == 0)
            hash = gpushim__hash_memory();
        if (halt != GPUSHIM__STALLED || !hash)
            return 0;
    }
    return gpushim__hash_memory() == hash ? hash : 0;
}

static void fault(const struct gpushim__executor *self, unsigned resident, uint64_t left)
{
    gpushim__poison(self->job->device,
                    "kernel '%s': all %u resident blocks wait for ever, and the other %" PRIu64
                    " cannot start until one ends: %s",
                    self->job->name, resident, left,
                    self->lacks_memory ? "out of host memory"
                                       : "blocks that wait for each other must be few enough to be "
                                         "resident together");
}

/* Blocks wait, and others cannot start. A cooperative launch needs all of them. For any other, a
 * proof that fails is tried ever more seldom. */
static void fault_if_hopeless(struct gpushim__executor *self)
{
    struct gpushim__job *job = self->job;
    struct gpushim__residency *residency = &job->residency;
    gpushim__lock_graph();
    uint64_t left = blocks_left(self), finished = gpushim__graph.finished;
    bool worth_proving = left > 0 && !job->work && ++self->refusals > self->next_proof &&
                         gpushim__only_one_node_can_act();
    unsigned resident = self->node->helpers + residency->extra;
    gpushim__unlock_graph();
    if (left > 0 && job->cooperative)
        fault(self, resident, left);
    if (!worth_proving || job->cooperative)
        return;
    self->next_proof = 2 * self->refusals;
    uint64_t hash = prove_stuck(self);

    gpushim__lock_graph();
    if (hash && residency->stuck_hash != hash) {
        residency->stuck_hash = hash;
        residency->stuck = 0;
        self->stuck_hash = 0;
    }
    residency->stuck += hash && self->stuck_hash != hash;
    self->stuck_hash = hash ? hash : self->stuck_hash;
    bool hopeless = hash && residency->stuck >= self->node->helpers &&
                    finished == gpushim__graph.finished && gpushim__only_one_node_can_act();
    gpushim__unlock_graph();
    if (hopeless)
        fault(self, resident, left);
}

static void start_more_if_all_wait(struct gpushim__executor *self,
                                   const struct gpushim__block_context *context,
                                   enum gpushim__halt halt)
{
    if (halt == GPUSHIM__STALLED && self->owed == 0)
        self->owed = self->count;
    bool promised = is_below_share(self);
    int place = self->owed > 0 || (promised && self->job->cooperative) ? start(self, NULL) : -1;
    self->owed = place >= 0 && self->owed > 0 ? self->owed - 1 : 0;
    if (place < 0 && gpushim__seems_to_wait(&self->patience, context, promised)) {
        if (!all_vote_to_start(self)) {
            gpushim__ask_again_soon(&self->patience);
            return;
        }
        gpushim__wait_afresh(&self->patience, promised);
        place = start(self, NULL);
        if (place < 0)
            fault_if_hopeless(self);
    }
    if (place >= 0)
        self->next = (unsigned)place;
}

/* ---- Which block goes on --------------------------------------------------------------------- */

/* A block may wait for any earlier one, so the lowest unfinished one gets half of all slices. */
static int lowest_unfinished(struct gpushim__executor *self)
{
    unsigned lowest = 0;
    for (unsigned place = 1; place < self->count; place++)
        if (self->residents[place].number < self->residents[lowest].number)
            lowest = place;
    int started =
        gpushim__lowest_card(&self->deck) < self->residents[lowest].number ? start(self, NULL) : -1;
    return started >= 0 ? started : (int)lowest;
}

/* The checker is quickest with one block at a time. */
static int choose_by_chance(struct gpushim__executor *self, bool gave_way)
{
    struct gpushim__rng *rng = &self->job->rng;
    if (gave_way && gpushim__random_below(rng, 2))
        return lowest_unfinished(self);
    bool may_start =
        self->count < (self->job->work ? 1 : SHUFFLED_RESIDENT) && blocks_left(self) > 0;
    unsigned pick = gpushim__random_below(rng, self->count + may_start);
    int started = may_start && pick == self->count ? start(self, rng) : -1;
    return started >= 0 ? started : self->count > 0 ? (int)(pick % self->count) : -1;
}

/* The place of the next block to run, or -1 if none is left. */
static int choose(struct gpushim__executor *self, bool gave_way)
{
    if (is_seeded(self))
        return choose_by_chance(self, gave_way && self->count > 0);
    if (self->count == 0)
        return start(self, NULL);
    self->busy_is_next = !self->busy_is_next;
    if (self->busy_is_next && self->busy >= 0)
        return self->busy;
    self->next = self->next < self->count ? self->next : 0;
    return (int)self->next++;
}

static enum gpushim__halt run_slice(struct gpushim__executor *self,
                                    struct gpushim__block_context *context)
{
    struct gpushim__job *job = self->job;
    context->slice = is_seeded(self) && !job->work
                         ? gpushim__random_power(&job->rng, LONGEST_SEEDED_SLICE)
                         : SLICE;
    return gpushim__run_observed(context);
}

static void note_slice(struct gpushim__executor *self, unsigned place)
{
    const struct gpushim__slice_tally *tally = &self->residents[place].context->tally;
    if (tally->changed_memory || tally->looped || tally->any_returned)
        self->busy = (int)place;
    else if (self->busy == (int)place)
        self->busy = -1;

    /* What it waits for may be in a block whose worker has no CPU. */
    self->since_time_slice += tally->yields;
    if (self->since_time_slice >= YIELDS_PER_TIME_SLICE && !is_seeded(self) &&
        !self->job->plan.checked) {
        self->since_time_slice = 0;
        sched_yield();
    }
}

static void after_slice(struct gpushim__executor *self, unsigned place, enum gpushim__halt halt)
{
    if (halt == GPUSHIM__ENDED) {
        retire(self, place);
    } else {
        note_slice(self, place);
        start_more_if_all_wait(self, self->residents[place].context, halt);
    }
    if (is_seeded(self) && (self->count > 0 || blocks_left(self) > 0))
        gpushim__coroutine_pause(halt == GPUSHIM__ENDED ? GPUSHIM__GOT_ON : halt);
}

/* With `running`, the context has a block, which has given way. Returns NULL if there is no memory.
 */
static struct gpushim__executor *open_executor(struct gpushim__node *node,
                                               struct gpushim__block_context *own, bool running)
{
    unsigned most = most_resident(node->job);
    size_t room = (node->items.count < most ? node->items.count : most) + SHUFFLED_RESIDENT;
    struct gpushim__executor *self = malloc(sizeof *self + room * sizeof *self->residents);
    if (!self)
        return NULL;
    *self = (struct gpushim__executor){.node = node,
                                       .job = node->job,
                                       .own = own,
                                       .unused = running ? NULL : own,
                                       .count = running,
                                       .most = most,
                                       .takes_singly = !running,
                                       .busy = -1};
    self->residents[0] = (struct resident){.context = own};
    own->executor = self;
    if (!is_seeded(self) || gpushim__open_deck(&self->deck, node->items.count))
        return self;
    free(self);
    return NULL;
}

static void close_executor(struct gpushim__executor *self)
{
    gpushim__lock_graph();
    struct gpushim__executor **link = &self->job->residency.returners;
    while (*link && *link != self)
        link = &(*link)->next_returner;
    if (*link) /* a fault has left its blocks */
        *link = self->next_returner;

    for (struct gpushim__block_context *extra; (extra = gpushim__surplus_context(pool_of(self)));) {
        gpushim__unlock_graph();
        gpushim__context_destroy(extra);
        gpushim__lock_graph();
    }
    gpushim__unlock_graph();
    gpushim__close_deck(&self->deck);
    free(self);
}

static void keep_resident(struct gpushim__node *node, struct gpushim__block_context *own,
                          bool running)
{
    struct gpushim__executor *self = open_executor(node, own, running);
    if (!self) {
        gpushim__poison(node->device, "kernel '%s': out of host memory for its blocks",
                        node->job->name);
        return;
    }
    bool gave_way = running;
    for (int place; (place = choose(self, gave_way)) >= 0;) {
        enum gpushim__halt halt = run_slice(self, self->residents[place].context);
        gave_way = halt != GPUSHIM__ENDED;
        after_slice(self, (unsigned)place, halt);
    }
    close_executor(self);
}

void gpushim__execute(struct gpushim__node *node, struct gpushim__block_context *context)
{
    struct gpushim__job *job = node->job;
    if (job->device->settings.seeded || job->cooperative || job->plan.checked) {
        keep_resident(node, context, false);
        return;
    }
    if (!gpushim__load_blocks(context, job, &node->items))
        return;
    context->slice = SLICE;
    if (gpushim__run_observed(context) != GPUSHIM__ENDED)
        keep_resident(node, context, true);
}

uint64_t gpushim__blocks_left(const struct gpushim__block_context *context)
{
    gpushim__lock_graph();
    uint64_t left = blocks_left(context->executor);
    gpushim__unlock_graph();
    return left;
}

bool gpushim__can_start_more(const struct gpushim__block_context *context)
{
    const struct gpushim__executor *self = context->executor;
    gpushim__lock_graph();
    bool can = blocks_left(self) > 0 && has_room(self) && !self->lacks_memory;
    gpushim__unlock_graph();
    return can;
}
