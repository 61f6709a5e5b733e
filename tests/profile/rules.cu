// A GPU's rules, and its compiler's. One warp runs each kernel but `rows`.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>
#include <stdio.h>

// clang-format off
struct __align__(16) quad { float a, b, c, d; };
struct triple { float a, b, c; };
__constant__ float weights[32] = {1, 2, 3};
__constant__ const float fixed[8] = {1, 2, 3, 4, 5, 6, 7, 8};
__device__ constexpr float steps[8] = {8, 7, 6, 5, 4, 3, 2, 1};
__device__ const float spread[8] = {8, 7, 6, 5, 4, 3, 2, 1};

__global__ void wide_shared(const float4 *in, float4 *out, double *sums)
{
    __shared__ float4 quads[256];
    __shared__ double pairs[512];
    unsigned t = threadIdx.x;
    for (unsigned i = t; i < 256; i += 32)
        quads[i] = in[i]; // count: shared-store requests=8 wavefronts=32 ideal_wavefronts=32
    for (unsigned i = t; i < 512; i += 32)
        pairs[i] = i;     // count: shared-store requests=16 wavefronts=32 ideal_wavefronts=32
    __syncthreads();
    out[t] = quads[t];               // count: shared-load requests=1 wavefronts=4 ideal_wavefronts=4
    out[32 + t] = quads[8 * t];      // count: shared-load wavefronts=32 ideal_wavefronts=4
    out[64 + t] = quads[7];          // count: shared-load wavefronts=2 ideal_wavefronts=2
    out[96 + t] = quads[t / 2];      // count: shared-load wavefronts=2 ideal_wavefronts=2
    out[128 + t] = quads[t % 2];     // count: shared-load wavefronts=2 ideal_wavefronts=2
    out[160 + t] = quads[t % 8];     // count: shared-load wavefronts=4 ideal_wavefronts=4
    sums[t] = pairs[t];              // count: shared-load wavefronts=2 ideal_wavefronts=2
    sums[32 + t] = pairs[t / 2];     // count: shared-load wavefronts=1 ideal_wavefronts=1
    sums[64 + t] = pairs[2 * t];     // count: shared-load wavefronts=4 ideal_wavefronts=2
    sums[96 + t] = pairs[16 * t];    // count: shared-load wavefronts=32 ideal_wavefronts=2
    if (t < 16)
        sums[128 + t] = pairs[t + 1]; // count: shared-load lanes=16 wavefronts=1 ideal_wavefronts=1
    __syncthreads();
    pairs[t / 2] = 1;                // count: shared-store wavefronts=2 ideal_wavefronts=2
}

__global__ void narrow_shared(int *out)
{
    __shared__ char bytes[4096];
    __shared__ int counters[64];
    unsigned t = threadIdx.x;
    bytes[t] = 1;            // count: shared-store wavefronts=1 ideal_wavefronts=1
    bytes[64 * t + 40] = 2;  // count: shared-store wavefronts=16 ideal_wavefronts=1
    counters[t] = 0;
    __syncthreads();
    atomicAdd(&counters[t / 4], bytes[t / 8]); // count: shared-atomic wavefronts=4 contended=24 most_on_one=4; shared-load wavefronts=1
    __syncthreads();
    out[t] = counters[t];
}

__global__ void merging(const quad *quads, const triple *triples, const float *plain, float *out, int n)
{
    unsigned t = threadIdx.x;
    quad q = quads[t];     // count: global-load width=16 requests=1 sectors=16
    triple r = triples[t]; // count: global-load width=4 requests=3 sectors=36 ideal_sectors=12
    float sum = q.a + q.b + q.c + q.d + r.a + r.b + r.c; // count: compute flops32=192
    sum += plain[2 * t] * plain[2 * t + 1]; // count: global-load width=4 requests=2 sectors=16; compute flops32=64
    sum += quads[t + 32].a + quads[t + 32].b; // count: global-load width=8 requests=1
    sum += plain[2 * t];   // count: global-load requests=0
    sum += weights[n];     // count: constant-load requests=1 wavefronts=1
    sum += weights[t % 8]; // count: constant-load wavefronts=8 ideal_wavefronts=1
    sum += fixed[t % 8];   // count: constant-load wavefronts=8
    sum += spread[t % 8];  // count: global-load sectors=1
    sum += steps[t % 8];   // count: global-load sectors=1

    float in_registers[8], in_memory[8];
    for (int i = 0; i < 8; i++)
        in_registers[i] = sum * (float)i; // count: local-store requests=0
    for (int i = 0; i < 8; i++)
        in_memory[i] = in_registers[7 - i];
    out[t] = in_memory[(t + n) % 8]; // count: local-load requests=1 lanes=32
}

__global__ void aliasing(const float *__restrict__ in, float *__restrict__ apart, const float *maybe,
                         float *same, int n)
{
    unsigned t = threadIdx.x;
    for (int i = 0; i < n; i++)
        apart[t] += in[i]; // count: global-store requests=1; global-load requests=6
    for (int i = 0; i < n; i++)
        same[t] += maybe[i]; // count: global-store requests=5
    __syncthreads();
    same[t] = apart[t]; // count: global-load requests=1
}

