/* What checked code and the library know of each other. GPUSHIM__ABI covers it.
 *
 * Checked code is a copy of a kernel for the thread engine. It touches no memory itself, other than
 * its thread's locals, and waits for no other thread: it asks the library, which checks the request
 * and carries it out. A faulty write is left out, and a faulty read gives zeros. */
#ifndef GPUSHIM_DETAIL_CHECK_H
#define GPUSHIM_DETAIL_CHECK_H

#include "code.h"

/* ---- Tables ---------------------------------------------------------------------------------- */

enum gpushim__storage {
    GPUSHIM__IN_SHARED,
    GPUSHIM__IN_DYNAMIC_SHARED, /* an extern array, whose size is the launch's */
    GPUSHIM__IN_CONSTANT,
    GPUSHIM__IN_GLOBAL,   /* __device__ or __managed__ */
    GPUSHIM__IN_TABLE,    /* what never changes: a const variable, or a string */
    GPUSHIM__IN_LOCAL,    /* a local variable, or a struct that is passed by value */
    GPUSHIM__IN_ARGUMENT, /* whatever a kernel's parameter of this name points to; it has no size */
    GPUSHIM__IN_PART      /* a row or a member of what has this name, which a subscript has left */
};

struct gpushim__variable {
    struct gpushim__shared_array extent; /* a shared one is at gpushim__shared(&extent) */
    const char *name;                    /* "" if it has none */
    const void *address; /* of a constant, global or table; NULL for a GPUSHIM_CONSTANT, which is at
                            gpushim__find_constant(name) */
    uint32_t storage;    /* enum gpushim__storage */
};

/* gpushim__code points to one of these. */
struct gpushim__checked {
    gpushim__entry *entry;
    uint32_t variable_count;
    struct gpushim__variable *const *variables; /* its file's, but for locals and arguments */
    const ptrdiff_t *displacements; /* by device, of its variables from their `address`; or NULL */
};

enum {
    GPUSHIM__SITE_WRITES = 1,      /* a store, a fill, a copy's target, or an atomic but a load */
    GPUSHIM__SITE_VOLATILE = 2,    /* unless it is to a local, gpushim__converge comes first */
    GPUSHIM__SITE_LDG = 4,         /* a read through the read-only cache */
    GPUSHIM__SITE_ATOMIC = 8,      /* an atomic load or store too */
    GPUSHIM__SITE_KNOWN_RACE = 16, /* its line, or a line in `caller`, is marked as one */
    GPUSHIM__SITE_GRID = 32,       /* a barrier for the whole grid */
    GPUSHIM__SITE_UNUSED = 64,     /* an atomic whose result is dropped */
    GPUSHIM__SITE_INDEX = 128,     /* an atomic whose result is only a subscript */
    GPUSHIM__SITE_POLL = 256,      /* a volatile load or an atomic by which a thread waits */
    GPUSHIM__SITE_ACQUIRES = 512,  /* these two are the ordering of an atomic or a fence */
    GPUSHIM__SITE_RELEASES = 1024,
    GPUSHIM__SITE_ASYNC = 2048, /* the target of an asynchronous copy */
    GPUSHIM__SITE_UPDATED =
        4096 /* the load of a volatile read-modify-write, such as `*count += 1` */
};

/* Where threads wait, a site's size is 0, or its stage times this plus its number. Within a call a
 * thread never goes back to a lower stage, and to a lower number only by going round a loop. */
enum { GPUSHIM__STAGE = 1 << 16 };

struct gpushim__site;

/* A load or a store of 1, 2, 4 or 8 bytes, which travel in the low bits. The rest are zeros. A load
 * ignores `value`, and a store's result means nothing. */
typedef uint64_t gpushim__scalar_access(struct gpushim__site *site, void *address,
                                        const void *origin, uint64_t value);

/* A place in the user's source, and what is done there. Two operations never share one, so barriers
 * are the same if their sites are, and the sites of the open gpushim__check_calls are too. */
struct gpushim__site {
    const char *file, *function;
    const struct gpushim__site *caller; /* the call that `function` was inlined at, or NULL */
    const char *text;                   /* abi.h's "FILE:LINE" where threads wait, else NULL */
    struct gpushim__variable *variable; /* what the access's origin is the start of, or NULL */
    void *record;                       /* the library's; starts as NULL */
    gpushim__scalar_access *access;     /* see gpushim__check_scalar; else NULL */
    uint32_t line, column;
    uint32_t size; /* of a load, store or atomic; or of the locals of a call's callee */
    uint16_t flags;
    uint8_t align; /* that a GPU needs of the address */
    uint8_t scope; /* enum gpushim__scope, of an atomic or a fence */
};

/* ---- Memory ---------------------------------------------------------------------------------- */

