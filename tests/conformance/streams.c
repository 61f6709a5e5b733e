/* Streams are ordered, asynchronous and independent. No test here reads a clock: a stream is held
 * up by a kernel at a gate or by a callback, and a call that wrongly waits for it never returns. */
#include "conformance.h"

GPUSHIM_KERNEL(stir, (unsigned *, states), (unsigned, input), (unsigned, turns))
{
    states[global_rank()] = stirred(states[global_rank()], input, turns);
}

GPUSHIM_KERNEL(reverse, (const unsigned *, in), (unsigned *, out))
{
    out[global_rank()] = in[gpushim_global_dim().x - 1 - global_rank()] + 1;
}

struct message {
    unsigned word[40];
};

GPUSHIM_KERNEL(deliver, (struct message, message), (unsigned *, out))
{
    out[thread_rank()] = message.word[thread_rank()];
}

GPUSHIM_KERNEL(wait_at_gate, (const volatile unsigned *, gate))
{
    while (!*gate)
        gpushim_yield();
}

#if GPUSHIM_HOST
#include <pthread.h>
#include <sched.h>
#include <string.h>

/* CUDA may wait for running kernels when it allocates or first loads a kernel, so a test does both
 * before it closes the gate. */
static volatile unsigned *close_gate(gpushim_stream *on)
{
    volatile unsigned *gate = pinned(sizeof *gate);
    TRY(gpushim_launch(wait_at_gate, on, BLOCKS(1, 1), gate));
    return gate;
}

START_TEST(work_runs_in_the_order_it_was_queued)
{
    enum { N = 20 * 100, ROUNDS = 25 };
    static unsigned got[N];
    gpushim_stream *own = _i ? new_stream() : stream;
    unsigned *a = upload(got, sizeof got), *b = upload(got, sizeof got);
    unsigned *c = upload(got, sizeof got), want[N];
    TRY(gpushim_fill(own, a, 1, sizeof got));
    for (unsigned round = 0; round < ROUNDS; round++) {
        TRY(gpushim_launch(stir, own, BLOCKS(20, 100), a, round, 1));
        TRY(gpushim_launch(reverse, own, BLOCKS(20, 100), a, b));
        TRY(gpushim_fill(own, b, (int)round, (round + 1) * sizeof *b));
        TRY(gpushim_copy_async(own, c, b, sizeof got));
        TRY(gpushim_copy_async(own, a, c, sizeof got));
    }
    TRY(gpushim_copy(own, got, a, sizeof got));

    memset(want, 1, sizeof want);
    for (unsigned round = 0; round < ROUNDS; round++) {
        unsigned next[N];
        for (unsigned i = 0; i < N; i++)
            next[i] = i <= round ? round * 0x01010101 : mix(want[N - 1 - i], round) + 1;
        memcpy(want, next, sizeof want);
    }
    EXPECT_EACH(i, N, got[i], want[i]);
}
END_TEST

START_TEST(calls_return_before_their_work_is_done)
{
    volatile unsigned *source = pinned(sizeof *source), *result = pinned(2 * sizeof *result);
    unsigned *states = upload((unsigned[2]){0}, 2 * sizeof *states);
    RUN(stir, BLOCKS(1, 1), states, 0, 1);
    TRY(gpushim_fill(stream, states, 0, sizeof *states));

    volatile unsigned *gate = close_gate(stream);
    TRY(gpushim_fill(stream, states, 2, 2 * sizeof *states));
    TRY(gpushim_copy_async(stream, states, (const void *)source, sizeof *states));
    TRY(gpushim_launch(stir, stream, BLOCKS(1, 2), states, 7, 1));
    TRY(gpushim_copy_async(stream, (void *)result, states, 2 * sizeof *states));
    ck_assert(result[0] == 0 && result[1] == 0);
    *source = 5; /* the copy has not read it yet */
    __atomic_store_n(gate, 1, __ATOMIC_RELEASE);

    TRY(gpushim_sync(stream));
    ck_assert_uint_eq(result[0], mix(5, 7));
    ck_assert_uint_eq(result[1], mix(0x02020202, 7));
}
END_TEST

