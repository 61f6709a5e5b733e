/* Integers that count up by thread, at the places where they wrap; and loops that hold an atomic
 * but wait for nobody. Each function also runs on the host, as the reference. */
#include "conformance.h"

enum { TABLE = 1024 };

GPUSHIM_FN unsigned look_up(const unsigned *table, unsigned t, unsigned start)
{
    unsigned i = start + t, sum = table[(unsigned char)i];
    sum = sum * 3 + table[128 + (signed char)i];
    sum = sum * 3 + table[i & (TABLE - 1)];
    if (i < TABLE)
        sum = sum * 3 + table[i];
    if (start - t < TABLE)
        sum = sum * 3 + table[start - t];
    return sum;
}

/* The stores keep these as branches. */
GPUSHIM_FN void compare(unsigned *out, unsigned t, unsigned start, unsigned bound)
{
    unsigned i = start + t;
    if (i < bound)
        *out += 1;
    if (bound <= i)
        *out += 2;
    if ((int)i > (int)bound)
        *out += 4;
    if ((int)i <= (int)bound && t != 9)
        *out += 8;
    if (i == bound || (short)i < 0)
        *out += 16;
}

GPUSHIM_FN unsigned divide(unsigned a, unsigned b)
{
    if (b == 0 || b == ~0u)
        return 0;
    return a / b + 3 * (a % b) + 5 * (unsigned)((int)a / (int)b) + 7 * (unsigned)((int)a % (int)b);
}

GPUSHIM_KERNEL(around_wraps, (const unsigned *, table), (unsigned, start), (unsigned, bound),
               (unsigned *, out))
{
    unsigned t = gpushim_thread_idx().x;
    out[t] = look_up(table, t, start) + divide(start + t, bound - t);
    compare(&out[t], t, start, bound);
}

/* The divisors are known when compiling, and some are 0. */
GPUSHIM_KERNEL(divide_by_lane, (uint64_t *, out))
{
    uint64_t divisor = gpushim_lane() % 3;
    if (divisor != 0)
        out[thread_rank()] /= divisor;
    gpushim_sync_warp(ALL_LANES);
}

/* Each thread walks a chain of links to its end at 0, and then takes jobs until none is left. */
GPUSHIM_KERNEL(walk_and_work, (const unsigned *, links), (unsigned *, visits),
               (unsigned *, next_job), (unsigned *, done))
{
    for (unsigned at = global_rank(); at != 0; at = links[at])
        gpushim_atomic_add(&visits[at], 1u);
    for (;;) {
        unsigned job = gpushim_atomic_add(next_job, 1u);
        if (job >= TABLE)
            break;
        done[job]++;
    }
}

#if GPUSHIM_HOST

START_TEST(indices_may_wrap_between_two_threads)
{
    static const unsigned edges[] = {0,          100,        250,  TABLE - 5, 0x7ff0,
                                     0x7ffffff3, 0x80000004, -40u, -7u};
    static const unsigned widths[] = {64, 48, 37};
    unsigned *table = managed(TABLE * sizeof *table), *out = managed(64 * sizeof *out), want[64];
    for (unsigned i = 0; i < TABLE; i++)
        table[i] = mix(i, 1);

    for (unsigned row = 0; row < COUNT(edges) * COUNT(edges); row++) {
        unsigned start = edges[row / COUNT(edges)], bound = edges[row % COUNT(edges)] + 3;
        in_row("from %#x, against %#x", start, bound);
        for (unsigned t = 0; t < widths[_i]; t++) {
            want[t] = look_up(table, t, start) + divide(start + t, bound - t);
            compare(&want[t], t, start, bound);
        }
        RUN(around_wraps, BLOCKS(1, widths[_i]), table, start, bound, out);
        EXPECT_EACH(t, widths[_i], out[t], want[t]);
    }
}
END_TEST

START_TEST(only_threads_that_divide_have_divisors)
{
    uint64_t *out = managed(32 * sizeof *out);
    for (unsigned i = 0; i < 32; i++)
        out[i] = UINT64_C(6) << 40;
    RUN(divide_by_lane, &(gpushim_config){.grid = {1}, .block = {32u >> _i, 1u << _i}}, out);
    EXPECT_EACH(i, 32, out[i], UINT64_C(6) << (i % 3 == 2 ? 39 : 40));
}
END_TEST

START_TEST(a_loop_with_an_atomic_need_not_be_waiting)
{
    enum { N = 128 };
    unsigned *links = managed(N * sizeof *links), *visits = managed(N * sizeof *visits);
    unsigned *next_job = managed(sizeof *next_job), *done = managed(TABLE * sizeof *done);
    for (unsigned i = 1; i < N; i++)
        links[i] = i - 1;
    RUN(walk_and_work, BLOCKS(2, N / 2), links, visits, next_job, done);
    EXPECT_EACH(i, N, visits[i], i ? N - i : 0);
    EXPECT_EACH(i, TABLE, done[i], 1u);
}
END_TEST

void add_index_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, indices_may_wrap_between_two_threads, 0, 3);
    tcase_add_loop_test(tcase, only_threads_that_divide_have_divisors, 0, 2);
    tcase_add_test(tcase, a_loop_with_an_atomic_need_not_be_waiting);
}
#endif
