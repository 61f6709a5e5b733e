/* The statuses of bad arguments, calls that compute nothing, long sums, and life in a process. */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(EXIT_FAILURE)))
#define OK(call) CHECK((call) == 0)
#define GIVES(status, call) CHECK((call) == CUBLAS_STATUS_##status)
#define INVALID(call) GIVES(INVALID_VALUE, call)

/* NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): bad arguments are the point */

enum { COUNT = 256 };
static const cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;
static const cublasFillMode_t UPPER = CUBLAS_FILL_MODE_UPPER;
static const float one[2] = {1, 0};
static cublasHandle_t handle;
static void *x, *y;

static void settings(void)
{
    cublasMath_t math = CUBLAS_PEDANTIC_MATH;
    cublasMath_t both =
        CUBLAS_TF32_TENSOR_OP_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    OK(cublasGetMathMode(handle, &math));
    CHECK(math == CUBLAS_DEFAULT_MATH);
    OK(cublasSetMathMode(handle, both));
    INVALID(cublasSetMathMode(handle, 7));
    OK(cublasGetMathMode(handle, &math));
    CHECK(math == both);
    INVALID(cublasGetMathMode(handle, NULL));
    INVALID(cublasSetPointerMode(handle, 2));
    INVALID(cublasSetSmCountTarget(handle, -1));
    INVALID(cublasSetWorkspace(handle, (char *)x + 128, 128));
    OK(cublasSetWorkspace(handle, x, 256));
    GIVES(NOT_INITIALIZED, cublasSetStream(NULL, NULL));

    int version, major;
    OK(cublasGetVersion(NULL, &version));
    OK(cublasGetProperty(MAJOR_VERSION, &major));
    CHECK(version == CUBLAS_VERSION && major == version / 10000);
    CHECK(strcmp(cublasGetStatusName(CUBLAS_STATUS_ALLOC_FAILED), "CUBLAS_STATUS_ALLOC_FAILED") ==
          0);
    CHECK(strcmp(cublasGetStatusString(2), "unrecognized status") == 0);
}

static void copies(void)
{
    const short from[] = {1, 2, 3, 4, 5, 6, 7, 8};
    short to[8] = {0};
    OK(cublasSetMatrix(2, 3, sizeof *from, from, 3, x, 4));
    OK(cublasGetVector(3, sizeof *from, (short *)x + 1, 4, to, 2));
    CHECK(memcmp(to, (short[8]){2, 0, 5, 0, 8}, sizeof to) == 0);
    OK(cublasSetVectorAsync_64(2, sizeof *from, from + 6, 1, x, 4, NULL));
    OK(cublasGetMatrixAsync(2, 2, sizeof *from, x, 4, to, 2, NULL));
    OK(cudaDeviceSynchronize());
    CHECK(memcmp(to, (short[8]){7, 2, 8, 5, 8}, sizeof to) == 0);
    OK(cublasSetVector(0, 4, NULL, 1, NULL, 1));
    INVALID(cublasSetVector(2, 4, from, 0, x, 1));
    INVALID(cublasSetMatrix(-1, 1, 4, from, 1, x, 1));
    GIVES(MAPPING_ERROR, cublasGetVector(2, 4, x, COUNT, to, 1));
    cudaGetLastError();
}

