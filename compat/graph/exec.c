/* Executable graphs. Each is a snapshot of a graph, and libgpushim's graph of the same work, in
 * which child graphs are flattened. */
#include "capture.h"
#include "compat/module.h"
#include "graph.h"

#include <stdlib.h>

enum { DEVICE_LAUNCH = 4 }; /* the flag that the headers refuse */

static LIST_HEAD(, exec) execs;

/* ---- Recording a node's work ----------------------------------------------------------------- */

static gpushim_status record(gpushim_stream *queue, void *work)
{
    return gpushim__rt_queue_work(queue, work);
}

/* `work` is a copy of a node's. What it names may have gone since the node was made. */
static bool source_of(struct gpushim__node_source *source, struct exec *exec, struct work *work,
                      const char *call)
{
    if (work->type == cudaGraphNodeTypeEmpty || work->type == cudaGraphNodeTypeGraph)
        *work = (struct work){.type = cudaGraphNodeTypeEmpty, .context = exec->context};
    *source = (struct gpushim__node_source){work->context->device, record, work};
    if (!source->device || (is_memory_work(work) && work->memory.own->device != source->device)) {
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: a node's device has been reset", call);
        return false;
    }
    exec->devices |= UINT64_C(1) << work->context->index;
    if (work->type != cudaGraphNodeTypeKernel || work->launch.routine)
        return true;
    struct kernel *kernel = work->launch.kernel = gpushim__rt_kernel(work->launch.stub, call);
    exec->services |= kernel ? kernel->compiled->services : 0;
    return kernel && gpushim__rt_variables_for(kernel, work->context);
}

bool gpushim__rt_rerecord(struct exec *exec, const struct node *node, const struct work *work,
                          const char *call)
{
    struct work copy = work ? *work : (struct work){.type = cudaGraphNodeTypeEmpty};
    struct gpushim__node_source source;
    return source_of(&source, exec, &copy, call) &&
           !gpushim__rt_outcome(copy.context,
                                gpushim__graph_replace(exec->core, node->index, &source));
}

/* ---- Flattening ------------------------------------------------------------------------------ */

/* A node is added once all that it follows have been. A child graph becomes an empty node, then its
 * own nodes, and then another empty node. */
struct flattening {
    struct exec *exec;
    struct node *first, *last; /* the queue of nodes that are ready */
    size_t added;
    size_t *after, after_count; /* what the next is to follow */
    const char *call;
};

static void make_ready(struct flattening *state, struct node *node)
{
    node->next = NULL;
    *(state->first ? &state->last->next : &state->first) = node;
    state->last = node;
}

static void enter(struct flattening *state, struct graph *graph)
{
    graph->waiting = graph->node_count;
    EACH_NODE (node, graph) {
        node->waiting = node->in_count;
        if (node->waiting == 0)
            make_ready(state, node);
    }
}

static bool add_to_core(struct flattening *state, struct node *node)
{
    struct work work = node->work;
    struct gpushim__node_source source;
    size_t count = state->after_count;
    state->after_count = 0;
    node->index = state->added++;
    return source_of(&source, state->exec, &work, state->call) &&
           !gpushim__rt_outcome(
               work.context, gpushim__graph_add(state->exec->core, &source, state->after, count));
}

/* `node` has been added whole. It may be the last of a child graph, and that of another. */
static bool leave(struct flattening *state, struct node *node)
{
    for (;; node = node->graph->parent) {
        EACH_EDGE (edge, &node->out, out_link)
            if (--edge->to->waiting == 0)
                make_ready(state, edge->to);
        if (--node->graph->waiting > 0 || !node->graph->parent)
            return true;
        EACH_NODE (sibling, node->graph)
            if (sibling->out_count == 0)
                state->after[state->after_count++] = sibling->index;
        if (!add_to_core(state, node->graph->parent))
            return false;
    }
}

static bool visit(struct flattening *state, struct node *node)
{
    EACH_EDGE (edge, &node->in, in_link)
        state->after[state->after_count++] = edge->from->index;
    if (node->in_count == 0 && node->graph->parent)
        state->after[state->after_count++] = node->graph->parent->index;
    if (!add_to_core(state, node))
        return false;

    const struct work *work = &node->work;
    if (is_memory_work(work) || work->type == cudaGraphNodeTypeEventRecord)
        state->exec->tracked[state->exec->tracked_count++] = node;
    if (work->type != cudaGraphNodeTypeGraph || work->child.graph->node_count == 0)
        return leave(state, node);
    enter(state, work->child.graph);
    return true;
}

/* A node on a cycle, in a graph that could not be finished. Each node that is still waiting follows
 * another, or a child graph that is stuck itself. */
static struct node *on_cycle(struct graph *root)
{
    struct node *node = NULL;
    EACH_GRAPH (graph, root) /* the last has no stuck child, as children come after parents */
        if (graph->waiting > 0)
            EACH_NODE (each, graph)
                node = each->waiting > 0 ? each : node;

