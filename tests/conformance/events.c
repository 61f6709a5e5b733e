/* Events, waits between streams and callbacks. What needs work to start while nobody waits for it
 * is in streams.c. */
#include "conformance.h"

GPUSHIM_KERNEL(trap_if, (int, guilty))
{
    if (guilty)
        gpushim_trap();
}

#if GPUSHIM_HOST
#include <sched.h>

/* Enough for a launch to be still running when the calls after it are made. */
enum { LONG = 200000 };

static unsigned *new_state(void)
{
    return upload(&(unsigned){0}, sizeof(unsigned));
}

static unsigned download(gpushim_stream *on, const unsigned *word)
{
    unsigned value = 0;
    TRY(gpushim_copy(on, &value, word, sizeof value));
    return value;
}

/* ---- Order ----------------------------------------------------------------------------------- */

enum { EVENT_EACH, ONE_EVENT, DESTROYED_AT_ONCE, EVENT_USES };

/* A baton goes round three streams, and only the last is waited for. */
START_TEST(waits_order_work_across_streams)
{
    enum { LEGS = 12 };
    gpushim_stream *streams[] = {stream, new_stream(), new_stream()};
    gpushim_event *event = new_event();
    unsigned want = 0, *state = new_state();
    for (unsigned leg = 0; leg < LEGS; leg++) {
        TRY(gpushim_launch(stir, streams[leg % 3], BLOCKS(1, 1), state, leg, LONG / (leg + 1)));
        TRY(gpushim_event_record(event, streams[leg % 3]));
        TRY(gpushim_stream_wait(streams[(leg + 1) % 3], event));
        if (_i == DESTROYED_AT_ONCE)
            TRY(gpushim_event_destroy(event));
        if (_i != ONE_EVENT)
            event = new_event();
    }
    unsigned got = download(streams[LEGS % 3], state);
    for (unsigned leg = 0; leg < LEGS; leg++)
        want = stirred(want, leg, LONG / (leg + 1));
    ck_assert_uint_eq(got, want);
}
END_TEST

START_TEST(many_streams_may_wait_for_one_event_and_one_for_many)
{
    enum { STREAMS = 20 };
    unsigned got[STREAMS] = {0}, *states = upload(got, sizeof got), *seed = new_state();
    gpushim_event *seeded = new_event(), *finished = new_event();
    TRY(gpushim_launch(stir, stream, BLOCKS(1, 1), seed, 99, LONG));
    TRY(gpushim_event_record(seeded, stream));
    for (unsigned i = 0; i < STREAMS; i++) {
        gpushim_stream *branch = new_stream();
        TRY(gpushim_stream_wait(branch, seeded));
        TRY(gpushim_copy_async(branch, &states[i], seed, sizeof *seed));
        TRY(gpushim_launch(stir, branch, BLOCKS(1, 1), &states[i], i, 1000));
        TRY(gpushim_event_record(finished, branch));
        TRY(gpushim_stream_wait(stream, finished));
    }
    TRY(gpushim_copy(stream, got, states, sizeof got));
    unsigned start = stirred(0, 99, LONG);
    EXPECT_EACH(i, STREAMS, got[i], stirred(start, i, 1000));
}
END_TEST

/* A wait that followed the event to its later place would wait for itself. */
START_TEST(a_wait_is_for_the_point_that_the_event_marked_then)
{
    gpushim_stream *other = new_stream();
    gpushim_event *event = new_event();
    unsigned *state = new_state();
    TRY(gpushim_launch(stir, stream, BLOCKS(1, 1), state, 1, LONG));
    TRY(gpushim_event_record(event, stream));
    TRY(gpushim_stream_wait(other, event));
    TRY(gpushim_launch(stir, other, BLOCKS(1, 1), state, 2, 1));
    TRY(gpushim_event_record(event, other));
    TRY(gpushim_stream_wait(other, event)); /* a stream may wait for its own past */
    unsigned got = download(other, state);
    ck_assert_uint_eq(got, mix(stirred(0, 1, LONG), 2));
}
END_TEST

START_TEST(an_event_that_was_never_recorded_has_passed)
{
    gpushim_event *event = new_event();
    ck_assert(event_is_done(event));
    TRY(gpushim_event_sync(event));
    TRY(gpushim_stream_wait(stream, event));
    expect_usable();
    TRY(gpushim_event_destroy(event));
}
END_TEST

