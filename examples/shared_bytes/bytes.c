/* Dynamic shared memory as 48 KB of bytes, which hold any scalar at any offset. */
#include <gpushim/kernel.h>
#include <stdbool.h>

enum { BYTES = 48 * 1024, THREADS = 128 };

/* clang-format off */
#define EACH_TYPE(DO)                                                                              \
    DO(INT8, int8_t)   DO(INT16, int16_t)   DO(INT32, int32_t)   DO(INT64, int64_t)                \
    DO(UINT8, uint8_t) DO(UINT16, uint16_t) DO(UINT32, uint32_t) DO(UINT64, uint64_t)              \
    DO(BOOLEAN, bool)  DO(FLOAT, float)     DO(DOUBLE, double)   DO(POINTER, void *)

#define TAG(tag, type) tag,
#define SET(tag, type) case tag: gpushim_shared_set(type, offset, ((type const *)in)[i]); break;
#define GET(tag, type) case tag: ((type *)out)[i] = gpushim_shared_get(type, offset); break;
/* clang-format on */

enum type { EACH_TYPE(TAG) };

/* Lays the array `in` end to end from byte `first`, as far as it fits. Then other threads than the
 * writers read it back: as values into `out`, and byte by byte into `image`. */
GPUSHIM_KERNEL(round_trip, (enum type, type), (size_t, size), (size_t, first), (const void *, in),
               (void *, out), (uint8_t *, image))
{
    size_t thread = gpushim_thread_rank(), count = (gpushim_dynamic_shared_bytes() - first) / size;

    for (size_t i = thread; i < count; i += THREADS) {
        size_t offset = first + i * size;
        switch (type) {
            EACH_TYPE(SET)
        }
    }
    gpushim_sync_threads();

    for (size_t i = THREADS - 1 - thread; i < count; i += THREADS) {
        size_t offset = first + i * size;
        switch (type) {
            EACH_TYPE(GET)
        }
    }
    for (size_t i = thread; i < count * size; i += THREADS)
        image[i] = gpushim_shared_get(uint8_t, first + i);
}

struct account {
    int64_t balance;
    int32_t fee;
};

/* Each thread hands a reference to its account to the thread before it, which charges that account
 * its own fee. The second barrier counts the accounts that are then overdrawn. */
GPUSHIM_KERNEL(charge_next, (struct account *, accounts), (int *, overdrawn))
{
    size_t thread = gpushim_thread_rank(), next = (thread + 1) % THREADS;
    struct account *mine = &accounts[gpushim_global_rank()];

    gpushim_shared_set(struct account *, 1 + thread * sizeof(void *), mine);
    gpushim_sync_threads();
    struct account *theirs = gpushim_shared_get(struct account *, 1 + next * sizeof(void *));
    theirs->balance -= mine->fee;

    int count = gpushim_sync_threads_count(theirs->balance < 0);
    if (thread == 0)
        overdrawn[gpushim_block_rank()] = count;
}

#if GPUSHIM_HOST
#include "parts.h"

#define DESCRIBE(tag, type) {tag, #type, sizeof(type)},

static const struct description {
    enum type type;
    const char *name;
    size_t size;
} types[] = {EACH_TYPE(DESCRIBE)};

static uint8_t random_byte(void)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (uint8_t)(state >> 24);
}

void show_types(gpushim_device *device)
{
    gpushim_stream *stream = gpushim_default_stream(device);
    gpushim_config config = {.grid = {1}, .block = {THREADS}, .shared_bytes = BYTES};
    uint8_t *in = managed(device, BYTES), *out = managed(device, BYTES);
    uint8_t *image = managed(device, BYTES);

    size_t count = sizeof types / sizeof *types;
    for (const struct description *t = types; t < types + count; t++) {
        /* From 0, which reaches the first byte and the last, and then from each odd offset. */
        for (size_t first = 0; first < t->size; first += first ? 2 : 1) {
            for (size_t i = 0; i < BYTES; i++)
                in[i] = t->type == BOOLEAN ? random_byte() % 2 : random_byte();
            check(gpushim_launch(round_trip, stream, &config, t->type, t->size, first, in, out,
                                 image));
            check(gpushim_sync(stream));

            size_t used = (BYTES - first) / t->size * t->size;
            if (memcmp(out, in, used) != 0)
                errx(1, "a %s from byte %zu on differs from what was set", t->name, first);
            if (memcmp(image, in, used) != 0) /* hosts are little-endian, as the buffer is */
                errx(1, "the image of %s from byte %zu on differs from plain C's", t->name, first);
        }
    }
    printf("%zu types went through all %d bytes, at every odd offset.\n", count, BYTES);

    check(gpushim_free(device, image));
    check(gpushim_free(device, out));
    check(gpushim_free(device, in));
}

void show_references(gpushim_device *device)
{
    enum { BLOCKS = 5 };
    struct account before[BLOCKS][THREADS], (*after)[THREADS] = managed(device, sizeof before);
    int *overdrawn = managed(device, BLOCKS * sizeof *overdrawn);
    for (int b = 0; b < BLOCKS; b++) {
        for (int t = 0; t < THREADS; t++) {
            before[b][t].balance = random_byte();
            before[b][t].fee = random_byte();
            after[b][t] = before[b][t];
        }
    }

    gpushim_stream *stream = gpushim_default_stream(device);
    gpushim_config config = {
        .grid = {BLOCKS}, .block = {THREADS}, .shared_bytes = 1 + THREADS * sizeof(void *)};
    check(gpushim_launch(charge_next, stream, &config, after[0], overdrawn));
    check(gpushim_sync(stream));

    int total = 0;
    for (int b = 0; b < BLOCKS; b++) {
        int count = 0;
        for (int t = 0; t < THREADS; t++) {
            int64_t balance = before[b][t].balance - before[b][(t + THREADS - 1) % THREADS].fee;
            if (after[b][t].balance != balance)
                errx(1, "account %d of block %d differs from plain C's", t, b);
            count += balance < 0;
        }
        if (overdrawn[b] != count)
            errx(1, "block %d counted %d, which differs from plain C's %d", b, overdrawn[b], count);
        total += count;
    }
    printf("%d references went through shared memory, and barriers counted %d overdrafts.\n",
           BLOCKS * THREADS, total);

    check(gpushim_free(device, overdrawn));
    check(gpushim_free(device, after));
}
#endif
