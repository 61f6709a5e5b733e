/* Finding a driver, choosing a back end, and living beside a program's own CUDA calls. */
#include "suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void expect_auto(const char *backend)
{
    gpushim_device *chosen = gpushim_open(NULL);
    ck_assert_msg(chosen, "%s", gpushim_error_message());
    ck_assert_str_eq(gpushim_backend_name(chosen), backend);
    OK(gpushim_close(chosen));
}

static const struct {
    const char *call;
    unsigned result;
    const char *cause, *detail;
} bad_starts[] = {
    {"cuInit", 34, "stub", "CUDA_ERROR_STUB_LIBRARY, 34"},
    {"cuInit", 100, "no GPU", "CUDA_ERROR_NO_DEVICE, 100"},
    {"cuInit", 803, "kernel module", "803"},
    {"cuInit", 804, "kernel module", "804"},
    {"cuInit", 2, "cannot start", "CUDA_ERROR_OUT_OF_MEMORY, 2"},
    {"cuInit", 999, "cannot start", "CUDA_ERROR_UNKNOWN, 999"},
    {"cuInit", 12345, "cannot start", "12345"},
    {"cuDeviceGetCount", 999, "cuDeviceGetCount", "999"},
    {"cuDevicePrimaryCtxRetain", 46, "Stand-in 0 (sm_90)", "CUDA_ERROR_DEVICE_UNAVAILABLE"},
};

START_TEST(a_driver_that_cannot_start_is_unavailable)
{
    struct standin_failure failure = {bad_starts[_i].call, 1, bad_starts[_i].result};
    standin.fail = failure;
    expect_auto("emu");
    ck_assert_int_eq(gpushim_last_status(), GPUSHIM_OK);

    standin.fail = failure;
    ck_assert_ptr_null(open_cuda(0));
    FAILED(GPUSHIM_ERR_UNAVAILABLE, bad_starts[_i].cause, bad_starts[_i].detail);
    expect_auto("cuda");
}
END_TEST

START_TEST(an_old_driver_is_unavailable)
{
    standin.version = 10020;
    ck_assert_ptr_null(open_cuda(0));
    FAILED(GPUSHIM_ERR_UNAVAILABLE, "too old", "10.2", "11.0");
    expect_auto("emu");
}
END_TEST

START_TEST(a_bad_index_is_unavailable)
{
    ck_assert_ptr_null(open_cuda(2));
    FAILED(GPUSHIM_ERR_UNAVAILABLE, "index 2", "are 2");
    standin.device_count = 0;
    ck_assert_ptr_null(open_cuda(0));
    FAILED(GPUSHIM_ERR_UNAVAILABLE, "no GPU");
}
END_TEST

static const struct {
    int required;
    const char *symbol;
} symbols[] = {
#define SYMBOL(required, symbol, parameters) {required, #symbol},
    GPUSHIM__CUDA_CALLS(SYMBOL)};

START_TEST(only_a_required_symbol_is_missed)
{
    char hidden[64];
    snprintf(hidden, sizeof hidden, " %s ", symbols[_i].symbol);
    standin.hidden = hidden;
    if (symbols[_i].required) {
        ck_assert_ptr_null(open_cuda(0));
        FAILED(GPUSHIM_ERR_UNAVAILABLE, "too old", symbols[_i].symbol);
    } else {
        open_gpu();
        ck_assert_ptr_null(gpushim_alloc(device, SIZE_MAX));
        FAILED(GPUSHIM_ERR_NOMEM, "the device");
        standin.fail = (struct standin_failure){"cuStreamCreate", 1, 999};
        ck_assert_ptr_null(gpushim_stream_create(device));
        FAILED(GPUSHIM_ERR_DRIVER, "cuStreamCreate", "999");
        int *value = new_int(10);
        expect_usable();

        /* Without the calls for limits, recursion overflows the stand-in's stack. */
        OK(gpushim_launch(fibonacci, stream, &one_thread, value));
        gpushim_status status = gpushim_close(device);
        device = NULL;
        ck_assert_int_eq(status, strstr(hidden, "Limit") ? GPUSHIM_ERR_FAULT : GPUSHIM_OK);
        standin_reboot();
    }
    standin.hidden = "";
}
END_TEST

START_TEST(auto_leaves_cuda_alone_if_a_kernel_lacks_gpu_code)
{
    static struct custom custom;
    make_custom(&custom, NULL);
    expect_auto("emu");
    ck_assert_uint_eq(standin.calls, 0);
    gpushim__unregister(&custom.kernel);
    expect_auto("cuda");
}
END_TEST

START_TEST(a_forked_child_is_told_that_cuda_is_spoilt)
{
    expect_auto("cuda");
    pid_t child = fork();
    if (child == 0)
        _exit(open_cuda(0) || gpushim_last_status() != GPUSHIM_ERR_UNAVAILABLE ||
              !strstr(gpushim_error_message(), "forked"));
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}
END_TEST

