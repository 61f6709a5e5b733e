/* Host code that names a __managed__, __device__ or __constant__ variable. */
#include "forms.h"

#include <unistd.h>

enum { N = 64, MANY = 1 << 20 };
#define T ((int)threadIdx.x)

struct pair {
    int first, second;
};

__managed__ int total, table[2 * N], large[MANY];
__managed__ pair both;
__managed__ volatile int flag;
__device__ int counter;
__device__ volatile int done;
__constant__ int weights[N];

static cudaStream_t one, two;
static volatile int sink, never;

__global__ void add()
{
    atomicAdd(&total, 1); // BUG any
}

__global__ void fill(int from)
{
    table[from + T] = T; // BUG any
}

__global__ void add_table()
{
    atomicAdd(&counter, table[T] * weights[T]); // BUG any
}

__global__ void set_first()
{
    both.first = 1; // BUG any
}

__global__ void publish()
{
    total = 7;
    __threadfence();
    flag = 1;
    done = 1;
}

__global__ void await()
{
    while (!flag)
        continue;
    __threadfence();
    counter = total;
}

#define CASE(name) static void run_##name([[maybe_unused]] int bug)

/* ---- Managed ones ---------------------------------------------------------------------------- */

CASE(read_at_once)
{
    total = 0;
    add<<<2, N>>>();
    if (!bug)
        cudaDeviceSynchronize();
    sink = total; // BUG read_at_once
}

CASE(read_after_a_nap)
{
    add<<<2, N>>>();
    usleep(30 * 1000);
    if (!bug)
        cudaDeviceSynchronize();
    sink = total; // BUG read_after_a_nap
}

CASE(wrong_stream)
{
    add<<<2, N, 0, one>>>();
    fill<<<1, N, 0, two>>>(0);
    cudaStreamSynchronize(bug ? two : one);
    sink = total; // BUG wrong_stream
}

CASE(refilled)
{
    add_table<<<1, N>>>();
    if (!bug)
        cudaDeviceSynchronize();
    memset(table, 1, sizeof table); // BUG refilled
}

CASE(other_half)
{
    fill<<<1, N>>>(N);
    for (int i = 0; i < N + bug; i++)
        table[i] = i; // BUG other_half
}

CASE(other_member)
{
    set_first<<<1, 1>>>();
    sink = both.second;
    if (bug)
        sink = both.first; // BUG other_member
}

/* An optimiser may load it whether or not it is wanted. */
CASE(not_wanted)
{
    add<<<2, N>>>();
    sink = never ? total : 0;
}

CASE(after_many)
{
    fill<<<1, N>>>(0);
    for (int i = 0; i < MANY; i++)
        large[i] = i;
    add<<<2, N>>>();
    if (!bug)
        cudaDeviceSynchronize();
    sink = total; // BUG after_many
}

CASE(kernel_tells_host)
{
    publish<<<1, 1>>>();
    while (!flag)
        cudaStreamQuery(0);
    sink = total;
}

CASE(host_tells_kernel)
{
    await<<<1, 1>>>();
    total = 7;
    __sync_synchronize();
    flag = 1;
}

static void restart(void *)
{
    sink = total;
    total = 0;
}

CASE(in_a_callback)
{
    for (int i = 0; i < 3; i++) {
        add<<<2, N, 0, one>>>();
        cudaLaunchHostFunc(one, restart, nullptr);
    }
}

/* ---- The device's own ------------------------------------------------------------------------ */

CASE(result_read)
{
    int result;
    add_table<<<1, N>>>();
    cudaMemcpyFromSymbol(&result, counter, sizeof result);
    if (bug)
        result = counter; // BUG result_read
    sink = result;
}

CASE(constant_written)
{
    int ones[N];
    for (int i = 0; i < N; i++) {
        ones[i] = 1;
        if (bug)
            weights[i] = 1; // BUG constant_written
    }
    cudaMemcpyToSymbol(weights, ones, sizeof ones);
}

CASE(flag_polled)
{
    publish<<<1, 1>>>();
    for (int tries = 0; bug && tries < 3 && !done; tries++) // BUG flag_polled
        usleep(1000);
}

static const struct form forms[] = {
    FORM(read_at_once, "stream-race"),
    FORM(read_after_a_nap, "stream-race"),
    FORM(wrong_stream, "stream-race"),
    FORM(refilled, "stream-race"),
    FORM(other_half, "stream-race"),
    FORM(other_member, "stream-race"),
    FORM(not_wanted, "clean"),
    FORM(after_many, "stream-race"),
    FORM(kernel_tells_host, "clean"),
    FORM(host_tells_kernel, "clean"),
    FORM(in_a_callback, "clean"),
    FORM(result_read, "invalid-pointer"),
    FORM(constant_written, "invalid-pointer"),
    FORM(flag_polled, "invalid-pointer"),
};

int main(int argc, char **argv)
{
    const struct form *form = choose_form(forms, sizeof forms / sizeof *forms, argc, argv);
    if (!form)
        return argc > 1;
    if (form->run != run_constant_written) { /* which comes before any call */
        cudaStreamCreate(&one);
        cudaStreamCreate(&two);
    }
    form->run(argc > 2);
    cudaDeviceSynchronize();
    cudaError_t error = cudaGetLastError();
    puts(error == cudaSuccess || error == cudaErrorNotReady ? "ok" : cudaGetErrorString(error));
    return 0;
}
