/* Faults in kernels, and a driver that fails each of its calls in turn. */
#include "suite.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static int errors_logged, warnings_logged;

static void count_message(void *user, gpushim_log_level level, const char *message)
{
    (void)user;
    (void)message;
    errors_logged += level == GPUSHIM_LOG_ERROR;
    warnings_logged += level == GPUSHIM_LOG_WARN;
}

static void count_messages(void)
{
    gpushim_set_log_hook(count_message, NULL);
}

/* ---- Faults ---------------------------------------------------------------------------------- */

START_TEST(a_fault_poisons_the_device)
{
    open_gpu();
    int *value = new_int(0);
    OK(gpushim_launch(crash, stream, &one_thread));
    REFUSED(gpushim_sync(stream), GPUSHIM_ERR_FAULT,
            "kernel 'crash', block (0,0,0): thread (0,0,0) trapped at ", "kernels.c:");

    REFUSED(gpushim_launch(nothing, stream, &one_thread), GPUSHIM_ERR_FAULT, "kernel 'crash'");
    REFUSED(gpushim_free(device, value), GPUSHIM_ERR_FAULT, "kernel 'crash'");
    ck_assert_ptr_null(gpushim_alloc(device, 1));
    FAILED(GPUSHIM_ERR_FAULT, "kernel 'crash'");
    close_poisoned();
    ck_assert_int_eq(warnings_logged, 0);

    ck_assert_ptr_null(open_cuda(0));
    FAILED(GPUSHIM_ERR_FAULT, "CUDA_ERROR_LAUNCH_FAILED");
    gpushim_device *other = open_cuda(1);
    OK(gpushim_close(other));
}
END_TEST

static gpushim_status fail_an_assertion(gpushim_stream *on)
{
    gpushim_config config = {.grid = {3, 2}, .block = {4, 2}};
    OK(gpushim_launch(insist, on, &config, 3 * 12 + 10));
    gpushim_launch(nothing, on, &one_thread);
    return gpushim_sync(on);
}

START_TEST(an_assertion_is_worded_as_on_the_emulator)
{
    gpushim_device *emulator = gpushim_open(&(gpushim_options){.backend = "emu"});
    REFUSED(fail_an_assertion(gpushim_default_stream(emulator)), GPUSHIM_ERR_FAULT,
            "kernel 'insist', block (2,1,0): thread (2,1,0)", "gpushim_global_rank() != bad");
    char expected[1024];
    snprintf(expected, sizeof expected, "%s", gpushim_error_message());
    gpushim_close(emulator);

    open_gpu();
    ck_assert_int_eq(fail_an_assertion(stream), GPUSHIM_ERR_FAULT);
    ck_assert_str_eq(gpushim_error_message(), expected);
    close_poisoned();
}
END_TEST

static const gpushim_config two_threads = {.grid = {1}, .block = {2}};

START_TEST(a_function_blames_the_one_kernel_that_fits)
{
    static struct custom elsewhere;
    open_gpu();
    make_custom(&elsewhere, PTX("custom()"));
    OK(launch_custom(&elsewhere));
    OK(gpushim_launch(delegate, stream, &one_thread, 0));
    OK(gpushim_launch(nothing, stream, &two_threads));
    OK(launch_custom(&elsewhere));
    REFUSED(gpushim_sync(stream), GPUSHIM_ERR_FAULT,
            "kernel 'delegate', block (0,0,0): thread (0,0,0) failed an assertion");
    ck_assert_ptr_null(strstr(gpushim_error_message(), "cannot tell"));
    close_poisoned();
}
END_TEST

START_TEST(a_function_blames_every_kernel_that_fits)
{
    open_gpu();
    OK(gpushim_launch(delegate, stream, &two_threads, 1));
    OK(gpushim_launch(delegate, stream, &one_thread, 0));
    OK(gpushim_launch(nothing, stream, &one_thread));
    OK(gpushim_launch(insist, stream, &one_thread, 1));
    REFUSED(gpushim_sync(stream), GPUSHIM_ERR_FAULT,
            "kernel 'insist', 'nothing' or 'delegate', block (0,0,0)",
            "in function 'demand', which cannot tell what called it");
    close_poisoned();
}
END_TEST

