/* CUDA's half-precision types, __half and __half2, for device code and for any C++ compiler. */
#ifndef GPUSHIM_CUDA_FP16_H
#define GPUSHIM_CUDA_FP16_H

#pragma GCC system_header

/* Libraries test these to learn that the types are there. */
#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

#define GPUSHIM__ONE __half
#define GPUSHIM__TWO __half2
#define GPUSHIM__ONE_RAW __half_raw
#define GPUSHIM__TWO_RAW __half2_raw
#define GPUSHIM__FORMAT gpushim__binary16
#define GPUSHIM__FUSING /* a product may be fused with a sum */
#define GPUSHIM__AFFIX(before, after) before##half##after
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define GPUSHIM__WITH_CONVERSIONS
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define GPUSHIM__WITH_OPERATORS
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define GPUSHIM__WITH_PAIR_OPERATORS
#endif
#include "gpushim_cuda/float16.h"

#ifdef __cplusplus
#ifndef CUDA_NO_HALF
typedef __half half;
typedef __half2 half2;
#endif
typedef __half __nv_half, nv_half;
typedef __half2 __nv_half2, nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;
#endif

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)

#endif
