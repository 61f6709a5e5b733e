/* A strict stand-in for libcuda.so.1, for tests only. This header is how a test steers it.
 *
 * Wherever CUDA allows a driver several behaviours, it takes the least forgiving. Queued work runs
 * only when something waits for it or queries it, the host cannot touch device memory, new
 * memory holds rubbish, and a fault outlives its context. What a real driver might let pass but
 * does not promise is a violation: the call fails, and a line starting with "stand-in:" goes to
 * standard error.
 *
 * Kernels really run. The stand-in takes their parameter sizes from the image's PTX, as a driver
 * does, and gives the bytes so copied to the same kernel on the emulator. For that it must come
 * before libgpushim in the link, or be in LD_PRELOAD. An entry with no such kernel does nothing.
 *
 * A program that does not know of the stand-in is steered by two variables. With STANDIN_EAGER set,
 * work starts as soon as it is queued. With STANDIN_SMALL, the card holds no more blocks than the
 * emulator does, so that a cooperative launch can fill it. */
#ifndef STANDIN_H
#define STANDIN_H

#include <stdbool.h>
#include <stddef.h>

#define STANDIN_API __attribute__((visibility("default")))

/* Read and write it only while no other thread is in the driver. */
extern STANDIN_API struct standin {
    /* The machine. It starts as two H100s under a CUDA 13.0 driver. */
    int version, device_count, architecture;
    int multiprocessors, most_shared; /* the second is what a block may opt in to */
    int most_blocks;                  /* on one multiprocessor */
    bool eager;
    size_t memory_bytes;
    int most_threads;         /* in a block of any kernel */
    const char *cubin_source; /* the PTX that cubins were made from, or NULL */
    const char *hidden;       /* the symbols that dlsym does not find, each between spaces */

    /* Fail the `countdown`th call from now: of those named `call`, or of all if that is NULL. */
    struct standin_failure {
        const char *call;
        unsigned countdown, result;
    } fail;

    /* What has happened. */
    const char *failed_call;
    unsigned calls, loads, launches, violations;
    unsigned graph_launches; /* whose kernels are not among `launches` */
    char entry[128];         /* of the latest launch */
    unsigned cubins;         /* loaded; without `cubin_source` they have no functions */
    char violation[256];     /* the first */
    int retains;             /* not yet released */
    int modules;             /* not yet unloaded */
    unsigned leaks;          /* all that is left to a context's last release */
} standin;

/* The depth of this thread's stack of contexts. */
STANDIN_API int standin_depth(void);

/* Whether this thread is in the stand-in, which cannot bear a failed allocation. */
STANDIN_API bool standin_is_at_work(void);

/* Forget every context, fault and leak, as a new process would. */
STANDIN_API void standin_reboot(void);

/* From now on every call gives CUDA_ERROR_DEINITIALIZED, as after the driver's exit handler. */
STANDIN_API void standin_shut_down(void);

#endif
