/* What the profiler's files share.
 *
 *   profiler.c  gives a launch observed code, and is the observer of its node
 *   code.c      has that code built, or finds it in the cache, and loads it
 *   counters.c  counts what warps do, in a tally for each pthread
 *   names.c     tells kernels of one name apart
 *   records.c   adds a launch's tallies to the profile's records, and spells those
 *   file.c      appends them to the file, and keeps that short */
#ifndef GPUSHIM_EMU_PROFILE_PROFILE_H
#define GPUSHIM_EMU_PROFILE_PROFILE_H

#include "emu/observer.h"
#include "lib/text.h"

#include <gpushim/detail/observed.h>

/* ---- code.c ---------------------------------------------------------------------------------- */

/* Observed code is built for one of these. */
enum gpushim__observed_layout {
    GPUSHIM__BY_ROWS,
    GPUSHIM__BY_RANK,
    GPUSHIM__BY_THREADS,
    GPUSHIM__OBSERVED_LAYOUTS
};

/* Gives a handle of dlopen's; or NULL after gpushim__fail. */
void *gpushim__load_observed(const struct gpushim__kernel *kernel,
                             enum gpushim__observed_layout layout,
                             const struct gpushim__observed **observed);

/* ---- counters.c ------------------------------------------------------------------------------ */

struct gpushim__distance {
    bool is_known;
    int64_t bytes;
};

/* How an access moves through global memory, for the lowest thread that makes it in a launch's
 * first counted block: from its first address to its second, and to the first of the thread whose y
 * is one more. */
struct gpushim__steps {
    struct gpushim__distance loop, y;
};

/* The request that has wasted most. */
struct gpushim__worst {
    unsigned rank; /* more for a worse one; 0 if there has been none */
    unsigned warp;
    uint64_t block; /* its z, y and x, in that order of significance */
    gpushim_dim3 block_dim;
    unsigned cost, ideal, phase_lanes;
    struct gpushim__distance start; /* of offset 0, in a shared array */
    uint32_t lanes;
    uint64_t values[GPUSHIM__WARP_SIZE]; /* offsets, or a branch's ways; 0 for an idle lane */
};

static inline uint64_t gpushim__pack_block(gpushim_dim3 idx)
{
    return (uint64_t)idx.z << 48 | (uint64_t)idx.y << 32 | idx.x;
}

static inline gpushim_dim3 gpushim__unpack_block(uint64_t block)
{
    return (gpushim_dim3){(uint32_t)block, (uint16_t)(block >> 32), (uint16_t)(block >> 48)};
}

/* As strcmp, where the one to keep is the lesser. It depends on no order of events. */
int gpushim__compare_worst(const struct gpushim__worst *a, const struct gpushim__worst *b);

/* Sums over requests. A branch's cost is the number of ways that its lanes take. */
struct gpushim__sums {
    uint64_t requests, lanes, cost, ideal, bytes, contended, most_on_one;
};

/* What a site has done in one space. */
struct gpushim__site_counts {
    uint32_t site;
    enum gpushim__site_space space;
    struct gpushim__sums sums;
    const struct gpushim__worst *worst; /* NULL if such a site has none */
    struct gpushim__steps steps;
};

/* One pthread's counts of one launch. So all of a block's are in one, in their order. */
struct gpushim__tally {
    struct gpushim__tally *next;
    pthread_t owner;

    /* The rest is counters.c's. */
    const struct gpushim__observed *observed;
    unsigned block_width;
    uint64_t block;            /* the one that last came, */
    bool is_counted, is_first; /* and whether it is in the sample, and the first there */
    struct point *points;
    struct counter *counters;
    struct pattern *patterns;
};

struct gpushim__tally *gpushim__new_tally(const struct gpushim__observed *observed); /* or NULL */
void gpushim__free_tally(struct gpushim__tally *tally);

