/* Work on the legacy stream waits for all that is on blocking streams, and theirs waits for it.
 * libgpushim's streams are independent, so this is spelled out with events, and only where the
 * other side has had work since the last such wait. A program that keeps to one side pays nothing.
 *
 * Work is counted after it is queued, so whoever sees the count can record an event behind it. The
 * context's lock guards the list of streams and their `end` events, and is not held across a sync.
 */
#include "order.h"

#include <stdlib.h>

/* Memory that is to be freed when `after` has passed. */
struct leftover {
    STAILQ_ENTRY(leftover) link;
    gpushim_event *after;
    void *memory;
    size_t bytes;
};

static bool is_legacy(const struct stream *stream)
{
    return stream == stream->context->legacy;
}

static bool is_behind_legacy(struct stream *stream)
{
    return stream->end && !is_legacy(stream) && stream->legacy_seen != stream->context->legacy_work;
}

/* ---- Waits, under the lock ------------------------------------------------------------------- */

static gpushim_status mark_legacy(struct context *context)
{
    uint64_t work = context->legacy_work;
    if (context->legacy_marked == work)
        return GPUSHIM_OK;
    gpushim_status status = gpushim_event_record(context->legacy->end, context->legacy->queue);
    if (status == GPUSHIM_OK)
        context->legacy_marked = work;
    return status;
}

static gpushim_status follow_legacy(struct stream *stream)
{
    struct context *context = stream->context;
    gpushim_status status = mark_legacy(context);
    if (status == GPUSHIM_OK)
        status = gpushim_stream_wait(stream->queue, context->legacy->end);
    if (status == GPUSHIM_OK)
        stream->legacy_seen = context->legacy_marked;
    return status;
}

static gpushim_status follow_other(struct stream *other)
{
    struct context *context = other->context;
    if (!other->ahead)
        return GPUSHIM_OK;
    other->ahead = false;

    /* Marked first: if no work follows, other streams must not inherit these waits. */
    if (mark_legacy(context) == GPUSHIM_OK &&
        gpushim_event_record(other->end, other->queue) == GPUSHIM_OK &&
        gpushim_stream_wait(context->legacy->queue, other->end) == GPUSHIM_OK)
        return GPUSHIM_OK;
    other->ahead = true;
    return gpushim_last_status();
}

static gpushim_status follow_others(struct context *context)
{
    gpushim_status status = GPUSHIM_OK;
    for (struct stream *other = LIST_FIRST(&context->streams); other && status == GPUSHIM_OK;
         other = LIST_NEXT(other, link))
        status = follow_other(other);
    return status;
}

/* ---- Work ------------------------------------------------------------------------------------ */

bool gpushim__rt_begin(struct stream *stream)
{
    struct context *context = stream->context;
    if (!is_legacy(stream) && !is_behind_legacy(stream))
        return true;
    pthread_mutex_lock(&context->lock);
    gpushim_status status = is_legacy(stream) ? follow_others(context) : follow_legacy(stream);
    pthread_mutex_unlock(&context->lock);
    return gpushim__rt_outcome(context, status) == cudaSuccess;
}

cudaError_t gpushim__rt_queued(struct stream *stream, gpushim_status status)
{
    if (is_legacy(stream))
        stream->context->legacy_work++;
    else if (stream->end)
        stream->ahead = true;
    return gpushim__rt_outcome(stream->context, status);
}

cudaError_t gpushim__rt_wait(struct stream *stream)
{
    if (!gpushim__rt_begin(stream))
        return gpushim__rt_error();
    return gpushim__rt_waited(stream->context, gpushim_sync(stream->queue));
}

/* It queues no waits, which would be left for a worker to pass when the others are done. */
cudaError_t gpushim__rt_query(struct stream *stream)
{
    struct context *context = stream->context;
    bool done = false;
    gpushim_status status = gpushim_stream_query(stream->queue, &done);
    if (status == GPUSHIM_OK && done && is_behind_legacy(stream))
        status = gpushim_stream_query(context->legacy->queue, &done);
    if (is_legacy(stream)) {
        pthread_mutex_lock(&context->lock);
        for (struct stream *other = LIST_FIRST(&context->streams);
             other && done && status == GPUSHIM_OK; other = LIST_NEXT(other, link))
            if (other->ahead)
                status = gpushim_stream_query(other->queue, &done);
        pthread_mutex_unlock(&context->lock);
    }
    return status == GPUSHIM_OK && !done ? cudaErrorNotReady : gpushim__rt_waited(context, status);
}

/* ---- What has to outlive a call -------------------------------------------------------------- */

