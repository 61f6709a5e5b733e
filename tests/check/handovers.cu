/* Ways in which programs hand memory from stream to stream, and to and from the host, each with a
 * faulty form that does not wait. */
#include "forms.h"

#include <fcntl.h>
#include <fstream>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 64, BYTES = N * sizeof(int), LARGE = 64 * 1024 };
#define T ((int)threadIdx.x)

static int *data, *out, *fresh, *pinned, *managed; /* all but `fresh` are LARGE bytes of zeros */
static int *result;                  /* managed, and so small that one launch writes it all */
static cudaStream_t one, two, apart; /* the last does not follow the legacy stream */
static cudaEvent_t event;
static volatile int sink;
static int pageable[LARGE];

__constant__ int factor;
__device__ int counter;

__global__ void produce(int *to, int value)
{
    to[T] = value; // BUG any
}

__global__ void consume(const int *from, int *to)
{
    to[T] = from[T]; // BUG any
}

#define CASE(name) static void run_##name([[maybe_unused]] int bug)

static void must(bool condition)
{
    if (!condition) {
        perror("failed");
        exit(1);
    }
}

/* Lets queued work end, without the host learning that it has. */
static void dawdle()
{
    usleep(30 * 1000);
}

/* ---- The default streams --------------------------------------------------------------------- */

CASE(after_legacy)
{
    produce<<<1, N>>>(data, 1);
    consume<<<1, N, 0, bug ? apart : one>>>(data, out);
}

CASE(before_legacy)
{
    produce<<<1, N, 0, bug ? apart : one>>>(data, 1);
    cudaMemcpy(pageable, data, BYTES, cudaMemcpyDeviceToHost); // BUG before_legacy
}

CASE(by_way_of_legacy)
{
    produce<<<1, N, 0, one>>>(data, 1);
    if (!bug)
        cudaEventRecord(event);
    consume<<<1, N, 0, two>>>(data, out);
}

CASE(memset_returns_at_once)
{
    cudaMemset(fresh, 0, BYTES); // BUG memset_returns_at_once
    consume<<<1, N, 0, bug ? apart : one>>>(fresh, out);
}

CASE(legacy_sync)
{
    produce<<<1, N, 0, bug ? apart : one>>>(result, 1);
    cudaStreamSynchronize(0);
    sink = result[0]; // BUG legacy_sync
}

CASE(legacy_query)
{
    produce<<<1, N, 0, bug ? apart : one>>>(result, 1);
    while (cudaStreamQuery(0) == cudaErrorNotReady)
        ;
    sink = result[0]; // BUG legacy_query
}

static void *produce_per_thread(void *waits)
{
    produce<<<1, N, 0, cudaStreamPerThread>>>(data, 1);
    if (waits)
        cudaStreamSynchronize(cudaStreamPerThread);
    else
        dawdle();
    return NULL;
}

CASE(per_thread)
{
    pthread_t other;
    pthread_create(&other, NULL, produce_per_thread, bug ? NULL : &other);
    pthread_join(other, NULL);
    consume<<<1, N, 0, cudaStreamPerThread>>>(data, out);
}

/* ---- Calls that seem to wait ----------------------------------------------------------------- */

CASE(pageable_upload)
{
    cudaMemcpyAsync(fresh, pageable, BYTES, cudaMemcpyHostToDevice, one); // BUG pageable_upload
    pageable[0] = 1;
    consume<<<1, N, 0, bug ? two : one>>>(fresh, out);
}

CASE(upload_behind_work)
{
    produce<<<1, N, 0, one>>>(result, 1);
    dawdle();
    cudaMemcpyAsync(data, pageable, BYTES, cudaMemcpyHostToDevice, one);
    if (!bug)
        cudaStreamSynchronize(one);
    sink = result[0]; // BUG upload_behind_work
}

CASE(destroyed_stream)
{
    cudaStream_t brief;
    cudaStreamCreateWithFlags(&brief, bug ? cudaStreamNonBlocking : cudaStreamDefault);
    produce<<<1, N, 0, brief>>>(data, 1);
    dawdle();
    cudaStreamDestroy(brief);
    consume<<<1, N>>>(data, out);
}

CASE(event_reused)
{
    produce<<<1, N, 0, one>>>(data, 1);
    cudaEventRecord(event, one);
    if (bug)
        cudaEventRecord(event, apart);
    while (cudaEventQuery(event) == cudaErrorNotReady)
        ;
    consume<<<1, N, 0, two>>>(data, out);
}

