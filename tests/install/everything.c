/* Uses every macro of the public headers, in the common subset of C and C++. headers.sh builds it
 * with strict warnings, so a macro that would warn in a user's code warns here. */
#include <gpushim/kernel.h>

#include <assert.h>

struct weights {
    float scale;
    double offset;
};

GPUSHIM_KERNEL_DECLARE(nothing);
GPUSHIM_KERNEL_DECLARE(everything, (struct weights, weights), (const float *GPUSHIM_RESTRICT, in),
                       (float *, real), (size_t *, counts));

GPUSHIM_FN unsigned lane(void)
{
    return gpushim_thread_idx().x % 32;
}

GPUSHIM_KERNEL(nothing)
{
}

GPUSHIM_KERNEL(everything, (struct weights, weights), (const float *GPUSHIM_RESTRICT, in),
               (float *, real), (size_t *, counts))
{
    const unsigned all = 0xffffffffu;
    GPUSHIM_SHARED(int, words, [2][32]);
    double *sum = (double *)gpushim_dynamic_shared();
    assert(gpushim_block_dim().x == 32);
    if (gpushim_global_dim().x != gpushim_grid_dim().x * 32 || gpushim_block_idx().y > 0)
        gpushim_trap();
    if (lane() == 0)
        *sum = weights.offset;
    gpushim_sync_threads();

    int *word = &words[1][lane()];
    *word = 0;
    gpushim_atomic_exch(word, gpushim_shfl(all, 12, 0));
    gpushim_atomic_and(word, gpushim_shfl_up(all, 6, 1));
    gpushim_atomic_or(word, gpushim_shfl_down(all, 1, 1));
    gpushim_atomic_xor(word, gpushim_shfl_xor(all, 2, 1));
    gpushim_atomic_cas(word, 7, gpushim_any(all, 1) && gpushim_all(all, 1));
    gpushim_atomic_sub(sum, gpushim_shfl(all, 0.5, lane()));
    gpushim_sync_warp(gpushim_ballot(all, *word));
    gpushim_fence();
    gpushim_yield();

    gpushim_atomic_add(real, weights.scale * gpushim_rsqrtf(gpushim_ldg(in)) + (float)*sum);
    gpushim_atomic_inc(counts++, 1000);
    gpushim_atomic_dec(counts++, 1000);
    gpushim_atomic_min(counts++, gpushim_global_idx().x);
    gpushim_atomic_max(counts, gpushim_global_idx().x);
}

#if GPUSHIM_HOST
#include <gpushim.h>
#include <stdio.h>

int main(void)
{
    gpushim_options options = {"emu", 0};
    gpushim_device *device = gpushim_open(&options);
    gpushim_stream *stream = gpushim_default_stream(device);
    float *reals = (float *)gpushim_alloc_managed(device, 2 * sizeof(float));
    size_t *counts = (size_t *)gpushim_alloc_pinned(device, 4 * sizeof(size_t));
    if (!reals || !counts)
        return 1;
    reals[0] = 4, reals[1] = 0;
    counts[0] = counts[1] = counts[2] = counts[3] = 100;

    struct weights weights = {2, 16};
    gpushim_config config = {{0}, GPUSHIM_DIM(64, 1), {32}, sizeof(double)};
    if (gpushim_launch(nothing, stream, &config) ||
        gpushim_launch(everything, stream, &config, weights, reals, &reals[1], counts) ||
        gpushim_sync(stream)) {
        printf("%s: %s\n", gpushim_status_name(gpushim_last_status()), gpushim_error_message());
        return 1;
    }
    int right = fabsf(reals[1] - 64) < 0.01f && counts[0] == 164 && counts[1] == 36 &&
                counts[2] == 0 && counts[3] == 100;
    puts(right ? "ok" : "wrong");
    return gpushim_close(device) != GPUSHIM_OK;
}
#endif
