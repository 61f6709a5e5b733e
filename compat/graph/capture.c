/* Stream capture. A stream that is being captured has a frontier: the nodes that its next one will
 * follow. Recording an event copies that, and a wait for the event adds the copy to the frontier of
 * the stream that waits, which joins the capture if it is not in it yet. */
#include "capture.h"

#include "graph.h"

#include <stdlib.h>

struct capture {
    uint64_t id;
    enum cudaStreamCaptureMode mode;
    pthread_t thread;
    struct stream *origin;
    struct graph *graph;
    bool owns_graph, invalid;
    size_t unjoined; /* nodes that are marked with its id */

    /* A bit for each device that has had a stream in it, and for each that has had a blocking one.
     */
    uint64_t devices, blocked_devices;
    SLIST_HEAD(, frontier) frontiers;
    LIST_ENTRY(capture) link;
};

static LIST_HEAD(, capture) captures;
static atomic_size_t capture_count;
static _Thread_local enum cudaStreamCaptureMode thread_mode;

#define EACH_CAPTURE(each)                                                                         \
    for (struct capture *each = LIST_FIRST(&captures); each; each = LIST_NEXT(each, link))

static uint64_t bit_of(const struct context *context)
{
    return UINT64_C(1) << context->index;
}

static cudaError_t invalidate(struct capture *capture, cudaError_t error, const char *call,
                              const char *why)
{
    if (capture)
        capture->invalid = true;
    return gpushim__rt_refuse(error, "%s: %s", call, why);
}

static bool is_valid(struct capture *capture, const char *call)
{
    if (capture->invalid)
        invalidate(capture, cudaErrorStreamCaptureInvalidated, call,
                   "an earlier error has invalidated the capture");
    return !capture->invalid;
}

/* The one in which the event was last recorded, if that is still in progress. */
static struct capture *capture_of(const struct event *event)
{
    EACH_CAPTURE (capture)
        if (capture->id == event->capture)
            return capture;
    return NULL;
}

/* ---- Frontiers ------------------------------------------------------------------------------- */

static struct frontier *new_frontier(struct capture *capture, struct stream *stream)
{
    struct frontier *frontier = gpushim__rt_new(sizeof *frontier);
    if (!frontier)
        return NULL;
    *frontier = (struct frontier){.capture = capture, .stream = stream};
    SLIST_INSERT_HEAD(&capture->frontiers, frontier, link);
    if (stream) {
        stream->frontier = frontier;
        capture->devices |= bit_of(stream->context);
        if (!(stream->flags & cudaStreamNonBlocking))
            capture->blocked_devices |= bit_of(stream->context);
    }
    return frontier;
}

/* Empty it. Its nodes need no other successor for the capture to count as joined. */
static void consume(struct frontier *frontier)
{
    struct capture *capture = frontier->capture;
    for (size_t i = 0; i < frontier->count; i++) {
        struct node *node = gpushim__rt_find(NODE, frontier->nodes[i]);
        if (node->unjoined_in == capture->id) {
            node->unjoined_in = 0;
            capture->unjoined--;
        }
    }
    frontier->count = 0;
}

/* NULL unless the stream is in a capture that is valid. */
static struct frontier *frontier_of(const struct stream *stream, const char *call)
{
    struct frontier *frontier = stream->frontier;
    if (!frontier)
        invalidate(NULL, cudaErrorIllegalState, call, "the stream is not being captured");
    return frontier && is_valid(frontier->capture, call) ? frontier : NULL;
}

/* ---- Capturing ------------------------------------------------------------------------------- */

/* The graph would lack what has just failed. */
static cudaError_t give_up(struct capture *capture)
{
    capture->invalid = true;
    return gpushim__rt_error();
}

cudaError_t gpushim__rt_capture(struct stream *stream, const struct work *work, const char *call)
{
    LOCK_GRAPHS_ONLY();
    struct frontier *frontier = frontier_of(stream, call);
    if (!frontier)
        return gpushim__rt_error();
    struct capture *capture = frontier->capture;
    struct node *node =
        gpushim__rt_add_node(capture->graph, gpushim__rt_read_frontier(frontier), work, call);
    if (!node)
        return give_up(capture);
    consume(frontier);
    node->unjoined_in = capture->id;
    capture->unjoined++;
    cudaGraphNode_t handle = HANDLE_OF(node);
    return gpushim__rt_extend(frontier, (struct dependencies){&handle, NULL, 1}) ? cudaSuccess
                                                                                 : give_up(capture);
}

