/* Barriers that count; and shuffle widths, matches, reductions and the active mask, against a model
 * of CUDA's rules. */
#include "scenes.h"

struct tally {
    int count, all, any;
};

GPUSHIM_KERNEL(tally_block, (unsigned, stayers), (unsigned, returned), (const int *, predicates),
               (struct tally *, out))
{
    unsigned i = global_rank();
    if (thread_rank() >= stayers || returned >> thread_rank() % 32 & 1)
        return;
    out[i].count = gpushim_sync_threads_count(predicates[i]);
    out[i].all = gpushim_sync_threads_and(predicates[i]) != 0;
    out[i].any = gpushim_sync_threads_or(predicates[i]) != 0;
}

GPUSHIM_FN unsigned turns_of(unsigned thread)
{
    return mix(thread, 3) % 7;
}

/* Threads return one by one, so each turn counts fewer. */
GPUSHIM_KERNEL(count_the_remaining, (unsigned *, out))
{
    unsigned i = global_rank();
    for (unsigned turn = 0; turn < turns_of(i); turn++)
        out[i] = out[i] * 1031 + (unsigned)gpushim_sync_threads_count(1);
}

/* Each turn moves the greatest value one place on, until nothing changes. The counting barriers are
 * the only ones, so they must order memory too. */
GPUSHIM_KERNEL(spread_greatest, (unsigned *, greatest), (unsigned *, turns))
{
    GPUSHIM_SHARED(unsigned, values, [1024]);
    unsigned t = thread_rank(), mine = mix(global_rank(), 0), taken = 0;
    values[t] = mine;
    (void)gpushim_sync_threads_count(0);
    for (;; taken++) {
        unsigned left = values[(t + block_size() - 1) % block_size()];
        if (!gpushim_sync_threads_or(left > mine))
            break;
        values[t] = mine = left > mine ? left : mine;
        if (gpushim_sync_threads_and(0))
            break;
    }
    greatest[global_rank()] = mine;
    turns[global_rank()] = taken;
}

#define EACH_SHUFFLE(out, mask, value, operand, width)                                             \
    ((out)[INDEXED] = gpushim_shfl(mask, value, operand, width),                                   \
     (out)[UP] = gpushim_shfl_up(mask, value, (unsigned)(operand), width),                         \
     (out)[DOWN] = gpushim_shfl_down(mask, value, (unsigned)(operand), width),                     \
     (out)[BUTTERFLY] = gpushim_shfl_xor(mask, value, operand, width))

/* Both halves of it tell the thread. */
GPUSHIM_FN long long badge(int thread)
{
    return thread * 0x100000001LL;
}

GPUSHIM_KERNEL(shuffle_in_groups, (struct cast, cast), (int, width), (const int *, operands),
               (long long *, wide), (float *, narrow))
{
    unsigned i = global_rank(), lane = thread_rank() % 32, mask = mask_of(cast, lane);
    if (cast.returned >> lane & 1 || !mask)
        return;
    EACH_SHUFFLE(&wide[i * SHUFFLES], mask, badge((int)i), operands[i], width);
    EACH_SHUFFLE(&narrow[i * SHUFFLES], mask, (float)i, operands[i], width);
}

/* An operand and a width that a compiler knows. */
#define KNOWN_GROUPS(X) X(1, 1) X(1, 2) X(3, 8) X(8, 8) X(21, 4) X(-1, 16) X(35, 16) X(5, 32)
#define SHUFFLE_BY(operand, width)                                                                 \
    EACH_SHUFFLE(out, ALL_LANES, (int)thread_rank(), operand, width), out += SHUFFLES;

GPUSHIM_KERNEL(shuffle_in_known_groups, (unsigned, each), (int *, out))
{
    out += thread_rank() * each;
    KNOWN_GROUPS(SHUFFLE_BY)
}

enum { MATCHED_TYPES = 4 };

struct matches {
    unsigned any[MATCHED_TYPES], all[MATCHED_TYPES];
};

#define MATCH(n, value)                                                                            \
    (out[i].any[n] = gpushim_match_any(mask, value), out[i].all[n] = gpushim_match_all(mask, value))

