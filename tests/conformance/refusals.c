/* Bad input gets a status and a message with the offending value and the limit, in the same words
 * on both back ends. It changes nothing, and the device stays usable. */
#include "conformance.h"

#include <pthread.h>
#include <stdlib.h>

static const struct {
    const char *name;
    gpushim_config config;
    const char *value, *limit;
} bad_launches[] = {
    {"too wide a block", {.grid = {1}, .block = {1025}}, "1025", "1024"},
    {"too tall a block", {.grid = {1}, .block = {1, 1025}}, "1025", "1024"},
    {"too deep a block", {.grid = {1}, .block = {1, 1, 65}}, "65", "64"},
    {"too large a block", {.grid = {1}, .block = {33, 16, 2}}, "1056", "1024"},
    {"a block with no width", {.grid = {1}, .block = {0, 4}}, "0", "1"},
    {"a block that is 1 in 32 bits", {.grid = {1}, .block = {0x100000001}}, "4294967297", "1024"},
    {"a block whose size wraps",
     {.grid = {1}, .block = {1ul << 32, 1ul << 32}},
     "4294967296",
     "1024"},
    {"too wide a grid", {.grid = {0x80000000}, .block = {1}}, "2147483648", "2147483647"},
    {"too tall a grid", {.grid = {1, 65536}}, "65536", "65535"},
    {"too deep a grid", {.grid = {1, 1, 65536}}, "65536", "65535"},
    {"a grid that is 1 in 32 bits", {.grid = {0x100000001}}, "4294967297", "2147483647"},
    {"threads that need too tall a grid", {.threads = {1, 524281}}, "524281", "65535"},
    {"threads that wrap when rounded up", {.threads = {SIZE_MAX}}, SIZE_MAX_TEXT, "2147483647"},
    {"both grid and threads", {.grid = {7}, .threads = {99}}, "7", "99"},
    {"too much shared memory", {.grid = {1}, .shared_bytes = 49153}, "49153", "49152"},
    {"shared memory that is 0 in 32 bits",
     {.grid = {1}, .shared_bytes = 1ul << 32},
     "4294967296",
     "49152"},
    {"all the shared memory there is",
     {.grid = {1}, .shared_bytes = SIZE_MAX},
     SIZE_MAX_TEXT,
     "49152"},
};

START_TEST(a_launch_past_cudas_limits_is_refused)
{
    unsigned *count = managed(sizeof *count);
    for (unsigned row = 0; row < COUNT(bad_launches); row++) {
        in_row("%s", bad_launches[row].name);
        REFUSED(gpushim_launch(count_threads, stream, &bad_launches[row].config, count),
                "count_threads", bad_launches[row].value, bad_launches[row].limit);
        expect_usable();
        EXPECT_EACH(i, 1, *count, 0);
    }
    in_row("no config");
    REFUSED(gpushim_launch(count_threads, stream, NULL, count), "config", "NULL");
    expect_usable();
}
END_TEST

static void expect_device_refused(gpushim_device *bad, const char *what)
{
    void *memory = managed(1);
    REFUSED(made(gpushim_backend_name(bad)), "gpushim_backend_name", "device", what);
    REFUSED(made(gpushim_default_stream(bad)), "gpushim_default_stream", "device", what);
    REFUSED(made(gpushim_stream_create(bad)), "gpushim_stream_create", "device", what);
    REFUSED(made(gpushim_alloc(bad, 1)), "gpushim_alloc", "device", what);
    REFUSED(made(gpushim_alloc_managed(bad, 1)), "gpushim_alloc_managed", "device", what);
    REFUSED(made(gpushim_alloc_pinned(bad, 1)), "gpushim_alloc_pinned", "device", what);
    REFUSED(gpushim_free(bad, memory), "gpushim_free", "device", what);
    REFUSED(gpushim_close(bad), "gpushim_close", "device", what);
    TRY(gpushim_free(device, memory));
    expect_usable();
}

static void expect_stream_refused(gpushim_stream *bad, const char *what)
{
    unsigned *word = managed(sizeof *word), one = 1;
    REFUSED(gpushim_sync(bad), "gpushim_sync", "stream", what);
    REFUSED(gpushim_copy(bad, word, &one, sizeof one), "gpushim_copy", "stream", what);
    REFUSED(gpushim_copy_async(bad, word, &one, sizeof one), "gpushim_copy_async", "stream", what);
    REFUSED(gpushim_fill(bad, word, 1, sizeof one), "gpushim_fill", "stream", what);
    REFUSED(gpushim_launch(count_threads, bad, BLOCKS(1, 1), word), "gpushim_launch", "stream",
            what);
    REFUSED(gpushim_stream_destroy(bad), "gpushim_stream_destroy", "stream", what);
    expect_usable();
    ck_assert_uint_eq(*word, 0);
}

START_TEST(a_null_handle_is_refused)
{
    expect_device_refused(NULL, "NULL");
    expect_stream_refused(NULL, "NULL");
}
END_TEST

