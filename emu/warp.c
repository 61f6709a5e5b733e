/* Shuffles, votes and gpushim_sync_warp on the thread engine.
 *
 * A call waits until every live lane of its mask has made a call of the same kind with the same
 * mask, at whatever place in the source, as on a GPU since Volta. The last to come, or to return,
 * works out the results of all. */
#include "runner.h"

/* What a shuffle reads from a lane that takes no part. CUDA leaves it undefined, and correct
 * reductions fetch such values and drop them, so it is no fault: it is a NaN of either width. */
static const uint64_t absent = 0x7ffbad00ffbadbadu;

#define EACH_LANE(lane, lanes)                                                                     \
    for (uint32_t rest_ = (lanes), lane; rest_ && (lane = (uint32_t)__builtin_ctz(rest_), 1);      \
         rest_ &= rest_ - 1)

static uint32_t live_lanes(const struct gpushim__runner *runner, unsigned warp)
{
    unsigned from_here = runner->job->plan.units - warp * GPUSHIM__WARP_SIZE;
    uint32_t existing = from_here < GPUSHIM__WARP_SIZE ? (1u << from_here) - 1 : UINT32_MAX;
    return existing & ~runner->returned[warp];
}

static unsigned source_lane(const struct gpushim__warp_call *call, unsigned lane)
{
    unsigned first = lane & ~(call->width - 1), last = first + call->width - 1;
    unsigned operand = call->operand % GPUSHIM__WARP_SIZE;
    switch (call->op) {
    case GPUSHIM__SHFL_UP:
        return lane >= first + operand ? lane - operand : lane;
    case GPUSHIM__SHFL_DOWN:
        return lane + operand <= last ? lane + operand : lane;
    case GPUSHIM__SHFL_XOR:
        return (lane ^ operand) <= last ? lane ^ operand : lane;
    default:
        return first + (operand & (call->width - 1));
    }
}

static uint64_t result(struct gpushim__warp_call *const *calls, unsigned lane, uint32_t party,
                       uint32_t ballot)
{
    switch (calls[lane]->op) {
    case GPUSHIM__SYNC_WARP:
    case GPUSHIM__BALLOT:
        return ballot;
    case GPUSHIM__ANY:
        return ballot != 0;
    case GPUSHIM__ALL:
        return ballot == party;
    default: {
        unsigned source = source_lane(calls[lane], lane);
        return party >> source & 1 ? calls[source]->value : absent;
    }
    }
}

/* Complete `call` if all that it names are here, and make all of them ready but the one running. */
static bool try_to_complete(struct gpushim__runner *runner, unsigned warp,
                            const struct gpushim__warp_call *call)
{
    struct gpushim__warp_state *state = &runner->warps[warp];
    uint32_t party = call->mask & live_lanes(runner, warp), ballot = 0;
    if (party & ~state->waiting)
        return false;
    EACH_LANE (lane, party) {
        if (state->calls[lane]->op != call->op || state->calls[lane]->mask != call->mask)
            return false;
        ballot |= (uint32_t)(state->calls[lane]->value != 0) << lane;
    }

    state->waiting &= ~party;
    EACH_LANE (lane, party) {
        state->calls[lane]->result = result(state->calls, lane, party, ballot);
        if (state->calls[lane]->fiber != gpushim__running())
            gpushim__push(&runner->ready, state->calls[lane]->fiber);
    }
    return true;
}

void gpushim__recheck_warp(struct gpushim__runner *runner, unsigned warp)
{
    struct gpushim__warp_state *state = &runner->warps[warp];
    EACH_LANE (lane, state->waiting)
        if (state->waiting >> lane & 1)
            try_to_complete(runner, warp, state->calls[lane]);
}

uint64_t gpushim__warp(enum gpushim__warp_op op, uint32_t mask, uint64_t value, uint32_t operand,
                       uint32_t width, const char *site)
{
    struct gpushim__fiber *self = gpushim__running();
    struct gpushim__runner *runner = self->runner;
    if (!runner) /* the host is a warp of one */
        return value;

    unsigned warp = self->unit / GPUSHIM__WARP_SIZE, lane = self->unit % GPUSHIM__WARP_SIZE;
    if (!(mask >> lane & 1))
        gpushim__lanes_unnamed(self->unit - lane, 1u << lane, site);

    struct gpushim__warp_call call = {
        .fiber = self, .op = op, .mask = mask, .operand = operand, .width = width, .value = value};
    self->site = site;
    runner->warps[warp].calls[lane] = &call;
    runner->warps[warp].waiting |= 1u << lane;
    if (!try_to_complete(runner, warp, &call))
        gpushim__suspend(self);
    runner->warps[warp].calls[lane] = NULL;
    return call.result;
}