    for (uint64_t mark = gpushim__rt_fresh_number(); node && node->mark != mark;) {
        node->mark = mark;
        EACH_EDGE (edge, &node->in, in_link)
            node = edge->from->waiting > 0 ? edge->from : node;
    }
    return node;
}

static bool flatten(struct exec *exec, cudaGraphInstantiateParams *params, const char *call)
{
    struct flattening state = {.exec = exec, .call = call};
    state.after = gpushim__rt_new((exec->node_count + 1) * sizeof *state.after);
    if (!state.after)
        return false;
    enter(&state, exec->snapshot);
    struct node *node;
    while ((node = state.first) && (state.first = node->next, visit(&state, node)))
        ;
    free(state.after);
    if (node || exec->snapshot->waiting == 0)
        return !node;

    node = on_cycle(exec->snapshot);
    params->result_out = cudaGraphInstantiateInvalidStructure;
    params->errNode_out = node ? HANDLE_OF(node) : NULL;
    gpushim__rt_refuse(cudaErrorInvalidValue, "%s: node %p is on a cycle", call,
                       (void *)params->errNode_out);
    return false;
}

/* ---- Creating and destroying ----------------------------------------------------------------- */

static int by_handle(const void *left, const void *right)
{
    const struct object *const *a = left, *const *b = right;
    return (uintptr_t)(*a)->key < (uintptr_t)(*b)->key ? -1 : (*a)->key != (*b)->key;
}

struct node *gpushim__rt_counterpart(const struct exec *exec, cudaGraphNode_t original,
                                     const char *call)
{
    const struct object *wanted = gpushim__rt_behind(NODE, original, call);
    if (!wanted)
        return NULL;
    struct node **found =
        bsearch(&wanted, exec->nodes, exec->node_count, sizeof(void *), by_handle);
    if (!found)
        gpushim__rt_refuse(cudaErrorInvalidValue,
                           "%s: node %p was not in the graph when it was instantiated", call,
                           (void *)original);
    return found ? *found : NULL;
}

static bool take_snapshot(struct exec *exec, struct graph *graph)
{
    exec->snapshot = gpushim__rt_clone(graph, true);
    if (!exec->snapshot)
        return false;
    size_t count = 1;
    EACH_GRAPH (each, exec->snapshot)
        count += each->node_count;
    exec->nodes = gpushim__rt_new(count * sizeof(void *));
    exec->tracked = gpushim__rt_new(count * sizeof(void *));
    if (!exec->nodes || !exec->tracked)
        return false;
    EACH_GRAPH (each, exec->snapshot)
        EACH_NODE (node, each)
            exec->nodes[exec->node_count++] = node;
    qsort(exec->nodes, exec->node_count, sizeof(void *), by_handle);
    return true;
}

static void free_exec(struct exec *exec)
{
    gpushim__rt_remove(EXEC, exec->object.key);
    LIST_REMOVE(exec, link);
    if (exec->core)
        gpushim_graph_destroy(exec->core);
    if (exec->snapshot)
        gpushim__rt_free_graph(exec->snapshot);
    free(exec->nodes);
    free(exec->tracked);
    free(exec);
}

bool gpushim__rt_has_other_exec(const struct graph *graph, const struct exec *exec)
{
    const struct exec *last = graph->has_memory ? gpushim__rt_find(EXEC, graph->exec) : NULL;
    return last && last != exec;
}

static bool may_instantiate(const struct graph *graph, unsigned long long flags, const char *call)
{
    enum {
        KNOWN = cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagUpload |
                cudaGraphInstantiateFlagUseNodePriority
    };
    if (flags & DEVICE_LAUNCH)
        gpushim__rt_complain(cudaErrorNotSupported,
                             "%s: launching graphs from device code is not supported", call);
    else if (graph->parent && graph->parent->work.child.moved)
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: the graph has been moved into another",
                           call);
    else if (gpushim__rt_has_other_exec(graph, NULL))
        gpushim__rt_refuse(cudaErrorNotSupported,
                           "%s: a graph with allocation or free nodes has one instance at a time",
                           call);
    else
        return REQUIRE((flags | KNOWN) == KNOWN);
    return false;
}

