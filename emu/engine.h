/* Which engine runs a launch. */
#ifndef GPUSHIM_EMU_ENGINE_H
#define GPUSHIM_EMU_ENGINE_H

#include "job.h"

/* The choices that a device has logged, so that it logs each once. */
struct gpushim__engine_log {
    pthread_mutex_t lock;
    unsigned char *said; /* by kernel id, a bit per engine */
    size_t count;
};

/* Fails only under GPUSHIM_ENGINE=warp. */
gpushim_status gpushim__plan_launch(const struct gpushim__launch *launch,
                                    const struct gpushim__settings *settings,
                                    struct gpushim__engine_log *log, struct gpushim__plan *plan);

/* The plan that runs a launch by `warp`, or if that is NULL on the thread engine. `code` is the
 * kernel's, which may be NULL, or its observed code. */
struct gpushim__plan gpushim__plan_code(const struct gpushim__launch *launch,
                                        const struct gpushim__code *code,
                                        const struct gpushim__warp_code *warp);

bool gpushim__cpu_has(enum gpushim__cpu level);

/* The stack that each thread of the launch would have on the thread engine. */
size_t gpushim__thread_stack_bytes(const struct gpushim__launch *launch);

void gpushim__engine_log_forget(struct gpushim__engine_log *log, size_t kernel_id);

#endif
