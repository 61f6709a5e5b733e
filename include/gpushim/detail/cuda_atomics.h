/* Every atomic on every type, from the few overloads that CUDA has. Include <gpushim/kernel.h>. */
#ifndef GPUSHIM_DETAIL_CUDA_ATOMICS_H
#define GPUSHIM_DETAIL_CUDA_ATOMICS_H

/* For each type that atomics take: itself, where it must not be deduced; the unsigned type of its
 * size; and the types that CUDA adds and compares it as. Only integers have `integer`. */
template <class GpushimValue> struct gpushim__word;

/* clang-format off */
#define GPUSHIM__WORD(type, bits_type, sum_type, ordered_type, more)                               \
    template <> struct gpushim__word<type> {                                                       \
        typedef type value;                                                                        \
        typedef bits_type bits;                                                                    \
        typedef sum_type sum;                                                                      \
        typedef ordered_type ordered;                                                              \
        more                                                                                       \
    };
#define GPUSHIM__INTEGER(type, bits_type, ordered_type)                                            \
    GPUSHIM__WORD(type, bits_type, bits_type, ordered_type, typedef type integer;)
GPUSHIM__INTEGER(int, unsigned, int)
GPUSHIM__INTEGER(unsigned, unsigned, unsigned)
GPUSHIM__INTEGER(long, unsigned long long, long long)
GPUSHIM__INTEGER(unsigned long, unsigned long long, unsigned long long)
GPUSHIM__INTEGER(long long, unsigned long long, long long)
GPUSHIM__INTEGER(unsigned long long, unsigned long long, unsigned long long)
GPUSHIM__WORD(float, unsigned, float, float, )
GPUSHIM__WORD(double, unsigned long long, double, double, )
/* clang-format on */

#define GPUSHIM__AS(view) typename gpushim__word<GpushimValue>::view

/* clang-format off */

/* The operations that CUDA has for some types only: its own, then ours for the rest. */
#define GPUSHIM__EXTREME(name, scope, native, for_float, for_double)                               \
    template <class GpushimValue>                                                                  \
    GPUSHIM__INLINE GpushimValue name##scope(GpushimValue *word, GpushimValue value)               \
    {                                                                                              \
        return native##scope(word, value);                                                         \
    }                                                                                              \
    GPUSHIM__REAL_EXTREME(name, scope, float, for_float)                                           \
    GPUSHIM__REAL_EXTREME(name, scope, double, for_double)
#if GPUSHIM_CUDA
#define GPUSHIM__REAL_EXTREME(name, scope, type, pick)                                             \
    GPUSHIM__INLINE type name##scope(type *word, type value)                                       \
    {                                                                                              \
        return gpushim__retry##scope(word, [=](type old) { return pick(old, value); });            \
    }
#else /* a CPU's fmin does not put -0 below +0, so warp code has the library do these */
#define GPUSHIM__REAL_EXTREME(name, scope, type, pick)
#endif

#define GPUSHIM__COUNTER(name, scope, native, next)                                                \
    GPUSHIM__INLINE unsigned name##scope(unsigned *word, unsigned bound)                           \
    {                                                                                              \
        return native##scope(word, bound);                                                         \
    }                                                                                              \
    GPUSHIM__INLINE unsigned long long name##scope(unsigned long long *word,                       \
                                                   unsigned long long bound)                       \
    {                                                                                              \
        return gpushim__retry##scope(word, [=](unsigned long long old) { return next; });          \
    }

/* `name` takes the types that have `accepts`, and does `call` on their `view`. */
#define GPUSHIM__ATOMIC(name, accepts, view, call)                                                 \
    template <class GpushimValue>                                                                  \
    GPUSHIM__INLINE GpushimValue name(volatile GpushimValue *address, GPUSHIM__AS(accepts) given)  \
    {                                                                                              \
        GPUSHIM__AS(view) *word = (GPUSHIM__AS(view) *)address;                                    \
        GPUSHIM__AS(view) value = gpushim__cast<GPUSHIM__AS(view)>(given);                         \
        return gpushim__cast<GpushimValue>(call);                                                  \
    }

/* All the atomics of one scope, whose suffix is both CUDA's and ours. gpushim__retry stores
 * change(old); it compares bits, since a NaN never equals itself. A volatile access is a relaxed
 * atomic one, for the whole system. */
