/* Operands on the device, and plain loops that say what routines should make of them.
 *
 * Elements are small integers, so products are exact in any order. Whatever a routine must not use
 * holds a NaN, and each allocation ends with its last element. */
#ifndef TESTS_CUBLAS_MODEL_H
#define TESTS_CUBLAS_MODEL_H

#include <complex.h>
#include <cublas_v2.h>
#include <stdbool.h>

typedef double _Complex number;

/* ---- A case ---------------------------------------------------------------------------------- */

extern cublasHandle_t handle;
extern cudaDataType precision;
extern bool is_large; /* enough to be cut into parts */

void fail(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
#define OK(call) ((call) == 0 ? (void)0 : fail("line %d of %s fails", __LINE__, __FILE__))

int between(int least, int most);
int size(int large); /* a small one, which may be 0; or about `large` */
cublasOperation_t any_trans(void);
cublasFillMode_t any_uplo(void);
bool is_complex(cudaDataType type);
cudaDataType real_of(cudaDataType type);

/* Run a case many times in each precision and pointer mode, freeing its memory after each. */
void try(const char *name, void (*function)(void));
#define TRY(function) try(#function, function)

void try_level1(void);
void try_level2(void);
void try_level3(void);
void try_mixed(void);

/* Call the routine for `precision`. */
#define NAMED(s, d, c, z, ...)                                                                     \
    OK(precision == CUDA_R_32F   ? cublas##s(handle, __VA_ARGS__)                                  \
       : precision == CUDA_R_64F ? cublas##d(handle, __VA_ARGS__)                                  \
       : precision == CUDA_C_32F ? cublas##c(handle, __VA_ARGS__)                                  \
                                 : cublas##z(handle, __VA_ARGS__))
#define EITHER(sd, cz, ...) NAMED(S##sd, D##sd, C##cz, Z##cz, __VA_ARGS__)
#define CALL(name, ...) EITHER(name, name, __VA_ARGS__)

/* ---- Dense matrices -------------------------------------------------------------------------- */

struct dense {
    int rows, columns;
    number *elements;
};

#define AT(dense, i, j) ((dense).elements[(i) + (size_t)(j) * (size_t)(dense).rows])
#define EACH(i, j, dense)                                                                          \
    for (int j = 0; j < (dense).columns; j++)                                                      \
        for (int i = 0; i < (dense).rows; i++)

struct dense zeros(int rows, int columns);
struct dense one_by_one(number value);
struct dense op(cublasOperation_t trans, struct dense a);
struct dense times(struct dense a, struct dense b);

/* alpha * a + beta * b, without the term whose factor is 0. */
struct dense sum(number alpha, struct dense a, number beta, struct dense b);

/* ---- Operands -------------------------------------------------------------------------------- */

enum storage { FULL, BANDED, PACKED, BY_ROWS, VECTOR };
enum structure { GENERAL, TRIANGULAR, SYMMETRIC, HERMITIAN };

/* Zeros give a general matrix of the case's precision. */
struct form {
    enum storage storage;
    enum structure structure;
    cublasFillMode_t uplo;
    cublasDiagType_t diag;
    int kl, ku;
    int ld;       /* or a vector's increment; if 0 it is chosen */
    int multiple; /* if not 0, a chosen `ld` is a multiple of it */
    int batch;    /* if not 0 */
    const cudaDataType *type;
};

struct operand {
    struct form form;
    cudaDataType type;
    int ld;
    long long stride;
    size_t count;
    struct dense *value; /* of each matrix in the batch */
    void *at, *pointers; /* on the device */
};

#define ANY ((struct form){0})

/* An operand as arguments. */
#define STRIDED(operand) (operand)->at, (operand)->ld
#define BATCHED(operand) STRIDED(operand), (operand)->stride
#define INDIRECT(operand) (operand)->pointers, (operand)->ld

struct operand *matrix(int rows, int columns, struct form form);
struct operand *matrix_for(cublasOperation_t trans, int rows, int columns, struct form form);
struct operand *vector(int length, struct form form); /* which is a column */
void upload(struct operand *operand);                 /* once its values have been changed */
void spoil(struct operand *operand);                  /* with NaNs, on the device alone */

/* The matrices on the device are these, to within the tolerance times their largest element, and
 * all else is as it was. */
void expect(const struct operand *operand, const struct dense *wanted, double tolerance);
void expect_one(const struct operand *operand, struct dense wanted);
struct dense download(const struct operand *operand, int index);

/* A few numbers, where the pointer mode says. */
struct scalars {
    cudaDataType type;
    number value; /* the first, as it was made */
    void *at;
};

struct scalars scalars(cudaDataType type, int count, const number *values);
struct scalars factor(cudaDataType type); /* which may be 0 */
number scalar_at(struct scalars given, int index);

#endif