START_TEST(an_event_outlives_the_stream_that_it_was_recorded_on)
{
    gpushim_stream *own = new_stream();
    gpushim_event *event = new_event();
    unsigned *state = new_state();
    TRY(gpushim_launch(stir, own, BLOCKS(1, 1), state, 1, LONG));
    TRY(gpushim_event_record(event, own));
    TRY(gpushim_stream_wait(stream, event));
    TRY(gpushim_stream_destroy(own));
    ck_assert(event_is_done(event));
    TRY(gpushim_event_sync(event));
    TRY(gpushim_stream_wait(stream, event));
    ck_assert_uint_eq(download(stream, state), stirred(0, 1, LONG));
}
END_TEST

/* ---- Waiting on the host --------------------------------------------------------------------- */

enum { EVENT_SYNC, EVENT_QUERY, STREAM_QUERY, WAYS_TO_WAIT };

START_TEST(what_is_said_to_be_done_can_be_seen)
{
    gpushim_event *event = new_event();
    unsigned want = 0, *state = pinned(sizeof *state);
    ck_assert(stream_is_done(stream));
    for (unsigned round = 0; round < 3; round++) {
        TRY(gpushim_launch(stir, stream, BLOCKS(1, 1), state, round, LONG));
        TRY(gpushim_event_record(event, stream));
        if (_i == EVENT_SYNC)
            TRY(gpushim_event_sync(event));
        else
            while (!(_i == EVENT_QUERY ? event_is_done(event) : stream_is_done(stream)))
                sched_yield();
        unsigned got = *state;
        want = stirred(want, round, LONG);
        ck_assert_uint_eq(got, want);
        ck_assert(event_is_done(event));
    }
    ck_assert_int_eq(gpushim_last_status(), GPUSHIM_OK); /* "not yet" is no failure */
}
END_TEST

static double elapsed(gpushim_event *start, gpushim_event *end)
{
    double milliseconds = NAN;
    TRY(gpushim_event_elapsed(start, end, &milliseconds));
    return milliseconds;
}

START_TEST(elapsed_time_follows_the_order_of_the_stream)
{
    gpushim_event *first = new_event(), *second = new_event(), *third = new_event();
    unsigned *state = pinned(sizeof *state);
    TRY(gpushim_event_record(first, stream));
    TRY(gpushim_launch(stir, stream, BLOCKS(1, 1), state, 1, LONG));
    TRY(gpushim_event_record(second, stream));
    TRY(gpushim_launch(stir, stream, BLOCKS(1, 1), state, 1, LONG));
    TRY(gpushim_event_record(third, stream));

    double whole = elapsed(first, third);
    unsigned got = *state; /* that call has waited */
    ck_assert_uint_eq(got, stirred(0, 1, 2 * LONG));
    ck_assert_double_gt(elapsed(first, second), 0);
    ck_assert_double_gt(elapsed(second, third), 0);
    ck_assert_double_gt(whole, elapsed(first, second));
    ck_assert_double_gt(whole, elapsed(second, third));
    ck_assert_double_eq(elapsed(first, third), whole);
    ck_assert_double_eq(elapsed(second, second), 0);
    ck_assert_double_lt(elapsed(third, first), 0);

    gpushim_stream *other = new_stream();
    TRY(gpushim_launch(stir, other, BLOCKS(1, 1), state, 1, LONG));
    TRY(gpushim_event_record(first, other));
    ck_assert_double_gt(elapsed(third, first), 0);
}
END_TEST

/* ---- Callbacks ------------------------------------------------------------------------------- */

struct call {
    unsigned *state; /* pinned; the callback stirs it */
    unsigned input;
    unsigned count;
    gpushim_status status;
};

static void stir_on_host(void *user, gpushim_status status)
{
    struct call *call = user;
    if (status == GPUSHIM_OK)
        *call->state = stirred(*call->state, call->input, 1000);
    call->status = status;
    __atomic_fetch_add(&call->count, 1, __ATOMIC_RELEASE);
}

START_TEST(callbacks_run_once_each_and_in_stream_order)
{
    enum { CALLS = 60 };
    struct call calls[CALLS];
    unsigned want = 0, *state = pinned(sizeof *state);
    for (unsigned i = 0; i < CALLS; i++) {
        calls[i] = (struct call){.state = state, .input = i};
        if (i % 3 > 0)
            TRY(gpushim_launch(stir, stream, BLOCKS(1, 1), state, CALLS + i, 1000));
        TRY(gpushim_stream_callback(stream, stir_on_host, &calls[i]));
    }
    TRY(gpushim_sync(stream));
    unsigned got = *state;
    close_device();

    for (unsigned i = 0; i < CALLS; i++)
        want = stirred(stirred(want, CALLS + i, i % 3 > 0 ? 1000 : 0), i, 1000);
    ck_assert_uint_eq(got, want);
    EXPECT_EACH(i, CALLS, calls[i].count, 1);
    EXPECT_EACH(i, CALLS, calls[i].status, GPUSHIM_OK);
}
END_TEST