/* The 32-bit types take a key's high half. */
GPUSHIM_KERNEL(match, (struct cast, cast), (const uint64_t *, keys), (struct matches *, out))
{
    unsigned i = global_rank(), lane = thread_rank() % 32, mask = mask_of(cast, lane);
    if (cast.returned >> lane & 1 || !mask)
        return;
    int high = (int)(keys[i] >> 32);
    MATCH(0, high);
    MATCH(1, gpushim_bit_cast(float, high));
    MATCH(2, keys[i]);
    MATCH(3, gpushim_bit_cast(double, keys[i]));
}

enum reduction { SUM, LEAST, GREATEST, ALL_BITS, ANY_BITS, ODD_BITS, REDUCTIONS };

/* A long long shows the sign of each result's type. */
#define EACH_REDUCTION(out, mask, value)                                                           \
    ((out)[SUM] = gpushim_reduce_add(mask, value), (out)[LEAST] = gpushim_reduce_min(mask, value), \
     (out)[GREATEST] = gpushim_reduce_max(mask, value),                                            \
     (out)[ALL_BITS] = gpushim_reduce_and(mask, value),                                            \
     (out)[ANY_BITS] = gpushim_reduce_or(mask, value),                                             \
     (out)[ODD_BITS] = gpushim_reduce_xor(mask, value))

GPUSHIM_KERNEL(reduce, (struct cast, cast), (const unsigned *, values), (long long *, of_unsigned),
               (long long *, of_signed))
{
    unsigned i = global_rank(), lane = thread_rank() % 32, mask = mask_of(cast, lane);
    if (cast.returned >> lane & 1 || !mask)
        return;
    EACH_REDUCTION(&of_unsigned[i * REDUCTIONS], mask, values[i]);
    EACH_REDUCTION(&of_signed[i * REDUCTIONS], mask, (int)values[i]);
}

/* All lanes bring one value, which a compiler can see. */
GPUSHIM_KERNEL(reduce_one_value, (unsigned, value), (long long *, out))
{
    EACH_REDUCTION(&out[global_rank() * REDUCTIONS], ALL_LANES, value);
}

/* Lanes with one key pool their counts, and the lowest of them adds the sum. */
GPUSHIM_KERNEL(pooled_histogram, (unsigned, bins), (unsigned *, sums))
{
    unsigned i = global_rank(), bin = mix(i, 5) % bins;
    unsigned alike = gpushim_match_any(ALL_LANES, bin), sum = gpushim_reduce_add(alike, i);
    if (gpushim_ffs(alike) - 1 == (int)gpushim_lane())
        gpushim_atomic_add(&sums[bin], sum);
}

/* The lanes that happen to be together take their tickets with one atomic. */
GPUSHIM_KERNEL(take_tickets_together, (struct cast, cast), (unsigned *, masks), (unsigned *, next),
               (unsigned *, holders))
{
    unsigned lane = thread_rank() % 32, first = 0;
    if (cast.returned >> lane & 1 || !mask_of(cast, lane))
        return;
    unsigned together = masks[global_rank()] = gpushim_active_mask();
    int leader = gpushim_ffs(together) - 1;
    if ((int)lane == leader)
        first = gpushim_atomic_add(next, (unsigned)gpushim_popc(together));
    first = gpushim_shfl(together, first, leader);
    holders[first + (unsigned)gpushim_popc(together & ((1u << lane) - 1))] = global_rank();
}

#if GPUSHIM_HOST
#include <string.h>

static void expect_tallies(unsigned shape, unsigned stayers, unsigned returned,
                           const int *predicates, struct tally *out)
{
    static struct tally want[MOST_THREADS];
    gpushim_config config = shaped(shape, GRID);
    unsigned size = shape_size(shape);
    memset(want, 0, sizeof want);
    for (unsigned first = 0; first < GRID * size; first += size) {
        int live = 0, count = 0;
        for (unsigned t = 0; t < size && t < stayers; t++)
            if (!(returned >> t % 32 & 1))
                live++, count += predicates[first + t] != 0;
        for (unsigned t = 0; t < size && t < stayers; t++)
            if (!(returned >> t % 32 & 1))
                want[first + t] = (struct tally){count, count == live, count > 0};
    }
    memset(out, 0, sizeof want);
    RUN(tally_block, &config, stayers, returned, predicates, out);
    EXPECT_EACH(i, GRID * size, out[i].count, want[i].count);
    EXPECT_EACH(i, GRID * size, out[i].all, want[i].all);
    EXPECT_EACH(i, GRID * size, out[i].any, want[i].any);
}