cudaError_t gpushim__rt_capture_record(struct stream *stream, struct event *event, const char *call)
{
    LOCK_GRAPHS_ONLY();
    struct frontier *frontier = frontier_of(stream, call);
    if (!frontier)
        return gpushim__rt_error();
    struct capture *capture = frontier->capture;
    struct frontier *copy =
        event->capture == capture->id ? event->frontier : new_frontier(capture, NULL);
    if (!copy)
        return give_up(capture);
    event->frontier = copy;
    event->capture = capture->id;
    copy->count = 0;
    return gpushim__rt_extend(copy, gpushim__rt_read_frontier(frontier)) ? cudaSuccess
                                                                         : give_up(capture);
}

cudaError_t gpushim__rt_capture_wait(struct stream *stream, struct event *event, const char *call)
{
    LOCK_GRAPHS_ONLY();
    struct frontier *frontier = stream->frontier;
    struct capture *ours = frontier ? frontier->capture : NULL, *theirs = capture_of(event);
    if ((ours && !is_valid(ours, call)) || (theirs && !is_valid(theirs, call)))
        return gpushim__rt_error();
    if (!theirs && event->capture)
        return invalidate(ours, cudaErrorCapturedEvent, call,
                          "the event was last recorded in a capture that has ended");
    if (!theirs)
        return event->recorded ? invalidate(ours, cudaErrorStreamCaptureIsolation, call,
                                            "the event was recorded outside the capture")
                               : cudaSuccess;
    if (stream == stream->context->legacy)
        return invalidate(theirs, cudaErrorStreamCaptureImplicit, call,
                          "the legacy stream cannot join a capture");
    if (ours && ours != theirs) {
        ours->invalid = true;
        return invalidate(theirs, cudaErrorStreamCaptureMerge, call,
                          "the stream and the event are in different captures");
    }
    frontier = frontier ? frontier : new_frontier(theirs, stream);
    return frontier && gpushim__rt_extend(frontier, gpushim__rt_read_frontier(event->frontier))
               ? cudaSuccess
               : give_up(theirs);
}

/* ---- What cannot be captured ----------------------------------------------------------------- */

static const char legacy_in_the_way[] =
    "the legacy stream would wait for a blocking stream that is being captured";

static bool blocks(const struct capture *capture, const struct stream *stream)
{
    return stream == stream->context->legacy && capture->blocked_devices & bit_of(stream->context);
}

bool gpushim__rt_may_use_stream(struct stream *stream, const char *call)
{
    if (capture_count == 0)
        return true;
    LOCK_GRAPHS_ONLY();
    struct frontier *frontier = stream->frontier;
    if (frontier && is_valid(frontier->capture, call))
        invalidate(frontier->capture, cudaErrorStreamCaptureUnsupported, call,
                   "the stream is being captured");
    bool may = !frontier;
    EACH_CAPTURE (capture)
        if (blocks(capture, stream))
            may = !invalidate(capture, cudaErrorStreamCaptureImplicit, call, legacy_in_the_way);
    return may;
}

bool gpushim__rt_may_use_event(struct event *event, const char *call)
{
    if (!event->capture)
        return true;
    LOCK_GRAPHS_ONLY();
    invalidate(capture_of(event), cudaErrorCapturedEvent, call,
               "the event was last recorded in a capture");
    return false;
}

bool gpushim__rt_may_sync_device(const struct context *context, const char *call)
{
    if (capture_count == 0)
        return true;
    LOCK_GRAPHS_ONLY();
    bool may = true;
    EACH_CAPTURE (capture)
        if (capture->devices & bit_of(context))
            may = !invalidate(capture, cudaErrorStreamCaptureUnsupported, call,
                              "a stream of the device is being captured");
    return may;
}

static bool forbids_unsafe_calls(const struct capture *capture)
{
    if (pthread_equal(capture->thread, pthread_self()))
        return capture->mode != cudaStreamCaptureModeRelaxed;
    return capture->mode == cudaStreamCaptureModeGlobal &&
           thread_mode == cudaStreamCaptureModeGlobal;
}

