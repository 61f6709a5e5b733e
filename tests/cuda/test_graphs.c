/* Recordings as CUDA graphs. The conformance suite tests what they compute; this, how. */
#include "suite.h"

#include <stdio.h>

static gpushim_graph *end_recording(void)
{
    gpushim_graph *graph = gpushim_graph_end(stream);
    ck_assert_msg(graph, "%s", gpushim_error_message());
    return graph;
}

static void run(gpushim_graph *graph)
{
    OK(gpushim_graph_launch(graph, stream));
    OK(gpushim_sync(stream));
}

/* Each row hides one call. The last names none, and so leaves the driver whole. */
static const char *const graph_calls[] = {"cuGraphCreate",
                                          "cuGraphDestroy",
                                          "cuGraphAddKernelNode_v2",
                                          "cuGraphKernelNodeSetAttribute",
                                          "cuGraphAddMemcpyNode",
                                          "cuGraphAddMemsetNode",
                                          "cuGraphInstantiateWithFlags",
                                          "cuGraphLaunch",
                                          "cuGraphExecDestroy",
                                          "cuPointerGetAttributes",
                                          "nothing"};

/* On a driver that lacks any of the calls, they are queued one by one instead. */
START_TEST(kernels_copies_and_fills_are_one_cuda_graph)
{
    char hidden[64];
    snprintf(hidden, sizeof hidden, " %s ", graph_calls[_i]);
    standin.hidden = hidden;
    open_gpu();
    standin.hidden = "";
    int *values = gpushim_alloc(device, 2 * sizeof(int));
    int *pinned = gpushim_alloc_pinned(device, sizeof(int));
    int *managed = gpushim_alloc_managed(device, 2 * sizeof(int));
    OK(gpushim_graph_begin(stream));
    OK(gpushim_fill(stream, values, 1, 2 * sizeof(int)));
    OK(gpushim_copy_async(stream, values, pinned, sizeof(int)));
    OK(gpushim_launch(add, stream, &one_thread, values, 10, 1));
    OK(gpushim_launch(pass_round, stream,
                      &(gpushim_config){.grid = {2}, .block = {1}, .cooperative = true}, values));
    OK(gpushim_copy_async(stream, managed, values, 2 * sizeof(int)));
    OK(gpushim_copy_async(stream, pinned, values + 1, sizeof(int)));
    gpushim_graph *graph = end_recording();

    *pinned = 5;
    run(graph);
    unsigned calls = standin.calls;
    OK(gpushim_graph_launch(graph, stream));
    calls = standin.calls - calls;
    OK(gpushim_sync(stream));
    ck_assert(managed[0] == 0x01010101 && managed[1] == 25 && *pinned == 25);

    bool has_graphs = _i == COUNT(graph_calls) - 1;
    ck_assert_uint_eq(standin.graph_launches, has_graphs ? 2 : 0);
    ck_assert_uint_eq(standin.launches, has_graphs ? 0 : 4);
    ck_assert(!has_graphs || calls == 3); /* push, launch and pop */
}
END_TEST

static void count_call(void *counts, gpushim_status status)
{
    ((int *)counts)[status != GPUSHIM_OK]++;
}

enum { CALLBACK, CONSTANT, PAGEABLE, ON_HOST, ODD_PITCH, OBSTACLES };

START_TEST(what_cannot_be_a_node_goes_between_two_graphs)
{
    open_gpu();
    int *values = gpushim_alloc_managed(device, 8 * sizeof(int));
    int *pinned = gpushim_alloc_pinned(device, 2 * sizeof(int));
    int plain[2] = {0}, seven = 7, *result = plain;
    values[0] = values[1] = 0, pinned[0] = 2;

    OK(gpushim_graph_begin(stream));
    OK(gpushim_launch(add, stream, &one_thread, values, 1, 1));
    if (_i == CALLBACK) {
        OK(gpushim_stream_callback(stream, count_call, plain));
    } else if (_i == CONSTANT) {
        OK(gpushim_set_constant(gpushim_get_kernel(weigh), stream, "weights", 0, &seven, 4));
        OK(gpushim_launch(weigh, stream, &one_thread, result = values + 2, 0));
    } else if (_i == PAGEABLE) {
        OK(gpushim_copy_async(stream, plain, values, sizeof(int)));
    } else if (_i == ON_HOST) {
        OK(gpushim_copy_async(stream, result = pinned + 1, pinned, sizeof(int)));
    } else {
        OK(gpushim_copy_2d_async(stream, result = values + 4, 8, values, 8, 4, 2));
    }
    OK(gpushim_launch(add, stream, &one_thread, values + 1, 1, 1));
    gpushim_graph *graph = end_recording();
    seven = 0;

    run(graph);
    run(graph);
    ck_assert_int_eq(*result, _i == CONSTANT ? 7 : 2);
    ck_assert_int_eq(values[1], 2);
    ck_assert_uint_eq(standin.graph_launches, 4);
    ck_assert_uint_eq(standin.launches, 0);
}
END_TEST

/* The stand-in runs only what is waited for, so the first launch runs only if the second waits. */
START_TEST(a_launch_follows_the_last_and_outlives_its_graph)
{
    open_gpu();
    gpushim_stream *other = gpushim_stream_create(device);
    int *value = gpushim_alloc_managed(device, sizeof *value), counts[2] = {0};
    *value = 0;
    OK(gpushim_graph_begin(stream));
    OK(gpushim_launch(add, stream, &one_thread, value, 1, 1));
    if (_i)
        OK(gpushim_stream_callback(stream, count_call, counts));
    gpushim_graph *graph = end_recording();

    OK(gpushim_graph_launch(graph, stream));
    OK(gpushim_graph_launch(graph, other));
    OK(gpushim_graph_destroy(graph));
    ck_assert_int_eq(*value, 0);
    OK(gpushim_sync(other));
    ck_assert_int_eq(*value, 2);
    ck_assert_int_eq(counts[0], 2 * _i);
}
END_TEST

