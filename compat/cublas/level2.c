/* A matrix and vectors. A packed matrix is the operand `d`. */
#include "call.h"

#include <inttypes.h>
#include <string.h>

/* ---- Plans ----------------------------------------------------------------------------------- */

static void plan_vector(struct call *call, struct operand *vector, unsigned use,
                        enum dimension length)
{
    VALID(call, vector->ld != 0, "the increment of '%s' is 0", vector->name);
    gpushim__blas_vector(call, vector, use, length);
}

/* Column j of the storage has the matrix's rows from j - ku on. */
static void plan_band(struct call *call, unsigned use, int64_t rows)
{
    struct operand *a = &call->a;
    gpushim__blas_vector(call, a, use, N);
    a->rows = call->kl + call->ku + 1;
    a->band = (struct gpushim__band){call->ku, call->ku + rows, -1};
    VALID(call, a->ld >= a->rows, "lda is %" PRId64 ", but the band is %" PRId64 " wide", a->ld,
          a->rows);
}

static void plan_packed(struct call *call, unsigned use)
{
    gpushim__blas_vector(call, &call->d, use, N);
    call->d.columns = call->n * (call->n + 1) / 2;
    call->d.ld = 1;
}

/* One triangle of a square matrix, in whichever storage the routine has. */
static void plan_square(struct call *call, unsigned use)
{
    if (call->d.name)
        plan_packed(call, use);
    else if (call->is_banded)
        plan_band(call, use, call->n);
    else
        gpushim__blas_triangle(call, &call->a, use, N);
}

/* With no columns, y is left as it is. */
static void plan_gemv(struct call *call)
{
    bool turned = call->transa != CUBLAS_OP_N;
    if (call->is_banded)
        plan_band(call, READS | BY_ALPHA, call->m);
    else
        gpushim__blas_matrix(call, &call->a, READS | BY_ALPHA, M, N, CUBLAS_OP_N);
    plan_vector(call, &call->x, READS | BY_ALPHA, turned ? M : N);
    plan_vector(call, &call->y, UPDATES | BY_BETA, turned ? N : M);
    call->cuts = call->is_banded ? 0 : turned ? CUTS_N : CUTS_M;
    if (call->m == 0 || call->n == 0)
        call->batch = 0;
}

static void plan_symv(struct call *call)
{
    plan_square(call, READS | BY_ALPHA);
    plan_vector(call, &call->x, READS | BY_ALPHA, N);
    plan_vector(call, &call->y, UPDATES | BY_BETA, N);
}

static void plan_trmv(struct call *call)
{
    plan_square(call, READS);
    plan_vector(call, &call->x, UPDATES, N);
}

static void plan_ger(struct call *call)
{
    plan_vector(call, &call->x, READS | BY_ALPHA, M);
    plan_vector(call, &call->y, READS | BY_ALPHA, N);
    gpushim__blas_matrix(call, &call->a, UPDATES, M, N, CUBLAS_OP_N);
    call->cuts = CUTS_N;
}

static void plan_syr(struct call *call)
{
    plan_vector(call, &call->x, READS | BY_ALPHA, N);
    if (call->y.name)
        plan_vector(call, &call->y, READS | BY_ALPHA, N);
    plan_square(call, UPDATES);
}

static void plan_tpttr(struct call *call)
{
    plan_packed(call, READS);
    gpushim__blas_triangle(call, &call->a, WRITES, N);
}

static void plan_trttp(struct call *call)
{
    gpushim__blas_triangle(call, &call->a, READS, N);
    plan_packed(call, WRITES);
}

/* ---- What CBLAS has -------------------------------------------------------------------------- */

#define TRANS cblas_trans(tile->call->transa)
#define UPLO cblas_uplo(tile->call)
#define BANDS (int)tile->call->kl, (int)tile->call->ku
#define BAND (int)(tile->call->kl + tile->call->ku)
#define FULL STRIDED(tile->a)
#define PACKED tile->d.at
#define X STRIDED(tile->x)
#define Y STRIDED(tile->y)

#define OPERATION(name, plan, ...)                                                                 \
    static void name(const struct tile *tile)                                                      \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
    }                                                                                              \
    const struct operation gpushim__blas_##name = {plan, .run = name}
#define IN_ANY(name, plan, real_name, ...)                                                         \
    OPERATION(name, plan, BLAS_NAMED(tile->factors, real_name, name, CblasColMajor, __VA_ARGS__))
#define IN_COMPLEX(name, plan, ...)                                                                \
    OPERATION(name, plan, BLAS_COMPLEX(tile->factors, name, CblasColMajor, __VA_ARGS__))

static void multiply(const struct tile *tile, struct factors factors, struct view a, struct view x,
                     struct view y)
{
    BLAS(factors, gemv, CblasColMajor, TRANS, (int)a.rows, (int)a.columns, alpha, STRIDED(a),
         STRIDED(x), beta, STRIDED(y));
}

