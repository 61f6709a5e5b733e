/* Memory pools. A pool is an account: each allocation still comes from libgpushim and goes back
 * there, so that the checker sees it as it sees any other. What is freed stays `reserved`, and
 * counts against the device's memory, until a GPU's pool would release it. */
#include "pool_account.h"

#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the list and all in it */
static LIST_HEAD(, account) accounts;
static uintptr_t last_handle; /* so that none is given out twice */
static atomic_bool has_spare; /* some pool may hold more than it uses */

#define EACH_ACCOUNT(each)                                                                         \
    for (struct account *each = LIST_FIRST(&accounts); each; each = LIST_NEXT(each, link))

/* ---- Places: a location and a type of memory ------------------------------------------------- */

/* Check a pool's place, and clear an id that is to be ignored, so that places can be compared. */
static bool check_place(struct cudaMemPoolProps *place, const char *call)
{
    struct cudaMemLocation *location = &place->location;
    bool managed = place->allocType == cudaMemAllocationTypeManaged;
    if (!gpushim__rt_current(call) ||
        !REQUIRE(managed || place->allocType == cudaMemAllocationTypePinned))
        return false;
    if (location->type == cudaMemLocationTypeHost ||
        (location->type == cudaMemLocationTypeNone && managed)) {
        location->id = 0;
        return true;
    }
    int count = location->type == cudaMemLocationTypeDevice     ? gpushim__rt_device_count()
                : location->type == cudaMemLocationTypeHostNuma ? NUMA_NODES
                                                                : 0;
    if (location->id >= 0 && location->id < count)
        return true;
    gpushim__rt_refuse(cudaErrorInvalidValue, "%s: no pool can be at location %d of type %d", call,
                       location->id, (int)location->type);
    return false;
}

static struct cudaMemPoolProps place_on(int device)
{
    return (struct cudaMemPoolProps){.allocType = cudaMemAllocationTypePinned,
                                     .location = {cudaMemLocationTypeDevice, device}};
}

static bool is_at(const struct account *account, const struct cudaMemPoolProps *place)
{
    const struct cudaMemPoolProps *own = &account->pool.properties;
    return own->allocType == place->allocType && own->location.type == place->location.type &&
           own->location.id == place->location.id;
}

/* ---- Accounts, under the lock ---------------------------------------------------------------- */

static struct account *open_account(const struct cudaMemPoolProps *properties, const char *call)
{
    struct account *account = gpushim__rt_new(sizeof *account);
    if (!account)
        return NULL;
    account->pool = (struct pool){{.kind = POOL, .key = (void *)++last_handle}, *properties};
    if (properties->allocType == cudaMemAllocationTypePinned &&
        properties->location.type == cudaMemLocationTypeDevice)
        account->device = gpushim__rt_device(properties->location.id, call);
    if (!gpushim__rt_add(&account->pool.object)) {
        free(account);
        return NULL;
    }
    LIST_INSERT_HEAD(&accounts, account, link);
    return account;
}

static struct account *find_account(cudaMemPool_t handle, const char *call)
{
    struct account *account = gpushim__rt_find(POOL, handle);
    if (!account)
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: %p is not a live pool", call,
                           (void *)handle);
    return account;
}

struct account *gpushim__rt_lock_pool(cudaMemPool_t handle, const char *call)
{
    if (!gpushim__rt_current(call))
        return NULL;
    pthread_mutex_lock(&lock);
    struct account *account = find_account(handle, call);
    if (!account)
        pthread_mutex_unlock(&lock);
    return account;
}

cudaError_t gpushim__rt_unlock_pools(bool succeeded)
{
    pthread_mutex_unlock(&lock);
    return succeeded ? cudaSuccess : gpushim__rt_error();
}

static struct account *default_at(const struct cudaMemPoolProps *place, const char *call)
{
    EACH_ACCOUNT (account)
        if (account->is_default && is_at(account, place))
            return account;
    struct account *made = open_account(place, call);
    if (made)
        made->is_default = true;
    return made;
}

