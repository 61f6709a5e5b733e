/* What the files that write vector code share.
 *
 * The new function is written from the old one, node by node. Every value lives in a stack slot,
 * which mem2reg turns back into SSA at the end, so that no file here has to think about phis or
 * dominance, and a node can be copied freely. A UNIFORM value is kept as a scalar, an AFFINE one as
 * lane 0's scalar, a VARYING one as a vector, and a STRIDED one as a vector if it is a guess and
 * else not at all. Code runs only while at least one lane is active. A lane of a vector may hold
 * poison if it is idle, or if its thread will not use it. */
#ifndef GPUSHIM_VECTOR_WIDEN_H
#define GPUSHIM_VECTOR_WIDEN_H

#include "plan.h"

/* Part of a gang's state. */
struct slot {
    LLVMValueRef space;
    LLVMValueRef initial;    /* what it holds at the start of each iteration of `loop`, */
    const struct loop *loop; /* or of the gang if that is NULL */

    /* What it is for: an old instruction, the lanes that come to a node, or else waits.c. */
    LLVMValueRef instruction;
    const struct node *node;
    struct slot *next;
};

/* A barrier region: a place where gangs stop, and the code from there to the next stops. */
struct region {
    unsigned number; /* 0 for the start of the kernel */
    const struct node *node;
    LLVMValueRef barrier; /* NULL for the start, and for a pause before a loop's header */

    LLVMBasicBlockRef entries[2];    /* with some lanes idle, and with none; NULL if not needed */
    struct halt *halts, *ways_in[2]; /* those out of it, and those to each entry */
    struct map copies;               /* flow.c's */
    struct region *next;
};

/* A way out of a region: a block that is left open. */
struct halt {
    LLVMBasicBlockRef block;
    struct region *from, *to;    /* `to` is NULL if the gang has returned */
    bool whole;                  /* all lanes are active */
    struct halt *next, *next_in; /* out of that region, and to that entry */
};

/* An empty block that runs when a gang starts, or an iteration of a loop. */
struct fresh_start {
    LLVMBasicBlockRef block;
    const struct loop *loop;
    struct fresh_start *next;
};

struct widener {
    struct kernel *kernel;
    const struct shapes *shapes;
    const struct plan *plan;
    unsigned lanes;

    LLVMValueRef function;
    LLVMBasicBlockRef frame; /* the entry block, which holds the allocas */

    /* Read once, before any of the kernel's code. */
    struct map inputs; /* the old function's arguments, and the variables that have moved */
    LLVMValueRef block, block_idx[3], block_dim[3], grid_dim[3];
    LLVMValueRef dynamic_bytes, mutex_atomics;
    LLVMValueRef combiner;       /* NULL unless atomics are left pending in it */
    LLVMValueRef reciprocals[2]; /* of the block's width and height, for flat gangs */

    /* The variables of the loops over blocks and gangs. */
    struct {
        LLVMValueRef block_x, first_x, end_x; /* the block, and its threads' range along x */
        LLVMValueRef at[3];                   /* the gang's first thread */
        LLVMValueRef gangs, own;              /* the memory of all gangs, and this one's part */
        LLVMValueRef fuel;                    /* iterations until it pauses */
    } walk;
    uint64_t own_bytes;
    struct map private_offsets; /* in a gang's own memory, a uint64_t for each old alloca */

    struct slot *slots;
    struct map slot_by_instruction;
    struct fresh_start *fresh_starts;
    struct region *regions, *region; /* all, and the one being written */
    struct map region_by_block;

    LLVMValueRef scratch;  /* room for two vectors, in calls of the library */
    LLVMValueRef mask;     /* of the active lanes */
    enum need need;        /* of the code being written */
    struct map neighbours; /* neighbours.c's groups, by old instruction */
    struct map patterns;   /* those that patterns.c has found */

    /* waits.c's slots: lanes taken to have returned, and the lanes and site of the latest. */
    LLVMValueRef gone, gone_witnesses, gone_site;

    LLVMMetadataRef subprogram; /* NULL without a line table */
};

/* ---- build.c: small pieces of IR ------------------------------------------------------------- */

extern LLVMBuilderRef builder; /* where vector code is being written */

