/* CUDA's error codes, as X(name after "cudaError", number, text). */
#ifndef GPUSHIM_CUDA_ERROR_LIST_H
#define GPUSHIM_CUDA_ERROR_LIST_H

/* The common ones. People search for these texts, so they are the usual ones. */
#define GPUSHIM__CUDA_ERRORS(X)                                                                    \
    X(InvalidValue, 1, "invalid argument")                                                         \
    X(MemoryAllocation, 2, "out of memory")                                                        \
    X(InitializationError, 3, "initialization error")                                              \
    X(InvalidConfiguration, 9, "invalid configuration argument")                                   \
    X(InvalidPitchValue, 12, "invalid pitch argument")                                             \
    X(InvalidSymbol, 13, "invalid device symbol")                                                  \
    X(InvalidChannelDescriptor, 20, "invalid channel descriptor")                                  \
    X(InvalidMemcpyDirection, 21, "invalid copy direction for memcpy")                             \
    X(InvalidFilterSetting, 26, "linear filtering not supported for non-float type")               \
    X(InvalidNormSetting, 27, "read as normalized float not supported for data type")              \
    X(MissingConfiguration, 52, "__global__ function call is not configured")                      \
    X(InvalidDeviceFunction, 98, "invalid device function")                                        \
    X(NoDevice, 100, "no CUDA-capable device is detected")                                         \
    X(InvalidDevice, 101, "invalid device ordinal")                                                \
    X(DeviceUninitialized, 201, "invalid device context")                                          \
    X(NoKernelImageForDevice, 209, "no kernel image is available for execution on the device")     \
    X(UnsupportedLimit, 215, "limit is not supported on this architecture")                        \
    X(OperatingSystem, 304, "OS call failed or operation not supported on this OS")                \
    X(InvalidResourceHandle, 400, "invalid resource handle")                                       \
    X(IllegalState, 401, "the operation cannot be performed in the present state")                 \
    X(LossyQuery, 402, "attempted introspection would be semantically lossy")                      \
    X(NotReady, 600, "device not ready")                                                           \
    X(IllegalAddress, 700, "an illegal memory access was encountered")                             \
    X(LaunchOutOfResources, 701, "too many resources requested for launch")                        \
    X(PeerAccessAlreadyEnabled, 704, "peer access is already enabled")                             \
    X(PeerAccessNotEnabled, 705, "peer access has not been enabled")                               \
    X(Assert, 710, "device-side assert triggered")                                                 \
    X(HostMemoryAlreadyRegistered, 712,                                                            \
      "part or all of the requested memory range is already mapped")                               \
    X(HostMemoryNotRegistered, 713, "pointer does not correspond to a registered memory region")   \
    X(LaunchFailure, 719, "unspecified launch failure")                                            \
    X(CooperativeLaunchTooLarge, 720, "too many blocks in cooperative launch")                     \
    X(NotPermitted, 800, "operation not permitted")                                                \
    X(NotSupported, 801, "operation not supported")                                                \
    X(StreamCaptureUnsupported, 900, "operation not permitted when stream is capturing")           \
    X(StreamCaptureInvalidated, 901, "operation failed due to a previous error during capture")    \
    X(StreamCaptureMerge, 902, "operation would result in a merge of separate capture sequences")  \
    X(StreamCaptureUnmatched, 903, "capture was not ended in the same stream as it began")         \
    X(StreamCaptureUnjoined, 904, "capturing stream has unjoined work")                            \
    X(StreamCaptureIsolation, 905, "dependency created on uncaptured work in another stream")      \
    X(StreamCaptureImplicit, 906,                                                                  \
      "operation would make the legacy stream depend on a capturing blocking stream")              \
    X(CapturedEvent, 907,                                                                          \
      "operation not permitted on an event last recorded in a capturing stream")                   \
    X(StreamCaptureWrongThread, 908,                                                               \
      "attempt to terminate a thread-local capture sequence from another thread")                  \
    X(GraphExecUpdateFailure, 910,                                                                 \
      "the graph update was not performed because it included changes which violated "             \
      "constraints specific to instantiated graph update")                                         \
    X(Unknown, 999, "unknown error")

