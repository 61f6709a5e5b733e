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

template <class GpushimTo, class GpushimFrom>
GPUSHIM__INLINE GpushimTo gpushim__cast(GpushimFrom from)
{
    GpushimTo to;
    memcpy(&to, &from, sizeof to);
    return to;
}

/* Stores change(old). It compares bits, since a NaN never equals itself. */
template <class GpushimValue, class GpushimChange>
GPUSHIM__INLINE GpushimValue gpushim__retry(GpushimValue *word, GpushimChange change)
{
    GPUSHIM__AS(bits) seen = *(volatile GPUSHIM__AS(bits) *)word, expected;
    do {
        expected = seen;
        GpushimValue next = change(gpushim__cast<GpushimValue>(expected));
        seen =
            atomicCAS((GPUSHIM__AS(bits) *)word, expected, gpushim__cast<GPUSHIM__AS(bits)>(next));
    } while (seen != expected);
    return gpushim__cast<GpushimValue>(seen);
}

/* The operations that CUDA has for some types only: its own, then ours for the rest. */
#define GPUSHIM__EXTREME(name, native, for_float, for_double)                                      \
    template <class GpushimValue>                                                                  \
    GPUSHIM__INLINE GpushimValue name(GpushimValue *word, GpushimValue value)                      \
    {                                                                                              \
        return native(word, value);                                                                \
    }                                                                                              \
    GPUSHIM__INLINE float name(float *word, float value)                                           \
    {                                                                                              \
        return gpushim__retry(word, [=](float old) { return for_float(old, value); });             \
    }                                                                                              \
    GPUSHIM__INLINE double name(double *word, double value)                                        \
    {                                                                                              \
        return gpushim__retry(word, [=](double old) { return for_double(old, value); });           \
    }
#if GPUSHIM_CUDA
GPUSHIM__EXTREME(gpushim__min, atomicMin, fminf, fmin)
GPUSHIM__EXTREME(gpushim__max, atomicMax, fmaxf, fmax)
#else /* a CPU's fmin does not put -0 below +0, so warp code has the library do these */
#define gpushim__min atomicMin
#define gpushim__max atomicMax
#endif

#define GPUSHIM__COUNTER(name, native, next)                                                       \
    GPUSHIM__INLINE unsigned name(unsigned *word, unsigned bound)                                  \
    {                                                                                              \
        return native(word, bound);                                                                \
    }                                                                                              \
    GPUSHIM__INLINE unsigned long long name(unsigned long long *word, unsigned long long bound)    \
    {                                                                                              \
        return gpushim__retry(word, [=](unsigned long long old) { return next; });                 \
    }
GPUSHIM__COUNTER(gpushim__inc, atomicInc, old >= bound ? 0 : old + 1)
GPUSHIM__COUNTER(gpushim__dec, atomicDec, old == 0 || old > bound ? bound : old - 1)

/* `name` takes the types that have `accepts`, and does `call` on their `view`. */
#define GPUSHIM__ATOMIC(name, accepts, view, call)                                                 \
    template <class GpushimValue>                                                                  \
    GPUSHIM__INLINE GpushimValue name(volatile GpushimValue *address, GPUSHIM__AS(accepts) given)  \
    {                                                                                              \
        GPUSHIM__AS(view) *word = (GPUSHIM__AS(view) *)address;                                    \
        GPUSHIM__AS(view) value = gpushim__cast<GPUSHIM__AS(view)>(given);                         \
        return gpushim__cast<GpushimValue>(call);                                                  \
    }
GPUSHIM__ATOMIC(gpushim_atomic_add, value, sum, atomicAdd(word, value))
GPUSHIM__ATOMIC(gpushim_atomic_sub, value, sum, atomicAdd(word, -value))
GPUSHIM__ATOMIC(gpushim_atomic_exch, value, bits, atomicExch(word, value))
GPUSHIM__ATOMIC(gpushim_atomic_min, value, ordered, gpushim__min(word, value))
GPUSHIM__ATOMIC(gpushim_atomic_max, value, ordered, gpushim__max(word, value))
GPUSHIM__ATOMIC(gpushim_atomic_and, integer, bits, atomicAnd(word, value))
GPUSHIM__ATOMIC(gpushim_atomic_or, integer, bits, atomicOr(word, value))
GPUSHIM__ATOMIC(gpushim_atomic_xor, integer, bits, atomicXor(word, value))
GPUSHIM__ATOMIC(gpushim_atomic_inc, integer, bits, gpushim__inc(word, value))
GPUSHIM__ATOMIC(gpushim_atomic_dec, integer, bits, gpushim__dec(word, value))

template <class GpushimValue>
GPUSHIM__INLINE GpushimValue gpushim_atomic_cas(volatile GpushimValue *word,
                                                GPUSHIM__AS(value) expected,
                                                GPUSHIM__AS(value) value)
{
    return gpushim__cast<GpushimValue>(atomicCAS((GPUSHIM__AS(bits) *)word,
                                                 gpushim__cast<GPUSHIM__AS(bits)>(expected),
                                                 gpushim__cast<GPUSHIM__AS(bits)>(value)));
}

#endif
