/* What the checker's files share: memory, threads, work and reports.
 *
 * One pthread at a time has the lock, and all that is declared here and in shadow.h needs it. So
 * none of it has a lock of its own. A block keeps the lock until it ends or waits, or until it has
 * run for long and another pthread wants it. */
#ifndef GPUSHIM_EMU_CHECK_CHECKER_H
#define GPUSHIM_EMU_CHECK_CHECKER_H

#include "emu/block.h"

#include <gpushim/detail/check.h>

/* The process's GPUSHIM__CHECK_* bits, fixed when its first checked device opens. */
extern unsigned gpushim__checks;

/* Whether the next in line for the lock spins before it sleeps, which needs a second CPU. */
extern atomic_bool gpushim__lock_spins;

/* Zeroed memory. A checker without any cannot go on, so this says so and ends the process. */
void *gpushim__need(size_t bytes) __attribute__((malloc, returns_nonnull));

/* Make room in an array for one more than `count` elements of `size` bytes. */
void *gpushim__grow(void *array, size_t count, size_t *capacity, size_t size);

/* ---- Locations ------------------------------------------------------------------------------- */

/* A small number for a place in a kernel or in host code, with the calls that led there. It is
 * never 0, and is good for the life of the process. */
typedef uint32_t gpushim__location;

/* Of the program's call into the libraries that this pthread is in. */
gpushim__location gpushim__host_location(void);

/* Of the host's instruction that a signal interrupted, given its handler's third argument. */
gpushim__location gpushim__signal_location(const void *context);

/* A lasting copy of the site of a location in a kernel. NULL for the host's. */
const struct gpushim__site *gpushim__site_at(gpushim__location location);

/* ---- Memory ---------------------------------------------------------------------------------- */

enum gpushim__space {
    GPUSHIM__DEVICE_SPACE, /* these three are allocations, in the order of gpushim__memory_kind */
    GPUSHIM__MANAGED_SPACE,
    GPUSHIM__PINNED_SPACE,
    GPUSHIM__REGISTERED_SPACE, /* the program's own memory */
    GPUSHIM__HEAP_SPACE,       /* from malloc in a kernel */
    GPUSHIM__VARIABLE_SPACE,   /* __device__ or __managed__, which starts out initialised */
    GPUSHIM__SHARED_SPACE,
    GPUSHIM__CONSTANT_SPACE, /* this and the rest have no shadow */
    GPUSHIM__TABLE_SPACE,
    GPUSHIM__LOCAL_SPACE
};

/* An allocation or a variable. An allocation is mapped twice. The program knows it by `start`,
 * where no other allocation shares its pages unless it is device memory. Checked code and copies
 * reach it at `real`, so the pages at `start` can be closed to catch the host. */
struct gpushim__region {
    uintptr_t start;
    size_t bytes;
    char *real; /* `start`, if it is not an allocation */
    void *shadow;
    enum gpushim__space space;
    bool is_managed_variable;
    const char *name;               /* a variable's, or NULL */
    struct gpushim__device *device; /* NULL if it is every device's */
    gpushim__location made, freed;  /* or 0 */
    struct gpushim__region *pool;   /* what a sub-allocation is part of; shadow.h never sees one */
    struct gpushim__parts *parts;   /* a pool's sub-allocations, or NULL */
    struct gpushim__chunk *chunk;   /* what an allocation was cut from */
};

/* Whether it is an allocation that the host may touch. */
static inline bool gpushim__is_hosts(const struct gpushim__region *region)
{
    return region->space == GPUSHIM__MANAGED_SPACE || region->space == GPUSHIM__PINNED_SPACE;
}

/* The live region outside shared and local memory that has this byte, or NULL. */
struct gpushim__region *gpushim__region_at(const void *address);

/* ---- Work and threads ------------------------------------------------------------------------ */

/* What a stream does. It lasts from gpushim__shadow_queued to gpushim__shadow_done. A
 * constant's value is a GPUSHIM__COPY. */
struct gpushim__work {
    enum gpushim__work_kind kind;
    struct gpushim__device *device;
    gpushim__location queued_at; /* 0 for a launch by a kernel, or one that is left out */
    void *shadow;

    /* A launch's: */
    const struct gpushim__job *job;
    const char *kernel; /* its name; unless it is left out, good for the life of the process */
    bool instrumented;  /* if not, it may read and write anything unseen */

