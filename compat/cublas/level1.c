/* Vectors, and rotations. A rotation's cosine and sine are the operands `c` and `d`, and a modified
 * one's parameters are `c`. */
#include "call.h"

#include <math.h>

void gpushim__blas_scale(struct view matrix, number factor)
{
    if (factor == 1)
        return;
    if (factor == 0) {
        number zero = 0;
        gpushim__blas_convert(
            matrix, (struct view){&zero, matrix.type, matrix.rows, matrix.columns, 0, 0}, false);
        return;
    }
    struct factors factors = {matrix.type, .alpha = factor};
    matrix = matrix.rows == 1 ? matrix : transposed(matrix);
    for (int64_t row = 0; row < matrix.rows; row++)
        BLAS(factors, scal, (int)matrix.columns, alpha, STRIDED(row_of(matrix, row)));
}

void gpushim__blas_times(struct view vector, number factor)
{
    if (factor != 0)
        gpushim__blas_scale(vector, factor);
    for (int64_t i = 0; factor == 0 && i < vector.columns; i++)
        gpushim__blas_put(&vector, 0, i, gpushim__blas_get(&vector, 0, i) * 0.0);
}

void gpushim__blas_add(struct view y, number alpha_given, struct view x)
{
    struct factors factors = {y.type, .alpha = alpha_given};
    BLAS(factors, axpy, (int)y.columns, alpha, STRIDED(x), STRIDED(y));
}

/* ---- Plans ----------------------------------------------------------------------------------- */

static cudaDataType real_precision(cudaDataType type)
{
    return gpushim__blas_type(gpushim__blas_type(type).precision).real;
}

static bool is_floating(cudaDataType type)
{
    cudaDataType real = gpushim__blas_type(type).real;
    return gpushim__blas_type(type).bytes > 0 &&
           (real == CUDA_R_16F || real == CUDA_R_16BF || real == CUDA_R_32F || real == CUDA_R_64F);
}

/* `y_use` is 0 if there is no y. */
static void plan_vectors(struct call *call, unsigned x_use, unsigned y_use)
{
    cudaDataType execution = (cudaDataType)call->compute;
    SUPPORTED(call, is_floating(call->x.type), "the type of 'x' is not supported");
    SUPPORTED(call, !y_use || call->y.type == call->x.type, "'x' and 'y' must have one type");
    SUPPORTED(call,
              execution == NO_TYPE ||
                  (is_floating(execution) &&
                   gpushim__blas_type(execution).real == real_precision(call->x.type)),
              "executionType does not suit the type of 'x'");
    gpushim__blas_vector(call, &call->x, x_use, N);
    if (y_use)
        gpushim__blas_vector(call, &call->y, y_use, N);
    if (call->result.name)
        gpushim__blas_scalars(call, &call->result, WRITES, 1);

    /* All tiles would write a vector that has no increment. */
    bool repeats = (x_use & WRITES && call->x.ld == 0) || (y_use & WRITES && call->y.ld == 0);
    call->cuts = call->result.name || repeats ? 0 : CUTS_N;
}

/* A routine of one vector takes it for empty unless its increment is positive. */
static void plan_one_vector(struct call *call)
{
    if (call->x.ld <= 0)
        call->n = 0;
    plan_vectors(call, call->result.name ? READS : UPDATES, 0);
}

static void plan_dot(struct call *call)
{
    plan_vectors(call, READS, READS);
}

static void plan_axpy(struct call *call)
{
    plan_vectors(call, READS | BY_ALPHA, UPDATES);
}

static void plan_copy(struct call *call)
{
    plan_vectors(call, READS | AS_STORED, WRITES | AS_STORED);
}

static void plan_swap(struct call *call)
{
    plan_vectors(call, UPDATES, UPDATES);
}

static void plan_rot(struct call *call)
{
    plan_swap(call);
    gpushim__blas_scalars(call, &call->c, READS, 1);
    gpushim__blas_scalars(call, &call->d, READS, 1);
}

enum { FLAG, H11, H21, H12, H22, ROTM_PARAMETERS };

static void plan_rotm(struct call *call)
{
    plan_swap(call);
    SUPPORTED(call, !is_complex(call->x.type), "the vectors must be real");
    gpushim__blas_scalars(call, &call->c, READS, ROTM_PARAMETERS);
}

