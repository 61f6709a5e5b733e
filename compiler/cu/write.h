/* Small pieces of IR that several passes write. */
#ifndef GPUSHIM_CU_WRITE_H
#define GPUSHIM_CU_WRITE_H

#include "compiler/ir/ir.h"

#define POINTER LLVMPointerTypeInContext(LLVMGetGlobalContext(), 0)
#define FUNCTION_INDEX ((LLVMAttributeIndex)LLVMAttributeFunctionIndex)

#define EACH_INSTRUCTION_OF(i, function)                                                           \
    EACH_BLOCK (i##_block, function)                                                               \
        EACH_INSTRUCTION (i, i##_block)

/* The one builder, set to write before an instruction and with its line. */
LLVMBuilderRef before(LLVMValueRef instruction);

/* The same, at the start of a function that may still be empty, and with no line. */
LLVMBuilderRef at_start_of(LLVMValueRef function);

LLVMValueRef function_at(LLVMBuilderRef builder);

LLVMValueRef i32(uint64_t number);
LLVMValueRef i64(uint64_t number);
LLVMValueRef text_in(LLVMModuleRef module, const char *text);

/* Declares the function if need be, with the types of these arguments. */
LLVMValueRef call_named(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                        LLVMValueRef *arguments, unsigned count);

LLVMValueRef at_offset(LLVMBuilderRef builder, LLVMValueRef pointer, uint64_t offset);

/* A load of what does not change while a thread runs. */
LLVMValueRef load_fixed(LLVMBuilderRef builder, LLVMTypeRef type, LLVMValueRef pointer,
                        uint64_t offset);

/* The struct gpushim__thread that is running, and its struct gpushim__block. */
LLVMValueRef running_thread(LLVMBuilderRef builder);
LLVMValueRef running_block(LLVMBuilderRef builder);

void rename_global(LLVMValueRef global, const char *name);
void make_internal(LLVMValueRef global);

/* Known by this name to the other objects of the same source. */
void make_hidden(LLVMValueRef global, const char *name);

#endif
