/* Dynamic shared memory as a buffer of bytes, with any scalar at any offset. */
#include "faults.h"

#include <stdbool.h>

typedef void *pointer;

#define TYPES(X)                                                                                   \
    X(bool)                                                                                        \
    X(int8_t)                                                                                      \
    X(uint8_t)                                                                                     \
    X(int16_t)                                                                                     \
    X(uint16_t) X(int32_t) X(uint32_t) X(int64_t) X(uint64_t) X(float) X(double) X(pointer)

#define NUMBER(type) TYPE_##type,
enum { TYPES(NUMBER) TYPE_COUNT };

/* The first item is at `first`, and the last one ends the buffer. */
struct layout {
    unsigned first, stride, count;
};

#define SET(type)                                                                                  \
    case TYPE_##type:                                                                              \
        gpushim_shared_set(type, offset, ((const type *)in)[i]);                                   \
        break;
#define GET(type)                                                                                  \
    case TYPE_##type:                                                                              \
        ((type *)out)[i] = gpushim_shared_get(type, offset);                                       \
        break;

/* The buffer starts as `image`, which then gets what it has become. Other threads read each item
 * than wrote it. */
GPUSHIM_KERNEL(set_and_get, (int, type), (struct layout, layout), (const void *, in), (void *, out),
               (unsigned char *, image))
{
    unsigned char *buffer = (unsigned char *)gpushim_dynamic_shared();
    for (size_t i = thread_rank(); i < gpushim_dynamic_shared_bytes(); i += block_size())
        buffer[i] = image[i];
    gpushim_sync_threads();
    for (unsigned i = thread_rank(); i < layout.count; i += block_size()) {
        unsigned offset = layout.first + i * layout.stride;
        switch (type) {
        default:
            TYPES(SET)
        }
    }
    gpushim_sync_threads();
    for (unsigned i = block_size() - 1 - thread_rank(); i < layout.count; i += block_size()) {
        unsigned offset = layout.first + i * layout.stride;
        switch (type) {
        default:
            TYPES(GET)
        }
    }
    for (size_t i = thread_rank(); i < gpushim_dynamic_shared_bytes(); i += block_size())
        image[i] = buffer[i];
}

/* One thread, with no barrier to keep a compiler from assuming that types do not overlap. */
GPUSHIM_KERNEL(overlap, (long long *, out))
{
    int offset = 1;
    gpushim_shared_set(uint64_t, 1, 0xf8f7f6f504030201);
    *out++ = gpushim_shared_get(uint8_t, offset++);
    *out++ = gpushim_shared_get(uint16_t, offset++);
    *out++ = (long long)gpushim_shared_get(int8_t, 8);
    *out++ = gpushim_shared_get(int16_t, 4);
    *out++ = gpushim_shared_get(int32_t, 5);
    *out++ = gpushim_shared_get(bool, 4);
    gpushim_shared_set(float, offset++, 1); /* converted, as by an assignment */
    *out++ = gpushim_shared_get(int64_t, 1);
    gpushim_shared_set(bool, 8, 256);
    *out++ = gpushim_shared_get(uint32_t, 5);
    *(unsigned *)gpushim_dynamic_shared() = 0x11223344;
    *out++ = gpushim_shared_get(uint16_t, 1);
    gpushim_shared_set(uint16_t, 1, 0xaabb);
    *out++ = *(unsigned *)gpushim_dynamic_shared();
    *out++ = offset;
}

struct account {
    unsigned balance;
};

/* Each block passes the address of its own object, and then that of a static shared array. */
GPUSHIM_KERNEL(pass_references, (struct account *, accounts))
{
    GPUSHIM_SHARED(unsigned, amount, [1]);
    if (thread_rank() == block_size() - 1) {
        *amount = block_rank() + 1;
        gpushim_shared_set(struct account *, 3, &accounts[block_rank()]);
        gpushim_shared_set(const unsigned *, 11, amount);
    }
    gpushim_sync_threads();
    gpushim_atomic_add(&gpushim_shared_get(struct account *, 3)->balance,
                       *gpushim_shared_get(const unsigned *, 11));
}

/* The culprit alone uses `offset`. The others use 0 or, if they are to stay out, a wild one. */
enum { SET_LINE = __LINE__ + 8, GET_LINE = SET_LINE + 2 };
GPUSHIM_KERNEL(overrun, (bool, sets), (bool, alone), (size_t, offset), (uint64_t *, out))
{
    if (!is_culprit(true))
        offset = alone ? SIZE_MAX / 2 : 0;
    if (alone && !is_culprit(true))
        return;
    if (sets)
        gpushim_shared_set(uint16_t, offset, 7);
    else
        out[global_rank()] = gpushim_shared_get(uint64_t, offset);
    gpushim_sync_threads();
}

#if GPUSHIM_HOST
#include <stdio.h>
#include <string.h>

enum { MOST_BYTES = 48 * 1024 };

#define DESCRIBE(type) {#type, sizeof(type)},
static const struct {
    const char *name;
    unsigned size;
} types[TYPE_COUNT] = {TYPES(DESCRIBE)};

