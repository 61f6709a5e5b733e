/* Every atomic on every type, in both scopes and memories, against a model of CUDA's rules.
 *
 * Each thread reports the old value that it was given, and the model says what it then stored. If
 * the operations on a word happened one at a time, then the values that the word took (its first,
 * and each one stored) are exactly those that it gave up (each old one, and its last). */
#include "conformance.h"

enum op { ADD, SUB, EXCH, MIN, MAX, CAS, /* and for integers only: */ AND, OR, XOR, INC, DEC };
enum { MOST_WORDS = 256 };

#define CASE(op, name)                                                                             \
    case op:                                                                                       \
        return scoped ? name##_block(word, value) : name(word, value);
#define REAL_CASES                                                                                 \
    CASE(ADD, gpushim_atomic_add)                                                                  \
    CASE(SUB, gpushim_atomic_sub)                                                                  \
    CASE(EXCH, gpushim_atomic_exch)                                                                \
    CASE(MIN, gpushim_atomic_min)                                                                  \
    CASE(MAX, gpushim_atomic_max)
#define INTEGER_CASES                                                                              \
    REAL_CASES                                                                                     \
    CASE(AND, gpushim_atomic_and)                                                                  \
    CASE(OR, gpushim_atomic_or)                                                                    \
    CASE(XOR, gpushim_atomic_xor)                                                                  \
    CASE(INC, gpushim_atomic_inc)                                                                  \
    CASE(DEC, gpushim_atomic_dec)

#define TYPES(X)                                                                                   \
    X(int, int, SIGNED, INTEGER_CASES)                                                             \
    X(unsigned, uint, UNSIGNED, INTEGER_CASES)                                                     \
    X(long, long, SIGNED, INTEGER_CASES)                                                           \
    X(unsigned long, ulong, UNSIGNED, INTEGER_CASES)                                               \
    X(long long, llong, SIGNED, INTEGER_CASES)                                                     \
    X(unsigned long long, ullong, UNSIGNED, INTEGER_CASES)                                         \
    X(float, float, REAL, REAL_CASES)                                                              \
    X(double, double, REAL, REAL_CASES)

/* Thread i works on word i % count: where it lies or, in a grid of one block, on a shared copy.
 * `scoped` picks the forms that end in _block. */
#define KERNEL(type, tag, kind, cases)                                                             \
    GPUSHIM_FN type apply_##tag(int op, int scoped, type *word, type value, type expected)         \
    {                                                                                              \
        switch (op) {                                                                              \
            cases default : return scoped ? gpushim_atomic_cas_block(word, expected, value)        \
                                          : gpushim_atomic_cas(word, expected, value);             \
        }                                                                                          \
    }                                                                                              \
    GPUSHIM_KERNEL(atomic_##tag, (int, op), (int, scoped), (int, in_shared), (type *, words),      \
                   (unsigned, count), (const type *, values), (const type *, expected),            \
                   (type *, olds))                                                                 \
    {                                                                                              \
        GPUSHIM_SHARED(type, copy, [MOST_WORDS]);                                                  \
        unsigned i = global_rank();                                                                \
        if (!in_shared) {                                                                          \
            olds[i] = apply_##tag(op, scoped, &words[i % count], values[i], expected[i]);          \
            return;                                                                                \
        }                                                                                          \
        if (i < count)                                                                             \
            copy[i] = words[i];                                                                    \
        gpushim_sync_threads();                                                                    \
        olds[i] = apply_##tag(op, scoped, &copy[i % count], values[i], expected[i]);               \
        gpushim_sync_threads();                                                                    \
        if (i < count)                                                                             \
            words[i] = copy[i];                                                                    \
    }
TYPES(KERNEL)

/* All threads name one word, which a compiler can see, and only some of them take part. */
struct totals {
    unsigned tickets, wrapped;
    int least;
    unsigned long long sum, bits;
    float halves;
};

