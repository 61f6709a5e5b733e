/* One description of a piece of work, which a call on a stream and a node of a graph share. A call
 * fills it in, has it checked, and submits it. */
#ifndef GPUSHIM_COMPAT_WORK_H
#define GPUSHIM_COMPAT_WORK_H

#include "stream.h"

struct launch {
    const void *stub;
    struct kernel *kernel; /* as of the last check, since it may be unloaded */
    dim3 grid, block;
    size_t shared_bytes;
    void **args, **extra; /* the second is a node's other way to give them */
    struct attributes attributes;
    struct arguments *own; /* in a node, what those two point into */

    /* A library's routine stands for its kernels. Only `attributes` and `own` then count. */
    const struct gpushim__routine *routine;
};

struct memory_work {
    struct cudaMemAllocNodeParamsV2 *wanted; /* by an allocation, whose address is put there */
    void *start;
    struct graph_memory *own; /* in a node */
};

struct work {
    enum cudaGraphNodeType type;
    struct context *context; /* that does it */

    bool reads_at_once; /* it is a copy whose source the program may change when the call returns */
    struct {
        int to, from;
    } homes; /* in a node that copies or fills: the memory's device, or cudaCpuDeviceId */

    union {
        struct launch launch;
        struct cudaMemcpy3DParms copy;
        struct cudaMemsetParamsV2 fill;
        struct cudaHostNodeParamsV2 host;
        cudaEvent_t event;
        struct memory_work memory;
        struct {
            cudaGraph_t handle;
            bool moved;
            struct graph *graph; /* in a node */
        } child;
    };
};

static inline bool is_memory_work(const struct work *work)
{
    return work->type == cudaGraphNodeTypeMemAlloc || work->type == cudaGraphNodeTypeMemFree;
}

/* ---- work.c ---------------------------------------------------------------------------------- */

/* Capture work that has been checked, if the stream is being captured, and otherwise queue it. */
cudaError_t gpushim__rt_submit(struct stream *stream, const struct work *work, const char *call);

/* Give it to libgpushim, which runs it or saves it in a graph. */
gpushim_status gpushim__rt_queue_work(gpushim_stream *queue, const struct work *work);

/* ---- Each type's own file -------------------------------------------------------------------- */

bool gpushim__rt_check_launch(struct work *work, const char *call); /* which finds the kernel */
bool gpushim__rt_check_copy(const struct work *work, const char *call);
bool gpushim__rt_check_fill(const struct work *work, const char *call);

gpushim_status gpushim__rt_queue_launch(gpushim_stream *queue, const struct work *work);
gpushim_status gpushim__rt_queue_copy(gpushim_stream *queue, const struct work *work);
gpushim_status gpushim__rt_queue_host(gpushim_stream *queue, const struct work *work);

/* copy.c: a call's copy, from its checks to its wait. */
enum when { BLOCKING, ASYNC };
cudaError_t gpushim__rt_copy_box(struct cudaMemcpy3DParms copy, cudaStream_t handle, enum when when,
                                 const char *call);

/* copy.c: whether a direction suits a copy with `what` on the device. `usual` is the one that has
 * the other side on the host. */
bool gpushim__rt_check_direction(enum cudaMemcpyKind kind, enum cudaMemcpyKind usual,
                                 const char *what, const char *call);

/* copy.c and symbol_copy.c: the flat copies, as boxes. */
struct cudaMemcpy3DParms gpushim__rt_range(void *dst, const void *src, size_t bytes,
                                           enum cudaMemcpyKind kind);
bool gpushim__rt_to_symbol(struct cudaMemcpy3DParms *copy, const void *symbol, const void *src,
                           size_t bytes, size_t offset, enum cudaMemcpyKind kind, const char *call);
bool gpushim__rt_from_symbol(struct cudaMemcpy3DParms *copy, void *dst, const void *symbol,
                             size_t bytes, size_t offset, enum cudaMemcpyKind kind,
                             const char *call);

#endif
