/* Kernels as values, suggested shapes, passes, and what a launch may opt in to. */
#include "conformance.h"

struct padded {
    char tag;
    double value;
};

GPUSHIM_KERNEL(add_assorted, (signed char, small), (struct padded, padded), (const float *, in),
               (uint16_t, half), (gpushim_float4, vector), (double *, out))
{
    out[global_rank()] = small + padded.tag + padded.value + in[global_rank()] + half + vector.w;
}

GPUSHIM_KERNEL(take_nothing)
{
}

/* Each thread fills its share of the dynamic shared memory, and then checks its neighbour's. */
GPUSHIM_FN void use_shares(unsigned words, unsigned *intact)
{
    unsigned *shared = (unsigned *)gpushim_dynamic_shared();
    unsigned next = (thread_rank() + 1) % block_size(), wrong = 0;
    for (unsigned i = thread_rank() * words; i < (thread_rank() + 1) * words; i++)
        shared[i] = mix(i, block_rank());
    gpushim_sync_threads();
    for (unsigned i = next * words; i < (next + 1) * words; i++)
        wrong += shared[i] != mix(i, block_rank());
    gpushim_atomic_add(intact, wrong == 0 ? 1u : 0u);
}

GPUSHIM_KERNEL(share_out, (unsigned, words), (unsigned *, intact))
{
    use_shares(words, intact);
}

enum { STATIC_WORDS = 4096, BOUND = 96 };

GPUSHIM_KERNEL(share_out_beside_an_array, (unsigned, words), (unsigned *, intact))
{
    GPUSHIM_SHARED(unsigned, array, [STATIC_WORDS]);
    for (unsigned i = thread_rank(); i < STATIC_WORDS; i += block_size())
        array[i] = i;
    use_shares(words, intact);
    if (array[STATIC_WORDS - 1 - thread_rank()] != STATIC_WORDS - 1 - thread_rank())
        gpushim_trap();
}

GPUSHIM_BOUNDED_KERNEL((BOUND), share_out_within_bounds, (unsigned, words), (unsigned *, intact))
{
    use_shares(words, intact);
}

typedef gpushim_pass renamed_pass;

/* Each pass reads what other blocks wrote in the one before. */
GPUSHIM_KERNEL(relay, (unsigned *, rows), (gpushim_pass, pass), (const renamed_pass, other))
{
    size_t width = gpushim_global_dim().x, x = gpushim_global_idx().x;
    rows[(pass.number + 1) % 2 * width + x] =
        mix(rows[pass.number % 2 * width + width - 1 - x], pass.number * other.number);
}

/* The volatile frame is live across the call, so this cannot become a loop. */
GPUSHIM_FN unsigned dig(unsigned depth, unsigned seed)
{
    volatile unsigned frame[4];
    frame[depth % 4] = mix(depth, seed);
    unsigned below = depth > 0 ? dig(depth - 1, seed) : 0;
    return mix(below, frame[depth % 4]);
}

GPUSHIM_KERNEL(dig_deep, (unsigned, depth), (unsigned *, out))
{
    gpushim_sync_threads();
    out[global_rank()] = dig(depth, global_rank());
}

/* For constants.c, which has others of these names. The first leaves the second to be aligned. */
GPUSHIM_CONSTANT(unsigned char, weights, [3]);
GPUSHIM_CONSTANT(double, matrix, [1]);

GPUSHIM_KERNEL(read_namesakes, (double *, sum))
{
    *sum = gpushim_constant(weights)[2] + gpushim_constant(matrix)[0];
}

#if GPUSHIM_HOST
#include <string.h>

enum { KB = 1024, PLAIN_SHARED = 48 * KB, STATIC_BYTES = STATIC_WORDS * sizeof(unsigned) };

/* ---- Handles --------------------------------------------------------------------------------- */

