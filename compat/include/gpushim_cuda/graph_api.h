/* The calls on graphs and stream capture: a part of cuda_runtime_api.h. */
#ifndef GPUSHIM_CUDA_GRAPH_API_H
#define GPUSHIM_CUDA_GRAPH_API_H

/* The first parameters of each call that adds a node. */
#define GPUSHIM__NEW_NODE                                                                          \
    cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count

/* ---- Capture --------------------------------------------------------------------------------- */

GPUSHIM__ORDERED(cudaStreamBeginCapture, cudaStream_t stream, enum cudaStreamCaptureMode mode);
GPUSHIM__ORDERED(cudaStreamBeginCaptureToGraph, cudaStream_t stream, cudaGraph_t graph,
                 const cudaGraphNode_t *after, const cudaGraphEdgeData *data, size_t count,
                 enum cudaStreamCaptureMode mode);
GPUSHIM__ORDERED(cudaStreamEndCapture, cudaStream_t stream, cudaGraph_t *graph);
GPUSHIM__ORDERED(cudaStreamIsCapturing, cudaStream_t stream, enum cudaStreamCaptureStatus *status);
GPUSHIM__CALL cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode);

/* ---- Graphs ---------------------------------------------------------------------------------- */

GPUSHIM__CALL cudaGraphCreate(cudaGraph_t *graph, unsigned flags);
GPUSHIM__CALL cudaGraphClone(cudaGraph_t *clone, cudaGraph_t graph);
GPUSHIM__CALL cudaGraphDestroy(cudaGraph_t graph);
GPUSHIM__CALL cudaGraphDestroyNode(cudaGraphNode_t node);
GPUSHIM__CALL cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count);
GPUSHIM__CALL cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count);
GPUSHIM__CALL cudaGraphNodeGetType(cudaGraphNode_t node, enum cudaGraphNodeType *type);
GPUSHIM__CALL cudaGraphNodeFindInClone(cudaGraphNode_t *node, cudaGraphNode_t original,
                                       cudaGraph_t clone);
GPUSHIM__CALL cudaGraphDebugDotPrint(cudaGraph_t graph, const char *path, unsigned flags);

/* ---- Calls with and without edge data -------------------------------------------------------- */

/* These are what the plain names mean in CUDA 13. So no symbol has a plain name. */
GPUSHIM__CALL cudaGraphAddNode_v2(cudaGraphNode_t *node, cudaGraph_t graph,
                                  const cudaGraphNode_t *after, const cudaGraphEdgeData *data,
                                  size_t count, struct cudaGraphNodeParams *params);
GPUSHIM__CALL cudaGraphAddDependencies_v2(cudaGraph_t graph, const cudaGraphNode_t *from,
                                          const cudaGraphNode_t *to, const cudaGraphEdgeData *data,
                                          size_t count);
GPUSHIM__CALL cudaGraphRemoveDependencies_v2(cudaGraph_t graph, const cudaGraphNode_t *from,
                                             const cudaGraphNode_t *to,
                                             const cudaGraphEdgeData *data, size_t count);
GPUSHIM__CALL cudaGraphGetEdges_v2(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                                   cudaGraphEdgeData *data, size_t *count);
GPUSHIM__CALL
cudaGraphNodeGetDependencies_v2(cudaGraphNode_t node, cudaGraphNode_t *nodes,
                                cudaGraphEdgeData *data, size_t *count);
GPUSHIM__CALL
cudaGraphNodeGetDependentNodes_v2(cudaGraphNode_t node, cudaGraphNode_t *nodes,
                                  cudaGraphEdgeData *data, size_t *count);
GPUSHIM__CALL cudaStreamGetCaptureInfo_v3(
    cudaStream_t stream, enum cudaStreamCaptureStatus *status,
    unsigned long long *id GPUSHIM__OR(0), cudaGraph_t *graph GPUSHIM__OR(0),
    const cudaGraphNode_t **after GPUSHIM__OR(0), const cudaGraphEdgeData **data GPUSHIM__OR(0),
    size_t *count GPUSHIM__OR(0)) __asm__("cudaStreamGetCaptureInfo_v3" GPUSHIM__PTDS);
GPUSHIM__CALL cudaStreamUpdateCaptureDependencies_v2(
    cudaStream_t stream, cudaGraphNode_t *after, const cudaGraphEdgeData *data, size_t count,
    unsigned flags GPUSHIM__OR(0)) __asm__("cudaStreamUpdateCaptureDependencies_v2" GPUSHIM__PTDS);

GPUSHIM__CALL cudaGraphAddNode(GPUSHIM__NEW_NODE,
                               struct cudaGraphNodeParams *params) __asm__("cudaGraphAddNode_v1");
