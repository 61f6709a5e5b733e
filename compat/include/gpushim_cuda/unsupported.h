/* The parts of the runtime API that are refused at build time. */
#ifndef GPUSHIM_CUDA_UNSUPPORTED_H
#define GPUSHIM_CUDA_UNSUPPORTED_H

#pragma GCC system_header

#include "refuse.h"

/* Handles may be declared, as helper headers do whether or not the program uses them. */
typedef struct cudaGraphicsResource *cudaGraphicsResource_t;
typedef struct CUfunc_st *cudaFunction_t;
typedef struct CUkern_st *cudaKernel_t;
typedef struct CUlib_st *cudaLibrary_t;
typedef struct CUexternalMemory_st *cudaExternalMemory_t;
typedef struct CUexternalSemaphore_st *cudaExternalSemaphore_t;
typedef struct cudaIpcEventHandle_st {
    char reserved[64];
} cudaIpcEventHandle_t;
typedef struct cudaIpcMemHandle_st {
    char reserved[64];
} cudaIpcMemHandle_t;
#define CUDA_IPC_HANDLE_SIZE 64
#define cudaIpcMemLazyEnablePeerAccess 1

enum cudaGetDriverEntryPointFlags {
    cudaEnableDefault,
    cudaEnableLegacyStream,
    cudaEnablePerThreadDefaultStream
};

enum cudaDriverEntryPointQueryResult {
    cudaDriverEntryPointSuccess,
    cudaDriverEntryPointSymbolNotFound,
    cudaDriverEntryPointVersionNotSufficent
};

enum cudaGraphicsMapFlags {
    cudaGraphicsMapFlagsNone,
    cudaGraphicsMapFlagsReadOnly,
    cudaGraphicsMapFlagsWriteDiscard
};

enum cudaGraphicsRegisterFlags {
    cudaGraphicsRegisterFlagsNone = 0,
    cudaGraphicsRegisterFlagsReadOnly = 1,
    cudaGraphicsRegisterFlagsWriteDiscard = 2,
    cudaGraphicsRegisterFlagsSurfaceLoadStore = 4,
    cudaGraphicsRegisterFlagsTextureGather = 8
};

#define GPUSHIM__CALLS GPUSHIM__NO_CALLS(cudaError_t, GPUSHIM__FEATURE)
#define GPUSHIM__VALUES GPUSHIM__NO_VALUES(int, GPUSHIM__FEATURE)
#define GPUSHIM__TYPEDEFS GPUSHIM__NO_TYPES(GPUSHIM__FEATURE)

/* clang-format off */
#define GPUSHIM__FEATURE "conditional nodes of graphs"
GPUSHIM__CALLS
    cudaGraphConditionalHandleCreate;
GPUSHIM__TYPEDEFS
    cudaConditionalNodeParams, cudaGraphConditionalHandle, cudaGraphConditionalNodeType;
GPUSHIM__VALUES
    cudaGraphCondAssignDefault, cudaGraphCondTypeIf, cudaGraphCondTypeSwitch,
    cudaGraphCondTypeWhile;
#undef GPUSHIM__FEATURE

#define GPUSHIM__FEATURE "launching or updating graphs from device code"
GPUSHIM__TYPEDEFS
    cudaGraphDeviceNode_t, cudaGraphKernelNodeUpdate;
GPUSHIM__VALUES
    cudaGraphInstantiateFlagDeviceLaunch;
GPUSHIM__NO_VALUES(cudaStream_t, GPUSHIM__FEATURE)
    cudaStreamGraphFireAndForget, cudaStreamGraphFireAndForgetAsSibling, cudaStreamGraphTailLaunch;
GPUSHIM__NO_VALUES(cudaLaunchAttributeID, GPUSHIM__FEATURE)
    cudaLaunchAttributeDeviceUpdatableKernelNode;
#undef GPUSHIM__FEATURE

#define GPUSHIM__FEATURE "sparse arrays and deferred mapping"
GPUSHIM__CALLS
    cudaArrayGetMemoryRequirements, cudaArrayGetSparseProperties,
    cudaMipmappedArrayGetMemoryRequirements, cudaMipmappedArrayGetSparseProperties;
