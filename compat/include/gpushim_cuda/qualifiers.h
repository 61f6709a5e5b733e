/* CUDA's qualifiers. To a compiler of host files, most mean nothing. */
#ifndef GPUSHIM_CUDA_QUALIFIERS_H
#define GPUSHIM_CUDA_QUALIFIERS_H

#ifdef __CUDA__ /* clang's CUDA mode, where __noinline__ is a keyword */
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant, annotate("gpushim_constant")))
#define __managed__ __attribute__((device, annotate("gpushim_managed")))
#ifndef GPUSHIM__WARP_PASS /* the prelude for C kernels has its own */
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#endif
#else
/* Code that is also built without CUDA often has its own, empty, definitions. */
#ifndef __host__
#define __host__
#endif
#ifndef __device__
#define __device__
#endif
#ifndef __global__
#define __global__
#endif
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#endif

#ifndef __forceinline__
#define __forceinline__ __inline__ __attribute__((always_inline))
#endif
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)

#if defined __CUDA__ && defined __CUDA_ARCH__ /* for __isGridConstant */
#define __grid_constant__ __attribute__((annotate("gpushim_grid_constant")))
#else
#define __grid_constant__
#endif

/* Promises and advice that change no result. */
#define __inline_hint__
#define __maxnreg__(registers)
#define __nv_pure__

/* gpushim-cc puts this on a function that is fit only for the host, though it says both. */
#ifdef __CUDA_ARCH__
#define GPUSHIM__IF_REACHED inline
#else
#define GPUSHIM__IF_REACHED
#endif

/* gpushim-cc writes this for an alignas that follows a qualifier. */
#ifdef __CUDA__
#define GPUSHIM__ALIGNAS(...) __attribute__((aligned(gpushim__alignment<__VA_ARGS__>())))
extern "C++" {
template <class GpushimType> constexpr __SIZE_TYPE__ gpushim__alignment()
{
    return alignof(GpushimType);
}
template <__SIZE_TYPE__ GpushimBytes> constexpr __SIZE_TYPE__ gpushim__alignment()
{
    return GpushimBytes;
}
}
#endif

/* For a function of host and device alike, in C or C++. */
#define GPUSHIM__ANYWHERE                                                                          \
    static __host__ __device__ __inline__ __attribute__((always_inline, unused))

#endif