enum { SAME_STREAM, OTHER_STREAM, BOTH_STREAMS, WHOLE_DEVICE, LENT_STREAM, WAITS };

START_TEST(a_kernel_that_was_waited_for_is_not_blamed)
{
    open_gpu();
    gpushim_stream *other = gpushim_stream_create(device);
    int *spare = new_int(0);
    if (_i == LENT_STREAM) /* the program may capture it, and launch the kernel again unseen */
        ck_assert_ptr_nonnull(gpushim_native_stream(stream));
    OK(gpushim_launch(nothing, _i == OTHER_STREAM ? other : stream, &one_thread));
    if (_i == BOTH_STREAMS || _i == WHOLE_DEVICE)
        OK(gpushim_launch(nothing, other, &one_thread));
    OK(_i == WHOLE_DEVICE ? gpushim_free(device, spare) : gpushim_sync(stream));

    OK(gpushim_launch(delegate, stream, &one_thread, 0));
    REFUSED(gpushim_sync(stream), GPUSHIM_ERR_FAULT,
            _i == SAME_STREAM || _i == WHOLE_DEVICE ? "kernel 'delegate', block"
                                                    : "kernel 'delegate' or 'nothing', block");
    close_poisoned();
}
END_TEST

START_TEST(a_long_list_of_kernels_says_that_there_are_more)
{
    open_gpu();
    int *value = new_int(1);
    OK(gpushim_launch(delegate, stream, &one_thread, 0));
    OK(gpushim_launch(nothing, stream, &one_thread));
    OK(gpushim_launch(insist, stream, &one_thread, 1));
    OK(gpushim_launch(add, stream, &one_thread, value, 1, 1));
    OK(gpushim_launch(weigh, stream, &one_thread, value, 0));
    OK(gpushim_launch(crash, stream, &one_thread));
    REFUSED(gpushim_sync(stream), GPUSHIM_ERR_FAULT, "'add', 'insist' or 2 more, block");
    close_poisoned();
}
END_TEST

START_TEST(a_wild_access_after_recursion_points_to_the_stack)
{
    open_gpu();
    int *value = new_int(1);
    OK(_i ? gpushim_launch(fibonacci, stream, &one_thread, value)
          : gpushim_launch(nothing, stream, &one_thread));
    standin.fail = (struct standin_failure){"cuStreamSynchronize", 1, CUDA_ERROR_ILLEGAL_ADDRESS};
    REFUSED(gpushim_sync(stream), GPUSHIM_ERR_FAULT, "or one before it");
    bool hinted = strstr(gpushim_error_message(), "32768 bytes of stack, set stack_bytes");
    ck_assert_int_eq(hinted, _i);
    close_poisoned();
}
END_TEST

START_TEST(without_a_report_the_drivers_words_are_given)
{
    standin.hidden = " cuModuleGetGlobal_v2 ";
    open_gpu();
    REFUSED(fail_an_assertion(stream), GPUSHIM_ERR_FAULT, "kernel 'nothing', or one before it",
            "CUDA_ERROR_LAUNCH_FAILED");
    close_poisoned();
}
END_TEST

START_TEST(a_grid_barrier_needs_a_cooperative_launch)
{
    open_gpu();
    OK(gpushim_launch(pass_round, stream, &one_thread, new_int(0)));
    REFUSED(gpushim_sync(stream), GPUSHIM_ERR_FAULT, "kernel 'pass_round'", "the grid barrier at ",
            "the launch is not cooperative");
    close_poisoned();
}
END_TEST

static void keep_status(void *user, gpushim_status status)
{
    *(int *)user = (int)status;
}