GPUSHIM__TYPEDEFS
    cudaArrayMemoryRequirements, cudaArraySparseProperties;
GPUSHIM__VALUES
    cudaArrayDeferredMapping, cudaArraySparse;
#undef GPUSHIM__FEATURE

#define GPUSHIM__FEATURE "block-compressed, planar and packed formats of texels"
GPUSHIM__CALLS
    cudaArrayGetPlane, cudaCreateChannelDescNV12;
GPUSHIM__NO_VALUES(enum cudaChannelFormatKind, GPUSHIM__FEATURE)
    cudaChannelFormatKindNV12, cudaChannelFormatKindSignedBlockCompressed4,
    cudaChannelFormatKindSignedBlockCompressed5, cudaChannelFormatKindSignedBlockCompressed6H,
    cudaChannelFormatKindUnsignedBlockCompressed1,
    cudaChannelFormatKindUnsignedBlockCompressed1SRGB,
    cudaChannelFormatKindUnsignedBlockCompressed2,
    cudaChannelFormatKindUnsignedBlockCompressed2SRGB,
    cudaChannelFormatKindUnsignedBlockCompressed3,
    cudaChannelFormatKindUnsignedBlockCompressed3SRGB,
    cudaChannelFormatKindUnsignedBlockCompressed4, cudaChannelFormatKindUnsignedBlockCompressed5,
    cudaChannelFormatKindUnsignedBlockCompressed6H, cudaChannelFormatKindUnsignedBlockCompressed7,
    cudaChannelFormatKindUnsignedBlockCompressed7SRGB,
    cudaChannelFormatKindUnsignedNormalized1010102;
GPUSHIM__NO_VALUES(enum cudaResourceViewFormat, GPUSHIM__FEATURE)
    cudaResViewFormatSignedBlockCompressed4, cudaResViewFormatSignedBlockCompressed5,
    cudaResViewFormatSignedBlockCompressed6H, cudaResViewFormatUnsignedBlockCompressed1,
    cudaResViewFormatUnsignedBlockCompressed2, cudaResViewFormatUnsignedBlockCompressed3,
    cudaResViewFormatUnsignedBlockCompressed4, cudaResViewFormatUnsignedBlockCompressed5,
    cudaResViewFormatUnsignedBlockCompressed6H, cudaResViewFormatUnsignedBlockCompressed7;
#undef GPUSHIM__FEATURE

#define GPUSHIM__FEATURE "texture references; use a texture object"
GPUSHIM__CALLS
    cudaBindTexture, cudaBindTexture2D, cudaBindTextureToArray, cudaUnbindTexture;
#undef GPUSHIM__FEATURE

#define GPUSHIM__FEATURE "graphics interop"
GPUSHIM__CALLS
    cudaDestroyExternalMemory, cudaDestroyExternalSemaphore, cudaDeviceGetNvSciSyncAttributes,
    cudaExternalMemoryGetMappedBuffer, cudaExternalMemoryGetMappedMipmappedArray,
    cudaGraphAddExternalSemaphoresSignalNode, cudaGraphAddExternalSemaphoresWaitNode,
    cudaGraphExecExternalSemaphoresSignalNodeSetParams,
    cudaGraphExecExternalSemaphoresWaitNodeSetParams,
    cudaGraphExternalSemaphoresSignalNodeGetParams, cudaGraphExternalSemaphoresSignalNodeSetParams,
    cudaGraphExternalSemaphoresWaitNodeGetParams, cudaGraphExternalSemaphoresWaitNodeSetParams,
    cudaGraphicsMapResources, cudaGraphicsResourceGetMappedMipmappedArray,
    cudaGraphicsResourceGetMappedPointer, cudaGraphicsResourceSetMapFlags,
    cudaGraphicsSubResourceGetMappedArray, cudaGraphicsUnmapResources,
    cudaGraphicsUnregisterResource, cudaImportExternalMemory, cudaImportExternalSemaphore,
    cudaSignalExternalSemaphoresAsync, cudaWaitExternalSemaphoresAsync;