START_TEST(a_kernel_has_one_handle_however_it_is_reached)
{
    gpushim_kernel *here = gpushim_get_kernel(relay), *elsewhere = gpushim_get_kernel(stir);
    ck_assert(here && elsewhere && here != elsewhere);
    ck_assert_ptr_eq(gpushim_find_kernel("relay"), here);
    ck_assert_ptr_eq(gpushim_find_kernel("stir"), elsewhere);
    ck_assert_str_eq(gpushim_get_kernel_name(here), "relay");
    ck_assert_str_eq(gpushim_get_kernel_name(elsewhere), "stir");

    REFUSED(made(gpushim_find_kernel("rela")), "'rela'");
    REFUSED(made(gpushim_find_kernel("relays")), "'relays'");
    REFUSED(made(gpushim_find_kernel("Relay")), "'Relay'");
    REFUSED(made(gpushim_find_kernel(NULL)), "NULL");
    REFUSED(made(gpushim_get_kernel_name(NULL)), "kernel", "NULL");
}
END_TEST

#define PARAM(type, name) {#name, #type, sizeof(type), _Alignof(type)}
static const gpushim_param_info assorted[] = {
    PARAM(signed char, small), PARAM(struct padded, padded),  PARAM(const float *, in),
    PARAM(uint16_t, half),     PARAM(gpushim_float4, vector), PARAM(double *, out),
};

START_TEST(parameters_are_described_as_in_the_source)
{
    gpushim_kernel *kernel = gpushim_get_kernel(add_assorted);
    size_t room = (size_t)_i, count = 0;
    gpushim_param_info list[COUNT(assorted) + 1] = {{0}};
    TRY(gpushim_list_params(kernel, room ? list : NULL, room, &count));
    ck_assert_uint_eq(count, COUNT(assorted));
    for (size_t i = 0; i < COUNT(list); i++) {
        gpushim_param_info want = i < room && i < count ? assorted[i] : (gpushim_param_info){0};
        ck_assert_pstr_eq(list[i].name, want.name);
        ck_assert_pstr_eq(list[i].type, want.type);
        ck_assert_uint_eq(list[i].size, want.size);
        ck_assert_uint_eq(list[i].align, want.align);
    }
}
END_TEST

START_TEST(a_kernel_without_parameters_needs_no_arrays)
{
    gpushim_kernel *kernel = gpushim_get_kernel(take_nothing);
    size_t count = 7;
    REFUSED(gpushim_list_params(NULL, NULL, 0, &count), "kernel", "NULL");
    REFUSED(gpushim_list_params(kernel, NULL, 1, &count), "NULL");
    REFUSED(gpushim_list_params(kernel, NULL, 0, NULL), "NULL");
    TRY(gpushim_list_params(kernel, NULL, 0, &count));
    ck_assert_uint_eq(count, 0);
    TRY(gpushim_launch_array(kernel, stream, BLOCKS(2, 3), NULL, 0));
    TRY(gpushim_sync(stream));
}
END_TEST

START_TEST(an_array_launch_copies_its_arguments)
{
    enum { N = 70 };
    float *in = managed(N * sizeof *in);
    double *results = managed(2 * N * sizeof *results), *out = results;
    for (unsigned i = 0; i < N; i++)
        in[i] = (float)i;
    signed char small = -3;
    struct padded padded = {20, 0.5};
    uint16_t half = 60000;
    gpushim_float4 vector = {1, 2, 3, 400};
    const void *args[] = {&small, &padded, &in, &half, &vector, &out};

    gpushim_kernel *kernel = gpushim_find_kernel("add_assorted");
    TRY(gpushim_launch_array(kernel, stream, BLOCKS(2, N / 2), args, COUNT(args)));
    out += N, padded.value = 0.25;
    TRY(gpushim_launch_array(kernel, stream, BLOCKS(1, N), args, COUNT(args)));
    out = NULL, padded.value = 0;
    memset((void *)args, 0, sizeof args);
    TRY(gpushim_sync(stream));
    EXPECT_EACH(i, 2 * N, results[i], i % N + (i < N ? 60417.5 : 60417.25));
}
END_TEST

