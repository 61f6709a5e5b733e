/* The careful way to run a block's units, under GPUSHIM_SEED, ASan, TSan or Valgrind. Where
 * scheduler.c's fibers switch straight to each other, these come back to one loop whenever they
 * stop. So there is one place that chooses who is next, and one that tells a sanitizer of a switch.
 *
 * Without a seed the order is that of scheduler.c. With one, any unit that can run may be next. */
#include "runner.h"
#include "strand.h"

enum { LONGEST_SLICE = 10 }; /* a block gives way after up to 2^this yields and barriers */

struct unit {
    unsigned number;
    gpushim_dim3 first;
};

struct gpushim__stepper {
    struct gpushim__dice *dice; /* NULL without a seed */
    int slice;
    enum { ABANDONED, WAITS, YIELDS } why; /* the last fiber stopped */

    /* From the runner's `started` on, those that have not. */
    struct unit units[GPUSHIM__MAX_BLOCK_THREADS];

    /* With a seed, the runner's `ready` is emptied into this, to be drawn from. */
    struct gpushim__fiber *ready[GPUSHIM__MAX_BLOCK_THREADS];
    unsigned ready_count;
};

static unsigned unstarted(const struct gpushim__runner *runner)
{
    return runner->job->plan.units - runner->started;
}

struct gpushim__dice *gpushim__dice_of(const struct gpushim__runner *runner)
{
    return runner->dice ? runner->dice : gpushim__strand_dice();
}

/* ---- On a fiber ------------------------------------------------------------------------------ */

static void stop(struct gpushim__fiber *self, bool yields)
{
    struct gpushim__runner *runner = self->runner;
    if (runner->live > 0 && !runner->ready.first && !runner->stepper->ready_count &&
        !unstarted(runner))
        gpushim__unstick(runner);
    runner->stepper->why = yields ? YIELDS : WAITS;
    gpushim__switch(&self->context, &runner->caller);
}

static void spend_slice(struct gpushim__runner *runner)
{
    struct gpushim__stepper *stepper = runner->stepper;
    if (!gpushim__strand_dice() || --stepper->slice > 0)
        return;
    gpushim__give_way(runner);
    stepper->slice = gpushim__roll_spell(stepper->dice, LONGEST_SLICE);
}

void gpushim__give_way(struct gpushim__runner *runner)
{
    gpushim__strand_pause(GPUSHIM__GAVE_WAY);
    if (runner->job->device->poisoned)
        gpushim__abandon(runner);
}

void gpushim__step_barrier(const char *site)
{
    struct gpushim__fiber *self = gpushim__running();
    if (!self->runner)
        return;
    if (gpushim__arrive(self, site))
        spend_slice(self->runner);
    stop(self, false);
}

void gpushim__step_suspend(struct gpushim__fiber *self)
{
    stop(self, false);
}

void gpushim__step_yield(struct gpushim__fiber *self)
{
    spend_slice(self->runner);
    gpushim__push(&self->runner->ready, self);
    stop(self, true);
}

void gpushim__stepped_fiber_main(void *fiber)
{
    struct gpushim__fiber *self = fiber;
    for (;;) {
        gpushim__run_unit(self);
        self->next = self->runner->idle;
        self->runner->idle = self;
        stop(self, false);
    }
}

/* ---- The loop -------------------------------------------------------------------------------- */

/* A fiber for the unit at this place among those that have not started; or NULL after a fault. */
static struct gpushim__fiber *start(struct gpushim__runner *runner, unsigned place)
{
    struct gpushim__fiber *fiber = gpushim__idle_fiber(runner);
    if (!fiber)
        return NULL;
    struct unit *rest = &runner->stepper->units[runner->started++];
    fiber->unit = rest[place].number;
    fiber->thread.idx = rest[place].first;
    rest[place] = rest[0];
    return fiber;
}

static struct gpushim__fiber *next_in_order(struct gpushim__runner *runner)
{
    bool new_first = runner->stepper->why == YIELDS && unstarted(runner);
    return runner->ready.first && !new_first ? gpushim__pop(&runner->ready) : start(runner, 0);
}

static struct gpushim__fiber *next_by_chance(struct gpushim__runner *runner)
{
    struct gpushim__stepper *stepper = runner->stepper;
    while (runner->ready.first)
        stepper->ready[stepper->ready_count++] = gpushim__pop(&runner->ready);
    unsigned pick = gpushim__roll(stepper->dice, stepper->ready_count + unstarted(runner));
    if (pick >= stepper->ready_count)
        return start(runner, pick - stepper->ready_count);
    struct gpushim__fiber *fiber = stepper->ready[pick];
    stepper->ready[pick] = stepper->ready[--stepper->ready_count];
    return fiber;
}

/* Returns false after a fault. */
static bool run_block(struct gpushim__runner *runner)
{
    struct gpushim__stepper *stepper = runner->stepper;
    gpushim_dim3 first = runner->upcoming;
    for (unsigned unit = runner->started; unit < runner->job->plan.units; unit++) {
        stepper->units[unit] = (struct unit){unit, first};
        first = gpushim__following(first, runner->job);
    }
    gpushim__refresh_shared(runner);
    runner->fenced = false;
    if (stepper->dice)
        stepper->slice = gpushim__roll_spell(stepper->dice, LONGEST_SLICE);

    const struct gpushim__thread *nobody = gpushim__self;
    while (runner->live > 0) {
        struct gpushim__fiber *fiber =
            stepper->dice ? next_by_chance(runner) : next_in_order(runner);
        if (!fiber)
            return false;
        stepper->why = ABANDONED;
        gpushim__self = &fiber->thread;
        gpushim__visit(&runner->caller, &fiber->context,
                       &runner->stacks[fiber - runner->fibers].known);
        gpushim__self = nobody;
        if (stepper->why == ABANDONED)
            return false;
    }
    return true;
}

static void run_blocks(void *runner)
{
    while (gpushim__begin_block(runner) && run_block(runner)) {
    }
}

void gpushim__step_blocks(struct gpushim__runner *runner)
{
    struct gpushim__stepper stepper;
    stepper.dice = gpushim__dice_of(runner);
    stepper.why = WAITS;
    stepper.ready_count = 0;
    runner->stepper = &stepper;
    gpushim__fence_off_shared(runner);
    gpushim__go_visiting(run_blocks, runner);
    runner->stepper = NULL;
}