static const struct {
    unsigned stayers, returned;
} leavers[] = {{1024, 0}, {1024, 0xf0000105}, {37, 0}, {1, 0}};

START_TEST(a_barrier_counts_the_threads_that_have_not_returned)
{
    static const unsigned true_in_1000[] = {0, 3, 500, 997, 1000};
    int *predicates = managed(MOST_THREADS * sizeof *predicates);
    struct tally *out = managed(MOST_THREADS * sizeof *out);
    for (unsigned row = 0; row < COUNT(true_in_1000); row++) {
        for (unsigned i = 0; i < MOST_THREADS; i++) /* any one bit makes a predicate true */
            predicates[i] = random_bits() % 1000 < true_in_1000[row] ? (int)(1u << i % 32) : 0;
        for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++)
            expect_tallies(shape, leavers[_i].stayers, leavers[_i].returned, predicates, out);
    }
}
END_TEST

static unsigned counts_seen(unsigned thread, unsigned size)
{
    unsigned digest = 0, first = thread - thread % size;
    for (unsigned turn = 0; turn < turns_of(thread); turn++) {
        digest *= 1031;
        for (unsigned other = first; other < first + size; other++)
            digest += turns_of(other) > turn;
    }
    return digest;
}

START_TEST(each_turn_of_a_loop_has_a_count_of_its_own)
{
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = shaped(shape, GRID);
        unsigned size = shape_size(shape), *out = managed(GRID * size * sizeof *out);
        RUN(count_the_remaining, &config, out);
        EXPECT_EACH(i, GRID * size, out[i], counts_seen(i, size));
    }
}
END_TEST

START_TEST(a_counting_barrier_orders_memory_and_may_end_a_loop)
{
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = shaped(shape, GRID);
        unsigned size = shape_size(shape), want[GRID] = {0};
        unsigned *greatest = managed(GRID * size * sizeof *greatest);
        unsigned *turns = managed(GRID * size * sizeof *turns);
        for (unsigned i = 0; i < GRID * size; i++)
            want[i / size] = mix(i, 0) > want[i / size] ? mix(i, 0) : want[i / size];
        RUN(spread_greatest, &config, greatest, turns);
        EXPECT_EACH(i, GRID * size, greatest[i], want[i / size]);
        EXPECT_EACH(i, GRID * size, turns[i], size - 1);
    }
}
END_TEST

START_TEST(a_width_cuts_a_warp_into_groups)
{
    static int from[MOST_THREADS * SHUFFLES];
    int width = 1 << _i, *operands = managed(MOST_THREADS * sizeof *operands);
    long long *wide = managed(COUNT(from) * sizeof *wide);
    float *narrow = managed(COUNT(from) * sizeof *narrow);
    for (unsigned i = 0; i < MOST_THREADS; i++) /* half of them stay within a group */
        operands[i] =
            random_bits() % 2 ? (int)(random_bits() % 120) - 40 : (int)(random_bits() % 32) % width;

    for (unsigned number = 0; number < SCENES; number++) {
        struct scene scene = set_scene(number, "shuffles");
        unsigned count = scene.threads * SHUFFLES;
        for (unsigned i = 0; i < count; i++)
            from[i] = source(&scene, i % SHUFFLES, i / SHUFFLES, operands[i / SHUFFLES], width);
        RUN(shuffle_in_groups, &scene.config, scene.cast, width, operands, wide, narrow);
        EXPECT_EACH(i, count, from[i] == NOBODY ? 0 : wide[i] - badge(from[i]), 0);
        EXPECT_EACH(i, count, from[i] == NOBODY ? (float)NOBODY : narrow[i], from[i]);
    }
}
END_TEST

#define DESCRIBE(operand, width) {operand, width},