START_TEST(a_bad_array_launch_is_refused)
{
    gpushim_kernel *kernel = gpushim_get_kernel(stir);
    unsigned *state = managed(sizeof *state), one = 1;
    const void *args[] = {&state, &one, &one, &one}, *with_hole[] = {&state, NULL, &one};
    REFUSED(gpushim_launch_array(kernel, stream, BLOCKS(1, 1), args, 2), "stir", "2", "3");
    REFUSED(gpushim_launch_array(kernel, stream, BLOCKS(1, 1), args, 4), "stir", "4", "3");
    REFUSED(gpushim_launch_array(kernel, stream, BLOCKS(1, 1), NULL, 3), "stir", "NULL");
    REFUSED(gpushim_launch_array(kernel, stream, BLOCKS(1, 1), with_hole, 3), "stir", "NULL");
    REFUSED(gpushim_launch_array(kernel, stream, BLOCKS(1, 1025), args, 3), "1025", "1024");
    REFUSED(gpushim_launch_array(kernel, stream, NULL, args, 3), "config", "NULL");
    REFUSED(gpushim_launch_array(kernel, NULL, BLOCKS(1, 1), args, 3), "stream", "NULL");
    REFUSED(gpushim_launch_array(NULL, stream, BLOCKS(1, 1), args, 3), "kernel", "NULL");
    expect_usable();
    ck_assert_uint_eq(*state, 0);
}
END_TEST

/* ---- Suggestions ----------------------------------------------------------------------------- */

static size_t product(const size_t axes[3])
{
    return axes[0] * (axes[1] ? axes[1] : 1) * (axes[2] ? axes[2] : 1);
}

/* Launches one of the share_out kernels, and gives how many threads found all well. */
static gpushim_status share(gpushim_kernel *kernel, const gpushim_config *config, size_t bytes_each,
                            unsigned *intact)
{
    unsigned words = (unsigned)(bytes_each / sizeof words), *count = managed(sizeof *count);
    gpushim_status status =
        gpushim_launch_array(kernel, stream, config, ((const void *[]){&words, &count}), 2);
    status = status != GPUSHIM_OK ? status : gpushim_sync(stream);
    *intact = status == GPUSHIM_OK ? *count : 0;
    return status;
}

static void expect_to_run(gpushim_kernel *kernel, const gpushim_config *config, size_t bytes_each)
{
    unsigned intact;
    TRY(share(kernel, config, bytes_each, &intact));
    EXPECT_EACH(i, 1, intact, product(config->grid) * product(config->block));
}

static const size_t shares[] = {0, 4, 48, 52, 1000, 10000, PLAIN_SHARED - 16};

START_TEST(a_suggestion_fills_the_device_and_fits)
{
    gpushim_kernel *kernel = gpushim_get_kernel(share_out);
    gpushim_config config = {.shared_bytes = 16};
    in_row("%zu bytes a thread", shares[_i]);
    TRY(gpushim_suggest(kernel, device, shares[_i], &config));
    ck_assert(config.block[0] >= 1 && product(config.block) == config.block[0]);
    ck_assert(config.grid[0] >= 1 && config.threads[0] == 0);
    ck_assert_uint_eq(config.shared_bytes, 16 + shares[_i] * config.block[0]);
    expect_to_run(kernel, &config, shares[_i]);

    for (size_t block = 32; block <= 1024 && 16 + block * shares[_i] <= PLAIN_SHARED; block += 32) {
        gpushim_config rival = {.block = {block}, .shared_bytes = 16};
        TRY(gpushim_suggest(kernel, device, shares[_i], &rival));
        ck_assert_uint_le(block * rival.grid[0], config.block[0] * config.grid[0]);
    }
}
END_TEST

START_TEST(the_suggested_grid_is_the_largest_cooperative_one)
{
    gpushim_kernel *kernel = gpushim_get_kernel(share_out);
    gpushim_config config = {.block = {64}, .cooperative = true};
    TRY(gpushim_suggest(kernel, device, 100, &config));
    ck_assert(config.cooperative);
    expect_to_run(kernel, &config, 100);
    config.grid[0]++;
    REFUSED(share(kernel, &config, 100, &(unsigned){0}), decimal(config.grid[0]),
            decimal(config.grid[0] - 1));
}
END_TEST

