/* A plug-in for process.c. Its kernel has the name of one in the program that loads it. */
#include <gpushim/kernel.h>

GPUSHIM_KERNEL(count_threads, (unsigned *, count))
{
    for (int i = 0; i < 1000; i++) {
        gpushim_sync_threads();
        gpushim_atomic_add(count, 1u);
    }
}

gpushim_status count_slowly(gpushim_stream *stream, const gpushim_config *config, unsigned *count);

gpushim_status count_slowly(gpushim_stream *stream, const gpushim_config *config, unsigned *count)
{
    return gpushim_launch(count_threads, stream, config, count);
}
