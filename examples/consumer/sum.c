/* The file with a kernel, which is the only one that needs gpushim-cc. */
#include <gpushim/kernel.h>

GPUSHIM_KERNEL(sum, (unsigned *, total), (size_t, n))
{
    size_t i = gpushim_global_idx().x;
    if (i < n)
        gpushim_atomic_add(total, (unsigned)i + 1);
}

#if GPUSHIM_HOST
#include "sum.h"

#include <gpushim.h>
#include <stdio.h>

int print_sum(void)
{
    gpushim_device *device = gpushim_open(NULL);
    unsigned *total = device ? gpushim_alloc(device, sizeof *total) : NULL, result = 0;
    gpushim_stream *stream = total ? gpushim_default_stream(device) : NULL;
    gpushim_config config = {.threads = {1000}};

    if (!total || gpushim_fill(stream, total, 0, sizeof *total) ||
        gpushim_launch(sum, stream, &config, total, 1000) ||
        gpushim_copy(stream, &result, total, sizeof result) || gpushim_free(device, total))
        fprintf(stderr, "%s\n", gpushim_error_message());
    else
        printf("%u\n", result);
    if (device)
        gpushim_close(device);
    return result != 500500;
}
#endif
