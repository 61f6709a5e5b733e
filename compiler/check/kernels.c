/* kernels.c: which kernels get checked code, and the struct gpushim__checked of each.
 * One that reaches what a CPU cannot run or a linker cannot find gets none. */
#include "passes.h"

#include <string.h>

static bool is_defined_elsewhere(LLVMValueRef global)
{
    const char *name = name_of(global);
    return starts_with(name, "llvm.") || starts_with(name, "gpushim__") ||
           is_shared_variable(global) || (LLVMIsAFunction(global) && is_in_c_library(name));
}

/* Assembly with no text and no operands only holds an optimiser back. */
static bool is_empty_assembly(LLVMValueRef call)
{
    size_t length = 1;
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
        LLVMGetInlineAsmAsmString(LLVMGetCalledValue(call), &length);
    return length == 0 && operand_count(call) == 0 && is_kind(call, LLVMVoidTypeKind);
}

static bool can_run(LLVMValueRef value, struct map *seen)
{
    if (!LLVMIsAConstant(value) || map_get(seen, value))
        return true;
    map_put(seen, value, value);
    if (LLVMIsAGlobalValue(value) && LLVMIsDeclaration(value))
        return is_defined_elsewhere(value);

    bool can = true;
    if (!LLVMIsAFunction(value)) {
        for (unsigned i = 0; i < operand_count(value); i++)
            can &= can_run(operand(value, i), seen);
        return can;
    }
    EACH_INSTRUCTION_OF (instruction, value) {
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
            can &= can_run(operand(instruction, (unsigned)i), seen);
        if (builtin_of(instruction) != GPU_ONLY)
            continue;
        if (is_empty_assembly(instruction))
            LLVMInstructionEraseFromParent(instruction);
        else
            can = false;
    }
    return can;
}

bool is_kernel(LLVMValueRef function)
{
    return LLVMGetLinkage(function) == LLVMExternalLinkage;
}

struct checked_kernel *choose_kernels(LLVMModuleRef module)
{
    static const char prefix[] = "gpushim_kernel_";
    struct checked_kernel *first = NULL, **end = &first;
    EACH_GLOBAL (global, module)
        if (!LLVMIsDeclaration(global))
            make_internal(global);
    EACH_FUNCTION (function, module) {
        if (LLVMIsDeclaration(function))
            continue;
        if (!starts_with(name_of(function), prefix) || !can_run(function, &(struct map){0})) {
            make_internal(function);
            continue;
        }
        struct checked_kernel *kernel = *end = allocate(1, sizeof *kernel);
        end = &kernel->next;
        kernel->id = format("%s", name_of(function) + strlen(prefix));
        kernel->function = function;
    }
    return first;
}

struct stack_need {
    uint64_t bytes; /* at most, along the deepest chain of calls that repeats no function */
    bool may_recurse;
};

/* Any value may be spilled. */
static struct stack_need stack_under(LLVMValueRef function, struct map *known)
{
    enum { SPILL = 16, CALL = 256 };
    struct stack_need *kept = map_get(known, function), need = {0};
    if (kept)
        return *kept;
    map_put(known, function, kept = allocate(1, sizeof *kept));
    kept->may_recurse = true; /* for as long as it is open */
    uint64_t frame = bytes_of_locals(function) + CALL;
    EACH_INSTRUCTION_OF (instruction, function) {
        frame += SPILL;
        if (!LLVMIsACallInst(instruction))
            continue;
        LLVMValueRef callee = LLVMGetCalledValue(instruction);
        struct stack_need under =
            LLVMIsAFunction(callee) ? stack_under(callee, known) : (struct stack_need){0, true};
        need.bytes = under.bytes > need.bytes ? under.bytes : need.bytes;
        need.may_recurse |= under.may_recurse;
    }
    need.bytes += frame;
    return *kept = need;
}

/* An optimiser may have made a loop of the recursion in the kernel's other code, whose stack then
 * says nothing of this. */
static uint32_t stack_for(LLVMValueRef entry, struct map *known)
{
    enum { FOR_RECURSION = 4 * 1024 * 1024 };
    struct stack_need need = stack_under(entry, known);
    need.bytes += need.may_recurse ? FOR_RECURSION : 0;
    return need.bytes < UINT32_MAX ? (uint32_t)need.bytes : UINT32_MAX;
}

void describe_kernels(LLVMModuleRef module, const struct checked_kernel *kernels,
                      LLVMValueRef variables)
{
    make_internal(variables);
    uint64_t variable_count = LLVMGetArrayLength2(LLVMGlobalGetValueType(variables));
    struct map stacks = {0};
    for (const struct checked_kernel *kernel = kernels; kernel; kernel = kernel->next) {
        LLVMValueRef entry =
            add_entry(kernel->function, format("gpushim__checking__%s", kernel->id));
        make_internal(entry);
        make_internal(kernel->function);

        LLVMValueRef fields[] = {entry, i32(stack_for(entry, &stacks)), i32(variable_count),
                                 variables};
        _Static_assert(sizeof(struct gpushim__checked) == 24, "a field is missing");
        LLVMValueRef checked =
            add_record(module, "", LLVMConstStruct(fields, COUNT(fields), false));
        LLVMSetGlobalConstant(checked, true);
        make_hidden(checked, format("gpushim__checked__%s", kernel->id));
    }
    add_unwind_tables(module);
}
