/* The calls on streams. A handle is libgpushim's own, which is never given out twice. */
#include "stream.h"

#include "graph/capture.h"

#include <stdio.h>
#include <stdlib.h>

/* ---- Creating and destroying ----------------------------------------------------------------- */

static struct stream *wrap(struct context *context, gpushim_stream *queue, unsigned flags)
{
    struct stream *stream = gpushim__rt_new(sizeof *stream);
    if (!stream)
        return NULL;
    *stream = (struct stream){.object = {.kind = STREAM, .key = queue, .context = context},
                              .context = context,
                              .queue = queue,
                              .flags = flags,
                              .attributes.sync_policy = cudaSyncPolicyAuto};
    if (gpushim__rt_add(&stream->object))
        return stream;
    free(stream);
    return NULL;
}

bool gpushim__rt_open_legacy(struct context *context, gpushim_device *device)
{
    context->legacy = wrap(context, gpushim_default_stream(device), cudaStreamDefault);
    return context->legacy != NULL;
}

static struct stream *create(struct context *context, unsigned flags)
{
    gpushim_stream *queue = flags & cudaStreamNonBlocking
                                ? gpushim_stream_create(context->device)
                                : gpushim__create_blocking_stream(context->device);
    if (!queue) {
        gpushim__rt_outcome(context, gpushim_last_status());
        return NULL;
    }
    struct stream *stream = wrap(context, queue, flags);
    if (!stream)
        gpushim_stream_destroy(queue);
    return stream;
}

/* Its work goes on. A device that has faulted refuses, and keeps the queue until it is reset. */
static void destroy(gpushim_stream *queue)
{
    struct stream *stream = gpushim__rt_remove(STREAM, queue);
    if (!stream)
        return;
    gpushim__rt_leave_capture(stream);
    gpushim__abandon_stream(queue);
    free(stream);
}

/* ---- cudaStreamPerThread --------------------------------------------------------------------- */

static _Thread_local gpushim_stream *own_queues[MOST_DEVICES]; /* stale after a reset */
static pthread_key_t thread_end;
static bool have_key; /* without it, such a stream lasts until a reset */

static void destroy_own_stream(struct context *context)
{
    destroy(own_queues[context->index]);
}

static void end_thread(void *unused)
{
    (void)unused;
    gpushim__rt_each_context(destroy_own_stream);
}

static void watch_threads(void)
{
    have_key = pthread_key_create(&thread_end, end_thread) == 0;
}

static struct stream *own_stream(struct context *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct stream *stream = gpushim__rt_find(STREAM, own_queues[context->index]);
    if (stream)
        return stream;
    pthread_once(&once, watch_threads);
    if (have_key)
        pthread_setspecific(thread_end, own_queues);
    stream = create(context, cudaStreamDefault);
    own_queues[context->index] = stream ? stream->queue : NULL;
    return stream;
}

/* ---- Handles --------------------------------------------------------------------------------- */

static struct stream *created_stream(cudaStream_t handle, const char *call)
{
    struct stream *stream = gpushim__rt_find(STREAM, handle);
    if (stream)
        return gpushim__rt_open(stream->context->index, call) ? stream : NULL;
    if (gpushim__rt_current(call))
        gpushim__rt_refuse(cudaErrorInvalidResourceHandle,
                           "%s: %p is not a live stream that the program created", call,
                           (void *)handle);
    return NULL;
}

struct stream *gpushim__rt_stream(cudaStream_t handle, const char *call)
{
    if (!handle)
        handle = gpushim__rt_per_thread ? cudaStreamPerThread : cudaStreamLegacy;
    if (handle != cudaStreamLegacy && handle != cudaStreamPerThread)
        return created_stream(handle, call);

    struct context *context = gpushim__rt_current(call);
    if (!context)
        return NULL;
    return handle == cudaStreamLegacy ? context->legacy : own_stream(context);
}

