#include "model.h"

#include <cuda_runtime_api.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cublasHandle_t handle;
cudaDataType precision;
bool is_large;

static const char *case_name;
static int round_number;
static uint64_t random_state;
static cublasPointerMode_t pointer_mode;
static cudaStream_t stream;

void fail(const char *format, ...)
{
    printf("%s, round %d, precision %d: ", case_name, round_number, (int)precision);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    puts("");
    exit(EXIT_FAILURE);
}

int between(int least, int most)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return least + (int)(random_state >> 33) % (most - least + 1);
}

int size(int large)
{
    return is_large ? between(large, large + large / 4) : between(0, between(0, 3) ? 9 : 45);
}

cublasOperation_t any_trans(void)
{
    return (cublasOperation_t)between(CUBLAS_OP_N, CUBLAS_OP_C);
}

cublasFillMode_t any_uplo(void)
{
    return between(0, 1) ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
}

/* ---- A case's memory ------------------------------------------------------------------------- */

enum { MOST_OWNED = 1024 };
static struct {
    void *memory;
    bool on_device;
} owned[MOST_OWNED];
static int owned_count;

static void *allocate(size_t bytes, bool on_device)
{
    void *memory = on_device ? NULL : calloc(bytes + 1, 1);
    if (on_device)
        OK(cudaMalloc(&memory, bytes ? bytes : 1));
    OK(!memory || owned_count == MOST_OWNED);
    owned[owned_count].memory = memory;
    owned[owned_count++].on_device = on_device;
    return memory;
}

static void transfer(void *to, const void *from, size_t bytes)
{
    OK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    OK(cudaStreamSynchronize(stream));
}

void try(const char *name, void (*function)(void))
{
    enum { ROUNDS = 4 * 40 };
    static const cudaDataType precisions[] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
    case_name = name;
    for (round_number = 0; round_number < ROUNDS; round_number++) {
        precision = precisions[round_number % 4];
        is_large = round_number < 4;
        pointer_mode = between(0, 1) ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST;
        OK(cublasSetPointerMode(handle, pointer_mode));
        function();
        for (; owned_count > 0; owned_count--)
            if (owned[owned_count - 1].on_device)
                OK(cudaFree(owned[owned_count - 1].memory));
            else
                free(owned[owned_count - 1].memory);
    }
}

int main(int argc, char **argv)
{
    random_state = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cublasCreate(&handle));
    OK(cublasSetStream(handle, stream));
    try_level1();
    try_level2();
    try_level3();
    try_mixed();
    OK(cublasDestroy(handle));
    OK(cudaStreamDestroy(stream));
    puts("ok");
    return 0;
}

/* ---- Elements -------------------------------------------------------------------------------- */

cudaDataType real_of(cudaDataType type)
{
    return type == CUDA_C_32F   ? CUDA_R_32F
           : type == CUDA_C_64F ? CUDA_R_64F
           : type == CUDA_C_8I  ? CUDA_R_8I
                                : type;
}

bool is_complex(cudaDataType type)
{
    return real_of(type) != type;
}

static size_t bytes_of(cudaDataType type)
{
    cudaDataType real = real_of(type);
    size_t bytes = real == CUDA_R_64F || real == CUDA_R_64I    ? 8
                   : real == CUDA_R_16F || real == CUDA_R_16BF ? 2
                   : real == CUDA_R_8I                         ? 1
                                                               : 4;
    return is_complex(type) ? 2 * bytes : bytes;
}

/* In place of a NaN, an integer has this. */
enum { UNUSED_INTEGER = 99 };

/* A number of 16 bits is the top of a float, or that with a shorter exponent. They are cut, not
 * rounded, and are neither subnormal nor infinite. */
