/* Kernels in our macros. Each has a twin of the same name in twins.cu. */
#include <gpushim/kernel.h>

#include "twins.h"

GPUSHIM_KERNEL(empty)
{
}

GPUSHIM_KERNEL(saxpy, (float, a), (const float *, x), (float *, y), (size_t, n))
{
    size_t i = gpushim_global_idx().x;
    if (i < n)
        y[i] += a * x[i];
}

GPUSHIM_KERNEL(indices, (unsigned *, out))
{
    gpushim_dim3 t = gpushim_thread_idx(), b = gpushim_block_idx();
    gpushim_dim3 d = gpushim_block_dim(), g = gpushim_grid_dim();
    out[t.x] = b.x ^ d.y ^ g.z;
    out[t.y] = b.y ^ d.z ^ g.x;
    out[t.z] = b.z ^ d.x ^ g.y;
}

GPUSHIM_KERNEL(volume, (float *, out))
{
    gpushim_size3 at = gpushim_global_idx(), dim = gpushim_global_dim();
    out[(at.z * dim.y + at.y) * dim.x + at.x] = (float)dim.z;
}

/* Each axis read where it is needed, and in no particular order. */
GPUSHIM_KERNEL(scattered, (unsigned *, out))
{
    unsigned rank = gpushim_thread_idx().y * gpushim_block_dim().x + gpushim_thread_idx().x;
    size_t y = gpushim_global_idx().y, x = gpushim_global_idx().x;
    out[y * gpushim_global_dim().x + x] = gpushim_block_idx().z * gpushim_grid_dim().y + rank;
}

GPUSHIM_KERNEL(grid_stride, (float *GPUSHIM_RESTRICT, out), (const float *GPUSHIM_RESTRICT, in),
               (size_t, n))
{
    for (size_t i = gpushim_global_idx().x; i < n; i += gpushim_global_dim().x)
        out[i] = gpushim_rsqrtf(in[i]) + in[0];
}

GPUSHIM_KERNEL(sum, (const float *, in), (float *, total), (size_t, n))
{
    GPUSHIM_SHARED(float, part, [256]);
    unsigned t = gpushim_thread_idx().x;
    size_t i = gpushim_global_idx().x;

    part[t] = i < n ? gpushim_ldg(&in[i]) : 0.0f;
    gpushim_sync_threads();
    for (unsigned step = 128; step > 0; step /= 2) {
        if (t < step)
            part[t] += part[t + step];
        gpushim_sync_threads();
    }
    if (t == 0)
        gpushim_atomic_add(total, part[0]);
}

GPUSHIM_KERNEL(matmul, (const float *, a), (const float *, b), (float *, c), (unsigned, n))
{
    GPUSHIM_SHARED(float, left, [16][16]);
    GPUSHIM_SHARED(float, right, [16][17]);
    unsigned x = gpushim_thread_idx().x, y = gpushim_thread_idx().y;
    unsigned column = gpushim_block_idx().x * 16 + x, row = gpushim_block_idx().y * 16 + y;
    float total = 0;
    for (unsigned k = 0; k < n; k += 16) {
        left[y][x] = a[row * n + k + x];
        right[y][x] = b[(k + y) * n + column];
        gpushim_sync_threads();
        for (int j = 0; j < 16; j++)
            total += left[y][j] * right[j][x];
        gpushim_sync_threads();
    }
    c[row * n + column] = total;
}

GPUSHIM_KERNEL(reverse, (double *, values))
{
    double *staged = (double *)gpushim_dynamic_shared();
    unsigned t = gpushim_thread_idx().x;
    staged[t] = values[t];
    gpushim_sync_threads();
    values[t] = staged[gpushim_block_dim().x - 1 - t];
}

GPUSHIM_FN float energy(struct particle p, float scale)
{
    return p.kind ? (float)p.mass * p.position[1] : scale;
}

