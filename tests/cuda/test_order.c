/* Events, waits, queries, callbacks, rows and constants. The stand-in runs only what is waited for,
 * so work that is out of order shows as a wrong value. */
#include "suite.h"

#include <sched.h>
#include <semaphore.h>

static gpushim_event *recorded(gpushim_device *on, gpushim_stream *after)
{
    gpushim_event *event = gpushim_event_create(on);
    OK(gpushim_event_record(event, after));
    return event;
}

START_TEST(a_wait_is_for_the_point_that_was_marked_then)
{
    gpushim_stream *other = gpushim_stream_create(device);
    int *value = new_int(0);
    OK(gpushim_launch(add, other, &one_thread, value, 1, 1));
    gpushim_event *event = recorded(device, other);
    OK(gpushim_stream_wait(stream, event));

    OK(gpushim_launch(add, other, &one_thread, value, 10, 1));
    OK(gpushim_event_record(event, other));
    OK(gpushim_event_destroy(event));
    ck_assert_int_eq(read_int(value), 1);
}
END_TEST

/* With the other device open, and closed. */
START_TEST(a_wait_may_be_for_another_card)
{
    gpushim_device *other = open_cuda(1);
    gpushim_stream *there = gpushim_default_stream(other);
    int source = 9, relay = 0;
    OK(gpushim_copy_async(there, &relay, &source, sizeof relay));
    OK(gpushim_stream_wait(stream, recorded(other, there)));
    if (_i)
        OK(gpushim_close(other));
    ck_assert_int_eq(read_int(&relay), 9);
    if (!_i)
        OK(gpushim_close(other));
}
END_TEST

static void hold(void *gate, gpushim_status status)
{
    (void)status;
    while (sem_wait(gate) != 0)
        continue;
}

START_TEST(queries_do_not_wait)
{
    sem_t gate;
    sem_init(&gate, 0, 0);
    gpushim_event *start = recorded(device, stream);
    OK(gpushim_stream_callback(stream, hold, &gate));
    gpushim_event *end = recorded(device, stream);
    bool stream_done = true, event_done = true;
    OK(gpushim_stream_query(stream, &stream_done));
    OK(gpushim_event_query(end, &event_done));
    ck_assert(!stream_done && !event_done);
    ck_assert_int_eq(gpushim_last_status(), GPUSHIM_OK);

    sem_post(&gate);
    while (gpushim_event_query(end, &event_done) == GPUSHIM_OK && !event_done)
        sched_yield();
    OK(gpushim_stream_query(stream, &stream_done));
    ck_assert(stream_done && event_done);

    double forwards = 0, backwards = 0;
    OK(gpushim_event_elapsed(start, end, &forwards));
    OK(gpushim_event_elapsed(end, start, &backwards));
    ck_assert(forwards > 0 && backwards < 0);
}
END_TEST

static void double_it(void *value, gpushim_status status)
{
    *(int *)value *= status == GPUSHIM_OK ? 2 : 0;
}

START_TEST(a_callback_runs_in_its_turn)
{
    int *value = gpushim_alloc_pinned(device, sizeof *value);
    *value = 1;
    OK(gpushim_launch(add, stream, &one_thread, value, 2, 1));
    OK(gpushim_stream_callback(stream, double_it, value));
    OK(gpushim_launch(add, stream, &one_thread, value, 1, 1));
    OK(gpushim_event_sync(recorded(device, stream)));
    ck_assert_int_eq(*value, 7);
}
END_TEST

/* The driver takes the first pitch. It refuses the second within a device, and the third always. */
static const size_t pitches[] = {512, 5, (size_t)1 << 31};

START_TEST(rows_are_copied_at_any_pitch)
{
    size_t pitch = pitches[_i];
    char *first = gpushim_alloc(device, pitch + 3), *second = gpushim_alloc(device, 512 + 3);
    char got[] = "........";
    OK(gpushim_copy_2d_async(stream, first, pitch, "abc-def", 4, 3, 2));
    OK(gpushim_copy_2d_async(stream, second, 512, first, pitch, 3, 2));
    OK(gpushim_copy_2d(stream, got, 5, second, 512, 3, 2));
    ck_assert_str_eq(got, "abc..def");
}
END_TEST

/* ---- Constants ------------------------------------------------------------------------------- */

static gpushim_status set_weight(const char *name, size_t offset, const int *value)
{
    return gpushim_set_constant(gpushim_get_kernel(nothing), stream, name, offset, value,
                                sizeof *value);
}

/* On a driver with callbacks, and on one without. */
START_TEST(a_constant_is_read_at_once_and_written_in_turn)
{
    OK(gpushim_close(device));
    standin.hidden = _i ? " cuStreamAddCallback " : "";
    open_gpu();
    int *out = gpushim_alloc_managed(device, 3 * sizeof *out), weight = 0;
    for (int turn = 0; turn < 3; turn++) {
        OK(gpushim_launch(weigh, stream, &one_thread, &out[turn], 3));
        weight += 5;
        OK(set_weight("weights", 3 * sizeof weight, &weight));
    }
    ck_assert_int_eq(out[1] == 5, _i); /* only the second has had to wait */
    OK(gpushim_sync(stream));
    ck_assert(out[0] == 0 && out[1] == 5 && out[2] == 10);
}
END_TEST

START_TEST(a_constant_must_exist_and_have_room)
{
    REFUSED(set_weight("heights", 0, &(int){0}), GPUSHIM_ERR_INVALID, "'heights'");
    REFUSED(set_weight("gpushim_constant_weights", 0, &(int){0}), GPUSHIM_ERR_INVALID, "_weights'");
    REFUSED(set_weight("weights", 13, &(int){0}), GPUSHIM_ERR_INVALID, "'weights'", "13", "16");
    OK(gpushim_set_constant(gpushim_get_kernel(weigh), stream, "weights", 16, "", 0));
}
END_TEST

void add_order_tests(Suite *suite)
{
    TCase *tests = gpu_case("order");
    tcase_add_test(tests, a_wait_is_for_the_point_that_was_marked_then);
    tcase_add_loop_test(tests, a_wait_may_be_for_another_card, 0, 2);
    tcase_add_test(tests, queries_do_not_wait);
    tcase_add_test(tests, a_callback_runs_in_its_turn);
    tcase_add_loop_test(tests, rows_are_copied_at_any_pitch, 0, COUNT(pitches));
    tcase_add_loop_test(tests, a_constant_is_read_at_once_and_written_in_turn, 0, 2);
    tcase_add_test(tests, a_constant_must_exist_and_have_room);
    suite_add_tcase(suite, tests);
}