static void encode_real(cudaDataType type, void *to, size_t index, double value)
{
    union {
        float value;
        uint32_t bits;
    } single = {type == CUDA_R_16F ? (float)value * 0x1p-112f : (float)value};
    if (type == CUDA_R_64F)
        ((double *)to)[index] = value;
    else if (type == CUDA_R_32F)
        ((float *)to)[index] = single.value;
    else if (type == CUDA_R_16BF)
        ((uint16_t *)to)[index] = (uint16_t)(single.bits >> 16);
    else if (type == CUDA_R_16F)
        ((uint16_t *)to)[index] =
            (uint16_t)((single.bits >> 16 & 0x8000) | (single.bits >> 13 & 0x7fff));
    else if (type == CUDA_R_8I)
        ((int8_t *)to)[index] = (int8_t)(isnan(value) ? UNUSED_INTEGER : value);
    else if (type == CUDA_R_32I)
        ((int32_t *)to)[index] = (int32_t)(isnan(value) ? UNUSED_INTEGER : value);
    else
        ((int64_t *)to)[index] = (int64_t)value;
}

static double decode_real(cudaDataType type, const void *from, size_t index)
{
    union {
        uint32_t bits;
        float value;
    } single = {bytes_of(type) == 2 ? ((const uint16_t *)from)[index] : 0};
    if (type == CUDA_R_16F && (single.bits & 0x7c00) == 0x7c00)
        return NAN;
    single.bits = type == CUDA_R_16F ? (single.bits & 0x8000) << 16 | (single.bits & 0x7fff) << 13
                                     : single.bits << 16;
    return type == CUDA_R_64F    ? ((const double *)from)[index]
           : type == CUDA_R_32F  ? ((const float *)from)[index]
           : type == CUDA_R_16BF ? single.value
           : type == CUDA_R_16F  ? single.value * 0x1p112
           : type == CUDA_R_8I   ? ((const int8_t *)from)[index]
           : type == CUDA_R_32I  ? ((const int32_t *)from)[index]
                                 : (double)((const int64_t *)from)[index];
}

static void encode(cudaDataType type, void *to, size_t index, number value)
{
    encode_real(real_of(type), to, is_complex(type) ? 2 * index : index, creal(value));
    if (is_complex(type))
        encode_real(real_of(type), to, 2 * index + 1, cimag(value));
}

static number decode(cudaDataType type, const void *from, size_t index)
{
    return is_complex(type) ? __builtin_complex(decode_real(real_of(type), from, 2 * index),
                                                decode_real(real_of(type), from, 2 * index + 1))
                            : decode_real(type, from, index);
}

static number any_number(cudaDataType type)
{
    double real = between(-3, 3);
    return is_complex(type) ? __builtin_complex(real, (double)between(-3, 3)) : real;
}

/* ---- Dense matrices -------------------------------------------------------------------------- */

struct dense zeros(int rows, int columns)
{
    return (struct dense){rows, columns,
                          allocate((size_t)rows * (size_t)columns * sizeof(number), false)};
}

struct dense one_by_one(number value)
{
    struct dense made = zeros(1, 1);
    AT(made, 0, 0) = value;
    return made;
}

struct dense op(cublasOperation_t trans, struct dense a)
{
    if (trans == CUBLAS_OP_N)
        return a;
    struct dense made = zeros(a.columns, a.rows);
    EACH(i, j, made)
    AT(made, i, j) = trans == CUBLAS_OP_C ? conj(AT(a, j, i)) : AT(a, j, i);
    return made;
}

struct dense times(struct dense a, struct dense b)
{
    OK(a.columns != b.rows);
    struct dense made = zeros(a.rows, b.columns);
    EACH(k, j, b)
    for (int i = 0; i < a.rows; i++)
        AT(made, i, j) += AT(a, i, k) * AT(b, k, j);
    return made;
}

struct dense sum(number alpha, struct dense a, number beta, struct dense b)
{
    OK(a.rows != b.rows || a.columns != b.columns);
    struct dense made = zeros(a.rows, a.columns);
    EACH(i, j, made)
    AT(made, i, j) = (alpha ? alpha * AT(a, i, j) : 0) + (beta ? beta * AT(b, i, j) : 0);
    return made;
}

