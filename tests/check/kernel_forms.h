/* For a .cu program of forms that are each one kernel. It takes N numbers, and room for N more that
 * nothing has written. */
#ifndef KERNEL_FORMS_H
#define KERNEL_FORMS_H

#include "forms.h"

enum { BLOCK = 64, BLOCKS = 2, N = BLOCK * BLOCKS, DYNAMIC_BYTES = 1024 };
#define T ((int)threadIdx.x)
#define I ((int)(blockIdx.x * blockDim.x + threadIdx.x))
#define ALL 0xffffffffu

static int *numbers, *fresh;

#define CASE(name)                                                                                 \
    __global__ void name(int *in, int *out, int bug);                                              \
    static void run_##name(int bug)                                                                \
    {                                                                                              \
        name<<<BLOCKS, BLOCK, DYNAMIC_BYTES>>>(numbers, fresh, bug);                               \
    }                                                                                              \
    __global__ void name([[maybe_unused]] int *in, [[maybe_unused]] int *out,                      \
                         [[maybe_unused]] int bug)

template <size_t count> static int run_form(const form (&forms)[count], int argc, char **argv)
{
    const form *chosen = choose_form(forms, count, argc, argv);
    if (!chosen)
        return argc > 1;
    int values[N];
    for (int i = 0; i < N; i++)
        values[i] = i * 37 % 211;
    cudaMalloc(&numbers, sizeof values);
    cudaMalloc(&fresh, sizeof values);
    cudaMemcpy(numbers, values, sizeof values, cudaMemcpyHostToDevice);
    chosen->run(argc > 2);
    cudaError_t error = cudaDeviceSynchronize();
    cudaFree(numbers);
    cudaFree(fresh);
    puts(error == cudaSuccess ? "ok" : cudaGetErrorString(error));
    return error != cudaSuccess;
}

#endif
