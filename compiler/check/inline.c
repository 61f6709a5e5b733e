/* inline.c: inline calls, so that accesses can be traced to the variables that they are meant for.
 * Needs: kernels that alone are external. Gives: calls left only to what is recursive, is called
 * through a pointer, calls alloca(), or is large and called from several places; and no promise
 * about memory that a faulty program would break. */
#include "passes.h"

#include <llvm-c/DebugInfo.h>

enum { SMALL = 300 }; /* instructions, with those of the calls that are inlined */

struct visit {
    bool open, recursive;
    uint64_t size;
};

/* Returns what a call of it will add to its caller. */
static uint64_t choose(LLVMValueRef function, struct map *visits)
{
    struct visit *visit = map_get(visits, function);
    if (visit) {
        visit->recursive |= visit->open;
        return visit->size;
    }
    map_put(visits, function, visit = allocate(1, sizeof *visit));

    visit->open = true;
    uint64_t size = 0;
    bool grows_stack = false; /* the library forgets such memory only when a call returns */
    EACH_INSTRUCTION_OF (instruction, function) {
        LLVMValueRef callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
        size += 1 + (LLVMIsAFunction(callee) ? choose(callee, visits) : 0);
        grows_stack |= is_alloca_call(instruction);
    }
    visit->open = false;

    LLVMUseRef use = LLVMGetFirstUse(function);
    bool wanted = size <= SMALL || (use && !LLVMGetNextUse(use)) ||
                  is_library_header(site_of_function(function)) || !LLVMGetSubprogram(function);
    if (wanted && !grows_stack && !visit->recursive && !LLVMIsDeclaration(function)) {
        add_attribute(function, "alwaysinline", 0);
        visit->size = size;
    } else {
        remove_attribute(function, FUNCTION_INDEX, "alwaysinline");
    }
    return visit->size;
}

static void drop_promises(LLVMValueRef function)
{
    remove_attribute(function, FUNCTION_INDEX, "memory");
    for (unsigned i = 0; i <= LLVMCountParams(function); i++)
        remove_attribute(function, i, "dereferenceable");

    EACH_INSTRUCTION_OF (instruction, function) {
        if (LLVMIsAGetElementPtrInst(instruction))
            LLVMGEPSetNoWrapFlags(instruction, 0);
        if (builtin_of(instruction) == HINT && !LLVMGetFirstUse(instruction))
            LLVMInstructionEraseFromParent(instruction);
    }
}

/* Once the function is inlined, its local would last as long as its caller. */
static void spoil_returned_locals(LLVMValueRef function)
{
    EACH_BLOCK (block, function) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        if (LLVMIsAReturnInst(end) && operand_count(end) > 0 &&
            LLVMTypeOf(operand(end, 0)) == POINTER && LLVMIsAAllocaInst(object_of(operand(end, 0))))
            LLVMSetOperand(end, 0, LLVMConstIntToPtr(i64(GPUSHIM__DANGLING), POINTER));
    }
}

void inline_calls(LLVMModuleRef module)
{
    run_passes(module, "globaldce,function(mem2reg)");
    EACH_FUNCTION (function, module)
        spoil_returned_locals(function);
    struct map visits = {0};
    EACH_FUNCTION (function, module)
        choose(function, &visits);
    run_passes(module, "always-inline,globaldce,function(mem2reg,adce)");
    EACH_FUNCTION (function, module) {
        remove_attribute(function, FUNCTION_INDEX, "alwaysinline");
        if (!LLVMIsDeclaration(function))
            drop_promises(function);
    }
}
