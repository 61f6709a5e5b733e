/* The emulator as a back end. Every kind of memory is the host's, and a stream is a pool's queue.
 */
#include "engine.h"
#include "task.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

struct emulator {
    struct gpushim__pool *pool;
    struct gpushim__engine_log log;
};

static struct emulator *emulator_of(const struct gpushim__device *device)
{
    return device->state;
}

static gpushim_status out_of_memory(void)
{
    return gpushim__fail(GPUSHIM_ERR_NOMEM, "out of host memory");
}

static gpushim_status emu_open(struct gpushim__device *device)
{
    gpushim_status status = gpushim__check_index(device, 1);
    if (status != GPUSHIM_OK)
        return status;

    struct emulator *emulator = malloc(sizeof *emulator);
    if (!emulator)
        return out_of_memory();
    *emulator = (struct emulator){.pool = gpushim__pool_create(device),
                                  .log.lock = PTHREAD_MUTEX_INITIALIZER};
    if (!emulator->pool) {
        free(emulator);
        return GPUSHIM_ERR_NOMEM;
    }
    device->state = emulator;
    return GPUSHIM_OK;
}

static void emu_close(struct gpushim__device *device)
{
    struct emulator *emulator = emulator_of(device);
    gpushim__pool_destroy(emulator->pool);
    pthread_mutex_destroy(&emulator->log.lock);
    free(emulator->log.said);
    free(emulator);
}

static gpushim_status emu_stream_open(struct gpushim__stream *stream)
{
    stream->state = calloc(1, sizeof(struct gpushim__queue));
    return stream->state ? GPUSHIM_OK : out_of_memory();
}

static void emu_stream_close(struct gpushim__stream *stream)
{
    free(stream->state);
}

static gpushim_status emu_alloc(struct gpushim__device *device, enum gpushim__memory_kind kind,
                                size_t bytes, void **memory)
{
    enum { HUGE_PAGE = 2 * 1024 * 1024 };
    (void)device, (void)kind;
    bool large = bytes / 2 >= HUGE_PAGE;

    /* Linux may promise more than it has, and then kill the process that takes it at its word. */
    struct sysinfo host;
    if (large && sysinfo(&host) == 0 && bytes / host.mem_unit > host.totalram + host.totalswap)
        return gpushim__fail(GPUSHIM_ERR_NOMEM, "the host has %zu bytes in all",
                             (size_t)(host.totalram + host.totalswap) * host.mem_unit);
    if (posix_memalign(memory, large ? HUGE_PAGE : GPUSHIM__MEMORY_ALIGN, bytes) != 0)
        return gpushim__fail(GPUSHIM_ERR_NOMEM, "the host will give this process no more");

    /* Kernels stride through large buffers, which would otherwise miss the TLB at every step. */
    if (large)
        madvise(*memory, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return GPUSHIM_OK;
}

static gpushim_status emu_free(struct gpushim__device *device, enum gpushim__memory_kind kind,
                               void *memory)
{
    (void)device, (void)kind;
    free(memory);
    return GPUSHIM_OK;
}

static gpushim_status submit(struct gpushim__stream *stream, struct gpushim__task *task)
{
    if (!task)
        return out_of_memory();
    gpushim__pool_submit(emulator_of(stream->device)->pool, stream->state, task);
    return GPUSHIM_OK;
}

static gpushim_status emu_copy(struct gpushim__stream *stream, void *dst, const void *src,
                               size_t bytes)
{
    return submit(stream, gpushim__copy_task(dst, src, bytes));
}

static gpushim_status emu_fill(struct gpushim__stream *stream, void *dst, unsigned char byte,
                               size_t bytes)
{
    return submit(stream, gpushim__fill_task(dst, byte, bytes));
}

static gpushim_status emu_launch(struct gpushim__stream *stream,
                                 const struct gpushim__launch *launch)
{
    struct gpushim__device *device = stream->device;
    struct gpushim__plan plan;
    gpushim_status status =
        gpushim__plan_launch(launch, device->settings.engine, &emulator_of(device)->log, &plan);
    return status == GPUSHIM_OK ? submit(stream, gpushim__launch_task(device, launch, &plan))
                                : status;
}

static gpushim_status emu_sync(struct gpushim__stream *stream)
{
    gpushim__pool_wait(emulator_of(stream->device)->pool, stream->state);
    return gpushim__check_health(stream->device);
}

static gpushim_status emu_drain(struct gpushim__device *device)
{
    gpushim__pool_wait(emulator_of(device)->pool, NULL);
    return gpushim__check_health(device);
}

static void emu_forget(struct gpushim__device *device, const struct gpushim__kernel *kernel,
                       size_t kernel_id)
{
    (void)kernel;
    gpushim__pool_wait(emulator_of(device)->pool, NULL);
    gpushim__engine_log_forget(&emulator_of(device)->log, kernel_id);
}

const struct gpushim__backend gpushim__emu_backend = {
    .name = "emu",
    .open = emu_open,
    .close = emu_close,
    .stream_open = emu_stream_open,
    .stream_close = emu_stream_close,
    .alloc = emu_alloc,
    .free = emu_free,
    .copy = emu_copy,
    .fill = emu_fill,
    .launch = emu_launch,
    .sync = emu_sync,
    .drain = emu_drain,
    .forget = emu_forget,
};