START_TEST(a_kernel_gets_its_stack_and_shared_memory_first)
{
    open_gpu();
    int *value = new_int(10);
    OK(gpushim_graph_begin(stream));
    OK(gpushim_launch(fibonacci, stream, &one_thread, value));
    OK(gpushim_launch(
        nothing, stream,
        &(gpushim_config){
            .grid = {1}, .block = {1}, .shared_bytes = 50000, .shared_limit = 50000}));
    run(end_recording());
    ck_assert_int_eq(read_int(value), 55);
}
END_TEST

START_TEST(what_would_be_refused_is_refused_when_it_is_recorded)
{
    standin.most_threads = 256;
    standin.hidden = " cuStreamAddCallback cuMemcpy2DAsync_v2 ";
    open_gpu();
    int *value = new_int(0), plain[4];
    OK(gpushim_graph_begin(stream));
    REFUSED(gpushim_launch(nothing, stream, &(gpushim_config){.grid = {1}, .block = {257}}),
            GPUSHIM_ERR_INVALID, "'nothing'", "256");
    REFUSED(gpushim_set_constant(gpushim_get_kernel(weigh), stream, "weights", 13, plain, 4),
            GPUSHIM_ERR_INVALID, "weights", "16");
    REFUSED(gpushim_stream_callback(stream, count_call, plain), GPUSHIM_ERR_DRIVER, "lacks");
    REFUSED(gpushim_copy_2d_async(stream, plain, 8, value, 2, 1, 2), GPUSHIM_ERR_DRIVER, "lacks");
    OK(gpushim_launch(add, stream, &one_thread, value, 3, 1));
    run(end_recording());
    ck_assert_int_eq(read_int(value), 3);
}
END_TEST

START_TEST(a_graph_whose_kernel_has_gone_never_reaches_the_driver)
{
    static struct custom custom;
    open_gpu();
    make_custom(&custom, PTX("custom()"));
    OK(gpushim_graph_begin(stream));
    OK(launch_custom(&custom));
    gpushim_graph *graph = end_recording();
    OK(gpushim_graph_launch(graph, stream));
    gpushim__unregister(&custom.kernel);
    ck_assert_int_eq(standin.modules, 0);
    REFUSED(gpushim_graph_launch(graph, stream), GPUSHIM_ERR_INVALID, "unloaded");
}
END_TEST

/* ---- Faults ---------------------------------------------------------------------------------- */

START_TEST(a_fault_names_its_kernel_and_callbacks_hear_of_it)
{
    open_gpu();
    int counts[2] = {0};
    OK(gpushim_graph_begin(stream));
    OK(gpushim_launch(nothing, stream, &one_thread));
    ck_assert_ptr_nonnull(end_recording()); /* and never launched */

    OK(gpushim_graph_begin(stream));
    OK(gpushim_stream_callback(stream, count_call, counts));
    OK(gpushim_launch(delegate, stream, &one_thread, 0));
    OK(gpushim_launch(nothing, stream, &(gpushim_config){.grid = {2}, .block = {1}}));
    OK(gpushim_stream_callback(stream, count_call, counts));
    gpushim_graph *graph = end_recording();
    OK(gpushim_sync(stream));

    OK(gpushim_graph_launch(graph, stream));
    REFUSED(gpushim_sync(stream), GPUSHIM_ERR_FAULT, "kernel 'delegate', block (0,0,0)");
    close_poisoned();
    ck_assert(counts[0] == 1 && counts[1] == 1);
}
END_TEST

START_TEST(a_launch_that_fails_part_way_poisons_the_device)
{
    open_gpu();
    int counts[2] = {0};
    OK(gpushim_graph_begin(stream));
    OK(gpushim_launch(nothing, stream, &one_thread));
    OK(gpushim_stream_callback(stream, count_call, counts));
    gpushim_graph *graph = end_recording();

    standin.fail = (struct standin_failure){"cuGraphLaunch", 1, CUDA_ERROR_OUT_OF_MEMORY};
    REFUSED(gpushim_graph_launch(graph, stream), GPUSHIM_ERR_NOMEM, "cuGraphLaunch");
    run(graph);
    ck_assert_int_eq(counts[0], 1);

    standin.fail = (struct standin_failure){"cuStreamAddCallback", 1, CUDA_ERROR_OUT_OF_MEMORY};
    REFUSED(gpushim_graph_launch(graph, stream), GPUSHIM_ERR_FAULT, "part of a graph",
            "cuStreamAddCallback");
    close_poisoned();
}
END_TEST

void add_graph_tests(Suite *suite)
{
    TCase *tests = strict_case("graphs");
    tcase_add_loop_test(tests, kernels_copies_and_fills_are_one_cuda_graph, 0, COUNT(graph_calls));
    tcase_add_loop_test(tests, what_cannot_be_a_node_goes_between_two_graphs, 0, OBSTACLES);
    tcase_add_loop_test(tests, a_launch_follows_the_last_and_outlives_its_graph, 0, 2);
    tcase_add_test(tests, a_kernel_gets_its_stack_and_shared_memory_first);
    tcase_add_test(tests, what_would_be_refused_is_refused_when_it_is_recorded);
    tcase_add_test(tests, a_graph_whose_kernel_has_gone_never_reaches_the_driver);
    tcase_add_test(tests, a_fault_names_its_kernel_and_callbacks_hear_of_it);
    tcase_add_test(tests, a_launch_that_fails_part_way_poisons_the_device);
    suite_add_tcase(suite, tests);
}
