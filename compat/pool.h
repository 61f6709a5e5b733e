/* Memory pools, as the calls that allocate and free see them. */
#ifndef GPUSHIM_COMPAT_POOL_H
#define GPUSHIM_COMPAT_POOL_H

#include "runtime.h"

/* The rest of a pool is in pool_account.h. */
struct pool {
    struct object object;               /* with no context, as a reset leaves pools */
    struct cudaMemPoolProps properties; /* constant */
};

/* Count `bytes` as in use in a pool: the one with this handle or, for NULL, the current one of the
 * device. The pool then lasts until they are refunded, even if it is destroyed. */
struct pool *gpushim__rt_charge_pool(cudaMemPool_t handle, const struct context *context,
                                     size_t bytes, const char *call);
void gpushim__rt_refund_pool(struct pool *pool, size_t bytes);

bool gpushim__rt_pool_admits(const struct pool *pool, int device);

/* Return what the device's pools hold but do not use, for an allocation that needs the room. */
void gpushim__rt_empty_pools(const struct context *context);

/* For a call that has waited for the device: its pools shrink to their release thresholds. */
void gpushim__rt_trim_pools(const struct context *context);

/* For a reset: the device's default pools are current again, and have their first settings. */
void gpushim__rt_reset_pools(const struct context *context);

#endif
