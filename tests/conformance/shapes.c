/* Which threads a gpushim_config starts, and what each sees of its place. */
#include "conformance.h"

struct place {
    gpushim_dim3 thread, block, block_dim, grid_dim;
    gpushim_size3 global, global_dim;
};

GPUSHIM_KERNEL(count_threads, (unsigned *, count))
{
    gpushim_atomic_add(count, 1u);
}

GPUSHIM_KERNEL(record_place, (struct place *, places), (unsigned, room), (unsigned *, count))
{
    struct place place = {gpushim_thread_idx(), gpushim_block_idx(),  gpushim_block_dim(),
                          gpushim_grid_dim(),   gpushim_global_idx(), gpushim_global_dim()};
    gpushim_atomic_add(count, 1u);
    if (global_rank() < room)
        places[global_rank()] = place;
}

GPUSHIM_KERNEL(number_cells, (unsigned *, cells), (int, width), (int, height), (int, depth))
{
    int x = (int)gpushim_global_idx().x, y = (int)gpushim_global_idx().y;
    int z = (int)gpushim_global_idx().z;
    if (x < width && y < height && z < depth)
        cells[(z * height + y) * width + x] += (unsigned)(x + 1000 * y + 1000000 * z + 1);
}

GPUSHIM_KERNEL(stride_over_grid, (unsigned *, out), (size_t, n))
{
    for (size_t i = gpushim_global_idx().x; i < n; i += gpushim_global_dim().x)
        out[i] += (unsigned)i + 1;
}

#if GPUSHIM_HOST

_Static_assert(_Generic(gpushim_thread_idx().x, unsigned: 1, default: 0), "an index is unsigned");
_Static_assert(_Generic(gpushim_global_idx().x, size_t: 1, default: 0), "a global one is a size_t");

static const struct {
    const char *name;
    gpushim_config config;
    gpushim_dim3 grid, block;
} launches[] = {
    {"one thread", {.grid = {1}, .block = {1}}, {1, 1, 1}, {1, 1, 1}},
    {"odd in 3-D", {.grid = {3, 2, 5}, .block = {5, 3, 7}}, {3, 2, 5}, {5, 3, 7}},
    {"rows of a warp and a bit", {.grid = {2, 3, 2}, .block = {33, 3, 2}}, {2, 3, 2}, {33, 3, 2}},
    {"rows of half a warp", {.grid = {2, 3}, .block = {16, 16}}, {2, 3, 1}, {16, 16, 1}},
    {"rows of two warps", {.grid = {3, 1, 2}, .block = {64, 2, 3}}, {3, 1, 2}, {64, 2, 3}},
    {"a y of 0 is 1", {.grid = {2, 0, 3}, .block = {4, 0, 5}}, {2, 1, 3}, {4, 1, 5}},
    {"the widest block", {.grid = {2}, .block = {1024}}, {2, 1, 1}, {1024, 1, 1}},
    {"the tallest block", {.grid = {2}, .block = {1, 1024}}, {2, 1, 1}, {1, 1024, 1}},
    {"the deepest block", {.grid = {2}, .block = {4, 4, 64}}, {2, 1, 1}, {4, 4, 64}},
    {"a grid wider than 16 bits", {.grid = {66000}, .block = {1}}, {66000, 1, 1}, {1, 1, 1}},
    {"the tallest grid", {.grid = {1, 65535}, .block = {1}}, {1, 65535, 1}, {1, 1, 1}},
    {"the deepest grid", {.grid = {1, 1, 65535}, .block = {1}}, {1, 1, 65535}, {1, 1, 1}},
    {"threads that fit", {.threads = {128}, .block = {64}}, {2, 1, 1}, {64, 1, 1}},
    {"threads round up", {.threads = {11, 4, 8}, .block = {5, 3, 7}}, {3, 2, 2}, {5, 3, 7}},
    {"default block, 1-D threads", {.threads = {257}}, {2, 1, 1}, {256, 1, 1}},
    {"default block, 1-D spelt out", {.threads = {1, 1, 1}}, {1, 1, 1}, {256, 1, 1}},
    {"default block, 2-D threads", {.threads = {33, 17}}, {2, 3, 1}, {32, 8, 1}},
    {"default block, 3-D threads", {.threads = {33, 5, 5}}, {2, 2, 3}, {32, 4, 2}},
    {"default block, 1-D grid", {.grid = {3}}, {3, 1, 1}, {256, 1, 1}},
    {"default block, 2-D grid", {.grid = {3, 2}}, {3, 2, 1}, {32, 8, 1}},
    {"default block, 3-D grid", {.grid = {1, 1, 2}}, {1, 1, 2}, {32, 4, 2}},
    {"GPUSHIM_DIM(x)", {.threads = GPUSHIM_DIM(300)}, {2, 1, 1}, {256, 1, 1}},
    {"GPUSHIM_DIM(x, y)", {.threads = GPUSHIM_DIM(40, 9)}, {2, 2, 1}, {32, 8, 1}},
    {"GPUSHIM_DIM(x, y, z)", {.grid = GPUSHIM_DIM(2, 3, 4), .block = {2}}, {2, 3, 4}, {2, 1, 1}},
};

