/* Kernels' names and parameters, and how a launch passes its arguments. */
#include "conformance.h"

#include <stdbool.h>

enum colour { RED = -1, GREEN = 70000 };

struct three_bytes {
    unsigned char byte[3];
};

struct padded {
    signed char tag;
    double value;
    short extent[3];
    const int *pointer;
};

struct __attribute__((aligned(64))) cache_line {
    unsigned word[5];
};

struct __attribute__((aligned(16))) four_floats {
    float x, y, z, w;
};

union either {
    unsigned long long whole;
    unsigned char byte[8];
};

struct table {
    unsigned entry[1000];
};

GPUSHIM_KERNEL(no_parameters)
{
}

/* The sizes alternate, so that most parameters have padding before them. */
/* clang-format off */
GPUSHIM_KERNEL(most_parameters,
    (signed char, a0), (double, a1), (short, a2), (float, a3), (unsigned char, a4), (long, a5),
    (int, a6), (unsigned long long, a7), (signed char, b0), (double, b1), (short, b2), (float, b3),
    (unsigned char, b4), (long, b5), (int, b6), (unsigned long long, b7), (signed char, c0),
    (double, c1), (short, c2), (float, c3), (unsigned char, c4), (long, c5), (int, c6),
    (unsigned long long, c7), (signed char, d0), (double, d1), (short, d2), (float, d3),
    (unsigned char, d4), (long, d5), (int, d6), (double *, out))
{
    const double all[31] = {
        (double)a0, a1, (double)a2, a3, (double)a4, (double)a5, (double)a6, (double)a7,
        (double)b0, b1, (double)b2, b3, (double)b4, (double)b5, (double)b6, (double)b7,
        (double)c0, c1, (double)c2, c3, (double)c4, (double)c5, (double)c6, (double)c7,
        (double)d0, d1, (double)d2, d3, (double)d4, (double)d5, (double)d6};
    out[thread_rank()] = all[thread_rank()];
}
/* clang-format on */

GPUSHIM_KERNEL(tiny, (bool, flag), (char, letter), (struct three_bytes, three), (short, half),
               (enum colour, colour), (const unsigned short, constant), (int *, out))
{
    out[0] = flag, out[1] = (unsigned char)letter;
    out[2] = three.byte[0], out[3] = three.byte[1], out[4] = three.byte[2];
    out[5] = half, out[6] = colour, out[7] = constant;
}

GPUSHIM_KERNEL(aggregates, (char, before), (struct padded, padded), (union either, either),
               (float (*)[3], rows), (double *, out))
{
    out[0] = before, out[1] = padded.tag, out[2] = padded.value, out[3] = padded.extent[2];
    out[4] = *padded.pointer, out[5] = either.byte[7], out[6] = rows[1][2];
}

GPUSHIM_KERNEL(over_aligned, (unsigned char, a), (struct cache_line, line), (unsigned char, b),
               (struct four_floats, four), (struct cache_line *, lines),
               (struct four_floats *, fours))
{
    unsigned i = global_rank();
    line.word[i % 5] += a;
    four.w += (float)(b + i);
    lines[i] = line;
    fours[i] = four;
}

GPUSHIM_KERNEL(look_up, (struct table, table), (unsigned *, out))
{
    out[global_rank()] = table.entry[global_rank() * 7 % 1000];
}

GPUSHIM_KERNEL(change_arguments, (unsigned, number), (struct padded, padded), (unsigned *, out))
{
    unsigned t = global_rank();
    number += t;
    padded.extent[t % 3] = (short)t;
    out += t;
    gpushim_sync_threads();
    *out = number + (unsigned)(padded.extent[0] + padded.extent[1] + padded.extent[2]);
}

GPUSHIM_KERNEL(converted, (float, from_int), (int, from_double), (unsigned char, wrapped),
               (long long, widened), (bool, truth), (const void *, null), (double *, out))
{
    out[0] = from_int, out[1] = from_double, out[2] = wrapped, out[3] = (double)widened;
    out[4] = truth, out[5] = null == NULL;
}

/* Names that C, POSIX, CUDA or C++ have a use for. */
#define NAMED(name, number)                                                                        \
    GPUSHIM_KERNEL(name, (int *, out))                                                             \
    {                                                                                              \
        out[number] = number + 1;                                                                  \
    }
NAMED(max, 0)
NAMED(select, 1)
NAMED(gamma, 2)
NAMED(norm, 3)
NAMED(main, 4)
NAMED(new, 5)
NAMED(threadIdx, 6)
NAMED(max_, 7)

/* Names that could clash with the library's, were they only given a prefix; and an array's type. */
typedef unsigned quartet[4];

GPUSHIM_KERNEL(name, (const quartet, in), (quartet, out))
{
    gpushim_atomic_add(&out[0], (gpushim_uint2){in[0], in[3]}.y);
}

GPUSHIM_KERNEL(id)
{
}

GPUSHIM_KERNEL(create)
{
}

#if GPUSHIM_HOST

START_TEST(a_kernel_may_take_no_parameters)
{
    RUN(no_parameters, BLOCKS(2, 33));
    expect_usable();
}
END_TEST

START_TEST(a_kernel_may_take_32_parameters)
{
    double *out = managed(31 * sizeof *out);
    RUN(most_parameters, BLOCKS(1, 31), 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17,
        18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, out);
    EXPECT_EACH(i, 31, out[i], i + 1);
}
END_TEST

