/* The variants that a file built with --default-stream per-thread calls: see GPUSHIM__ORDERED. */
#include "stream.h"

_Thread_local bool gpushim__rt_per_thread;

#define VARIANT_AS(symbol, name, params, args)                                                     \
    GPUSHIM__CUDA_API __typeof__(name) name##_per_thread __asm__(#symbol "_per_thread");           \
    cudaError_t name##_per_thread params                                                           \
    {                                                                                              \
        gpushim__rt_per_thread = true;                                                             \
        cudaError_t error = name args;                                                             \
        gpushim__rt_per_thread = false;                                                            \
        return error;                                                                              \
    }
#define VARIANT(name, params, args) VARIANT_AS(name, name, params, args)

VARIANT(cudaStreamGetId, (cudaStream_t stream, unsigned long long *id), (stream, id))
VARIANT(cudaStreamGetAttribute,
        (cudaStream_t stream, cudaStreamAttrID id, cudaStreamAttrValue *value), (stream, id, value))
VARIANT(cudaStreamSetAttribute,
        (cudaStream_t stream, cudaStreamAttrID id, const cudaStreamAttrValue *value),
        (stream, id, value))
VARIANT(cudaStreamCopyAttributes, (cudaStream_t dst, cudaStream_t src), (dst, src))
VARIANT(cudaStreamAttachMemAsync, (cudaStream_t stream, void *memory, size_t bytes, unsigned flags),
        (stream, memory, bytes, flags))
VARIANT(cudaStreamQuery, (cudaStream_t stream), (stream))
VARIANT(cudaStreamSynchronize, (cudaStream_t stream), (stream))
VARIANT(cudaStreamAddCallback,
        (cudaStream_t stream, cudaStreamCallback_t function, void *user, unsigned flags),
        (stream, function, user, flags))
VARIANT(cudaLaunchHostFunc, (cudaStream_t stream, cudaHostFn_t function, void *user),
        (stream, function, user))
VARIANT(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream), (event, stream))
VARIANT(cudaEventRecordWithFlags, (cudaEvent_t event, cudaStream_t stream, unsigned flags),
        (event, stream, flags))
VARIANT(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
        (stream, event, flags))
VARIANT(cudaMallocAsync, (void **memory, size_t bytes, cudaStream_t stream),
        (memory, bytes, stream))
VARIANT(cudaMallocFromPoolAsync,
        (void **memory, size_t bytes, cudaMemPool_t pool, cudaStream_t stream),
        (memory, bytes, pool, stream))
VARIANT(cudaFreeAsync, (void *memory, cudaStream_t stream), (memory, stream))
VARIANT_AS(cudaMemPrefetchAsync_v1, cudaMemPrefetchAsync,
           (const void *memory, size_t bytes, int device, cudaStream_t stream),
           (memory, bytes, device, stream))
VARIANT(cudaMemPrefetchAsync_v2,
        (const void *memory, size_t bytes, struct cudaMemLocation location, unsigned flags,
         cudaStream_t stream),
        (memory, bytes, location, flags, stream))
VARIANT(cudaMemcpy, (void *dst, const void *src, size_t bytes, enum cudaMemcpyKind kind),
        (dst, src, bytes, kind))
VARIANT(cudaMemcpyAsync,
        (void *dst, const void *src, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream),
        (dst, src, bytes, kind, stream))
VARIANT(cudaMemcpy2D,
        (void *dst, size_t dst_pitch, const void *src, size_t src_pitch, size_t width,
         size_t height, enum cudaMemcpyKind kind),
        (dst, dst_pitch, src, src_pitch, width, height, kind))
VARIANT(cudaMemcpy2DAsync,
        (void *dst, size_t dst_pitch, const void *src, size_t src_pitch, size_t width,
         size_t height, enum cudaMemcpyKind kind, cudaStream_t stream),
        (dst, dst_pitch, src, src_pitch, width, height, kind, stream))
