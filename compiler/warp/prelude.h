/* What nvcc would have declared, for clang's pass over the CUDA side of a file. It needs no toolkit
 * and no C++ library. Operations that involve other threads become calls to gpushim__ir_*, which
 * gpushim-warp knows by name (builtin.c) and never leaves in its output. */
#ifndef GPUSHIM_PRELUDE_H
#define GPUSHIM_PRELUDE_H

#define GPUSHIM__WARP_PASS 1
#define __CUDACC__ 1

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

/* With no debug information of their own, these take the line of their caller. */
#define GPUSHIM__WRAP static __device__ __forceinline__ __attribute__((nodebug))
#define GPUSHIM__IMPORT extern "C" __device__

/* Where GPUSHIM_CUDA is 0, a program may have these two types of its own. */
#define dim3 gpushim__cuda_dim3
#define uint3 gpushim__cuda_uint3
#include <__clang_cuda_builtin_vars.h>
#undef dim3
#undef uint3

#include <gpushim/detail/ops.h>

#include "prelude_libc.h"

/* ---- Memory and faults ----------------------------------------------------------------------- */

GPUSHIM__IMPORT void gpushim__ir_fence(int whole_device);

GPUSHIM__WRAP void __threadfence_block()
{
    gpushim__ir_fence(0);
}

GPUSHIM__WRAP void __threadfence()
{
    gpushim__ir_fence(1);
}

GPUSHIM__WRAP __attribute__((noreturn)) void __trap()
{
    __builtin_trap();
}

template <class GpushimValue> GPUSHIM__WRAP GpushimValue __ldg(const GpushimValue *__address)
{
    return *__address;
}

/* ---- Atomics and warps, whose values travel as their bits ------------------------------------ */

typedef unsigned gpushim__bits32;
typedef unsigned long long gpushim__bits64;

/* clang-format off */
#define GPUSHIM__OF_WIDTH(width)                                                                   \
    GPUSHIM__IMPORT gpushim__bits##width gpushim__ir_atomic##width(                                \
        void *, int /* op */, int /* number */, gpushim__bits##width /* value */,                  \
        gpushim__bits##width /* expected */);                                                      \
    GPUSHIM__IMPORT gpushim__bits##width gpushim__ir_warp##width(                                  \
        int /* op */, unsigned /* mask */, gpushim__bits##width /* value */,                       \
        unsigned /* operand */, int /* width */);
GPUSHIM__OF_WIDTH(32)
GPUSHIM__OF_WIDTH(64)

#define GPUSHIM__BITS(width, value) __builtin_bit_cast(gpushim__bits##width, value)

#define GPUSHIM__UPDATE(name, op, type, width, number)                                             \
    GPUSHIM__WRAP type name(type *__word, type __value)                                            \
    {                                                                                              \
        return __builtin_bit_cast(type, gpushim__ir_atomic##width(                                 \
            __word, op, number, GPUSHIM__BITS(width, __value), 0));                                \
    }
#define GPUSHIM__ON_UNSIGNED(name, op)                                                             \
    GPUSHIM__UPDATE(name, op, unsigned, 32, GPUSHIM__UNSIGNED)                                     \
    GPUSHIM__UPDATE(name, op, unsigned long long, 64, GPUSHIM__UNSIGNED)
#define GPUSHIM__ON_INTEGERS(name, op)                                                             \
    GPUSHIM__ON_UNSIGNED(name, op)                                                                 \
    GPUSHIM__UPDATE(name, op, int, 32, GPUSHIM__SIGNED)                                            \
    GPUSHIM__UPDATE(name, op, long long, 64, GPUSHIM__SIGNED)
#define GPUSHIM__ON_NUMBERS(name, op)                                                              \
    GPUSHIM__ON_INTEGERS(name, op)                                                                 \
    GPUSHIM__UPDATE(name, op, float, 32, GPUSHIM__REAL)                                            \
    GPUSHIM__UPDATE(name, op, double, 64, GPUSHIM__REAL)
GPUSHIM__ON_NUMBERS(atomicAdd, GPUSHIM__ADD)
GPUSHIM__ON_NUMBERS(atomicExch, GPUSHIM__EXCH)
GPUSHIM__ON_NUMBERS(atomicMin, GPUSHIM__MIN) /* more than CUDA has: see cuda_atomics.h */
GPUSHIM__ON_NUMBERS(atomicMax, GPUSHIM__MAX)
GPUSHIM__ON_INTEGERS(atomicAnd, GPUSHIM__AND)
GPUSHIM__ON_INTEGERS(atomicOr, GPUSHIM__OR)
GPUSHIM__ON_INTEGERS(atomicXor, GPUSHIM__XOR)
GPUSHIM__ON_UNSIGNED(atomicInc, GPUSHIM__INC)
GPUSHIM__ON_UNSIGNED(atomicDec, GPUSHIM__DEC)

#define GPUSHIM__SWAP(type, width)                                                                 \
    GPUSHIM__WRAP type atomicCAS(type *__word, type __expected, type __value)                      \
    {                                                                                              \
        return gpushim__ir_atomic##width(__word, GPUSHIM__CAS, GPUSHIM__UNSIGNED, __value,         \
                                         __expected);                                              \
    }
GPUSHIM__SWAP(int, 32)
GPUSHIM__SWAP(unsigned, 32)
GPUSHIM__SWAP(unsigned long long, 64)

#define GPUSHIM__SHUFFLE(name, op, type, width)                                                    \
    GPUSHIM__WRAP type name(unsigned __mask, type __value, unsigned __operand, int __width = 32)   \
    {                                                                                              \
        return __builtin_bit_cast(type, gpushim__ir_warp##width(                                   \
            op, __mask, GPUSHIM__BITS(width, __value), __operand, __width));                       \
    }
#define GPUSHIM__SHUFFLES(type, width)                                                             \
    GPUSHIM__SHUFFLE(__shfl_sync, GPUSHIM__SHFL, type, width)                                      \
    GPUSHIM__SHUFFLE(__shfl_up_sync, GPUSHIM__SHFL_UP, type, width)                                \
    GPUSHIM__SHUFFLE(__shfl_down_sync, GPUSHIM__SHFL_DOWN, type, width)                            \
    GPUSHIM__SHUFFLE(__shfl_xor_sync, GPUSHIM__SHFL_XOR, type, width)
GPUSHIM__SHUFFLES(int, 32)
GPUSHIM__SHUFFLES(unsigned, 32)
GPUSHIM__SHUFFLES(float, 32)
GPUSHIM__SHUFFLES(long, 64)
GPUSHIM__SHUFFLES(unsigned long, 64)
GPUSHIM__SHUFFLES(long long, 64)
GPUSHIM__SHUFFLES(unsigned long long, 64)
GPUSHIM__SHUFFLES(double, 64)

#define GPUSHIM__VOTE(type, name, op)                                                              \
    GPUSHIM__WRAP type name(unsigned __mask, int __predicate)                                      \
    {                                                                                              \
        return gpushim__ir_warp32(op, __mask, __predicate, 0, 32);                                 \
    }
GPUSHIM__VOTE(unsigned, __ballot_sync, GPUSHIM__BALLOT)
GPUSHIM__VOTE(int, __any_sync, GPUSHIM__ANY)
GPUSHIM__VOTE(int, __all_sync, GPUSHIM__ALL)
/* clang-format on */

GPUSHIM__WRAP void __syncwarp(unsigned __mask = 0xffffffff)
{
    gpushim__ir_warp32(GPUSHIM__SYNC_WARP, __mask, 0, 0, 32);
}

#endif