static cudaError_t instantiate(cudaGraphExec_t *made, cudaGraph_t handle,
                               cudaGraphInstantiateParams *params, const char *call)
{
    struct context *context = gpushim__rt_current(call);
    if (!context || !REQUIRE(made))
        return gpushim__rt_error();
    LOCK_GRAPHS_ONLY();
    struct graph *graph = gpushim__rt_behind(GRAPH, handle, call);
    struct exec *exec =
        graph && may_instantiate(graph, params->flags, call) ? gpushim__rt_new(sizeof *exec) : NULL;
    if (!exec)
        return gpushim__rt_error();
    *exec = (struct exec){.context = context,
                          .core = gpushim__graph_create(context->device),
                          .flags = params->flags & ~(unsigned)cudaGraphInstantiateFlagUpload,
                          .devices = UINT64_C(1) << context->index};
    LIST_INSERT_HEAD(&execs, exec, link);
    if (!exec->core)
        gpushim__rt_outcome(context, gpushim_last_status());
    if (!exec->core || !take_snapshot(exec, graph) || !flatten(exec, params, call) ||
        !gpushim__rt_publish(&exec->object, EXEC)) {
        cudaError_t error = gpushim__rt_error();
        free_exec(exec);
        return error;
    }
    *made = graph->exec = HANDLE_OF(exec);
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *exec, cudaGraph_t graph, unsigned long long flags)
{
    if (!REQUIRE(!(flags & cudaGraphInstantiateFlagUpload)))
        return gpushim__rt_error();
    return instantiate(exec, graph, &(cudaGraphInstantiateParams){.flags = flags}, __func__);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *exec, cudaGraph_t graph,
                                          unsigned long long flags)
{
    return cudaGraphInstantiate(exec, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t *exec, cudaGraph_t graph,
                                           cudaGraphInstantiateParams *params)
{
    if (!REQUIRE(params))
        return gpushim__rt_error();
    params->result_out = cudaGraphInstantiateError;
    params->errNode_out = NULL;
    if (instantiate(exec, graph, params, __func__))
        return gpushim__rt_error();
    if ((params->flags & cudaGraphInstantiateFlagUpload) &&
        cudaGraphUpload(*exec, params->uploadStream)) {
        cudaGraphExecDestroy(*exec);
        return gpushim__rt_error();
    }
    params->result_out = cudaGraphInstantiateSuccess;
    return cudaSuccess;
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t exec, unsigned long long *flags)
{
    LOCK_GRAPHS(__func__);
    struct exec *found = locked ? gpushim__rt_behind(EXEC, exec, __func__) : NULL;
    if (!found || !REQUIRE(flags))
        return gpushim__rt_error();
    *flags = found->flags;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec)
{
    LOCK_GRAPHS_TO_FREE(__func__);
    struct exec *found = locked ? gpushim__rt_behind(EXEC, exec, __func__) : NULL;
    if (!found)
        return gpushim__rt_error();
    free_exec(found);
    return cudaSuccess;
}

void gpushim__rt_reset_graphs(const struct context *context)
{
    LOCK_GRAPHS_ONLY();
    gpushim__rt_reset_captures(context);
    for (struct exec *exec = LIST_FIRST(&execs), *next; exec; exec = next) {
        next = LIST_NEXT(exec, link);
        if (exec->devices >> context->index & 1)
            free_exec(exec);
    }
    gpushim__rt_reset_graph_memory(context);
}

/* ---- Launches -------------------------------------------------------------------------------- */

/* libgpushim's graph, once the launch holds all that it needs. */
static gpushim_graph *prepare(cudaGraphExec_t handle, struct holds *holds, const char *call)
{
    LOCK_GRAPHS_ONLY();
    struct exec *exec = gpushim__rt_behind(EXEC, handle, call);
    if (!exec)
        return NULL;
    bool ready = gpushim__rt_plan_memory(exec, holds, call);
    EACH_GRAPH (graph, exec->snapshot)
        ready = ready && gpushim__rt_hold_references(holds, graph);
    if (!ready)
        gpushim__rt_unplan_memory(exec);
    return ready ? exec->core : NULL;
}

static void conclude(cudaGraphExec_t handle, bool launched, const char *call)
{
    LOCK_GRAPHS_ONLY();
    const struct exec *exec = gpushim__rt_find(EXEC, handle);
    if (exec && !launched)
        gpushim__rt_unplan_memory(exec);
    if (!exec || !launched)
        return;
    for (int index = 0; exec->services && index < MOST_DEVICES; index++)
        if (exec->devices >> index & 1)
            gpushim__rt_device(index, call)->preferences.services_used |= exec->services;
    for (size_t i = 0; i < exec->tracked_count; i++) {
        const struct work *work = &exec->tracked[i]->work;
        struct event *event = work->type == cudaGraphNodeTypeEventRecord
                                  ? gpushim__rt_find(EVENT, work->event)
                                  : NULL;
        if (event)
            note_record(event);
    }
}

/* The lock is not held for the launch itself, which waits if the stream is full. */
cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream)
{
    struct stream *on = gpushim__rt_uncaptured_stream(stream, __func__);
    struct holds holds = {0};
    gpushim_graph *core = on ? prepare(exec, &holds, __func__) : NULL;
    bool launched = core && !gpushim__rt_queued(on, gpushim_graph_launch(core, on->queue));
    if (core)
        conclude(exec, launched, __func__);
    gpushim__rt_let_go(&holds, launched ? on : NULL);
    if (!launched)
        return gpushim__rt_error();
    return on->context->blocking_launches ? gpushim__rt_wait(on) : cudaSuccess;
}

/* Instantiation has left nothing to do, but to keep its place after the graph's launches. */
cudaError_t cudaGraphUpload(cudaGraphExec_t exec, cudaStream_t stream)
{
    struct stream *on = gpushim__rt_uncaptured_stream(stream, __func__);
    const struct exec *found = on ? gpushim__rt_behind(EXEC, exec, __func__) : NULL;
    if (!found)
        return gpushim__rt_error();
    return gpushim__rt_queued(on, gpushim__follow_graph(found->core, on->queue));
}
