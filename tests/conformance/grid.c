/* Cooperative launches, whose blocks are all resident at once and may wait for each other. */
#include "faults.h"

/* Each turn reads what a thread of a distant block wrote in the turn before. A value in a register
 * and one in shared memory have to outlast the barriers. */
GPUSHIM_KERNEL(pass_around, (unsigned, threads), (unsigned, turns), (unsigned *, values))
{
    unsigned *kept = (unsigned *)gpushim_dynamic_shared();
    unsigned i = global_rank(), value = i;
    kept[block_size() - 1 - thread_rank()] = block_rank();
    for (unsigned turn = 0; turn < turns; turn++) {
        values[i] = value;
        gpushim_sync_grid();
        value = mix(value + kept[thread_rank()], values[(i + threads / 2 + turn) % threads]);
        gpushim_sync_grid();
    }
    values[i] = value;
}

/* Blocks take turns from the last to the first, so the first must not keep the last from starting.
 */
GPUSHIM_KERNEL(relay_backwards, (unsigned *, finished), (unsigned *, order))
{
    if (thread_rank() == 0) {
        unsigned before = gpushim_grid_dim().x - 1 - block_rank();
        while (gpushim_atomic_load(finished) != before) {
        }
        order[before] = block_rank();
        gpushim_atomic_add(finished, 1u);
    }
    gpushim_sync_threads();
}

GPUSHIM_FN int is_last_thread(void)
{
    return block_rank() == gpushim_grid_dim().x - 1 && thread_rank() == block_size() - 1;
}

GPUSHIM_KERNEL(trap_between_grid_barriers)
{
    gpushim_sync_grid();
    if (is_last_thread())
        gpushim_trap();
    gpushim_sync_grid();
}

GPUSHIM_KERNEL(trap_while_blocks_spin, (unsigned *, never))
{
    gpushim_sync_grid();
    if (is_last_thread())
        gpushim_trap();
    while (thread_rank() == 0 && gpushim_atomic_load(never) == 0) {
    }
}

/* The last block's threads from `first_absent` on do not come to the second barrier. */
enum { FIRST_BARRIER_LINE = __LINE__ + 3, SECOND_BARRIER_LINE = FIRST_BARRIER_LINE + 3 };
GPUSHIM_KERNEL(leave_early, (unsigned, first_absent))
{
    gpushim_sync_grid();
    if (block_rank() == gpushim_grid_dim().x - 1 && thread_rank() >= first_absent)
        return;
    gpushim_sync_grid();
}

GPUSHIM_KERNEL(block_against_grid, (unsigned, split))
{
    if (block_rank() == gpushim_grid_dim().x - 1 && thread_rank() >= split)
        gpushim_sync_threads();
    else
        gpushim_sync_grid();
}

#if GPUSHIM_HOST
#include <stdio.h>
#include <string.h>

enum { BLOCK = 64, TURNS = 5 };

/* The largest cooperative launch of `kernel` with the block of `config`. */
static gpushim_config filling(gpushim_kernel *kernel, gpushim_config config)
{
    config.grid[0] = 0;
    config.cooperative = true;
    TRY(gpushim_suggest(kernel, device, sizeof(unsigned), &config));
    ck_assert_uint_gt(config.grid[0], 1);
    return config;
}

#define FILLING(kernel) filling(gpushim_get_kernel(kernel), *BLOCKS(0, BLOCK))

static unsigned volume(const size_t extents[3])
{
    return (unsigned)(extents[0] * (extents[1] ? extents[1] : 1) * (extents[2] ? extents[2] : 1));
}

static unsigned threads_of(const gpushim_config *config)
{
    return volume(config->grid) * volume(config->block);
}

static void expect_passed_around(const gpushim_config *config, const unsigned *values)
{
    unsigned threads = threads_of(config), size = volume(config->block);
    unsigned *want = pinned(threads * sizeof *want), *before = pinned(threads * sizeof *before);
    for (unsigned i = 0; i < threads; i++)
        want[i] = i;
    for (unsigned turn = 0; turn < TURNS; turn++) {
        memcpy(before, want, threads * sizeof *want);
        for (unsigned i = 0; i < threads; i++)
            want[i] = mix(before[i] + i / size, before[(i + threads / 2 + turn) % threads]);
    }
    EXPECT_EACH(i, threads, values[i], want[i]);
}

static void run_pass_around(const gpushim_config *config)
{
    unsigned *values = managed(threads_of(config) * sizeof *values);
    RUN(pass_around, config, threads_of(config), TURNS, values);
    expect_passed_around(config, values);
}

START_TEST(a_grid_barrier_orders_all_blocks_of_a_full_device)
{
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = filling(gpushim_get_kernel(pass_around), shaped(shape, 0));
        run_pass_around(&config);
    }
    in_row("a block that was left out");
    gpushim_config config = filling(gpushim_get_kernel(pass_around), (gpushim_config){0});
    run_pass_around(&config);
}
END_TEST

START_TEST(a_cooperative_grid_may_be_smaller_or_lie_along_any_axis)
{
    gpushim_config config = FILLING(pass_around);
    size_t most = config.grid[0];
    for (unsigned axis = 0; axis < 3; axis++) {
        config.grid[0] = config.grid[1] = config.grid[2] = 1;
        config.grid[axis] = axis == 0 ? 1 : most + 1 - axis;
        in_row("%zu blocks along axis %u", config.grid[axis], axis);
        run_pass_around(&config);
    }
}
END_TEST

