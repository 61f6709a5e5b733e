/* The CUDA runtime API on libgpushim's emulator, for C and C++. Calls mean what CUDA's
 * documentation says; docs/cuda.md has the differences. Any thread may make any call. */
#ifndef __CUDA_RUNTIME_API_H__
#define __CUDA_RUNTIME_API_H__

#include "driver_types.h"
#include "gpushim_cuda/unsupported.h"

#define CUDART_VERSION 12080

#define GPUSHIM__CUDA_API __attribute__((visibility("default")))

/* The checker finds a call's line by its return address, so each keeps one of its own. */
#ifdef __has_attribute
#if __has_attribute(__not_tail_called__) && __has_attribute(__nomerge__)
#define GPUSHIM__CALL                                                                              \
    GPUSHIM__CUDA_API __attribute__((__not_tail_called__, __nomerge__)) cudaError_t
#endif
#endif
#ifndef GPUSHIM__CALL
#define GPUSHIM__CALL GPUSHIM__CUDA_API cudaError_t
#endif

#ifdef __cplusplus
#define GPUSHIM__OR(value) = value
#else
#define GPUSHIM__OR(value)
#endif
#define GPUSHIM__STREAM cudaStream_t stream GPUSHIM__OR(0)

/* A call that can use stream 0. Each file chooses what that is, so the call has a second symbol,
 * for a per-thread default stream (PTDS). */
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define GPUSHIM__PTDS "_per_thread"
#else
#define GPUSHIM__PTDS ""
#endif
#define GPUSHIM__ORDERED(name, ...) GPUSHIM__CALL name(__VA_ARGS__) __asm__(#name GPUSHIM__PTDS)

/* Kernels can make such a call too: see gpushim_cuda/device_runtime.h. */
#define GPUSHIM__BOTH __host__ __device__

/* Some calls mean different things under one symbol in different toolkits, and an object does not
 * say which it was built with: cudaGetDeviceProperties, for one. docs/cuda.md lists them.
 * The library has no such symbols, so that such an object fails to link. Ours have a suffix. */

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors and versions --------------------------------------------------------------------- */

GPUSHIM__BOTH GPUSHIM__CALL cudaGetLastError(void);
GPUSHIM__BOTH GPUSHIM__CALL cudaPeekAtLastError(void);
GPUSHIM__BOTH GPUSHIM__CUDA_API const char *cudaGetErrorName(cudaError_t error);
GPUSHIM__BOTH GPUSHIM__CUDA_API const char *cudaGetErrorString(cudaError_t error);
GPUSHIM__CALL cudaDriverGetVersion(int *version);
GPUSHIM__BOTH GPUSHIM__CALL cudaRuntimeGetVersion(int *version);

/* ---- Devices --------------------------------------------------------------------------------- */

GPUSHIM__BOTH GPUSHIM__CALL cudaGetDeviceCount(int *count);
GPUSHIM__BOTH GPUSHIM__CALL cudaGetDevice(int *device);
GPUSHIM__CALL cudaSetDevice(int device);
GPUSHIM__CALL cudaInitDevice(int device, unsigned device_flags, unsigned flags);
GPUSHIM__CALL cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted);
GPUSHIM__CALL cudaGetDeviceProperties(struct cudaDeviceProp *properties,
                                      int device) __asm__("cudaGetDeviceProperties_v13");
GPUSHIM__BOTH GPUSHIM__CALL cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute,
                                                   int device);
GPUSHIM__CALL cudaDeviceGetPCIBusId(char *text, int room, int device);
GPUSHIM__CALL cudaDeviceGetByPCIBusId(int *device, const char *text);
GPUSHIM__CALL cudaDeviceSynchronize(void);
GPUSHIM__CALL cudaDeviceReset(void);

GPUSHIM__CALL cudaGetDeviceFlags(unsigned *flags);
GPUSHIM__CALL cudaSetDeviceFlags(unsigned flags);
GPUSHIM__BOTH GPUSHIM__CALL cudaDeviceGetLimit(size_t *value, enum cudaLimit limit);
GPUSHIM__CALL cudaDeviceSetLimit(enum cudaLimit limit, size_t value);
GPUSHIM__BOTH GPUSHIM__CALL cudaDeviceGetCacheConfig(enum cudaFuncCache *config);
GPUSHIM__CALL cudaDeviceSetCacheConfig(enum cudaFuncCache config);
GPUSHIM__BOTH GPUSHIM__CALL cudaDeviceGetSharedMemConfig(enum cudaSharedMemConfig *config);
GPUSHIM__CALL cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig config);