bool gpushim__rt_may_be_unsafe(const char *call)
{
    if (capture_count == 0 || thread_mode == cudaStreamCaptureModeRelaxed)
        return true;
    LOCK_GRAPHS_ONLY();
    bool may = true;
    EACH_CAPTURE (capture)
        if (forbids_unsafe_calls(capture))
            may = !invalidate(capture, cudaErrorStreamCaptureUnsupported, call,
                              "a capture is in progress, and its mode forbids this call");
    return may;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode)
{
    if (!REQUIRE(mode && *mode <= cudaStreamCaptureModeRelaxed))
        return gpushim__rt_error();
    enum cudaStreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return cudaSuccess;
}

/* ---- Beginning and ending -------------------------------------------------------------------- */

/* Frees the graph too, if it is still the capture's own. */
static void free_capture(struct capture *capture)
{
    for (struct frontier *each = SLIST_FIRST(&capture->frontiers), *next; each; each = next) {
        next = SLIST_NEXT(each, link);
        if (each->stream)
            each->stream->frontier = NULL;
        gpushim__rt_free_frontier(each);
    }
    for (struct graph *graph = capture->graph; graph; graph = gpushim__rt_parent_of(graph))
        graph->captures--;
    if (capture->owns_graph)
        gpushim__rt_free_graph(capture->graph);
    LIST_REMOVE(capture, link);
    capture_count--;
    free(capture);
}

/* With no graph, it makes one. */
static cudaError_t begin(struct stream *stream, struct graph *graph, struct dependencies after,
                         enum cudaStreamCaptureMode mode, const char *call)
{
    if (!REQUIRE(mode <= cudaStreamCaptureModeRelaxed))
        return gpushim__rt_error();
    if (stream == stream->context->legacy)
        return invalidate(NULL, cudaErrorStreamCaptureUnsupported, call,
                          "the legacy stream cannot be captured");
    if (stream->frontier)
        return invalidate(NULL, cudaErrorIllegalState, call,
                          "the stream is being captured already");

    struct capture *capture = gpushim__rt_new(sizeof *capture);
    struct graph *target = !capture ? NULL : graph ? graph : gpushim__rt_new_graph();
    if (!target) {
        free(capture);
        return gpushim__rt_error();
    }
    *capture = (struct capture){.id = gpushim__rt_fresh_number(),
                                .mode = mode,
                                .thread = pthread_self(),
                                .origin = stream,
                                .graph = target,
                                .owns_graph = !graph};
    for (; target; target = gpushim__rt_parent_of(target))
        target->captures++;
    LIST_INSERT_HEAD(&captures, capture, link);
    capture_count++;
    struct frontier *frontier = new_frontier(capture, stream);
    if (frontier && gpushim__rt_extend(frontier, after))
        return cudaSuccess;
    free_capture(capture);
    return gpushim__rt_error();
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    struct stream *found = gpushim__rt_stream(stream, __func__);
    if (!found)
        return gpushim__rt_error();
    LOCK_GRAPHS_ONLY();
    return begin(found, NULL, (struct dependencies){0}, mode, __func__);
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t *after,
                                          const cudaGraphEdgeData *data, size_t count,
                                          enum cudaStreamCaptureMode mode)
{
    struct stream *found = gpushim__rt_stream(stream, __func__);
    if (!found)
        return gpushim__rt_error();
    LOCK_GRAPHS_ONLY();
    struct graph *target = gpushim__rt_behind(GRAPH, graph, __func__);
    struct dependencies first = {after, data, count};
    if (!target || !gpushim__rt_check_dependencies(target, first, __func__))
        return gpushim__rt_error();
    return begin(found, target, first, mode, __func__);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    if (graph)
        *graph = NULL;
    struct stream *found = gpushim__rt_stream(stream, __func__);
    if (!found)
        return gpushim__rt_error();
    LOCK_GRAPHS_ONLY();
    struct frontier *frontier = found->frontier;
    if (!frontier)
        return invalidate(NULL, cudaErrorIllegalState, __func__,
                          "the stream is not being captured");
    struct capture *capture = frontier->capture;
    if (capture->origin != found)
        return invalidate(capture, cudaErrorStreamCaptureUnmatched, __func__,
                          "the capture began in another stream");
    if (capture->mode != cudaStreamCaptureModeRelaxed &&
        !pthread_equal(capture->thread, pthread_self()))
        return invalidate(capture, cudaErrorStreamCaptureWrongThread, __func__,
                          "the capture began on another thread");

