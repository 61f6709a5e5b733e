/* What the files share that keep track of memory, blocks and reports. Like checker.h, all of it
 * needs the lock unless it says otherwise. */
#ifndef GPUSHIM_EMU_CHECK_FRAME_H
#define GPUSHIM_EMU_CHECK_FRAME_H

#include "hooks.h"
#include "routes.h"
#include "shadow.h"

#include <semaphore.h>

static inline bool gpushim__shadowing(void)
{
    return gpushim__checks & (GPUSHIM__CHECK_RACE | GPUSHIM__CHECK_INIT);
}

static inline bool gpushim__has_shadow(const struct gpushim__region *region)
{
    return gpushim__shadowing() && region->space <= GPUSHIM__SHARED_SPACE;
}

enum { GPUSHIM__REPORTED_STATUS = 66 };

/* ---- checker.c ------------------------------------------------------------------------------- */

/* A copy that lasts, and that is the same pointer for the same text. */
const char *gpushim__intern(const char *text);

/* ---- lock.c ---------------------------------------------------------------------------------- */

bool gpushim__lock_wanted(void);
void gpushim__reset_lock(void); /* in the child of a fork */

/* How often the lock has been taken, other than back by a block. */
extern uint64_t gpushim__lock_count;

/* ---- locations.c and lines.c ----------------------------------------------------------------- */

struct gpushim__line {
    const char *file, *function; /* interned; the function may be NULL */
    unsigned line, column;       /* or 0 */
};

/* What checked code's site points to. It outlives the site. */
struct gpushim__record {
    struct gpushim__route route;

    /* Where the last access went, which holds while `stamp` is the running block's. */
    uint64_t stamp;
    uintptr_t origin;
    struct gpushim__region *region;
    uintptr_t start; /* with `bytes`, the part of the region that the origin allows */
    size_t bytes;

    gpushim__location calls, location; /* the last location, and the open call that it was under */
    uint32_t late_code;                /* history.h's, or 0 */
    struct gpushim__site site;         /* a copy */
};

struct gpushim__record *gpushim__record_slowly(struct gpushim__site *site, gpushim__location calls);

/* The site's record, with its `location` set. */
static inline struct gpushim__record *gpushim__record(struct gpushim__site *site,
                                                      gpushim__location calls)
{
    struct gpushim__record *record = site->record;
    return record && record->calls == calls ? record : gpushim__record_slowly(site, calls);
}

/* A host's location whose line is known, as "FILE:LINE"; or with 0, just that line. */
gpushim__location gpushim__named_location(const char *site, gpushim__location host);

static inline gpushim__location gpushim__text_location(const char *site)
{
    return gpushim__named_location(site, 0);
}

/* A location's line, and then those of the calls that led there. Returns how many, at least 1. */
enum { GPUSHIM__MOST_LINES = 12 };
unsigned gpushim__lines_at(gpushim__location location,
                           struct gpushim__line lines[GPUSHIM__MOST_LINES]);

/* ---- report.c and output.c ------------------------------------------------------------------- */

struct gpushim__note {
    struct gpushim__party party;
    char *text;
};

enum { GPUSHIM__MOST_NOTES = 10 };

struct gpushim__report {
    enum gpushim__kind kind;
    struct gpushim__note head, notes[GPUSHIM__MOST_NOTES];
    unsigned note_count;
    char *cure;
    struct gpushim__line lines[2]; /* by which repeats are known; the second may have no file */
    uint64_t count, printed;       /* occurrences, and how many there were when it was printed */
    uint64_t moment;

    /* What its first access touched, if `object` is not NULL. */
    char *object;
    ptrdiff_t offset;
    size_t bytes, object_bytes;
    gpushim__location made, freed;
};

/* Reports are held back until their launch ends, so that each can say how often it recurred. */
void gpushim__print_reports(void);
void gpushim__print_old_reports(void); /* those that have waited for a second */
bool gpushim__sum_up_reports(void);    /* at exit; returns whether there were any */
void gpushim__forget_reports(void);

