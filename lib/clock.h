#ifndef GPUSHIM_LIB_CLOCK_H
#define GPUSHIM_LIB_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline uint64_t gpushim__now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

#endif
