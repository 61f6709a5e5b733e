/* A device's worker threads, and the queues of tasks that they serve. */
#ifndef GPUSHIM_EMU_POOL_H
#define GPUSHIM_EMU_POOL_H

#include "job.h"

/* The head of a block from malloc, which the pool frees when the task is done. */
struct gpushim__task {
    /* Called by several threads at once, each with a runner. It returns when no item is left. */
    void (*run)(struct gpushim__task *task, struct gpushim__runner *runner);
    struct gpushim__items items; /* at least one; the pool sets `takers` */

    /* The rest is the pool's. */
    STAILQ_ENTRY(gpushim__task) link;
    uint64_t serial; /* its place among all of the pool's tasks */
    unsigned helpers;
    bool spent; /* a helper has found nothing more to take */
};

/* Tasks run one after another. Zero is an empty queue, and an empty queue needs no clean-up. */
struct gpushim__queue {
    STAILQ_HEAD(, gpushim__task) tasks;
    size_t length;
    TAILQ_ENTRY(gpushim__queue) link;
};

/* Returns NULL after gpushim__fail. */
struct gpushim__pool *gpushim__pool_create(struct gpushim__device *device);

/* All queues must be empty. */
void gpushim__pool_destroy(struct gpushim__pool *pool);

/* Waits first, if the queue is very long. */
void gpushim__pool_submit(struct gpushim__pool *pool, struct gpushim__queue *queue,
                          struct gpushim__task *task);

/* Wait for, and help with, what is now in `queue`, or in every queue if that is NULL. */
void gpushim__pool_wait(struct gpushim__pool *pool, struct gpushim__queue *queue);

#endif
