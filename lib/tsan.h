/* ThreadSanitizer sees the locks, allocations and calls to libc of a library that was built without
 * it, but not the atomics. So where only an atomic orders those, it has to be told: all that came
 * before a publication comes before what follows an observation. Without it, these do nothing. */
#ifndef GPUSHIM_LIB_TSAN_H
#define GPUSHIM_LIB_TSAN_H

#include <stdbool.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__attribute__((weak, visibility("default"))) void __tsan_acquire(void *word);
__attribute__((weak, visibility("default"))) void __tsan_release(void *word);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static inline bool gpushim__has_tsan(void)
{
    return __builtin_expect(__tsan_release != 0, false);
}

static inline void gpushim__publish(const volatile void *word)
{
    if (gpushim__has_tsan())
        __tsan_release((void *)word);
}

static inline void gpushim__observe(const volatile void *word)
{
    if (gpushim__has_tsan())
        __tsan_acquire((void *)word);
}

#endif