__global__ void parting(const int *in, int *out, int zero)
{
    unsigned t = threadIdx.x;
    int sum = 0;
    for (unsigned i = zero; i < t % 4 + zero; i++) // count: branch requests=4 lanes=80 divergent=3
        sum += in[32 * i + t];                     // count: global-load requests=3 lanes=48
    out[t] = sum;                                  // count: global-store requests=1 lanes=32
    if (t % 3 == 0)                                // count: branch requests=1 divergent=1
        return;
    out[32 + t] = in[t + 128];                     // count: global-store lanes=21 bytes=84
}

// The other lanes wait for the first, however long it takes.
__global__ void chase(const short *list, int *out)
{
    unsigned steps = 0;
    while (threadIdx.x == 0 && list[steps / 64] != 600)
        steps++;
    out[threadIdx.x] = (int)steps; // count: global-store requests=1
}

// CUDA leaves this undefined, but it runs on a GPU, and here without the profiler.
__global__ void both_sides(int *out)
{
    if (threadIdx.y % 2) { out[1] = 1; __syncthreads(); out[2] = 1; } else { __syncthreads(); atomicAdd(out, 1); } // count: barrier requests=2 lanes=32
}

__global__ void rows(const float *matrix, float *out, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += matrix[1024 * threadIdx.y + 8 * threadIdx.x + i];
    out[8 * threadIdx.y + threadIdx.x] = sum; // count: global-store requests=2 lanes=40
}

__global__ void matrices(const __half *in, unsigned *out, float *sums, int rows)
{
    __shared__ __align__(16) __half tile[32][64], padded[32][72];
    unsigned t = threadIdx.x, r[4];
    __pipeline_memcpy_async(tile[t], in + 8 * t, 16); // count: global-load requests=1 sectors=16; shared-store requests=1 wavefronts=32 ideal_wavefronts=4
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"((unsigned)__cvta_generic_to_shared(padded[t])), "l"(in + 8 * t), "r"(t < rows ? 16 : 0)); // count: global-load requests=1 lanes=6 sectors=3; shared-store requests=1 lanes=32 wavefronts=4; branch requests=0
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();

    unsigned plain = __cvta_generic_to_shared(tile[t]), spaced = __cvta_generic_to_shared(padded[t]);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(plain)); // count: shared-load requests=1 wavefronts=32 ideal_wavefronts=4
    out[t] = r[0];
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];" : "=r"(r[0]), "=r"(r[1]) : "r"(spaced)); // count: shared-load requests=1 lanes=32 wavefronts=2 ideal_wavefronts=2
    out[32 + t] = r[0];

    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, __half, row_major> a;
    fragment<matrix_b, 16, 16, 16, __half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> c;
    fill_fragment(c, 0);
    load_matrix_sync(a, in, 16); // count: global-load requests=4 sectors=32 ideal_sectors=16
    load_matrix_sync(b, in + 256, 16);
    mma_sync(c, a, b, c);        // count: compute matrix_flops=8192
    __half h = __hfma(in[t], in[t], in[t]); // count: compute flops16=64 flops32=0
    atomicAdd((__half *)sums + 64 + t / 8, h); // count: global-atomic width=2 requests=1 lanes=32 contended=28; global-load requests=0; branch requests=0
    asm volatile("red.global.add.noftz.f16x2 [%0], %1;" ::"l"(sums + 64), "r"(t)); // count: global-atomic width=4 requests=1 contended=31; branch requests=0
    sums[t] = c.x[0] + c.x[4] + (float)h;
}
// clang-format on

int main()
{
    char *in, *out;
    cudaMallocManaged(&in, 1 << 16);
    cudaMallocManaged(&out, 1 << 16);
    for (int i = 0; i < 1 << 15; i++)
        ((short *)in)[i] = (short)(i % 1000);
    float *more = (float *)out + 4096;

    wide_shared<<<1, 32>>>((float4 *)in, (float4 *)out, (double *)more);
    narrow_shared<<<1, 32>>>((int *)out);
    merging<<<1, 32>>>((quad *)in, (triple *)in, (float *)in, (float *)out, 3);
    aliasing<<<1, 32>>>((float *)in, (float *)out, (float *)in + 64, more, 5);
    parting<<<1, 32>>>((int *)in, (int *)out, 0);
    chase<<<1, 32>>>((short *)in, (int *)out);
    both_sides<<<1, dim3(8, 4)>>>((int *)out);
    rows<<<1, dim3(8, 5)>>>((float *)in, (float *)out, 4);
    matrices<<<1, 32>>>((__half *)in, (unsigned *)out, more, 6);
    bool right = cudaDeviceSynchronize() == cudaSuccess;
    for (unsigned t = 0; t < 32; t++) {
        unsigned word = ((unsigned *)in)[t];
        right &= ((unsigned *)out)[t] == word && ((unsigned *)out)[32 + t] == (t < 24 ? word : 0);
    }
    puts(right ? "ok" : "wrong");
}
