/* What inline PTX asks of the library, beyond the table of operations. */
#include "ptx.h"

#include "block.h"
#include "graph.h"

#ifdef __x86_64__
__attribute__((target("cx16")))
#endif
gpushim__bits128
gpushim__atomic128(volatile void *word, enum gpushim__atomic_op op, enum gpushim__number number,
                   gpushim__bits128 value, gpushim__bits128 expected)
{
    (void)number;
    gpushim__bits128 old;
    while ((old = __sync_val_compare_and_swap((volatile gpushim__bits128 *)word, expected,
                                              value)) != expected &&
           op == GPUSHIM__EXCH)
        expected = old;
    gpushim__poll(gpushim__running()->context, op == GPUSHIM__EXCH && old != value);
    return old;
}

/* Warp code keeps those that outlast a barrier in its gangs' memory. */
int gpushim__is_local(uintptr_t address)
{
    const struct gpushim__fiber *self = gpushim__running();
    const struct gpushim__stack *stack = gpushim__stack_of(self);
    return address - (uintptr_t)stack->map < stack->map_bytes ||
           address - (uintptr_t)self->context->gang_map < self->context->gang_map_bytes;
}

unsigned gpushim__multiprocessors(void)
{
    return gpushim__running()->context->job->device->settings.workers;
}

/* A launch takes its number when a thread first asks, so that the others pay nothing. */
uint64_t gpushim__grid_id(void)
{
    static _Atomic uint64_t latest;
    struct gpushim__job *job = gpushim__running()->context->job;
    _Atomic uint64_t *id = &(job->unobserved ? job->node->job : job)->grid_id;
    if (*id == 0)
        atomic_compare_exchange_strong(id, &(uint64_t){0}, ++latest);
    return *id;
}
