/* libgpushim's host API: devices, streams, memory and launches.
 *
 * Calls that make something return it, or NULL. All others return a gpushim_status. After either
 * kind of failure, gpushim_last_status() and gpushim_error_message() give this thread the cause.
 * A refused call changes nothing. A NULL, closed or destroyed handle is refused with
 * GPUSHIM_ERR_INVALID. Once a kernel has faulted, every call on its device gives GPUSHIM_ERR_FAULT.
 *
 * Threads: any thread may make any call at any time, except that nothing may be using a device or
 * a stream while it is being closed or destroyed. */
#ifndef GPUSHIM_H
#define GPUSHIM_H

#include "gpushim/detail/macros.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors and logging ---------------------------------------------------------------------- */

/* The list may grow. */
typedef enum gpushim_status {
    GPUSHIM_OK = 0,
    GPUSHIM_ERR_INVALID = 1,     /* a bad argument or setting */
    GPUSHIM_ERR_NOMEM = 2,       /* out of memory, threads or handles */
    GPUSHIM_ERR_UNAVAILABLE = 3, /* no such back end or device on this machine */
    GPUSHIM_ERR_NO_CODE = 4,     /* the kernel was built without code for this device or engine */
    GPUSHIM_ERR_FAULT = 5,       /* a kernel faulted, and the device is poisoned */
    GPUSHIM_ERR_DRIVER = 6       /* the CUDA driver failed in some other way */
} gpushim_status;

/* The status of this thread's latest failure, or GPUSHIM_OK. A success does not clear it. */
GPUSHIM__API gpushim_status gpushim_last_status(void);

/* The cause of this thread's latest failure, or "". The next failure overwrites the text. */
GPUSHIM__API const char *gpushim_error_message(void);

/* The enumerator's name, such as "GPUSHIM_ERR_INVALID". */
GPUSHIM__API const char *gpushim_status_name(gpushim_status status);

typedef enum gpushim_log_level {
    GPUSHIM_LOG_ERROR = 1, /* a kernel's fault */
    GPUSHIM_LOG_WARN = 2,  /* something works less well than was asked for */
    GPUSHIM_LOG_INFO = 3,  /* what was chosen, and why */
    GPUSHIM_LOG_DEBUG = 4  /* every launch and every refused call */
} gpushim_log_level;

typedef void gpushim_log_fn(void *user, gpushim_log_level level, const char *message);

/* Send the messages that GPUSHIM_LOG lets through to `hook`; NULL restores standard error.
 * The hook is called on any thread, one call at a time, and must not call the library. */
GPUSHIM__API gpushim_status gpushim_set_log_hook(gpushim_log_fn *hook, void *user);

/* ---- Devices --------------------------------------------------------------------------------- */

typedef struct gpushim_device gpushim_device;

/* Zero picks the default for every field. */
typedef struct gpushim_options {
    const char *backend; /* "auto", "cuda" or "emu"; NULL leaves it to GPUSHIM_BACKEND */
    int index;           /* which of the back end's devices */
} gpushim_options;

/* gpushim_device *gpushim_open(const gpushim_options *options)
 * Open a device. `options` may be NULL. The GPUSHIM_* variables are read here, and only here.
 * Fails with GPUSHIM_ERR_INVALID (a mistyped setting), GPUSHIM_ERR_UNAVAILABLE,
 * GPUSHIM_ERR_NOMEM or GPUSHIM_ERR_DRIVER. */
#define gpushim_open(...) gpushim_open_sized(__VA_ARGS__, sizeof(gpushim_options))
GPUSHIM__API gpushim_device *gpushim_open_sized(const gpushim_options *options, size_t size);

/* Wait for the device's work, then release it with all its streams and memory.
 * A poisoned device is released all the same, and its fault is returned. */
GPUSHIM__API gpushim_status gpushim_close(gpushim_device *device);

/* "cuda" or "emu". This works on a poisoned device too. */
GPUSHIM__API const char *gpushim_backend_name(gpushim_device *device);

/* ---- Streams --------------------------------------------------------------------------------- */

