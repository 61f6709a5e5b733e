/* The kernels of twins.c, as a CUDA programmer would write them. */
#include <assert.h>
#include <stdint.h>

#include "twins.h"

#define KERNEL(name) extern "C" __global__ void gpushim_kernel_##name

KERNEL(empty)()
{
}

KERNEL(saxpy)(float a, const float *x, float *y, size_t n)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}

KERNEL(indices)(unsigned *out)
{
    uint3 t = threadIdx, b = blockIdx;
    dim3 d = blockDim, g = gridDim;
    out[t.x] = b.x ^ d.y ^ g.z;
    out[t.y] = b.y ^ d.z ^ g.x;
    out[t.z] = b.z ^ d.x ^ g.y;
}

KERNEL(volume)(float *out)
{
    size_t x = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    size_t y = (size_t)blockIdx.y * blockDim.y + threadIdx.y;
    size_t z = (size_t)blockIdx.z * blockDim.z + threadIdx.z;
    size_t width = (size_t)gridDim.x * blockDim.x, height = (size_t)gridDim.y * blockDim.y;
    size_t depth = (size_t)gridDim.z * blockDim.z;
    out[(z * height + y) * width + x] = (float)depth;
}

KERNEL(scattered)(unsigned *out)
{
    unsigned rank = threadIdx.y * blockDim.x + threadIdx.x;
    size_t y = (size_t)blockIdx.y * blockDim.y + threadIdx.y;
    size_t x = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    out[y * ((size_t)gridDim.x * blockDim.x) + x] = blockIdx.z * gridDim.y + rank;
}

KERNEL(grid_stride)(float *__restrict__ out, const float *__restrict__ in, size_t n)
{
    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < n;
         i += (size_t)gridDim.x * blockDim.x)
        out[i] = rsqrtf(in[i]) + in[0];
}

KERNEL(sum)(const float *in, float *total, size_t n)
{
    __shared__ float part[256];
    unsigned t = threadIdx.x;
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;

    part[t] = i < n ? __ldg(&in[i]) : 0.0f;
    __syncthreads();
    for (unsigned step = 128; step > 0; step /= 2) {
        if (t < step)
            part[t] += part[t + step];
        __syncthreads();
    }
    if (t == 0)
        atomicAdd(total, part[0]);
}

KERNEL(matmul)(const float *a, const float *b, float *c, unsigned n)
{
    __shared__ float left[16][16];
    __shared__ float right[16][17];
    unsigned x = threadIdx.x, y = threadIdx.y;
    unsigned column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
    float total = 0;
    for (unsigned k = 0; k < n; k += 16) {
        left[y][x] = a[row * n + k + x];
        right[y][x] = b[(k + y) * n + column];
        __syncthreads();
        for (int j = 0; j < 16; j++)
            total += left[y][j] * right[j][x];
        __syncthreads();
    }
    c[row * n + column] = total;
}

KERNEL(reverse)(double *values)
{
    extern __shared__ double staged[];
    unsigned t = threadIdx.x;
    staged[t] = values[t];
    __syncthreads();
    values[t] = staged[blockDim.x - 1 - t];
}

static __device__ float energy(particle p, float scale)
{
    return p.kind ? (float)p.mass * p.position[1] : scale;
}

KERNEL(by_value)(char tag, particle p, const particle *others, float *out)
{
    unsigned t = threadIdx.x;
    out[t] = energy(p, tag) + energy(others[t], 2);
}

KERNEL(loads)(const unsigned char *a, const short *b, const uint64_t *c, const double *d,
              double *out)
{
    *out = (double)(__ldg(a) + __ldg(b) + __ldg(c)) + __ldg(d);
}

KERNEL(votes)(unsigned *out, unsigned mask)
{
    unsigned t = threadIdx.x;
    unsigned ballot = __ballot_sync(mask, out[t] > 3);
    __syncwarp(mask);
    if (__any_sync(mask, t == ballot) && !__all_sync(0xffffffff, t & 1))
        out[t] = ballot;
}

KERNEL(publish)(int *data, int *flag)
{
    *data = 1;
    __threadfence_block();
    flag[0] = 1;
    __threadfence();
    flag[1] = 1;
    __threadfence_system();
    flag[2] = 1;
}

KERNEL(counting)(int *p)
{
    unsigned t = threadIdx.x;
    int count = __syncthreads_count(p[t] > 0);
    int all = __syncthreads_and(count > (int)t);
    p[t] = __syncthreads_or(all + p[t]);
}

