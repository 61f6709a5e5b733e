/* Allocations.
 *
 * One tree holds every device's allocations, ordered by address. Each is padded by at least a byte,
 * so that a pointer just past its end is known to be that, and not the start of something else.
 * Adopted memory is someone else's, and so has no padding. */
#include "fork.h"
#include "internal.h"

#include <search.h>
#include <stdlib.h>

struct allocation {
    uintptr_t start;
    size_t padded;                  /* the span that it has in the tree */
    size_t bytes;                   /* as asked for */
    struct gpushim__device *device; /* NULL if all emulated devices have adopted it */
    enum gpushim__memory_kind kind;
    bool adopted;
    LIST_ENTRY(allocation) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the tree and the list */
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

/* Needs the lock. Memory leaves the tree before it is freed, because another thread may be given
 * the same address at once, and because a driver may take long over it. */
static struct allocation *untrack(struct allocation *allocation)
{
    if (allocation->adopted)
        gpushim__emu_backend.disowned((void *)allocation->start);
    tdelete(allocation, &tree, by_address);
    LIST_REMOVE(allocation, link);
    return allocation;
}

static gpushim_status give_back(const struct allocation *allocation)
{
    struct gpushim__device *device = allocation->device;
    return allocation->adopted
               ? GPUSHIM_OK
               : device->backend->free(device, allocation->kind, (void *)allocation->start);
}

/* A child has none of a GPU's mappings, and may be given their addresses. */
static void forget_gpu_memory(void)
{
    for (struct allocation *allocation = LIST_FIRST(&allocations), *next; allocation;
         allocation = next) {
        next = LIST_NEXT(allocation, link);
        if (allocation->device && allocation->device->backend->is_gpu)
            free(untrack(allocation));
    }
}

GPUSHIM__LOCK_AT_FORK(GPUSHIM__ALLOCATIONS_LOCK, lock, forget_gpu_memory)

/* Fails with GPUSHIM_ERR_NOMEM, or GPUSHIM_ERR_INVALID if its place is taken, and says nothing. */
static gpushim_status track(struct allocation given)
{
    struct allocation *allocation = malloc(sizeof *allocation), *other;
    if (!allocation)
        return GPUSHIM_ERR_NOMEM;
    *allocation = given;

    /* If a back end gives out memory that was adopted, its owner has freed it without telling. */
    pthread_mutex_lock(&lock);
    while ((other = touched_by((void *)given.start, given.padded)) && other->adopted &&
           !given.adopted)
        free(untrack(other));
    gpushim_status status = other                                    ? GPUSHIM_ERR_INVALID
                            : tsearch(allocation, &tree, by_address) ? GPUSHIM_OK
                                                                     : GPUSHIM_ERR_NOMEM;
    if (status == GPUSHIM_OK)
        LIST_INSERT_HEAD(&allocations, allocation, link);
    else
        free(allocation);
    pthread_mutex_unlock(&lock);
    return status;
}

void *gpushim__alloc_at(gpushim_device *handle, size_t bytes, enum gpushim__memory_kind kind,
                        const char *site)
{
    static const char *const calls[] = {[GPUSHIM__DEVICE] = "gpushim_alloc",
                                        [GPUSHIM__MANAGED] = "gpushim_alloc_managed",
                                        [GPUSHIM__PINNED] = "gpushim_alloc_pinned"};
    const char *call = calls[kind];
    GPUSHIM__HELD(device) device = gpushim__use_device(handle, call);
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
    if (device->backend->prepare)
        device->backend->prepare(device, memory, bytes, padded, site);

    struct allocation allocation = {.start = (uintptr_t)memory,
                                    .padded = padded,
                                    .bytes = bytes,
                                    .device = device,
                                    .kind = kind};
    if (track(allocation) == GPUSHIM_OK)
        return memory;
    device->backend->free(device, kind, memory);
    gpushim__out_of_memory();
    return NULL;
}

void *(gpushim_alloc)(gpushim_device *device, size_t bytes)
{
    return gpushim__alloc_at(device, bytes, GPUSHIM__DEVICE, NULL);
}

void *(gpushim_alloc_managed)(gpushim_device *device, size_t bytes)
{
    return gpushim__alloc_at(device, bytes, GPUSHIM__MANAGED, NULL);
}

void *(gpushim_alloc_pinned)(gpushim_device *device, size_t bytes)
{
    return gpushim__alloc_at(device, bytes, GPUSHIM__PINNED, NULL);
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
    GPUSHIM__HELD(device) device = gpushim__use_device(handle, __func__);
    if (!device)
        return gpushim_last_status();
    if (!memory)
        return GPUSHIM_OK;

    /* A refusal does not wait. Another thread may free it while we do, so it is looked up twice. */
    pthread_mutex_lock(&lock);
    bool known = find_to_free(device, memory) != NULL;
    pthread_mutex_unlock(&lock);
    gpushim_status status = known ? device->backend->drain(device) : GPUSHIM_ERR_INVALID;
    if (status != GPUSHIM_OK)
        return status;

    pthread_mutex_lock(&lock);
    struct allocation *allocation = find_to_free(device, memory);
    if (allocation)
        untrack(allocation);
    pthread_mutex_unlock(&lock);
    if (!allocation)
        return GPUSHIM_ERR_INVALID;

    status = give_back(allocation);
    if (status != GPUSHIM_OK)
        track(*allocation);
    free(allocation);
    return status;
}

void gpushim__free_all(struct gpushim__device *device)
{
    LIST_HEAD(, allocation) own = LIST_HEAD_INITIALIZER(own);
    pthread_mutex_lock(&lock);
    for (struct allocation *allocation = LIST_FIRST(&allocations), *next; allocation;
         allocation = next) {
        next = LIST_NEXT(allocation, link);
        if (allocation->device == device) {
            untrack(allocation);
            LIST_INSERT_HEAD(&own, allocation, link);
        }
    }
    pthread_mutex_unlock(&lock);

    for (struct allocation *allocation = LIST_FIRST(&own), *next; allocation; allocation = next) {
        next = LIST_NEXT(allocation, link);
        give_back(allocation);
        free(allocation);
    }
}

bool gpushim__find_allocation(const void *start, size_t bytes, struct gpushim__allocation *found)
{
    pthread_mutex_lock(&lock);
    const struct allocation *home = touched_by(start, bytes);
    if (home)
        *found = (struct gpushim__allocation){
            home->start, home->bytes, home->device && home->device->backend->is_gpu, home->kind};
    pthread_mutex_unlock(&lock);
    return home != NULL;
}

bool gpushim__find_home(struct gpushim__device *device, const void *address,
                        struct gpushim__allocation *home)
{
    const struct gpushim__backend *backend = device->backend;
    *home = (struct gpushim__allocation){.on_gpu = backend->is_gpu, .kind = GPUSHIM__DEVICE};
    return gpushim__find_allocation(address, 1, home) ||
           (backend->find_foreign &&
            backend->find_foreign(device, address, &home->start, &home->bytes));
}

/* ---- Hooks ----------------------------------------------------------------------------------- */

bool gpushim__locate(const void *pointer, struct gpushim__place *place)
{
    struct gpushim__allocation home;
    if (!gpushim__find_allocation(pointer, 1, &home) || home.on_gpu ||
        (uintptr_t)pointer - home.start >= home.bytes)
        return false;
    *place = (struct gpushim__place){(char *)home.start, home.bytes, home.kind};
    return true;
}

gpushim_status gpushim__adopt(gpushim_device *handle, const struct gpushim__place *place)
{
    GPUSHIM__HELD(device) device = handle ? gpushim__use_device(handle, __func__) : NULL;
    if (handle && !device)
        return gpushim_last_status();

    gpushim_status status = track((struct allocation){.start = (uintptr_t)place->start,
                                                      .padded = place->bytes,
                                                      .bytes = place->bytes,
                                                      .device = device,
                                                      .kind = place->kind,
                                                      .adopted = true});
    if (status == GPUSHIM_ERR_INVALID)
        return gpushim__fail(status, "the %zu bytes at %p touch an allocation", place->bytes,
                             (void *)place->start);
    if (status != GPUSHIM_OK)
        return gpushim__out_of_memory();
    gpushim__emu_backend.adopted(device, place);
    return GPUSHIM_OK;
}

void gpushim__each_adopted(void (*visit)(struct gpushim__device *, const struct gpushim__place *))
{
    pthread_mutex_lock(&lock);
    for (const struct allocation *each = LIST_FIRST(&allocations); each;
         each = LIST_NEXT(each, link))
        if (each->adopted)
            visit(each->device,
                  &(struct gpushim__place){(char *)each->start, each->bytes, each->kind});
    pthread_mutex_unlock(&lock);
}

void gpushim__doom(gpushim_stream *handle, void *memory)
{
    GPUSHIM__HELD(stream) stream = gpushim__use_stream(handle, __func__);
    if (stream && stream->device->backend->doomed)
        stream->device->backend->doomed(stream, memory);
}

void gpushim__release(void *start)
{
    pthread_mutex_lock(&lock);
    struct allocation *allocation = touched_by(start, 1);
    allocation = allocation && allocation->start == (uintptr_t)start ? untrack(allocation) : NULL;
    pthread_mutex_unlock(&lock);
    if (allocation)
        give_back(allocation);
    free(allocation);
}
