/* What only gpushim-cc's generated code and the library know of each other. GPUSHIM__ABI covers it.
 * No user's file includes this, so its names are ordinary ones. */
#ifndef GPUSHIM_DETAIL_CODE_H
#define GPUSHIM_DETAIL_CODE_H

#include "abi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* CUDA's limits, which hold on every back end. */
enum {
    GPUSHIM__WARP_SIZE = 32,
    GPUSHIM__MAX_BLOCK_THREADS = 1024,
    GPUSHIM__MAX_SHARED_BYTES = 48 * 1024,   /* static plus dynamic, without opting in to more */
    GPUSHIM__MAX_CONSTANT_BYTES = 64 * 1024, /* of one file */
    GPUSHIM__MAX_STACK_BYTES = 512 * 1024,   /* of one thread */
    GPUSHIM__MAX_PARAM_BYTES = 32764
};

enum { GPUSHIM__MAX_DEVICES = 64 }; /* emulated ones */

/* The room at `__static_shared`, which is more than the limit so that arrays can be padded. */
enum { GPUSHIM__STATIC_SHARED_ROOM = 64 * 1024, GPUSHIM__STATIC_SHARED_ALIGN = 1024 };

/* This much on either side of shared memory is the worker's own too, for a vector's idle lanes. */
enum { GPUSHIM__SHARED_MARGIN = 256 };

/* ---- What gpushim-cc makes of a kernel ------------------------------------------------------- */

/* Warp code runs a gang of `lanes` threads at once. These are the ways to cut a block up. */
enum gpushim__layout {
    GPUSHIM__WHOLE_ROWS,   /* along x, for blocks whose width is a multiple of `lanes` */
    GPUSHIM__RAGGED_ROWS,  /* along x, for any block: a row's last gang may have idle lanes */
    GPUSHIM__FLAT,         /* by linear rank, for any block, as CUDA forms warps */
    GPUSHIM__ACROSS_BLOCKS /* along x, from one block into the next, for any block */
};

/* What one call of warp code runs. */
enum gpushim__reach {
    GPUSHIM__ONE_GANG,      /* on a fiber, from which it calls gpushim__barrier */
    GPUSHIM__RUN_OF_BLOCKS, /* `__run` of them along x; it keeps the block's idx.x up to date */
    GPUSHIM__ONE_BLOCK_AT_A_TIME /* since it calls gpushim__yield, and may wait for the next */
};

/* What warp code needs beyond what the rest of the program does. */
enum gpushim__cpu { GPUSHIM__CPU_ANY, GPUSHIM__CPU_X86_64_V3, GPUSHIM__CPU_X86_64_V4 };

struct gpushim__warp_code {
    gpushim__entry *entry;
    uint32_t lanes;
    uint32_t layout;      /* enum gpushim__layout */
    uint32_t reach;       /* enum gpushim__reach */
    uint32_t cpu;         /* enum gpushim__cpu */
    uint32_t stack_bytes; /* of its own frames */
};

/* Options that mean the thread engine is to run a kernel, unless the warp engine is asked for. */
enum gpushim__debug_build {
    GPUSHIM__NOT_DEBUG,
    GPUSHIM__BY_G,
    GPUSHIM__BY_O0,
    GPUSHIM__BY_SANITIZE
};

/* What gpushim-cc adds to a kernel. */
struct gpushim__code {
    gpushim__entry
        *scalar; /* for the thread engine; NULL if the descriptor's `__entry` is to run */
    uint32_t
        stack_bytes; /* of the frames under `scalar`; the most, if it or the GPU code recurses */
    uint32_t static_shared_bytes; /* 0 if none or not known */
    uint32_t warp_count;
    const struct gpushim__warp_code *warp; /* best first */
    const char *no_warp_reason;            /* why some or all shapes have none, or NULL */
    const void *image;     /* a fat binary, the same one for all kernels of a file; or NULL */
    uint32_t for_debugger; /* enum gpushim__debug_build */
    const struct gpushim__checked *checked; /* in check.h; or NULL */
    uint32_t checked_stack_bytes;
    const struct gpushim__carried *carried; /* in observed.h; or NULL */
    const char *id;                         /* of the kernel in that module */
};

