/* The stand-in's memory. Each allocation is a mapping of its own, and a device one can be touched
 * only while queued work is running. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum kind { DEVICE, MANAGED, PINNED };
enum { RUBBISH = 0xa5, MOST_RUBBISH = 1 << 20 /* so that a huge allocation stays untouched */ };

struct allocation {
    char *start;
    size_t bytes;
    enum kind kind;
    cu_context context;
    LIST_ENTRY(allocation) link;
};

static LIST_HEAD(, allocation) allocations;
static unsigned exposures;

static struct allocation *holder_of(cu_address address)
{
    struct allocation *allocation = LIST_FIRST(&allocations);
    while (allocation && address - (uintptr_t)allocation->start >= allocation->bytes)
        allocation = LIST_NEXT(allocation, link);
    return allocation;
}

bool is_on_device(cu_address address)
{
    const struct allocation *allocation = holder_of(address);
    return allocation && allocation->kind != PINNED;
}

bool is_pinned(const void *start, size_t bytes)
{
    return !is_on_device((uintptr_t)start) && addressable((uintptr_t)start, bytes, false);
}

bool addressable(cu_address start, size_t bytes, bool host_too)
{
    for (struct allocation *allocation = LIST_FIRST(&allocations); allocation;
         allocation = LIST_NEXT(allocation, link)) {
        cu_address first = (uintptr_t)allocation->start, end = first + allocation->bytes;
        if (start < end && first < start + bytes)
            return first <= start && start + bytes <= end;
    }
    return host_too && start != 0;
}

static void protect(const struct allocation *allocation)
{
    if (allocation->kind == DEVICE &&
        mprotect(allocation->start, allocation->bytes,
                 exposures > 0 ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
        abort();
}

static void protect_all(void)
{
    for (struct allocation *allocation = LIST_FIRST(&allocations); allocation;
         allocation = LIST_NEXT(allocation, link))
        protect(allocation);
}

void expose_device_memory(void)
{
    if (exposures++ == 0)
        protect_all();
}

void hide_device_memory(void)
{
    if (--exposures == 0)
        protect_all();
}

static cu_result allocate(cu_context context, enum kind kind, size_t bytes, int filling,
                          void **memory)
{
    if (bytes == 0)
        return violation(CUDA_ERROR_INVALID_VALUE, "the size is 0");
    if (bytes > free_memory(context))
        return CUDA_ERROR_OUT_OF_MEMORY;
    char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    madvise(start, bytes, MADV_HUGEPAGE); /* a test that fills gigabytes is then much quicker */
    memset(start, filling, bytes < MOST_RUBBISH ? bytes : MOST_RUBBISH);

    struct allocation *allocation = must(malloc(sizeof *allocation));
    *allocation = (struct allocation){start, bytes, kind, context, {0}};
    protect(allocation);
    LIST_INSERT_HEAD(&allocations, allocation, link);
    context->allocated += bytes;
    *memory = start;
    return CUDA_SUCCESS;
}

static cu_result allocate_address(enum kind kind, size_t bytes, cu_address *address)
{
    void *memory = NULL;
    cu_result result = allocate(current_context(), kind, bytes, RUBBISH, &memory);
    *address = (uintptr_t)memory;
    return result;
}

static void destroy(struct allocation *allocation)
{
    allocation->context->allocated -= allocation->bytes;
    munmap(allocation->start, allocation->bytes);
    LIST_REMOVE(allocation, link);
    free(allocation);
}

void *allocate_variable(cu_context context, size_t bytes)
{
    void *memory = NULL;
    allocate(context, DEVICE, bytes, 0, &memory);
    return must(memory);
}

void free_variable(void *variable)
{
    if (variable)
        destroy(must(holder_of((uintptr_t)variable)));
}

/* CUDA does not promise that a free waits for queued work, so this one never does. */
static cu_result release(const void *start, bool pinned)
{
    for (struct allocation *allocation = LIST_FIRST(&allocations); allocation;
         allocation = LIST_NEXT(allocation, link)) {
        if (allocation->start != start || (allocation->kind == PINNED) != pinned ||
            allocation->context != current_context())
            continue;
        if (queued_work_uses(start, allocation->bytes))
            return violation(CUDA_ERROR_INVALID_VALUE, "queued work still uses that memory");
        destroy(allocation);
        return CUDA_SUCCESS;
    }
    return violation(CUDA_ERROR_INVALID_VALUE, "that is no allocation of this kind and context");
}

void reclaim_memory(cu_context context)
{
    for (struct allocation *allocation = LIST_FIRST(&allocations), *next; allocation;
         allocation = next) {
        next = LIST_NEXT(allocation, link);
        if (allocation->context == context) {
            standin.leaks++;
            destroy(allocation);
        }
    }
}

cu_result standin_cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    ENTER(NEEDS_CONTEXT);
    *free_bytes = free_memory(current_context());
    *total_bytes = standin.memory_bytes;
    return CUDA_SUCCESS;
}

cu_result standin_cuMemAlloc_v2(cu_address *address, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    return allocate_address(DEVICE, bytes, address);
}

cu_result standin_cuMemAllocManaged(cu_address *address, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    if (flags != CU_MEM_ATTACH_GLOBAL)
        return violation(CUDA_ERROR_INVALID_VALUE, "flags %u hide it from some streams", flags);
    return allocate_address(MANAGED, bytes, address);
}

cu_result standin_cuMemHostAlloc(void **memory, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    if (flags != (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP))
        return violation(CUDA_ERROR_INVALID_VALUE, "flags %u hide it from some kernels", flags);
    return allocate(current_context(), PINNED, bytes, RUBBISH, memory);
}

cu_result standin_cuMemFree_v2(cu_address address)
{
    ENTER(NEEDS_CONTEXT);
    return release((void *)(uintptr_t)address, false);
}

cu_result standin_cuMemFreeHost(void *memory)
{
    ENTER(NEEDS_CONTEXT);
    return release(memory, true);
}

/* Memory that the driver does not know gives zeros, and no error. */
cu_result standin_cuPointerGetAttributes(unsigned count, cu_enum *attributes, void **values,
                                         cu_address address)
{
    ENTER(NEEDS_CONTEXT);
    const struct allocation *found = holder_of(address);
    for (unsigned i = 0; i < count; i++) {
        if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(unsigned *)values[i] = !found                  ? 0u
                                     : found->kind == PINNED ? (unsigned)CU_MEMORYTYPE_HOST
                                                             : (unsigned)CU_MEMORYTYPE_DEVICE;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_CONTEXT)
            *(cu_context *)values[i] = found ? found->context : NULL;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
            *(cu_address *)values[i] = found ? (uintptr_t)found->start : 0;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
            *(size_t *)values[i] = found ? found->bytes : 0;
        else
            return violation(CUDA_ERROR_INVALID_VALUE, "attribute %u is not modelled",
                             attributes[i]);
    }
    return CUDA_SUCCESS;
}

