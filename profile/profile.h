/* A profile in memory. docs/profiling.md describes the file. */
#ifndef GPUSHIM_PROFILE_PROFILE_H
#define GPUSHIM_PROFILE_PROFILE_H

#include "compiler/common/basics.h"

#include <stdint.h>

enum { LANES = 32, SECTOR_BYTES = 32, BANKS = 32, BANK_BYTES = 4, ALL_BANKS_BYTES = 128 };

enum space { NO_SPACE, GLOBAL, SHARED, CONSTANT, LOCAL };
enum action { LOAD, STORE, ATOMIC, BRANCH, BARRIER, COMPUTE, LAUNCH };

struct kind {
    const char *name;
    enum space space;
    enum action action;
};

/* One execution of an access or a branch by one warp. */
struct request {
    uint32_t active;        /* a bit for each lane. 0 if the record has no request */
    uint32_t taken;         /* of a branch: the lanes that went one of its ways */
    int64_t offsets[LANES]; /* from a multiple of 128 bytes */
    unsigned block[3], block_dim[3], warp;
    unsigned phase_lanes; /* how many lanes shared memory serves together */
    double cost, ideal;

    int64_t start; /* where offset 0 is in its array */
    bool has_y_step, has_loop_step;
    int64_t y_step;    /* from the address of thread (x, y) to that of thread (x, y + 1) */
    int64_t loop_step; /* from a thread's first address to its second */
};

/* The counts of a record. Doubles hold them exactly up to 2^53, and their sums cannot overflow. */
enum counter {
    REQUESTS,
    ACTIVE_LANES,
    SECTORS,
    IDEAL_SECTORS,
    WAVEFRONTS,
    IDEAL_WAVEFRONTS,
    MOST_ON_ONE,
    DIVERGENT,
    FLOPS16,
    FLOPS32,
    FLOPS64,
    MATRIX_FLOPS,
    BLOCKS,
    COUNTED_BLOCKS,
    WARPS,
    COUNTERS
};

/* The sum of all records with one key. Equal texts have one address, and absent ones are NULL. */
struct site {
    const char *kernel, *file, *function, *array, *instruction, *directory, *uncounted;
    const struct kind *kind;
    unsigned line, column, width, row_bytes, element_bytes;
    bool is_loop;

    double counts[COUNTERS];
    struct request worst;

    /* The kernel's sites of the same space and array, this one included, the busiest first. */
    struct site *peers;
    size_t peer_count;
};

struct kernel {
    const char *name, *file, *directory, *uncounted;
    unsigned line;
    struct site *sites;
    size_t site_count;
    double launches, counts[COUNTERS]; /* the second has the sums over all sites but launches */
    double blocks, counted_blocks, warps;
};

/* Its kernels are in the order of their names. */
struct profile {
    struct kernel *kernels;
    size_t kernel_count;
};

#define EACH_KERNEL(each, profile)                                                                 \
    EACH_OF (const struct kernel, each, (profile)->kernels, (profile)->kernel_count)
#define EACH_SITE(each, kernel)                                                                    \
    EACH_OF (const struct site, each, (kernel)->sites, (kernel)->site_count)
#define EACH_LANE(lane, mask)                                                                      \
    for (unsigned lane = 0; lane < LANES; lane++)                                                  \
        if ((mask) >> lane & 1)

/* The sum of the files. One that is damaged, foreign or too new ends the program. */
struct profile read_profile(char *const *paths, size_t count);

const struct kernel *find_kernel(const struct profile *profile, const char *name);

/* strcmp, for which NULL comes first. */
int compare_texts(const char *a, const char *b);

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