GPUSHIM__VALUES
    cudaArrayColorAttachment;
#undef GPUSHIM__FEATURE

#define GPUSHIM__FEATURE "interprocess communication (IPC)"
GPUSHIM__CALLS
    cudaIpcCloseMemHandle, cudaIpcGetEventHandle, cudaIpcGetMemHandle, cudaIpcOpenEventHandle,
    cudaIpcOpenMemHandle, cudaMemPoolExportPointer, cudaMemPoolExportToShareableHandle,
    cudaMemPoolImportFromShareableHandle, cudaMemPoolImportPointer;
GPUSHIM__TYPEDEFS
    cudaMemPoolPtrExportData;
#undef GPUSHIM__FEATURE

#define GPUSHIM__FEATURE "thread block clusters"
GPUSHIM__CALLS
    cudaOccupancyMaxActiveClusters, cudaOccupancyMaxPotentialClusterSize;
GPUSHIM__NO_VALUES(cudaLaunchAttributeID, GPUSHIM__FEATURE) cudaLaunchAttributeClusterDimension,
    cudaLaunchAttributeClusterSchedulingPolicyPreference,
    cudaLaunchAttributePreferredClusterDimension;
GPUSHIM__NO_VALUES(enum cudaFuncAttribute, GPUSHIM__FEATURE)
    cudaFuncAttributeClusterDimMustBeSet, cudaFuncAttributeClusterSchedulingPolicyPreference,
    cudaFuncAttributeNonPortableClusterSizeAllowed, cudaFuncAttributeRequiredClusterDepth,
    cudaFuncAttributeRequiredClusterHeight, cudaFuncAttributeRequiredClusterWidth;
#undef GPUSHIM__FEATURE

#define GPUSHIM__FEATURE "batched operations"
GPUSHIM__CALLS
    cudaMemDiscardAndPrefetchBatchAsync, cudaMemDiscardBatchAsync, cudaMemPrefetchBatchAsync,
    cudaMemcpy3DBatchAsync, cudaMemcpyBatchAsync;
#undef GPUSHIM__FEATURE

#define GPUSHIM__FEATURE "cooperative launches on several devices"
GPUSHIM__CALLS
    cudaLaunchCooperativeKernelMultiDevice;
GPUSHIM__TYPEDEFS
    cudaLaunchParams;
#undef GPUSHIM__FEATURE

#define GPUSHIM__FEATURE "the driver API's modules and entry points"
GPUSHIM__CALLS
    cudaGetDriverEntryPoint, cudaGetDriverEntryPointByVersion, cudaGetExportTable,
    cudaGetFuncBySymbol, cudaGetKernel, cudaKernelSetAttributeForDevice,
    cudaLibraryEnumerateKernels, cudaLibraryGetGlobal, cudaLibraryGetKernel,
    cudaLibraryGetKernelCount, cudaLibraryGetManaged, cudaLibraryGetUnifiedFunction,
    cudaLibraryLoadData, cudaLibraryLoadFromFile, cudaLibraryUnload;
#undef GPUSHIM__FEATURE

#define GPUSHIM__FEATURE "this call of the runtime API"
GPUSHIM__CALLS
    cudaDeviceFlushGPUDirectRDMAWrites,
    cudaDeviceGetHostAtomicCapabilities, cudaDeviceGetP2PAtomicCapabilities,
    cudaDeviceRegisterAsyncNotification,
    cudaDeviceUnregisterAsyncNotification, cudaFuncGetParamInfo, cudaLogsCurrent,
    cudaLogsDumpToFile, cudaLogsDumpToMemory, cudaLogsRegisterCallback, cudaLogsUnregisterCallback,
    cudaSetValidDevices;
#undef GPUSHIM__FEATURE
/* clang-format on */

#undef GPUSHIM__CALLS
#undef GPUSHIM__VALUES
#undef GPUSHIM__TYPEDEFS

#endif
