/* A thread's accesses. Each is compared with those that it conflicts with, and then recorded.
 *
 * Two conflicting accesses race unless one happens before the other, or they are morally strong:
 * both atomic, and each within the other's scope (PTX ISA, "Memory Consistency Model").
 *
 * Where racing stores of the same value are tolerated, they form an access set that acts as one
 * store. A read that follows any of them is in order, since no other can change what it gets. */
#include "quick.h"
#include "transfers.h"
#include "verdicts.h"

#define BIT(plane) (1u << GPUSHIM__##plane)

enum {
    ATOMICS = GPUSHIM__ATOMIC_PLANES & ~GPUSHIM__READING_PLANES,
    PLAIN = BIT(READS) | BIT(LDG_READS) | BIT(WRITES),
    BLOCK_SCOPED = BIT(BLOCK_ATOMIC_READS) | BIT(BLOCK_ATOMICS)
};

const unsigned gpushim__conflicts[GPUSHIM__PLANES] = {
    [GPUSHIM__READS] = BIT(WRITES) | ATOMICS,
    [GPUSHIM__LDG_READS] = BIT(WRITES) | ATOMICS,
    [GPUSHIM__GUESSES] = BIT(WRITES),
    [GPUSHIM__ATOMIC_READS] = BIT(WRITES) | BIT(BLOCK_ATOMICS),
    [GPUSHIM__BLOCK_ATOMIC_READS] = BIT(WRITES) | ATOMICS,
    [GPUSHIM__WRITES] = GPUSHIM__READING_PLANES | ATOMICS, /* its own plane is a case apart */
    [GPUSHIM__ATOMIC_WRITES] = PLAIN | BLOCK_SCOPED,
    [GPUSHIM__ATOMIC_UPDATES] = PLAIN | BLOCK_SCOPED,
    [GPUSHIM__BLOCK_ATOMICS] = PLAIN | GPUSHIM__ATOMIC_PLANES,
};

/* ---- Comparing ------------------------------------------------------------------------------- */

/* The tick of the latest member that is ordered before the access, or 0. */
static gpushim__tick latest_ordered(const struct visit *visit, gpushim__cell cell)
{
    for (struct gpushim__member member = gpushim__latest(cell); member.lanes;
         member = gpushim__earlier(member))
        if (unordered(visit, member) != member.lanes)
            return gpushim__tick_in(member.stamp);
    return 0;
}

/* The tick of the latest read in these planes that is ordered before the access, or 0. */
static gpushim__tick latest_read(const struct visit *visit, const struct gpushim__page *page,
                                 size_t at, unsigned planes)
{
    gpushim__tick latest = 0;
    for (planes &= page->planes; planes; planes &= planes - 1) {
        gpushim__tick tick =
            latest_ordered(visit, *cell_at(page, (unsigned)__builtin_ctz(planes), at));
        latest = tick > latest ? tick : latest;
    }
    return latest;
}

/* An atomic that reads a word has observed every atomic write to it so far, and needs no fence to
 * order those before what its thread does next with that word. Returns the tick up to which that is
 * so. With no fence in sight, to read a counter is not to know that one came last in every run. */
static gpushim__tick observed(const struct visit *visit, const struct gpushim__page *page,
                              size_t at, enum gpushim__plane plane)
{
    unsigned observers = GPUSHIM__POLLING_PLANES;
    if (plane == GPUSHIM__WRITES || visit->block->threads[visit->access->thread->rank].has_fenced)
        observers |= BIT(ATOMIC_UPDATES) | BIT(BLOCK_ATOMICS);
    return latest_read(visit, page, at, observers);
}

/* `earlier` is an access that does not happen before this one. */
static bool is_morally_strong(const struct visit *visit, const struct gpushim__page *page,
                              size_t at, const struct gpushim__race *race, gpushim__tick earlier)
{
    if (!gpushim__is_atomic(race->earlier_plane) &&
        !(gpushim__has_flag(race->earlier_location, GPUSHIM__SITE_VOLATILE) &&
          gpushim__is_polled(visit)))
        return false;
    if (!gpushim__is_atomic(race->plane))
        return race->earlier_plane == GPUSHIM__WRITES && race->plane != GPUSHIM__LDG_READS &&
               earlier <= observed(visit, page, at, race->plane);
    return !((1u << race->plane | 1u << race->earlier_plane) & BLOCK_SCOPED) ||
           gpushim__owner_of(earlier).origin == visit->block->origin;
}