/* Neither may hold a part of the device while it waits for the other's. */
START_TEST(two_streams_may_each_launch_a_full_grid)
{
    gpushim_config config = FILLING(pass_around);
    unsigned threads = threads_of(&config);
    gpushim_stream *streams[] = {stream, new_stream()};
    unsigned *values[] = {managed(threads * sizeof(unsigned)), managed(threads * sizeof(unsigned))};
    for (unsigned i = 0; i < 10; i++)
        TRY(gpushim_launch(pass_around, streams[i % 2], &config, threads, TURNS, values[i % 2]));
    for (unsigned i = 0; i < 2; i++)
        TRY(gpushim_sync(streams[i]));
    for (unsigned i = 0; i < 2; i++)
        expect_passed_around(&config, values[i]);
}
END_TEST

START_TEST(a_block_may_wait_for_any_other)
{
    gpushim_config config = FILLING(relay_backwards);
    unsigned blocks = volume(config.grid), *order = managed(blocks * sizeof *order);
    RUN(relay_backwards, &config, managed(sizeof(unsigned)), order);
    EXPECT_EACH(i, blocks, order[i], blocks - 1 - i);
}
END_TEST

START_TEST(a_grid_that_cannot_be_resident_is_refused)
{
    gpushim_config config = FILLING(pass_around);
    size_t most = config.grid[0];
    config.grid[_i] = _i == 0 ? most + 1 : 2;
    REFUSED(gpushim_launch(pass_around, stream, &config, 0, 0, NULL), "pass_around", "cooperative",
            decimal(volume(config.grid)), decimal(most));
    expect_usable();
}
END_TEST

START_TEST(a_fault_releases_the_blocks_at_a_grid_barrier)
{
    gpushim_config config = FILLING(trap_between_grid_barriers);
    char block[32];
    snprintf(block, sizeof block, "block (%zu,0,0)", config.grid[0] - 1);
    TRY(gpushim_launch(trap_between_grid_barriers, stream, &config));
    FAULTS(gpushim_sync(stream), "'trap_between_grid_barriers'", block, "thread (63,0,0)");
    close_poisoned("trap_between_grid_barriers");
}
END_TEST

START_TEST(a_fault_releases_the_blocks_that_spin)
{
    gpushim_config config = FILLING(trap_while_blocks_spin);
    TRY(gpushim_launch(trap_while_blocks_spin, stream, &config, managed(sizeof(unsigned))));
    FAULTS(gpushim_sync(stream), "'trap_while_blocks_spin'", "thread (63,0,0)");
    close_poisoned("trap_while_blocks_spin");
}
END_TEST

/* Even a grid of one block, which could do without. */
START_TEST(a_grid_barrier_needs_a_cooperative_launch)
{
    TRY(gpushim_launch(leave_early, stream, BLOCKS(_i ? 100 : 1, BLOCK), BLOCK));
    FAULTS(gpushim_sync(stream), "'leave_early'", "cooperative",
           site("grid.c", FIRST_BARRIER_LINE));
    close_poisoned("leave_early");
}
END_TEST

/* A whole block, a whole warp, a part of one, and one thread. */
static const unsigned absences[] = {0, 32, 37, BLOCK - 1};

START_TEST(a_grid_barrier_that_a_thread_never_reaches_is_a_fault)
{
    gpushim_config config = FILLING(leave_early);
    RUN(leave_early, &config, BLOCK);
    TRY(gpushim_launch(leave_early, stream, &config, absences[_i]));
    FAULTS(gpushim_sync(stream), "'leave_early'", site("grid.c", SECOND_BARRIER_LINE));
    close_poisoned("leave_early");
}
END_TEST

START_TEST(a_block_barrier_does_not_stand_in_for_a_grid_barrier)
{
    gpushim_config config = FILLING(block_against_grid);
    TRY(gpushim_launch(block_against_grid, stream, &config, absences[_i]));
    FAULTS(gpushim_sync(stream), "'block_against_grid'", "grid.c:");
    close_poisoned("block_against_grid");
}
END_TEST

void add_grid_tests(TCase *tcase)
{
    tcase_add_checked_fixture(tcase, silence_log, NULL);
    tcase_add_test(tcase, a_grid_barrier_orders_all_blocks_of_a_full_device);
    tcase_add_test(tcase, a_cooperative_grid_may_be_smaller_or_lie_along_any_axis);
    tcase_add_test(tcase, two_streams_may_each_launch_a_full_grid);
    tcase_add_test(tcase, a_block_may_wait_for_any_other);
    tcase_add_loop_test(tcase, a_grid_that_cannot_be_resident_is_refused, 0, 3);
    tcase_add_test(tcase, a_fault_releases_the_blocks_at_a_grid_barrier);
    tcase_add_test(tcase, a_fault_releases_the_blocks_that_spin);
    if (!mode.emulated || mode.checked)
        return;
    tcase_add_loop_test(tcase, a_grid_barrier_needs_a_cooperative_launch, 0, 2);
    tcase_add_loop_test(tcase, a_grid_barrier_that_a_thread_never_reaches_is_a_fault, 0,
                        COUNT(absences));
    tcase_add_loop_test(tcase, a_block_barrier_does_not_stand_in_for_a_grid_barrier, 0,
                        COUNT(absences));
}
#endif
