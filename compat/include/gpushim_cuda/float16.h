/* A floating-point type of 16 bits, its pair, and their functions. cuda_fp16.h and cuda_bf16.h each
 * include this once, having defined the macros that its last lines undefine.
 *
 * Each function is one expression in the macros of formats.h, and few call another: in a long run
 * of arithmetic, every further layer to inline would add to the build time. */
#include "../vector_functions.h"

typedef struct __align__(2) {
    unsigned short x;
} GPUSHIM__ONE_RAW;
typedef struct __align__(4) {
    unsigned short x, y;
} GPUSHIM__TWO_RAW;

#ifdef __cplusplus
#include "formats.h"

/* clang-format off */
#define GPUSHIM__MEMBER __host__ __device__ __forceinline__
#define GPUSHIM__GIVES(result, name, params, ...)                                                  \
    GPUSHIM__ANYWHERE result name params { return __VA_ARGS__; }
#define GPUSHIM__INTEGERS(X)                                                                       \
    X(short) X(unsigned short) X(int) X(unsigned) X(long) X(unsigned long) X(long long)            \
    X(unsigned long long)

/* ---- The types ------------------------------------------------------------------------------- */

struct __align__(2) GPUSHIM__ONE {
    typedef GPUSHIM__FORMAT __format;

    GPUSHIM__ONE() = default;
    GPUSHIM__MEMBER constexpr GPUSHIM__ONE(const GPUSHIM__ONE_RAW &__raw) : __x(__raw.x) {}
    GPUSHIM__MEMBER GPUSHIM__ONE &operator=(const GPUSHIM__ONE_RAW &__raw)
    {
        return __x = __raw.x, *this;
    }
    GPUSHIM__MEMBER volatile GPUSHIM__ONE &operator=(const GPUSHIM__ONE_RAW &__raw) volatile
    {
        __x = __raw.x;
        return *this;
    }
    GPUSHIM__MEMBER volatile GPUSHIM__ONE &
    operator=(const volatile GPUSHIM__ONE_RAW &__raw) volatile
    {
        __x = __raw.x;
        return *this;
    }
    GPUSHIM__MEMBER operator GPUSHIM__ONE_RAW() const { return {__x}; }
    GPUSHIM__MEMBER operator GPUSHIM__ONE_RAW() const volatile { return {__x}; }

#ifdef GPUSHIM__WITH_CONVERSIONS
#define GPUSHIM__FROM(type)                                                                        \
    GPUSHIM__MEMBER GPUSHIM__ONE(type __v) : __x(GPUSHIM__ROUNDED(__v)) {}                         \
    GPUSHIM__MEMBER GPUSHIM__ONE &operator=(type __v)                                              \
    {                                                                                              \
        return __x = GPUSHIM__ROUNDED(__v), *this;                                                 \
    }
#define GPUSHIM__TO(type)                                                                          \
    GPUSHIM__MEMBER operator type() const                                                          \
    {                                                                                              \
        return gpushim__to_integer<type, float>(GPUSHIM__NUMBER(__x), gpushim__rz);                \
    }
    GPUSHIM__FROM(float) GPUSHIM__FROM(double) GPUSHIM__INTEGERS(GPUSHIM__FROM)
    GPUSHIM__TO(char) GPUSHIM__TO(signed char) GPUSHIM__TO(unsigned char)
    GPUSHIM__INTEGERS(GPUSHIM__TO)
    GPUSHIM__MEMBER operator float() const { return GPUSHIM__NUMBER(__x); }
    GPUSHIM__MEMBER constexpr operator bool() const { return (__x & 0x7fff) != 0; }

    template <class GpushimOther, class GpushimFormat = typename GpushimOther::__format>
    GPUSHIM__MEMBER explicit GPUSHIM__ONE(const GpushimOther &__other)
        : GPUSHIM__ONE(GpushimFormat::__widen(gpushim__as<unsigned short>(__other))) {}
#endif

protected:
    unsigned short __x;
};

