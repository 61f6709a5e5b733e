/* CUDA's __nv_bfloat16 and __nv_bfloat162, for device code and for any C++ compiler. */
#ifndef GPUSHIM_CUDA_BF16_H
#define GPUSHIM_CUDA_BF16_H

#pragma GCC system_header

#include "cuda_fp16.h"

/* Libraries test these to learn that the types are there. */
#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__

#define GPUSHIM__ONE __nv_bfloat16
#define GPUSHIM__TWO __nv_bfloat162
#define GPUSHIM__ONE_RAW __nv_bfloat16_raw
#define GPUSHIM__TWO_RAW __nv_bfloat162_raw
#define GPUSHIM__FORMAT gpushim__bfloat16
#if defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 900
#define GPUSHIM__FUSING
#else /* older GPUs add and multiply by an fma each, and two of those are never fused */
#define GPUSHIM__FUSING GPUSHIM__UNFUSED
#endif
#define GPUSHIM__AFFIX(before, after) before##bfloat16##after
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define GPUSHIM__WITH_CONVERSIONS
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define GPUSHIM__WITH_OPERATORS
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define GPUSHIM__WITH_PAIR_OPERATORS
#endif
#include "gpushim_cuda/float16.h"

#ifdef __cplusplus
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
#endif

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#endif
