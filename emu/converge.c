/* Makes a warp act as one on the thread engine, at the convergence points where that shows.
 *
 * A lane that comes to a point is held until no lane of its warp is running. Then the group with
 * the least place goes on, which is the one that vector code would run next.
 *
 * That alone would hang a lane that waits for one that is held. Such a lane either goes round a
 * loop that has points, or spins on atomics, fences and yields with no point between them. Unless
 * the compiler has shown the loop to be finite, both are counted, and after many iterations the
 * held lanes overtake. The launch remembers the loop as a wait, and the place as one from which
 * lanes must overtake, so it pays for each at most twice. At a place that is new, the lanes that
 * were overtaken get time to catch up, which brings a warp together again after a lock or a flag.
 *
 * A wrong guess splits a warp, as a GPU may. None can hang it, since every count has a limit. */
#include "block.h"
#include "journals.h"
#include "rng.h"

/* Delays are iterations times lanes, so that the wait for a narrow group, which costs little, can
 * be longer. A group counts as at least NARROWEST lanes. */
enum { NARROWEST = 8, FULL_PATIENCE = 4096 * GPUSHIM__WARP_SIZE, MOST_HALVINGS = 6 };

/* A wait splits warps again and again, but one split may come of a long loop that is no wait. */
enum { SPLITS_BY_CHANCE = 1 };

/* A warp of the block in hand. */
struct warp {
    struct gpushim__block_context *context;
    unsigned number;
    struct gpushim__convergence *state;
    struct gpushim__progress *lanes;
};

static struct warp warp_of(const struct gpushim__fiber *fiber)
{
    struct gpushim__block_context *context = fiber->context;
    unsigned number = fiber->unit / GPUSHIM__WARP_SIZE;
    return (struct warp){context, number, &context->convergence[number],
                         &context->progress[(size_t)number * GPUSHIM__WARP_SIZE]};
}

static uint32_t bit_of(const struct gpushim__fiber *fiber)
{
    return 1u << fiber->unit % GPUSHIM__WARP_SIZE;
}

/* Those that may yet come to a point before the next barrier, started or not. */
static uint32_t stragglers(const struct warp *warp)
{
    return gpushim__live_lanes(warp->context, warp->number) &
           ~(warp->state->held | warp->state->at_barrier);
}

static uint32_t running_lanes(const struct warp *warp)
{
    return stragglers(warp) & ~warp->context->warps[warp->number].waiting;
}

/* ---- Places ---------------------------------------------------------------------------------- */

/* As strcmp. The lists run from the innermost call outwards, so the last difference decides. */
static int compare_places(const struct gpushim__open_call *a, const struct gpushim__open_call *b)
{
    int order = (a->depth > b->depth) - (a->depth < b->depth);
    while (a->depth > b->depth)
        a = a->outer;
    while (b->depth > a->depth)
        b = b->outer;
    for (; a; a = a->outer, b = b->outer)
        if (a->position != b->position)
            order = a->position < b->position ? -1 : 1;
    return order;
}

/* Of these held lanes, those with the least place. */
static uint32_t first_group(const struct warp *warp, uint32_t lanes)
{
    const struct gpushim__open_call *least = &warp->lanes[__builtin_ctz(lanes)].place;
    uint32_t group = lanes & -lanes;
    EACH_LANE (lane, lanes & ~group) {
        int order = compare_places(&warp->lanes[lane].place, least);
        if (order < 0) {
            least = &warp->lanes[lane].place;
            group = 0;
        }
        group |= (uint32_t)(order <= 0) << lane;
    }
    return group;
}

static void move_to(const struct gpushim__fiber *self, uint32_t position)
{
    struct gpushim__progress *own = &self->context->progress[self->unit];
    bool ends_finite_loop = position & GPUSHIM__FINITE_LOOP;
    position &= ~(uint32_t)GPUSHIM__FINITE_LOOP;
    if (position <= own->place.position && !own->in_finite_loop)
        warp_of(self).state->looped |= bit_of(self);
    own->place.position = position;
    own->in_finite_loop = ends_finite_loop;
    self->context->tally.looped |= ends_finite_loop;
}

/* ---- What the launch has learnt about places ------------------------------------------------- */

enum fact { STARTS_WAIT = 1, MUST_OVERTAKE };
enum { PROBES = 3, PROBE_BITS = 10 };

_Static_assert(sizeof((struct gpushim__known_waits *)0)->filter * 8 == 1 << PROBE_BITS,
               "a probe picks one bit of the filter");

/* A launch's workers need no order among them for this. */
static struct gpushim__known_waits *known_waits(const struct warp *warp)
{
    return &warp->context->job->known_waits;
}

static uint64_t hash_of(const struct warp *warp, enum fact fact, uint32_t group)
{
    uint64_t hash = (uint64_t)fact << 32;
    for (const struct gpushim__open_call *place = &warp->lanes[__builtin_ctz(group)].place; place;
         place = place->outer)
        hash = gpushim__random_bits(&(struct gpushim__rng){hash + place->position});
    return hash;
}