static void fill_pinned(void *)
{
    pinned[0] = 1;
}

CASE(callback_fills)
{
    cudaLaunchHostFunc(one, fill_pinned, NULL);
    cudaMemcpyAsync(data, pinned, BYTES, cudaMemcpyHostToDevice, one);
    cudaLaunchHostFunc(one, fill_pinned, NULL);
    consume<<<1, N, 0, one>>>(pinned, out);
}

/* ---- What is handed over --------------------------------------------------------------------- */

__global__ void scale(int *to)
{
    to[T] = factor; // BUG constant_replaced
}

CASE(constant_replaced)
{
    scale<<<1, N, 0, one>>>(out);
    cudaMemcpyToSymbolAsync(factor, pinned, sizeof(int), 0, // BUG constant_replaced
                            cudaMemcpyHostToDevice, bug ? two : one);
}

__global__ void count()
{
    atomicAdd(&counter, 1); // BUG variable_read_early
}

CASE(variable_read_early)
{
    count<<<1, N, 0, bug ? apart : one>>>();
    cudaMemcpyFromSymbol(pageable, counter, sizeof(int)); // BUG variable_read_early
}

__global__ void fetch(cudaTextureObject_t texture, int *to)
{
    to[T] = tex1Dfetch<int>(texture, T); // BUG texture_filled_late
}

CASE(texture_filled_late)
{
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {fresh, cudaCreateChannelDesc<int>(), BYTES};
    cudaTextureDesc how = {};
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &how, NULL);
    produce<<<1, N, 0, one>>>(fresh, 1);
    fetch<<<1, N, 0, bug ? two : one>>>(texture, out);
    cudaDeviceSynchronize();
    cudaDestroyTextureObject(texture);
}

CASE(columns)
{
    enum { PITCH = 64, ROWS = 4 };
    cudaMemset2DAsync(data, PITCH, 1, PITCH / 2 + bug, ROWS, one);    // BUG columns
    cudaMemcpy2DAsync(data + PITCH / 8, PITCH, out, PITCH, PITCH / 2, // BUG columns
                      ROWS, cudaMemcpyDeviceToDevice, two);
}

CASE(narrow_rows)
{
    cudaMemcpy2D(fresh, BYTES / 2, pageable, BYTES, BYTES / 2 - bug, 2, cudaMemcpyHostToDevice);
    consume<<<1, N>>>(fresh, out);
}

CASE(freed_in_order)
{
    int *scratch;
    cudaMallocAsync(&scratch, BYTES, one);
    cudaEventRecord(event, one);
    cudaStreamWaitEvent(two, event);
    produce<<<1, N, 0, two>>>(scratch, 1);
    dawdle();
    cudaFreeAsync(scratch, bug ? one : two); // BUG freed_in_order
}

/* ---- The host -------------------------------------------------------------------------------- */

struct list {
    int *items;
};

__global__ void fill_list(const struct list *list)
{
    list->items[T] = 1; // BUG behind_a_pointer
}

CASE(behind_a_pointer)
{
    struct list *list;
    cudaMallocManaged(&list, sizeof *list);
    list->items = result;
    fill_list<<<1, N>>>(list);
    if (!bug)
        cudaDeviceSynchronize();
    sink = result[0]; // BUG behind_a_pointer
    cudaFree(list);
}

CASE(input_changed)
{
    consume<<<1, N>>>(managed, out);
    sink = managed[0];
    if (!bug)
        cudaDeviceSynchronize();
    managed[0] = 1;
}

CASE(chunks_of_a_page)
{
    for (int chunk = 0; chunk < 4; chunk++) {
        int *staged = pinned + (bug ? chunk % 2 : chunk) * N;
        for (int i = 0; i < N; i++)
            staged[i] = chunk + i;
        cudaMemcpyAsync(data + chunk * N, staged, BYTES, // BUG chunks_of_a_page
                        cudaMemcpyHostToDevice, one);
    }
}

CASE(many_stores)
{
    consume<<<1, N, 0, one>>>(managed, out);
    for (int i = N - bug; i < 12 * N; i++)
        managed[i] = i;
}

CASE(far_into_an_array)
{
    enum { COUNT = 1 << 19 };
    int *numbers;
    cudaMallocManaged(&numbers, COUNT * sizeof(int));
    produce<<<1, N>>>(numbers + COUNT - 1024, 1);
    for (int i = 0; i < COUNT - 1024 + bug; i++)
        numbers[i] = 0;
    cudaFree(numbers);
}

