/* Changing the work of an executable graph: of one node, or of all from a graph of the same shape.
 * What a GPU cannot change is refused, although the emulator could. */
#include "graph.h"

#include <string.h>

/* ---- What may change ------------------------------------------------------------------------- */

static bool is_flat(const struct work *work)
{
    return work->copy.extent.height == 1 && work->copy.extent.depth == 1;
}

static bool has_arrays_alike(const struct cudaMemcpy3DParms *old,
                             const struct cudaMemcpy3DParms *given)
{
    return !old->srcArray == !given->srcArray && !old->dstArray == !given->dstArray;
}

static bool may_refill(const struct cudaMemsetParamsV2 *old, const struct cudaMemsetParamsV2 *given)
{
    return given->width > 0 && given->height == old->height &&
           (old->height == 1 || (given->width == old->width && given->pitch == old->pitch &&
                                 given->elementSize == old->elementSize));
}

static enum cudaGraphExecUpdateResult judge(const struct exec *exec, const struct work *old,
                                            const struct work *given)
{
    if (old->type != given->type)
        return cudaGraphExecUpdateErrorNodeTypeChanged;
    if (given->type == cudaGraphNodeTypeKernel) {
        const struct attributes *was = &old->launch.attributes, *now = &given->launch.attributes;
        if (old->context != given->context)
            return cudaGraphExecUpdateErrorUnsupportedFunctionChange;
        if (!was->cooperative != !now->cooperative ||
            ((exec->flags & cudaGraphInstantiateFlagUseNodePriority) &&
             was->priority != now->priority))
            return cudaGraphExecUpdateErrorAttributesChanged;
    }
    if (old->homes.to != given->homes.to || old->homes.from != given->homes.from ||
        (given->type == cudaGraphNodeTypeMemcpy && !has_arrays_alike(&old->copy, &given->copy)) ||
        (given->type == cudaGraphNodeTypeMemset && !may_refill(&old->fill, &given->fill)))
        return cudaGraphExecUpdateErrorParametersChanged;
    return cudaGraphExecUpdateSuccess;
}

/* ---- Pairing --------------------------------------------------------------------------------- */

/* As CUDA does, it pairs the nodes that nothing follows in the order of their making, and then each
 * pair's dependencies in the order of their edges. */
struct pairing {
    struct exec *exec;
    uint64_t mark;             /* of the nodes, on both sides, that have a partner */
    struct node *first, *last; /* those of the new graph, in a list */
    cudaGraphExecUpdateResultInfo *info;
};

static bool mismatch(struct pairing *state, enum cudaGraphExecUpdateResult result,
                     const struct node *node, const struct node *from)
{
    *state->info = (cudaGraphExecUpdateResultInfo){result, node ? HANDLE_OF(node) : NULL,
                                                   from ? HANDLE_OF(from) : NULL};
    return false;
}

/* False if either has another partner. */
static bool pair(struct pairing *state, struct node *old, struct node *given)
{
    if (old->mark == state->mark || given->mark == state->mark)
        return given->mark == state->mark && given->partner == old;
    old->mark = given->mark = state->mark;
    given->partner = old;
    given->next = NULL;
    *(state->first ? &state->last->next : &state->first) = given;
    state->last = given;
    return true;
}

static struct node *exit_from(struct node *node)
{
    while (node && node->out_count > 0)
        node = TAILQ_NEXT(node, link);
    return node;
}

static bool pair_exits(struct pairing *state, struct graph *old, struct graph *given)
{
    if (old->node_count != given->node_count)
        return mismatch(state, cudaGraphExecUpdateErrorTopologyChanged, NULL, NULL);
    struct node *a = exit_from(TAILQ_FIRST(&old->nodes)),
                *b = exit_from(TAILQ_FIRST(&given->nodes));
    for (; a && b; a = exit_from(TAILQ_NEXT(a, link)), b = exit_from(TAILQ_NEXT(b, link)))
        pair(state, a, b);
    return a || b ? mismatch(state, cudaGraphExecUpdateErrorTopologyChanged, b, NULL) : true;
}

