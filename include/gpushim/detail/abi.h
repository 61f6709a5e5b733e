/* What compiled kernels and the library know of each other. Not part of the API, but part of the
 * ABI, since the kernel header and gpushim-cc put it into users' programs. A struct may only gain
 * fields at its end, with a new GPUSHIM__ABI, and the library goes on reading every older version.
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

#define GPUSHIM__ABI 3

/* CUDA's limits, which hold on every back end. */
enum {
    GPUSHIM__WARP_SIZE = 32,
    GPUSHIM__MAX_BLOCK_THREADS = 1024,
    GPUSHIM__MAX_SHARED_BYTES = 48 * 1024,   /* static plus dynamic, without opting in to more */
    GPUSHIM__MAX_CONSTANT_BYTES = 64 * 1024, /* of one file */
    GPUSHIM__MAX_STACK_BYTES = 512 * 1024,   /* of one thread */
    GPUSHIM__MAX_PARAM_BYTES = 32764
};

/* ---- What a running kernel sees -------------------------------------------------------------- */

/* The room at `static_shared`, which is more than the limit so that arrays can be padded. */
enum { GPUSHIM__STATIC_SHARED_ROOM = 64 * 1024, GPUSHIM__STATIC_SHARED_ALIGN = 1024 };

/* This much on either side of shared memory is the worker's own too, for a vector's idle lanes. */
enum { GPUSHIM__SHARED_MARGIN = 256 };

struct gpushim__block {
    gpushim_dim3 idx, dim, grid;
    unsigned mutex_atomics; /* if set, every atomic must go through the library */
    void *static_shared;
    void *dynamic_shared;
    size_t dynamic_bytes;
    const void *constants; /* this device's, of the kernel's file */
    unsigned run;          /* see GPUSHIM__RUN_OF_BLOCKS */
};

struct gpushim__thread {
    gpushim_dim3 idx;
    const struct gpushim__block *block;
};

/* The GPU thread that this pthread is running. Outside kernels, the one thread of a 1 x 1 grid. */
GPUSHIM__API extern __thread const struct gpushim__thread *gpushim__self
    __attribute__((tls_model("initial-exec")));

/* ---- What the library sees of a kernel ------------------------------------------------------- */

/* Runs thread `first`, or the gang or blocks that start with it. args[i] points to argument i. */
typedef void gpushim__entry(void *const *args, const struct gpushim__thread *first);

/* Warp code runs a gang of `lanes` threads at once. These are the ways to cut a block up. */
enum gpushim__layout {
    GPUSHIM__WHOLE_ROWS,   /* along x, for blocks whose width is a multiple of `lanes` */
    GPUSHIM__RAGGED_ROWS,  /* along x, for any block: a row's last gang may have idle lanes */
    GPUSHIM__FLAT,         /* by linear rank, for any block, as CUDA forms warps */
    GPUSHIM__ACROSS_BLOCKS /* along x, from one block into the next, for any block */
};

/* What one call of warp code runs. */
enum gpushim__reach {
    GPUSHIM__ONE_GANG, /* on a fiber, from which it calls gpushim__barrier */
    GPUSHIM__ONE_BLOCK,
    GPUSHIM__RUN_OF_BLOCKS /* `run` of them along x; it keeps the block's idx.x up to date */
};

struct gpushim__warp_code {
    gpushim__entry *entry;
    uint32_t lanes;
    uint32_t layout;      /* enum gpushim__layout */
    uint32_t reach;       /* enum gpushim__reach */
    uint32_t stack_bytes; /* of its own frames */
};

/* What warp code needs beyond what the rest of the program does. */
enum gpushim__cpu { GPUSHIM__CPU_ANY, GPUSHIM__CPU_X86_64_V3 };

/* Options that mean a kernel's `entry` is to run, unless the warp engine is asked for. */
enum gpushim__debug_build {
    GPUSHIM__NOT_DEBUG,
    GPUSHIM__BY_G,
    GPUSHIM__BY_O0,
    GPUSHIM__BY_SANITIZE
};

/* What gpushim-cc adds to a kernel. */
struct gpushim__code {
    uint32_t stack_bytes;         /* of the frames under `entry` in the kernel's descriptor */
    uint32_t static_shared_bytes; /* 0 if none or not known */
    uint32_t cpu;                 /* enum gpushim__cpu */
    uint32_t warp_count;
    const struct gpushim__warp_code *warp; /* best first */
    const char *no_warp_reason;            /* why some or all shapes have none, or NULL */
    const void *image; /* a fat binary, the same one for all kernels of a file; or NULL */

    /* From GPUSHIM__ABI 2: */
    uint32_t for_debugger;                  /* enum gpushim__debug_build */
    const struct gpushim__checked *checked; /* in check.h; or NULL */

    /* From GPUSHIM__ABI 3, for each of `warp`: the same for x86-64-v4, in as much stack; or NULL.
     */
    gpushim__entry *const *twins;
};

struct gpushim__param {
    uint32_t size, align;
    const char *type, *name; /* as spelled in the source */
    uint32_t is_pass;        /* it is a gpushim_pass */
};

/* A GPUSHIM_CONSTANT. Its CUDA variable is its name, after "gpushim_constant_". */
struct gpushim__constant {
    const char *name;
    size_t size, offset; /* in the file's constants */
    struct gpushim__constant *next;
};

/* One per translation unit. Each constant's constructor gives it its place here. */
struct gpushim__file {
    struct gpushim__constant *constants;
    size_t constant_bytes; /* with padding, from a start that is aligned to 256 */
};