GPUSHIM_KERNEL(one_word_for_all, (struct totals *, totals), (unsigned *, holders))
{
    unsigned i = global_rank();
    if (i % 3 == 0)
        return;
    holders[gpushim_atomic_add(&totals->tickets, 1)] = i;
    gpushim_atomic_inc(&totals->wrapped, 6);
    gpushim_atomic_min(&totals->least, -(int)i);
    gpushim_atomic_add(&totals->sum, i);
    gpushim_atomic_or(&totals->bits, 1ull << i % 63);
    gpushim_atomic_add(&totals->halves, 0.5f);
}

struct counters {
    unsigned added, stepped;
    double real;
};

/* Long enough that blocks overlap, even on a busy machine. */
GPUSHIM_KERNEL(hammer, (struct counters *, counters), (unsigned, blows))
{
    for (unsigned blow = 0; blow < blows; blow++) {
        gpushim_atomic_add(&counters->added, 1u);
        gpushim_atomic_inc(&counters->stepped, UINT32_MAX);
        gpushim_atomic_add(&counters->real, 1.0);
    }
}

/* Loops that hold an atomic but wait for nobody. */
GPUSHIM_KERNEL(multiply_by_retrying, (unsigned *, product))
{
    unsigned seen = 1, expected;
    do {
        expected = seen;
        seen = gpushim_atomic_cas(product, expected, expected * (2 * global_rank() + 1));
    } while (seen != expected);
}

GPUSHIM_KERNEL(take_work, (unsigned *, next), (unsigned, count), (unsigned *, done))
{
    for (unsigned job; (job = gpushim_atomic_add(next, 1u)) < count;)
        done[job] += job + 1;
}

/* Which memory the word is in is known only as the kernel runs. */
GPUSHIM_KERNEL(add_anywhere, (int, place), (float *, word), (float, value))
{
    GPUSHIM_SHARED(float, fixed, [1]);
    float *target = place == 0 ? word : place == 1 ? fixed : (float *)gpushim_dynamic_shared();
    *target = *word;
    gpushim_atomic_add(target, value);
    *word = *(volatile float *)target;
}

#if GPUSHIM_HOST
#include <float.h>
#include <stdlib.h>
#include <string.h>

enum kind { SIGNED, UNSIGNED, REAL };
enum { MOST_THREADS = 4096 };

