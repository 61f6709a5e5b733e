/* A process that has less than the emulator is told to use: one CPU, or 4 GB of address space. */
#include "stress.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { MB = 1024 * 1024, CALLERS = 16 };

START_TEST(eight_workers_share_one_cpu)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    setenv("GPUSHIM_THREADS", "8", 1);
    open_device();
    for (int round = 0; round < 100; round++)
        swap_twice(stream, BLOCKS(32, 64));

    gpushim_config full = {.block = {32}, .cooperative = true, .passes = 10};
    TRY(gpushim_suggest(gpushim_get_kernel(pass_round), device, 0, &full));
    unsigned blocks = (unsigned)full.grid[0], *items = managed(blocks * sizeof *items);
    ck_assert_uint_ge(blocks, 8);
    for (unsigned i = 0; i < blocks; i++)
        items[i] = i;
    RUN(pass_round, &full, items);
    EXPECT_EACH(i, blocks, items[i], (i + full.passes) % blocks);
    close_device();
}
END_TEST

/* ---- Address space --------------------------------------------------------------------------- */

/* On the thread engine, one such block's stacks take 700 MB, as they do under plain cc. */
#define GREEDY(blocks)                                                                             \
    (&(gpushim_config){.grid = {blocks}, .block = {1024}, .stack_bytes = 512 * 1024})

static const struct {
    int limit;
    const char *workers;
} caps[] = {{RLIMIT_AS, "2"}, {RLIMIT_AS, "8"}, {RLIMIT_AS, "256"}, {RLIMIT_DATA, "8"}};

static void open_capped(int row)
{
    const rlim_t cap = (rlim_t)4096 * MB;
    ck_assert_int_eq(setrlimit((unsigned)caps[row].limit, &(struct rlimit){cap, cap}), 0);
    setenv("GPUSHIM_THREADS", caps[row].workers, 1);
    open_device();
}

START_TEST(full_blocks_run_under_a_cap_and_leave_room_for_the_program)
{
    open_capped(_i);
    swap_twice(stream, GREEDY(512));
    void *own = malloc((size_t)512 * MB);
    ck_assert_ptr_nonnull(own);
    free(own);
    FAILS(made(gpushim_alloc(device, (size_t)4096 * MB)), GPUSHIM_ERR_NOMEM, "4294967296");
    swap_twice(stream, GREEDY(2));
    close_device();
}
END_TEST

START_TEST(the_suggested_cooperative_grid_fits)
{
    open_capped(_i);
    gpushim_config config = {
        .block = {256}, .stack_bytes = GREEDY(1)->stack_bytes, .cooperative = true};
    TRY(gpushim_suggest(gpushim_get_kernel(pass_round), device, 0, &config));
    ck_assert_uint_gt(config.grid[0], 1);
    unsigned *items = managed(config.grid[0] * sizeof *items);
    items[1] = 1;
    RUN(pass_round, &config, items);
    ck_assert_uint_eq(items[0], 1);
    close_device();
}
END_TEST

static void *launch_greedily(void *unused)
{
    (void)unused;
    swap_twice(new_stream(), GREEDY(8));
    return NULL;
}

START_TEST(streams_take_turns_at_the_room_for_stacks)
{
    pthread_t threads[CALLERS];
    open_capped(1);
    start_threads(threads, CALLERS, launch_greedily);
    join_threads(threads, CALLERS);
    close_device();
}
END_TEST

START_TEST(idle_stacks_make_way_for_a_buffer)
{
    open_capped(0);
    swap_twice(stream, GREEDY(64));
    TRY(made(gpushim_alloc(device, (size_t)3500 * MB)));
    swap_twice(stream, BLOCKS(64, 64));
    close_device();
}
END_TEST

void add_confinement_tests(TCase *tcase)
{
    tcase_add_test(tcase, eight_workers_share_one_cpu);
    tcase_add_loop_test(tcase, full_blocks_run_under_a_cap_and_leave_room_for_the_program, 0,
                        COUNT(caps));
    tcase_add_loop_test(tcase, the_suggested_cooperative_grid_fits, 0, COUNT(caps));
    tcase_add_test(tcase, streams_take_turns_at_the_room_for_stacks);
    tcase_add_test(tcase, idle_stacks_make_way_for_a_buffer);
}
