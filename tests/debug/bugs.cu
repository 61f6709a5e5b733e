// A port of bugs.c, for sanitizers.sh.
#include <climits>
#include <cstdio>
#include <cstring>

enum { SIZE = 40 };
enum { GLOBAL, SHARED, BEFORE, DYNAMIC, LOCAL, OVERFLOW, UNSET, FREED, NONE };

__device__ int table[SIZE];

__global__ void work(int bug, int *out)
{
    __shared__ int first[SIZE], second[SIZE];
    extern __shared__ int dynamic[];
    int t = static_cast<int>(threadIdx.x);
    int own[8], *volatile mine = own;
    for (int i = 0; i < 8; i++)
        mine[i] = t;
    if (bug != UNSET || t > 0 || blockIdx.x == 0)
        first[t] = t;
    second[t] = dynamic[t] = t;
    __syncthreads();

    int sum = first[t + (bug == SHARED)]; /* shared */
    sum += second[t - (bug == BEFORE)];   /* before */
    sum += dynamic[t + (bug == DYNAMIC)]; /* dynamic */
    sum += mine[t % 8 + (bug == LOCAL)];  /* local */
    int large = INT_MAX - 1 + (bug == OVERFLOW);
    large += t % 2;  /* overflow */
    if (sum > large) /* unset */
        __trap();
    sum = __shfl_xor_sync(0xffffffff, sum, 1) + table[t];
    if (blockIdx.x == 1)
        out[t + (bug == GLOBAL)] = sum; /* global freed */
}

int main(int argc, char **argv)
{
    static const char *const names[] = {"global", "shared",   "before", "dynamic",
                                        "local",  "overflow", "unset",  "freed"};
    int bug = 0, *out, result[SIZE];
    while (bug < NONE && (argc < 3 || strcmp(argv[1], names[bug]) != 0))
        bug++;
    cudaMalloc(&out, sizeof result);
    if (bug == FREED)
        cudaFree(out);
    work<<<2, SIZE, sizeof result>>>(bug, out);
    cudaDeviceSynchronize();
    bool copied = cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost) == cudaSuccess;
    puts(copied && result[2] == 4 * 3 ? "ok" : "wrong");
}
