// Faults of memory in kernels, and the correct code that looks most like them.
#include "scenes.h"

#include <gpushim.h>
#include <numeric>

enum { N = 64 };

__device__ int table[8];
__constant__ int weights[8];
__device__ int *published;

__global__ void store(int *to, ptrdiff_t index)
{
    // past_end=out-of-bounds, before_start=out-of-bounds
    to[index] = 7;
}

__global__ void load(const int *from, ptrdiff_t index, int *out)
{
    // other_buffer=out-of-bounds, null=invalid-pointer, freed=use-after-free,
    // freed_in_order=use-after-free, host_stack=invalid-pointer, unregistered=invalid-pointer,
    // next_part=out-of-bounds, freed_part=use-after-free, between_parts=out-of-bounds,
    // among_many=use-after-free
    *out = from[index];
}

__global__ void load_wide(const char *from, int *out)
{
    // odd_address=misaligned, last_byte=out-of-bounds
    *out = *(const int *)from;
}

__noinline__ __device__ int peek(const int *from, int index)
{
    // shared_by_call=out-of-bounds, local_by_call=out-of-bounds, constant_by_call=out-of-bounds,
    // global_by_call=out-of-bounds
    return from[index];
}

__global__ void arrays(int which, int index, int *out)
{
    __shared__ int first[8], second[8];
    int own[8];
    for (int i = 0; i < 8; i++)
        first[i] = second[i] = own[i] = i;
    if (which == 0)
        *out = first[index]; // shared=out-of-bounds
    if (which == 1)
        *out = own[index]; // local=out-of-bounds
    if (which == 2)
        *out = weights[index]; // constant=out-of-bounds
    if (which == 3)
        *out = table[index]; // global=out-of-bounds
    const int *all[] = {first, own, weights, table, second};
    if (which >= 4)
        *out = peek(all[which - 4], index) + peek(all[which - 4] + 8, -1);
}

__global__ void neighbours_local(int *out)
{
    __shared__ int *where;
    int own = (int)threadIdx.x;
    if (threadIdx.x == 0)
        where = &own;
    __syncthreads();
    out[threadIdx.x] = *where; // others_local=invalid-pointer
    __syncthreads();
}

__global__ void neighbours_shared(int *out)
{
    __shared__ int own;
    own = 1;
    if (blockIdx.x == 0)
        atomicExch((unsigned long long *)&published, (unsigned long long)&own);
    int *where = (int *)atomicAdd((unsigned long long *)&published, 0ull);
    out[blockIdx.x] = *where; // others_shared=invalid-pointer
}

__noinline__ __device__ int descend(int depth, int limit)
{
    volatile int mark = depth;
    return depth == limit ? 0 : descend(depth + 1, limit) + mark; // overflow=out-of-bounds
}

__global__ void recurse(int limit, int *out)
{
    *out = descend(0, limit);
}

__global__ void heap(int index, int frees, int *out)
{
    int *own = (int *)malloc(4 * sizeof(int)); // heap_kept=leak
    own[index] = 1;                            // heap_end=out-of-bounds
    int *volatile copy = own;
    for (int i = 0; i < frees; i++)
        free(copy); // heap_twice=use-after-free
    if (frees == 1 && index == 1)
        *out = copy[index]; // heap_freed=use-after-free
}

struct view {
    const int *data;
    int bias[4];
};

__global__ void all_sorts(view given, cudaTextureObject_t texture, int *out)
{
    const char *word = threadIdx.x ? "odd" : "even";
    *out = peek(given.data, 1) + peek(given.bias, 3) + word[given.bias[0]] +
           tex1Dfetch<int>(texture, 2);
}

__global__ void say(const char *text)
{
    printf("%s\n", text); // printed=use-after-free
}

static int *ints(size_t count)
{
    int *memory;
    MUST(cudaMalloc(&memory, count * sizeof(int)) == cudaSuccess); // kept=leak
    cudaMemset(memory, 0, count * sizeof(int));
    return memory;
}

static int value_of(const int *memory)
{
    int value = -1;
    cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost);
    return value;
}