static bool is_known(const struct warp *warp, enum fact fact, uint32_t group)
{
    if (known_waits(warp)->count == 0)
        return false;
    uint64_t hash = hash_of(warp, fact, group);
    for (int i = 0; i < PROBES; i++, hash >>= PROBE_BITS) {
        unsigned bit = hash % (1 << PROBE_BITS);
        if (!(known_waits(warp)->filter[bit / 64] >> bit % 64 & 1))
            return false;
    }
    return true;
}

static void learn(const struct warp *warp, enum fact fact, uint32_t group)
{
    if (is_known(warp, fact, group))
        return;
    uint64_t hash = hash_of(warp, fact, group);
    for (int i = 0; i < PROBES; i++, hash >>= PROBE_BITS) {
        unsigned bit = hash % (1 << PROBE_BITS);
        known_waits(warp)->filter[bit / 64] |= UINT64_C(1) << bit % 64;
    }
    known_waits(warp)->count++;
}

/* For lanes that are known to be waiting. It shrinks, since a critical section has many places. */
static unsigned time_to_catch_up(const struct warp *warp)
{
    unsigned count = known_waits(warp)->count;
    return FULL_PATIENCE >> (count < MOST_HALVINGS ? count : MOST_HALVINGS);
}

/* ---- Choosing the next group ----------------------------------------------------------------- */

/* Some lane must be held. */
static uint32_t next_group(const struct warp *warp)
{
    struct gpushim__convergence *state = warp->state;
    if (state->held == state->set_aside)
        state->set_aside = 0;
    return first_group(warp, state->held & ~state->set_aside);
}

/* `group` is about to go round a loop again while `ahead` are held further on. Counts that, or else
 * sets the group aside. A group that has lost a lane has got somewhere, so the count starts again,
 * which can happen only 31 times. */
static bool sets_aside(const struct warp *warp, uint32_t group, uint32_t ahead)
{
    struct gpushim__convergence *state = warp->state;
    unsigned lanes = (unsigned)__builtin_popcount(group);
    if (state->fewest == 0 || lanes < state->fewest) {
        state->fewest = lanes;
        state->loop_delay = 0;
    }

    unsigned patience = FULL_PATIENCE;
    if (is_known(warp, STARTS_WAIT, group))
        patience =
            is_known(warp, MUST_OVERTAKE, first_group(warp, ahead)) ? 1 : time_to_catch_up(warp);
    if (state->loop_delay < patience) {
        state->loop_delay += lanes > NARROWEST ? lanes : NARROWEST;
        return false;
    }

    if (++known_waits(warp)->splits > SPLITS_BY_CHANCE)
        learn(warp, STARTS_WAIT, group);
    learn(warp, MUST_OVERTAKE, first_group(warp, ahead));
    state->set_aside |= group;
    state->fewest = 0;
    return true;
}

/* The group goes to the head of the queue, so that a warp runs on while its stacks are cached. */
static void release(const struct warp *warp, uint32_t group)
{
    struct gpushim__fiber_queue *ready = &warp->context->ready;
    struct gpushim__fiber **link = &ready->first, *rest = *link;
    EACH_LANE (lane, group) {
        warp->lanes[lane].group = group;
        *link = warp->lanes[lane].fiber;
        link = &(*link)->next;
    }
    *link = rest;
    if (!rest)
        ready->end = link;
    warp->state->held &= ~group;
    warp->state->looped &= ~group;
    warp->state->spin_delay = 0;
}

/* Releases a group, unless a running lane is to be waited for. So whenever lanes stay held, another
 * of their warp can run, and they are never part of a deadlock. */
static void choose(const struct warp *warp)
{
    struct gpushim__convergence *state = warp->state;
    uint32_t running = state->held ? running_lanes(warp) : 0;
    if (state->by_journals) {
        if (state->held && !running)
            release(warp, gpushim__merge_journals(warp->context, warp->number));
        return;
    }
    while (state->held && !(running & ~state->spinning)) {
        uint32_t group = next_group(warp);
        if (running | state->set_aside && !is_known(warp, MUST_OVERTAKE, group)) {
            if (!state->set_aside)
                return;
            state->set_aside = 0;
            continue;
        }

        uint32_t ahead = state->held & ~(state->set_aside | group);
        if (ahead && group & state->looped && sets_aside(warp, group, ahead))
            continue;
        if (!ahead)
            state->fewest = 0;
        if (!ahead && group & state->looped) /* it may be waiting in its turn */
            state->set_aside = 0;
        state->overtaken |= running;
        release(warp, group);
        return;
    }
}

/* ---- Lanes that come to no point ------------------------------------------------------------- */

