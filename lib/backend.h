/* What lib/ asks of a back end, and all that a back end may use of lib/.
 *
 * lib/ validates first, so both back ends refuse the same input in the same words: a back end sees
 * only live objects, shapes within CUDA's limits, ranges inside their allocations and sizes above
 * zero. A slot that fails has called gpushim__fail, and leaves things as they were. Any thread may
 * call any slot, with no lock of lib/ held unless the slot says so. */
#ifndef GPUSHIM_LIB_BACKEND_H
#define GPUSHIM_LIB_BACKEND_H

#include "command.h"
#include "error.h"
#include "hooks.h"
#include "log.h"
#include "settings.h"

#include <gpushim/detail/code.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>

/* Users hold handles to devices and streams, never these pointers. */
struct gpushim__stream {
    struct gpushim__device *device;
    void *state;                        /* the back end's */
    bool blocking;                      /* see gpushim__create_blocking_stream */
    struct gpushim__stamp latest_stamp; /* for `read_stamp` to keep */

    /* The rest is lib/'s own. */
    gpushim_stream *handle;
    struct gpushim__track *track;                 /* the trace's */
    struct gpushim__recording *_Atomic recording; /* or NULL; under the device's lock */
    bool records_events; /* which the recording of a program's own stream does not */
    LIST_ENTRY(gpushim__stream) link;
};

struct gpushim__device {
    struct gpushim__settings settings;
    int index;
    void *state;                     /* the back end's */
    atomic_bool poisoned;            /* set for good by gpushim__poison */
    gpushim__fault_watcher *watcher; /* or NULL */
    void *watcher_user;
    struct gpushim__stream *default_stream; /* NULL until it is open */

    /* The rest is lib/'s own. */
    const struct gpushim__backend *backend; /* or the trace's wrapper of it */
    struct gpushim__trace *trace;           /* or NULL */
    gpushim_device *handle;
    LIST_ENTRY(gpushim__device) link;
    pthread_mutex_t lock; /* guards the lists, and `info` and `fault` until their flags are set */
    LIST_HEAD(, gpushim__stream) streams;
    LIST_HEAD(, gpushim__event) events;
    LIST_HEAD(, gpushim__graph) graphs;
    LIST_HEAD(, gpushim__module) modules;
    struct gpushim__freed {
        TAILQ_HEAD(, gpushim__tracked) list; /* the oldest first */
        size_t count, cost;
    } freed; /* memory.c's */
    atomic_bool described;
    gpushim_device_info info;
    char fault[GPUSHIM__MESSAGE_BYTES];
};

struct gpushim__event {
    struct gpushim__device *device;
    void *state;  /* the back end's */
    void *shadow; /* the checker's */

    /* The rest is lib/'s own. */
    gpushim_event *handle;
    atomic_bool recorded;
    LIST_ENTRY(gpushim__event) link;
};

/* What a kernel may do on a device. */
struct gpushim__occupancy {
    unsigned most_threads;    /* in a block, by its registers */
    size_t static_shared;     /* bytes, as far as is known */
    unsigned resident_blocks; /* on the whole device, of the shape asked about; may be 0 */
};

enum { GPUSHIM__MEMORY_ALIGN = 256 };

struct gpushim__backend {
    const char *name;
    bool is_gpu;

    /* These need no open device. `count` fails with GPUSHIM_ERR_UNAVAILABLE rather than give 0.
     * `describe` gets `info` with all that is the same on every device filled in. */
    gpushim_status (*count)(const struct gpushim__settings *settings, int *count);
    gpushim_status (*describe)(const struct gpushim__settings *settings, int index,
                               gpushim_device_info *info);

    /* `close` comes after the device is drained and its streams and memory are released. */
    gpushim_status (*open)(struct gpushim__device *device);
    void (*close)(struct gpushim__device *device);

    /* On a GPU, `stream_close` comes after a sync of the stream, which may have failed. On the
     * emulator the stream may still have work, which goes on. */
    gpushim_status (*stream_open)(struct gpushim__stream *stream);
    void (*stream_close)(struct gpushim__stream *stream);