START_TEST(a_suggestion_keeps_what_was_given)
{
    gpushim_kernel *kernel = gpushim_get_kernel(share_out);
    gpushim_config config = {.block = {5, 3, 2}, .passes = 1, .stack_bytes = KB};
    TRY(gpushim_suggest(kernel, device, 8, &config));
    EXPECT_EACH(i, 3, config.block[i], ((size_t[]){5, 3, 2})[i]);
    ck_assert(config.shared_bytes == 30 * 8 && config.passes == 1 && config.stack_bytes == KB);
    expect_to_run(kernel, &config, 8);

    config = (gpushim_config){.grid = {3, 2}};
    TRY(gpushim_suggest(kernel, device, 8, &config));
    ck_assert(config.grid[0] == 3 && config.grid[1] == 2);
    expect_to_run(kernel, &config, 8);

    unsigned intact;
    config = (gpushim_config){.threads = {5000}};
    TRY(gpushim_suggest(kernel, device, 8, &config));
    ck_assert(config.threads[0] == 5000 && config.grid[0] == 0);
    TRY(share(kernel, &config, 8, &intact));
    ck_assert(intact >= 5000 && intact < 5000 + config.block[0]);
}
END_TEST

START_TEST(a_suggestion_leaves_room_for_static_arrays)
{
    gpushim_kernel *kernel = gpushim_get_kernel(share_out_beside_an_array);
    gpushim_config config = {.grid = {2}};
    TRY(gpushim_suggest(kernel, device, 48, &config));
    ck_assert_uint_le(config.shared_bytes, PLAIN_SHARED - STATIC_BYTES);
    expect_to_run(kernel, &config, 48);
    REFUSED(gpushim_suggest(kernel, device, PLAIN_SHARED - STATIC_BYTES + 1, &(gpushim_config){0}),
            "49152");
}
END_TEST

START_TEST(launch_bounds_hold_for_launches_and_suggestions)
{
    gpushim_kernel *kernel = gpushim_get_kernel(share_out_within_bounds);
    gpushim_config config = {.grid = {2}};
    TRY(gpushim_suggest(kernel, device, 4, &config));
    ck_assert_uint_le(config.block[0], BOUND);
    expect_to_run(kernel, &config, 4);
    expect_to_run(kernel, BLOCKS(2, BOUND), 0);

    config = (gpushim_config){.grid = {2}, .block = {7, 14}};
    REFUSED(share(kernel, &config, 0, &(unsigned){0}), "share_out_within_bounds", "98", "96");
    REFUSED(gpushim_suggest(kernel, device, 0, &config), "share_out_within_bounds", "98", "96");
}
END_TEST

static const struct {
    const char *name;
    gpushim_config config;
    size_t bytes_each;
    const char *limit;
} hopeless[] = {
    {"too much for one thread", {.grid = {1}}, PLAIN_SHARED + 1, "49152"},
    {"too much beside what was there", {.shared_bytes = PLAIN_SHARED}, 1, "49152"},
    {"too much for the given block", {.block = {1024}}, 49, "49152"},
    {"a product that wraps", {.block = {1024}}, 1ul << 54, "49152"},
    {"a product that wraps for any warp", {.grid = {1}}, 1ul << 59, "49152"},
    {"a sum that wraps", {.shared_bytes = 1}, SIZE_MAX, "49152"},
    {"too large a block", {.block = {1025}}, 0, "1024"},
};

