/* CUDA's C interface to an mbarrier: a barrier in shared memory, at which to arrive and to wait are
 * two steps. These work for any -arch. */
#ifndef GPUSHIM_CUDA_AWBARRIER_PRIMITIVES_H
#define GPUSHIM_CUDA_AWBARRIER_PRIMITIVES_H

#pragma GCC system_header

#include "cuda_runtime.h"

#include <stdint.h>

typedef uint64_t __mbarrier_t;
typedef uint64_t __mbarrier_token_t;

#define GPUSHIM__MOST_ARRIVALS ((1u << 14) - 1)

GPUSHIM__ANYWHERE uint32_t __mbarrier_maximum_count(void)
{
    return GPUSHIM__MOST_ARRIVALS;
}

#ifdef __CUDA__

GPUSHIM__WRAP void __mbarrier_init(__mbarrier_t *__barrier, uint32_t __count)
{
    __asm__ volatile("mbarrier.init.b64 [%0], %1;" ::"l"(__barrier), "r"(__count) : "memory");
}

GPUSHIM__WRAP void __mbarrier_inval(__mbarrier_t *__barrier)
{
    __asm__ volatile("mbarrier.inval.b64 [%0];" ::"l"(__barrier) : "memory");
}

/* clang-format off */
#define GPUSHIM__ARRIVAL(name, instruction)                                                        \
    GPUSHIM__WRAP __mbarrier_token_t name(__mbarrier_t *__barrier)                                 \
    {                                                                                              \
        __mbarrier_token_t __token;                                                                \
        __asm__ volatile(instruction " %0, [%1];" : "=l"(__token) : "l"(__barrier) : "memory");    \
        return __token;                                                                            \
    }
GPUSHIM__ARRIVAL(__mbarrier_arrive, "mbarrier.arrive.b64")
GPUSHIM__ARRIVAL(__mbarrier_arrive_and_drop, "mbarrier.arrive_drop.b64")

/* A try may give up before its time, so it is a test. */
#define GPUSHIM__WAITS(suffix, instruction, type, constraint)                                      \
    GPUSHIM__WRAP bool __mbarrier_test_wait##suffix(__mbarrier_t *__barrier, type __phase)         \
    {                                                                                              \
        unsigned __is_over;                                                                        \
        __asm__ volatile("{ .reg .pred p; " instruction " p, [%1], %2; selp.u32 %0, 1, 0, p; }"    \
                         : "=r"(__is_over) : "l"(__barrier), constraint(+__phase) : "memory");     \
        return __is_over;                                                                          \
    }                                                                                              \
    GPUSHIM__WRAP bool __mbarrier_try_wait##suffix(__mbarrier_t *__barrier, type __phase,          \
                                                   uint32_t /* nanoseconds */)                     \
    {                                                                                              \
        return __mbarrier_test_wait##suffix(__barrier, __phase);                                   \
    }
GPUSHIM__WAITS(, "mbarrier.test_wait.b64", __mbarrier_token_t, "l")
GPUSHIM__WAITS(_parity, "mbarrier.test_wait.parity.b64", bool, "r")
/* clang-format on */

GPUSHIM__WRAP uint32_t __mbarrier_token_pending_count(__mbarrier_token_t __token)
{
    uint32_t __count;
    __asm__("mbarrier.pending_count.b64 %0, %1;" : "=r"(__count) : "l"(__token));
    return __count;
}

#endif

#endif