/* Report the latest of the cell's accesses that races with this one, if any does. Returns true for
 * a store of the same value that is tolerated. */
static bool compare(const struct visit *visit, const struct gpushim__page *page, size_t at,
                    struct gpushim__race race)
{
    gpushim__cell cell = *cell_at(page, race.earlier_plane, at);
    gpushim__tick floor = visit->floor;
    bool by_ldg = race.plane == GPUSHIM__LDG_READS || race.earlier_plane == GPUSHIM__LDG_READS;
    if (!by_ldg && race.plane < GPUSHIM__WRITES && race.earlier_plane == GPUSHIM__WRITES &&
        latest_ordered(visit, cell) >= floor)
        return false;
    if (!by_ldg && 1u << race.earlier_plane & ATOMICS && 1u << race.plane & PLAIN) {
        gpushim__tick seen = observed(visit, page, at, race.plane);
        floor = seen >= floor ? seen + 1 : floor;
    }

    race.location = gpushim__location_in(visit->stamp);
    for (struct gpushim__member member = gpushim__latest(cell);
         gpushim__tick_in(member.stamp) >= floor; member = gpushim__earlier(member)) {
        gpushim__tick tick = gpushim__tick_in(member.stamp);
        struct gpushim__member racing = member;
        const struct gpushim__segment *about = by_ldg ? gpushim__owner_of(tick).about : NULL;
        if (!about || about->launch != visit->block->launch)
            racing.lanes = unordered(visit, member);
        race.earlier_location = gpushim__location_in(member.stamp);
        if (!racing.lanes || is_morally_strong(visit, page, at, &race, tick))
            continue;

        race.lacks_acquire = gpushim__lacks_acquire(
            visit->block, visit->access->thread->rank, tick,
            gpushim__rank_in(racing.stamp) / GPUSHIM__WARP_SIZE, racing.lanes);
        race.has_read = race.lacks_acquire && race.plane >= GPUSHIM__WRITES &&
                        latest_read(visit, page, at, BIT(READS)) >= tick;
        enum gpushim__tolerance tolerance = gpushim__tolerance_of(&race);
        if (!gpushim__tolerates(tolerance)) {
            gpushim__thread_after_thread(visit->access, &race, racing);
            return false;
        }
        if (tolerance == GPUSHIM__SAME_VALUE)
            return true;
    }
    return false;
}

/* `joins`: it joins a set of stores of the same value. Reads since the first of those get that
 * value whichever they see, so it is compared only with the reads before. */
static void compare_planes(const struct visit *visit, const struct gpushim__page *page, size_t from,
                           size_t to, enum gpushim__plane plane, bool joins)
{
    for (unsigned planes = page->planes & gpushim__conflicts[plane]; planes; planes &= planes - 1) {
        unsigned other = (unsigned)__builtin_ctz(planes), shift = page->shifts[other];
        bool overwrites = plane == GPUSHIM__WRITES && other == GPUSHIM__READS;
        bool by_ldg = plane == GPUSHIM__LDG_READS || other == GPUSHIM__LDG_READS;
        for (size_t i = from >> shift; i << shift < to; i++) {
            gpushim__cell *cell = &page->cells[other][i];
            if (gpushim__tick_in(*cell) < visit->floor ||
                (overwrites && joins != ((*cell & GPUSHIM__OVERWRITTEN) != 0)))
                continue;
            if (by_ldg || !is_own(visit->block, *cell, visit->stamp))
                compare(visit, page, i << shift > from ? i << shift : from,
                        (struct gpushim__race){.plane = plane, .earlier_plane = other});
            if (overwrites && shift <= page->shifts[GPUSHIM__WRITES])
                *cell |= GPUSHIM__OVERWRITTEN;
        }
    }
}

/* False if compare_planes would surely find nothing for this cell, which takes less to see. */
INLINE bool may_conflict(const struct visit *visit, const struct gpushim__page *page, size_t at,
                         enum gpushim__plane plane)
{
    for (unsigned planes = page->planes & gpushim__conflicts[plane]; planes; planes &= planes - 1) {
        unsigned other = (unsigned)__builtin_ctz(planes);
        if (page->shifts[other] < page->shifts[plane] ||
            gpushim__tick_in(*cell_at(page, other, at)) >= visit->floor)
            return true;
    }
    return false;
}

