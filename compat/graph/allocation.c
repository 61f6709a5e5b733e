/* Graph memory. An allocation node has its address from the start, and keeps it for as long as any
 * node names it. Launches and frees only make it live or not. Whether it is live is followed here
 * in the order of the program's calls, so that a wrong launch or free is refused at once. */
#include "capture.h"
#include "compat/pool.h"
#include "graph.h"

#include <stdlib.h>
#include <string.h>

/* How many edges a new allocation follows back, in search of freed memory to use again. */
enum { MOST_SEARCHED = 256 };

/* Bytes of a device's graph memory. As on a GPU, what counts against the device is the most that
 * has been live at once since the last trim. */
static struct usage {
    size_t live, reserved, used_high, reserved_high;
    LIST_HEAD(, graph_memory) all_live;
} usages[MOST_DEVICES];

/* False once its device has been reset, after which other memory may have its address. */
static bool is_current(const struct graph_memory *memory)
{
    return memory->device && memory->device == memory->context->device;
}

static struct graph_memory *memory_at(const void *start)
{
    struct graph_memory *memory = gpushim__rt_find(GRAPH_MEMORY, start);
    return memory && is_current(memory) ? memory : NULL;
}

static void set_live(struct graph_memory *memory, bool live)
{
    struct usage *usage = &usages[memory->context->index];
    if (memory->live == live)
        return;
    memory->live = live;
    if (live) {
        LIST_INSERT_HEAD(&usage->all_live, memory, link);
        usage->live += memory->params.bytesize;
        memory->held.owners++;
    } else {
        LIST_REMOVE(memory, link);
        usage->live -= memory->params.bytesize;
        gpushim__rt_disown(&memory->held, 1);
    }
}

/* ---- Nodes ----------------------------------------------------------------------------------- */

bool gpushim__rt_check_allocation(struct work *work, const char *call)
{
    const struct cudaMemAllocNodeParamsV2 *params = work->memory.wanted;
    const struct cudaMemPoolProps *pool = &params->poolProps;
    if (!REQUIRE(pool->allocType == cudaMemAllocationTypePinned) ||
        !REQUIRE(pool->handleTypes == cudaMemHandleTypeNone) ||
        !REQUIRE(pool->location.type == cudaMemLocationTypeDevice) ||
        !REQUIRE(pool->location.id >= 0 && pool->location.id < gpushim__rt_device_count()) ||
        !REQUIRE(params->bytesize > 0 && (params->accessDescs || params->accessDescCount == 0)) ||
        !REQUIRE(params->accessDescCount <= (size_t)gpushim__rt_device_count()))
        return false;
    for (size_t i = 0; i < params->accessDescCount; i++) {
        struct cudaMemLocation peer = params->accessDescs[i].location;
        if (!REQUIRE(peer.type == cudaMemLocationTypeDevice) || !gpushim__rt_device(peer.id, call))
            return false;
    }
    work->context = gpushim__rt_open(pool->location.id, call);
    return work->context != NULL;
}

static void end(struct held *held, bool in_callback)
{
    struct graph_memory *memory = (struct graph_memory *)held;
    (void)in_callback;
    if (is_current(memory))
        gpushim__release(memory->params.dptr);
    free(memory);
}

static struct graph_memory *
new_memory(struct context *context, const struct cudaMemAllocNodeParamsV2 *wanted, const char *call)
{
    if (wanted->bytesize > gpushim__rt_total_memory(context)) {
        gpushim__rt_refuse(cudaErrorMemoryAllocation, "%s: %zu bytes are more than the device has",
                           call, wanted->bytesize);
        return NULL;
    }
    size_t access_bytes = wanted->accessDescCount * sizeof *wanted->accessDescs;
    struct graph_memory *memory = gpushim__rt_new(sizeof *memory + access_bytes);
    if (!memory)
        return NULL;
    void *start = gpushim__alloc_dormant(context->device, wanted->bytesize);
    if (!start) {
        gpushim__rt_outcome(context, gpushim_last_status());
        free(memory);
        return NULL;
    }
    *memory = (struct graph_memory){
        .held = {.object = {.kind = GRAPH_MEMORY, .key = start}, .holds = 1, .end = end},
        .context = context,
        .device = context->device,
        .params = *wanted};
    memory->params.dptr = start;
    if (access_bytes)
        memory->params.accessDescs = memcpy(memory->access, wanted->accessDescs, access_bytes);
    if (gpushim__rt_add(&memory->held.object))
        return memory;
    end(&memory->held, false);
    return NULL;
}

