/* Volatile and atomic accesses, which may be flags that carry fences from thread to thread.
 *
 * A volatile store is a signal, and as good as an atomic, if a fence has come before it. A volatile
 * load is if it polls, or if a fence follows it. Any other volatile access races like a plain one
 * with all but atomics. */
#include "verdicts.h"
#include "visit.h"

unsigned char gpushim__guesses[GPUSHIM__SPOTS / 8];

static uintptr_t address_of(const struct gpushim__access *access)
{
    return access->region->start + access->offset;
}

static enum gpushim__range range_of(const struct gpushim__access *access)
{
    bool near =
        access->region->space == GPUSHIM__SHARED_SPACE ||
        (access->site->flags & GPUSHIM__SITE_ATOMIC && access->site->scope == GPUSHIM__BLOCK_SCOPE);
    return near ? GPUSHIM__NEAR : GPUSHIM__FAR;
}

static gpushim__cell cell_of(const struct visit *visit, enum gpushim__plane plane)
{
    const struct gpushim__page *page = visit->history->pages[visit->offset / GPUSHIM__PAGE];
    return page && page->cells[plane] ? *cell_at(page, plane, visit->offset % GPUSHIM__PAGE) : 0;
}

static struct gpushim__thread_shadow *thread_of(const struct visit *visit)
{
    return &visit->block->threads[visit->access->thread->rank];
}

/* Not every atomic does, or a counter that the host reads too early would go unreported. */
static bool talks_to_host(const struct visit *visit, bool is_flag)
{
    const struct gpushim__region *region = visit->access->region;
    bool talks = (is_flag || visit->access->site->scope == GPUSHIM__SYSTEM_SCOPE) &&
                 (region->is_managed_variable || (region->space >= GPUSHIM__MANAGED_SPACE &&
                                                  region->space <= GPUSHIM__REGISTERED_SPACE));
    if (talks)
        gpushim__talks_to_host(visit->block->launch);
    return talks;
}

static gpushim__tick last_written(const struct visit *visit)
{
    gpushim__tick last = 0;
    for (unsigned plane = GPUSHIM__WRITES; plane < GPUSHIM__PLANES; plane++) {
        gpushim__tick tick = gpushim__tick_in(cell_of(visit, plane));
        last = tick > last ? tick : last;
    }
    return last;
}

/* The thread has read what was written at `set`. A flag that another stream's launch has set tells
 * of all that went before that launch. A counter that is only shared with it does not. */
static void listen(const struct visit *visit, gpushim__tick set, bool only_reads)
{
    const struct gpushim__access *access = visit->access;
    struct gpushim__errand *launch = visit->block->launch;
    if (talks_to_host(visit, only_reads))
        gpushim__heard_from_host(launch);
    if (gpushim__read_plane(access) == GPUSHIM__ATOMIC_READS)
        thread_of(visit)->flag_set = set;
    bool published = gpushim__read_signal(visit->block, access->thread->rank, address_of(access),
                                          range_of(access));
    if ((!only_reads && !published) || set < visit->floor || set >= visit->block->resumed)
        return;
    const struct gpushim__segment *sender = gpushim__owner_of(set).about;
    if (sender)
        gpushim__heard_from(launch, sender->launch->ticket, published);
}

/* A store starts a new release sequence, and a read-modify-write `continues` the one there. */
static void announce(const struct visit *visit, bool is_flag, bool continues)
{
    const struct gpushim__access *access = visit->access;
    gpushim__write_signal(visit->block, access->thread->rank, address_of(access), range_of(access),
                          continues);
    if (talks_to_host(visit, is_flag))
        gpushim__tell_host(visit->block->launch, thread_of(visit)->fenced[GPUSHIM__FAR] != NULL);
}

static enum gpushim__plane atomic_plane(const struct gpushim__access *access, bool heeds)
{
    if (access->region->space != GPUSHIM__SHARED_SPACE && range_of(access) == GPUSHIM__NEAR)
        return GPUSHIM__BLOCK_ATOMICS;
    return heeds ? GPUSHIM__ATOMIC_UPDATES : GPUSHIM__ATOMIC_WRITES;
}

enum gpushim__plane gpushim__read_plane(const struct gpushim__access *access)
{
    unsigned flags = access->site->flags;
    if (flags & (GPUSHIM__SITE_ATOMIC | GPUSHIM__SITE_POLL) || gpushim__is_guess(access->spot))
        return GPUSHIM__ATOMIC_READS;
    if (flags & GPUSHIM__SITE_VOLATILE)
        return GPUSHIM__VOLATILE_READS;
    return flags & GPUSHIM__SITE_LDG && access->region->space != GPUSHIM__SHARED_SPACE
               ? GPUSHIM__LDG_READS
               : GPUSHIM__READS;
}

