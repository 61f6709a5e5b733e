/* What converge.c keeps, and what the rest of the thread engine tells it. */
#ifndef GPUSHIM_EMU_CONVERGE_H
#define GPUSHIM_EMU_CONVERGE_H

#include <gpushim/detail/code.h>

#include <stdbool.h>

struct gpushim__fiber;

/* One thread's. */
struct gpushim__progress {
    /* Its innermost open call, and the position of the last point or call that it came to in it. */
    struct gpushim__open_call place;

    struct gpushim__fiber *fiber; /* while it is held */
    uint32_t group;               /* the lanes that it last went on with */
    bool in_finite_loop;          /* its last point was the back edge of one */
};

/* One warp's, from the block's first convergence point until its next barrier. */
struct gpushim__convergence {
    bool by_journals; /* it runs observed code, so journals.c says which lanes go on */

    /* Sets of lanes. */
    uint32_t held; /* at a convergence point */
    uint32_t at_barrier;
    uint32_t looped;    /* they have gone round a loop since they last went on */
    uint32_t set_aside; /* held in a loop that is a wait, so that lanes further on can run */

    /* Running lanes, which since their last point have done this while others were held: */
    uint32_t yielded;
    uint32_t spinning;  /* yielded again */
    uint32_t overtaken; /* been found waiting */

    /* Iterations, summed over lanes, for which held lanes have been kept waiting. */
    unsigned loop_delay; /* by groups that go round a loop, */
    unsigned fewest;     /* the smallest of which had this many lanes; or 0 before the first */
    unsigned spin_delay; /* by lanes that come to no point */
    unsigned yields;     /* the context's, when a lane last waited at a warp operation */
};

/* Each of these is for the running thread, and only while its context's `converges` is set. They
 * may make other threads ready, and never switch. */
void gpushim__note_return(const struct gpushim__fiber *self);
void gpushim__note_barrier(const struct gpushim__fiber *self);
void gpushim__note_warp_wait(const struct gpushim__fiber *self); /* at a warp operation */
void gpushim__note_yield(const struct gpushim__fiber *self);

/* A convergence point of observed code, which has no place. */
void gpushim__hold_for_journals(struct gpushim__fiber *self);

#endif