START_TEST(work_starts_without_a_sync)
{
    volatile unsigned *state = pinned(sizeof *state);
    TRY(gpushim_launch(stir, stream, BLOCKS(1, 1), (unsigned *)state, 1, 1));
    while (*state == 0)
        sched_yield();
    ck_assert_uint_eq(*state, mix(0, 1));
}
END_TEST

START_TEST(no_stream_waits_for_another)
{
    gpushim_stream *held = _i == 0 ? stream : new_stream();
    gpushim_stream *other = _i == 1 ? stream : new_stream();
    unsigned *host = pinned(2 * sizeof *host), *word = upload(host, sizeof *word);
    host[0] = 9;

    volatile unsigned *gate = close_gate(held);
    TRY(gpushim_sync(other));
    TRY(gpushim_copy_async(other, word, &host[0], sizeof *word));
    if (mode.emulated) /* a GPU does not promise to start a kernel while another spins */
        TRY(gpushim_launch(stir, other, BLOCKS(1, 1), word, 1, 1));
    TRY(gpushim_copy(other, &host[1], word, sizeof *word));
    ck_assert_uint_eq(host[1], mode.emulated ? mix(9, 1) : 9);
    *gate = 1;
}
END_TEST

START_TEST(arguments_and_config_are_copied_before_the_launch_returns)
{
    enum { LAUNCHES = 20, WORDS = 40 };
    struct message message = {{0}};
    unsigned *out = pinned(LAUNCHES * WORDS * sizeof *out);
    gpushim_config config = {.grid = {1}, .block = {1}};
    RUN(deliver, &config, message, out);

    volatile unsigned *gate = close_gate(stream);
    for (unsigned launch = 0; launch < LAUNCHES; launch++) {
        for (unsigned i = 0; i < WORDS; i++)
            message.word[i] = launch * WORDS + i;
        config.block[0] = 2 * launch + 1;
        TRY(gpushim_launch(deliver, stream, &config, message, &out[launch * WORDS]));
    }
    memset(&message, 0xff, sizeof message);
    memset(&config, 0xff, sizeof config);
    *gate = 1;
    TRY(gpushim_sync(stream));
    EXPECT_EACH(i, LAUNCHES * WORDS, out[i], i % WORDS <= 2 * (i / WORDS) ? i : 0);
}
END_TEST

/* Each launch takes longer to run than to queue. */
START_TEST(a_producer_may_outrun_the_queue)
{
    enum { LAUNCHES = 10000, TURNS = 1000 };
    unsigned want = 0, got, *state = upload(&want, sizeof want);
    for (unsigned i = 0; i < LAUNCHES; i++)
        TRY(gpushim_launch(stir, stream, BLOCKS(1, 1), state, i, TURNS));
    for (unsigned i = 0; i < LAUNCHES; i++)
        want = stirred(want, i, TURNS);
    TRY(gpushim_copy(stream, &got, state, sizeof got));
    ck_assert_uint_eq(got, want);
}
END_TEST

START_TEST(free_and_destroy_wait_for_queued_work)
{
    enum { TURNS = 1000000 };
    gpushim_stream *own = new_stream();
    unsigned *result = pinned(sizeof *result), *state = upload(result, sizeof *state);
    TRY(gpushim_launch(stir, own, BLOCKS(1, 1), state, 1, TURNS));
    TRY(gpushim_copy_async(own, result, state, sizeof *state));
    TRY(_i ? gpushim_free(device, state) : gpushim_stream_destroy(own));
    unsigned got = *result;
    ck_assert_uint_eq(got, stirred(0, 1, TURNS));
}
END_TEST

START_TEST(close_waits_for_queued_work)
{
    enum { TURNS = 1000000 };
    static unsigned result;
    gpushim_stream *own = new_stream();
    unsigned *state = upload(&result, sizeof *state);
    TRY(gpushim_launch(stir, own, BLOCKS(1, 1), state, 1, TURNS));
    TRY(gpushim_copy_async(own, &result, state, sizeof *state));
    close_device();
    unsigned got = result;
    ck_assert_uint_eq(got, stirred(0, 1, TURNS));
}
END_TEST

