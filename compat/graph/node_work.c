/* A call only borrows what describes its work. A node keeps it: a kernel's arguments, a child graph
 * or graph memory. */
#include "compat/array.h"
#include "compat/module.h"
#include "graph.h"

#include <stdlib.h>
#include <string.h>

/* ---- A kernel's arguments -------------------------------------------------------------------- */

/* The keys of a kernel node's `extra`, as cuda.h numbers them. */
enum { EXTRA_BUFFER = 1, EXTRA_SIZE = 2 };

/* They never change, so that clones and snapshots can share them. The values follow the pointers,
 * laid out as the buffer of `extra` has them. */
struct arguments {
    size_t users, bytes;
    void *extra[5];
    void *pointers[];
};

static size_t align_up(size_t offset, size_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

static const char *buffer_in(void **extra, size_t needed, const char *call)
{
    const char *buffer = NULL;
    const size_t *size = NULL;
    for (; (uintptr_t)*extra == EXTRA_BUFFER || (uintptr_t)*extra == EXTRA_SIZE; extra += 2) {
        if ((uintptr_t)*extra == EXTRA_BUFFER)
            buffer = extra[1];
        else
            size = extra[1];
    }
    if (!*extra && buffer && size && *size >= needed)
        return buffer;
    gpushim__rt_refuse(cudaErrorInvalidValue,
                       "%s: `extra` must give just a buffer and its size, of at least %zu bytes",
                       call, needed);
    return NULL;
}

static bool own_arguments(struct launch *launch, const char *call)
{
    const struct gpushim__kernel *code = launch->kernel->compiled->kernel;
    const struct gpushim__param *params = code->__params;
    size_t count = code->__param_count, bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (!launch->extra && !REQUIRE(launch->args && launch->args[i]))
            return false;
        bytes = align_up(bytes, params[i].__align) + params[i].__size;
    }
    const char *buffer = launch->extra && count ? buffer_in(launch->extra, bytes, call) : NULL;
    if (launch->extra && count && !buffer)
        return false;

    size_t head =
        align_up(sizeof(struct arguments) + count * sizeof(void *), _Alignof(max_align_t));
    struct arguments *own = gpushim__rt_new(head + bytes);
    if (!own)
        return false;
    char *values = (char *)own + head;
    *own = (struct arguments){
        1, bytes, {(void *)EXTRA_BUFFER, values, (void *)EXTRA_SIZE, &own->bytes, NULL}};
    for (size_t i = 0, offset = 0; i < count; offset += params[i++].__size) {
        offset = align_up(offset, params[i].__align);
        own->pointers[i] =
            memcpy(values + offset, buffer ? buffer + offset : launch->args[i], params[i].__size);
    }
    launch->own = own;
    launch->args = own->pointers;
    launch->extra = launch->extra ? own->extra : NULL;
    return true;
}

/* The routine and its arguments stand in place of the pointers. */
static bool own_routine(struct launch *launch)
{
    const struct gpushim__routine *given = launch->routine;
    struct arguments *own = gpushim__rt_new(sizeof *own + sizeof *given + given->arg_bytes);
    if (!own)
        return false;
    own->users = 1;
    struct gpushim__routine *routine = memcpy(own->pointers, given, sizeof *given);
    routine->args = memcpy(routine + 1, given->args, given->arg_bytes);
    launch->own = own;
    launch->routine = routine;
    return true;
}

/* ---- A child graph --------------------------------------------------------------------------- */

static bool is_within(const struct graph *graph, const struct graph *other)
{
    while (graph && graph != other)
        graph = gpushim__rt_parent_of(graph);
    return graph != NULL;
}

static const char *why_unmovable(const struct graph *child, const struct graph *parent)
{
    return child->parent                             ? "is another node's already"
           : is_within(parent, child)                ? "would contain itself"
           : child->captures                         ? "is being captured into"
           : gpushim__rt_has_other_exec(child, NULL) ? "has memory nodes and an executable graph"
                                                     : NULL;
}

static bool own_child(struct work *work, struct node *node, const char *call)
{
    struct graph *child = gpushim__rt_behind(GRAPH, work->child.handle, call);
    if (!child)
        return false;
    const char *why = work->child.moved ? why_unmovable(child, node->graph) : NULL;
    if (why) {
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: the child graph %s", call, why);
        return false;
    }
    if (child->has_memory && (!work->child.moved || node->graph->parent)) {
        gpushim__rt_refuse(cudaErrorNotSupported,
                           "%s: a graph with allocation or free nodes can only be moved, and only "
                           "into a graph that is no child",
                           call);
        return false;
    }
    work->child.graph = work->child.moved ? child : gpushim__rt_clone(child, false);
    if (!work->child.graph)
        return false;
    gpushim__rt_set_child(node, work->child.graph);
    node->graph->has_memory |= child->has_memory;
    return true;
}

/* ---- Any work -------------------------------------------------------------------------------- */

/* The device whose memory it is, or cudaCpuDeviceId. A managed variable counts as the work's. */
static int home_of(const void *pointer, const struct work *work)
{
    struct gpushim__place place;
    if (!gpushim__locate(pointer, &place) || place.kind == GPUSHIM__PINNED)
        return cudaCpuDeviceId;
    const struct context *owner = gpushim__rt_owner(place.start);
    return (owner ? owner : work->context)->index;
}

bool gpushim__rt_own_work(struct work *work, struct node *node, const char *call)
{
    switch (work->type) {
    case cudaGraphNodeTypeKernel:
        return work->launch.routine ? own_routine(&work->launch)
                                    : own_arguments(&work->launch, call);
    case cudaGraphNodeTypeMemcpy: {
        struct cudaMemcpy3DParms copy = work->copy;
        if (!gpushim__rt_resolve_arrays(&copy, call))
            return false;
        work->homes.to = home_of(copy.dstPtr.ptr, work);
        work->homes.from = home_of(copy.srcPtr.ptr, work);
        return true;
    }
    case cudaGraphNodeTypeMemset:
        work->homes.to = work->homes.from = home_of(work->fill.dst, work);
        return true;
    case cudaGraphNodeTypeGraph:
        return own_child(work, node, call);
    case cudaGraphNodeTypeMemAlloc:
    case cudaGraphNodeTypeMemFree:
        return gpushim__rt_own_memory(work, node, call);
    default:
        return true;
    }
}

void gpushim__rt_share_work(const struct work *work)
{
    if (work->type == cudaGraphNodeTypeKernel)
        work->launch.own->users++;
    else if (is_memory_work(work))
        work->memory.own->held.owners++;
}

void gpushim__rt_drop_work(const struct work *work)
{
    if (work->type == cudaGraphNodeTypeKernel && --work->launch.own->users == 0)
        free(work->launch.own);
    else if (is_memory_work(work))
        gpushim__rt_disown(&work->memory.own->held, 1);
}
