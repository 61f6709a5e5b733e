/* A fault ends its launch and poisons the device. The emulator also makes a fault of every wait
 * that can never end, which on a GPU is undefined and may hang. */
#include "faults.h"

GPUSHIM_KERNEL(trapping_at_once)
{
    gpushim_trap();
}

GPUSHIM_KERNEL(trapping_while_others_wait, (unsigned *, tickets), (unsigned *, never))
{
    if (gpushim_atomic_add(tickets, 1u) == 40)
        gpushim_trap();
    while (gpushim_atomic_add(never, 0u) == 0) {
    }
}

/* In each of these, only block 2 goes wrong. */
GPUSHIM_KERNEL(two_barriers, (unsigned, split), (unsigned *, out))
{
    if (block_rank() != 2 || thread_rank() < split) {
        out[global_rank()] = 1;
        gpushim_sync_threads();
    } else {
        gpushim_sync_threads();
        out[global_rank()] = 2;
    }
}

/* The two sides do the same, so an optimiser would merge them. */
GPUSHIM_KERNEL(twin_barriers, (unsigned, split))
{
    if (block_rank() != 2 || thread_rank() < split) /* NOLINT(bugprone-branch-clone) */
        gpushim_sync_threads();
    else
        gpushim_sync_threads();
}

GPUSHIM_KERNEL(barrier_against_shuffle, (unsigned, split), (unsigned *, out))
{
    if (block_rank() != 2 || thread_rank() < split)
        out[global_rank()] = gpushim_shfl_xor(ALL_LANES, thread_rank(), 1);
    gpushim_sync_threads();
}

GPUSHIM_KERNEL(mask_omits_caller, (unsigned, omitted), (unsigned *, out))
{
    int wrong = block_rank() == 2 && thread_rank() / 32 == omitted / 32;
    out[global_rank()] = gpushim_ballot(wrong ? ~(1u << omitted % 32) : ALL_LANES, 1);
}

#if GPUSHIM_HOST
#include <stdio.h>

const char *site(const char *file, int line)
{
    static char text[64];
    snprintf(text, sizeof text, "%s:%d", file, line);
    return text;
}

void close_poisoned(const char *kernel)
{
    FAULTS(gpushim_close(device), kernel);
    REFUSED(gpushim_sync(stream), "stream");
    device = NULL;
}

START_TEST(every_later_call_returns_the_fault)
{
    const char *kernel = "trapping_at_once";
    gpushim_stream *other = gpushim_stream_create(device);
    unsigned word = 0, *memory = upload(&word, sizeof word);
    TRY(gpushim_launch(trapping_at_once, stream, BLOCKS(100, 64)));

    FAULTS(gpushim_copy(stream, &word, memory, sizeof word), kernel);
    FAULTS(gpushim_sync(stream), kernel);
    FAULTS(gpushim_sync(other), kernel);
    FAULTS(gpushim_launch(count_threads, other, BLOCKS(1, 1), memory), kernel);
    FAULTS(gpushim_copy_async(other, memory, &word, sizeof word), kernel);
    FAULTS(gpushim_fill(other, memory, 0, sizeof word), kernel);
    FAULTS(made(gpushim_alloc(device, 1)), kernel);
    FAULTS(made(gpushim_alloc_managed(device, 1)), kernel);
    FAULTS(made(gpushim_alloc_pinned(device, 1)), kernel);
    FAULTS(made(gpushim_stream_create(device)), kernel);
    FAULTS(gpushim_stream_destroy(other), kernel);
    FAULTS(gpushim_free(device, memory), kernel);
    ck_assert_ptr_eq(gpushim_default_stream(device), stream);
    ck_assert_ptr_nonnull(gpushim_backend_name(device));
    close_poisoned(kernel);
}
END_TEST

START_TEST(close_reports_a_fault_that_nobody_waited_for)
{
    TRY(gpushim_launch(trapping_at_once, stream, BLOCKS(1, 1)));
    close_poisoned("trapping_at_once");
}
END_TEST

START_TEST(a_fault_ends_the_threads_that_wait_for_it)
{
    unsigned *words = managed(2 * sizeof *words);
    TRY(gpushim_launch(trapping_while_others_wait, stream, BLOCKS(8, 32), &words[0], &words[1]));
    FAULTS(gpushim_sync(stream), "trapping_while_others_wait");
    close_poisoned("trapping_while_others_wait");
}
END_TEST

