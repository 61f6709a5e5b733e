/* What observed warp code calls, and the checker as an observer. Scalar code goes by journals.c. */
#include "observer.h"

#include "check/hooks.h"

#include <gpushim/detail/observed.h>

#include <string.h>

static const struct gpushim__observer *observer_of(const struct gpushim__block_context *context)
{
    return context->job->node->observer;
}

void gpushim__observe_accesses(uint32_t point, unsigned first, uint32_t lanes,
                               const uint64_t addresses[GPUSHIM__WARP_SIZE])
{
    struct gpushim__block_context *context = gpushim__running()->context;
    struct gpushim__warp_step step = {point, first / GPUSHIM__WARP_SIZE, lanes};
    observer_of(context)->accesses(context, step, addresses);
}

void gpushim__observe_branches(uint32_t point, unsigned first, uint32_t lanes, uint32_t taken)
{
    struct gpushim__block_context *context = gpushim__running()->context;
    struct gpushim__warp_step step = {point, first / GPUSHIM__WARP_SIZE, lanes};
    observer_of(context)->branches(context, step, taken);
}

/* ---- Launches that are observed in part ------------------------------------------------------ */

/* A grid barrier's state is in one job. Both use the same stacks. */
void gpushim__observe_in_part(struct gpushim__job *job, struct gpushim__plan plan,
                              struct gpushim__job *room)
{
    if (job->cooperative)
        return;
    if (plan.stack_bytes > job->plan.stack_bytes)
        job->plan.stack_bytes = plan.stack_bytes;
    job->unobserved = room;
    memset(room, 0, sizeof *room);
    memcpy(room, job, offsetof(struct gpushim__job, grid_id));
    room->plan = plan;
}

uint64_t gpushim__choose_job(struct gpushim__block_context *context)
{
    const struct gpushim__node *launch = context->job->node;
    uint64_t block = context->hand.first;
    uint64_t unobserved = launch->observer->next_block(launch, block) - block;
    struct gpushim__job *job = unobserved > 0 ? launch->job->unobserved : launch->job;
    if (job != context->job) { /* each has shared arrays of its own */
        context->job = job;
        context->array_count = context->static_bytes = context->static_padded = 0;
        if (context->tells_tools)
            gpushim__fence_off_shared(context);
    }
    return unobserved > 0 ? unobserved : 1;
}

/* ---- The checker ----------------------------------------------------------------------------- */

static void check_begun(struct gpushim__node *node)
{
    if (node->work)
        gpushim__check_begun(node->work);
}

static void check_ended(struct gpushim__node *node)
{
    if (node->work)
        gpushim__check_done(node->work);
}

static enum gpushim__halt check_slice(struct gpushim__block_context *context)
{
    return context->job->work ? gpushim__check_slice(context) : gpushim__run_slice(context);
}

const struct gpushim__observer gpushim__checker = {
    .begun = check_begun, .ended = check_ended, .run_slice = check_slice};
