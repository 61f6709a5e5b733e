/* Launches one block of the kernel `fill`, from another file, and prints what all of its threads
 * wrote. With -DENTRY=name it is a library's function instead of a program. */
#include <gpushim/kernel.h>

#include <gpushim.h>
#include <stdio.h>

#ifndef ENTRY
#define ENTRY main
#endif

enum { THREADS = 64 };

GPUSHIM_KERNEL_DECLARE(fill, (int *, out));

int ENTRY(void)
{
    gpushim_device *device = gpushim_open(NULL);
    gpushim_stream *stream = gpushim_default_stream(device);
    int *out = gpushim_alloc_managed(device, THREADS * sizeof *out);
    gpushim_config config = {.grid = {1}, .block = {THREADS}};
    if (!out || gpushim_launch(fill, stream, &config, out) || gpushim_sync(stream)) {
        puts(gpushim_error_message());
        return 1;
    }

    int agreeing = 1;
    while (agreeing < THREADS && out[agreeing] == out[0])
        agreeing++;
    if (agreeing == THREADS)
        printf("%d\n", out[0]);
    else
        printf("thread 0 wrote %d, but thread %d wrote %d\n", out[0], agreeing, out[agreeing]);
    return gpushim_close(device) != GPUSHIM_OK;
}
