/* The stand-in's events. Each refers to the item that its latest record put into a stream. */
#include "internal.h"

#include <stdlib.h>

struct CUevent_st {
    cu_context context;
    struct work *mark; /* NULL until it is recorded */
    LIST_ENTRY(CUevent_st) link;
};

static LIST_HEAD(, CUevent_st) events;

static bool is_event(cu_event given, bool of_any_context)
{
    for (cu_event event = LIST_FIRST(&events); event; event = LIST_NEXT(event, link))
        if (event == given && (of_any_context || event->context == current_context()))
            return true;
    violation(CUDA_ERROR_INVALID_HANDLE, "that is no event of the current context");
    return false;
}

static bool is_pending(cu_event event)
{
    return event->mark && event->mark->stream;
}

static void destroy(cu_event event)
{
    release_work(event->mark);
    LIST_REMOVE(event, link);
    free(event);
}

void reclaim_events(cu_context context)
{
    for (cu_event event = LIST_FIRST(&events), next; event; event = next) {
        next = LIST_NEXT(event, link);
        if (event->context == context) {
            standin.leaks++;
            destroy(event);
        }
    }
}

cu_result standin_cuEventCreate(cu_event *created, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    if (flags != CU_EVENT_DEFAULT)
        return violation(CUDA_ERROR_INVALID_VALUE, "flags %u are not modelled", flags);
    cu_event event = must(calloc(1, sizeof *event));
    event->context = current_context();
    LIST_INSERT_HEAD(&events, event, link);
    *created = event;
    return CUDA_SUCCESS;
}

cu_result standin_cuEventDestroy_v2(cu_event event)
{
    ENTER(NEEDS_CONTEXT);
    if (!is_event(event, false))
        return CUDA_ERROR_INVALID_HANDLE;
    destroy(event);
    return CUDA_SUCCESS;
}

cu_result standin_cuEventRecord(cu_event event, cu_stream stream)
{
    ENTER(NEEDS_CONTEXT);
    if (!is_event(event, false) || check_stream(stream) != CUDA_SUCCESS)
        return CUDA_ERROR_INVALID_HANDLE;
    release_work(event->mark);
    event->mark = queue(stream, (struct work){.kind = RECORD});
    event->mark->references++;
    return CUDA_SUCCESS;
}

cu_result standin_cuStreamWaitEvent(cu_stream stream, cu_event event, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    if (flags != 0)
        return violation(CUDA_ERROR_INVALID_VALUE, "flags %u are not modelled", flags);
    if (!is_event(event, true) || check_stream(stream) != CUDA_SUCCESS)
        return CUDA_ERROR_INVALID_HANDLE;
    if (is_pending(event)) {
        event->mark->references++;
        queue(stream, (struct work){.kind = WAIT, .awaited = event->mark});
    }
    return CUDA_SUCCESS;
}

cu_result standin_cuEventQuery(cu_event event)
{
    ENTER(NEEDS_CONTEXT);
    if (!is_event(event, false))
        return CUDA_ERROR_INVALID_HANDLE;
    if (!is_pending(event))
        return CUDA_SUCCESS;
    hurry(event->mark->stream);
    return CUDA_ERROR_NOT_READY;
}

cu_result standin_cuEventSynchronize(cu_event event)
{
    ENTER(NEEDS_CONTEXT);
    if (!is_event(event, false))
        return CUDA_ERROR_INVALID_HANDLE;
    if (is_pending(event))
        finish_work(event->mark);
    cu_context context = current_context();
    return context->fault ? finish_context(context) : CUDA_SUCCESS;
}

static cu_result measure(float *milliseconds, cu_event start, cu_event end)
{
    if (!is_event(start, false) || !is_event(end, false))
        return CUDA_ERROR_INVALID_HANDLE;
    if (!start->mark || !end->mark)
        return violation(CUDA_ERROR_INVALID_HANDLE, "an event has not been recorded");
    if (is_pending(start) || is_pending(end))
        return CUDA_ERROR_NOT_READY;
    *milliseconds = (float)(end->mark->milliseconds - start->mark->milliseconds);
    return CUDA_SUCCESS;
}

cu_result standin_cuEventElapsedTime(float *milliseconds, cu_event start, cu_event end)
{
    ENTER(NEEDS_CONTEXT);
    return measure(milliseconds, start, end);
}

cu_result standin_cuEventElapsedTime_v2(float *milliseconds, cu_event start, cu_event end)
{
    ENTER(NEEDS_CONTEXT);
    return measure(milliseconds, start, end);
}
