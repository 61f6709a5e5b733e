/* Volatile and atomic accesses, which may be flags that carry fences from thread to thread.
 *
 * A volatile store is a signal, and as good as an atomic, if a fence has come before it. A volatile
 * load is if it polls. Any other volatile access races like a plain one with all but atomics. */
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
    enum gpushim__space space = visit->access->region->space;
    bool talks = (is_flag || visit->access->site->scope == GPUSHIM__SYSTEM_SCOPE) &&
                 space >= GPUSHIM__MANAGED_SPACE && space <= GPUSHIM__REGISTERED_SPACE;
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
    if (gpushim__read_plane(access) == GPUSHIM__ATOMIC_READS) {
        thread_of(visit)->flag = address_of(access);
        thread_of(visit)->flag_set = set;
    }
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

static enum gpushim__plane atomic_plane(const struct gpushim__access *access, bool observes)
{
    if (access->region->space != GPUSHIM__SHARED_SPACE && range_of(access) == GPUSHIM__NEAR)
        return GPUSHIM__BLOCK_ATOMICS;
    return observes ? GPUSHIM__ATOMIC_UPDATES : GPUSHIM__ATOMIC_WRITES;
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

/* A volatile store that looked like a signal was data, if its block went on to set the flag that
 * this thread has just seen. */
static void compare_with_data(const struct visit *visit)
{
    const struct gpushim__access *access = visit->access;
    const struct gpushim__thread_shadow *thread = thread_of(visit);
    struct gpushim__member store = gpushim__latest(cell_of(visit, GPUSHIM__ATOMIC_WRITES));
    gpushim__tick tick = gpushim__tick_in(store.stamp);
    if (access->site->flags & GPUSHIM__SITE_KNOWN_RACE || thread->flag == address_of(access) ||
        tick > thread->flag_set || !(store.lanes = unordered(visit, store)))
        return;
    if (is_volatile(store.stamp) &&
        gpushim__owner_of(tick).origin == gpushim__owner_of(thread->flag_set).origin)
        gpushim__thread_after_thread(access, GPUSHIM__VOLATILE_READS, store, GPUSHIM__WRITES);
}

void gpushim__watch_flag_read(const struct visit *visit)
{
    enum gpushim__plane plane = gpushim__read_plane(visit->access);
    if (plane == GPUSHIM__VOLATILE_READS)
        compare_with_data(visit);
    talks_to_host(visit, true);
    gpushim__watch(visit, plane, NULL);
    listen(visit, last_written(visit), true);
    thread_of(visit)->last_volatile = address_of(visit->access);
}

/* What is read and written back after a fence is data under a lock, unless it is also polled. */
static bool is_signal(const struct visit *visit)
{
    const struct gpushim__thread_shadow *thread = thread_of(visit);
    return thread->has_fenced && (thread->last_volatile != address_of(visit->access) ||
                                  gpushim__tick_in(cell_of(visit, GPUSHIM__ATOMIC_READS)) >=
                                      visit->block->launch->settled);
}

void gpushim__watch_flag_write(const struct visit *visit, const void *value)
{
    const struct gpushim__access *access = visit->access;
    bool strong = access->site->flags & GPUSHIM__SITE_ATOMIC || is_signal(visit);
    talks_to_host(visit, true);
    gpushim__watch(visit, strong ? atomic_plane(access, false) : GPUSHIM__WRITES, value);
    announce(visit, true, false);
}

/* Has this thread just read the word with a plain load? Then that is a guess. */
static void find_guess(const struct visit *visit)
{
    unsigned rank = visit->access->thread->rank;
    struct gpushim__member member = gpushim__latest(cell_of(visit, GPUSHIM__READS));
    for (; gpushim__tick_in(member.stamp) >= visit->block->barrier;
         member = gpushim__earlier(member)) {
        gpushim__spot spot = gpushim__spot_in(member.stamp);
        if (gpushim__rank_in(member.stamp) / GPUSHIM__WARP_SIZE == rank / GPUSHIM__WARP_SIZE &&
            member.lanes >> rank % GPUSHIM__WARP_SIZE & 1 &&
            gpushim__owner_of(gpushim__tick_in(member.stamp)).origin == visit->block->origin) {
            gpushim__guesses[spot / 8] |= (unsigned char)(1u << spot % 8);
            return;
        }
    }
}

void gpushim__shadow_atomic(const struct gpushim__access *access, enum gpushim__atomic_op op,
                            uint64_t old, bool wrote)
{
    struct visit visit = begin(access);
    bool observes = !(access->site->flags & GPUSHIM__SITE_UNUSED);
    enum gpushim__plane plane = wrote ? atomic_plane(access, observes) : GPUSHIM__ATOMIC_READS;

    /* An exchange is also how a word is stored atomically. */
    if ((op != GPUSHIM__EXCH || observes) && is_unset(&visit, &old))
        gpushim__read_unset(access, plane);
    if (wrote)
        gpushim__set_scalar(visit.set, visit.offset, access->bytes);

    if (op == GPUSHIM__CAS || op == GPUSHIM__MIN || op == GPUSHIM__MAX)
        find_guess(&visit);
    gpushim__tick set = observes ? last_written(&visit) : 0;
    talks_to_host(&visit, !wrote);
    gpushim__watch(&visit, plane, NULL);
    if (observes)
        listen(&visit, set, !wrote);
    if (wrote)
        announce(&visit, op == GPUSHIM__EXCH && !observes && thread_of(&visit)->has_fenced, true);
}
