/* Occupancy, cooperative launches, large shared memory and stacks, and others' entries. */
#include "suite.h"

enum { MULTIPROCESSORS = 132, KB = 1024 };

static const struct {
    size_t block, shared_bytes, shared_limit, blocks_each;
} shapes[] = {
    {1024, 0, 0, 2},
    {32, 0, 0, 13}, /* the static 16 KB counts */
    {32, 32 * KB, 0, 4},
    {32, 100 * KB, 116 * KB, 1},
};

START_TEST(a_suggested_grid_fills_the_card)
{
    gpushim_config config = {.block = {shapes[_i].block},
                             .shared_bytes = shapes[_i].shared_bytes,
                             .shared_limit = shapes[_i].shared_limit};
    OK(gpushim_suggest(gpushim_get_kernel(tiled), device, 0, &config));
    ck_assert_uint_eq(config.grid[0], shapes[_i].blocks_each * MULTIPROCESSORS);
}
END_TEST

START_TEST(a_suggested_block_is_one_that_the_kernel_can_have)
{
    standin.most_threads = 96;
    gpushim_config config = {0};
    OK(gpushim_suggest(gpushim_get_kernel(tiled), device, 0, &config));
    ck_assert_uint_eq(config.block[0], 96);

    config = (gpushim_config){0};
    OK(gpushim_suggest(gpushim_get_kernel(tiled), device, KB, &config));
    ck_assert_uint_le(config.shared_bytes + TILE_BYTES, 48 * KB);
}
END_TEST

START_TEST(a_cooperative_grid_must_be_resident)
{
    int *values = gpushim_alloc_managed(device, 2 * sizeof *values);
    values[0] = 4;
    values[1] = 5;
    gpushim_config config = {.grid = {32 * MULTIPROCESSORS + 1}, .block = {1}, .cooperative = true};
    REFUSED(gpushim_launch(pass_round, stream, &config, values), GPUSHIM_ERR_INVALID, "4225",
            "4224");
    config.grid[0] = 2;
    OK(gpushim_launch(pass_round, stream, &config, values));
    OK(gpushim_sync(stream));
    ck_assert(values[0] == 5 && values[1] == 4);
}
END_TEST

START_TEST(each_launch_must_opt_in_to_more_shared_memory)
{
    int *out = gpushim_alloc(device, 2 * sizeof *out);
    gpushim_config config = {
        .grid = {1}, .block = {2}, .shared_bytes = 48 * KB, .shared_limit = 64 * KB};
    OK(gpushim_launch(tiled, stream, &config, out));
    ck_assert_int_eq(read_int(out), 1);

    config.shared_bytes++;
    REFUSED(gpushim_launch(tiled, stream, &config, out), GPUSHIM_ERR_INVALID, "65537", "65536");
    config.shared_limit = 0;
    config.shared_bytes = 32 * KB + 1;
    REFUSED(gpushim_launch(tiled, stream, &config, out), GPUSHIM_ERR_INVALID, "49153", "49152");
    config.shared_limit = 227 * KB + 1;
    REFUSED(gpushim_launch(tiled, stream, &config, out), GPUSHIM_ERR_INVALID, "232449", "232448");
}
END_TEST

static size_t stack_after(size_t asked)
{
    OK(gpushim_launch(nothing, stream, &(gpushim_config){.grid = {1}, .stack_bytes = asked}));
    return stack_limit(0);
}

START_TEST(a_stack_is_raised_but_never_lowered)
{
    ck_assert_uint_eq(stack_after(100 * KB), 100 * KB);
    ck_assert_uint_eq(stack_after(2 * KB), 100 * KB);
    REFUSED(
        gpushim_launch(nothing, stream, &(gpushim_config){.grid = {1}, .stack_bytes = 512 * KB}),
        GPUSHIM_ERR_NOMEM, "'nothing'", "524288", "270336 threads");
    expect_usable();
}
END_TEST

START_TEST(an_entry_and_a_constant_may_have_plain_names)
{
    static struct custom custom;
    make_custom(&custom,
                ".version 8.0 .target sm_75 .const .b32 gain; .entry plain() .maxntid 64 { ret; }");
    custom.kernel.__gpu_entry = "plain";
    gpushim_kernel *kernel = (gpushim_kernel *)&custom.kernel;
    OK(gpushim_set_constant(kernel, stream, "gain", 0, &(int){3}, sizeof(int)));
    REFUSED(gpushim_set_constant(kernel, stream, "gain", 1, &(int){3}, sizeof(int)),
            GPUSHIM_ERR_INVALID, "'gain'");

    OK(gpushim_launch_array(kernel, stream, &one_thread, NULL, 0));
    ck_assert_str_eq(standin.entry, "plain");
    REFUSED(gpushim_launch_array(kernel, stream, &(gpushim_config){.grid = {1}, .block = {65}},
                                 NULL, 0),
            GPUSHIM_ERR_INVALID, "65 threads", "launch bounds", "limit 64");
}
END_TEST

void add_launch_tests(Suite *suite)
{
    TCase *tests = gpu_case("launches");
    tcase_add_loop_test(tests, a_suggested_grid_fills_the_card, 0, COUNT(shapes));
    tcase_add_test(tests, a_suggested_block_is_one_that_the_kernel_can_have);
    tcase_add_test(tests, a_cooperative_grid_must_be_resident);
    tcase_add_test(tests, each_launch_must_opt_in_to_more_shared_memory);
    tcase_add_test(tests, a_stack_is_raised_but_never_lowered);
    tcase_add_test(tests, an_entry_and_a_constant_may_have_plain_names);
    suite_add_tcase(suite, tests);
}
