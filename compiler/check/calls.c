/* calls.c: tell the library of each barrier, and of the calls that lead to it or to any access.
 * Needs: nothing merged yet. Gives: a site for each barrier, and for each call that is left. */
#include "passes.h"

#include <string.h>

static void check_barrier(LLVMValueRef call)
{
    struct deed deed = {.size = place_of_wait(call),
                        .flags = is_grid_barrier(call) ? GPUSHIM__SITE_GRID : 0,
                        .waits = true};
    LLVMBuilderRef builder = before(call);
    LLVMValueRef count = i32(0);
    if (operand_count(call) > 0)
        count = LLVMBuildZExt(builder, LLVMBuildIsNotNull(builder, operand(call, 0), ""),
                              LLVMInt32Type(), "");
    replace(call, call_named(builder, "gpushim__check_barrier", LLVMInt32Type(),
                             ARGUMENTS(site_for(call, deed), count)));
}

/* A pointer may lead to any function whose type is the call's. */
static uint64_t bytes_of_callee(LLVMValueRef call)
{
    if (LLVMIsAFunction(LLVMGetCalledValue(call)))
        return bytes_of_locals(LLVMGetCalledValue(call));
    uint64_t most = 0;
    EACH_FUNCTION (function, module_of(call))
        if (LLVMGlobalGetValueType(function) == LLVMGetCalledFunctionType(call) &&
            bytes_of_locals(function) > most)
            most = bytes_of_locals(function);
    return most;
}

bool calls_users_code(LLVMValueRef instruction)
{
    LLVMValueRef callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    return LLVMIsAFunction(callee) ? !LLVMIsDeclaration(callee) && !is_helper(callee)
                                   : callee != NULL;
}

/* What happens in these has the place of the innermost open call. */
static bool calls_runtime(LLVMValueRef instruction)
{
    static const char *const names[] = {"gpushim__cuda_malloc", "gpushim__cuda_free",
                                        "gpushim__cuda_printf", "printf"};
    for (size_t i = 0; LLVMIsACallInst(instruction) && i < COUNT(names); i++)
        if (strcmp(callee_name(instruction), names[i]) == 0)
            return true;
    return false;
}

void check_barriers_and_calls(LLVMValueRef function)
{
    EACH_INSTRUCTION_OF (call, function) {
        if (builtin_of(call) == BARRIER) {
            check_barrier(call);
        } else if (calls_users_code(call) || calls_runtime(call)) {
            LLVMValueRef site = site_for(call, (struct deed){.size = bytes_of_callee(call)});
            call_named(before(call), "gpushim__check_call", LLVMVoidType(), &site, 1);
            call_named(after(call), "gpushim__check_return", LLVMVoidType(), NULL, 0);
        }
    }
}
