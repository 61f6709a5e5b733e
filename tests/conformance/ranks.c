/* Linear ranks, lanes and warps, indices by axis number, and where a function finds itself. */
#include "conformance.h"

enum { INDICES = 6 };

struct ranks {
    uint64_t thread, block, global;
    unsigned lane, warp;
};

GPUSHIM_FN struct ranks my_ranks(void)
{
    struct ranks ranks = {gpushim_thread_rank(), gpushim_block_rank(), gpushim_global_rank(),
                          gpushim_lane(), gpushim_warp()};
    return ranks;
}

GPUSHIM_KERNEL(tell_ranks, (struct ranks *, out))
{
    out[global_rank()] = my_ranks();
}

/* The lane is the one that warp operations mean. */
GPUSHIM_KERNEL(vote_by_lane, (unsigned, lanes), (unsigned *, out))
{
    out[global_rank()] = gpushim_ballot(ALL_LANES, (int)(lanes >> gpushim_lane() & 1));
}

/* Each thread has an axis of its own, so no compiler knows it. */
GPUSHIM_KERNEL(tell_axes, (unsigned, turn), (size_t *, out))
{
    unsigned axis = (global_rank() + turn) % 3;
    out += global_rank() * INDICES;
    out[0] = gpushim_axis(gpushim_thread_idx(), axis);
    out[1] = gpushim_axis(gpushim_block_idx(), axis);
    out[2] = gpushim_axis(gpushim_block_dim(), axis);
    out[3] = gpushim_axis(gpushim_grid_dim(), axis);
    out[4] = gpushim_axis(gpushim_global_idx(), axis);
    out[5] = gpushim_axis(gpushim_global_dim(), axis);
}

GPUSHIM_KERNEL(tell_known_axes, (gpushim_size3, wide), (size_t *, out))
{
    gpushim_dim3 dim = gpushim_block_dim();
    if (global_rank() != 0)
        return;
    int axis = 0;
    while (axis < 3)
        *out++ = gpushim_axis(wide, axis++);
    *out++ = gpushim_axis(dim, 0);
    *out++ = gpushim_axis(dim, 1);
    *out++ = gpushim_axis(dim, 2);
}

enum { IN_KERNEL = 1, ON_GPU = 2 };

GPUSHIM_FN int whereabouts(void)
{
    return (gpushim_in_kernel() ? IN_KERNEL : 0) | (gpushim_is_on_gpu() ? ON_GPU : 0);
}

GPUSHIM_KERNEL(tell_whereabouts, (int *, out))
{
    gpushim_sync_threads();
    out[global_rank()] = whereabouts();
}

#if GPUSHIM_HOST

static gpushim_config in_3d_grid(unsigned shape)
{
    gpushim_config config = shaped(shape, 3);
    config.grid[1] = 2, config.grid[2] = 4;
    return config;
}

enum { GRID = 3 * 2 * 4 };

static size_t coordinate(const size_t extents[3], size_t rank, unsigned axis)
{
    for (unsigned faster = 0; faster < axis; faster++)
        rank /= extents[faster];
    return rank % extents[axis];
}

/* What tell_axes puts in place `index`, for the thread whose global_rank() is `rank`. */
static size_t index_of(const gpushim_config *config, unsigned rank, unsigned index, unsigned axis)
{
    size_t size = config->block[0] * config->block[1] * config->block[2];
    size_t thread = coordinate(config->block, rank % size, axis), width = config->block[axis];
    size_t block = coordinate(config->grid, rank / size, axis), grid = config->grid[axis];
    const size_t indices[INDICES] = {thread,      block, width, grid, block * width + thread,
                                     grid * width};
    return indices[index];
}

/* It runs along the whole grid's x, whereas the suite's global_rank() goes block by block. */
static size_t flat_global_idx(const gpushim_config *config, unsigned rank)
{
    enum { GLOBAL_IDX = 4, GLOBAL_DIM };
    size_t flat = 0;
    for (unsigned axis = 3; axis-- > 0;)
        flat = flat * index_of(config, rank, GLOBAL_DIM, axis) +
               index_of(config, rank, GLOBAL_IDX, axis);
    return flat;
}