static struct account *current_at(const struct cudaMemPoolProps *place, const char *call)
{
    EACH_ACCOUNT (account)
        if (account->is_current && is_at(account, place))
            return account;
    return default_at(place, call);
}

static void set_gauge(struct gauge *gauge, uint64_t bytes)
{
    gauge->now = bytes;
    if (bytes > gauge->high)
        gauge->high = bytes;
}

static void trim(struct account *account, uint64_t kept_bytes)
{
    if (kept_bytes < account->used.now)
        kept_bytes = account->used.now;
    if (kept_bytes >= account->reserved.now)
        return;
    if (account->device)
        account->device->pooled -= account->reserved.now - kept_bytes;
    account->reserved.now = kept_bytes;
}

static void empty_pools_of(const struct context *device, const struct account *spared)
{
    EACH_ACCOUNT (account)
        if (account->device == device && account != spared)
            trim(account, 0);
}

/* A destroyed pool keeps nothing back, and ends with its last allocation. */
static void wind_down(struct account *account)
{
    trim(account, 0);
    if (account->used.now == 0) {
        LIST_REMOVE(account, link);
        free(account);
    }
}

static bool charge(struct account *account, size_t bytes, const char *call)
{
    size_t most = account->pool.properties.maxSize, used = account->used.now;
    if (bytes > (most ? most : PTRDIFF_MAX) - used) {
        gpushim__rt_refuse(cudaErrorMemoryAllocation,
                           "%s: %zu bytes do not fit a pool that has %zu in use", call, bytes,
                           used);
        return false;
    }
    if (used + bytes > account->reserved.now) {
        size_t growth = used + bytes - account->reserved.now;
        struct context *device = account->device;
        if (device && growth > gpushim__rt_available(device))
            empty_pools_of(device, account);
        if (device && !gpushim__rt_reserve(device, &device->pooled, growth))
            return false;
        set_gauge(&account->reserved, used + bytes);
    }
    set_gauge(&account->used, used + bytes);
    return true;
}

/* ---- For other files ------------------------------------------------------------------------- */

struct pool *gpushim__rt_charge_pool(cudaMemPool_t handle, const struct context *context,
                                     size_t bytes, const char *call)
{
    struct cudaMemPoolProps place = place_on(context->index);
    pthread_mutex_lock(&lock);
    struct account *account = handle ? find_account(handle, call) : current_at(&place, call);
    bool charged = account && charge(account, bytes, call);
    pthread_mutex_unlock(&lock);
    return charged ? &account->pool : NULL;
}

void gpushim__rt_refund_pool(struct pool *pool, size_t bytes)
{
    struct account *account = (struct account *)pool;
    pthread_mutex_lock(&lock);
    account->used.now -= bytes;
    has_spare = true;
    if (account->destroyed)
        wind_down(account);
    pthread_mutex_unlock(&lock);
}

bool gpushim__rt_pool_admits(const struct pool *pool, int device)
{
    pthread_mutex_lock(&lock);
    bool admitted = access_of((const struct account *)pool, device) != cudaMemAccessFlagsProtNone;
    pthread_mutex_unlock(&lock);
    return admitted;
}

void gpushim__rt_empty_pools(const struct context *context)
{
    pthread_mutex_lock(&lock);
    empty_pools_of(context, NULL);
    pthread_mutex_unlock(&lock);
}

void gpushim__rt_trim_pools(const struct context *context)
{
    if (!has_spare)
        return;
    bool spare = false;
    pthread_mutex_lock(&lock);
    EACH_ACCOUNT (account) {
        if (!account->device || account->device == context)
            trim(account, account->settings.release_threshold);
        spare |= account->reserved.now > account->used.now;
    }
    has_spare = spare;
    pthread_mutex_unlock(&lock);
}

void gpushim__rt_reset_pools(const struct context *context)
{
    pthread_mutex_lock(&lock);
    EACH_ACCOUNT (account) {
        if (!is_on(account, context->index))
            continue;
        trim(account, 0);
        account->is_current = false;
        if (account->is_default)
            gpushim__rt_reset_account(account);
    }
    pthread_mutex_unlock(&lock);
}