/* ---- Operands -------------------------------------------------------------------------------- */

/* Where an element is in its matrix, whether or not it is stored. */
static long long place_of(const struct operand *operand, long long i, long long j)
{
    long long ld = operand->ld, rows = operand->value->rows;
    switch (operand->form.storage) {
    case BANDED:
        return operand->form.ku + i - j + j * ld;
    case PACKED:
        return i + (operand->form.uplo == CUBLAS_FILL_MODE_UPPER ? j * (j + 1) / 2
                                                                 : j * (2 * rows - j - 1) / 2);
    case BY_ROWS:
        return j + i * ld;
    case VECTOR:
        return ld < 0 ? (rows - 1 - i) * -ld : i * ld;
    default:
        return i + j * ld;
    }
}

static bool is_stored(struct form form, int i, int j)
{
    return (form.storage != BANDED || (i - j <= form.kl && j - i <= form.ku)) &&
           (form.structure == GENERAL ||
            (i == j ? !form.diag : (i < j) == (form.uplo == CUBLAS_FILL_MODE_UPPER)));
}

/* A triangular matrix is well conditioned: its diagonal is heavy, or the rest is sparse. */
static struct dense any_value(const struct operand *operand, int rows, int columns)
{
    struct form form = operand->form;
    struct dense made = zeros(rows, columns);
    bool sparse = form.structure == TRIANGULAR && form.diag;
    EACH(i, j, made)
    {
        if (!is_stored(form, i, j) || (sparse && i % 2 <= j % 2))
            continue;
        AT(made, i, j) = any_number(operand->type);
        if (form.structure == TRIANGULAR && i == j)
            AT(made, i, j) += 4 * rows + 4;
        if (form.structure == HERMITIAN && i == j)
            AT(made, i, j) = creal(AT(made, i, j));
        if (form.structure >= SYMMETRIC)
            AT(made, j, i) = form.structure == HERMITIAN ? conj(AT(made, i, j)) : AT(made, i, j);
    }
    for (int i = 0; form.diag && i < rows; i++)
        AT(made, i, i) = 1;
    return made;
}

static void *image_of(const struct operand *operand, const struct dense *values)
{
    void *image = allocate(operand->count * bytes_of(operand->type), false);
    for (size_t i = 0; i < operand->count; i++)
        encode(operand->type, image, i, NAN);
    for (int index = 0; values && index < operand->form.batch; index++)
        EACH(i, j, values[index])
    if (is_stored(operand->form, i, j))
        encode(operand->type, image, (size_t)(index * operand->stride + place_of(operand, i, j)),
               AT(values[index], i, j));
    return image;
}

void upload(struct operand *operand)
{
    transfer(operand->at, image_of(operand, operand->value),
             operand->count * bytes_of(operand->type));
}

void spoil(struct operand *operand)
{
    transfer(operand->at, image_of(operand, NULL), operand->count * bytes_of(operand->type));
}

static int choose_ld(struct form form, int rows, int columns)
{
    if (form.storage == VECTOR)
        return between(0, 1) ? 1 : between(0, 1) ? between(2, 3) : between(-3, -1);
    int least = form.storage == BANDED    ? form.kl + form.ku + 1
                : form.storage == BY_ROWS ? columns
                                          : rows;
    int ld = (least ? least : 1) + between(0, 2);
    return form.multiple ? (ld + form.multiple - 1) / form.multiple * form.multiple : ld;
}

struct operand *matrix(int rows, int columns, struct form form)
{
    form.batch = form.batch ? form.batch : 1;
    struct operand *made = allocate(sizeof *made, false);
    *made = (struct operand){form, .type = form.type ? *form.type : precision,
                             .ld = form.ld ? form.ld : choose_ld(form, rows, columns),
                             .value = allocate((size_t)form.batch * sizeof(struct dense), false)};
    for (int index = 0; index < form.batch; index++)
        made->value[index] = any_value(made, rows, columns);

