/* Plain C in kernels, where each thread goes its own way. The functions here use nothing of the
 * kernel API, so the host runs them too, and that is the reference. */
#include "conformance.h"

struct pair {
    unsigned low;
    unsigned long long high;
};

GPUSHIM_FN unsigned nested_loops(unsigned seed)
{
    unsigned sum = 0;
    for (unsigned i = 0; i < seed % 7; i++) {
        if ((seed >> i & 3) == 0)
            continue;
        unsigned j = seed >> 8 & 15;
        do {
            sum = sum * 3 + j;
            if (sum % 11 == 0)
                break;
            if (sum % 37 == 0)
                return sum + i;
        } while (j-- > 0);
    }
    return sum;
}

GPUSHIM_FN unsigned switch_and_goto(unsigned seed)
{
    unsigned value = seed, turns = 0;
    if (seed & 16)
        goto middle; /* a loop with two entries */
again:
    switch (value % 6) {
    case 0:
        value += 5;
        __attribute__((fallthrough));
    case 1:
        value ^= value >> 3;
        break;
    case 4:
        goto done;
    default:
        value = value * 5 + 1;
    }
middle:
    if (++turns < seed % 5)
        goto again;
done:
    return value + turns;
}

GPUSHIM_FN void swap(unsigned *a, unsigned *b)
{
    unsigned old = *a;
    *a = *b;
    *b = old;
}

GPUSHIM_FN unsigned sort_private_array(unsigned seed)
{
    unsigned items[12] = {0}, count = seed % 12 + 1, digest = 0;
    for (unsigned i = 0; i < count; i++) {
        items[i] = mix(seed, i);
        for (unsigned j = i; j > 0 && items[j - 1] > items[j]; j--)
            swap(&items[j - 1], &items[j]);
    }
    for (unsigned i = 0; i < 12; i++)
        digest = digest * 31 + items[i];
    return digest;
}

GPUSHIM_FN struct pair next_pair(struct pair pair)
{
    struct pair next = {(unsigned)(pair.high >> 7), pair.high * 0x100000001b3ull + pair.low};
    return next;
}

GPUSHIM_FN unsigned structs_and_widths(unsigned seed)
{
    struct pair pair = {seed, seed};
    for (unsigned i = 0; i < (seed & 3); i++)
        pair = next_pair(pair);
    signed char narrow = (signed char)pair.low;
    unsigned short half = (unsigned short)(narrow * 300);
    return half + (unsigned)(narrow >> 2) + (unsigned)((long long)pair.high / 1000 % 77777);
}

/* Threads that would divide by zero, or overflow a quotient, do not get as far. */
GPUSHIM_FN unsigned guarded_division(unsigned seed)
{
    int divisor = (int)(seed % 4) - 1, dividend = seed & 4 ? INT32_MIN : (int)(seed >> 1);
    if (divisor == 0 || (divisor == -1 && dividend == INT32_MIN))
        return 1;
    return (unsigned)(dividend / divisor) + (unsigned)(dividend % divisor);
}

#define FUNCTIONS(X)                                                                               \
    X(nested_loops)                                                                                \
    X(switch_and_goto) X(sort_private_array) X(structs_and_widths) X(guarded_division)

#define KERNEL(function)                                                                           \
    GPUSHIM_KERNEL(function, (unsigned *, out))                                                    \
    {                                                                                              \
        out[global_rank()] = function(mix(global_rank(), 0));                                      \
    }
FUNCTIONS(KERNEL)

GPUSHIM_FN unsigned fill_16_kilobytes(unsigned seed)
{
    unsigned words[4096], digest = 0;
    for (unsigned i = 0; i < 4096; i++)
        words[i] = mix(seed, i);
    for (unsigned i = 0; i < 64; i++)
        digest += words[(digest + seed) % 4096];
    return digest;
}
KERNEL(fill_16_kilobytes)

