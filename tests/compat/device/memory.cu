// Atomics, barriers that vote, hinted loads and stores, addresses that wrap, and textures.
#include "check.h"

#include <cuda_fp16.h>

typedef unsigned long long ull;

struct Totals {
    int sum, least, swapped;
    unsigned up, down, difference, all;
    ull wide, any;
    long long most;
    float real;
    double precise;
    unsigned short counts[2];
};

__global__ void update(Totals *t)
{
    __shared__ unsigned in_block;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x == 0)
        in_block = 0;
    __syncthreads();
    atomicXor_block(&in_block, 1u << threadIdx.x % 32 / 3);
    atomicAdd_system(&t->sum, i);
    atomicMin(&t->least, 5 - i);
    atomicExch(&t->swapped, 7);
    atomicInc(&t->up, 9);
    atomicDec_system(&t->down, 9);
    atomicSub(&t->difference, 2);
    atomicAnd(&t->all, ~(1u << i % 31));
    atomicAdd(&t->wide, 1ull << 33);
    atomicOr(&t->any, 1ull << i % 40);
    atomicMax(&t->most, i - (1ll << 40));
    atomicAdd(&t->real, 0.5f);
    atomicAdd(&t->precise, 1 + 0x1p-30);
    if (i < 2) {
        REQUIRE(atomicCAS(&t->counts[i], (unsigned short)1, (unsigned short)9) == 0);
        REQUIRE(atomicCAS(&t->counts[i], (unsigned short)0, (unsigned short)(0xfff0 + i)) == 0);
    }

    REQUIRE(__syncthreads_count(threadIdx.x % 4 * 2) == 72);
    REQUIRE(__syncthreads_or(threadIdx.x == 95));
    REQUIRE(!__syncthreads_and(threadIdx.x != 95));
    REQUIRE(__syncthreads_and(2));
    REQUIRE(in_block == 0x3ff);
    REQUIRE(__uni_sync(~0u, threadIdx.x < 40) == (threadIdx.x / 32 != 1));
    __nanosleep(10);
}

static void check_atomics()
{
    Totals *t = managed<Totals>(1);
    t->all = ~0u, t->most = LLONG_MIN;
    update<<<3, 96>>>(t);
    finish();
    EXPECT(t->sum == 287 * 144 && t->least == -282 && t->swapped == 7 && t->up == 8 &&
           t->down == 2);
    EXPECT(t->difference == -576u && t->all == 1u << 31 && t->wide == 288ull << 33);
    EXPECT(t->any == (1ull << 40) - 1 && t->most == 287 - (1ll << 40) && t->real == 144);
    EXPECT(t->precise == 288 * (1 + 0x1p-30) && t->counts[0] == 0xfff0 && t->counts[1] == 0xfff1);
}

__global__ void hinted(const float4 *__restrict__ in, float4 *out, short *shorts)
{
    unsigned i = threadIdx.x;
    __stcs(out + i,
           make_float4(__ldg(in + i).w, __ldcg(in + i).z, __ldcv(&in[i].y), __ldlu(&in[i].x)));
    __stwt(shorts + i, i);
}

static void check_hints()
{
    float4 *in = managed<float4>(32), *out = managed<float4>(32);
    short *shorts = managed<short>(32);
    in[9] = make_float4(1, 2, 3, 4);
    hinted<<<1, 32>>>(in, out, shorts);
    finish();
    EXPECT(out[9].x == 4 && out[9].y == 3 && out[9].z == 2 && out[9].w == 1 && shorts[9] == 9);
}

static __device__ __noinline__ int element_before(const int *row, unsigned at)
{
    return row[at - 1];
}

/* Shared addresses have 32 bits, so an unsigned subscript may stand for a negative one. */
__global__ void wrapping(unsigned back, unsigned first)
{
    __shared__ int tiles[2][96];
    unsigned t = threadIdx.x;
    tiles[0][t] = tiles[1][t] = t;
    __syncthreads();
    const int *middle = back > 1 ? &tiles[0][32] : &tiles[1][32];
    if (t < 64) {
        REQUIRE(middle[t - back] == 32 + t - back);
        REQUIRE((middle + 32)[~t] == 63 - t);
        REQUIRE(element_before(middle, t) == 31 + t);
        REQUIRE((middle - first)[first + t] == 32 + t);
        REQUIRE(*(middle + (first + t) - first) == 32 + t);
    }
}

static void check_wrapping()
{
    wrapping<<<1, 96>>>(5, 0x7ffffff0);
    finish();
}

template <class Texel> __global__ void fetch(cudaTextureObject_t texture, Texel *out)
{
    out[threadIdx.x] = tex1Dfetch<Texel>(texture, int(threadIdx.x) - 1);
}

/* The texture is `stored`, between two texels that are all ones and must read as 0. */
template <class Texel, class Stored>
void check_fetch(cudaChannelFormatDesc format, cudaTextureReadMode mode, Stored stored, Texel want)
{
    char *memory = managed<char>(2048);
    memset(memory, 0xff, 2048);
    char *start = memory + 1024 - uintptr_t(memory) % 512;
    memcpy(start, &stored, sizeof stored);

    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear.devPtr = start;
    resource.res.linear.desc = format;
    resource.res.linear.sizeInBytes = sizeof stored;
    cudaTextureDesc description = {};
    description.readMode = mode;
    cudaTextureObject_t texture = 0;
    EXPECT(cudaCreateTextureObject(&texture, &resource, &description, nullptr) == cudaSuccess);

    Texel *out = managed<Texel>(32), all[32] = {{}, want};
    fetch<<<1, 32>>>(texture, out);
    finish();
    EXPECT(memcmp(out, all, sizeof all) == 0);
}

static void check_textures()
{
    const cudaTextureReadMode plain = cudaReadModeElementType, scaled = cudaReadModeNormalizedFloat;
    check_fetch(cudaCreateChannelDesc<float>(), plain, 1.5f, 1.5f);
    check_fetch(cudaCreateChannelDesc<short2>(), plain, make_short2(-3, 4), make_short2(-3, 4));
    check_fetch(cudaCreateChannelDesc<short>(), plain, short(-3), -3);
    check_fetch(cudaCreateChannelDescHalf(), plain, half(-0.75f), -0.75f);
    check_fetch(cudaCreateChannelDesc<unsigned short>(), scaled, (unsigned short)65535, 1.0f);
    check_fetch(cudaCreateChannelDesc<uchar4>(), scaled, make_uchar4(0, 51, 255, 102),
                make_float4(0, 0.2f, 1, 0.4f));
    check_fetch(cudaCreateChannelDesc<char4>(), scaled, make_char4(-128, -127, 127, 0),
                make_float4(-1, -1, 1, 0));
}

int main()
{
    check_atomics();
    check_hints();
    check_wrapping();
    check_textures();
    return verdict();
}
