/* Pages are closed from when work is queued until the host has waited for it, whenever it is done.
 * The host's first read and first write of a closed page are recorded as accesses, and open it.
 *
 * A system call that system_calls.c does not know fails on a closed page. So little is closed: what
 * a copy covers, and the allocations that a launch's arguments lead to. */
#include "host_pages.h"

#include "transfers.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Past the first limit the oldest is opened. Past the second a closure is opened as a whole, since
 * each touch costs a signal and splits a mapping. */
enum { MOST_CLOSURES = 256, MOST_TOUCHES = 128 };

struct closure {
    const struct gpushim__region *region;
    uintptr_t from, to;
    struct gpushim__ticket ticket;
    int protection;
    unsigned touches;
};

static struct closure closures[MOST_CLOSURES];
static unsigned count;

/* Valgrind, for one, calls every fault a read. So a page's second in a row opens it for writes. */
static uintptr_t last_read_page;

static uintptr_t page_of(uintptr_t address)
{
    return address & ~((uintptr_t)getpagesize() - 1);
}

static uintptr_t page_after(uintptr_t end)
{
    return page_of(end + (uintptr_t)getpagesize() - 1);
}

/* Pages that cannot be closed are only not watched. */
static void protect(uintptr_t from, uintptr_t to, int protection)
{
    if (from < to)
        mprotect((void *)from, to - from, protection);
}

/* Close the pages in a range again for those closures that have this protection. */
static void apply(uintptr_t from, uintptr_t to, int protection)
{
    for (const struct closure *each = closures; each != closures + count; each++)
        if (each->protection == protection)
            protect(each->from > from ? each->from : from, each->to < to ? each->to : to,
                    protection);
}

static void remove_closure(unsigned index)
{
    struct closure gone = closures[index];
    memmove(&closures[index], &closures[index + 1], (--count - index) * sizeof gone);
    protect(gone.from, gone.to, PROT_READ | PROT_WRITE);
    apply(gone.from, gone.to, PROT_READ);
    apply(gone.from, gone.to, PROT_NONE);
}

static void add_closure(struct closure closure)
{
    if (closure.from >= closure.to)
        return;
    for (struct closure *same = closures; same != closures + count; same++) {
        if (same->from == closure.from && same->to == closure.to &&
            same->protection == closure.protection && same->ticket.slot == closure.ticket.slot) {
            same->ticket = closure.ticket;
            if (same->touches == 0)
                return;
            remove_closure((unsigned)(same - closures));
            break;
        }
    }
    if (count == MOST_CLOSURES)
        remove_closure(0);
    closures[count++] = closure;
    last_read_page = 0;
    protect(closure.from, closure.to, closure.protection);
    if (closure.protection != PROT_NONE)
        apply(closure.from, closure.to, PROT_NONE);
}

static bool can_close(const struct gpushim__region *region)
{
    return region && region->shadow &&
           (region->space == GPUSHIM__MANAGED_SPACE || region->space == GPUSHIM__PINNED_SPACE);
}

/* A page that a large copy shares with its neighbour stays open, for the read() that fills that. */
static void close_for_copy(const struct gpushim__region *region, struct gpushim__transfer side,
                           struct gpushim__ticket ticket)
{
    uintptr_t from = region->start + side.offset, to = region->start + gpushim__end_of(&side);
    bool small = to - from < 2 * (uintptr_t)getpagesize();
    add_closure((struct closure){
        .region = region,
        .from = small || from == region->start ? page_of(from) : page_after(from),
        .to = small || to == region->start + region->bytes ? page_after(to) : page_of(to),
        .ticket = ticket,
        .protection = side.writes ? PROT_NONE : PROT_READ,
    });
}

/* A struct in managed memory often holds the pointers that a kernel works on, so with `deeper` the
 * first few words that each pointer leads to are searched too. */
static void close_targets(const char *words, size_t bytes, bool deeper,
                          struct gpushim__ticket ticket)
{
    enum { STRUCT_BYTES = 256 };
    for (size_t at = 0; at + sizeof(void *) <= bytes; at += sizeof(void *)) {
        const void *pointer;
        memcpy(&pointer, words + at, sizeof pointer);
        const struct gpushim__region *region = gpushim__region_at(pointer);
        if (!can_close(region))
            continue;
        add_closure((struct closure){.region = region,
                                     .from = page_of(region->start),
                                     .to = page_after(region->start + region->bytes),
                                     .ticket = ticket,
                                     .protection = PROT_NONE});
        size_t offset = (uintptr_t)pointer - region->start, rest = region->bytes - offset;
        if (deeper)
            close_targets(region->real + offset, rest < STRUCT_BYTES ? rest : STRUCT_BYTES, false,
                          ticket);
    }
}

void gpushim__close_pages(const struct gpushim__work *work, struct gpushim__ticket ticket)
{
    for (uint32_t i = 0; work->instrumented && i < work->job->param_count; i++)
        close_targets(work->job->args[i], work->job->params[i].size, true, ticket);
    if (work->kind == GPUSHIM__FREE)
        return;
    if (can_close(work->from))
        close_for_copy(work->from, gpushim__side_of(work, false), ticket);
    if (can_close(work->to))
        close_for_copy(work->to, gpushim__side_of(work, true), ticket);
}

void gpushim__reopen_pages(bool all)
{
    for (unsigned i = count; i-- > 0;)
        if (all || gpushim__host_follows(closures[i].ticket))
            remove_closure(i);
}

void gpushim__abandon_pages(const struct gpushim__region *region)
{
    for (unsigned i = count; i-- > 0;)
        if (closures[i].region == region)
            remove_closure(i);
}

static bool is_closed(uintptr_t from, uintptr_t to)
{
    for (const struct closure *each = closures; each != closures + count; each++)
        if (each->from < to && from < each->to)
            return true;
    return false;
}

void gpushim__shadow_touched(struct gpushim__region *region, size_t offset, gpushim__spot spot,
                             bool writes)
{
    uintptr_t page = page_of(region->start + offset);
    if (offset < region->bytes)
        gpushim__watch_host(region, offset, 1, spot, writes);
    for (unsigned i = count; i-- > 0;)
        if (closures[i].from <= page && page < closures[i].to &&
            ++closures[i].touches > MOST_TOUCHES)
            remove_closure(i);

    bool for_reads = !writes && page != last_read_page && is_closed(page, page + 1);
    last_read_page = page;
    protect(page, page_after(page + 1), for_reads ? PROT_READ : PROT_READ | PROT_WRITE);
}

void *gpushim__host_uses(void *buffer, size_t bytes, bool writes)
{
    struct gpushim__region *region = gpushim__region_at(buffer);
    if (!can_close(region))
        return buffer;
    size_t offset = (uintptr_t)buffer - region->start;
    bytes = bytes < region->bytes - offset ? bytes : region->bytes - offset;
    if (bytes > 0 && is_closed((uintptr_t)buffer, (uintptr_t)buffer + bytes))
        gpushim__watch_host(region, offset, bytes, gpushim__host_spot(), writes);
    return region->real + offset;
}
