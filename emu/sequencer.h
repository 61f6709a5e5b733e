/* What stands in for the pools of all devices that have a seed. pool.h says what the calls mean. */
#ifndef GPUSHIM_EMU_SEQUENCER_H
#define GPUSHIM_EMU_SEQUENCER_H

#include "pool.h"

/* The process's one, with this seed if it is new. Returns NULL after gpushim__fail. */
struct gpushim__sequencer *gpushim__sequencer_join(uint64_t seed);
void gpushim__sequencer_leave(struct gpushim__sequencer *sequencer);

/* What guards the queues. */
pthread_mutex_t *gpushim__sequencer_lock(struct gpushim__sequencer *sequencer);

uint64_t gpushim__sequencer_submit(struct gpushim__sequencer *sequencer,
                                   struct gpushim__device *device, struct gpushim__queue *queue,
                                   struct gpushim__task *task);
void gpushim__sequencer_release(struct gpushim__sequencer *sequencer, struct gpushim__task *task);

/* The tasks of `device` up to `serial`, in `queue`, or in any if that is NULL. */
struct gpushim__goal {
    const struct gpushim__device *device;
    const struct gpushim__queue *queue;
    uint64_t serial;
    LIST_ENTRY(gpushim__goal) link;
};

void gpushim__sequencer_wait(struct gpushim__sequencer *sequencer, struct gpushim__goal goal);
bool gpushim__sequencer_done(struct gpushim__sequencer *sequencer, struct gpushim__goal goal);
void gpushim__sequencer_nudge(struct gpushim__sequencer *sequencer);

#endif
