/* Waits and callbacks on a device with a single worker, which none of them may keep from kernels.
 */
#include "emu.h"

#include <sched.h>
#include <stdlib.h>

static void open_with_one_worker(void)
{
    setenv("GPUSHIM_THREADS", "1", 1);
    open_device();
}

/* Watches without calling the library, since a caller that waits would run the blocks itself. */
static void watch(const unsigned *count, unsigned want)
{
    while (__atomic_load_n(count, __ATOMIC_ACQUIRE) != want)
        sched_yield();
}

START_TEST(waiting_streams_and_callbacks_hold_no_worker)
{
    enum { WAITING = 50 };
    gpushim_device *other = _i ? gpushim_open(NULL) : device;
    gpushim_stream *held = gpushim_stream_create(other);
    gpushim_event *event = gpushim_event_create(other);
    unsigned *early = managed(sizeof *early), *late = managed(sizeof *late);
    hold(held);
    hold(gpushim_stream_create(other));
    TRY(gpushim_event_record(event, held));
    for (unsigned i = 0; i < WAITING; i++) {
        gpushim_stream *waiting = new_stream();
        TRY(gpushim_stream_wait(waiting, event));
        TRY(gpushim_launch(count_threads, waiting, BLOCKS(2, 3), late));
    }

    TRY(gpushim_launch(count_threads, stream, BLOCKS(4, 5), early));
    watch(early, 4 * 5);
    ck_assert_uint_eq(*late, 0);
    release();
    release();
    watch(late, WAITING * 2 * 3);
    if (_i)
        TRY(gpushim_close(other));
}
END_TEST

GPUSHIM_KERNEL(spin_until_counted, (unsigned *, started), (unsigned *, count))
{
    gpushim_atomic_add(started, 1u);
    while (gpushim_atomic_load(count) == 0)
        gpushim_yield();
}

START_TEST(no_stream_waits_for_a_kernel_that_has_every_worker)
{
    unsigned *started = managed(sizeof *started), *count = managed(sizeof *count);
    TRY(gpushim_launch(spin_until_counted, stream, BLOCKS(1, 1), started, count));
    watch(started, 1);
    REFUSED(gpushim_free(device, started + 1), "not its start"); /* nor does a refusal */
    TRY(gpushim_launch(count_threads, new_stream(), BLOCKS(1, 1), count));
    TRY(gpushim_sync(stream));
    ck_assert_uint_eq(*count, 1);
}
END_TEST

/* Each stream waits for the one before it, so whatever passes the turn on must not recurse. */
START_TEST(a_long_chain_of_waits_unwinds)
{
    enum { LINKS = 2000 };
    gpushim_event *event = new_event();
    gpushim_stream *last = stream;
    unsigned *count = managed(sizeof *count);
    hold(stream);
    for (unsigned i = 0; i < LINKS; i++) {
        TRY(gpushim_event_record(event, last));
        last = new_stream();
        TRY(gpushim_stream_wait(last, event));
    }
    TRY(gpushim_launch(count_threads, last, BLOCKS(1, 7), count));
    ck_assert(!stream_is_done(last));
    release();
    TRY(gpushim_sync(last));
    ck_assert_uint_eq(*count, 7);
}
END_TEST

/* Each of these would wait for the callback that makes it. */
static void call_the_library(void *user, gpushim_status status)
{
    TRY(status);
    REFUSED(gpushim_sync(stream), "gpushim_sync", "callback");
    REFUSED(gpushim_free(device, user), "gpushim_free", "callback");
    REFUSED(gpushim_close(device), "gpushim_close", "callback");
    *(unsigned *)user = 100;
}

START_TEST(a_callback_that_calls_the_library_is_refused_and_does_not_hang)
{
    unsigned *count = managed(sizeof *count);
    TRY(gpushim_stream_callback(stream, call_the_library, count));
    RUN(count_threads, BLOCKS(1, 7), count);
    ck_assert_uint_eq(*count, 107);
    ck_assert_int_eq(gpushim_last_status(), GPUSHIM_OK);
}
END_TEST

void add_wait_tests(TCase *tcase)
{
    tcase_add_checked_fixture(tcase, open_with_one_worker, close_device);
    tcase_add_loop_test(tcase, waiting_streams_and_callbacks_hold_no_worker, 0, 2);
    tcase_add_test(tcase, no_stream_waits_for_a_kernel_that_has_every_worker);
    tcase_add_test(tcase, a_long_chain_of_waits_unwinds);
    tcase_add_test(tcase, a_callback_that_calls_the_library_is_refused_and_does_not_hang);
}
