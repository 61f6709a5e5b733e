/* For gdb.sh, which stops one thread of one block in `neighbour`, after a barrier. */
#include <gpushim/kernel.h>

GPUSHIM_FN unsigned neighbour(const unsigned *items, unsigned block, unsigned thread)
{
    return items[thread ^ 1] + block;
}

GPUSHIM_KERNEL(exchange, (unsigned *, out), (unsigned, scale))
{
    GPUSHIM_SHARED(unsigned, items, [64]);
    unsigned thread = gpushim_thread_idx().x, own = scale * thread;
    items[thread] = own;
    gpushim_sync_threads();
    out[gpushim_global_idx().x] = own + neighbour(items, gpushim_block_idx().x, thread);
}

int main(void)
{
    gpushim_device *device = gpushim_open(NULL);
    gpushim_config config = {.grid = {4}, .block = {64}};
    unsigned *out = gpushim_alloc(device, 4 * 64 * sizeof *out);
    return !out || gpushim_launch(exchange, gpushim_default_stream(device), &config, out, 10) ||
           gpushim_close(device);
}