/* An `origin` is the pointer that `address` was computed from. If the site's variable has a size,
 * the access must lie within that many bytes from the origin. Otherwise the origin is an argument,
 * or came from memory, a call or an integer, and a correct program may have moved it past either
 * end of its object. Checked code tests accesses to known locals itself, and asks only if they
 * fail. */

/* What a function returns in place of a pointer to one of its own locals. No memory is near it. */
#define GPUSHIM__DANGLING UINT64_C(0x7ffbad0080000000)

/* Checked code calls a site's `access`, which starts as this. The library may put a quicker one
 * there while a block runs. */
GPUSHIM__API gpushim__scalar_access gpushim__check_scalar;

/* As gpushim__atomic8, 16, 32 or 64, by the site's size. */
GPUSHIM__API uint64_t gpushim__check_atomic(struct gpushim__site *site, void *address,
                                            const void *origin, uint64_t value, uint64_t expected,
                                            enum gpushim__atomic_op op,
                                            enum gpushim__number number);

/* Copies of structs, and memcpy. They pass on whether each byte is initialised, and do not report
 * it. `local` is the thread's own memory, and needs no check. `unset` is NULL, or has a byte for
 * each of its bytes: 0xff if that came from uninitialised memory, else 0. A read fills both. */
GPUSHIM__API void gpushim__check_read(struct gpushim__site *site, const void *address,
                                      const void *origin, size_t bytes, void *local,
                                      unsigned char *unset);
GPUSHIM__API void gpushim__check_write(struct gpushim__site *site, void *address,
                                       const void *origin, size_t bytes, const void *local,
                                       const unsigned char *unset);

/* The two may overlap. */
GPUSHIM__API void gpushim__check_copy(struct gpushim__site *to_site, void *to,
                                      const void *to_origin, size_t bytes,
                                      struct gpushim__site *from_site, const void *from,
                                      const void *from_origin);
GPUSHIM__API void gpushim__check_fill(struct gpushim__site *site, void *address, const void *origin,
                                      size_t bytes, int byte);

/* ---- Calls that were not inlined ------------------------------------------------------------- */

/* Around each. The first does not return if the stack has no room for the site's `size`. */
GPUSHIM__API void gpushim__check_call(struct gpushim__site *site);
GPUSHIM__API void gpushim__check_return(void);

/* A local that may be reached from an origin that is not known to be it. It lasts until the
 * innermost open call returns, or the thread does. */
GPUSHIM__API void gpushim__check_local(struct gpushim__variable *variable, void *address);

/* ---- Other threads --------------------------------------------------------------------------- */

/* As gpushim__barrier or gpushim__grid_barrier; and as gpushim__counting_barrier. */
GPUSHIM__API void gpushim__check_barrier(struct gpushim__site *site);
GPUSHIM__API uint32_t gpushim__check_counting_barrier(struct gpushim__site *site, uint32_t count);
GPUSHIM__API void gpushim__check_fence(struct gpushim__site *site);
GPUSHIM__API void gpushim__check_event(enum gpushim__sync_event event, const void *barrier,
                                       uint32_t number);

/* As gpushim__warp. A shuffle from a lane that takes no part gives GPUSHIM__ABSENT. */
#define GPUSHIM__ABSENT UINT64_C(0x7ffbad00ffbadbad)
GPUSHIM__API void gpushim__check_warp(struct gpushim__site *site, enum gpushim__op op,
                                      uint32_t mask, const uint64_t *operands, uint64_t *results);

/* At the head of a loop that may be a wait; `again` is 0 as the thread enters it. `state` is a hash
 * of all of the thread's own that steers the loop. `iterations` is room on its stack for the
 * library. Into the first word of that, checked code mixes each value that it reads and that steers
 * the loop. */
enum { GPUSHIM__ITERATIONS_BYTES = 128 };
GPUSHIM__API void gpushim__check_iteration(struct gpushim__site *site, void *iterations,
                                           uint64_t state, uint32_t again);

/* ---- Undefined values ------------------------------------------------------------------------ */

/* A value is undefined if it comes from a local that nothing has initialised, from a copy of such
 * memory, or from an absent lane. Its state is a 1 for each undefined bit, and a source: a number
 * by which the library knows where it came from, or 0 if all its bits are defined. Checked code
 * computes states beside values, and the library keeps those of what is in memory. */
struct gpushim__state {
    uint64_t bits;
    uint32_t source;
};

enum {
    GPUSHIM__UNTOUCHED = 1,    /* a bit of a source: the value has only been moved since */
    GPUSHIM__COPIED_SOURCE = 3 /* that of the bytes that are `unset` after gpushim__check_read */
};