static void play_fine(int *a, int *out)
{
    static int registered[4] = {0, 5};
    int *pinned, *managed;
    cudaMallocHost(&pinned, sizeof registered);
    cudaMallocManaged(&managed, sizeof registered);
    cudaHostRegister(registered, sizeof registered, 0);
    pinned[1] = managed[1] = 5;

    cudaResourceDesc resource = {};
    cudaTextureDesc reading = {};
    cudaTextureObject_t texture;
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {a, cudaCreateChannelDesc<int>(), N * sizeof(int)};
    MUST(cudaCreateTextureObject(&texture, &resource, &reading, NULL) == cudaSuccess);
    int *text = ints(2);
    cudaMemcpy(text, "words", sizeof "words", cudaMemcpyHostToDevice);

    const int *sources[] = {registered, pinned, managed};
    for (const int *data : sources) {
        all_sorts<<<1, 1>>>(view{data, {0, 0, 0, 2}}, texture, out);
        say<<<1, 1>>>((const char *)text);
        MUST(value_of(out) == 5 + 2 + 'e');
    }
    for (int which = 0; which < 9; which++)
        arrays<<<1, 1>>>(which, 7, out);
    store<<<1, 1>>>(a - 1000, 1000);
    store<<<1, 1>>>(a + N, -1);
    MUST(value_of(a) == 7 && value_of(a + N - 1) == 7);
    recurse<<<1, 1>>>(20, out);
    heap<<<1, 4>>>(3, 1, out);
    cudaDestroyTextureObject(texture);
    cudaFreeAsync(text, 0);
    cudaHostUnregister(registered);
    cudaFreeHost(pinned);
    cudaFree(managed);
}

static void play_pools(const char *scene, int *pool, int *out)
{
    MUST(gpushim_mark_allocated(pool, 4 * sizeof(int)) == GPUSHIM_OK);
    MUST(gpushim_mark_allocated(pool + 4, 4 * sizeof(int)) == GPUSHIM_OK);
    if (SCENE(next_part))
        load<<<1, 1>>>(pool, 4, out);
    if (SCENE(between_parts))
        load<<<1, 1>>>(pool + 16, 0, out);
    if (SCENE(freed_part)) {
        gpushim_mark_freed(pool + 4);
        load<<<1, 1>>>(pool + 4, 0, out);
    }
    if (SCENE(pool)) { // pool=clean
        MUST(gpushim_mark_allocated(pool + 7, 2 * sizeof(int)) == GPUSHIM_ERR_INVALID);
        MUST(gpushim_mark_allocated(pool + N - 1, sizeof(int) + 1) == GPUSHIM_ERR_INVALID);
        MUST(gpushim_mark_freed(pool + 1) == GPUSHIM_ERR_INVALID);
        store<<<1, 1>>>(pool + 4, -1);
        for (int count = 1; count < 40; count++) { // taken back before the device gets there
            gpushim_mark_allocated(pool + 8, (size_t)count * sizeof(int));
            store<<<1, 1>>>(pool + 8, count - 1);
            MUST(gpushim_mark_freed(pool + 8) == GPUSHIM_OK);
        }
    }
}

static void play_many(int *out)
{
    static int *all[3000];
    for (int *&each : all)
        each = ints(1);
    store<<<1, 1>>>(all[2998], 0);
    for (int *each : all)
        if (each != all[2998])
            cudaFree(each);
    MUST(value_of(all[2998]) == 7);
    load<<<1, 1>>>(all[2999], 0, out);
    cudaFree(all[2998]);
}

/* Each piece of one array is indexed as the whole is. */
static void play_pieces()
{
    enum { PIECE = 1024 * 1024 };
    int *pieces[6];
    for (int *&piece : pieces)
        cudaMalloc(&piece, PIECE * sizeof(int));
    for (ptrdiff_t k = 0; k < 6; k++)
        store<<<1, 1>>>(pieces[k] - k * PIECE, k * PIECE + 5);
    for (int *piece : pieces)
        cudaFree(piece);
}

__attribute__((noinline)) static void allocate_last(int **memory)
{
    cudaMalloc(memory, 4); // by_tail_call=leak
}