    long long span = rows == 0 || columns == 0 ? 0
                     : form.storage == VECTOR  ? (rows - 1LL) * abs(made->ld) + 1
                     : form.storage == BANDED  ? (columns - 1LL) * made->ld + form.kl + form.ku + 1
                                               : place_of(made, rows - 1, columns - 1) + 1;
    made->stride = (span + 15) / 16 * 16;
    made->count = (size_t)((form.batch - 1) * made->stride + span);
    made->at = allocate(made->count * bytes_of(made->type), true);
    upload(made);

    size_t bytes = (size_t)form.batch * sizeof(char *);
    char **pointers = allocate(bytes, false);
    for (int index = 0; index < form.batch; index++)
        pointers[index] = (char *)made->at + (size_t)(index * made->stride) * bytes_of(made->type);
    transfer(made->pointers = allocate(bytes, true), pointers, bytes);
    return made;
}

struct operand *matrix_for(cublasOperation_t trans, int rows, int columns, struct form form)
{
    return trans == CUBLAS_OP_N ? matrix(rows, columns, form) : matrix(columns, rows, form);
}

struct operand *vector(int length, struct form form)
{
    form.storage = VECTOR;
    return matrix(length, 1, form);
}

static const void *fetch(const struct operand *operand)
{
    size_t bytes = operand->count * bytes_of(operand->type);
    void *image = allocate(bytes, false);
    transfer(image, operand->at, bytes);
    return image;
}

struct dense download(const struct operand *operand, int index)
{
    const void *image = fetch(operand);
    struct dense made = zeros(operand->value->rows, operand->value->columns);
    EACH(i, j, made)
    AT(made, i, j) =
        decode(operand->type, image, (size_t)(index * operand->stride + place_of(operand, i, j)));
    return made;
}

void expect(const struct operand *operand, const struct dense *wanted, double tolerance)
{
    const void *got_image = fetch(operand), *wanted_image = image_of(operand, wanted);
    double largest = 1;
    for (size_t i = 0; tolerance > 0 && i < operand->count; i++)
        largest = fmax(largest, cabs(decode(operand->type, wanted_image, i)));
    for (size_t i = 0; i < operand->count; i++) {
        number got = decode(operand->type, got_image, i);
        number want = decode(operand->type, wanted_image, i);
        if (isnan(creal(want)) ? !isnan(creal(got))
                               : got != want && !(cabs(got - want) <= tolerance * largest))
            fail("element %zu of %d x %d, with a stride of %d, is %g%+gi and not %g%+gi", i,
                 wanted->rows, wanted->columns, operand->ld, creal(got), cimag(got), creal(want),
                 cimag(want));
    }
}

void expect_one(const struct operand *operand, struct dense wanted)
{
    expect(operand, &wanted, 0);
}

/* ---- Scalars --------------------------------------------------------------------------------- */

struct scalars scalars(cudaDataType type, int count, const number *values)
{
    size_t bytes = (size_t)count * bytes_of(type);
    void *image = allocate(bytes, false);
    for (int i = 0; i < count; i++)
        encode(type, image, (size_t)i, values[i]);
    struct scalars made = {type, values[0], allocate(bytes, pointer_mode)};
    transfer(made.at, image, bytes);
    return made;
}

struct scalars factor(cudaDataType type)
{
    number value = between(0, 4) == 0 ? 0 : any_number(type);
    return scalars(type, 1, (number[]){is_large && value == 0 ? 1 : value});
}

/* A scalar on the host is read without a sync, since the call must have waited for it. */
number scalar_at(struct scalars given, int index)
{
    size_t bytes = (size_t)(index + 1) * bytes_of(given.type);
    void *image = given.at;
    if (pointer_mode == CUBLAS_POINTER_MODE_DEVICE)
        transfer(image = allocate(bytes, false), given.at, bytes);
    return decode(given.type, image, (size_t)index);
}
