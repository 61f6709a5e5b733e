/* Uses every macro of the public headers, in the common subset of C and C++. headers.sh builds it
 * with strict warnings, so a macro that would warn in a user's code warns here. */
#include <gpushim/kernel.h>
#include <stdbool.h>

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

GPUSHIM_TABLE(int, signs, [2][2]) = {{1, -1}, {-1, 1}};
GPUSHIM_CONSTANT(float, zeros, [4]);

GPUSHIM_FN void check_indices(void)
{
    gpushim_assert(gpushim_in_kernel() && !gpushim_is_on_gpu());
    gpushim_assert(gpushim_global_rank() == gpushim_block_rank() * 32 + gpushim_thread_rank());
    gpushim_assert(gpushim_lane() == lane() && gpushim_warp() == 0);
    gpushim_assert(gpushim_axis(gpushim_block_dim(), 0) == gpushim_axis(gpushim_global_dim(), 0));
}

GPUSHIM_FN void check_bits(unsigned one)
{
    gpushim_assert(gpushim_popc(one) + gpushim_clz(one) + gpushim_ffs((long)one) == 33);
    gpushim_assert(gpushim_mulhi(gpushim_brev(one), 2 * one) == one);
    gpushim_assert(gpushim_bit_cast(uint32_t, (float)one) == 0x3f800000);
    gpushim_assert(gpushim_bit_cast(unsigned, gpushim_bit_cast(float, one)) == one);
}

GPUSHIM_FN void check_collectives(unsigned all)
{
    int count = gpushim_sync_threads_count(lane() < 5), sign = signs[0][lane() % 2];
    gpushim_assert(count == 5 && gpushim_sync_threads_and(sign) && gpushim_sync_threads_or(sign));
    gpushim_assert(gpushim_shfl(all, sign, 1, 2) + gpushim_shfl_up(all, sign, 1, 2) == 0);
    gpushim_assert(gpushim_shfl_down(all, sign, 2, 8) == gpushim_shfl_xor(all, sign, 2, 8));
    gpushim_assert(gpushim_match_any(all, 0.5) == gpushim_match_all(all, count));
    gpushim_assert(gpushim_reduce_add(all, sign) == 0 && gpushim_reduce_xor(all, lane()) == 0);
    gpushim_assert(gpushim_reduce_min(all, sign) == -gpushim_reduce_max(all, sign));
    gpushim_assert(gpushim_reduce_and(all, lane()) + gpushim_reduce_or(all, lane()) == 31);
    gpushim_assert(gpushim_active_mask() >> lane() & 1);
    gpushim_fence_block();
    gpushim_fence_system();
    gpushim_sync_grid();
}

GPUSHIM_FN void check_atomics(void)
{
    GPUSHIM_SHARED(long, words, [32]);
    long *word = &words[lane()];
    gpushim_atomic_store(word, 1);
    gpushim_atomic_store_block(word, gpushim_atomic_load(word) + 1);
    gpushim_atomic_exch_block(word, gpushim_atomic_load_block(word) + 1);
    gpushim_atomic_cas_block(word, 3, 4);
    gpushim_atomic_add_block(word, 5);
    gpushim_atomic_sub_block(word, 1);
    gpushim_atomic_min_block(word, 6);
    gpushim_atomic_max_block(word, 7);
    gpushim_atomic_and_block(word, 13);
    gpushim_atomic_or_block(word, 8);
    gpushim_atomic_xor_block(word, 1);
    gpushim_atomic_inc_block(word, 100);
    gpushim_assert(gpushim_atomic_dec_block(word, 100) == 13);
}

GPUSHIM_BOUNDED_KERNEL((32, 2), checks, (gpushim_pass, pass), (gpushim_float4, vector),
                       (const float *, in))
{
    check_indices();
    check_bits(pass.number);
    check_collectives(0xffffffffu);
    check_atomics();
    if (lane() > 0)
        return;

    float sum = vector.w + gpushim_ldg(in);
    GPUSHIM_UNROLL(2)
    for (int i = 0; i < 4; i++)
        sum += gpushim_constant(zeros)[i];
    gpushim_shared_set(float, gpushim_dynamic_shared_bytes() - 5, sum);
    gpushim_shared_set(volatile bool, 0, gpushim_bit_cast(const int, sum) != 0);
    if (gpushim_shared_get(const bool, 0) && gpushim_shared_get(const int, 3) != 0)
        gpushim_printf("o");
    gpushim_printf("%c", (int)gpushim_shared_get(float, 3) == 8 ? 'k' : '?');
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
    gpushim_float4 vector = {1, 2, 3, 4};
    gpushim_config config = {{0}, GPUSHIM_DIM(64, 1), {32}, sizeof(double), 0, 0, 0, false};
    gpushim_config one_block = {{1}, {0}, {32}, sizeof(double), 0, 0, 0, true};
    if (gpushim_launch(nothing, stream, &config) ||
        gpushim_launch(everything, stream, &config, weights, reals, &reals[1], counts) ||
        gpushim_launch(checks, stream, &one_block, GPUSHIM_PASS(1), vector, reals) ||
        gpushim_sync(stream) || !gpushim_get_kernel(checks)) {
        printf("%s: %s\n", gpushim_status_name(gpushim_last_status()), gpushim_error_message());
        return 1;
    }
    int right = fabsf(reals[1] - 64) < 0.01f && counts[0] == 164 && counts[1] == 36 &&
                counts[2] == 0 && counts[3] == 100;
    puts(right ? "" : ", but wrong"); /* after the kernel's "ok" */
    return gpushim_close(device) != GPUSHIM_OK;
}
#endif