/* OpenBLAS adds each column to y in turn, which over millions of columns loses digits that a GPU's
 * tree does not. So a long sum is made in pieces, each of which starts from 0. */
static void gemv(const struct tile *tile)
{
    enum { PIECE = 4096, ROWS = 1024 };
    if (tile->call->transa != CUBLAS_OP_N || tile->n <= 4 * PIECE) {
        multiply(tile, tile->factors, tile->a, tile->x, tile->y);
        return;
    }
    number room[ROWS];
    struct factors from_zero = {tile->factors.precision, tile->factors.alpha, 0};
    gpushim__blas_scale(tile->y, tile->factors.beta);
    for (int64_t row = 0; row < tile->m; row += ROWS) {
        int64_t rows = tile->m - row < ROWS ? tile->m - row : ROWS;
        struct view sums = {room, tile->y.type, 1, rows, 1, 1};
        for (int64_t first = 0; first < tile->n; first += PIECE) {
            int64_t count = tile->n - first < PIECE ? tile->n - first : PIECE;
            memset(room, 0, (size_t)rows * sizeof *room);
            multiply(tile, from_zero, block(tile->a, row, first, rows, count),
                     block(tile->x, 0, first, 1, count), sums);
            gpushim__blas_add(block(tile->y, 0, row, 1, rows), 1, sums);
        }
    }
}

const struct operation gpushim__blas_gemv = {plan_gemv, .run = gemv};

IN_ANY(gbmv, plan_gemv, gbmv, TRANS, tile->m, tile->n, BANDS, alpha, FULL, X, beta, Y);
IN_ANY(hemv, plan_symv, symv, UPLO, tile->n, alpha, FULL, X, beta, Y);
IN_ANY(hbmv, plan_symv, sbmv, UPLO, tile->n, BAND, alpha, FULL, X, beta, Y);
IN_ANY(hpmv, plan_symv, spmv, UPLO, tile->n, alpha, PACKED, X, beta, Y);
IN_ANY(trmv, plan_trmv, trmv, TRIANGULAR(tile->call), tile->n, FULL, X);
IN_ANY(trsv, plan_trmv, trsv, TRIANGULAR(tile->call), tile->n, FULL, X);
IN_ANY(tbmv, plan_trmv, tbmv, TRIANGULAR(tile->call), tile->n, BAND, FULL, X);
IN_ANY(tbsv, plan_trmv, tbsv, TRIANGULAR(tile->call), tile->n, BAND, FULL, X);
IN_ANY(tpmv, plan_trmv, tpmv, TRIANGULAR(tile->call), tile->n, PACKED, X);
IN_ANY(tpsv, plan_trmv, tpsv, TRIANGULAR(tile->call), tile->n, PACKED, X);
IN_ANY(geru, plan_ger, ger, tile->m, tile->n, alpha, X, Y, FULL);
IN_COMPLEX(gerc, plan_ger, tile->m, tile->n, alpha, X, Y, FULL);
IN_COMPLEX(her, plan_syr, UPLO, tile->n, real_alpha, X, FULL);
IN_COMPLEX(her2, plan_syr, UPLO, tile->n, alpha, X, Y, FULL);
IN_ANY(hpr, plan_syr, spr, UPLO, tile->n, real_alpha, X, PACKED);
IN_ANY(hpr2, plan_syr, spr2, UPLO, tile->n, alpha, X, Y, PACKED);

/* ---- What it lacks, in complex numbers at least ---------------------------------------------- */

/* As matrices of one row, y = alpha * x * A + beta * y. */
OPERATION(symv, plan_symv,
          BLAS_COMPLEX(tile->factors, symm, CblasColMajor, CblasRight, UPLO, 1, tile->n, alpha,
                       FULL, X, beta, Y));

static struct view in_triangle(const struct tile *tile, struct view vector, int column)
{
    struct rows rows = rows_in_triangle(tile->call, tile->n, column);
    return block(vector, 0, rows.first, 1, rows.count);
}

static void add_outer_product(const struct tile *tile, struct view x, struct view y)
{
    for (int j = 0; j < tile->n; j++)
        gpushim__blas_add(in_triangle(tile, column_of(tile->a, j), j),
                          tile->factors.alpha * gpushim__blas_get(&y, 0, j),
                          in_triangle(tile, x, j));
}

OPERATION(syr, plan_syr, add_outer_product(tile, tile->x, tile->x));
OPERATION(syr2, plan_syr, add_outer_product(tile, tile->x, tile->y),
          add_outer_product(tile, tile->y, tile->x));

static void repack(const struct tile *tile, bool packs)
{
    int64_t done = 0;
    for (int j = 0; j < tile->n; j++) {
        struct view full = in_triangle(tile, column_of(tile->a, j), j);
        struct view packed = block(tile->d, 0, done, 1, full.columns);
        gpushim__blas_convert(packs ? packed : full, packs ? full : packed, false);
        done += full.columns;
    }
}

OPERATION(tpttr, plan_tpttr, repack(tile, false));
OPERATION(trttp, plan_trttp, repack(tile, true));