GPUSHIM_KERNEL(by_value, (char, tag), (struct particle, p), (const struct particle *, others),
               (float *, out))
{
    unsigned t = gpushim_thread_idx().x;
    out[t] = energy(p, tag) + energy(others[t], 2);
}

GPUSHIM_KERNEL(loads, (const unsigned char *, a), (const short *, b), (const uint64_t *, c),
               (const double *, d), (double *, out))
{
    *out = (double)(gpushim_ldg(a) + gpushim_ldg(b) + gpushim_ldg(c)) + gpushim_ldg(d);
}

GPUSHIM_KERNEL(votes, (unsigned *, out), (unsigned, mask))
{
    unsigned t = gpushim_thread_idx().x;
    unsigned ballot = gpushim_ballot(mask, out[t] > 3);
    gpushim_sync_warp(mask);
    if (gpushim_any(mask, t == ballot) && !gpushim_all(0xffffffff, t & 1))
        out[t] = ballot;
}

GPUSHIM_KERNEL(publish, (int *, data), (int *, flag))
{
    *data = 1;
    gpushim_fence_block();
    flag[0] = 1;
    gpushim_fence();
    flag[1] = 1;
    gpushim_fence_system();
    flag[2] = 1;
}

GPUSHIM_KERNEL(counting, (int *, p))
{
    unsigned t = gpushim_thread_idx().x;
    int count = gpushim_sync_threads_count(p[t] > 0);
    int all = gpushim_sync_threads_and(count > (int)t);
    p[t] = gpushim_sync_threads_or(all + p[t]);
}

GPUSHIM_KERNEL(reductions, (int *, i), (unsigned *, u), (unsigned, mask))
{
    unsigned t = gpushim_thread_idx().x;
    /* NOLINTBEGIN(bugprone-sizeof-expression): each macro checks the type of the one inside it */
    i[t] = gpushim_reduce_add(mask, gpushim_reduce_min(mask, gpushim_reduce_max(mask, i[t])));
    u[t] = gpushim_reduce_add(mask, gpushim_reduce_min(mask, gpushim_reduce_max(mask, u[t])));
    u[0] = gpushim_reduce_and(mask, gpushim_reduce_or(mask, gpushim_reduce_xor(mask, u[1])));
    /* NOLINTEND(bugprone-sizeof-expression) */
    u[2] = gpushim_active_mask();
}

GPUSHIM_KERNEL(bits, (unsigned *, u), (int *, i))
{
    i[0] = gpushim_popc(u[0]) + gpushim_clz(i[1]) + gpushim_ffs(i[2]);
    i[3] = gpushim_mulhi(i[4], i[5]);
    u[1] = gpushim_brev(u[2]) ^ gpushim_mulhi(u[3], u[4]);
}

GPUSHIM_KERNEL(wide_bits, (ull *, u), (ll *, i))
{
    i[0] = gpushim_popc(u[0]) + gpushim_clz(i[1]) + gpushim_ffs(i[2]);
    i[3] = gpushim_mulhi(i[4], i[5]);
    u[1] = gpushim_brev(u[2]) ^ gpushim_mulhi(u[3], u[4]);
}

GPUSHIM_KERNEL(casts, (float *, f), (double *, d))
{
    *f = gpushim_bit_cast(float, gpushim_bit_cast(int, *f) + 1);
    *d = gpushim_bit_cast(double, gpushim_bit_cast(ll, *d) + 1);
}

GPUSHIM_TABLE(int, primes, [4]) = {2, 3, 5, 7};
GPUSHIM_CONSTANT(float, filter, [4][8]);

GPUSHIM_KERNEL(table, (int *, out))
{
    *out = primes[*out] + primes[2];
}

GPUSHIM_KERNEL(constant, (float *, out), (int, row))
{
    *out = gpushim_constant(filter)[row][gpushim_thread_idx().x] + gpushim_constant(filter)[1][2];
}

