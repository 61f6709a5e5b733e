/* The order among streams, their events and their callbacks. */
#include "suite.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

enum kind { LEGACY, PER_THREAD, BLOCKING, NON_BLOCKING };

static cudaStream_t stream_of(enum kind kind)
{
    if (kind == LEGACY || kind == PER_THREAD)
        return kind == LEGACY ? 0 : cudaStreamPerThread;
    return stream_with(kind == BLOCKING ? cudaStreamDefault : cudaStreamNonBlocking);
}

static const struct {
    const char *name;
    enum kind first, second;
    bool ordered;
} pairs[] = {
    {"legacy, then blocking", LEGACY, BLOCKING, true},
    {"blocking, then legacy", BLOCKING, LEGACY, true},
    {"legacy, then per-thread", LEGACY, PER_THREAD, true},
    {"per-thread, then legacy", PER_THREAD, LEGACY, true},
    {"two blocking", BLOCKING, BLOCKING, false},
    {"per-thread, then blocking", PER_THREAD, BLOCKING, false},
    {"legacy, then non-blocking", LEGACY, NON_BLOCKING, false},
    {"non-blocking, then legacy", NON_BLOCKING, LEGACY, false},
};

START_TEST(the_legacy_stream_orders_blocking_ones)
{
    cudaStream_t first = stream_of(pairs[_i].first), second = stream_of(pairs[_i].second);
    char *memory = zeros_in(DEVICE, 2);
    for (char round = 1; round <= 2; round++) {
        hold_up(first);
        OK(cudaMemsetAsync(memory, round, 1, first));
        RETURNS(cudaStreamQuery(second), pairs[_i].ordered ? cudaErrorNotReady : cudaSuccess);
        OK(cudaMemcpyAsync(memory + 1, memory, 1, cudaMemcpyDefault, second));
        if (pairs[_i].ordered) {
            usleep(10 * 1000); /* time to go wrong */
            let_go();
        }
        OK(cudaStreamSynchronize(second));
        ck_assert_msg(memory[1] == round - !pairs[_i].ordered, "%s", pairs[_i].name);
        let_go();
        OK(cudaDeviceSynchronize());
    }
}
END_TEST

static void *sync_legacy(void *unused)
{
    OK(cudaStreamSynchronize(0));
    return unused;
}

START_TEST(a_sync_of_the_legacy_stream_is_not_work)
{
    cudaStream_t stuck = stream_with(0), other = stream_with(0);
    char *memory = zeros_in(DEVICE, 1);
    OK(cudaMemset(memory, 1, 1));
    OK(cudaDeviceSynchronize());
    hold_up(stuck);
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, sync_legacy, NULL) == 0);
    usleep(10 * 1000);
    OK(cudaMemsetAsync(memory, 2, 1, other));
    OK(cudaStreamSynchronize(other));
    let_go();
    EXPECT(pthread_join(thread, NULL) == 0 && *memory == 2);
}
END_TEST

static void *fill_on_own_stream(void *memory)
{
    OK(cudaStreamQuery(cudaStreamPerThread));
    delay(cudaStreamPerThread);
    OK(cudaMemsetAsync(memory, 2, 1, cudaStreamPerThread));
    return NULL;
}

START_TEST(work_outlives_its_stream_and_its_thread)
{
    char *memory = zeros_in(DEVICE, 2), got[2];
    cudaStream_t gone = stream_with(0);
    hold_up(gone);
    hold_up(cudaStreamPerThread);
    OK(cudaMemsetAsync(memory, 1, 1, gone));
    OK(cudaStreamDestroy(gone));
    GIVES(cudaStreamDestroy(gone), cudaErrorInvalidResourceHandle);
    GIVES(cudaMemsetAsync(memory, 1, 1, gone), cudaErrorInvalidResourceHandle);
    GIVES(cudaStreamDestroy(0), cudaErrorInvalidResourceHandle);
    run_on_another_thread(fill_on_own_stream, memory + 1);
    let_go();
    OK(cudaMemcpy(got, memory, 2, cudaMemcpyDeviceToHost));
    EXPECT(got[0] == 1 && got[1] == 2);
}
END_TEST

START_TEST(destroyed_streams_do_not_pile_up)
{
    enum { STREAMS = 10 * 1000, MOST_GROWTH = 8 * STREAMS };
    setenv("GPUSHIM_THREADS", "1", 1);     /* each worker has some of the heap */
    OK(cudaStreamDestroy(stream_with(0))); /* which opens the device */
    size_t before = mallinfo2().uordblks;
    for (int i = 0; i < STREAMS; i++)
        OK(cudaStreamDestroy(stream_with(0)));
    OK(cudaDeviceSynchronize());
    ck_assert_uint_lt(mallinfo2().uordblks, before + MOST_GROWTH);
}
END_TEST

