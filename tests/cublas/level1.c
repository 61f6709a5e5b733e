/* Level 1 against plain loops. */
#include "model.h"

#include <math.h>

enum { LONG = 140000 };

static void expect_near(struct scalars got, int index, number wanted)
{
    number value = scalar_at(got, index);
    if (!(cabs(value - wanted) <= 1e-5 * (1 + cabs(wanted))))
        fail("scalar %d is %g%+gi and not %g%+gi", index, creal(value), cimag(value), creal(wanted),
             cimag(wanted));
}

static struct scalars result_of(cudaDataType type)
{
    return scalars(type, 1, (number[]){-77});
}

/* A routine of one vector takes it as empty if its increment is negative. */
static void reductions(void)
{
    int n = size(1000), most = 0, least = 0;
    struct operand *x = vector(n, ANY);
    double total = 0, squares = 0, largest = -1, smallest = INFINITY;
    for (int i = 0; x->ld > 0 && i < n; i++) {
        number value = AT(*x->value, i, 0);
        double magnitude = fabs(creal(value)) + fabs(cimag(value));
        total += magnitude;
        squares += creal(value * conj(value));
        most = magnitude > largest ? i + 1 : most;
        least = magnitude < smallest ? i + 1 : least;
        largest = fmax(largest, magnitude);
        smallest = fmin(smallest, magnitude);
    }
    struct scalars real = result_of(real_of(precision)), index = result_of(CUDA_R_32I);
    struct scalars wide = result_of(CUDA_R_64I);
    NAMED(Sasum, Dasum, Scasum, Dzasum, n, STRIDED(x), real.at);
    expect_near(real, 0, total);
    NAMED(Snrm2, Dnrm2, Scnrm2, Dznrm2, n, STRIDED(x), real.at);
    expect_near(real, 0, sqrt(squares));
    NAMED(Isamax, Idamax, Icamax, Izamax, n, STRIDED(x), index.at);
    expect_near(index, 0, most);
    NAMED(Isamin_64, Idamin_64, Icamin_64, Izamin_64, n, STRIDED(x), wide.at);
    expect_near(wide, 0, least);
}

static void dot(void)
{
    int n = size(1000);
    struct operand *x = vector(n, ANY), *y = vector(n, ANY);
    struct scalars result = result_of(precision);
    EITHER(dot, dotu, n, STRIDED(x), STRIDED(y), result.at);
    expect_near(result, 0, AT(times(op(CUBLAS_OP_T, *x->value), *y->value), 0, 0));
    EITHER(dot, dotc, n, STRIDED(x), STRIDED(y), result.at);
    expect_near(result, 0, AT(times(op(CUBLAS_OP_C, *x->value), *y->value), 0, 0));

    /* With no increment, one element stands for all. */
    struct operand *one = vector(1, ANY);
    number total = 0;
    for (int i = 0; i < n; i++)
        total += AT(*x->value, i, 0) * AT(*one->value, 0, 0);
    EITHER(dot, dotu, n, STRIDED(x), one->at, 0, result.at);
    expect_near(result, 0, total);
}

static void scal(void)
{
    int n = size(LONG);
    bool real = between(0, 1);
    struct operand *x = vector(n, ANY);
    struct scalars alpha = factor(real ? real_of(precision) : precision);
    if (real)
        NAMED(Sscal, Dscal, Csscal, Zdscal, n, alpha.at, STRIDED(x));
    else
        CALL(scal, n, alpha.at, STRIDED(x));
    expect_one(x, sum(x->ld > 0 ? alpha.value : 1, *x->value, 0, *x->value));
}

static void axpy_swap_copy(void)
{
    int n = size(LONG);
    struct operand *x = vector(n, ANY), *y = vector(n, ANY);
    struct scalars alpha = factor(precision);
    struct dense total = sum(alpha.value, *x->value, 1, *y->value);
    CALL(axpy, n, alpha.at, STRIDED(x), STRIDED(y));
    CALL(swap, n, STRIDED(x), STRIDED(y));
    expect_one(y, *x->value);
    CALL(copy_64, n, STRIDED(x), STRIDED(y));
    expect_one(y, total);
}

static void expect_turned(struct operand *x, struct operand *y, number h11, number h12, number h21,
                          number h22)
{
    expect_one(x, sum(h11, *x->value, h12, *y->value));
    expect_one(y, sum(h21, *x->value, h22, *y->value));
}

