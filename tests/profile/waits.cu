// Kernels whose threads wait for each other, or go by who comes first. A spin counts its first try.
#include <stdio.h>
#include <unistd.h>

// clang-format off
__managed__ int lock, guarded, arrived, ticket, kept, slots[512], order[512];
__managed__ volatile int started, go;

__global__ void locking()
{
    while (atomicCAS(&lock, 0, 1)) {} // count: global-atomic requests=6 lanes=192 contended=186
    __threadfence();
    guarded += 1;                     // count: global-store requests=192 lanes=192
    __threadfence();
    atomicExch(&lock, 0);             // count: global-atomic requests=192
    order[threadIdx.x] = 1;           // count: global-store requests=6 lanes=192
}

// Its tries are counted, so it is no spin. A constant bound must not get it unrolled.
__global__ void trying()
{
    for (int tries = 0; tries < 1 << 30; tries++) {
        if (atomicCAS(&lock, 0, 1) == 0) {
            atomicAdd(&guarded, 1);
            atomicExch(&lock, 0);
            return;
        }
    }
}

// Each block waits for all the others, and the first for the host too.
__global__ void meeting()
{
    if (threadIdx.x == 0) {
        started = 1;
        while (!go) {}                           // count: global-load requests=6 lanes=6
        atomicAdd(&arrived, 1);
        while (atomicAdd(&arrived, 0) < gridDim.x) {} // count: global-atomic requests=6 lanes=6
    }
    __syncthreads();
    order[threadIdx.x] = 2;                      // count: global-store requests=12
}

// Probes are work, and so is a search that another thread may end.
__global__ void inserting(unsigned *out)
{
    unsigned t = threadIdx.x, slot = t / 4 * 4, x = t;
    while (atomicCAS(&slots[slot], 0, 1)) // count: global-atomic requests=4 lanes=80
        slot++;
    while (go && x < 1000)                // count: global-load requests=5 lanes=160
        x += 250;
    out[slot] = x;                        // count: global-store requests=1 sectors=4
}

// Lanes leave a look-back at different times, and a ballot meets itself in another iteration.
__global__ void looking_back(volatile int *states)
{
    int t = (int)threadIdx.x, back = 0;
    do
        while (states[back] == 0) {}
    while (++back <= t % 4);
    states[64 + t] = back;                // count: global-store requests=1
}

__global__ void voting(unsigned *out, int n)
{
    int t = (int)threadIdx.x, sum = 0;
    for (int i = 0; i < t % n; i++)       // count: branch divergent=3
        sum ^= (int)__ballot_sync(~0u, i);
    for (int i = t % n; i < n; i++)
        sum ^= (int)__ballot_sync(~0u, i);
    out[32 + t] = sum;
}

__global__ void queueing(unsigned *out)
{
    for (int job; (job = atomicAdd(&ticket, 1)) < 500;)
        if (job % 3)
            order[atomicAdd(&kept, 1)] = job; // count: global-store lanes=333
    unsigned seen = *out, old;
    do
        old = seen;
    while ((seen = atomicCAS(out, old, old + 2)) != old);
}
// clang-format on

int main()
{
    unsigned *out;
    cudaMallocManaged(&out, 64 * sizeof *out);
    locking<<<3, 64>>>();
    trying<<<2, 40>>>();
    meeting<<<6, 64>>>();
    while (!started)
        usleep(100);
    go = 1;
    inserting<<<1, 32>>>(out);
    looking_back<<<1, 32>>>(slots);
    voting<<<1, 32>>>(out, 4);
    queueing<<<20, 64>>>(out);
    bool right = cudaDeviceSynchronize() == cudaSuccess;
    puts(right && guarded == 272 && kept == 333 && out[0] == 1000 + 2 * 1280 ? "ok" : "wrong");
}
