/* Threads that leave while others go on to wait. */
/* For leader_reserves. gcc finds it only inside the header, so this must come first. */
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wsometimes-uninitialized"
#else
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include "conformance.h"

enum { SIZE = 64, GROUP = 8 };

/* In each round the upper half hands in its sums and returns. */
GPUSHIM_KERNEL(retire_by_halves, (unsigned *, total))
{
    GPUSHIM_SHARED(unsigned, part, [SIZE]);
    unsigned t = thread_rank(), sum = mix(t, 0);
    for (unsigned half = block_size() / 2; half > 0; half /= 2) {
        if (t >= half) {
            part[t] = sum;
            return;
        }
        gpushim_sync_threads();
        sum += part[t + half];
    }
    *total = sum;
}

/* Odd threads skip the barrier, and have the rest of the kernel in common with the even ones. */
GPUSHIM_KERNEL(skip_to_common_code, (int *, out))
{
    GPUSHIM_SHARED(int, exponent, [SIZE]);
    unsigned t = thread_rank();
    if (t % 2 == 0) {
        gpushim_sync_threads();
        out[t / 2] = exponent[t + 1];
    }
    frexpf((float)(t + 1), &exponent[t]);
}

/* One group of lanes after another stops voting, shuffles within itself, and returns. */
GPUSHIM_KERNEL(leave_in_groups, (unsigned *, out))
{
    unsigned t = thread_rank(), value = t;
    for (unsigned round = 0; round < t % 32 / GROUP; round++)
        value += (unsigned)gpushim_any(ALL_LANES, 1) * 100;
    out[t] = gpushim_shfl_xor(0xffu << t % 32 / GROUP * GROUP, value, 1);
}

/* `base` is unset in the lanes that are not read. */
GPUSHIM_KERNEL(leader_reserves, (unsigned *, next), (unsigned *, out))
{
    unsigned lane = thread_rank() % 32, base;
    if (lane == 0)
        base = gpushim_atomic_add(next, 32u);
    out[gpushim_shfl(ALL_LANES, base, 0) + lane] += lane; /* NOLINT(clang-analyzer-core.*) */
}

#if GPUSHIM_HOST

START_TEST(a_barrier_sees_the_last_store_of_a_thread_that_leaves_its_loop)
{
    unsigned *total = managed(sizeof *total), want = 0;
    for (unsigned t = 0; t < SIZE; t++)
        want += mix(t, 0);
    RUN(retire_by_halves, &(gpushim_config){.grid = {1}, .block = {SIZE >> _i, 1u << _i}}, total);
    ck_assert_uint_eq(*total, want);
}
END_TEST

START_TEST(a_barrier_sees_the_last_store_of_a_thread_that_skips_it)
{
    int *out = managed(SIZE / 2 * sizeof *out);
    RUN(skip_to_common_code, BLOCKS(1, SIZE), out);
    EXPECT_EACH(i, SIZE / 2, out[i], 32 - __builtin_clz(2 * i + 2));
}
END_TEST

START_TEST(lanes_may_wait_for_each_other_on_their_way_out)
{
    unsigned *out = managed(SIZE * sizeof *out);
    if (ran_without_warp_code(gpushim_launch(leave_in_groups, stream, BLOCKS(1, SIZE), out),
                              "leave_in_groups", "meet"))
        EXPECT_EACH(i, SIZE, out[i], (i ^ 1) + i % 32 / GROUP * 100);
}
END_TEST

START_TEST(a_shuffle_may_pass_on_what_only_one_lane_has_set)
{
    unsigned *next = managed(sizeof *next), *out = managed(32 * SIZE * sizeof *out);
    RUN(leader_reserves, BLOCKS(1, SIZE), next, out);
    ck_assert_uint_eq(*next, SIZE);
    EXPECT_EACH(i, SIZE, out[i], i % 32);
}
END_TEST

void add_departure_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, a_barrier_sees_the_last_store_of_a_thread_that_leaves_its_loop, 0,
                        5);
    tcase_add_test(tcase, a_barrier_sees_the_last_store_of_a_thread_that_skips_it);
    tcase_add_test(tcase, lanes_may_wait_for_each_other_on_their_way_out);
    tcase_add_test(tcase, a_shuffle_may_pass_on_what_only_one_lane_has_set);
}
#endif
