/* Counts and offsets that do not fit in 32 bits, and sizes that do not fit in 64. */
#include "stress.h"

#include <cuda_runtime_api.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define FOUR_GB ((size_t)1 << 32)

enum { WINDOW = 4 * SAMPLE_REACH };

/* It ends within the last sample, so a guard on the index has to hold too. */
static const size_t samples_end = FOUR_GB + SAMPLE_REACH / 2;

static const struct {
    const char *kernel;
    gpushim_config config;
} vast[] = {
    {"sample_by_x", {.threads = {FOUR_GB + SAMPLE_REACH / 2}, .block = {1024}}},

    /* At a thread at a time, each of these would take as long again. */
    {"sample_by_x", {.threads = {FOUR_GB + SAMPLE_REACH / 2}, .block = {1000}}},
    {"sample_across_barrier", {.threads = {FOUR_GB + SAMPLE_REACH / 2}, .block = {1024}}},
    {"sample_by_rank", {.grid = {1025, 2048, 2}, .block = {512, 1, 2}}},
};

START_TEST(a_launch_has_more_than_2_to_the_32_threads)
{
    open_device();
    unsigned char *bytes = gpushim_alloc_managed(device, FOUR_GB + WINDOW);
    TRY(made(bytes));
    for (size_t at = 0; at <= FOUR_GB; at += SAMPLE_STEP)
        memset(bytes + (at ? at - WINDOW / 2 : 0), 0, WINDOW);

    const void *args[] = {&bytes, &samples_end};
    TRY(gpushim_launch_array(gpushim_find_kernel(vast[_i].kernel), stream, &vast[_i].config, args,
                             2));
    TRY(gpushim_sync(stream));
    for (size_t at = 0; at <= FOUR_GB; at += SAMPLE_STEP) {
        size_t from = at ? at - WINDOW / 2 : 0;
        in_row("near %zu", at);
        EXPECT_EACH(i, WINDOW, bytes[from + i],
                    from + i + SAMPLE_REACH >= at && from + i < at + SAMPLE_REACH &&
                        from + i < samples_end);
    }
    close_device();
}
END_TEST

/* Indices of 32 bits, which a gather would take for signed, and whose offsets need 33. */
START_TEST(an_unsigned_index_reaches_past_4_gigabytes)
{
    enum { LANES = 64, SKIP = 1 << 29 };
    open_device();
    unsigned *places = managed(LANES * sizeof *places);
    unsigned char *bytes = gpushim_alloc_managed(device, FOUR_GB + (size_t)4 * SKIP);
    TRY(made(bytes));
    unsigned *words = (unsigned *)bytes + SKIP;
    for (unsigned i = 0; i < LANES; i++) {
        places[i] = i % 2 ? UINT_MAX - 4 * i : (unsigned)INT_MAX + 4000 + 32 * i;
        words[places[i] / 4] = bytes[places[i]] = (unsigned char)i;
    }
    RUN(scatter, BLOCKS(1, LANES), bytes, places, SKIP);
    EXPECT_EACH(i, LANES, bytes[places[i]], i + 1);
    EXPECT_EACH(i, LANES, words[places[i] / 4], i + 256);
    close_device();
}
END_TEST

/* The host's side is never written but for its marks, and so costs next to nothing. */
START_TEST(fills_and_copies_reach_past_4_gigabytes)
{
    const size_t size = FOUR_GB + 4096, marks[] = {0, INT_MAX, UINT_MAX, FOUR_GB, size - 2};
    unsigned char *host = mmap(NULL, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ck_assert(host != MAP_FAILED);
    madvise(host, size, MADV_HUGEPAGE);
    open_device();
    unsigned char *bytes = gpushim_alloc(device, size), got[COUNT(marks) + 1];
    TRY(made(bytes));

    TRY(gpushim_fill(stream, bytes, 0xee, size));
    for (unsigned i = 0; i < COUNT(marks); i++) {
        host[marks[i]] = (unsigned char)(i + 1);
        TRY(gpushim_copy(stream, &got[i], bytes + marks[i], 1));
    }
    EXPECT_EACH(i, COUNT(marks), got[i], 0xee);

    TRY(gpushim_copy(stream, bytes, host, size - 1));
    for (unsigned i = 0; i <= COUNT(marks); i++)
        TRY(gpushim_copy(stream, &got[i], bytes + (i < COUNT(marks) ? marks[i] : size - 1), 1));
    EXPECT_EACH(i, COUNT(got), got[i], i < COUNT(marks) ? i + 1 : 0xee);

    TRY(gpushim_copy_2d(stream, got, 1, bytes, FOUR_GB, 1, 2));
    ck_assert(got[0] == 1 && got[1] == 4);
    REFUSED(gpushim_fill(stream, bytes + FOUR_GB, 0, 4097), "4097", "4294967296", "4294971392");
    close_device();
}
END_TEST

/* ---- Sizes that wrap ------------------------------------------------------------------------- */

/* Each is small once it is rounded up, doubled, squared, or cut to 32 bits. */
static const size_t treacherous[] = {
    SIZE_MAX,         SIZE_MAX - 255,   SIZE_MAX - 4095,       SIZE_MAX / 2,
    SIZE_MAX / 2 + 1, SIZE_MAX / 2 + 2, ((size_t)1 << 62) + 1, ((size_t)1 << 54) + 1};

static void refuse_shapes(size_t size, unsigned *total)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        gpushim_config grid = {.grid = {1, 1, 1}}, threads = {.threads = {1, 1, 1}},
                       block = {.grid = {1}, .block = {2, 2, 2}};
        grid.grid[axis] = threads.threads[axis] = block.block[axis] = size;
        REFUSED(gpushim_launch(count, stream, &grid, total), decimal(size));
        REFUSED(gpushim_launch(count, stream, &threads, total), decimal(size));
        REFUSED(gpushim_launch(count, stream, &block, total), decimal(size));
    }
    const gpushim_config sized[] = {{.grid = {1}, .shared_bytes = size},
                                    {.grid = {1}, .shared_limit = size},
                                    {.grid = {1}, .stack_bytes = size}};
    for (unsigned i = 0; i < COUNT(sized); i++)
        REFUSED(gpushim_launch(swap, stream, &sized[i], total), decimal(size));
    REFUSED(gpushim_suggest(gpushim_get_kernel(swap), device, size, &(gpushim_config){0}),
            "shared");
    REFUSED(gpushim_suggest(gpushim_get_kernel(swap), device, size, BLOCKS(1, 1024)), "shared");
}

