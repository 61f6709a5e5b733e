/* What the kernel header and the library know of each other. Not part of the API.
 *
 * This is compiled into users' programs, and must match the library exactly. Any change here, or in
 * code.h, check.h, observed.h or ops.h, needs a new GPUSHIM__ABI in the next release.
 *
 * A `site` is the text "FILE:LINE". */
#ifndef GPUSHIM_DETAIL_ABI_H
#define GPUSHIM_DETAIL_ABI_H

#include "../../gpushim.h"
#include "ops.h"
#include "types.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GPUSHIM__ABI 7

/* ---- What a running kernel sees -------------------------------------------------------------- */

/* Users read `idx`, `dim`, `grid` and `block` in a debugger, so those have ordinary names. */
struct gpushim__block {
    gpushim_dim3 idx, dim, grid;
    unsigned __mutex_atomics; /* if set, every atomic must go through the library */
    void *__static_shared;
    void *__dynamic_shared;
    size_t __dynamic_bytes;
    const void *__constants; /* this device's, of the kernel's file */
    unsigned __run;          /* see GPUSHIM__RUN_OF_BLOCKS in code.h */
    int __device;            /* its index */
};

struct gpushim__thread {
    gpushim_dim3 idx;
    const struct gpushim__block *block;
};

/* The GPU thread that this pthread is running. Outside kernels, the one thread of a 1 x 1 grid. */
GPUSHIM__API extern __thread const struct gpushim__thread *gpushim__self
    __attribute__((__tls_model__("initial-exec")));

/* ---- What the library sees of a kernel ------------------------------------------------------- */

/* Runs thread `first`, or the gang or blocks that start with it. args[i] points to argument i. */
typedef void gpushim__entry(void *const *__args, const struct gpushim__thread *__first);

struct gpushim__param {
    uint32_t __size, __align;
    const char *__type, *__name; /* as spelled in the source */
    uint32_t __is_pass;          /* it is a gpushim_pass */
};

/* A GPUSHIM_CONSTANT. Its CUDA variable is its name, after "gpushim_constant_". */
struct gpushim__constant {
    const char *__name;
    size_t __size, __offset; /* in the file's constants */
    struct gpushim__constant *__next;
};

/* One per translation unit. Each constant's constructor gives it its place here. */
struct gpushim__file {
    struct gpushim__constant *__constants;
    size_t __constant_bytes; /* with padding, from a start that is aligned to 256 */
};

/* A gpushim_kernel * points to one of these. */
struct gpushim__kernel {
    uint32_t __abi; /* GPUSHIM__ABI. It stays first, so that any library can refuse any kernel */
    uint32_t __param_count;
    const char *__name; /* its CUDA entry is this, after "gpushim_kernel_" */
    const struct gpushim__param *__params;
    gpushim__entry *__entry;            /* for the thread engine; NULL if it has only GPU code */
    const struct gpushim__code *__code; /* in code.h; NULL without gpushim-cc */
    void *__record;                     /* the library's; starts as NULL */
    const struct gpushim__file *__file; /* NULL if it has only GPU code */
    const char *__gpu_entry;            /* if not NULL, its CUDA entry's name */
    uint32_t __max_threads;             /* of a block, from its launch bounds; or 0 */
};

/* ---- Calls from the host code of a kernel ---------------------------------------------------- */

GPUSHIM__API void gpushim__register(struct gpushim__kernel *__kernel);
GPUSHIM__API void gpushim__unregister(struct gpushim__kernel *__kernel);
GPUSHIM__API gpushim_status gpushim__enqueue(struct gpushim__kernel *__kernel,
                                             gpushim_stream *__stream,
                                             const gpushim_config *__config,
                                             const void *const *__args);

/* ---- Calls from a running kernel ------------------------------------------------------------- */

/* One per GPUSHIM_SHARED in the source. Its address tells the arrays apart, so it is never const: a
 * compiler may merge constants that are equal. */
struct gpushim__shared_array {
    size_t __size, __align;
    const char *__site;
};

/* Every thread makes these calls, so even the PLT's jump shows. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define GPUSHIM__HOT_CALL GPUSHIM__API __attribute__((__noplt__))
#else
#define GPUSHIM__HOT_CALL GPUSHIM__API
#endif

GPUSHIM__HOT_CALL void *gpushim__shared(const struct gpushim__shared_array *__array);
GPUSHIM__HOT_CALL void gpushim__barrier(const char *__site);

GPUSHIM__API void gpushim__fence(void);
GPUSHIM__API void gpushim__yield(void);
GPUSHIM__API uint64_t gpushim__clock(void); /* in nanoseconds; it never goes back */

/* A barrier that adds up what each unit brings, and gives all of them the sum. */
GPUSHIM__API uint32_t gpushim__counting_barrier(const char *__site, uint32_t __count);

/* `complete` is 0 if some of the caller's gang have not come with it. */
GPUSHIM__API void gpushim__grid_barrier(const char *__site, int __complete);

/* Fault in the thread of this rank, whose `bytes` at `offset` leave the dynamic shared memory. */
GPUSHIM__API void gpushim__shared_overrun(const char *__site, size_t __offset, size_t __bytes,
                                          unsigned __rank);

/* A thread's part in a WARP_OP. `operands` are those after the mask. They and the results are bits,
 * extended with zeros, in two arrays that do not overlap. */
GPUSHIM__API void gpushim__warp(enum gpushim__op __op, uint32_t __mask, const uint64_t *__operands,
                                uint64_t *__results, const char *__site);

/* A convergence point. It holds the caller until no lane of its warp is running. Then the held
 * lanes with the least position go on together, and it returns their mask. Positions rise in the
 * order in which vector code would run them: a loop's are consecutive, with its back edge last. */
GPUSHIM__HOT_CALL uint32_t gpushim__converge(uint32_t __position);

/* Values travel as their bits. `expected` is for GPUSHIM__CAS alone. */
GPUSHIM__API uint32_t gpushim__atomic32(volatile void *__word, enum gpushim__atomic_op __op,
                                        enum gpushim__number __number, uint32_t __value,
                                        uint32_t __expected);
GPUSHIM__API uint64_t gpushim__atomic64(volatile void *__word, enum gpushim__atomic_op __op,
                                        enum gpushim__number __number, uint64_t __value,
                                        uint64_t __expected);

/* Fault in the thread of this linear rank. `assertion` is NULL for a trap.
 * It returns only if no kernel is running. */
GPUSHIM__API void gpushim__trap(const char *__file, unsigned __line, const char *__assertion,
                                unsigned __rank);

#ifdef __cplusplus
}
#endif

#endif