enum { HOSTS = 8, HOST_LAUNCHES = 100, HOST_WORDS = 3 * 40 };

struct host {
    pthread_t thread;
    gpushim_stream *stream; /* NULL to make its own */
    unsigned number, states[HOST_WORDS];
};

static void *act_as_host(void *argument)
{
    struct host *host = argument;
    gpushim_stream *own = host->stream ? host->stream : new_stream();
    unsigned *states = gpushim_alloc(device, sizeof host->states);
    TRY(made(states));
    TRY(gpushim_fill(own, states, 0, sizeof host->states));
    for (unsigned i = 0; i < HOST_LAUNCHES; i++) {
        TRY(gpushim_launch(stir, own, BLOCKS(3, 40), states, host->number, 1));
        if (i % (host->number + 2) == 0)
            TRY(gpushim_sync(own));
    }
    TRY(gpushim_copy(own, host->states, states, sizeof host->states));
    TRY(gpushim_free(device, states));
    if (!host->stream)
        TRY(gpushim_stream_destroy(own));
    return NULL;
}

START_TEST(host_threads_may_have_a_stream_each_or_share_one)
{
    struct host hosts[HOSTS];
    for (unsigned i = 0; i < HOSTS; i++) {
        hosts[i] = (struct host){.stream = _i ? stream : NULL, .number = i};
        ck_assert_int_eq(pthread_create(&hosts[i].thread, NULL, act_as_host, &hosts[i]), 0);
    }
    for (unsigned i = 0; i < HOSTS; i++)
        ck_assert_int_eq(pthread_join(hosts[i].thread, NULL), 0);
    EXPECT_EACH(i, HOSTS * HOST_WORDS, hosts[i / HOST_WORDS].states[i % HOST_WORDS],
                stirred(0, i / HOST_WORDS, HOST_LAUNCHES));
}
END_TEST

START_TEST(many_streams_may_be_busy_at_once)
{
    enum { STREAMS = 100, ROUNDS = 5 };
    gpushim_stream *streams[STREAMS];
    unsigned *states = pinned(STREAMS * sizeof *states);
    for (unsigned i = 0; i < STREAMS; i++)
        streams[i] = new_stream();
    for (unsigned i = 0; i < STREAMS * ROUNDS; i++)
        TRY(gpushim_launch(stir, streams[i % STREAMS], BLOCKS(1, 1), &states[i % STREAMS],
                           i % STREAMS, 100));
    for (unsigned i = STREAMS; i-- > 0;)
        TRY(gpushim_sync(streams[i]));
    EXPECT_EACH(i, STREAMS, states[i], stirred(0, i, 100 * ROUNDS));
}
END_TEST

START_TEST(two_devices_live_side_by_side)
{
    gpushim_device *first = device;
    gpushim_stream *first_stream = stream;
    ck_assert_ptr_eq(gpushim_default_stream(first), first_stream);
    ck_assert_str_eq(gpushim_backend_name(first), mode.emulated ? "emu" : "cuda");

    open_device();
    ck_assert(device != first && stream != first_stream);
    expect_usable();
    close_device();

    device = first, stream = first_stream;
    expect_usable();
}
END_TEST

/* ---- Events and callbacks, where a stream is held or nobody waits ---------------------------- */

START_TEST(queries_say_not_yet_and_do_not_wait)
{
    gpushim_stream *waiting = new_stream(), *idle = new_stream();
    gpushim_event *before = new_event(), *behind = new_event(), *onward = new_event();
    TRY(gpushim_event_record(before, stream));
    hold(stream);
    TRY(gpushim_event_record(behind, stream));
    TRY(gpushim_stream_wait(waiting, behind));
    TRY(gpushim_event_record(onward, waiting));

    TRY(gpushim_event_sync(before)); /* which does not wait for the rest of its stream */
    ck_assert(event_is_done(before) && stream_is_done(idle));
    ck_assert(!event_is_done(behind) && !stream_is_done(stream));
    ck_assert(!event_is_done(onward) && !stream_is_done(waiting));
    ck_assert_int_eq(gpushim_last_status(), GPUSHIM_OK);
    release();
    TRY(gpushim_sync(waiting));
    ck_assert(event_is_done(behind) && event_is_done(onward) && stream_is_done(waiting));
}
END_TEST

