/* Runs a block's units on fibers, for both engines.
 *
 * A fiber calls one unit after another until one has to wait. Only then does a second fiber come in
 * to start the next unit, so a kernel that never waits uses one stack and never switches. Whichever
 * fiber ends a block goes on to the next. Fibers switch straight to each other, in the order in
 * which they became ready, so that a barrier costs one switch per unit.
 *
 * Under a seed, any unit that can run may be next. */
#include "block.h"
#include "check/hooks.h"
#include "lib/clock.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

static void clear(struct gpushim__fiber_queue *queue)
{
    *queue = (struct gpushim__fiber_queue){.end = &queue->first};
}

__attribute__((cold, noinline)) static void switch_and_tell(struct gpushim__fiber *self,
                                                            struct gpushim__fiber *next)
{
    gpushim__self = &next->thread;
    gpushim__switch_and_tell(&self->registers, &gpushim__stack_of(self)->known, &next->registers,
                             &gpushim__stack_of(next)->known);
}

INLINE void switch_to(struct gpushim__fiber *self, struct gpushim__fiber *next)
{
    if (self->context->tells_tools)
        switch_and_tell(self, next);
    else
        gpushim__switch_fibers(self, next);
}

/* ---- Which unit is next ---------------------------------------------------------------------- */

static unsigned unstarted(const struct gpushim__block_context *context)
{
    return context->job->plan.units - context->started;
}

__attribute__((noinline)) static struct gpushim__fiber *
choose_by_chance(struct gpushim__block_context *context)
{
    struct gpushim__shuffled_units *shuffled = &context->shuffled;
    if (!context->ready.first && !shuffled->ready_count && !unstarted(context))
        gpushim__unstick(context);
    while (context->ready.first)
        shuffled->ready[shuffled->ready_count++] = gpushim__pop(&context->ready);
    unsigned pick = gpushim__random_below(context->rng, shuffled->ready_count + unstarted(context));
    if (pick >= shuffled->ready_count)
        return NULL;
    struct gpushim__fiber *fiber = shuffled->ready[pick];
    shuffled->ready[pick] = shuffled->ready[--shuffled->ready_count];
    return fiber;
}

/* A fiber that is ready, or NULL if a unit is to start. Ready ones go first, so that warps with no
 * barrier between them share 32 stacks. */
INLINE struct gpushim__fiber *choose(struct gpushim__block_context *context)
{
    if (context->rng)
        return choose_by_chance(context);
    if (!context->ready.first && !unstarted(context))
        gpushim__unstick(context);
    return context->ready.first ? gpushim__pop(&context->ready) : NULL;
}

INLINE void take_unit(struct gpushim__fiber *self, struct gpushim__block_context *context)
{
    if (__builtin_expect(!context->rng, 1)) {
        /* By members: a load that spans two of the last unit's stores would wait for them. */
        const volatile gpushim_dim3 *upcoming = &context->upcoming;
        gpushim_dim3 idx = {upcoming->x, upcoming->y, upcoming->z};
        self->unit = context->started++;
        self->thread.idx = idx;
        context->upcoming = gpushim__following(idx, context->job);
        return;
    }
    unsigned place = gpushim__random_below(context->rng, unstarted(context));
    struct gpushim__unit *rest = &context->shuffled.units[context->started++];
    self->unit = rest[place].number;
    self->thread.idx = rest[place].first;
    rest[place] = rest[0];
}

static void start_another(struct gpushim__fiber *self)
{
    struct gpushim__block_context *context = self->context;
    struct gpushim__fiber *next = context->idle;
    if (next)
        context->idle = next->next;
    else
        next = gpushim__idle_fiber(context);
    if (!next)
        gpushim__abandon(context);
    if (context->idle)
        gpushim__warm_stack(&context->idle->registers, -128);
    switch_to(self, next);
}

__attribute__((noinline)) void gpushim__suspend(struct gpushim__fiber *self)
{
    struct gpushim__fiber *next = choose(self->context);
    if (!next)
        start_another(self);
    else if (next != self)
        switch_to(self, next);
}

/* ---- Barriers -------------------------------------------------------------------------------- */

/* Whole warps may wait at different barriers, since a GPU only counts arrivals. The threads of one
 * warp may not, and nor may a grid barrier be mixed with another. One site may have several copies
 * of its text. A gang that may be at such a barrier lies within one warp. */
