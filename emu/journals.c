/* Observed code on the thread engine. To bring a warp together for each access would take a switch
 * of fibers for each lane. So a thread runs on alone, and writes its events in a journal. A warp's
 * journals are merged later, in the order in which vector code would have run them: the lanes whose
 * next event has the least key take a step together.
 *
 * A lane is held until its journal is empty when that is full, and where the order of lanes could
 * show, as at an atomic. It is also held at the back edge of a loop that may be a wait. If it is
 * getting nowhere, lanes that are held further on then overtake it, or else other warps do. */
#include "journals.h"

#include "observer.h"

#include <gpushim/detail/observed.h>

#include <limits.h>
#include <stdlib.h>

enum { LANES = GPUSHIM__WARP_SIZE };

/* Beyond the events at which it is full, a journal has room for one at which its lane is held, and
 * for an end mark. The sum is odd, so that the lanes use different sets of the CPU's cache. */
enum { FULL = 63, ROOM = FULL + 2 };
#define END_KEY UINT64_MAX

/* Iterations of a loop that may be a wait, but counts something: before lanes first overtake it in
 * a launch, and between the warp's yields. */
enum { FIRST_PATIENCE = 1024, ITERATIONS_PER_YIELD = 64 };

struct gpushim__warp_journals {
    struct gpushim__journal lanes[LANES];
    const struct gpushim__lane_event *heads[LANES]; /* the first that have not been merged */
    uint32_t counted; /* lanes with an access or a branch since they last went round a wait */
    unsigned iterations;

    /* The warp yields once all of these lanes have gone round a wait again. So it does not if one
     * of them has just taken a lock. The executor is to count that as `yield_weight` more. */
    uint32_t yielders;
    unsigned yield_weight;

    uint64_t addresses[LANES]; /* of the step in hand */
    struct gpushim__lane_event events[LANES][ROOM];
};

/* ---- Merging --------------------------------------------------------------------------------- */

struct group {
    uint64_t key;
    uint32_t lanes;
};

struct merge {
    struct gpushim__block_context *context;
    struct gpushim__warp_journals *journals;
    unsigned warp;
    uint32_t emptied;
    unsigned count;
    struct group groups[LANES]; /* by the key of their next event, the least last */
};

static void empty_journal(struct gpushim__warp_journals *journals, unsigned lane)
{
    journals->heads[lane] = journals->lanes[lane].next = journals->events[lane];
}

static void add_group(struct merge *merge, struct group group)
{
    if (group.key == END_KEY) {
        merge->emptied |= group.lanes;
        EACH_LANE (lane, group.lanes)
            empty_journal(merge->journals, lane);
        return;
    }
    struct group *groups = merge->groups;
    unsigned place = merge->count;
    while (place > 0 && groups[place - 1].key < group.key)
        place--;
    if (place > 0 && groups[place - 1].key == group.key) {
        groups[place - 1].lanes |= group.lanes;
        return;
    }
    for (unsigned i = merge->count++; i > place; i--)
        groups[i] = groups[i - 1];
    groups[place] = group;
}

static void regroup(struct merge *merge, uint32_t lanes)
{
    const struct gpushim__lane_event *const *heads = merge->journals->heads;
    while (lanes) {
        struct group group = {heads[__builtin_ctz(lanes)]->key, 0};
        EACH_LANE (lane, lanes)
            group.lanes |= (uint32_t)(heads[lane]->key == group.key) << lane;
        add_group(merge, group);
        lanes &= ~group.lanes;
    }
}

static void start_merge(struct merge *merge, struct gpushim__block_context *context, unsigned warp)
{
    struct gpushim__warp_journals *journals = merge->journals = &context->journals[warp];
    unsigned from_here = context->job->plan.units - warp * LANES;
    uint32_t lanes = from_here < LANES ? (1u << from_here) - 1 : UINT32_MAX;
    merge->context = context;
    merge->warp = warp;
    merge->emptied = merge->count = 0;
    EACH_LANE (lane, lanes)
        journals->lanes[lane].next->key = END_KEY;
    regroup(merge, lanes);
}

