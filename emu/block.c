/* Block contexts: their memory, the blocks that they take, and the way in and out of a block. */
#include "block.h"

#include "combining.h"
#include "observer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Not const, to stay out of the file. */
_Alignas(256) static unsigned char zeros[GPUSHIM__MAX_CONSTANT_BYTES];
const unsigned char *const gpushim__no_constants = zeros;

static const struct gpushim__block no_block = {
    .dim = {1, 1, 1}, .grid = {1, 1, 1}, .__constants = zeros};
static const struct gpushim__fiber no_fiber = {.thread.block = &no_block};

_Thread_local const struct gpushim__thread *gpushim__self
    __attribute__((tls_model("initial-exec"))) = &no_fiber.thread;

/* ---- Fibers ---------------------------------------------------------------------------------- */

bool gpushim__map_stacks(struct gpushim__block_context *context, unsigned count)
{
    for (; context->stack_count < count; context->stack_count++)
        if (!gpushim__stack_map(context->stacks, context->stack_bytes, context->stack_count))
            return false;
    return true;
}

struct gpushim__fiber *gpushim__idle_fiber(struct gpushim__block_context *context)
{
    struct gpushim__fiber *fiber = context->idle;
    if (fiber) {
        context->idle = fiber->next;
        return fiber;
    }

    unsigned number = context->fiber_count;
    if (!gpushim__map_stacks(context, number + 1)) {
        gpushim__poison(context->job->device, "kernel '%s': no room for stack %u of %zu bytes: %s",
                        context->job->name, number + 1, context->stack_bytes, strerror(errno));
        return NULL;
    }
    fiber = &context->fibers[context->fiber_count++];
    *fiber = (struct gpushim__fiber){.thread.block = &context->block, .context = context};
    gpushim__init_registers(&fiber->registers, context->stacks[number].top, gpushim__fiber_main,
                            fiber);
    return fiber;
}

static void drop_fibers(struct gpushim__block_context *context)
{
    while (context->stack_count > 0)
        gpushim__stack_unmap(&context->stacks[--context->stack_count]);
    context->fiber_count = 0;
    context->idle = NULL;
}

/* Stacks that are larger than needed are kept, unless 1,024 of them would be a burden. */
static void size_stacks(struct gpushim__block_context *context, size_t needed)
{
    enum { ROOMY = 1024 * 1024 };
    if (needed > context->stack_bytes || context->stack_bytes > 2 * needed + ROOMY) {
        drop_fibers(context);
        context->stack_bytes = needed;
    }
}

size_t gpushim__missing_stack_bytes(struct gpushim__block_context *context,
                                    const struct gpushim__plan *plan)
{
    size_stacks(context, plan->stack_bytes);
    unsigned missing = plan->units > context->stack_count ? plan->units - context->stack_count : 0;
    return missing * gpushim__stack_span(context->stack_bytes);
}

/* ---- Contexts -------------------------------------------------------------------------------- */

/* Mapped, so that only the part of it that blocks use is ever touched. Shared memory comes first,
 * between its margins. */
enum {
    SHARED_AT = GPUSHIM__STATIC_SHARED_ALIGN,
    CONTEXT_AT = SHARED_AT + GPUSHIM__SHARED_ROOM + GPUSHIM__SHARED_MARGIN,
    CONTEXT_BYTES = CONTEXT_AT + sizeof(struct gpushim__block_context)
};