static bool sites_agree(const struct gpushim__block_context *context)
{
    const char *waits_at[GPUSHIM__MAX_WARPS] = {0};
    gpushim_dim3 dim = context->block.dim;
    for (const struct gpushim__fiber *fiber = context->at_barrier.first; fiber;
         fiber = fiber->next) {
        gpushim_dim3 idx = fiber->thread.idx;
        unsigned rank = (idx.z * dim.y + idx.y) * dim.x + idx.x;
        const char **site = &waits_at[context->for_grid ? 0 : rank / GPUSHIM__WARP_SIZE];
        if (*site && *site != fiber->site && strcmp(*site, fiber->site) != 0)
            return false;
        *site = fiber->site;
    }
    return true;
}

static void release_barrier(struct gpushim__block_context *context)
{
    if (context->job->work && gpushim__check_release(context))
        context->sites_differ = false;
    if (context->sites_differ && !sites_agree(context))
        gpushim__fault_stuck(context);
    context->sites_differ = false;
    if (context->for_grid) {
        context->for_grid = false;
        gpushim__wait_for_grid(context, context->at_barrier.first->site);
    }
    context->counted = context->counting;
    context->counting = 0;
    context->ready = context->at_barrier; /* which was empty, since all that live are here */
    clear(&context->at_barrier);
    context->arrived = 0;
    context->converges = false;
}

INLINE bool arrive(struct gpushim__fiber *self, struct gpushim__block_context *context,
                   const char *site)
{
    self->site = site;
    gpushim__push(&context->at_barrier, self);
    if (site != context->at_barrier.first->site)
        context->sites_differ = true;
    if (context->converges)
        gpushim__note_barrier(self);
    return ++context->arrived == context->live;
}

/* A barrier uses up the block's slice as a yield does, since a loop around it may be a wait. Under
 * a seed that also makes blocks interleave. Not inlined, for the reason that count_yield gives. */
__attribute__((noinline)) static bool count_barrier(struct gpushim__block_context *context)
{
    context->tally.yields++;
    return --context->slice <= 0;
}

__attribute__((noinline)) static void arrive_last(struct gpushim__fiber *self)
{
    struct gpushim__block_context *context = self->context;
    if (gpushim__is_poisoned(context)) /* it may be in a loop that waits for a block that faulted */
        gpushim__abandon(context);
    release_barrier(context);
    if (count_barrier(context))
        gpushim__give_way(context, GPUSHIM__GAVE_WAY);
    gpushim__suspend(self);
}

void gpushim__split_line(struct gpushim__fiber *self)
{
    struct gpushim__block_context *context = self->context;
    struct gpushim__fiber **link = &context->at_barrier.first;
    for (; *link != self; link = &(*link)->next)
        (*link)->site = context->line_site;
    *link = NULL;
    context->at_barrier.end = link;
    context->ready.first = self->next;
    if (!self->next)
        clear(&context->ready);
    context->line_site = NULL;
}

static bool heads_line(const struct gpushim__fiber *self)
{
    const struct gpushim__block_context *context = self->context;
    return context->arrived == 0 && !context->converges && self->next &&
           self->next == context->ready.first && !context->rng && !context->tells_tools;
}

__attribute__((noinline)) static void start_line(struct gpushim__fiber *self, const char *site)
{
    struct gpushim__block_context *context = self->context;
    context->line_site = self->site = site;
    context->at_barrier.first = self;
    context->arrived = 1;
    gpushim__switch_fibers(self, self->next);
}

__attribute__((noinline)) static void end_line(struct gpushim__fiber *self)
{
    struct gpushim__block_context *context = self->context;
    context->line_site = NULL;
    context->at_barrier.end = &self->next;
    clear(&context->ready);
    arrive_last(self);
}

__attribute__((noinline)) static void queue_at_barrier(const char *site)
{
    struct gpushim__fiber *self = gpushim__running();
    struct gpushim__block_context *context = self->context;
    if (!context)
        return;
    gpushim__leave_line(self);
    if (heads_line(self))
        start_line(self, site);
    else if (arrive(self, context, site))
        arrive_last(self);
    else
        gpushim__suspend(self);
}