START_TEST(streams_keep_their_flags_and_priorities)
{
    int least, greatest, priority;
    unsigned flags;
    cudaStream_t urgent;
    OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    INVALID(cudaStreamCreateWithFlags(&urgent, 2));
    OK(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, -100));
    OK(cudaStreamGetPriority(urgent, &priority));
    OK(cudaStreamGetFlags(urgent, &flags));
    EXPECT(greatest < least && priority == greatest && flags == cudaStreamNonBlocking);
}
END_TEST

START_TEST(events_follow_cudas_rules)
{
    cudaEvent_t start = event_with(0), end = event_with(cudaEventBlockingSync),
                untimed = event_with(cudaEventDisableTiming);
    cudaStream_t waiter = stream_with(cudaStreamNonBlocking);
    float time = -1;
    OK(cudaEventQuery(start));
    GIVES(cudaEventElapsedTime(&time, start, end), cudaErrorInvalidResourceHandle);
    OK(cudaEventRecord(start, 0));
    OK(cudaEventRecord(untimed, 0));
    GIVES(cudaEventElapsedTime(&time, start, untimed), cudaErrorInvalidResourceHandle);

    hold_up(0);
    delay(0);
    OK(cudaEventRecord(end, 0));
    OK(cudaStreamWaitEvent(waiter, end, 0));
    RETURNS(cudaStreamQuery(waiter), cudaErrorNotReady);
    RETURNS(cudaEventQuery(end), cudaErrorNotReady);
    RETURNS(cudaEventElapsedTime(&time, start, end), cudaErrorNotReady);
    OK(cudaGetLastError());
    let_go();
    while (cudaEventQuery(end) == cudaErrorNotReady)
        sched_yield();
    OK(cudaEventElapsedTime(&time, start, end));
    EXPECT(time >= 19); /* the delay sleeps for no less */
    OK(cudaEventDestroy(end));
    GIVES(cudaEventSynchronize(end), cudaErrorInvalidResourceHandle);
}
END_TEST

static cudaStream_t called_on;

static void try_a_call(cudaStream_t on, cudaError_t status, void *result)
{
    called_on = on;
    *(cudaError_t *)result = status ? status : cudaStreamSynchronize(on);
}

START_TEST(a_callback_may_make_no_call)
{
    cudaStream_t on = stream_with(0);
    cudaError_t result = cudaSuccess;
    INVALID(cudaStreamAddCallback(on, try_a_call, &result, 1));
    OK(cudaStreamAddCallback(on, try_a_call, &result, 0));
    OK(cudaStreamSynchronize(on));
    EXPECT(called_on == on && result == cudaErrorNotPermitted);
}
END_TEST

/* Each value passes through three streams, with only the legacy one to order them. */
static void *relay(void *unused)
{
    for (int sent = 1, got; sent <= 300; sent++) {
        cudaStream_t first = stream_with(0);
        void *memory;
        OK(cudaMallocAsync(&memory, 2 * sizeof sent, first));
        int *cells = memory;
        OK(cudaMemcpyAsync(cells, &sent, sizeof sent, cudaMemcpyDefault, first));
        OK(cudaStreamDestroy(first));
        OK(cudaMemcpy(cells + 1, cells, sizeof sent, cudaMemcpyDefault));
        OK(cudaMemcpyAsync(&got, cells + 1, sizeof got, cudaMemcpyDefault, cudaStreamPerThread));
        OK(cudaFreeAsync(memory, cudaStreamPerThread));
        EXPECT(got == sent);
    }
    return unused;
}

START_TEST(threads_share_the_runtime)
{
    pthread_t threads[4];
    for (unsigned i = 0; i < COUNT(threads); i++)
        EXPECT(pthread_create(&threads[i], NULL, relay, NULL) == 0);
    for (unsigned i = 0; i < COUNT(threads); i++)
        EXPECT(pthread_join(threads[i], NULL) == 0);
    size_t available, total;
    OK(cudaDeviceSynchronize());
    OK(cudaMemGetInfo(&available, &total));
    EXPECT(available == total);
}
END_TEST

void add_stream_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, the_legacy_stream_orders_blocking_ones, 0, COUNT(pairs));
    tcase_add_test(tcase, a_sync_of_the_legacy_stream_is_not_work);
    tcase_add_test(tcase, work_outlives_its_stream_and_its_thread);
    tcase_add_test(tcase, destroyed_streams_do_not_pile_up);
    tcase_add_test(tcase, streams_keep_their_flags_and_priorities);
    tcase_add_test(tcase, events_follow_cudas_rules);
    tcase_add_test(tcase, a_callback_may_make_no_call);
    tcase_add_test(tcase, threads_share_the_runtime);
}