START_TEST(callbacks_hear_of_a_fault_before_them)
{
    open_gpu();
    int before = -1, after = -1;
    OK(gpushim_stream_callback(stream, keep_status, &before));
    OK(gpushim_launch(crash, stream, &one_thread));
    OK(gpushim_stream_callback(stream, keep_status, &after));
    close_poisoned();
    ck_assert_int_eq(before, GPUSHIM_OK);
    ck_assert_int_eq(after, GPUSHIM_ERR_FAULT);
}
END_TEST

static const unsigned sticky[] = {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};

START_TEST(every_sticky_result_is_a_fault)
{
    open_gpu();
    expect_usable();
    char number[16];
    snprintf(number, sizeof number, ", %u)", sticky[_i]);
    standin.fail = (struct standin_failure){"cuLaunchKernel", 1, sticky[_i]};
    REFUSED(gpushim_launch(nothing, stream, &one_thread), GPUSHIM_ERR_FAULT, "kernel 'add'",
            number);
    close_poisoned();
    ck_assert_int_eq(errors_logged, 1);
}
END_TEST

static const struct {
    unsigned result;
    gpushim_status status;
} passing[] = {{1, GPUSHIM_ERR_DRIVER},
               {2, GPUSHIM_ERR_NOMEM},
               {701, GPUSHIM_ERR_INVALID},
               {720, GPUSHIM_ERR_INVALID}};

START_TEST(other_results_leave_the_device_usable)
{
    open_gpu();
    standin.fail = (struct standin_failure){"cuLaunchKernel", 1, passing[_i].result};
    REFUSED(gpushim_launch(nothing, stream, &one_thread), passing[_i].status, "'nothing'",
            "cuLaunchKernel");
    expect_usable();
}
END_TEST

/* ---- Every call in turn ---------------------------------------------------------------------- */

/* A tour of the back end. A step that is refused must change nothing, so it is taken again. */
struct tour {
    gpushim_stream *own;
    gpushim_event *event;
    gpushim_module *module;
    gpushim_kernel *kernel;
    gpushim_graph *graph;
    int *memory[3], got, called;
    bool traced, recording, failed_before_release;
};

enum { FIRST_RELEASE = 33, STEPS = 37 };

static gpushim_status made(const void *object)
{
    return object ? GPUSHIM_OK : gpushim_last_status();
}

/* A launch that is refused leaves the recording open, and so does an end that lacks memory. */
static gpushim_status record(struct tour *tour, const gpushim_config *cooperative)
{
    char *memory = (char *)tour->memory[1];
    if (!tour->recording) {
        if (gpushim_graph_begin(tour->own) != GPUSHIM_OK)
            return gpushim_last_status();
        tour->recording = true;
        OK(gpushim_fill(tour->own, memory, 0, 1));
        OK(gpushim_copy_async(tour->own, memory + 1, memory, 1));
    }
    if (gpushim_launch(nothing, tour->own, cooperative) != GPUSHIM_OK)
        return gpushim_last_status();
    gpushim_status status = made(tour->graph = gpushim_graph_end(tour->own));
    tour->recording = status == GPUSHIM_ERR_NOMEM;
    return status;
}