/* The thread engine's hottest path. Every way out is a tail call, so it needs no frame. */
void gpushim__barrier(const char *site)
{
    struct gpushim__fiber *self = gpushim__running();
    struct gpushim__block_context *context = self->context;
    if (context && gpushim__is_within_line(self, site))
        gpushim__follow_line(self);
    else if (context && site == context->line_site && context->arrived + 1 == context->live)
        end_line(self);
    else
        queue_at_barrier(site);
}

uint32_t gpushim__counting_barrier(const char *site, uint32_t count)
{
    struct gpushim__block_context *context = gpushim__running()->context;
    if (!context)
        return count;
    context->counting += count;
    gpushim__barrier(site);
    return context->counted; /* no later barrier can end before this unit comes to it */
}

/* ---- Yields ---------------------------------------------------------------------------------- */

void gpushim__yield(void)
{
    struct gpushim__fiber *self = gpushim__running();
    if (!self->context)
        return;
    if (self->context->converges)
        gpushim__note_yield(self);
    gpushim__reschedule(self);
}

/* Not inlined, so that no count stays in a register: deadlock.c compares those of fibers. */
__attribute__((noinline)) static bool count_yield(struct gpushim__block_context *context)
{
    context->patience = GPUSHIM__PATIENCE;
    context->yields++;
    context->tally.yields++;
    return --context->slice <= 0;
}

void gpushim__reschedule(struct gpushim__fiber *self)
{
    struct gpushim__block_context *context = self->context;
    if (gpushim__is_poisoned(context))
        gpushim__abandon(context);
    gpushim__leave_line(self);
    if (count_yield(context))
        gpushim__give_way(context, GPUSHIM__GAVE_WAY);

    /* Here new units go first, or two that wait for a third would take turns for ever. */
    gpushim__push(&context->ready, self);
    if (unstarted(context) && !context->rng)
        start_another(self);
    else
        gpushim__suspend(self);
}

/* A thread that reads it may be waiting for time to pass, so its block gives way sooner. */
uint64_t gpushim__clock(void)
{
    struct gpushim__block_context *context = gpushim__running()->context;
    context->tally.read_clock = true;
    context->tally.yields++;
    context->slice -= context->slice > 0;
    if (context->job->plan.checked)
        gpushim__check_clock_read();
    return gpushim__now_ns();
}

/* ---- A fiber's life -------------------------------------------------------------------------- */

INLINE void run_unit(struct gpushim__fiber *self, struct gpushim__block_context *context)
{
    const struct gpushim__job *job = context->job;
    take_unit(self, context);
    unsigned unit = self->unit;
    context->patience = GPUSHIM__PATIENCE;

    job->plan.entry(job->args, &self->thread);

    /* Threads that have returned are not waited for. */
    gpushim__leave_line(self);
    unsigned warp = unit / GPUSHIM__WARP_SIZE;
    context->returned[warp] |= 1u << unit % GPUSHIM__WARP_SIZE;
    if (--context->live == context->arrived && context->arrived > 0)
        release_barrier(context);
    else if (context->warps[warp].waiting)
        gpushim__recheck_warp(context, warp);
    if (context->converges)
        gpushim__note_return(self);
}

/* It returns when the fiber is to start a unit. An idle fiber is suspended here, so that using it
 * again takes only a switch. It may then be on another pthread. Inlined into a loop, this would go
 * on using the old pthread's gpushim__self, whose address a compiler takes to be constant. */
__attribute__((noinline)) static void find_work(struct gpushim__fiber *self)
{
    struct gpushim__block_context *context = self->context;
    struct gpushim__fiber *next = NULL;
    if (context->live > 0) {
        next = choose(context);
        if (!next)
            return;
    } else if (gpushim__begin_block(context)) {
        return;
    }
    self->next = context->idle;
    context->idle = self;
    if (!next) {
        gpushim__end_blocks(self);
        return;
    }
    if (next->next && !context->rng)
        gpushim__warm_stack(&next->next->registers, 0);
    switch_to(self, next);
}

void gpushim__fiber_main(void *fiber)
{
    struct gpushim__fiber *self = fiber;
    struct gpushim__block_context *context = self->context;
    for (;;) {
        run_unit(self, context);
        if (!unstarted(context) || context->rng)
            find_work(self);
    }
}
