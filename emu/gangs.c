/* What warp code asks of the library when it takes a block's gangs in turn itself, without fibers:
 * memory to keep them in, and what to do when they have not all stopped in one place. */
#include "block.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>

void gpushim__drop_gang_memory(struct gpushim__block_context *context)
{
    if (context->gang_map)
        munmap(context->gang_map, context->gang_map_bytes);
    context->gang_map = NULL;
    context->gang_map_bytes = context->gang_bytes = 0;
}

/* Mapped, since it holds private arrays, of which only what is touched should cost anything. */
struct gpushim__gangs *gpushim__gang_memory(size_t bytes)
{
    enum { ROOMY = 1024 * 1024 };
    struct gpushim__block_context *context = gpushim__running()->context;
    size_t needed = bytes + 2 * (size_t)GPUSHIM__SHARED_MARGIN;
    if (needed > context->gang_map_bytes ||
        context->gang_map_bytes > 2 * needed + 2 * (size_t)ROOMY) {
        gpushim__drop_gang_memory(context);
        char *map = mmap(NULL, needed + ROOMY, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (map == MAP_FAILED)
            gpushim__fault(context, "no room for its threads' %zu bytes of local memory: %s", bytes,
                           strerror(errno));
        context->gang_map = map;
        context->gang_map_bytes = needed + ROOMY;
    }
    context->gang_bytes = needed;
    return (struct gpushim__gangs *)(context->gang_map + GPUSHIM__SHARED_MARGIN);
}

enum { HELD = GPUSHIM__HELD_AT_BARRIER | GPUSHIM__HELD_FOR_TURN };

/* Whole warps may wait at different barriers, but the threads of one warp may not. One barrier of
 * the source may have several stops, and its site several copies. */
static void check_warps(const uint16_t *states, unsigned count, const char *const *sites)
{
    struct gpushim__block_context *context = gpushim__running()->context;
    const struct gpushim__job *job = context->job;
    const char *waits_at[GPUSHIM__MAX_WARPS] = {0};
    gpushim_dim3 first = {0};
    for (unsigned gang = 0; gang < count; gang++, first = gpushim__following(first, job)) {
        unsigned rank = (first.z * job->block.y + first.y) * job->block.x + first.x;
        unsigned warp = rank / GPUSHIM__WARP_SIZE;
        unsigned last_warp = (rank + job->plan.lanes - 1) / GPUSHIM__WARP_SIZE;

        /* A gang across two warps that has idle lanes may be waiting in only one of them. */
        if (!states[gang] || (warp != last_warp && !(states[gang] & GPUSHIM__ALL_LANES)))
            continue;
        const char *site = sites[states[gang] / GPUSHIM__STOP];
        for (; warp <= last_warp; warp++) {
            if (waits_at[warp] && waits_at[warp] != site && strcmp(waits_at[warp], site) != 0)
                gpushim__fault_gangs_stuck(context, states, count, sites);
            waits_at[warp] = site;
        }
    }
}

static void pass_barrier(struct gpushim__gangs *gangs, uint16_t *states, const char *const *sites)
{
    check_warps(states, gangs->count, sites);
    for (unsigned gang = 0; gang < gangs->count; gang++)
        if (states[gang])
            states[gang] ^= HELD;
    gangs->counted = gangs->counting;
    gangs->counting = 0;
}

/* Gangs at one stop may be waiting for those at another, so the stops take turns. */
static unsigned pick_stop(const struct gpushim__gangs *gangs, const uint16_t *states)
{
    unsigned stop = 0, nearest = UINT_MAX;
    for (unsigned gang = 0; gang < gangs->count; gang++) {
        unsigned ahead = states[gang] / GPUSHIM__STOP - gangs->last_stop - 1;
        if (states[gang] & GPUSHIM__HELD_FOR_TURN && ahead <= nearest) {
            nearest = ahead;
            stop = states[gang] / GPUSHIM__STOP;
        }
    }
    return stop;
}

unsigned gpushim__next_stop(struct gpushim__gangs *gangs, const char *const *sites)
{
    uint16_t *states = (uint16_t *)(gangs + 1);
    unsigned count = gangs->count, held = 0, at_barrier = 0;
    for (unsigned gang = 0; gang < count; gang++) {
        if (states[gang] && !(states[gang] & HELD))
            states[gang] |= sites[states[gang] / GPUSHIM__STOP] ? GPUSHIM__HELD_AT_BARRIER
                                                                : GPUSHIM__HELD_FOR_TURN;
        held += states[gang] != 0;
        at_barrier += (states[gang] & GPUSHIM__HELD_AT_BARRIER) != 0;
    }
    if (at_barrier > 0 && at_barrier == held)
        pass_barrier(gangs, states, sites);

    unsigned stop = pick_stop(gangs, states);
    for (unsigned gang = 0; gang < count; gang++) {
        if (states[gang] & GPUSHIM__HELD_FOR_TURN && states[gang] / GPUSHIM__STOP == stop) {
            states[gang] ^= GPUSHIM__HELD_FOR_TURN;
            held--;
        }
    }
    gangs->held = held;
    return gangs->last_stop = stop;
}
