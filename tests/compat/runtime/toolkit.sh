#!/bin/bash
# Our numbers and layouts are the toolkit's, so that host files built with its headers work.
# shellcheck source=tests/common.sh
. "$SRCDIR/tests/common.sh"

[[ -n $NVCC ]] || skip "there is no CUDA toolkit"
"$NVCC" --version | grep -q 'release 13\.' || skip "the toolkit is not CUDA 13"
ours=$STAGE/include/gpushim/cuda
theirs=$(dirname "$(realpath "$NVCC")")/../include

# Enumerators and macros that both have, but for the count of attributes.
constants() {
    local text
    text=$("${cc[@]}" -E -dD -I"$1" -include driver_types.h -x c /dev/null | tr '\n' ' ')
    {
        grep -oE 'enum [^;{}]*\{[^}]*\}' <<<"$text" | grep -oE '[{,][^,=]*' | grep -oE '\bcuda\w+'
        grep -oE '#define cuda\w+ (0x|\(+(int|-))' <<<"$text" | cut -d' ' -f2
    } | sort -u
}
mapfile -t numbers < <(comm -12 <(constants "$ours") <(constants "$theirs") | grep -v 'AttrMax$')
((${#numbers[@]} > 250)) || fail "only ${#numbers[@]} constants were found"

for field in cudaDeviceProp,{name,totalGlobalMem,major,multiProcessorCount,l2CacheSize} \
    cudaDeviceProp,{sharedMemPerBlockOptin,hostNumaMultinodeIpcSupported} \
    cudaFuncAttributes,preferredShmemCarveout cudaPointerAttributes,hostPointer \
    cudaMemcpy3DParms,kind cudaResourceDesc,res.linear.sizeInBytes cudaTextureDesc,seamlessCubemap \
    cudaResourceViewDesc,reserved cudaMemcpy3DPeerParms,{dstArray,extent} \
    cudaLaunchAttribute_st,val cudaLaunchConfig_st,numAttrs cudaResourceDesc,flags \
    cudaMemPoolProps,reserved cudaMemAccessDesc,flags cudaAccessPolicyWindow,missProp \
    cudaKernelNodeParams,{sharedMemBytes,extra} cudaMemsetParams,{elementSize,height} \
    cudaMemAllocNodeParams,{bytesize,dptr} cudaGraphEdgeData_st,type \
    cudaGraphNodeParams,{kernel.extra,memcpy.copyParams,graph.ownership,alloc.dptr,reserved2} \
    cudaGraphInstantiateParams_st,result_out cudaGraphExecUpdateResultInfo_st,errorFromNode; do
    numbers+=("offsetof(struct $field)")
done
numbers+=("sizeof(struct "{cudaDeviceProp,cudaFuncAttributes,cudaLaunchAttribute_st}")")

cat >main.c <<END
#include <cuda_runtime.h>
#include <stdio.h>
#define SHOW(...) printf("%s %ld\n", #__VA_ARGS__, (long)(__VA_ARGS__));
#if CUDART_VERSION < 13000
#define cudaMemPrefetchAsync cudaMemPrefetchAsync_v2
#define cudaMemAdvise cudaMemAdvise_v2
#define cudaGraphGetEdges cudaGraphGetEdges_v2
#endif
int main(void)
{
    $(printf 'SHOW(%s)\n' "${numbers[@]}")
    void *memory;
    struct cudaMemLocation device = {cudaMemLocationTypeDevice, 0};
    struct cudaDeviceProp properties;
    int failed = cudaGetDeviceProperties(&properties, 0) || cudaMallocManaged(&memory, 8, 1) ||
                 cudaMemPrefetchAsync(memory, 8, device, 0, 0) ||
                 cudaMemAdvise(memory, 8, cudaMemAdviseSetAccessedBy, device);
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaGraphExecUpdateResultInfo info;
    size_t edges = 1;
    failed = failed || cudaGraphCreate(&graph, 0) || cudaGraphInstantiate(&exec, graph, 0) ||
             cudaGraphExecUpdate(exec, graph, &info) || cudaGraphGetEdges(graph, 0, 0, 0, &edges);
    SHOW(edges)
    SHOW(properties.multiProcessorCount)
    return failed;
}
END
read -ra libraries < <(pkg-config --libs gpushim-cuda)
"${cc[@]}" -I"$ours" main.c -o ours "${libraries[@]}"
"${cc[@]}" -I"$theirs" main.c -o theirs "${libraries[@]}" -DcudaMemAdvise=cudaMemAdvise_v2 \
    -DcudaMemPrefetchAsync=cudaMemPrefetchAsync_v2 -DcudaGraphGetEdges=cudaGraphGetEdges_v2 \
    -DcudaGraphExecUpdate=cudaGraphExecUpdate_v12 \
    -DcudaGetDeviceProperties=cudaGetDeviceProperties_v13
for side in ours theirs; do
    "./$side" >"$side.txt" || fail "with headers from ${!side}, a call failed"
done
diff ours.txt theirs.txt || fail "the headers differ"

# We have each of the toolkit's mathematical constants, with its size and its bits.
cat >maths.c <<END
#include <math_constants.h>
#include <stdio.h>
#include <string.h>
#define __int_as_float(bits) ((union { unsigned from; float to; }){bits}).to
#define __longlong_as_double(bits) ((union { unsigned long long from; double to; }){bits}).to
static void show(const char *name, const void *value, size_t bytes)
{
    unsigned long long bits = 0;
    memcpy(&bits, value, bytes);
    printf("%s %zu %llx\\n", name, bytes, bits);
}
#define SHOW(name) show(#name, &(__typeof__(name)){name}, sizeof(name));
int main(void)
{
    $(sed -En 's/^#define (CUDART_\w+).*/SHOW(\1)/p' "$theirs/math_constants.h")
}
END
for side in ours theirs; do
    "${cc[@]}" -I"${!side}" maths.c -o maths
    ./maths >"$side.txt"
done
expect_line theirs.txt '^CUDART_PI 8 '
diff ours.txt theirs.txt || fail "the mathematical constants differ"
