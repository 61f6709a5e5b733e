/* What the files of the PTX front end share, beyond what every family needs. */
#ifndef GPUSHIM_PTX_INTERNAL_H
#define GPUSHIM_PTX_INTERNAL_H

#include "passes.h"
#include "ptx.h"
#include "syntax.h"

/* ---- statements.c: LLVM's view of an asm statement ---- */

/* What %N stands for. The two parts of a "+r" are one of these. */
struct binding {
    unsigned bits;           /* of its register; 0 if it is an immediate */
    LLVMValueRef input;      /* or NULL */
    LLVMTypeRef output_type; /* or NULL */
    size_t owner;            /* the binding whose register it has: itself, or an output */
};

struct statement {
    LLVMValueRef call;
    struct binding *bindings; /* outputs first */
    size_t binding_count;
    struct syntax syntax;
};

struct statement read_statement(LLVMValueRef call);
void bind_operands(struct statement *statement); /* again, as the call's inputs may be replaced */

/* ---- scopes.c: what has been declared, from one asm statement to the next ---- */

/* A local variable, until LLVM promotes it. A vector's is followed by one for each element. */
struct reg {
    LLVMValueRef slot;
    LLVMTypeRef type;
    unsigned vector_length;
};

struct declared {
    const struct item *item;
    unsigned depth;
    struct map made; /* each struct reg or variable by its number, from 1, once it is used */
    struct declared *earlier;
};

struct scopes {
    unsigned depth;
    struct declared *latest;
};

/* Takes note of a brace or a declaration. Returns false for a brace that closes nothing. */
bool follow_scopes(struct scopes *scopes, const struct item *item);

/* Or NULL. Sets the name's number among those of r<N>. */
struct declared *find_declared(const struct scopes *scopes, const char *name, uintptr_t *number);

/* ---- callers.c ---- */

void inline_dependent_functions(LLVMModuleRef module);
bool is_recursive(LLVMValueRef function);

/* ---- lower.c ---- */

struct ptx {
    LLVMBuilderRef builder, for_locals;

    /* Of the function. */
    struct scopes scopes;
    LLVMValueRef carry;    /* a local, once an instruction needs it */
    bool leaves_statement; /* some branch goes to another asm statement */

    /* Of the asm statement. */
    struct statement *statement;
    struct reg *bound; /* for each binding */
    jmp_buf failure;

    /* Of the instruction. */
    const struct item *item;
    const char **modifiers; /* NULL once taken */
    size_t modifier_count;
    size_t operands_used;
    bool wrote_second, allows_wide_registers;
};

LLVMValueRef new_variable(struct ptx *ptx, LLVMTypeRef type); /* a local with no value */
LLVMValueRef new_local(struct ptx *ptx, LLVMTypeRef type);    /* one that starts as zero */

/* ---- labels.c ---- */

void find_labels(struct statement *statements, size_t count); /* all of a function's */
void place_label(struct ptx *ptx);                            /* the item in hand */

/* These fail if there is none. `user` is the item that has the name. */
LLVMBasicBlockRef branch_target(struct ptx *ptx, const struct item *user, const char *name);
const struct item *find_branch_targets(struct ptx *ptx, const char *name);

/* ---- instructions.c ---- */

extern const struct ptx_row ptx_integers[], ptx_bits[], ptx_video[], ptx_moves[], ptx_memory[],
    ptx_spaces[], ptx_warps[], ptx_control[];

void lower_instruction(struct ptx *ptx);

/* ---- operands.c ---- */

const struct operand *operand_at(struct ptx *ptx, unsigned index);
LLVMValueRef read_operand(struct ptx *ptx, const struct operand *operand,
                          const struct ptx_type *type);
void write_operand(struct ptx *ptx, const struct operand *operand, const struct ptx_type *type,
                   LLVMValueRef value);

/* The index that its .x or .r stands for, in a vector of that length. */
unsigned selected_part(struct ptx *ptx, const struct operand *operand, unsigned length);

/* A pointer, or an integer of 32 or 64 bits, as the register holds it; or a variable's address. */
LLVMValueRef read_address(struct ptx *ptx, const struct operand *operand);

/* Between scalars, by their bits. An integer is cut, or extended with zeros. */
LLVMValueRef reinterpret(LLVMBuilderRef builder, LLVMValueRef value, LLVMTypeRef type);

/* ---- special.c ---- */

bool is_special_register(const char *name);
bool has_axes(const char *name);     /* it is a special register such as %tid */
bool needs_kernel(const char *name); /* that special register can be read only in one */
LLVMValueRef read_special_register(struct ptx *ptx, const struct operand *operand);
LLVMValueRef rank_in_block(LLVMBuilderRef builder);
LLVMValueRef threads_in_block(LLVMBuilderRef builder);
LLVMValueRef lane_id(LLVMBuilderRef builder);

/* ---- spaces.c ---- */

bool has_grid_constants(LLVMModuleRef module); /* some kernel has such a parameter */
LLVMValueRef shared_address_of(LLVMBuilderRef builder, LLVMValueRef pointer); /* an i64 */
LLVMValueRef add_shared_variable(LLVMModuleRef module, const char *name, LLVMTypeRef type,
                                 unsigned alignment);

/* ---- For the families that work on integers ---- */

#define INTEGER_TYPES "[su]16 [su]32 [su]64"
#define BIT_TYPES "b16 b32 b64"
#define B32 ptx_type("b32")
#define PREDICATE ptx_type("pred")

static inline LLVMValueRef number_like(LLVMValueRef value, int64_t number)
{
    return LLVMConstInt(LLVMTypeOf(value), (uint64_t)number, true);
}

static inline unsigned width_of(LLVMValueRef integer)
{
    return LLVMGetIntTypeWidth(LLVMTypeOf(integer));
}

static inline LLVMValueRef resize(LLVMBuilderRef builder, LLVMValueRef integer, unsigned bits,
                                  bool is_signed)
{
    return BUILD(IntCast2, integer, LLVMIntType(bits), is_signed);
}

/* bits.c: `bits` bits from bit `first` on, extended to `width`. */
LLVMValueRef field_of(LLVMBuilderRef builder, LLVMValueRef integer, unsigned first, unsigned bits,
                      unsigned width, bool is_signed);

/* integers.c: a signed integer, brought into the range of a narrower one. It keeps its width. */
LLVMValueRef saturate(LLVMBuilderRef builder, LLVMValueRef wide, unsigned bits, bool is_signed);

LLVMIntPredicate take_comparison(struct ptx *ptx, bool is_signed); /* moves.c */

#endif
