/* An open GPU, and what the files of cuda/ share. */
#ifndef GPUSHIM_CUDA_GPU_H
#define GPUSHIM_CUDA_GPU_H

#include "driver.h"
#include "lib/backend.h"

struct gpushim__gpu {
    struct gpushim__driver cu;
    struct gpushim__device *device;
    cu_device handle;
    cu_context context; /* the primary one, which the program's own CUDA calls may share */
    char title[144];    /* such as "NVIDIA H100 (sm_90) on a CUDA 13.0 driver" */

    /* kernels.c. The lock guards both, but a launch reads `functions` without it. */
    pthread_mutex_t load_lock;
    _Atomic(struct gpushim__function_table *) functions;
    LIST_HEAD(, gpushim__module) modules;

    /* The name of the kernel launched last, which is all that we can say of who faulted. It points
     * into the kernel's own module, and whoever holds the lock keeps that from being unmapped. */
    pthread_mutex_t latest_lock;
    _Atomic(const char *) latest;
};

/* ---- context.c ------------------------------------------------------------------------------- */

/* Turn a result into this thread's failure, or into GPUSHIM_OK. A sticky one poisons the device. */
gpushim_status gpushim__gpu_check(struct gpushim__gpu *gpu, const char *call, cu_result result);

/* The same, for a call that waits or releases. A program may make those from an exit handler, when
 * the driver has shut down, and then nothing is left to wait for or to release. */
gpushim_status gpushim__gpu_check_release(struct gpushim__gpu *gpu, const char *call,
                                          cu_result result);

/* For a call whose failure cannot be returned: it is logged, and this thread's failure is kept. */
void gpushim__gpu_note(struct gpushim__gpu *gpu, const char *call, cu_result result);

/* Put our context on top of this thread's stack, and take it off again. */
#define GPUSHIM__ENTER "cuCtxPushCurrent"
cu_result gpushim__gpu_enter(struct gpushim__gpu *gpu);
bool gpushim__gpu_try_to_enter(struct gpushim__gpu *gpu); /* notes a failure */
void gpushim__gpu_leave(struct gpushim__gpu *gpu);

/* A device attribute, or 0 if the driver does not tell. */
int gpushim__gpu_attribute(const struct gpushim__gpu *gpu, cu_enum attribute);

/* Needs the context. False if the driver does not tell. */
bool gpushim__gpu_memory(const struct gpushim__gpu *gpu, size_t *free_bytes, size_t *total_bytes);

/* ---- kernels.c ------------------------------------------------------------------------------- */

/* Needs the context. */
gpushim_status gpushim__gpu_launch(struct gpushim__gpu *gpu, cu_stream stream,
                                   const struct gpushim__launch *launch);

/* Drop one kernel, after waiting for its launches; or all, of a drained device. */
void gpushim__gpu_forget(struct gpushim__device *device, const struct gpushim__kernel *kernel,
                         size_t kernel_id);
void gpushim__gpu_forget_all(struct gpushim__gpu *gpu);

/* ---- stack.c --------------------------------------------------------------------------------- */

/* Needs the context. Make room for a kernel that recurses below `fixed_bytes` of known frames. */
gpushim_status gpushim__gpu_grow_stacks(struct gpushim__gpu *gpu, size_t fixed_bytes);

#endif
