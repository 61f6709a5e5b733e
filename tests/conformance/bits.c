/* Counting and moving bits, in kernels and on the host, against loops that take one at a time. */
#include "conformance.h"

enum measure { POPC, CLZ, FFS, BREV, MULHI, MEASURES };

#define TYPES(X)                                                                                   \
    X(int, true)                                                                                   \
    X(unsigned, false)                                                                             \
    X(long, true) X(unsigned long, false) X(long long, true) X(unsigned long long, false)
enum { TYPE_COUNT = 6, EACH = TYPE_COUNT * MEASURES };

/* Widening a result shows the sign of its type. */
#define MEASURE(type, is_signed)                                                                   \
    *out++ = (uint64_t)gpushim_popc((type)a);                                                      \
    *out++ = (uint64_t)gpushim_clz((type)a);                                                       \
    *out++ = (uint64_t)gpushim_ffs((type)a);                                                       \
    *out++ = (uint64_t)gpushim_brev((type)a);                                                      \
    *out++ = (uint64_t)gpushim_mulhi((type)a, (type)b);

GPUSHIM_FN void measure(uint64_t a, uint64_t b, uint64_t *out){TYPES(MEASURE)}

/* Block i takes value i with each of the others. */
GPUSHIM_KERNEL(measure_pairs, (const uint64_t *, values), (uint64_t *, out))
{
    measure(values[thread_rank()], values[block_rank()], &out[global_rank() * EACH]);
}

/* Operands that a compiler knows, that differ in type, or that have side effects. */
GPUSHIM_FN void measure_oddly(unsigned three, long long *out)
{
    /* NOLINTBEGIN(bugprone-sizeof-expression): they take the size of a literal */
    *out++ = gpushim_clz(0);
    *out++ = gpushim_clz(0ull);
    *out++ = gpushim_ffs(0);
    /* NOLINTEND(bugprone-sizeof-expression) */
    *out++ = gpushim_popc(-1);
    *out++ = gpushim_mulhi(three << 30, 4);
    *out++ = gpushim_mulhi(three, -(1LL << 62));
    *out++ = (long long)gpushim_mulhi(1ull << 63, three);
    *out++ = gpushim_popc(three++);
    *out++ = gpushim_clz(three++);
    *out++ = gpushim_ffs(three++);
    *out++ = gpushim_brev(three++);
    *out++ = gpushim_mulhi(three++, 1u << 31);
    *out++ = gpushim_bit_cast(int, three++);
    *out++ = three;
}

GPUSHIM_KERNEL(measure_oddly, (unsigned, three), (long long *, out))
{
    measure_oddly(three, out);
}

struct halves {
    uint32_t low, high;
};

struct casts {
    float single;
    double real;
    uint32_t single_bits, signed_bits;
    uint64_t real_bits, joined, address;
    struct halves halves;
};

GPUSHIM_FN void cast_bits(const uint64_t *bits, struct casts *out)
{
    uint32_t low = (uint32_t)*bits;
    struct halves swapped = {(uint32_t)(*bits >> 32), low};
    out->single = gpushim_bit_cast(float, low);
    out->real = gpushim_bit_cast(double, *bits);
    out->single_bits = gpushim_bit_cast(uint32_t, (float)(low % 1000) + 0.5f);
    out->signed_bits = gpushim_bit_cast(uint32_t, (int)low);
    out->real_bits = gpushim_bit_cast(uint64_t, -(double)low);
    out->joined = gpushim_bit_cast(uint64_t, swapped);
    out->address = *gpushim_bit_cast(const uint64_t *, gpushim_bit_cast(uintptr_t, bits));
    out->halves = gpushim_bit_cast(struct halves, *bits);
}

GPUSHIM_KERNEL(cast_bits, (const uint64_t *, values), (struct casts *, out))
{
    cast_bits(&values[thread_rank()], &out[thread_rank()]);
}

#if GPUSHIM_HOST

enum { ON_HOST, IN_KERNEL, PLACES };
enum { VALUES = 100 };

#define DESCRIBE(type, is_signed) {#type, 8 * sizeof(type), is_signed},
static const struct type {
    const char *name;
    unsigned width;
    bool is_signed;
} types[TYPE_COUNT] = {TYPES(DESCRIBE)};

