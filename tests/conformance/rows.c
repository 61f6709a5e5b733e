/* Copies of rectangles. */
#include "conformance.h"

#include <string.h>

enum kind { PAGEABLE, PINNED, MANAGED, DEVICE, KINDS };
static const char *const kind_names[] = {"pageable", "pinned", "managed", "device"};

enum { BYTES = 4000 };

/* Memory of that kind with the contents of `own`, which is itself the pageable kind. */
static unsigned char *place(enum kind kind, unsigned char own[BYTES])
{
    if (kind == PAGEABLE)
        return own;
    if (kind == DEVICE)
        return upload(own, BYTES);
    return memcpy(kind == PINNED ? pinned(BYTES) : managed(BYTES), own, BYTES);
}

static void scramble(unsigned char bytes[BYTES])
{
    for (unsigned i = 0; i < BYTES; i++)
        bytes[i] = (unsigned char)random_bits();
}

static void expect_contents(const unsigned char *memory, const unsigned char want[BYTES])
{
    unsigned char got[BYTES];
    TRY(gpushim_copy(stream, got, memory, BYTES));
    EXPECT_EACH(i, BYTES, got[i], want[i]);
}

struct rectangle {
    const char *name;
    size_t dst_offset, dst_pitch, src_offset, src_pitch, row_bytes, rows;
};

static gpushim_status copy(const struct rectangle *it, unsigned char *dst, const unsigned char *src)
{
    return gpushim_copy_2d(stream, dst + it->dst_offset, it->dst_pitch, src + it->src_offset,
                           it->src_pitch, it->row_bytes, it->rows);
}

static void copy_on_host(const struct rectangle *it, unsigned char *dst, const unsigned char *src)
{
    for (size_t row = 0; row < it->rows; row++)
        memcpy(dst + it->dst_offset + row * it->dst_pitch,
               src + it->src_offset + row * it->src_pitch, it->row_bytes);
}

static const struct rectangle rectangles[] = {
    {"the whole", 0, 100, 0, 100, 100, 40},
    {"inside both", 3 * 64 + 5, 64, 2 * 101 + 7, 101, 33, 17},
    {"packing", 0, 13, 9, 200, 13, 20},
    {"unpacking", 9, 200, 0, 13, 13, 20},
    {"a column", 1, 3, 2, 7, 1, 500},
    {"one row, with pitches past the end", 10, 9000, 20, 8000, 300, 1},
    {"a last row that ends with the allocation", 90, 100, 0, 10, 10, 40},
    {"the same, in the source", 0, 10, 90, 100, 10, 40},
    {"no rows", 0, 10, 0, 10, 10, 0},
    {"empty rows", 0, 0, 0, 10, 0, 10},
};

START_TEST(a_copy_changes_its_rectangle_and_nothing_else)
{
    enum kind to = (enum kind)(_i / KINDS), from = (enum kind)(_i % KINDS);
    unsigned char own_dst[BYTES], own_src[BYTES], want[BYTES];
    scramble(own_dst);
    scramble(own_src);
    memcpy(want, own_dst, BYTES);
    unsigned char *dst = place(to, own_dst), *src = place(from, own_src);
    for (unsigned row = 0; row < COUNT(rectangles); row++) {
        in_row("%s, from %s to %s", rectangles[row].name, kind_names[from], kind_names[to]);
        TRY(copy(&rectangles[row], dst, src));
        copy_on_host(&rectangles[row], want, own_src);
        if (to != DEVICE) /* the call has waited */
            EXPECT_EACH(i, BYTES, dst[i], want[i]);
        else
            expect_contents(dst, want);
    }
}
END_TEST