/* This needs no lock. */
gpushim_status gpushim__open_json(void);

char *gpushim__report_text(const struct gpushim__report *report); /* for the caller to free */
void gpushim__print(const char *text);                            /* which may be NULL */
void gpushim__write_json(const struct gpushim__report *report);

/* Debuggers break here. It is called at the fault, once for each report. */
GPUSHIM__API void gpushim__report_made(const char *text);

/* ---- arena.c --------------------------------------------------------------------------------- */

/* Set a region's `start`, `real` and `chunk`, given its size and space. Fails if the host has no
 * room. Its addresses stay its own until it is forgotten, after it has been emptied. */
bool gpushim__place_region(struct gpushim__region *region);
void gpushim__trim_region(struct gpushim__region *region, size_t bytes); /* to what was asked for */
void gpushim__empty_region(struct gpushim__region *region, const struct gpushim__region *before,
                           const struct gpushim__region *after);
void gpushim__forget_region(struct gpushim__region *region);

size_t gpushim__span_for(size_t bytes);    /* about how many addresses it takes, at most */
size_t gpushim__most_freed_span(void);     /* that freed regions may keep, in all */
bool gpushim__in_arena(uintptr_t address); /* this needs no lock */
void gpushim__unprotect(uintptr_t start, size_t bytes);

/* Device memory is open while some launch without checked code is running. */
void gpushim__expose_regions(bool open, struct gpushim__region *const *regions, size_t count);
void gpushim__leave_arena(void); /* to the parent, in the child of a fork */

/* ---- regions.c ------------------------------------------------------------------------------- */

/* The last region that starts at or before this address, live or freed; and the one after that. */
struct gpushim__region *gpushim__region_before(uintptr_t address);
struct gpushim__region *gpushim__region_after(uintptr_t address);

static inline bool gpushim__holds(const struct gpushim__region *region, uintptr_t address,
                                  size_t bytes)
{
    size_t offset = address - region->start;
    return offset < region->bytes && bytes <= region->bytes - offset;
}

/* Whether a pointer is into the region, or just past its end. */
static inline bool gpushim__reaches(const struct gpushim__region *region, uintptr_t pointer)
{
    return pointer - region->start <= region->bytes;
}

/* The region of a variable whose memory is not the checker's, which it makes the first time. */
struct gpushim__region *gpushim__adopt_region(struct gpushim__region given);

void gpushim__expose_memory(bool open);
void gpushim__report_leaks(const struct gpushim__device *device); /* NULL at exit */
void gpushim__excuse(void *memory);                               /* from being a leak */
void gpushim__inherit_regions(void);

/* The allocation of a graph that has this byte, live or not; or NULL. */
struct gpushim__region *gpushim__dormant_at(const void *address);
void gpushim__revive_region(struct gpushim__region *region, gpushim__location location);

/* ---- kernel_variables.c ---------------------------------------------------------------------- */

void gpushim__learn_variables(const struct gpushim__checked *checked);
void gpushim__variable_adopted(void); /* whose region has no name yet */
const struct gpushim__variable *gpushim__variable_at(uintptr_t pointer);

/* ---- pools.c --------------------------------------------------------------------------------- */

/* Copy the sub-allocation, live or freed, that an access by this launch is to be judged against; or
 * the pool itself, if it had none when the launch was queued. Returns false if there is none. */
bool gpushim__part_for(struct gpushim__region *pool, uint64_t launch, uintptr_t address,
                       uintptr_t origin, struct gpushim__region *found);
void gpushim__free_parts(struct gpushim__parts *parts);

/* ---- work.c ---------------------------------------------------------------------------------- */

struct gpushim__activity {
    uint64_t queued;                               /* pieces of work, ever, which numbers them */
    TAILQ_HEAD(, gpushim__checked_launch) pending; /* those that are not done, the oldest first */
    unsigned unseen;           /* those that are running, other than checked code */
    atomic_uint may_need_host; /* those of which that is set; this needs no lock */
    atomic_uint waiting;       /* host threads that wait for work; nor does this */
};

