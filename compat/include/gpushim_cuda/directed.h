/* Rounding in a chosen direction, with the CPU left in round-to-nearest: take the nearest number,
 * find on which side of it the exact result lies, and step to its neighbour if need be. Nothing
 * here branches, so it vectorises. For any C++ compiler, since cuda_fp16.h uses it. */
#ifndef GPUSHIM_CUDA_DIRECTED_H
#define GPUSHIM_CUDA_DIRECTED_H

#include "qualifiers.h"

/* CUDA's four modes, and rounding to odd. That marks an inexact result in its last bit, so a second
 * rounding, to at least two bits fewer, is as good as the only one. */
enum gpushim__rounding { gpushim__rn, gpushim__rz, gpushim__ru, gpushim__rd, gpushim__odd };

#define GPUSHIM__ROUNDINGS(X) X(rn) X(rz) X(ru) X(rd)

/* At the start of a function, this keeps its products and sums from being fused, with each other or
 * with its caller's. */
#ifdef __CUDA__
#define GPUSHIM__UNFUSED _Pragma("clang fp contract(off)")
#else
#define GPUSHIM__UNFUSED
#endif

template <class GpushimTo, class GpushimFrom>
GPUSHIM__ANYWHERE GpushimTo gpushim__as(GpushimFrom __from)
{
    static_assert(sizeof(GpushimTo) == sizeof __from, "the two types differ in size");
    GpushimTo __to;
    __builtin_memcpy((void *)&__to, &__from, sizeof __to);
    return __to;
}

/* `nearest` is the bits of a number of any IEEE width. The exact result is `below` it, `above` it,
 * or neither. An overflow is an infinity with the exact result on its near side. */
template <class GpushimBits>
GPUSHIM__ANYWHERE GpushimBits gpushim__direct_bits(GpushimBits __nearest, bool __below,
                                                   bool __above, gpushim__rounding __mode)
{
    bool __negative = __nearest >> (8 * sizeof __nearest - 1);
    bool __smaller = __negative ? __above : __below, __larger = __negative ? __below : __above;
    GpushimBits __inner = (GpushimBits)(__nearest - __smaller);
    GpushimBits __outer = (GpushimBits)(__nearest + __larger);
    if (__mode == gpushim__rn)
        return __nearest;
    if (__mode == gpushim__rz)
        return __inner;
    if (__mode == gpushim__odd)
        return (GpushimBits)(__inner | __below | __above);
    return __negative == (__mode == gpushim__rd) ? __outer : __inner;
}

GPUSHIM__ANYWHERE float gpushim__direct(float __nearest, bool __below, bool __above,
                                        gpushim__rounding __mode)
{
    return gpushim__as<float>(
        gpushim__direct_bits(gpushim__as<unsigned>(__nearest), __below, __above, __mode));
}

GPUSHIM__ANYWHERE double gpushim__direct(double __nearest, bool __below, bool __above,
                                         gpushim__rounding __mode)
{
    return gpushim__as<double>(
        gpushim__direct_bits(gpushim__as<unsigned long long>(__nearest), __below, __above, __mode));
}

/* What x + y loses in rounding, exactly (Dekker); NaN if either is not finite. */
template <class GpushimReal>
GPUSHIM__ANYWHERE GpushimReal gpushim__lost(GpushimReal __x, GpushimReal __y)
{
    GPUSHIM__UNFUSED
    bool __ordered = __builtin_fabs(__x) >= __builtin_fabs(__y);
    GpushimReal __large = __ordered ? __x : __y, __small = __ordered ? __y : __x;
    return __small - ((__large + __small) - __large);
}

template <class GpushimReal>
GPUSHIM__ANYWHERE GpushimReal gpushim__add(GpushimReal __x, GpushimReal __y,
                                           gpushim__rounding __mode)
{
    GPUSHIM__UNFUSED
    /* Terms that cancel give -0 when rounding down, and else +0. */
    GpushimReal __sum = __mode == gpushim__rd ? -(-__x - __y) : __x + __y;
    GpushimReal __rest = gpushim__lost(__x, __y);
    return gpushim__direct(__sum, __rest < 0, __rest > 0, __mode);
}

GPUSHIM__ANYWHERE float gpushim__to_float(double __x, gpushim__rounding __mode)
{
    float __nearest = (float)__x;
    return gpushim__direct(__nearest, (__x < (double)__nearest), (__x > (double)__nearest), __mode);
}

/* Each half of an integer is exact as a double. */
template <class GpushimInteger>
GPUSHIM__ANYWHERE double gpushim__to_double(GpushimInteger __x, gpushim__rounding __mode)
{
    if (sizeof __x < 8 || __mode == gpushim__rn)
        return (double)__x;
    unsigned __low = (unsigned)__x;
    double __sum = gpushim__add((double)(__x - __low), (double)__low, __mode);
    return __x == 0 ? 0 : __sum;
}

GPUSHIM__ANYWHERE float gpushim__whole(float __x, gpushim__rounding __mode)
{
    return __mode == gpushim__rn   ? __builtin_rintf(__x)
           : __mode == gpushim__ru ? __builtin_ceilf(__x)
           : __mode == gpushim__rd ? __builtin_floorf(__x)
                                   : __x; /* the cast that follows truncates */
}

GPUSHIM__ANYWHERE double gpushim__whole(double __x, gpushim__rounding __mode)
{
    return __mode == gpushim__rn   ? __builtin_rint(__x)
           : __mode == gpushim__ru ? __builtin_ceil(__x)
           : __mode == gpushim__rd ? __builtin_floor(__x)
                                   : __x;
}

/* As a GPU converts: it saturates, and NaN is 0, or just the top bit if either type has 64. */
template <class GpushimInteger, class GpushimReal>
GPUSHIM__ANYWHERE GpushimInteger gpushim__to_integer(GpushimReal __x, gpushim__rounding __mode)
{
    const unsigned long long __top = 1ull << (8 * sizeof(GpushimInteger) - 1);
    __x = gpushim__whole(__x, __mode);
#ifdef __CUDA_ARCH__ /* where a cast to 32 or 64 bits does all this */
    if (sizeof(GpushimInteger) >= 4)
        return (GpushimInteger)__x;
#endif
    if (__builtin_isnan(__x))
        return (GpushimInteger)(sizeof(GpushimInteger) == 8 || sizeof __x == 8 ? __top : 0);
    const bool __has_sign = (GpushimInteger)-1 < 1;
    const GpushimInteger __least = (GpushimInteger)(__has_sign ? __top : 0);
    if (__x <= (GpushimReal)__least)
        return __least;
    if (__x >= (GpushimReal)__top * (__has_sign ? 1 : 2))
        return (GpushimInteger)~__least;
    return (GpushimInteger)__x;
}

#endif