START_TEST(a_width_may_be_a_constant)
{
    static const struct {
        int operand, width;
    } groups[] = {KNOWN_GROUPS(DESCRIBE)};
    enum { THREADS = 64, EACH = COUNT(groups) * SHUFFLES, XOR_8_OF_8 = 3 * SHUFFLES + BUTTERFLY };
    const struct scene scene = {.cast = {.masks = {ALL_LANES}}, .size = THREADS};
    int *out = managed(THREADS * EACH * sizeof *out);
    RUN(shuffle_in_known_groups, BLOCKS(1, THREADS), EACH, out);
    EXPECT_EACH(i, THREADS * EACH, out[i],
                source(&scene, i % SHUFFLES, i / EACH, groups[i % EACH / SHUFFLES].operand,
                       groups[i % EACH / SHUFFLES].width));

    /* Without the model: an xor reads the group before its own, but not the one after. */
    EXPECT_EACH(i, THREADS, out[i * EACH + XOR_8_OF_8], i & ~8u);
}
END_TEST

static unsigned lanes_alike(const struct scene *scene, const uint64_t *keys, unsigned thread,
                            unsigned ignored_bits)
{
    unsigned alike = 0, first = thread - lane_of(scene, thread), mask = peers(scene, thread);
    for (unsigned lane = 0; lane < 32; lane++)
        if (mask >> lane & 1 && (keys[first + lane] ^ keys[thread]) >> ignored_bits == 0)
            alike |= 1u << lane;
    return alike;
}

START_TEST(a_match_compares_bits)
{
    /* A NaN, which matches itself; one that differs in the low half; +0 and -0, which differ. */
    static const uint64_t kinds[] = {0x7ff8000000000000, 0x7ff8000000000001, 0, 1ull << 63};
    uint64_t *keys = managed(MOST_THREADS * sizeof *keys);
    struct matches *out = managed(MOST_THREADS * sizeof *out);
    for (unsigned i = 0; i < MOST_THREADS; i++)
        keys[i] = _i == 0   ? kinds[0]
                  : _i == 1 ? kinds[random_bits() % 24 == 0]
                  : _i == 2 ? kinds[random_bits() % COUNT(kinds)]
                            : random_bits();

    for (unsigned number = 0; number < SCENES; number++) {
        struct scene scene = set_scene(number, "matches");
        memset(out, 0, MOST_THREADS * sizeof *out);
        RUN(match, &scene.config, scene.cast, keys, out);
        for (unsigned type = 0; type < MATCHED_TYPES; type++) {
            EXPECT_EACH(i, scene.threads, out[i].any[type],
                        lanes_alike(&scene, keys, i, type < 2 ? 32 : 0));
            EXPECT_EACH(i, scene.threads, out[i].all[type],
                        out[i].any[type] == peers(&scene, i) ? peers(&scene, i) : 0);
        }
    }
}
END_TEST

static long long widen(unsigned bits, bool is_signed)
{
    return is_signed ? (long long)(int)bits : (long long)bits;
}

/* What place `index` of a kernel's results should hold. */
static long long reduced(const struct scene *scene, const unsigned *values, unsigned index,
                         bool is_signed)
{
    unsigned thread = index / REDUCTIONS, mask = peers(scene, thread), own = lane_of(scene, thread);
    unsigned result = mask ? values[thread] : 0;
    for (unsigned others = mask & ~(1u << own); others; others &= others - 1) {
        unsigned value = values[thread - own + (unsigned)__builtin_ctz(others)];
        bool less = widen(value, is_signed) < widen(result, is_signed);
        const unsigned next[REDUCTIONS] = {result + value,        less ? value : result,
                                           less ? result : value, result & value,
                                           result | value,        result ^ value};
        result = next[index % REDUCTIONS];
    }
    return widen(result, is_signed);
}