/* The rest, as X(name, number), whose text is their name. The host's calls never return these. */
/* clang-format off */
#define GPUSHIM__CUDA_OTHER_ERRORS(X)                                                              \
    X(CudartUnloading, 4) X(ProfilerDisabled, 5) X(ProfilerNotInitialized, 6)                      \
    X(ProfilerAlreadyStarted, 7) X(ProfilerAlreadyStopped, 8) X(InvalidHostPointer, 16)            \
    X(InvalidDevicePointer, 17) X(InvalidTexture, 18) X(InvalidTextureBinding, 19)                 \
    X(AddressOfConstant, 22) X(TextureFetchFailed, 23) X(TextureNotBound, 24)                      \
    X(SynchronizationError, 25) X(MixedDeviceExecution, 28)                                        \
    X(NotYetImplemented, 31) X(MemoryValueTooLarge, 32) X(StubLibrary, 34)                         \
    X(InsufficientDriver, 35) X(CallRequiresNewerDriver, 36) X(InvalidSurface, 37)                 \
    X(DuplicateVariableName, 43) X(DuplicateTextureName, 44) X(DuplicateSurfaceName, 45)           \
    X(DevicesUnavailable, 46) X(IncompatibleDriverContext, 49) X(PriorLaunchFailure, 53)           \
    X(LaunchMaxDepthExceeded, 65) X(LaunchFileScopedTex, 66) X(LaunchFileScopedSurf, 67)           \
    X(SyncDepthExceeded, 68) X(LaunchPendingCountExceeded, 69) X(DeviceNotLicensed, 102)           \
    X(SoftwareValidityNotEstablished, 103) X(StartupFailure, 127) X(InvalidKernelImage, 200)       \
    X(MapBufferObjectFailed, 205) X(UnmapBufferObjectFailed, 206) X(ArrayIsMapped, 207)            \
    X(AlreadyMapped, 208) X(AlreadyAcquired, 210) X(NotMapped, 211) X(NotMappedAsArray, 212)       \
    X(NotMappedAsPointer, 213) X(ECCUncorrectable, 214) X(DeviceAlreadyInUse, 216)                 \
    X(PeerAccessUnsupported, 217) X(InvalidPtx, 218) X(InvalidGraphicsContext, 219)                \
    X(NvlinkUncorrectable, 220) X(JitCompilerNotFound, 221) X(UnsupportedPtxVersion, 222)          \
    X(JitCompilationDisabled, 223) X(UnsupportedExecAffinity, 224) X(UnsupportedDevSideSync, 225)  \
    X(Contained, 226) X(InvalidSource, 300) X(FileNotFound, 301)                                   \
    X(SharedObjectSymbolNotFound, 302) X(SharedObjectInitFailed, 303) X(SymbolNotFound, 500)       \
    X(LaunchTimeout, 702) X(LaunchIncompatibleTexturing, 703) X(SetOnActiveProcess, 708)           \
    X(ContextIsDestroyed, 709) X(TooManyPeers, 711) X(HardwareStackError, 714)                     \
    X(IllegalInstruction, 715) X(MisalignedAddress, 716) X(InvalidAddressSpace, 717)               \
    X(InvalidPc, 718) X(TensorMemoryLeak, 721) X(SystemNotReady, 802) X(SystemDriverMismatch, 803) \
    X(CompatNotSupportedOnDevice, 804) X(MpsConnectionFailed, 805) X(MpsRpcFailure, 806)           \
    X(MpsServerNotReady, 807) X(MpsMaxClientsReached, 808) X(MpsMaxConnectionsReached, 809)        \
    X(MpsClientTerminated, 810) X(CdpNotSupported, 811) X(CdpVersionMismatch, 812) X(Timeout, 909) \
    X(ExternalDevice, 911) X(InvalidClusterSize, 912) X(FunctionNotLoaded, 913)                    \
    X(InvalidResourceType, 914) X(InvalidResourceConfiguration, 915) X(ApiFailureBase, 10000)