    /* `alloc` gives memory aligned to GPUSHIM__MEMORY_ALIGN. With GPUSHIM_ERR_NOMEM, its message
     * says only what the limit is ("the device has N bytes free"): lib/ adds the request. */
    gpushim_status (*alloc)(struct gpushim__device *device, enum gpushim__memory_kind kind,
                            size_t bytes, void **memory);
    gpushim_status (*free)(struct gpushim__device *device, enum gpushim__memory_kind kind,
                           void *memory);

    /* Optional. Of the `padded` bytes that `alloc` has just given, the program asked for `bytes`,
     * at `site` if that is not NULL. */
    void (*prepare)(struct gpushim__device *device, void *memory, size_t bytes, size_t padded,
                    const char *site);

    /* Optional, and only the emulator's: what hooks.h's calls have done. `device` may be NULL, and
     * `disowned` comes under lib/'s lock on the allocations. */
    void (*adopted)(struct gpushim__device *device, const struct gpushim__place *place);
    void (*disowned)(const void *start);
    void (*dormant)(void *start);
    void (*detached)(void *start); /* its `free` will come with no device */

    /* Optional. The program has freed this memory. Returns whether lib/ is to keep its addresses
     * from being used again for a while, and only then call `free`. If so, `*bytes` is lowered to
     * how much of the host's memory that ties up. */
    bool (*quarantine)(struct gpushim__device *device, void *memory, size_t *bytes);

    /* Optional. The device has been drained for the last time, and still has its memory. */
    void (*closing)(struct gpushim__device *device);

    /* `submit` queues a command. `vet` is optional, and refuses what that would refuse. */
    gpushim_status (*submit)(struct gpushim__stream *stream,
                             const struct gpushim__command *command);
    gpushim_status (*vet)(struct gpushim__device *device, const struct gpushim__command *command);

    /* Optional. Around the commands that a graph's launch on this stream submits. */
    void (*launching_graph)(struct gpushim__stream *stream, bool begins);

    /* Optional: a graph in the back end's own form. Without these, its commands are submitted one
     * by one. There is at least one, and none has an event. They run in order, and last until
     * `graph_close`, which may come while a launch is still queued. A launch follows the graph's
     * last one, on whichever stream. */
    gpushim_status (*graph_open)(struct gpushim__device *device,
                                 const struct gpushim__command *const *commands, size_t count,
                                 void **graph);
    gpushim_status (*graph_launch)(struct gpushim__stream *stream, void *graph);
    void (*graph_close)(struct gpushim__device *device, void *graph);

    /* Of `launch`, it uses the kernel, the block and the shared memory. */
    gpushim_status (*occupancy)(struct gpushim__device *device,
                                const struct gpushim__launch *launch,
                                struct gpushim__occupancy *occupancy);

    /* A sync or a query is of an event that has been recorded. `event_elapsed` comes after a sync
     * of both. */
    gpushim_status (*event_open)(struct gpushim__event *event);
    void (*event_close)(struct gpushim__event *event);
    gpushim_status (*event_sync)(struct gpushim__event *event);
    gpushim_status (*event_query)(struct gpushim__event *event, bool *done);
    gpushim_status (*event_elapsed)(struct gpushim__event *start, struct gpushim__event *end,
                                    double *milliseconds);
    gpushim_status (*query)(struct gpushim__stream *stream, bool *done);

    /* For a back end that does not pass a command's `stamps` itself. `stamp` puts one at the
     * stream's end, in a way that the program cannot tell. `read_stamp` gets a stream's stamps in
     * order, each until it has marked it as passed, which with `give_up` it does at once. */
    void (*stamp)(struct gpushim__stream *stream, struct gpushim__stamp *stamp);
    void (*read_stamp)(struct gpushim__stream *stream, struct gpushim__stamp *stamp, bool give_up);