/* Corners of both widths, signalling NaNs of both, every single bit, and a few random values. */
static uint64_t *make_values(void)
{
    static const uint64_t corners[] = {0,          UINT64_MAX,         INT64_MAX,
                                       INT32_MAX,  UINT32_MAX,         0xffffffff80000000,
                                       0x7fa00001, 0x7ff4000000000001, 0xffffffff00000000};
    uint64_t *values = managed(VALUES * sizeof *values);
    for (unsigned i = 0; i < VALUES; i++)
        values[i] = i < 64 ? 1ull << i : i < 64 + COUNT(corners) ? corners[i - 64] : random_bits();
    return values;
}

__extension__ typedef unsigned __int128 wide;

static wide extend(const struct type *type, uint64_t bits)
{
    wide modulus = (wide)1 << type->width, value = bits % modulus;
    return type->is_signed && value >= modulus / 2 ? value - modulus : value;
}

static uint64_t model(const struct type *type, enum measure measure, uint64_t a, uint64_t b)
{
    uint64_t ones = 0, leading = type->width, lowest = 0, reversed = 0;
    for (unsigned bit = 0; bit < type->width; bit++) {
        reversed = reversed << 1 | (a >> bit & 1);
        if (a >> bit & 1) {
            ones++;
            leading = type->width - 1 - bit;
            lowest = lowest ? lowest : bit + 1;
        }
    }
    uint64_t high = (uint64_t)(extend(type, a) * extend(type, b) >> type->width);
    const uint64_t results[MEASURES] = {ones, leading, lowest, (uint64_t)extend(type, reversed),
                                        (uint64_t)extend(type, high)};
    return results[measure];
}

START_TEST(bits_follow_the_width_and_sign_of_their_type)
{
    static const char *const names[] = {"popc", "clz", "ffs", "brev", "mulhi"};
    uint64_t *values = make_values(), *out = managed(VALUES * VALUES * EACH * sizeof *out);
    if (_i == IN_KERNEL)
        RUN(measure_pairs, BLOCKS(VALUES, VALUES), values, out);
    for (unsigned i = 0; _i == ON_HOST && i < VALUES * VALUES; i++)
        measure(values[i % VALUES], values[i / VALUES], &out[i * EACH]);

    for (unsigned column = 0; column < EACH; column++) {
        const struct type *type = &types[column / MEASURES];
        enum measure what = column % MEASURES;
        in_row("%s of %s", names[what], type->name);
        EXPECT_EACH(i, what == MULHI ? VALUES * VALUES : VALUES, out[i * EACH + column],
                    model(type, what, values[i % VALUES], values[i / VALUES]));
    }
}
END_TEST

START_TEST(operands_are_converted_and_evaluated_as_in_a_call)
{
    static const long long want[] = {32, 64, 0, 32, 3, -1, 1, 2, 29, 1, 0x60000000, 3, 8, 9};
    long long *out = managed(sizeof want);
    if (_i == IN_KERNEL)
        RUN(measure_oddly, BLOCKS(1, 1), 3, out);
    else
        measure_oddly(3, out);
    EXPECT_EACH(i, COUNT(want), out[i], want[i]);
}
END_TEST

START_TEST(a_bit_cast_keeps_every_bit)
{
    uint64_t *values = make_values();
    struct casts *out = managed(VALUES * sizeof *out);
    if (_i == IN_KERNEL)
        RUN(cast_bits, BLOCKS(1, VALUES), values, out);
    for (unsigned i = 0; _i == ON_HOST && i < VALUES; i++)
        cast_bits(&values[i], &out[i]);

    EXPECT_EACH(i, VALUES, bits_of(&out[i].single, 4), (uint32_t)values[i]);
    EXPECT_EACH(i, VALUES, bits_of(&out[i].real, 8), values[i]);
    EXPECT_EACH(i, VALUES, out[i].single_bits,
                bits_of(&(float){(float)((uint32_t)values[i] % 1000) + 0.5f}, 4));
    EXPECT_EACH(i, VALUES, out[i].signed_bits, (uint32_t)values[i]);
    EXPECT_EACH(i, VALUES, out[i].real_bits, bits_of(&(double){-(double)(uint32_t)values[i]}, 8));
    EXPECT_EACH(i, VALUES, out[i].joined, values[i] << 32 | values[i] >> 32);
    EXPECT_EACH(i, VALUES, out[i].address, values[i]);
    EXPECT_EACH(i, VALUES, bits_of(&out[i].halves, 8), values[i]);
}
END_TEST

void add_bit_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, bits_follow_the_width_and_sign_of_their_type, 0, PLACES);
    tcase_add_loop_test(tcase, operands_are_converted_and_evaluated_as_in_a_call, 0, PLACES);
    tcase_add_loop_test(tcase, a_bit_cast_keeps_every_bit, 0, PLACES);
}
#endif
