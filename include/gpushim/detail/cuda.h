/* The kernel API in CUDA C++, for nvcc, NVRTC and gpushim-cc's warp pass. All of it inlines to what
 * a CUDA programmer would have written. Include <gpushim/kernel.h>, which documents it.
 * Template parameters have long names because users' macros (-DT=float) are in force here. */
#ifndef GPUSHIM_DETAIL_CUDA_H
#define GPUSHIM_DETAIL_CUDA_H

#define GPUSHIM_FN static inline __device__
#define GPUSHIM__INLINE static __device__ __forceinline__

#define GPUSHIM_KERNEL(...) extern "C" __global__ GPUSHIM__BODY(__VA_ARGS__)
#define GPUSHIM_KERNEL_DECLARE(...) GPUSHIM_KERNEL(__VA_ARGS__)

/* ---- Indices and memory ---------------------------------------------------------------------- */

/* Each register has a function of its own, and macros make the structs. A function that returned a
 * whole struct would fix the order of the reads, and nvcc would then make other code than it does
 * of threadIdx.y. The functions keep CUDA's names out of the user's scope, which may reuse them. */
/* clang-format off */
#define GPUSHIM__REGISTERS(name, builtin)                                                          \
    GPUSHIM__INLINE unsigned gpushim__##name##_x() { return builtin.x; }                           \
    GPUSHIM__INLINE unsigned gpushim__##name##_y() { return builtin.y; }                           \
    GPUSHIM__INLINE unsigned gpushim__##name##_z() { return builtin.z; }
GPUSHIM__REGISTERS(thread, threadIdx)
GPUSHIM__REGISTERS(block, blockIdx)
GPUSHIM__REGISTERS(width, blockDim)
GPUSHIM__REGISTERS(grid, gridDim)

#define GPUSHIM__AXES(name) (gpushim_dim3{name##_x(), name##_y(), name##_z()})
#define gpushim_thread_idx() GPUSHIM__AXES(gpushim__thread)
#define gpushim_block_idx() GPUSHIM__AXES(gpushim__block)
#define gpushim_block_dim() GPUSHIM__AXES(gpushim__width)
#define gpushim_grid_dim() GPUSHIM__AXES(gpushim__grid)

#define GPUSHIM__IDX(axis)                                                                         \
    (size_t)gpushim__block_##axis() * gpushim__width_##axis() + gpushim__thread_##axis()
#define GPUSHIM__SPAN(axis) (size_t)gpushim__grid_##axis() * gpushim__width_##axis()
#define gpushim_global_idx() (gpushim_size3{GPUSHIM__IDX(x), GPUSHIM__IDX(y), GPUSHIM__IDX(z)})
#define gpushim_global_dim() (gpushim_size3{GPUSHIM__SPAN(x), GPUSHIM__SPAN(y), GPUSHIM__SPAN(z)})
/* clang-format on */

/* One name for all of it: nvcc takes differently named extern arrays for different memory. */
GPUSHIM__INLINE void *gpushim_dynamic_shared()
{
    extern __shared__ __align__(16) unsigned char gpushim__dynamic_shared[];
    return gpushim__dynamic_shared;
}

#define GPUSHIM_SHARED(type, name, dims)                                                           \
    __shared__ GPUSHIM__PARAM(, type, gpushim__array_##name) dims;                                 \
    auto *const name = gpushim__array_##name

/* __ldg where CUDA has it for the type, and a plain load where not. */
template <class GpushimValue>
GPUSHIM__INLINE auto gpushim__ldg(const GpushimValue *address, int) -> decltype(__ldg(address))
{
    return __ldg(address);
}

template <class GpushimValue>
GPUSHIM__INLINE GpushimValue gpushim__ldg(const GpushimValue *address, long)
{
    return *address;
}

#define gpushim_ldg(...) gpushim__ldg(__VA_ARGS__, 0)

GPUSHIM__INLINE float gpushim_rsqrtf(float value)
{
    return rsqrtf(value);
}

/* ---- Waiting, faults and warps --------------------------------------------------------------- */

#define gpushim_sync_threads() __syncthreads()
#define gpushim_sync_warp(mask) __syncwarp(mask)
#define gpushim_fence() __threadfence()
#define gpushim_trap() __trap()

/* A GPU schedules waiting threads fairly. What the loop needs is to read its flag afresh, and
 * another block may be the writer, so a fence for the block would not do. */
#if GPUSHIM_CUDA
#define gpushim_yield() __threadfence()
#else /* a CPU's caches are coherent */
#define gpushim_yield() __threadfence_block()
#endif

#define gpushim_shfl(mask, v, lane) __shfl_sync(mask, v, lane)
#define gpushim_shfl_up(mask, v, delta) __shfl_up_sync(mask, v, delta)
#define gpushim_shfl_down(mask, v, delta) __shfl_down_sync(mask, v, delta)
#define gpushim_shfl_xor(mask, v, bits) __shfl_xor_sync(mask, v, bits)

#define gpushim_ballot(mask, p) __ballot_sync(mask, p)
#define gpushim_any(mask, p) __any_sync(mask, p)
#define gpushim_all(mask, p) __all_sync(mask, p)

#include "cuda_atomics.h"

#endif
