/* Constant memory, which the host sets in stream order. This file's fills CUDA's 64 KB exactly. */
#include "conformance.h"

enum { WEIGHTS = 64, ROWS = 8, COLUMNS = 4, BULK = (65536 - 256 - 256) / 4 };

GPUSHIM_CONSTANT(unsigned, weights, [WEIGHTS]);
GPUSHIM_CONSTANT(double, matrix, [ROWS][COLUMNS]);
GPUSHIM_CONSTANT(unsigned, bulk, [BULK]);

GPUSHIM_KERNEL_DECLARE(read_namesakes, (double *, sum)); /* in launches.c */

GPUSHIM_KERNEL(read_weights, (unsigned *, out))
{
    out[global_rank()] = gpushim_constant(weights)[global_rank() % WEIGHTS];
}

GPUSHIM_KERNEL(read_bulk, (unsigned *, out))
{
    if (global_rank() < BULK)
        out[global_rank()] = gpushim_constant(bulk)[global_rank()];
}

GPUSHIM_FN double weigh_row(unsigned row)
{
    double sum = 0;
    for (unsigned column = 0; column < COLUMNS; column++)
        sum += gpushim_constant(matrix)[row][column] * gpushim_constant(weights)[column];
    return sum;
}

GPUSHIM_KERNEL(weigh_rows, (double *, out))
{
    out[thread_rank()] = weigh_row(thread_rank());
}

#if GPUSHIM_HOST
#include <string.h>

#define SET(...) gpushim_set_constant(gpushim_get_kernel(read_weights), __VA_ARGS__)

static const unsigned zeros[WEIGHTS];

static void scramble(unsigned *words, unsigned count, unsigned seed)
{
    for (unsigned i = 0; i < count; i++)
        words[i] = mix(i, seed);
}

static void expect_weights(gpushim_device *on, const unsigned want[WEIGHTS])
{
    unsigned *out = gpushim_alloc_managed(on, 3 * WEIGHTS * sizeof *out);
    TRY(gpushim_launch(read_weights, gpushim_default_stream(on), BLOCKS(4, 48), out));
    TRY(gpushim_sync(gpushim_default_stream(on)));
    EXPECT_EACH(i, 3 * WEIGHTS, out[i], want[i % WEIGHTS]);
}

START_TEST(constants_start_as_zeros)
{
    unsigned *out = memset(managed(BULK * sizeof *out), 1, BULK * sizeof *out);
    if (_i) /* setting one does not disturb that */
        TRY(SET(stream, "matrix", 8, &(double){1}, sizeof(double)));
    RUN(read_bulk, &(gpushim_config){.threads = {BULK}}, out);
    EXPECT_EACH(i, BULK, out[i], 0);
    expect_weights(device, zeros);
}
END_TEST

/* A long launch keeps all of this queued. The source is pinned, which CUDA would read only later.
 */
START_TEST(each_launch_sees_what_was_set_before_it)
{
    enum { ROUNDS = 40 };
    unsigned own[WEIGHTS], *source = _i ? pinned(sizeof own) : own;
    unsigned *out = pinned(ROUNDS * sizeof own);
    TRY(gpushim_launch(stir, stream, BLOCKS(1, 1), pinned(sizeof(unsigned)), 1, 1000000));
    for (unsigned round = 0; round < ROUNDS; round++) {
        scramble(source, WEIGHTS, round);
        TRY(SET(stream, "weights", 0, source, sizeof own));
        memset(source, 0xff, sizeof own);
        TRY(gpushim_launch(read_weights, stream, BLOCKS(2, WEIGHTS / 2), &out[round * WEIGHTS]));
    }
    TRY(SET(stream, "weights", 0, source, sizeof own));
    TRY(gpushim_sync(stream));
    EXPECT_EACH(i, ROUNDS * WEIGHTS, out[i], mix(i % WEIGHTS, i / WEIGHTS));
}
END_TEST

START_TEST(other_streams_see_them_after_a_wait)
{
    gpushim_stream *other = new_stream();
    gpushim_event *event = new_event();
    unsigned want[WEIGHTS], *out = pinned(sizeof want);
    scramble(want, WEIGHTS, 1);
    TRY(gpushim_launch(stir, other, BLOCKS(1, 1), pinned(sizeof(unsigned)), 1, 1000000));
    TRY(SET(other, "weights", 0, want, sizeof want));
    TRY(gpushim_event_record(event, other));
    TRY(gpushim_stream_wait(stream, event));
    RUN(read_weights, BLOCKS(1, WEIGHTS), out);
    EXPECT_EACH(i, WEIGHTS, out[i], want[i]);
}
END_TEST

START_TEST(any_range_of_bytes_may_be_set)
{
    static const size_t ranges[][2] = {{4, 8}, {13, 7}, {255, 1}, {0, 1}, {100, 0}, {256, 0}};
    unsigned want[WEIGHTS] = {0}, source[2];
    for (unsigned row = 0; row < COUNT(ranges); row++) {
        size_t offset = ranges[row][0], bytes = ranges[row][1];
        in_row("%zu bytes at %zu", bytes, offset);
        scramble(source, COUNT(source), row);
        TRY(SET(stream, "weights", offset, source, bytes));
        memcpy((char *)want + offset, source, bytes);
        expect_weights(device, want);
    }
}
END_TEST

