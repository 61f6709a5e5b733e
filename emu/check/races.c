/* A thread's accesses. Each is compared with those that it conflicts with, and then recorded.
 *
 * Stores of the same value may race with each other. They form a crowd, and a read that follows any
 * one of them is in order, since no other can change what it gets. */
#include "transfers.h"
#include "verdicts.h"
#include "visit.h"

#define BIT(plane) (1u << GPUSHIM__##plane)

enum {
    ATOMICS = BIT(ATOMIC_WRITES) | BIT(ATOMIC_UPDATES) | BIT(BLOCK_ATOMICS),
    PLAIN = BIT(READS) | BIT(LDG_READS) | BIT(WRITES),
    FLAG = GPUSHIM__SITE_VOLATILE | GPUSHIM__SITE_ATOMIC
};

static const unsigned conflicts[GPUSHIM__PLANES] = {
    [GPUSHIM__READS] = BIT(WRITES) | ATOMICS,
    [GPUSHIM__LDG_READS] = BIT(WRITES) | ATOMICS,
    [GPUSHIM__VOLATILE_READS] = BIT(WRITES),
    [GPUSHIM__ATOMIC_READS] = BIT(WRITES) | BIT(BLOCK_ATOMICS),
    [GPUSHIM__WRITES] = GPUSHIM__READING_PLANES | ATOMICS, /* its own plane is a case apart */
    [GPUSHIM__ATOMIC_WRITES] = PLAIN | BIT(BLOCK_ATOMICS),
    [GPUSHIM__ATOMIC_UPDATES] = PLAIN | BIT(BLOCK_ATOMICS),
    [GPUSHIM__BLOCK_ATOMICS] = PLAIN | ATOMICS | BIT(ATOMIC_READS),
};

/* ---- Comparing ------------------------------------------------------------------------------- */

/* Is it one stamp that the same thread made, or the same block before a barrier? */
INLINE bool is_own(const struct gpushim__block_shadow *block, gpushim__cell cell,
                   gpushim__cell stamp)
{
    return !(cell & GPUSHIM__CROWD) && gpushim__tick_in(cell) >= block->resumed &&
           (!((cell ^ stamp) & GPUSHIM__RANK_BITS) || gpushim__tick_in(cell) < block->barrier);
}

INLINE bool is_plainly_before(const struct visit *visit, gpushim__cell cell)
{
    return gpushim__tick_in(cell) < visit->floor || is_own(visit->block, cell, visit->stamp);
}

/* The tick of the latest member that is ordered before the access, or 0. */
static gpushim__tick latest_ordered(const struct visit *visit, gpushim__cell cell)
{
    for (struct gpushim__member member = gpushim__latest(cell); member.lanes;
         member = gpushim__earlier(member))
        if (unordered(visit, member) != member.lanes)
            return gpushim__tick_in(member.stamp);
    return 0;
}

/* An atomic that reads a word has seen every atomic write to it so far, and needs no fence to order
 * those before what its thread does next with the same word. Returns the tick up to which that is
 * so, by the reads in these planes. */