/* Moves the lanes past their next events. Gives the ways of a branch, or keeps the addresses. */
static inline __attribute__((always_inline)) uint32_t advance(struct merge *merge, uint32_t lanes,
                                                              enum gpushim__event_kind kind)
{
    struct gpushim__warp_journals *journals = merge->journals;
    uint64_t next = journals->heads[__builtin_ctz(lanes)][1].key, differences = 0;
    uint32_t taken = 0;
    for (uint32_t left = lanes; left; left &= left - 1) {
        unsigned lane = (unsigned)__builtin_ctz(left);
        const struct gpushim__lane_event *event = journals->heads[lane]++;
        if (kind == GPUSHIM__ACCESS_EVENT)
            journals->addresses[lane] = event->value;
        else if (kind == GPUSHIM__BRANCH_EVENT)
            taken |= -left & left & -(uint32_t)event->value;
        differences |= event[1].key ^ next;
    }
    if (differences)
        regroup(merge, lanes);
    else
        add_group(merge, (struct group){next, lanes});
    return taken;
}

/* Tells the observer of the next group's event, and gives that group. */
static struct group take_step(struct merge *merge)
{
    struct group group = merge->groups[--merge->count];
    const struct gpushim__observer *observer = merge->context->job->node->observer;
    struct gpushim__warp_step step = {GPUSHIM__EVENT_POINT(group.key), merge->warp, group.lanes};
    if (GPUSHIM__EVENT_KIND(group.key) == GPUSHIM__ACCESS_EVENT) {
        advance(merge, group.lanes, GPUSHIM__ACCESS_EVENT);
        observer->accesses(merge->context, step, merge->journals->addresses);
        merge->journals->counted |= group.lanes;
    } else if (GPUSHIM__EVENT_KIND(group.key) == GPUSHIM__BRANCH_EVENT) {
        observer->branches(merge->context, step,
                           advance(merge, group.lanes, GPUSHIM__BRANCH_EVENT));
        merge->journals->counted |= group.lanes;
    } else {
        advance(merge, group.lanes, GPUSHIM__MARK_EVENT);
    }
    return group;
}

/* ---- Waits ----------------------------------------------------------------------------------- */

/* `group` goes round a loop that may be a wait, while `others` are held further on. An iteration
 * that has counted nothing is a spin's. For any other, patience starts again whenever a lane leaves
 * the loop, and shrinks each time that it runs out. */
static bool gets_nowhere(const struct merge *merge, uint32_t group, uint32_t others)
{
    struct gpushim__warp_journals *journals = merge->journals;
    struct gpushim__convergence *state = &merge->context->convergence[merge->warp];
    bool spins = !(journals->counted & group);
    journals->counted &= ~group;
    if (spins)
        return true;
    if (!others && ++journals->iterations % ITERATIONS_PER_YIELD == 0) {
        journals->yielders = group;
        journals->yield_weight = 0;
    }

    unsigned lanes = (unsigned)__builtin_popcount(group);
    if (!others || state->fewest == 0 || lanes < state->fewest) {
        state->fewest = others ? lanes : 0;
        state->loop_delay = 0;
    }
    _Atomic unsigned *splits = &merge->context->job->known_waits.splits;
    unsigned patience = FIRST_PATIENCE >> 4 * *splits;
    if (!others || ++state->loop_delay < patience)
        return false;
    *splits += patience > 0;
    state->fewest = 0;
    return true;
}

/* Lanes that have been overtaken have empty journals, and try again after each turn of others. A
 * held lane whose next event is a barrier has passed it, so no merge takes a step at a barrier to
 * which lanes have yet to come. */