/* ---- Calls from any generated code ----------------------------------------------------------- */

/* Whether scalar code for any x86-64 may use that instruction. */
GPUSHIM__API extern unsigned char gpushim__has_fma;

/* As gpushim__atomic32, on integers of 1 and 2 bytes. The operands' other bits are ignored, and the
 * result's are zeros. */
GPUSHIM__API uint32_t gpushim__atomic8(volatile void *word, enum gpushim__atomic_op op,
                                       enum gpushim__number number, uint32_t value,
                                       uint32_t expected);
GPUSHIM__API uint32_t gpushim__atomic16(volatile void *word, enum gpushim__atomic_op op,
                                        enum gpushim__number number, uint32_t value,
                                        uint32_t expected);

/* ---- Calls from scalar and checked code ------------------------------------------------------ */

/* On the position of a back edge: this loop is no wait, however long it runs. */
enum { GPUSHIM__FINITE_LOOP = 1 << 30 };

/* Room on a caller's stack. Its fields are the library's. */
struct gpushim__open_call {
    const struct gpushim__open_call *outer; /* the call that this was made in, or NULL */
    uint32_t position;
    uint32_t depth; /* how many there are from `outer` on */
};

/* Around each call that may reach gpushim__converge. A lane's place is the positions of its open
 * calls and then of its point, and places are compared lexicographically. */
GPUSHIM__API void gpushim__enter_call(struct gpushim__open_call *call, uint32_t position);
GPUSHIM__API void gpushim__leave_call(void);

/* ---- Calls from warp code -------------------------------------------------------------------- */

/* Warp code that runs whole blocks takes their gangs from one stop to the next in turn. A stop is a
 * barrier, or a pause that waits for nothing. This heads the memory in which it keeps them. A state
 * follows for each gang, as a uint16_t: 0 once it has returned, and else the number of its stop
 * times GPUSHIM__STOP, plus flags. */
struct gpushim__gangs {
    uint32_t count;
    uint32_t counting, counted; /* the sums of the counting barrier in hand, and of the last */
    uint32_t held;              /* how many have a flag that holds them; starts as 0 */
    uint32_t last_stop;         /* that gpushim__next_stop gave; starts as 0 */
};

enum {
    GPUSHIM__ALL_LANES = 1,
    GPUSHIM__HELD_AT_BARRIER = 2, /* until all others have come to one, or returned */
    GPUSHIM__HELD_FOR_TURN = 4,   /* until its stop is picked */
    GPUSHIM__STOP = 8
};

/* Memory for that, aligned to 64 and with margins as shared memory has, until the next call. */
GPUSHIM__API struct gpushim__gangs *gpushim__gang_memory(size_t bytes);

/* For when gangs have stopped in different places, or some are held. Gives the number of a stop
 * from which gangs are to go on, and holds all other gangs; or 0 if all have returned. `sites` go
 * by number, and are NULL for pauses. Faults if the gangs of one warp wait at different sites. */
GPUSHIM__API unsigned gpushim__next_stop(struct gpushim__gangs *gangs, const char *const *sites);

/* A WARP_OP that has no vector form. The `active` lanes that have the same mask do it together, and
 * wait for no others. One that its own mask leaves out does it alone. The arrays are masks[32],
 * operands[32][operand_count] and results[32][result_count], with values as for gpushim__warp. */
GPUSHIM__API void gpushim__whole_warp(enum gpushim__op op, uint32_t active, const uint32_t *masks,
                                      const uint64_t *operands, unsigned operand_count,
                                      uint64_t *results, unsigned result_count);

