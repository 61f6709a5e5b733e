/* Static and dynamic shared memory. */
#include "conformance.h"

enum { LIMIT = 48 * 1024, STATIC_PART = 16 * 1024 };

struct __attribute__((aligned(32))) wide {
    double value;
    unsigned char tag;
};

GPUSHIM_KERNEL(reverse_block, (unsigned *, out))
{
    GPUSHIM_SHARED(unsigned, items, [1024]);
    items[thread_rank()] = mix(block_rank(), thread_rank());
    gpushim_sync_threads();
    out[global_rank()] = items[block_size() - 1 - thread_rank()];
}

GPUSHIM_KERNEL(turn_box, (unsigned *, out), (size_t *, sizes))
{
    GPUSHIM_SHARED(unsigned short, box, [7][3][5]);
    gpushim_dim3 t = gpushim_thread_idx();
    box[t.z][t.y][t.x] = (unsigned short)(100 * t.z + 10 * t.y + t.x);
    gpushim_sync_threads();
    out[thread_rank()] = box[6 - t.z][t.y][4 - t.x];
    if (thread_rank() == 0) {
        sizes[0] = sizeof box; /* NOLINT(bugprone-sizeof-expression) */
        sizes[1] = sizeof box[0], sizes[2] = sizeof box[0][0];
        sizes[3] = (size_t)((char *)&box[6][2][4] - (char *)box);
    }
}

GPUSHIM_KERNEL(many_arrays, (double *, out), (size_t *, misalignment))
{
    GPUSHIM_SHARED(unsigned char, bytes, [33]);
    GPUSHIM_SHARED(double, reals, [33]);
    GPUSHIM_SHARED(short, halves, [33]);
    GPUSHIM_SHARED(struct wide, wides, [33]);
    GPUSHIM_SHARED(const double *, pointers, [33]);
    GPUSHIM_SHARED(unsigned char, last, [1]);
    int *dynamic = (int *)gpushim_dynamic_shared();
    unsigned t = thread_rank(), other = 32 - t;
    bytes[t] = (unsigned char)t, reals[t] = 100.0 * t, halves[t] = (short)(2 * t);
    wides[t].value = 0.5, wides[t].tag = (unsigned char)(4 * t);
    pointers[t] = &reals[t], dynamic[t] = (int)(8 * t);
    if (t == 0) {
        *last = 9;
        *misalignment = (size_t)reals % 8 + (size_t)wides % 32 + (size_t)dynamic % 16;
    }
    gpushim_sync_threads();
    out[t] = bytes[other] + *pointers[other] + halves[other] + wides[other].value +
             wides[other].tag + dynamic[other] + *last;
}

/* Like a static variable, the array is the same one in every call. */
GPUSHIM_FN unsigned *mailbox(void)
{
    GPUSHIM_SHARED(unsigned, slots, [1024]);
    return slots;
}

GPUSHIM_FN unsigned from_neighbour(unsigned value)
{
    GPUSHIM_SHARED(unsigned, slots, [1024]);
    slots[thread_rank()] = value;
    gpushim_sync_threads();
    value = slots[(thread_rank() + 1) % block_size()];
    gpushim_sync_threads();
    return value;
}

GPUSHIM_KERNEL(share_in_functions, (unsigned *, out))
{
    mailbox()[thread_rank()] = mix(block_rank(), thread_rank());
    unsigned source = from_neighbour(from_neighbour(thread_rank()));
    out[global_rank()] = mailbox()[source];
}

/* Threads come to the declarations in different orders, and from a loop. */
GPUSHIM_KERNEL(declare_out_of_order, (unsigned *, out))
{
    unsigned t = thread_rank(), *mine[2] = {out, out};
    for (unsigned turn = 0; turn < 2; turn++) {
        if ((t + turn) % 2) {
            GPUSHIM_SHARED(unsigned, items, [40]);
            mine[0] = items;
        } else {
            GPUSHIM_SHARED(unsigned, items, [50]);
            mine[1] = items;
        }
    }
    mine[0][t] = t, mine[1][t] = 100 * t;
    gpushim_sync_threads();
    out[t] = mine[0][39 - t] + mine[1][39 - t];
}

/* Each byte is written by one thread and, after a barrier, counted by another if it is intact. */
GPUSHIM_FN void write_bytes(unsigned char *bytes, unsigned count, unsigned salt)
{
    for (unsigned i = thread_rank(); i < count; i += block_size())
        bytes[i] = (unsigned char)mix(i, block_rank() + salt);
}

GPUSHIM_FN void count_intact(const unsigned char *bytes, unsigned count, unsigned salt,
                             unsigned *intact)
{
    unsigned own = 0;
    for (unsigned i = block_size() - 1 - thread_rank(); i < count; i += block_size())
        own += bytes[i] == (unsigned char)mix(i, block_rank() + salt);
    gpushim_atomic_add(&intact[block_rank()], own);
}

GPUSHIM_KERNEL(use_dynamic, (unsigned, bytes), (unsigned *, intact))
{
    write_bytes((unsigned char *)gpushim_dynamic_shared(), bytes, 0);
    gpushim_sync_threads();
    count_intact((const unsigned char *)gpushim_dynamic_shared(), bytes, 0, intact);
}

GPUSHIM_KERNEL(use_static, (unsigned *, intact))
{
    GPUSHIM_SHARED(unsigned char, all, [LIMIT]);
    write_bytes(all, LIMIT, 0);
    gpushim_sync_threads();
    count_intact(all, LIMIT, 0, intact);
}