/* The memory that `node` frees, if no later node has taken it and it is just what is wanted. */
static struct graph_memory *offered_by(const struct node *node,
                                       const struct cudaMemAllocNodeParamsV2 *wanted)
{
    if (node->work.type != cudaGraphNodeTypeMemFree)
        return NULL;
    struct graph_memory *memory = node->work.memory.own;
    bool fits = memory->free_node == node && is_current(memory) &&
                memory->params.bytesize == wanted->bytesize &&
                memory->context->index == wanted->poolProps.location.id &&
                memory->params.accessDescCount + wanted->accessDescCount == 0;
    return fits ? memory : NULL;
}

/* Memory that is freed before `node`, so that a captured loop needs only one iteration's. No edge
 * of such a graph can be removed later. */
static struct graph_memory *freed_before(struct node *node,
                                         const struct cudaMemAllocNodeParamsV2 *wanted)
{
    uint64_t mark = gpushim__rt_fresh_number();
    size_t searched = 0;
    node->next = NULL;
    for (struct node *last = node; node; node = node->next) {
        EACH_EDGE (edge, &node->in, in_link) {
            if (++searched > MOST_SEARCHED)
                return NULL;
            struct node *from = edge->from;
            struct graph_memory *memory = offered_by(from, wanted);
            if (memory)
                return memory;
            if (from->mark != mark) {
                from->mark = mark;
                from->next = NULL;
                last = last->next = from;
            }
        }
    }
    return NULL;
}

static struct graph_memory *allocate_in(struct node *node, const struct work *work,
                                        const char *call)
{
    struct graph_memory *memory = freed_before(node, work->memory.wanted);
    if (!memory)
        memory = new_memory(work->context, work->memory.wanted, call);
    if (!memory)
        return NULL;
    memory->allocated_in = HANDLE_OF(node->graph);
    memory->freed_in = NULL;
    memory->free_node = NULL;
    work->memory.wanted->dptr = memory->params.dptr;
    return memory;
}

static struct graph_memory *free_in(struct node *node, void *start, const char *call)
{
    struct graph_memory *memory = memory_at(start);
    cudaGraph_t graph = HANDLE_OF(node->graph);
    const char *why = !memory                     ? "is not from an allocation node"
                      : memory->freed_in == graph ? "is freed in this graph already"
                      : memory->free_node         ? "is freed in the graph that allocates it"
                      : memory->freed_in && memory->allocated_in == graph
                          ? "is freed in another graph"
                          : NULL;
    if (why) {
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: %p %s", call, start, why);
        return NULL;
    }
    memory->freed_in = graph;
    memory->free_node = memory->allocated_in == graph ? node : NULL;
    return memory;
}

bool gpushim__rt_own_memory(struct work *work, struct node *node, const char *call)
{
    if (node->graph->parent) {
        gpushim__rt_refuse(cudaErrorNotSupported,
                           "%s: a child graph cannot get allocation or free nodes", call);
        return false;
    }
    struct graph_memory *memory = work->type == cudaGraphNodeTypeMemAlloc
                                      ? allocate_in(node, work, call)
                                      : free_in(node, work->memory.start, call);
    if (!memory)
        return false;
    memory->held.owners++;
    work->context = memory->context;
    work->memory = (struct memory_work){.start = memory->params.dptr, .own = memory};
    node->graph->has_memory = true;
    return true;
}

/* ---- Launches -------------------------------------------------------------------------------- */

static bool reserve_live(struct context *context)
{
    struct usage *usage = &usages[context->index];
    if (usage->live > usage->reserved) {
        size_t growth = usage->live - usage->reserved;
        if (growth > gpushim__rt_available(context))
            gpushim__rt_empty_pools(context);
        if (!gpushim__rt_reserve(context, &context->allocated, growth))
            return false;
        usage->reserved = usage->live;
    }
    if (usage->used_high < usage->reserved)
        usage->used_high = usage->reserved;
    if (usage->reserved_high < usage->reserved)
        usage->reserved_high = usage->reserved;
    return true;
}

static bool plan(const struct work *work, struct holds *holds, const char *call)
{
    struct graph_memory *memory = work->memory.own;
    bool allocates = work->type == cudaGraphNodeTypeMemAlloc;
    if (memory->live == allocates) {
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: the graph %s", call,
                           allocates ? "allocates memory that its last launch left unfreed"
                                     : "frees memory that is not allocated");
        return false;
    }
    set_live(memory, allocates);
    return reserve_live(memory->context) && gpushim__rt_hold(holds, &memory->held);
}

