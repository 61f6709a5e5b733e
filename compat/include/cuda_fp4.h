/* CUDA's float of 4 bits, e2m1. All its codes are finite. */
#ifndef GPUSHIM_CUDA_FP4_H
#define GPUSHIM_CUDA_FP4_H

#pragma GCC system_header

#include "cuda_fp6.h"

/* Libraries test this to learn that the types are there. */
#define __CUDA_FP4_H__

typedef __nv_fp8_storage_t __nv_fp4_storage_t;
typedef __nv_fp8_storage_t __nv_fp4x2_storage_t;
typedef __nv_fp8x2_storage_t __nv_fp4x4_storage_t;
typedef enum __nv_fp4_interpretation_t { __NV_E2M1 } __nv_fp4_interpretation_t;

GPUSHIM__ANYWHERE struct gpushim__minifloat gpushim__fp4_format(__nv_fp4_interpretation_t __kind)
{
    (void)__kind;
    return gpushim__minifloat_of(2, 1, 0);
}

GPUSHIM__ENCODES(__nv_fp4_storage_t, __nv_cvt_float_to_fp4, float, __nv_fp4_interpretation_t,
                 enum cudaRoundMode,
                 gpushim__encode(__x, gpushim__fp4_format(__a), __b == cudaRoundNearest, 1))
GPUSHIM__ENCODES(__nv_fp4_storage_t, __nv_cvt_double_to_fp4, double, __nv_fp4_interpretation_t,
                 enum cudaRoundMode, __nv_cvt_float_to_fp4(gpushim__sticky(__x), __a, __b))
GPUSHIM__ENCODERS(fp4, 4, __nv_fp4_interpretation_t, enum cudaRoundMode)
GPUSHIM__DECODERS(fp4, 4)

#ifdef __cplusplus
#define __CUDA_FP4_TYPES_EXIST__

#ifdef __CUDA_NO_FP4_CONVERSIONS__
#define GPUSHIM__FP4_CONSTRUCTORS GPUSHIM__OMIT
#else
#define GPUSHIM__FP4_CONSTRUCTORS GPUSHIM__KEEP
#endif
#ifdef __CUDA_NO_FP4_CONVERSION_OPERATORS__
#define GPUSHIM__FP4_CASTS GPUSHIM__OMIT
#else
#define GPUSHIM__FP4_CASTS GPUSHIM__KEEP
#endif

GPUSHIM__CLASSES(__nv_fp4_e2m1, __nv_fp4x2_e2m1, __nv_fp4x4_e2m1, fp4, 4, GPUSHIM__FP4_CONSTRUCTORS,
                 GPUSHIM__FP4_CASTS, gpushim__decode(__code, gpushim__fp4_format(__NV_E2M1)), fp4,
                 __NV_E2M1, cudaRoundNearest)
#endif

#endif
