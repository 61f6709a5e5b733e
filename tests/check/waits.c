/* Threads that fail to meet, spins that never end, and the waits that look most like those. */
#include <gpushim/kernel.h>

#define ALL 0xffffffffu

GPUSHIM_KERNEL(arms, (int *, out))
{
    unsigned t = gpushim_thread_idx().x;
    if (t < 5) {
        gpushim_sync_threads(); /* two_barriers=barrier-divergence */
        out[t] = 1;
    } else {
        gpushim_sync_threads();
        out[t] = 2;
    }
}

GPUSHIM_FN void meet(void)
{
    gpushim_sync_threads(); /* two_calls=barrier-divergence */
}

GPUSHIM_KERNEL(calls, (int *, out))
{
    unsigned t = gpushim_thread_idx().x;
    if (t < 5) {
        meet();
        out[t] = 1;
    } else {
        out[t] = 2;
        meet();
    }
}

GPUSHIM_KERNEL(masked, (unsigned, mask), (unsigned, lanes), (int, rest_wait), (int *, out))
{
    unsigned t = gpushim_thread_idx().x;
    if (t < lanes)
        /* own_lane=warp-mask, late_lanes=warp-mask */
        out[t] = gpushim_shfl(mask, (int)t + 1, 0);
    if (rest_wait)
        gpushim_sync_threads();
}

GPUSHIM_KERNEL(from_absent, (int *, out))
{
    if (gpushim_thread_idx().x == 0)
        *out = gpushim_shfl(ALL, 1, 5); /* absent_lane=warp-mask */
}

GPUSHIM_KERNEL(await, (int *, flag), (int, count))
{
    if (gpushim_thread_idx().x == 0) {
        gpushim_atomic_add(flag, 1);
        /* too_few=deadlock, silent_host=deadlock */
        while (gpushim_atomic_add(flag, 0) < count) {
        }
    }
    gpushim_sync_threads();
}

GPUSHIM_KERNEL(behind_barrier, (int *, flag))
{
    if (gpushim_thread_idx().x == 0)
        while (*(volatile int *)flag == 0) /* setter_waits=deadlock */
            gpushim_yield();
    gpushim_sync_threads();
    gpushim_atomic_exch(flag, 1);
}

/* One thread works for long, and changes no memory, while the rest wait for it. */
GPUSHIM_KERNEL(slow_setter, (int *, flag), (int, rounds))
{
    if (gpushim_thread_idx().x == 0) {
        for (int i = 0; i < rounds; i++)
            gpushim_atomic_add(flag, 0);
        gpushim_atomic_exch(flag, 1);
    }
    while (gpushim_atomic_add(flag, 0) == 0) {
    }
}

GPUSHIM_KERNEL(bounded_wait, (int *, flag), (int *, out))
{
    gpushim_atomic_add(flag, 1);
    for (int tries = 0; tries < 100000000; tries++)
        if (gpushim_atomic_add(flag, 0) == (int)gpushim_grid_dim().x)
            return;
    gpushim_atomic_exch(out, 1);
}

GPUSHIM_KERNEL(grid_arms, (int *, out))
{
    if (gpushim_thread_idx().x == 0)
        gpushim_sync_grid(); /* part_of_grid=barrier-divergence */
    out[gpushim_global_idx().x] = 1;
}

GPUSHIM_KERNEL(race_at_the_end, (int *, out))
{
    if (gpushim_block_idx().x == gpushim_grid_dim().x - 1)
        *out = (int)gpushim_thread_idx().x;
}

#if GPUSHIM_HOST
#include "scenes.h"

#include <gpushim.h>
#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

enum { N = 64, LONGER_THAN_A_VERDICT_US = 300 * 1000, POLL_US = 50 };

#define SHAPE(blocks, threads) (&(gpushim_config){.grid = {blocks}, .block = {threads}})

struct helper {
    gpushim_stream *stream;
    int *flag;
};

static void *count_in_late(void *argument)
{
    const struct helper *helper = argument;
    usleep(LONGER_THAN_A_VERDICT_US);
    gpushim_launch(await, helper->stream, SHAPE(1, 32), helper->flag, 2);
    return NULL;
}