START_TEST(where_nothing_fits_nothing_is_suggested)
{
    gpushim_kernel *kernel = gpushim_get_kernel(share_out);
    for (unsigned row = 0; row < COUNT(hopeless); row++) {
        const gpushim_config *given = &hopeless[row].config;
        gpushim_config config = *given;
        in_row("%s", hopeless[row].name);
        REFUSED(gpushim_suggest(kernel, device, hopeless[row].bytes_each, &config), "share_out",
                hopeless[row].limit);
        ck_assert(config.grid[0] == given->grid[0] && config.block[0] == given->block[0] &&
                  config.shared_bytes == given->shared_bytes);
    }
    in_row("NULL");
    REFUSED(gpushim_suggest(NULL, device, 0, &(gpushim_config){0}), "kernel", "NULL");
    REFUSED(gpushim_suggest(kernel, NULL, 0, &(gpushim_config){0}), "device", "NULL");
    REFUSED(gpushim_suggest(kernel, device, 0, NULL), "config", "NULL");
}
END_TEST

/* ---- Passes ---------------------------------------------------------------------------------- */

static const unsigned pass_counts[] = {0, 1, 2, 301};

START_TEST(each_pass_follows_the_last_and_knows_its_number)
{
    enum { WIDTH = 5 * 40, FIRST = 7, OTHER = 1000 };
    unsigned want[2][WIDTH], got[2][WIDTH];
    for (unsigned x = 0; x < WIDTH; x++)
        want[0][x] = want[1][x] = x;
    unsigned *rows = upload(want, sizeof want), passes = pass_counts[_i] ? pass_counts[_i] : 1;
    gpushim_config config = {.grid = {5}, .block = {40}, .passes = pass_counts[_i]};
    gpushim_pass first = GPUSHIM_PASS(FIRST), other = GPUSHIM_PASS(OTHER);
    const void *args[] = {&rows, &first, &other};
    TRY(gpushim_launch(relay, stream, &config, rows, GPUSHIM_PASS(FIRST), GPUSHIM_PASS(OTHER)));
    TRY(gpushim_launch_array(gpushim_get_kernel(relay), stream, &config, args, COUNT(args)));
    TRY(gpushim_copy(stream, got, rows, sizeof got));
    ck_assert(first.number == FIRST && other.number == OTHER);

    for (unsigned turn = 0; turn < 2 * passes; turn++) {
        unsigned pass = FIRST + turn % passes;
        for (unsigned x = 0; x < WIDTH; x++)
            want[(pass + 1) % 2][x] =
                mix(want[pass % 2][WIDTH - 1 - x], pass * (OTHER + turn % passes));
    }
    EXPECT_EACH(i, 2 * WIDTH, got[i / WIDTH][i % WIDTH], want[i / WIDTH][i % WIDTH]);
}
END_TEST

START_TEST(passes_change_no_other_parameter)
{
    unsigned *states = managed(100 * sizeof *states);
    RUN(stir, &(gpushim_config){.grid = {2}, .block = {50}, .passes = 30}, states, 5, 2);
    RUN(stir, &(gpushim_config){.grid = {0}, .passes = 30}, states, 5, 2);
    EXPECT_EACH(i, 100, states[i], stirred(0, 5, 30 * 2));
}
END_TEST

/* ---- Opting in ------------------------------------------------------------------------------- */

static size_t most_shared(void)
{
    gpushim_device_info info;
    TRY(gpushim_describe_device(device, &info));
    return info.max_shared_bytes;
}

START_TEST(a_launch_may_opt_in_to_all_the_shared_memory)
{
    gpushim_kernel *kernel =
        _i ? gpushim_get_kernel(share_out_beside_an_array) : gpushim_get_kernel(share_out);
    size_t most = most_shared(), dynamic = most - (_i ? STATIC_BYTES : 0);
    gpushim_config config = {.grid = {4}, .block = {64}, .shared_bytes = dynamic};
    config.shared_limit = most;
    expect_to_run(kernel, &config, dynamic / 64);
    if (_i && !mode.static_shared_known)
        return;

    config.shared_bytes++;
    REFUSED(share(kernel, &config, 0, &(unsigned){0}), decimal(dynamic + 1), decimal(most));
    config.shared_limit++;
    REFUSED(share(kernel, &config, 0, &(unsigned){0}), decimal(most + 1), decimal(most));
}
END_TEST