/* With our own device's context, and with another's. */
START_TEST(the_programs_context_stays_current)
{
    const struct gpushim__driver *cu = own_driver();
    cu_context own = own_context(_i), popped;
    cu_address memory;
    ck_assert_uint_eq(cu->cuCtxPushCurrent_v2(own), CUDA_SUCCESS);
    ck_assert_uint_eq(cu->cuMemAlloc_v2(&memory, 64), CUDA_SUCCESS);

    open_gpu();
    expect_usable();
    ck_assert_int_eq(gpushim_launch(misfit, stream, &one_thread, NULL, (struct mislaid){{0}}),
                     GPUSHIM_ERR_INVALID);
    ck_assert_int_eq(standin_depth(), 1);
    OK(gpushim_close(device));
    device = NULL;

    ck_assert_uint_eq(cu->cuMemFree_v2(memory), CUDA_SUCCESS);
    ck_assert_uint_eq(cu->cuCtxPopCurrent_v2(&popped), CUDA_SUCCESS);
    ck_assert_ptr_eq(popped, own);
    release_own_context(_i);
}
END_TEST

/* The second time with a trace. */
START_TEST(the_programs_memory_can_be_used)
{
    char path[64] = "/tmp/gpushim-trace.XXXXXX", trace[8192] = "";
    int file = mkstemp(path);
    unlink(path);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    setenv("GPUSHIM_TRACE", _i ? path : "", 1);

    const struct gpushim__driver *cu = own_driver();
    cu_context own = own_context(0);
    cu_address memory;
    ck_assert_uint_eq(cu->cuCtxPushCurrent_v2(own), CUDA_SUCCESS);
    ck_assert_uint_eq(cu->cuMemAlloc_v2(&memory, sizeof(int)), CUDA_SUCCESS);

    open_gpu();
    int *value = (int *)(uintptr_t)memory;
    OK(gpushim_copy(stream, value, &(int){5}, sizeof *value));
    OK(gpushim_launch(add, stream, &one_thread, value, 1, 1));
    ck_assert_int_eq(read_int(value), 6);
    OK(gpushim_fill(stream, value, 1, sizeof *value));
    ck_assert_int_eq(read_int(value), 0x01010101);

    int two[2] = {0};
    REFUSED(gpushim_fill(stream, value, 0, sizeof two), GPUSHIM_ERR_INVALID, "gpushim_fill");
    REFUSED(gpushim_fill(stream, two, 0, sizeof two), GPUSHIM_ERR_INVALID, "gpushim_fill");
    REFUSED(gpushim_free(device, value), GPUSHIM_ERR_INVALID, "gpushim_free");
    ck_assert_int_ge(read(file, trace, sizeof trace - 1), _i);
    ck_assert(!_i || (strstr(trace, "copy to device") && !strstr(trace, "copy on host")));

    ck_assert_uint_eq(cu->cuMemFree_v2(memory), CUDA_SUCCESS);
    ck_assert_uint_eq(cu->cuCtxPopCurrent_v2(&own), CUDA_SUCCESS);
    release_own_context(0);
}
END_TEST

START_TEST(native_handles_take_the_programs_calls)
{
    const struct gpushim__driver *cu = own_driver();
    open_gpu();
    cu_context own = own_context(0);
    ck_assert_ptr_eq(gpushim_native_context(device), own);

    int *value = new_int(0);
    OK(gpushim_launch(add, stream, &one_thread, value, 0x500, 1));
    ck_assert_uint_eq(cu->cuCtxPushCurrent_v2(own), CUDA_SUCCESS);
    ck_assert_uint_eq(cu->cuMemsetD8Async((uintptr_t)value, 7, 1, gpushim_native_stream(stream)),
                      CUDA_SUCCESS);
    ck_assert_uint_eq(cu->cuCtxPopCurrent_v2(&own), CUDA_SUCCESS);
    ck_assert_int_eq(read_int(value), 0x507);
    release_own_context(0);
}
END_TEST

START_TEST(devices_are_listed_without_a_context)
{
    gpushim_device_info list[2];
    size_t count = 0;
    standin.architecture = 86;
    standin.fail = (struct standin_failure){"cuDevicePrimaryCtxRetain", 1, 999};
    OK(gpushim_list_devices("cuda", list, 2, &count));
    ck_assert_ptr_null(standin.failed_call);
    ck_assert_uint_eq(count, 2);
    ck_assert_str_eq(list[1].name, "Stand-in 1");
    ck_assert_uint_eq(list[1].memory_bytes, standin.memory_bytes);
    ck_assert_uint_eq(list[1].multiprocessors, 132);
    ck_assert_uint_eq(list[1].compute_major * 10 + list[1].compute_minor, 86);
    ck_assert_uint_eq(list[1].max_shared_bytes, (size_t)standin.most_shared);
    ck_assert(list[1].cooperative);

    standin.device_count = 0;
    REFUSED(gpushim_list_devices("cuda", list, 2, &count), GPUSHIM_ERR_UNAVAILABLE, "no GPU");
}
END_TEST

static void ignore(void *user, gpushim_status status)
{
    (void)user;
    (void)status;
}