struct __align__(4) GPUSHIM__TWO {
    GPUSHIM__ONE x, y;

    GPUSHIM__TWO() = default;
    GPUSHIM__MEMBER constexpr GPUSHIM__TWO(const GPUSHIM__ONE &__low, const GPUSHIM__ONE &__high)
        : x(__low), y(__high) {}
    GPUSHIM__MEMBER GPUSHIM__TWO(const GPUSHIM__TWO_RAW &__raw)
        : x(GPUSHIM__ONE_RAW{__raw.x}), y(GPUSHIM__ONE_RAW{__raw.y}) {}
    GPUSHIM__MEMBER operator GPUSHIM__TWO_RAW() const
    {
        return {gpushim__as<unsigned short>(x), gpushim__as<unsigned short>(y)};
    }
};

#define GPUSHIM__A (GPUSHIM__ONE __a)
#define GPUSHIM__AB (GPUSHIM__ONE __a, GPUSHIM__ONE __b)
#define GPUSHIM__ABC (GPUSHIM__ONE __a, GPUSHIM__ONE __b, GPUSHIM__ONE __c)
#define GPUSHIM__P (GPUSHIM__TWO __p)
#define GPUSHIM__PQ (GPUSHIM__TWO __p, GPUSHIM__TWO __q)
#define GPUSHIM__PQR (GPUSHIM__TWO __p, GPUSHIM__TWO __q, GPUSHIM__TWO __r)
#define GPUSHIM__OF_BITS(bits) GPUSHIM__AS_TYPE(GPUSHIM__ONE, (unsigned short)(bits))
#define GPUSHIM__BITS_OF(a) GPUSHIM__AS_TYPE(unsigned short, a)
#define GPUSHIM__FLOAT(a) (float)GPUSHIM__NUMBER(a)

/* ---- Conversions ----------------------------------------------------------------------------- */