    consume(frontier);
    if (is_valid(capture, __func__) && capture->unjoined > 0)
        invalidate(capture, cudaErrorStreamCaptureUnjoined, __func__,
                   "another stream has captured work that this one has not waited for");
    cudaError_t error = capture->invalid ? gpushim__rt_error() : cudaSuccess;
    if (!error && graph) {
        *graph = HANDLE_OF(capture->graph);
        capture->owns_graph = false;
    }
    free_capture(capture);
    return error;
}

void gpushim__rt_leave_capture(struct stream *stream)
{
    if (!stream->frontier)
        return;
    LOCK_GRAPHS_ONLY();
    struct frontier *frontier = stream->frontier;
    if (frontier && frontier->capture->origin == stream)
        free_capture(frontier->capture);
    else if (frontier)
        frontier->stream = NULL;
    stream->frontier = NULL;
}

void gpushim__rt_reset_captures(const struct context *context)
{
    for (struct capture *capture = LIST_FIRST(&captures), *next; capture; capture = next) {
        next = LIST_NEXT(capture, link);
        if (capture->devices & bit_of(context))
            free_capture(capture);
    }
}

/* ---- Questions, and frontiers that the program sets ------------------------------------------ */

cudaError_t cudaStreamGetCaptureInfo_v3(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                        unsigned long long *id, cudaGraph_t *graph,
                                        const cudaGraphNode_t **after,
                                        const cudaGraphEdgeData **data, size_t *count)
{
    static const char call[] = "cudaStreamGetCaptureInfo";
    struct stream *found = gpushim__rt_stream(stream, call);
    if (!found || !REQUIRE(status && (after || !data)))
        return gpushim__rt_error();
    LOCK_GRAPHS_ONLY();
    EACH_CAPTURE (capture)
        if (blocks(capture, found))
            return invalidate(NULL, cudaErrorStreamCaptureImplicit, call, legacy_in_the_way);
    struct frontier *frontier = found->frontier;
    *status = !frontier                    ? cudaStreamCaptureStatusNone
              : frontier->capture->invalid ? cudaStreamCaptureStatusInvalidated
                                           : cudaStreamCaptureStatusActive;

    struct dependencies now = {0};
    if (frontier && (after || count))
        now = gpushim__rt_read_frontier(frontier);
    for (size_t i = 0; after && i < now.count; i++)
        if (!gpushim__rt_is_lossless(now.data[i], data, call))
            return gpushim__rt_error();
    if (id)
        *id = frontier ? frontier->capture->id : 0;
    if (graph)
        *graph = frontier ? HANDLE_OF(frontier->capture->graph) : NULL;
    if (after)
        *after = now.nodes;
    if (data)
        *data = now.data;
    if (count)
        *count = now.count;
    return cudaSuccess;
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                     unsigned long long *id, cudaGraph_t *graph,
                                     const cudaGraphNode_t **after, size_t *count)
{
    return cudaStreamGetCaptureInfo_v3(stream, status, id, graph, after, NULL, count);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
    return cudaStreamGetCaptureInfo_v3(stream, status, NULL, NULL, NULL, NULL, NULL);
}

cudaError_t cudaStreamUpdateCaptureDependencies_v2(cudaStream_t stream, cudaGraphNode_t *after,
                                                   const cudaGraphEdgeData *data, size_t count,
                                                   unsigned flags)
{
    static const char call[] = "cudaStreamUpdateCaptureDependencies";
    struct stream *found = gpushim__rt_stream(stream, call);
    if (!found || !REQUIRE(flags <= cudaStreamSetCaptureDependencies))
        return gpushim__rt_error();
    LOCK_GRAPHS_ONLY();
    struct frontier *frontier = frontier_of(found, call);
    struct dependencies given = {after, data, count};
    if (!frontier || !gpushim__rt_check_dependencies(frontier->capture->graph, given, call))
        return gpushim__rt_error();
    if (flags == cudaStreamSetCaptureDependencies)
        consume(frontier);
    return gpushim__rt_extend(frontier, given) ? cudaSuccess : give_up(frontier->capture);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *after,
                                                size_t count, unsigned flags)
{
    return cudaStreamUpdateCaptureDependencies_v2(stream, after, NULL, count, flags);
}
