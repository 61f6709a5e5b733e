/* Read-only loads, vector types, read-only tables, and unrolled loops. */
#include "conformance.h"

/* Structs that are less aligned than they are long, which a GPU cannot load in one piece. */
#define ARRAY_OF(name, type, count)                                                                \
    typedef struct {                                                                               \
        type items[count];                                                                         \
    } name
ARRAY_OF(char_1, char, 1);
ARRAY_OF(chars_2, char, 2);
ARRAY_OF(chars_16, char, 16);
ARRAY_OF(shorts_2, short, 2);
ARRAY_OF(floats_4, float, 4);
ARRAY_OF(doubles_2, double, 2);

typedef struct {
    float weight;
    short row;
    char flags[2];
} mixed;
typedef const int *pointer;

#define LOADED(X)                                                                                  \
    X(int8_t)                                                                                      \
    X(uint16_t)                                                                                    \
    X(float)                                                                                       \
    X(int64_t)                                                                                     \
    X(double)                                                                                      \
    X(pointer)                                                                                     \
    X(char_1)                                                                                      \
    X(chars_2)                                                                                     \
    X(chars_16) X(shorts_2) X(mixed) X(floats_4) X(doubles_2) X(gpushim_uchar4) X(gpushim_float4)

#define NUMBER(type) TYPE_##type,
enum { LOADED(NUMBER) TYPE_COUNT };

/* Each thread loads its own item, and one that lies anywhere. */
#define LOAD(type)                                                                                 \
    case TYPE_##type:                                                                              \
        ((type *)own)[i] = gpushim_ldg((const type *)in + i);                                      \
        ((type *)other)[i] = gpushim_ldg((const type *)in + mix(i, 0) % count);                    \
        break;

GPUSHIM_KERNEL(load_items, (int, type), (unsigned, count), (const void *, in), (void *, own),
               (void *, other))
{
    unsigned i = global_rank();
    if (i >= count)
        return;
    switch (type) {
    default:
        LOADED(LOAD)
    }
}

/* The result has the type that was pointed to, and the pointer is evaluated once. */
GPUSHIM_KERNEL(load_in_expressions, (int8_t *, bytes), (const mixed *, items),
               (const pointer *, pointers), (double *, out))
{
    out[0] = gpushim_ldg(bytes++);
    out[1] = gpushim_ldg(bytes);
    out[2] = gpushim_ldg(&items[1]).weight;
    out[3] = gpushim_ldg(&items[1].row);
    out[4] = gpushim_ldg(gpushim_ldg(pointers) + 1);
}

/* The name, the type of a member, and how many there are. */
#define VECTORS(X)                                                                                 \
    X(float2, float, 2)                                                                            \
    X(float4, float, 4)                                                                            \
    X(double2, double, 2)                                                                          \
    X(int2, int, 2)                                                                                \
    X(int4, int, 4) X(uint2, unsigned, 2) X(uint4, unsigned, 4) X(uchar4, unsigned char, 4)

struct vector_facts {
    size_t size, align, misalignment;
    double members[4];
};

#define ADD_2(to, from) (to).x += (from).x, (to).y += (from).y
#define ADD_4(to, from) ADD_2(to, from), (to).z += (from).z, (to).w += (from).w
#define TELL_2(out, from) (out)[0] = (from).x, (out)[1] = (from).y
#define TELL_4(out, from) TELL_2(out, from), (out)[2] = (from).z, (out)[3] = (from).w

enum { VECTOR_THREADS = 40 };

/* A char comes before the vector, both among the parameters and in shared memory. Each thread adds
 * `step` to the vector that its mirror image brought. */
