/* For gdb.sh, which finds lines by their comments. debuggee.cu is its port. */
#include <gpushim/kernel.h>

GPUSHIM_FN int neighbour(const int *items, int t)
{
    gpushim_sync_threads(); /* wait */
    return items[t ^ 1];    /* after */
}

GPUSHIM_KERNEL(exchange, (int *, out), (int, mode))
{
    GPUSHIM_SHARED(int, tile, [2][20]);
    float *const halves = (float *)gpushim_dynamic_shared();
    int t = (int)(gpushim_thread_idx().y * 20 + gpushim_thread_idx().x), own = 10 * t;
    tile[t / 20][t % 20] = own;
    if (t < 3)
        halves[t] = (float)t / 2;
    if (t >= 38)
        return;
    if (mode == 1 && t == 3)
        gpushim_sync_warp(0xffffffff);                         /* stuck */
    int other = neighbour(tile[0], t);                         /* call */
    gpushim_sync_threads();                                    /* again */
    out[gpushim_block_idx().x * 38 + t + (mode == 2)] = other; /* store */
}

#if GPUSHIM_HOST
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    gpushim_device *device = gpushim_open(NULL);
    gpushim_stream *stream = gpushim_default_stream(device);
    int *out = gpushim_alloc_managed(device, sizeof(int[3][38])), sum = 0;
    gpushim_config config = {.grid = {3}, .block = {20, 2}, .shared_bytes = sizeof(float[3])};
    gpushim_launch(exchange, stream, &config, out, argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0);
    if (gpushim_sync(stream) == GPUSHIM_OK)
        for (int i = 0; i < 3 * 38; i++)
            sum += out[i];
    printf("sum %d\n", sum);
    gpushim_free(device, out);
    return gpushim_close(device) != GPUSHIM_OK;
}
#endif