LLVMTypeRef wide_type(const struct widener *w, LLVMTypeRef type); /* of a struct, field by field */
LLVMValueRef splat(struct widener *w, LLVMValueRef scalar);
LLVMValueRef ramp(const struct widener *w, LLVMTypeRef type, int64_t stride); /* lane * stride */
LLVMValueRef offset_by(LLVMValueRef pointer, LLVMValueRef bytes);
LLVMValueRef shuffle(LLVMValueRef a, LLVMValueRef b, unsigned first, unsigned count);
LLVMValueRef permute(LLVMValueRef a, LLVMValueRef b, const unsigned *picks, unsigned count);
LLVMValueRef concatenate(struct widener *w, LLVMValueRef *vectors, unsigned count);
LLVMValueRef multiply_add(LLVMValueRef a, LLVMValueRef b, LLVMValueRef c);
LLVMValueRef both(LLVMValueRef a, LLVMValueRef b); /* NULL stands for true */

LLVMValueRef stack_space(struct widener *w, LLVMTypeRef type);
LLVMValueRef load_slot(LLVMValueRef slot);
LLVMValueRef load_field(LLVMTypeRef type, LLVMValueRef object, size_t offset);
void store_field(LLVMValueRef value, LLVMValueRef object, size_t offset);

enum cache_level { SECOND_LEVEL = 2, FIRST_LEVEL }; /* as llvm.prefetch numbers them */
void prefetch(LLVMValueRef address, enum cache_level level);

LLVMBasicBlockRef new_block(struct widener *w);
void continue_in(LLVMBasicBlockRef block);

/* if (condition) { ... } else { ... }: fork_on starts the first arm, and the rest follow. */
struct fork {
    LLVMBasicBlockRef second, join;
};

enum odds { EVEN, LIKELY, UNLIKELY };
void branch_on(LLVMValueRef condition, enum odds odds, LLVMBasicBlockRef first,
               LLVMBasicBlockRef second);
struct fork fork_on(struct widener *w, LLVMValueRef condition, enum odds odds);
void fork_else(struct widener *w, struct fork *fork);
void fork_join(struct fork *fork);

/* ---- slots.c: a gang's state ----------------------------------------------------------------- */

LLVMValueRef new_slot(struct widener *w, struct slot slot);    /* returns its `space` */
void start_afresh(struct widener *w, const struct loop *loop); /* or a gang, if that is NULL */

/* Once all the code is there: sharing.c merges some slots. The second then writes their initial
 * values, and carries them over stops. */
void share_slots(struct widener *w);
void finish_slots(struct widener *w);

/* Room in the memory that a gang keeps while others run, which is aligned to OWN_ALIGN. */
enum { OWN_ALIGN = CACHE_LINE };
uint64_t reserve_own(struct widener *w, uint64_t bytes, uint64_t align);
LLVMValueRef own_memory(struct widener *w, uint64_t offset);

/* ---- masks.c: sets of lanes, each an i32 ----------------------------------------------------- */

LLVMValueRef all_lanes(const struct widener *w);
bool all_active(const struct widener *w); /* as known when compiling */
LLVMValueRef other_lanes(struct widener *w, LLVMValueRef mask);
LLVMValueRef lowest_lane(LLVMValueRef mask); /* of a mask that is not empty */
LLVMValueRef mask_to_vector(struct widener *w, LLVMValueRef mask);
LLVMValueRef vector_to_mask(struct widener *w, LLVMValueRef vector);
LLVMValueRef blend(struct widener *w, LLVMValueRef mask, LLVMValueRef value,
                   LLVMValueRef otherwise);

/* The active lanes in which an i1 of the old function is true. */
LLVMValueRef lanes_where(struct widener *w, LLVMValueRef condition);

/* With all lanes active: an i1 that is true only if the condition is `outcome` in each of them, and
 * that is quicker to get than their mask. */
LLVMValueRef lanes_agree(struct widener *w, LLVMValueRef condition, bool outcome);
bool is_bounds_check(const struct widener *w, LLVMValueRef condition);

/* The lanes k in which first + k, which must not wrap, is below `bound` by `order`: < or <=. */
LLVMValueRef lanes_below(struct widener *w, LLVMValueRef first, LLVMIntPredicate order,
                         LLVMValueRef bound);

/* ---- values.c: the old function's values, in the new one ------------------------------------- */

enum form form_of(const struct widener *w, LLVMValueRef value);
bool is_kept_as_vector(const struct widener *w, LLVMValueRef value);
bool is_kept_as_mask(const struct widener *w, LLVMValueRef value); /* one of those, after all */
LLVMValueRef slot_of(struct widener *w, LLVMValueRef instruction);
void define(struct widener *w, LLVMValueRef instruction,
            LLVMValueRef kept); /* as its form keeps it */