static void rot(void)
{
    int n = size(1000);
    bool real = between(0, 1);
    struct operand *x = vector(n, ANY), *y = vector(n, ANY);
    struct scalars c = factor(real_of(precision));
    struct scalars s = factor(real ? real_of(precision) : precision);
    if (real)
        NAMED(Srot, Drot, Csrot, Zdrot, n, STRIDED(x), STRIDED(y), c.at, s.at);
    else
        CALL(rot, n, STRIDED(x), STRIDED(y), c.at, s.at);
    expect_turned(x, y, c.value, s.value, -conj(s.value), c.value);
}

/* The rotation keeps lengths, and turns (a, b) into (r, 0). */
static void rotg(void)
{
    struct scalars a = factor(precision), b = factor(precision);
    struct scalars c = result_of(real_of(precision)), s = result_of(precision);
    CALL(rotg, a.at, b.at, c.at, s.at);
    number cosine = scalar_at(c, 0), sine = scalar_at(s, 0);
    expect_near(a, 0, cosine * a.value + sine * b.value);
    OK(!(cabs(cosine * b.value - conj(sine) * a.value) < 1e-5));
    OK(!(fabs(hypot(cabs(cosine), cabs(sine)) - 1) < 1e-5));
    if (!is_complex(precision) && b.value != 0)
        expect_near(b, 0, cabs(a.value) > cabs(b.value) ? sine : a.value ? 1 / cosine : 1);
}

#define REAL(name, ...)                                                                            \
    OK(precision == CUDA_R_32F ? cublasS##name(handle, __VA_ARGS__)                                \
                               : cublasD##name(handle, __VA_ARGS__))

static void rotm(void)
{
    precision = real_of(precision);
    int n = size(1000), flag = between(-2, 1);
    struct operand *x = vector(n, ANY), *y = vector(n, ANY);
    REAL(rotm, n, STRIDED(x), STRIDED(y), scalars(precision, 5, (number[]){flag, 2, 3, 4, 5}).at);
    static const int matrices[][4] = {{1, 0, 0, 1}, {2, 4, 3, 5}, {1, 4, 3, 1}, {2, 1, -1, 5}};
    const int *h = matrices[flag + 2];
    expect_turned(x, y, h[0], h[1], h[2], h[3]);
}

/* With rotmg's matrix, rotm turns (x1, y1) into (the new x1, 0). */
static void rotmg(void)
{
    precision = real_of(precision);
    struct operand *x = vector(1, ANY), *y = vector(1, ANY);
    struct scalars d1 = scalars(precision, 1, (number[]){between(1, 5)});
    struct scalars d2 = scalars(precision, 1, (number[]){between(1, 5)});
    struct scalars x1 = scalars(precision, 1, x->value->elements);
    struct scalars h = scalars(precision, 5, (number[5]){0});
    REAL(rotmg, d1.at, d2.at, x1.at, scalars(precision, 1, y->value->elements).at, h.at);
    REAL(rotm, 1, STRIDED(x), STRIDED(y), h.at);
    expect(x, (struct dense[]){one_by_one(scalar_at(x1, 0))}, 1e-5);
    expect(y, (struct dense[]){one_by_one(0)}, 1e-5);
}

static void in_16_bits(void)
{
    cudaDataType type = between(0, 1) ? CUDA_R_16F : CUDA_R_16BF;
    int n = size(LONG), few = n < 9 ? n : 9;
    struct operand *x = vector(n, (struct form){.type = &type, .ld = 2});
    struct operand *y = vector(n, (struct form){.type = &type, .ld = 1});
    struct scalars alpha = factor(CUDA_R_32F), result = result_of(type);
    OK(cublasDotEx(handle, few, x->at, type, 2, y->at, type, 1, result.at, type, CUDA_R_32F));
    number total = 0;
    for (int i = 0; i < few; i++)
        total += AT(*x->value, i, 0) * AT(*y->value, i, 0);
    expect_near(result, 0, total);
    OK(cublasAxpyEx(handle, n, alpha.at, CUDA_R_32F, x->at, type, 2, y->at, type, 1, CUDA_R_32F));
    OK(cublasScalEx(handle, n, alpha.at, CUDA_R_32F, y->at, type, 1, CUDA_R_32F));
    expect_one(y, sum(alpha.value * alpha.value, *x->value, alpha.value, *y->value));
}

void try_level1(void)
{
    TRY(reductions);
    TRY(dot);
    TRY(scal);
    TRY(axpy_swap_copy);
    TRY(rot);
    TRY(rotg);
    TRY(rotm);
    TRY(rotmg);
    TRY(in_16_bits);
}