static void play(const char *scene)
{
    gpushim_device *device = gpushim_open(NULL);
    gpushim_stream *stream = gpushim_default_stream(device), *other = gpushim_stream_create(device);
    int *out = gpushim_alloc(device, N * sizeof *out), got[N] = {0};
    int *flag = gpushim_alloc(device, sizeof *flag), *hosts = gpushim_alloc_pinned(device, 4);
    *hosts = 0;
    gpushim_fill(stream, out, 0, sizeof got);
    gpushim_fill(stream, flag, 0, sizeof *flag);
    gpushim_sync(stream);

    if (SCENE(two_barriers))
        gpushim_launch(arms, stream, SHAPE(1, N), out);
    if (SCENE(two_calls))
        gpushim_launch(calls, stream, SHAPE(1, N), out);
    if (SCENE(own_lane))
        gpushim_launch(masked, stream, SHAPE(1, 32), 0xffffu, 32, 0, out);
    if (SCENE(late_lanes))
        gpushim_launch(masked, stream, SHAPE(1, 32), ALL, 16, 1, out);
    if (SCENE(returned_lanes)) /* returned_lanes=clean */
        gpushim_launch(masked, stream, SHAPE(1, 32), ALL, 16, 0, out);
    if (SCENE(absent_lane))
        gpushim_launch(from_absent, stream, SHAPE(1, 32), out);
    if (SCENE(part_of_grid))
        gpushim_launch(grid_arms, stream,
                       &(gpushim_config){.grid = {2}, .block = {2}, .cooperative = 1}, out);

    if (SCENE(too_few))
        gpushim_launch(await, stream, SHAPE(20, 32), flag, 21);
    if (SCENE(silent_host))
        gpushim_launch(await, stream, SHAPE(1, 32), hosts, 2);
    if (SCENE(asking_host)) { /* asking_host=clean */
        bool done = false;
        gpushim_launch(await, stream, SHAPE(1, 32), flag, 2);
        for (int us = 0; us < LONGER_THAN_A_VERDICT_US; us += POLL_US) {
            MUST(gpushim_stream_query(stream, &done) == GPUSHIM_OK && !done);
            usleep(POLL_US);
        }
        gpushim_launch(await, other, SHAPE(1, 32), flag, 2);
    }
    if (SCENE(setter_waits))
        gpushim_launch(behind_barrier, stream, SHAPE(1, N), flag);
    if (SCENE(later_blocks)) /* later_blocks=clean */
        gpushim_launch(await, stream, SHAPE(50, 32), flag, 50);
    if (SCENE(counted_tries)) /* counted_tries=clean */
        gpushim_launch(bounded_wait, stream, SHAPE(3, 1), flag, out);
    if (SCENE(long_work)) /* long_work=clean */
        gpushim_launch(slow_setter, stream, SHAPE(1, 2), flag, 3000000);
    if (SCENE(slow_host)) { /* slow_host=clean */
        gpushim_launch(await, stream, SHAPE(1, 32), hosts, 2);
        usleep(LONGER_THAN_A_VERDICT_US);
        __atomic_fetch_add(hosts, 1, __ATOMIC_SEQ_CST);
    }
    if (SCENE(other_stream)) { /* other_stream=clean */
        gpushim_launch(await, stream, SHAPE(1, 32), flag, 2);
        usleep(LONGER_THAN_A_VERDICT_US);
        gpushim_launch(await, other, SHAPE(1, 32), flag, 2);
    }
    if (SCENE(left_spinning) || SCENE(left_racing)) {
        if (SCENE(left_racing))
            gpushim_launch(race_at_the_end, stream, SHAPE(200, N), out);
        else
            gpushim_launch(await, stream, SHAPE(1, 32), flag, 2);
        exit(0);
    }
    if (SCENE(slow_thread)) { /* slow_thread=clean */
        pthread_t thread;
        gpushim_launch(await, stream, SHAPE(1, 32), flag, 2);
        MUST(pthread_create(&thread, NULL, count_in_late, &(struct helper){other, flag}) == 0);
        gpushim_sync(stream);
        pthread_join(thread, NULL);
    }

    gpushim_status status = gpushim_copy(stream, got, out, sizeof got);
    printf("%s %d %d\n", gpushim_status_name(status), got[0], got[N - 1]);
    gpushim_free(device, hosts);
    gpushim_free(device, flag);
    gpushim_free(device, out);
    gpushim_close(device);
}
#endif