/* A load or a store of `size` bytes, which is 1, 2, 4 or 8, for each of `lanes`, of which there is
 * at least one. Lane k's value is values[k]. `places` has a pointer for each lane if `scale` is 0.
 * Otherwise it has an int32_t offset for each, and lane k's address is base + scale * offsets[k].
 */
typedef void gpushim__lane_mover(uint32_t lanes, uint32_t size, void *values, const void *places,
                                 char *base, int64_t scale);
GPUSHIM__API gpushim__lane_mover gpushim__load_lanes, gpushim__store_lanes;

/* The combiner keeps a block context's pending updates of global memory: see emu/combining.c. An
 * entry's key is its word's address with the kind of update mixed into the bits that chose it. */
enum { GPUSHIM__COMBINER_ENTRIES = 1 << 16, GPUSHIM__COMBINER_SPANS = 4 };
#define GPUSHIM__COMBINER_INDEX(address) ((uint32_t)((address) / 4 % GPUSHIM__COMBINER_ENTRIES))
#define GPUSHIM__COMBINER_KEY(address, kind) ((uint64_t)(address) ^ 4 * (uint64_t)(kind))
#define GPUSHIM__KIND(op, number, bytes) ((unsigned)(bytes) << 6 | (unsigned)(number) << 4 | (op))
#define GPUSHIM__KIND_OP(kind) ((enum gpushim__atomic_op)((kind) & 15))
#define GPUSHIM__KIND_NUMBER(kind) ((enum gpushim__number)((kind) >> 4 & 3))
#define GPUSHIM__KIND_BYTES(kind) ((kind) >> 6)

struct gpushim__pending {
    uint64_t key;
    union {
        uint32_t value32;
        uint64_t value64;
        struct {
            uint32_t next, end; /* in bytes from GPUSHIM__COMBINER_QUEUES; equal if it is full */
        } queue;                /* of the terms of a real sum */
    } as;
};

struct gpushim__span {
    uintptr_t first, end;
};

/* Its entries follow it, and then the queues. */
struct gpushim__combiner {
    uint64_t updates; /* warp code counts its hits and misses in this */
    uint64_t is_open; /* otherwise nothing is pending, and atomics are to be made at once */
    struct gpushim__span spans[GPUSHIM__COMBINER_SPANS]; /* which cover the pending words */
};

#define GPUSHIM__COMBINER_QUEUES                                                                   \
    (sizeof(struct gpushim__combiner) + GPUSHIM__COMBINER_ENTRIES * sizeof(struct gpushim__pending))

GPUSHIM__API struct gpushim__combiner *gpushim__get_combiner(void);
GPUSHIM__API void gpushim__combiner_miss(struct gpushim__combiner *combiner, void *word,
                                         uint32_t kind, uint32_t span, uint64_t value);
GPUSHIM__API void gpushim__close_combiner(struct gpushim__combiner *combiner);

/* A window holds GPUSHIM__WINDOW consecutive elements for each lane, with element j of lane k at
 * index j * lanes + k. One of 1 or 2 bytes takes 4 there. In memory it is at starts[k] + j * size,
 * and it is moved if bit j of elements[k] is set. Filling may also change the other elements of a
 * lane that has any. Its direction only says what to prefetch. */
enum { GPUSHIM__WINDOW = 32 };
enum gpushim__window_move { GPUSHIM__FILL_UPWARDS, GPUSHIM__FILL_DOWNWARDS, GPUSHIM__FLUSH };
typedef void gpushim__window_mover(enum gpushim__window_move kind, uint32_t lanes, uint32_t size,
                                   void *window, char *const *starts, const uint32_t *elements);
GPUSHIM__API gpushim__window_mover gpushim__move_window, gpushim__move_window_avx2,
    gpushim__move_window_avx512;

/* For warp code, which knows a constant only by its name. */
GPUSHIM__API const void *gpushim__find_constant(const char *name);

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