    const struct gpushim__routine *routine; /* or NULL */

    /* A copy's, or with no `src` a fill's, as the program gave them; one range is one row. The
     * regions are NULL for plain host memory, and a constant's copy has no `src` either. A free in
     * stream order is like a fill of its whole region. */
    struct gpushim__rows rows;
    struct gpushim__region *to, *from;
};

struct gpushim__checked_thread {
    struct gpushim__checked_block *block;
    unsigned rank;           /* linear, in its block */
    gpushim__location calls; /* the innermost call that is open, or 0 */
};

/* One is used for block after block, of this launch and of others. Several are in use at once only
 * in a cooperative launch, on several streams, or when blocks wait for each other. */
struct gpushim__checked_block {
    struct gpushim__work *launch;
    struct gpushim__block_context
        *context;    /* shared memory is GPUSHIM__SHARED_ROOM bytes at its `shared` */
    uint64_t number; /* linear, in the grid */
    void *shadow;    /* starts as NULL, and stays from one block to the next */
};

/* An access that lies within its region. */
struct gpushim__access {
    struct gpushim__checked_thread *thread;
    const struct gpushim__site *site; /* with its flags and scope */
    gpushim__location location;
    struct gpushim__region *region;
    size_t offset, bytes;
};

extern uint64_t gpushim__slices; /* of time, that all checked blocks have used up */

/* ---- Reports --------------------------------------------------------------------------------- */

enum gpushim__kind {
    GPUSHIM__OUT_OF_BOUNDS,
    GPUSHIM__USE_AFTER_FREE,
    GPUSHIM__MISALIGNED,
    GPUSHIM__INVALID_POINTER,
    GPUSHIM__SHARED_RACE,
    GPUSHIM__GLOBAL_RACE,
    GPUSHIM__STREAM_RACE,
    GPUSHIM__BARRIER_DIVERGENCE,
    GPUSHIM__WARP_MASK,
    GPUSHIM__UNINITIALIZED,
    GPUSHIM__API_ERROR,
    GPUSHIM__DEADLOCK,
    GPUSHIM__INCOMPLETE,
    GPUSHIM__LEAK,
    GPUSHIM__KINDS
};

/* Who did something, and where. */
struct gpushim__party {
    gpushim__location location;
    const char *kernel; /* NULL for the host, a copy or a fill */
    bool has_thread;    /* and so these: */
    gpushim_dim3 block, thread;
};

struct gpushim__party gpushim__party_of(const struct gpushim__checked_thread *thread,
                                        gpushim__location location);

/* A report is made in this order:
 *
 *     if (!gpushim__report(GPUSHIM__SHARED_RACE, &now, earlier.location, "data race"))
 *         return;
 *     gpushim__note_access(&now, "reads", region, offset, bytes, variable);
 *     gpushim__note(&earlier, "wrote them, and no barrier separates the two accesses");
 *     gpushim__advise("add a barrier before this read");
 *
 * The first adds the kernel, the block and the kind. It returns false, having only counted, if this
 * kind has been reported between the same two lines, and also if its check is off. `other` may be
 * 0. That path is quick. */
bool gpushim__report(enum gpushim__kind kind, const struct gpushim__party *party,
                     gpushim__location other, const char *format, ...) GPUSHIM__PRINTF(4);

/* A note opens with the party's thread, if it has one, and with its block and its kernel where they
 * are not the report's; or else with "kernel 'name'", or nothing. The calls that led there follow.
 */
void gpushim__note(const struct gpushim__party *party, const char *format, ...) GPUSHIM__PRINTF(2);

enum { GPUSHIM__OPENING_BYTES = 128 }; /* room for the `verb` below */

/* "VERB 4 bytes at offset 16 of 'tile'", and where the region was allocated. `variable` is the
 * site's, or NULL. */
void gpushim__note_access(const struct gpushim__party *party, const char *verb,
                          const struct gpushim__region *region, ptrdiff_t offset, size_t bytes,
                          const struct gpushim__variable *variable);

/* The likely cure, which ends the report. */
void gpushim__advise(const char *format, ...) GPUSHIM__PRINTF(1);

/* A finding that is held back takes a moment when it is noticed. Its report, once it has ended, is
 * then put ahead of later ones that are not yet printed. */
uint64_t gpushim__moment(void);
void gpushim__backdate(uint64_t moment);

#endif