static void plan_rotg(struct call *call)
{
    gpushim__blas_scalars(call, &call->a, UPDATES, 1);
    gpushim__blas_scalars(call, &call->b, UPDATES, 1);
    gpushim__blas_scalars(call, &call->c, WRITES, 1);
    gpushim__blas_scalars(call, &call->d, WRITES, 1);
}

static void plan_rotmg(struct call *call)
{
    for (size_t slot = 0; slot < OPERAND_COUNT; slot++)
        SUPPORTED(call, !is_complex(call->operands[slot].type), "'%s' must be real",
                  call->operands[slot].name);
    gpushim__blas_scalars(call, &call->a, UPDATES, 1);
    gpushim__blas_scalars(call, &call->b, UPDATES, 1);
    gpushim__blas_scalars(call, &call->x, UPDATES, 1);
    gpushim__blas_scalars(call, &call->y, READS, 1);
    gpushim__blas_scalars(call, &call->c, WRITES, ROTM_PARAMETERS);
}

/* ---- Reductions ------------------------------------------------------------------------------ */

static number scalar(const struct view *view)
{
    return gpushim__blas_get(view, 0, 0);
}

static void set_scalar(const struct view *view, number value)
{
    gpushim__blas_put(view, 0, 0, value);
}

/* `lead` opens the expression of the result, which for an empty vector is 0. */
#define REDUCTION(name, lead, s, d, c, z)                                                          \
    static void name(const struct tile *tile)                                                      \
    {                                                                                              \
        double result = 0;                                                                         \
        if (tile->n > 0)                                                                           \
            ONE_OF(tile->factors, result = lead(double), s, d, c, z, tile->n, STRIDED(tile->x));   \
        set_scalar(&tile->result, result);                                                         \
    }

REDUCTION(iamax, 1 +, isamax, idamax, icamax, izamax)
REDUCTION(iamin, 1 +, isamin, idamin, icamin, izamin)
REDUCTION(nrm2, , snrm2, dnrm2, scnrm2, dznrm2)

enum terms { MAGNITUDES, PRODUCTS, CONJUGATED_PRODUCTS };

static number sum_of(enum terms terms, struct view x, struct view y)
{
    struct factors factors = {.precision = x.type};
    int n = (int)x.columns;
    number room = 0;
    struct view sum = {&room, x.type, 1, 1, 1, 1};
    double real_sum = 0;
    if (terms == MAGNITUDES)
        ONE_OF(factors, real_sum =, sasum, dasum, scasum, dzasum, n, STRIDED(x));
    else if (!is_complex(x.type))
        EITHER(AS_REAL, factors, real_sum =, sdot, ddot, n, STRIDED(x), STRIDED(y));
    else if (terms == PRODUCTS)
        BLAS_COMPLEX(factors, dotu_sub, n, STRIDED(x), STRIDED(y), sum.at);
    else
        BLAS_COMPLEX(factors, dotc_sub, n, STRIDED(x), STRIDED(y), sum.at);
    return real_sum + scalar(&sum);
}

/* OpenBLAS keeps a few running sums, which over millions of floats lose digits that a GPU's tree
 * does not. So it gets short pieces of the vectors, and their sums are added as doubles. */
static void add_up(const struct tile *tile, enum terms terms)
{
    enum { PIECE = 1024 };
    number total = 0;
    for (int64_t first = 0; first < tile->n; first += PIECE) {
        int64_t count = tile->n - first < PIECE ? tile->n - first : PIECE;
        total +=
            sum_of(terms, block(tile->x, 0, first, 1, count), block(tile->y, 0, first, 1, count));
    }
    set_scalar(&tile->result, total);
}

static void asum(const struct tile *tile)
{
    add_up(tile, MAGNITUDES);
}

static void dot(const struct tile *tile)
{
    add_up(tile, PRODUCTS);
}

static void dotc(const struct tile *tile)
{
    add_up(tile, CONJUGATED_PRODUCTS);
}

/* ---- Updates --------------------------------------------------------------------------------- */

static void scal(const struct tile *tile)
{
    gpushim__blas_times(tile->x, tile->factors.alpha);
}

static void axpy(const struct tile *tile)
{
    gpushim__blas_add(tile->y, tile->factors.alpha, tile->x);
}

static void copy(const struct tile *tile)
{
    gpushim__blas_convert(tile->y, tile->x, false);
}

