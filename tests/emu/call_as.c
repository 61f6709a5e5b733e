/* gpushim_call_as: kernel functions called from a host test, as one thread of a launch. */
#include "emu.h"

#include <pthread.h>
#include <string.h>

#define ALL_LANES 0xffffffffu

static const gpushim_config config = {.grid = {4, 5, 6}, .block = {8, 3, 2}, .shared_bytes = 100};
static const size_t block[3] = {3, 1, 4}, thread[3] = {5, 2, 1}, origin[3];
enum { LANE = ((1 * 3 + 2) * 8 + 5) % 32 };

struct place {
    gpushim_dim3 thread, block, block_dim, grid_dim;
    gpushim_size3 global;
    uint64_t global_rank;
    unsigned lane, warp;
    bool in_kernel, on_gpu;
    pthread_t caller;
};

static void find_place(void *user)
{
    *(struct place *)user = (struct place){
        gpushim_thread_idx(), gpushim_block_idx(),   gpushim_block_dim(), gpushim_grid_dim(),
        gpushim_global_idx(), gpushim_global_rank(), gpushim_lane(),      gpushim_warp(),
        gpushim_in_kernel(),  gpushim_is_on_gpu(),   pthread_self()};
}

#define EXPECT_AXES(got, ...) EXPECT_EACH(i, 3, gpushim_axis(got, i), ((size_t[]){__VA_ARGS__})[i])

START_TEST(the_function_is_the_chosen_thread)
{
    struct place place;
    TRY(gpushim_call_as(device, &config, block, thread, find_place, &place));
    EXPECT_AXES(place.thread, 5, 2, 1);
    EXPECT_AXES(place.block, 3, 1, 4);
    EXPECT_AXES(place.block_dim, 8, 3, 2);
    EXPECT_AXES(place.grid_dim, 4, 5, 6);
    EXPECT_AXES(place.global, 29, 5, 9);
    ck_assert_uint_eq(place.global_rank, (9 * 15 + 5) * 32 + 29);
    ck_assert(place.lane == LANE && place.warp == 1 && place.in_kernel && !place.on_gpu);
    ck_assert(pthread_equal(place.caller, pthread_self()));

    find_place(&place);
    ck_assert(!place.in_kernel && place.global_rank == 0);
}
END_TEST

START_TEST(the_shape_is_worked_out_as_for_a_launch)
{
    struct place place;
    gpushim_config rounded = {.threads = {100, 20}},
                   widest = {.grid = {INT32_MAX}, .block = {1024}};
    TRY(gpushim_call_as(device, &rounded, ((size_t[3]){3, 2}), ((size_t[3]){31, 7}), find_place,
                        &place));
    EXPECT_AXES(place.block_dim, 32, 8, 1);
    EXPECT_AXES(place.grid_dim, 4, 3, 1);
    EXPECT_AXES(place.global, 127, 23, 0);

    TRY(gpushim_call_as(device, &widest, (size_t[3]){INT32_MAX - 1}, (size_t[3]){1023}, find_place,
                        &place));
    ck_assert_uint_eq(place.global_rank, INT32_MAX * UINT64_C(1024) - 1);
}
END_TEST

GPUSHIM_FN unsigned *tile(void)
{
    GPUSHIM_SHARED(unsigned, words, [1000]);
    return words;
}

static void use_shared(void *user)
{
    size_t *out = user;
    for (unsigned i = 0; i < 1000; i++)
        tile()[i] = i;
    memset(gpushim_dynamic_shared(), 0xff, gpushim_dynamic_shared_bytes());
    gpushim_shared_set(uint64_t, 91, 12345);
    gpushim_atomic_add(&tile()[999], 1u);
    out[0] = gpushim_dynamic_shared_bytes();
    out[1] = (uintptr_t)gpushim_dynamic_shared() % 16;
    out[2] = gpushim_shared_get(uint64_t, 91);
    out[3] = tile()[1] + tile()[999];
}

START_TEST(it_has_both_kinds_of_shared_memory)
{
    size_t out[4];
    TRY(gpushim_call_as(device, &config, block, thread, use_shared, out));
    EXPECT_EACH(i, 4, out[i], ((size_t[]){100, 0, 12345, 1001})[i]);
}
END_TEST

static void meet(void *user)
{
    unsigned *out = user;
    gpushim_sync_threads();
    gpushim_sync_warp(ALL_LANES);
    gpushim_fence();
    gpushim_yield();
    out[0] = (unsigned)gpushim_sync_threads_count(true);
    out[1] = gpushim_sync_threads_and(true) && !gpushim_sync_threads_or(false);
    out[2] = gpushim_ballot(ALL_LANES, true);
    out[3] = gpushim_shfl(ALL_LANES, 77u, LANE);
    out[4] = gpushim_shfl_up(ALL_LANES, 78u, LANE + 1);
    out[5] = gpushim_reduce_add(ALL_LANES, out[4] + 1);
    out[6] = gpushim_match_any(ALL_LANES, 0);
}

START_TEST(it_is_alone_at_barriers_and_in_its_warp)
{
    static const unsigned want[] = {1, 1, 1u << LANE, 77, 78, 79, 1u << LANE};
    unsigned out[COUNT(want)];
    TRY(gpushim_call_as(device, &config, block, thread, meet, out));
    EXPECT_EACH(i, COUNT(want), out[i], want[i]);
}
END_TEST

