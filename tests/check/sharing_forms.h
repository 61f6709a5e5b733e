/* For a .cu program of forms in which threads share memory. A kernel gets N numbers, N zeros of
 * data and of flags, and room for N that is fresh. */
#ifndef SHARING_FORMS_H
#define SHARING_FORMS_H

#include "forms.h"

enum { BLOCK = 64, BLOCKS = 4, N = BLOCK * BLOCKS };
#define T ((int)threadIdx.x)
#define B ((int)blockIdx.x)
#define I (B * BLOCK + T)
#define ALL 0xffffffffu

static struct places {
    int *in, *data, *flags, *fresh, *out;
} places;

#define CASE(name)                                                                                 \
    __global__ void name(struct places at, int bug);                                               \
    static void run_##name(int bug)                                                                \
    {                                                                                              \
        name<<<BLOCKS, BLOCK>>>(places, bug);                                                      \
    }                                                                                              \
    __global__ void name(struct places at, [[maybe_unused]] int bug)

template <size_t count> static int run_form(const form (&forms)[count], int argc, char **argv)
{
    const struct form *form = choose_form(forms, count, argc, argv);
    if (!form)
        return argc > 1;
    int values[N], **all[] = {&places.in, &places.data, &places.flags, &places.out, &places.fresh};
    for (int i = 0; i < N; i++)
        values[i] = i * 37 % 211;
    for (int **each : all) {
        cudaMalloc(each, sizeof values);
        if (each != &places.fresh)
            cudaMemset(*each, 0, sizeof values);
    }
    cudaMemcpy(places.in, values, sizeof values, cudaMemcpyHostToDevice);
    form->run(argc > 2);
    cudaError_t error = cudaDeviceSynchronize();
    for (int **each : all)
        cudaFree(*each);
    puts(error == cudaSuccess ? "ok" : cudaGetErrorString(error));
    return error != cudaSuccess;
}

#endif