START_TEST(tiny_parameters_keep_their_values)
{
    const int want[] = {1, 'q', 255, 0, 128, -32768, RED, 65535};
    int *out = managed(sizeof want);
    struct three_bytes three = {{255, 0, 128}};
    RUN(tiny, BLOCKS(1, 1), true, 'q', three, -32768, RED, 65535, out);
    EXPECT_EACH(i, COUNT(want), out[i], want[i]);
}
END_TEST

START_TEST(structs_and_unions_pass_by_value)
{
    const double want[] = {'x', -3, 0.1, -6, 77, 0xfe, 2.5};
    double *out = managed(sizeof want);
    float(*rows)[3] = upload((float[2][3]){{0}, {0, 0, 2.5f}}, sizeof(float[2][3]));
    struct padded padded = {-3, 0.1, {4, 5, -6}, upload(&(int){77}, sizeof(int))};
    RUN(aggregates, BLOCKS(1, 1), 'x', padded, (union either){.byte = {[7] = 0xfe}}, rows, out);
    EXPECT_EACH(i, COUNT(want), out[i], want[i]);
}
END_TEST

START_TEST(over_aligned_structs_pass_by_value)
{
    enum { N = 70 };
    struct cache_line line = {{10, 20, 30, 40, 50}}, *lines = managed(N * sizeof *lines);
    struct four_floats four = {1, 2, 3, 4}, *fours = managed(N * sizeof *fours);
    RUN(over_aligned, BLOCKS(2, N / 2), 1, line, 2, four, lines, fours);
    EXPECT_EACH(i, N * 5, lines[i / 5].word[i % 5], line.word[i % 5] + (i / 5 % 5 == i % 5));
    EXPECT_EACH(i, N, fours[i].x + 10 * fours[i].y + 100 * fours[i].z, 321);
    EXPECT_EACH(i, N, fours[i].w, 6 + i);
}
END_TEST

START_TEST(a_struct_may_take_kilobytes)
{
    struct table table;
    for (unsigned i = 0; i < COUNT(table.entry); i++)
        table.entry[i] = mix(i, 0);
    unsigned *out = managed(200 * sizeof *out);
    RUN(look_up, BLOCKS(2, 100), table, out);
    EXPECT_EACH(i, 200, out[i], mix(i * 7 % 1000, 0));
}
END_TEST

START_TEST(each_thread_has_its_own_arguments)
{
    unsigned *out = managed(300 * sizeof *out);
    RUN(change_arguments, BLOCKS(6, 50), 1000, (struct padded){.extent = {5, 5, 5}}, out);
    EXPECT_EACH(i, 300, out[i], 1010 + 2 * i);
}
END_TEST

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wfloat-conversion"
START_TEST(arguments_are_converted_as_in_a_call)
{
    const double want[] = {-7, 2, 44, -7, 1, 1};
    double *out = managed(sizeof want), real = 2.9;
    int negative = -7, large = 300, low_byte_clear = 256;
    /* NOLINTNEXTLINE(bugprone-swapped-arguments) */
    RUN(converted, BLOCKS(1, 1), negative, real, large, negative, low_byte_clear, 0, (void *)out);
    EXPECT_EACH(i, COUNT(want), out[i], want[i]);
}
END_TEST
#pragma GCC diagnostic pop

START_TEST(each_argument_is_evaluated_once)
{
    gpushim_stream *streams[] = {stream, NULL}, **next_stream = streams;
    gpushim_config configs[2] = {{.grid = {1}, .block = {5}}}, *next_config = configs;
    unsigned *counts = managed(2 * sizeof *counts), *next_count = counts;
    TRY(gpushim_launch(count_threads, *next_stream++, next_config++, next_count++));
    TRY(gpushim_sync(stream));
    ck_assert(next_stream == streams + 1 && next_config == configs + 1 && next_count == counts + 1);
    ck_assert_uint_eq(counts[0], 5);
}
END_TEST

START_TEST(a_kernel_may_have_any_c_name)
{
    int *out = managed(8 * sizeof *out);
    RUN(max, BLOCKS(1, 1), out);
    RUN(select, BLOCKS(1, 1), out);
    RUN(gamma, BLOCKS(1, 1), out);
    RUN(norm, BLOCKS(1, 1), out);
    RUN(main, BLOCKS(1, 1), out);
    RUN(new, BLOCKS(1, 1), out);
    RUN(threadIdx, BLOCKS(1, 1), out);
    RUN(max_, BLOCKS(1, 1), out);
    EXPECT_EACH(i, 8, out[i], i + 1);
}
END_TEST

START_TEST(a_parameter_of_array_type_is_a_pointer)
{
    unsigned *out = managed(sizeof(quartet));
    RUN(name, BLOCKS(1, 2), upload((quartet){11, 22, 33, 44}, sizeof(quartet)), out);
    ck_assert_uint_eq(out[0], 88);
}
END_TEST

void add_parameter_tests(TCase *tcase)
{
    tcase_add_test(tcase, a_kernel_may_take_no_parameters);
    tcase_add_test(tcase, a_kernel_may_take_32_parameters);
    tcase_add_test(tcase, tiny_parameters_keep_their_values);
    tcase_add_test(tcase, structs_and_unions_pass_by_value);
    tcase_add_test(tcase, over_aligned_structs_pass_by_value);
    tcase_add_test(tcase, a_struct_may_take_kilobytes);
    tcase_add_test(tcase, each_thread_has_its_own_arguments);
    tcase_add_test(tcase, arguments_are_converted_as_in_a_call);
    tcase_add_test(tcase, each_argument_is_evaluated_once);
    tcase_add_test(tcase, a_kernel_may_have_any_c_name);
    tcase_add_test(tcase, a_parameter_of_array_type_is_a_pointer);
}
#endif
