/* The two floating-point formats of 16 bits, and the operations that float16.h is written in.
 *
 * Device code computes in the compiler's own types, so that an operation is one IR instruction. The
 * device compiler makes every NaN 0x7fff, and orders the two zeros in a minimum or a maximum.
 * Host code, for any C++ compiler, computes in floats and converts by integer arithmetic. Floats
 * have over twice the digits, so rounding twice does not harm a sum, product, quotient or root. */
#ifndef GPUSHIM_CUDA_FORMATS_H
#define GPUSHIM_CUDA_FORMATS_H

#include "directed.h"

/* The builtin spares clang an overload resolution for each of many hundred uses. */
#ifdef __CUDA__
#define GPUSHIM__AS_TYPE __builtin_bit_cast
#else
#define GPUSHIM__AS_TYPE(type, value) gpushim__as<type>(value)
#endif

/* Each side defines these macros, for the format and the types that float16.h is included with:
 *
 *     NUMBER(a)             the value of `a`, of a type to compute in
 *     ROUNDED(v)            the bits nearest to any arithmetic value
 *     OF_NUMBER(v)          the same as a number of 16 bits
 *     OF_NUMBERS(v, w)      the same for a pair
 *     FMA, SQRT, MAGNITUDE, LEAST_OF and MOST_OF, on NUMBERs
 *     NO_NUMBER             CUDA's NaN, as a NUMBER */
#ifdef __CUDA_ARCH__

template <class GpushimNumber> struct gpushim__native_format {
    typedef GpushimNumber __number;
    struct __pair {
        GpushimNumber __low, __high;
    };

    GPUSHIM__ANYWHERE float __widen(unsigned short __bits)
    {
        return __builtin_bit_cast(GpushimNumber, __bits);
    }

    GPUSHIM__ANYWHERE unsigned short __narrow(float __x)
    {
        return __builtin_bit_cast(unsigned short, (GpushimNumber)__x);
    }
};
typedef gpushim__native_format<_Float16> gpushim__binary16;
typedef gpushim__native_format<__bf16> gpushim__bfloat16;

/* clang-format off */
#define GPUSHIM__NUMBER(a) __builtin_bit_cast(GPUSHIM__FORMAT::__number, a)
#define GPUSHIM__ROUNDED(v) __builtin_bit_cast(unsigned short, (GPUSHIM__FORMAT::__number)(v))
#define GPUSHIM__OF_NUMBER(v) __builtin_bit_cast(GPUSHIM__ONE, (GPUSHIM__FORMAT::__number)(v))
#define GPUSHIM__OF_NUMBERS(v, w)                                                                  \
    __builtin_bit_cast(GPUSHIM__TWO, GPUSHIM__FORMAT::__pair{(GPUSHIM__FORMAT::__number)(v),       \
                                                             (GPUSHIM__FORMAT::__number)(w)})
/* clang-format on */
#define GPUSHIM__FMA __builtin_elementwise_fma
#define GPUSHIM__LEAST_OF __builtin_elementwise_min
#define GPUSHIM__MOST_OF __builtin_elementwise_max
#define GPUSHIM__MAGNITUDE __builtin_elementwise_abs
#define GPUSHIM__SQRT __builtin_elementwise_sqrt
#define GPUSHIM__NO_NUMBER GPUSHIM__NUMBER((unsigned short)0x7fff)

#else

/* In each, `__narrow` rounds to nearest and gives CUDA's one NaN, and any product of two numbers
 * is exact in a `__product`. */
struct gpushim__binary16 {
    typedef float __number;
    typedef float __product;

    GPUSHIM__ANYWHERE float __widen(unsigned short __bits)
    {
        unsigned __size = __bits & 0x7fffu, __rebias = __size >= 0x7c00 ? 224u << 23 : 112u << 23;
        unsigned __normal = (__size << 13) + __rebias;
        unsigned __subnormal = gpushim__as<unsigned>((float)(int)__size * (1.0f / (1 << 24)));
        return gpushim__as<float>((__bits & 0x8000u) << 16 |
                                  (__size < 0x400 ? __subnormal : __normal));
    }

