/* Observed code: a kernel that is optimised as for a GPU, and tells the library of each access and
 * branch by a warp. It is compiled when it is first wanted, from the IR that its object carries,
 * into a shared object of its own. As in code.h, GPUSHIM__ABI covers all of this. */
#ifndef GPUSHIM_DETAIL_OBSERVED_H
#define GPUSHIM_DETAIL_OBSERVED_H

#include "code.h"

/* One for each file, in its scalar code. */
struct gpushim__carried {
    const char *bitcode; /* the normalised module */
    size_t size;
    const void *const *imports; /* what observed code shares with scalar code, in an agreed order */
};

enum gpushim__site_kind {
    GPUSHIM__LOAD_SITE,
    GPUSHIM__STORE_SITE,
    GPUSHIM__ATOMIC_SITE,
    GPUSHIM__BRANCH_SITE,
    GPUSHIM__BARRIER_SITE,
    GPUSHIM__COMPUTE_SITE /* all other instructions that a line has in one basic block */
};

enum gpushim__site_space {
    GPUSHIM__GLOBAL_SPACE,
    GPUSHIM__SHARED_SPACE,
    GPUSHIM__LOCAL_SPACE,
    GPUSHIM__CONSTANT_SPACE,
    GPUSHIM__BY_ADDRESS /* one of the first three, which the address tells */
};

enum gpushim__site_form {
    GPUSHIM__PLAIN_FORM,
    GPUSHIM__LDMATRIX, /* lanes from `rows` on have no address */
    GPUSHIM__CP_ASYNC, /* a lane whose address is null reads nothing */
    GPUSHIM__POLL,     /* a lane whose address is null tries again, which is not counted */
    GPUSHIM__LOOP_BRANCH
};

enum { GPUSHIM__FLOPS16, GPUSHIM__FLOPS32, GPUSHIM__FLOPS64, GPUSHIM__MATRIX_FLOPS };
enum { GPUSHIM__FLOP_KINDS = GPUSHIM__MATRIX_FLOPS + 1 };

/* A point is a numbered observation in the code, and a site is something that runs whenever its
 * point does. Each branch, and each access outside local memory, has a point of its own. */
struct gpushim__observed_site {
    const char *file, *function;
    const char *array; /* or NULL */
    uint32_t line, column;
    uint32_t point;
    uint32_t
        first_copy; /* the lowest point of the same access in the source, as in an unrolled loop */
    uint32_t kind, space, form; /* the enums above */
    uint32_t width, rows;
    uint32_t row_bytes, element_bytes; /* of the array; or 0 */
    uint32_t shared_start;             /* of a shared array, from the start of the block's memory */
    uint32_t instructions;
    uint32_t flops[GPUSHIM__FLOP_KINDS]; /* of one lane */
};

/* What the shared object exports, as GPUSHIM__OBSERVED_SYMBOL. */
struct gpushim__observed {
    const struct gpushim__code *code; /* with one variant of warp code, or else scalar code */
    const void *const **imports;      /* where the library is to put the carried ones */
    const struct gpushim__observed_site *sites;
    const char *file, *directory; /* the kernel's, and the one that it was compiled in */
    const char *parameters;       /* their types, between brackets; or "" */
    uint32_t line;
    uint32_t site_count, point_count;
    uint32_t depends_on_order; /* in which blocks run, for its counts or for what it writes */
};

#define GPUSHIM__OBSERVED_SYMBOL "gpushim__observed"

/* The library's command for it is `gpushim-cc GPUSHIM__OBSERVE_OPTION ID LAYOUT LINKAGE OUTPUT`,
 * with the bitcode as standard input. LAYOUT is `rows` or `flat` for warp code if the kernel can
 * have any, or else `threads`; the first two end in `-baseline` on an x86-64 without AVX2. LINKAGE
 * is the library's: `shared` or `static`. */
#define GPUSHIM__OBSERVE_OPTION "--build-observed-code"

/* ---- Its calls ------------------------------------------------------------------------------- */

/* From warp code, whose lane 0 is the thread of linear rank `first`. What is given for an idle lane
 * means nothing. */
GPUSHIM__API void gpushim__observe_accesses(uint32_t point, unsigned first, uint32_t lanes,
                                            const uint64_t addresses[GPUSHIM__WARP_SIZE]);
GPUSHIM__API void gpushim__observe_branches(uint32_t point, unsigned first, uint32_t lanes,
                                            uint32_t taken);

/* Scalar code writes each thread's events in a journal, which emu/journals.c merges with those of
 * its warp. Of two lanes' next events, that with the lesser key comes first. From the top, a key
 * has a number that falls with each call, the event's position in the code, its point and its kind.
 */
struct gpushim__lane_event {
    uint64_t key, value; /* the second is an address, or the way that a branch takes */
};

enum gpushim__event_kind {
    GPUSHIM__ACCESS_EVENT,
    GPUSHIM__BRANCH_EVENT,
    GPUSHIM__MARK_EVENT, /* lanes only come together at it */
    GPUSHIM__WAIT_EVENT  /* the back edge of a loop that may be a wait */
};

enum { GPUSHIM__POSITION_BITS = 22 }; /* and a point has as many */
#define GPUSHIM__EVENT_KEY(position, point, kind)                                                  \
    (((uint64_t)(position) << GPUSHIM__POSITION_BITS | (point)) << 2 | (kind))
#define GPUSHIM__EVENT_POINT(key) ((uint32_t)((key) >> 2) % (1u << GPUSHIM__POSITION_BITS))
#define GPUSHIM__EVENT_KIND(key) ((key) % 4)
#define GPUSHIM__CALL_KEY GPUSHIM__EVENT_KEY(1u << GPUSHIM__POSITION_BITS, 0, 0)
#define GPUSHIM__KERNEL_KEY (-(2 * GPUSHIM__CALL_KEY))
#define GPUSHIM__BARRIER_KEY (-GPUSHIM__CALL_KEY | GPUSHIM__MARK_EVENT)

struct gpushim__journal {
    struct gpushim__lane_event *next, *full; /* if they are equal, it must be drained first */
    uint64_t depth; /* a callee's part of its keys, which the caller sets */
};

/* As a kernel starts, as any other function does, and as a kernel returns. */
GPUSHIM__API struct gpushim__journal *gpushim__open_journal(void);
GPUSHIM__API struct gpushim__journal *gpushim__own_journal(void);
GPUSHIM__API void gpushim__close_journal(void);

/* These return once the journal is empty, and all but the first add an event before that. An access
 * to null is left out. The last gives the lanes that have come to its event together. */
GPUSHIM__API void gpushim__drain_journal(void);
GPUSHIM__API void gpushim__journal_in_lockstep(struct gpushim__journal *journal, uint64_t key,
                                               uint64_t value);
GPUSHIM__API void gpushim__journal_wait(struct gpushim__journal *journal, uint64_t key);
GPUSHIM__API uint32_t gpushim__journal_active_mask(struct gpushim__journal *journal, uint64_t key);

#endif
