/* Inline PTX: what a family of instructions needs to turn each of them into IR.
 *
 * A family is a file with a table of rows. A row's function takes the instruction's modifiers and
 * types, reads its operands, builds IR and writes the results:
 *
 *     static void lower_not(struct ptx *ptx, LLVMBuilderRef builder, int variant)
 *     {
 *         const struct ptx_type *type = ptx_take_type(ptx, NULL);
 *         ptx_write(ptx, 0, type, BUILD(Not, ptx_read(ptx, 1, type)));
 *     }
 *
 * The caller sees to the guard predicate and the user's line, and reports a modifier or an operand
 * that the function has left unused. The function must read before it writes, since one register
 * may be both. It may append blocks to function_at(builder), if it leaves the builder at the end of
 * an open one. It calls an operation of the table by call_op(), and must not use before(), after()
 * or at_start_of(), which are for finished code. The IR is normalised afterwards like clang's, so
 * shifts, divisions and llvm.fpto[su]i.sat follow a GPU's rules. Its products are not fused. */
#ifndef GPUSHIM_PTX_PTX_H
#define GPUSHIM_PTX_PTX_H

#include "compiler/ir/build.h"
#include "compiler/ir/ops.h"

struct ptx; /* the instruction in hand */

/* ---- Families ---- */

/* Of the rows that fit an instruction, the one with the longest opcode is used. */
struct ptx_row {
    const char *opcode; /* its first words: "add", "cp.async.wait_all" */
    const char *types;  /* patterns for its last type, as for matches(): "f16 f16x2"; NULL is any */
    void (*lower)(struct ptx *ptx, LLVMBuilderRef builder, int variant);
    int variant; /* for a function that serves several rows */
};

/* Each ends with a row of zeros. */
extern const struct ptx_row ptx_floats[], ptx_float_comparisons[], ptx_conversions[],
    ptx_barriers[], ptx_async[], ptx_matrix[], ptx_wmma[];

/* Reports an error at the user's line, naming the instruction, and abandons the asm statement. */
_Noreturn void ptx_fail(struct ptx *ptx, const char *pattern, ...) PRINTF(2);

/* ---- Modifiers: the words after the row's opcode, without their dots, in any order ---- */

bool ptx_take(struct ptx *ptx, const char *patterns); /* the first that matches, if any does */

/* Takes the first modifier that is among `words`, which spaces separate, and returns its index
 * there. Without one, ptx_choose() returns -1 and ptx_require() fails. */
int ptx_choose(struct ptx *ptx, const char *words);
int ptx_require(struct ptx *ptx, const char *words);

enum ptx_space { PTX_GENERIC, PTX_GLOBAL, PTX_SHARED, PTX_LOCAL, PTX_CONST, PTX_PARAM };
enum ptx_space ptx_take_space(struct ptx *ptx); /* PTX_GENERIC if it names none */

enum gpushim__scope ptx_take_scope(struct ptx *ptx, enum gpushim__scope otherwise);

/* ---- Types ---- */

enum ptx_kind { PTX_BITS, PTX_UNSIGNED, PTX_SIGNED, PTX_FLOAT, PTX_PREDICATE };

/* pred; b1, b8 to b128; s and u, 4 to 64; f16, bf16, e4m3, e5m2 and their x2; tf32, f32, f64. */
struct ptx_type {
    const char *name; /* "f16x2" */
    enum ptx_kind kind;
    unsigned bits; /* of the whole: 32 for f16x2 and tf32 */
};

const struct ptx_type *ptx_type(const char *name); /* or NULL. Equal types are the same pointer */

/* Takes the instruction's next type. Fails unless that matches `patterns`, where NULL is any. */
const struct ptx_type *ptx_take_type(struct ptx *ptx, const char *patterns);

/* What its values are in IR: I1 for pred, FLOAT for f32, DOUBLE for f64, and else an integer. */
LLVMTypeRef ptx_ir_type(const struct ptx_type *type);

/* ---- Operands, counted from 0. Each of these fails if the operand is missing or unfit ---- */

unsigned ptx_operand_count(const struct ptx *ptx);
unsigned ptx_vector_length(struct ptx *ptx, unsigned index); /* of {a, b}; 0 for anything else */
bool ptx_is_constant(struct ptx *ptx, unsigned index);
int64_t ptx_constant(struct ptx *ptx, unsigned index); /* an integer */

/* Of its register, also in brackets: 1 for a predicate, and 0 if it has none. */
unsigned ptx_register_bits(struct ptx *ptx, unsigned index);

/* A register of the type's size, a constant, or for pred also !p. */
LLVMValueRef ptx_read(struct ptx *ptx, unsigned index, const struct ptx_type *type);

/* To a register of the type's size, or to the sink _. `value` is any scalar of that size. */
void ptx_write(struct ptx *ptx, unsigned index, const struct ptx_type *type, LLVMValueRef value);

/* To the q of p|q, if there is one. ptx_write() writes the p. */
void ptx_write_second(struct ptx *ptx, unsigned index, const struct ptx_type *type,
                      LLVMValueRef value);

/* Exactly `count` elements in braces. For one element the braces are optional. */
void ptx_read_vector(struct ptx *ptx, unsigned index, const struct ptx_type *type,
                     LLVMValueRef *values, unsigned count);
void ptx_write_vector(struct ptx *ptx, unsigned index, const struct ptx_type *type,
                      const LLVMValueRef *values, unsigned count);

/* From here on the instruction's registers may be wider than its types, as for ld, st and cvt. A
 * read takes the low bits, and a write extends by the sign if the type is signed, else by zeros. */
void ptx_allow_wide_registers(struct ptx *ptx);

/* [a], [a+offset] or [variable], in that space, as a POINTER that the checker can trace. */
LLVMValueRef ptx_address(struct ptx *ptx, unsigned index, enum ptx_space space);

/* ---- Blocks and lanes ---- */

static inline LLVMBasicBlockRef add_block(LLVMBuilderRef builder)
{
    return LLVMAppendBasicBlock(function_at(builder), "");
}

/* Ends the block in hand with a jump to `next`, and moves there. */
static inline void go_on_in(LLVMBuilderRef builder, LLVMBasicBlockRef next)
{
    LLVMBuildBr(builder, next);
    LLVMPositionBuilderAtEnd(builder, next);
}

/* What is built next runs only if `condition` holds, until go_on_in() the block that this gives. */
static inline LLVMBasicBlockRef begin_if(LLVMBuilderRef builder, LLVMValueRef condition)
{
    LLVMBasicBlockRef then = add_block(builder), join = add_block(builder);
    LLVMBuildCondBr(builder, condition, then, join);
    LLVMPositionBuilderAtEnd(builder, then);
    return join;
}

#define ALL_LANES i32(UINT32_MAX)

static inline LLVMValueRef from_lane(LLVMBuilderRef builder, LLVMValueRef word, LLVMValueRef lane)
{
    return call_op(builder, GPUSHIM__OP_shfl, LLVMTypeOf(word),
                   ARGUMENTS(ALL_LANES, word, lane, i32(GPUSHIM__WARP_SIZE)));
}

#endif
