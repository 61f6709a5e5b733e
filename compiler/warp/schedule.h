/* Which node warp code goes to next, and with which lanes. */
#ifndef GPUSHIM_WARP_SCHEDULE_H
#define GPUSHIM_WARP_SCHEDULE_H

#include "shape.h"

struct step {
    /* The node whose lanes this one always runs with. If that is itself, it collects its own. */
    const struct node *mask_owner;

    /* Where to go if no lane has come; NULL if some always have. */
    const struct node *if_empty;

    /* Where to go afterwards: for each way out of a uniform branch, and otherwise only the first.
     */
    const struct node *next[2];
};

/* A step per node, by number. */
struct step *schedule(const struct shapes *shapes);

#endif
