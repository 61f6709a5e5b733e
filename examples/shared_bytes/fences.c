/* A sum in one launch, in which nobody waits for anybody's result. At each level the pattern is the
 * same: write a value, fence, then signal with an atomic. Whoever sees the signal, and fences in
 * turn, sees the value. The fence must be as wide as the reader is far. */
#include <gpushim/kernel.h>

enum { BLOCKS = 24, THREADS = 96 };

struct progress {
    int64_t block_sums[BLOCKS];
    unsigned blocks_done;
};

struct answer {
    int64_t sum;
    volatile int ready;
};

GPUSHIM_KERNEL(sum_squares, (struct progress *, progress), (struct answer *, answer))
{
    GPUSHIM_SHARED(unsigned, threads_done, [1]);
    if (gpushim_thread_rank() == 0)
        *threads_done = 0;
    gpushim_sync_threads();

    /* To the block's last thread. */
    int64_t rank = (int64_t)gpushim_global_rank(), sum = 0;
    gpushim_shared_set(int64_t, gpushim_thread_rank() * sizeof(int64_t), rank * rank);
    gpushim_fence_block();
    if (gpushim_atomic_add_block(threads_done, 1u) != THREADS - 1)
        return;
    gpushim_fence_block();
    for (size_t thread = 0; thread < THREADS; thread++)
        sum += gpushim_shared_get(int64_t, thread * sizeof(int64_t));

    /* To the grid's last block. */
    gpushim_atomic_store(&progress->block_sums[gpushim_block_rank()], sum);
    gpushim_fence();
    if (gpushim_atomic_add(&progress->blocks_done, 1u) != BLOCKS - 1)
        return;
    gpushim_fence();
    sum = 0;
    for (int block = 0; block < BLOCKS; block++)
        sum += gpushim_atomic_load(&progress->block_sums[block]);

    /* To the host, which could trust `ready` even while the kernel runs. */
    answer->sum = sum;
    gpushim_fence_system();
    answer->ready = 1;
}

#if GPUSHIM_HOST
#include "parts.h"

void show_fences(gpushim_device *device)
{
    struct progress *progress = managed(device, sizeof *progress);
    struct answer *answer = gpushim_alloc_pinned(device, sizeof *answer);
    if (!answer)
        errx(1, "%s", gpushim_error_message());
    *answer = (struct answer){0};

    gpushim_stream *stream = gpushim_default_stream(device);
    gpushim_config config = {
        .grid = {BLOCKS}, .block = {THREADS}, .shared_bytes = THREADS * sizeof(int64_t)};
    check(gpushim_launch(sum_squares, stream, &config, progress, answer));
    check(gpushim_sync(stream));

    int64_t sum = 0;
    for (int64_t i = 0; i < BLOCKS * THREADS; i++)
        sum += i * i;
    if (!answer->ready || answer->sum != sum)
        errx(1, "the sum that was passed by fences differs from plain C's");
    printf("A sum of %d squares passed a block, a device and a system fence.\n", BLOCKS * THREADS);

    check(gpushim_free(device, answer));
    check(gpushim_free(device, progress));
}
#endif