START_TEST(work_behind_a_fault_never_runs)
{
    unsigned *count = managed(sizeof *count);
    TRY(gpushim_launch(trapping_at_once, stream, BLOCKS(1, 1)));
    gpushim_launch(count_threads, stream, BLOCKS(1, 1), count); /* the fault may be known by now */
    gpushim_fill(stream, count, 1, sizeof *count);
    FAULTS(gpushim_sync(stream), "trapping_at_once");
    ck_assert_uint_eq(*count, 0);
    close_poisoned("trapping_at_once");
}
END_TEST

START_TEST(other_emulated_devices_stay_healthy)
{
    gpushim_device *bystander = gpushim_open(NULL);
    TRY(gpushim_launch(trapping_at_once, stream, BLOCKS(1, 1)));
    close_poisoned("trapping_at_once");

    device = bystander, stream = gpushim_default_stream(bystander);
    expect_usable();
    close_device();
    open_device();
    expect_usable();
}
END_TEST

enum { GRID = 4, BLOCK = 64 };

/* The message names the kernel, the block, and a thread from each side. */
static void expect_stuck(const char *kernel, const char *one, const char *another)
{
    FAULTS(gpushim_sync(stream), kernel, "block (2,0,0)", "never complete", one, another,
           "faults.c:");
    close_poisoned(kernel);
}

static const struct {
    unsigned split;
    const char *last_before, *first_after;
} splits[] = {{16, "(15,0,0)", "(16,0,0)"}, {37, "(36,0,0)", "(37,0,0)"}};

START_TEST(threads_of_a_warp_at_different_barriers_are_a_fault)
{
    unsigned *out = managed(GRID * BLOCK * sizeof *out);
    TRY(gpushim_launch(two_barriers, stream, BLOCKS(GRID, BLOCK), splits[_i].split, out));
    expect_stuck("two_barriers", splits[_i].last_before, splits[_i].first_after);
}
END_TEST

START_TEST(barriers_are_told_apart_by_their_place_in_the_source)
{
    TRY(gpushim_launch(twin_barriers, stream, BLOCKS(GRID, BLOCK), splits[_i].split));
    expect_stuck("twin_barriers", splits[_i].last_before, splits[_i].first_after);
}
END_TEST

START_TEST(a_shuffle_that_waits_for_lanes_at_a_barrier_is_a_fault)
{
    unsigned *out = managed(GRID * BLOCK * sizeof *out);
    TRY(gpushim_launch(barrier_against_shuffle, stream, BLOCKS(GRID, BLOCK), 37, out));
    expect_stuck("barrier_against_shuffle", "(36,0,0)", "(37,0,0)");
}
END_TEST

START_TEST(a_mask_that_omits_its_caller_is_a_fault)
{
    unsigned *out = managed(GRID * BLOCK * sizeof *out);
    TRY(gpushim_launch(mask_omits_caller, stream, BLOCKS(GRID, BLOCK), 41, out));
    expect_stuck("mask_omits_caller", "(41,0,0)", "mask");
}
END_TEST

void add_fault_tests(TCase *tcase)
{
    tcase_add_checked_fixture(tcase, silence_log, NULL);
    tcase_add_test(tcase, every_later_call_returns_the_fault);
    tcase_add_test(tcase, close_reports_a_fault_that_nobody_waited_for);
    tcase_add_test(tcase, a_fault_ends_the_threads_that_wait_for_it);
    if (!mode.emulated) /* a fault takes the process's CUDA context, and its memory, with it */
        return;
    tcase_add_test(tcase, work_behind_a_fault_never_runs);
    tcase_add_test(tcase, other_emulated_devices_stay_healthy);
    if (mode.checked)
        return;
    tcase_add_loop_test(tcase, threads_of_a_warp_at_different_barriers_are_a_fault, 0,
                        COUNT(splits));
    tcase_add_loop_test(tcase, barriers_are_told_apart_by_their_place_in_the_source, 0,
                        COUNT(splits));
    tcase_add_test(tcase, a_shuffle_that_waits_for_lanes_at_a_barrier_is_a_fault);
    tcase_add_test(tcase, a_mask_that_omits_its_caller_is_a_fault);
}
#endif
