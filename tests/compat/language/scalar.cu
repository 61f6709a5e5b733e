// Recursion and calls through pointers, which only the thread engine runs; and a wait in a block.
// no warp code: it recurses
#include "check.h"

/* A barrier and a shared array in a function that calls itself. */
__device__ int tree_sum(int value, unsigned step)
{
    __shared__ int part[64];
    if (step == 0)
        return value;
    part[threadIdx.x] = tree_sum(value, step / 2);
    __syncthreads();
    value = part[threadIdx.x] + part[threadIdx.x ^ step];
    __syncthreads();
    return value;
}

__global__ void recurse(int *out)
{
    out[blockIdx.x * 64 + threadIdx.x] = tree_sum((int)blockIdx.x, 32);
}

/* Its frames are far more than the slack that every stack has. */
__device__ int deep(int depth)
{
    volatile int frame[256];
    frame[depth % 256] = depth;
    return depth ? deep(depth - 1) + frame[depth % 256] : 0;
}

extern __shared__ int as_ints[];
extern __shared__ unsigned char as_bytes[];

__device__ int neighbour(int value)
{
    as_ints[threadIdx.x] = value;
    __syncthreads();
    return as_bytes[sizeof(int) * (threadIdx.x ^ 1)];
}

using Operation = int (*)(int);
__device__ Operation operations[] = {neighbour, deep};

__global__ void apply(Operation operation, int *out, int base)
{
    out[threadIdx.x] = operation(base + (int)threadIdx.x);
}

struct Shape {
    __device__ virtual int area() const = 0;
    __device__ virtual ~Shape()
    {
    }
};

struct Square : Shape {
    int side;
    __device__ explicit Square(int length) : side(length)
    {
    }
    __device__ int area() const override
    {
        return side * side;
    }
};

__global__ void make(Shape **shapes)
{
    shapes[threadIdx.x] = new Square((int)threadIdx.x);
}

__global__ void measure(Shape **shapes, int *out)
{
    out[threadIdx.x] = shapes[threadIdx.x]->area();
    delete shapes[threadIdx.x];
}

/* The first thread to run waits for the last, with no atomic and no fence. */
__global__ void wait_for_last(volatile int *flag, int *out, int zero)
{
    if (threadIdx.x == blockDim.x - 1)
        *flag = 9;
    while (*flag == 0)
        continue;
    out[threadIdx.x] = *flag;
    out[64 + threadIdx.x] = (int)threadIdx.x / zero; /* any value will do */
}

int main()
{
    int *out = values<int>(256);
    recurse<<<4, 64>>>(out);
    FINISH();
    for (int i = 0; i < 256; i++)
        CHECK(out[i] == i / 64 * 64);

    Operation found[2];
    CHECK(cudaMemcpyFromSymbol(found, operations, sizeof found) == cudaSuccess);
    apply<<<1, 8, 8 * sizeof(int)>>>(found[0], out, 0);
    apply<<<1, 1>>>(found[1], out + 8, 300);
    FINISH();
    CHECK(out[0] == 1 && out[7] == 6 && out[8] == 300 * 301 / 2);

    Shape **shapes = values<Shape *>(8);
    make<<<1, 8>>>(shapes);
    measure<<<1, 8>>>(shapes, out);
    FINISH();
    CHECK(out[7] == 49);

    wait_for_last<<<1, 64>>>(values<int>(1), out, 0);
    FINISH();
    CHECK(out[0] == 9 && out[63] == 9);
    puts("ok");
}