START_TEST(no_size_wraps_into_one_that_passes)
{
    const size_t size = treacherous[_i];
    open_device();
    unsigned *total = managed(4096);
    char *near = (char *)total + 256, *far = near + 2048;
    FAILS(made(gpushim_alloc(device, size)), GPUSHIM_ERR_NOMEM, decimal(size));
    FAILS(made(gpushim_alloc_pinned(device, size)), GPUSHIM_ERR_NOMEM, decimal(size));
    REFUSED(gpushim_fill(stream, near, 1, size), decimal(size));
    REFUSED(gpushim_copy(stream, near, far, size), decimal(size));
    REFUSED(gpushim_copy_2d(stream, near, size, far, 1, 1, 1025), "gpushim_copy_2d");
    REFUSED(gpushim_copy_2d(stream, near, 1024, far, 1024, 1, size), "gpushim_copy_2d");
    REFUSED(gpushim_copy_2d(stream, near, size, far, size, size, 2), "gpushim_copy_2d");
    REFUSED(gpushim_set_constant(gpushim_get_kernel(swap), stream, "bonus", size, near, 1 - size),
            decimal(size));
    if (size > PTRDIFF_MAX)
        REFUSED(made(gpushim_module_load(device, near, size)), decimal(size));
    refuse_shapes(size, total);
    TRY(gpushim_sync(stream));
    EXPECT_EACH(i, 1024, total[i], 0u);
    close_device();
}
END_TEST

START_TEST(no_size_wraps_in_the_cuda_runtime)
{
    const size_t size = treacherous[_i];
    char *near;
    void *memory;
    size_t pitch;
    struct cudaPitchedPtr volume;
    ck_assert(!cudaMalloc((void **)&near, 4096));
    ck_assert_int_eq(cudaMalloc(&memory, size), cudaErrorMemoryAllocation);
    ck_assert_int_eq(cudaMallocHost(&memory, size), cudaErrorMemoryAllocation);
    ck_assert_int_eq(cudaMallocPitch(&memory, &pitch, size, 1024), cudaErrorMemoryAllocation);
    ck_assert_int_eq(cudaMallocPitch(&memory, &pitch, 1024, size), cudaErrorMemoryAllocation);
    ck_assert_int_eq(cudaMalloc3D(&volume, (struct cudaExtent){1, size, 1024}),
                     cudaErrorMemoryAllocation);
    ck_assert_int_eq(cudaMemset(near + 256, 0, size), cudaErrorInvalidValue);
    ck_assert_int_eq(cudaMemset2D(near, size, 0, 1, 1025), cudaErrorInvalidValue);
    ck_assert_int_eq(
        cudaMemset3D((struct cudaPitchedPtr){near, 1024, 1, size}, 0, (struct cudaExtent){1, 1, 2}),
        cudaErrorInvalidValue);
    ck_assert_int_eq(cudaMemcpy2D(near, 1024, near + 512, 1024, 1, size, cudaMemcpyDefault),
                     cudaErrorInvalidValue);
    ck_assert(!cudaDeviceReset());
}
END_TEST

void add_size_tests(TCase *tcase)
{
    bool is_quick = is_set_to("GPUSHIM_ENGINE", "warp");
    tcase_add_loop_test(tcase, a_launch_has_more_than_2_to_the_32_threads, 0,
                        is_quick && !on_cuda() ? COUNT(vast) : 1);
    tcase_add_test(tcase, an_unsigned_index_reaches_past_4_gigabytes);
    if (on_cuda() || !is_quick) /* neither engine has a part in it */
        tcase_add_test(tcase, fills_and_copies_reach_past_4_gigabytes);
}

void add_overflow_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, no_size_wraps_into_one_that_passes, 0, COUNT(treacherous));
    tcase_add_loop_test(tcase, no_size_wraps_in_the_cuda_runtime, 0, COUNT(treacherous));
}