static void play_host(const char *scene, int *device)
{
    if (SCENE(host))
        printf("%d\n", device[zero]); // host=invalid-pointer
    if (SCENE(host_library))
        zero = std::accumulate(device + zero, device + N, 0); // host_library=invalid-pointer
    if (SCENE(host_free))
        free(device); // host_free=invalid-pointer
    int *managed;
    cudaMallocManaged(&managed, 64 * 1024);
    if (SCENE(host_past_end))
        managed[16 * 1024 + zero] = 1; // host_past_end=out-of-bounds
    cudaFree(managed);
}

static void play(const char *scene)
{
    int *a = ints(N), *b = ints(N), *out = ints(N), *last, on_host[4] = {0};
    if (SCENE(fine))
        play_fine(a, out); // fine=clean
    if (SCENE(past_end))
        store<<<1, 1>>>(a, N);
    if (SCENE(before_start))
        store<<<1, 1>>>(a, -1);
    if (SCENE(last_byte)) {
        char *bytes;
        cudaMalloc(&bytes, 7);
        load_wide<<<1, 1>>>(bytes + 4, out);
        cudaFree(bytes);
    }
    if (SCENE(other_buffer)) {
        load<<<1, 1>>>(a, b - a, out);
        store<<<1, 1>>>(a, b - a);
        MUST(value_of(b) == 0);
    }
    if (SCENE(odd_address))
        load_wide<<<1, 1>>>((char *)a + 2, out);
    if (SCENE(null))
        load<<<1, 1>>>(NULL, 3, out);
    if (SCENE(host_stack))
        load<<<1, 1>>>(on_host, 0, out);
    if (SCENE(unregistered)) {
        cudaHostRegister(on_host, sizeof on_host, 0);
        cudaHostUnregister(on_host);
        load<<<1, 1>>>(on_host, 0, out);
    }
    if (SCENE(freed)) {
        int *gone = ints(N);
        cudaFree(gone);
        cudaFree(ints(N));
        load<<<1, 1>>>(gone, 1, out);
    }
    if (SCENE(printed)) {
        int *gone = ints(N);
        cudaFree(gone);
        say<<<1, 1>>>((const char *)gone);
    }
    if (SCENE(freed_in_order)) {
        int *gone = ints(N);
        cudaFreeAsync(gone, 0);
        load<<<1, 1>>>(gone, 1, out);
    }
    if (SCENE(among_many))
        play_many(out);

    const char *spaces[] = {"shared",           "local",          "constant",
                            "global",           "shared_by_call", "local_by_call",
                            "constant_by_call", "global_by_call"};
    for (int which = 0; which < 8; which++)
        if (strcmp(scene, spaces[which]) == 0)
            arrays<<<1, 1>>>(which, 8, out);
    if (SCENE(others_local))
        neighbours_local<<<1, 2>>>(out);
    if (SCENE(others_shared))
        neighbours_shared<<<2, 1>>>(out);
    if (SCENE(overflow))
        recurse<<<1, 1>>>(-1, out);
    if (SCENE(heap_end))
        heap<<<1, 1>>>(4, 1, out);
    if (SCENE(heap_freed))
        heap<<<1, 1>>>(1, 1, out);
    if (SCENE(heap_twice))
        heap<<<1, 1>>>(0, 2, out);
    if (SCENE(heap_kept))
        heap<<<1, 1>>>(0, 0, out);
    if (strstr(scene, "host") == scene)
        play_host(scene, a);
    if (SCENE(pieces))
        play_pieces(); // pieces=clean
    if (SCENE(by_tail_call))
        allocate_last(&last);
    if (SCENE(kept))
        ints(3);
    if (strstr(scene, "part") || SCENE(pool))
        play_pools(scene, a, out);

    if (SCENE(refused)) { // refused=clean
        MUST(cudaMemcpy(a, on_host, N * sizeof(int) + 1, cudaMemcpyHostToDevice) != cudaSuccess);
        MUST(cudaFree(a + 1) != cudaSuccess);
    }
    cudaFree(a);
    cudaFree(b);
    cudaFree(out);
    if (SCENE(reset)) {
        cudaMallocManaged(&a, 12); // reset=leak
        cudaDeviceReset();
    }
}
