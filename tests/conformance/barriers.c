/* gpushim_sync_threads: whom it waits for, what it orders, and what lives across it. */
#include "conformance.h"

GPUSHIM_KERNEL(tree_sum, (unsigned *, sums))
{
    GPUSHIM_SHARED(unsigned, part, [1024]);
    unsigned t = thread_rank();
    part[t] = global_rank();
    for (unsigned step = 512; step > 0; step /= 2) {
        gpushim_sync_threads();
        if (t < step && t + step < block_size())
            part[t] += part[t + step];
    }
    if (t == 0)
        sums[block_rank()] = part[0];
}

/* The same, but a thread returns as soon as it has nothing more to add. */
GPUSHIM_KERNEL(shrinking_tree_sum, (unsigned *, sums))
{
    GPUSHIM_SHARED(unsigned, part, [1024]);
    unsigned t = thread_rank();
    part[t] = global_rank();
    for (unsigned step = 512; step > 0; step /= 2) {
        gpushim_sync_threads();
        if (t >= step)
            return;
        if (t + step < block_size())
            part[t] += part[t + step];
    }
    sums[block_rank()] = part[0];
}

GPUSHIM_FN int stays(unsigned pattern, unsigned t, unsigned size)
{
    switch (pattern) {
    case 0:
        return t > 0;
    case 1:
        return t == size - 1;
    case 2:
        return t % 3 == 1;
    case 3:
        return t / 32 % 2 == 1;
    case 4:
        return t < size / 2;
    default:
        return 0;
    }
}

/* Those who stay count themselves, and then each reads the count. */
GPUSHIM_KERNEL(count_stayers, (unsigned, pattern), (unsigned *, counts), (unsigned *, seen))
{
    if (!stays(pattern, thread_rank(), block_size()))
        return;
    gpushim_atomic_add(&counts[block_rank()], 1u);
    gpushim_sync_threads();
    seen[global_rank()] = counts[block_rank()];
}

/* Values move one place a turn, through global memory, for as many turns as the block's number. */
GPUSHIM_KERNEL(rotate, (unsigned *GPUSHIM_RESTRICT, items))
{
    unsigned *own = &items[global_rank()];
    const unsigned *next = &items[block_rank() * block_size() + (thread_rank() + 1) % block_size()];
    *own = thread_rank();
    for (unsigned turn = 0; turn < block_rank(); turn++) {
        gpushim_sync_threads();
        unsigned value = *next;
        gpushim_sync_threads();
        *own = value;
    }
}

/* The block agrees on when to stop, but only through memory. */
GPUSHIM_KERNEL(settle, (unsigned *, turns))
{
    GPUSHIM_SHARED(unsigned, busy, [1]);
    unsigned work = thread_rank() % 6, turn = 0;
    for (;; turn++) {
        if (thread_rank() == 0)
            *busy = 0;
        gpushim_sync_threads();
        if (turn < work)
            gpushim_atomic_or(busy, 1u);
        gpushim_sync_threads();
        if (!*busy)
            break;
        gpushim_sync_threads();
    }
    turns[global_rank()] = turn;
}

GPUSHIM_KERNEL(branch_by_block, (unsigned *, out))
{
    GPUSHIM_SHARED(unsigned, items, [1024]);
    unsigned t = thread_rank(), last = block_size() - 1;
    if (block_rank() % 3 == 0) {
        items[t] = t;
        gpushim_sync_threads();
        out[global_rank()] = items[last - t];
    } else if (block_rank() % 3 == 1) {
        items[last - t] = 2 * t;
        gpushim_sync_threads();
        out[global_rank()] = items[t];
    }
}

GPUSHIM_KERNEL(keep_locals, (const double *, in), (double *, out))
{
    unsigned i = global_rank(), array[9];
    double a = in[i], b = a * 2, c = a * a;
    float single = (float)a + 0.5f;
    for (unsigned k = 0; k < 9; k++)
        array[(i + k) % 9] = i * k;
    const unsigned *chosen = &array[(i + 3) % 9];
    gpushim_sync_threads();
    out[i] = a;
    gpushim_sync_threads();
    out[i] += b + c + single + *chosen + (global_rank() - i);
}

