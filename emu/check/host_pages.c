/* A system call fails on a closed page, and a signal handler that faults there may find any lock
 * held. So a page is closed only while every access that would fault on it is a race: against
 * writes if unwaited work has used all of the allocation's bytes on it, and against reads too if
 * that work has written them all. */
#include "host_pages.h"

#include "frame.h"
#include "host_contents.h"
#include "transfers.h"

#include "emu/tools.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each place where the protection changes costs one of the process's 65,530 mappings. */
enum { MOST_BOUNDARIES = 8192 };

enum closure { OPEN, TO_WRITES, TO_ALL };

struct page {
    struct gpushim__witness witness; /* why it is closed */
    enum closure closure;
    bool used; /* since it was last reviewed */
};

struct page_span {
    size_t first, end; /* page numbers; empty if `end` is 0 */
};

struct gpushim__page_watch {
    struct gpushim__region *region;
    size_t page_count, used_count;
    struct page_span used, closed; /* each holds all pages that are so */
    bool is_active;                /* either may have pages */
    LIST_ENTRY(gpushim__page_watch) link;
    struct page pages[];
};

static LIST_HEAD(, gpushim__page_watch) active;
static size_t boundaries;

static size_t page_bytes(void)
{
    return (size_t)getpagesize();
}

static void widen(struct page_span *span, size_t number)
{
    span->first = span->end == 0 || number < span->first ? number : span->first;
    span->end = number < span->end ? span->end : number + 1;
}

static struct gpushim__page_watch *watch_of(const struct gpushim__region *region)
{
    return ((struct gpushim__memory_shadow *)region->shadow)->page_watch;
}

/* ---- Closing and opening --------------------------------------------------------------------- */

/* Adjacent pages that get the same closure, for one system call. */
struct change {
    struct gpushim__page_watch *watch;
    struct page_span pages;
    enum closure closure;
};

/* Pages that cannot be closed are only not watched. */
static void apply(struct change *change)
{
    static const int protections[] = {
        [OPEN] = PROT_READ | PROT_WRITE, [TO_WRITES] = PROT_READ, [TO_ALL] = PROT_NONE};
    struct page_span pages = change->pages;
    if (pages.end > 0)
        mprotect((char *)change->watch->region->start + pages.first * page_bytes(),
                 (pages.end - pages.first) * page_bytes(), protections[change->closure]);
    change->pages = (struct page_span){0};
}

static size_t boundaries_of(const struct gpushim__page_watch *watch, size_t number)
{
    const struct page *page = &watch->pages[number];
    return (size_t)(page->closure != (number > 0 ? page[-1].closure : OPEN)) +
           (page->closure != (number + 1 < watch->page_count ? page[1].closure : OPEN));
}

static void set_closure(struct change *change, size_t number, enum closure closure)
{
    struct gpushim__page_watch *watch = change->watch;
    if (watch->pages[number].closure == closure)
        return;
    boundaries -= boundaries_of(watch, number);
    watch->pages[number].closure = closure;
    boundaries += boundaries_of(watch, number);
    if (closure != OPEN)
        widen(&watch->closed, number);

    if (closure != change->closure || number != change->pages.end)
        apply(change);
    change->closure = closure;
    widen(&change->pages, number);
}

static void open_all_of(struct gpushim__page_watch *watch)
{
    struct change change = {.watch = watch};
    for (size_t number = watch->closed.first; number < watch->closed.end; number++)
        set_closure(&change, number, OPEN);
    apply(&change);
    watch->closed = (struct page_span){0};
}

/* ---- Pages that work has used ---------------------------------------------------------------- */

static void mark_used(struct gpushim__page_watch *watch, size_t number)
{
    watch->used_count += !watch->pages[number].used;
    watch->pages[number].used = true;
    widen(&watch->used, number);
}

struct gpushim__byte_span gpushim__pages_used(struct gpushim__region *region,
                                              struct gpushim__byte_span used)
{
    struct gpushim__memory_shadow *memory = region->shadow;
    struct gpushim__page_watch *watch = memory->page_watch;
    size_t size = page_bytes();
    if (!watch) {
        size_t count = (region->bytes + size - 1) / size;
        watch = memory->page_watch = gpushim__need(sizeof *watch + count * sizeof(struct page));
        watch->region = region;
        watch->page_count = count;
    }
    if (!watch->is_active)
        LIST_INSERT_HEAD(&active, watch, link);
    watch->is_active = true;

    struct page_span pages = {used.from / size, (used.to + size - 1) / size};
    for (size_t number = pages.first; number < pages.end; number++)
        mark_used(watch, number);
    if (watch->used_count == watch->used.end - watch->used.first)
        pages = watch->used;
    return (struct gpushim__byte_span){pages.first * size, pages.end * size};
}