GPUSHIM__CALL cudaDeviceCanAccessPeer(int *can, int device, int peer);
GPUSHIM__CALL cudaDeviceEnablePeerAccess(int peer, unsigned flags);
GPUSHIM__CALL cudaDeviceDisablePeerAccess(int peer);
GPUSHIM__CALL cudaDeviceGetP2PAttribute(int *value, enum cudaDeviceP2PAttr attribute, int device,
                                        int peer);

/* Older names. */
#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadExit cudaDeviceReset
#define cudaThreadGetLimit cudaDeviceGetLimit
#define cudaThreadSetLimit cudaDeviceSetLimit
#define cudaThreadGetCacheConfig cudaDeviceGetCacheConfig
#define cudaThreadSetCacheConfig cudaDeviceSetCacheConfig

/* ---- Streams --------------------------------------------------------------------------------- */

GPUSHIM__CALL cudaStreamCreate(cudaStream_t *stream);
GPUSHIM__BOTH GPUSHIM__CALL cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
GPUSHIM__CALL cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority);
GPUSHIM__BOTH GPUSHIM__CALL cudaStreamDestroy(cudaStream_t stream);
GPUSHIM__CALL cudaDeviceGetStreamPriorityRange(int *least, int *greatest);
GPUSHIM__CALL cudaStreamGetFlags(cudaStream_t stream, unsigned *flags);
GPUSHIM__CALL cudaStreamGetPriority(cudaStream_t stream, int *priority);
GPUSHIM__CALL cudaStreamGetDevice(cudaStream_t stream, int *device);
GPUSHIM__ORDERED(cudaStreamGetId, cudaStream_t stream, unsigned long long *id);
GPUSHIM__ORDERED(cudaStreamGetAttribute, cudaStream_t stream, cudaStreamAttrID id,
                 cudaStreamAttrValue *value);
GPUSHIM__ORDERED(cudaStreamSetAttribute, cudaStream_t stream, cudaStreamAttrID id,
                 const cudaStreamAttrValue *value);
GPUSHIM__ORDERED(cudaStreamCopyAttributes, cudaStream_t dst, cudaStream_t src);
GPUSHIM__CALL cudaCtxResetPersistingL2Cache(void);
GPUSHIM__ORDERED(cudaStreamQuery, cudaStream_t stream);
GPUSHIM__ORDERED(cudaStreamSynchronize, cudaStream_t stream);
GPUSHIM__ORDERED(cudaStreamAddCallback, cudaStream_t stream, cudaStreamCallback_t function,
                 void *user, unsigned flags);
GPUSHIM__ORDERED(cudaLaunchHostFunc, cudaStream_t stream, cudaHostFn_t function, void *user);

/* ---- Events ---------------------------------------------------------------------------------- */

GPUSHIM__CALL cudaEventCreate(cudaEvent_t *event);
GPUSHIM__BOTH GPUSHIM__CALL cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
GPUSHIM__BOTH GPUSHIM__CALL cudaEventDestroy(cudaEvent_t event);
GPUSHIM__CALL cudaEventQuery(cudaEvent_t event);
GPUSHIM__CALL cudaEventSynchronize(cudaEvent_t event);
GPUSHIM__CALL cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end);
GPUSHIM__BOTH GPUSHIM__ORDERED(cudaEventRecord, cudaEvent_t event, GPUSHIM__STREAM);
GPUSHIM__BOTH GPUSHIM__ORDERED(cudaEventRecordWithFlags, cudaEvent_t event, GPUSHIM__STREAM,
                               unsigned flags GPUSHIM__OR(0));
GPUSHIM__BOTH GPUSHIM__ORDERED(cudaStreamWaitEvent, cudaStream_t stream, cudaEvent_t event,
                               unsigned flags GPUSHIM__OR(0));

/* ---- Memory ---------------------------------------------------------------------------------- */