extern struct gpushim__activity gpushim__activity;

struct gpushim__checked_launch {
    struct gpushim__work work;
    uint64_t serial;
    TAILQ_ENTRY(gpushim__checked_launch) link;
    uintptr_t args_end; /* the job's `args`, and what they point to, end here */

    bool may_need_host;   /* so that the host must not wait for it unasked */
    uint64_t blocks_left; /* to start, when that last changed, */
    unsigned slices;      /* and how many slices of time it has had since */
    unsigned generation;  /* 0 if the host has launched it */
};

/* The running launch waits for something outside itself. */
void gpushim__launch_may_need_host(void);

/* It has used up a slice of time. */
void gpushim__count_slice(void);

/* A kernel has launched another. This needs the graph's lock too. */
void gpushim__count_generation(struct gpushim__checked_launch *child,
                               const struct gpushim__checked_launch *parent);

/* ---- blocks.c -------------------------------------------------------------------------------- */

struct gpushim__local {
    const struct gpushim__variable *variable;
    uintptr_t start;
    struct gpushim__region *copy; /* if it has a struct gpushim__shadow, which is then its */
};

struct gpushim__frame {
    gpushim__location calls; /* the thread's, before this call */
    uint32_t local_count;
};

/* A thread at a barrier or a warp operation. */
struct gpushim__wait {
    gpushim__location location;
    uint32_t place, place_before; /* the sizes of its site and of the last one's; 0 within a call */
    uint64_t review;              /* in which it came */
};

struct gpushim__thread_state {
    struct gpushim__checked_thread thread;

    /* Its last warp operation, or a barrier other than the block's. */
    struct gpushim__wait wait;
    uint64_t wait_phase;
    bool wait_is_barrier;

    gpushim__location spins_at; /* its last idle loop, */
    uint64_t idled_in,
        idle_since;  /* and the reviews in which that was, and last did something new */
    unsigned strays; /* its accesses that were not carried out */

    struct gpushim__frame *frames;
    struct gpushim__local *locals;
    size_t frame_count, frame_capacity, local_count, local_capacity;
};

/* A block that has started. */
struct gpushim__resident {
    struct gpushim__checked_block block;
    LIST_ENTRY(gpushim__resident) link;
    char *shared_map, *own_shared; /* the second is what its context had */
    bool at_grid;

    /* Threads nearly always come to the same barrier, so the first to arrive speaks for all. */
    struct gpushim__wait barrier;
    const struct gpushim__site *barrier_site; /* NULL unless that site alone means this barrier */
    bool any_arrived, barriers_differ;
    uint64_t phase;        /* changes whenever a barrier lets threads go, */
    uint32_t passed_place; /* and this was its place */

    struct gpushim__region **arrays; /* one for each of the context's, after the dynamic memory */
    size_t array_count, arrays_made, array_capacity;

    struct gpushim__shared_shadow *shared_shadow; /* undefined.c's, or NULL */
    struct gpushim__vote *votes;                  /* undefined_lanes.c's, or NULL */

    /* spins.c's */
    uint64_t review; /* the one in hand */
    uint64_t stalled_in,
        moved_in; /* its last that was a stall, or 0; and the last move before it */
    uint64_t idle_calls, review_calls;
    unsigned live; /* its threads that had not returned, when that was last noted */

    unsigned threads_used; /* the first so many may have calls, locals or strays */
    struct gpushim__thread_state threads[GPUSHIM__MAX_BLOCK_THREADS];
};

/* What each access reads or writes, kept together. */
struct gpushim__now {
    struct gpushim__resident *resident; /* the one that has the lock */
    uint64_t stamp;                     /* changes whenever a record's region may have */
    uint64_t reviews;                   /* those begun by any block, which so tell the time */
    uint64_t moved_in;                  /* when a thread last returned, or passed a grid barrier */
    int accesses_left;                  /* in this slice of time */
    LIST_HEAD(, gpushim__resident) residents;
};

extern struct gpushim__now gpushim__now __attribute__((visibility("hidden")));

