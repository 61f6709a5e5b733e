/* Traps and assertions on a GPU. The driver tells only that something faulted, so the first thread
 * to fail leaves a report for the library. Include <gpushim/kernel.h>, which documents them. */
#ifndef GPUSHIM_DETAIL_CUDA_FAULTS_H
#define GPUSHIM_DETAIL_CUDA_FAULTS_H

#include "cuda_report.h"

#ifdef __CUDACC_RTC__
#define GPUSHIM__CUDA_ASSERT(...) __assertfail(__VA_ARGS__, sizeof(char))
#else
#include <assert.h>
#define GPUSHIM__CUDA_ASSERT __assert_fail
#endif

/* Volatile, because the compiler sees nothing write its pointer. */
static __device__ volatile gpushim__reporter gpushim__module_reporter;

/* Volatile, or a text that the compiler knows is copied by a loop that is unrolled after all, and
 * every kernel that may fail pays for its registers. */
GPUSHIM__INLINE void gpushim__put_text(char *room, const volatile char *text)
{
#pragma unroll 1
    for (int at = 0; at < GPUSHIM__REPORT_TEXT - 1 && text[at]; at++)
        room[at] = text[at];
}

/* A long path loses its head. */
GPUSHIM__INLINE const char *gpushim__tail(const char *path)
{
    int length = 0;
#pragma unroll 1
    while (path[length])
        length++;
    return length < GPUSHIM__REPORT_TEXT ? path : path + length - (GPUSHIM__REPORT_TEXT - 1);
}

/* A template, so that it is compiled only if it is used; and out of line, so that it costs its
 * callers few registers. */
template <unsigned gpushim__cause>
[[noreturn]] static __device__ __noinline__ void
gpushim__fail_on_gpu(const char *function, const char *file, unsigned line, const char *assertion)
{
    gpushim__report *report = gpushim__module_reporter.report;
    if (!report) { /* someone else has loaded the module, and expects what CUDA does */
        if (gpushim__cause == GPUSHIM__ASSERTED)
            GPUSHIM__CUDA_ASSERT(assertion, file, line, function);
    } else if (atomicExch((unsigned *)&gpushim__module_reporter.claimed, 1) == 0 &&
               atomicCAS(&report->state, GPUSHIM__REPORT_EMPTY, GPUSHIM__REPORT_CLAIMED) ==
                   GPUSHIM__REPORT_EMPTY) { /* the first claim keeps the crowd off the bus */
        report->cause = gpushim__cause;
        report->line = line;
        report->block = gpushim_block_idx();
        report->thread = gpushim_thread_idx();
        gpushim__put_text(report->function, function);
        gpushim__put_text(report->file, gpushim__tail(file));
        gpushim__put_text(report->assertion, assertion);
        __threadfence_system();
        *(volatile unsigned *)&report->state = GPUSHIM__REPORT_WRITTEN;
        __threadfence_system();
    } else { /* a trap now would cut the report short, so wait a second or so for the writer's */
        for (long long began = clock64(); clock64() - began < 1LL << 31;)
            continue;
    }
    for (;;)
        __trap();
}

#define GPUSHIM__FAIL(cause, text) gpushim__fail_on_gpu<cause>(__func__, __FILE__, __LINE__, text)
#define GPUSHIM__ASSERT_FAIL(text) GPUSHIM__FAIL(GPUSHIM__ASSERTED, text)
#define gpushim_trap() GPUSHIM__FAIL(GPUSHIM__TRAPPED, "")

#ifdef __CUDACC_RTC__ /* it has assert() built in, and no <assert.h> */
#undef assert
#define assert(...) gpushim_assert(__VA_ARGS__)
#elif defined(__CUDA_ARCH__)
/* glibc's assert() calls __assert_fail, whether <assert.h> comes before this header or after. This
 * pass only parses host functions, but they must still be allowed to make the call. */
template <class GpushimLine>
static __host__ __device__ __forceinline__ void
gpushim__assert_fail(const char *function, const char *file, GpushimLine line,
                     const char *assertion)
{
    gpushim__fail_on_gpu<GPUSHIM__ASSERTED>(function, file, (unsigned)line, assertion);
}

#define __assert_fail(text, file, line, function) gpushim__assert_fail(__func__, file, line, text)
#endif

#endif
