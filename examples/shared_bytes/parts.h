/* The parts of this example. Each checks itself against plain C, and exits with 1 if it is wrong.
 */
#ifndef PARTS_H
#define PARTS_H

#include <err.h>
#include <gpushim.h>
#include <stdio.h>
#include <string.h>

void show_types(gpushim_device *device);
void show_references(gpushim_device *device);
void show_fences(gpushim_device *device);
void show_atomics(gpushim_device *device);

static inline void check(gpushim_status status)
{
    if (status != GPUSHIM_OK)
        errx(1, "%s", gpushim_error_message());
}

/* Memory of zeros that kernels and the host both address, though not at the same time. */
static inline void *managed(gpushim_device *device, size_t bytes)
{
    void *memory = gpushim_alloc_managed(device, bytes);
    if (!memory)
        errx(1, "%s", gpushim_error_message());
    return memset(memory, 0, bytes);
}

#endif