START_TEST(an_asynchronous_copy_keeps_its_place_in_the_stream)
{
    enum { SIDE = 8, PITCH = SIDE * sizeof(unsigned), TURNS = 10000 };
    unsigned *out = pinned(2 * SIDE * sizeof *out);
    unsigned *states = upload((unsigned[SIDE *SIDE]){0}, SIDE * PITCH);
    for (unsigned step = 0; step < 2; step++) {
        TRY(gpushim_launch(stir, stream, BLOCKS(SIDE, SIDE), states, 1, TURNS));
        TRY(gpushim_copy_2d_async(stream, &out[step], 2 * sizeof *out, &states[3], PITCH,
                                  sizeof *out, SIDE));
    }
    TRY(gpushim_fill(stream, states, 0, SIDE * PITCH));
    TRY(gpushim_sync(stream));
    EXPECT_EACH(i, 2 * SIDE, out[i], stirred(0, 1, (i % 2 + 1) * TURNS));
}
END_TEST

START_TEST(rectangles_of_one_array_may_interleave_but_not_overlap)
{
    static const struct rectangle side_by_side = {"", 50, 100, 0, 100, 50, 40};
    static const struct rectangle overlapping[] = {
        {"a column in common", 49, 100, 0, 100, 50, 40},
        {"a row in common", 900, 100, 0, 100, 50, 10},
        {"pitches that meet in a later row", 50, 90, 0, 100, 10, 10},
    };
    unsigned char want[BYTES];
    scramble(want);
    unsigned char *memory = upload(want, BYTES);
    for (unsigned row = 0; row < COUNT(overlapping); row++) {
        in_row("%s", overlapping[row].name);
        REFUSED(copy(&overlapping[row], memory, memory), "overlap");
    }
    in_row("side by side");
    TRY(copy(&side_by_side, memory, memory));
    copy_on_host(&side_by_side, want, want);
    expect_contents(memory, want);
}
END_TEST

static const struct {
    struct rectangle rectangle;
    const char *side, *value, *limit;
} bad[] = {
    {{"a short destination pitch", 0, 31, 0, 40, 32, 2}, "destination", "31", "32"},
    {{"a short source pitch", 0, 40, 0, 31, 32, 2}, "source", "31", "32"},
    {{"no pitch", 0, 40, 0, 0, 32, 2}, "source", "0", "32"},
    {{"a byte past the destination", 91, 100, 0, 10, 10, 40}, "destination", "91", "4000"},
    {{"a byte past the source", 0, 10, 91, 100, 10, 40}, "source", "91", "4000"},
    {{"a row too many", 0, 100, 0, 10, 10, 41}, "destination", "4010", "4000"},
    {{"rows whose span wraps to little", 0, 1ul << 32, 0, 1ul << 32, 1, (1ul << 32) + 1},
     NULL,
     "4294967296",
     "4294967297"},
    {{"a last row that wraps", 0, 10, 0, SIZE_MAX, 10, 2}, "source", SIZE_MAX_TEXT, "2"},
    {{"all the rows there are", 0, 2, 0, 2, 2, SIZE_MAX}, NULL, SIZE_MAX_TEXT, "2"},
};

START_TEST(a_bad_rectangle_is_refused)
{
    unsigned char before[BYTES], other[BYTES];
    scramble(before);
    scramble(other);
    unsigned char *dst = place((enum kind)_i, before), *src = place((enum kind)_i, other);
    for (unsigned row = 0; row < COUNT(bad); row++) {
        in_row("%s", bad[row].rectangle.name);
        REFUSED(copy(&bad[row].rectangle, dst, src), "gpushim_copy_2d", bad[row].value,
                bad[row].limit, bad[row].side);
    }
    in_row("NULL");
    REFUSED(gpushim_copy_2d_async(stream, NULL, 8, src, 8, 8, 2), "destination", "NULL");
    REFUSED(gpushim_copy_2d_async(stream, dst, 8, NULL, 8, 8, 2), "source", "NULL");
    REFUSED(gpushim_copy_2d_async(NULL, dst, 8, src, 8, 8, 2), "stream", "NULL");
    expect_contents(dst, before);
}
END_TEST

void add_row_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, a_copy_changes_its_rectangle_and_nothing_else, 0, KINDS * KINDS);
    tcase_add_test(tcase, an_asynchronous_copy_keeps_its_place_in_the_stream);
    tcase_add_test(tcase, rectangles_of_one_array_may_interleave_but_not_overlap);
    tcase_add_loop_test(tcase, a_bad_rectangle_is_refused, PINNED, KINDS);
}