LLVMValueRef scalar_of(struct widener *w, LLVMValueRef value); /* UNIFORM, or lane 0 of AFFINE */
LLVMValueRef *scalar_operands(struct widener *w, LLVMValueRef user);
LLVMValueRef vector_of(struct widener *w, LLVMValueRef value);
LLVMValueRef lane_of(struct widener *w, LLVMValueRef value, LLVMValueRef lane);

/* Is it arithmetic that cannot trap? And lane 0's value of something that is only that and indices,
 * in the block that is `blocks_ahead` along x. */
bool is_harmless(LLVMValueRef value);
LLVMValueRef from_indices(struct widener *w, LLVMValueRef value, int blocks_ahead);

/* A scalar that is cheaper to work out again from the gang's indices than to keep; or NULL. */
LLVMValueRef recompute(struct widener *w, LLVMValueRef instruction);

/* An i1: does a STRIDED value follow its stride from `lane` on? NULL if that is certain. */
LLVMValueRef stride_holds(struct widener *w, LLVMValueRef value, LLVMValueRef lane);

/* `instruction` itself, with other scalar operands. */
LLVMValueRef repeat(struct widener *w, LLVMValueRef instruction, LLVMValueRef *operands);
LLVMValueRef repeat_once(struct widener *w, LLVMValueRef instruction); /* all operands UNIFORM */

void emit_arithmetic(struct widener *w, LLVMValueRef instruction);

/* ---- The other kinds of instruction ---------------------------------------------------------- */

/* widen.c: all but phis and terminators. Returns false if the gang has stopped there. */
bool emit_instruction(struct widener *w, LLVMValueRef instruction);
void note_slow(struct widener *w, LLVMValueRef instruction, enum slowness slowness);

/* flow.c: the code of every region, and its ways out. */
void emit_regions(struct widener *w);
void halt_at(struct widener *w, const struct node *node, LLVMValueRef barrier);
const struct halt *halts_into(const struct widener *w, LLVMBasicBlockRef block); /* or NULL */

/* outline.c: in a large kernel, the code between these two becomes a subroutine. It may use values
 * that were built before it, but no slot. The second gives `result`, or NULL, as the caller sees
 * it. */
struct outline {
    LLVMBuilderRef builder; /* these are the caller's, or NULL if the code stays in line */
    LLVMValueRef function;
    LLVMBasicBlockRef frame;
};

struct outline begin_outline(struct widener *w);
LLVMValueRef end_outline(struct widener *w, const struct outline *outline, LLVMValueRef result);

/* lanes.c: define the instruction by running `one_lane` for each active lane in turn. */
typedef LLVMValueRef lane_fn(struct widener *w, LLVMValueRef instruction, LLVMValueRef *operands);
void emit_by_lane(struct widener *w, LLVMValueRef instruction, lane_fn *one_lane);

/* The vectors of a call's results, which is of `type`: those in `so_far`, or NULL, and one more. */
LLVMValueRef with_result(struct widener *w, LLVMTypeRef type, LLVMValueRef so_far, unsigned index,
                         LLVMValueRef vector);

/* division.c */
bool needs_slow_division(LLVMValueRef instruction); /* on integers, by what may be anything */
void emit_division(struct widener *w, LLVMValueRef instruction);

/* addresses.c: where each lane's pointer points. That is base + scale * offsets, in bytes; or if
 * there is no base, the offsets are the pointers. */
struct spread {
    LLVMValueRef base, offsets; /* a scalar pointer, and a vector of integers */
    bool is_signed;
    uint64_t scale;
};

struct spread spread_of(struct widener *w, LLVMValueRef pointer);
void sign_offsets(struct widener *w, struct spread *spread);
LLVMValueRef spread_address(struct widener *w, const struct spread *spread, LLVMValueRef offsets);
void place_private_memory(struct widener *w, LLVMValueRef alloca);
LLVMValueRef private_memory(struct widener *w, LLVMValueRef alloca);
LLVMValueRef private_row(struct widener *w, LLVMValueRef pointer); /* UNIFORM, and interleaved */

