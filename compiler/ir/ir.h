/* What every pass needs and LLVM's C API lacks. */
#ifndef GPUSHIM_IR_IR_H
#define GPUSHIM_IR_IR_H

#include "compiler/common/basics.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <stdint.h>

#define EACH_FUNCTION(f, module)                                                                   \
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
#define EACH_GLOBAL(g, module)                                                                     \
    for (LLVMValueRef g = LLVMGetFirstGlobal(module); g; g = LLVMGetNextGlobal(g))
#define EACH_BLOCK(b, function)                                                                    \
    for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b; b = LLVMGetNextBasicBlock(b))

/* `block` may be NULL, and the body may erase `i`. */
#define EACH_INSTRUCTION(i, block)                                                                 \
    for (LLVMValueRef i = (block) ? LLVMGetFirstInstruction(block) : NULL, i##_next = NULL;        \
         i && (i##_next = LLVMGetNextInstruction(i), true); i = i##_next)

#define EACH_INSTRUCTION_OF(i, function)                                                           \
    EACH_BLOCK (i##_block, function)                                                               \
        EACH_INSTRUCTION (i, i##_block)
#define EACH_INSTRUCTION_IN(i, module)                                                             \
    EACH_FUNCTION (i##_function, module)                                                           \
        EACH_INSTRUCTION_OF (i, i##_function)
#define EACH_USER(user, value)                                                                     \
    for (LLVMUseRef user##_use = LLVMGetFirstUse(value); user##_use;                               \
         user##_use = LLVMGetNextUse(user##_use))                                                  \
        for (LLVMValueRef user = LLVMGetUser(user##_use); user; user = NULL)

#define VOID LLVMVoidType()
#define I1 LLVMInt1Type()
#define I8 LLVMInt8Type()
#define I16 LLVMInt16Type()
#define I32 LLVMInt32Type()
#define I64 LLVMInt64Type()
#define FLOAT LLVMFloatType()
#define DOUBLE LLVMDoubleType()
#define POINTER LLVMPointerTypeInContext(LLVMGetGlobalContext(), 0)
#define FUNCTION_INDEX ((LLVMAttributeIndex)LLVMAttributeFunctionIndex)

const char *name_of(LLVMValueRef value);
const char *demangled(LLVMValueRef global);
const char *callee_name(LLVMValueRef call);
bool calls(LLVMValueRef value, const char *prefix);       /* a function whose name starts so */
bool calls_any(LLVMValueRef value, const char *patterns); /* as for matches() */
LLVMValueRef function_of(LLVMValueRef instruction);
size_t count_instructions(LLVMValueRef function);

static inline LLVMValueRef operand(LLVMValueRef user, unsigned index)
{
    return LLVMGetOperand(user, index);
}

/* Without a call's callee. */
unsigned operand_count(LLVMValueRef user);

LLVMValueRef *operands_of(LLVMValueRef user); /* in a new array */

/* Of an instruction or a constant expression; else 0. */
LLVMOpcode opcode_of(LLVMValueRef value);

bool is_constant(LLVMValueRef value, int64_t *number); /* an integer of at most 64 bits */
bool is_kind(LLVMValueRef value, LLVMTypeKind kind);
bool is_aggregate(LLVMTypeRef type);  /* a struct or an array */
bool is_division(LLVMValueRef value); /* or a remainder, of integers */
LLVMValueRef incoming_from(LLVMValueRef phi, LLVMBasicBlockRef block);

/* Is it such a variable, or a constant that is made of one? */
bool mentions(LLVMValueRef constant, bool (*is_wanted)(LLVMValueRef value));

/* Each function and variable that `root` leads to, itself first, and an instruction that does. */
struct reached {
    LLVMValueRef global, user;
    struct reached *next;
};

struct reached *reached_from(LLVMValueRef root);

bool is_struct_argument(LLVMValueRef value); /* a pointer to one that was passed by value */

static inline bool is_access(LLVMValueRef value)
{
    return LLVMIsALoadInst(value) || LLVMIsAStoreInst(value);
}

/* Of a load or a store. */
LLVMValueRef accessed_address(LLVMValueRef access);
LLVMTypeRef accessed_type(LLVMValueRef access);

/* What a pointer points into, as far as offsets and casts can be seen through. */
LLVMValueRef underlying_object(LLVMValueRef pointer);
/* The one base that a pointer has, whichever way its phis and selects go; or NULL. `base_fn` looks
 * through offsets, and gives NULL for a path that is not to count, such as an undefined one. */
typedef LLVMValueRef base_fn(LLVMValueRef pointer);
LLVMValueRef common_base(LLVMValueRef pointer, base_fn *base_of);

/* The layout of the one module. */
extern LLVMTargetDataRef data_layout;
uint64_t size_of(LLVMTypeRef type);
uint64_t packed_size(LLVMTypeRef type); /* that, if its vectors are laid out as arrays; or 0 */

/* The type that operand `index` of a getelementptr selects: an element, or a field of a struct. */
LLVMTypeRef indexed_type(LLVMValueRef gep, unsigned index, bool *is_field);

uint64_t field_offset(LLVMValueRef gep, unsigned index); /* where that is a field */

struct layout {
    uint64_t size, align;
};

struct layout param_layout(LLVMValueRef function, unsigned index);
unsigned generous_alignment(LLVMValueRef variable);
unsigned argument_alignment(LLVMValueRef call, unsigned index); /* of a pointer */

unsigned attribute_kind(const char *name);
void add_attribute(LLVMValueRef function, const char *name, uint64_t value);
void remove_attribute(LLVMValueRef function, LLVMAttributeIndex where, const char *name);
LLVMAttributeRef find_attribute(LLVMValueRef function, LLVMAttributeIndex where, const char *name);
void make_pure(LLVMValueRef function);

#define COMBINE "instcombine<no-verify-fixpoint>"
void run_passes(LLVMModuleRef module, const char *pipeline);
void run_passes_for(LLVMTargetMachineRef machine, LLVMModuleRef module, const char *pipeline);
void run_passes_on(LLVMTargetMachineRef machine, LLVMModuleRef module,
                   bool (*is_wanted)(LLVMValueRef function), const char *pipeline);

void inline_calls(LLVMModuleRef module, bool only_our_headers); /* inline.c */
void split_aggregates(LLVMValueRef function);                   /* aggregates.c */

/* ---- marks.c: what passes leave for later ones ---- */

unsigned metadata_kind(const char *name);
LLVMMetadataRef metadata_of(LLVMValueRef global, const char *kind); /* or NULL */
const char *text_field(LLVMMetadataRef node, unsigned index);       /* or NULL */

/* A number on an instruction, or 0. It stays with it through cloning and inlining. */
unsigned number_on(LLVMValueRef instruction, const char *kind);
void put_number(LLVMValueRef instruction, const char *kind, unsigned number);

/* What the checker must know of a load, but a CPU need not. */
enum {
    MARK_LDG = 1,          /* through the read-only cache */
    MARK_KEEPS_BITS = 2,   /* its bits are stored again around a bit-field */
    MARK_POLL = 4,         /* a thread waits by it */
    MARK_ASYNC = 8,        /* a copy or a fill that a GPU makes in the background */
    MARK_UPDATED = 16,     /* a volatile store puts a value that depends on it back in its place */
    MARK_EMULATES = 32,    /* with the loop that it starts, it is one of a GPU's atomics */
    MARK_IN_LOCKSTEP = 64, /* an observation of what lanes must do in step */
    MARK_CALLS_LIBRARY = 1024 /* a call through a pointer, but not to the user's code */
};

unsigned marks_of(LLVMValueRef instruction);
void add_marks(LLVMValueRef instruction, unsigned marks);

/* Text on a function or a variable. */
#define NOTE_KERNEL "gpushim.kernel"      /* its id, which ends each of its symbols */
#define NOTE_ENTRY "gpushim.entry"        /* the id of the kernel that it runs */
#define NOTE_NAME "gpushim.name"          /* a variable's name in the source */
#define NOTE_CONSTANT "gpushim.constant"  /* on a variable that only the host can change */
#define NOTE_CONSTANT_BANK "gpushim.bank" /* on one that is declared __constant__ */
#define NOTE_SYMBOL "gpushim.symbol"      /* by which scalar code exports it to checked code */
#define NOTE_DISPLACEMENTS "gpushim.displacements" /* their table, if each device has its own */
#define RESTRICTED "gpushim-restrict"   /* an attribute of a parameter, in place of `noalias` */
bool is_restricted(LLVMValueRef value); /* a kernel's parameter that has it */
void add_note(LLVMValueRef global, const char *kind, const char *text);
const char *note_on(LLVMValueRef global, const char *kind); /* or NULL */

static inline const char *kernel_id(LLVMValueRef function)
{
    return note_on(function, NOTE_KERNEL);
}

static inline bool is_per_device(LLVMValueRef value)
{
    return LLVMIsAGlobalVariable(value) && note_on(value, NOTE_DISPLACEMENTS);
}

/* ---- places.c ---- */

/* Where in the user's source an instruction comes from, past the library's own inline functions. */
struct place {
    const char *file;
    unsigned line;
};

bool is_our_header(const char *file);
bool is_library_header(const char *file); /* one of ours, or of C++'s */
const char *path_of(LLVMMetadataRef file);
void set_working_folder(const char *folder); /* for that, in place of the process's */
struct place place_of(LLVMValueRef instruction);
const char *site_of(LLVMValueRef instruction); /* "FILE:LINE" */
const char *site_of_function(LLVMValueRef function);
const char *name_of_scope(LLVMMetadataRef scope); /* of the function that it is in, or NULL */

/* The same after its namespaces and classes. Line tables lack those, so they are read from symbols,
 * which the second function must save before anything is inlined. */
const char *qualified_name_of_scope(LLVMMetadataRef scope);
void keep_symbols_for_names(LLVMModuleRef module);

#endif