    /* Optional. `find_foreign` says whether `pointer` is in device memory that someone else
     * allocated, and if so gives that allocation; it never fails. */
    void *(*native_context)(struct gpushim__device *device);
    void *(*native_stream)(struct gpushim__stream *stream);
    bool (*find_foreign)(struct gpushim__device *device, const void *pointer, uintptr_t *start,
                         size_t *bytes);

    /* Optional. Of `launch`, it uses the shape and the sizes; the thread is within them. `file` has
     * the constants, and may be NULL. */
    gpushim_status (*call_as)(struct gpushim__device *device, const struct gpushim__launch *launch,
                              const struct gpushim__file *file, gpushim_dim3 block,
                              gpushim_dim3 thread, void (*function)(void *), void *user);

    /* Wait for what is queued on one stream, or on all of a device's. On finding a fault they call
     * gpushim__poison, and return gpushim__check_health. */
    gpushim_status (*sync)(struct gpushim__stream *stream);
    gpushim_status (*drain)(struct gpushim__device *device);

    /* A kernel's code is about to be unmapped: wait for its launches and drop what refers to it.
     * Called for every open device, under lib/'s lock on the list of them, but never at exit. */
    void (*forget)(struct gpushim__device *device, const struct gpushim__kernel *kernel,
                   size_t kernel_id);
};

extern const struct gpushim__backend gpushim__emu_backend;
extern const struct gpushim__backend gpushim__cuda_backend;

/* Record and log a fault, from any thread. Only a device's first is kept. */
void gpushim__poison(struct gpushim__device *device, const char *format, ...) GPUSHIM__PRINTF(2);

/* GPUSHIM_OK, or the device's fault as this thread's failure. */
__attribute__((cold)) gpushim_status gpushim__fail_by_fault(struct gpushim__device *device);

static inline gpushim_status gpushim__check_health(struct gpushim__device *device)
{
    return device->poisoned ? gpushim__fail_by_fault(device) : GPUSHIM_OK;
}

/* Run a command's callback, which may not call the library. */
void gpushim__call_back(const struct gpushim__callback *callback, gpushim_status status);

/* Set a launch's kernel and its id, unless the kernel is NULL or past a limit. */
gpushim_status gpushim__use_kernel(struct gpushim__launch *launch, gpushim_kernel *handle,
                                   const char *call);

/* For a launch by a kernel: its stamps, from malloc, or NULL if the device has no trace. The second
 * call takes them back once the launch has run. */
struct gpushim__stamp *gpushim__trace_child(struct gpushim__device *device,
                                            const struct gpushim__command *command);
void gpushim__trace_child_ran(struct gpushim__device *device, struct gpushim__stamp *stamps);

/* A copy of a launch's arguments: an array of pointers, and after it what they point to. */
size_t gpushim__argument_bytes(const struct gpushim__kernel *kernel);
void gpushim__copy_arguments(void **room, const struct gpushim__launch *launch);

/* Refuse a launch whose static and dynamic shared memory are together too much. lib/ calls this
 * with what the kernel's descriptor says; a back end that knows better calls it again. */
gpushim_status gpushim__check_shared(const struct gpushim__launch *launch, size_t static_bytes);

/* Refuse a write to the constant `name`, of `size` bytes, that does not fit; or any, if `size` is
 * NULL because there is no such constant. */
gpushim_status gpushim__check_constant(const struct gpushim__kernel *kernel, const char *name,
                                       const size_t *size, size_t offset, size_t bytes);

/* Call `visit` for all the memory that has been adopted, under lib/'s lock on the allocations. */
void gpushim__each_adopted(void (*visit)(struct gpushim__device *, const struct gpushim__place *));

/* The same for all live memory of emulated devices but checked ones, with whether it is adopted. */
void gpushim__each_allocation(void (*visit)(const struct gpushim__place *, bool, void *),
                              void *user);

/* Refuse device->index unless it is one of `count`. */
gpushim_status gpushim__check_index(const struct gpushim__device *device, int count);

#endif
