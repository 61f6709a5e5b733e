/* CUDA's floats of 8 bits: e4m3, e5m2 and the power of two e8m0, alone and in twos and fours. */
#ifndef GPUSHIM_CUDA_FP8_H
#define GPUSHIM_CUDA_FP8_H

#pragma GCC system_header

#include "gpushim_cuda/minifloats.h"

/* Libraries test this to learn that the types are there. */
#define __CUDA_FP8_H__

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
typedef enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE } __nv_saturation_t;
typedef enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 } __nv_fp8_interpretation_t;

/* ---- e4m3 and e5m2 --------------------------------------------------------------------------- */

GPUSHIM__ANYWHERE struct gpushim__minifloat gpushim__fp8_format(__nv_fp8_interpretation_t __kind)
{
    return __kind == __NV_E4M3 ? gpushim__minifloat_of(4, 3, 1) : gpushim__minifloat_of(5, 2, 4);
}

GPUSHIM__ANYWHERE __nv_fp8_storage_t __nv_cvt_float_to_fp8(const float __x,
                                                           const __nv_saturation_t __saturate,
                                                           const __nv_fp8_interpretation_t __kind)
{
    return (__nv_fp8_storage_t)gpushim__encode(__x, gpushim__fp8_format(__kind), 1,
                                               __saturate == __NV_SATFINITE);
}

/* A NaN keeps its sign, and in e5m2 a bit of its payload. */
GPUSHIM__ANYWHERE __nv_fp8_storage_t __nv_cvt_double_to_fp8(const double __x,
                                                            const __nv_saturation_t __saturate,
                                                            const __nv_fp8_interpretation_t __kind)
{
    unsigned long long __bits = gpushim__double_bits(__x);
    unsigned long long __nan =
        (__bits >> 56 & 0x80) | 0x7e | (__kind == __NV_E4M3) | (__bits >> 50 & 1);
    unsigned __number = __nv_cvt_float_to_fp8(gpushim__sticky(__x), __saturate, __kind);
    return (__nv_fp8_storage_t)(__bits << 1 > 0x7ffull << 53 ? __nan : __number);
}

GPUSHIM__ENCODERS(fp8, 8, __nv_saturation_t, __nv_fp8_interpretation_t)
GPUSHIM__DECODERS(fp8, 8)

/* ---- e8m0: 2 to the power of the code less 127, or a NaN for 255 ----------------------------- */

/* The sign is ignored. It rounds up for cudaRoundPosInf, and else down. */
GPUSHIM__ANYWHERE __nv_fp8_storage_t __nv_cvt_double_to_e8m0(const double __x,
                                                             const __nv_saturation_t __saturate,
                                                             const enum cudaRoundMode __rounding)
{
    unsigned long long __size = gpushim__double_bits(__x) << 1 >> 1, __infinity = 0x7ffull << 52;
    int __up = __rounding == cudaRoundPosInf;
    int __code = (int)((__size + (__up ? (1ull << 52) - 1 : 0)) >> 52) - (1023 - 127);
    int __most = 254 + ((__saturate != __NV_SATFINITE) & (__up | (__size == __infinity)));
    __code = __code < 0 ? 0 : __code < __most ? __code : __most;
    return (__nv_fp8_storage_t)(__size > __infinity ? 255 : __code);
}

/* clang-format off */
#define GPUSHIM__TO_E8M0(one, One, value, two, Two, of)                                            \
    GPUSHIM__ENCODES(__nv_fp8_storage_t, one, One, __nv_saturation_t, enum cudaRoundMode,          \
                     __nv_cvt_double_to_e8m0(of(value), __a, __b))                                 \
    GPUSHIM__TO_E8M0X2(two, Two, of)
#define GPUSHIM__TO_E8M0X2(two, Two, of)                                                           \
    GPUSHIM__ENCODES_TWO(__nv_fp8x2_storage_t, two, Two, __nv_saturation_t, enum cudaRoundMode, 8, \
                         __nv_cvt_double_to_e8m0, of)
GPUSHIM__TO_E8M0(__nv_cvt_float_to_e8m0, float, __x, __nv_cvt_float2_to_e8m0x2, float2, )
GPUSHIM__TO_E8M0(__nv_cvt_bfloat16raw_to_e8m0, __nv_bfloat16_raw, __x.x,
                 __nv_cvt_bfloat162raw_to_e8m0x2, __nv_bfloat162_raw, GPUSHIM__OF_BFLOAT_RAW)
GPUSHIM__TO_E8M0X2(__nv_cvt_double2_to_e8m0x2, double2, )
/* clang-format on */

GPUSHIM__ANYWHERE __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(const __nv_fp8_storage_t __x)
{
    __nv_bfloat16_raw __raw = {(unsigned short)(__x == 255 ? 0x7fff : __x == 0 ? 0x40 : __x << 7)};
    return __raw;
}

GPUSHIM__ANYWHERE __nv_bfloat162_raw __nv_cvt_e8m0x2_to_bf162raw(const __nv_fp8x2_storage_t __x)
{
    __nv_bfloat162_raw __raw = {__nv_cvt_e8m0_to_bf16raw((__nv_fp8_storage_t)__x).x,
                                __nv_cvt_e8m0_to_bf16raw((__nv_fp8_storage_t)(__x >> 8)).x};
    return __raw;
}

/* ---- The types, whose constructors saturate -------------------------------------------------- */

#ifdef __cplusplus
#define __CUDA_FP8_TYPES_EXIST__

#ifdef __CUDA_NO_FP8_CONVERSIONS__
#define GPUSHIM__FP8_CONSTRUCTORS GPUSHIM__OMIT
#else
#define GPUSHIM__FP8_CONSTRUCTORS GPUSHIM__KEEP
#endif
#ifdef __CUDA_NO_FP8_CONVERSION_OPERATORS__
#define GPUSHIM__FP8_CASTS GPUSHIM__OMIT
#else
#define GPUSHIM__FP8_CASTS GPUSHIM__KEEP
#endif

GPUSHIM__CLASSES(__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3, fp8, 8, GPUSHIM__FP8_CONSTRUCTORS,
                 GPUSHIM__FP8_CASTS, gpushim__decode(__code, gpushim__fp8_format(__NV_E4M3)), fp8,
                 __NV_SATFINITE, __NV_E4M3)
GPUSHIM__CLASSES(__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2, fp8, 8, GPUSHIM__FP8_CONSTRUCTORS,
                 GPUSHIM__FP8_CASTS, gpushim__decode(__code, gpushim__fp8_format(__NV_E5M2)), fp8,
                 __NV_SATFINITE, __NV_E5M2)
GPUSHIM__CLASSES(__nv_fp8_e8m0, __nv_fp8x2_e8m0, __nv_fp8x4_e8m0, fp8, 8, GPUSHIM__FP8_CONSTRUCTORS,
                 GPUSHIM__FP8_CASTS, GPUSHIM__OF_BFLOAT_RAW(__nv_cvt_e8m0_to_bf16raw(__code).x),
                 e8m0, __NV_SATFINITE, cudaRoundPosInf)
#endif

#endif
