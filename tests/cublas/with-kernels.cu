// flags: -lcublas -lcublasLt
// cuBLAS among kernels: the order of a stream, a captured graph, C++'s own forms, and rounding to
// 16 bits as cuda_fp16.h and cuda_bf16.h do. A program's macros must not upset the headers.
#define A 1
#define C 2
#define I 3
#define P 4
#define T 5
#define X 6
#define gemm 7
#define name 8
#include <cublasLt.h>
#include <cublas_v2.h>
#undef T

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == 0)

constexpr int SIDE = 24, COUNT = SIDE * SIDE;

__global__ void add_identity(float *matrix, float *factor)
{
    matrix[threadIdx.x * (SIDE + 1)] += 1;
    if (threadIdx.x == 0)
        *factor += 1;
}

template <class T> static T *managed(size_t count)
{
    T *memory;
    OK(cudaMallocManaged(&memory, count * sizeof *memory));
    memset((void *)memory, 0, count * sizeof *memory);
    return memory;
}

/* A graph keeps the host's scalars as they were, and reads the device's each time. */
static void graph(cublasHandle_t handle, cudaStream_t stream)
{
    float *a = managed<float>(COUNT), *c = managed<float>(COUNT), *scalars = managed<float>(3);
    float twice = 2;
    scalars[1] = 1;
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    add_identity<<<1, SIDE, 0, stream>>>(a, scalars);
    OK(cublasSscal(handle, COUNT, &twice, c, 1));
    OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    OK(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_T, SIDE, SIDE, SIDE, scalars, a, CUDA_R_32F,
                    SIDE, a, CUDA_R_32F, SIDE, scalars + 1, c, CUDA_R_32F, SIDE, CUDA_R_32F,
                    CUBLAS_GEMM_DEFAULT));
    OK(cublasSasum(handle, COUNT, c, 1, scalars + 2));
    OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
    OK(cudaStreamEndCapture(stream, &graph));
    twice = 100;
    CHECK(scalars[2] == 0);

    cudaGraphNode_t nodes[5];
    size_t count = 5;
    cudaGraphNodeType type;
    cudaKernelNodeParams params;
    OK(cudaGraphGetNodes(graph, nodes, &count));
    OK(cudaGraphNodeGetType(nodes[2], &type));
    CHECK(count == 4 && type == cudaGraphNodeTypeKernel);
    CHECK(cudaGraphKernelNodeGetParams(nodes[2], &params) == cudaErrorInvalidDeviceFunction);
    cudaGetLastError();

    cudaGraphExec_t exec;
    cudaGraph_t clone;
    cudaGraphExecUpdateResultInfo info;
    OK(cudaGraphInstantiate(&exec, graph));
    OK(cudaGraphClone(&clone, graph));
    OK(cudaGraphDestroy(graph));
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaGraphExecUpdate(exec, clone, &info));
    OK(cudaGraphDestroy(clone));
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaGraphExecDestroy(exec));
    OK(cudaStreamSynchronize(stream));
    CHECK(scalars[2] == SIDE * ((1 * 2 + 8) * 2 + 27));
}

/* Every 16-bit number is widened, then narrowed along with the floats at and near each tie. */
template <class T> static void rounding(cublasHandle_t handle, cudaDataType type)
{
    constexpr int ALL = 1 << 16, NEAR = 4;
    T *narrow = managed<T>(ALL * NEAR);
    float *wide = managed<float>(ALL * NEAR), one = 1;
    auto convert = [&](const void *from, cudaDataType from_type, void *to, cudaDataType to_type,
                       int count) {
        cublasLtMatrixTransformDescOpaque_t how;
        cublasLtMatrixLayoutOpaque_t in, out;
        OK(cublasLtMatrixTransformDescInit(&how, CUDA_R_32F));
        OK(cublasLtMatrixLayoutInit(&in, from_type, count, 1, count));
        OK(cublasLtMatrixLayoutInit(&out, to_type, count, 1, count));
        OK(cublasLtMatrixTransform((cublasLtHandle_t)handle, &how, &one, from, &in, nullptr,
                                   nullptr, nullptr, to, &out, nullptr));
        OK(cudaDeviceSynchronize());
    };
    for (int bits = 0; bits < ALL; bits++)
        ((unsigned short *)narrow)[bits] = (unsigned short)bits;
    convert(narrow, type, wide, CUDA_R_32F, ALL);
    for (int bits = 0; bits < ALL; bits++) {
        float value = narrow[bits];
        CHECK(isnan(value) ? isnan(wide[bits]) : value == wide[bits]);
        float halfway = value + (value - (float)narrow[bits ? bits - 1 : 0]) / 2;
        wide[ALL + bits] = halfway;
        wide[2 * ALL + bits] = nextafterf(halfway, 0);
        wide[3 * ALL + bits] = nextafterf(halfway, halfway * 2);
    }
    convert(wide, CUDA_R_32F, narrow, type, ALL * NEAR);
    for (int i = 0; i < ALL * NEAR; i++) {
        T wanted = wide[i];
        CHECK(memcmp(&wanted, &narrow[i], sizeof wanted) == 0);
    }
}

int main()
{
    cublasHandle_t handle;
    cudaStream_t stream;
    OK(cublasCreate(&handle));
    OK(cudaStreamCreate(&stream));
    OK(cublasSetStream(handle, stream));
    graph(handle, stream);
    rounding<__half>(handle, CUDA_R_16F);
    rounding<__nv_bfloat16>(handle, CUDA_R_16BF);
    OK(cublasDestroy(handle));
    puts("ok");
}