KERNEL(reductions)(int *i, unsigned *u, unsigned mask)
{
    unsigned t = threadIdx.x;
    i[t] = __reduce_add_sync(mask, __reduce_min_sync(mask, __reduce_max_sync(mask, i[t])));
    u[t] = __reduce_add_sync(mask, __reduce_min_sync(mask, __reduce_max_sync(mask, u[t])));
    u[0] = __reduce_and_sync(mask, __reduce_or_sync(mask, __reduce_xor_sync(mask, u[1])));
    u[2] = __activemask();
}

KERNEL(bits)(unsigned *u, int *i)
{
    i[0] = __popc(u[0]) + __clz(i[1]) + __ffs(i[2]);
    i[3] = __mulhi(i[4], i[5]);
    u[1] = __brev(u[2]) ^ __umulhi(u[3], u[4]);
}

KERNEL(wide_bits)(ull *u, ll *i)
{
    i[0] = __popcll(u[0]) + __clzll(i[1]) + __ffsll(i[2]);
    i[3] = __mul64hi(i[4], i[5]);
    u[1] = __brevll(u[2]) ^ __umul64hi(u[3], u[4]);
}

KERNEL(casts)(float *f, double *d)
{
    *f = __int_as_float(__float_as_int(*f) + 1);
    *d = __longlong_as_double(__double_as_longlong(*d) + 1);
}

/* Our header's one variable comes first in the module's list of addresses. */
__device__ int first_variable;

static __device__ const int primes[4] = {2, 3, 5, 7};
__constant__ float filter[4][8];

KERNEL(table)(int *out)
{
    *out = primes[*out] + primes[2];
}

KERNEL(constant)(float *out, int row)
{
    *out = filter[row][threadIdx.x] + filter[1][2];
}

extern "C" __global__ void __launch_bounds__(1024, 1) gpushim_kernel_bounded(float *p, int n)
{
    MANY_SUMS(p, n);
}

KERNEL(unrolled)(float *p, int n)
{
#pragma unroll 3
    for (int i = 0; i < n; i++)
        p[i] *= 3;
}

#define VECTOR(type)                                                                               \
    KERNEL(copy_##type)(type * out, const type *in)                                                \
    {                                                                                              \
        type v = in[threadIdx.x];                                                                  \
        v.x += v.y;                                                                                \
        *out = v;                                                                                  \
    }                                                                                              \
    KERNEL(ldg_##type)(type * out, const type *in)                                                 \
    {                                                                                              \
        type v = __ldg(in + threadIdx.x);                                                          \
        v.x += v.y;                                                                                \
        *out = v;                                                                                  \
    }
VECTORS(VECTOR)

#define ATOMIC(op, name, type, cast)                                                               \
    KERNEL(atomic##name##_##type)(cast * p, cast v)                                                \
    {                                                                                              \
        __shared__ cast s[32];                                                                     \
        unsigned t = threadIdx.x;                                                                  \
        p[1] = atomic##name(p, v);                                                                 \
        atomic##name(p + t, v);                                                                    \
        atomic##name(p + 2, (cast)1);                                                              \
        p[3] = atomic##name(s + t, v);                                                             \
        p[4] = atomic##name##_block(p + 5, v);                                                     \
    }
ATOMICS(ATOMIC)

#define SWAP(op, name, type, cast)                                                                 \
    KERNEL(atomicCAS_##type)(cast * p, cast old, cast v)                                           \
    {                                                                                              \
        p[1] = atomicCAS(p, old, v);                                                               \
        p[2] = atomicCAS_block(p + 3, old, v);                                                     \
    }
SWAPS(SWAP)

#define SHUFFLE(type)                                                                              \
    KERNEL(shuffle_##type)(type * p, unsigned mask, int lane)                                      \
    {                                                                                              \
        type v = p[threadIdx.x];                                                                   \
        v += __shfl_sync(mask, v, lane);                                                           \
        v += __shfl_up_sync(mask, v, 1);                                                           \
        v += __shfl_down_sync(0xffffffff, v, 16);                                                  \
        v += __shfl_sync(mask, v, lane, 8);                                                        \
        v += __shfl_up_sync(mask, v, 1, 4);                                                        \
        v += __shfl_down_sync(mask, v, 2, 16);                                                     \
        v += __shfl_xor_sync(mask, v, 1, lane);                                                    \
        int all;                                                                                   \
        v += (type)(__match_any_sync(mask, v) ^ __match_all_sync(mask, p[1], &all));               \
        *p = __shfl_xor_sync(0xffffffff, v, lane);                                                 \
    }
SHUFFLES(SHUFFLE)

KERNEL(control)(float *out, const float *in)
{
    out[threadIdx.x] = in[threadIdx.x];
}

KERNEL(failing)(int *data)
{
    assert(data[0] > 0);
    if (data[1] < 0)
        __trap();
}