cudaError_t gpushim__rt_free_after(struct stream *stream, void *memory, size_t bytes)
{
    struct context *context = stream->context;
    gpushim__doom(stream->queue, memory);
    struct leftover *leftover = malloc(sizeof *leftover);
    gpushim_event *after = leftover ? gpushim_event_create(context->device) : NULL;
    if (!after || gpushim_event_record(after, stream->queue) != GPUSHIM_OK) {
        if (after)
            gpushim_event_destroy(after);
        free(leftover);
        gpushim_status status = gpushim_sync(stream->queue);
        gpushim__release(memory);
        context->allocated -= bytes;
        return gpushim__rt_outcome(context, status);
    }
    *leftover = (struct leftover){.after = after, .memory = memory, .bytes = bytes};

    pthread_mutex_lock(&context->lock);
    STAILQ_INSERT_TAIL(&stream->leftovers, leftover, link);
    context->untidy++;
    pthread_mutex_unlock(&context->lock);
    gpushim__rt_tidy(context);
    return cudaSuccess;
}

static void free_leftovers(struct stream *stream)
{
    bool done;
    for (struct leftover *first; (first = STAILQ_FIRST(&stream->leftovers)) &&
                                 gpushim_event_query(first->after, &done) == GPUSHIM_OK && done;) {
        STAILQ_REMOVE_HEAD(&stream->leftovers, link);
        gpushim_event_destroy(first->after);
        gpushim__release(first->memory);
        stream->context->allocated -= first->bytes;
        stream->context->untidy--;
        free(first);
    }
}

void gpushim__rt_tidy(struct context *context)
{
    if (context->untidy == 0)
        return;
    pthread_mutex_lock(&context->lock);
    gpushim__wait_privately(true);
    free_leftovers(context->legacy);
    for (struct stream *stream = LIST_FIRST(&context->streams), *next; stream; stream = next) {
        next = LIST_NEXT(stream, link);
        free_leftovers(stream);

        bool done;
        if (!stream->destroyed || !STAILQ_EMPTY(&stream->leftovers) ||
            gpushim_stream_query(stream->queue, &done) != GPUSHIM_OK || !done)
            continue;
        follow_other(stream); /* for the checker, to which its work is not yet known to be done */
        LIST_REMOVE(stream, link);
        if (stream->end)
            gpushim_event_destroy(stream->end);
        gpushim_stream_destroy(stream->queue);
        free(stream);
        context->untidy--;
    }
    gpushim__wait_privately(false);
    pthread_mutex_unlock(&context->lock);
}

/* ---- Lives of streams ------------------------------------------------------------------------ */

static struct stream *wrap(struct context *context, gpushim_device *device, gpushim_stream *queue,
                           unsigned flags)
{
    struct stream *stream = gpushim__rt_new(sizeof *stream);
    if (!stream)
        return NULL;
    *stream = (struct stream){.object = {.kind = STREAM, .key = queue},
                              .context = context,
                              .queue = queue,
                              .flags = flags};
    STAILQ_INIT(&stream->leftovers);
    if (flags & cudaStreamNonBlocking)
        return stream;
    stream->end = gpushim_event_create(device);
    if (stream->end)
        return stream;
    gpushim__rt_outcome(context, gpushim_last_status());
    free(stream);
    return NULL;
}

struct stream *gpushim__rt_create_stream(struct context *context, unsigned flags, const void *owner)
{
    gpushim_stream *queue = gpushim_stream_create(context->device);
    if (!queue) {
        gpushim__rt_outcome(context, gpushim_last_status());
        return NULL;
    }
    struct stream *stream = wrap(context, context->device, queue, flags);
    if (!stream) {
        gpushim_stream_destroy(queue);
        return NULL;
    }
    stream->owner = owner;
    pthread_mutex_lock(&context->lock);
    LIST_INSERT_HEAD(&context->streams, stream, link);
    pthread_mutex_unlock(&context->lock);
    return stream;
}

struct stream *gpushim__rt_stream_of(struct context *context, const void *owner)
{
    pthread_mutex_lock(&context->lock);
    struct stream *stream = LIST_FIRST(&context->streams);
    while (stream && (stream->owner != owner || stream->destroyed))
        stream = LIST_NEXT(stream, link);
    pthread_mutex_unlock(&context->lock);
    return stream;
}

void gpushim__rt_destroy_stream(struct stream *stream)
{
    struct context *context = stream->context;
    gpushim__rt_remove(STREAM, stream->queue);
    pthread_mutex_lock(&context->lock);
    stream->destroyed = true;
    context->untidy++;
    pthread_mutex_unlock(&context->lock);
    gpushim__rt_tidy(context);
}

bool gpushim__rt_open_streams(struct context *context, gpushim_device *device)
{
    context->legacy = wrap(context, device, gpushim_default_stream(device), cudaStreamDefault);
    return context->legacy != NULL;
}

void gpushim__rt_close_streams(struct context *context)
{
    LIST_INSERT_HEAD(&context->streams, context->legacy, link);
    for (struct stream *stream = context->legacy, *next; stream; stream = next) {
        next = LIST_NEXT(stream, link);
        for (struct leftover *leftover = STAILQ_FIRST(&stream->leftovers), *later; leftover;
             leftover = later) {
            later = STAILQ_NEXT(leftover, link);
            free(leftover);
        }
        gpushim__rt_remove(STREAM, stream->queue);
        free(stream);
    }
    LIST_INIT(&context->streams);
    context->legacy = NULL;
    context->legacy_work = context->legacy_marked = context->untidy = 0;
}