/* ---- Creating, choosing and destroying pools ------------------------------------------------- */

typedef struct account *account_source(const struct cudaMemPoolProps *place, const char *call);

static cudaError_t hand_out(cudaMemPool_t *pool, account_source *source,
                            struct cudaMemPoolProps place, const char *call)
{
    if (!check_place(&place, call) || !REQUIRE(pool))
        return gpushim__rt_error();
    pthread_mutex_lock(&lock);
    const struct account *account = source(&place, call);
    if (account)
        *pool = (cudaMemPool_t)account->pool.object.key;
    return gpushim__rt_unlock_pools(account);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties)
{
    if (!REQUIRE(properties && !properties->win32SecurityAttributes) ||
        !REQUIRE(!properties->handleTypes || properties->location.type != cudaMemLocationTypeHost))
        return gpushim__rt_error();
    for (size_t i = 0; i < sizeof properties->reserved; i++)
        if (!REQUIRE(properties->reserved[i] == 0))
            return gpushim__rt_error();
    if (properties->handleTypes || properties->usage)
        return gpushim__rt_refuse(cudaErrorNotSupported,
                                  "%s: no pool can be exported, or used to decompress", __func__);
    return hand_out(pool, open_account, *properties, __func__);
}

cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t *pool, struct cudaMemLocation *location,
                                     enum cudaMemAllocationType type)
{
    if (!REQUIRE(location))
        return gpushim__rt_error();
    return hand_out(pool, default_at,
                    (struct cudaMemPoolProps){.allocType = type, .location = *location}, __func__);
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t *pool, struct cudaMemLocation *location,
                              enum cudaMemAllocationType type)
{
    if (!REQUIRE(location))
        return gpushim__rt_error();
    return hand_out(pool, current_at,
                    (struct cudaMemPoolProps){.allocType = type, .location = *location}, __func__);
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device)
{
    if (!gpushim__rt_device(device, __func__))
        return gpushim__rt_error();
    return hand_out(pool, default_at, place_on(device), __func__);
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device)
{
    return hand_out(pool, current_at, place_on(device), __func__);
}

static cudaError_t make_current(cudaMemPool_t pool, struct cudaMemPoolProps place, const char *call)
{
    struct account *account = check_place(&place, call) ? gpushim__rt_lock_pool(pool, call) : NULL;
    if (!account)
        return gpushim__rt_error();
    if (!is_at(account, &place)) {
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: the pool has another location or type",
                           call);
        return gpushim__rt_unlock_pools(false);
    }
    EACH_ACCOUNT (each)
        if (is_at(each, &place))
            each->is_current = each == account;
    return gpushim__rt_unlock_pools(true);
}

cudaError_t cudaMemSetMemPool(struct cudaMemLocation *location, enum cudaMemAllocationType type,
                              cudaMemPool_t pool)
{
    if (!REQUIRE(location))
        return gpushim__rt_error();
    return make_current(pool, (struct cudaMemPoolProps){.allocType = type, .location = *location},
                        __func__);
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool)
{
    return gpushim__rt_device(device, __func__) ? make_current(pool, place_on(device), __func__)
                                                : gpushim__rt_error();
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool)
{
    struct account *account = gpushim__rt_lock_pool(pool, __func__);
    if (!account)
        return gpushim__rt_error();
    if (account->is_default) {
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: it is a default pool", __func__);
        return gpushim__rt_unlock_pools(false);
    }
    gpushim__rt_remove(POOL, pool);
    account->is_current = false;
    account->destroyed = true;
    wind_down(account);
    return gpushim__rt_unlock_pools(true);
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept_bytes)
{
    struct account *account = gpushim__rt_lock_pool(pool, __func__);
    if (!account)
        return gpushim__rt_error();
    trim(account, kept_bytes);
    return gpushim__rt_unlock_pools(true);
}
