#include "deadlock.h"

#include "graph.h"
#include "thread.h"

#include <sys/stat.h>

static void mix(uint64_t *hash, const void *memory, size_t bytes)
{
    struct gpushim__rng rng = {*hash};
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)memory + at,
               bytes - at < sizeof word ? bytes - at : sizeof word);
        rng.state ^= word;
        rng.state = gpushim__random_bits(&rng);
    }
    *hash = rng.state;
}

#define MIX(hash, object) mix(hash, &(object), sizeof(object))

/* The order of its queues is left out, since each thread gets to run in any order. */
static uint64_t hash_block(const struct gpushim__block_context *context)
{
    uint64_t hash = 0;
    for (unsigned i = 0; i < context->fiber_count; i++) {
        const struct gpushim__registers *registers = &context->fibers[i].registers;
        const char *frames = (const char *)registers->words[GPUSHIM__STACK_POINTER];
        MIX(&hash, *registers);
        mix(&hash, frames, (size_t)((const char *)context->stacks[i].top - frames));
    }
    for (unsigned warp = 0; context->converges && warp < GPUSHIM__MAX_WARPS; warp++) {
        MIX(&hash, context->convergence[warp].loop_delay);
        MIX(&hash, context->convergence[warp].spin_delay);
    }
    mix(&hash, context->shared,
        context->job->plan.warp_code ? GPUSHIM__STATIC_SHARED_ROOM : context->static_padded);
    mix(&hash, context->block.__dynamic_shared, context->block.__dynamic_bytes);
    if (context->job->plan.warp_code)
        mix(&hash, context->gang_map, context->gang_bytes);
    return hash;
}

/* It must come back to the state that it had at the start, or it may have got further meanwhile.
 * Each slice is long enough for every unit, and a few go by first, so that a seed is all but sure
 * to have run each. Its length is a multiple of the likely periods. */
enum gpushim__halt gpushim__watch_for_cycle(struct gpushim__block_context *context)
{
    enum { YIELDS_PER_UNIT = 12, FEWEST_SLICES = 4, MOST_SLICES = 256 };
    const struct gpushim__slice_tally *tally = &context->tally;
    if (context->tells_tools) /* which would object to what is read here */
        return GPUSHIM__GAVE_WAY;
    uint64_t start = hash_block(context);
    int slice = YIELDS_PER_UNIT *
                (int)(context->live > context->arrived ? context->live - context->arrived : 1);
    for (unsigned slices = 1; slices <= MOST_SLICES; slices++) {
        context->slice = slice;
        enum gpushim__halt halt = gpushim__run_slice(context);
        if (halt == GPUSHIM__ENDED || tally->any_returned || tally->changed_memory ||
            tally->read_clock)
            return halt;
        if (slices >= FEWEST_SLICES && hash_block(context) == start)
            return GPUSHIM__STALLED;
    }
    return GPUSHIM__GAVE_WAY;
}

struct memory_hash {
    uint64_t hash;
    bool may_be_shared;
};

static void mix_allocation(const struct gpushim__place *place, bool adopted, void *user)
{
    struct memory_hash *all = user;
    all->may_be_shared |= adopted && place->kind == GPUSHIM__PINNED;
    if (!all->may_be_shared)
        mix(&all->hash, place->start, place->bytes);
}

uint64_t gpushim__hash_memory(void)
{
    struct memory_hash all = {0};
    gpushim__each_allocation(mix_allocation, &all);
    return all.may_be_shared ? 0 : all.hash | 1;
}

/* The link count of /proc/self/task is the number of threads plus 2. */
bool gpushim__only_one_node_can_act(void)
{
    unsigned waiting = 0;
    for (const struct gpushim__goal *goal = LIST_FIRST(&gpushim__graph.goals); goal;
         goal = LIST_NEXT(goal, link))
        waiting += !gpushim__is_reached(goal);
    struct stat tasks;
    return gpushim__graph.active == 1 && stat("/proc/self/task", &tasks) == 0 &&
           tasks.st_nlink - 2 == gpushim__library_threads() + waiting;
}