VARIANT(cudaMemcpy3D, (const struct cudaMemcpy3DParms *copy), (copy))
VARIANT(cudaMemcpy3DAsync, (const struct cudaMemcpy3DParms *copy, cudaStream_t stream),
        (copy, stream))
VARIANT(cudaMemcpyPeerAsync,
        (void *dst, int dst_device, const void *src, int src_device, size_t bytes,
         cudaStream_t stream),
        (dst, dst_device, src, src_device, bytes, stream))
VARIANT(cudaMemcpy3DPeerAsync, (const struct cudaMemcpy3DPeerParms *copy, cudaStream_t stream),
        (copy, stream))
VARIANT(cudaMemcpy2DToArray,
        (cudaArray_t dst, size_t x, size_t y, const void *src, size_t pitch, size_t width,
         size_t height, enum cudaMemcpyKind kind),
        (dst, x, y, src, pitch, width, height, kind))
VARIANT(cudaMemcpy2DToArrayAsync,
        (cudaArray_t dst, size_t x, size_t y, const void *src, size_t pitch, size_t width,
         size_t height, enum cudaMemcpyKind kind, cudaStream_t stream),
        (dst, x, y, src, pitch, width, height, kind, stream))
VARIANT(cudaMemcpy2DFromArray,
        (void *dst, size_t pitch, cudaArray_const_t src, size_t x, size_t y, size_t width,
         size_t height, enum cudaMemcpyKind kind),
        (dst, pitch, src, x, y, width, height, kind))
VARIANT(cudaMemcpy2DFromArrayAsync,
        (void *dst, size_t pitch, cudaArray_const_t src, size_t x, size_t y, size_t width,
         size_t height, enum cudaMemcpyKind kind, cudaStream_t stream),
        (dst, pitch, src, x, y, width, height, kind, stream))
VARIANT(cudaMemcpyToArray,
        (cudaArray_t dst, size_t x, size_t y, const void *src, size_t bytes,
         enum cudaMemcpyKind kind),
        (dst, x, y, src, bytes, kind))
VARIANT(cudaMemcpyToArrayAsync,
        (cudaArray_t dst, size_t x, size_t y, const void *src, size_t bytes,
         enum cudaMemcpyKind kind, cudaStream_t stream),
        (dst, x, y, src, bytes, kind, stream))
VARIANT(cudaMemcpyFromArray,
        (void *dst, cudaArray_const_t src, size_t x, size_t y, size_t bytes,
         enum cudaMemcpyKind kind),
        (dst, src, x, y, bytes, kind))
VARIANT(cudaMemcpyFromArrayAsync,
        (void *dst, cudaArray_const_t src, size_t x, size_t y, size_t bytes,
         enum cudaMemcpyKind kind, cudaStream_t stream),
        (dst, src, x, y, bytes, kind, stream))
VARIANT(cudaMemcpy2DArrayToArray,
        (cudaArray_t dst, size_t dst_x, size_t dst_y, cudaArray_const_t src, size_t src_x,
         size_t src_y, size_t width, size_t height, enum cudaMemcpyKind kind),
        (dst, dst_x, dst_y, src, src_x, src_y, width, height, kind))
VARIANT(cudaMemcpyArrayToArray,
        (cudaArray_t dst, size_t dst_x, size_t dst_y, cudaArray_const_t src, size_t src_x,
         size_t src_y, size_t bytes, enum cudaMemcpyKind kind),
        (dst, dst_x, dst_y, src, src_x, src_y, bytes, kind))
VARIANT(cudaMemset, (void *dst, int byte, size_t bytes), (dst, byte, bytes))
VARIANT(cudaMemsetAsync, (void *dst, int byte, size_t bytes, cudaStream_t stream),
        (dst, byte, bytes, stream))
VARIANT(cudaMemset2D, (void *dst, size_t pitch, int byte, size_t width, size_t height),
        (dst, pitch, byte, width, height))
VARIANT(cudaMemset2DAsync,
        (void *dst, size_t pitch, int byte, size_t width, size_t height, cudaStream_t stream),
        (dst, pitch, byte, width, height, stream))