/* One yield may be chance, since all threads' polls add up to it. Two are a sign of a spin. */
static void count_spin(const struct warp *warp, uint32_t lane, unsigned iterations)
{
    struct gpushim__convergence *state = warp->state;
    state->spinning |= state->yielded & lane;
    state->yielded |= lane;

    unsigned lanes = (unsigned)__builtin_popcount(stragglers(warp));
    state->spin_delay += lanes < NARROWEST ? iterations * NARROWEST / lanes : iterations;
    uint32_t running = running_lanes(warp);
    unsigned patience = running & ~state->overtaken ? FULL_PATIENCE : time_to_catch_up(warp);
    if (running && state->spin_delay >= patience) {
        state->spinning |= running;
        learn(warp, MUST_OVERTAKE, next_group(warp));
    }
}

/* The lane has come to a point. If it was spinning, what ended its wait may have ended others'. */
static void end_spin(struct gpushim__convergence *state, uint32_t lane)
{
    uint32_t lanes = state->spinning & lane ? UINT32_MAX : lane;
    state->spinning &= ~lanes;
    state->yielded &= ~lanes;
    state->overtaken &= ~lane;
}

/* A yield is an iteration. One that gpushim__poll makes stands for several, at two atomics or
 * fences each, or at sixteen atomics that change memory. */
enum { POLLED_ITERATIONS = GPUSHIM__PATIENCE / 16 };

void gpushim__note_yield(const struct gpushim__fiber *self)
{
    struct warp warp = warp_of(self);
    if (!warp.state->held)
        return;
    count_spin(&warp, bit_of(self), self->context->patience > 0 ? 1 : POLLED_ITERATIONS);
    choose(&warp);
}

/* A spin with a vote in it switches at each vote, so the yields that its polls add up to may always
 * fall to other warps. Any yield in the block therefore counts against it. */
void gpushim__note_warp_wait(const struct gpushim__fiber *self)
{
    struct warp warp = warp_of(self);
    if (warp.state->held && warp.state->yields != self->context->yields)
        count_spin(&warp, bit_of(self), POLLED_ITERATIONS);
    warp.state->yields = self->context->yields;
    choose(&warp);
}

void gpushim__note_barrier(const struct gpushim__fiber *self)
{
    struct warp warp = warp_of(self);
    warp.state->at_barrier |= bit_of(self);
    choose(&warp);
}

void gpushim__note_return(const struct gpushim__fiber *self)
{
    struct warp warp = warp_of(self);
    choose(&warp);
}

/* ---- What kernels call ----------------------------------------------------------------------- */

/* Until now nothing was kept up, so that code without points pays nothing. */
static void start_converging(struct gpushim__fiber *self)
{
    struct gpushim__block_context *context = self->context;
    gpushim__leave_line(self);
    for (unsigned warp = 0; warp * GPUSHIM__WARP_SIZE < context->job->plan.units; warp++)
        context->convergence[warp] = (struct gpushim__convergence){0};
    for (const struct gpushim__fiber *fiber = context->at_barrier.first; fiber; fiber = fiber->next)
        warp_of(fiber).state->at_barrier |= bit_of(fiber);
    context->converges = true;
}

uint32_t gpushim__converge(uint32_t position)
{
    struct gpushim__fiber *self = gpushim__running();
    struct gpushim__block_context *context = self->context;
    if (!context) /* the host is a warp of one */
        return 1;
    if (!context->converges)
        start_converging(self);

    /* The warp may be polling for another, so it gives way now and then; under a seed, always. This
     * is the time for it, since the order in which lanes arrive does not matter. */
    struct warp warp = warp_of(self);
    end_spin(warp.state, bit_of(self));
    enum { COST_IN_YIELDS = GPUSHIM__PATIENCE / 8 }; /* each point has cost a switch */
    if (--context->patience <= 0)
        context->tally.yields += COST_IN_YIELDS;
    if (context->patience <= 0 || context->rng)
        gpushim__reschedule(self);

    struct gpushim__progress *own = &context->progress[self->unit];
    move_to(self, position);
    own->fiber = self;
    warp.state->held |= bit_of(self);
    warp.state->spin_delay = 0;
    choose(&warp);
    if (context->ready.first == self)
        gpushim__pop(&context->ready);
    else
        gpushim__suspend(self);
    return own->group;
}

void gpushim__hold_for_journals(struct gpushim__fiber *self)
{
    if (!self->context->converges)
        start_converging(self);
    struct warp warp = warp_of(self);
    warp.state->by_journals = true;
    warp.state->held |= bit_of(self);
    if (!running_lanes(&warp))
        choose(&warp);
    gpushim__suspend(self);
}

void gpushim__enter_call(struct gpushim__open_call *call, uint32_t position)
{
    const struct gpushim__fiber *self = gpushim__running();
    if (!self->context)
        return;
    struct gpushim__open_call *place = &self->context->progress[self->unit].place;
    move_to(self, position);
    *call = *place;
    *place = (struct gpushim__open_call){.outer = call, .depth = call->depth + 1};
}

void gpushim__leave_call(void)
{
    const struct gpushim__fiber *self = gpushim__running();
    if (!self->context)
        return;
    struct gpushim__open_call *place = &self->context->progress[self->unit].place;
    *place = *place->outer;
}