static gpushim_status take_step(struct tour *tour, int step)
{
    static const char ptx[] = ".version 8.0 .target sm_75 .entry loaded() { ret; }";
    int **memory = tour->memory;
    bool done;
    double milliseconds;
    gpushim_device_info info;
    gpushim_config large = {.grid = {1},
                            .block = {1},
                            .shared_bytes = 50000,
                            .shared_limit = 50000,
                            .stack_bytes = 2048,
                            .cooperative = true};
    switch (step) {
    case 0:
        return made(device = open_cuda(0));
    case 1:
        return made(tour->own = gpushim_stream_create(device));
    case 2:
        return made(memory[0] = gpushim_alloc(device, sizeof(int)));
    case 3:
        return made(memory[1] = gpushim_alloc_managed(device, sizeof(int)));
    case 4:
        return made(memory[2] = gpushim_alloc_pinned(device, sizeof(int)));
    case 5:
        return gpushim_fill(tour->own, memory[0], 0, sizeof(int));
    case 6:
        return gpushim_launch(add, tour->own, &one_thread, memory[0], 10, 1);
    case 7:
        return gpushim_launch(fibonacci, tour->own, &one_thread, memory[0]);
    case 8:
        return gpushim_copy_async(tour->own, &tour->got, memory[0], sizeof(int));
    case 9:
        return made(tour->event = gpushim_event_create(device));
    case 10:
        return gpushim_set_constant(gpushim_get_kernel(weigh), tour->own, "weights", 0, &step,
                                    sizeof step);
    case 11:
        return gpushim_launch(nothing, tour->own, &large);
    case 12:
        return gpushim_copy_2d_async(tour->own, memory[2], 2, memory[0], 2, 1, 2);
    case 13:
        return gpushim_stream_callback(tour->own, keep_status, &tour->called);
    case 14:
        return gpushim_event_record(tour->event, tour->own);
    case 15:
        return gpushim_stream_wait(gpushim_default_stream(device), tour->event);
    case 16:
        return gpushim_event_sync(tour->event);
    case 17:
        return gpushim_event_query(tour->event, &done);
    case 18:
        return gpushim_event_elapsed(tour->event, tour->event, &milliseconds);
    case 19:
        return gpushim_stream_query(tour->own, &done);
    case 20:
        return gpushim_describe_device(device, &info);
    case 21:
        return gpushim_copy_async(tour->own, &tour->called, &tour->got, sizeof(int));
    case 22:
        return gpushim_sync(tour->own);
    case 23:
        return record(tour, &large);
    case 24: /* a traced graph is queued in parts, so a failure cannot be taken back */
        return tour->traced ? GPUSHIM_OK : gpushim_graph_launch(tour->graph, tour->own);
    case 25:
    case 26:
    case 27:
        return gpushim_free(device, memory[step - 25]);
    case 28:
        return gpushim_list_devices("cuda", &info, 1, &(size_t){0});
    case 29:
        return gpushim_suggest(gpushim_get_kernel(tiled), device, 0,
                               &(gpushim_config){.block = {32}});
    case 30:
        return made(tour->module = gpushim_module_load(device, ptx, sizeof ptx));
    case 31:
        return made(tour->kernel = gpushim_module_kernel(tour->module, "loaded"));
    case 32:
        return gpushim_launch_array(tour->kernel, tour->own, &one_thread, NULL, 0);
    case FIRST_RELEASE:
        return gpushim_module_unload(tour->module);
    case FIRST_RELEASE + 1:
        return gpushim_event_destroy(tour->event);
    case FIRST_RELEASE + 2:
        return gpushim_graph_destroy(tour->graph);
    default:
        return gpushim_stream_destroy(tour->own);
    }
}

/* Returns whether the device was poisoned before the end. */
static bool take_tour(struct tour *tour, unsigned result)
{
    for (int step = 0; step < STEPS; step++) {
        if (step == FIRST_RELEASE)
            tour->failed_before_release = standin.failed_call;
        gpushim_status status = take_step(tour, step);
        if (status == GPUSHIM_OK)
            continue;
        ck_assert_msg(standin.failed_call, "step %d: %s", step, gpushim_error_message());
        if (status == GPUSHIM_ERR_FAULT && result == CUDA_ERROR_ILLEGAL_ADDRESS) {
            FAILED(status, "an illegal memory access");
            return true;
        }
        char number[16];
        snprintf(number, sizeof number, ", %u)", result);
        FAILED(status, step >= 2 && step <= 4 && strstr(standin.failed_call, "Alloc") &&
                               status == GPUSHIM_ERR_NOMEM
                           ? "out of memory for 4 bytes"
                           : number);
        status = take_step(tour, step);
        ck_assert_msg(status == GPUSHIM_OK, "step %d again, after %s failed: %s", step,
                      standin.failed_call, gpushim_error_message());
    }
    return false;
}