static unsigned volume(gpushim_dim3 dim)
{
    return dim.x * dim.y * dim.z;
}

static gpushim_dim3 unrank(unsigned rank, gpushim_dim3 dim)
{
    return (gpushim_dim3){rank % dim.x, rank / dim.x % dim.y, rank / dim.x / dim.y};
}

#define EXPECT_AXIS(axis)                                                                          \
    do {                                                                                           \
        EXPECT_EACH(i, n, got[i].thread.axis, unrank(i % size, block).axis);                       \
        EXPECT_EACH(i, n, got[i].block.axis, unrank(i / size, grid).axis);                         \
        EXPECT_EACH(i, n, got[i].block_dim.axis, block.axis);                                      \
        EXPECT_EACH(i, n, got[i].grid_dim.axis, grid.axis);                                        \
        EXPECT_EACH(i, n, got[i].global.axis, got[i].block.axis *block.axis + got[i].thread.axis); \
        EXPECT_EACH(i, n, got[i].global_dim.axis, grid.axis *block.axis);                          \
    } while (0)

START_TEST(every_thread_runs_once_and_knows_its_place)
{
    for (unsigned row = 0; row < COUNT(launches); row++) {
        in_row("%s", launches[row].name);
        gpushim_dim3 grid = launches[row].grid, block = launches[row].block;
        unsigned size = volume(block), n = volume(grid) * size, *count = managed(sizeof *count);
        struct place *got = managed(n * sizeof *got);
        RUN(record_place, &launches[row].config, got, n, count);
        EXPECT_EACH(i, 1, *count, n);
        EXPECT_AXIS(x);
        EXPECT_AXIS(y);
        EXPECT_AXIS(z);
        TRY(gpushim_free(device, got));
    }
}
END_TEST

START_TEST(empty_launches_succeed_and_run_nothing)
{
    volatile int none = 0; /* GPUSHIM_DIM takes more than constants */
    const gpushim_config empty[] = {
        {.grid = {0}},
        {.block = {64}},
        {.grid = {0, 5, 5}},
        {.threads = {0, 7}, .block = {8, 8}},
        {.threads = GPUSHIM_DIM(none)},
        {.threads = GPUSHIM_DIM(none, 5)},
        {.threads = GPUSHIM_DIM(5, none)},
        {.threads = GPUSHIM_DIM(5, none, 5)},
        {.grid = GPUSHIM_DIM(5, 5, none)},
    };
    unsigned *counts = managed(COUNT(empty) * sizeof *counts);
    for (unsigned i = 0; i < COUNT(empty); i++)
        RUN(count_threads, &empty[i], &counts[i]);
    EXPECT_EACH(i, COUNT(empty), counts[i], 0);
}
END_TEST

START_TEST(guarded_threads_touch_exactly_their_cells)
{
    enum { WIDTH = 75, HEIGHT = 7, DEPTH = 9, CELLS = WIDTH * HEIGHT * DEPTH, SENTINELS = 64 };
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = shaped(shape, 0);
        config.threads[0] = WIDTH, config.threads[1] = HEIGHT, config.threads[2] = DEPTH;
        unsigned *cells = managed((CELLS + SENTINELS) * sizeof *cells);
        RUN(number_cells, &config, cells, WIDTH, HEIGHT, DEPTH);
        EXPECT_EACH(i, CELLS, cells[i],
                    i % WIDTH + 1000 * (i / WIDTH % HEIGHT) + 1000000 * (i / WIDTH / HEIGHT) + 1);
        EXPECT_EACH(i, SENTINELS, cells[CELLS + i], 0);
    }
}
END_TEST

START_TEST(a_grid_stride_loop_covers_its_data_once)
{
    enum { N = 10007, SENTINELS = 256 };
    unsigned *out = managed((N + SENTINELS) * sizeof *out);
    RUN(stride_over_grid, BLOCKS(3, 70), out, N);
    EXPECT_EACH(i, N + SENTINELS, out[i], i < N ? i + 1 : 0);
}
END_TEST

void add_shape_tests(TCase *tcase)
{
    tcase_add_test(tcase, every_thread_runs_once_and_knows_its_place);
    tcase_add_test(tcase, empty_launches_succeed_and_run_nothing);
    tcase_add_test(tcase, guarded_threads_touch_exactly_their_cells);
    tcase_add_test(tcase, a_grid_stride_loop_covers_its_data_once);
}
#endif