#define EACH_MEMORY_WORK(each, exec)                                                               \
    for (size_t i = 0; i < (exec)->tracked_count; i++)                                             \
        for (const struct work *each = &(exec)->tracked[i]->work; each && is_memory_work(each);    \
             each = NULL)

bool gpushim__rt_plan_memory(const struct exec *exec, struct holds *holds, const char *call)
{
    EACH_MEMORY_WORK (work, exec)
        work->memory.own->was_live = work->memory.own->live;
    if (exec->flags & cudaGraphInstantiateFlagAutoFreeOnLaunch)
        EACH_MEMORY_WORK (work, exec)
            if (work->type == cudaGraphNodeTypeMemAlloc)
                set_live(work->memory.own, false);
    EACH_MEMORY_WORK (work, exec)
        if (!plan(work, holds, call))
            return false;
    return true;
}

void gpushim__rt_unplan_memory(const struct exec *exec)
{
    EACH_MEMORY_WORK (work, exec)
        set_live(work->memory.own, work->memory.own->was_live);
}

/* ---- Outside graphs -------------------------------------------------------------------------- */

struct context *gpushim__rt_graph_memory_owner(const void *start)
{
    /* The lock may be held already. Memory that the caller may use cannot end meanwhile. */
    struct graph_memory *memory = memory_at(start);
    return memory ? memory->context : NULL;
}

static bool plan_free(void *start, struct holds *holds, const char *call)
{
    LOCK_GRAPHS_ONLY();
    struct graph_memory *memory = memory_at(start);
    if (!memory || !memory->live) {
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: no launch of a graph has left %p allocated",
                           call, start);
        return false;
    }
    if (!gpushim__rt_hold(holds, &memory->held))
        return false;
    set_live(memory, false);
    return true;
}

cudaError_t gpushim__rt_free_graph_memory(struct stream *stream, void *start, const char *call)
{
    struct holds holds = {0};
    if (!plan_free(start, &holds, call))
        return gpushim__rt_error();
    gpushim_status status = gpushim__set_live(stream->queue, start, false);
    gpushim__rt_let_go(&holds, stream);
    return gpushim__rt_queued(stream, status);
}

/* It waits for no other work, but is over before the call returns, as a later launch may be in any
 * stream. */
cudaError_t gpushim__rt_free_graph_memory_now(struct context *context, void *start,
                                              const char *call)
{
    struct stream own = {.context = context, .queue = gpushim_stream_create(context->device)};
    if (!own.queue)
        return gpushim__rt_outcome(context, gpushim_last_status());
    cudaError_t error = gpushim__rt_free_graph_memory(&own, start, call);
    gpushim_status status = gpushim_stream_destroy(own.queue);
    return error ? error : gpushim__rt_outcome(context, status);
}

void gpushim__rt_reset_graph_memory(const struct context *context)
{
    struct usage *usage = &usages[context->index];
    for (struct graph_memory *memory = LIST_FIRST(&usage->all_live), *next; memory; memory = next) {
        next = LIST_NEXT(memory, link);
        memory->device = NULL; /* closing the device frees it, and the checker sees the leak */
        set_live(memory, false);
    }
    *usage = (struct usage){0};
}

cudaError_t cudaDeviceGraphMemTrim(int device)
{
    struct context *context = gpushim__rt_open(device, __func__);
    if (!context)
        return gpushim__rt_error();
    LOCK_GRAPHS_ONLY();
    struct usage *usage = &usages[device];
    context->allocated -= usage->reserved - usage->live;
    usage->reserved = usage->live;
    return cudaSuccess;
}

static size_t *high_mark(int device, enum cudaGraphMemAttributeType attribute)
{
    return attribute == cudaGraphMemAttrUsedMemHigh       ? &usages[device].used_high
           : attribute == cudaGraphMemAttrReservedMemHigh ? &usages[device].reserved_high
                                                          : NULL;
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute,
                                           void *value)
{
    if (!gpushim__rt_open(device, __func__) ||
        !REQUIRE(value && attribute <= cudaGraphMemAttrReservedMemHigh))
        return gpushim__rt_error();
    LOCK_GRAPHS_ONLY();
    const size_t *high = high_mark(device, attribute);
    *(uint64_t *)value = high ? *high : usages[device].reserved;
    return cudaSuccess;
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute,
                                           void *value)
{
    if (!gpushim__rt_open(device, __func__) || !REQUIRE(high_mark(device, attribute)) ||
        !REQUIRE(value && *(const uint64_t *)value == 0))
        return gpushim__rt_error();
    LOCK_GRAPHS_ONLY();
    *high_mark(device, attribute) = 0;
    return cudaSuccess;
}
