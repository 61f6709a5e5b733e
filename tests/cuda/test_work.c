/* Memory, copies, streams and launches. */
#include "suite.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static void *(*const allocators[])(gpushim_device *, size_t) = {
    gpushim_alloc, gpushim_alloc_managed, gpushim_alloc_pinned};

/* For every two kinds of memory. */
START_TEST(data_flows_in_stream_order)
{
    enum { N = 1000 };
    int values[N], got[N];
    for (int i = 0; i < N; i++)
        values[i] = i;
    int *first = allocators[_i / 3](device, sizeof values);
    int *second = allocators[_i % 3](device, sizeof values);
    ck_assert_uint_eq((uintptr_t)first % 256, 0);

    OK(gpushim_copy_async(stream, first, values, sizeof values));
    OK(gpushim_fill(stream, first + 10, 0xff, 5 * sizeof *first));
    OK(gpushim_launch(add, stream, &(gpushim_config){.threads = {N}}, first, 7, N));
    OK(gpushim_copy_async(stream, second, first, sizeof values));
    OK(gpushim_copy(stream, got, second, sizeof got));

    for (int i = 0; i < N; i++)
        values[i] = (i >= 10 && i < 15 ? -1 : i) + 7;
    ck_assert_mem_eq(got, values, sizeof got);
}
END_TEST

START_TEST(a_stream_waits_only_for_itself)
{
    gpushim_stream *other = gpushim_stream_create(device);
    int *value = gpushim_alloc_managed(device, sizeof *value);
    *value = 0;
    OK(gpushim_launch(add, stream, &one_thread, value, 1, 1));
    OK(gpushim_launch(add, other, &one_thread, value, 10, 1));
    ck_assert_int_eq(*value, 0);
    OK(gpushim_stream_destroy(other));
    ck_assert_int_eq(*value, 10);
    OK(gpushim_sync(stream));
    ck_assert_int_eq(*value, 11);
}
END_TEST

START_TEST(free_and_close_wait_for_every_stream)
{
    gpushim_stream *other = gpushim_stream_create(device);
    int *first = new_int(1), *second = new_int(2), got = 0;
    OK(gpushim_copy_async(other, &got, first, sizeof got));
    OK(gpushim_free(device, first));
    ck_assert_int_eq(got, 1);

    OK(gpushim_launch(add, other, &one_thread, second, 1, 1));
    OK(gpushim_copy_async(other, &got, second, sizeof got));
    OK(gpushim_close(device));
    device = NULL;
    ck_assert_int_eq(got, 3);
}
END_TEST

START_TEST(nothing_empty_reaches_the_driver)
{
    void *empty = allocators[_i](device, 0);
    ck_assert_ptr_nonnull(empty);
    OK(gpushim_fill(stream, empty, 0, 0));
    OK(gpushim_copy(stream, empty, "", 0));
    OK(gpushim_launch(nothing, stream, &(gpushim_config){.threads = GPUSHIM_DIM(8, 0)}));
    ck_assert_uint_eq(standin.launches, 0);
}
END_TEST

START_TEST(arguments_of_every_size_arrive)
{
    double *out = gpushim_alloc_managed(device, 6 * sizeof *out);
    struct record record = {'t', 2.5, {1, 2, 3}};
    OK(gpushim_launch(echo, stream, &one_thread, 'a', record, -300, 0.25f, out));
    OK(gpushim_sync(stream));
    double want[] = {'a', 't', 2.5, 3, -300, 0.25};
    for (int i = 0; i < COUNT(want); i++)
        ck_assert_double_eq(out[i], want[i]);
}
END_TEST

START_TEST(every_axis_arrives)
{
    unsigned want[] = {1, 2, 3, 4, 5, 6}, *out = gpushim_alloc_managed(device, sizeof want);
    gpushim_config config = {.grid = {2, 3, 4}, .block = {5, 6, 7}};
    OK(gpushim_launch(shape, stream, &config, out));
    OK(gpushim_sync(stream));
    for (int i = 0; i < COUNT(want); i++)
        ck_assert_uint_eq(out[i], want[i]);
}
END_TEST

START_TEST(a_later_launch_makes_three_calls)
{
    OK(gpushim_launch(nothing, stream, &one_thread));
    unsigned before = standin.calls;
    OK(gpushim_launch(nothing, stream, &one_thread));
    ck_assert_uint_eq(standin.calls - before, 3);
}
END_TEST

/* ---- Bad input ------------------------------------------------------------------------------- */

START_TEST(static_and_dynamic_shared_memory_add_up)
{
    int *out = gpushim_alloc(device, 32 * sizeof *out);
    gpushim_config config = {.grid = {1}, .block = {32}, .shared_bytes = 49153 - TILE_BYTES};
    REFUSED(gpushim_launch(tiled, stream, &config, out), GPUSHIM_ERR_INVALID, "'tiled'",
            "16384 bytes of static", "32769 of dynamic", "49152");
    config.shared_bytes--;
    OK(gpushim_launch(tiled, stream, &config, out));
    ck_assert_int_eq(read_int(out + 6), 7);
}
END_TEST

START_TEST(a_kernels_registers_limit_its_block)
{
    standin.most_threads = 256;
    REFUSED(gpushim_launch(nothing, stream, &(gpushim_config){.grid = {1}, .block = {43, 3, 2}}),
            GPUSHIM_ERR_INVALID, "'nothing'", "258", "registers", "256");
    OK(gpushim_launch(nothing, stream, &(gpushim_config){.grid = {1}, .block = {16, 16}}));
}
END_TEST

