/* <math.h> in kernels, against the host's long double. What CUDA rounds correctly must be exact;
 * the rest must be within CUDA's error bound, or on the emulator within that plus libmvec's. */
#include "conformance.h"

/* A name, its arguments, the range that they are drawn from, and CUDA's bounds in ulp for float and
 * for double. */
#define FUNCTIONS(X)                                                                               \
    X(sqrt, (x), 0, 1e6, 0, 0)                                                                     \
    X(fabs, (x), -100, 100, 0, 0)                                                                  \
    X(floor, (x), -100, 100, 0, 0)                                                                 \
    X(ceil, (x), -100, 100, 0, 0)                                                                  \
    X(trunc, (x), -100, 100, 0, 0)                                                                 \
    X(rint, (x), -100, 100, 0, 0)                                                                  \
    X(round, (x), -100, 100, 0, 0)                                                                 \
    X(fmod, (x, y), -100, 100, 0, 0)                                                               \
    X(fmin, (x, y), -100, 100, 0, 0)                                                               \
    X(fmax, (x, y), -100, 100, 0, 0)                                                               \
    X(copysign, (x, y), -100, 100, 0, 0)                                                           \
    X(ldexp, (x, 7), -100, 100, 0, 0)                                                              \
    X(exp, (x), -80, 80, 2, 1)                                                                     \
    X(exp2, (x), -120, 120, 2, 1)                                                                  \
    X(expm1, (x), -2, 2, 1, 1)                                                                     \
    X(log, (x), 0, 100, 1, 1)                                                                      \
    X(log2, (x), 0, 100, 1, 1)                                                                     \
    X(log10, (x), 0, 100, 2, 1)                                                                    \
    X(log1p, (x), -1, 3, 1, 1)                                                                     \
    X(cbrt, (x), -1000, 1000, 1, 1)                                                                \
    X(pow, (x, y), 0, 20, 4, 2)                                                                    \
    X(hypot, (x, y), -100, 100, 3, 2)                                                              \
    X(sin, (x), -1000, 1000, 2, 2)                                                                 \
    X(cos, (x), -1000, 1000, 2, 2)                                                                 \
    X(tan, (x), -10, 10, 4, 2)                                                                     \
    X(asin, (x), -1, 1, 2, 2)                                                                      \
    X(acos, (x), -1, 1, 2, 2)                                                                      \
    X(atan, (x), -20, 20, 2, 2)                                                                    \
    X(atan2, (x, y), -20, 20, 3, 2)                                                                \
    X(sinh, (x), -20, 20, 3, 2)                                                                    \
    X(cosh, (x), -20, 20, 2, 1)                                                                    \
    X(tanh, (x), -5, 5, 2, 1)                                                                      \
    X(erf, (x), -4, 4, 2, 2)                                                                       \
    X(erfc, (x), -4, 8, 4, 5)

#define ENUMERATE(name, ...) name##_id,
enum { FUNCTIONS(ENUMERATE) FUNCTION_COUNT };

/* Every third thread is idle, and has an argument that most of the functions would not take. */
#define KERNEL(name, type, cases)                                                                  \
    GPUSHIM_KERNEL(name, (int, function), (const type *, xs), (const type *, ys), (type *, out))   \
    {                                                                                              \
        size_t i = gpushim_global_idx().x;                                                         \
        type x = xs[i], y = ys[i];                                                                 \
        if (i % 3 == 2)                                                                            \
            return;                                                                                \
        switch (function) {                                                                        \
            FUNCTIONS(cases)                                                                       \
        default:                                                                                   \
            break;                                                                                 \
        }                                                                                          \
    }
#define CASE(name, call)                                                                           \
    case name##_id:                                                                                \
        out[i] = call;                                                                             \
        break;
#define FLOAT_CASE(name, arguments, ...) CASE(name, name##f arguments)
#define DOUBLE_CASE(name, arguments, ...) CASE(name, name arguments)
KERNEL(on_floats, float, FLOAT_CASE)
KERNEL(on_doubles, double, DOUBLE_CASE)

struct results {
    float sum, product, quotient, fused, root, inverse_root, least, most;
    int nan, infinite, negative;
};

GPUSHIM_KERNEL(arithmetic, (const float *, xs), (const float *, ys), (struct results *, out))
{
    size_t i = gpushim_global_idx().x;
    float x = xs[i], y = ys[i];
    struct results results = {
        x + y,       x * y,       x / y,         fmaf(x, y, -1), sqrtf(x),       gpushim_rsqrtf(x),
        fminf(x, y), fmaxf(x, y), isnan(x) != 0, isinf(x) != 0,  signbit(y) != 0};
    out[i] = results;
}

#if GPUSHIM_HOST
#include <float.h>

enum { N = 3 * 256, LIBMVEC_ULP = 4 };

#define REFERENCE(name, arguments, ...)                                                            \
    static long double name##_reference(long double x, long double y)                              \
    {                                                                                              \
        (void)y;                                                                                   \
        return name##l arguments;                                                                  \
    }
FUNCTIONS(REFERENCE)

#define DESCRIBE(name, arguments, ...) {#name, name##_reference, __VA_ARGS__},
static const struct function {
    const char *name;
    long double (*reference)(long double x, long double y);
    double low, high;
    int float_ulp, double_ulp;
} functions[] = {FUNCTIONS(DESCRIBE)};