static void review_page(struct change *change, size_t number, bool may_close)
{
    struct gpushim__region *region = change->watch->region;
    struct page *page = &change->watch->pages[number];
    size_t from = number * page_bytes(), to = from + page_bytes();
    struct gpushim__byte_span span = {from, to < region->bytes ? to : region->bytes};
    if (page->closure == TO_ALL)
        return;
    if (may_close && gpushim__is_hosts(region) && boundaries < MOST_BOUNDARIES) {
        if (gpushim__is_all_in_use(region, span, true, &page->witness))
            set_closure(change, number, TO_ALL);
        else if (page->closure == OPEN &&
                 gpushim__is_all_in_use(region, span, false, &page->witness))
            set_closure(change, number, TO_WRITES);
    }
    if (page->closure == OPEN)
        gpushim__keep_snapshot(region, span);
}

/* The marks stay while another thread's work is running, since that may have made some. */
static void review(struct gpushim__page_watch *watch, bool may_close)
{
    struct gpushim__memory_shadow *memory = watch->region->shadow;
    bool idle = TAILQ_EMPTY(&gpushim__activity.pending);
    struct change change = {.watch = watch};
    for (size_t number = watch->used.first; number < watch->used.end; number++) {
        if (watch->pages[number].used)
            review_page(&change, number, may_close);
        watch->pages[number].used &= !idle;
    }
    apply(&change);
    if (idle) {
        watch->used = (struct page_span){0};
        watch->used_count = 0;
        memset(memory->clear, 0, sizeof memory->clear);
    }
}

/* A fault kills a thread that blocks SIGSEGV, and leaves Valgrind's registers inexact. */
static bool survives_faults(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    return !sigismember(&blocked, SIGSEGV) && !gpushim__under_valgrind();
}

void gpushim__watch_used_pages(void)
{
    bool may_close = !LIST_EMPTY(&active) && survives_faults();
    for (struct gpushim__page_watch *watch = LIST_FIRST(&active), *next; watch; watch = next) {
        next = LIST_NEXT(watch, link);
        if (watch->used.end > 0)
            review(watch, may_close);
        watch->is_active = watch->used.end > 0 || watch->closed.end > 0;
        if (!watch->is_active)
            LIST_REMOVE(watch, link);
    }
}

/* ---- The end of a watch ---------------------------------------------------------------------- */

/* Other work may be using a page too, so each that opens is reviewed again. */
static void open_followed(struct gpushim__page_watch *watch, const struct gpushim__clock *clock)
{
    struct change change = {.watch = watch};
    struct page_span closed = watch->closed;
    watch->closed = (struct page_span){0};
    for (size_t number = closed.first; number < closed.end; number++) {
        const struct page *page = &watch->pages[number];
        if (page->closure == OPEN)
            continue;
        if (clock && !page->witness.has_others && !gpushim__follows(clock, page->witness.first)) {
            widen(&watch->closed, number);
            continue;
        }
        set_closure(&change, number, OPEN);
        mark_used(watch, number);
    }
    apply(&change);
}

void gpushim__open_pages(const struct gpushim__clock *clock)
{
    for (struct gpushim__page_watch *watch = LIST_FIRST(&active); watch;
         watch = LIST_NEXT(watch, link))
        open_followed(watch, clock);
}

static void deactivate(struct gpushim__page_watch *watch)
{
    struct gpushim__memory_shadow *memory = watch->region->shadow;
    open_all_of(watch);
    for (size_t number = watch->used.first; number < watch->used.end; number++)
        watch->pages[number].used = false;
    watch->used = (struct page_span){0};
    watch->used_count = 0;
    memset(memory->clear, 0, sizeof memory->clear);
    watch->is_active = false;
    LIST_REMOVE(watch, link);
}

void gpushim__abandon_pages(const struct gpushim__region *region)
{
    gpushim__drop_snapshots(region);
    while (!region && !LIST_EMPTY(&active))
        deactivate(LIST_FIRST(&active));
    struct gpushim__page_watch *watch = region ? watch_of(region) : NULL;
    if (watch && watch->is_active)
        deactivate(watch);
    free(watch);
}

/* ---- Faults ---------------------------------------------------------------------------------- */

void gpushim__shadow_touched(struct gpushim__region *region, size_t offset,
                             gpushim__location location, bool writes)
{
    gpushim__watch_host(region, (struct gpushim__byte_span){offset, offset + 1}, location, writes);

    struct change change = {.watch = watch_of(region)};
    if (change.watch && boundaries >= MOST_BOUNDARIES)
        open_all_of(change.watch);
    else if (change.watch)
        set_closure(&change, offset / page_bytes(), OPEN);
    apply(&change);
}
