/* What the files of lib/ share, and back ends do not see. `call` names the public call in messages.
 */
#ifndef GPUSHIM_LIB_INTERNAL_H
#define GPUSHIM_LIB_INTERNAL_H

#include "backend.h"

/* Refuse a NULL argument. */
static inline gpushim_status gpushim__refuse_null(const char *call, const char *what)
{
    gpushim__fail(GPUSHIM_ERR_INVALID, "%s: the %s is NULL", call, what);
    return GPUSHIM_ERR_INVALID;
}

/* device.c and stream.c: the object behind a handle, or NULL if it is not live or is poisoned. */
struct gpushim__device *gpushim__use_device(gpushim_device *handle, const char *call);
struct gpushim__stream *gpushim__use_stream(gpushim_stream *handle, const char *call);

/* device.c: tell every open device that a kernel is going away. At exit it does nothing, and
 * returns false: the kernel then keeps its id. */
bool gpushim__forget_everywhere(const struct gpushim__kernel *kernel, size_t kernel_id);

/* stream.c */
struct gpushim__stream *gpushim__stream_open(struct gpushim__device *device, const char *call);
void gpushim__stream_close(struct gpushim__stream *stream);

/* describe.c: what the back end says of a device, which it is asked once. NULL after a failure. */
const gpushim_device_info *gpushim__device_info(struct gpushim__device *device);

/* event.c */
void gpushim__event_close(struct gpushim__event *event);

/* memory.c: free what is left of a drained device's allocations. */
void gpushim__free_all(struct gpushim__device *device);

/* memory.c: whether a range touches an allocation of any device, and if so that allocation. */
struct gpushim__allocation {
    uintptr_t start;
    size_t bytes;
    const struct gpushim__backend *backend;
    enum gpushim__memory_kind kind;
};

bool gpushim__find_allocation(const void *start, size_t bytes, struct gpushim__allocation *found);

/* kernel.c: set a launch's kernel and its id, unless the kernel is NULL or past a limit. */
gpushim_status gpushim__use_kernel(struct gpushim__launch *launch, gpushim_kernel *handle,
                                   const char *call);

/* Release the modules of a drained device that is still on the list of open ones. */
void gpushim__unload_modules(struct gpushim__device *device);

/* registry.c */
gpushim_status gpushim__kernel_id(struct gpushim__kernel *kernel, size_t *id, const char *call);
bool gpushim__find_kernel_without_gpu_code(char *name, size_t size);

/* While this is on, kernels that this thread registers are a module's: they have no say in the
 * choice of back end, and gpushim_find_kernel does not see them. */
void gpushim__hide_kernels(bool hide);

/* sized.c: read or write a public struct that the caller may know as shorter or longer than we do.
 */
gpushim_status gpushim__read_sized(void *ours, size_t our_size, const void *theirs,
                                   size_t their_size, const char *type);
void gpushim__write_sized(void *theirs, size_t their_size, const void *ours, size_t our_size);

/* sized.c: the arguments of a call that fills a list of such structs. */
gpushim_status gpushim__check_list(const void *list, size_t room, const size_t *count,
                                   const char *call);

#endif