/* A copy that is filled up with zeros comes as two from one thread. */
static void compare_with_copies(const struct visit *visit, enum gpushim__plane plane,
                                const void *value)
{
    const struct gpushim__access *access = visit->access;
    for (size_t at = visit->offset; at < visit->offset + access->bytes; at = (at | 3) + 1) {
        const struct gpushim__page *page = visit->history->pages[at / GPUSHIM__PAGE];
        gpushim__cell copy = page && page->planes & BIT(COPIES_IN_FLIGHT)
                                 ? *cell_at(page, GPUSHIM__COPIES_IN_FLIGHT, at % GPUSHIM__PAGE)
                                 : 0;
        if (gpushim__tick_in(copy) < visit->block->origin ||
            (access->site->flags & GPUSHIM__SITE_ASYNC &&
             gpushim__rank_in(copy) == access->thread->rank))
            continue;
        struct gpushim__race race = {
            plane, GPUSHIM__COPIES_IN_FLIGHT, access->location, gpushim__location_in(copy),
            .same_value =
                value && !memcmp(access->region->real + access->offset, value, access->bytes)};
        if (!gpushim__tolerates(gpushim__tolerance_of(&race)))
            gpushim__thread_after_thread(access, &race, gpushim__latest(copy));
        return;
    }
}

/* ---- Recording ------------------------------------------------------------------------------- */

INLINE bool is_plainly_before(const struct visit *visit, gpushim__cell cell)
{
    return gpushim__tick_in(cell) < visit->floor || is_own(visit->block, cell, visit->stamp);
}

static bool follows_lone_stamp(const struct visit *visit, gpushim__cell cell)
{
    gpushim__tick tick = gpushim__tick_in(cell);
    unsigned rank = gpushim__rank_in(cell);
    return !(cell & GPUSHIM__IS_SET) && tick != gpushim__tick_in(visit->stamp) &&
           !gpushim__unordered(visit->block, gpushim__rank_in(visit->stamp), tick,
                               rank / GPUSHIM__WARP_SIZE, 1u << rank % GPUSHIM__WARP_SIZE);
}

void gpushim__record_access(const struct visit *visit, struct gpushim__page *page,
                            gpushim__cell *cell, enum gpushim__plane plane)
{
    if (is_plainly_before(visit, *cell) || *cell & GPUSHIM__OVERWRITTEN) {
        gpushim__replace(cell, visit->stamp);
        return;
    }
    size_t index = (size_t)(cell - page->cells[plane]);
    bool is_passive = 1u << plane & GPUSHIM__PASSIVE_PLANES;
    if ((is_passive && (omit_after_unheard(visit->block->launch, cell, visit->stamp) ||
                        gpushim__defer(page, plane, index, visit->stamp))) ||
        join_own_warp(*cell, visit->stamp))
        return;
    if (follows_lone_stamp(visit, *cell))
        *cell = visit->stamp;
    else
        gpushim__join_set(page, index << page->shifts[plane], cell, visit->stamp, visit->block);
}

/* A store to one cell, of which `done` bytes have come before. */
static void overwrite(const struct visit *visit, struct gpushim__page *page, size_t at, size_t done,
                      const char *value)
{
    gpushim__cell *cell = cell_at(page, GPUSHIM__WRITES, at);
    size_t bytes = (size_t)1 << page->shifts[GPUSHIM__WRITES];
    const char *old = visit->access->region->real + visit->access->offset + done;
    bool joins = !is_plainly_before(visit, *cell) &&
                 compare(visit, page, at,
                         (struct gpushim__race){GPUSHIM__WRITES, GPUSHIM__WRITES,
                                                .same_value = !memcmp(old, value + done, bytes)});
    compare_planes(visit, page, at, at + bytes, GPUSHIM__WRITES, joins);
    if (joins)
        gpushim__join_set(page, at, cell, visit->stamp, visit->block);
    else
        gpushim__replace(cell, visit->stamp);
}

struct gpushim__clearance gpushim__clearance_for(const struct visit *visit,
                                                 enum gpushim__plane plane)
{
    const struct gpushim__access *access = visit->access;
    if (access->region->space == GPUSHIM__SHARED_SPACE)
        return (struct gpushim__clearance){.to = SIZE_MAX};
    const struct gpushim__memory_shadow *memory = access->region->shadow;
    struct gpushim__clearance clear = memory->clear[plane >= GPUSHIM__WRITES];
    bool holds = clear.serial == visit->block->launch->ticket.serial &&
                 access->offset >= clear.from && access->offset + access->bytes <= clear.to;
    return holds ? clear : (struct gpushim__clearance){0};
}

