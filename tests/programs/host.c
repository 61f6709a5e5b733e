/* Edges of the host API: empty and oversized launches, bad memory calls, threads, and reopening. */
#include <gpushim/kernel.h>

GPUSHIM_KERNEL(count_threads, (unsigned *, count))
{
    gpushim_atomic_add(count, 1u);
}

GPUSHIM_KERNEL(through_last_byte, (unsigned *, out), (size_t, bytes))
{
    unsigned char *shared = (unsigned char *)gpushim_dynamic_shared();
    if (gpushim_thread_idx().x == 0)
        shared[bytes - 1] = 42;
    gpushim_sync_threads();
    if (gpushim_thread_idx().x == 1)
        *out = shared[bytes - 1];
}

#if GPUSHIM_HOST
#include "harness.h"
#include <pthread.h>
#include <stdint.h>
#include <string.h>

#define REFUSED(call) EXPECT((call) != GPUSHIM_OK && explained(), "not refused properly: %s", #call)
enum { WORKERS = 8, LAUNCHES = 10, CYCLES = 200, SHARED_LIMIT = 48 * 1024 };

static int explained(void)
{
    return gpushim_last_status() != GPUSHIM_OK && gpushim_error_message()[0] != '\0';
}

/* On a new stream, launches `config` so many times and expects `each` threads every time. */
static void expect_threads(gpushim_device *on, gpushim_config config, unsigned launches,
                           unsigned each)
{
    gpushim_stream *own = gpushim_stream_create(on);
    unsigned *count = gpushim_alloc(on, sizeof *count), got;
    EXPECT(own && count, "no stream or no memory: %s", gpushim_error_message());
    EXPECT((uintptr_t)count % 256 == 0, "%p is not aligned to 256", (void *)count);
    TRY(gpushim_fill(own, count, 0, sizeof *count));
    for (unsigned i = 0; i < launches; i++)
        TRY(gpushim_launch(count_threads, own, &config, count));
    TRY(gpushim_copy(own, &got, count, sizeof got));
    EXPECT(got == launches * each, "%u threads ran, not %u", got, launches * each);
    TRY(gpushim_free(on, count));
    TRY(gpushim_stream_destroy(own));
}

static void *worker(void *blocks)
{
    gpushim_config config = {.grid = {*(unsigned *)blocks, 0, 0}, .block = {40, 0, 0}};
    expect_threads(device, config, LAUNCHES, *(unsigned *)blocks * 40);
    return NULL;
}

int main(void)
{
    gpushim_options emu = {.backend = "emu"};
    for (int i = 0; i < CYCLES; i++) { /* mostly on the emulator: a GPU takes long to open */
        gpushim_device *fresh = gpushim_open(i % 50 ? &emu : NULL);
        EXPECT(fresh, "opening, cycle %d: %s", i, gpushim_error_message());
        EXPECT(i % 50 == 0 || strcmp(gpushim_backend_name(fresh), "emu") == 0, "not the emulator");
        expect_threads(fresh, (gpushim_config){.grid = {2, 1, 1}, .block = {3, 1, 1}}, 1, 6);
        TRY(gpushim_close(fresh));
    }

    start();
    unsigned *word = zeroed(sizeof *word), got[2] = {0, 0};
    expect_threads(device, (gpushim_config){.threads = {0, 1, 1}}, 1, 0);
    expect_threads(device, (gpushim_config){.grid = {0, 5, 5}, .block = {64, 1, 1}}, 1, 0);
    expect_threads(device, (gpushim_config){.threads = {65, 1, 1}, .block = {64, 1, 1}}, 1, 128);

    gpushim_config config = {.grid = {1, 1, 1}, .block = {1025, 1, 1}};
    REFUSED(gpushim_launch(count_threads, stream, &config, word));
    TRY(gpushim_sync(stream));
    expect_threads(device, (gpushim_config){.grid = {1, 1, 1}, .block = {1024, 1, 1}}, 1, 1024);

    config = (gpushim_config){.grid = {1, 1, 1}, .block = {2, 1, 1}, .shared_bytes = SHARED_LIMIT};
    TRY(gpushim_launch(through_last_byte, stream, &config, word, config.shared_bytes));
    config.shared_bytes++;
    REFUSED(gpushim_launch(through_last_byte, stream, &config, word, config.shared_bytes));

    EXPECT(!gpushim_alloc(device, (size_t)1 << 60) && explained(), "allocated an exbibyte");
    EXPECT(!gpushim_alloc(device, SIZE_MAX) && explained(), "allocated SIZE_MAX bytes");
    void *once = gpushim_alloc(device, 64);
    EXPECT(once, "allocating after a failure: %s", gpushim_error_message());
    TRY(gpushim_free(device, once));
    REFUSED(gpushim_free(device, once));

    REFUSED(gpushim_copy(stream, word, got, sizeof *word + 1));
    REFUSED(gpushim_copy(stream, got, (char *)word + 1, sizeof *word));
    TRY(gpushim_copy(stream, got, word, sizeof *word));
    EXPECT(got[0] == 42, "the last shared byte came back as %u, not 42", got[0]);

    pthread_t threads[WORKERS];
    unsigned blocks[WORKERS];
    for (unsigned i = 0; i < WORKERS; i++) {
        blocks[i] = i + 1;
        EXPECT(pthread_create(&threads[i], NULL, worker, &blocks[i]) == 0, "no thread %u", i);
    }
    for (unsigned i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    return finish();
}
#endif