/* Parts of names are pasted at once, or start with an underscore: `ll` is a common macro. */
#define GPUSHIM__TO_NEAREST(v, m) GPUSHIM__OF_NUMBER(v)
#define GPUSHIM__TO_SIDE(v, m) GPUSHIM__OF_BITS(gpushim__narrow<GPUSHIM__FORMAT>(v, gpushim_##m))
#define GPUSHIM__TO_INTEGER(m, to, type)                                                           \
    GPUSHIM__GIVES(type, GPUSHIM__AFFIX(__, to##m), GPUSHIM__A,                                    \
                   gpushim__to_integer<type>(GPUSHIM__FLOAT(__a), gpushim_##m))
#define GPUSHIM__BOTH_WAYS(m, round, name, type)                                                   \
    GPUSHIM__GIVES(GPUSHIM__ONE, GPUSHIM__AFFIX(__##name##2, m), (type __v), round(__v, m))        \
    GPUSHIM__TO_INTEGER(m, 2##name, type)
#define GPUSHIM__IN_MODE(m, round)                                                                 \
    GPUSHIM__GIVES(GPUSHIM__ONE, GPUSHIM__AFFIX(__float2, m), (float __v), round(__v, m))          \
    GPUSHIM__BOTH_WAYS(m, round, short, short) GPUSHIM__BOTH_WAYS(m, round, ushort, unsigned short)\
    GPUSHIM__BOTH_WAYS(m, round, int, int) GPUSHIM__BOTH_WAYS(m, round, uint, unsigned)            \
    GPUSHIM__BOTH_WAYS(m, round, ll, long long)                                                    \
    GPUSHIM__BOTH_WAYS(m, round, ull, unsigned long long)
GPUSHIM__IN_MODE(_rn, GPUSHIM__TO_NEAREST)
GPUSHIM__IN_MODE(_rz, GPUSHIM__TO_SIDE)
GPUSHIM__IN_MODE(_ru, GPUSHIM__TO_SIDE)
GPUSHIM__IN_MODE(_rd, GPUSHIM__TO_SIDE)
GPUSHIM__TO_INTEGER(_rz, 2char, signed char)
GPUSHIM__TO_INTEGER(_rz, 2uchar, unsigned char)
GPUSHIM__GIVES(float, GPUSHIM__AFFIX(__, 2float), GPUSHIM__A, GPUSHIM__NUMBER(__a))
GPUSHIM__GIVES(GPUSHIM__ONE, GPUSHIM__AFFIX(__float2, ), (float __v), GPUSHIM__OF_NUMBER(__v))
GPUSHIM__GIVES(GPUSHIM__ONE, GPUSHIM__AFFIX(__double2, ), (double __v), GPUSHIM__OF_NUMBER(__v))
GPUSHIM__GIVES(short, GPUSHIM__AFFIX(__, _as_short), GPUSHIM__A, (short)GPUSHIM__BITS_OF(__a))
GPUSHIM__GIVES(unsigned short, GPUSHIM__AFFIX(__, _as_ushort), GPUSHIM__A, GPUSHIM__BITS_OF(__a))
GPUSHIM__GIVES(GPUSHIM__ONE, GPUSHIM__AFFIX(__short_as_, ), (short __v), GPUSHIM__OF_BITS(__v))
GPUSHIM__GIVES(GPUSHIM__ONE, GPUSHIM__AFFIX(__ushort_as_, ), (unsigned short __v),
               GPUSHIM__OF_BITS(__v))

#define GPUSHIM__PAIR(name, params, low, high)                                                     \
    GPUSHIM__GIVES(GPUSHIM__TWO, name, params, GPUSHIM__TWO(low, high))
#define GPUSHIM__ROUNDED_PAIR(name, params, low, high)                                             \
    GPUSHIM__GIVES(GPUSHIM__TWO, name, params, GPUSHIM__OF_NUMBERS(low, high))
#define GPUSHIM__AFFIX_OF(before, after) GPUSHIM__AFFIX(before, after) /* expands them first */
GPUSHIM__PAIR(GPUSHIM__AFFIX(make_, 2), GPUSHIM__AB, __a, __b)
GPUSHIM__PAIR(GPUSHIM__AFFIX(__halves2, 2), GPUSHIM__AB, __a, __b)
GPUSHIM__PAIR(GPUSHIM__AFFIX_OF(GPUSHIM__AFFIX(__, 2), 2), GPUSHIM__A, __a, __a)
GPUSHIM__ROUNDED_PAIR(GPUSHIM__AFFIX(__float2, 2_rn), (float __v), __v, __v)
GPUSHIM__ROUNDED_PAIR(GPUSHIM__AFFIX(__floats2, 2_rn), (float __v, float __w), __v, __w)
GPUSHIM__ROUNDED_PAIR(GPUSHIM__AFFIX(__float22, 2_rn), (float2 __v), __v.x, __v.y)
GPUSHIM__PAIR(GPUSHIM__AFFIX(__low2, 2), GPUSHIM__P, __p.x, __p.x)
GPUSHIM__PAIR(GPUSHIM__AFFIX(__high2, 2), GPUSHIM__P, __p.y, __p.y)
GPUSHIM__PAIR(GPUSHIM__AFFIX(__lows2, 2), GPUSHIM__PQ, __p.x, __q.x)
GPUSHIM__PAIR(GPUSHIM__AFFIX(__highs2, 2), GPUSHIM__PQ, __p.y, __q.y)
GPUSHIM__PAIR(__lowhigh2highlow, GPUSHIM__P, __p.y, __p.x)
GPUSHIM__GIVES(GPUSHIM__ONE, GPUSHIM__AFFIX(__low2, ), GPUSHIM__P, __p.x)
GPUSHIM__GIVES(GPUSHIM__ONE, GPUSHIM__AFFIX(__high2, ), GPUSHIM__P, __p.y)
GPUSHIM__GIVES(float, __low2float, GPUSHIM__P, GPUSHIM__NUMBER(__p.x))
GPUSHIM__GIVES(float, __high2float, GPUSHIM__P, GPUSHIM__NUMBER(__p.y))
GPUSHIM__GIVES(float2, GPUSHIM__AFFIX(__, 22float2), GPUSHIM__P,
               {GPUSHIM__FLOAT(__p.x), GPUSHIM__FLOAT(__p.y)})

/* ---- Arithmetic ------------------------------------------------------------------------------ */

/* `f` is a macro of one, two or three NUMBERs. These apply it to numbers and to pairs. */
#define GPUSHIM__ON_1(f, a) f(GPUSHIM__NUMBER(a))
#define GPUSHIM__ON_2(f, a, b) f(GPUSHIM__NUMBER(a), GPUSHIM__NUMBER(b))
#define GPUSHIM__ON_3(f, a, b, c) f(GPUSHIM__NUMBER(a), GPUSHIM__NUMBER(b), GPUSHIM__NUMBER(c))
#define GPUSHIM__OF_ONES(f, a, b) GPUSHIM__OF_NUMBER(GPUSHIM__ON_2(f, a, b))
#define GPUSHIM__OF_TWOS(f, p, q)                                                                  \
    GPUSHIM__OF_NUMBERS(GPUSHIM__ON_2(f, p.x, q.x), GPUSHIM__ON_2(f, p.y, q.y))

/* A function of numbers, and the same for pairs. `fusing` is GPUSHIM__UNFUSED or nothing. */
#define GPUSHIM__OF_A(one, two, f)                                                                 \
    GPUSHIM__GIVES(GPUSHIM__ONE, one, GPUSHIM__A, GPUSHIM__OF_NUMBER(GPUSHIM__ON_1(f, __a)))       \
    GPUSHIM__ROUNDED_PAIR(two, GPUSHIM__P, GPUSHIM__ON_1(f, __p.x), GPUSHIM__ON_1(f, __p.y))
#define GPUSHIM__OF_AB(one, two, f, fusing)                                                        \
    GPUSHIM__ANYWHERE GPUSHIM__ONE one GPUSHIM__AB { fusing return GPUSHIM__OF_ONES(f, __a, __b); }\
    GPUSHIM__ANYWHERE GPUSHIM__TWO two GPUSHIM__PQ { fusing return GPUSHIM__OF_TWOS(f, __p, __q); }
#define GPUSHIM__OF_ABC(one, two, f)                                                               \
    GPUSHIM__GIVES(GPUSHIM__ONE, one, GPUSHIM__ABC,                                                \
                   GPUSHIM__OF_NUMBER(GPUSHIM__ON_3(f, __a, __b, __c)))                            \
    GPUSHIM__ROUNDED_PAIR(two, GPUSHIM__PQR, GPUSHIM__ON_3(f, __p.x, __q.x, __r.x),                \
                          GPUSHIM__ON_3(f, __p.y, __q.y, __r.y))

#define GPUSHIM__CONSTANT(v) (GPUSHIM__FORMAT::__number)v
#define GPUSHIM__PLUS(x, y) (x + y)
#define GPUSHIM__MINUS(x, y) (x - y)
#define GPUSHIM__TIMES(x, y) (x * y)
#define GPUSHIM__OVER(x, y) (x / y)

/* To the range from +0 to 1, where NaN is +0. */
#define GPUSHIM__SATURATED(x)                                                                      \
    GPUSHIM__LEAST_OF(GPUSHIM__MOST_OF(x, GPUSHIM__CONSTANT(0)), GPUSHIM__CONSTANT(1))
#define GPUSHIM__PLUS_SAT(x, y) GPUSHIM__SATURATED(x + y)
#define GPUSHIM__MINUS_SAT(x, y) GPUSHIM__SATURATED(x - y)
#define GPUSHIM__TIMES_SAT(x, y) GPUSHIM__SATURATED(x * y)
#define GPUSHIM__FMA_SAT(x, y, z) GPUSHIM__SATURATED(GPUSHIM__FMA(x, y, z))

#define GPUSHIM__LEAST_OF_NAN(x, y)                                                                \
    (__builtin_isunordered(x, y) ? GPUSHIM__NO_NUMBER : GPUSHIM__LEAST_OF(x, y))
#define GPUSHIM__MOST_OF_NAN(x, y)                                                                 \
    (__builtin_isunordered(x, y) ? GPUSHIM__NO_NUMBER : GPUSHIM__MOST_OF(x, y))
#define GPUSHIM__FMA_RELU(x, y, z) GPUSHIM__MOST_OF_NAN(GPUSHIM__FMA(x, y, z), GPUSHIM__CONSTANT(0))

#define GPUSHIM__ARITHMETIC(name, f)                                                               \
    GPUSHIM__OF_AB(name, name##2, GPUSHIM__##f, GPUSHIM__FUSING)                                   \
    GPUSHIM__OF_AB(name##_rn, name##2_rn, GPUSHIM__##f, GPUSHIM__UNFUSED)                          \
    GPUSHIM__OF_AB(name##_sat, name##2_sat, GPUSHIM__##f##_SAT, GPUSHIM__FUSING)
GPUSHIM__ARITHMETIC(__hadd, PLUS)
GPUSHIM__ARITHMETIC(__hsub, MINUS)
GPUSHIM__ARITHMETIC(__hmul, TIMES)
GPUSHIM__OF_AB(__hdiv, __h2div, GPUSHIM__OVER, )
GPUSHIM__OF_AB(__hmin, __hmin2, GPUSHIM__LEAST_OF, )
GPUSHIM__OF_AB(__hmax, __hmax2, GPUSHIM__MOST_OF, )
GPUSHIM__OF_AB(__hmin_nan, __hmin2_nan, GPUSHIM__LEAST_OF_NAN, )
GPUSHIM__OF_AB(__hmax_nan, __hmax2_nan, GPUSHIM__MOST_OF_NAN, )
GPUSHIM__OF_A(__hneg, __hneg2, -)
GPUSHIM__OF_A(__habs, __habs2, GPUSHIM__MAGNITUDE)
GPUSHIM__OF_ABC(__hfma, __hfma2, GPUSHIM__FMA)
GPUSHIM__OF_ABC(__hfma_sat, __hfma2_sat, GPUSHIM__FMA_SAT)
GPUSHIM__OF_ABC(__hfma_relu, __hfma2_relu, GPUSHIM__FMA_RELU)
GPUSHIM__PAIR(__hcmadd, GPUSHIM__PQR, __hfma(__hneg(__p.y), __q.y, __hfma(__p.x, __q.x, __r.x)),
              __hfma(__p.y, __q.x, __hfma(__p.x, __q.y, __r.y)))

#define GPUSHIM__AS_FLOAT(name) GPUSHIM__OF_A(h##name, h2##name, __builtin_##name##f)
GPUSHIM__AS_FLOAT(ceil) GPUSHIM__AS_FLOAT(floor) GPUSHIM__AS_FLOAT(rint) GPUSHIM__AS_FLOAT(trunc)
GPUSHIM__AS_FLOAT(exp) GPUSHIM__AS_FLOAT(exp2) GPUSHIM__AS_FLOAT(log)
GPUSHIM__AS_FLOAT(log2) GPUSHIM__AS_FLOAT(log10) GPUSHIM__AS_FLOAT(sin) GPUSHIM__AS_FLOAT(cos)
GPUSHIM__AS_FLOAT(tanh)
#if __has_builtin(__builtin_exp10f)
GPUSHIM__AS_FLOAT(exp10)
#else /* an old clang, as the host's compiler */
#define GPUSHIM__EXP10(x) __builtin_powf(10, x)
GPUSHIM__OF_A(hexp10, h2exp10, GPUSHIM__EXP10)
#undef GPUSHIM__EXP10
#endif
GPUSHIM__OF_A(htanh_approx, h2tanh_approx, __builtin_tanhf)
GPUSHIM__OF_A(hsqrt, h2sqrt, GPUSHIM__SQRT)
GPUSHIM__OF_A(hrcp, h2rcp, GPUSHIM__CONSTANT(1) /)
GPUSHIM__OF_A(hrsqrt, h2rsqrt, 1 / __builtin_sqrtf)

/* ---- Comparisons, which with a `u` are also true of a NaN ------------------------------------ */

GPUSHIM__GIVES(bool, __hisnan, GPUSHIM__A, __builtin_isnan(GPUSHIM__FLOAT(__a)))
GPUSHIM__GIVES(int, __hisinf, GPUSHIM__A, __builtin_isinf_sign(GPUSHIM__FLOAT(__a)))
GPUSHIM__ROUNDED_PAIR(__hisnan2, GPUSHIM__P, __hisnan(__p.x), __hisnan(__p.y))

#define GPUSHIM__EQUAL(x, y) (x == y)
#define GPUSHIM__FOR_TWOS(f, p, q) (GPUSHIM__ON_2(f, p.x, q.x) & GPUSHIM__ON_2(f, p.y, q.y))
#define GPUSHIM__TEST(name, f)                                                                     \
    GPUSHIM__GIVES(bool, __h##name, GPUSHIM__AB, GPUSHIM__ON_2(f, __a, __b))                       \
    GPUSHIM__GIVES(bool, __hb##name##2, GPUSHIM__PQ, GPUSHIM__FOR_TWOS(f, __p, __q))               \
    GPUSHIM__GIVES(unsigned, __h##name##2_mask, GPUSHIM__PQ,                                       \
                   0xffffu * GPUSHIM__ON_2(f, __p.x, __q.x) |                                      \
                   0xffff0000u * GPUSHIM__ON_2(f, __p.y, __q.y))                                   \
    GPUSHIM__GIVES(GPUSHIM__TWO, __h##name##2, GPUSHIM__PQ, GPUSHIM__OF_TWOS(f, __p, __q))
#define GPUSHIM__TESTS(name, opposite, f) GPUSHIM__TEST(name, f) GPUSHIM__TEST(opposite##u, !f)
GPUSHIM__TESTS(eq, ne, GPUSHIM__EQUAL)
GPUSHIM__TESTS(ne, eq, __builtin_islessgreater)
GPUSHIM__TESTS(lt, ge, __builtin_isless)
GPUSHIM__TESTS(le, gt, __builtin_islessequal)
GPUSHIM__TESTS(gt, le, __builtin_isgreater)
GPUSHIM__TESTS(ge, lt, __builtin_isgreaterequal)

/* ---- Operators ------------------------------------------------------------------------------- */

#define GPUSHIM__INFIX(result, type, op, ...)                                                      \
    GPUSHIM__ANYWHERE result operator op(const type &__a, const type &__b)                         \
    {                                                                                              \
        GPUSHIM__FUSING return __VA_ARGS__;                                                        \
    }
#define GPUSHIM__ASSIGNING(type, op, value)                                                        \
    GPUSHIM__INFIX(type, type, op, value)                                                          \
    GPUSHIM__ANYWHERE type &operator op##=(type &__a, const type &__b)                             \
    {                                                                                              \
        GPUSHIM__FUSING return __a = value;                                                        \
    }
#define GPUSHIM__STEPPING(type, op, step)                                                          \
    GPUSHIM__GIVES(type &, operator op, (type &__a), __a step)                                     \
    GPUSHIM__ANYWHERE type operator op(type &__a, int)                                             \
    {                                                                                              \
        type __old = __a;                                                                          \
        __a step;                                                                                  \
        return __old;                                                                              \
    }
#define GPUSHIM__OPERATORS(type, of, holds, negate, one)                                           \
    GPUSHIM__ASSIGNING(type, +, of(GPUSHIM__PLUS, __a, __b))                                       \
    GPUSHIM__ASSIGNING(type, -, of(GPUSHIM__MINUS, __a, __b))                                      \
    GPUSHIM__ASSIGNING(type, *, of(GPUSHIM__TIMES, __a, __b))                                      \
    GPUSHIM__ASSIGNING(type, /, of(GPUSHIM__OVER, __a, __b))                                       \
    GPUSHIM__STEPPING(type, ++, += one) GPUSHIM__STEPPING(type, --, -= one)                        \
    GPUSHIM__GIVES(type, operator+, (const type &__a), __a)                                        \
    GPUSHIM__GIVES(type, operator-, (const type &__a), negate(__a))                                \
    GPUSHIM__INFIX(bool, type, ==, holds(GPUSHIM__EQUAL, __a, __b))                                \
    GPUSHIM__INFIX(bool, type, !=, holds(!GPUSHIM__EQUAL, __a, __b))                               \
    GPUSHIM__INFIX(bool, type, <, holds(__builtin_isless, __a, __b))                               \
    GPUSHIM__INFIX(bool, type, <=, holds(__builtin_islessequal, __a, __b))                         \
    GPUSHIM__INFIX(bool, type, >, holds(__builtin_isgreater, __a, __b))                            \
    GPUSHIM__INFIX(bool, type, >=, holds(__builtin_isgreaterequal, __a, __b))
#ifdef GPUSHIM__WITH_OPERATORS
GPUSHIM__OPERATORS(GPUSHIM__ONE, GPUSHIM__OF_ONES, GPUSHIM__ON_2, __hneg, GPUSHIM__OF_NUMBER(1))
#endif
#ifdef GPUSHIM__WITH_PAIR_OPERATORS
GPUSHIM__OPERATORS(GPUSHIM__TWO, GPUSHIM__OF_TWOS, GPUSHIM__FOR_TWOS, __hneg2,
                   GPUSHIM__OF_NUMBERS(1, 1))
#endif

/* ---- Between threads ------------------------------------------------------------------------- */

#ifdef __CUDA__
#define GPUSHIM__MOVE(name, type, bits)                                                            \
    GPUSHIM__WRAP type name(unsigned __mask, type __v, unsigned __operand, int __width = 32)       \
    {                                                                                              \
        unsigned __word = __builtin_bit_cast(bits, __v);                                           \
        return __builtin_bit_cast(type, (bits)name(__mask, __word, __operand, __width));           \
    }
#define GPUSHIM__MOVES(name)                                                                       \
    GPUSHIM__MOVE(name, GPUSHIM__ONE, unsigned short) GPUSHIM__MOVE(name, GPUSHIM__TWO, unsigned)
GPUSHIM__MOVES(__shfl_sync) GPUSHIM__MOVES(__shfl_up_sync)
GPUSHIM__MOVES(__shfl_down_sync) GPUSHIM__MOVES(__shfl_xor_sync)

GPUSHIM__DEFAULT GPUSHIM__ONE atomicAdd(GPUSHIM__ONE *__address, GPUSHIM__ONE __a)
{
    return GPUSHIM__OF_BITS(gpushim__update16(__address, [=](unsigned short __old) {
        return GPUSHIM__BITS_OF(__hadd_rn(GPUSHIM__OF_BITS(__old), __a));
    }));
}

GPUSHIM__DEFAULT GPUSHIM__TWO atomicAdd(GPUSHIM__TWO *__address, GPUSHIM__TWO __p)
{
    return gpushim__as<GPUSHIM__TWO>(gpushim__update32(__address, [=](unsigned __old) {
        return gpushim__as<unsigned>(__hadd2_rn(gpushim__as<GPUSHIM__TWO>(__old), __p));
    }));
}
#endif
/* clang-format on */
#endif

#undef GPUSHIM__ONE
#undef GPUSHIM__TWO
#undef GPUSHIM__ONE_RAW
#undef GPUSHIM__TWO_RAW
#undef GPUSHIM__FORMAT
#undef GPUSHIM__FUSING
#undef GPUSHIM__AFFIX
#undef GPUSHIM__WITH_CONVERSIONS
#undef GPUSHIM__WITH_OPERATORS
#undef GPUSHIM__WITH_PAIR_OPERATORS