/* The first few arguments are the special values, which every function must take. */
static double argument(const struct function *function, unsigned i)
{
    static const double special[] = {NAN, INFINITY, 0, -INFINITY, 0, 0, 0.5, 2.5, 0, -1.5, 1};
    if (i % 3 == 2)
        return -1e30;
    if (i < COUNT(special))
        return special[i];
    return function->low + (function->high - function->low) * ((double)random_bits() * 0x1p-64);
}

/* `want` is already rounded to a type with so many `digits`, and whose least value is `tiny`. */
static bool within(double got, double want, int ulp, int digits, double tiny)
{
    if (!isfinite(want))
        return isnan(want) ? isnan(got) : got == want;
    double unit = want == 0 ? tiny : fmax(ldexp(1, ilogb(want) - digits + 1), tiny);
    return fabs(got - want) <= ulp * unit;
}

static bool float_within(float got, long double want, int ulp)
{
    return within(got, (float)want, ulp, FLT_MANT_DIG, FLT_TRUE_MIN);
}

static int allowed(int cuda_ulp)
{
    return cuda_ulp > 0 && mode.emulated ? cuda_ulp + LIBMVEC_ULP : cuda_ulp;
}

START_TEST(float_functions_keep_their_bounds)
{
    float *xs = managed(N * sizeof *xs), *ys = managed(N * sizeof *ys);
    float *out = managed(N * sizeof *out);
    for (int id = 0; id < FUNCTION_COUNT; id++) {
        const struct function *function = &functions[id];
        for (unsigned i = 0; i < N; i++)
            xs[i] = (float)argument(function, i), ys[i] = (float)argument(function, i + 3);
        RUN(on_floats, BLOCKS(N / 96, 96), id, xs, ys, out);
        for (unsigned i = 0; i < N; i++) {
            long double want = i % 3 == 2 ? 0 : function->reference(xs[i], ys[i]);
            if (!float_within(out[i], want, allowed(function->float_ulp)))
                ck_abort_msg("%sf of %a (and %a) is %a, not %a", function->name, xs[i], ys[i],
                             out[i], (float)want);
        }
    }
}
END_TEST

START_TEST(double_functions_keep_their_bounds)
{
    double *xs = managed(N * sizeof *xs), *ys = managed(N * sizeof *ys);
    double *out = managed(N * sizeof *out);
    for (int id = 0; id < FUNCTION_COUNT; id++) {
        const struct function *function = &functions[id];
        for (unsigned i = 0; i < N; i++)
            xs[i] = argument(function, i), ys[i] = argument(function, i + 3);
        RUN(on_doubles, BLOCKS(N / 96, 96), id, xs, ys, out);
        for (unsigned i = 0; i < N; i++) {
            double want = i % 3 == 2      ? 0
                          : sqrt_id == id ? sqrt(xs[i]) /* never rounded twice */
                                          : (double)function->reference(xs[i], ys[i]);
            if (!within(out[i], want, allowed(function->double_ulp), DBL_MANT_DIG, DBL_TRUE_MIN))
                ck_abort_msg("%s of %a (and %a) is %a, not %a", function->name, xs[i], ys[i],
                             out[i], want);
        }
    }
}
END_TEST

#define EXPECT_RESULT(field, want, ulp)                                                            \
    EXPECT_EACH(i, PAIRS, float_within(out[i].field, want, ulp), true)

START_TEST(arithmetic_is_ieee_with_denormals)
{
    static const float values[] = {
        0, 1, -1, 3, 0.1f, 1 + 0x1p-23f, FLT_MIN, FLT_MAX, 0x1p-140f, INFINITY, FLT_TRUE_MIN, NAN};
    enum { PAIRS = COUNT(values) * COUNT(values) };
    float *xs = managed(PAIRS * sizeof *xs), *ys = managed(PAIRS * sizeof *ys);
    struct results *out = managed(PAIRS * sizeof *out);
    for (unsigned i = 0; i < PAIRS; i++)
        xs[i] = values[i / COUNT(values)], ys[i] = values[i % COUNT(values)];
    RUN(arithmetic, BLOCKS(1, PAIRS), xs, ys, out);

    EXPECT_RESULT(sum, xs[i] + ys[i], 0);
    EXPECT_RESULT(product, xs[i] * ys[i], 0);
    EXPECT_RESULT(quotient, xs[i] / ys[i], 0);
    EXPECT_RESULT(fused, fmaf(xs[i], ys[i], -1), 0);
    EXPECT_RESULT(root, sqrtf(xs[i]), 0);
    EXPECT_RESULT(inverse_root, 1 / sqrtl(xs[i]), 2);
    EXPECT_RESULT(least, fminf(xs[i], ys[i]), 0);
    EXPECT_RESULT(most, fmaxf(xs[i], ys[i]), 0);
    EXPECT_EACH(i, PAIRS, out[i].nan, isnan(xs[i]) != 0);
    EXPECT_EACH(i, PAIRS, out[i].infinite, isinf(xs[i]) != 0);
    EXPECT_EACH(i, PAIRS, out[i].negative, ys[i] < 0);
}
END_TEST

void add_maths_tests(TCase *tcase)
{
    tcase_add_test(tcase, float_functions_keep_their_bounds);
    tcase_add_test(tcase, double_functions_keep_their_bounds);
    tcase_add_test(tcase, arithmetic_is_ieee_with_denormals);
}
#endif
