/* A block context: the fibers and shared memory that one block at a time needs. A block stays on
 * one pthread from its start to its end, so nothing here needs a lock. */
#ifndef GPUSHIM_EMU_BLOCK_H
#define GPUSHIM_EMU_BLOCK_H

#include "converge.h"
#include "job.h"
#include "references.h"
#include "stack.h"
#include "switch.h"

enum { GPUSHIM__MAX_WARPS = GPUSHIM__MAX_BLOCK_THREADS / GPUSHIM__WARP_SIZE };

/* A thread's part in a warp operation. It lives on the thread's stack. */
struct gpushim__warp_call {
    struct gpushim__fiber *fiber;
    enum gpushim__op op;
    uint32_t mask;
};

/* A fiber runs one unit after another, and is suspended when its unit has to wait. */
struct gpushim__fiber {
    _Alignas(64) struct gpushim__thread thread; /* its unit's first; gpushim__self points here */
    struct gpushim__block_context *context;

    struct gpushim__fiber *next; /* in the one queue that it is in */
    const char *site;            /* where it last had to wait */
    unsigned unit;
    _Alignas(64) struct gpushim__registers registers; /* while it is suspended */
};

struct gpushim__fiber_queue {
    struct gpushim__fiber *first, **end;
};

/* The thread engine's view of 32 threads. */
struct gpushim__warp_state {
    uint32_t waiting; /* lanes that are in `calls` and `values` */
    struct gpushim__warp_call *calls[GPUSHIM__WARP_SIZE];
    struct gpushim__lane_values values[GPUSHIM__WARP_SIZE];
};

struct gpushim__placed_array {
    const struct gpushim__shared_array *array;
    void *memory;
};

/* Why a block has stopped running, or under a seed a launch. */
enum gpushim__halt {
    GPUSHIM__ENDED,    /* or it has faulted */
    GPUSHIM__GOT_ON,   /* a launch has finished one of its blocks */
    GPUSHIM__GAVE_WAY, /* it may be waiting for another */
    GPUSHIM__STALLED   /* it is known to be, and so are all resident blocks of its launch */
};

/* What a block has done since it was last resumed, from which its executor guesses if it waits. */
struct gpushim__slice_tally {
    unsigned yields;     /* where one that took long counts as several */
    bool changed_memory; /* by an atomic */
    bool read_clock;
    bool looped; /* it has gone round a loop that is known to be no wait */
    bool any_returned;
};

/* Under a seed, units start and go on in any order. */
struct gpushim__shuffled_units {
    struct gpushim__rng rng;
    struct gpushim__unit {
        unsigned number;
        gpushim_dim3 first;
    } units[GPUSHIM__MAX_BLOCK_THREADS]; /* from `started` on, those that have not */
    struct gpushim__fiber *ready[GPUSHIM__MAX_BLOCK_THREADS]; /* the queue is emptied into this */
    unsigned ready_count;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by use; the arrays dwarf it */
struct gpushim__block_context {
    /* The block in hand. */
    struct gpushim__block block;
    struct gpushim__fiber_queue ready, at_barrier;
    const char *line_site;                 /* see gpushim__leave_line */
    unsigned live;                         /* units that have not returned, started or not */
    unsigned arrived;                      /* those in `at_barrier` */
    bool sites_differ;                     /* their sites are not all one pointer */
    bool for_grid;                         /* they are at a grid barrier */
    bool converges;                        /* one has come to a point since the last barrier */
    uint32_t counting, counted;            /* the sums of the barrier in hand, and of the last */
    unsigned started;                      /* units start in order, */
    gpushim_dim3 upcoming;                 /* and this is the first thread of the next */
    uint32_t returned[GPUSHIM__MAX_WARPS]; /* a bit per unit */
    int patience;                          /* see gpushim__poll */
    unsigned yields;
    bool fenced;              /* a thread has passed a fence; only for ThreadSanitizer */
    bool tells_tools;         /* of each switch, as ASan, TSan or Valgrind is there */
    struct gpushim__rng *rng; /* under a seed; else NULL */

    /* Its slice, from one gpushim__run_slice to its return. */
    int slice; /* how many more yields it may make before it gives way */
    struct gpushim__slice_tally tally;
    enum gpushim__halt halt;
    struct gpushim__fiber *paused; /* the one that gave way; or NULL before the first slice */
    struct gpushim__registers resumer;
    struct gpushim__known_stack resumer_stack;

    /* The job in hand. */
    struct gpushim__job *job;
    struct gpushim__items *source; /* of more blocks; or NULL */
    struct gpushim__interval hand; /* the blocks that it has taken, and that have yet to start */
    unsigned past_run;             /* the x of the block after those that are running */
    const struct gpushim__executor *executor; /* once that has resident blocks */
    struct gpushim__resident *observed;       /* the checker's, until the block ends; or NULL */
    struct gpushim__tally *counts;            /* the profiler's, during a slice */