static void swap(const struct tile *tile)
{
    BLAS(tile->factors, swap, tile->n, STRIDED(tile->x), STRIDED(tile->y));
}

/* ---- Rotations ------------------------------------------------------------------------------- */

/* Multiply each pair of x and y by a matrix of two rows. */
static void transform(const struct tile *tile, number h11, number h12, number h21, number h22)
{
    for (int i = 0; i < tile->n; i++) {
        number x = gpushim__blas_get(&tile->x, 0, i), y = gpushim__blas_get(&tile->y, 0, i);
        gpushim__blas_put(&tile->x, 0, i, h11 * x + h12 * y);
        gpushim__blas_put(&tile->y, 0, i, h21 * x + h22 * y);
    }
}

static void rot(const struct tile *tile)
{
    number c = creal(scalar(&tile->c)), s = scalar(&tile->d);
    struct factors factors = {tile->factors.precision, c, s};
    if (is_complex(factors.precision))
        transform(tile, c, s, -conj(s), c);
    else
        EITHER(AS_REAL, factors, , srot, drot, tile->n, STRIDED(tile->x), STRIDED(tile->y), alpha,
               beta);
}

/* The flag says which elements are implied: -1 none, 0 the diagonal, 1 the others, and -2 all. */
static void rotm(const struct tile *tile)
{
    double h[ROTM_PARAMETERS];
    gpushim__blas_convert((struct view){h, CUDA_R_64F, 1, ROTM_PARAMETERS, 1, 1}, tile->c, false);
    if (h[FLAG] == 0)
        transform(tile, 1, h[H12], h[H21], 1);
    else if (h[FLAG] > 0)
        transform(tile, h[H11], 1, -1, h[H22]);
    else if (h[FLAG] != -2)
        transform(tile, h[H11], h[H12], h[H21], h[H22]);
}

/* A real b becomes the one number from which the cosine and the sine can be had again. */
static void rotg(const struct tile *tile)
{
    number a = scalar(&tile->a), b = scalar(&tile->b), r = 0, s = 0;
    double norm = hypot(cabs(a), cabs(b)), c = 1;
    if (is_complex(tile->a.type)) {
        number direction = a == 0 ? 0 : a / cabs(a);
        r = a == 0 ? b : direction * norm;
        c = a == 0 ? 0 : cabs(a) / norm;
        s = a == 0 ? 1 : direction * conj(b) / norm;
    } else if (norm != 0) {
        bool a_is_larger = cabs(a) > cabs(b);
        r = copysign(norm, creal(a_is_larger ? a : b));
        c = creal(a) / creal(r);
        s = b / creal(r);
        set_scalar(&tile->b, a_is_larger ? s : c != 0 ? 1 / c : 1);
    }
    set_scalar(&tile->a, r);
    set_scalar(&tile->c, c);
    set_scalar(&tile->d, s);
}

static void rotmg(const struct tile *tile)
{
    double d1 = creal(scalar(&tile->a)), d2 = creal(scalar(&tile->b));
    double x1 = creal(scalar(&tile->x)), h[ROTM_PARAMETERS] = {0};
    gpushim__cblas.drotmg(&d1, &d2, &x1, creal(scalar(&tile->y)), h);
    set_scalar(&tile->a, d1);
    set_scalar(&tile->b, d2);
    set_scalar(&tile->x, x1);
    gpushim__blas_convert(tile->c, (struct view){h, CUDA_R_64F, 1, ROTM_PARAMETERS, 1, 1}, false);
}

#define OPERATION(name, plan, ...)                                                                 \
    const struct operation gpushim__blas_##name = {plan, name, .has_lenient_n = true, __VA_ARGS__}

OPERATION(iamax, plan_one_vector, );
OPERATION(iamin, plan_one_vector, );
OPERATION(asum, plan_one_vector, );
OPERATION(nrm2, plan_one_vector, );
OPERATION(dot, plan_dot, );
OPERATION(dotc, plan_dot, );
OPERATION(scal, plan_one_vector, .takes_zero_alpha = true);
OPERATION(axpy, plan_axpy, );
OPERATION(copy, plan_copy, );
OPERATION(swap, plan_swap, );
OPERATION(rot, plan_rot, );
OPERATION(rotm, plan_rotm, );
OPERATION(rotg, plan_rotg, );
OPERATION(rotmg, plan_rotmg, );
