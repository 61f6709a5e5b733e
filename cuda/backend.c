/* The CUDA back end's table: devices, streams and memory.
 *
 * We work in the primary context, so memory is common to us and the program's own CUDA calls. Every
 * slot pushes that context and pops it, so the program's current one is as it was. All work goes
 * through the Async calls to non-blocking streams: the blocking calls use stream 0, which has no
 * order with ours. Addresses are unified, so one call copies in any direction. */
#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static gpushim_status enter(struct gpushim__gpu *gpu)
{
    return gpushim__gpu_check(gpu, GPUSHIM__ENTER, gpushim__gpu_enter(gpu));
}

/* Leave the context, and check the call that was made in it. */
static gpushim_status leave(struct gpushim__gpu *gpu, const char *call, cu_result result)
{
    gpushim__gpu_leave(gpu);
    return gpushim__gpu_check(gpu, call, result);
}

/* The same, for calls that wait or release. */
static gpushim_status leave_release(struct gpushim__gpu *gpu, const char *call, cu_result result)
{
    gpushim__gpu_leave(gpu);
    return gpushim__gpu_check_release(gpu, call, result);
}

/* ---- Devices --------------------------------------------------------------------------------- */

static void make_title(struct gpushim__gpu *gpu)
{
    char name[64] = "", architecture[32] = "", version[48] = "";
    if (!gpu->cu.cuDeviceGetName ||
        gpu->cu.cuDeviceGetName(name, (int)sizeof name - 1, gpu->handle) != CUDA_SUCCESS)
        snprintf(name, sizeof name, "GPU %d", gpu->device->index);
    int major = gpushim__gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    if (major > 0)
        snprintf(architecture, sizeof architecture, " (sm_%d%d)", major,
                 gpushim__gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    if (gpu->cu.major > 0)
        snprintf(version, sizeof version, " on a CUDA %d.%d driver", gpu->cu.major, gpu->cu.minor);
    snprintf(gpu->title, sizeof gpu->title, "%s%s%s", name, architecture, version);
}

static gpushim_status retain_context(struct gpushim__gpu *gpu)
{
    int count = 0;
    if (gpushim__start_driver(&gpu->cu, &count) != GPUSHIM_OK ||
        gpushim__check_index(gpu->device, count) != GPUSHIM_OK ||
        gpushim__gpu_check(gpu, "cuDeviceGet",
                           gpu->cu.cuDeviceGet(&gpu->handle, gpu->device->index)) != GPUSHIM_OK)
        return gpushim_last_status();
    make_title(gpu);
    gpushim_status status =
        gpushim__gpu_check(gpu, "cuDevicePrimaryCtxRetain",
                           gpu->cu.cuDevicePrimaryCtxRetain(&gpu->context, gpu->handle));
    if (status != GPUSHIM_OK)
        return gpushim__fail(status, "cannot use %s: %s", gpu->title, gpushim_error_message());
    return GPUSHIM_OK;
}

static gpushim_status cuda_open(struct gpushim__device *device)
{
    struct gpushim__gpu *gpu = malloc(sizeof *gpu);
    if (!gpu)
        return gpushim__fail(GPUSHIM_ERR_NOMEM, "gpushim_open: out of host memory");
    *gpu = (struct gpushim__gpu){.device = device,
                                 .load_lock = PTHREAD_MUTEX_INITIALIZER,
                                 .latest_lock = PTHREAD_MUTEX_INITIALIZER};
    gpushim_status status = retain_context(gpu);
    if (status != GPUSHIM_OK) {
        free(gpu);
        return status;
    }
    gpushim__log(GPUSHIM_LOG_INFO, "cuda device %d is %s", device->index, gpu->title);
    device->state = gpu;
    return GPUSHIM_OK;
}

static void cuda_close(struct gpushim__device *device)
{
    struct gpushim__gpu *gpu = device->state;
    gpushim__gpu_forget_all(gpu);
    gpushim__gpu_note(gpu, "cuDevicePrimaryCtxRelease",
                      gpu->cu.cuDevicePrimaryCtxRelease_v2(gpu->handle));
    pthread_mutex_destroy(&gpu->load_lock);
    pthread_mutex_destroy(&gpu->latest_lock);
    free(gpu);
}

static gpushim_status cuda_drain(struct gpushim__device *device)
{
    struct gpushim__gpu *gpu = device->state;
    cu_result entered = gpushim__gpu_enter(gpu);
    if (entered != CUDA_SUCCESS)
        return gpushim__gpu_check_release(gpu, GPUSHIM__ENTER, entered);
    return leave_release(gpu, "cuCtxSynchronize", gpu->cu.cuCtxSynchronize());
}

/* ---- Streams --------------------------------------------------------------------------------- */

static gpushim_status cuda_stream_open(struct gpushim__stream *stream)
{
    struct gpushim__gpu *gpu = stream->device->state;
    if (enter(gpu) != GPUSHIM_OK)
        return gpushim_last_status();
    cu_stream handle = NULL;
    cu_result result = gpu->cu.cuStreamCreate(&handle, CU_STREAM_NON_BLOCKING);
    stream->state = handle;
    return leave(gpu, "cuStreamCreate", result);
}

static void cuda_stream_close(struct gpushim__stream *stream)
{
    struct gpushim__gpu *gpu = stream->device->state;
    if (!gpushim__gpu_try_to_enter(gpu))
        return;
    gpushim__gpu_note(gpu, "cuStreamDestroy", gpu->cu.cuStreamDestroy_v2(stream->state));
    gpushim__gpu_leave(gpu);
}

static gpushim_status cuda_sync(struct gpushim__stream *stream)
{
    struct gpushim__gpu *gpu = stream->device->state;
    cu_result entered = gpushim__gpu_enter(gpu);
    if (entered != CUDA_SUCCESS)
        return gpushim__gpu_check_release(gpu, GPUSHIM__ENTER, entered);
    return leave_release(gpu, "cuStreamSynchronize", gpu->cu.cuStreamSynchronize(stream->state));
}

/* ---- Memory ---------------------------------------------------------------------------------- */

/* Needs the context. */
static gpushim_status name_the_limit(const struct gpushim__gpu *gpu, enum gpushim__memory_kind kind)
{
    size_t free_bytes, total_bytes;
    if (kind == GPUSHIM__PINNED)
        return gpushim__fail(GPUSHIM_ERR_NOMEM,
                             "the driver cannot pin that much of the host's %zu bytes",
                             (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE));
    if (gpushim__gpu_memory(gpu, &free_bytes, &total_bytes))
        return gpushim__fail(GPUSHIM_ERR_NOMEM, "the device has %zu bytes free of %zu", free_bytes,
                             total_bytes);
    return gpushim__fail(GPUSHIM_ERR_NOMEM, "the device does not have that many bytes free");
}

static gpushim_status cuda_alloc(struct gpushim__device *device, enum gpushim__memory_kind kind,
                                 size_t bytes, void **memory)
{
    struct gpushim__gpu *gpu = device->state;
    if (enter(gpu) != GPUSHIM_OK)
        return gpushim_last_status();

    const char *call;
    cu_result result;
    cu_address address = 0;
    if (kind == GPUSHIM__PINNED) {
        call = "cuMemHostAlloc";
        result = gpu->cu.cuMemHostAlloc(memory, bytes,
                                        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    } else {
        call = kind == GPUSHIM__MANAGED ? "cuMemAllocManaged" : "cuMemAlloc";
        result = kind == GPUSHIM__MANAGED
                     ? gpu->cu.cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL)
                     : gpu->cu.cuMemAlloc_v2(&address, bytes);
        *memory = (void *)(uintptr_t)address;
    }

    /* A driver may call a size invalid if no address space could hold it. */
    bool too_large = result == CUDA_ERROR_OUT_OF_MEMORY ||
                     (result == CUDA_ERROR_INVALID_VALUE && bytes >= (size_t)1 << 40);
    gpushim_status status =
        too_large ? name_the_limit(gpu, kind) : gpushim__gpu_check(gpu, call, result);
    gpushim__gpu_leave(gpu);
    return status;
}

static gpushim_status cuda_free(struct gpushim__device *device, enum gpushim__memory_kind kind,
                                void *memory)
{
    struct gpushim__gpu *gpu = device->state;
    cu_result entered = gpushim__gpu_enter(gpu);
    if (entered != CUDA_SUCCESS)
        return gpushim__gpu_check_release(gpu, GPUSHIM__ENTER, entered);
    if (kind == GPUSHIM__PINNED)
        return leave_release(gpu, "cuMemFreeHost", gpu->cu.cuMemFreeHost(memory));
    return leave_release(gpu, "cuMemFree", gpu->cu.cuMemFree_v2((uintptr_t)memory));
}

/* ---- Work ------------------------------------------------------------------------------------ */

static gpushim_status cuda_copy(struct gpushim__stream *stream, void *dst, const void *src,
                                size_t bytes)
{
    struct gpushim__gpu *gpu = stream->device->state;
    if (enter(gpu) != GPUSHIM_OK)
        return gpushim_last_status();
    return leave(gpu, "cuMemcpyAsync",
                 gpu->cu.cuMemcpyAsync((uintptr_t)dst, (uintptr_t)src, bytes, stream->state));
}

static gpushim_status cuda_fill(struct gpushim__stream *stream, void *dst, unsigned char byte,
                                size_t bytes)
{
    struct gpushim__gpu *gpu = stream->device->state;
    if (enter(gpu) != GPUSHIM_OK)
        return gpushim_last_status();
    return leave(gpu, "cuMemsetD8Async",
                 gpu->cu.cuMemsetD8Async((uintptr_t)dst, byte, bytes, stream->state));
}

static gpushim_status cuda_launch(struct gpushim__stream *stream,
                                  const struct gpushim__launch *launch)
{
    struct gpushim__gpu *gpu = stream->device->state;
    if (enter(gpu) != GPUSHIM_OK)
        return gpushim_last_status();
    gpushim_status status = gpushim__gpu_launch(gpu, stream->state, launch);
    gpushim__gpu_leave(gpu);
    return status;
}

const struct gpushim__backend gpushim__cuda_backend = {
    .name = "cuda",
    .open = cuda_open,
    .close = cuda_close,
    .stream_open = cuda_stream_open,
    .stream_close = cuda_stream_close,
    .alloc = cuda_alloc,
    .free = cuda_free,
    .copy = cuda_copy,
    .fill = cuda_fill,
    .launch = cuda_launch,
    .sync = cuda_sync,
    .drain = cuda_drain,
    .forget = gpushim__gpu_forget,
};
