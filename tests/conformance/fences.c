/* Atomic loads and stores, and the three fences that order them. No thread here waits for another;
 * progress.c has those that do. */
#include "conformance.h"

#define TYPES(X)                                                                                   \
    X(int, int)                                                                                    \
    X(unsigned, uint)                                                                              \
    X(long, long)                                                                                  \
    X(unsigned long, ulong)                                                                        \
    X(long long, llong) X(unsigned long long, ullong) X(float, float) X(double, double)

enum { BLOCK = 70 };

/* A value goes through four stores and four loads: each form, in each kind of memory. */
#define KERNEL(type, tag)                                                                          \
    GPUSHIM_KERNEL(move_##tag, (const type *, in), (type *, out))                                  \
    {                                                                                              \
        GPUSHIM_SHARED(type, slots, [2][BLOCK]);                                                   \
        unsigned t = thread_rank(), next = (t + 1) % BLOCK;                                        \
        gpushim_atomic_store(&slots[0][t], gpushim_atomic_load(&in[next]));                        \
        gpushim_sync_threads();                                                                    \
        gpushim_atomic_store_block(&out[t], gpushim_atomic_load_block(&slots[0][next]));           \
        gpushim_sync_threads();                                                                    \
        gpushim_atomic_store_block(&slots[1][t], gpushim_atomic_load_block(&out[next]));           \
        gpushim_sync_threads();                                                                    \
        gpushim_atomic_store(&out[t], gpushim_atomic_load(&slots[1][next]));                       \
    }
TYPES(KERNEL)

/* Every value that `word` ever has is two equal halves. */
GPUSHIM_KERNEL(race_on_a_word, (unsigned, turns), (uint64_t *, word), (unsigned *, torn))
{
    for (unsigned turn = 0; turn < turns; turn++) {
        if (turn % 2)
            gpushim_atomic_add(word, 0x100000001u);
        else
            gpushim_atomic_store(word, (mix(global_rank(), turn) >> 1) * 0x100000001u);
        uint64_t seen = gpushim_atomic_load(word);
        torn[global_rank()] += seen >> 32 != (seen & UINT32_MAX);
    }
}

/* The thread that arrives last adds up what all of them published before they arrived. */
#define SUM_BY_LAST(fence, scope, me, count, parts, arrived, total)                                \
    gpushim_atomic_store##scope(&(parts)[me], mix(me, 0));                                         \
    fence();                                                                                       \
    if (gpushim_atomic_add##scope(arrived, 1u) != (count) - 1)                                     \
        return;                                                                                    \
    fence();                                                                                       \
    for (unsigned other = 0; other < (count); other++)                                             \
    *(total) += gpushim_atomic_load##scope(&(parts)[other])

GPUSHIM_KERNEL(publish_to_block, (unsigned *, totals))
{
    GPUSHIM_SHARED(unsigned, parts, [1024]);
    GPUSHIM_SHARED(unsigned, arrived, [1]);
    parts[thread_rank()] = 0;
    if (thread_rank() == 0)
        *arrived = 0;
    gpushim_sync_threads();
    SUM_BY_LAST(gpushim_fence_block, _block, thread_rank(), block_size(), parts, arrived,
                &totals[block_rank()]);
}

GPUSHIM_KERNEL(publish_to_device, (unsigned, count), (unsigned *, parts), (unsigned *, arrived),
               (unsigned *, total))
{
    SUM_BY_LAST(gpushim_fence, , global_rank(), count, parts, arrived, total);
}

GPUSHIM_KERNEL(publish_to_host, (unsigned *, parts), (volatile unsigned *, ready))
{
    parts[global_rank()] = mix(global_rank(), 0);
    gpushim_fence_system();
    ready[global_rank()] = 1;
}

#if GPUSHIM_HOST
#include <sched.h>
#include <string.h>

#define LAUNCHER(type, tag)                                                                        \
    static void launch_##tag(const void *in, void *out)                                            \
    {                                                                                              \
        RUN(move_##tag, BLOCKS(1, BLOCK), in, out);                                                \
    }
TYPES(LAUNCHER)

#define DESCRIBE(type, tag) {sizeof(type), launch_##tag},
static const struct {
    unsigned size;
    __typeof__(launch_int) *launch;
} types[] = {TYPES(DESCRIBE)};

START_TEST(atomic_loads_and_stores_move_every_bit)
{
    /* What arithmetic would change: a denormal, -0 and a signalling NaN, as floats and doubles. */
    static const uint64_t delicate[] = {1, 0x80000000, 1ull << 63, 0x7fa00001, 0x7ff4000000000001};
    unsigned size = types[_i].size;
    unsigned char *in = managed_noise(BLOCK * size), *out = managed(BLOCK * size);
    memcpy(in, delicate, sizeof delicate);
    types[_i].launch(in, out);
    EXPECT_EACH(i, BLOCK * size, out[i], in[(i + 4 * size) % (BLOCK * size)]);
}
END_TEST

START_TEST(a_word_is_never_seen_half_written)
{
    enum { GRID = 12 };
    unsigned *torn = managed(GRID * 8 * sizeof *torn);
    RUN(race_on_a_word, BLOCKS(GRID, 8), 2000, managed(sizeof(uint64_t)), torn);
    EXPECT_EACH(i, GRID * 8, torn[i], 0);
}
END_TEST

static unsigned sum_of_parts(unsigned count)
{
    unsigned sum = 0;
    for (unsigned i = 0; i < count; i++)
        sum += mix(i, 0);
    return sum;
}

START_TEST(a_block_fence_publishes_to_the_block)
{
    enum { GRID = 5 };
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = shaped(shape, GRID);
        unsigned *totals = managed(GRID * sizeof *totals);
        RUN(publish_to_block, &config, totals);
        EXPECT_EACH(i, GRID, totals[i], sum_of_parts(shape_size(shape)));
    }
}
END_TEST

START_TEST(a_fence_publishes_to_the_device)
{
    enum { GRID = 50, THREADS = GRID * BLOCK };
    unsigned *total = managed(sizeof *total);
    RUN(publish_to_device, BLOCKS(GRID, BLOCK), THREADS, managed(THREADS * sizeof(unsigned)),
        managed(sizeof(unsigned)), total);
    ck_assert_uint_eq(*total, sum_of_parts(THREADS));
}
END_TEST

static unsigned once_ready(const unsigned *ready, const unsigned *part)
{
    while (!__atomic_load_n(ready, __ATOMIC_ACQUIRE))
        sched_yield();
    return *part;
}

START_TEST(a_system_fence_publishes_to_the_host_without_a_sync)
{
    enum { GRID = 50, THREADS = GRID * BLOCK };
    unsigned *parts = pinned(THREADS * sizeof *parts), *ready = pinned(THREADS * sizeof *ready);
    TRY(gpushim_launch(publish_to_host, stream, BLOCKS(GRID, BLOCK), parts, ready));
    EXPECT_EACH(i, THREADS, once_ready(&ready[i], &parts[i]), mix(i, 0));
}
END_TEST

void add_fence_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, atomic_loads_and_stores_move_every_bit, 0, COUNT(types));
    tcase_add_test(tcase, a_word_is_never_seen_half_written);
    tcase_add_test(tcase, a_block_fence_publishes_to_the_block);
    tcase_add_test(tcase, a_fence_publishes_to_the_device);
    tcase_add_test(tcase, a_system_fence_publishes_to_the_host_without_a_sync);
}
#endif