/* memory.c */
void emit_access(struct widener *w, LLVMValueRef instruction);
LLVMValueRef describe(LLVMValueRef access, LLVMValueRef built);
LLVMValueRef gather(struct widener *w, LLVMTypeRef type, LLVMValueRef pointers, unsigned align,
                    LLVMValueRef mask);

/* strides.c: accesses at which lane k's address is `first` + k * `stride`. The first reads for idle
 * lanes too, and the second needs all lanes active. */
bool has_small_gaps(LLVMValueRef load, int64_t stride);
LLVMValueRef load_strided(struct widener *w, LLVMValueRef load, LLVMValueRef first, int64_t stride);
void store_strided(struct widener *w, LLVMValueRef store, LLVMValueRef first, int64_t stride);

void prefetch_for_later_block(struct widener *w, LLVMValueRef access); /* prefetch.c */

void prefetch_for_later_threads(struct widener *w, LLVMValueRef access); /* plain_loops.c */

/* updates.c: for the store of `a[i] += x` and its like, with no store between, the load; or NULL.
 * The second returns whether it has seen to such a load or store. */
LLVMValueRef load_updated_by(LLVMValueRef store);
bool emit_as_update(struct widener *w, LLVMValueRef access);

/* rows.c */
bool may_be_in_rows(const struct widener *w, LLVMValueRef access);
struct fork fork_on_rows(struct widener *w, LLVMValueRef access);

/* structs.c: returns whether it has seen to an access, together with its neighbours. */
bool emit_with_neighbours(struct widener *w, LLVMValueRef access);
bool emit_by_pattern(struct widener *w, LLVMValueRef access); /* permutes.c: likewise */

/* structs.c: a group's members as vectors of the one type that elements of their size are moved as.
 * Defining them ends the outline. */
LLVMTypeRef moved_as(unsigned size);
bool is_hot(const struct widener *w, const struct neighbours *group); /* too hot to outline */
void get_members(struct widener *w, const struct neighbours *group, LLVMValueRef *fields);
void define_members(struct widener *w, const struct neighbours *group,
                    const struct outline *outline, LLVMValueRef *fields);
void emit_members_by_lane(struct widener *w, const struct neighbours *group); /* short and slow */

void transpose_squares(LLVMValueRef *rows, unsigned count); /* structs.c: those side by side */

void emit_call(struct widener *w, LLVMValueRef call); /* calls.c: one that is no operation */

/* forms.c: an operation, by its vector form or its reference. Returns as emit_instruction. */
bool emit_op(struct widener *w, LLVMValueRef call);
void emit_by_reference(struct widener *w, LLVMValueRef call);

/* The vector forms of operations, in atomics.c, collectives.c, small_floats.c and matrices.c. Each
 * gives the result: a vector, or a scalar if it is the same in all lanes; or NULL if it has defined
 * it. */
typedef LLVMValueRef vector_form(struct widener *w, LLVMValueRef call);
vector_form vector_atomic, vector_fence, vector_pause;
vector_form vector_observe_access, vector_observe_branch;
vector_form vector_shuffle, vector_vote, vector_match_any, vector_reduce;
vector_form vector_half_to_float, vector_float_to_half, vector_float_to_bfloat;
vector_form vector_narrow_to_odd, vector_add_to_odd;
vector_form vector_spread_rows, vector_movmatrix, vector_mma, vector_mma_f64;

/* combining.c */
void begin_combining(struct widener *w);
void guard_against_pending(struct widener *w, LLVMValueRef instruction); /* if it needs that */

/* waits.c */
void begin_waits(struct widener *w);
bool emit_barrier(struct widener *w, LLVMValueRef call);     /* as emit_instruction */
void leave_barrier(struct widener *w, LLVMValueRef call);    /* at which the gang had stopped */
void check_attendance(struct widener *w, LLVMValueRef call); /* before a warp operation */

/* entry.c: the function and its inputs, and what a gang knows of itself. */
void begin_entry(struct widener *w, const char *symbol);
LLVMValueRef index_value(struct widener *w, LLVMValueRef instruction); /* if is_index */
LLVMValueRef first_rank(struct widener *w);                            /* lane 0's in its block */
LLVMValueRef gang_lanes(struct widener *w);                            /* those that are threads */
LLVMValueRef gang_is_whole(struct widener *w);

/* gangs.c: the loops around the regions. */
void emit_walk(struct widener *w);

/* lines.c */
void begin_line_table(struct widener *w);
void set_line(struct widener *w, LLVMValueRef instruction);

#endif
