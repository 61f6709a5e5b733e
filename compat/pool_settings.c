/* A pool's attributes, and which devices may access its memory. */
#include "pool_account.h"

static void tell_checker(const struct account *account)
{
    for (int device = 0; device < gpushim__rt_device_count(); device++)
        gpushim__set_peer_access((struct gpushim__holder){.pool = account->pool.object.key}, device,
                                 account->settings.readers >> device & 1,
                                 account->settings.writers >> device & 1);
}

void gpushim__rt_reset_account(struct account *account)
{
    account->settings = (struct settings){0};
    tell_checker(account);
    account->used.high = account->reserved.high = account->used.now;
}

/* ---- Attributes ------------------------------------------------------------------------------ */

static bool is_about_reuse(enum cudaMemPoolAttr attribute)
{
    return attribute >= cudaMemPoolReuseFollowEventDependencies &&
           attribute <= cudaMemPoolReuseAllowInternalDependencies;
}

static const uint64_t *number_of(const struct account *account, enum cudaMemPoolAttr attribute,
                                 const char *call)
{
    switch (attribute) {
    case cudaMemPoolAttrReleaseThreshold:
        return &account->settings.release_threshold;
    case cudaMemPoolAttrReservedMemCurrent:
        return &account->reserved.now;
    case cudaMemPoolAttrReservedMemHigh:
        return &account->reserved.high;
    case cudaMemPoolAttrUsedMemCurrent:
        return &account->used.now;
    case cudaMemPoolAttrUsedMemHigh:
        return &account->used.high;
    default:
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: there is no attribute %d", call,
                           (int)attribute);
        return NULL;
    }
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    const struct account *account = REQUIRE(value) ? gpushim__rt_lock_pool(pool, __func__) : NULL;
    if (!account)
        return gpushim__rt_error();
    if (is_about_reuse(attribute)) {
        *(int *)value = !account->settings.reuse_off[attribute];
        return gpushim__rt_unlock_pools(true);
    }
    const uint64_t *number = number_of(account, attribute, __func__);
    if (number)
        *(uint64_t *)value = *number;
    return gpushim__rt_unlock_pools(number);
}

/* A watermark is never below what is held now. */
static bool reset_watermark(struct gauge *gauge, uint64_t value)
{
    if (!REQUIRE(value == 0))
        return false;
    gauge->high = gauge->now;
    return true;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    struct account *account = REQUIRE(value) ? gpushim__rt_lock_pool(pool, __func__) : NULL;
    if (!account)
        return gpushim__rt_error();
    if (is_about_reuse(attribute)) {
        account->settings.reuse_off[attribute] = !*(const int *)value;
        return gpushim__rt_unlock_pools(true);
    }
    switch (attribute) {
    case cudaMemPoolAttrReleaseThreshold:
        account->settings.release_threshold = *(const uint64_t *)value;
        return gpushim__rt_unlock_pools(true);
    case cudaMemPoolAttrReservedMemHigh:
        return gpushim__rt_unlock_pools(
            reset_watermark(&account->reserved, *(const uint64_t *)value));
    case cudaMemPoolAttrUsedMemHigh:
        return gpushim__rt_unlock_pools(reset_watermark(&account->used, *(const uint64_t *)value));
    default:
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: attribute %d cannot be set", __func__,
                           (int)attribute);
        return gpushim__rt_unlock_pools(false);
    }
}

/* ---- Access ---------------------------------------------------------------------------------- */

static bool is_device(struct cudaMemLocation location)
{
    return location.type == cudaMemLocationTypeDevice && location.id >= 0 &&
           location.id < gpushim__rt_device_count();
}

static bool is_host(struct cudaMemLocation location)
{
    return location.type == cudaMemLocationTypeHost ||
           (location.type == cudaMemLocationTypeHostNuma && location.id >= 0 &&
            location.id < NUMA_NODES);
}

/* The host reaches all pools but those of device memory. */
static enum cudaMemAccessFlags access_from(const struct account *account,
                                           struct cudaMemLocation location)
{
    if (is_device(location))
        return access_of(account, location.id);
    return account->device ? cudaMemAccessFlagsProtNone : cudaMemAccessFlagsProtReadWrite;
}

/* Only the access of a device other than the pool's own can change. */
static bool may_set(const struct account *account, struct cudaMemAccessDesc wanted)
{
    if (is_device(wanted.location) && !is_on(account, wanted.location.id))
        return REQUIRE(wanted.flags == cudaMemAccessFlagsProtNone ||
                       wanted.flags == cudaMemAccessFlagsProtRead ||
                       wanted.flags == cudaMemAccessFlagsProtReadWrite);
    return REQUIRE(is_device(wanted.location) || is_host(wanted.location)) &&
           REQUIRE(wanted.flags == access_from(account, wanted.location));
}

static void set_bit(uint64_t *bits, int index, bool on)
{
    *bits = (*bits & ~(UINT64_C(1) << index)) | (uint64_t)on << index;
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const struct cudaMemAccessDesc *accesses,
                                 size_t count)
{
    struct account *account =
        REQUIRE(accesses || count == 0) ? gpushim__rt_lock_pool(pool, __func__) : NULL;
    if (!account)
        return gpushim__rt_error();
    struct settings changed = account->settings;
    for (size_t i = 0; i < count; i++) {
        struct cudaMemAccessDesc wanted = accesses[i];
        if (!may_set(account, wanted))
            return gpushim__rt_unlock_pools(false);
        if (!is_device(wanted.location))
            continue;
        set_bit(&changed.readers, wanted.location.id, wanted.flags != cudaMemAccessFlagsProtNone);
        set_bit(&changed.writers, wanted.location.id,
                wanted.flags == cudaMemAccessFlagsProtReadWrite);
    }
    account->settings = changed;
    tell_checker(account);
    return gpushim__rt_unlock_pools(true);
}

cudaError_t cudaMemPoolGetAccess(enum cudaMemAccessFlags *flags, cudaMemPool_t pool,
                                 struct cudaMemLocation *location)
{
    const struct account *account = gpushim__rt_lock_pool(pool, __func__);
    if (!account)
        return gpushim__rt_error();
    if (!REQUIRE(flags && location) || !REQUIRE(is_device(*location) || is_host(*location)))
        return gpushim__rt_unlock_pools(false);
    *flags = access_from(account, *location);
    return gpushim__rt_unlock_pools(true);
}