/* Before its first use in a launch. */
void gpushim__start_tally(struct gpushim__tally *tally, const struct gpushim__job *job);

/* The observer's slots, which count in the context's `counts`. */
void gpushim__count_accesses(struct gpushim__block_context *context, struct gpushim__warp_step step,
                             const uint64_t addresses[GPUSHIM__WARP_SIZE]);
void gpushim__count_branches(struct gpushim__block_context *context, struct gpushim__warp_step step,
                             uint32_t taken);

/* Gives `take` the counts of each site that has run, and leaves the tally as new. */
void gpushim__empty_tally(struct gpushim__tally *tally,
                          void (*take)(void *user, const struct gpushim__site_counts *counts),
                          void *user);

/* ---- names.c and records.c. Each call needs the profiler's lock. ---------------------------- */

/* The totals of all launches so far. It starts as zeros. */
struct gpushim__records {
    void *names;                     /* tsearch's */
    struct gpushim__record *changed; /* by the launch in hand */
    bool incomplete;                 /* there was no memory for one */
    bool any_renamed;                /* so the file's lines are out of date */
};

/* A kernel as the profile knows it, on any device and in any layout. */
struct gpushim__named_kernel {
    const char *parameters, *file; /* the second without its folder */
    uint32_t line;
    struct gpushim__named_kernel *next; /* of the same name */
    struct gpushim__text start;         /* of each of its lines */
    void *records;                      /* tsearch's */
};

/* These find a kernel or a record or make it, and give NULL if there is no memory. A kernel whose
 * launches are not counted has no observed code, and `uncounted` says why. */
struct gpushim__named_kernel *gpushim__name_kernel(struct gpushim__records *records,
                                                   const char *name,
                                                   const struct gpushim__observed *observed);
struct gpushim__record *gpushim__site_record(struct gpushim__records *records,
                                             struct gpushim__named_kernel *kernel,
                                             const struct gpushim__observed_site *site,
                                             enum gpushim__site_space space);
struct gpushim__record *gpushim__launch_record(struct gpushim__records *records,
                                               struct gpushim__named_kernel *kernel,
                                               const struct gpushim__observed *observed,
                                               const char *uncounted);

void gpushim__add_counts(struct gpushim__records *records, struct gpushim__record *record,
                         const struct gpushim__observed_site *site,
                         const struct gpushim__site_counts *counts);

/* Ends the launch in hand, and adds to `text` the lines for what it has changed. */
void gpushim__add_launch(struct gpushim__records *records, struct gpushim__record *launch,
                         uint64_t blocks, uint64_t counted_blocks, unsigned warps_per_block,
                         struct gpushim__text *text);

/* These add the lines for the totals. */
void gpushim__spell_kernel(const struct gpushim__named_kernel *kernel, struct gpushim__text *text);
void gpushim__spell_records(const struct gpushim__records *records, struct gpushim__text *text);

/* ---- file.c. Likewise. ----------------------------------------------------------------------- */

struct gpushim__profile {
    struct gpushim__records records;
    struct gpushim__text lines; /* of the launch in hand */
    char *setting;              /* the value of GPUSHIM_PROFILE */
    char *path;                 /* without links; NULL if the file cannot be replaced */
    int file;
    size_t compact_bytes, appended_bytes;
    bool is_mixed;  /* the program's own output goes to the same file */
    bool is_behind; /* a write has failed, so nothing more can be appended */
    struct gpushim__profile *next;
};

/* Gives NULL after gpushim__fail. If another process is writing that file, it opens another, and
 * `*instead` gets the name of that, from malloc. */
struct gpushim__profile *gpushim__open_profile(const char *setting, char **instead);

/* Writes `lines`. Returns an errno value if the file has newly fallen behind the records. */
int gpushim__append_lines(struct gpushim__profile *profile);

/* Replaces the file by the totals. */
void gpushim__compact_profile(struct gpushim__profile *profile);

#endif