void count_call(void *user)
{
    gpushim_atomic_add((unsigned *)user, 1u);
}

START_TEST(calls_and_launches_may_take_turns_while_a_stream_is_held)
{
    unsigned calls = 0, *count = managed(sizeof *count);
    hold(new_stream());
    for (unsigned turn = 0; turn < 100; turn++) {
        TRY(gpushim_launch(count_threads, stream, BLOCKS(3, 40), count));
        TRY(gpushim_call_as(device, &config, block, thread, count_call, &calls));
        TRY(gpushim_sync(stream));
    }
    release();
    ck_assert_uint_eq(calls, 100);
    ck_assert_uint_eq(*count, 100 * 3 * 40);
}
END_TEST

static void go_wrong(void *user)
{
    int *how = user;
    if (*how == 0)
        gpushim_trap();
    gpushim_assert(*how != 1);
    if (*how == 2)
        gpushim_shared_set(uint32_t, 97, 0);
    if (*how == 3)
        gpushim_ballot(~(1u << LANE), true);
    *how = -1;
}

static const char *const causes[] = {"trap", "*how != 1", "97", "mask"};

START_TEST(a_fault_ends_the_call_and_poisons_the_device)
{
    int how = _i;
    unsigned calls = 0;
    silence_log();
    FAILS(gpushim_call_as(device, &config, block, thread, go_wrong, &how), GPUSHIM_ERR_FAULT,
          "block (3,1,4)", "(5,2,1)", "call_as.c:", causes[_i]);
    ck_assert(how == _i && !gpushim_in_kernel());
    FAILS(gpushim_call_as(device, &config, block, thread, count_call, &calls), GPUSHIM_ERR_FAULT,
          causes[_i]);
    FAILS(gpushim_close(device), GPUSHIM_ERR_FAULT, causes[_i]);

    open_device();
    TRY(gpushim_call_as(device, &config, block, thread, count_call, &calls));
    ck_assert_uint_eq(calls, 1);
}
END_TEST

START_TEST(a_place_outside_the_launch_is_refused)
{
    unsigned calls = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        size_t outside[3] = {0};
        in_row("axis %u", axis);
        outside[axis] = config.grid[axis];
        REFUSED(gpushim_call_as(device, &config, outside, origin, count_call, &calls), "block",
                decimal(outside[axis]));
        outside[axis] = config.block[axis];
        REFUSED(gpushim_call_as(device, &config, origin, outside, count_call, &calls), "thread",
                decimal(outside[axis]));
        outside[axis] = 1ul << 32;
        REFUSED(gpushim_call_as(device, &config, outside, origin, count_call, &calls),
                "4294967296");
    }
    in_row("the rest");
    REFUSED(gpushim_call_as(device, BLOCKS(0, 1), origin, origin, count_call, &calls), "block");
    REFUSED(gpushim_call_as(device, BLOCKS(1, 1025), origin, origin, count_call, &calls), "1025",
            "1024");
    REFUSED(gpushim_call_as(NULL, &config, block, thread, count_call, &calls), "device", "NULL");
    REFUSED(gpushim_call_as(device, NULL, block, thread, count_call, &calls), "config", "NULL");
    REFUSED(gpushim_call_as(device, &config, NULL, thread, count_call, &calls), "block", "NULL");
    REFUSED(gpushim_call_as(device, &config, block, NULL, count_call, &calls), "thread", "NULL");
    REFUSED(gpushim_call_as(device, &config, block, thread, NULL, &calls), "function", "NULL");
    ck_assert_uint_eq(calls, 0);
}
END_TEST

GPUSHIM_CONSTANT(int, setting, [2]);

GPUSHIM_KERNEL(of_this_file)
{
}

static void read_setting(void *user)
{
    *(int *)user = gpushim_constant(setting)[1];
}

START_TEST(it_sees_the_devices_constants)
{
    int value = 42, got = 0;
    TRY(gpushim_set_constant(gpushim_get_kernel(of_this_file), stream, "setting", sizeof value,
                             &value, sizeof value));
    TRY(gpushim_sync(stream));
    TRY(gpushim_call_as(device, &config, block, thread, read_setting, &got));
    ck_assert_int_eq(got, value);
}
END_TEST

void add_call_as_tests(TCase *tcase)
{
    tcase_add_checked_fixture(tcase, open_device, close_device);
    tcase_add_test(tcase, the_function_is_the_chosen_thread);
    tcase_add_test(tcase, the_shape_is_worked_out_as_for_a_launch);
    tcase_add_test(tcase, it_has_both_kinds_of_shared_memory);
    tcase_add_test(tcase, it_sees_the_devices_constants);
    tcase_add_test(tcase, it_is_alone_at_barriers_and_in_its_warp);
    tcase_add_test(tcase, calls_and_launches_may_take_turns_while_a_stream_is_held);
    tcase_add_loop_test(tcase, a_fault_ends_the_call_and_poisons_the_device, 0, COUNT(causes));
    tcase_add_test(tcase, a_place_outside_the_launch_is_refused);
}