uint32_t gpushim__merge_journals(struct gpushim__block_context *context, unsigned warp)
{
    enum { YIELDS_PER_SPIN = 8 }; /* the executor need not be slow to believe that it waits */
    struct merge merge;
    uint32_t held = context->convergence[warp].held, overtaken = 0;
    start_merge(&merge, context, warp);
    while (!(merge.emptied & held & ~overtaken)) {
        struct group group = take_step(&merge);
        if (GPUSHIM__EVENT_KIND(group.key) != GPUSHIM__WAIT_EVENT ||
            !gets_nowhere(&merge, group.lanes, held & ~(overtaken | group.lanes)))
            continue;
        overtaken |= group.lanes;
        if (overtaken == held) {
            merge.journals->yielders = held;
            merge.journals->yield_weight = YIELDS_PER_SPIN * (unsigned)__builtin_popcount(held);
            return held;
        }
    }
    return merge.emptied & held & ~overtaken;
}

/* ---- What observed code calls ---------------------------------------------------------------- */

static struct gpushim__warp_journals *journals_of(const struct gpushim__fiber *fiber)
{
    return &fiber->context->journals[fiber->unit / LANES];
}

struct gpushim__journal *gpushim__own_journal(void)
{
    const struct gpushim__fiber *self = gpushim__running();
    return &journals_of(self)->lanes[self->unit % LANES];
}

/* Only the pages that are used take memory. */
struct gpushim__journal *gpushim__open_journal(void)
{
    struct gpushim__fiber *self = gpushim__running();
    struct gpushim__block_context *context = self->context;
    if (!context->journals)
        context->journals = calloc(GPUSHIM__MAX_WARPS, sizeof *context->journals);
    if (!context->journals)
        gpushim__fault(context, "out of host memory for its profile");

    struct gpushim__warp_journals *journals = journals_of(self);
    unsigned lane = self->unit % LANES;
    context->progress[self->unit].fiber = self;
    empty_journal(journals, lane);
    journals->lanes[lane].full = journals->events[lane] + FULL;
    return &journals->lanes[lane];
}

void gpushim__close_journal(void)
{
    const struct gpushim__fiber *self = gpushim__running();
    unsigned warp = self->unit / LANES;
    if (gpushim__live_lanes(self->context, warp) != 1u << self->unit % LANES)
        return;
    struct merge merge;
    start_merge(&merge, self->context, warp);
    while (merge.count > 0)
        take_step(&merge);
    merge.journals->counted = merge.journals->iterations = merge.journals->yielders = 0;
}

/* An atomic's own yield would let other warps in among the lanes of one request. */
void gpushim__drain_journal(void)
{
    struct gpushim__fiber *self = gpushim__running();
    self->context->patience = INT_MAX;
    gpushim__hold_for_journals(self);
}

void gpushim__journal_in_lockstep(struct gpushim__journal *journal, uint64_t key, uint64_t value)
{
    if (GPUSHIM__EVENT_KIND(key) == GPUSHIM__ACCESS_EVENT && !value)
        return;
    *journal->next++ = (struct gpushim__lane_event){key, value};
    gpushim__drain_journal();
}

void gpushim__journal_wait(struct gpushim__journal *journal, uint64_t key)
{
    struct gpushim__fiber *self = gpushim__running();
    struct gpushim__warp_journals *journals = journals_of(self);
    uint32_t lane = 1u << self->unit % LANES;
    bool is_last = journals->yielders == lane;
    journals->yielders &= ~lane;
    if (is_last) {
        self->context->tally.yields += journals->yield_weight;
        gpushim__reschedule(self);
    }
    gpushim__journal_in_lockstep(journal, key, 0);
}

uint32_t gpushim__journal_active_mask(struct gpushim__journal *journal, uint64_t key)
{
    const struct gpushim__fiber *self = gpushim__running();
    gpushim__journal_in_lockstep(journal, key, 0);
    return self->context->progress[self->unit].group;
}
