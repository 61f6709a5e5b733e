/* What every pass needs and LLVM's C API lacks. */
#ifndef GPUSHIM_IR_IR_H
#define GPUSHIM_IR_IR_H

#include "basics.h"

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

const char *name_of(LLVMValueRef value);

static inline LLVMValueRef operand(LLVMValueRef user, unsigned index)
{
    return LLVMGetOperand(user, index);
}

/* Without a call's callee. */
unsigned operand_count(LLVMValueRef user);

/* Of an instruction or a constant expression; else 0. */
LLVMOpcode opcode_of(LLVMValueRef value);

bool is_constant(LLVMValueRef value, int64_t *number); /* an integer of at most 64 bits */
bool is_kind(LLVMValueRef value, LLVMTypeKind kind);
bool is_division(LLVMValueRef value); /* or a remainder, of integers */
LLVMValueRef incoming_from(LLVMValueRef phi, LLVMBasicBlockRef block);

/* Is it such a variable, or a constant that is made of one? */
bool mentions(LLVMValueRef constant, bool (*is_wanted)(LLVMValueRef value));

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

/* The layout of the one module. */
extern LLVMTargetDataRef data_layout;
uint64_t size_of(LLVMTypeRef type);
uint64_t
packed_size(LLVMTypeRef type); /* that, if a vector of it is laid out as an array is; or 0 */

/* The type that operand `index` of a getelementptr selects: an element, or a field of a struct. */
LLVMTypeRef indexed_type(LLVMValueRef gep, unsigned index, bool *is_field);

uint64_t field_offset(LLVMValueRef gep, unsigned index); /* where that is a field */

void add_attribute(LLVMValueRef function, const char *name, uint64_t value);
void remove_attribute(LLVMValueRef function, LLVMAttributeIndex where, const char *name);
LLVMAttributeRef find_attribute(LLVMValueRef function, LLVMAttributeIndex where, const char *name);

void run_passes(LLVMModuleRef module, const char *pipeline);
void run_passes_for(LLVMTargetMachineRef machine, LLVMModuleRef module, const char *pipeline);

/* Where in the user's source an instruction comes from, past the library's own inline functions. */
struct place {
    const char *file;
    unsigned line;
};

bool is_our_header(const char *file);
const char *path_of(LLVMMetadataRef file);
struct place place_of(LLVMValueRef instruction);
const char *site_of(LLVMValueRef instruction); /* "FILE:LINE" */

#endif
