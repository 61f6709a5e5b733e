/* Fibers' stacks. Only the pages that are touched cost memory, and overflow is a SIGSEGV. */
#ifndef GPUSHIM_EMU_STACK_H
#define GPUSHIM_EMU_STACK_H

#include "tools.h"

struct gpushim__stack {
    void *top; /* aligned to 64 */
    void *map;
    size_t map_bytes;
    bool splits_map; /* its guard is a mapping of its own */
    struct gpushim__known_stack known;
};

/* The address space that one of this size takes. */
size_t gpushim__stack_span(size_t bytes);

/* Map stacks[number]. Those before it are in use with it, and are unmapped after it. On failure,
 * errno says why. */
bool gpushim__stack_map(struct gpushim__stack *stacks, size_t bytes, unsigned number);
void gpushim__stack_unmap(struct gpushim__stack *stack);

#endif