START_TEST(a_destroyed_stream_is_refused_even_after_another_is_made)
{
    gpushim_stream *stale = gpushim_stream_create(device);
    TRY(gpushim_stream_destroy(stale));
    TRY(made(gpushim_stream_create(device)));
    expect_stream_refused(stale, address(stale));
}
END_TEST

START_TEST(a_closed_device_and_its_streams_are_refused_even_after_another_is_opened)
{
    gpushim_device *stale = device;
    gpushim_stream *born_with = stream, *created = gpushim_stream_create(device);
    close_device();
    open_device();
    expect_device_refused(stale, address(stale));
    expect_stream_refused(born_with, address(born_with));
    expect_stream_refused(created, address(created));
}
END_TEST

START_TEST(a_handle_of_the_wrong_kind_is_refused)
{
    expect_device_refused((gpushim_device *)stream, address(stream));
    expect_stream_refused((gpushim_stream *)device, address(device));
}
END_TEST

START_TEST(the_default_stream_cannot_be_destroyed)
{
    REFUSED(gpushim_stream_destroy(stream), "default stream");
    expect_usable();
}
END_TEST

static void *(*const allocators[])(gpushim_device *, size_t) = {
    gpushim_alloc, gpushim_alloc_managed, gpushim_alloc_pinned};

/* Meanwhile the host allocates as much, as if to take the addresses over. */
START_TEST(memory_that_has_lately_been_freed_is_not_taken_for_the_hosts)
{
    static const size_t sizes[] = {100, 100 * 1000, 40 * 1000 * 1000};
    size_t bytes = sizes[_i];
    char *memory = gpushim_alloc(device, bytes), *other = gpushim_alloc(device, bytes), byte = 0;
    TRY(gpushim_free(device, memory));
    TRY(gpushim_free(device, other));
    char *hosts = mode.emulated ? calloc(bytes, 1) : NULL;
    REFUSED(gpushim_copy(stream, memory, &byte, 1), "destination", "has been freed");
    REFUSED(gpushim_copy(stream, &byte, memory + bytes - 1, 1), "source", "has been freed");
    REFUSED(gpushim_copy_2d_async(stream, memory + 8, 1, &byte, 1, 1, 1), "has been freed");
    REFUSED(gpushim_fill(stream, memory, 0, bytes), "has been freed");
    if (hosts)
        TRY(gpushim_copy(stream, hosts, &byte, 1));
    free(hosts);
    expect_usable();
}
END_TEST

START_TEST(only_the_start_of_a_live_allocation_can_be_freed)
{
    char *memory = allocators[_i](device, 1000), own;
    TRY(made(memory));
    REFUSED(gpushim_free(device, memory + 256), address(memory + 256), "256", "1000");
    REFUSED(gpushim_free(device, &own), address(&own));

    gpushim_device *other = gpushim_open(NULL);
    REFUSED(gpushim_free(other, memory), address(memory), "another device");
    TRY(gpushim_close(other));

    TRY(gpushim_free(device, memory));
    REFUSED(gpushim_free(device, memory), address(memory), "freed already");
    REFUSED(gpushim_fill(stream, memory, 0, 1), address(memory));
    expect_usable();
}
END_TEST

START_TEST(a_copy_or_fill_stops_at_the_size_that_was_asked_for)
{
    static unsigned char own[2000];
    unsigned char *small = allocators[_i](device, 100), *large = upload(own, sizeof own);
    unsigned char *empty = allocators[_i](device, 0);
    TRY(gpushim_fill(stream, small, 7, 100));

    REFUSED(gpushim_copy(stream, small, own, 101), "destination", "101", "100");
    REFUSED(gpushim_copy(stream, own, small, 101), "source", "101", "100");
    REFUSED(gpushim_copy(stream, small, large, 102), "destination", "102", "100");
    REFUSED(gpushim_copy(stream, large, small, 102), "source", "102", "100");
    REFUSED(gpushim_copy_async(stream, small + 60, own, 41), "60", "41", "100");
    REFUSED(gpushim_copy_async(stream, own, small + 100, 1), "source", "100");
    REFUSED(gpushim_copy(stream, small + 1, own, SIZE_MAX), SIZE_MAX_TEXT, "100");
    REFUSED(gpushim_copy(stream, empty, own, 1), "1", "0");
    REFUSED(gpushim_fill(stream, small, 0, 101), "101", "100");
    REFUSED(gpushim_fill(stream, small + 99, 0, 2), "99", "2", "100");
    REFUSED(gpushim_fill(stream, small + 1, 0, SIZE_MAX), SIZE_MAX_TEXT, "100");

    expect_usable();
    EXPECT_EACH(i, sizeof own, own[i], 0);
    TRY(gpushim_copy(stream, own, small, 100));
    EXPECT_EACH(i, 100, own[i], 7);
}
END_TEST

