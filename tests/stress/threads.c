/* Many host threads at once, also where one ends what the others are using. */
#include "stress.h"

#include <cuda_runtime_api.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { THREADS = 16, ROUNDS = 8 };

static void note_call(void *user, gpushim_status status)
{
    TRY(status);
    ++*(unsigned *)user;
}

static void *use_own_stream(void *number)
{
    gpushim_stream *own = new_stream();
    gpushim_event *event = new_event();
    unsigned *total = pinned(sizeof *total), calls = 0, threads = 1 + (unsigned)(uintptr_t)number;
    for (unsigned round = 1; round <= ROUNDS; round++) {
        swap_twice(own, BLOCKS(3, 2 * threads));
        TRY(gpushim_launch(count, own, BLOCKS(5, threads), total));
        TRY(gpushim_stream_callback(own, note_call, &calls));
        TRY(gpushim_event_record(event, own));
        TRY(gpushim_stream_wait(stream, event));
        TRY(gpushim_event_sync(event));
        EXPECT_EACH(i, 2, i ? calls : *total, i ? round : round * 5 * threads);
    }
    TRY(gpushim_event_destroy(event));
    TRY(gpushim_stream_destroy(own));
    return NULL;
}

START_TEST(sixteen_threads_use_a_stream_each)
{
    pthread_t threads[THREADS];
    open_device();
    start_threads(threads, THREADS, use_own_stream);
    join_threads(threads, THREADS);
    close_device();
}
END_TEST

static void *take_tour(void *unused)
{
    (void)unused;
    tour_core(strictly);
    return NULL;
}

START_TEST(sixteen_threads_use_a_device_each)
{
    pthread_t threads[THREADS];
    start_threads(threads, THREADS, take_tour);
    join_threads(threads, THREADS);
}
END_TEST

#define OK(call) EXPECT_EACH(i, 1, call, cudaSuccess)

static void *use_runtime(void *number)
{
    const unsigned own = (unsigned)(uintptr_t)number;
    cudaStream_t on = cudaStreamPerThread;
    if (own % 2)
        OK(cudaStreamCreate(&on));
    for (unsigned round = 0; round < ROUNDS; round++) {
        unsigned sent = own * ROUNDS + round, got = 0;
        void *memory;
        OK(cudaMallocAsync(&memory, sizeof sent, on));
        OK(cudaMemcpyAsync(memory, &sent, sizeof sent, cudaMemcpyDefault, on));
        OK(cudaMemcpy(&got, memory, sizeof got, cudaMemcpyDefault));
        OK(cudaFreeAsync(memory, on));
        EXPECT_EACH(j, 1, got, sent);
    }
    if (own % 2)
        OK(cudaStreamDestroy(on));
    return NULL;
}

START_TEST(sixteen_threads_use_the_cuda_runtime)
{
    pthread_t threads[THREADS];
    start_threads(threads, THREADS, use_runtime);
    join_threads(threads, THREADS);
    OK(cudaDeviceReset());
}
END_TEST

/* ---- Ends that race with calls --------------------------------------------------------------- */

enum { RIVALS = 4, CALLS = 8 };

static struct {
    gpushim_stream *stream;
    gpushim_event *event;
    unsigned *total;
    atomic_uint calls, ended, callbacks_owed;
    bool whole_device;
} race;

static void pay(void *unused, gpushim_status status)
{
    (void)unused;
    TRY(status);
    race.callbacks_owed--;
}

static gpushim_status make_call(unsigned which)
{
    gpushim_stream *extra;
    gpushim_status status;
    switch (which % CALLS) {
    case 0:
        return gpushim_launch(count, race.stream, BLOCKS(2, 2), race.total);
    case 1:
        return gpushim_event_record(race.event, race.stream);
    case 2:
        return gpushim_stream_wait(stream, race.event);
    case 3:
        return gpushim_event_sync(race.event);
    case 4:
        return gpushim_sync(race.stream);
    case 5:
        status = gpushim_stream_callback(race.stream, pay, NULL);
        race.callbacks_owed += status == GPUSHIM_OK;
        return status;
    case 6:
        return gpushim_alloc(device, 1) ? GPUSHIM_OK : gpushim_last_status();
    default:
        extra = gpushim_stream_create(device);
        return extra ? gpushim_stream_destroy(extra) : gpushim_last_status();
    }
}

/* Whether a call came in time. */
static bool won(gpushim_status status)
{
    if (status != GPUSHIM_OK)
        REFUSED(status, "is not a live");
    return status == GPUSHIM_OK;
}

/* The first two end things, and the rest call until they are refused. */
static void *contend(void *number)
{
    unsigned own = (unsigned)(uintptr_t)number;
    if (own >= 2) {
        for (unsigned which = 3 * own; won(make_call(which)); which++) {
            race.calls++;
            sched_yield();
        }
        return NULL;
    }
    while (race.calls < 2 * CALLS)
        sched_yield();
    if (!race.whole_device || own == 1) {
        bool event_ended = won(gpushim_event_destroy(race.event));
        bool stream_ended = won(gpushim_stream_destroy(race.stream));
        race.ended += race.whole_device ? 0u : (unsigned)(event_ended + stream_ended);
    }
    if (race.whole_device)
        race.ended += won(gpushim_close(device));
    return NULL;
}

START_TEST(a_call_that_races_with_an_end_is_done_or_refused)
{
    race.whole_device = _i;
    for (int round = 0; round < 5 * ROUNDS; round++) {
        pthread_t threads[RIVALS];
        open_device();
        race.stream = new_stream();
        race.event = new_event();
        race.total = pinned(sizeof *race.total);
        race.calls = race.ended = 0;
        start_threads(threads, RIVALS, contend);
        join_threads(threads, RIVALS);
        ck_assert_uint_eq(race.ended, race.whole_device ? 1 : 2);
        ck_assert_uint_eq(race.callbacks_owed, 0);
        if (!race.whole_device)
            close_device();
    }
}
END_TEST

void add_thread_tests(TCase *tcase)
{
    tcase_add_test(tcase, sixteen_threads_use_a_stream_each);
    tcase_add_test(tcase, sixteen_threads_use_a_device_each);
    tcase_add_test(tcase, sixteen_threads_use_the_cuda_runtime);
    tcase_add_loop_test(tcase, a_call_that_races_with_an_end_is_done_or_refused, 0, 2);
}
