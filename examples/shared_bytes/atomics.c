/* Every atomic on global memory, in every type that it takes. All threads work on the same words,
 * in ways whose result does not depend on their order. */
#include <gpushim/kernel.h>
#include <stdbool.h>

#define THREADS 1001
#define START 100 /* in every word */
#define STORED 7
#define BOUND 122 /* where inc and dec wrap */

/* A word for each operation. OLD adds up what the exchanges return, and LOAD what the loads do. */
enum { ADD, SUB, MIN, MAX, EXCH, OLD, CAS, STORE, LOAD, AND, OR, XOR, INC, DEC, WORDS };

struct words {
    int32_t i32[WORDS];
    uint32_t u32[WORDS];
    int64_t i64[WORDS];
    uint64_t u64[WORDS];
    float f32[WORDS];
    double f64[WORDS];
};

/* Some are negative, those of 64 bits need more than 32, and sums are exact even in a float. */
#define VALUE(type, thread) (type)((((thread) - 301) * 8 + 5) * (sizeof(type) == 8 ? 0x1000001 : 1))

#define ON_NUMBERS(type, w, thread)                                                                \
    do {                                                                                           \
        type v = VALUE(type, thread), expected, seen = gpushim_atomic_load(&w[CAS]);               \
        do {                                                                                       \
            expected = seen;                                                                       \
            seen = gpushim_atomic_cas(&w[CAS], expected, expected + v);                            \
        } while (seen != expected);                                                                \
        gpushim_atomic_add(&w[ADD], v);                                                            \
        gpushim_atomic_sub(&w[SUB], v);                                                            \
        gpushim_atomic_min(&w[MIN], v);                                                            \
        gpushim_atomic_max(&w[MAX], v);                                                            \
        gpushim_atomic_add(&w[OLD], gpushim_atomic_exch(&w[EXCH], v));                             \
        gpushim_atomic_store(&w[STORE], (type)STORED);                                             \
        gpushim_atomic_add(&w[LOAD], gpushim_atomic_load(&w[STORE]));                              \
    } while (0)

#define ON_INTEGERS(type, w, thread)                                                               \
    do {                                                                                           \
        ON_NUMBERS(type, w, thread);                                                               \
        gpushim_atomic_and(&w[AND], VALUE(type, thread));                                          \
        gpushim_atomic_or(&w[OR], VALUE(type, thread));                                            \
        gpushim_atomic_xor(&w[XOR], VALUE(type, thread));                                          \
        gpushim_atomic_inc(&w[INC], (type)BOUND);                                                  \
        gpushim_atomic_dec(&w[DEC], (type)BOUND);                                                  \
    } while (0)

GPUSHIM_KERNEL(contend, (struct words *, words))
{
    int64_t thread = (int64_t)gpushim_global_rank();
    if (thread >= THREADS)
        return;
    ON_INTEGERS(int32_t, words->i32, thread);
    ON_INTEGERS(uint32_t, words->u32, thread);
    ON_INTEGERS(int64_t, words->i64, thread);
    ON_INTEGERS(uint64_t, words->u64, thread);
    ON_NUMBERS(float, words->f32, thread);
    ON_NUMBERS(double, words->f64, thread);
}

#if GPUSHIM_HOST
#include "parts.h"

static void expect(bool right, const char *word, const char *type)
{
    if (!right)
        errx(1, "the word for %s on %s differs from plain C's", word, type);
}

#define EXPECT(type, got, word, want) expect(got[word] == (want), #word, #type)

/* Any thread's exchange may have been the last, so only the sum of EXCH and OLD is known. */
#define CHECK_NUMBERS(type, got)                                                                   \
    do {                                                                                           \
        type sum = 0, least = START, most = START;                                                 \
        for (int64_t thread = 0; thread < THREADS; thread++) {                                     \
            type v = VALUE(type, thread);                                                          \
            sum += v;                                                                              \
            least = v < least ? v : least;                                                         \
            most = v > most ? v : most;                                                            \
        }                                                                                          \
        EXPECT(type, got, CAS, START + sum);                                                       \
        EXPECT(type, got, ADD, START + sum);                                                       \
        EXPECT(type, got, SUB, START - sum);                                                       \
        EXPECT(type, got, MIN, least);                                                             \
        EXPECT(type, got, MAX, most);                                                              \
        EXPECT(type, got, EXCH, 2 * START + sum - got[OLD]);                                       \
        EXPECT(type, got, STORE, STORED);                                                          \
        EXPECT(type, got, LOAD, START + THREADS * STORED);                                         \
    } while (0)

#define CHECK_INTEGERS(type, got)                                                                  \
    do {                                                                                           \
        CHECK_NUMBERS(type, got);                                                                  \
        type all = START, any = START, odd = START, up = START, down = START;                      \
        for (int64_t thread = 0; thread < THREADS; thread++) {                                     \
            all &= VALUE(type, thread);                                                            \
            any |= VALUE(type, thread);                                                            \
            odd ^= VALUE(type, thread);                                                            \
            up = up == BOUND ? 0 : up + 1;                                                         \
            down = down == 0 ? BOUND : down - 1;                                                   \
        }                                                                                          \
        EXPECT(type, got, AND, all);                                                               \
        EXPECT(type, got, OR, any);                                                                \
        EXPECT(type, got, XOR, odd);                                                               \
        EXPECT(type, got, INC, up);                                                                \
        EXPECT(type, got, DEC, down);                                                              \
    } while (0)

void show_atomics(gpushim_device *device)
{
    struct words *words = managed(device, sizeof *words);
    for (int i = 0; i < WORDS; i++) {
        words->i64[i] = words->i32[i] = START;
        words->u64[i] = words->u32[i] = START;
        words->f64[i] = words->f32[i] = START;
    }

    gpushim_stream *stream = gpushim_default_stream(device);
    gpushim_config config = {.threads = {THREADS}};
    check(gpushim_launch(contend, stream, &config, words));
    check(gpushim_sync(stream));

    CHECK_INTEGERS(int32_t, words->i32);
    CHECK_INTEGERS(uint32_t, words->u32);
    CHECK_INTEGERS(int64_t, words->i64);
    CHECK_INTEGERS(uint64_t, words->u64);
    CHECK_NUMBERS(float, words->f32);
    CHECK_NUMBERS(double, words->f64);
    printf("%d threads made every atomic operation on six types.\n", THREADS);

    check(gpushim_free(device, words));
}
#endif
