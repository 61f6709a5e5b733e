/* The three kinds of memory, and copies and fills among them and the host's own. */
#include "conformance.h"

#include <string.h>

static const struct kind {
    const char *name;
    void *(*alloc)(gpushim_device *device, size_t bytes);
    bool host_can_touch;
} kinds[] = {
    {"device", gpushim_alloc, false},
    {"managed", gpushim_alloc_managed, true},
    {"pinned", gpushim_alloc_pinned, true},
};

static void *allocate(const struct kind *kind, size_t bytes)
{
    void *memory = kind->alloc(device, bytes);
    ck_assert_msg(memory, "%zu bytes of %s memory: %s", bytes, kind->name, gpushim_error_message());
    return memory;
}

START_TEST(allocations_are_aligned_and_apart)
{
    static const size_t sizes[] = {0, 0, 1, 255, 256, 257, 4096, 100003, 3 << 20};
    static unsigned char got[3 << 20];
    unsigned char *memory[COUNT(sizes)];
    for (unsigned i = 0; i < COUNT(sizes); i++) {
        memory[i] = allocate(&kinds[_i], sizes[i]);
        TRY(gpushim_fill(stream, memory[i], (int)i, sizes[i]));
        TRY(gpushim_sync(stream));
    }
    EXPECT_EACH(i, COUNT(sizes), (uintptr_t)memory[i] % 256, 0);
    ck_assert_ptr_ne(memory[0], memory[1]);

    for (unsigned row = 0; row < COUNT(sizes); row++) {
        in_row("%zu bytes of %s memory", sizes[row], kinds[_i].name);
        TRY(gpushim_copy(stream, got, memory[row], sizes[row]));
        EXPECT_EACH(i, sizes[row], got[i], row);
        TRY(gpushim_free(device, memory[row]));
    }
}
END_TEST

START_TEST(kernels_reach_every_kind)
{
    unsigned *count = allocate(&kinds[_i], sizeof *count), got = 1000;
    if (kinds[_i].host_can_touch)
        *count = got;
    else
        TRY(gpushim_copy(stream, count, &got, sizeof got));
    RUN(count_threads, BLOCKS(2, 50), count);
    if (kinds[_i].host_can_touch)
        got = *count;
    else
        TRY(gpushim_copy(stream, &got, count, sizeof got));
    ck_assert_uint_eq(got, 1100);
}
END_TEST

/* Odd offsets and an odd length, between every two of the three kinds and the host's own memory. */
START_TEST(copies_go_in_any_direction)
{
    enum { SIZE = 70000, FROM = 3, TO = 261, LENGTH = SIZE - TO - 5, SIDES = COUNT(kinds) + 1 };
    static unsigned char pattern[SIZE], blank[SIZE], got[SIZE], own[2][SIZE];
    for (unsigned i = 0; i < SIZE; i++)
        pattern[i] = (unsigned char)(mix(i, 0) | 1);

    for (unsigned pair = 0; pair < SIDES * SIDES; pair++) {
        unsigned from = pair / SIDES, to = pair % SIDES;
        in_row("from %s to %s", from < COUNT(kinds) ? kinds[from].name : "host",
               to < COUNT(kinds) ? kinds[to].name : "host");
        unsigned char *src = from < COUNT(kinds) ? allocate(&kinds[from], SIZE) : own[0];
        unsigned char *dst = to < COUNT(kinds) ? allocate(&kinds[to], SIZE) : own[1];
        TRY(gpushim_copy(stream, src, pattern, SIZE));
        TRY(gpushim_copy(stream, dst, blank, SIZE));
        TRY((_i ? gpushim_copy_async : gpushim_copy)(stream, dst + TO, src + FROM, LENGTH));
        TRY(gpushim_copy(stream, got, dst, SIZE));
        EXPECT_EACH(i, SIZE, got[i], i >= TO && i < TO + LENGTH ? pattern[i - TO + FROM] : 0);
    }
}
END_TEST

START_TEST(a_blocking_copy_is_done_when_it_returns)
{
    enum { WORDS = 1 << 18 };
    static unsigned words[WORDS];
    gpushim_stream *other = gpushim_stream_create(device);
    for (unsigned i = 0; i < WORDS; i++)
        words[i] = i;
    unsigned *first = upload(words, sizeof words), *second = allocate(&kinds[0], sizeof words);
    memset(words, 0, sizeof words);
    TRY(gpushim_copy(stream, second, first, sizeof words));
    TRY(gpushim_copy(other, words, second, sizeof words));
    EXPECT_EACH(i, WORDS, words[i], i);
}
END_TEST

START_TEST(a_fill_sets_its_range_to_the_low_byte)
{
    enum { SIZE = 5000 };
    unsigned char *memory = allocate(&kinds[_i], SIZE), got[SIZE];
    TRY(gpushim_fill(stream, memory, -1, SIZE));
    TRY(gpushim_fill(stream, memory + 7, 0x1a5, 4090));
    TRY(gpushim_fill(stream, memory + SIZE - 1, 0, 1));
    TRY(gpushim_copy(stream, got, memory, SIZE));
    EXPECT_EACH(i, SIZE, got[i], i == SIZE - 1 ? 0 : i >= 7 && i < 4097 ? 0xa5 : 0xff);
}
END_TEST

START_TEST(nothing_to_do_is_a_success)
{
    unsigned char bytes[4] = {1, 2, 3, 4}, *memory = upload(bytes, sizeof bytes);
    TRY(gpushim_copy(stream, memory + sizeof bytes, bytes, 0));
    TRY(gpushim_copy_async(stream, bytes, memory + 1, 0));
    TRY(gpushim_fill(stream, memory, 0, 0));
    TRY(gpushim_free(device, NULL));
    TRY(gpushim_copy(stream, bytes, memory, sizeof bytes));
    EXPECT_EACH(i, sizeof bytes, bytes[i], i + 1);
    ck_assert_int_eq(gpushim_last_status(), GPUSHIM_OK);
    ck_assert_str_eq(gpushim_error_message(), "");
}
END_TEST

void add_memory_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, allocations_are_aligned_and_apart, 0, COUNT(kinds));
    tcase_add_loop_test(tcase, kernels_reach_every_kind, 0, COUNT(kinds));
    tcase_add_loop_test(tcase, copies_go_in_any_direction, 0, 2);
    tcase_add_test(tcase, a_blocking_copy_is_done_when_it_returns);
    tcase_add_loop_test(tcase, a_fill_sets_its_range_to_the_low_byte, 0, COUNT(kinds));
    tcase_add_test(tcase, nothing_to_do_is_a_success);
}
