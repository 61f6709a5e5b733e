/* The stand-in's streams. Work stays queued until its own stream, or its context, is waited for. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

/* A launch if it has a function; otherwise a copy if it has a source; otherwise a fill. */
struct work {
    struct launch launch;
    void *dst;
    const void *src;
    size_t bytes;
    unsigned char byte;
    STAILQ_ENTRY(work) link;
};

struct CUstream_st {
    cu_context context;
    STAILQ_HEAD(, work) queue;
    LIST_ENTRY(CUstream_st) link;
};

static LIST_HEAD(, CUstream_st) streams;

static cu_result check_stream(cu_stream given)
{
    if (!given)
        return violation(CUDA_ERROR_INVALID_HANDLE, "stream 0 has no order with the others");
    for (cu_stream stream = LIST_FIRST(&streams); stream; stream = LIST_NEXT(stream, link))
        if (stream == given && stream->context == current_context())
            return CUDA_SUCCESS;
    return violation(CUDA_ERROR_INVALID_HANDLE, "that is no stream of the current context");
}

static size_t param_count(const struct work *work)
{
    return work->launch.function ? work->launch.function->entry->param_count : 0;
}

static cu_result run(const struct work *work)
{
    if (work->launch.function)
        return run_on_host(&work->launch);
    if (work->src)
        memcpy(work->dst, work->src, work->bytes);
    else
        memset(work->dst, work->byte, work->bytes);
    return CUDA_SUCCESS;
}

static void drop_first(cu_stream stream)
{
    struct work *work = STAILQ_FIRST(&stream->queue);
    STAILQ_REMOVE_HEAD(&stream->queue, link);
    for (size_t i = 0; i < param_count(work); i++)
        free(work->launch.args[i]);
    free(work->launch.args);
    free(work);
}

static cu_result finish(cu_stream stream)
{
    cu_context context = stream->context;
    expose_device_memory(true);
    for (; !STAILQ_EMPTY(&stream->queue); drop_first(stream))
        if (context->fault == CUDA_SUCCESS)
            context->fault = run(STAILQ_FIRST(&stream->queue));
    expose_device_memory(false);
    return context->fault;
}

cu_result finish_context(cu_context context)
{
    for (cu_stream stream = LIST_FIRST(&streams); stream; stream = LIST_NEXT(stream, link))
        if (stream->context == context)
            finish(stream);
    return context->fault;
}

static void destroy(cu_stream stream)
{
    while (!STAILQ_EMPTY(&stream->queue))
        drop_first(stream);
    LIST_REMOVE(stream, link);
    free(stream);
}

void reclaim_streams(cu_context context)
{
    for (cu_stream stream = LIST_FIRST(&streams), next; stream; stream = next) {
        next = LIST_NEXT(stream, link);
        if (stream->context == context) {
            standin.leaks++;
            destroy(stream);
        }
    }
}

/* ---- What is still queued -------------------------------------------------------------------- */

static bool uses(const struct work *work, uintptr_t start, size_t bytes)
{
    for (size_t i = 0; i < param_count(work); i++)
        if (work->launch.function->entry->params[i].size == sizeof start &&
            *(uintptr_t *)work->launch.args[i] - start < bytes)
            return true;
    return (uintptr_t)work->dst - start < bytes || (uintptr_t)work->src - start < bytes;
}

bool queued_work_uses(const void *start, size_t bytes)
{
    for (cu_stream stream = LIST_FIRST(&streams); stream; stream = LIST_NEXT(stream, link))
        for (struct work *work = STAILQ_FIRST(&stream->queue); work; work = STAILQ_NEXT(work, link))
            if (uses(work, (uintptr_t)start, bytes))
                return true;
    return false;
}

bool queued_work_runs(cu_module module)
{
    for (cu_stream stream = LIST_FIRST(&streams); stream; stream = LIST_NEXT(stream, link))
        for (struct work *work = STAILQ_FIRST(&stream->queue); work; work = STAILQ_NEXT(work, link))
            if (work->launch.function && work->launch.function->module == module)
                return true;
    return false;
}

/* ---- Calls ----------------------------------------------------------------------------------- */

cu_result standin_cuStreamCreate(cu_stream *created, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    if (flags != CU_STREAM_NON_BLOCKING)
        return violation(CUDA_ERROR_INVALID_VALUE, "the stream would wait for stream 0");
    cu_stream stream = must(malloc(sizeof *stream));
    stream->context = current_context();
    STAILQ_INIT(&stream->queue);
    LIST_INSERT_HEAD(&streams, stream, link);
    *created = stream;
    return CUDA_SUCCESS;
}

cu_result standin_cuStreamSynchronize(cu_stream stream)
{
    ENTER(NEEDS_CONTEXT);
    cu_result result = check_stream(stream);
    return result == CUDA_SUCCESS ? finish(stream) : result;
}

cu_result standin_cuStreamDestroy_v2(cu_stream stream)
{
    ENTER(NEEDS_CONTEXT);
    cu_result result = check_stream(stream);
    if (result != CUDA_SUCCESS)
        return result;
    if (!STAILQ_EMPTY(&stream->queue))
        result = violation(CUDA_SUCCESS, "its work goes on, and nothing can wait for it");
    destroy(stream);
    return result;
}

static cu_result queue(cu_stream stream, struct work work)
{
    cu_result result = check_stream(stream);
    if (result != CUDA_SUCCESS)
        return result;
    struct work *queued = must(malloc(sizeof *queued));
    *queued = work;
    STAILQ_INSERT_TAIL(&stream->queue, queued, link);
    return CUDA_SUCCESS;
}

cu_result standin_cuMemcpyAsync(cu_address dst, cu_address src, size_t bytes, cu_stream stream)
{
    ENTER(NEEDS_CONTEXT);
    if (bytes == 0 || !addressable(dst, bytes, true) || !addressable(src, bytes, true))
        return violation(CUDA_ERROR_INVALID_VALUE, "a range is empty or leaves its allocation");
    if (dst < src + bytes && src < dst + bytes)
        return violation(CUDA_ERROR_INVALID_VALUE, "the ranges overlap");
    return queue(stream, (struct work){.dst = (void *)(uintptr_t)dst,
                                       .src = (void *)(uintptr_t)src,
                                       .bytes = bytes});
}

cu_result standin_cuMemsetD8Async(cu_address dst, unsigned char byte, size_t bytes,
                                  cu_stream stream)
{
    ENTER(NEEDS_CONTEXT);
    if (bytes == 0 || !addressable(dst, bytes, false))
        return violation(CUDA_ERROR_INVALID_VALUE, "the range is empty or in no one allocation");
    return queue(stream,
                 (struct work){.dst = (void *)(uintptr_t)dst, .byte = byte, .bytes = bytes});
}

cu_result queue_launch(cu_stream stream, const struct launch *launch, void *const *params)
{
    cu_result result = check_stream(stream);
    if (result != CUDA_SUCCESS)
        return result;

    const struct ptx_symbol *entry = launch->function->entry;
    struct work work = {.launch = *launch};
    work.launch.args = must(calloc(entry->param_count + 1, sizeof(void *)));
    for (size_t i = 0; i < entry->param_count; i++)
        work.launch.args[i] =
            memcpy(must(malloc(entry->params[i].size)), params[i], entry->params[i].size);
    standin.launches++;
    return queue(stream, work);
}