/* A gpushim_kernel * points to one of these. */
struct gpushim__kernel {
    uint32_t abi; /* GPUSHIM__ABI, which also covers the structs that this one points to */
    uint32_t param_count;
    const char *name; /* its CUDA entry is this, after "gpushim_kernel_" */
    const struct gpushim__param *params;
    gpushim__entry *entry;            /* for the thread engine; NULL if it has only GPU code */
    const struct gpushim__code *code; /* NULL without gpushim-cc */
    void *record;                     /* the library's; starts as NULL */
    const struct gpushim__file *file; /* NULL if it has only GPU code */
    const char *gpu_entry;            /* if not NULL, its CUDA entry's name */
    uint32_t max_threads;             /* of a block, from its launch bounds; or 0 */
};

/* ---- Calls from the host code of a kernel ---------------------------------------------------- */

GPUSHIM__API void gpushim__register(struct gpushim__kernel *kernel);
GPUSHIM__API void gpushim__unregister(struct gpushim__kernel *kernel);
GPUSHIM__API gpushim_status gpushim__enqueue(struct gpushim__kernel *kernel, gpushim_stream *stream,
                                             const gpushim_config *config, size_t config_size,
                                             const void *const *args);

/* ---- Calls from a running kernel ------------------------------------------------------------- */

/* One per GPUSHIM_SHARED in the source. Its address tells the arrays apart, so it is never const: a
 * compiler may merge constants that are equal. */
struct gpushim__shared_array {
    size_t size, align;
    const char *site;
};

/* Every thread makes these calls, so even the PLT's jump shows. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define GPUSHIM__HOT_CALL GPUSHIM__API __attribute__((noplt))
#else
#define GPUSHIM__HOT_CALL GPUSHIM__API
#endif

GPUSHIM__HOT_CALL void *gpushim__shared(const struct gpushim__shared_array *array);
GPUSHIM__HOT_CALL void gpushim__barrier(const char *site);

GPUSHIM__API void gpushim__fence(void);
GPUSHIM__API void gpushim__yield(void);

/* A barrier that adds up what each unit brings, and gives all of them the sum. */
GPUSHIM__API uint32_t gpushim__counting_barrier(const char *site, uint32_t count);

/* `complete` is 0 if some of the caller's gang have not come with it. */
GPUSHIM__API void gpushim__grid_barrier(const char *site, int complete);

/* Warp code that runs whole blocks takes their gangs from one stop to the next in turn. A stop is a
 * barrier, or a pause that waits for nothing. This heads the memory in which it keeps them. A state
 * follows for each gang, as a uint16_t: 0 once it has returned, and else the number of its stop
 * times GPUSHIM__STOP, plus flags. */
struct gpushim__gangs {
    uint32_t count;
    uint32_t counting, counted; /* the sums of the counting barrier in hand, and of the last */
};

enum { GPUSHIM__MAY_GO_ON = 1, GPUSHIM__ALL_LANES = 2, GPUSHIM__STOP = 4 };

/* Memory for that, aligned to 64 and with margins as shared memory has, until the next call. */
GPUSHIM__API struct gpushim__gangs *gpushim__gang_memory(size_t bytes);

/* The number of a stop from which gangs may go on, or 0 if all have returned. If all that have not
 * are waiting, it lets them go, or faults if their `sites`, which go by number, differ. */
GPUSHIM__API unsigned gpushim__next_stop(struct gpushim__gangs *gangs, const char *const *sites);

/* For warp code, which knows a constant only by its name. */
GPUSHIM__API const void *gpushim__find_constant(const char *name);

/* Fault in the thread of this rank, whose `bytes` at `offset` leave the dynamic shared memory. */
GPUSHIM__API void gpushim__shared_overrun(const char *site, size_t offset, size_t bytes,
                                          unsigned rank);

/* `operand` and `width` are a shuffle's; `value` is a vote's predicate, or else bits. */
GPUSHIM__API uint64_t gpushim__warp(enum gpushim__warp_op op, uint32_t mask, uint64_t value,
                                    uint32_t operand, uint32_t width, const char *site);

/* Values travel as their bits. `expected` is for GPUSHIM__CAS alone. */
GPUSHIM__API uint32_t gpushim__atomic32(volatile void *word, enum gpushim__atomic_op op,
                                        enum gpushim__number number, uint32_t value,
                                        uint32_t expected);
GPUSHIM__API uint64_t gpushim__atomic64(volatile void *word, enum gpushim__atomic_op op,
                                        enum gpushim__number number, uint64_t value,
                                        uint64_t expected);

/* Fault in the thread of this linear rank. `assertion` is NULL for a trap.
 * It returns only if no kernel is running. */
GPUSHIM__API void gpushim__trap(const char *file, unsigned line, const char *assertion,
                                unsigned rank);

/* Warp code's fault: lanes `waiting` went on from `site` as if lanes `late` had returned, and those
 * have now come to `late_site`. Lane 0 is the thread of linear rank `first`. */
GPUSHIM__API void gpushim__lanes_stuck(unsigned first, uint32_t waiting, const char *site,
                                       uint32_t late, const char *late_site);

/* Warp code's fault: `lanes` came to a warp operation with a mask that leaves them out. */
GPUSHIM__API void gpushim__lanes_unnamed(unsigned first, uint32_t lanes, const char *site);

#ifdef __cplusplus
}
#endif

#endif