static void arguments(void)
{
    GIVES(NOT_INITIALIZED, cublasSgemm(NULL, N, N, 2, 3, 4, one, x, 2, x, 4, one, y, 2));
    OK(cublasSgemm(handle, N, N, 2, 3, 4, one, x, 2, x, 4, one, y, 2));
    INVALID(cublasSgemm(handle, T, N, 2, 3, 4, one, x, 2, x, 4, one, y, 2));
    INVALID(cublasSgemm(handle, N, N, 2, 3, 4, one, x, 2, x, 3, one, y, 2));
    INVALID(cublasSgemm(handle, N, N, 2, 3, 4, one, x, 2, x, 4, one, y, 1));
    INVALID(cublasSgemm(handle, N, N, 2, 3, -1, one, x, 2, x, 4, one, y, 2));
    INVALID(cublasSgemm(handle, 9, N, 2, 3, 4, one, x, 4, x, 4, one, y, 2));
    INVALID(cublasSgemm(handle, N, N, 2, 3, 4, NULL, x, 2, x, 4, one, y, 2));
    INVALID(cublasSgemm(handle, N, N, 0, 3, 4, one, x, 0, x, 4, one, y, 1));
    OK(cublasSgemm(handle, N, N, 0, 3, 4, NULL, NULL, 1, NULL, 4, NULL, NULL, 1));
    INVALID(
        cublasSgemmStridedBatched(handle, N, N, 1, 1, 1, one, x, 1, 1, x, 1, 1, one, y, 1, 1, -1));
    GIVES(NOT_SUPPORTED, cublasSscal_64(handle, INT64_MAX, one, x, 1));
    OK(cublasSaxpy(handle, -1, one, NULL, 1, NULL, 1));
    INVALID(cublasSdot(handle, 1, x, 1, y, 1, NULL));
    INVALID(cublasSgemv(handle, N, 2, 2, one, x, 2, x, 0, one, y, 1));
    INVALID(cublasSgbmv(handle, N, 2, 2, 1, 1, one, x, 2, x, 1, one, y, 1));
    INVALID(cublasSsymv(handle, CUBLAS_FILL_MODE_FULL, 2, one, x, 2, x, 1, one, y, 1));
    INVALID(cublasCherk(handle, UPPER, T, 2, 2, one, x, 2, one, y, 2));
    INVALID(cublasStrsm(handle, CUBLAS_SIDE_RIGHT, UPPER, N, 0, 2, 3, one, x, 2, y, 2));
    INVALID(cublasSgeam(handle, T, N, 2, 2, one, y, 2, one, x, 2, y, 2));
    INVALID(cublasSmatinvBatched(handle, 33, x, 33, y, 33, y, 1));
    int info = 0;
    INVALID(cublasSgetrsBatched(handle, N, 2, 1, x, 1, NULL, y, 2, &info, 1));
    CHECK(info == -5);

#define GEMM_EX(input, ld, output, compute, algo)                                                  \
    cublasGemmEx(handle, N, N, 2, 2, 2, one, x, CUDA_R_##input, ld, x, CUDA_R_##input, ld, one, y, \
                 CUDA_R_##output, 2, CUBLAS_COMPUTE_##compute, algo)
    OK(GEMM_EX(16F, 2, 32F, 32F, CUBLAS_GEMM_ALGO3));
    INVALID(GEMM_EX(16F, 2, 32F, 32F, 50));
    GIVES(NOT_SUPPORTED, GEMM_EX(32F, 2, 16F, 32F, CUBLAS_GEMM_DEFAULT));
    GIVES(NOT_SUPPORTED, GEMM_EX(16BF, 2, 16BF, 16F, CUBLAS_GEMM_DEFAULT));
    GIVES(NOT_SUPPORTED, GEMM_EX(8I, 2, 32I, 32I, CUBLAS_GEMM_DEFAULT));
    GIVES(NOT_SUPPORTED, GEMM_EX(4I, 4, 32I, 32I, CUBLAS_GEMM_DEFAULT));
    GIVES(NOT_SUPPORTED,
          cublasAxpyEx(handle, 1, one, CUDA_R_32F, x, CUDA_R_16F, 1, y, CUDA_R_32F, 1, CUDA_R_32F));

    double numbers[5] = {0};
    cudaDataType wide = CUDA_C_64F;
    GIVES(NOT_SUPPORTED, cublasRotmgEx(handle, numbers, wide, numbers, wide, numbers, wide, numbers,
                                       wide, numbers, CUDA_R_64F, CUDA_R_64F));
}

/* One running sum of floats would be out by a thousandth or more. */
static void long_sums(void)
{
    enum { LENGTH = 1 << 20 };
    float *tenths, sum;
    cuComplex product;
    OK(cudaMallocManaged((void **)&tenths, sizeof(float[LENGTH]), cudaMemAttachGlobal));
    for (int i = 0; i < LENGTH; i++)
        tenths[i] = 0.1f;
    for (int step = 1; step <= 2; step++) {
        int n = LENGTH / 2 / step - 3;
        const cuComplex *pairs = (const cuComplex *)tenths;
        OK(cublasSasum(handle, n, tenths, step, &sum));
        CHECK(fabs(sum / (n * 0.1) - 1) < 5e-5);
        OK(cublasCdotc(handle, n, pairs, step, pairs, -step, &product));
        CHECK(fabs(product.x / (n * 0.02) - 1) < 5e-5);
    }

    /* Two rows, with the gaps of a third, into the last element and the third last. */
    int columns = LENGTH / 3 - 7;
    float alpha = 2, beta = 10000, *y = &tenths[LENGTH - 3];
    for (int j = 0; j < columns; j++)
        tenths[3 * (size_t)j + 2] = 1;
    y[0] = 3;
    OK(cublasSgemv(handle, CUBLAS_OP_N, 2, columns, &alpha, tenths + 1, 3, tenths, 3, &beta, y,
                   -2));
    OK(cudaDeviceSynchronize());
    CHECK(fabs(y[2] / (columns * 0.02 + 1000) - 1) < 5e-5);
    CHECK(fabs(y[0] / (columns * 0.2 + 30000) - 1) < 5e-5);
    CHECK(y[1] == 0.1f);
    OK(cudaFree(tenths));
}

static void descriptors(void)
{
    cublasLtHandle_t lt;
    cublasLtMatmulDesc_t how;
    cublasLtMatrixLayout_t square, tall;
    OK(cublasLtCreate(&lt));
    OK(cublasLtMatmulDescCreate(&how, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    OK(cublasLtMatrixLayoutCreate(&square, CUDA_R_32F, 4, 4, 4));
    OK(cublasLtMatrixLayoutCreate(&tall, CUDA_R_32F, 5, 4, 5));

    int32_t value = 0;
    size_t bytes = 0;
#define SET(name, value)                                                                           \
    cublasLtMatmulDescSetAttribute(how, CUBLASLT_MATMUL_DESC_##name, &(value), sizeof(value))
    OK(cublasLtMatmulDescGetAttribute(how, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, &value, 4, NULL));
    OK(cublasLtMatmulDescGetAttribute(how, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, NULL, 0, &bytes));
    CHECK(value == -1 && bytes == 8);
    INVALID(SET(EPILOGUE_AUX_LD, value));
    INVALID(cublasLtMatmulDescSetAttribute(how, 9, &value, sizeof value));

#define MATMUL(a)                                                                                  \
    cublasLtMatmul(lt, how, one, x, a, x, square, one, y, square, y, square, NULL, NULL, 0, NULL)
    OK(MATMUL(square));
    INVALID(MATMUL(tall));
    INVALID(MATMUL(NULL));
    OK(SET(EPILOGUE, (int){CUBLASLT_EPILOGUE_BIAS}));
    INVALID(MATMUL(square));
    OK(SET(EPILOGUE, (int){CUBLASLT_EPILOGUE_GELU_AUX}));
    OK(SET(EPILOGUE_AUX_POINTER, x));
    OK(SET(EPILOGUE_AUX_LD, (int64_t){4}));
    INVALID(MATMUL(square));
    OK(SET(EPILOGUE, (int){3}));
    INVALID(MATMUL(square));

    int id = -1, count = -1;
    cublasLtMatmulAlgo_t algo;
    cudaDataType f32 = CUDA_R_32F, f64 = CUDA_R_64F;
    OK(cublasLtMatmulAlgoGetIds(lt, CUBLAS_COMPUTE_32F, f32, f32, f64, f32, f32, 1, &id, &count));
    CHECK(count == 0);
    OK(cublasLtMatmulAlgoGetIds(lt, CUBLAS_COMPUTE_32F, f32, f32, f32, f32, f32, 1, &id, &count));
    OK(cublasLtMatmulAlgoInit(lt, CUBLAS_COMPUTE_32F, f32, f32, f32, f32, f32, id, &algo));
    OK(cublasLtMatmulAlgoConfigGetAttribute(&algo, CUBLASLT_ALGO_CONFIG_SPLITK_NUM, &value, 4,
                                            NULL));
    OK(cublasLtMatmulAlgoCapGetAttribute(&algo, CUBLASLT_ALGO_CAP_TILE_IDS, NULL, 0, &bytes));
    CHECK(count == 1 && value == 1 && bytes == 0);

    OK(cublasLtMatrixLayoutDestroy(square));
    OK(cublasLtMatrixLayoutDestroy(tall));
    OK(cublasLtMatmulDescDestroy(how));
    OK(cublasLtDestroy(lt));
}

/* NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange) */

/* A result for the host needs a wait, which ends a capture. */
static void capture(void)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    float result;
    OK(cudaStreamCreate(&stream));
    OK(cublasSetStream(handle, stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    GIVES(EXECUTION_FAILED, cublasSnrm2(handle, 1, x, 1, &result));
    CHECK(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated);
    OK(cudaStreamDestroy(stream));
    GIVES(EXECUTION_FAILED, cublasSscal(handle, 1, one, x, 1));
    OK(cublasSetStream(handle, NULL));
}

/* ---- The process ----------------------------------------------------------------------------- */

/* OpenBLAS comes with the first routine, and brings no threads. */
static void loading(void)
{
    cpu_set_t before, after;
    OK(sched_getaffinity(0, sizeof before, &before));
    CHECK(!dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_NOLOAD));
    OK(cublasSscal(handle, 1, one, x, 1));
    void *library = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_NOLOAD);
    int (*own_threads)(void) = NULL;
    *(void **)&own_threads = library ? dlsym(library, "openblas_get_num_threads") : NULL;
    CHECK(own_threads && own_threads() == 1);
    OK(sched_getaffinity(0, sizeof after, &after));
    CHECK(CPU_EQUAL(&before, &after));
}

/* It forks and exits while products are queued. */
static void leave_busy(void)
{
    enum { SIDE = 512, PRODUCTS = 50 };
    float *a, *c;
    OK(cudaMalloc((void **)&a, sizeof(float[SIDE][SIDE])));
    OK(cudaMalloc((void **)&c, sizeof(float[SIDE][SIDE])));
    OK(cudaMemset(a, 0, sizeof(float[SIDE][SIDE])));
    for (int i = 0; i < PRODUCTS; i++) {
        OK(cublasSgemm(handle, N, N, SIDE, SIDE, SIDE, one, a, SIDE, a, SIDE, one + 1, c, SIDE));
        if (i == 0)
            OK(cudaDeviceSynchronize());
    }
    int status;
    pid_t child = fork();
    if (child == 0)
        exit(EXIT_SUCCESS);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(void)
{
    OK(cublasCreate(&handle));
    OK(cudaMalloc(&x, COUNT * sizeof(float)));
    OK(cudaMalloc(&y, COUNT * sizeof(float)));
    OK(cudaMemset(x, 0, COUNT * sizeof(float)));
    OK(cudaMemset(y, 0, COUNT * sizeof(float)));
    settings();
    copies();
    loading();
    arguments();
    long_sums();
    descriptors();
    capture();
    leave_busy();
    puts("ok");
    return 0;
}
