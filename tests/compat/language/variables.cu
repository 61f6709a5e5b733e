// A variable of each kind has one copy, whichever engine runs.
#include "check.h"

__device__ int counter = 5;
static __device__ float table[4] = {1, 2, 3, 4};
__device__ float *third = &table[2];
__constant__ int taps[3];
__constant__ int fixed[2] = {7, 8};
const __device__ int read_only[2] = {9, 10};
__managed__ int shared_with_host = 11;
static __managed__ int results[8];
template <class Value> __device__ Value typed = Value(12);

__device__ int calls()
{
    static int count = 100;
    return ++count;
}

__global__ void use(int i)
{
    results[0] = counter++;
    results[1] = (int)*third;
    results[2] = taps[i] + fixed[i] + read_only[i];
    results[3] = shared_with_host++;
    results[4] = (int)typed<double> + typed<short>;
    results[5] = calls();
}

/* Each block has its own arrays, so their addresses are no constants. */
__global__ void swap_buffers(int *out)
{
    __shared__ int even[32], odd[32];
    int *buffers[2] = {even, odd + 1};
    even[threadIdx.x] = (int)blockIdx.x;
    odd[threadIdx.x] = -(int)blockIdx.x;
    __syncthreads();
    out[blockIdx.x * 32 + threadIdx.x] = buffers[threadIdx.x % 2][0];
}

int main()
{
    int given[3] = {0, 20, 0}, got = 0;
    double real = 30;
    CHECK(cudaMemcpyToSymbol(taps, given, sizeof given) == cudaSuccess);
    CHECK(cudaMemcpyToSymbol(typed<double>, &real, sizeof real) == cudaSuccess);
    shared_with_host += 2;
    use<<<1, 1>>>(1);
    FINISH();
    CHECK(results[0] == 5 && results[1] == 3 && results[2] == 38 && results[3] == 13);
    CHECK(results[4] == 42 && results[5] == 101 && shared_with_host == 14);
    CHECK(cudaMemcpyFromSymbol(&got, counter, sizeof got) == cudaSuccess && got == 6);
    CHECK(cudaMemcpyFromSymbol(&got, read_only, sizeof got) == cudaSuccess && got == 9);

    float *address = nullptr, value = 50;
    CHECK(cudaGetSymbolAddress((void **)&address, table) == cudaSuccess);
    CHECK(cudaMemcpy(address + 2, &value, sizeof value, cudaMemcpyHostToDevice) == cudaSuccess);
    use<<<1, 1>>>(1);
    FINISH();
    CHECK(results[1] == 50 && results[5] == 102);

    CHECK(cudaDeviceReset() == cudaSuccess);
    use<<<1, 1>>>(1);
    FINISH();
    CHECK(results[0] == 5 && results[1] == 3 && results[2] == 18 && results[5] == 101);

    int *out = values<int>(128);
    swap_buffers<<<4, 32>>>(out);
    FINISH();
    for (int i = 0; i < 128; i++)
        CHECK(out[i] == (i % 2 ? -(i / 32) : i / 32));
    puts("ok");
}