/* Everything that needs an optional call, as far as the first failure. */
static bool use_every_feature(void)
{
    static char rows[4];
    bool done;
    double milliseconds;
    gpushim_config config = {.grid = {1},
                             .block = {1},
                             .shared_bytes = 50000,
                             .shared_limit = 50000,
                             .stack_bytes = 2048,
                             .cooperative = true};
    gpushim_event *event = gpushim_event_create(device);
    return event && !gpushim_event_record(event, stream) && !gpushim_stream_wait(stream, event) &&
           !gpushim_event_sync(event) && !gpushim_event_query(event, &done) &&
           !gpushim_event_elapsed(event, event, &milliseconds) &&
           !gpushim_stream_query(stream, &done) &&
           !gpushim_set_constant(gpushim_get_kernel(weigh), stream, "weights", 0, rows, 4) &&
           !gpushim_stream_callback(stream, ignore, NULL) &&
           !gpushim_copy_2d(stream, rows, 2, "text", 2, 1, 2) &&
           !gpushim_launch(nothing, stream, &config);
}

static const char *const features[] = {"cuEventCreate",
                                       "cuEventDestroy_v2",
                                       "cuEventRecord",
                                       "cuStreamWaitEvent",
                                       "cuEventSynchronize",
                                       "cuEventQuery",
                                       "cuEventElapsedTime_v2 cuEventElapsedTime",
                                       "cuStreamQuery",
                                       "cuModuleGetGlobal_v2",
                                       "cuStreamAddCallback",
                                       "cuMemcpy2DAsync_v2",
                                       "cuOccupancyMaxActiveBlocksPerMultiprocessor",
                                       "cuFuncSetAttribute",
                                       "cuCtxSetLimit",
                                       "cuLaunchCooperativeKernel"};

START_TEST(a_feature_names_the_call_that_it_lacks)
{
    char hidden[64];
    snprintf(hidden, sizeof hidden, " %s ", features[_i]);
    standin.hidden = hidden;
    open_gpu();
    standin.hidden = "";
    ck_assert(!use_every_feature());
    const char *last = strrchr(features[_i], ' ');
    FAILED(GPUSHIM_ERR_DRIVER, last ? last : features[_i], "lacks");
    expect_usable();
}
END_TEST

START_TEST(a_driver_before_cuda_12_8_has_every_feature)
{
    standin.hidden = " cuEventElapsedTime_v2 cuFuncGetParamInfo ";
    open_gpu();
    ck_assert_msg(use_every_feature(), "%s", gpushim_error_message());
}
END_TEST

/* On the same GPU, and on another. */
START_TEST(a_device_outlives_another)
{
    gpushim_device *other = open_cuda(_i);
    OK(gpushim_launch(nothing, gpushim_default_stream(other), &one_thread));
    open_gpu();
    expect_usable();
    ck_assert_uint_eq(standin.loads, 2);
    OK(gpushim_close(other));
    expect_usable();
}
END_TEST

START_TEST(everything_can_be_released_after_the_driver_has_shut_down)
{
    open_gpu();
    expect_usable();
    gpushim_stream *second = gpushim_stream_create(device);
    int *value = new_int(0);
    ck_assert_ptr_nonnull(gpushim_alloc_pinned(device, 1));

    standin_shut_down();
    REFUSED(gpushim_fill(stream, value, 0, 1), GPUSHIM_ERR_DRIVER, "CUDA_ERROR_DEINITIALIZED");
    OK(gpushim_free(device, value));
    OK(gpushim_stream_destroy(second));
    OK(gpushim_close(device));
    device = NULL;
    standin_reboot();
}
END_TEST

void add_start_tests(Suite *suite)
{
    TCase *tests = strict_case("start");
    tcase_add_loop_test(tests, a_driver_that_cannot_start_is_unavailable, 0, COUNT(bad_starts));
    tcase_add_test(tests, an_old_driver_is_unavailable);
    tcase_add_test(tests, a_bad_index_is_unavailable);
    tcase_add_loop_test(tests, only_a_required_symbol_is_missed, 0, COUNT(symbols));
    tcase_add_test(tests, auto_leaves_cuda_alone_if_a_kernel_lacks_gpu_code);
    tcase_add_test(tests, a_forked_child_is_told_that_cuda_is_spoilt);
    tcase_add_loop_test(tests, the_programs_context_stays_current, 0, 2);
    tcase_add_loop_test(tests, the_programs_memory_can_be_used, 0, 2);
    tcase_add_test(tests, native_handles_take_the_programs_calls);
    tcase_add_test(tests, devices_are_listed_without_a_context);
    tcase_add_loop_test(tests, a_feature_names_the_call_that_it_lacks, 0, COUNT(features));
    tcase_add_test(tests, a_driver_before_cuda_12_8_has_every_feature);
    tcase_add_loop_test(tests, a_device_outlives_another, 0, 2);
    tcase_add_test(tests, everything_can_be_released_after_the_driver_has_shut_down);
    suite_add_tcase(suite, tests);
}
