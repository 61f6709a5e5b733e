/* Happens-before between the threads of launches, as CUDA's memory model has it. */
#ifndef GPUSHIM_EMU_CHECK_ORDER_H
#define GPUSHIM_EMU_CHECK_ORDER_H

#include "knowledge.h"

/* How far a fence or an atomic reaches: to its block, its device, or the other devices too. */
enum gpushim__range { GPUSHIM__NEAR, GPUSHIM__FAR, GPUSHIM__ALL_DEVICES, GPUSHIM__RANGES };

static inline enum gpushim__range gpushim__range_of(const struct gpushim__operation *launch,
                                                    enum gpushim__scope scope)
{
    return scope == GPUSHIM__BLOCK_SCOPE                         ? GPUSHIM__NEAR
           : scope == GPUSHIM__SYSTEM_SCOPE && launch->has_peers ? GPUSHIM__ALL_DEVICES
                                                                 : GPUSHIM__FAR;
}

struct gpushim__thread_shadow {
    struct gpushim__knowledge *known;                   /* beyond its own block's barriers */
    struct gpushim__knowledge *fenced[GPUSHIM__RANGES]; /* what its next signal will publish */
    struct gpushim__knowledge *heard[GPUSHIM__RANGES];  /* what its next fence will make known */
    uint32_t signals, watches; /* gpushim__address_bit of the flags that it wrote, and read */
    bool has_fenced;           /* it, or one that it has waited for */
    bool unfenced_watch;       /* it has read a flag since its last fence */
};

struct gpushim__warp_shadow {
    gpushim__tick synced; /* all of it met here */

    bool split; /* parts of it have met, and `met` has what each lane knows of each */
    gpushim__tick met[GPUSHIM__WARP_SIZE][GPUSHIM__WARP_SIZE];
};

struct gpushim__block_shadow {
    gpushim__tick origin;  /* its first tick, or 0 if that is forgotten */
    gpushim__tick resumed; /* all ticks from this one are its own */
    gpushim__tick barrier;
    struct gpushim__operation *launch;
    uint64_t number;
    unsigned thread_count;
    struct gpushim__history *shared;
    unsigned char *shared_set;            /* see unset.h */
    struct gpushim__in_flight *in_flight; /* async.c's, or NULL */

    bool has_news;    /* a thread's shadow has changed since the last barrier, */
    bool has_signals; /* or since the block began */
    uint32_t watches;
    struct gpushim__mailboxes mailboxes; /* for its own threads */
    struct gpushim__block_shadow *next;
    uint64_t last_launch;
    struct gpushim__thread_shadow threads[GPUSHIM__MAX_BLOCK_THREADS];
    struct gpushim__warp_shadow warps[GPUSHIM__MAX_WARPS];
};

void gpushim__resume(struct gpushim__block_shadow *block);

/* Every event in a block starts with this. */
static inline struct gpushim__block_shadow *gpushim__enter(struct gpushim__checked_block *block)
{
    if (__builtin_expect(block->shadow != gpushim__timeline.running, 0))
        gpushim__resume(block->shadow);
    return block->shadow;
}

/* Of the `lanes` of `warp` that did something at `tick`, those for which that is not ordered before
 * what this thread of the running block does now. */
uint32_t gpushim__unordered(const struct gpushim__block_shadow *block, unsigned rank,
                            gpushim__tick tick, unsigned warp, uint32_t lanes);

/* ---- fences.c: fences, and the atomics and volatiles that carry them ------------------------- */

/* Returns whether anything has been released there. */
bool gpushim__read_signal(struct gpushim__block_shadow *block, unsigned rank, uintptr_t address,
                          enum gpushim__range range, bool acquires);

/* As gpushim__unordered asks: would a fence now order all of these lanes? */
bool gpushim__lacks_acquire(const struct gpushim__block_shadow *block, unsigned rank,
                            gpushim__tick tick, unsigned warp, uint32_t lanes);

/* A store starts a new release sequence, and a read-modify-write `continues` the one there. */
void gpushim__write_signal(struct gpushim__block_shadow *block, unsigned rank, uintptr_t address,
                           enum gpushim__range range, bool continues, bool releases);

/* The thread launches a grid. Adds all that it has done and knows to `known`. */
void gpushim__hand_down(struct gpushim__checked_thread *checked, struct gpushim__knowledge **known);

/* The threads have met: those of `count` from `first` whose lanes are among `lanes`. */
void gpushim__share_news(struct gpushim__block_shadow *block, unsigned first, unsigned count,
                         uint32_t lanes);
void gpushim__drop_knowledge(struct gpushim__block_shadow *block);

void gpushim__forget_signals(void);
void gpushim__forget_blocks(void);

#endif