CASE(there_and_back)
{
    cudaMemcpy(pageable, fresh, 2 * BYTES, cudaMemcpyDeviceToHost);
    memset(pageable, 0, BYTES - bug * sizeof(int));
    cudaMemcpy(data, pageable, 2 * BYTES, cudaMemcpyHostToDevice);
    consume<<<1, N>>>(data, out);
}

CASE(managed_never_set)
{
    int *numbers;
    cudaMallocManaged(&numbers, BYTES);
    for (int i = 0; i < N - bug; i++)
        numbers[i] = 0;
    consume<<<1, N>>>(numbers, out);
    cudaFree(numbers);
}

__global__ void add_up(int *total)
{
    atomicAdd(total, T); // BUG managed_total
}

CASE(managed_total)
{
    int *total;
    cudaMallocManaged(&total, sizeof *total);
    if (!bug)
        cudaMemset(total, 0, sizeof *total);
    add_up<<<1, N>>>(total);
    cudaFree(total);
}

/* The parent's finding is still held back at the fork, and is not the child's to report. */
CASE(child_of_a_fork)
{
    consume<<<1, N>>>(bug ? fresh : data, out);
    dawdle();
    if (fork() == 0)
        exit(0);
    int status;
    wait(&status);
    if (status != 0)
        _exit(1);
}

CASE(signals_blocked)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    consume<<<1, N>>>(managed, out);
    sink = managed[0];
}

/* ---- System calls ---------------------------------------------------------------------------- */

CASE(read_beside_a_copy)
{
    int file = open("/dev/zero", O_RDONLY);
    memset(pinned, 1, 2 * BYTES);
    cudaMemcpyAsync(data, pinned, BYTES, cudaMemcpyHostToDevice, one); // BUG read_beside_a_copy
    must(read(file, pinned + N - bug, BYTES) == BYTES);
}

CASE(fread_beside_a_kernel)
{
    FILE *file = fopen("/dev/zero", "r");
    memset(managed, 1, LARGE);
    consume<<<1, N>>>(managed + LARGE / 8, out);
    must(fread(managed, 2, LARGE / 4 + bug, file) == LARGE / 4 + bug);
}

CASE(streamed_out)
{
    std::ofstream file("written");
    cudaMemcpyAsync(data, managed, LARGE, cudaMemcpyDefault, one);
    must(file.write((char *)managed, LARGE).flush().good());
}

/* ---- Flags ----------------------------------------------------------------------------------- */

__global__ void raise_flag(volatile int *flag)
{
    *flag = 1;
}

__global__ void await_flag(volatile int *flag)
{
    while (!*flag)
        ;
    __threadfence_system();
}

__global__ void produce_and_raise(int *to, volatile int *flag)
{
    to[T] = 1; // BUG any
    __threadfence_system();
    __syncthreads();
    if (T == 0)
        *flag = 1;
}

__global__ void await_and_consume(volatile int *flag, const int *from, int *to)
{
    while (!*flag)
        ;
    __threadfence_system();
    to[T] = from[T]; // BUG any
}

static void await_on_host(volatile int *flag)
{
    while (!*flag)
        usleep(100);
}

CASE(kernel_tells_host)
{
    produce_and_raise<<<1, N, 0, one>>>(data, pinned);
    await_on_host(pinned);
    consume<<<1, N, 0, two>>>(data, out);
}

CASE(next_kernel_tells_host)
{
    produce<<<1, N, 0, one>>>(result, 1);
    raise_flag<<<1, 1, 0, bug ? two : one>>>(pinned);
    await_on_host(pinned);
    sink = result[0]; // BUG next_kernel_tells_host
}

CASE(host_tells_kernel)
{
    await_and_consume<<<1, N, 0, one>>>(pinned, data, out);
    produce<<<1, N, 0, two>>>(data, 1);
    if (!bug)
        cudaStreamSynchronize(two);
    *(volatile int *)pinned = 1;
}

CASE(copy_tells_kernel)
{
    pinned[0] = 1;
    await_and_consume<<<1, N, 0, one>>>(data + N, data, out);
    cudaMemcpyAsync(data, pinned, BYTES, cudaMemcpyDefault, // BUG copy_tells_kernel
                    bug ? apart : two);
    cudaMemcpyAsync(data + N, pinned, sizeof(int), cudaMemcpyDefault, two);
}