    GPUSHIM__ANYWHERE unsigned short __narrow(float __x)
    {
        unsigned __bits = gpushim__as<unsigned>(__x), __size = __bits & 0x7fffffff;
        unsigned __normal = (__size - (112u << 23) + 0xfff + (__size >> 13 & 1)) >> 13;
        __normal = __normal < 0x7c00 ? __normal : 0x7c00;
        /* The floats next to 0.5 are as far apart as subnormal halves. */
        unsigned __subnormal = gpushim__as<unsigned>(gpushim__as<float>(__size) + 0.5f) & 0x7ff;
        unsigned __result =
            (__bits >> 16 & 0x8000) | (__size < 113u << 23 ? __subnormal : __normal);
        return (unsigned short)(__size > 0x7f800000 ? 0x7fff : __result);
    }
};

struct gpushim__bfloat16 {
    typedef float __number;
    typedef double __product;

    GPUSHIM__ANYWHERE float __widen(unsigned short __bits)
    {
        return gpushim__as<float>((unsigned)__bits << 16);
    }

    GPUSHIM__ANYWHERE unsigned short __narrow(float __x)
    {
        unsigned __bits = gpushim__as<unsigned>(__x);
        unsigned __result = (__bits + 0x7fff + (__bits >> 16 & 1)) >> 16;
        return (unsigned short)((__bits & 0x7fffffff) > 0x7f800000 ? 0x7fff : __result);
    }
};

/* A NaN gives way to a number, and -0 is less than +0. Doubles hold any result of FMA. */
GPUSHIM__ANYWHERE double gpushim__least(double __x, double __y)
{
    return __x < __y || __y != __y || (__x == __y && __builtin_signbit(__x)) ? __x : __y;
}

/* clang-format off */
#define GPUSHIM__NUMBER(a) GPUSHIM__FORMAT::__widen(GPUSHIM__AS_TYPE(unsigned short, a))
#define GPUSHIM__ROUNDED(v) GPUSHIM__FORMAT::__narrow(gpushim__proxy(v))
#define GPUSHIM__OF_NUMBER(v) GPUSHIM__AS_TYPE(GPUSHIM__ONE, GPUSHIM__ROUNDED(v))
#define GPUSHIM__OF_NUMBERS(v, w) GPUSHIM__TWO(GPUSHIM__OF_NUMBER(v), GPUSHIM__OF_NUMBER(w))
#define GPUSHIM__FMA(x, y, z)                                                                      \
    gpushim__add<GPUSHIM__FORMAT::__product>((GPUSHIM__FORMAT::__product)(x) * (y), z, gpushim__odd)
#define GPUSHIM__LEAST_OF gpushim__least
#define GPUSHIM__MOST_OF(x, y) (-gpushim__least(-(x), -(y)))
#define GPUSHIM__MAGNITUDE __builtin_fabsf
#define GPUSHIM__SQRT __builtin_sqrtf
#define GPUSHIM__NO_NUMBER __builtin_nanf("")
/* clang-format on */

#endif

/* A float that rounds to either format as the value itself would, in every mode. */
GPUSHIM__ANYWHERE float gpushim__proxy(float __x)
{
    return __x;
}

GPUSHIM__ANYWHERE float gpushim__proxy(double __x)
{
    return gpushim__to_float(__x, gpushim__odd);
}

template <class GpushimInteger> GPUSHIM__ANYWHERE float gpushim__proxy(GpushimInteger __x)
{
    return sizeof __x < 4 ? (float)__x : gpushim__proxy(gpushim__to_double(__x, gpushim__odd));
}

/* In any mode. */
template <class GpushimFormat, class GpushimValue>
GPUSHIM__ANYWHERE unsigned short gpushim__narrow(GpushimValue __value, gpushim__rounding __mode)
{
    float __x = gpushim__proxy(__value);
    unsigned short __nearest = GpushimFormat::__narrow(__x);
    float __back = GpushimFormat::__widen(__nearest);
    return gpushim__direct_bits(__nearest, (__x < __back), (__x > __back), __mode);
}

#endif