#define LAUNCHER(type, tag, kind, cases)                                                           \
    static void launch_##tag(const gpushim_config *config, int op, bool scoped, bool in_shared,    \
                             void *words, unsigned count, const void *values,                      \
                             const void *expected, void *olds)                                     \
    {                                                                                              \
        RUN(atomic_##tag, config, op, scoped, in_shared, words, count, values, expected, olds);    \
    }
TYPES(LAUNCHER)

#define DESCRIBE(type, tag, kind, cases) {#type, sizeof(type), kind, launch_##tag},
static const struct type {
    const char *name;
    size_t size;
    enum kind kind;
    __typeof__(launch_int) *launch;
} types[] = {TYPES(DESCRIBE)};

/* ---- The model. A value is its bits, in the low end of a uint64_t. ----------------------------
 */

union pun {
    uint64_t bits;
    uint32_t low;
    float single;
    double real;
};

static uint64_t all_ones(const struct type *type)
{
    return type->size == 4 ? UINT32_MAX : UINT64_MAX;
}

static double to_real(const struct type *type, uint64_t bits)
{
    union pun pun = {bits};
    return type->size == 4 ? pun.single : pun.real;
}

static uint64_t from_real(const struct type *type, double real)
{
    return type->size == 4 ? (union pun){.single = (float)real}.low
                           : (union pun){.real = real}.bits;
}

/* Rounding a sum of floats to double, and then to float, gives the same as rounding it once. */
static double model_real(enum op op, double old, double value)
{
    if (op == ADD || op == SUB)
        return op == ADD ? old + value : old - value;
    if (isnan(old) || isnan(value))
        return isnan(old) ? value : old;
    bool less = value < old || (value == old && signbit(value));
    return less == (op == MIN) ? value : old;
}

static uint64_t model_integer(const struct type *type, enum op op, uint64_t old, uint64_t value)
{
    uint64_t sign = type->kind == SIGNED ? all_ones(type) / 2 + 1 : 0;
    switch (op) {
    case ADD:
        return old + value;
    case SUB:
        return old - value;
    case MIN:
        return (value ^ sign) < (old ^ sign) ? value : old;
    case MAX:
        return (value ^ sign) > (old ^ sign) ? value : old;
    case AND:
        return old & value;
    case OR:
        return old | value;
    case XOR:
        return old ^ value;
    case INC:
        return old >= value ? 0 : old + 1;
    default:
        return old == 0 || old > value ? value : old - 1;
    }
}

static uint64_t model(const struct type *type, enum op op, uint64_t old, uint64_t value,
                      uint64_t expected)
{
    if (op == EXCH || op == CAS)
        return op == EXCH || old == expected ? value : old;
    if (type->kind == REAL)
        return from_real(type, model_real(op, to_real(type, old), to_real(type, value)));
    return model_integer(type, op, old, value) & all_ones(type);
}

/* ---- Trials ---------------------------------------------------------------------------------- */

static struct trial {
    const struct type *type;
    enum op op;
    bool scoped, in_shared;
    unsigned blocks, block_size, count;
    uint64_t first[MOST_WORDS], last[MOST_WORDS];
    uint64_t values[MOST_THREADS], expected[MOST_THREADS], olds[MOST_THREADS];
} trial;

static void *pack(const uint64_t *items, unsigned count)
{
    static unsigned char bytes[MOST_THREADS * sizeof *items];
    for (unsigned i = 0; i < count; i++)
        memcpy(&bytes[i * trial.type->size], &items[i], trial.type->size);
    return upload(bytes, count * trial.type->size);
}

static void unpack(uint64_t *items, const void *packed, unsigned count)
{
    static unsigned char bytes[MOST_THREADS * sizeof *items];
    TRY(gpushim_copy(stream, bytes, packed, count * trial.type->size));
    memset(items, 0, count * sizeof *items);
    for (unsigned i = 0; i < count; i++)
        memcpy(&items[i], &bytes[i * trial.type->size], trial.type->size);
}

/* Arithmetic may give any NaN for another. */
static uint64_t comparable(uint64_t bits)
{
    bool computed = trial.type->kind == REAL && trial.op != EXCH && trial.op != CAS;
    return computed && isnan(to_real(trial.type, bits)) ? UINT64_MAX : bits;
}

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void judge_word(unsigned word, unsigned threads)
{
    static uint64_t taken[MOST_THREADS + 1], given_up[MOST_THREADS + 1];
    unsigned changes = 1;
    taken[0] = comparable(trial.first[word]);
    given_up[0] = comparable(trial.last[word]);
    for (unsigned i = word; i < threads; i += trial.count) {
        uint64_t old = trial.olds[i];
        given_up[changes] = comparable(old);
        taken[changes] =
            comparable(model(trial.type, trial.op, old, trial.values[i], trial.expected[i]));
        changes += taken[changes] != given_up[changes];
    }
    qsort(taken, changes, sizeof *taken, ascending);
    qsort(given_up, changes, sizeof *given_up, ascending);
    EXPECT_EACH(i, changes, given_up[i], taken[i]);

    /* A thread that changed nothing must still have seen a value that the word had. */
    for (unsigned i = word; i < threads; i += trial.count) {
        uint64_t old = comparable(trial.olds[i]);
        EXPECT_EACH(once, 1, bsearch(&old, taken, changes, sizeof old, ascending) != NULL, true);
    }
}

static void run_trial(void)
{
    static const char *const names[] = {"add", "sub", "exch", "min", "max", "cas",
                                        "and", "or",  "xor",  "inc", "dec"};
    unsigned threads = trial.blocks * trial.block_size;
    void *words = pack(trial.first, trial.count), *olds = pack(trial.values, threads);
    trial.type->launch(BLOCKS(trial.blocks, trial.block_size), (int)trial.op, trial.scoped,
                       trial.in_shared, words, trial.count, pack(trial.values, threads),
                       pack(trial.expected, threads), olds);
    unpack(trial.last, words, trial.count);
    unpack(trial.olds, olds, threads);
    for (unsigned word = 0; word < trial.count; word++) {
        in_row("%s%s on a %s %s, from bits %#llx, first with %#llx", names[trial.op],
               trial.scoped ? "_block" : "", trial.in_shared ? "shared" : "global",
               trial.type->name, (unsigned long long)trial.first[word],
               (unsigned long long)trial.values[word]);
        judge_word(word, threads);
    }
}

static void for_each_op_and_memory(const struct type *type, void (*prepare)(void))
{
    trial.type = type;
    for (trial.op = 0; trial.op <= (type->kind == REAL ? CAS : DEC); trial.op++) {
        for (int form = 0; form < 4; form++) {
            trial.scoped = form / 2;
            trial.in_shared = form % 2;
            prepare();
            run_trial();
        }
    }
}

enum { CORNERS = 11 };

static uint64_t corner(unsigned which)
{
    uint64_t ones = all_ones(trial.type);
    const uint64_t integers[CORNERS] = {
        0,        1,    2,          7,          ones / 2,         ones / 2 + 1,
        ones - 1, ones, UINT32_MAX, 1ull << 32, 0x123456789abcdef};
    const double reals[CORNERS] = {0.0,    -0.0,    1,        -1,        0.1, -2.5,
                                   0x1p24, FLT_MAX, INFINITY, -INFINITY, NAN};
    return trial.type->kind == REAL ? from_real(trial.type, reals[which]) : integers[which] & ones;
}

/* A word for each thread: every pair of corners, with a cas that expects each of the two. */
static void prepare_corners(void)
{
    trial.blocks = 1;
    trial.block_size = trial.count = 2 * CORNERS * CORNERS;
    for (unsigned i = 0; i < trial.count; i++) {
        trial.first[i] = corner(i % CORNERS);
        trial.values[i] = corner(i / CORNERS % CORNERS);
        trial.expected[i] = i < CORNERS * CORNERS ? trial.first[i] : trial.values[i];
    }
}

static uint64_t small(unsigned number)
{
    return trial.type->kind == REAL ? from_real(trial.type, number) : number;
}

/* Many threads on three words. Sums of the reals are exact, and a cas often succeeds. */
static void prepare_contention(void)
{
    trial.blocks = trial.scoped || trial.in_shared ? 1 : 16;
    trial.block_size = 250;
    trial.count = 3;
    for (unsigned i = 0; i < trial.count; i++)
        trial.first[i] = small(i + 1);
    bool any_bits = trial.type->kind != REAL && trial.op != CAS && trial.op < INC;
    for (unsigned i = 0; i < trial.blocks * trial.block_size; i++) {
        trial.values[i] = any_bits ? random_bits() & all_ones(trial.type) : small(mix(i, 1) % 9);
        trial.expected[i] = small(mix(i, 2) % 9);
    }
}

START_TEST(corner_values_follow_cudas_rules)
{
    for_each_op_and_memory(&types[_i], prepare_corners);
}
END_TEST

START_TEST(contended_operations_happen_one_at_a_time)
{
    for_each_op_and_memory(&types[_i], prepare_contention);
}
END_TEST

START_TEST(float_add_flushes_denormals_in_global_memory_only)
{
    static const struct {
        float old, value, global, shared;
    } sums[] = {
        {0, 0x1p-140f, 0, 0x1p-140f},
        {0x1p-140f, 0, 0, 0x1p-140f},
        {0x1p-127f, 0x1p-127f, 0, 0x1p-126f},
        {0x1p-126f, 0x1p-127f, 0x1p-126f, 0x1.8p-126f},
        {0x1.8p-126f, -0x1p-126f, 0, 0x1p-127f},
    };
    for (int place = 0; place < 3; place++) {
        float got[COUNT(sums)];
        for (unsigned i = 0; i < COUNT(sums); i++) {
            float *word = upload(&sums[i].old, sizeof *word);
            gpushim_config config = {.grid = {1}, .block = {1}, .shared_bytes = sizeof *word};
            RUN(add_anywhere, &config, place, word, sums[i].value);
            TRY(gpushim_copy(stream, &got[i], word, sizeof *word));
        }
        in_row("%s memory", (const char *[]){"global", "static shared", "dynamic shared"}[place]);
        EXPECT_EACH(i, COUNT(sums), got[i], place == 0 ? sums[i].global : sums[i].shared);
    }
}
END_TEST

START_TEST(double_add_keeps_denormals)
{
    double *word = upload(&(double){DBL_TRUE_MIN}, sizeof *word), *old = managed(sizeof *old), got;
    const double *value = upload(word, sizeof *word);
    RUN(atomic_double, BLOCKS(1, 1), ADD, false, false, word, 1, value, value, old);
    TRY(gpushim_copy(stream, &got, word, sizeof got));
    ck_assert(got == 2 * DBL_TRUE_MIN);
}
END_TEST

START_TEST(all_threads_may_name_one_word)
{
    enum { N = 30 * 100, TAKERS = N / 3 * 2 };
    struct totals *totals = managed(sizeof *totals);
    unsigned *holders = managed(N * sizeof *holders), tickets[N] = {0};
    RUN(one_word_for_all, BLOCKS(30, 100), totals, holders);

    unsigned long long sum = 0, bits = 0;
    for (unsigned i = 0; i < TAKERS; i++) {
        tickets[holders[i] % N]++;
        sum += holders[i];
        bits |= 1ull << holders[i] % 63;
    }
    EXPECT_EACH(i, N, tickets[i], i % 3 != 0);
    ck_assert_uint_eq(totals->tickets, TAKERS);
    ck_assert_uint_eq(totals->wrapped, TAKERS % 7);
    ck_assert_int_eq(totals->least, 1 - N);
    ck_assert_uint_eq(totals->sum, sum);
    ck_assert_uint_eq(totals->bits, bits);
    ck_assert(totals->halves == 0.5f * (float)TAKERS);
}
END_TEST

START_TEST(no_update_is_lost_between_blocks)
{
    enum { GRID = 12, BLOCK = 8, BLOWS = 10000, ALL = GRID * BLOCK * BLOWS };
    struct counters *counters = managed(sizeof *counters);
    RUN(hammer, BLOCKS(GRID, BLOCK), counters, BLOWS);
    ck_assert_uint_eq(counters->added, ALL);
    ck_assert_uint_eq(counters->stepped, ALL);
    ck_assert_double_eq(counters->real, ALL);
}
END_TEST

START_TEST(a_cas_loop_builds_a_new_atomic)
{
    unsigned *product = managed(sizeof *product), want = *product = 1;
    RUN(multiply_by_retrying, BLOCKS(8, 70), product);
    for (unsigned i = 0; i < 8 * 70; i++)
        want *= 2 * i + 1;
    ck_assert_uint_eq(*product, want);
}
END_TEST

START_TEST(a_counter_hands_out_each_job_once)
{
    enum { JOBS = 5003 };
    unsigned *next = managed(sizeof *next), *done = managed(JOBS * sizeof *done);
    RUN(take_work, BLOCKS(4, 50), next, JOBS, done);
    EXPECT_EACH(i, JOBS, done[i], i + 1);
    ck_assert_uint_eq(*next, JOBS + 4 * 50);
}
END_TEST

void add_atomic_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, corner_values_follow_cudas_rules, 0, COUNT(types));
    tcase_add_loop_test(tcase, contended_operations_happen_one_at_a_time, 0, COUNT(types));
    tcase_add_test(tcase, float_add_flushes_denormals_in_global_memory_only);
    tcase_add_test(tcase, double_add_keeps_denormals);
    tcase_add_test(tcase, all_threads_may_name_one_word);
    tcase_add_test(tcase, no_update_is_lost_between_blocks);
    tcase_add_test(tcase, a_cas_loop_builds_a_new_atomic);
    tcase_add_test(tcase, a_counter_hands_out_each_job_once);
}
#endif
