/* A process that runs for long stays the same size. */
#include "stress.h"

#include <cuda_runtime_api.h>
#include <dirent.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct footprint {
    long heap, resident, files;
};

static struct footprint footprint(void)
{
    struct footprint now = {0};
    struct dirent **names;
    char line[128] = "";
    now.files = scandir("/proc/self/fd", &names, NULL, NULL);
    for (long i = 0; i < now.files; i++)
        free(names[i]);
    free(names);

    FILE *sizes = fopen("/proc/self/statm", "r");
    ck_assert(sizes && fgets(line, sizeof line, sizes));
    fclose(sizes);
    now.resident = strtol(line + strcspn(line, " "), NULL, 10) * sysconf(_SC_PAGESIZE);
    struct mallinfo2 heap = mallinfo2();
    now.heap = (long)(heap.uordblks + heap.hblkhd);
    return now;
}

/* The least that malloc gives, or one page, in each of 9,000 rounds would be over these margins. */
static void expect_flat(void (*round)(void), unsigned rounds)
{
    for (unsigned i = 0; i < rounds / 10; i++)
        round();
    struct footprint before = footprint();
    for (unsigned i = rounds / 10; i < rounds; i++)
        round();
    struct footprint after = footprint();
    ck_assert_int_lt(after.heap - before.heap, 128 * 1024);
    ck_assert_int_lt(after.resident - before.resident, 16 * 1024 * 1024);
    ck_assert_int_eq(after.files, before.files);
}

static unsigned *total;

static void launch_a_thousand(void)
{
    for (int i = 0; i < 1000; i++)
        TRY(gpushim_launch(count, stream, BLOCKS(1, 1), total));
    TRY(gpushim_sync(stream));
}

START_TEST(a_million_launches_leave_nothing)
{
    setenv("GPUSHIM_THREADS", "2", 1);
    open_device();
    total = managed(sizeof *total);
    expect_flat(launch_a_thousand, 1000);
    ck_assert_uint_eq(*total, 1000 * 1000);
    close_device();
}
END_TEST

/* All is left for the close to release. */
static void open_and_close(void)
{
    open_device();
    gpushim_stream *own = new_stream();
    TRY(gpushim_launch(count, own, BLOCKS(1, 1), managed(sizeof(unsigned))));
    TRY(gpushim_event_record(new_event(), own));
    close_device();
}

START_TEST(ten_thousand_devices_leave_nothing)
{
    expect_flat(open_and_close, 10 * 1000);
}
END_TEST

static void use_and_reset(void)
{
    cudaStream_t own;
    cudaEvent_t event;
    void *memory;
    if (cudaStreamCreate(&own) || cudaEventCreate(&event) || cudaMalloc(&memory, 4) ||
        cudaMemsetAsync(memory, 0, 4, 0) || cudaFreeAsync(memory, cudaStreamPerThread) ||
        cudaDeviceReset())
        ck_abort_msg("%s", cudaGetErrorName(cudaGetLastError()));
}

START_TEST(ten_thousand_resets_leave_nothing)
{
    expect_flat(use_and_reset, 10 * 1000);
}
END_TEST

/* ---- A producer that outruns its stream ------------------------------------------------------ */

enum { QUEUE_LENGTH = 4096, PRODUCED = 5 * QUEUE_LENGTH };

static atomic_uint queued;

static void *produce(void *unused)
{
    (void)unused;
    for (; queued < PRODUCED; queued++)
        TRY(gpushim_launch(count, stream, BLOCKS(1, 1), total));
    return NULL;
}

START_TEST(a_producer_is_held_back_by_a_full_queue)
{
    pthread_t producer;
    open_device();
    total = managed(sizeof *total);
    hold(stream);
    start_threads(&producer, 1, produce);
    for (unsigned seen = 0; seen < QUEUE_LENGTH - 1 || seen != queued; usleep(50 * 1000))
        seen = queued;
    ck_assert_uint_eq(queued, QUEUE_LENGTH - 1); /* behind the callback that holds it */

    unsigned *other = managed(sizeof *other);
    gpushim_stream *apart = new_stream();
    TRY(gpushim_launch(count, apart, BLOCKS(1, 1), other));
    TRY(gpushim_sync(apart));
    ck_assert(*other == 1 && *total == 0);

    release();
    join_threads(&producer, 1);
    TRY(gpushim_sync(stream));
    ck_assert_uint_eq(*total, PRODUCED);
    close_device();
}
END_TEST

void add_endurance_tests(TCase *tcase)
{
    tcase_add_test(tcase, a_million_launches_leave_nothing);
    if (!on_cuda()) /* a driver has its own queues */
        tcase_add_test(tcase, a_producer_is_held_back_by_a_full_queue);

    /* Each of these takes seconds, so the engines share them. */
    if (on_cuda() || is_set_to("GPUSHIM_ENGINE", "thread"))
        tcase_add_test(tcase, ten_thousand_devices_leave_nothing);
    else
        tcase_add_test(tcase, ten_thousand_resets_leave_nothing);
}
