/* Making, destroying and waiting for streams, and calling back from them. */
#include "internal.h"

#include <stdlib.h>

struct gpushim__stream *gpushim__use_stream(gpushim_stream *handle, const char *call)
{
    struct gpushim__stream *stream = gpushim__handle_hold(GPUSHIM__STREAM_HANDLE, handle, call);
    return stream && gpushim__keep_if_healthy(stream->device, handle) ? stream : NULL;
}

struct gpushim__stream *gpushim__stream_open(struct gpushim__device *device, const char *call)
{
    struct gpushim__stream *stream = calloc(1, sizeof *stream);
    if (!stream) {
        gpushim__out_of_memory();
        return NULL;
    }
    stream->device = device;
    if (device->backend->stream_open(stream) != GPUSHIM_OK)
        goto free_stream;
    stream->handle = gpushim__handle_create(GPUSHIM__STREAM_HANDLE, stream, call);
    if (!stream->handle)
        goto close_backend;

    pthread_mutex_lock(&device->lock);
    LIST_INSERT_HEAD(&device->streams, stream, link);
    pthread_mutex_unlock(&device->lock);
    return stream;

close_backend:
    device->backend->stream_close(stream);
free_stream:
    free(stream);
    return NULL;
}

void gpushim__stream_close(struct gpushim__stream *stream)
{
    struct gpushim__device *device = stream->device;
    pthread_mutex_lock(&device->lock);
    LIST_REMOVE(stream, link);
    pthread_mutex_unlock(&device->lock);
    gpushim__handle_destroy(stream->handle);
    device->backend->stream_close(stream);
    free(stream);
}

gpushim_stream *gpushim_stream_create(gpushim_device *handle)
{
    GPUSHIM__HELD(device) device = gpushim__use_device(handle, __func__);
    struct gpushim__stream *stream = device ? gpushim__stream_open(device, __func__) : NULL;
    return stream ? stream->handle : NULL;
}

gpushim_status gpushim_stream_destroy(gpushim_stream *handle)
{
    struct gpushim__stream *stream = gpushim__use_stream(handle, __func__);
    if (!stream)
        return gpushim_last_status();
    if (stream == stream->device->default_stream) {
        gpushim__handle_drop(handle);
        return gpushim__fail(GPUSHIM_ERR_INVALID,
                             "%s: the default stream lives until gpushim_close", __func__);
    }
    GPUSHIM__HELD(device) device = gpushim__take_over(stream->device, handle, __func__);
    if (!device)
        return GPUSHIM_ERR_INVALID;

    gpushim_status status = device->backend->sync(stream);
    if (status == GPUSHIM_OK)
        gpushim__stream_close(stream);
    else
        gpushim__handle_revive(handle);
    return status;
}

gpushim_status gpushim_sync(gpushim_stream *handle)
{
    /* Even on a poisoned device, so that nothing is still using the caller's memory afterwards. */
    GPUSHIM__HELD(stream) stream = gpushim__handle_hold(GPUSHIM__STREAM_HANDLE, handle, __func__);
    if (!stream)
        return GPUSHIM_ERR_INVALID;
    gpushim_status status = stream->device->backend->sync(stream);
    return stream->device->poisoned ? gpushim__check_health(stream->device) : status;
}

gpushim_status gpushim_stream_query(gpushim_stream *handle, bool *done)
{
    GPUSHIM__HELD(stream) stream = gpushim__use_stream(handle, __func__);
    if (!stream)
        return gpushim_last_status();
    if (!done)
        return gpushim__refuse_null(__func__, "place for the answer");
    return stream->device->backend->query(stream, done);
}

struct callback {
    gpushim_callback_fn *function;
    void *user;
};

static void call_back(void *argument, gpushim_status status)
{
    struct callback *callback = argument;
    gpushim__forbid_calls("a stream's callback");
    callback->function(callback->user, status);
    gpushim__forbid_calls(NULL);
    free(callback);
}

gpushim_status gpushim_stream_callback(gpushim_stream *handle, gpushim_callback_fn *function,
                                       void *user)
{
    GPUSHIM__HELD(stream) stream = gpushim__use_stream(handle, __func__);
    if (!stream)
        return gpushim_last_status();
    if (!function)
        return gpushim__refuse_null(__func__, "function");

    struct callback *callback = malloc(sizeof *callback);
    if (!callback)
        return gpushim__out_of_memory();
    *callback = (struct callback){function, user};
    gpushim_status status = stream->device->backend->callback(stream, call_back, callback);
    if (status != GPUSHIM_OK)
        free(callback);
    return status;
}

void *gpushim_native_stream(gpushim_stream *handle)
{
    GPUSHIM__HELD(stream) stream = gpushim__use_stream(handle, __func__);
    if (stream && stream->device->backend->native_stream)
        return stream->device->backend->native_stream(stream);
    if (stream)
        gpushim__fail(GPUSHIM_ERR_UNAVAILABLE, "%s: the stream is on %s, which has no CUDA streams",
                      __func__, stream->device->backend->name);
    return NULL;
}
