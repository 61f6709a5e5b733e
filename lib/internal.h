/* What the files of lib/ share, and back ends do not see. `call` names the public call in messages.
 */
#ifndef GPUSHIM_LIB_INTERNAL_H
#define GPUSHIM_LIB_INTERNAL_H

#include "backend.h"

/* device.c and stream.c: the object behind a handle, or NULL if it is not live or is poisoned. */
struct gpushim__device *gpushim__use_device(gpushim_device *handle, const char *call);
struct gpushim__stream *gpushim__use_stream(gpushim_stream *handle, const char *call);

/* device.c: tell every open device that a kernel is going away. At exit it does nothing, and
 * returns false: the kernel then keeps its id. */
bool gpushim__forget_everywhere(const struct gpushim__kernel *kernel, size_t kernel_id);

/* stream.c */
struct gpushim__stream *gpushim__stream_open(struct gpushim__device *device, const char *call);
void gpushim__stream_close(struct gpushim__stream *stream);

/* memory.c: free what is left of a drained device's allocations. */
void gpushim__free_all(struct gpushim__device *device);

/* registry.c */
gpushim_status gpushim__kernel_id(struct gpushim__kernel *kernel, size_t *id);
bool gpushim__find_kernel_without_gpu_code(char *name, size_t size);

/* sized.c: read a public struct that the caller may know as shorter or longer than we do. */
gpushim_status gpushim__read_sized(void *ours, size_t our_size, const void *theirs,
                                   size_t their_size, const char *type);

#endif