static bool failed(const char *call)
{
    return standin.failed_call && strcmp(standin.failed_call, call) == 0;
}

static const unsigned results[] = {999, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_ILLEGAL_ADDRESS};

/* The last row has a trace, whose own calls fail in silence unless that leaks. */
START_TEST(every_call_can_fail)
{
    const bool traced = _i == COUNT(results);
    const unsigned result = results[traced ? 0 : _i];
    setenv("GPUSHIM_TRACE", traced ? "/dev/null" : "", 1);
    char calls[16384] = " ";
    for (unsigned turn = 1;; turn++) {
        struct tour tour = {.traced = traced};
        standin_reboot();
        standin.fail = (struct standin_failure){NULL, turn, result};
        warnings_logged = errors_logged = 0;

        bool poisoned = take_tour(&tour, result);
        ck_assert_msg(poisoned || tour.got == 55, "after %s failed", standin.failed_call);
        gpushim_status closed = device ? gpushim_close(device) : GPUSHIM_ERR_FAULT;
        device = NULL;
        if (!standin.failed_call)
            break;
        snprintf(calls + strlen(calls), sizeof calls - strlen(calls), "%s ", standin.failed_call);

        /* Only a release that itself fails may leave something behind, and never in silence. */
        bool told = closed != GPUSHIM_OK || warnings_logged > 0 || errors_logged > 0;
        bool was_release = !tour.failed_before_release || (traced && failed("cuEventDestroy_v2")) ||
                           failed("cuGraphDestroy");
        ck_assert_msg(standin.violations == 0, "after %s failed: %s", standin.failed_call,
                      standin.violation);
        ck_assert_int_eq(standin.retains, failed("cuDevicePrimaryCtxRelease_v2"));
        ck_assert_int_eq(standin_depth(), failed("cuCtxPopCurrent_v2"));
        ck_assert_msg(standin.leaks == 0 || closed == GPUSHIM_ERR_FAULT || (told && was_release),
                      "%u leaks after %s failed on turn %u", standin.leaks, standin.failed_call,
                      turn);
    }

    if (traced) /* how often the trace queries its events depends on timing */
        return;

    /* The tour makes every call but those that put a failure into words, and an outdated one. */
#define EXPECT_CALL(required, symbol, parameters)                                                  \
    ck_assert_msg(strstr(calls, " " #symbol " ") || strstr(#symbol, "cuGetError") ||               \
                      strcmp(#symbol, "cuEventElapsedTime") == 0,                                  \
                  #symbol);
    GPUSHIM__CUDA_CALLS(EXPECT_CALL)
}
END_TEST

void add_failure_tests(Suite *suite)
{
    TCase *tests = strict_case("failures");
    tcase_add_checked_fixture(tests, count_messages, NULL);
    tcase_add_test(tests, a_fault_poisons_the_device);
    tcase_add_test(tests, an_assertion_is_worded_as_on_the_emulator);
    tcase_add_test(tests, a_function_blames_the_one_kernel_that_fits);
    tcase_add_test(tests, a_function_blames_every_kernel_that_fits);
    tcase_add_loop_test(tests, a_kernel_that_was_waited_for_is_not_blamed, 0, WAITS);
    tcase_add_test(tests, a_long_list_of_kernels_says_that_there_are_more);
    tcase_add_loop_test(tests, a_wild_access_after_recursion_points_to_the_stack, 0, 2);
    tcase_add_test(tests, without_a_report_the_drivers_words_are_given);
    tcase_add_test(tests, a_grid_barrier_needs_a_cooperative_launch);
    tcase_add_test(tests, callbacks_hear_of_a_fault_before_them);
    tcase_add_loop_test(tests, every_sticky_result_is_a_fault, 0, COUNT(sticky));
    tcase_add_loop_test(tests, other_results_leave_the_device_usable, 0, COUNT(passing));
    tcase_add_loop_test(tests, every_call_can_fail, 0, COUNT(results) + 1);
    suite_add_tcase(suite, tests);
}