static bool pair_dependencies(struct pairing *state, struct node *given)
{
    struct node *old = given->partner;
    if (old->in_count != given->in_count)
        return mismatch(state, cudaGraphExecUpdateErrorTopologyChanged, given, NULL);
    struct edge *was = TAILQ_FIRST(&old->in);
    EACH_EDGE (edge, &given->in, in_link) {
        if (memcmp(&was->data, &edge->data, sizeof edge->data) != 0 ||
            !pair(state, was->from, edge->from))
            return mismatch(state, cudaGraphExecUpdateErrorTopologyChanged, given, edge->from);
        was = TAILQ_NEXT(was, in_link);
    }
    bool nested = old->work.type == cudaGraphNodeTypeGraph && given->work.type == old->work.type;
    return !nested || pair_exits(state, old->work.child.graph, given->work.child.graph);
}

/* The old graph has no cycle, so this reaches all of it, and so all of a new one of its size. */
static bool pair_graphs(struct pairing *state, struct graph *old, struct graph *given)
{
    if (!pair_exits(state, old, given))
        return false;
    for (struct node *node = state->first; node; node = node->next)
        if (!pair_dependencies(state, node))
            return false;
    for (struct node *node = state->first; node; node = node->next) {
        enum cudaGraphExecUpdateResult result =
            judge(state->exec, &node->partner->work, &node->work);
        if (result != cudaGraphExecUpdateSuccess)
            return mismatch(state, result, node, NULL);
    }
    return true;
}

/* ---- Updating -------------------------------------------------------------------------------- */

static bool rerecord(struct exec *exec, const struct node *node, const struct work *work,
                     const char *call)
{
    return node->disabled || gpushim__rt_rerecord(exec, node, work, call);
}

static void set_work(struct node *node, const struct work *work)
{
    if (work->type == cudaGraphNodeTypeGraph)
        return;
    gpushim__rt_share_work(work);
    gpushim__rt_drop_work(&node->work);
    node->work = *work;
}

/* All are recorded again, or none. */
static bool rerecord_pairs(const struct pairing *state, const char *call)
{
    struct node *failed = state->first;
    while (failed && rerecord(state->exec, failed->partner, &failed->work, call))
        failed = failed->next;
    for (struct node *node = state->first; failed && node != failed; node = node->next)
        rerecord(state->exec, node->partner, &node->partner->work, call);
    return !failed;
}

/* `old`, the snapshot or a graph within it, takes the work and the references of `given`. */
static cudaError_t update(struct exec *exec, struct graph *old, struct graph *given,
                          cudaGraphExecUpdateResultInfo *info, cudaError_t if_unfit,
                          const char *call)
{
    struct pairing state = {.exec = exec, .mark = gpushim__rt_fresh_number(), .info = info};
    if (!pair_graphs(&state, old, given))
        return gpushim__rt_refuse(if_unfit,
                                  "%s: the graphs differ at node %p (cudaGraphExecUpdateResult %d)",
                                  call, (void *)info->errorNode, (int)info->result);

    struct graph references = {0};
    bool ready = true;
    EACH_GRAPH (each, given)
        ready = ready && gpushim__rt_copy_references(&references, each);
    if (!ready || !rerecord_pairs(&state, call)) {
        gpushim__rt_drop_references(&references);
        return gpushim__rt_error();
    }
    for (struct node *node = state.first; node; node = node->next)
        set_work(node->partner, &node->work);
    EACH_GRAPH (each, old)
        gpushim__rt_drop_references(each);
    gpushim__rt_move_references(old, &references);
    return cudaSuccess;
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo *info)
{
    if (!REQUIRE(info))
        return gpushim__rt_error();
    *info = (cudaGraphExecUpdateResultInfo){.result = cudaGraphExecUpdateError};
    LOCK_GRAPHS(__func__);
    struct exec *found = locked ? gpushim__rt_behind(EXEC, exec, __func__) : NULL;
    struct graph *given = found ? gpushim__rt_behind(GRAPH, graph, __func__) : NULL;
    if (!given)
        return gpushim__rt_error();
    if (given->parent && given->parent->work.child.moved)
        return gpushim__rt_refuse(cudaErrorInvalidValue,
                                  "%s: the graph has been moved into another", __func__);
    if (gpushim__rt_has_other_exec(given, found)) {
        info->result = cudaGraphExecUpdateErrorNotSupported;
        return gpushim__rt_refuse(cudaErrorGraphExecUpdateFailure,
                                  "%s: the graph has memory nodes, and another instance", __func__);
    }
    if (update(found, found->snapshot, given, info, cudaErrorGraphExecUpdateFailure, __func__))
        return gpushim__rt_error();
    given->exec = exec;
    info->result = cudaGraphExecUpdateSuccess;
    return cudaSuccess;
}