/* Each is set by way of a kernel that does not read it. */
START_TEST(the_kernels_of_a_file_share_all_64_kilobytes)
{
    static unsigned bulk[BULK], weights[WEIGHTS];
    double matrix[ROWS][COLUMNS], want[ROWS] = {0};
    scramble(bulk, BULK, 1);
    scramble(weights, WEIGHTS, 2);
    for (unsigned i = 0; i < ROWS * COLUMNS; i++) {
        matrix[i / COLUMNS][i % COLUMNS] = i + 1;
        want[i / COLUMNS] += (i + 1.0) * weights[i % COLUMNS];
    }
    gpushim_kernel *other = gpushim_get_kernel(read_bulk);
    TRY(gpushim_set_constant(other, stream, "weights", 0, weights, sizeof weights));
    TRY(gpushim_set_constant(other, stream, "matrix", 0, matrix, sizeof matrix));
    TRY(SET(stream, "bulk", 0, bulk, sizeof bulk));

    unsigned *words = managed(sizeof bulk);
    double *sums = managed(sizeof want);
    RUN(read_bulk, &(gpushim_config){.threads = {BULK}}, words);
    RUN(weigh_rows, BLOCKS(1, ROWS), sums);
    EXPECT_EACH(i, BULK, words[i], bulk[i]);
    EXPECT_EACH(i, ROWS, sums[i], want[i]);
    expect_weights(device, weights);
}
END_TEST

START_TEST(each_file_has_its_own)
{
    gpushim_kernel *elsewhere = gpushim_get_kernel(read_namesakes);
    unsigned ours[WEIGHTS];
    double *sum = managed(sizeof *sum);
    scramble(ours, WEIGHTS, 1);
    TRY(SET(stream, "weights", 0, ours, sizeof ours));
    TRY(gpushim_set_constant(elsewhere, stream, "weights", 0, (unsigned char[]){1, 2, 30}, 3));
    TRY(gpushim_set_constant(elsewhere, stream, "matrix", 0, &(double){0.5}, sizeof(double)));
    REFUSED(gpushim_set_constant(elsewhere, stream, "weights", 0, ours, 4), "weights", "4", "3");
    REFUSED(gpushim_set_constant(elsewhere, stream, "bulk", 0, ours, 4), "'bulk'");
    RUN(read_namesakes, BLOCKS(1, 1), sum);
    ck_assert_double_eq(*sum, 30.5);
    expect_weights(device, ours);
}
END_TEST

START_TEST(each_device_has_its_own)
{
    unsigned ours[WEIGHTS], theirs[WEIGHTS];
    scramble(ours, WEIGHTS, 1);
    scramble(theirs, WEIGHTS, 2);
    TRY(SET(stream, "weights", 0, ours, sizeof ours));
    for (unsigned turn = 0; turn < 2; turn++) { /* the second inherits nothing from the first */
        gpushim_device *other = gpushim_open(NULL);
        expect_weights(other, zeros);
        TRY(SET(gpushim_default_stream(other), "weights", 0, theirs, sizeof theirs));
        expect_weights(other, theirs);
        expect_weights(device, ours);
        TRY(gpushim_close(other));
    }
}
END_TEST

START_TEST(a_bad_name_or_range_is_refused)
{
    unsigned source[WEIGHTS + 1];
    scramble(source, COUNT(source), 1);
    REFUSED(SET(stream, "weight", 0, source, 4), "'weight'", "read_weights");
    REFUSED(SET(stream, "Weights", 0, source, 4), "'Weights'");
    REFUSED(SET(stream, "weightss", 0, source, 0), "'weightss'");
    REFUSED(SET(stream, "", 0, source, 4), "''");
    REFUSED(gpushim_set_constant(gpushim_get_kernel(stir), stream, "weights", 0, source, 4),
            "'weights'", "stir");

    REFUSED(SET(stream, "weights", 0, source, 257), "weights", "257", "256");
    REFUSED(SET(stream, "weights", 253, source, 4), "weights", "253", "4", "256");
    REFUSED(SET(stream, "weights", 257, source, 0), "weights", "257", "256");
    REFUSED(SET(stream, "weights", SIZE_MAX, source, 2), SIZE_MAX_TEXT, "256");
    REFUSED(SET(stream, "weights", 2, source, SIZE_MAX), SIZE_MAX_TEXT, "256");

    REFUSED(SET(stream, NULL, 0, source, 4), "name", "NULL");
    REFUSED(SET(stream, "weights", 0, NULL, 4), "NULL");
    REFUSED(SET(NULL, "weights", 0, source, 4), "stream", "NULL");
    REFUSED(gpushim_set_constant(NULL, stream, "weights", 0, source, 4), "kernel", "NULL");
    REFUSED(SET(stream, "weights", 0, upload(source, 4), 4), "host"); /* no host could read it */
    expect_weights(device, zeros);
}
END_TEST

void add_constant_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, constants_start_as_zeros, 0, 2);
    tcase_add_loop_test(tcase, each_launch_sees_what_was_set_before_it, 0, 2);
    tcase_add_test(tcase, other_streams_see_them_after_a_wait);
    tcase_add_test(tcase, any_range_of_bytes_may_be_set);
    tcase_add_test(tcase, the_kernels_of_a_file_share_all_64_kilobytes);
    tcase_add_test(tcase, each_file_has_its_own);
    tcase_add_test(tcase, each_device_has_its_own);
    tcase_add_test(tcase, a_bad_name_or_range_is_refused);
}
#endif
