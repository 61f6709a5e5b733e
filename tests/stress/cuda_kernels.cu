// For the tour of the CUDA runtime, which is in C.
__device__ unsigned bonus;

// As in kernels.c. It also uses the heap.
__global__ void swap(unsigned *items)
{
    __shared__ unsigned tile[32];
    tile[threadIdx.x] = items[threadIdx.x];
    __syncthreads();
    items[threadIdx.x] = tile[threadIdx.x ^ 1] + 1 + bonus;
    if (threadIdx.x == 0)
        free(malloc(items[0]));
}

extern "C" {
const void *cuda_swap = (const void *)swap;
const void *cuda_bonus = &bonus;
}
