/* What cuda_fp8.h, cuda_fp6.h and cuda_fp4.h share: one conversion each way between a float and any
 * narrower format, and macros that define a format's functions and types. For device code, and for
 * any C or C++ compiler. Nothing here branches on a value, so it vectorises. */
#ifndef GPUSHIM_CUDA_MINIFLOATS_H
#define GPUSHIM_CUDA_MINIFLOATS_H

#include "../cuda_bf16.h"
#include "float_bits.h"

enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };

/* ---- Conversions ----------------------------------------------------------------------------- */

/* A code is a sign bit and a magnitude. Magnitudes above `__largest` are NaNs, but the first of
 * several is the infinity. */
struct gpushim__minifloat {
    unsigned __sign, __fraction_bits, __bias, __largest;
};

GPUSHIM__ANYWHERE struct gpushim__minifloat
gpushim__minifloat_of(unsigned __exponent_bits, unsigned __fraction_bits, unsigned __not_finite)
{
    unsigned __sign = 1u << (__exponent_bits + __fraction_bits);
    struct gpushim__minifloat __format = {
        __sign, __fraction_bits, (1u << (__exponent_bits - 1)) - 1, __sign - 1 - __not_finite};
    return __format;
}

/* To nearest even, or else towards zero. A NaN gives the positive code with all bits set. */
GPUSHIM__ANYWHERE unsigned gpushim__encode(float __x, struct gpushim__minifloat __format,
                                           int __to_nearest, int __saturates)
{
    unsigned __bits = gpushim__float_bits(__x), __size = __bits & 0x7fffffff;
    unsigned __dropped = 23 - __format.__fraction_bits, __least_normal = 128 - __format.__bias;
    unsigned __half = __to_nearest ? (1u << (__dropped - 1)) - 1 + (__size >> __dropped & 1) : 0;
    unsigned __normal = (__size - ((__least_normal - 1) << 23) + __half) >> __dropped;

    /* The floats next to `__coarse` are as far apart as the format's subnormals. */
    unsigned __coarse = (__least_normal + __dropped) << 23;
    float __sum = gpushim__float_of_bits(__size) + gpushim__float_of_bits(__coarse);
    unsigned __went_up = gpushim__float_bits(__sum - gpushim__float_of_bits(__coarse)) > __size;
    unsigned __subnormal = gpushim__float_bits(__sum) - __coarse - (__to_nearest ? 0 : __went_up);

    unsigned __code = __size >> 23 < __least_normal ? __subnormal : __normal;
    unsigned __most = __format.__largest + !__saturates;
    __code = (__code < __most ? __code : __most) | (__bits >> 31) * __format.__sign;
    return __size > 0x7f800000 ? __format.__sign - 1 : __code;
}

/* Bits above the code's are ignored. */
GPUSHIM__ANYWHERE float gpushim__decode(unsigned __code, struct gpushim__minifloat __format)
{
    unsigned __size = __code & (__format.__sign - 1), __rebias = (127 - __format.__bias) << 23;
    float __unit = gpushim__float_of_bits(__rebias - ((__format.__fraction_bits - 1) << 23));
    unsigned __normal = (__size << (23 - __format.__fraction_bits)) + __rebias;
    unsigned __subnormal = gpushim__float_bits((float)(int)__size * __unit);
    unsigned __finite = __size >> __format.__fraction_bits ? __normal : __subnormal;
    unsigned __bits = (__size > __format.__largest ? 0x7f800000 : __finite) |
                      (unsigned)((__code & __format.__sign) != 0) << 31;
    unsigned __infinity = __format.__largest + (__format.__largest + 2 < __format.__sign);
    return gpushim__float_of_bits(__size > __infinity ? 0x7fffffff : __bits);
}

/* A float that these formats round as they would the double: its last bit stands for the rest. */
GPUSHIM__ANYWHERE float gpushim__sticky(double __x)
{
    unsigned long long __bits = gpushim__double_bits(__x), __rest = (1u << 29) - 1;
    __bits = (__bits | ((__bits & __rest) + __rest)) & ~__rest;
    __builtin_memcpy(&__x, &__bits, sizeof __x);
    return (float)__x;
}

#define GPUSHIM__HALF_FORMAT gpushim__minifloat_of(5, 10, 1 << 10)

/* ---- A family's functions -------------------------------------------------------------------- */

/* clang-format off */
#define GPUSHIM__OF_HALF_RAW(bits) gpushim__decode(bits, GPUSHIM__HALF_FORMAT)
#define GPUSHIM__OF_BFLOAT_RAW(bits) gpushim__float_of_bits((unsigned)(bits) << 16)

/* Defines the other conversions to `fp`, given those from one float and one double. After the value
 * each takes a `First` and a `Second`. In a pair, each code takes `bits`. */
#define GPUSHIM__ENCODES(storage, name, Source, First, Second, ...)                                \
    GPUSHIM__ANYWHERE storage name(const Source __x, const First __a, const Second __b)            \
    {                                                                                              \
        return (storage)(__VA_ARGS__);                                                             \
    }
