/* A child's inherited handles are refused, and it can start afresh on the emulator, whatever the
 * parent's other threads were doing. */
#include "stress.h"

#include <cuda_runtime_api.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static gpushim_event *event;
static unsigned *total;

static void expect_refusals(void)
{
    bool done;
    REFUSED(gpushim_launch(count, stream, BLOCKS(1, 1), total), "gpushim_launch", "stream", "fork");
    REFUSED(gpushim_sync(stream), "fork");
    REFUSED(gpushim_event_query(event, &done), "event", "fork");
    REFUSED(gpushim_event_destroy(event), "fork");
    REFUSED(gpushim_free(device, total), "device", "fork");
    REFUSED(gpushim_close(device), "gpushim_close", "fork");
}

static void start_afresh(void)
{
    expect_refusals();
    setenv("GPUSHIM_BACKEND", "emu", 1);
    tour_core(strictly);
    expect_refusals();
}

/* The child leaves by exit, so that the library's handlers and destructors run in it too. */
static void in_child(void (*function)(void))
{
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        function();
        exit(0);
    }
    ck_assert_msg(waitpid(child, &status, 0) == child && status == 0, "wait status %#x", status);
}

static void set_up(void)
{
    open_device();
    event = new_event();
    total = managed(sizeof *total);
}

static void fork_again(void)
{
    start_afresh();
    in_child(start_afresh);
}

START_TEST(the_parents_queued_work_is_done_once_and_by_the_parent)
{
    set_up();
    RUN(count, BLOCKS(1, 1), total);
    hold(stream);
    TRY(gpushim_launch(count, stream, BLOCKS(3, 5), total));
    TRY(gpushim_event_record(event, stream));
    in_child(fork_again);
    release();
    TRY(gpushim_event_sync(event));
    ck_assert_uint_eq(*total, 16);
    close_device();
}
END_TEST

/* ---- While other threads are inside ---------------------------------------------------------- */

static sem_t entered, may_leave;
static _Thread_local bool lingers;

static void linger(void *user, gpushim_log_level level, const char *message)
{
    (void)user, (void)level, (void)message;
    if (!lingers)
        return;
    sem_post(&entered);
    sem_wait(&may_leave);
}

static void *log_a_refusal(void *unused)
{
    lingers = true;
    REFUSED(gpushim_sync(unused), "NULL");
    return NULL;
}

START_TEST(a_thread_may_be_in_the_log_hook)
{
    pthread_t thread;
    sem_init(&entered, 0, 0);
    sem_init(&may_leave, 0, 0);
    setenv("GPUSHIM_LOG", "debug", 1);
    TRY(gpushim_set_log_hook(linger, NULL));
    set_up();
    start_threads(&thread, 1, log_a_refusal);
    sem_wait(&entered);
    in_child(start_afresh);
    sem_post(&may_leave);
    join_threads(&thread, 1);
    close_device();
}
END_TEST

enum { BUSY_THREADS = 7, FORKS = 20 };

static atomic_bool enough;
static atomic_uint begun;
static cudaStream_t cuda_stream;

/* Each keeps to calls that take some of the locks, so as to hold them for much of the time. */
static void keep_busy_once(uintptr_t number)
{
    bool done;
    unsigned flags;
    switch (number) {
    case 0:
        TRY(gpushim_close(gpushim_open(NULL)));
        break;
    case 1:
        REFUSED(gpushim_fill(stream, &done, 0, 1), "not in a live allocation");
        TRY(gpushim_copy_async(stream, total, total, sizeof *total));
        break;
    case 2:
        TRY(gpushim_event_destroy(new_event()));
        break;
    case 3:
        TRY(gpushim_event_record(event, stream));
        TRY(gpushim_event_query(event, &done));
        break;
    case 4:
        RUN(count, BLOCKS(64, 256), total);
        break;
    case 5:
        TRY(made(gpushim_find_kernel("count")));
        break;
    default:
        EXPECT_EACH(i, 1, cudaStreamGetFlags(cuda_stream, &flags), cudaSuccess);
    }
}

static void *keep_busy(void *number)
{
    for (begun++; !enough;)
        keep_busy_once((uintptr_t)number);
    return NULL;
}

/* Its atomics take every one of the mutexes that they share. */
static void start_afresh_without_cuda(void)
{
    start_afresh();
    EXPECT_EACH(i, 1, cudaStreamQuery(cuda_stream), cudaErrorInitializationError);
    open_device();
    unsigned *totals = managed(512);
    for (unsigned i = 0; i < 512 / sizeof *totals; i += 2)
        TRY(gpushim_launch(count, stream, BLOCKS(1, 1), &totals[i]));
    close_device();
}

START_TEST(threads_may_be_anywhere_in_the_library)
{
    pthread_t threads[BUSY_THREADS];
    setenv("GPUSHIM_ATOMICS", "mutex", 1);
    set_up();
    ck_assert(!cudaStreamCreate(&cuda_stream));
    start_threads(threads, BUSY_THREADS, keep_busy);
    while (begun < BUSY_THREADS)
        sched_yield();
    for (int i = 0; i < FORKS; i++)
        in_child(start_afresh_without_cuda);
    enough = true;
    join_threads(threads, BUSY_THREADS);
    close_device();
}
END_TEST

static void take_cuda_tour(void)
{
    tour_runtime(strictly);
}

START_TEST(the_cuda_runtime_works_in_a_child_if_no_device_was_open)
{
    in_child(take_cuda_tour);
    take_cuda_tour();
    in_child(take_cuda_tour);
}
END_TEST

void add_fork_tests(TCase *tcase)
{
    tcase_add_test(tcase, the_parents_queued_work_is_done_once_and_by_the_parent);
    tcase_add_test(tcase, a_thread_may_be_in_the_log_hook);
    tcase_add_test(tcase, threads_may_be_anywhere_in_the_library);
    tcase_add_test(tcase, the_cuda_runtime_works_in_a_child_if_no_device_was_open);
}
