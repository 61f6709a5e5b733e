/* How a variant's code is to be arranged: decisions that never bear on results. */
#ifndef GPUSHIM_VECTOR_PLAN_H
#define GPUSHIM_VECTOR_PLAN_H

#include "shape.h"

enum { CACHE_LINE = 64 };

struct plan {
    bool on_fibers;    /* a call runs one gang, and a barrier is a call to the library */
    bool spare_copies; /* there is room for a second copy of nodes, for when all lanes are active */
    bool compact;      /* it is seldom run, or too long for any part to be hot: quick to build */
    struct map pauses; /* the loops in which a gang lets the others catch up, as keys */
    unsigned iterations_per_pause;
    bool waits; /* in some of them it may be waiting for another gang, block or the host */
    struct map rolled_loops;      /* those that LLVM is not to unroll, as keys */
    struct map yielding_barriers; /* the nodes around which the whole block may wait, as keys */

    struct map repeated_fills; /* of windows that may already have those runs, as keys */
    bool goes_down_first;      /* the next gang is the one below, since they share such windows */

    const struct shapes *by_rows; /* for flat gangs: the shapes that values have along a row */

    /* For gangs that run across blocks: */
    uint32_t pitch; /* see block_pitch */
    bool streams;   /* whole rows of the grid suit the caches better than blocks do */
};

/* A block that yields may be waiting for the next, so one call must not be given both. */
static inline enum gpushim__reach reach_of(const struct plan *plan)
{
    if (plan->on_fibers)
        return GPUSHIM__ONE_GANG;
    bool yields = plan->waits || plan->yielding_barriers.count > 0;
    return yields ? GPUSHIM__ONE_BLOCK_AT_A_TIME : GPUSHIM__RUN_OF_BLOCKS;
}

static inline bool has_whole_gangs(struct variant variant)
{
    return variant.layout == GPUSHIM__WHOLE_ROWS || variant.lanes == 1;
}

/* In a loop that fills windows, the i1 of its header that starts a strip; or else NULL. */
LLVMValueRef starts_strip(const struct loop *loop);

/* Which node vector code goes to next, and with which lanes. */
struct step {
    /* The node whose lanes this one always runs with. If that is itself, it collects its own. */
    const struct node *mask_owner;

    /* Where to go if no lane has come; NULL if some always have. */
    const struct node *if_empty;

    /* Where to go afterwards: for each way out of a uniform branch; else only the first. */
    const struct node *next[2];
};

struct step *schedule(const struct shapes *shapes); /* a step per node, by number */

enum { MOST_NEIGHBOURS = 4, NEIGHBOURS_BYTES = 16 };

/* Loads, or stores, by which one thread touches adjacent memory: the fields of a struct, say. */
struct neighbours {
    LLVMValueRef members[MOST_NEIGHBOURS]; /* of one size, in the order of their addresses */
    unsigned count;
    unsigned leader; /* the member at whose place in the code all can be done */
};

/* Is it of a number, not volatile, and at addresses that are neither uniform nor contiguous? */
bool is_plain_and_apart(const struct shapes *shapes, LLVMValueRef access);

/* How far the address moves as `counter` goes up by one, where that can be seen; or else 0. */
uint64_t bytes_per_step(LLVMValueRef pointer, LLVMValueRef counter);

/* Maps each access of the block that has neighbours to them. */
void find_neighbours(const struct shapes *shapes, LLVMBasicBlockRef block, struct map *found);

#endif
