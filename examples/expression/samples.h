/* Formulas that are easy to get wrong, each beside what it means in plain C. */
#ifndef SAMPLES_H
#define SAMPLES_H

#include <math.h>

/* clang-format off */
#define SAMPLES(SAMPLE)                                                                            \
    SAMPLE("-x", -x)                                                                               \
    SAMPLE("-y", -y)                                                                               \
    SAMPLE("-z", -z)                                                                               \
    SAMPLE("2^3^2", 512)                                                                           \
    SAMPLE("-x^2 + 2^-y * z", -(x * x) + z / pow(2, y))                                            \
    SAMPLE("x - y - z / 4 / 2", x - y - z / 8)                                                     \
    SAMPLE("(1 - x) * (y - .5) + 2.5e-1 / (z + 2.)", (1 - x) * (y - 0.5) + 0.25 / (z + 2))         \
    SAMPLE("x < y or y >= z and z != 1", x < y || (y >= z && z != 1))                              \
    SAMPLE("(x + 1 > y) + 2 * (y <= z) + 4 * (x == z)", (x + 1 > y) + 2 * (y <= z) + 4 * (x == z)) \
    SAMPLE("min(x, -y) * max(-z, 1 - 2)", fmin(x, -y) * fmax(-z, -1))                              \
    SAMPLE("heaviside(x - y, z)", x == y ? z : x > y)                                              \
    SAMPLE("exp(-(x^2 + y^2) / 2) * cos(2 * pi * z / 3)",                                          \
           exp(-(x * x + y * y) / 2) * cos(2.0943951023931955 * z))                                \
    SAMPLE("sqrt(abs(x)) + log(z) - log10(y + 3)", sqrt(fabs(x)) + log(z) - log10(y + 3))          \
    SAMPLE("sin(x) + tan(y) * atan(z) + erf(x)", sin(x) + tan(y) * atan(z) + erf(x))               \
    SAMPLE("asin(x / 2) * acos(y / 3) + atan2(y, z)", asin(x / 2) * acos(y / 3) + atan2(y, z))     \
    SAMPLE("sinh(x) + cosh(y) * tanh(z)", sinh(x) + cosh(y) * tanh(z))                             \
    SAMPLE("floor(x) + ceil(y) * fmod(z, 2)", floor(x) + ceil(y) * fmod(z, 2))
/* clang-format on */

#define SAMPLE_TEXT(text, meaning) text,
#define SAMPLE_VALUE(text, meaning) meaning,

static const char *const samples[] = {SAMPLES(SAMPLE_TEXT)};

static inline double sample_in_plain_c(size_t sample, double x, double y, double z)
{
    return (double[]){SAMPLES(SAMPLE_VALUE)}[sample];
}

#endif
