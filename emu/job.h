/* A launch as the emulator runs it. */
#ifndef GPUSHIM_EMU_JOB_H
#define GPUSHIM_EMU_JOB_H

#include "lib/backend.h"
#include "rng.h"

struct gpushim__block_context;

/* The most dynamic shared memory that a block can opt in to, which is an H100's; and how many
 * blocks each worker is said to hold at once. */
enum { GPUSHIM__MOST_DYNAMIC_SHARED = 227 * 1024, GPUSHIM__RESIDENT_PER_WORKER = 4 };

/* The workers that a seeded device claims, so that launches sized by them are alike anywhere. */
enum { GPUSHIM__SEEDED_WORKERS = 4 };

/* How a block is cut into units, each of which is one call of `entry`. A unit is a thread, a gang
 * of threads in warp code, or all of one or more blocks in warp code that needs no fibers. */
struct gpushim__plan {
    gpushim__entry *entry;
    unsigned units;
    unsigned lanes;     /* threads in a full gang, or 1 */
    unsigned skipped;   /* units before the first that runs, for gpushim__run_as; */
    gpushim_dim3 first; /* and that one's thread */
    bool warp_code;
    bool flat;          /* a gang runs on from the end of one row into the next */
    bool in_runs;       /* a unit is a run of blocks */
    bool shared_fits;   /* the device compiler has added up its arrays, and lib/ checked them */
    bool is_serial;     /* one pthread runs all of its blocks */
    size_t stack_bytes; /* of a unit */
    const struct gpushim__checked *checked; /* if `entry` is that code's; else NULL */
};

/* The places at which converge.c has found lanes waiting for others of their warp. It is a Bloom
 * filter, so it never fills up, and never forgets. */
struct gpushim__known_waits {
    _Atomic unsigned count;
    _Atomic unsigned splits; /* of a warp, by a loop that has points */
    _Atomic uint64_t filter[16];
};

/* grid_barrier.c's. */
struct gpushim__grid_barrier {
    pthread_mutex_t lock; /* guards these, of which waiting blocks read the last two without it */
    const char *site;     /* where those that have arrived wait */
    uint64_t arrived;
    _Atomic uint64_t passed; /* barriers */
    atomic_bool any_ended;
};

/* What the executors of one launch share once its blocks wait, under the graph's lock. */
struct gpushim__residency {
    struct gpushim__executor *returners; /* those that have put blocks back */
    unsigned extra;                      /* resident blocks, beyond one for each executor */

    /* Each executor votes once in a round that all of its blocks wait. A full vote lets each start
     * another block. The end of a block ends the round too. */
    unsigned round, votes, full_votes;

    /* How many executors have proved their blocks stuck, while memory had this hash. */
    uint64_t stuck_hash;
    unsigned stuck;
};

struct gpushim__job {
    struct gpushim__device *device;
    struct gpushim__node *node; /* NULL in gpushim__run_as */
    const char *name;
    struct gpushim__plan plan;
    struct gpushim__job *unobserved; /* for the blocks that an observer leaves out; or NULL */
    gpushim_dim3 grid, block;
    size_t shared_bytes, shared_limit;
    bool cooperative;
    void **args;
    const struct gpushim__param *params;
    uint32_t param_count;
    const struct gpushim__file *file; /* NULL in gpushim__run_as */
    const void *constants;            /* the device's copy of the file's */
    struct gpushim__work *work;       /* the checker's, or NULL */
    struct gpushim__work *left_out;   /* in its place, if GPUSHIM_KERNELS leaves the kernel out */
    struct gpushim__rng rng;          /* under a seed, from the sequencer */

    /* The profiler's: its state for the kernel, or NULL; and the counts so far. */
    struct gpushim__profiled *profiled;
    struct gpushim__tally *tallies;

    /* These start as zeros, and change as it runs. The last two are cleared only if they can be
     * used, since each line that a launch touches passes from one CPU to another. */
    _Atomic uint64_t grid_id; /* PTX's %gridid, once a thread has read it */
    struct gpushim__residency residency;
    struct gpushim__known_waits known_waits;   /* of which the filter needs several units */
    struct gpushim__grid_barrier grid_barrier; /* if it is cooperative */
};

/* Items from 0 to `count`, which several threads take in rising order. */
struct gpushim__items {
    _Atomic uint64_t next;
    uint64_t count;
    unsigned most_at_once;
    unsigned takers; /* how many threads there may be */
};

struct gpushim__interval {
    uint64_t first, end;
};

/* Relaxed is enough for these two: the graph's lock orders the work itself. */
static inline bool gpushim__take_some(struct gpushim__items *items, uint64_t most,
                                      struct gpushim__interval *taken)
{
    taken->first = atomic_fetch_add_explicit(&items->next, most, memory_order_relaxed);
    taken->end = taken->first + most < items->count ? taken->first + most : items->count;
    return taken->first < items->count;
}

/* Shares shrink towards the end, so that all finish together. */
static inline bool gpushim__take(struct gpushim__items *items, struct gpushim__interval *taken)
{
    uint64_t next = atomic_load_explicit(&items->next, memory_order_relaxed);
    if (next >= items->count)
        return false;
    uint64_t left = items->count - next, parts = 8 * (uint64_t)items->takers;
    uint64_t share = left < parts ? 1 : left / parts + 1;
    return gpushim__take_some(items, share < items->most_at_once ? share : items->most_at_once,
                              taken);
}

/* call_as.c: the back end's `call_as`. */
gpushim_status gpushim__run_as(struct gpushim__device *device, const struct gpushim__launch *launch,
                               const struct gpushim__file *file, gpushim_dim3 block,
                               gpushim_dim3 thread, void (*function)(void *), void *user);

#endif