GPUSHIM__BOTH GPUSHIM__CALL cudaMalloc(void **memory, size_t bytes);
GPUSHIM__CALL cudaMallocPitch(void **memory, size_t *pitch, size_t width, size_t height);
GPUSHIM__CALL cudaMalloc3D(struct cudaPitchedPtr *memory, struct cudaExtent extent);
GPUSHIM__CALL cudaMallocManaged(void **memory, size_t bytes,
                                unsigned flags GPUSHIM__OR(cudaMemAttachGlobal));
GPUSHIM__BOTH GPUSHIM__CALL cudaFree(void *memory);
GPUSHIM__ORDERED(cudaMallocAsync, void **memory, size_t bytes, cudaStream_t stream);
GPUSHIM__ORDERED(cudaMallocFromPoolAsync, void **memory, size_t bytes, cudaMemPool_t pool,
                 cudaStream_t stream);
GPUSHIM__ORDERED(cudaFreeAsync, void *memory, cudaStream_t stream);
GPUSHIM__CALL cudaMemGetInfo(size_t *available, size_t *total);
GPUSHIM__CALL cudaPointerGetAttributes(struct cudaPointerAttributes *attributes,
                                       const void *pointer);

GPUSHIM__CALL cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties);
GPUSHIM__CALL cudaMemPoolDestroy(cudaMemPool_t pool);
GPUSHIM__CALL cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device);
GPUSHIM__CALL cudaDeviceGetMemPool(cudaMemPool_t *pool, int device);
GPUSHIM__CALL cudaDeviceSetMemPool(int device, cudaMemPool_t pool);
GPUSHIM__CALL cudaMemGetDefaultMemPool(cudaMemPool_t *pool, struct cudaMemLocation *location,
                                       enum cudaMemAllocationType type);
GPUSHIM__CALL cudaMemGetMemPool(cudaMemPool_t *pool, struct cudaMemLocation *location,
                                enum cudaMemAllocationType type);
GPUSHIM__CALL cudaMemSetMemPool(struct cudaMemLocation *location, enum cudaMemAllocationType type,
                                cudaMemPool_t pool);
GPUSHIM__CALL cudaMemPoolGetAccess(enum cudaMemAccessFlags *flags, cudaMemPool_t pool,
                                   struct cudaMemLocation *location);
GPUSHIM__CALL cudaMemPoolSetAccess(cudaMemPool_t pool, const struct cudaMemAccessDesc *accesses,
                                   size_t count);
GPUSHIM__CALL cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute,
                                      void *value);
GPUSHIM__CALL cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute,
                                      void *value);
GPUSHIM__CALL cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept_bytes);

GPUSHIM__CALL cudaMallocHost(void **memory, size_t bytes);
GPUSHIM__CALL cudaHostAlloc(void **memory, size_t bytes, unsigned flags);
GPUSHIM__CALL cudaFreeHost(void *memory);
GPUSHIM__CALL cudaHostRegister(void *memory, size_t bytes, unsigned flags);
GPUSHIM__CALL cudaHostUnregister(void *memory);
GPUSHIM__CALL cudaHostGetDevicePointer(void **mapped, void *host, unsigned flags);
GPUSHIM__CALL cudaHostGetFlags(unsigned *flags, void *host);

/* These two are what the plain names mean in CUDA 13. */
GPUSHIM__ORDERED(cudaMemPrefetchAsync_v2, const void *memory, size_t bytes,
                 struct cudaMemLocation location, unsigned flags, GPUSHIM__STREAM);
GPUSHIM__CALL cudaMemAdvise_v2(const void *memory, size_t bytes, enum cudaMemoryAdvise advice,
                               struct cudaMemLocation location);
GPUSHIM__CALL
cudaMemPrefetchAsync(const void *memory, size_t bytes, int device,
                     GPUSHIM__STREAM) __asm__("cudaMemPrefetchAsync_v1" GPUSHIM__PTDS);
GPUSHIM__CALL cudaMemAdvise(const void *memory, size_t bytes, enum cudaMemoryAdvise advice,
                            int device) __asm__("cudaMemAdvise_v1");