GPUSHIM_KERNEL(use_both, (unsigned, bytes), (unsigned *, intact))
{
    GPUSHIM_SHARED(unsigned char, part, [STATIC_PART]);
    unsigned char *rest = (unsigned char *)gpushim_dynamic_shared();
    write_bytes(part, STATIC_PART, 0);
    write_bytes(rest, bytes, 99);
    gpushim_sync_threads();
    count_intact(part, STATIC_PART, 0, intact);
    count_intact(rest, bytes, 99, intact);
}

#if GPUSHIM_HOST

enum { GRID = 7 };

START_TEST(each_block_has_its_own_array)
{
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = shaped(shape, GRID);
        unsigned size = shape_size(shape), *out = managed(GRID * size * sizeof *out);
        RUN(reverse_block, &config, out);
        EXPECT_EACH(i, GRID * size, out[i], mix(i / size, size - 1 - i % size));
    }
}
END_TEST

START_TEST(an_array_of_arrays_is_a_pointer_to_its_first_element)
{
    const size_t want[] = {sizeof(void *), 30, 10, 208};
    unsigned *out = managed(105 * sizeof *out);
    size_t *sizes = managed(sizeof want);
    RUN(turn_box, &(gpushim_config){.grid = {1}, .block = {5, 3, 7}}, out, sizes);
    EXPECT_EACH(i, 105, out[i], 100 * (6 - i / 15) + 10 * (i / 5 % 3) + 4 - i % 5);
    EXPECT_EACH(i, COUNT(want), sizes[i], want[i]);
}
END_TEST

START_TEST(arrays_are_aligned_and_apart)
{
    double *out = managed(33 * sizeof *out);
    size_t *misalignment = managed(sizeof *misalignment);
    *misalignment = 1;
    gpushim_config config = {.grid = {1}, .block = {33}, .shared_bytes = 33 * sizeof(int)};
    RUN(many_arrays, &config, out, misalignment);
    EXPECT_EACH(i, 33, out[i], 115 * (32 - i) + 9.5);
    ck_assert_uint_eq(*misalignment, 0);
}
END_TEST

START_TEST(functions_may_declare_arrays)
{
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = shaped(shape, GRID);
        unsigned size = shape_size(shape), *out = managed(GRID * size * sizeof *out);
        RUN(share_in_functions, &config, out);
        EXPECT_EACH(i, GRID * size, out[i], mix(i / size, (i + 2) % size));
    }
}
END_TEST

START_TEST(a_declaration_is_one_array_however_it_is_reached)
{
    unsigned *out = managed(40 * sizeof *out);
    RUN(declare_out_of_order, BLOCKS(1, 40), out);
    EXPECT_EACH(i, 40, out[i], 101 * (39 - i));
}
END_TEST

static gpushim_config with_dynamic(size_t bytes)
{
    return (gpushim_config){.grid = {GRID}, .block = {96}, .shared_bytes = bytes};
}

START_TEST(dynamic_memory_has_any_size_up_to_the_limit)
{
    static const unsigned sizes[] = {1, 17, LIMIT, 4099, LIMIT - 1};
    for (unsigned row = 0; row < COUNT(sizes); row++) {
        gpushim_config config = with_dynamic(sizes[row]);
        unsigned *intact = managed(GRID * sizeof *intact);
        RUN(use_dynamic, &config, sizes[row], intact);
        EXPECT_EACH(i, GRID, intact[i], sizes[row]);
    }
}
END_TEST

START_TEST(static_and_dynamic_memory_may_reach_the_limit)
{
    /* The second kernel's arrays do not count against the first, whichever worker has run it. */
    for (int turn = 0; turn < 2; turn++) {
        gpushim_config config = with_dynamic(LIMIT - STATIC_PART);
        unsigned *intact = managed(2 * GRID * sizeof *intact);
        RUN(use_both, &config, LIMIT - STATIC_PART, intact);
        RUN(use_static, BLOCKS(GRID, 96), intact + GRID);
        EXPECT_EACH(i, 2 * GRID, intact[i], LIMIT);
    }
}
END_TEST

START_TEST(a_byte_more_is_refused)
{
    gpushim_config config = with_dynamic(LIMIT - STATIC_PART + 1);
    unsigned *intact = managed(GRID * sizeof *intact);
    REFUSED(gpushim_launch(use_both, stream, &config, 1, intact), "use_both", "16384", "32769",
            "49152");
    expect_usable();
    EXPECT_EACH(i, GRID, intact[i], 0);
}
END_TEST

void add_shared_tests(TCase *tcase)
{
    tcase_add_test(tcase, each_block_has_its_own_array);
    tcase_add_test(tcase, an_array_of_arrays_is_a_pointer_to_its_first_element);
    tcase_add_test(tcase, arrays_are_aligned_and_apart);
    tcase_add_test(tcase, functions_may_declare_arrays);
    tcase_add_test(tcase, a_declaration_is_one_array_however_it_is_reached);
    tcase_add_test(tcase, dynamic_memory_has_any_size_up_to_the_limit);
    tcase_add_test(tcase, static_and_dynamic_memory_may_reach_the_limit);
    if (mode.static_shared_known) /* or else it is a fault, which tests/emu covers */
        tcase_add_test(tcase, a_byte_more_is_refused);
}
#endif