static cudaError_t update_child(struct exec *exec, struct node *node, cudaGraph_t handle,
                                const char *call)
{
    struct graph *given = gpushim__rt_behind(GRAPH, handle, call);
    if (!given || !REQUIRE(!given->has_memory))
        return gpushim__rt_error();
    return update(exec, node->work.child.graph, given, &(cudaGraphExecUpdateResultInfo){0},
                  cudaErrorInvalidValue, call);
}

cudaError_t gpushim__rt_update_node(struct exec *exec, struct node *node, struct work *work,
                                    const char *call)
{
    if (work->type == cudaGraphNodeTypeGraph)
        return update_child(exec, node, work->child.handle, call);
    if (work->type == cudaGraphNodeTypeKernel)
        work->launch.attributes = node->work.launch.attributes;
    if (!gpushim__rt_own_work(work, node, call))
        return gpushim__rt_error();

    bool allowed = judge(exec, &node->work, work) == cudaGraphExecUpdateSuccess &&
                   (work->type != cudaGraphNodeTypeMemcpy ||
                    (is_flat(work) && is_flat(&node->work) && work->copy.extent.width > 0));
    if (!allowed)
        gpushim__rt_refuse(cudaErrorInvalidValue,
                           "%s: the %s node's device, kind of memory or shape cannot change so",
                           call, gpushim__rt_type_name(work->type));
    bool done = allowed && rerecord(exec, node, work, call);
    if (done)
        set_work(node, work);
    gpushim__rt_drop_work(work);
    return done ? cudaSuccess : gpushim__rt_error();
}

/* ---- Enabling -------------------------------------------------------------------------------- */

static struct node *switchable(const struct exec *exec, cudaGraphNode_t original, const char *call)
{
    struct node *node = gpushim__rt_counterpart(exec, original, call);
    if (!node || node->work.type == cudaGraphNodeTypeKernel ||
        node->work.type == cudaGraphNodeTypeMemcpy || node->work.type == cudaGraphNodeTypeMemset)
        return node;
    gpushim__rt_refuse(cudaErrorInvalidValue, "%s: %s nodes cannot be disabled", call,
                       gpushim__rt_type_name(node->work.type));
    return NULL;
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned *enabled)
{
    LOCK_GRAPHS(__func__);
    struct exec *found = locked ? gpushim__rt_behind(EXEC, exec, __func__) : NULL;
    struct node *counterpart = found ? switchable(found, node, __func__) : NULL;
    if (!counterpart || !REQUIRE(enabled))
        return gpushim__rt_error();
    *enabled = !counterpart->disabled;
    return cudaSuccess;
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned enabled)
{
    LOCK_GRAPHS(__func__);
    struct exec *found = locked ? gpushim__rt_behind(EXEC, exec, __func__) : NULL;
    struct node *counterpart = found ? switchable(found, node, __func__) : NULL;
    if (!counterpart ||
        !gpushim__rt_rerecord(found, counterpart, enabled ? &counterpart->work : NULL, __func__))
        return gpushim__rt_error();
    counterpart->disabled = !enabled;
    return cudaSuccess;
}