#define KERNEL(name, member, count)                                                                \
    GPUSHIM_KERNEL(mirror_##name, (char, one), (gpushim_##name, step),                             \
                   (const gpushim_##name *, in), (struct vector_facts *, out))                     \
    {                                                                                              \
        GPUSHIM_SHARED(char, ones, [VECTOR_THREADS + 1]);                                          \
        GPUSHIM_SHARED(gpushim_##name, tile, [VECTOR_THREADS]);                                    \
        unsigned t = thread_rank(), mirror = VECTOR_THREADS - 1 - t;                               \
        ones[t] = one;                                                                             \
        tile[t] = in[t];                                                                           \
        gpushim_sync_threads();                                                                    \
        gpushim_##name sum = tile[mirror];                                                         \
        if (ones[mirror] == 1)                                                                     \
            ADD_##count(sum, step);                                                                \
        TELL_##count(out[t].members, sum);                                                         \
        out[t].size = sizeof sum;                                                                  \
        out[t].align = __alignof__(gpushim_##name);                                                \
        out[t].misalignment = (uintptr_t)tile % sizeof sum;                                        \
    }
VECTORS(KERNEL)

struct rule {
    char sign;
    double weight;
};

GPUSHIM_TABLE(unsigned char, primes, []) = {2, 3, 5, 7, 11, 13, 17};
GPUSHIM_TABLE(float, stencil, [3][4]) = {{1, 2, 3, 4}, {50, 60, 70, 80}, {900}};
GPUSHIM_TABLE(struct rule, rules, [2]) = {{'+', 0.5}, {'-', 0.25}};

GPUSHIM_FN float sum_of_row(const float *row)
{
    return row[0] + row[1] + row[2] + row[3];
}

enum { LOOK_UPS = 5 };

GPUSHIM_FN void look_up(unsigned i, double *out)
{
    out[0] = primes[i % (sizeof primes / sizeof *primes)];
    out[1] = stencil[i / 4 % 3][i % 4];
    out[2] = sum_of_row(stencil[i % 3]);
    out[3] = rules[i % 2].sign == '-' ? -rules[i % 2].weight : rules[i % 2].weight;
    out[4] = (float)primes[4] + stencil[1][2];
}

GPUSHIM_KERNEL(read_tables, (double *, out))
{
    look_up(global_rank(), &out[global_rank() * LOOK_UPS]);
}

#define FACTOR 3

/* Trip counts that the factors do not divide, and loops that are left early. */
GPUSHIM_FN unsigned unrolled(unsigned turns)
{
    unsigned digest = 0;
    GPUSHIM_UNROLL(4)
    for (unsigned i = 0; i < turns; i++)
        digest = digest * 3 + i;
    GPUSHIM_UNROLL(1)
    for (unsigned i = 0; i < 5; i++) {
        GPUSHIM_UNROLL(FACTOR)
        for (unsigned j = 0; j < 7; j++) {
            if (i + j == turns)
                break;
            digest++;
        }
    }
    return digest;
}

/* Each turn passes the values one thread on. */
GPUSHIM_KERNEL(unroll, (unsigned, turns), (unsigned *, out))
{
    GPUSHIM_SHARED(unsigned, values, [1024]);
    unsigned t = thread_rank(), value = unrolled(t % 14);
    GPUSHIM_UNROLL(2)
    while (turns-- > 0) {
        values[t] = value;
        gpushim_sync_threads();
        value = values[(t + 1) % block_size()];
        gpushim_sync_threads();
    }
    out[t] = value;
}

#if GPUSHIM_HOST

#define DESCRIBE(type) {#type, sizeof(type), __alignof__(type)},
static const struct {
    const char *name;
    unsigned size, align;
} types[TYPE_COUNT] = {LOADED(DESCRIBE)};

START_TEST(ldg_loads_any_type_at_its_own_alignment)
{
    enum { ITEMS = 150 };
    unsigned size = types[_i].size;
    for (unsigned start = 0; start < size; start += types[_i].align) {
        const unsigned char *in = (unsigned char *)managed_noise(start + ITEMS * size) + start;
        unsigned char *own = managed(ITEMS * size), *other = managed(ITEMS * size);
        in_row("%s from byte %u", types[_i].name, start);
        RUN(load_items, BLOCKS(3, 64), _i, ITEMS, in, own, other);
        EXPECT_EACH(i, ITEMS * size, own[i], in[i]);
        EXPECT_EACH(i, ITEMS * size, other[i], in[mix(i / size, 0) % ITEMS * size + i % size]);
    }
}
END_TEST

START_TEST(ldg_is_an_expression_of_the_type_it_loads)
{
    static const double want[] = {-5, 6, 2.5, -300, 9};
    const mixed items[2] = {[1] = {.weight = 2.5f, .row = -300}};
    pointer numbers = upload((int[]){8, 9}, 2 * sizeof(int));
    double *out = managed(sizeof want);
    RUN(load_in_expressions, BLOCKS(1, 1), upload((int8_t[]){-5, 6}, 2),
        upload(items, sizeof items), upload(&numbers, sizeof numbers), out);
    EXPECT_EACH(i, COUNT(want), out[i], want[i]);
}
END_TEST

/* The host fills the vectors as arrays, so members must lie in the order x, y, z, w. The last one
 * of `step` is -1, which shows the sign of their type. */
#define EXPECT_MIRRORED(name, member, count)                                                       \
    {                                                                                              \
        union {                                                                                    \
            member members[4];                                                                     \
            gpushim_##name vector;                                                                 \
        } step = {{1, 2, 3, 4}};                                                                   \
        step.members[count - 1] = (member) - 1;                                                    \
        member *in = managed(VECTOR_THREADS * sizeof step.vector);                                 \
        for (unsigned i = 0; i < VECTOR_THREADS * count; i++)                                      \
            in[i] = (member)(i % count == count - 1 ? 0 : i);                                      \
        in_row("gpushim_" #name);                                                                  \
        RUN(mirror_##name, BLOCKS(1, VECTOR_THREADS), 1, step.vector, (void *)in, out);            \
        EXPECT_EACH(i, VECTOR_THREADS *count,                                                      \
                    out[VECTOR_THREADS - 1 - i / count].members[i % count],                        \
                    in[i] + step.members[i % count]);                                              \
        expect_layout(out, count * sizeof(member), sizeof step.vector,                             \
                      __alignof__(gpushim_##name));                                                \
    }

static void expect_layout(const struct vector_facts *in_kernel, size_t bytes, size_t host_size,
                          size_t host_align)
{
    const size_t got[] = {host_size, host_align, in_kernel->size, in_kernel->align};
    EXPECT_EACH(i, COUNT(got), got[i], bytes);
    EXPECT_EACH(i, 1, in_kernel->misalignment, 0);
}

START_TEST(vectors_are_aligned_to_their_size_everywhere)
{
    struct vector_facts *out = managed(VECTOR_THREADS * sizeof *out);
    VECTORS(EXPECT_MIRRORED)
}
END_TEST

static double looked_up(unsigned i, unsigned which)
{
    const double results[LOOK_UPS] = {
        (double[]){2, 3, 5, 7, 11, 13, 17}[i % 7],
        (double[]){1, 2, 3, 4, 50, 60, 70, 80, 900, 0, 0, 0}[i % 12],
        (double[]){10, 260, 900}[i % 3],
        i % 2 ? -0.25 : 0.5,
        81,
    };
    return results[which];
}

START_TEST(kernels_and_the_host_read_the_same_tables)
{
    enum { THREADS = 2 * 45 };
    double *in_kernel = managed(THREADS * LOOK_UPS * sizeof *in_kernel),
           on_host[THREADS * LOOK_UPS];
    RUN(read_tables, BLOCKS(2, 45), in_kernel);
    for (unsigned i = 0; i < THREADS; i++)
        look_up(i, &on_host[i * LOOK_UPS]);
    EXPECT_EACH(i, COUNT(on_host), in_kernel[i], looked_up(i / LOOK_UPS, i % LOOK_UPS));
    EXPECT_EACH(i, COUNT(on_host), on_host[i], looked_up(i / LOOK_UPS, i % LOOK_UPS));
}
END_TEST

static unsigned rolled(unsigned turns)
{
    unsigned digest = 0;
    for (unsigned i = 0; i < turns; i++)
        digest = digest * 3 + i;
    for (unsigned i = 0; i < 5; i++)
        digest += turns >= i && turns - i < 7 ? turns - i : 7;
    return digest;
}

START_TEST(unrolling_changes_no_result)
{
    for (unsigned shape = 0; shape < BLOCK_SHAPES; shape++) {
        gpushim_config config = shaped(shape, 1);
        unsigned size = shape_size(shape), turns = shape, *out = managed(size * sizeof *out);
        RUN(unroll, &config, turns, out);
        EXPECT_EACH(i, size, out[i], rolled((i + turns) % size % 14));
    }
}
END_TEST

void add_load_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, ldg_loads_any_type_at_its_own_alignment, 0, TYPE_COUNT);
    tcase_add_test(tcase, ldg_is_an_expression_of_the_type_it_loads);
    tcase_add_test(tcase, vectors_are_aligned_to_their_size_everywhere);
    tcase_add_test(tcase, kernels_and_the_host_read_the_same_tables);
    tcase_add_test(tcase, unrolling_changes_no_result);
}
#endif
