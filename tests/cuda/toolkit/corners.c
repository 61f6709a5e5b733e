/* The corners of the kernel header, for nvcc alone and for NVRTC. */
#include <gpushim/kernel.h>

#ifndef __CUDACC_RTC__
#include <assert.h>
#endif

#if defined(__CUDACC__) && (GPUSHIM_HOST || !GPUSHIM_CUDA)
#error "nvcc and NVRTC must see the CUDA side"
#endif

/* Names that CUDA's headers and libc have taken. */
GPUSHIM_KERNEL_DECLARE(max, (float *, out));
GPUSHIM_KERNEL(max, (float *, out))
{
    *out = fmaxf(*out, -INFINITY);
}

GPUSHIM_KERNEL(select, (double *, out))
{
    *out = isnan(*out) ? HUGE_VAL : isfinite(*out) ? M_PI : NAN;
}

GPUSHIM_KERNEL(gamma, (float_t *, out))
{
    *out = tgammaf(*out) + (float)signbit(*out);
}

GPUSHIM_KERNEL(norm)
{
    gpushim_yield();
}

/* Names that code ported from CUDA is apt to reuse. */
GPUSHIM_KERNEL(ported, (unsigned *, out))
{
    gpushim_dim3 threadIdx = gpushim_thread_idx(), blockDim = gpushim_block_dim();
    out[gpushim_global_idx().x] = threadIdx.x + blockDim.y;
}

#define FOUR(type, n) (type, n##0), (type, n##1), (type, n##2), (type, n##3)
#define SUM(n) n##0 + n##1 + n##2 + n##3

GPUSHIM_KERNEL(most, FOUR(int8_t, a), FOUR(uint8_t, b), FOUR(int16_t, c), FOUR(uint16_t, d),
               FOUR(int32_t, e), FOUR(int64_t, f), FOUR(ptrdiff_t, g), (intptr_t, h), (size_t, i),
               (uint_fast8_t, j), (intmax_t *, out))
{
    out[i] = SUM(a) + SUM(b) + SUM(c) + SUM(d) + SUM(e) + SUM(f) + SUM(g) + h + j;
}

struct pair {
    short first, second;
};

struct layout {
    char tag;
    uint64_t words[2];
    max_align_t rest;
};

GPUSHIM_KERNEL(types, (float (*)[3], rows), (struct layout, value), (const struct layout *, others))
{
    enum { SECOND = offsetof(struct layout, words[1]), REST = offsetof(struct layout, rest) };
    GPUSHIM_SHARED(struct layout *, links, [SECOND == 16 && REST == 32 ? 2 : -1]);
    static const float bounds[] = {-INFINITY, NAN, HUGE_VALF};
    links[0] = NULL;
    rows[0][2] = bounds[value.words[0] % 3] + (float)gpushim_ldg(others).tag;
}

/* The atomics that CUDA lacks, and that the twins therefore leave out. */
GPUSHIM_KERNEL(atomics, (float *, f), (double *, d), (uint64_t *, u), (volatile int *, i))
{
    gpushim_atomic_cas(f, gpushim_atomic_min(f, 1), gpushim_atomic_sub(f, 2));
    gpushim_atomic_cas(d, gpushim_atomic_max(d, 1), gpushim_atomic_exch(d, 2));
    gpushim_atomic_sub(u, gpushim_atomic_inc(u, UINT64_MAX) + gpushim_atomic_dec(u, UINT64_C(2)));
    gpushim_atomic_inc(i, INT32_MAX);
}

/* The rest of the names that have no twin. */
GPUSHIM_KERNEL(ranks, (uint64_t *, out), (gpushim_pass, pass))
{
    out[gpushim_global_rank()] =
        gpushim_thread_rank() + gpushim_block_rank() + gpushim_lane() + gpushim_warp();
    out[gpushim_axis(gpushim_global_idx(), 1)] = gpushim_axis(gpushim_block_dim(), 2) + pass.number;
    out[gpushim_in_kernel() + gpushim_is_on_gpu()] = GPUSHIM_PASS(1).number;
}

GPUSHIM_KERNEL(bytes, (double *, out), (size_t, offset), (const struct pair *, pairs))
{
    gpushim_shared_set(double, offset, *out);
    gpushim_shared_set(double *, gpushim_dynamic_shared_bytes() - 9, out);
    gpushim_sync_grid();
    *gpushim_shared_get(double *, 1) =
        gpushim_shared_get(int16_t, offset) + gpushim_ldg(pairs).second;
}

GPUSHIM_KERNEL(more_atomics, (float *, f), (uint64_t *, u))
{
    gpushim_atomic_store(f, gpushim_atomic_load_block(f + 1) + gpushim_atomic_max_block(f, 1));
    gpushim_atomic_store_block(u, gpushim_atomic_load(u + 1) + gpushim_atomic_inc_block(u, 3));
}

GPUSHIM_FN void check(int value)
{
    gpushim_assert(value != 1);
}

GPUSHIM_KERNEL(reports, (int, value))
{
    gpushim_printf("%d\n", value);
    check(value);
    assert(value != 2);
    if (value == 3)
        gpushim_trap();
}
