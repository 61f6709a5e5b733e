/* addresses.c: an address in shared memory has 32 bits on a GPU, so its arithmetic wraps there.
 * Needs: calls inlined. Gives: unsigned 32-bit subscripts of shared memory extended as signed ones.
 *
 * So `row[threadIdx.x - 1]` in thread 0 is the element before `row`, not one that is 16 GB away. No
 * subscript that stays within shared memory in C changes. Nor does one that a step of 64 bits may
 * cancel, as in `(tile - first)[i]`. nvcc too must trace a pointer for this. */
#include "passes.h"

static bool is_wide_step(LLVMValueRef step)
{
    for (unsigned i = 1; LLVMIsAGetElementPtrInst(step) && i < operand_count(step); i++) {
        LLVMValueRef index = operand(step, i);
        if (!LLVMIsAConstant(index) && !LLVMIsAZExtInst(index) && !LLVMIsASExtInst(index))
            return true;
    }
    return false;
}

static bool leads_to_wide_step(LLVMValueRef step)
{
    for (LLVMUseRef use = LLVMGetFirstUse(step); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef next = LLVMIsAGetElementPtrInst(LLVMGetUser(use));
        if (next && (is_wide_step(next) || leads_to_wide_step(next)))
            return true;
    }
    return false;
}

static bool is_into_shared(LLVMValueRef pointer, struct map *seen);

static bool is_always_given_shared(LLVMValueRef param, struct map *seen)
{
    LLVMValueRef function = LLVMGetParamParent(param);
    if (kernel_id(function) || LLVMGetLinkage(function) != LLVMInternalLinkage)
        return false;
    unsigned index = 0;
    while (LLVMGetParam(function, index) != param)
        index++;
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef call = LLVMIsACallInst(LLVMGetUser(use));
        if (!call || use != LLVMGetOperandUse(call, operand_count(call)) ||
            index >= operand_count(call) || !is_into_shared(operand(call, index), seen))
            return false;
    }
    return true;
}

/* On every path and by no wide step, though not always into the same array. */
static bool is_into_shared(LLVMValueRef pointer, struct map *seen)
{
    LLVMValueRef object = underlying_object(pointer);
    for (; pointer != object; pointer = operand(pointer, 0))
        if (is_wide_step(pointer))
            return false;
    if (is_shared_variable(object) || map_get(seen, object))
        return true;
    if (!LLVMIsAArgument(object) && !LLVMIsAPHINode(object) && !LLVMIsASelectInst(object))
        return false;
    map_put(seen, object, object);
    if (LLVMIsAArgument(object))
        return is_always_given_shared(object, seen);
    for (unsigned i = LLVMIsASelectInst(object) ? 1 : 0; i < operand_count(object); i++)
        if (!is_into_shared(operand(object, i), seen))
            return false;
    return true;
}

void normalise_shared_addresses(LLVMModuleRef module)
{
    EACH_INSTRUCTION_IN (step, module) {
        for (unsigned i = 1; LLVMIsAGetElementPtrInst(step) && i < operand_count(step); i++) {
            LLVMValueRef index = LLVMIsAZExtInst(operand(step, i));
            if (!index || LLVMTypeOf(operand(index, 0)) != I32 ||
                !is_into_shared(step, &(struct map){0}) || leads_to_wide_step(step))
                continue;
            LLVMSetOperand(step, i,
                           LLVMBuildSExt(before(index), operand(index, 0), LLVMTypeOf(index), ""));
            if (!LLVMGetFirstUse(index))
                LLVMInstructionEraseFromParent(index);
        }
    }
}
