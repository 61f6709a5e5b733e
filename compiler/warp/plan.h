/* How a variant's code is to be arranged: decisions that bear on speed, and never on results. */
#ifndef GPUSHIM_WARP_PLAN_H
#define GPUSHIM_WARP_PLAN_H

#include "shape.h"

enum { CACHE_LINE = 64, ITERATIONS_PER_PAUSE = 8 };

struct plan {
    bool on_fibers;    /* a call runs one gang, and a barrier is a call to the library */
    bool spare_copies; /* there is room for a second copy of nodes, for when all lanes are active */
    struct map pauses; /* the loops in which a gang lets the others catch up, as keys */

    const struct shapes *by_rows; /* for flat gangs: the shapes that values have along a row */

    /* For gangs that run across blocks: */
    uint32_t pitch; /* see block_pitch */
    bool streams;   /* whole rows of the grid suit the caches better than blocks do */
};

static inline bool has_whole_gangs(struct variant variant)
{
    return variant.layout == GPUSHIM__WHOLE_ROWS || variant.lanes == 1;
}

#endif
