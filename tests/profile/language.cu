// Observed code is loaded apart from its program, and must still share all of this with it.
#include <new>
#include <stdio.h>

// clang-format off
__device__ int total;
__managed__ __align__(32) int table[64];

struct shape {
    __device__ virtual int area(const int *sides) const = 0;
};

struct square : shape {
    __device__ int area(const int *sides) const override
    {
        return sides[threadIdx.x] * sides[threadIdx.x]; // count: global-load requests=1 lanes=16 sectors=4
    }
};

struct line : shape {
    __device__ int area(const int *sides) const override
    {
        return sides[0]; // count: global-load requests=1 lanes=16
    }
};

__device__ shape *made[2];
__device__ void *room[2];

__global__ void make()
{
    made[0] = new (room) square;
    made[1] = new (room + 1) line;
    free(malloc(sizeof room));
}

__device__ int sum_down(const int *from, int n)
{
    if (n == 0)
        return 0;
    return sum_down(from + 1, n - 1) * 3 % 1000 + *from; // count: global-load requests=3 lanes=48
}

__global__ void child(int add)
{
    atomicAdd(&total, add); // count: global-atomic requests=6 lanes=120
}

__global__ void use(int *out)
{
    __shared__ int near[32];
    unsigned t = threadIdx.x;
    int own[2] = {1, 2};
    near[t] = 10;
    __syncthreads();
    const int *volatile anywhere = t < 8 ? near + t : t < 12 ? own + t % 2 : table + t;
    out[t] = *anywhere; // count: shared-load lanes=8 wavefronts=1; global-load lanes=20 sectors=3
    out[32 + t] = made[t % 2]->area(table);
    out[64 + t] = sum_down(table, (int)t % 4);
    if (t == 0)
        child<<<3, 40>>>(2);
}
// clang-format on

int main()
{
    int *out, added = 0;
    cudaMallocManaged(&out, 96 * sizeof *out);
    for (int i = 0; i < 64; i++)
        table[i] = i;
    make<<<1, 1>>>();
    use<<<1, 32>>>(out);
    bool right = cudaMemcpyFromSymbol(&added, total, sizeof added) == cudaSuccess && added == 240;
    right &= (size_t)table % 256 == 0;
    static const int sums[] = {0, 0, 3, 21};
    for (int t = 0; right && t < 32; t++)
        right = out[t] == (t < 8    ? 10
                           : t < 12 ? 1 + t % 2
                                    : t) &&
                out[32 + t] == (t % 2 ? 0 : t * t) && out[64 + t] == sums[t % 4];
    puts(right ? "ok" : "wrong");
}
