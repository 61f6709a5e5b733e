/* CUDA's operations that involve other threads, for clang's pass over device code. Not part of the
 * API. They become calls to gpushim__ir_*, which gpushim-warp knows by name (builtin.c) and never
 * leaves in its output. The prelude for C kernels and the headers for .cu files both include this,
 * once they have defined CUDA's qualifiers. */
#ifndef GPUSHIM_DETAIL_IR_H
#define GPUSHIM_DETAIL_IR_H

#include "ops.h"

/* With no debug information of their own, these take the line of their caller. */
#define GPUSHIM__WRAP static __device__ __forceinline__ __attribute__((__nodebug__))
#define GPUSHIM__IMPORT extern "C" __device__

/* As a template, such a function gives way to a program's own of that name. */
#define GPUSHIM__DEFAULT template <int = 0> GPUSHIM__WRAP

/* ---- Barriers, fences and faults ------------------------------------------------------------- */

GPUSHIM__IMPORT int gpushim__ir_barrier_count(int /* predicate */);
GPUSHIM__IMPORT void gpushim__ir_barrier_grid();
GPUSHIM__IMPORT void gpushim__ir_fence(int /* whole device */);

GPUSHIM__WRAP int __syncthreads_count(int __predicate)
{
    return gpushim__ir_barrier_count(__predicate);
}

GPUSHIM__WRAP void __threadfence_block()
{
    gpushim__ir_fence(0);
}

GPUSHIM__WRAP void __threadfence()
{
    gpushim__ir_fence(1);
}

GPUSHIM__WRAP void __threadfence_system()
{
    gpushim__ir_fence(1);
}

/* Lets other threads run, and makes loads afresh, as a fence does. But it promises no order. */
GPUSHIM__WRAP void gpushim__pause()
{
    gpushim__ir_fence(0);
}

GPUSHIM__WRAP __attribute__((__noreturn__)) void __trap()
{
    __builtin_trap();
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

/* Each includer lists the atomics that it has. */
#define GPUSHIM__UPDATE(name, op, type, width, number)                                             \
    GPUSHIM__DEFAULT type name(type *__word, type __value)                                         \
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
#define GPUSHIM__SWAP(name, type, width)                                                           \
    GPUSHIM__DEFAULT type name(type *__word, type __expected, type __value)                        \
    {                                                                                              \
        return gpushim__ir_atomic##width(__word, GPUSHIM__CAS, GPUSHIM__UNSIGNED, __value,         \
                                         __expected);                                              \
    }
#define GPUSHIM__SWAPS(name)                                                                       \
    GPUSHIM__SWAP(name, int, 32)                                                                   \
    GPUSHIM__SWAP(name, unsigned, 32)                                                              \
    GPUSHIM__SWAP(name, unsigned long long, 64)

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
    GPUSHIM__SHUFFLE(__shfl_xor_sync, GPUSHIM__SHFL_XOR, type, width)                              \
    GPUSHIM__WRAP unsigned __match_any_sync(unsigned __mask, type __value)                         \
    {                                                                                              \
        return gpushim__ir_warp##width(GPUSHIM__MATCH_ANY, __mask, GPUSHIM__BITS(width, __value),  \
                                       0, 32);                                                     \
    }                                                                                              \
    GPUSHIM__WRAP unsigned __match_all_sync(unsigned __mask, type __value, int *__all)             \
    {                                                                                              \
        unsigned __lanes = gpushim__ir_warp##width(GPUSHIM__MATCH_ALL, __mask,                     \
                                                   GPUSHIM__BITS(width, __value), 0, 32);          \
        *__all = __lanes != 0;                                                                     \
        return __lanes;                                                                            \
    }
GPUSHIM__SHUFFLES(int, 32)
GPUSHIM__SHUFFLES(unsigned, 32)
GPUSHIM__SHUFFLES(float, 32)
GPUSHIM__SHUFFLES(long, 64)
GPUSHIM__SHUFFLES(unsigned long, 64)
GPUSHIM__SHUFFLES(long long, 64)
GPUSHIM__SHUFFLES(unsigned long long, 64)
GPUSHIM__SHUFFLES(double, 64)

#define GPUSHIM__GATHER(result, name, type, op)                                                    \
    GPUSHIM__WRAP result name(unsigned __mask, type __value)                                       \
    {                                                                                              \
        return gpushim__ir_warp32(op, __mask, __value, 0, 32);                                     \
    }
GPUSHIM__GATHER(unsigned, __ballot_sync, int, GPUSHIM__BALLOT)
GPUSHIM__GATHER(int, __any_sync, int, GPUSHIM__ANY)
GPUSHIM__GATHER(int, __all_sync, int, GPUSHIM__ALL)
GPUSHIM__GATHER(int, __reduce_add_sync, int, GPUSHIM__SUM)
GPUSHIM__GATHER(int, __reduce_min_sync, int, GPUSHIM__LEAST)
GPUSHIM__GATHER(int, __reduce_max_sync, int, GPUSHIM__MOST)
GPUSHIM__GATHER(unsigned, __reduce_add_sync, unsigned, GPUSHIM__SUM)
GPUSHIM__GATHER(unsigned, __reduce_min_sync, unsigned, GPUSHIM__LEAST_UNSIGNED)
GPUSHIM__GATHER(unsigned, __reduce_max_sync, unsigned, GPUSHIM__MOST_UNSIGNED)
GPUSHIM__GATHER(unsigned, __reduce_and_sync, unsigned, GPUSHIM__AND_ALL)
GPUSHIM__GATHER(unsigned, __reduce_or_sync, unsigned, GPUSHIM__OR_ALL)
GPUSHIM__GATHER(unsigned, __reduce_xor_sync, unsigned, GPUSHIM__XOR_ALL)
/* clang-format on */

GPUSHIM__IMPORT unsigned gpushim__ir_active_mask();

GPUSHIM__WRAP unsigned __activemask()
{
    return gpushim__ir_active_mask();
}

GPUSHIM__WRAP void __syncwarp(unsigned __mask = 0xffffffff)
{
    gpushim__ir_warp32(GPUSHIM__SYNC_WARP, __mask, 0, 0, 32);
}

#endif