struct gpushim__block_context *gpushim__context_create(void)
{
    char *map =
        mmap(NULL, CONTEXT_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (map == MAP_FAILED)
        return NULL;
    struct gpushim__block_context *context = (struct gpushim__block_context *)(map + CONTEXT_AT);
    context->shared = map + SHARED_AT;
    context->tells_tools = gpushim__memory_tool() || gpushim__has_tsan();
    context->ready.end = &context->ready.first;
    context->at_barrier.end = &context->at_barrier.first;
    gpushim__add_roots(context, sizeof *context);
    return context;
}

void gpushim__context_destroy(struct gpushim__block_context *context)
{
    char *map = (char *)context - CONTEXT_AT;
    drop_fibers(context);
    gpushim__drop_gang_memory(context);
    gpushim__drop_combiner(context);
    free(context->arrays);
    free(context->journals);
    gpushim__remove_roots(context, sizeof *context);
    gpushim__allow(map, CONTEXT_AT);
    munmap(map, CONTEXT_BYTES);
}

/* ---- Taking blocks --------------------------------------------------------------------------- */

static void load(struct gpushim__block_context *context, struct gpushim__job *job)
{
    size_stacks(context, job->plan.stack_bytes);
    context->job = job;
    context->paused = NULL;
    context->array_count = context->static_bytes = context->static_padded = 0;
    context->block = (struct gpushim__block){
        .dim = job->block,
        .grid = job->grid,
        .__mutex_atomics = job->device->settings.mutex_atomics,
        .__dynamic_bytes = job->shared_bytes,
        .__constants = job->constants,
        .__device = job->device->index,
    };
}

static void start_hand(struct gpushim__block_context *context)
{
    gpushim_dim3 grid = context->block.grid;
    uint64_t row = context->hand.first < grid.x ? 0 : context->hand.first / grid.x;
    uint64_t plane = row == 0 ? 0 : row / grid.y;
    context->past_run = (unsigned)(context->hand.first - row * grid.x);
    context->block.idx =
        (gpushim_dim3){context->past_run, (unsigned)(row - plane * grid.y), (unsigned)plane};
}

void gpushim__load_block(struct gpushim__block_context *context, struct gpushim__job *job,
                         uint64_t number, struct gpushim__rng *rng)
{
    load(context, job);
    context->source = NULL;
    context->hand = (struct gpushim__interval){number, number + 1};
    context->rng = rng ? &context->shuffled.rng : NULL;
    if (rng)
        context->shuffled.rng.state = gpushim__random_bits(rng);
    start_hand(context);
}

bool gpushim__load_blocks(struct gpushim__block_context *context, struct gpushim__job *job,
                          struct gpushim__items *blocks)
{
    if (!gpushim__take(blocks, &context->hand))
        return false;
    load(context, job);
    context->source = blocks;
    context->rng = NULL;
    start_hand(context);
    return true;
}

struct gpushim__interval gpushim__stop_taking(struct gpushim__block_context *context)
{
    struct gpushim__interval rest = context->hand;
    context->source = NULL;
    context->hand.first = context->hand.end;
    return rest;
}

__attribute__((noinline)) static void begin_carefully(struct gpushim__block_context *context)
{
    gpushim__refresh_shared(context);
    context->fenced = false;
    gpushim_dim3 first = context->upcoming;
    for (unsigned unit = context->started; context->rng && unit < context->job->plan.units;
         unit++) {
        context->shuffled.units[unit] = (struct gpushim__unit){unit, first};
        first = gpushim__following(first, context->job);
    }
}

bool gpushim__begin_block(struct gpushim__block_context *context)
{
    struct gpushim__interval *hand = &context->hand;
    gpushim_dim3 *idx = &context->block.idx, grid = context->block.grid;
    if (gpushim__is_poisoned(context))
        return false;
    if (hand->first >= hand->end) {
        if (!context->source || !gpushim__take(context->source, hand))
            return false;
        start_hand(context);
    }
    idx->x = context->past_run;
    if (idx->x == grid.x) {
        idx->x = 0;
        if (++idx->y == grid.y) {
            idx->y = 0;
            idx->z++;
        }
    }

    uint64_t most = context->job->unobserved ? gpushim__choose_job(context) : UINT64_MAX;
    const struct gpushim__plan *plan = &context->job->plan;
    uint64_t run = !plan->in_runs ? 1 : grid.x - idx->x < most ? grid.x - idx->x : most;
    context->block.__run =
        (unsigned)(run < hand->end - hand->first ? run : hand->end - hand->first);
    hand->first += context->block.__run;
    context->past_run = idx->x + context->block.__run;

    context->live = plan->units - plan->skipped;
    context->started = plan->skipped;
    context->upcoming = plan->first;
    context->converges = false;
    context->returned[0] = 0;
    if (plan->units > GPUSHIM__WARP_SIZE)
        memset(context->returned, 0, sizeof context->returned);
    if (context->rng || context->tells_tools)
        begin_carefully(context);
    return true;
}

/* ---- In and out ------------------------------------------------------------------------------ */

static void enter(void *argument)
{
    struct gpushim__block_context *context = argument;
    struct gpushim__fiber *fiber = context->paused;
    gpushim__self = &fiber->thread;
    if (context->tells_tools)
        gpushim__switch_and_tell(&context->resumer, &context->resumer_stack, &fiber->registers,
                                 &gpushim__stack_of(fiber)->known);
    else
        gpushim__switch(&context->resumer, &fiber->registers);
    gpushim__self = &no_fiber.thread;
}

static void leave(struct gpushim__fiber *self, enum gpushim__halt why)
{
    struct gpushim__block_context *context = self->context;
    context->halt = why;
    if (context->tells_tools)
        gpushim__switch_and_tell(&self->registers, &gpushim__stack_of(self)->known,
                                 &context->resumer, &context->resumer_stack);
    else
        gpushim__switch_back(&self->registers, &context->resumer);
}

/* The checker may have moved shared memory since the job was loaded. */
static bool begin_first_block(struct gpushim__block_context *context)
{
    context->block.__static_shared = context->shared;
    context->block.__dynamic_shared = context->shared + GPUSHIM__STATIC_SHARED_ROOM;
    if (context->tells_tools)
        gpushim__fence_off_shared(context);
    return gpushim__begin_block(context) && (context->paused = gpushim__idle_fiber(context));
}

enum gpushim__halt gpushim__run_slice(struct gpushim__block_context *context)
{
    if (!context->paused && !begin_first_block(context))
        return GPUSHIM__ENDED;
    uint64_t block = context->hand.first;
    unsigned live = context->live;
    context->tally = (struct gpushim__slice_tally){0};

    struct gpushim__float_mode mode = gpushim__enter_float_mode();
    if (context->tells_tools)
        gpushim__go_visiting(enter, context);
    else
        enter(context);
    gpushim__reset_combiner(context);
    gpushim__leave_float_mode(mode);
    context->tally.any_returned = context->hand.first != block || context->live != live;
    return context->halt;
}

void gpushim__give_way(struct gpushim__block_context *context, enum gpushim__halt why)
{
    context->paused = gpushim__running();
    leave(context->paused, why);
    if (gpushim__is_poisoned(context))
        gpushim__abandon(context);
}

void gpushim__end_blocks(struct gpushim__fiber *self)
{
    leave(self, GPUSHIM__ENDED);
}

void gpushim__abandon(struct gpushim__block_context *context)
{
    context->source = NULL;
    leave(gpushim__running(), GPUSHIM__ENDED);
    __builtin_unreachable();
}
