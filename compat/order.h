/* Streams, and the order that the legacy default stream puts among them. */
#ifndef GPUSHIM_COMPAT_ORDER_H
#define GPUSHIM_COMPAT_ORDER_H

#include "runtime.h"

struct stream {
    struct object object; /* with no context, as it may outlive its handle */
    struct context *context;
    gpushim_stream *queue;
    unsigned flags;
    int priority;
    const void *owner; /* if it is a thread's cudaStreamPerThread, an address in that thread */

    /* The rest is order.c's. */
    LIST_ENTRY(stream) link;
    gpushim_event *end;           /* for others to wait on; NULL if it is non-blocking */
    atomic_bool ahead;            /* it has work that the legacy stream has not waited for */
    _Atomic uint64_t legacy_seen; /* how much of the legacy stream's work it has waited for */
    bool destroyed;
    STAILQ_HEAD(, leftover) leftovers;
};

/* Set during a call from a file in which stream 0 is cudaStreamPerThread. */
extern _Thread_local bool gpushim__rt_per_thread;

/* stream.c: the stream behind a handle. Special ones are the current device's. */
struct stream *gpushim__rt_stream(cudaStream_t handle, const char *call);

/* Work goes on stream->queue between these two. The second takes the status of queueing it. */
bool gpushim__rt_begin(struct stream *stream);
cudaError_t gpushim__rt_queued(struct stream *stream, gpushim_status status);

/* These count the work that the stream's next would have to wait for. */
cudaError_t gpushim__rt_wait(struct stream *stream);
cudaError_t gpushim__rt_query(struct stream *stream); /* may give cudaErrorNotReady */

/* Free an allocation of the stream's device once the stream has passed its present end, and take
 * `bytes` off the count of what is allocated. With no room to remember that, it waits. */
cudaError_t gpushim__rt_free_after(struct stream *stream, void *memory, size_t bytes);

/* Free what has been waiting for work that is now done. It never waits, and never fails. */
void gpushim__rt_tidy(struct context *context);

/* The new stream has no handle yet. A destroyed one's work goes on. */
struct stream *gpushim__rt_create_stream(struct context *context, unsigned flags,
                                         const void *owner);
void gpushim__rt_destroy_stream(struct stream *stream);
struct stream *gpushim__rt_stream_of(struct context *context, const void *owner); /* or NULL */

/* For a context that is being opened, and for one whose device has been closed. */
bool gpushim__rt_open_streams(struct context *context, gpushim_device *device);
void gpushim__rt_close_streams(struct context *context);

#endif