START_TEST(reductions_cover_the_live_lanes_of_the_mask)
{
    const size_t bytes = MOST_THREADS * REDUCTIONS * sizeof(long long);
    long long *of_unsigned = managed(bytes), *of_signed = managed(bytes);
    unsigned *values = managed(MOST_THREADS * sizeof *values);
    for (unsigned i = 0; i < MOST_THREADS; i++) { /* any bits; few of them; nearly all */
        unsigned one_bit = 1u << random_bits() % 31;
        values[i] = _i == 0 ? (unsigned)random_bits() : _i == 1 ? one_bit : ~one_bit;
    }

    for (unsigned number = 0; number < SCENES; number++) {
        struct scene scene = set_scene(number, "reductions");
        unsigned count = scene.threads * REDUCTIONS;
        memset(of_unsigned, 0, bytes);
        memset(of_signed, 0, bytes);
        RUN(reduce, &scene.config, scene.cast, values, of_unsigned, of_signed);
        EXPECT_EACH(i, count, of_unsigned[i], reduced(&scene, values, i, false));
        EXPECT_EACH(i, count, of_signed[i], reduced(&scene, values, i, true));
    }
}
END_TEST

START_TEST(a_reduction_counts_a_shared_value_once_for_each_lane)
{
    enum { THREADS = 45, VALUE = 0x12345679 };
    const struct scene scene = {.cast = {.masks = {ALL_LANES}}, .size = THREADS};
    unsigned values[THREADS];
    long long *out = managed(THREADS * REDUCTIONS * sizeof *out);
    for (unsigned i = 0; i < THREADS; i++)
        values[i] = VALUE;
    RUN(reduce_one_value, BLOCKS(1, THREADS), VALUE, out);
    EXPECT_EACH(i, THREADS * REDUCTIONS, out[i], reduced(&scene, values, i, false));
}
END_TEST

START_TEST(a_match_gives_the_masks_of_a_reduction)
{
    enum { BINS = 11 };
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = shaped(shape, GRID);
        unsigned *sums = managed(BINS * sizeof *sums), want[BINS] = {0};
        for (unsigned i = 0; i < GRID * shape_size(shape); i++)
            want[mix(i, 5) % BINS] += i;
        RUN(pooled_histogram, &config, BINS, sums);
        EXPECT_EACH(i, BINS, sums[i], want[i]);
    }
}
END_TEST

/* No particular mask is promised. The bounds here, and the tickets, hold for any. */
START_TEST(the_active_mask_names_lanes_that_can_meet)
{
    unsigned *masks = managed(MOST_THREADS * sizeof *masks), *next = managed(sizeof *next);
    unsigned *holders = managed(MOST_THREADS * sizeof *holders);
    for (unsigned number = 0; number < SCENES; number++) {
        struct scene scene = set_scene(number, "the active mask");
        unsigned tickets[MOST_THREADS] = {0};
        memset(masks, 0, MOST_THREADS * sizeof *masks);
        *next = 0;
        RUN(take_tickets_together, &scene.config, scene.cast, masks, next, holders);

        scene.cast.masks[0] |= scene.cast.masks[1];
        EXPECT_EACH(i, scene.threads, masks[i] & ~peers(&scene, i), 0);
        EXPECT_EACH(i, scene.threads, masks[i] >> lane_of(&scene, i) & 1, peers(&scene, i) != 0);
        for (unsigned i = 0; i < *next; i++)
            tickets[holders[i]]++;
        EXPECT_EACH(i, scene.threads, tickets[i], peers(&scene, i) != 0);
    }
}
END_TEST

void add_collective_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, a_barrier_counts_the_threads_that_have_not_returned, 0,
                        COUNT(leavers));
    tcase_add_test(tcase, each_turn_of_a_loop_has_a_count_of_its_own);
    tcase_add_test(tcase, a_counting_barrier_orders_memory_and_may_end_a_loop);
    if (!mode.checked) /* it stores what absent lanes give, too */
        tcase_add_loop_test(tcase, a_width_cuts_a_warp_into_groups, 0, 6);
    tcase_add_test(tcase, a_width_may_be_a_constant);
    tcase_add_loop_test(tcase, a_match_compares_bits, 0, 4);
    tcase_add_loop_test(tcase, reductions_cover_the_live_lanes_of_the_mask, 0, 3);
    tcase_add_test(tcase, a_reduction_counts_a_shared_value_once_for_each_lane);
    tcase_add_test(tcase, a_match_gives_the_masks_of_a_reduction);
    tcase_add_test(tcase, the_active_mask_names_lanes_that_can_meet);
}
#endif
