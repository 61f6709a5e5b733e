// names [backwards]: two kernels of one name here, and a third in another file.
#include <fcntl.h>
#include <stdio.h>

static __global__ void fill(int *out)
{
    *out = 1;
}

static __global__ void fill(float *out)
{
    *out = 1;
}

void other(int *out);

static int count_descriptors()
{
    int count = 0;
    for (int file = 0; file < 1024; file++)
        count += fcntl(file, F_GETFD) >= 0;
    return count;
}

int main(int argc, char **)
{
    int *out;
    cudaMalloc(&out, 2 * sizeof *out);
    int before = count_descriptors();
    if (argc > 1)
        other(out);
    fill<<<1, 1>>>(out);
    fill<<<1, 2>>>((float *)out);
    if (argc == 1)
        other(out);
    puts(cudaDeviceSynchronize() == cudaSuccess && count_descriptors() == before ? "ok" : "wrong");
}