#define GPUSHIM__ATOMICS(scope)                                                                    \
    template <class GpushimValue>                                                                  \
    GPUSHIM__INLINE GpushimValue gpushim_atomic_cas##scope(                                        \
        volatile GpushimValue *word, GPUSHIM__AS(value) expected, GPUSHIM__AS(value) value)        \
    {                                                                                              \
        return gpushim__cast<GpushimValue>(atomicCAS##scope((GPUSHIM__AS(bits) *)word,             \
            gpushim__cast<GPUSHIM__AS(bits)>(expected), gpushim__cast<GPUSHIM__AS(bits)>(value))); \
    }                                                                                              \
    template <class GpushimValue, class GpushimChange>                                             \
    GPUSHIM__INLINE GpushimValue gpushim__retry##scope(GpushimValue *word, GpushimChange change)   \
    {                                                                                              \
        GPUSHIM__AS(bits) seen = *(volatile GPUSHIM__AS(bits) *)word, expected;                    \
        do {                                                                                       \
            expected = seen;                                                                       \
            GpushimValue next = change(gpushim__cast<GpushimValue>(expected));                     \
            seen = atomicCAS##scope((GPUSHIM__AS(bits) *)word, expected,                           \
                                    gpushim__cast<GPUSHIM__AS(bits)>(next));                       \
        } while (seen != expected);                                                                \
        return gpushim__cast<GpushimValue>(seen);                                                  \
    }                                                                                              \
    template <class GpushimValue>                                                                  \
    GPUSHIM__INLINE GPUSHIM__AS(value) gpushim_atomic_load##scope(const volatile GpushimValue *word) \
    {                                                                                              \
        return *word;                                                                              \
    }                                                                                              \
    template <class GpushimValue>                                                                  \
    GPUSHIM__INLINE void gpushim_atomic_store##scope(volatile GpushimValue *word,                  \
                                                     GPUSHIM__AS(value) value)                     \
    {                                                                                              \
        GPUSHIM__STORE(word, value);                                                               \
    }                                                                                              \
    GPUSHIM__EXTREME(gpushim__min, scope, atomicMin, fminf, fmin)                                  \
    GPUSHIM__EXTREME(gpushim__max, scope, atomicMax, fmaxf, fmax)                                  \
    GPUSHIM__COUNTER(gpushim__inc, scope, atomicInc, old >= bound ? 0 : old + 1)                   \
    GPUSHIM__COUNTER(gpushim__dec, scope, atomicDec, old == 0 || old > bound ? bound : old - 1)    \
    GPUSHIM__ATOMIC(gpushim_atomic_add##scope, value, sum, atomicAdd##scope(word, value))          \
    GPUSHIM__ATOMIC(gpushim_atomic_sub##scope, value, sum, atomicAdd##scope(word, -value))         \
    GPUSHIM__ATOMIC(gpushim_atomic_exch##scope, value, bits, atomicExch##scope(word, value))       \
    GPUSHIM__ATOMIC(gpushim_atomic_min##scope, value, ordered, gpushim__min##scope(word, value))   \
    GPUSHIM__ATOMIC(gpushim_atomic_max##scope, value, ordered, gpushim__max##scope(word, value))   \
    GPUSHIM__ATOMIC(gpushim_atomic_and##scope, integer, bits, atomicAnd##scope(word, value))       \
    GPUSHIM__ATOMIC(gpushim_atomic_or##scope, integer, bits, atomicOr##scope(word, value))         \
    GPUSHIM__ATOMIC(gpushim_atomic_xor##scope, integer, bits, atomicXor##scope(word, value))       \
    GPUSHIM__ATOMIC(gpushim_atomic_inc##scope, integer, bits, gpushim__inc##scope(word, value))    \
    GPUSHIM__ATOMIC(gpushim_atomic_dec##scope, integer, bits, gpushim__dec##scope(word, value))

#if GPUSHIM_CUDA
#define GPUSHIM__STORE(word, value) *word = value
#else /* under GPUSHIM_ATOMICS=mutex, a plain store could be lost inside another's update */
#define GPUSHIM__STORE(word, value)                                                                \
    atomicExch((GPUSHIM__AS(bits) *)word, gpushim__cast<GPUSHIM__AS(bits)>(value))
#endif

GPUSHIM__ATOMICS()
GPUSHIM__ATOMICS(_block)
/* clang-format on */

#endif
