/* Allocations, and the copies and fills that must stay inside them.
 *
 * One tree holds every device's allocations, ordered by address. Each is padded by at least a byte,
 * so that a pointer just past its end is known to be that, and not the start of something else. */
#include "internal.h"

#include <search.h>
#include <stdlib.h>

struct allocation {
    uintptr_t start;
    size_t padded; /* the span that it has in the tree */
    size_t bytes;  /* as asked for */
    struct gpushim__device *device;
    enum gpushim__memory_kind kind;
    LIST_ENTRY(allocation) link;
};

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER; /* guards the tree and the list */
static void *tree;
static LIST_HEAD(, allocation) allocations;

/* Spans that overlap compare equal, so a search for any range finds an allocation that it touches.
 */
static int by_address(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;
    if (a->start < b->start)
        return b->start - a->start < a->padded ? 0 : -1;
    return a->start - b->start < b->padded ? 0 : 1;
}

/* Needs the lock. */
static struct allocation *touched_by(const void *start, size_t bytes)
{
    struct allocation key = {.start = (uintptr_t)start, .padded = bytes};
    struct allocation **node = tfind(&key, &tree, by_address);
    return node ? *node : NULL;
}

static bool track(struct allocation *allocation)
{
    pthread_rwlock_wrlock(&lock);
    bool tracked = tsearch(allocation, &tree, by_address) != NULL;
    if (tracked)
        LIST_INSERT_HEAD(&allocations, allocation, link);
    pthread_rwlock_unlock(&lock);
    return tracked;
}

/* Needs the lock, for writing. The lock covers the back end's free too, because another thread may
 * be given the same address as soon as that returns. */
static gpushim_status release(struct allocation *allocation, bool even_on_failure)
{
    struct gpushim__device *device = allocation->device;
    gpushim_status status =
        device->backend->free(device, allocation->kind, (void *)allocation->start);
    if (status == GPUSHIM_OK || even_on_failure) {
        tdelete(allocation, &tree, by_address);
        LIST_REMOVE(allocation, link);
        free(allocation);
    }
    return status;
}

static void *allocate(gpushim_device *handle, enum gpushim__memory_kind kind, size_t bytes,
                      const char *call)
{
    struct gpushim__device *device = gpushim__use_device(handle, call);
    if (!device)
        return NULL;

    /* No back end has PTRDIFF_MAX bytes, so each refuses a clamped size with its real limit. */
    size_t clamped = bytes < PTRDIFF_MAX ? bytes : PTRDIFF_MAX;
    size_t padded = (clamped / GPUSHIM__MEMORY_ALIGN + 1) * GPUSHIM__MEMORY_ALIGN;
    void *memory = NULL;
    gpushim_status status = device->backend->alloc(device, kind, padded, &memory);
    if (status == GPUSHIM_ERR_NOMEM)
        gpushim__fail(status, "%s: out of memory for %zu bytes: %s", call, bytes,
                      gpushim_error_message());
    if (status != GPUSHIM_OK)
        return NULL;

    struct allocation *allocation = malloc(sizeof *allocation);
    if (allocation) {
        *allocation = (struct allocation){.start = (uintptr_t)memory,
                                          .padded = padded,
                                          .bytes = bytes,
                                          .device = device,
                                          .kind = kind};
        if (track(allocation))
            return memory;
    }
    free(allocation);
    device->backend->free(device, kind, memory);
    gpushim__fail(GPUSHIM_ERR_NOMEM, "%s: out of host memory", call);
    return NULL;
}

void *gpushim_alloc(gpushim_device *device, size_t bytes)
{
    return allocate(device, GPUSHIM__DEVICE, bytes, __func__);
}

void *gpushim_alloc_managed(gpushim_device *device, size_t bytes)
{
    return allocate(device, GPUSHIM__MANAGED, bytes, __func__);
}

void *gpushim_alloc_pinned(gpushim_device *device, size_t bytes)
{
    return allocate(device, GPUSHIM__PINNED, bytes, __func__);
}

/* Needs the lock. Returns NULL after gpushim__fail. */
static struct allocation *find_to_free(const struct gpushim__device *device, void *memory)
{
    struct allocation *found = touched_by(memory, 1);
    if (!found)
        gpushim__fail(GPUSHIM_ERR_INVALID,
                      "gpushim_free: %p is not a live allocation; was it freed already?", memory);
    else if (found->start != (uintptr_t)memory)
        gpushim__fail(
            GPUSHIM_ERR_INVALID,
            "gpushim_free: %p is %zu bytes into an allocation of %zu bytes, not its start", memory,
            (size_t)((uintptr_t)memory - found->start), found->bytes);
    else if (found->device != device)
        gpushim__fail(GPUSHIM_ERR_INVALID, "gpushim_free: %p belongs to another device", memory);
    else
        return found;
    return NULL;
}

gpushim_status gpushim_free(gpushim_device *handle, void *memory)
{
    struct gpushim__device *device = gpushim__use_device(handle, __func__);
    if (!device)
        return gpushim_last_status();
    if (!memory)
        return GPUSHIM_OK;

    gpushim_status status = device->backend->drain(device);
    if (status != GPUSHIM_OK)
        return status;

    pthread_rwlock_wrlock(&lock);
    struct allocation *allocation = find_to_free(device, memory);
    status = allocation ? release(allocation, false) : GPUSHIM_ERR_INVALID;
    pthread_rwlock_unlock(&lock);
    return status;
}

