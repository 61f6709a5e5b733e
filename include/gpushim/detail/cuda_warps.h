/* Warp operations in CUDA C++. Include <gpushim/kernel.h>, which documents them. */
#ifndef GPUSHIM_DETAIL_CUDA_WARPS_H
#define GPUSHIM_DETAIL_CUDA_WARPS_H

#define gpushim_shfl(mask, v, ...) __shfl_sync(mask, v, __VA_ARGS__)
#define gpushim_shfl_up(mask, v, ...) __shfl_up_sync(mask, v, __VA_ARGS__)
#define gpushim_shfl_down(mask, v, ...) __shfl_down_sync(mask, v, __VA_ARGS__)
#define gpushim_shfl_xor(mask, v, ...) __shfl_xor_sync(mask, v, __VA_ARGS__)

#define gpushim_ballot(mask, p) __ballot_sync(mask, p)
#define gpushim_any(mask, p) __any_sync(mask, p)
#define gpushim_all(mask, p) __all_sync(mask, p)
#define gpushim_active_mask() __activemask()
#define gpushim_match_any(mask, v) __match_any_sync(mask, v)

template <class GpushimValue>
GPUSHIM__INLINE unsigned gpushim_match_all(unsigned mask, GpushimValue value)
{
    int all;
    return __match_all_sync(mask, value, &all);
}

/* Cards before sm_80 have no reductions, and there each lane reads every live one in turn. */
/* clang-format off */
#if GPUSHIM_CUDA && defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#define GPUSHIM__REDUCE_AS(name, type, native_type, next)                                          \
    GPUSHIM__INLINE type gpushim_reduce_##name(unsigned mask, type value)                          \
    {                                                                                              \
        unsigned rest = __ballot_sync(mask, 1);                                                    \
        type total = __shfl_sync(mask, value, __ffs((int)rest) - 1);                               \
        while (rest &= rest - 1) {                                                                 \
            type other = __shfl_sync(mask, value, __ffs((int)rest) - 1);                           \
            total = (type)(next);                                                                  \
        }                                                                                          \
        return total;                                                                              \
    }
#else
#define GPUSHIM__REDUCE_AS(name, type, native_type, next)                                          \
    GPUSHIM__INLINE type gpushim_reduce_##name(unsigned mask, type value)                          \
    {                                                                                              \
        return (type)__reduce_##name##_sync(mask, (native_type)value);                             \
    }
#endif
#define GPUSHIM__REDUCTION(name, int_as, next)                                                     \
    GPUSHIM__REDUCE_AS(name, int, int_as, next) GPUSHIM__REDUCE_AS(name, unsigned, unsigned, next)
GPUSHIM__REDUCTION(add, int, (unsigned)total + (unsigned)other)
GPUSHIM__REDUCTION(min, int, other < total ? other : total)
GPUSHIM__REDUCTION(max, int, other > total ? other : total)
/* In C++ `and`, `or` and `xor` are operators, but they paste as their spellings do. */
GPUSHIM__REDUCTION(and, unsigned, total & other)
GPUSHIM__REDUCTION(or, unsigned, total | other)
GPUSHIM__REDUCTION(xor, unsigned, total ^ other)
/* clang-format on */

#endif
