/* The inside of a pool, for pool.c and pool_settings.c. One lock guards all pools. */
#ifndef GPUSHIM_COMPAT_POOL_ACCOUNT_H
#define GPUSHIM_COMPAT_POOL_ACCOUNT_H

#include "pool.h"

struct gauge {
    uint64_t now, high;
};

struct settings {
    uint64_t release_threshold;
    bool reuse_off[cudaMemPoolReuseAllowInternalDependencies + 1]; /* by attribute */
    uint64_t readers, writers; /* a bit for each device that has been given access */
};

struct account {
    struct pool pool;
    struct context *device; /* whose memory it takes; NULL if it is a host or managed pool */
    struct settings settings;
    struct gauge used, reserved;
    bool is_default, is_current, destroyed; /* the default is current where no other is */
    LIST_ENTRY(account) link;
};

static inline bool is_on(const struct account *account, int device)
{
    struct cudaMemLocation location = account->pool.properties.location;
    return location.type == cudaMemLocationTypeDevice && location.id == device;
}

static inline enum cudaMemAccessFlags access_of(const struct account *account, int device)
{
    if (is_on(account, device) || account->settings.writers >> device & 1 ||
        account->pool.properties.allocType == cudaMemAllocationTypeManaged)
        return cudaMemAccessFlagsProtReadWrite;
    return account->settings.readers >> device & 1 ? cudaMemAccessFlagsProtRead
                                                   : cudaMemAccessFlagsProtNone;
}

/* The start of a call on a pool. It takes the lock, unless it fails. */
struct account *gpushim__rt_lock_pool(cudaMemPool_t handle, const char *call);

/* The end of a call that holds the lock, and its result. */
cudaError_t gpushim__rt_unlock_pools(bool succeeded);

/* Put back a pool's first settings, and reset its watermarks. Needs the lock. */
void gpushim__rt_reset_account(struct account *account);

#endif
