/* CUDA's qualifiers expand to attributes with ordinary names, such as `shared`. Where the user has
 * a macro of that name, this gives the qualifier the attribute's reserved spelling, which is its
 * own name and so is not expanded again. Include <gpushim/kernel.h>. */
#ifndef GPUSHIM_DETAIL_CUDA_QUALIFIERS_H
#define GPUSHIM_DETAIL_CUDA_QUALIFIERS_H

#ifdef constant
#undef __constant__
#define __constant__ __attribute__((__constant__))
#endif

#ifdef device
#undef __device__
#define __device__ __attribute__((__device__))
#endif

#ifdef global
#undef __global__
#define __global__ __attribute__((__global__))
#endif

#ifdef host
#undef __host__
#define __host__ __attribute__((__host__))
#endif

#ifdef shared
#undef __shared__
#define __shared__ __attribute__((__shared__))
#endif

#endif