/* Shallow enough for the stack that CUDA gives by default. */
GPUSHIM_FN unsigned fibonacci(unsigned n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

GPUSHIM_KERNEL(numbers, (unsigned *, out))
{
    out[global_rank()] = fibonacci(global_rank() % 10);
}

/* A function that recurses may use the whole kernel API too. */
GPUSHIM_FN unsigned sum_by_halves(unsigned *part, unsigned step)
{
    gpushim_sync_threads();
    if (step == 0)
        return part[0];
    if (thread_rank() < step)
        part[thread_rank()] += part[thread_rank() + step];
    return sum_by_halves(part, step / 2) ^ step;
}

GPUSHIM_KERNEL(sum_of_ranks, (unsigned *, out))
{
    GPUSHIM_SHARED(unsigned, part, [64]);
    part[thread_rank()] = thread_rank();
    out[global_rank()] = sum_by_halves(part, block_size() / 2);
}

struct node {
    const struct node *next;
    unsigned value;
};

/* Threads whose list is empty or at its end hold a NULL that they must not follow. */
GPUSHIM_KERNEL(follow_lists, (const struct node *const *, heads), (const unsigned *, bonus),
               (unsigned *, out))
{
    unsigned sum = 0;
    for (const struct node *node = heads[global_rank()]; node; node = node->next)
        sum += node->value;
    if (sum > 1000000)
        sum += *bonus;
    out[global_rank()] = sum;
}

GPUSHIM_KERNEL(load_read_only, (const signed char *, bytes), (const double *, reals),
               (const struct pair *, pairs), (double *, out))
{
    unsigned i = global_rank();
    out[i] = gpushim_ldg(&bytes[i]) + gpushim_ldg(reals + 2 * i) + gpushim_ldg(reals) +
             gpushim_ldg(&pairs[i].low) + (double)gpushim_ldg(&pairs[i]).high;
}

#if GPUSHIM_HOST

#define TEST(function)                                                                             \
    START_TEST(function##_as_on_the_host)                                                          \
    {                                                                                              \
        for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {                                  \
            gpushim_config config = shaped(shape, 3);                                              \
            unsigned n = 3 * shape_size(shape), *out = managed(n * sizeof *out);                   \
            RUN(function, &config, out);                                                           \
            EXPECT_EACH(i, n, out[i], function(mix(i, 0)));                                        \
        }                                                                                          \
    }                                                                                              \
    END_TEST
FUNCTIONS(TEST)

START_TEST(a_thread_may_have_a_large_private_array)
{
    unsigned *out = managed(200 * sizeof *out);
    RUN(fill_16_kilobytes, BLOCKS(2, 100), out);
    EXPECT_EACH(i, 200, out[i], fill_16_kilobytes(mix(i, 0)));
}
END_TEST

START_TEST(functions_may_recurse)
{
    static const unsigned want[] = {0, 1, 1, 2, 3, 5, 8, 13, 21, 34};
    unsigned *out = managed(100 * sizeof *out);
    if (ran_without_warp_code(gpushim_launch(numbers, stream, BLOCKS(2, 50), out), "numbers",
                              "recurs"))
        EXPECT_EACH(i, 100, out[i], want[i % 10]);
}
END_TEST

START_TEST(recursive_functions_may_wait_at_barriers)
{
    unsigned *out = managed(128 * sizeof *out);
    if (ran_without_warp_code(gpushim_launch(sum_of_ranks, stream, BLOCKS(2, 64), out),
                              "sum_of_ranks", "recurs"))
        EXPECT_EACH(i, 128, out[i], (63 * 64 / 2) ^ 63);
}
END_TEST

START_TEST(idle_threads_follow_no_pointers)
{
    enum { N = 90, LONGEST = 6 };
    struct node *nodes = managed(LONGEST * sizeof *nodes);
    const struct node **heads = managed(N * sizeof(void *));
    unsigned *out = managed(N * sizeof *out);
    for (unsigned i = 0; i < LONGEST; i++)
        nodes[i] = (struct node){i > 0 ? &nodes[i - 1] : NULL, i + 1};
    for (unsigned i = 0; i < N; i++)
        heads[i] = i % 7 > 0 ? &nodes[i % 7 - 1] : NULL;
    RUN(follow_lists, BLOCKS(2, N / 2), heads, NULL, out);
    EXPECT_EACH(i, N, out[i], i % 7 * (i % 7 + 1) / 2);
}
END_TEST

START_TEST(ldg_loads_any_type)
{
    enum { N = 100 };
    signed char *bytes = managed(N);
    double *reals = managed(2 * N * sizeof *reals), *out = managed(N * sizeof *out);
    struct pair *pairs = managed(N * sizeof *pairs);
    for (unsigned i = 0; i < N; i++) {
        bytes[i] = (signed char)-(int)i;
        reals[2 * i] = i + 0.25;
        pairs[i] = (struct pair){3 * i, 1ull << 40};
    }
    RUN(load_read_only, BLOCKS(2, N / 2), bytes, reals, pairs, out);
    EXPECT_EACH(i, N, out[i], 0x1p40 + 3 * i + 0.5);
}
END_TEST

void add_control_tests(TCase *tcase)
{
#define ADD(function) tcase_add_test(tcase, function##_as_on_the_host);
    FUNCTIONS(ADD)
    tcase_add_test(tcase, a_thread_may_have_a_large_private_array);
    tcase_add_test(tcase, functions_may_recurse);
    tcase_add_test(tcase, recursive_functions_may_wait_at_barriers);
    tcase_add_test(tcase, idle_threads_follow_no_pointers);
    tcase_add_test(tcase, ldg_loads_any_type);
}
#endif
