/* declarations.c: keep track of where locals are declared, from clang's IR to the checker.
 * Needs: clang's -ftrivial-auto-var-init=zero. Its annotated stores are all that shows where a
 * variable begins, in IR that has neither lifetimes nor debug information on variables.
 *
 * LLVM would fold an `undef` into whatever it meets, so a scalar starts as a frozen one. */
#include "declarations.h"

#include "build.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static unsigned declares_kind(void)
{
    static unsigned kind;
    return kind ? kind : (kind = metadata_kind("gpushim.declares"));
}

const char *declared_name(LLVMValueRef value)
{
    LLVMValueRef node = LLVMIsAInstruction(value) ? LLVMGetMetadata(value, declares_kind()) : NULL;
    if (!node)
        return NULL;
    const char *name = text_field(LLVMValueAsMetadata(node), 0);
    return name ? name : "";
}

LLVMValueRef declare_as(LLVMValueRef instruction, LLVMValueRef declaration)
{
    LLVMSetMetadata(instruction, declares_kind(), LLVMGetMetadata(declaration, declares_kind()));
    LLVMInstructionSetDebugLoc(instruction, LLVMInstructionGetDebugLoc(declaration));
    return instruction;
}

static bool is_auto_init(LLVMValueRef instruction)
{
    LLVMValueRef node = LLVMIsAStoreInst(instruction) || LLVMIsAMemSetInst(instruction)
                            ? LLVMGetMetadata(instruction, metadata_kind("annotation"))
                            : NULL;
    const char *text = node ? text_field(LLVMValueAsMetadata(node), 0) : NULL;
    return text && strcmp(text, "auto-init") == 0;
}

static void mark(LLVMValueRef write, LLVMValueRef variable)
{
    const char *name = LLVMIsAAllocaInst(variable) ? name_of(variable) : "";
    LLVMValueRef text = LLVMMDString(name, (unsigned)strlen(name));
    LLVMSetMetadata(write, declares_kind(), LLVMMDNode(&text, 1));
    if (LLVMIsAStoreInst(write)) {
        LLVMValueRef first = LLVMBuildFreeze(before(write), LLVMGetUndef(accessed_type(write)), "");
        LLVMSetOperand(write, 0, declare_as(first, write));
    }
}

/* A library's locals are not for the user to fix, and CUB's do reach global memory on purpose: the
 * last tile of a scan publishes its sum, past the end of the data, for no other tile to read. */
static bool is_users(LLVMValueRef function)
{
    const char *site = LLVMGetSubprogram(function) ? site_of_function(function) : NULL;
    return site && !is_library_header(site) &&
           !matches(site, "*cub/*/*.cuh:* *thrust/*.h:* *thrust/*.inl:* *cuda/std/* *cuda/__*");
}

void mark_declarations(LLVMModuleRef module)
{
    EACH_FUNCTION (function, module) {
        bool is_followed = !LLVMIsDeclaration(function) && is_users(function);
        EACH_INSTRUCTION_OF (write, function) {
            if (!is_auto_init(write))
                continue;
            bool stores = LLVMIsAStoreInst(write);
            LLVMValueRef variable = operand(write, stores);
            if (is_followed && (stores ? is_scalar(accessed_type(write))
                                       : LLVMIsAConstantInt(operand(write, 2)) != NULL))
                mark(write, variable);
            else
                LLVMInstructionEraseFromParent(write);
        }
    }
}

void drop_declarations(LLVMModuleRef module)
{
    EACH_INSTRUCTION_IN (each, module)
        if (declared_name(each))
            replace(each, LLVMIsAFreezeInst(each) ? LLVMGetUndef(LLVMTypeOf(each)) : NULL);
}