GPUSHIM__CALL cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                       const cudaGraphNode_t *to,
                                       size_t count) __asm__("cudaGraphAddDependencies_v1");
GPUSHIM__CALL cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                          const cudaGraphNode_t *to,
                                          size_t count) __asm__("cudaGraphRemoveDependencies_v1");
GPUSHIM__CALL cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                                size_t *count) __asm__("cudaGraphGetEdges_v1");
GPUSHIM__CALL
cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t *nodes,
                             size_t *count) __asm__("cudaGraphNodeGetDependencies_v1");
GPUSHIM__CALL
cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t *nodes,
                               size_t *count) __asm__("cudaGraphNodeGetDependentNodes_v1");
GPUSHIM__CALL cudaStreamGetCaptureInfo(
    cudaStream_t stream, enum cudaStreamCaptureStatus *status,
    unsigned long long *id GPUSHIM__OR(0), cudaGraph_t *graph GPUSHIM__OR(0),
    const cudaGraphNode_t **after GPUSHIM__OR(0),
    size_t *count GPUSHIM__OR(0)) __asm__("cudaStreamGetCaptureInfo_v2" GPUSHIM__PTDS);
GPUSHIM__CALL cudaStreamUpdateCaptureDependencies(
    cudaStream_t stream, cudaGraphNode_t *after, size_t count,
    unsigned flags GPUSHIM__OR(0)) __asm__("cudaStreamUpdateCaptureDependencies_v1" GPUSHIM__PTDS);

/* An older name. */
#define cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo

/* ---- Nodes, and their counterparts in executable graphs -------------------------------------- */

GPUSHIM__CALL cudaGraphAddEmptyNode(GPUSHIM__NEW_NODE);
GPUSHIM__CALL cudaGraphNodeSetParams(cudaGraphNode_t node, struct cudaGraphNodeParams *params);
GPUSHIM__CALL cudaGraphExecNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                         struct cudaGraphNodeParams *params);

GPUSHIM__CALL cudaGraphAddKernelNode(GPUSHIM__NEW_NODE, const struct cudaKernelNodeParams *params);
GPUSHIM__CALL cudaGraphKernelNodeGetParams(cudaGraphNode_t node,
                                           struct cudaKernelNodeParams *params);
GPUSHIM__CALL cudaGraphKernelNodeSetParams(cudaGraphNode_t node,
                                           const struct cudaKernelNodeParams *params);
GPUSHIM__CALL cudaGraphExecKernelNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                               const struct cudaKernelNodeParams *params);
GPUSHIM__CALL cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                              cudaKernelNodeAttrValue *value);
GPUSHIM__CALL cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                              const cudaKernelNodeAttrValue *value);
GPUSHIM__CALL cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t to, cudaGraphNode_t from);

GPUSHIM__CALL cudaGraphAddMemcpyNode(GPUSHIM__NEW_NODE, const struct cudaMemcpy3DParms *params);
GPUSHIM__CALL cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, struct cudaMemcpy3DParms *params);
GPUSHIM__CALL cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node,
                                           const struct cudaMemcpy3DParms *params);
GPUSHIM__CALL cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                               const struct cudaMemcpy3DParms *params);

GPUSHIM__CALL cudaGraphAddMemcpyNode1D(GPUSHIM__NEW_NODE, void *dst, const void *src, size_t bytes,
                                       enum cudaMemcpyKind kind);
GPUSHIM__CALL cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void *dst, const void *src,
                                             size_t bytes, enum cudaMemcpyKind kind);
GPUSHIM__CALL cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                 void *dst, const void *src, size_t bytes,
                                                 enum cudaMemcpyKind kind);

GPUSHIM__CALL cudaGraphAddMemcpyNodeToSymbol(GPUSHIM__NEW_NODE, const void *symbol, const void *src,
                                             size_t bytes, size_t offset, enum cudaMemcpyKind kind);
GPUSHIM__CALL cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, const void *symbol,
                                                   const void *src, size_t bytes, size_t offset,
                                                   enum cudaMemcpyKind kind);
GPUSHIM__CALL cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                       const void *symbol, const void *src,
                                                       size_t bytes, size_t offset,
                                                       enum cudaMemcpyKind kind);

GPUSHIM__CALL cudaGraphAddMemcpyNodeFromSymbol(GPUSHIM__NEW_NODE, void *dst, const void *symbol,
                                               size_t bytes, size_t offset,
                                               enum cudaMemcpyKind kind);
GPUSHIM__CALL cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, void *dst,
                                                     const void *symbol, size_t bytes,
                                                     size_t offset, enum cudaMemcpyKind kind);
GPUSHIM__CALL cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                         void *dst, const void *symbol,
                                                         size_t bytes, size_t offset,
                                                         enum cudaMemcpyKind kind);