/* An ordered, asynchronous queue of work. No stream waits for another, the default one included. */
typedef struct gpushim_stream gpushim_stream;

/* The stream that a device is born with and that lives as long. Works on a poisoned device too. */
GPUSHIM__API gpushim_stream *gpushim_default_stream(gpushim_device *device);

GPUSHIM__API gpushim_stream *gpushim_stream_create(gpushim_device *device);

/* Wait for the stream's work, then release it. The default stream is refused. */
GPUSHIM__API gpushim_status gpushim_stream_destroy(gpushim_stream *stream);

/* Wait for all that was queued on `stream` before this call. Returns a kernel's fault. */
GPUSHIM__API gpushim_status gpushim_sync(gpushim_stream *stream);

/* ---- Memory ---------------------------------------------------------------------------------- */

/* Memory is aligned to 256 and not cleared, and 0 bytes give a pointer that is not NULL.
 * Each allocator fails with GPUSHIM_ERR_NOMEM. */

/* Memory for kernels. The host reaches it through gpushim_copy. */
GPUSHIM__API void *gpushim_alloc(gpushim_device *device, size_t bytes);

/* Memory that kernels and the host both address, and that moves to whichever uses it. */
GPUSHIM__API void *gpushim_alloc_managed(gpushim_device *device, size_t bytes);

/* Host memory that the device can address, and copy from without holding up the caller. */
GPUSHIM__API void *gpushim_alloc_pinned(gpushim_device *device, size_t bytes);

/* Wait for the work on all of the device's streams, then free memory of any of the three kinds.
 * NULL is accepted. Anything else that is not a live allocation of this device is refused. */
GPUSHIM__API gpushim_status gpushim_free(gpushim_device *device, void *memory);

/* Queue a copy after all that is on `stream` already. Either side may be host or device memory,
 * and both must live until the stream has passed it.
 * Refuses a range that leaves its allocation, and ranges that overlap in part. */
GPUSHIM__API gpushim_status gpushim_copy_async(gpushim_stream *stream, void *dst, const void *src,
                                               size_t bytes);

/* gpushim_copy_async, then gpushim_sync. */
GPUSHIM__API gpushim_status gpushim_copy(gpushim_stream *stream, void *dst, const void *src,
                                         size_t bytes);

/* Queue memset(dst, byte, bytes). The range must lie within one allocation. */
GPUSHIM__API gpushim_status gpushim_fill(gpushim_stream *stream, void *dst, int byte, size_t bytes);

/* ---- Launches -------------------------------------------------------------------------------- */

/* Set `grid` or `threads`, not both. A y or z of 0 means 1; an x of 0 in both launches nothing. */
typedef struct gpushim_config {
    size_t grid[3];      /* in blocks */
    size_t threads[3];   /* in threads, rounded up to whole blocks */
    size_t block[3];     /* left out: 256, 32 x 8 or 32 x 4 x 2, by the last axis longer than 1 */
    size_t shared_bytes; /* for gpushim_dynamic_shared() */
} gpushim_config;

/* GPUSHIM_DIM(x[, y[, z]]) initialises `grid` or `threads` so that a 0 on any axis launches
 * nothing. It is constant if its arguments are, and evaluates y and z twice. */
#define GPUSHIM_DIM(...) GPUSHIM__DIM(__VA_ARGS__, 1, 1, 1)

/* gpushim_status gpushim_launch(kernel, gpushim_stream *stream, const gpushim_config *config, ...)
 * Queue a kernel. Its arguments are converted as in a call, and copied before this returns.
 * Fails with GPUSHIM_ERR_INVALID (a shape or shared memory past CUDA's limits) or
 * GPUSHIM_ERR_NO_CODE. A fault while it runs surfaces at the next sync. */
#define gpushim_launch(kernel, ...)                                                                \
    GPUSHIM__STRICT_CALL(                                                                          \
        GPUSHIM__CAT(gpushim__launch_, kernel)(sizeof(gpushim_config), __VA_ARGS__))

#ifdef __cplusplus
}
#endif

#endif