void gpushim__free_all(struct gpushim__device *device)
{
    pthread_rwlock_wrlock(&lock);
    for (struct allocation *allocation = LIST_FIRST(&allocations), *next; allocation;
         allocation = next) {
        next = LIST_NEXT(allocation, link);
        if (allocation->device == device)
            release(allocation, true);
    }
    pthread_rwlock_unlock(&lock);
}

/* One side of a copy or a fill. */
struct range {
    const char *call, *side;
    const void *start;
    size_t bytes;
    bool may_be_host; /* memory that the library did not allocate */
};

/* Needs the lock. */
static gpushim_status check_bounds(const struct gpushim__device *device, struct range range)
{
    const struct allocation *home = touched_by(range.start, 1);
    if (!home) {
        if (!range.may_be_host)
            return gpushim__fail(GPUSHIM_ERR_INVALID, "%s: the %s, %p, is not in a live allocation",
                                 range.call, range.side, range.start);
        if (range.bytes > PTRDIFF_MAX || touched_by(range.start, range.bytes))
            return gpushim__fail(
                GPUSHIM_ERR_INVALID,
                "%s: the %s, %p, is in no allocation, and %zu bytes from there run "
                "into one or out of the address space",
                range.call, range.side, range.start, range.bytes);
        return GPUSHIM_OK;
    }

    size_t offset = (uintptr_t)range.start - home->start;
    if (offset > home->bytes || range.bytes > home->bytes - offset)
        return gpushim__fail(
            GPUSHIM_ERR_INVALID,
            "%s: %zu bytes at offset %zu run past the end of the %s, an allocation "
            "of %zu bytes",
            range.call, range.bytes, offset, range.side, home->bytes);

    /* The emulator cannot reach a GPU's own memory, and a GPU can fill only what CUDA allocated. */
    bool on_gpu = home->device->backend == &gpushim__cuda_backend;
    if (home->device->backend != device->backend &&
        (on_gpu ? home->kind == GPUSHIM__DEVICE : !range.may_be_host))
        return gpushim__fail(GPUSHIM_ERR_INVALID,
                             "%s: the %s is %s memory, but the stream is on %s", range.call,
                             range.side, home->device->backend->name, device->backend->name);
    return GPUSHIM_OK;
}

static gpushim_status check_range(const struct gpushim__device *device, struct range range)
{
    if (!range.start)
        return gpushim__fail(GPUSHIM_ERR_INVALID, "%s: the %s of %zu bytes is NULL", range.call,
                             range.side, range.bytes);
    pthread_rwlock_rdlock(&lock);
    gpushim_status status = check_bounds(device, range);
    pthread_rwlock_unlock(&lock);
    return status;
}

static gpushim_status queue_copy(gpushim_stream *handle, void *dst, const void *src, size_t bytes,
                                 const char *call)
{
    struct gpushim__stream *stream = gpushim__use_stream(handle, call);
    if (!stream)
        return gpushim_last_status();
    if (bytes == 0)
        return GPUSHIM_OK;

    /* A size that overruns an allocation may also reach from the host side into another. The
     * overrun says more, so a side that is an allocation is checked first. */
    struct gpushim__device *device = stream->device;
    struct range to = {call, "destination", dst, bytes, true},
                 from = {call, "source", src, bytes, true};
    pthread_rwlock_rdlock(&lock);
    bool source_first = touched_by(src, 1) && !touched_by(dst, 1);
    pthread_rwlock_unlock(&lock);
    if (check_range(device, source_first ? from : to) != GPUSHIM_OK ||
        check_range(device, source_first ? to : from) != GPUSHIM_OK)
        return GPUSHIM_ERR_INVALID;

    uintptr_t a = (uintptr_t)dst, b = (uintptr_t)src;
    size_t apart = a > b ? a - b : b - a;
    if (apart == 0)
        return GPUSHIM_OK;
    if (apart < bytes)
        return gpushim__fail(GPUSHIM_ERR_INVALID,
                             "%s: the source and the destination overlap: they are %zu bytes long "
                             "and %zu apart",
                             call, bytes, apart);
    return device->backend->copy(stream, dst, src, bytes);
}

gpushim_status gpushim_copy_async(gpushim_stream *stream, void *dst, const void *src, size_t bytes)
{
    return queue_copy(stream, dst, src, bytes, __func__);
}

gpushim_status gpushim_copy(gpushim_stream *stream, void *dst, const void *src, size_t bytes)
{
    gpushim_status status = queue_copy(stream, dst, src, bytes, __func__);
    return status == GPUSHIM_OK ? gpushim_sync(stream) : status;
}

gpushim_status gpushim_fill(gpushim_stream *handle, void *dst, int byte, size_t bytes)
{
    struct gpushim__stream *stream = gpushim__use_stream(handle, __func__);
    if (!stream)
        return gpushim_last_status();
    if (bytes == 0)
        return GPUSHIM_OK;

    struct range to = {__func__, "destination", dst, bytes, false};
    if (check_range(stream->device, to) != GPUSHIM_OK)
        return GPUSHIM_ERR_INVALID;
    return stream->device->backend->fill(stream, dst, (unsigned char)byte, bytes);
}
