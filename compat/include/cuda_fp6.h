/* CUDA's floats of 6 bits, e2m3 and e3m2, which take a byte each. All their codes are finite. */
#ifndef GPUSHIM_CUDA_FP6_H
#define GPUSHIM_CUDA_FP6_H

#pragma GCC system_header

#include "cuda_fp8.h"

/* Libraries test this to learn that the types are there. */
#define __CUDA_FP6_H__

typedef __nv_fp8_storage_t __nv_fp6_storage_t;
typedef __nv_fp8x2_storage_t __nv_fp6x2_storage_t;
typedef __nv_fp8x4_storage_t __nv_fp6x4_storage_t;
typedef enum __nv_fp6_interpretation_t { __NV_E2M3, __NV_E3M2 } __nv_fp6_interpretation_t;

GPUSHIM__ANYWHERE struct gpushim__minifloat gpushim__fp6_format(__nv_fp6_interpretation_t __kind)
{
    return __kind == __NV_E2M3 ? gpushim__minifloat_of(2, 3, 0) : gpushim__minifloat_of(3, 2, 0);
}

GPUSHIM__ENCODES(__nv_fp6_storage_t, __nv_cvt_float_to_fp6, float, __nv_fp6_interpretation_t,
                 enum cudaRoundMode,
                 gpushim__encode(__x, gpushim__fp6_format(__a), __b == cudaRoundNearest, 1))
GPUSHIM__ENCODES(__nv_fp6_storage_t, __nv_cvt_double_to_fp6, double, __nv_fp6_interpretation_t,
                 enum cudaRoundMode, __nv_cvt_float_to_fp6(gpushim__sticky(__x), __a, __b))
GPUSHIM__ENCODERS(fp6, 8, __nv_fp6_interpretation_t, enum cudaRoundMode)
GPUSHIM__DECODERS(fp6, 8)

#ifdef __cplusplus
#define __CUDA_FP6_TYPES_EXIST__

#ifdef __CUDA_NO_FP6_CONVERSIONS__
#define GPUSHIM__FP6_CONSTRUCTORS GPUSHIM__OMIT
#else
#define GPUSHIM__FP6_CONSTRUCTORS GPUSHIM__KEEP
#endif
#ifdef __CUDA_NO_FP6_CONVERSION_OPERATORS__
#define GPUSHIM__FP6_CASTS GPUSHIM__OMIT
#else
#define GPUSHIM__FP6_CASTS GPUSHIM__KEEP
#endif

GPUSHIM__CLASSES(__nv_fp6_e2m3, __nv_fp6x2_e2m3, __nv_fp6x4_e2m3, fp6, 8, GPUSHIM__FP6_CONSTRUCTORS,
                 GPUSHIM__FP6_CASTS, gpushim__decode(__code, gpushim__fp6_format(__NV_E2M3)), fp6,
                 __NV_E2M3, cudaRoundNearest)
GPUSHIM__CLASSES(__nv_fp6_e3m2, __nv_fp6x2_e3m2, __nv_fp6x4_e3m2, fp6, 8, GPUSHIM__FP6_CONSTRUCTORS,
                 GPUSHIM__FP6_CASTS, gpushim__decode(__code, gpushim__fp6_format(__NV_E3M2)), fp6,
                 __NV_E3M2, cudaRoundNearest)
#endif

#endif