static inline struct gpushim__thread_state *gpushim__this_thread(void)
{
    return &gpushim__now.resident->threads[gpushim__running()->unit];
}

/* The same, for a change that the next block must not find. */
static inline struct gpushim__thread_state *gpushim__use_thread(void)
{
    gpushim__now.resident->threads_used = gpushim__running()->context->job->plan.units;
    return gpushim__this_thread();
}

static inline struct gpushim__checked_launch *gpushim__launch_of(const struct gpushim__resident *it)
{
    return (struct gpushim__checked_launch *)it->block.launch;
}

/* A thread of a running block, whether or not its code is checked code. */
struct gpushim__party gpushim__party_in(const struct gpushim__block_context *context, unsigned rank,
                                        gpushim__location location);

static inline struct gpushim__party gpushim__party_at(struct gpushim__site *site)
{
    const struct gpushim__checked_thread *thread = &gpushim__this_thread()->thread;
    return gpushim__party_of(thread, gpushim__record(site, thread->calls)->location);
}

/* The running block lets all that want the lock have it. */
void gpushim__pass_lock(void);

/* Whether this is in the shared memory, or on a stack, of any block that is or was running. */
bool gpushim__in_shared_memory(uintptr_t address);
bool gpushim__on_some_stack(uintptr_t address);

/* Set gpushim__now.moved_in, if one of the block's threads has returned since the last call. */
void gpushim__note_returns(struct gpushim__resident *resident);

/* ---- access.c -------------------------------------------------------------------------------- */

void gpushim__drop_locals(struct gpushim__thread_state *state, size_t kept);

/* ---- bounds.c -------------------------------------------------------------------------------- */

/* Find the region of an access by the running thread, whose record's location is set, and remember
 * it there if it may be used again. After a report, returns NULL. */
struct gpushim__region *gpushim__find_region(struct gpushim__site *site, uintptr_t address,
                                             uintptr_t origin, size_t bytes);

/* Report an access that is in no live region, whose size is 0 if it is not known. */
void gpushim__report_stray(const struct gpushim__party *party, const char *verb, uintptr_t address,
                           size_t bytes);
void gpushim__report_touch(const struct gpushim__party *party, const char *verb,
                           const struct gpushim__region *region,
                           uintptr_t address); /* the host's */
void gpushim__report_overflow(const struct gpushim__party *party);

static inline const char *gpushim__verb_of(const struct gpushim__site *site)
{
    return !(site->flags & GPUSHIM__SITE_WRITES) ? "reads"
           : site->flags & GPUSHIM__SITE_ATOMIC  ? "atomically updates"
                                                 : "writes";
}

/* ---- rendezvous.c, spins.c and faults.c ------------------------------------------------------ */

/* The fibers that are at a barrier or in a warp operation. Returns how many. Those that are held at
 * a convergence point are not among them, since they always go on in the end. */
size_t gpushim__list_waiters(const struct gpushim__block_context *context,
                             const struct gpushim__fiber **fibers);

/* Where one of those waits. It must be of checked code. */
struct gpushim__wait gpushim__wait_of(const struct gpushim__fiber *fiber);

/* A note for each place at which some of the block's threads wait. */
void gpushim__note_waiters(const struct gpushim__block_context *context);

void gpushim__begin_reviews(struct gpushim__resident *resident);
void gpushim__end_slice(void);

/* Count one step of the running block's slice of time. Other pthreads may run meanwhile. */
static inline void gpushim__spend(void)
{
    if (--gpushim__now.accesses_left < 0)
        gpushim__end_slice();
}

/* See that the checker's handler comes first, also if the program has since set one. */
void gpushim__catch_faults(void);

/* From now on a crash too ends the process with the checker's status, after printing this text if
 * it is not NULL. The text must last until the next call. */
void gpushim__catch_crashes(const char *held_back);
void gpushim__forget_crashes(void); /* in the child of a fork */

/* gpushim__run_slice, for code that is not checked code, whose stack may overflow. No lock. */
enum gpushim__halt gpushim__run_unchecked(struct gpushim__block_context *context);

#endif