#define GPUSHIM__ENCODES_TWO(storage, name, Source, First, Second, bits, one, of)                  \
    GPUSHIM__ENCODES(storage, name, Source, First, Second,                                         \
                     one(of(__x.x), __a, __b) | one(of(__x.y), __a, __b) << (bits))
#define GPUSHIM__ENCODERS(fp, bits, First, Second)                                                 \
    GPUSHIM__ENCODES(__nv_##fp##_storage_t, __nv_cvt_halfraw_to_##fp, __half_raw, First, Second,   \
                     __nv_cvt_float_to_##fp(GPUSHIM__OF_HALF_RAW(__x.x), __a, __b))                \
    GPUSHIM__ENCODES(__nv_##fp##_storage_t, __nv_cvt_bfloat16raw_to_##fp, __nv_bfloat16_raw,       \
                     First, Second,                                                                \
                     __nv_cvt_float_to_##fp(GPUSHIM__OF_BFLOAT_RAW(__x.x), __a, __b))              \
    GPUSHIM__ENCODES_TWO(__nv_##fp##x2_storage_t, __nv_cvt_double2_to_##fp##x2, double2, First,    \
                         Second, bits, __nv_cvt_double_to_##fp, )                                  \
    GPUSHIM__ENCODES_TWO(__nv_##fp##x2_storage_t, __nv_cvt_float2_to_##fp##x2, float2, First,      \
                         Second, bits, __nv_cvt_float_to_##fp, )                                   \
    GPUSHIM__ENCODES_TWO(__nv_##fp##x2_storage_t, __nv_cvt_halfraw2_to_##fp##x2, __half2_raw,      \
                         First, Second, bits, __nv_cvt_float_to_##fp, GPUSHIM__OF_HALF_RAW)        \
    GPUSHIM__ENCODES_TWO(__nv_##fp##x2_storage_t, __nv_cvt_bfloat16raw2_to_##fp##x2,               \
                         __nv_bfloat162_raw, First, Second, bits, __nv_cvt_float_to_##fp,          \
                         GPUSHIM__OF_BFLOAT_RAW)

/* Defines the conversions from `fp`, given gpushim__FP_format. */
#define GPUSHIM__DECODERS(fp, bits)                                                                \
    GPUSHIM__ANYWHERE __half_raw                                                                   \
    __nv_cvt_##fp##_to_halfraw(const __nv_##fp##_storage_t __x,                                    \
                               const __nv_##fp##_interpretation_t __kind)                          \
    {                                                                                              \
        float __value = gpushim__decode(__x, gpushim__##fp##_format(__kind));                      \
        __half_raw __raw = {(unsigned short)gpushim__encode(__value, GPUSHIM__HALF_FORMAT, 1, 0)}; \
        return __raw;                                                                              \
    }                                                                                              \
    GPUSHIM__ANYWHERE __half2_raw                                                                  \
    __nv_cvt_##fp##x2_to_halfraw2(const __nv_##fp##x2_storage_t __x,                               \
                                  const __nv_##fp##_interpretation_t __kind)                       \
    {                                                                                              \
        __half2_raw __raw = {                                                                      \
            __nv_cvt_##fp##_to_halfraw((__nv_##fp##_storage_t)__x, __kind).x,                      \
            __nv_cvt_##fp##_to_halfraw((__nv_##fp##_storage_t)(__x >> (bits)), __kind).x};         \
        return __raw;                                                                              \
    }

/* ---- A format's types ------------------------------------------------------------------------ */

#ifdef __cplusplus
#define GPUSHIM__ONE_FROM_INTEGER(Self, type)                                                      \
    GPUSHIM__MEMBER explicit Self(const type __v) : Self(gpushim__to_double(__v, gpushim__odd)) {}
#define GPUSHIM__CAST_TO(type, ...)                                                                \
    GPUSHIM__MEMBER explicit operator type() const { return __VA_ARGS__; }
#define GPUSHIM__CAST_TO_INTEGER(type)                                                             \
    GPUSHIM__CAST_TO(type, gpushim__to_integer<type, float>(__at(0), gpushim__rz))
#define GPUSHIM__FOUR_FROM(Self, Two, type, Pair)                                                  \
    GPUSHIM__MEMBER explicit Self(const type __v)                                                  \
        : __x(__pack(Two(Pair{__v.x, __v.y}), Two(Pair{__v.z, __v.w}))) {}
#define GPUSHIM__FOUR_FROM_PAIRS(Self, Two, type)                                                  \
    GPUSHIM__MEMBER explicit Self(const type __low, const type __high)                             \
        : __x(__pack(Two(__low), Two(__high))) {}

/* The start of a type that holds codes of `bits` each. `decode` gives the float for `__code`. */
#define GPUSHIM__HOLDER(Self, storage, bits, decode)                                               \
    storage __x;                                                                                   \
    Self() = default;                                                                              \
    GPUSHIM__MEMBER float __at(int __index) const                                                  \
    {                                                                                              \
        unsigned __code = __x >> __index * (bits) & 0xff;                                          \
        return decode;                                                                             \
    }
#define GPUSHIM__PACKER(storage, Part, bits)                                                       \
    static GPUSHIM__MEMBER storage __pack(Part __low, Part __high)                                 \
    {                                                                                              \
        return (storage)(__low.__x | (unsigned)__high.__x << (bits));                              \
    }

/* `to` ends the names of the format's __nv_cvt_ functions, and their last operands come last here.
 * `constructors` and `casts` are macros that keep or drop their argument. */
#define GPUSHIM__CLASSES(One, Two, Four, fp, bits, constructors, casts, decode, to, ...)           \
    struct One {                                                                                   \
        GPUSHIM__HOLDER(One, __nv_##fp##_storage_t, bits, decode)                                  \
        constructors(                                                                              \
            GPUSHIM__MEMBER explicit One(const float __v)                                          \
                : __x(__nv_cvt_float_to_##to(__v, __VA_ARGS__)) {}                                 \
            GPUSHIM__MEMBER explicit One(const double __v)                                         \
                : __x(__nv_cvt_double_to_##to(__v, __VA_ARGS__)) {}                                \
            GPUSHIM__MEMBER explicit One(const __half __v) : One(__half2float(__v)) {}             \
            GPUSHIM__MEMBER explicit One(const __nv_bfloat16 __v) : One(__bfloat162float(__v)) {}  \
            GPUSHIM__ONE_FROM_INTEGER(One, short) GPUSHIM__ONE_FROM_INTEGER(One, unsigned short)   \
            GPUSHIM__ONE_FROM_INTEGER(One, int) GPUSHIM__ONE_FROM_INTEGER(One, unsigned)           \
            GPUSHIM__ONE_FROM_INTEGER(One, long) GPUSHIM__ONE_FROM_INTEGER(One, unsigned long)     \
            GPUSHIM__ONE_FROM_INTEGER(One, long long)                                              \
            GPUSHIM__ONE_FROM_INTEGER(One, unsigned long long)                                     \
            casts(GPUSHIM__CAST_TO(float, __at(0)) GPUSHIM__CAST_TO(double, __at(0))               \
                  GPUSHIM__CAST_TO(__half, __float2half(__at(0)))                                  \
                  GPUSHIM__CAST_TO(__nv_bfloat16, __float2bfloat16(__at(0)))                       \
                  GPUSHIM__CAST_TO(bool, __at(0) != 0) GPUSHIM__CAST_TO_INTEGER(char)              \
                  GPUSHIM__CAST_TO_INTEGER(signed char) GPUSHIM__CAST_TO_INTEGER(unsigned char)    \
                  GPUSHIM__INTEGERS(GPUSHIM__CAST_TO_INTEGER)))                                    \
    };                                                                                             \
    struct Two {                                                                                   \
        GPUSHIM__HOLDER(Two, __nv_##fp##x2_storage_t, bits, decode)                                \
        GPUSHIM__PACKER(__nv_##fp##x2_storage_t, One, bits)                                        \
        constructors(                                                                              \
            GPUSHIM__MEMBER explicit Two(const float2 __v) : __x(__pack(One(__v.x), One(__v.y))) {}\
            GPUSHIM__MEMBER explicit Two(const double2 __v)                                        \
                : __x(__pack(One(__v.x), One(__v.y))) {}                                           \
            GPUSHIM__MEMBER explicit Two(const __half2 __v) : Two(__half22float2(__v)) {}          \
            GPUSHIM__MEMBER explicit Two(const __nv_bfloat162 __v)                                 \
                : Two(__bfloat1622float2(__v)) {}                                                  \
            casts(GPUSHIM__CAST_TO(float2, float2{__at(0), __at(1)})                               \
                  GPUSHIM__CAST_TO(__half2, __floats2half2_rn(__at(0), __at(1)))                   \
                  GPUSHIM__CAST_TO(__nv_bfloat162, __floats2bfloat162_rn(__at(0), __at(1)))))      \
    };                                                                                             \
    struct Four {                                                                                  \
        GPUSHIM__HOLDER(Four, __nv_##fp##x4_storage_t, bits, decode)                               \
        GPUSHIM__PACKER(__nv_##fp##x4_storage_t, Two, 2 * (bits))                                  \
        constructors(                                                                              \
            GPUSHIM__FOUR_FROM(Four, Two, float4, float2)                                          \
            GPUSHIM__FOUR_FROM(Four, Two, double4, double2)                                        \
            GPUSHIM__FOUR_FROM(Four, Two, double4_16a, double2)                                    \
            GPUSHIM__FOUR_FROM(Four, Two, double4_32a, double2)                                    \
            GPUSHIM__FOUR_FROM_PAIRS(Four, Two, __half2)                                           \
            GPUSHIM__FOUR_FROM_PAIRS(Four, Two, __nv_bfloat162)                                    \
            casts(GPUSHIM__CAST_TO(float4, float4{__at(0), __at(1), __at(2), __at(3)})))           \
    };
#define GPUSHIM__KEEP(...) __VA_ARGS__
#define GPUSHIM__OMIT(...)
#endif
/* clang-format on */

#endif