struct stream *gpushim__rt_uncaptured_stream(cudaStream_t handle, const char *call)
{
    struct stream *stream = gpushim__rt_stream(handle, call);
    return stream && gpushim__rt_may_use_stream(stream, call) ? stream : NULL;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
{
    struct context *context = gpushim__rt_current(__func__);
    if (!context || !REQUIRE(stream) || !REQUIRE(flags <= cudaStreamNonBlocking))
        return gpushim__rt_error();
    struct stream *made = create(context, flags);
    if (!made)
        return gpushim__rt_error();
    made->attributes.priority = gpushim__rt_stream_priority(priority);
    *stream = (cudaStream_t)made->queue;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    struct stream *found = created_stream(stream, __func__);
    if (!found)
        return gpushim__rt_error();
    destroy(found->queue);
    return cudaSuccess;
}

/* ---- Questions ------------------------------------------------------------------------------- */

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags)
{
    struct stream *found = gpushim__rt_stream(stream, __func__);
    if (!found || !REQUIRE(flags))
        return gpushim__rt_error();
    *flags = found->flags;
    return cudaSuccess;
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority)
{
    struct stream *found = gpushim__rt_stream(stream, __func__);
    if (!found || !REQUIRE(priority))
        return gpushim__rt_error();
    *priority = gpushim__rt_attributes_of(found).priority;
    return cudaSuccess;
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int *device)
{
    struct stream *found = gpushim__rt_stream(stream, __func__);
    if (!found || !REQUIRE(device))
        return gpushim__rt_error();
    *device = found->context->index;
    return cudaSuccess;
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long *id)
{
    struct stream *found = gpushim__rt_stream(stream, __func__);
    if (!found || !REQUIRE(id))
        return gpushim__rt_error();
    *id = (uintptr_t)found->queue;
    return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    struct stream *found = gpushim__rt_uncaptured_stream(stream, __func__);
    if (!found)
        return gpushim__rt_error();
    struct context *context = found->context;
    bool done = false;
    gpushim_status status = gpushim_stream_query(found->queue, &done);
    return status == GPUSHIM_OK && !done ? cudaErrorNotReady : gpushim__rt_waited(context, status);
}

cudaError_t gpushim__rt_wait(const struct stream *stream)
{
    struct context *context = stream->context; /* the stream may be destroyed meanwhile */
    return gpushim__rt_waited(context, gpushim_sync(stream->queue));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    struct stream *found = gpushim__rt_uncaptured_stream(stream, __func__);
    return found ? gpushim__rt_wait(found) : gpushim__rt_error();
}

/* ---- Callbacks ------------------------------------------------------------------------------- */

struct callback {
    cudaStreamCallback_t always; /* one of these two */
    cudaHostFn_t if_healthy;
    void *user;
    cudaStream_t handle;
    struct context *context;
};

static void call_back(void *argument, gpushim_status status)
{
    const struct callback *callback = argument;
    cudaError_t error = gpushim__rt_outcome(callback->context, status);
    fflush(stdout); /* what kernels have printed */
    gpushim__rt_in_callback = true;
    if (callback->always)
        callback->always(callback->handle, error, callback->user);
    else if (!error)
        callback->if_healthy(callback->user);
    gpushim__rt_in_callback = false;
}

gpushim_status gpushim__rt_queue_host(gpushim_stream *queue, const struct work *work)
{
    struct callback callback = {
        .if_healthy = work->host.fn, .user = work->host.userData, .context = work->context};
    return gpushim__callback_with_copy(queue, call_back, &callback, sizeof callback);
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void *user,
                                  unsigned flags)
{
    struct stream *on = gpushim__rt_uncaptured_stream(stream, __func__);
    if (!on || !REQUIRE(function && flags == 0))
        return gpushim__rt_error();
    struct callback callback = {
        .always = function, .user = user, .handle = stream, .context = on->context};
    return gpushim__rt_queued(
        on, gpushim__callback_with_copy(on->queue, call_back, &callback, sizeof callback));
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *user)
{
    struct stream *on = gpushim__rt_stream(stream, __func__);
    if (!on || !REQUIRE(function))
        return gpushim__rt_error();
    struct work work = {cudaGraphNodeTypeHost, on->context, .host = {function, user}};
    return gpushim__rt_submit(on, &work, __func__);
}