/* The source for the site's variable, as it is declared. */
GPUSHIM__API uint32_t gpushim__check_declaration(struct gpushim__site *site);

/* `earlier`, unless that is 0; else the source for what a condition with this source chooses. */
GPUSHIM__API uint32_t gpushim__check_choice(struct gpushim__site *site, uint32_t condition,
                                            uint32_t earlier);

enum gpushim__use {
    GPUSHIM__USE_ANY,             /* as any operand, with no defined bit */
    GPUSHIM__USE_BRANCH,          /* which decides more than the thread's own values */
    GPUSHIM__USE_ADDRESS,         /* of a read, or of a write to a local */
    GPUSHIM__USE_WRITTEN_ADDRESS, /* of any other write, or of a call */
    GPUSHIM__USE_STORED,          /* at `address` */
    GPUSHIM__USE_ATOMIC
};

/* An undefined value is about to be used. Whether that is a fault depends on its source. */
GPUSHIM__API void gpushim__check_use(struct gpushim__site *site, enum gpushim__use use,
                                     uint32_t source, const void *address);

/* A local's shadow is on the stack too. After this header come the undefined bits of its bytes, in
 * whole words, and then a source for each word, where 0 stands for GPUSHIM__COPIED_SOURCE. */
struct gpushim__shadow {
    void *start;
    uint64_t bytes;
};

#define GPUSHIM__SHADOW_BYTES(bytes)                                                               \
    (sizeof(struct gpushim__shadow) + ((size_t)(bytes) + 3) / 4 * 8)

/* As gpushim__check_local. The library then clears the states of all that it writes there. */
GPUSHIM__API void gpushim__check_shadowed_local(struct gpushim__variable *variable,
                                                struct gpushim__shadow *shadow);

/* In the next four, a shadow is NULL if the address is to be looked for in shared memory and in
 * such locals. Bytes that are in no shadow are defined. The first is for up to 8, and gives their
 * state, or else that of their address. In the second, more than 8 are all alike. */
#define GPUSHIM__TO_THE_END SIZE_MAX /* as a count of bytes for the second */
GPUSHIM__API void gpushim__check_get_state(struct gpushim__shadow *shadow, const void *address,
                                           size_t bytes, uint32_t of_address,
                                           struct gpushim__state *state);
GPUSHIM__API void gpushim__check_put_state(struct gpushim__shadow *shadow, const void *address,
                                           size_t bytes, uint32_t source, uint64_t bits);

/* What a load of up to 8 bytes would give now. This is no access, and any address will do. */
struct gpushim__peek {
    uint64_t bits;
    uint32_t is_unknown; /* the load would be faulty, or its value undefined */
};

GPUSHIM__API void gpushim__check_peek(const void *address, size_t bytes,
                                      struct gpushim__peek *peek);

/* While this is 0, all that is in shared memory is defined. */
GPUSHIM__API extern uint32_t gpushim__undefined_in_shared;

/* After a copy. If it `is_written`, the library has already put the `unset` bytes in the target. */
GPUSHIM__API void gpushim__check_copy_states(struct gpushim__shadow *to_shadow, const void *to,
                                             struct gpushim__shadow *from_shadow, const void *from,
                                             size_t bytes, uint32_t is_written);

/* Before a copy that may be to global memory. It fills `unset` for gpushim__check_write. */
GPUSHIM__API void gpushim__check_copy_out(struct gpushim__site *site, const void *to,
                                          struct gpushim__shadow *shadow, const void *from,
                                          size_t bytes, unsigned char *unset);

/* The states of a call's arguments, or of the scalars in its result. Taking one clears its slot. */
enum { GPUSHIM__STATE_SLOTS = 64 };
GPUSHIM__API void gpushim__check_give_state(uint32_t slot, uint32_t source, uint64_t bits);
GPUSHIM__API uint32_t gpushim__check_take_state(uint32_t slot, uint64_t *bits);

/* Around a shuffle, whose `state` is that of the value that is sent, and then of the result. The
 * first is for a value with a source, and sends a ticket in its place. The second is for a result
 * that is GPUSHIM__ABSENT or a ticket, which are the numbers that follow that. */
enum { GPUSHIM__TICKETS = 1 << 16 };
GPUSHIM__API void gpushim__check_send(uint64_t *operands, struct gpushim__state *state);
GPUSHIM__API void gpushim__check_receive(struct gpushim__site *site, uint64_t *results,
                                         struct gpushim__state *state);

/* As gpushim__check_warp, for a vote or a reduction, with such a `state`. */
GPUSHIM__API void gpushim__check_vote(struct gpushim__site *site, enum gpushim__op op,
                                      uint32_t mask, const uint64_t *operands, uint64_t *results,
                                      struct gpushim__state *state);

#endif