INLINE bool is_clear_of_transfers(const struct visit *visit, enum gpushim__plane plane)
{
    return gpushim__clearance_for(visit, plane).to > 0;
}

void gpushim__watch(const struct visit *visit, enum gpushim__plane plane, const void *value)
{
    const struct gpushim__access *access = visit->access;
    if (!(gpushim__checks & GPUSHIM__CHECK_RACE) ||
        access->site->flags & GPUSHIM__SITE_KNOWN_RACE || !gpushim__location_in(visit->stamp))
        return;
    if (!is_clear_of_transfers(visit, plane))
        gpushim__meet_transfers(access, plane);
    if (visit->block->in_flight && access->region->space == GPUSHIM__SHARED_SPACE)
        compare_with_copies(visit, plane, value);

    unsigned shift =
        (unsigned)__builtin_ctzll(visit->offset | access->bytes | 1u << GPUSHIM__WIDEST);
    for (size_t done = 0; done < access->bytes;) {
        size_t offset = visit->offset + done, at = offset % GPUSHIM__PAGE;
        struct gpushim__page *page = visit->history->pages[offset / GPUSHIM__PAGE];
        bool fits = page && page->cells[plane] && page->shifts[plane] <= shift;
        if (page)
            gpushim__flush_planes(page, fits ? ~(1u << plane) : ~0u);
        if (!fits)
            page = gpushim__page_for(visit->history, offset, plane, shift);
        size_t bytes = (size_t)1 << page->shifts[plane];
        if (plane == GPUSHIM__WRITES) {
            overwrite(visit, page, at, done, value);
        } else {
            if (may_conflict(visit, page, at, plane))
                compare_planes(visit, page, at, at + bytes, plane, false);
            gpushim__record_access(visit, page, cell_at(page, plane, at), plane);
        }
        done += bytes;
    }
}

/* ---- The events ------------------------------------------------------------------------------ */

/* A scalar's load reports unwritten bytes. A struct's passes them on to `unset`, if given. */
static void read_and_watch(const struct gpushim__access *access, bool scalar, unsigned char *unset)
{
    struct visit visit = begin(access);
    if (scalar && is_unset(&visit, access->region->real + access->offset))
        gpushim__read_unset(access, gpushim__read_plane(&visit));
    if (unset && gpushim__get_unset(visit.set, visit.offset, access->bytes, unset))
        gpushim__last_unset_copy = access->location;
    if (access->site->flags & GPUSHIM__SITE_VOLATILE)
        gpushim__watch_volatile_read(&visit);
    else
        gpushim__watch(&visit, gpushim__read_plane(&visit), NULL);
}

void gpushim__shadow_write(const struct gpushim__access *access, const void *value,
                           const unsigned char *unset)
{
    struct visit visit = begin(access);
    if (!unset || !memchr(unset, 0xff, access->bytes))
        gpushim__set_range(visit.set, visit.offset, access->bytes, true);
    else if (access->region->space == GPUSHIM__SHARED_SPACE)
        gpushim__put_unset(visit.set, visit.offset, access->bytes, unset);
    else
        gpushim__put_unset(gpushim__need_bitmap(access->region->shadow), visit.offset,
                           access->bytes, unset);

    if (access->site->flags & GPUSHIM__SITE_VOLATILE)
        gpushim__watch_volatile_write(&visit, value);
    else
        gpushim__watch(&visit, GPUSHIM__WRITES, value);
    if (access->site->flags & GPUSHIM__SITE_ASYNC && gpushim__checks & GPUSHIM__CHECK_RACE &&
        !(access->site->flags & GPUSHIM__SITE_KNOWN_RACE) &&
        access->region->space == GPUSHIM__SHARED_SPACE)
        gpushim__start_copy(&visit, value);
}

void gpushim__shadow_store(const struct gpushim__access *access, const void *value)
{
    gpushim__shadow_write(access, value, NULL);
}

void gpushim__shadow_load(const struct gpushim__access *access)
{
    read_and_watch(access, true, NULL);
}

void gpushim__shadow_read(const struct gpushim__access *access, unsigned char *unset)
{
    read_and_watch(access, false, unset);
}