/* The driver API's, as X(name after "CUDA_ERROR_", number). A number means the same in both. */
#define GPUSHIM__DRIVER_ERRORS(X)                                                                  \
    X(INVALID_VALUE, 1) X(OUT_OF_MEMORY, 2) X(NOT_INITIALIZED, 3) X(DEINITIALIZED, 4)              \
    X(PROFILER_DISABLED, 5) X(PROFILER_NOT_INITIALIZED, 6) X(PROFILER_ALREADY_STARTED, 7)          \
    X(PROFILER_ALREADY_STOPPED, 8) X(STUB_LIBRARY, 34) X(CALL_REQUIRES_NEWER_DRIVER, 36)           \
    X(DEVICE_UNAVAILABLE, 46) X(NO_DEVICE, 100) X(INVALID_DEVICE, 101) X(DEVICE_NOT_LICENSED, 102) \
    X(INVALID_IMAGE, 200) X(INVALID_CONTEXT, 201) X(CONTEXT_ALREADY_CURRENT, 202)                  \
    X(MAP_FAILED, 205) X(UNMAP_FAILED, 206) X(ARRAY_IS_MAPPED, 207) X(ALREADY_MAPPED, 208)         \
    X(NO_BINARY_FOR_GPU, 209) X(ALREADY_ACQUIRED, 210) X(NOT_MAPPED, 211)                          \
    X(NOT_MAPPED_AS_ARRAY, 212) X(NOT_MAPPED_AS_POINTER, 213) X(ECC_UNCORRECTABLE, 214)            \
    X(UNSUPPORTED_LIMIT, 215) X(CONTEXT_ALREADY_IN_USE, 216) X(PEER_ACCESS_UNSUPPORTED, 217)       \
    X(INVALID_PTX, 218) X(INVALID_GRAPHICS_CONTEXT, 219) X(NVLINK_UNCORRECTABLE, 220)              \
    X(JIT_COMPILER_NOT_FOUND, 221) X(UNSUPPORTED_PTX_VERSION, 222)                                 \
    X(JIT_COMPILATION_DISABLED, 223) X(UNSUPPORTED_EXEC_AFFINITY, 224)                             \
    X(UNSUPPORTED_DEVSIDE_SYNC, 225) X(CONTAINED, 226) X(INVALID_SOURCE, 300)                      \
    X(FILE_NOT_FOUND, 301) X(SHARED_OBJECT_SYMBOL_NOT_FOUND, 302)                                  \
    X(SHARED_OBJECT_INIT_FAILED, 303) X(OPERATING_SYSTEM, 304) X(INVALID_HANDLE, 400)              \
    X(ILLEGAL_STATE, 401) X(LOSSY_QUERY, 402) X(NOT_FOUND, 500) X(NOT_READY, 600)                  \
    X(ILLEGAL_ADDRESS, 700) X(LAUNCH_OUT_OF_RESOURCES, 701) X(LAUNCH_TIMEOUT, 702)                 \
    X(LAUNCH_INCOMPATIBLE_TEXTURING, 703) X(PEER_ACCESS_ALREADY_ENABLED, 704)                      \
    X(PEER_ACCESS_NOT_ENABLED, 705) X(PRIMARY_CONTEXT_ACTIVE, 708) X(CONTEXT_IS_DESTROYED, 709)    \
    X(ASSERT, 710) X(TOO_MANY_PEERS, 711) X(HOST_MEMORY_ALREADY_REGISTERED, 712)                   \
    X(HOST_MEMORY_NOT_REGISTERED, 713) X(HARDWARE_STACK_ERROR, 714) X(ILLEGAL_INSTRUCTION, 715)    \
    X(MISALIGNED_ADDRESS, 716) X(INVALID_ADDRESS_SPACE, 717) X(INVALID_PC, 718)                    \
    X(LAUNCH_FAILED, 719) X(COOPERATIVE_LAUNCH_TOO_LARGE, 720) X(TENSOR_MEMORY_LEAK, 721)          \
    X(NOT_PERMITTED, 800) X(NOT_SUPPORTED, 801) X(SYSTEM_NOT_READY, 802)                           \
    X(SYSTEM_DRIVER_MISMATCH, 803) X(COMPAT_NOT_SUPPORTED_ON_DEVICE, 804)                          \
    X(MPS_CONNECTION_FAILED, 805) X(MPS_RPC_FAILURE, 806) X(MPS_SERVER_NOT_READY, 807)             \
    X(MPS_MAX_CLIENTS_REACHED, 808) X(MPS_MAX_CONNECTIONS_REACHED, 809)                            \
    X(MPS_CLIENT_TERMINATED, 810) X(CDP_NOT_SUPPORTED, 811) X(CDP_VERSION_MISMATCH, 812)           \
    X(STREAM_CAPTURE_UNSUPPORTED, 900) X(STREAM_CAPTURE_INVALIDATED, 901)                          \
    X(STREAM_CAPTURE_MERGE, 902) X(STREAM_CAPTURE_UNMATCHED, 903) X(STREAM_CAPTURE_UNJOINED, 904)  \
    X(STREAM_CAPTURE_ISOLATION, 905) X(STREAM_CAPTURE_IMPLICIT, 906) X(CAPTURED_EVENT, 907)        \
    X(STREAM_CAPTURE_WRONG_THREAD, 908) X(TIMEOUT, 909) X(GRAPH_EXEC_UPDATE_FAILURE, 910)          \
    X(EXTERNAL_DEVICE, 911) X(INVALID_CLUSTER_SIZE, 912) X(FUNCTION_NOT_LOADED, 913)               \
    X(INVALID_RESOURCE_TYPE, 914) X(INVALID_RESOURCE_CONFIGURATION, 915) X(KEY_ROTATION, 916)      \
    X(UNKNOWN, 999)
/* clang-format on */

#endif