START_TEST(a_copy_or_fill_needs_sound_pointers)
{
    unsigned char own[8] = {0}, *memory = managed(64);
    REFUSED(gpushim_copy(stream, NULL, own, 8), "destination", "NULL");
    REFUSED(gpushim_copy_async(stream, memory, NULL, 8), "source", "NULL");
    REFUSED(gpushim_fill(stream, NULL, 0, 8), "destination", "NULL");
    REFUSED(gpushim_fill(stream, own, 1, 8), address(own));
    REFUSED(gpushim_copy(stream, memory + 5, memory, 32), "overlap", "32", "5");
    expect_usable();
}
END_TEST

START_TEST(no_memory_is_an_error_like_any_other)
{
    FAILS(made(allocators[_i](device, 1ul << 60)), GPUSHIM_ERR_NOMEM, "1152921504606846976");
    FAILS(made(allocators[_i](device, SIZE_MAX)), GPUSHIM_ERR_NOMEM, SIZE_MAX_TEXT);
    FAILS(made(allocators[_i](device, SIZE_MAX - 255)), GPUSHIM_ERR_NOMEM, "18446744073709551360");
    expect_usable();
}
END_TEST

START_TEST(a_bad_open_leaves_other_devices_alone)
{
    FAILS(made(gpushim_open(&(gpushim_options){.index = 4096})), GPUSHIM_ERR_UNAVAILABLE, "4096");
    REFUSED(made(gpushim_open(&(gpushim_options){.index = -1})), "-1", "0");
    REFUSED(made(gpushim_open(&(gpushim_options){.backend = "opencl"})), "opencl", "cuda", "emu");
    setenv("GPUSHIM_ATOMICS", "mutx", 1);
    REFUSED(made(gpushim_open(NULL)), "GPUSHIM_ATOMICS", "mutx", "native", "mutex");
    expect_usable();
}
END_TEST

static void *fail_elsewhere(void *unused)
{
    ck_assert_int_eq(gpushim_last_status(), GPUSHIM_OK);
    ck_assert_str_eq(gpushim_error_message(), "");
    FAILS(made(gpushim_alloc(device, SIZE_MAX)), GPUSHIM_ERR_NOMEM, SIZE_MAX_TEXT);
    return unused;
}

START_TEST(a_failure_belongs_to_its_thread_and_outlasts_successes)
{
    gpushim_status status = gpushim_sync(NULL);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, fail_elsewhere, NULL), 0);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
    expect_usable();
    REFUSED(status, "gpushim_sync", "NULL");
}
END_TEST

START_TEST(every_status_has_its_name)
{
#define EXPECT_NAME(status) ck_assert_str_eq(gpushim_status_name(status), #status)
    EXPECT_NAME(GPUSHIM_OK);
    EXPECT_NAME(GPUSHIM_ERR_INVALID);
    EXPECT_NAME(GPUSHIM_ERR_NOMEM);
    EXPECT_NAME(GPUSHIM_ERR_UNAVAILABLE);
    EXPECT_NAME(GPUSHIM_ERR_NO_CODE);
    EXPECT_NAME(GPUSHIM_ERR_FAULT);
    EXPECT_NAME(GPUSHIM_ERR_DRIVER);
    EXPECT_NAME(GPUSHIM_ERR_COMPILE);
    ck_assert_int_eq(GPUSHIM_OK, 0);
}
END_TEST

void add_refusal_tests(TCase *tcase)
{
    enum { KINDS = COUNT(allocators) };
    tcase_add_test(tcase, a_launch_past_cudas_limits_is_refused);
    tcase_add_test(tcase, a_null_handle_is_refused);
    tcase_add_test(tcase, a_destroyed_stream_is_refused_even_after_another_is_made);
    tcase_add_test(tcase, a_closed_device_and_its_streams_are_refused_even_after_another_is_opened);
    tcase_add_test(tcase, a_handle_of_the_wrong_kind_is_refused);
    tcase_add_test(tcase, the_default_stream_cannot_be_destroyed);
    if (!mode.checked) /* the checker reports it too */
        tcase_add_loop_test(tcase, memory_that_has_lately_been_freed_is_not_taken_for_the_hosts, 0,
                            3);
    tcase_add_loop_test(tcase, only_the_start_of_a_live_allocation_can_be_freed, 0, KINDS);
    tcase_add_loop_test(tcase, a_copy_or_fill_stops_at_the_size_that_was_asked_for, 0, KINDS);
    tcase_add_test(tcase, a_copy_or_fill_needs_sound_pointers);
    tcase_add_loop_test(tcase, no_memory_is_an_error_like_any_other, 0, KINDS);
    tcase_add_test(tcase, a_bad_open_leaves_other_devices_alone);
    tcase_add_test(tcase, a_failure_belongs_to_its_thread_and_outlasts_successes);
    tcase_add_test(tcase, every_status_has_its_name);
}
