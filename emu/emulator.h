/* The state of an emulated device. That of a stream is a gpushim__queue. */
#ifndef GPUSHIM_EMU_EMULATOR_H
#define GPUSHIM_EMU_EMULATOR_H

#include "constants.h"
#include "engine.h"
#include "pool.h"

struct gpushim__emulator {
    struct gpushim__pool *pool;
    struct gpushim__engine_log log;
    struct gpushim__constants constants;
    _Atomic uint64_t allocations; /* ever, under a seed */
};

static inline struct gpushim__emulator *gpushim__emulator_of(const struct gpushim__device *device)
{
    return device->state;
}

static inline struct gpushim__pool *gpushim__pool_of(const struct gpushim__device *device)
{
    return gpushim__emulator_of(device)->pool;
}

#endif
