// A port of debuggee.c, for gdb.sh.
#include <cstdio>
#include <cstdlib>

__device__ int neighbour(const int *items, int t)
{
    __syncthreads();     /* wait */
    return items[t ^ 1]; /* after */
}

__global__ void exchange(int *out, int mode)
{
    __shared__ int tile[2][20];
    extern __shared__ float halves[];
    int t = static_cast<int>(threadIdx.y * 20 + threadIdx.x), own = 10 * t;
    tile[t / 20][t % 20] = own;
    if (t < 3)
        halves[t] = static_cast<float>(t) / 2;
    if (t >= 38)
        return;
    if (mode == 1 && t == 3)
        __syncwarp();                               /* stuck */
    int other = neighbour(tile[0], t);              /* call */
    __syncthreads();                                /* again */
    out[blockIdx.x * 38 + t + (mode == 2)] = other; /* store */
}

int main(int argc, char **argv)
{
    int *out, sum = 0;
    cudaMallocManaged(&out, sizeof(int[3][38]));
    exchange<<<3, dim3(20, 2), sizeof(float[3])>>>(
        out, argc > 1 ? static_cast<int>(strtol(argv[1], nullptr, 10)) : 0);
    if (cudaDeviceSynchronize() == cudaSuccess)
        for (int i = 0; i < 3 * 38; i++)
            sum += out[i];
    printf("sum %d\n", sum);
    return cudaFree(out) != cudaSuccess;
}