GPUSHIM__CALL cudaGraphAddMemsetNode(GPUSHIM__NEW_NODE, const struct cudaMemsetParams *params);
GPUSHIM__CALL cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, struct cudaMemsetParams *params);
GPUSHIM__CALL cudaGraphMemsetNodeSetParams(cudaGraphNode_t node,
                                           const struct cudaMemsetParams *params);
GPUSHIM__CALL cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                               const struct cudaMemsetParams *params);

GPUSHIM__CALL cudaGraphAddHostNode(GPUSHIM__NEW_NODE, const struct cudaHostNodeParams *params);
GPUSHIM__CALL cudaGraphHostNodeGetParams(cudaGraphNode_t node, struct cudaHostNodeParams *params);
GPUSHIM__CALL cudaGraphHostNodeSetParams(cudaGraphNode_t node,
                                         const struct cudaHostNodeParams *params);
GPUSHIM__CALL cudaGraphExecHostNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                             const struct cudaHostNodeParams *params);

GPUSHIM__CALL cudaGraphAddEventRecordNode(GPUSHIM__NEW_NODE, cudaEvent_t event);
GPUSHIM__CALL cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event);
GPUSHIM__CALL cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event);
GPUSHIM__CALL cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                   cudaEvent_t event);

GPUSHIM__CALL cudaGraphAddEventWaitNode(GPUSHIM__NEW_NODE, cudaEvent_t event);
GPUSHIM__CALL cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t *event);
GPUSHIM__CALL cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event);
GPUSHIM__CALL cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                 cudaEvent_t event);

GPUSHIM__CALL cudaGraphAddChildGraphNode(GPUSHIM__NEW_NODE, cudaGraph_t child);
GPUSHIM__CALL cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t *child);
GPUSHIM__CALL cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                   cudaGraph_t child);

GPUSHIM__CALL cudaGraphAddMemAllocNode(GPUSHIM__NEW_NODE, struct cudaMemAllocNodeParams *params);
GPUSHIM__CALL cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node,
                                             struct cudaMemAllocNodeParams *params);
GPUSHIM__CALL cudaGraphAddMemFreeNode(GPUSHIM__NEW_NODE, void *memory);
GPUSHIM__CALL cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void *place_for_pointer);

/* ---- Executable graphs ----------------------------------------------------------------------- */

GPUSHIM__CALL cudaGraphInstantiate(cudaGraphExec_t *exec, cudaGraph_t graph,
                                   unsigned long long flags GPUSHIM__OR(0));
GPUSHIM__CALL cudaGraphInstantiateWithFlags(cudaGraphExec_t *exec, cudaGraph_t graph,
                                            unsigned long long flags GPUSHIM__OR(0));
GPUSHIM__ORDERED(cudaGraphInstantiateWithParams, cudaGraphExec_t *exec, cudaGraph_t graph,
                 cudaGraphInstantiateParams *params);
GPUSHIM__ORDERED(cudaGraphUpload, cudaGraphExec_t exec, cudaStream_t stream);
GPUSHIM__ORDERED(cudaGraphLaunch, cudaGraphExec_t exec, cudaStream_t stream);
GPUSHIM__CALL cudaGraphExecDestroy(cudaGraphExec_t exec);
GPUSHIM__CALL cudaGraphExecGetFlags(cudaGraphExec_t exec, unsigned long long *flags);
GPUSHIM__CALL
cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph,
                    cudaGraphExecUpdateResultInfo *info) __asm__("cudaGraphExecUpdate_v12");
GPUSHIM__CALL cudaGraphNodeGetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node,
                                      unsigned *enabled);
GPUSHIM__CALL cudaGraphNodeSetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned enabled);

/* ---- Graphs' memory, and user objects -------------------------------------------------------- */

GPUSHIM__CALL cudaDeviceGetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute,
                                             void *value);
GPUSHIM__CALL cudaDeviceSetGraphMemAttribute(int device, enum cudaGraphMemAttributeType attribute,
                                             void *value);
GPUSHIM__CALL cudaDeviceGraphMemTrim(int device);

GPUSHIM__CALL cudaUserObjectCreate(cudaUserObject_t *object, void *user, cudaHostFn_t destroy,
                                   unsigned count, unsigned flags);
GPUSHIM__CALL cudaUserObjectRetain(cudaUserObject_t object, unsigned count GPUSHIM__OR(1));
GPUSHIM__CALL cudaUserObjectRelease(cudaUserObject_t object, unsigned count GPUSHIM__OR(1));
GPUSHIM__CALL cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object,
                                        unsigned count GPUSHIM__OR(1),
                                        unsigned flags GPUSHIM__OR(0));
GPUSHIM__CALL cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object,
                                         unsigned count GPUSHIM__OR(1));

#endif