START_TEST(a_queued_wait_stays_when_its_event_is_moved_or_destroyed)
{
    gpushim_stream *waiting = new_stream(), *idle = new_stream();
    gpushim_event *event = new_event();
    unsigned *state = pinned(sizeof *state);
    RUN(stir, BLOCKS(1, 1), state, 0, 0);

    hold(stream);
    TRY(gpushim_launch(stir, stream, BLOCKS(1, 1), state, 1, 1));
    TRY(gpushim_event_record(event, stream));
    TRY(gpushim_stream_wait(waiting, event));
    TRY(gpushim_launch(stir, waiting, BLOCKS(1, 1), state, 2, 1));
    if (_i) {
        TRY(gpushim_event_destroy(event));
    } else {
        TRY(gpushim_event_record(event, idle));
        TRY(gpushim_event_sync(event));
    }
    ck_assert(!stream_is_done(waiting));
    release();
    TRY(gpushim_sync(waiting));
    ck_assert_uint_eq(*state, mix(mix(0, 1), 2));
}
END_TEST

START_TEST(a_wait_is_not_for_a_later_recording)
{
    gpushim_stream *waiting = new_stream();
    gpushim_event *event = new_event();
    if (_i)
        TRY(gpushim_event_record(event, stream));
    hold(stream);
    TRY(gpushim_stream_wait(waiting, event));
    TRY(gpushim_event_record(event, stream));
    TRY(gpushim_sync(waiting));
    ck_assert(!event_is_done(event));
    release();
}
END_TEST

struct caller {
    pthread_t thread;
    bool called;
};

static void note_caller(void *user, gpushim_status status)
{
    struct caller *caller = user;
    caller->thread = pthread_self();
    __atomic_store_n(&caller->called, status == GPUSHIM_OK, __ATOMIC_RELEASE);
}

START_TEST(a_callback_runs_on_another_thread_whether_or_not_this_one_waits)
{
    for (unsigned turn = 0; turn < 50; turn++) {
        struct caller caller = {0};
        TRY(gpushim_stream_callback(stream, note_caller, &caller));
        if (_i)
            TRY(gpushim_sync(stream));
        while (!__atomic_load_n(&caller.called, __ATOMIC_ACQUIRE))
            sched_yield();
        ck_assert(!pthread_equal(caller.thread, pthread_self()));
    }
}
END_TEST

void add_stream_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, work_runs_in_the_order_it_was_queued, 0, 2);
    if (!mode.checked) /* it watches a plain store */
        tcase_add_test(tcase, work_starts_without_a_sync);
    tcase_add_test(tcase, a_producer_may_outrun_the_queue);
    tcase_add_loop_test(tcase, free_and_destroy_wait_for_queued_work, 0, 2);
    tcase_add_test(tcase, close_waits_for_queued_work);
    tcase_add_loop_test(tcase, host_threads_may_have_a_stream_each_or_share_one, 0, 2);
    tcase_add_test(tcase, many_streams_may_be_busy_at_once);
    tcase_add_test(tcase, two_devices_live_side_by_side);
    tcase_add_test(tcase, queries_say_not_yet_and_do_not_wait);
    tcase_add_loop_test(tcase, a_queued_wait_stays_when_its_event_is_moved_or_destroyed, 0, 2);
    tcase_add_loop_test(tcase, a_wait_is_not_for_a_later_recording, 0, 2);
    tcase_add_loop_test(tcase, a_callback_runs_on_another_thread_whether_or_not_this_one_waits, 0,
                        2);
    tcase_add_test(tcase, calls_return_before_their_work_is_done);
    tcase_add_loop_test(tcase, no_stream_waits_for_another, 0, 3);
    tcase_add_test(tcase, arguments_and_config_are_copied_before_the_launch_returns);
}
#endif