START_TEST(the_limit_is_the_launchs_own)
{
    gpushim_kernel *kernel = gpushim_get_kernel(share_out);
    gpushim_config config = {.grid = {2}, .block = {32}};
    config.shared_bytes = config.shared_limit = 60 * KB;
    expect_to_run(kernel, &config, 60 * KB / 32);

    config.shared_limit = 50 * KB;
    REFUSED(share(kernel, &config, 0, &(unsigned){0}), "61440", "51200");
    config.shared_limit = 0;
    REFUSED(share(kernel, &config, 0, &(unsigned){0}), "61440", "49152");

    config.shared_bytes = PLAIN_SHARED;
    config.shared_limit = 1; /* it cannot lower the limit */
    expect_to_run(kernel, &config, PLAIN_SHARED / 32);

    config = (gpushim_config){.shared_limit = most_shared()};
    TRY(gpushim_suggest(kernel, device, 50 * KB, &config));
    expect_to_run(kernel, &config, 50 * KB);
}
END_TEST

/* A GPU sets this much aside for every thread that it could hold, so there the test asks for less.
 */
START_TEST(a_larger_stack_allows_deep_recursion)
{
    enum { THREADS = 2 * 40, MOST_A_FRAME = 256 };
    size_t stack = mode.emulated ? 512 * KB : 32 * KB;
    unsigned depth = (unsigned)(stack / MOST_A_FRAME), *out = managed(THREADS * sizeof *out);
    gpushim_config config = {.grid = {2}, .block = {THREADS / 2}, .stack_bytes = stack};
    if (ran_without_warp_code(gpushim_launch(dig_deep, stream, &config, depth, out), "dig_deep",
                              "recurs"))
        EXPECT_EACH(i, THREADS, out[i], dig(depth, i));
}
END_TEST

START_TEST(a_stack_past_cudas_limit_is_refused)
{
    unsigned *count = managed(sizeof *count);
    gpushim_config config = {.grid = {1}, .stack_bytes = 512 * KB + 1};
    REFUSED(gpushim_launch(count_threads, stream, &config, count), "524289", "524288");
    config.stack_bytes = SIZE_MAX;
    REFUSED(gpushim_launch(count_threads, stream, &config, count), SIZE_MAX_TEXT, "524288");
    config.stack_bytes = 1; /* "at least" */
    RUN(count_threads, &config, count);
    ck_assert_uint_eq(*count, 256);
}
END_TEST

void add_launch_tests(TCase *tcase)
{
    tcase_add_test(tcase, a_kernel_has_one_handle_however_it_is_reached);
    tcase_add_loop_test(tcase, parameters_are_described_as_in_the_source, 0, COUNT(assorted) + 2);
    tcase_add_test(tcase, a_kernel_without_parameters_needs_no_arrays);
    tcase_add_test(tcase, an_array_launch_copies_its_arguments);
    tcase_add_test(tcase, a_bad_array_launch_is_refused);
    tcase_add_loop_test(tcase, a_suggestion_fills_the_device_and_fits, 0, COUNT(shares));
    tcase_add_test(tcase, the_suggested_grid_is_the_largest_cooperative_one);
    tcase_add_test(tcase, a_suggestion_keeps_what_was_given);
    if (mode.static_shared_known)
        tcase_add_test(tcase, a_suggestion_leaves_room_for_static_arrays);
    tcase_add_test(tcase, launch_bounds_hold_for_launches_and_suggestions);
    tcase_add_test(tcase, where_nothing_fits_nothing_is_suggested);
    tcase_add_loop_test(tcase, each_pass_follows_the_last_and_knows_its_number, 0,
                        COUNT(pass_counts));
    tcase_add_test(tcase, passes_change_no_other_parameter);
    tcase_add_loop_test(tcase, a_launch_may_opt_in_to_all_the_shared_memory, 0, 2);
    tcase_add_test(tcase, the_limit_is_the_launchs_own);
    tcase_add_test(tcase, a_larger_stack_allows_deep_recursion);
    tcase_add_test(tcase, a_stack_past_cudas_limit_is_refused);
}
#endif
