/* The clocks of streams, which share their nodes, against plain arrays. Random steps drive both. */
#include "unit.h"

#include "emu/check/clock.h"

#include <stdlib.h>
#include <string.h>

enum { RUNS = 300, STEPS = 300, CLOCKS = 5 };

/* Neighbours in a leaf, and the ends of trees of each height. */
static const unsigned slots[] = {0, 1, 2, 15, 16, 17, 255, 256, 4095, 4096, 70000, UINT32_MAX};
enum { SLOTS = sizeof slots / sizeof *slots };

static struct gpushim__clock clocks[CLOCKS];
static uint64_t models[CLOCKS][SLOTS], limits[SLOTS];
static unsigned seed;

static unsigned below(unsigned count)
{
    return (unsigned)rand_r(&seed) % count;
}

static uint64_t limit_of(unsigned slot)
{
    unsigned i = 0;
    while (slots[i] != slot)
        i++;
    return limits[i];
}

static void raise_model(uint64_t *serial, uint64_t to)
{
    *serial = *serial > to ? *serial : to;
}

static void join(unsigned into, unsigned from, bool limited)
{
    gpushim__join_clocks(&clocks[into], &clocks[from], limited ? limit_of : NULL);
    for (unsigned i = 0; i < SLOTS; i++)
        raise_model(&models[into][i],
                    limited && models[from][i] > limits[i] ? limits[i] : models[from][i]);
}

static void take_step(unsigned step, unsigned slots_in_use)
{
    unsigned clock = below(CLOCKS), i = below(slots_in_use), kind = below(20);
    struct gpushim__ticket ticket = {below(step + 2), slots[i]};
    if (kind < 5) {
        gpushim__raise_clock(&clocks[clock], ticket);
        raise_model(&models[clock][i], ticket.serial);
    } else if (kind < 7) {
        gpushim__set_clock(&clocks[clock], ticket);
        models[clock][i] = ticket.serial;
    } else if (kind < 8) {
        gpushim__empty_clock(&clocks[clock]);
        memset(models[clock], 0, sizeof models[clock]);
    } else if (kind < 10) {
        limits[i] = ticket.serial;
    } else {
        join(clock, below(CLOCKS), kind < 13);
    }
}

START_TEST(agree_with_arrays)
{
    for (unsigned run = 0; run < RUNS; run++) {
        seed = run;
        for (unsigned step = 0; step < STEPS; step++) {
            take_step(step, 1 + run % SLOTS);
            for (unsigned clock = 0; clock < CLOCKS; clock++)
                for (unsigned i = 0; i < SLOTS; i++)
                    if (gpushim__serial_in(&clocks[clock], slots[i]) != models[clock][i])
                        ck_abort_msg("run %u, step %u: slot %u differs", run, step, slots[i]);
        }
        for (unsigned clock = 0; clock < CLOCKS; clock++)
            gpushim__empty_clock(&clocks[clock]);
        memset(models, 0, sizeof models);
    }
}
END_TEST

int main(void)
{
    return run_tests("stream clocks", (const TTest *[]){agree_with_arrays, NULL});
}
