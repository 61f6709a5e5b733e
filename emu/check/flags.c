/* Volatile and atomic accesses, which may be flags that carry fences from thread to thread.
 *
 * A volatile store is a signal, and as good as an atomic, if a fence has come before it. A volatile
 * load is if it polls. Any other volatile access races like a plain one with all but atomics. */
#include "unset.h"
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

/* Not every atomic does, or a counter that the host reads too early would go unreported. */
static void note_talk(const struct visit *visit, bool is_flag)
{
    enum gpushim__space space = visit->access->region->space;
    if ((is_flag || visit->access->site->scope == GPUSHIM__SYSTEM_SCOPE) &&
        (space == GPUSHIM__MANAGED_SPACE || space == GPUSHIM__PINNED_SPACE))
        gpushim__talks_to_host(visit->block->launch);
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

void gpushim__watch_flag_read(const struct visit *visit)
{
    const struct gpushim__access *access = visit->access;
    note_talk(visit, true);
    gpushim__watch(visit, gpushim__read_plane(access), NULL);
    gpushim__read_signal(visit->block, access->thread->rank, address_of(access), range_of(access));
    visit->block->threads[access->thread->rank].last_volatile = address_of(access);
}

static gpushim__cell cell_of(const struct visit *visit, enum gpushim__plane plane)
{
    const struct gpushim__page *page = visit->history->pages[visit->offset / GPUSHIM__PAGE];
    return page && page->cells[plane] ? *cell_at(page, plane, visit->offset % GPUSHIM__PAGE) : 0;
}

/* What is read and written back after a fence is data under a lock, unless it is also polled. */
static bool is_signal(const struct visit *visit)
{
    const struct gpushim__thread_shadow *thread =
        &visit->block->threads[visit->access->thread->rank];
    return thread->has_fenced && (thread->last_volatile != address_of(visit->access) ||
                                  gpushim__tick_in(cell_of(visit, GPUSHIM__ATOMIC_READS)) >=
                                      visit->block->launch->settled);
}

void gpushim__watch_flag_write(const struct visit *visit, const void *value)
{
    const struct gpushim__access *access = visit->access;
    bool strong = access->site->flags & GPUSHIM__SITE_ATOMIC || is_signal(visit);
    note_talk(visit, true);
    gpushim__watch(visit, strong ? atomic_plane(access, false) : GPUSHIM__WRITES, value);
    gpushim__write_signal(visit->block, access->thread->rank, address_of(access), range_of(access),
                          false);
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
                            bool wrote)
{
    struct visit visit = begin(access);
    unsigned rank = access->thread->rank;
    bool observes = !(access->site->flags & GPUSHIM__SITE_UNUSED);
    enum gpushim__plane plane = wrote ? atomic_plane(access, observes) : GPUSHIM__ATOMIC_READS;

    /* An exchange is also how a word is stored atomically. */
    if (op != GPUSHIM__EXCH && !gpushim__all_set(visit.set, visit.offset, access->bytes))
        gpushim__read_unset(access, plane);
    if (wrote)
        gpushim__set_scalar(visit.set, visit.offset, access->bytes);

    if (op == GPUSHIM__CAS || op == GPUSHIM__MIN || op == GPUSHIM__MAX)
        find_guess(&visit);
    note_talk(&visit, op == GPUSHIM__LOAD || !wrote);
    gpushim__watch(&visit, plane, NULL);
    if (observes)
        gpushim__read_signal(visit.block, rank, address_of(access), range_of(access));
    if (wrote)
        gpushim__write_signal(visit.block, rank, address_of(access), range_of(access), true);
}
