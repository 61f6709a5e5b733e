/* What the files that write warp code share.
 *
 * The new function is written from the old one, node by node. Every value lives in a stack slot,
 * which mem2reg turns back into SSA at the end, so that no file here has to think about phis or
 * dominance. A UNIFORM value is kept as a scalar, an AFFINE one as lane 0's scalar, a VARYING one
 * as a vector, and a STRIDED one not at all. Code runs only while at least one lane is active. Idle
 * lanes of a vector may hold poison. */
#ifndef GPUSHIM_WARP_WIDEN_H
#define GPUSHIM_WARP_WIDEN_H

#include "schedule.h"

struct widener {
    const struct kernel *kernel;
    const struct shapes *shapes;
    const struct target *target;
    unsigned lanes;

    LLVMValueRef function;
    LLVMBuilderRef builder;
    LLVMBasicBlockRef frame; /* the entry block, which holds the allocas */

    /* Empty blocks that run when a gang starts, and when an iteration does: by its header's number.
     */
    LLVMBasicBlockRef gang_start, *iteration_starts;

    /* Read once, before any of the kernel's code. */
    struct map inputs; /* the old function's arguments, and the variables that have moved */
    LLVMValueRef indices[GRID_DIM + 1][3]; /* by enum builtin and axis */
    LLVMValueRef first_rank;               /* lane 0's in its block */
    LLVMValueRef dynamic_bytes, mutex_atomics;
    LLVMValueRef gang; /* the mask of all its lanes that are threads */

    struct map slots;  /* by old instruction */
    LLVMValueRef mask; /* of the active lanes */

    /* waits.c's slots: the lanes that were taken to have returned, and who did so last, and where.
     */
    LLVMValueRef gone, gone_witnesses, gone_site;

    LLVMMetadataRef subprogram; /* NULL without a line table */
    LLVMValueRef next_gang[3];  /* entry.c's slots, if it loops over gangs */
};

/* ---- build.c: small pieces of IR ------------------------------------------------------------- */

LLVMValueRef int32(int64_t value);
LLVMValueRef int64(int64_t value);
LLVMTypeRef pointer_type(void);
LLVMTypeRef wide_type(const struct widener *w, LLVMTypeRef type);
LLVMValueRef splat(struct widener *w, LLVMValueRef scalar);
LLVMValueRef ramp(const struct widener *w, LLVMTypeRef type, int64_t stride); /* lane * stride */
LLVMValueRef offset_by(struct widener *w, LLVMValueRef pointer, LLVMValueRef bytes);
LLVMValueRef shuffle(struct widener *w, LLVMValueRef a, LLVMValueRef b, unsigned first,
                     unsigned count);

LLVMValueRef stack_space(struct widener *w, LLVMTypeRef type);
LLVMValueRef load_slot(struct widener *w, LLVMValueRef slot);

/* A slot that holds `initial` at the start of each iteration of `loop`, or of the gang if NULL. */
LLVMValueRef new_slot(struct widener *w, const struct loop *loop, LLVMValueRef initial);

LLVMBasicBlockRef new_block(struct widener *w);
void continue_in(struct widener *w, LLVMBasicBlockRef block);

/* if (condition) { ... } else { ... }: fork_on starts the first arm, and the rest follow. */
struct fork {
    LLVMBasicBlockRef second, join;
};

enum odds { EVEN, LIKELY, UNLIKELY };
struct fork fork_on(struct widener *w, LLVMValueRef condition, enum odds odds);
void fork_else(struct widener *w, struct fork *fork);
void fork_join(struct widener *w, struct fork *fork);

LLVMValueRef call_intrinsic(struct widener *w, const char *name, LLVMTypeRef *types,
                            size_t type_count, LLVMValueRef *arguments, unsigned count);
LLVMValueRef call_external(struct widener *w, const char *name, LLVMTypeRef result,
                           LLVMValueRef *arguments, unsigned count);
LLVMValueRef text_constant(struct widener *w, const char *text);

/* ---- masks.c: sets of lanes, each an i32 ----------------------------------------------------- */