/* ---- Copies and fills ------------------------------------------------------------------------ */

static cu_result submit(cu_stream stream, struct work work)
{
    cu_result result = check_stream(stream);
    if (result == CUDA_SUCCESS)
        queue(stream, work);
    return result;
}

cu_result standin_cuMemcpyAsync(cu_address dst, cu_address src, size_t bytes, cu_stream stream)
{
    ENTER(NEEDS_CONTEXT);
    if (bytes == 0 || !addressable(dst, bytes, true) || !addressable(src, bytes, true))
        return violation(CUDA_ERROR_INVALID_VALUE, "a range is empty or leaves its allocation");
    if (dst < src + bytes && src < dst + bytes)
        return violation(CUDA_ERROR_INVALID_VALUE, "the ranges overlap");
    return submit(stream, (struct work){.kind = COPY,
                                        .dst = (char *)(uintptr_t)dst,
                                        .src = (char *)(uintptr_t)src,
                                        .row_bytes = bytes,
                                        .rows = 1});
}

static cu_result check_side(const struct cu_rows *rows, const struct cu_side *side)
{
    if (side->memory_type != CU_MEMORYTYPE_UNIFIED || side->x_bytes || side->y || side->array)
        return violation(CUDA_ERROR_INVALID_VALUE, "only plain unified addresses are modelled");
    if (rows->count == 0 || rows->row_bytes == 0 || side->pitch < rows->row_bytes)
        return violation(CUDA_ERROR_INVALID_VALUE, "the rows are empty or wider than their pitch");
    if (!addressable(side->device, (rows->count - 1) * side->pitch + rows->row_bytes, true))
        return violation(CUDA_ERROR_INVALID_VALUE, "a row leaves its allocation");
    return CUDA_SUCCESS;
}

bool takes_pitches(const struct work *copy)
{
    enum { CHOSEN_PITCH = 512 }; /* cuMemAllocPitch gives multiples of this */
    size_t both = copy->dst_pitch | copy->src_pitch;
    bool within_device = is_on_device((uintptr_t)copy->dst) && is_on_device((uintptr_t)copy->src);
    return both <= INT32_MAX && (copy->rows == 1 || !within_device || both % CHOSEN_PITCH == 0);
}

cu_result standin_cuMemcpy2DAsync_v2(const struct cu_rows *rows, cu_stream stream)
{
    ENTER(NEEDS_CONTEXT);
    const struct cu_side *dst = &rows->dst, *src = &rows->src;
    if (check_side(rows, dst) != CUDA_SUCCESS || check_side(rows, src) != CUDA_SUCCESS)
        return CUDA_ERROR_INVALID_VALUE;
    struct work copy = {.kind = COPY,
                        .dst = (char *)(uintptr_t)dst->device,
                        .src = (char *)(uintptr_t)src->device,
                        .dst_pitch = dst->pitch,
                        .src_pitch = src->pitch,
                        .row_bytes = rows->row_bytes,
                        .rows = rows->count};
    return takes_pitches(&copy) ? submit(stream, copy) : CUDA_ERROR_INVALID_VALUE;
}

cu_result standin_cuMemsetD8Async(cu_address dst, unsigned char byte, size_t bytes,
                                  cu_stream stream)
{
    ENTER(NEEDS_CONTEXT);
    if (bytes == 0 || !addressable(dst, bytes, false))
        return violation(CUDA_ERROR_INVALID_VALUE, "the range is empty or in no one allocation");
    return submit(
        stream, (struct work){
                    .kind = FILL, .dst = (char *)(uintptr_t)dst, .byte = byte, .row_bytes = bytes});
}