START_TEST(no_memory_names_the_limit)
{
    standin.memory_bytes = 1 << 30;
    ck_assert_ptr_null(allocators[_i](device, 2000000000));
    if (allocators[_i] == gpushim_alloc_pinned)
        FAILED(GPUSHIM_ERR_NOMEM, "2000000000 bytes", "the host's");
    else
        FAILED(GPUSHIM_ERR_NOMEM, "2000000000 bytes", "796917760 bytes free of 1073741824");

    standin.fail = (struct standin_failure){NULL, 2, CUDA_ERROR_INVALID_VALUE};
    ck_assert_ptr_null(allocators[_i](device, SIZE_MAX));
    FAILED(GPUSHIM_ERR_NOMEM, "18446744073709551615 bytes");
    expect_usable();
}
END_TEST

static const gpushim_config bad_configs[] = {
    {.grid = {1}, .block = {1025}},       {.grid = {1}, .block = {1, 1, 65}},
    {.grid = {1}, .block = {32, 33}},     {.grid = {1, 65536}},
    {.grid = {(size_t)1 << 31}},          {.grid = {1}, .threads = {1}},
    {.grid = {1}, .shared_bytes = 49153}, {.grid = {1}, .shared_bytes = (size_t)1 << 32},
};

enum { BAD_CALLS = 7 };

static gpushim_status bad_call(int which, gpushim_device *on)
{
    gpushim_stream *queue = gpushim_default_stream(on);
    char host[101] = "", *memory = gpushim_alloc(on, 100);
    switch (which) {
    case 0:
        return gpushim_launch(nothing, NULL, &one_thread);
    case 1:
        return gpushim_copy(queue, memory, host, 101);
    case 2:
        return gpushim_copy(queue, host, memory + 1, 100);
    case 3:
        return gpushim_fill(queue, memory + 100, 0, 1);
    case 4:
        return gpushim_copy(queue, memory, memory + 1, 2);
    case 5:
        return gpushim_free(on, memory + 8);
    case 6:
        OK(gpushim_free(on, memory));
        return gpushim_free(on, memory);
    default:
        return gpushim_launch(nothing, queue, &bad_configs[which - BAD_CALLS]);
    }
}

static char *message_without_address(void)
{
    char *message = strdup(gpushim_error_message()), *address = strstr(message, "0x");
    if (address) {
        const char *rest = address + strspn(address, "x0123456789abcdef");
        memmove(address, rest, strlen(rest) + 1);
    }
    return message;
}

START_TEST(bad_input_is_refused_as_on_the_emulator)
{
    gpushim_device *emu = gpushim_open(&(gpushim_options){.backend = "emu"});
    ck_assert_int_eq(bad_call(_i, emu), GPUSHIM_ERR_INVALID);
    char *want = message_without_address();
    OK(gpushim_close(emu));

    ck_assert_int_eq(bad_call(_i, device), GPUSHIM_ERR_INVALID);
    char *got = message_without_address();
    ck_assert_str_eq(got, want);
    free(got);
    free(want);
    expect_usable();
}
END_TEST

/* ---- Threads --------------------------------------------------------------------------------- */

enum { THREADS = 8, ROUNDS = 25 };
static pthread_barrier_t start;
static atomic_int wrong_rounds;

static void *work(void *unused)
{
    gpushim_stream *own = gpushim_stream_create(device);
    pthread_barrier_wait(&start);
    for (int round = 0; round < ROUNDS; round++) {
        int got = -1, *value = gpushim_alloc(device, sizeof *value);
        wrong_rounds += gpushim_fill(own, value, 0, sizeof *value) ||
                        gpushim_launch(add, own, &one_thread, value, round, 1) ||
                        gpushim_launch(nothing, own, &one_thread) ||
                        gpushim_copy(own, &got, value, sizeof got) || got != round ||
                        gpushim_free(device, value) || standin_depth() != 0;
    }
    return unused;
}

START_TEST(threads_share_a_device_and_one_load)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, work, NULL), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    ck_assert_int_eq(wrong_rounds, 0);
    ck_assert_uint_eq(standin.loads, 1);
}
END_TEST

void add_work_tests(Suite *suite)
{
    TCase *tests = gpu_case("work");
    tcase_add_loop_test(tests, data_flows_in_stream_order, 0, 3 * 3);
    tcase_add_test(tests, a_stream_waits_only_for_itself);
    tcase_add_test(tests, free_and_close_wait_for_every_stream);
    tcase_add_loop_test(tests, nothing_empty_reaches_the_driver, 0, COUNT(allocators));
    tcase_add_test(tests, arguments_of_every_size_arrive);
    tcase_add_test(tests, every_axis_arrives);
    tcase_add_test(tests, a_later_launch_makes_three_calls);
    tcase_add_test(tests, static_and_dynamic_shared_memory_add_up);
    tcase_add_test(tests, a_kernels_registers_limit_its_block);
    tcase_add_loop_test(tests, no_memory_names_the_limit, 0, COUNT(allocators));
    tcase_add_loop_test(tests, bad_input_is_refused_as_on_the_emulator, 0,
                        BAD_CALLS + COUNT(bad_configs));
    tcase_add_test(tests, threads_share_a_device_and_one_load);
    suite_add_tcase(suite, tests);
}
