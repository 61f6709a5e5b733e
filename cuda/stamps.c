/* The trace's stamps. The driver tells only how far apart two events are, so a stream's stamps form
 * a chain. One that is put on an idle stream has the host's time, and starts the chain afresh; that
 * keeps the two clocks together. A failure here is not the program's, and only loses a stamp. */
#include "gpu.h"

#include "lib/clock.h"

void gpushim__gpu_stamp(struct gpushim__stream *stream, struct gpushim__stamp *stamp)
{
    struct gpushim__gpu *gpu = stream->device->state;
    const struct gpushim__driver *cu = &gpu->cu;
    stamp->ns = gpushim__now_ns();
    if (!cu->cuStreamQuery || !cu->cuEventCreate || !cu->cuEventRecord || !cu->cuEventQuery ||
        !cu->cuEventElapsedTime || !cu->cuEventDestroy_v2 ||
        gpushim__gpu_enter(gpu) != CUDA_SUCCESS)
        return;

    cu_event event = NULL;
    if (cu->cuEventCreate(&event, CU_EVENT_DEFAULT) == CUDA_SUCCESS) {
        stamp->on_idle_stream = cu->cuStreamQuery(stream->state) == CUDA_SUCCESS;
        stamp->ns = gpushim__now_ns();
        if (cu->cuEventRecord(event, stream->state) == CUDA_SUCCESS)
            stamp->state = event;
        else
            gpushim__gpu_destroy_event(gpu, event);
    }
    gpushim__gpu_leave(gpu);
}

/* Needs the context. The stamp's time is no earlier than when it was put, and no later than now. */
static cu_result measure(const struct gpushim__driver *cu, const struct gpushim__stamp *earlier,
                         struct gpushim__stamp *stamp)
{
    cu_result result = cu->cuEventQuery(stamp->state);
    if (result != CUDA_SUCCESS || stamp->on_idle_stream || !earlier->state)
        return result;

    float milliseconds = 0;
    result = cu->cuEventElapsedTime(&milliseconds, earlier->state, stamp->state);
    if (result == CUDA_SUCCESS && milliseconds > 0) {
        uint64_t ns = earlier->ns + (uint64_t)((double)milliseconds * 1e6), now = gpushim__now_ns();
        if (ns > stamp->ns)
            stamp->ns = ns < now ? ns : now;
    }
    return result;
}

void gpushim__gpu_read_stamp(struct gpushim__stream *stream, struct gpushim__stamp *stamp,
                             bool give_up)
{
    struct gpushim__gpu *gpu = stream->device->state;
    struct gpushim__stamp *earlier = &stream->latest_stamp;
    bool entered = gpushim__gpu_enter(gpu) == CUDA_SUCCESS;
    cu_result result = !entered        ? CUDA_ERROR_NOT_READY
                       : !stamp->state ? CUDA_ERROR_INVALID_VALUE
                                       : measure(&gpu->cu, earlier, stamp);
    if (result != CUDA_ERROR_NOT_READY || give_up) {
        stamp->lost = result != CUDA_SUCCESS;
        stamp->passed = true;
        if (entered && stamp->state) {
            gpushim__gpu_destroy_event(gpu, earlier->state);
            earlier->state = stamp->state;
            earlier->ns = stamp->ns;
        }
    }
    if (entered)
        gpushim__gpu_leave(gpu);
}