LLVMValueRef all_lanes(const struct widener *w);
bool all_active(const struct widener *w); /* as known when compiling */
LLVMValueRef other_lanes(struct widener *w, LLVMValueRef mask);
LLVMValueRef lowest_lane(struct widener *w, LLVMValueRef mask); /* of a mask that is not empty */
LLVMValueRef mask_to_vector(struct widener *w, LLVMValueRef mask);
LLVMValueRef vector_to_mask(struct widener *w, LLVMValueRef vector);
LLVMValueRef blend(struct widener *w, LLVMValueRef mask, LLVMValueRef value,
                   LLVMValueRef otherwise);

/* The active lanes in which an i1 of the old function is true. */
LLVMValueRef lanes_where(struct widener *w, LLVMValueRef condition);

/* The lanes k in which first + k, which must not wrap, is below `bound` by `order`: < or <=. */
LLVMValueRef lanes_below(struct widener *w, LLVMValueRef first, LLVMIntPredicate order,
                         LLVMValueRef bound);

/* ---- values.c: the old function's values, in the new one ------------------------------------- */

enum form form_of(const struct widener *w, LLVMValueRef value);
LLVMValueRef slot_of(struct widener *w, LLVMValueRef instruction);
void define(struct widener *w, LLVMValueRef instruction,
            LLVMValueRef kept); /* as its form keeps it */

LLVMValueRef scalar_of(struct widener *w, LLVMValueRef value); /* UNIFORM, or lane 0 of AFFINE */
LLVMValueRef *scalar_operands(struct widener *w, LLVMValueRef user);
LLVMValueRef vector_of(struct widener *w, LLVMValueRef value);
LLVMValueRef lane_of(struct widener *w, LLVMValueRef value, LLVMValueRef lane);

/* An i1: do the lanes of a STRIDED value from `lane` on really follow its stride? NULL if certain.
 */
LLVMValueRef stride_holds(struct widener *w, LLVMValueRef value, LLVMValueRef lane);

/* `instruction` itself, with other scalar operands. */
LLVMValueRef repeat(struct widener *w, LLVMValueRef instruction, LLVMValueRef *operands);
LLVMValueRef repeat_once(struct widener *w, LLVMValueRef instruction); /* all operands UNIFORM */

void emit_arithmetic(struct widener *w, LLVMValueRef instruction);

/* ---- The other kinds of instruction ---------------------------------------------------------- */

/* lanes.c: run `one_lane` for each active lane in turn, and define the instruction by its results.
 */
typedef LLVMValueRef lane_fn(struct widener *w, LLVMValueRef instruction, LLVMValueRef *operands);
void emit_by_lane(struct widener *w, LLVMValueRef instruction, lane_fn *one_lane);

/* operations.c: an arithmetic instruction on other operands, all scalars or all vectors, and with
 * none of its promises about overflow. */
LLVMValueRef build_operation(struct widener *w, LLVMValueRef instruction, LLVMValueRef *operands);
bool must_divide_by_lane(LLVMValueRef instruction);
LLVMValueRef divide_vectors(struct widener *w, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b);

/* memory.c */
void emit_alloca(struct widener *w, LLVMValueRef alloca);
void emit_access(struct widener *w, LLVMValueRef instruction);
LLVMValueRef gather(struct widener *w, LLVMTypeRef type, LLVMValueRef pointers, unsigned align,
                    LLVMValueRef mask);

void emit_call(struct widener *w, LLVMValueRef call);   /* calls.c: NOT_BUILTIN */
void emit_atomic(struct widener *w, LLVMValueRef call); /* atomics.c */
void emit_fence(struct widener *w, LLVMValueRef call);

/* waits.c */
void begin_waits(struct widener *w);
void emit_barrier(struct widener *w, LLVMValueRef call);
void emit_warp_op(struct widener *w, LLVMValueRef call);
void emit_trap(struct widener *w, LLVMValueRef call);
void emit_overrun(struct widener *w, LLVMValueRef call);

/* collectives.c: what a warp operation gives, once its lanes are known to be here. */
LLVMValueRef warp_result(struct widener *w, LLVMValueRef call);

/* entry.c: the function, its inputs, and the start and end of a gang. */
void begin_entry(struct widener *w, const char *symbol);
void end_entry(struct widener *w);

/* lines.c */
void begin_line_table(struct widener *w);
void set_line(struct widener *w, LLVMValueRef instruction);

#endif
