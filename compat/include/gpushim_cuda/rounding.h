/* CUDA's arithmetic and conversions in a named rounding mode, each exactly rounded, and its
 * reinterpretations of bits. */
#ifndef GPUSHIM_CUDA_ROUNDING_H
#define GPUSHIM_CUDA_ROUNDING_H

#include "directed_arithmetic.h"

/* clang-format off */
#define GPUSHIM__OF_TWO(type, name, ...)                                                           \
    GPUSHIM__WRAP type name(type __x, type __y) { GPUSHIM__UNFUSED return __VA_ARGS__; }
#define GPUSHIM__OF_THREE(type, name, ...)                                                         \
    GPUSHIM__IS(type, name, (type __x, type __y, type __z), __VA_ARGS__)

#define GPUSHIM__NEAREST(letter, type, root, fused)                                                \
    GPUSHIM__OF_TWO(type, __##letter##add_rn, __x + __y)                                           \
    GPUSHIM__OF_TWO(type, __##letter##sub_rn, __x - __y)                                           \
    GPUSHIM__OF_TWO(type, __##letter##mul_rn, __x * __y)                                           \
    GPUSHIM__OF_TWO(type, __##letter##div_rn, __x / __y)                                           \
    GPUSHIM__IS(type, __##letter##sqrt_rn, (type __x), __builtin_##root(__x))                      \
    GPUSHIM__OF_THREE(type, __##fused##_rn, __builtin_##fused(__x, __y, __z))                      \
    GPUSHIM__IS(type, __##letter##rcp_rn, (type __x), 1 / __x)
GPUSHIM__NEAREST(f, float, sqrtf, fmaf)
GPUSHIM__NEAREST(d, double, sqrt, fma)
GPUSHIM__OF_THREE(float, __fmaf_ieee_rn, __fmaf_rn(__x, __y, __z))
GPUSHIM__IS(float, __frsqrt_rn, (float __x), 1 / __builtin_sqrt(__x))

#define GPUSHIM__DIRECTED(m, mode)                                                                 \
    GPUSHIM__OF_TWO(float, __fadd_##m, gpushim__add(__x, __y, mode))                               \
    GPUSHIM__OF_TWO(float, __fsub_##m, gpushim__add(__x, -__y, mode))                              \
    GPUSHIM__OF_TWO(float, __fmul_##m, gpushim__product(__x, __y, mode))                           \
    GPUSHIM__OF_TWO(float, __fdiv_##m, gpushim__divide(__x, __y, mode))                            \
    GPUSHIM__IS(float, __frcp_##m, (float __x), __fdiv_##m(1, __x))                                \
    GPUSHIM__IS(float, __fsqrt_##m, (float __x), gpushim__root(__x, mode))                         \
    GPUSHIM__OF_THREE(float, __fmaf_##m, gpushim__fma(__x, __y, __z, mode))                        \
    GPUSHIM__OF_THREE(float, __fmaf_ieee_##m, __fmaf_##m(__x, __y, __z))                           \
    GPUSHIM__OF_TWO(double, __dadd_##m, gpushim__add(__x, __y, mode))                              \
    GPUSHIM__OF_TWO(double, __dsub_##m, gpushim__add(__x, -__y, mode))                             \
    GPUSHIM__OF_TWO(double, __dmul_##m, gpushim__product(__x, __y, mode))                          \
    GPUSHIM__OF_TWO(double, __ddiv_##m, gpushim__divide(__x, __y, mode))                           \
    GPUSHIM__IS(double, __drcp_##m, (double __x), __ddiv_##m(1, __x))                              \
    GPUSHIM__IS(double, __dsqrt_##m, (double __x), gpushim__root(__x, mode))                       \
    GPUSHIM__OF_THREE(double, __fma_##m, gpushim__fma(__x, __y, __z, mode))
GPUSHIM__DIRECTED(rz, gpushim__rz)
GPUSHIM__DIRECTED(ru, gpushim__ru)
GPUSHIM__DIRECTED(rd, gpushim__rd)

#define GPUSHIM__WITH_INTEGER(m, name, type)                                                       \
    GPUSHIM__IS(type, __float2##name##_##m, (float __x),                                           \
                gpushim__to_integer<type>(__x, gpushim__##m))                                      \
    GPUSHIM__IS(type, __double2##name##_##m, (double __x),                                         \
                gpushim__to_integer<type>(__x, gpushim__##m))                                      \
    GPUSHIM__IS(float, __##name##2float_##m, (type __x), gpushim__##m == gpushim__rn ? (float)__x  \
                : gpushim__to_float(gpushim__to_double(__x, gpushim__##m), gpushim__##m))
#define GPUSHIM__CONVERSIONS(m)                                                                    \
    GPUSHIM__WITH_INTEGER(m, int, int)                                                             \
    GPUSHIM__WITH_INTEGER(m, uint, unsigned)                                                       \
    GPUSHIM__WITH_INTEGER(m, ll, long long)                                                        \
    GPUSHIM__WITH_INTEGER(m, ull, unsigned long long)                                              \
    GPUSHIM__IS(double, __ll2double_##m, (long long __x), gpushim__to_double(__x, gpushim__##m))   \
    GPUSHIM__IS(double, __ull2double_##m, (unsigned long long __x),                                \
                gpushim__to_double(__x, gpushim__##m))                                             \
    GPUSHIM__IS(float, __double2float_##m, (double __x), gpushim__to_float(__x, gpushim__##m))
GPUSHIM__ROUNDINGS(GPUSHIM__CONVERSIONS)
GPUSHIM__IS(double, __int2double_rn, (int __x), __x)
GPUSHIM__IS(double, __uint2double_rn, (unsigned __x), __x)

#define GPUSHIM__BITS_AS(to, name, from)                                                           \
    GPUSHIM__IS(to, name, (from __x), __builtin_bit_cast(to, __x))
GPUSHIM__BITS_AS(int, __float_as_int, float)
GPUSHIM__BITS_AS(unsigned, __float_as_uint, float)
GPUSHIM__BITS_AS(float, __int_as_float, int)
GPUSHIM__BITS_AS(float, __uint_as_float, unsigned)
GPUSHIM__BITS_AS(long long, __double_as_longlong, double)
GPUSHIM__BITS_AS(double, __longlong_as_double, long long)
GPUSHIM__IS(int, __double2hiint, (double __x), __double_as_longlong(__x) >> 32)
GPUSHIM__IS(int, __double2loint, (double __x), __double_as_longlong(__x))
GPUSHIM__IS(double, __hiloint2double, (int __high, int __low),
            __longlong_as_double((unsigned long long)__high << 32 | (unsigned)__low))
/* clang-format on */

#endif