static gpushim__tick observed(const struct visit *visit, const struct gpushim__page *page,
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

/* Are two accesses in order although neither happens before the other? */
static bool is_excused(const struct visit *visit, const struct gpushim__page *page, size_t at,
                       unsigned plane, struct gpushim__member earlier, unsigned earlier_plane)
{
    gpushim__tick tick = gpushim__tick_in(earlier.stamp);
    unsigned atomic = ATOMICS | BIT(ATOMIC_READS);
    if (1u << plane & atomic && 1u << earlier_plane & atomic)
        return gpushim__owner_of(tick).origin == visit->block->origin;
    if (earlier_plane == GPUSHIM__READS)
        return 1u << plane & ATOMICS && gpushim__is_guess(gpushim__spot_in(earlier.stamp));
    if (earlier_plane == GPUSHIM__ATOMIC_READS)
        return is_volatile(visit->stamp);
    return earlier_plane == GPUSHIM__WRITES && is_volatile(earlier.stamp) &&
           (plane == GPUSHIM__ATOMIC_READS ||
            tick <= observed(visit, page, at, BIT(ATOMIC_READS) | BIT(ATOMIC_UPDATES)));
}

/* Report the latest of the cell's accesses that races with this one, if any does. */
static void compare(const struct visit *visit, const struct gpushim__page *page, size_t at,
                    enum gpushim__plane plane, unsigned earlier_plane)
{
    gpushim__cell cell = *cell_at(page, earlier_plane, at);
    gpushim__tick floor = visit->floor;
    bool by_ldg = (plane == GPUSHIM__LDG_READS || earlier_plane == GPUSHIM__LDG_READS);
    if (!by_ldg && plane < GPUSHIM__WRITES && earlier_plane == GPUSHIM__WRITES &&
        latest_ordered(visit, cell) >= floor)
        return;
    if (!by_ldg && 1u << earlier_plane & ATOMICS && 1u << plane & PLAIN) {
        /* With no fence in sight, to read a counter is not to know that one came last. */
        unsigned witnesses = BIT(VOLATILE_READS) | BIT(ATOMIC_READS);
        if (plane == GPUSHIM__WRITES ||
            visit->block->threads[visit->access->thread->rank].has_fenced)
            witnesses |= BIT(ATOMIC_UPDATES) | BIT(BLOCK_ATOMICS);
        gpushim__tick seen = observed(visit, page, at, witnesses);
        floor = seen >= floor ? seen + 1 : floor;
    }

    for (struct gpushim__member member = gpushim__latest(cell);
         gpushim__tick_in(member.stamp) >= floor; member = gpushim__earlier(member)) {
        struct gpushim__member racing = member;
        const struct gpushim__segment *about =
            by_ldg ? gpushim__owner_of(gpushim__tick_in(member.stamp)).about : NULL;
        if (!about || about->launch != visit->block->launch)
            racing.lanes = unordered(visit, member);
        if (racing.lanes && !is_excused(visit, page, at, plane, racing, earlier_plane)) {
            gpushim__thread_after_thread(visit->access, plane, racing, earlier_plane);
            return;
        }
    }
}

/* `twin`: it stores what another store that it does not follow has stored. Reads since that one get
 * the same value whichever they see, so it is compared only with those before. */
static void compare_planes(const struct visit *visit, const struct gpushim__page *page, size_t from,
                           size_t to, enum gpushim__plane plane, bool twin)
{
    for (unsigned planes = page->planes & conflicts[plane]; planes; planes &= planes - 1) {
        unsigned other = (unsigned)__builtin_ctz(planes), shift = page->shifts[other];
        bool overwrites =
            plane == GPUSHIM__WRITES && 1u << other & (BIT(READS) | BIT(VOLATILE_READS));
        bool by_ldg = plane == GPUSHIM__LDG_READS || other == GPUSHIM__LDG_READS;
        for (size_t i = from >> shift; i << shift < to; i++) {
            gpushim__cell *cell = &page->cells[other][i];
            if (gpushim__tick_in(*cell) < visit->floor ||
                (overwrites && twin != ((*cell & GPUSHIM__OVERWRITTEN) != 0)))
                continue;
            if (by_ldg || !is_own(visit->block, *cell, visit->stamp))
                compare(visit, page, i << shift > from ? i << shift : from, plane, other);
            if (overwrites && shift <= page->shifts[GPUSHIM__WRITES])
                *cell |= GPUSHIM__OVERWRITTEN;
        }
    }
}

/* ---- Recording ------------------------------------------------------------------------------- */

__attribute__((noinline)) static void record_among(struct gpushim__page *page, size_t at,
                                                   gpushim__cell *cell, gpushim__cell stamp,
                                                   const struct gpushim__block_shadow *block)
{
    struct gpushim__member other = gpushim__latest(*cell);
    gpushim__tick tick = gpushim__tick_in(*cell);
    if (!(*cell & GPUSHIM__CROWD) && tick != gpushim__tick_in(stamp) &&
        !gpushim__unordered(block, gpushim__rank_in(stamp), tick,
                            gpushim__rank_in(other.stamp) / GPUSHIM__WARP_SIZE, other.lanes))
        *cell = stamp;
    else
        gpushim__join_crowd(page, at, cell, stamp, block);
}

INLINE void record(const struct visit *visit, struct gpushim__page *page, size_t at,
                   enum gpushim__plane plane)
{
    const struct gpushim__errand *launch = visit->block->launch;
    gpushim__cell *cell = cell_at(page, plane, at), stamp = visit->stamp;
    gpushim__tick tick = gpushim__tick_in(*cell);
    if (is_plainly_before(visit, *cell) || *cell & GPUSHIM__OVERWRITTEN)
        gpushim__replace(cell, stamp);
    else if (*cell & GPUSHIM__CROWD &&
             gpushim__head_of(*cell)->stamp == (stamp & ~(gpushim__cell)GPUSHIM__LANE_BITS))
        gpushim__head_of(*cell)->lanes |= 1u << gpushim__rank_in(stamp) % GPUSHIM__WARP_SIZE;
    else if (!(1u << plane & (BIT(READS) | BIT(LDG_READS) | BIT(ATOMIC_WRITES))) ||
             tick - launch->unheard >= launch->unheard_end - launch->unheard)
        record_among(page, at, cell, stamp, visit->block);
}

static bool any_unordered(const struct visit *visit, gpushim__cell cell)
{
    for (struct gpushim__member member = gpushim__latest(cell);
         gpushim__tick_in(member.stamp) >= visit->floor; member = gpushim__earlier(member))
        if (unordered(visit, member))
            return true;
    return false;
}

/* A store to one cell, of which `done` bytes have come before. */
static void overwrite(const struct visit *visit, struct gpushim__page *page, size_t at, size_t done,
                      const char *value)
{
    gpushim__cell *cell = cell_at(page, GPUSHIM__WRITES, at);
    size_t bytes = (size_t)1 << page->shifts[GPUSHIM__WRITES];
    bool twin = false;
    if (!is_plainly_before(visit, *cell)) {
        const char *old = visit->access->region->real + visit->access->offset + done;
        bool same = memcmp(old, value + done, bytes) == 0;
        twin = same && any_unordered(visit, *cell);
        if (!same)
            compare(visit, page, at, GPUSHIM__WRITES, GPUSHIM__WRITES);
    }
    compare_planes(visit, page, at, at + bytes, GPUSHIM__WRITES, twin);
    if (twin)
        gpushim__join_crowd(page, at, cell, visit->stamp, visit->block);
    else
        gpushim__replace(cell, visit->stamp);
}

INLINE bool is_clear_of_transfers(const struct visit *visit, enum gpushim__plane plane)
{
    const struct gpushim__access *access = visit->access;
    if (access->region->space == GPUSHIM__SHARED_SPACE)
        return true;
    const struct gpushim__memory_shadow *memory = access->region->shadow;
    const struct gpushim__clearance *clear = &memory->clear[plane >= GPUSHIM__WRITES];
    return clear->serial == visit->block->launch->ticket.serial && access->offset >= clear->from &&
           access->offset + access->bytes <= clear->to;
}

void gpushim__watch(const struct visit *visit, enum gpushim__plane plane, const void *value)
{
    const struct gpushim__access *access = visit->access;
    if (!(gpushim__checks & GPUSHIM__CHECK_RACE) ||
        access->site->flags & GPUSHIM__SITE_KNOWN_RACE || access->spot >= GPUSHIM__SPOTS)
        return;
    if (!is_clear_of_transfers(visit, plane))
        gpushim__meet_transfers(access, plane);

    unsigned shift =
        (unsigned)__builtin_ctzll(visit->offset | access->bytes | 1u << GPUSHIM__WIDEST);
    for (size_t done = 0; done < access->bytes;) {
        size_t offset = visit->offset + done, at = offset % GPUSHIM__PAGE;
        struct gpushim__page *page = visit->history->pages[offset / GPUSHIM__PAGE];
        if (!page || !page->cells[plane] || page->shifts[plane] > shift)
            page = gpushim__page_for(visit->history, offset, plane, shift);
        size_t bytes = (size_t)1 << page->shifts[plane];
        if (plane == GPUSHIM__WRITES) {
            overwrite(visit, page, at, done, value);
        } else {
            compare_planes(visit, page, at, at + bytes, plane, false);
            record(visit, page, at, plane);
        }
        done += bytes;
    }
}

/* Nearly every access is a plain one to a single cell, among other plain ones that are plainly in
 * order. This does for those what gpushim__watch would, and returns false, having done nothing, for
 * the rest. */
INLINE bool watch_quickly(const struct visit *visit, enum gpushim__plane plane)
{
    const struct gpushim__access *access = visit->access;
    struct gpushim__page *page = visit->history->pages[visit->offset / GPUSHIM__PAGE];
    if (!page || page->planes & ~(BIT(READS) | BIT(WRITES)) || !page->cells[plane] ||
        access->bytes != (size_t)1 << page->shifts[plane] || visit->offset & (access->bytes - 1) ||
        !is_clear_of_transfers(visit, plane))
        return false;

    size_t at = visit->offset % GPUSHIM__PAGE;
    enum gpushim__plane other = plane == GPUSHIM__READS ? GPUSHIM__WRITES : GPUSHIM__READS;
    gpushim__cell none = 0, *theirs = &none;
    if (page->cells[other]) {
        theirs = cell_at(page, other, at);
        if (page->shifts[other] != page->shifts[plane] || !is_plainly_before(visit, *theirs))
            return false;
    }
    if (plane == GPUSHIM__READS) {
        record(visit, page, at, plane);
        return true;
    }

    gpushim__cell *cell = cell_at(page, plane, at);
    if (!is_plainly_before(visit, *cell))
        return false;
    if (gpushim__tick_in(*theirs) >= visit->floor)
        *theirs |= GPUSHIM__OVERWRITTEN;
    gpushim__replace(cell, visit->stamp);
    return true;
}

/* ---- The events ------------------------------------------------------------------------------ */

INLINE bool may_be_quick(const struct gpushim__access *access)
{
    return access->thread->block->shadow == gpushim__timeline.running &&
           access->spot < GPUSHIM__SPOTS &&
           !(access->site->flags & (FLAG | GPUSHIM__SITE_LDG | GPUSHIM__SITE_KNOWN_RACE));
}

/* A scalar's load reports what is not set, and a struct's passes it on to `unset`, if there is one.
 */
__attribute__((noinline)) static void read_slowly(const struct gpushim__access *access, bool scalar,
                                                  unsigned char *unset)
{
    struct visit visit = begin(access);
    if (scalar && is_unset(&visit, access->region->real + access->offset))
        gpushim__read_unset(access, gpushim__read_plane(access));
    if (unset && gpushim__get_unset(visit.set, visit.offset, access->bytes, unset))
        gpushim__last_unset_copy = access->spot;
    if (access->site->flags & FLAG)
        gpushim__watch_flag_read(&visit);
    else
        gpushim__watch(&visit, gpushim__read_plane(access), NULL);
}

__attribute__((noinline)) static void write_slowly(const struct gpushim__access *access,
                                                   const void *value, const unsigned char *unset)
{
    struct visit visit = begin(access);
    if (!unset || !memchr(unset, 1, access->bytes))
        gpushim__set_range(visit.set, visit.offset, access->bytes, true);
    else if (access->region->space == GPUSHIM__SHARED_SPACE)
        gpushim__put_unset(visit.set, visit.offset, access->bytes, unset);
    else
        gpushim__put_unset(gpushim__need_bitmap(access->region->shadow), visit.offset,
                           access->bytes, unset);

    if (access->site->flags & FLAG)
        gpushim__watch_flag_write(&visit, value);
    else
        gpushim__watch(&visit, GPUSHIM__WRITES, value);
}

void gpushim__shadow_load(const struct gpushim__access *access)
{
    if (may_be_quick(access)) {
        struct visit visit = visit_of(access);
        if (!is_unset(&visit, access->region->real + access->offset) &&
            watch_quickly(&visit, GPUSHIM__READS))
            return;
    }
    read_slowly(access, true, NULL);
}

void gpushim__shadow_store(const struct gpushim__access *access, const void *value)
{
    if (may_be_quick(access)) {
        struct visit visit = visit_of(access);
        gpushim__set_scalar(visit.set, visit.offset, access->bytes);
        if (watch_quickly(&visit, GPUSHIM__WRITES))
            return;
    }
    write_slowly(access, value, NULL);
}

void gpushim__shadow_read(const struct gpushim__access *access, unsigned char *unset)
{
    enum { VECTOR = 16 }; /* the usual size */
    if (access->bytes == VECTOR && may_be_quick(access)) {
        struct visit visit = visit_of(access);
        if (gpushim__all_set(visit.set, visit.offset, VECTOR / 2) &&
            gpushim__all_set(visit.set, visit.offset + VECTOR / 2, VECTOR / 2) &&
            watch_quickly(&visit, GPUSHIM__READS)) {
            if (unset)
                memset(unset, 0, VECTOR);
            return;
        }
    }
    read_slowly(access, false, unset);
}

void gpushim__shadow_write(const struct gpushim__access *access, const void *value,
                           const unsigned char *unset)
{
    write_slowly(access, value, unset);
}
