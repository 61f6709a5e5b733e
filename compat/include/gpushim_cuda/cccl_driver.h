/* From 3.1 on, libcu++ looks up the driver's calls by name. It finds those that cuda.h has. Looking
 * up any other fails, and libcu++ throws an error that names it. */
#ifndef GPUSHIM_CUDA_CCCL_DRIVER_H
#define GPUSHIM_CUDA_CCCL_DRIVER_H

#pragma GCC system_header

#include "../cuda.h"
#include "../cuda_runtime_api.h"

#include <string.h>

/* clang-format off */
#define GPUSHIM__DRIVER_CALLS(X)                                                                   \
    X(cuInit) X(cuDriverGetVersion) X(cuDeviceGet) X(cuDeviceGetCount) X(cuDeviceGetAttribute)     \
    X(cuDeviceGetName) X(cuDeviceTotalMem) X(cuDeviceCanAccessPeer) X(cuDevicePrimaryCtxRetain)    \
    X(cuDevicePrimaryCtxRelease) X(cuDevicePrimaryCtxGetState) X(cuCtxPushCurrent)                 \
    X(cuCtxPopCurrent) X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuStreamCreateWithPriority)          \
    X(cuStreamDestroy) X(cuStreamQuery) X(cuStreamSynchronize) X(cuStreamWaitEvent)                \
    X(cuStreamGetCtx) X(cuStreamGetId) X(cuStreamGetPriority) X(cuStreamAddCallback)               \
    X(cuLaunchHostFunc) X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventQuery)        \
    X(cuEventSynchronize) X(cuEventElapsedTime) X(cuMemcpyAsync) X(cuMemsetD8Async)                \
    X(cuCtxSetCurrent) X(cuCtxSynchronize) X(cuGetErrorName) X(cuGetErrorString)

inline CUresult gpushim__get_proc_address(const char *__name, void **__call, int __version,
                                          cuuint64_t, CUdriverProcAddressQueryResult *__result)
{
    *__call = nullptr;
#define GPUSHIM__LOOK_UP(name) if (strcmp(__name, #name) == 0) *__call = (void *)::name;
    GPUSHIM__DRIVER_CALLS(GPUSHIM__LOOK_UP)
#undef GPUSHIM__LOOK_UP
    if (strcmp(__name, "cuStreamGetCtx") == 0 && __version >= 12050)
        *__call = (void *)::cuStreamGetCtx_v2;
    *__result = *__call ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}
#undef GPUSHIM__DRIVER_CALLS

/* In place of dlopen, dlsym and cudaGetDriverEntryPoint, which it asks only for cuGetProcAddress. */
inline void *gpushim__open_driver(const char *, int) { return (void *)gpushim__get_proc_address; }
inline void *gpushim__find_in_driver(void *__driver, const char *) { return __driver; }
inline cudaError_t gpushim__get_driver_entry_point(const char *, void **__call, unsigned long long,
                                                   cudaDriverEntryPointQueryResult *__result)
{
    *__call = (void *)gpushim__get_proc_address;
    *__result = cudaDriverEntryPointSuccess;
    return cudaSuccess;
}
/* clang-format on */

#endif