START_TEST(destroy_and_close_wait_for_callbacks)
{
    gpushim_stream *own = new_stream();
    struct call call = {.state = pinned(sizeof(unsigned))};
    TRY(gpushim_launch(stir, own, BLOCKS(1, 1), call.state, 1, LONG));
    TRY(gpushim_stream_callback(own, stir_on_host, &call));
    if (_i)
        close_device();
    else
        TRY(gpushim_stream_destroy(own));
    ck_assert_uint_eq(call.count, 1);
    ck_assert_int_eq(call.status, GPUSHIM_OK);
}
END_TEST

/* ---- Faults ---------------------------------------------------------------------------------- */

#define POISONED(call) FAILS(call, GPUSHIM_ERR_FAULT, NULL)

START_TEST(a_callback_behind_a_fault_is_told_of_it)
{
    gpushim_stream *other = new_stream();
    gpushim_event *event = new_event();
    static struct call behind[3], refused;
    silence_log();
    RUN(trap_if, BLOCKS(1, 1), false);

    hold(stream);
    TRY(gpushim_launch(trap_if, stream, BLOCKS(1, 1), true));
    TRY(gpushim_stream_callback(stream, stir_on_host, &behind[0]));
    TRY(gpushim_stream_callback(stream, stir_on_host, &behind[1]));
    TRY(gpushim_event_record(event, stream));
    TRY(gpushim_stream_wait(other, event));
    TRY(gpushim_stream_callback(other, stir_on_host, &behind[2]));
    release();

    POISONED(gpushim_sync(other));
    POISONED(gpushim_stream_callback(stream, stir_on_host, &refused));
    POISONED(gpushim_close(device));
    device = NULL;
    for (unsigned i = 0; !mode.emulated && i < COUNT(behind); i++) /* CUDA does not say when */
        while (!__atomic_load_n(&behind[i].count, __ATOMIC_ACQUIRE))
            sched_yield();
    EXPECT_EACH(i, COUNT(behind), behind[i].count, 1);
    EXPECT_EACH(i, COUNT(behind), behind[i].status, GPUSHIM_ERR_FAULT);
    ck_assert_uint_eq(refused.count, 0);
}
END_TEST

START_TEST(a_fault_surfaces_in_every_way_of_waiting)
{
    gpushim_event *event = new_event();
    bool done = false;
    silence_log();
    RUN(trap_if, BLOCKS(1, 1), false);

    hold(stream);
    TRY(gpushim_launch(trap_if, stream, BLOCKS(1, 1), true));
    TRY(gpushim_event_record(event, stream));
    release();

    gpushim_status status = GPUSHIM_OK;
    if (_i == EVENT_SYNC)
        status = gpushim_event_sync(event);
    while (_i != EVENT_SYNC && status == GPUSHIM_OK && !done)
        status = _i == EVENT_QUERY ? gpushim_event_query(event, &done)
                                   : gpushim_stream_query(stream, &done);
    POISONED(status);

    POISONED(made(gpushim_event_create(device)));
    POISONED(gpushim_event_record(event, stream));
    POISONED(gpushim_event_sync(event));
    POISONED(gpushim_event_query(event, &done));
    POISONED(gpushim_event_elapsed(event, event, &(double){0}));
    POISONED(gpushim_stream_wait(stream, event));
    POISONED(gpushim_stream_query(stream, &done));
    POISONED(gpushim_close(device));
    device = NULL;
}
END_TEST

/* ---- Refusals -------------------------------------------------------------------------------- */