GPUSHIM__ORDERED(cudaStreamAttachMemAsync, cudaStream_t stream, void *memory,
                 size_t bytes GPUSHIM__OR(0), unsigned flags GPUSHIM__OR(cudaMemAttachSingle));
GPUSHIM__CALL cudaMemRangeGetAttribute(void *data, size_t size,
                                       enum cudaMemRangeAttribute attribute, const void *memory,
                                       size_t bytes);
GPUSHIM__CALL cudaMemRangeGetAttributes(void **data, size_t *sizes,
                                        enum cudaMemRangeAttribute *attributes, size_t count,
                                        const void *memory, size_t bytes);

/* ---- Copies and fills ------------------------------------------------------------------------ */

GPUSHIM__ORDERED(cudaMemcpy, void *dst, const void *src, size_t bytes, enum cudaMemcpyKind kind);
GPUSHIM__BOTH GPUSHIM__ORDERED(cudaMemcpyAsync, void *dst, const void *src, size_t bytes,
                               enum cudaMemcpyKind kind, GPUSHIM__STREAM);
GPUSHIM__ORDERED(cudaMemcpy2D, void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
                 size_t width, size_t height, enum cudaMemcpyKind kind);
GPUSHIM__BOTH GPUSHIM__ORDERED(cudaMemcpy2DAsync, void *dst, size_t dst_pitch, const void *src,
                               size_t src_pitch, size_t width, size_t height,
                               enum cudaMemcpyKind kind, GPUSHIM__STREAM);
GPUSHIM__ORDERED(cudaMemcpy3D, const struct cudaMemcpy3DParms *copy);
GPUSHIM__BOTH GPUSHIM__ORDERED(cudaMemcpy3DAsync, const struct cudaMemcpy3DParms *copy,
                               GPUSHIM__STREAM);
GPUSHIM__CALL cudaMemcpyPeer(void *dst, int dst_device, const void *src, int src_device,
                             size_t bytes);
GPUSHIM__ORDERED(cudaMemcpyPeerAsync, void *dst, int dst_device, const void *src, int src_device,
                 size_t bytes, GPUSHIM__STREAM);
GPUSHIM__CALL cudaMemcpy3DPeer(const struct cudaMemcpy3DPeerParms *copy);
GPUSHIM__ORDERED(cudaMemcpy3DPeerAsync, const struct cudaMemcpy3DPeerParms *copy, GPUSHIM__STREAM);

GPUSHIM__ORDERED(cudaMemset, void *dst, int byte, size_t bytes);
GPUSHIM__BOTH GPUSHIM__ORDERED(cudaMemsetAsync, void *dst, int byte, size_t bytes, GPUSHIM__STREAM);
GPUSHIM__ORDERED(cudaMemset2D, void *dst, size_t pitch, int byte, size_t width, size_t height);
GPUSHIM__BOTH GPUSHIM__ORDERED(cudaMemset2DAsync, void *dst, size_t pitch, int byte, size_t width,
                               size_t height, GPUSHIM__STREAM);
GPUSHIM__ORDERED(cudaMemset3D, struct cudaPitchedPtr dst, int byte, struct cudaExtent extent);
GPUSHIM__BOTH GPUSHIM__ORDERED(cudaMemset3DAsync, struct cudaPitchedPtr dst, int byte,
                               struct cudaExtent extent, GPUSHIM__STREAM);

/* ---- Variables of device code ---------------------------------------------------------------- */

GPUSHIM__CALL cudaGetSymbolAddress(void **address, const void *symbol);
GPUSHIM__CALL cudaGetSymbolSize(size_t *bytes, const void *symbol);
GPUSHIM__ORDERED(cudaMemcpyToSymbol, const void *symbol, const void *src, size_t bytes,
                 size_t offset GPUSHIM__OR(0),
                 enum cudaMemcpyKind kind GPUSHIM__OR(cudaMemcpyHostToDevice));
GPUSHIM__ORDERED(cudaMemcpyFromSymbol, void *dst, const void *symbol, size_t bytes,
                 size_t offset GPUSHIM__OR(0),
                 enum cudaMemcpyKind kind GPUSHIM__OR(cudaMemcpyDeviceToHost));