CASE(kernel_tells_stream)
{
    await_flag<<<1, 1, 0, two>>>(data + N);
    consume<<<1, N, 0, two>>>(data, out);
    produce<<<1, N, 0, bug ? apart : one>>>(data, 1);
    raise_flag<<<1, 1, 0, one>>>(data + N);
}

CASE(producer_tells_stream)
{
    await_flag<<<1, 1, 0, two>>>(data + N);
    consume<<<1, N, 0, bug ? apart : two>>>(data, out);
    produce_and_raise<<<1, N, 0, one>>>(data, data + N);
}

/* ---- Threads of the host --------------------------------------------------------------------- */

static void *use_own_part(void *part)
{
    int *mine = data + (intptr_t)part * N, got[N];
    for (int round = 0; round < 200; round++) {
        produce<<<1, N>>>(mine, round);
        cudaMemcpy(got, mine, BYTES, cudaMemcpyDeviceToHost);
        must(got[N - 1] == round);
    }
    return NULL;
}

CASE(threads_share_a_stream)
{
    pthread_t threads[4];
    for (intptr_t i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, use_own_part, (void *)i);
    for (pthread_t thread : threads)
        pthread_join(thread, NULL);
}

static const struct form forms[] = {
    FORM(after_legacy, "stream-race"),
    FORM(before_legacy, "stream-race"),
    FORM(by_way_of_legacy, "stream-race"),
    FORM(memset_returns_at_once, "stream-race"),
    FORM(legacy_sync, "stream-race"),
    FORM(legacy_query, "stream-race"),
    FORM(per_thread, "stream-race"),
    FORM(pageable_upload, "stream-race"),
    FORM(upload_behind_work, "stream-race"),
    FORM(destroyed_stream, "stream-race"),
    FORM(event_reused, "stream-race"),
    FORM(callback_fills, "clean"),
    FORM(constant_replaced, "stream-race"),
    FORM(variable_read_early, "stream-race"),
    FORM(texture_filled_late, "stream-race"),
    FORM(columns, "stream-race"),
    FORM(narrow_rows, "uninitialized"),
    FORM(freed_in_order, "use-after-free"),
    FORM(behind_a_pointer, "stream-race"),
    FORM(input_changed, "stream-race"),
    FORM(chunks_of_a_page, "stream-race"),
    FORM(many_stores, "stream-race"),
    FORM(far_into_an_array, "stream-race"),
    FORM(there_and_back, "uninitialized"),
    FORM(managed_never_set, "uninitialized"),
    FORM(managed_total, "uninitialized"),
    FORM(child_of_a_fork, "uninitialized"),
    FORM(signals_blocked, "clean"),
    FORM(read_beside_a_copy, "stream-race"),
    FORM(fread_beside_a_kernel, "stream-race"),
    FORM(streamed_out, "clean"),
    FORM(kernel_tells_host, "clean"),
    FORM(next_kernel_tells_host, "stream-race"),
    FORM(host_tells_kernel, "stream-race"),
    FORM(copy_tells_kernel, "stream-race"),
    FORM(kernel_tells_stream, "stream-race"),
    FORM(producer_tells_stream, "stream-race"),
    FORM(threads_share_a_stream, "clean"),
};

int main(int argc, char **argv)
{
    const struct form *form = choose_form(forms, sizeof forms / sizeof *forms, argc, argv);
    if (!form)
        return argc > 1;
    cudaMalloc(&data, LARGE);
    cudaMalloc(&out, LARGE);
    cudaMalloc(&fresh, LARGE);
    cudaMallocHost(&pinned, LARGE);
    cudaMallocManaged(&managed, LARGE);
    cudaMallocManaged(&result, BYTES);
    for (int *each : {data, out, pinned, managed})
        cudaMemset(each, 0, LARGE);
    cudaStreamCreate(&one);
    cudaStreamCreate(&two);
    cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
    cudaEventCreate(&event);
    cudaDeviceSynchronize();

    form->run(argc > 2);
    cudaDeviceSynchronize();
    for (int *each : {data, out, fresh, managed, result})
        cudaFree(each);
    cudaFreeHost(pinned);
    cudaError_t error = cudaGetLastError();
    puts(error == cudaSuccess || error == cudaErrorNotReady ? "ok" : cudaGetErrorString(error));
    return 0;
}
