// What nvcc accepts, and older programs therefore hold.
// flags: -w
#include "check.h"

struct Pair {
    int a, b;
};

template <class Value> struct Box {
    Value value;
};

/* Its first warp counts on running in lockstep. */
__global__ void sum(int *out)
{
    extern __shared__ int part[64];
    register unsigned t = threadIdx.x;
    Pair pair = {t, 0};
    part[t] = pair.a;
    __syncthreads();
    asm volatile("" ::: "memory");
    if (t < 32) {
        volatile int *in_step = part;
        for (unsigned step = 32; step > 0; step /= 2)
            in_step[t] += in_step[t + step];
    }
    if (t == 0)
        *out = part[0];
}

template <class Value> __global__ void size_of(int *out)
{
    *out = sizeof(Value);
}

template <class Value> struct Counter {
    Value count;
    __host__ __device__ Counter() : count(0)
    {
    }
    __device__ void add(Value more);
    __host__ __device__ Value *address();
};

/* Definitions that leave out what their declarations said. */
template <class Value> void Counter<Value>::add(Value more)
{
    count += more;
}

template <class Value> __device__ Value *Counter<Value>::address()
{
    return &count;
}

/* Shared variables of a class with a constructor, which does not run. */
template <class Value> __global__ void count(Value *out)
{
    __shared__ Counter<Value> each[4], total;
    __device__ __shared__ int step;
#pragma unroll
    step = 10;
    *each[threadIdx.x].address() = threadIdx.x;
    __syncthreads();
    if (threadIdx.x == 0) {
        total.count = sizeof each / sizeof each[0];
        total.add(step * each[3].count);
        *out = total.count;
    }
}

#define BOTH __host__ __device__

/* These call the host's functions, and no kernel reaches them. */
namespace outer
{
struct Dice {
    BOTH int *roll(int *into);
};

// A brace in a comment: {
BOTH int *Dice::roll(int *into)
{
    if (*into != '}') {
        *into = atoi("6");
    }
    return into;
}

extern "C" BOTH int parse(const char *text)
{
    return atoi(text);
}
} // namespace outer

template <class Value> __device__ int code()
{
    return 1;
}

template <> int code<char>()
{
    return 2;
}

template <class Value> __host__ __device__ Value twice(Value value)
{
    return 2 * value;
}

template int twice<int>(int);

__global__ void tally(int *out)
{
    atomicAdd(out, twice(code<char>()) + code<int>());
}

/* The first lane shifts by 32 for the lanes before it, and the last for those up to itself. */
__global__ void count_lanes(int *out)
{
    unsigned before = 0xffffffff >> (32 - threadIdx.x), so_far = (1u << (threadIdx.x + 1)) - 1;
    atomicAdd(out, __popc(so_far) - __popc(before));
}

// clang-format off
#define UNROLL #pragma unroll 2 // a directive in a macro
// clang-format on

template <class Value> struct Scale {
    template <int factor> static __device__ Value by(Value value)
    {
        return value * factor;
    }
};

/* These calls lack the keyword `template`. */
template <class Value, int factor> __global__ void scale(Value *out, Scale<Value> scaler)
{
    UNROLL
    for (int i = 0; i < 2; i++)
        *out = Scale<Value>::by<factor>(*out);
    *out = scaler.by<5>(*out);
}

static int sum_of_zeros(int count)
{
    int sum = 0;
    for (int round = 0; round < 2; round++) {
        int rows[count][3] = {{0}};
        sum += rows[count - 1][2]++;
    }
    return sum;
}

main()
{
    int *out = values<int>(4);
    const int first_line = __LINE__;
    // clang-format off
    sum << <1, 64 >> > (out);
    size_of<Box<Box<short> > > <<< 1, 1 >>
        >(out + 1);
    // clang-format on
    CHECK(__LINE__ == first_line + 6);
    count<<<1, 4>>>(out + 2);
    count<<<1, 4>>>((unsigned *)out + 3);
    FINISH();
    CHECK(out[2] == 34 && out[3] == 34);
    CHECK(out[0] == 63 * 64 / 2 && out[1] == 2);
    CHECK(*outer::Dice().roll(out) == outer::parse("6"));
    out[0] = 0;
    tally<<<{2, 3}, {4, 5}>>>(out);
    FINISH();
    CHECK(out[0] == 120 * 5 && sum_of_zeros(out[1]) == 0);
    out[0] = 0;
    count_lanes<<<1, 32>>>(out);
    FINISH();
    CHECK(out[0] == 32);
    scale<int, 3><<<1, 1>>>(out, {});
    FINISH();
    CHECK(out[0] == 32 * 45);
    puts("ok");
}