static void expect_event_refused(gpushim_event *bad, const char *what)
{
    gpushim_event *good = new_event();
    double milliseconds = 7;
    bool done = false;
    TRY(gpushim_event_record(good, stream));
    REFUSED(gpushim_event_record(bad, stream), "gpushim_event_record", what);
    REFUSED(gpushim_event_sync(bad), "gpushim_event_sync", what);
    REFUSED(gpushim_event_query(bad, &done), "gpushim_event_query", what);
    REFUSED(gpushim_event_elapsed(bad, good, &milliseconds), "gpushim_event_elapsed", what);
    REFUSED(gpushim_event_elapsed(good, bad, &milliseconds), "gpushim_event_elapsed", what);
    REFUSED(gpushim_stream_wait(stream, bad), "gpushim_stream_wait", "event", what);
    REFUSED(gpushim_event_destroy(bad), "gpushim_event_destroy", what);
    ck_assert(milliseconds == 7 && !done);
    expect_usable();
}

START_TEST(an_event_that_is_not_live_is_refused)
{
    expect_event_refused(NULL, "NULL");
    expect_event_refused((gpushim_event *)stream, address(stream));

    gpushim_event *destroyed = new_event(), *orphan = new_event();
    TRY(gpushim_event_destroy(destroyed));
    expect_event_refused(destroyed, address(destroyed));

    TRY(gpushim_event_record(orphan, stream));
    close_device();
    open_device();
    expect_event_refused(orphan, address(orphan));
}
END_TEST

START_TEST(these_calls_need_their_other_arguments_too)
{
    gpushim_event *event = new_event(), *unrecorded = new_event();
    gpushim_stream *stale = new_stream();
    struct call call = {0};
    double milliseconds = 0;
    bool done = false;
    TRY(gpushim_stream_destroy(stale));
    TRY(gpushim_event_record(event, stream));

    REFUSED(made(gpushim_event_create(NULL)), "device", "NULL");
    REFUSED(gpushim_event_record(event, stale), "stream", address(stale));
    REFUSED(gpushim_stream_wait(stale, event), "stream", address(stale));
    REFUSED(gpushim_stream_query(stale, &done), "stream", address(stale));
    REFUSED(gpushim_stream_callback(stale, stir_on_host, &call), "stream", address(stale));
    REFUSED(gpushim_stream_callback(stream, NULL, &call), "function", "NULL");
    REFUSED(gpushim_stream_query(stream, NULL), "NULL");
    REFUSED(gpushim_event_query(event, NULL), "NULL");
    REFUSED(gpushim_event_elapsed(event, event, NULL), "NULL");
    REFUSED(gpushim_event_elapsed(event, unrecorded, &milliseconds), "recorded");
    REFUSED(gpushim_event_elapsed(unrecorded, event, &milliseconds), "recorded");
    expect_usable();
    ck_assert_uint_eq(call.count, 0);
}
END_TEST

START_TEST(an_event_is_recorded_and_timed_on_its_own_device_only)
{
    gpushim_device *other = gpushim_open(NULL);
    gpushim_event *ours = new_event(), *theirs = gpushim_event_create(other);
    REFUSED(gpushim_event_record(theirs, stream), "device");
    REFUSED(gpushim_event_elapsed(theirs, theirs, &(double){0}), "recorded");

    TRY(gpushim_event_record(ours, stream));
    TRY(gpushim_event_record(theirs, gpushim_default_stream(other)));
    REFUSED(gpushim_event_elapsed(ours, theirs, &(double){0}), "device");
    TRY(gpushim_close(other));
}
END_TEST

void add_event_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, waits_order_work_across_streams, 0, EVENT_USES);
    tcase_add_test(tcase, many_streams_may_wait_for_one_event_and_one_for_many);
    tcase_add_test(tcase, a_wait_is_for_the_point_that_the_event_marked_then);
    tcase_add_test(tcase, an_event_that_was_never_recorded_has_passed);
    tcase_add_test(tcase, an_event_outlives_the_stream_that_it_was_recorded_on);
    tcase_add_loop_test(tcase, what_is_said_to_be_done_can_be_seen, 0, WAYS_TO_WAIT);
    tcase_add_test(tcase, elapsed_time_follows_the_order_of_the_stream);
    tcase_add_test(tcase, callbacks_run_once_each_and_in_stream_order);
    tcase_add_loop_test(tcase, destroy_and_close_wait_for_callbacks, 0, 2);
    tcase_add_test(tcase, a_callback_behind_a_fault_is_told_of_it);
    tcase_add_loop_test(tcase, a_fault_surfaces_in_every_way_of_waiting, 0, WAYS_TO_WAIT);
    tcase_add_test(tcase, an_event_that_is_not_live_is_refused);
    tcase_add_test(tcase, these_calls_need_their_other_arguments_too);
    tcase_add_test(tcase, an_event_is_recorded_and_timed_on_its_own_device_only);
}
#endif
