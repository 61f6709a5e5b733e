/* Runs the kernels of generate.c on both engines, in blocks that reach every layout of gang, and
 * reports each whose results differ. The inputs lie between unmapped pages, so a read by an idle
 * lane is a crash. With an argument, the checker takes the place of the warp engine; without its
 * check of barriers, since some kernels have one in each arm of a branch. */
#include "random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum outcome { SAME, NO_WARP_CODE, DIFFERENT };

static const unsigned *zeros;
static struct results *results; /* one for each engine */

static gpushim_device *open_with(const char *variable, const char *value)
{
    setenv(variable, value, 1);
    gpushim_device *device = gpushim_open(&(gpushim_options){.backend = "emu"});
    if (!device) {
        puts(gpushim_error_message());
        exit(1);
    }
    return device;
}

/* It ends at a guard whatever the size of a page, and starts at one if pages are 16 KB or less. */
static const unsigned *guarded_input(void)
{
    enum { GUARD = 64 * 1024, BYTES = INPUTS * sizeof(unsigned) };
    char *map = mmap(NULL, 3 * GUARD, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (map == MAP_FAILED || mprotect(map + 2 * GUARD, GUARD, PROT_NONE) != 0) {
        perror("mapping the input");
        exit(1);
    }
    mprotect(map, 2 * GUARD - BYTES, PROT_NONE);
    unsigned *in = (unsigned *)(map + 2 * GUARD - BYTES), value = 1;
    for (size_t i = 0; i < INPUTS; i++)
        in[i] = (value = value * 1664525 + 1013904223) >> 7;
    return in;
}

/* Padding is not compared, since compilers differ in whether they copy it. */
static void clear_padding(struct results *of_one)
{
    enum { USED = offsetof(struct triple, c) + 1 };
    for (size_t i = 0; i < PLANE; i++)
        memset((char *)&of_one->triples[i] + USED, 0, sizeof(struct triple) - USED);
}

static enum outcome compare(gpushim_device *devices[2], unsigned seed, const gpushim_config *config,
                            const unsigned *in, struct given given)
{
    memset(results, 0, 2 * sizeof *results);
    for (int engine = 0; engine < 2; engine++) {
        gpushim_stream *stream = gpushim_default_stream(devices[engine]);
        gpushim_status status =
            launch_random(seed, stream, config, in, zeros, &results[engine], given);
        if (status == GPUSHIM_ERR_NO_CODE)
            return NO_WARP_CODE;
        if (status != GPUSHIM_OK || gpushim_sync(stream) != GPUSHIM_OK) {
            printf("seed %u, %s engine: %s\n", seed, engine ? "warp" : "thread",
                   gpushim_error_message());
            exit(1);
        }
        clear_padding(&results[engine]);
    }

    const unsigned char *want = (unsigned char *)&results[0], *got = (unsigned char *)&results[1];
    for (size_t i = 0; i < sizeof *results; i++) {
        if (got[i] != want[i]) {
            printf(
                "seed %u, block %zu x %zu x %zu: the engines differ at byte %zu of the results\n",
                seed, config->block[0], config->block[1], config->block[2], i);
            return DIFFERENT;
        }
    }
    return SAME;
}

int main(int argc, char **argv)
{
    (void)argv;
    static const size_t blocks[][3] = {{256, 1, 1}, {64, 2, 2},  {32, 1, 1}, {16, 6, 1}, {48, 1, 2},
                                       {8, 8, 1},   {10, 10, 1}, {5, 3, 7},  {75, 1, 1}, {1, 1, 1}};
    setenv("GPUSHIM_THREADS", "1", 1); /* so that even these few blocks are taken in runs */
    gpushim_device *devices[] = {open_with("GPUSHIM_ENGINE", "thread"), NULL};
    devices[1] = argc > 1 ? open_with("GPUSHIM_CHECK", "memory,race,init")
                          : open_with("GPUSHIM_ENGINE", "warp");
    const unsigned *in = guarded_input();
    if (argc > 1)
        in = memcpy(gpushim_alloc_pinned(devices[1], INPUTS * sizeof *in), in, INPUTS * sizeof *in);
    zeros =
        memset(gpushim_alloc_pinned(devices[1], PLANE * sizeof *zeros), 0, PLANE * sizeof *zeros);
    results = gpushim_alloc_pinned(devices[1], 2 * sizeof *results);

    unsigned outcomes[DIFFERENT + 1] = {0};
    for (unsigned seed = first_seed; seed < first_seed + kernel_count; seed++) {
        for (unsigned b = 0; b < sizeof blocks / sizeof *blocks; b++) {
            gpushim_config config = {.grid = {GRID_WIDTH, BLOCKS / GRID_WIDTH},
                                     .block = {blocks[b][0], blocks[b][1], blocks[b][2]}};
            struct given given = {in[(seed + b) % INPUTS],
                                  (int)((seed + b) % 7) - 2,
                                  {9, 8, 7, 6, seed, 4, 3, b},
                                  {0}};
            enum outcome outcome = compare(devices, seed, &config, in, given);
            outcomes[outcome]++;
            if (outcome == NO_WARP_CODE && b == 0)
                printf("seed %u: %s\n", seed, gpushim_error_message());
        }
    }
    gpushim_close(devices[0]);
    gpushim_close(devices[1]);

    /* Falling back is right, but if it became common this would test nothing. */
    printf("%u launches agree, %u differ, %u have no warp code\n", outcomes[SAME],
           outcomes[DIFFERENT], outcomes[NO_WARP_CODE]);
    return outcomes[DIFFERENT] > 0 || outcomes[SAME] < 2 * outcomes[NO_WARP_CODE];
}
