/* A handle is a number: a serial that is never used again, a kind, and a slot in a table. It is
 * live while its slot holds that same number, so looking one up takes no lock. */
#include "handle.h"

#include "error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

enum { SLOTS = 1 << 16, KINDS = 8 };

static struct slot {
    _Atomic uintptr_t handle; /* 0 if free */
    void *object;             /* or the next free slot */
} slots[SLOTS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards all but lookups */
static struct slot *free_slots;
static size_t slots_touched;
static uintptr_t serial;

static _Thread_local const char *forbidden __attribute__((tls_model("initial-exec")));

void gpushim__forbid_calls(const char *where)
{
    forbidden = where;
}

bool gpushim__may_call(const char *call)
{
    if (!forbidden)
        return true;
    gpushim__fail(GPUSHIM_ERR_INVALID, "%s: it was called from %s, which must not call the library",
                  call, forbidden);
    return false;
}

void *gpushim__handle_create(enum gpushim__handle_kind kind, void *object, const char *call)
{
    uintptr_t handle = 0;
    pthread_mutex_lock(&lock);
    struct slot *slot = free_slots;
    if (slot)
        free_slots = slot->object;
    else if (slots_touched < SLOTS)
        slot = &slots[slots_touched++];
    if (slot) {
        handle = (++serial * KINDS + kind) * SLOTS + (uintptr_t)(slot - slots);
        slot->object = object;
        atomic_store_explicit(&slot->handle, handle, memory_order_release);
    }
    pthread_mutex_unlock(&lock);

    if (!handle)
        gpushim__fail(GPUSHIM_ERR_NOMEM,
                      "%s: %d devices, streams, events and modules are open, which is the limit",
                      call, SLOTS);
    return (void *)handle;
}

void *gpushim__handle_object(enum gpushim__handle_kind kind, const void *handle, const char *call)
{
    static const char *const words[] = {
        [GPUSHIM__DEVICE_HANDLE] = "device",
        [GPUSHIM__STREAM_HANDLE] = "stream",
        [GPUSHIM__EVENT_HANDLE] = "event",
        [GPUSHIM__MODULE_HANDLE] = "module",
    };
    if (!gpushim__may_call(call))
        return NULL;

    uintptr_t number = (uintptr_t)handle;
    struct slot *slot = &slots[number % SLOTS];
    if (number / SLOTS % KINDS == kind &&
        atomic_load_explicit(&slot->handle, memory_order_acquire) == number)
        return slot->object;

    if (handle)
        gpushim__fail(GPUSHIM_ERR_INVALID, "%s: %p is not a live %s; was it %s?", call, handle,
                      words[kind],
                      kind == GPUSHIM__MODULE_HANDLE ? "unloaded" : "closed or destroyed");
    else
        gpushim__fail(GPUSHIM_ERR_INVALID, "%s: the %s is NULL", call, words[kind]);
    return NULL;
}

void gpushim__handle_destroy(const void *handle)
{
    struct slot *slot = &slots[(uintptr_t)handle % SLOTS];
    pthread_mutex_lock(&lock);
    atomic_store_explicit(&slot->handle, 0, memory_order_relaxed);
    slot->object = free_slots;
    free_slots = slot;
    pthread_mutex_unlock(&lock);
}
