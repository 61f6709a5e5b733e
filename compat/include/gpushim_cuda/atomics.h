/* CUDA's atomics. The overloads are CUDA's and no more, since programs add the missing ones
 * themselves. */
#ifndef GPUSHIM_CUDA_ATOMICS_H
#define GPUSHIM_CUDA_ATOMICS_H

/* Replace a word by `next` of it, and return the old one. The loop has the form that the vectoriser
 * knows not to wait for another thread. */
/* clang-format off */
#define GPUSHIM__RETRY(width)                                                                      \
    template <class GpushimNext>                                                                   \
    __attribute__((__annotate__("gpushim_one_atomic")))                                            \
    GPUSHIM__WRAP gpushim__bits##width gpushim__update##width(void *__word, GpushimNext __next)    \
    {                                                                                              \
        auto __seen = GPUSHIM__RELAXED(width, , __word, GPUSHIM__LOAD, GPUSHIM__UNSIGNED, 0, 0);   \
        auto __old = __seen;                                                                       \
        do {                                                                                       \
            __old = __seen;                                                                        \
            __seen = GPUSHIM__RELAXED(width, , __word, GPUSHIM__CAS, GPUSHIM__UNSIGNED,            \
                                      __next(__old), __old);                                       \
        } while (__seen != __old);                                                                 \
        return __old;                                                                              \
    }
GPUSHIM__RETRY(16)
GPUSHIM__RETRY(32)

#define GPUSHIM__SUBTRACT(scope, type)                                                             \
    GPUSHIM__DEFAULT type atomicSub##scope(type *__word, type __value)                             \
    {                                                                                              \
        return atomicAdd##scope(__word, (type)(0u - __value));                                     \
    }

#define GPUSHIM__ALL_ATOMICS(scope)                                                                \
    GPUSHIM__ON_UNSIGNED(atomicAdd, scope, GPUSHIM__ADD)                                           \
    GPUSHIM__UPDATE(atomicAdd, scope, GPUSHIM__ADD, int, 32, GPUSHIM__SIGNED)                      \
    GPUSHIM__UPDATE(atomicAdd, scope, GPUSHIM__ADD, float, 32, GPUSHIM__REAL)                      \
    GPUSHIM__UPDATE(atomicAdd, scope, GPUSHIM__ADD, double, 64, GPUSHIM__REAL)                     \
    GPUSHIM__SUBTRACT(scope, int)                                                                  \
    GPUSHIM__SUBTRACT(scope, unsigned)                                                             \
    GPUSHIM__ON_UNSIGNED(atomicExch, scope, GPUSHIM__EXCH)                                         \
    GPUSHIM__UPDATE(atomicExch, scope, GPUSHIM__EXCH, int, 32, GPUSHIM__SIGNED)                    \
    GPUSHIM__UPDATE(atomicExch, scope, GPUSHIM__EXCH, float, 32, GPUSHIM__REAL)                    \
    GPUSHIM__ON_INTEGERS(atomicMin, scope, GPUSHIM__MIN)                                           \
    GPUSHIM__ON_INTEGERS(atomicMax, scope, GPUSHIM__MAX)                                           \
    GPUSHIM__ON_INTEGERS(atomicAnd, scope, GPUSHIM__AND)                                           \
    GPUSHIM__ON_INTEGERS(atomicOr, scope, GPUSHIM__OR)                                             \
    GPUSHIM__ON_INTEGERS(atomicXor, scope, GPUSHIM__XOR)                                           \
    GPUSHIM__UPDATE(atomicInc, scope, GPUSHIM__INC, unsigned, 32, GPUSHIM__UNSIGNED)               \
    GPUSHIM__UPDATE(atomicDec, scope, GPUSHIM__DEC, unsigned, 32, GPUSHIM__UNSIGNED)               \
    GPUSHIM__SWAPS(scope)
GPUSHIM__ALL_ATOMICS()
GPUSHIM__ALL_ATOMICS(_block)
GPUSHIM__ALL_ATOMICS(_system)
GPUSHIM__SWAP(, unsigned short, 16)
#undef GPUSHIM__ALL_ATOMICS
#undef GPUSHIM__SUBTRACT
#undef GPUSHIM__RETRY
/* clang-format on */

#endif