START_TEST(ranks_count_with_x_fastest)
{
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = in_3d_grid(shape);
        unsigned size = shape_size(shape), threads = GRID * size;
        struct ranks *out = managed(threads * sizeof *out);
        RUN(tell_ranks, &config, out);
        EXPECT_EACH(i, threads, out[i].thread, i % size);
        EXPECT_EACH(i, threads, out[i].block, i / size);
        EXPECT_EACH(i, threads, out[i].global, flat_global_idx(&config, i));
        EXPECT_EACH(i, threads, out[i].lane, i % size % 32);
        EXPECT_EACH(i, threads, out[i].warp, i % size / 32);
    }
}
END_TEST

static void note_ranks(void *out)
{
    *(struct ranks *)out = my_ranks();
}

/* A grid of this size would take too long, so its last thread runs alone. */
START_TEST(ranks_have_64_bits)
{
    const gpushim_config config = {.grid = {70000, 65535, 1}, .block = {3, 1, 1}};
    const uint64_t blocks = 70000ull * 65535;
    struct ranks *out = managed(sizeof *out);
    TRY(gpushim_call_as(device, &config, (size_t[3]){69999, 65534}, (size_t[3]){2}, note_ranks,
                        out));
    ck_assert_uint_eq(out->thread, 2);
    ck_assert_uint_eq(out->block, blocks - 1);
    ck_assert_uint_eq(out->global, 3 * blocks - 1);
}
END_TEST

START_TEST(a_lane_is_its_bit_in_a_ballot)
{
    const unsigned lanes = 0x9e3779b9;
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = shaped(shape, 1);
        unsigned size = shape_size(shape), *out = managed(size * sizeof *out);
        RUN(vote_by_lane, &config, lanes, out);
        EXPECT_EACH(i, size, out[i], i / 32 < size / 32 ? lanes : lanes & ((1u << size % 32) - 1));
    }
}
END_TEST

START_TEST(any_index_may_be_read_by_axis)
{
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = in_3d_grid(shape);
        unsigned count = GRID * shape_size(shape) * INDICES;
        size_t *out = managed(count * sizeof *out);
        for (unsigned turn = 0; turn < 3; turn++) {
            RUN(tell_axes, &config, turn, out);
            EXPECT_EACH(i, count, out[i],
                        index_of(&config, i / INDICES, i % INDICES, (i / INDICES + turn) % 3));
        }
    }
}
END_TEST

START_TEST(an_axis_is_evaluated_once_and_keeps_every_bit)
{
    const size_t want[] = {1ull << 40, SIZE_MAX, 3, 5, 3, 7};
    size_t *out = managed(sizeof want);
    gpushim_size3 wide = {want[0], want[1], want[2]};
    RUN(tell_known_axes, &(gpushim_config){.grid = {1}, .block = {5, 3, 7}}, wide, out);
    EXPECT_EACH(i, COUNT(want), out[i], want[i]);
}
END_TEST

static void note_whereabouts(void *out, gpushim_status status)
{
    *(int *)out = status == GPUSHIM_OK ? whereabouts() : -1;
}

/* On the emulator, both the caller and the callback's thread may have run blocks by then. */
START_TEST(a_function_knows_where_it_runs)
{
    int *out = managed(50 * 40 * sizeof *out), in_callback = -1;
    ck_assert_int_eq(whereabouts(), 0);
    TRY(gpushim_launch(tell_whereabouts, stream, BLOCKS(50, 40), out));
    TRY(gpushim_stream_callback(stream, note_whereabouts, &in_callback));
    TRY(gpushim_sync(stream));
    EXPECT_EACH(i, 50 * 40, out[i], mode.emulated ? IN_KERNEL : IN_KERNEL | ON_GPU);
    ck_assert_int_eq(in_callback, 0);

    RUN(tell_whereabouts, BLOCKS(1, 1), out);
    ck_assert(*out & IN_KERNEL);
    ck_assert_int_eq(whereabouts(), 0);
}
END_TEST

void add_rank_tests(TCase *tcase)
{
    tcase_add_test(tcase, ranks_count_with_x_fastest);
    tcase_add_test(tcase, a_lane_is_its_bit_in_a_ballot);
    tcase_add_test(tcase, any_index_may_be_read_by_axis);
    tcase_add_test(tcase, an_axis_is_evaluated_once_and_keeps_every_bit);
    tcase_add_test(tcase, a_function_knows_where_it_runs);
    if (mode.emulated)
        tcase_add_test(tcase, ranks_have_64_bits);
}
#endif
