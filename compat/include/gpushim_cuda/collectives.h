/* Reductions and scans over a tile or a coalesced group, and their operators.
 *
 * Values are combined in the same pairs as on a GPU, and a thread's own value is the operator's
 * first operand. So sums of floats, and operators that are not commutative, give a GPU's bits. */
#ifndef GPUSHIM_CUDA_COLLECTIVES_H
#define GPUSHIM_CUDA_COLLECTIVES_H

#include "../cooperative_groups.h"

#ifdef __CUDA__
#pragma clang system_header

namespace cooperative_groups
{

/* As in CUDA, `less` and `greater` give the lesser and the greater value, and not a bool. */
#define GPUSHIM__OPERATOR(name, ...)                                                               \
    template <class GpushimValue> struct name {                                                    \
        GPUSHIM__METHOD GpushimValue operator()(GpushimValue __a, GpushimValue __b) const          \
        {                                                                                          \
            return __VA_ARGS__;                                                                    \
        }                                                                                          \
    };
GPUSHIM__OPERATOR(plus, __a + __b)
GPUSHIM__OPERATOR(less, __b < __a ? __b : __a)
GPUSHIM__OPERATOR(greater, __a < __b ? __b : __a)
GPUSHIM__OPERATOR(bit_and, (__a & __b))
GPUSHIM__OPERATOR(bit_or, __a | __b)
GPUSHIM__OPERATOR(bit_xor, __a ^ __b)

namespace __detail
{

/* ---- Scans ----------------------------------------------------------------------------------- */

/* `Group` is within a warp. The trip count is fixed so that the loop unrolls. */
template <unsigned GpushimMost, class GpushimGroup, class GpushimValue, class GpushimOp>
GPUSHIM__METHOD GpushimValue __scan_lanes(const GpushimGroup &__group, GpushimValue __value,
                                          GpushimOp &__op)
{
#pragma unroll
    for (unsigned __step = 1; __step < GpushimMost; __step *= 2) {
        GpushimValue __earlier = __group.shfl_up(__value, __step);
        if (__group.thread_rank() >= __step)
            __value = __op(__value, __earlier);
    }
    return __value;
}

/* In an exclusive scan, the result of the group's first thread means nothing. */
template <bool GpushimExclusive, class GpushimValue, class GpushimOp>
GPUSHIM__METHOD GpushimValue __scan(const coalesced_group &__group, GpushimValue __value,
                                    GpushimOp &__op)
{
    __value = __scan_lanes<32>(__group, __value, __op);
    return GpushimExclusive ? __group.shfl_up(__value, 1) : __value;
}

template <bool GpushimExclusive, unsigned GpushimSize, class GpushimValue, class GpushimOp>
GPUSHIM__METHOD GpushimValue __scan(const __tile<GpushimSize, false> &__group, GpushimValue __value,
                                    GpushimOp &__op)
{
    __value = __scan_lanes<GpushimSize>(__group, __value, __op);
    return GpushimExclusive ? __group.shfl_up(__value, 1) : __value;
}

/* Scan each warp, scan the warps' totals, and combine the two. */
template <bool GpushimExclusive, unsigned GpushimSize, class GpushimValue, class GpushimOp>
GPUSHIM__METHOD GpushimValue __scan(const __tile<GpushimSize, true> &__group, GpushimValue __value,
                                    GpushimOp &__op)
{
    __tile<32> __warp(__group);
    __tile<GpushimSize / 32> __warps(__warp);
    __value = __scan<false>(__warp, __value, __op);
    GpushimValue __totals = __scan<false>(__warps, __group.__gather(__value, 31), __op);
    GpushimValue __earlier = __warps.shfl(__totals, __warp.meta_group_rank() - 1);
    if (GpushimExclusive) {
        __value = __warp.shfl_up(__value, 1);
        if (__warp.thread_rank() == 0)
            return __earlier;
    }
    return __warp.meta_group_rank() == 0 ? __value : (GpushimValue)__op(__value, __earlier);
}

/* ---- Reductions ------------------------------------------------------------------------------ */

template <unsigned GpushimSize, class GpushimValue, class GpushimOp>
GPUSHIM__METHOD GpushimValue __reduce(const __tile<GpushimSize, false> &__group,
                                      GpushimValue __value, GpushimOp &__op)
{
#pragma unroll
    for (unsigned __step = GpushimSize / 2; __step > 0; __step /= 2)
        __value = __op(__value, __group.shfl_xor(__value, __step));
    return __value;
}

/* A whole warp reduces as a tile does, and a smaller group takes the end of a scan. The two share
 * their shuffles, because shuffles on both sides of a branch would cost a kernel its warp code. */
template <class GpushimValue, class GpushimOp>
GPUSHIM__METHOD GpushimValue __reduce(const coalesced_group &__group, GpushimValue __value,
                                      GpushimOp &__op)
{
    unsigned __rank = __group.thread_rank();
    bool __whole = __group.size() == 32;
#pragma unroll
    for (unsigned __step = 1; __step < 32; __step *= 2) {
        bool __takes = __whole || __rank >= __step;
        unsigned __from = __whole ? __rank ^ 16 / __step : __takes ? __rank - __step : __rank;
        GpushimValue __other = __group.shfl(__value, __from);
        if (__takes)
            __value = __op(__value, __other);
    }
    return __group.shfl(__value, __whole ? __rank : __group.size() - 1);
}

/* For integers of up to 32 bits, CUDA's own operators are one warp operation in a coalesced group
 * or a tile of 16 or 32. Unlike shuffles, that also works in a tile that its block does not fill.
 */
template <class GpushimValue, bool GpushimSuits = true>
using __if_word = typename std::enable_if<GpushimSuits && std::is_integral<GpushimValue>::value &&
                                              sizeof(GpushimValue) <= 4,
                                          GpushimValue>::type;

#define GPUSHIM__AT_ONCE(op, name)                                                                 \
    template <unsigned GpushimSize, class GpushimValue>                                            \
    GPUSHIM__METHOD __if_word<GpushimValue, GpushimSize >= 16> __reduce(                           \
        const __tile<GpushimSize, false> &__group, GpushimValue __value, op<GpushimValue> &)       \
    {                                                                                              \
        return __reduce_##name##_sync(__group.__lanes(), +__value);                                \
    }                                                                                              \
    template <class GpushimValue>                                                                  \
    GPUSHIM__METHOD __if_word<GpushimValue> __reduce(const coalesced_group &__group,               \
                                                     GpushimValue __value, op<GpushimValue> &)     \
    {                                                                                              \
        return __reduce_##name##_sync(__group.__lanes(), +__value);                                \
    }
GPUSHIM__AT_ONCE(plus, add)
GPUSHIM__AT_ONCE(less, min)
GPUSHIM__AT_ONCE(greater, max)
GPUSHIM__AT_ONCE(bit_and, and)
GPUSHIM__AT_ONCE(bit_or, or)
GPUSHIM__AT_ONCE(bit_xor, xor)

/* Reduce each warp, and then the warps' results. */
template <unsigned GpushimSize, class GpushimValue, class GpushimOp>
GPUSHIM__METHOD GpushimValue __reduce(const __tile<GpushimSize, true> &__group,
                                      GpushimValue __value, GpushimOp &__op)
{
    __tile<32> __warp(__group);
    __tile<GpushimSize / 32> __warps(__warp);
    __value = __group.__gather(__reduce(__warp, __value, __op), 0);
    return __warps.shfl(__reduce(__warps, __value, __op), __warp.meta_group_rank());
}

} // namespace __detail

/* A result has the type that the operator gives. */
#define GPUSHIM__COLLECTIVE(name)                                                                  \
    template <class GpushimGroup, class GpushimValue, class GpushimOp = plus<GpushimValue>,        \
              class GpushimResult = typename std::decay<decltype(std::declval<GpushimOp &>()(      \
                  std::declval<GpushimValue &>(), std::declval<GpushimValue &>()))>::type>         \
    GPUSHIM__METHOD GpushimResult name(const GpushimGroup &__group, GpushimValue __value,          \
                                       GpushimOp &&__op = GpushimOp())

GPUSHIM__COLLECTIVE(reduce)
{
    return __detail::__reduce(__group, (GpushimResult)__value, __op);
}

GPUSHIM__COLLECTIVE(inclusive_scan)
{
    return __detail::__scan<false>(__group, (GpushimResult)__value, __op);
}

/* The first thread gets a zero, whatever the operator. */
GPUSHIM__COLLECTIVE(exclusive_scan)
{
    GpushimResult __before = __detail::__scan<true>(__group, (GpushimResult)__value, __op);
    return __group.thread_rank() == 0 ? GpushimResult() : __before;
}

/* ---- Into a cuda::atomic or a cuda::atomic_ref ----------------------------------------------- */

namespace __detail
{

/* Returns the old value. */
template <class GpushimAtomic, class GpushimValue, class GpushimOp>
GPUSHIM__METHOD GpushimValue __update(GpushimAtomic &__atomic, GpushimValue __value,
                                      GpushimOp &__op)
{
    GpushimValue __old = __atomic.load();
    while (!__atomic.compare_exchange_weak(__old, __op(__old, __value))) {
    }
    return __old;
}

/* On integers, the standard operators are one atomic each. */
#define GPUSHIM__ONE_ATOMIC(op, fetch)                                                             \
    template <class GpushimAtomic, class GpushimValue,                                             \
              class = typename std::enable_if<std::is_integral<GpushimValue>::value>::type>        \
    GPUSHIM__METHOD GpushimValue __update(GpushimAtomic &__atomic, GpushimValue __value,           \
                                          op<GpushimValue> &)                                      \
    {                                                                                              \
        return __atomic.fetch(__value);                                                            \
    }
GPUSHIM__ONE_ATOMIC(plus, fetch_add)
GPUSHIM__ONE_ATOMIC(less, fetch_min)
GPUSHIM__ONE_ATOMIC(greater, fetch_max)
GPUSHIM__ONE_ATOMIC(bit_and, fetch_and)
GPUSHIM__ONE_ATOMIC(bit_or, fetch_or)
GPUSHIM__ONE_ATOMIC(bit_xor, fetch_xor)

template <class GpushimValue> GPUSHIM__METHOD void __store(GpushimValue *__to, GpushimValue __value)
{
    *__to = __value;
}
template <class GpushimAtomic, class GpushimValue>
GPUSHIM__METHOD auto __store(GpushimAtomic &__to, GpushimValue __value)
    -> decltype(__to.store(__value))
{
    __to.store(__value);
}

/* The last thread has the total of an inclusive scan. All get the atomic's value from before. */
template <class GpushimGroup, class GpushimAtomic, class GpushimValue, class GpushimOp>
GPUSHIM__METHOD GpushimValue __add_total(const GpushimGroup &__group, GpushimAtomic &__atomic,
                                         GpushimValue __scanned, GpushimOp &__op)
{
    GpushimValue __old{};
    if (__group.thread_rank() == __group.size() - 1)
        __old = __update(__atomic, __scanned, __op);
    return __group.shfl(__old, __group.size() - 1);
}

} // namespace __detail

#define GPUSHIM__INTO(result, name)                                                                \
    template <class GpushimGroup, class GpushimTarget, class GpushimValue,                         \
              class GpushimOp = plus<GpushimValue>>                                                \
    GPUSHIM__METHOD result name(const GpushimGroup &__group, GpushimTarget &&__target,             \
                                GpushimValue __value, GpushimOp &&__op = GpushimOp())

GPUSHIM__INTO(void, reduce_update_async)
{
    GpushimValue __total = reduce(__group, __value, __op);
    if (__group.thread_rank() == 0)
        __detail::__update(__target, __total, __op);
}

GPUSHIM__INTO(void, reduce_store_async)
{
    GpushimValue __total = reduce(__group, __value, __op);
    if (__group.thread_rank() == 0)
        __detail::__store(__target, __total);
}

GPUSHIM__INTO(GpushimValue, inclusive_scan_update)
{
    GpushimValue __scanned = inclusive_scan(__group, __value, __op);
    return __op(__detail::__add_total(__group, __target, __scanned, __op), __scanned);
}

GPUSHIM__INTO(GpushimValue, exclusive_scan_update)
{
    GpushimValue __scanned = inclusive_scan(__group, __value, __op);
    GpushimValue __old = __detail::__add_total(__group, __target, __scanned, __op);
    return __op(__old, exclusive_scan(__group, __value, __op));
}

} // namespace cooperative_groups

#endif
#endif