    /* The job's GPUSHIM_SHARED arrays, on the thread engine. */
    struct gpushim__placed_array *arrays;
    size_t array_count, array_capacity;
    size_t static_bytes, static_padded;

    struct gpushim__block_context *next_spare; /* the pool's */
    char *shared;                              /* static, then dynamic */
    char *gang_map;                            /* gangs.c's */
    size_t gang_map_bytes, gang_bytes;         /* the second are in use */
    struct gpushim__whole_combiner *combiner;  /* combining.c's; or NULL */
    struct gpushim__warp_journals *journals;   /* journals.c's, for each warp; or NULL */
    size_t stack_bytes;
    unsigned stack_count, fiber_count;
    struct gpushim__fiber *idle; /* a stack of those that have no unit */
    struct gpushim__fiber fibers[GPUSHIM__MAX_BLOCK_THREADS];
    struct gpushim__stack stacks[GPUSHIM__MAX_BLOCK_THREADS];
    struct gpushim__warp_state warps[GPUSHIM__MAX_WARPS];
    struct gpushim__convergence convergence[GPUSHIM__MAX_WARPS];
    struct gpushim__progress progress[GPUSHIM__MAX_BLOCK_THREADS];
    struct gpushim__shuffled_units shuffled;
};

enum { GPUSHIM__SHARED_ROOM = GPUSHIM__STATIC_SHARED_ROOM + GPUSHIM__MOST_DYNAMIC_SHARED };

/* The running fiber. Outside kernels, one whose `context` is NULL. */
static inline struct gpushim__fiber *gpushim__running(void)
{
    return (struct gpushim__fiber *)gpushim__self;
}

static inline void gpushim__push(struct gpushim__fiber_queue *queue, struct gpushim__fiber *fiber)
{
    fiber->next = NULL;
    *queue->end = fiber;
    queue->end = &fiber->next;
}

static inline struct gpushim__fiber *gpushim__pop(struct gpushim__fiber_queue *queue)
{
    struct gpushim__fiber *fiber = queue->first;
    queue->first = fiber->next;
    if (!queue->first)
        queue->end = &queue->first;
    return fiber;
}

/* The first thread of the unit after the one that starts at `idx`. */
static inline gpushim_dim3 gpushim__following(gpushim_dim3 idx, const struct gpushim__job *job)
{
    idx.x += job->plan.lanes;
    while (idx.x >= job->block.x) {
        idx.x = job->plan.flat ? idx.x - job->block.x : 0;
        if (++idx.y == job->block.y) {
            idx.y = 0;
            idx.z++;
        }
    }
    return idx;
}

/* Those that have not returned, started or not. */
static inline uint32_t gpushim__live_lanes(const struct gpushim__block_context *context,
                                           unsigned warp)
{
    unsigned from_here = context->job->plan.units - warp * GPUSHIM__WARP_SIZE;
    uint32_t existing = from_here < GPUSHIM__WARP_SIZE ? (1u << from_here) - 1 : UINT32_MAX;
    if (context->job->plan.skipped) /* then only the last unit runs */
        return existing & ~(existing >> 1);
    return existing & ~context->returned[warp];
}

/* A thread that waits for another does so in a loop with an atomic or a fence, and so must give way
 * now and then. One that has changed nothing is likely to be waiting, and gives way sooner. */
enum { GPUSHIM__PATIENCE = 128 };

static inline void gpushim__poll(struct gpushim__block_context *context, bool changed_memory)
{
    if (!context)
        return;
    context->tally.changed_memory |= changed_memory;
    context->patience -= changed_memory ? 1 : 8;
    if (context->patience <= 0)
        gpushim__yield();
}

/* ---- block.c: for whoever runs blocks -------------------------------------------------------- */

extern const unsigned char *const gpushim__no_constants; /* zeros, for code outside a launch */

struct gpushim__block_context *gpushim__context_create(void);
void gpushim__context_destroy(struct gpushim__block_context *context);

/* For mapping stacks ahead of need. The first drops those that do not suit the plan. */
size_t gpushim__missing_stack_bytes(struct gpushim__block_context *context,
                                    const struct gpushim__plan *plan);
bool gpushim__map_stacks(struct gpushim__block_context *context, unsigned count);

/* Give it one block, with `rng` to seed its choices if that is not NULL. Or have it take blocks for
 * as long as there are any, which returns false if there are none. */
void gpushim__load_block(struct gpushim__block_context *context, struct gpushim__job *job,
                         uint64_t number, struct gpushim__rng *rng);
bool gpushim__load_blocks(struct gpushim__block_context *context, struct gpushim__job *job,
                          struct gpushim__items *blocks);

/* Have it end with the block that is running. Gives the others that it had taken. */
struct gpushim__interval gpushim__stop_taking(struct gpushim__block_context *context);

/* Run it for its `slice`. After a fault it ends, and is of no more use to its device. */
enum gpushim__halt gpushim__run_slice(struct gpushim__block_context *context);

/* ---- For the running block ------------------------------------------------------------------- */

/* block.c. The first gives false if no block is left, and the second NULL after a fault. */
bool gpushim__begin_block(struct gpushim__block_context *context);
struct gpushim__fiber *gpushim__idle_fiber(struct gpushim__block_context *context);

/* block.c: have gpushim__run_slice return. The first comes back with the next slice. */
void gpushim__give_way(struct gpushim__block_context *context, enum gpushim__halt why);
void gpushim__end_blocks(struct gpushim__fiber *self); /* comes back with the next job */
_Noreturn void gpushim__abandon(struct gpushim__block_context *context);

/* scheduler.c */
_Noreturn void gpushim__fiber_main(void *fiber);
void gpushim__suspend(struct gpushim__fiber *self);    /* until it is pushed on `ready` */
void gpushim__reschedule(struct gpushim__fiber *self); /* a yield that is no sign of a spin */

/* shared.c, under a seed or a tool: as a job begins, and as each block does. */
void gpushim__fence_off_shared(struct gpushim__block_context *context);
void gpushim__refresh_shared(struct gpushim__block_context *context);

static inline bool gpushim__is_poisoned(const struct gpushim__block_context *context)
{
    return atomic_load_explicit(&context->job->device->poisoned, memory_order_relaxed);
}

static inline struct gpushim__stack *gpushim__stack_of(const struct gpushim__fiber *fiber)
{
    return &fiber->context->stacks[fiber - fiber->context->fibers];
}

/* It tells the sanitizers and Valgrind nothing, so the context's `tells_tools` must be off. */
static inline void gpushim__switch_fibers(struct gpushim__fiber *self, struct gpushim__fiber *next)
{
    gpushim__self = &next->thread;
    gpushim__switch(&self->registers, &next->registers);
}

/* A barrier lets its units go in a line, and mostly they come to the next one in that order. While
 * they come to `line_site`, they stay linked as they were and only `arrived` is kept up, which
 * saves five stores. Anything else that a running unit does to the queues must call this
 * first. No line forms while `converges` is set, or under a seed or a tool. */
void gpushim__split_line(struct gpushim__fiber *self);

static inline void gpushim__leave_line(struct gpushim__fiber *self)
{
    if (self->context->line_site)
        gpushim__split_line(self);
}

/* If the first says so, the second is all that gpushim__barrier does. */
static inline bool gpushim__is_within_line(const struct gpushim__fiber *self, const char *site)
{
    return __builtin_expect(site == self->context->line_site && self->next, true);
}

static inline void gpushim__follow_line(struct gpushim__fiber *self)
{
    self->context->arrived++;
    gpushim__switch_fibers(self, self->next);
}

/* grid_barrier.c: all of the block is at a grid barrier. */
void gpushim__wait_for_grid(struct gpushim__block_context *context, const char *site);

/* grid_barrier.c: a block of a cooperative launch has ended. */
void gpushim__leave_grid(struct gpushim__job *job);

/* gangs.c */
void gpushim__drop_gang_memory(struct gpushim__block_context *context);

/* warp.c: a lane has returned, so others of its warp may have nobody left to wait for. */
void gpushim__recheck_warp(struct gpushim__block_context *context, unsigned warp);

/* warp.c, for the checker: the live lanes that `call` names and that have not made it; and letting
 * those that have go on without them. */
uint32_t gpushim__missing_lanes(const struct gpushim__block_context *context, unsigned warp,
                                const struct gpushim__warp_call *call);
void gpushim__force_warp(struct gpushim__block_context *context, unsigned warp,
                         const struct gpushim__warp_call *call);

/* fault.c: no unit can run. It returns only if the checker has made some ready. */
void gpushim__unstick(struct gpushim__block_context *context);

/* fault.c: poison the device, naming the kernel and the block, and abandon the job. */
_Noreturn void gpushim__fault(struct gpushim__block_context *context, const char *format, ...)
    GPUSHIM__PRINTF(2);
_Noreturn void gpushim__fault_stuck(struct gpushim__block_context *context);
_Noreturn void gpushim__fault_gangs_stuck(struct gpushim__block_context *context,
                                          const uint16_t *states, unsigned count,
                                          const char *const *sites);

#endif
