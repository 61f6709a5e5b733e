/* For unload.sh, whose loader does not link the library, so that unloading this unloads that too.
 * Each scene returns, or exits, with kernels queued and its device open. */
#include <gpushim/kernel.h>

GPUSHIM_KERNEL(count_slowly, (unsigned *, total), (unsigned, rounds))
{
    for (unsigned round = 0; round < rounds; round++) {
        gpushim_sync_threads();
        gpushim_atomic_add(total, 1u);
    }
}

#if GPUSHIM_HOST
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LAUNCHES = 20, BLOCKS = 5, THREADS = 32, ROUNDS = 200 };

static void expect(bool condition, const char *otherwise)
{
    if (condition)
        return;
    puts(otherwise);
    exit(EXIT_FAILURE);
}

/* The environment is all that outlasts this file's variables. */
static void *recall(const char *name)
{
    const char *text = getenv(name);
    return text ? (void *)strtoull(text, NULL, 16) : NULL;
}

static void remember(const char *name, void *pointer)
{
    char text[32];
    snprintf(text, sizeof text, "%p", pointer);
    setenv(name, text, 1);
}

void play(const char *scene);

void play(const char *scene)
{
    static bool has_played;
    expect(!has_played, "the plug-in was not unloaded");
    has_played = true;

    gpushim_device *device = recall("DEVICE");
    unsigned *total = recall("TOTAL");
    expect(!total || *total == LAUNCHES * BLOCKS * THREADS * ROUNDS, "work was left undone");
    expect(!device || !gpushim_close(device), gpushim_error_message());

    remember("DEVICE", device = gpushim_open(NULL));
    remember("TOTAL", total = gpushim_alloc_pinned(device, sizeof *total));
    expect(total, gpushim_error_message());
    *total = 0;
    bool exits = strcmp(scene, "exit") == 0;
    gpushim_config config = {.grid = {BLOCKS}, .block = {THREADS}};
    for (int i = 0; i < LAUNCHES; i++)
        expect(!gpushim_launch(count_slowly, gpushim_default_stream(device), &config, total,
                               exits ? UINT_MAX : ROUNDS),
               gpushim_error_message());
    if (!exits)
        return;
    while (!gpushim_atomic_load(total))
        sched_yield();
    puts("ok");
    exit(EXIT_SUCCESS);
}
#endif
