/* libgpushim's kernel API. Kernel code is the common subset of C11 and CUDA C++. A kernel and all
 * that it calls are in one translation unit, and use no mutable global. CUDA's documented behaviour
 * is the specification of everything here.
 *
 * Definitions
 *   GPUSHIM_KERNEL(name, (type, param)...) { }  a kernel of 0 to 32 parameters
 *   GPUSHIM_KERNEL_DECLARE(name, ...);          its prototype, for a header
 *   GPUSHIM_FN float f(float x) { }             a function for kernels; supplies `static inline`
 *   GPUSHIM_SHARED(type, name, [a][b]);         a block's array; `name` points to its first element
 *   GPUSHIM_RESTRICT                            __restrict__ on the GPU, nothing on the CPU
 *   #if GPUSHIM_HOST                            fences off host code, at file scope
 *   #if GPUSHIM_CUDA                            only under nvcc or NVRTC: the place for inline PTX
 *
 * Indices, each with .x, .y and .z
 *   gpushim_thread_idx(), gpushim_block_idx(), gpushim_block_dim(), gpushim_grid_dim()  unsigned
 *   gpushim_global_idx(), gpushim_global_dim()                                          size_t
 *
 * Memory
 *   gpushim_dynamic_shared()  void * to the launch's `shared_bytes` bytes, aligned to 16
 *   gpushim_ldg(p)            *p, for global data that nothing writes during the kernel
 *   gpushim_fence()           __threadfence
 *
 * Waiting. Threads that have returned are not waited for.
 *   gpushim_sync_threads()    all live threads of the block, at this same call
 *   gpushim_sync_warp(mask)   the live lanes in `mask`
 *   gpushim_yield()           a loop that waits for another thread must hold this, an atomic or a
 *                             fence
 *
 * Atomics are relaxed and return the old value. All take 32- and 64-bit integers, and those on the
 * first line take float and double too.
 *   gpushim_atomic_add(p, v), _sub, _exch, _min, _max, gpushim_atomic_cas(p, old, new)
 *   gpushim_atomic_and(p, v), _or, _xor, _inc, _dec
 *
 * Warps of 32, in CUDA's _sync forms. Shuffles take integers, float and double.
 *   gpushim_shfl(mask, v, lane), gpushim_shfl_up(mask, v, delta), _down, _xor
 *   gpushim_ballot(mask, p), gpushim_any(mask, p), gpushim_all(mask, p)
 *
 * Maths: <math.h> and gpushim_rsqrtf(x).
 *
 * Faults end the launch and poison the device: gpushim_trap(), and a failed assert(). */
#ifndef GPUSHIM_KERNEL_H
#define GPUSHIM_KERNEL_H

/* gpushim-cc makes warp code from the CUDA side too, but through clang and for the CPU. */
#ifndef __CUDACC__
#define GPUSHIM_HOST 1
#define GPUSHIM_CUDA 0
#elif defined(GPUSHIM__WARP_PASS)
#define GPUSHIM_HOST 0
#define GPUSHIM_CUDA 0
#else
#define GPUSHIM_HOST 0
#define GPUSHIM_CUDA 1
#endif

#ifdef __CUDACC_RTC__
#include "detail/nvrtc.h"
#else
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#endif

#include "detail/dims.h"
#include "detail/params.h"

#if GPUSHIM_CUDA
#define GPUSHIM_RESTRICT __restrict__
#else /* a CPU compiler would take it as leave to reuse a load across a barrier */
#define GPUSHIM_RESTRICT
#endif

#ifdef __CUDACC_RTC__
template <class GpushimType> using gpushim__type = GpushimType; /* it has no __typeof__ */
#define GPUSHIM__PARAM(n, type, name) gpushim__type<type> name
#else /* __typeof__ lets `type` be any type name, such as float (*)[3] */
#define GPUSHIM__PARAM(n, type, name) __typeof__(type) name
#endif

/* The head of the function that holds a kernel's body, which is also its CUDA entry. */
#define GPUSHIM__BODY(...)                                                                         \
    void GPUSHIM__NAME(gpushim_kernel_,                                                            \
                       __VA_ARGS__)(GPUSHIM__EACH(GPUSHIM__PARAM, void, __VA_ARGS__))

#ifdef __CUDACC__
#include "detail/cuda.h"
#else
#include "detail/cpu.h"

GPUSHIM_FN gpushim_size3 gpushim_global_idx(void)
{
    gpushim_size3 idx = {
        (size_t)gpushim_block_idx().x * gpushim_block_dim().x + gpushim_thread_idx().x,
        (size_t)gpushim_block_idx().y * gpushim_block_dim().y + gpushim_thread_idx().y,
        (size_t)gpushim_block_idx().z * gpushim_block_dim().z + gpushim_thread_idx().z};
    return idx;
}

GPUSHIM_FN gpushim_size3 gpushim_global_dim(void)
{
    gpushim_size3 dim = {(size_t)gpushim_grid_dim().x * gpushim_block_dim().x,
                         (size_t)gpushim_grid_dim().y * gpushim_block_dim().y,
                         (size_t)gpushim_grid_dim().z * gpushim_block_dim().z};
    return dim;
}
#endif

#endif
