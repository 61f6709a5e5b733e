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

static void protect(const struct allocation *allocation, bool exposed)
{
    if (allocation->kind == DEVICE && mprotect(allocation->start, allocation->bytes,
                                               exposed ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
        abort();
}

void expose_device_memory(bool exposed)
{
    for (struct allocation *allocation = LIST_FIRST(&allocations); allocation;
         allocation = LIST_NEXT(allocation, link))
        protect(allocation, exposed);
}

static cu_result allocate(enum kind kind, size_t bytes, void **memory)
{
    cu_context context = current_context();
    if (bytes == 0)
        return violation(CUDA_ERROR_INVALID_VALUE, "the size is 0");
    if (bytes > free_memory(context))
        return CUDA_ERROR_OUT_OF_MEMORY;
    char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memset(start, RUBBISH, bytes < MOST_RUBBISH ? bytes : MOST_RUBBISH);

    struct allocation *allocation = must(malloc(sizeof *allocation));
    *allocation = (struct allocation){start, bytes, kind, context, {0}};
    protect(allocation, false);
    LIST_INSERT_HEAD(&allocations, allocation, link);
    context->allocated += bytes;
    *memory = start;
    return CUDA_SUCCESS;
}

static cu_result allocate_address(enum kind kind, size_t bytes, cu_address *address)
{
    void *memory = NULL;
    cu_result result = allocate(kind, bytes, &memory);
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

/* A free may wait for queued work, so this one does not. */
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
    return allocate(PINNED, bytes, memory);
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