/* Its 64 sums do not fit in the registers that the bounds leave. */
GPUSHIM_BOUNDED_KERNEL((1024, 1), bounded, (float *, p), (int, n))
{
    MANY_SUMS(p, n);
}

GPUSHIM_KERNEL(unrolled, (float *, p), (int, n))
{
    GPUSHIM_UNROLL(3)
    for (int i = 0; i < n; i++)
        p[i] *= 3;
}

#define VECTOR(type)                                                                               \
    GPUSHIM_KERNEL(copy_##type, (gpushim_##type *, out), (const gpushim_##type *, in))             \
    {                                                                                              \
        gpushim_##type v = in[gpushim_thread_idx().x];                                             \
        v.x += v.y;                                                                                \
        *out = v;                                                                                  \
    }                                                                                              \
    GPUSHIM_KERNEL(ldg_##type, (gpushim_##type *, out), (const gpushim_##type *, in))              \
    {                                                                                              \
        gpushim_##type v = gpushim_ldg(in + gpushim_thread_idx().x);                               \
        v.x += v.y;                                                                                \
        *out = v;                                                                                  \
    }
VECTORS(VECTOR)

/* In global and shared memory; with the old value and without; with a constant; for a block. */
#define ATOMIC(op, name, type, cast)                                                               \
    GPUSHIM_KERNEL(atomic##name##_##type, (type *, p), (type, v))                                  \
    {                                                                                              \
        GPUSHIM_SHARED(type, s, [32]);                                                             \
        unsigned t = gpushim_thread_idx().x;                                                       \
        p[1] = gpushim_atomic_##op(p, v);                                                          \
        gpushim_atomic_##op(p + t, v);                                                             \
        gpushim_atomic_##op(p + 2, 1);                                                             \
        p[3] = gpushim_atomic_##op(s + t, v);                                                      \
        p[4] = gpushim_atomic_##op##_block(p + 5, v);                                              \
    }
ATOMICS(ATOMIC)

#define SWAP(op, name, type, cast)                                                                 \
    GPUSHIM_KERNEL(atomicCAS_##type, (type *, p), (type, old), (type, v))                          \
    {                                                                                              \
        p[1] = gpushim_atomic_cas(p, old, v);                                                      \
        p[2] = gpushim_atomic_cas_block(p + 3, old, v);                                            \
    }
SWAPS(SWAP)

#define SHUFFLE(type)                                                                              \
    GPUSHIM_KERNEL(shuffle_##type, (type *, p), (unsigned, mask), (int, lane))                     \
    {                                                                                              \
        type v = p[gpushim_thread_idx().x];                                                        \
        v += gpushim_shfl(mask, v, lane);                                                          \
        v += gpushim_shfl_up(mask, v, 1);                                                          \
        v += gpushim_shfl_down(0xffffffff, v, 16);                                                 \
        v += gpushim_shfl(mask, v, lane, 8);                                                       \
        v += gpushim_shfl_up(mask, v, 1, 4);                                                       \
        v += gpushim_shfl_down(mask, v, 2, 16);                                                    \
        v += gpushim_shfl_xor(mask, v, 1, lane);                                                   \
        v += (type)(gpushim_match_any(mask, v) ^ gpushim_match_all(mask, p[1]));                   \
        *p = gpushim_shfl_xor(0xffffffff, v, lane);                                                \
    }
SHUFFLES(SHUFFLE)

/* Its twin lacks the restrict, and so must differ. */
GPUSHIM_KERNEL(control, (float *GPUSHIM_RESTRICT, out), (const float *GPUSHIM_RESTRICT, in))
{
    out[gpushim_thread_idx().x] = in[gpushim_thread_idx().x];
}

/* It reports, and so differs from its twin; but it must leave the code of its neighbours alone. */
GPUSHIM_KERNEL(failing, (int *, data))
{
    gpushim_assert(data[0] > 0);
    if (data[1] < 0)
        gpushim_trap();
}
