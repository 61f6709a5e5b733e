/* Prints what kernels get from the C library, in every lane and in only some, for library.sh to
 * compare between the engines.  */
#include <gpushim/kernel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 32 };

/* clang-format off */
#define FUNCTIONS(ONE, TWO)                                                                        \
    ONE(acos) ONE(asin) ONE(asinh) ONE(atan) ONE(atanh) ONE(cbrt) ONE(ceil) ONE(cos) ONE(cosh)     \
    ONE(erf) ONE(erfc) ONE(exp) ONE(exp2) ONE(expm1) ONE(fabs) ONE(floor) ONE(lgamma) ONE(log)     \
    ONE(log10) ONE(log1p) ONE(log2) ONE(logb) ONE(nearbyint) ONE(rint) ONE(round) ONE(sin)         \
    ONE(sinh) ONE(sqrt) ONE(tan) ONE(tanh) ONE(tgamma) ONE(trunc) ONE(ilogb) ONE(lrint)            \
    ONE(llround) TWO(atan2) TWO(copysign) TWO(fdim) TWO(fmax) TWO(fmin) TWO(fmod) TWO(hypot)       \
    TWO(nextafter) TWO(pow) TWO(remainder)
#define CALL_1(name) *at++ = (double)name(x), *at++ = (double)name##f((float)x);
#define CALL_2(name) *at++ = name(x, y), *at++ = name##f((float)x, (float)y);
#define NAME(name) #name, #name "f",
/* clang-format on */

GPUSHIM_KERNEL(maths, (double *, out), (size_t, stride), (unsigned, skipped))
{
    unsigned t = gpushim_thread_idx().x;
    double x = (t + 1) / 37.0, y = 0.3 - x / 7, *at = out + t * stride;
    if (t % 3 == skipped)
        return;
    FUNCTIONS(CALL_1, CALL_2)
}

/* Programs make integers of these, so they must not differ by even an ulp. */
GPUSHIM_KERNEL(exact_cases)
{
    unsigned t = gpushim_thread_idx().x;
    float n = (float)t, digits = (float)(t % 11);
    double power = pow(10, t % 23);
    printf("exact %g: %.9g %.17g, %.9g %.17g, %.9g %.17g, %.9g %.9g %.9g %.9g\n", n,
           cbrtf(n * n * n), cbrt(t * t * t), __builtin_exp10f(digits), __builtin_exp10(t % 23),
           log10f(powf(10, digits)), log10(power), exp2f(n), log2f(exp2f(n)), powf(n, 2),
           hypotf(3 * n, 4 * n));
}

/* A large argument magnifies any rounding on the way, as in reducing it to one period. */
GPUSHIM_KERNEL(large_arguments)
{
    int t = (int)gpushim_thread_idx().x;
    double x = ldexp(1.234567, 4 * t);
    printf("sin %.17g\ncos %.17g\ntan %.17g\nsinf %.9g\ncosf %.9g\ntanf %.9g\n"
           "pow %.17g\npowf %.9g\n",
           sin(x), cos(x), tan(x), sinf((float)x), cosf((float)x), tanf((float)x), pow(8, 10.1 * t),
           powf(0.125f, 1.3f * (float)t));
}

GPUSHIM_KERNEL(strings)
{
    static const char *const words[] = {"even", "odd"};
    unsigned t = gpushim_thread_idx().x;
    char text[THREADS + 1] = {0};
    memset(text, 'a' + (int)t % 9, t % 9);
    if (t % 5 == 0)
        printf("%02u %s '%s' %d %.2f\n", t, words[t % 2], text, abs(7 - (int)t),
               ldexp(1.5, (int)t % 4));
}

#if GPUSHIM_HOST
#include <gpushim.h>

int main(void)
{
    static const char *const names[] = {FUNCTIONS(NAME, NAME)};
    enum { COUNT = sizeof names / sizeof *names };
    gpushim_device *device = gpushim_open(&(gpushim_options){.backend = "emu"});
    gpushim_stream *stream = gpushim_default_stream(device);
    gpushim_config config = {.grid = {1}, .block = {THREADS}};

    static double out[2][THREADS][COUNT];
    if (gpushim_launch(maths, stream, &config, out[0][0], COUNT, 3) != GPUSHIM_OK ||
        gpushim_launch(maths, stream, &config, out[1][0], COUNT, 1) != GPUSHIM_OK ||
        gpushim_launch(exact_cases, stream, &config) != GPUSHIM_OK ||
        gpushim_launch(large_arguments, stream, &config) != GPUSHIM_OK ||
        gpushim_launch(strings, stream, &config) != GPUSHIM_OK ||
        gpushim_close(device) != GPUSHIM_OK) {
        puts(gpushim_error_message());
        return 1;
    }
    for (int i = 0; i < 2 * THREADS * COUNT; i++)
        printf("%s %.17g\n", names[i % COUNT],
               out[i / COUNT / THREADS][i / COUNT % THREADS][i % COUNT]);
    return 0;
}
#endif
