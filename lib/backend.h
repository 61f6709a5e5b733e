/* What lib/ asks of a back end, and all that a back end may use of lib/.
 *
 * lib/ validates first, so both back ends refuse the same input in the same words: a back end sees
 * only live objects, shapes within CUDA's limits, ranges inside their allocations and sizes above
 * zero. A slot that fails has called gpushim__fail, and leaves things as they were. Any thread may
 * call any slot, with no lock of lib/ held unless the slot says so. */
#ifndef GPUSHIM_LIB_BACKEND_H
#define GPUSHIM_LIB_BACKEND_H

#include "error.h"
#include "log.h"
#include "settings.h"

#include <gpushim/detail/abi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>

/* Users hold handles to devices and streams, never these pointers. */
struct gpushim__stream {
    struct gpushim__device *device;
    void *state; /* the back end's */

    /* The rest is lib/'s own. */
    gpushim_stream *handle;
    LIST_ENTRY(gpushim__stream) link;
};

struct gpushim__device {
    struct gpushim__settings settings;
    int index;
    void *state;          /* the back end's */
    atomic_bool poisoned; /* set for good by gpushim__poison */

    /* The rest is lib/'s own. */
    const struct gpushim__backend *backend;
    gpushim_device *handle;
    struct gpushim__stream *default_stream;
    LIST_ENTRY(gpushim__device) link;
    pthread_mutex_t lock; /* guards `streams`, and `fault` until `poisoned` is set */
    LIST_HEAD(, gpushim__stream) streams;
    char fault[GPUSHIM__MESSAGE_BYTES];
};

enum gpushim__memory_kind { GPUSHIM__DEVICE, GPUSHIM__MANAGED, GPUSHIM__PINNED };
enum { GPUSHIM__MEMORY_ALIGN = 256 };

struct gpushim__launch {
    const struct gpushim__kernel *kernel;
    size_t
        kernel_id; /* small, and the same until `forget`, after which it may be given out again */
    gpushim_dim3 grid, block;
    size_t shared_bytes;     /* dynamic */
    const void *const *args; /* the caller's, so gone once `launch` returns */
};

struct gpushim__backend {
    const char *name;

    /* `close` comes after the device is drained and its streams and memory are released. */
    gpushim_status (*open)(struct gpushim__device *device);
    void (*close)(struct gpushim__device *device);

    /* `stream_close` comes after a sync of the stream, which may have failed. */
    gpushim_status (*stream_open)(struct gpushim__stream *stream);
    void (*stream_close)(struct gpushim__stream *stream);

    /* `alloc` gives memory aligned to GPUSHIM__MEMORY_ALIGN. With GPUSHIM_ERR_NOMEM, its message
     * says only what the limit is ("the device has N bytes free"): lib/ adds the request. */
    gpushim_status (*alloc)(struct gpushim__device *device, enum gpushim__memory_kind kind,
                            size_t bytes, void **memory);
    gpushim_status (*free)(struct gpushim__device *device, enum gpushim__memory_kind kind,
                           void *memory);

    /* These queue their work. The ranges of a copy do not overlap. */
    gpushim_status (*copy)(struct gpushim__stream *stream, void *dst, const void *src,
                           size_t bytes);
    gpushim_status (*fill)(struct gpushim__stream *stream, void *dst, unsigned char byte,
                           size_t bytes);
    gpushim_status (*launch)(struct gpushim__stream *stream, const struct gpushim__launch *launch);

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
gpushim_status gpushim__check_health(struct gpushim__device *device);

/* Refuse a launch whose static and dynamic shared memory are together too much. lib/ calls this
 * with what the kernel's descriptor says; a back end that knows better calls it again. */
gpushim_status gpushim__check_shared(const struct gpushim__launch *launch, size_t static_bytes);

/* Refuse device->index unless it is one of `count`. */
gpushim_status gpushim__check_index(const struct gpushim__device *device, int count);

#endif