/* Has this launch polled the word, or updated it atomically? */
static bool is_known_flag(const struct visit *visit)
{
    gpushim__tick since = visit->block->launch->settled;
    return gpushim__tick_in(cell_of(visit, GPUSHIM__ATOMIC_READS)) >= since ||
           gpushim__tick_in(cell_of(visit, GPUSHIM__ATOMIC_UPDATES)) >= since;
}

/* For a volatile load that does not poll. A store that looked like a signal was data if its block
 * went on to set the flag that this thread has just seen; or else unless a fence follows the load.
 */
static void compare_with_signal(const struct visit *visit)
{
    const struct gpushim__access *access = visit->access;
    struct gpushim__thread_shadow *thread = thread_of(visit);
    struct gpushim__member store = gpushim__latest(cell_of(visit, GPUSHIM__ATOMIC_WRITES));
    gpushim__tick tick = gpushim__tick_in(store.stamp);
    store.lanes = unordered(visit, store);
    if (!store.lanes || !is_volatile(store.stamp) || is_known_flag(visit) ||
        access->site->flags & GPUSHIM__SITE_KNOWN_RACE || access->spot >= GPUSHIM__SPOTS)
        return;
    bool is_data = tick <= thread->flag_set &&
                   gpushim__owner_of(tick).origin == gpushim__owner_of(thread->flag_set).origin;
    thread->glance = is_data ? 0 : access->spot;
    gpushim__thread_after_thread(access, GPUSHIM__VOLATILE_READS, store,
                                 is_data ? GPUSHIM__WRITES : GPUSHIM__ATOMIC_WRITES);
}

void gpushim__watch_flag_read(const struct visit *visit)
{
    enum gpushim__plane plane = gpushim__read_plane(visit->access);
    if (plane == GPUSHIM__VOLATILE_READS)
        compare_with_signal(visit);
    talks_to_host(visit, true);
    gpushim__watch(visit, plane, NULL);
    listen(visit, last_written(visit), true);
}

/* Where this thread has read the word, in this plane and since the last barrier; or 0. */
static gpushim__spot own_read(const struct visit *visit, enum gpushim__plane plane)
{
    unsigned rank = visit->access->thread->rank;
    for (struct gpushim__member member = gpushim__latest(cell_of(visit, plane));
         gpushim__tick_in(member.stamp) >= visit->block->barrier; member = gpushim__earlier(member))
        if (gpushim__rank_in(member.stamp) / GPUSHIM__WARP_SIZE == rank / GPUSHIM__WARP_SIZE &&
            member.lanes >> rank % GPUSHIM__WARP_SIZE & 1 &&
            gpushim__owner_of(gpushim__tick_in(member.stamp)).origin == visit->block->origin)
            return gpushim__spot_in(member.stamp);
    return 0;
}

/* What a thread reads and writes back is data, unless it is known to be a flag. */
static bool is_signal(const struct visit *visit)
{
    return thread_of(visit)->has_fenced &&
           (is_known_flag(visit) || !own_read(visit, GPUSHIM__VOLATILE_READS));
}

void gpushim__watch_flag_write(const struct visit *visit, const void *value)
{
    const struct gpushim__access *access = visit->access;
    bool strong = access->site->flags & GPUSHIM__SITE_ATOMIC || is_signal(visit);
    talks_to_host(visit, true);
    gpushim__watch(visit, strong ? atomic_plane(access, false) : GPUSHIM__WRITES, value);
    announce(visit, true, false);
    thread_of(visit)->glance = 0;
}

void gpushim__shadow_atomic(const struct gpushim__access *access, enum gpushim__atomic_op op,
                            uint64_t old, bool wrote)
{
    struct visit visit = begin(access);
    bool observes = !(access->site->flags & GPUSHIM__SITE_UNUSED);
    bool heeds = observes && !(access->site->flags & GPUSHIM__SITE_INDEX);
    enum gpushim__plane plane = wrote ? atomic_plane(access, heeds) : GPUSHIM__ATOMIC_READS;

    /* An exchange is also how a word is stored atomically. */
    if ((op != GPUSHIM__EXCH || observes) && is_unset(&visit, &old))
        gpushim__read_unset(access, plane);
    if (wrote)
        gpushim__set_scalar(visit.set, visit.offset, access->bytes);

    if (op == GPUSHIM__CAS || op == GPUSHIM__MIN || op == GPUSHIM__MAX)
        gpushim__take_for_guess(own_read(&visit, GPUSHIM__READS));
    gpushim__tick set = observes ? last_written(&visit) : 0;
    talks_to_host(&visit, !wrote);
    gpushim__watch(&visit, plane, NULL);
    if (observes)
        listen(&visit, set, !wrote);
    if (wrote)
        announce(&visit, op == GPUSHIM__EXCH && !observes && thread_of(&visit)->has_fenced, true);
}