GPUSHIM__ORDERED(cudaMemcpyToSymbolAsync, const void *symbol, const void *src, size_t bytes,
                 size_t offset, enum cudaMemcpyKind kind, GPUSHIM__STREAM);
GPUSHIM__ORDERED(cudaMemcpyFromSymbolAsync, void *dst, const void *symbol, size_t bytes,
                 size_t offset, enum cudaMemcpyKind kind, GPUSHIM__STREAM);

/* ---- Kernels --------------------------------------------------------------------------------- */

GPUSHIM__ORDERED(cudaLaunchKernel, const void *kernel, dim3 grid, dim3 block, void **args,
                 size_t shared_bytes, cudaStream_t stream);
GPUSHIM__ORDERED(cudaLaunchCooperativeKernel, const void *kernel, dim3 grid, dim3 block,
                 void **args, size_t shared_bytes, cudaStream_t stream);
GPUSHIM__ORDERED(cudaLaunchKernelExC, const cudaLaunchConfig_t *config, const void *kernel,
                 void **args);

/* What the compiler makes of <<<...>>>: see gpushim_cuda/module.h. */
GPUSHIM__BOTH GPUSHIM__ORDERED(__cudaPushCallConfiguration, dim3 grid, dim3 block,
                               size_t shared_bytes GPUSHIM__OR(0), GPUSHIM__STREAM);
GPUSHIM__CALL __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                         void *stream);

GPUSHIM__BOTH GPUSHIM__CALL cudaFuncGetAttributes(struct cudaFuncAttributes *attributes,
                                                  const void *kernel);
GPUSHIM__CALL cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int value);
GPUSHIM__CALL cudaFuncSetCacheConfig(const void *kernel, enum cudaFuncCache config);
GPUSHIM__CALL cudaFuncSetSharedMemConfig(const void *kernel, enum cudaSharedMemConfig config);
GPUSHIM__CALL cudaFuncGetName(const char **name, const void *kernel);

GPUSHIM__BOTH GPUSHIM__CALL cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks,
                                                                          const void *kernel,
                                                                          int threads,
                                                                          size_t shared_bytes);
GPUSHIM__BOTH GPUSHIM__CALL cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, const void *kernel, int threads, size_t shared_bytes, unsigned flags);
GPUSHIM__CALL cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared_bytes, const void *kernel,
                                                        int blocks, int threads);

/* For cudaOccupancyMaxPotentialBlockSize and its kin. */
GPUSHIM__BOTH GPUSHIM__CALL gpushim__cuda_best_block(int *blocks, int *threads, const void *kernel,
                                                     size_t (*shared_bytes)(void *user,
                                                                            int threads),
                                                     void *user, int limit, unsigned flags);

/* ---- Arrays ---------------------------------------------------------------------------------- */

GPUSHIM__CUDA_API struct cudaChannelFormatDesc
cudaCreateChannelDesc(int x, int y, int z, int w, enum cudaChannelFormatKind kind);
GPUSHIM__CALL cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format,
                              size_t width, size_t height GPUSHIM__OR(0),
                              unsigned flags GPUSHIM__OR(0));
GPUSHIM__CALL cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format,
                                struct cudaExtent extent, unsigned flags GPUSHIM__OR(0));
GPUSHIM__CALL cudaFreeArray(cudaArray_t array);
GPUSHIM__CALL cudaArrayGetInfo(struct cudaChannelFormatDesc *format, struct cudaExtent *extent,
                               unsigned *flags, cudaArray_t array);
GPUSHIM__CALL cudaGetChannelDesc(struct cudaChannelFormatDesc *format, cudaArray_const_t array);

GPUSHIM__CALL cudaMallocMipmappedArray(cudaMipmappedArray_t *mipmap,
                                       const struct cudaChannelFormatDesc *format,
                                       struct cudaExtent extent, unsigned levels,
                                       unsigned flags GPUSHIM__OR(0));
GPUSHIM__CALL cudaGetMipmappedArrayLevel(cudaArray_t *array, cudaMipmappedArray_const_t mipmap,
                                         unsigned level);
GPUSHIM__CALL cudaFreeMipmappedArray(cudaMipmappedArray_t mipmap);