static void expect_round_trip(int type, unsigned shape, unsigned bytes, unsigned gap)
{
    static unsigned char want[MOST_BYTES];
    unsigned size = types[type].size, stride = size + gap;
    struct layout layout = {(bytes - size) % stride, stride, (bytes - size) / stride + 1};
    unsigned char *in = managed_noise(layout.count * size), *out = managed(layout.count * size);
    unsigned char *image = managed_noise(bytes);
    for (unsigned i = 0; type == TYPE_bool && i < layout.count; i++)
        in[i] &= 1;

    memcpy(want, image, bytes);
    for (unsigned i = 0; i < layout.count; i++)
        for (unsigned byte = 0; byte < size; byte++)
            want[layout.first + i * stride + byte] =
                (unsigned char)(bits_of(&in[i * size], size) >> 8 * byte);

    gpushim_config config = shaped(shape, 1);
    config.shared_bytes = bytes;
    in_row("a %s every %u bytes from %u to %u, by %u threads", types[type].name, stride,
           layout.first, bytes, shape_size(shape));
    RUN(set_and_get, &config, type, layout, in, out, image);
    EXPECT_EACH(i, bytes, image[i], want[i]);
    EXPECT_EACH(i, layout.count * size, out[i], in[i]);
}

/* With no gaps, neighbours share words. Gaps put items at every alignment, and must stay as is. */
START_TEST(every_type_fits_at_every_offset_up_to_the_end)
{
    expect_round_trip(_i, 0, types[_i].size, 0);
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++)
        for (unsigned gap = 0; gap < 3; gap++)
            expect_round_trip(_i, shape, 1000 + shape, gap);
    expect_round_trip(_i, 1, MOST_BYTES, 1);
}
END_TEST

START_TEST(types_overlap_in_little_endian_order)
{
    static const long long want[] = {
        0x01,       0x0302, -0x08,      -0x0afc, -0x0708090b, 1, (long long)0xf8f73f8000000201,
        0x01f73f80, 0x2233, 0x11aabb44, 4};
    long long *out = managed(sizeof want);
    RUN(overlap, &(gpushim_config){.grid = {1}, .block = {1}, .shared_bytes = 9}, out);
    EXPECT_EACH(i, COUNT(want), out[i], want[i]);
}
END_TEST

START_TEST(a_pointer_that_went_through_the_buffer_still_works)
{
    enum { GRID = 20 };
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = shaped(shape, GRID);
        config.shared_bytes = 11 + sizeof(pointer);
        struct account *accounts = managed(GRID * sizeof *accounts);
        RUN(pass_references, &config, accounts);
        EXPECT_EACH(i, GRID, accounts[i].balance, (i + 1) * shape_size(shape));
    }
}
END_TEST

static const struct {
    bool sets, alone; /* a set has 2 bytes, and a get 8 */
    size_t shared_bytes, offset;
} overruns[] = {
    {true, true, 100, 99},
    {false, false, 100, 93},
    {false, true, 100, 100},
    {true, true, 0, 0},
    {false, true, 7, 0},
    {true, true, 100, (size_t)1 << 32},
    {true, true, 100, SIZE_MAX},
    {false, false, 100, SIZE_MAX - 3},
    {false, false, MOST_BYTES, MOST_BYTES - 7},
};

START_TEST(an_overrun_is_a_fault)
{
    bool sets = overruns[_i].sets;
    char offset[32];
    snprintf(offset, sizeof offset, "offset %zu", overruns[_i].offset);

    gpushim_config config = {CULPRITS_GRID, .shared_bytes = overruns[_i].shared_bytes};
    TRY(gpushim_launch(overrun, stream, &config, sets, overruns[_i].alone, overruns[_i].offset,
                       managed(CULPRITS_THREADS * sizeof(uint64_t))));
    FAULTS(gpushim_sync(stream), "'overrun'", CULPRIT, site("bytes.c", sets ? SET_LINE : GET_LINE),
           offset, sets ? "2 bytes" : "8 bytes", decimal(overruns[_i].shared_bytes));
    close_poisoned("overrun");
}
END_TEST

START_TEST(the_offsets_of_threads_that_stay_out_are_not_checked)
{
    gpushim_config config = {CULPRITS_GRID, .shared_bytes = 100};
    RUN(overrun, &config, true, true, 98, NULL);
}
END_TEST

void add_byte_tests(TCase *tcase)
{
    tcase_add_checked_fixture(tcase, silence_log, NULL);
    tcase_add_loop_test(tcase, every_type_fits_at_every_offset_up_to_the_end, 0, TYPE_COUNT);
    tcase_add_test(tcase, types_overlap_in_little_endian_order);
    tcase_add_test(tcase, a_pointer_that_went_through_the_buffer_still_works);
    tcase_add_test(tcase, the_offsets_of_threads_that_stay_out_are_not_checked);
    if (mode.emulated && !mode.checked)
        tcase_add_loop_test(tcase, an_overrun_is_a_fault, 0, COUNT(overruns));
}
#endif