#if GPUSHIM_HOST

enum { GRID = 5 };

START_TEST(a_barrier_in_a_loop_orders_shared_memory)
{
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = shaped(shape, GRID);
        unsigned size = shape_size(shape), *sums = managed(GRID * sizeof *sums);
        RUN(tree_sum, &config, sums);
        EXPECT_EACH(i, GRID, sums[i], i * size * size + size * (size - 1) / 2);
    }
}
END_TEST

START_TEST(threads_may_return_between_barriers)
{
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = shaped(shape, GRID);
        unsigned size = shape_size(shape), *sums = managed(GRID * sizeof *sums);
        RUN(shrinking_tree_sum, &config, sums);
        EXPECT_EACH(i, GRID, sums[i], i * size * size + size * (size - 1) / 2);
    }
}
END_TEST

START_TEST(a_barrier_waits_for_all_who_have_not_returned)
{
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        for (unsigned pattern = 0; pattern <= 5; pattern++) {
            gpushim_config config = shaped(shape, GRID);
            unsigned size = shape_size(shape), stayers = 0;
            unsigned *counts = managed(GRID * sizeof *counts);
            unsigned *seen = managed(GRID * size * sizeof *seen);
            for (unsigned t = 0; t < size; t++)
                stayers += stays(pattern, t, size) != 0;
            RUN(count_stayers, &config, pattern, counts, seen);
            EXPECT_EACH(i, GRID * size, seen[i], stays(pattern, i % size, size) ? stayers : 0);
        }
    }
}
END_TEST

START_TEST(a_barrier_orders_global_memory_behind_a_restrict_pointer)
{
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = shaped(shape, GRID);
        unsigned size = shape_size(shape), *items = managed(GRID * size * sizeof *items);
        RUN(rotate, &config, items);
        EXPECT_EACH(i, GRID * size, items[i], (i + i / size) % size);
    }
}
END_TEST

START_TEST(a_loop_of_barriers_may_end_on_a_shared_flag)
{
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = shaped(shape, GRID);
        unsigned size = shape_size(shape), *turns = managed(GRID * size * sizeof *turns);
        RUN(settle, &config, turns);
        EXPECT_EACH(i, GRID * size, turns[i], size > 5 ? 5 : size - 1);
    }
}
END_TEST

START_TEST(blocks_may_wait_at_different_barriers_or_at_none)
{
    static const unsigned factor[] = {1, 2, 0};
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = shaped(shape, GRID);
        unsigned size = shape_size(shape), *out = managed(GRID * size * sizeof *out);
        RUN(branch_by_block, &config, out);
        EXPECT_EACH(i, GRID * size, out[i], factor[i / size % 3] * (size - 1 - i % size));
    }
}
END_TEST

START_TEST(locals_live_across_barriers)
{
    enum { N = 3 * 200 };
    double *in = managed(N * sizeof *in), *out = managed(N * sizeof *out);
    for (unsigned i = 0; i < N; i++)
        in[i] = i;
    RUN(keep_locals, BLOCKS(3, 200), in, out);
    EXPECT_EACH(i, N, out[i], i * i + 7 * i + 0.5);
}
END_TEST

void add_barrier_tests(TCase *tcase)
{
    tcase_add_test(tcase, a_barrier_in_a_loop_orders_shared_memory);
    tcase_add_test(tcase, threads_may_return_between_barriers);
    tcase_add_test(tcase, a_barrier_waits_for_all_who_have_not_returned);
    tcase_add_test(tcase, a_barrier_orders_global_memory_behind_a_restrict_pointer);
    tcase_add_test(tcase, a_loop_of_barriers_may_end_on_a_shared_flag);
    tcase_add_test(tcase, blocks_may_wait_at_different_barriers_or_at_none);
    tcase_add_test(tcase, locals_live_across_barriers);
}
#endif