/* In these, `x` and `width` are in bytes. */
GPUSHIM__ORDERED(cudaMemcpy2DToArray, cudaArray_t dst, size_t x, size_t y, const void *src,
                 size_t pitch, size_t width, size_t height, enum cudaMemcpyKind kind);
GPUSHIM__ORDERED(cudaMemcpy2DToArrayAsync, cudaArray_t dst, size_t x, size_t y, const void *src,
                 size_t pitch, size_t width, size_t height, enum cudaMemcpyKind kind,
                 GPUSHIM__STREAM);
GPUSHIM__ORDERED(cudaMemcpy2DFromArray, void *dst, size_t pitch, cudaArray_const_t src, size_t x,
                 size_t y, size_t width, size_t height, enum cudaMemcpyKind kind);
GPUSHIM__ORDERED(cudaMemcpy2DFromArrayAsync, void *dst, size_t pitch, cudaArray_const_t src,
                 size_t x, size_t y, size_t width, size_t height, enum cudaMemcpyKind kind,
                 GPUSHIM__STREAM);
GPUSHIM__ORDERED(cudaMemcpyToArray, cudaArray_t dst, size_t x, size_t y, const void *src,
                 size_t bytes, enum cudaMemcpyKind kind);
GPUSHIM__ORDERED(cudaMemcpyToArrayAsync, cudaArray_t dst, size_t x, size_t y, const void *src,
                 size_t bytes, enum cudaMemcpyKind kind, GPUSHIM__STREAM);
GPUSHIM__ORDERED(cudaMemcpyFromArray, void *dst, cudaArray_const_t src, size_t x, size_t y,
                 size_t bytes, enum cudaMemcpyKind kind);
GPUSHIM__ORDERED(cudaMemcpyFromArrayAsync, void *dst, cudaArray_const_t src, size_t x, size_t y,
                 size_t bytes, enum cudaMemcpyKind kind, GPUSHIM__STREAM);
GPUSHIM__ORDERED(cudaMemcpy2DArrayToArray, cudaArray_t dst, size_t dst_x, size_t dst_y,
                 cudaArray_const_t src, size_t src_x, size_t src_y, size_t width, size_t height,
                 enum cudaMemcpyKind kind GPUSHIM__OR(cudaMemcpyDeviceToDevice));
GPUSHIM__ORDERED(cudaMemcpyArrayToArray, cudaArray_t dst, size_t dst_x, size_t dst_y,
                 cudaArray_const_t src, size_t src_x, size_t src_y, size_t bytes,
                 enum cudaMemcpyKind kind GPUSHIM__OR(cudaMemcpyDeviceToDevice));

/* ---- Textures and surfaces ------------------------------------------------------------------- */

GPUSHIM__CALL cudaCreateTextureObject(
    cudaTextureObject_t *texture, const struct cudaResourceDesc *resource,
    const struct cudaTextureDesc *reading,
    const struct cudaResourceViewDesc *view) __asm__("cudaCreateTextureObject_v12");
GPUSHIM__CALL cudaDestroyTextureObject(cudaTextureObject_t texture);
GPUSHIM__CALL cudaGetTextureObjectResourceDesc(struct cudaResourceDesc *resource,
                                               cudaTextureObject_t texture);
GPUSHIM__CALL cudaGetTextureObjectTextureDesc(
    struct cudaTextureDesc *reading,
    cudaTextureObject_t texture) __asm__("cudaGetTextureObjectTextureDesc_v12");
GPUSHIM__CALL cudaGetTextureObjectResourceViewDesc(struct cudaResourceViewDesc *view,
                                                   cudaTextureObject_t texture);
GPUSHIM__CALL cudaDeviceGetTexture1DLinearMaxWidth(size_t *texels,
                                                   const struct cudaChannelFormatDesc *format,
                                                   int device);

GPUSHIM__CALL cudaCreateSurfaceObject(cudaSurfaceObject_t *surface,
                                      const struct cudaResourceDesc *resource);
GPUSHIM__CALL cudaDestroySurfaceObject(cudaSurfaceObject_t surface);
GPUSHIM__CALL cudaGetSurfaceObjectResourceDesc(struct cudaResourceDesc *resource,
                                               cudaSurfaceObject_t surface);

#include "gpushim_cuda/graph_api.h"

#ifdef __cplusplus
}
#endif

#endif