VARIANT(cudaMemset3D, (struct cudaPitchedPtr dst, int byte, struct cudaExtent extent),
        (dst, byte, extent))
VARIANT(cudaMemset3DAsync,
        (struct cudaPitchedPtr dst, int byte, struct cudaExtent extent, cudaStream_t stream),
        (dst, byte, extent, stream))
VARIANT(cudaMemcpyToSymbol,
        (const void *symbol, const void *src, size_t bytes, size_t offset,
         enum cudaMemcpyKind kind),
        (symbol, src, bytes, offset, kind))
VARIANT(cudaMemcpyFromSymbol,
        (void *dst, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
        (dst, symbol, bytes, offset, kind))
VARIANT(cudaMemcpyToSymbolAsync,
        (const void *symbol, const void *src, size_t bytes, size_t offset, enum cudaMemcpyKind kind,
         cudaStream_t stream),
        (symbol, src, bytes, offset, kind, stream))
VARIANT(cudaMemcpyFromSymbolAsync,
        (void *dst, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind,
         cudaStream_t stream),
        (dst, symbol, bytes, offset, kind, stream))
VARIANT(cudaLaunchKernel,
        (const void *kernel, dim3 grid, dim3 block, void **args, size_t shared_bytes,
         cudaStream_t stream),
        (kernel, grid, block, args, shared_bytes, stream))
VARIANT(cudaLaunchCooperativeKernel,
        (const void *kernel, dim3 grid, dim3 block, void **args, size_t shared_bytes,
         cudaStream_t stream),
        (kernel, grid, block, args, shared_bytes, stream))
VARIANT(cudaLaunchKernelExC, (const cudaLaunchConfig_t *config, const void *kernel, void **args),
        (config, kernel, args))
VARIANT(__cudaPushCallConfiguration,
        (dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream),
        (grid, block, shared_bytes, stream))
VARIANT(cudaStreamBeginCapture, (cudaStream_t stream, enum cudaStreamCaptureMode mode),
        (stream, mode))
VARIANT(cudaStreamBeginCaptureToGraph,
        (cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t *after,
         const cudaGraphEdgeData *data, size_t count, enum cudaStreamCaptureMode mode),
        (stream, graph, after, data, count, mode))
VARIANT(cudaStreamEndCapture, (cudaStream_t stream, cudaGraph_t *graph), (stream, graph))
VARIANT(cudaStreamIsCapturing, (cudaStream_t stream, enum cudaStreamCaptureStatus *status),
        (stream, status))
VARIANT_AS(cudaStreamGetCaptureInfo_v2, cudaStreamGetCaptureInfo,
           (cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id,
            cudaGraph_t *graph, const cudaGraphNode_t **after, size_t *count),
           (stream, status, id, graph, after, count))
VARIANT(cudaStreamGetCaptureInfo_v3,
        (cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id,
         cudaGraph_t *graph, const cudaGraphNode_t **after, const cudaGraphEdgeData **data,
         size_t *count),
        (stream, status, id, graph, after, data, count))
VARIANT_AS(cudaStreamUpdateCaptureDependencies_v1, cudaStreamUpdateCaptureDependencies,
           (cudaStream_t stream, cudaGraphNode_t *after, size_t count, unsigned flags),
           (stream, after, count, flags))
VARIANT(cudaStreamUpdateCaptureDependencies_v2,
        (cudaStream_t stream, cudaGraphNode_t *after, const cudaGraphEdgeData *data, size_t count,
         unsigned flags),
        (stream, after, data, count, flags))
VARIANT(cudaGraphInstantiateWithParams,
        (cudaGraphExec_t * exec, cudaGraph_t graph, cudaGraphInstantiateParams *params),
        (exec, graph, params))
VARIANT(cudaGraphUpload, (cudaGraphExec_t exec, cudaStream_t stream), (exec, stream))
VARIANT(cudaGraphLaunch, (cudaGraphExec_t exec, cudaStream_t stream), (exec, stream))
