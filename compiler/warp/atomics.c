/* atomics.c: atomics and fences. Lanes take turns, lowest first. A block has one worker, so the
 * common updates of shared memory are a plain load and store; all others call the library. */
#include "widen.h"

static LLVMValueRef call_library(struct widener *w, LLVMValueRef call, LLVMValueRef *operands)
{
    const char *name = size_of(LLVMTypeOf(call)) == 8 ? "gpushim__atomic64" : "gpushim__atomic32";
    return call_external(w, name, LLVMTypeOf(call), operands, operand_count(call));
}

static enum gpushim__number number_of(LLVMValueRef call)
{
    return (enum gpushim__number)LLVMConstIntGetZExtValue(operand(call, ATOMIC_NUMBER));
}

static LLVMValueRef real_sum(struct widener *w, LLVMValueRef a, LLVMValueRef b)
{
    LLVMTypeRef real = size_of(LLVMTypeOf(a)) == 8 ? LLVMDoubleType() : LLVMFloatType();
    LLVMValueRef sum = LLVMBuildFAdd(w->builder, LLVMBuildBitCast(w->builder, a, real, ""),
                                     LLVMBuildBitCast(w->builder, b, real, ""), "");
    return LLVMBuildBitCast(w->builder, sum, LLVMTypeOf(a), "");
}

static bool is_simple(LLVMValueRef call)
{
    enum gpushim__atomic_op op = atomic_op_of(call);
    if (number_of(call) == GPUSHIM__REAL)
        return op == GPUSHIM__ADD;
    return op == GPUSHIM__ADD || op == GPUSHIM__OR || op == GPUSHIM__MIN || op == GPUSHIM__MAX;
}

static LLVMValueRef combine(struct widener *w, LLVMValueRef call, LLVMValueRef old,
                            LLVMValueRef value)
{
    enum gpushim__atomic_op op = atomic_op_of(call);
    if (number_of(call) == GPUSHIM__REAL)
        return real_sum(w, old, value);
    if (op == GPUSHIM__ADD || op == GPUSHIM__OR)
        return LLVMBuildBinOp(w->builder, op == GPUSHIM__ADD ? LLVMAdd : LLVMOr, old, value, "");
    LLVMValueRef lower = LLVMBuildICmp(
        w->builder, number_of(call) == GPUSHIM__SIGNED ? LLVMIntSLT : LLVMIntULT, value, old, "");
    return op == GPUSHIM__MIN ? LLVMBuildSelect(w->builder, lower, value, old, "")
                              : LLVMBuildSelect(w->builder, lower, old, value, "");
}

static LLVMValueRef update_in_place(struct widener *w, LLVMValueRef call, LLVMValueRef *operands)
{
    LLVMValueRef old = LLVMBuildLoad2(w->builder, LLVMTypeOf(call), operands[ATOMIC_WORD], "");
    LLVMBuildStore(w->builder, combine(w, call, old, operands[ATOMIC_VALUE]),
                   operands[ATOMIC_WORD]);
    return old;
}

void emit_atomic(struct widener *w, LLVMValueRef call)
{
    if (!is_simple(call) || !is_shared_variable(underlying_object(operand(call, ATOMIC_WORD)))) {
        emit_by_lane(w, call, call_library);
        return;
    }
    struct fork fork = fork_on(w, w->mutex_atomics, UNLIKELY);
    emit_by_lane(w, call, call_library);
    fork_else(w, &fork);
    emit_by_lane(w, call, update_in_place);
    fork_join(w, &fork);
}

/* Within a block, only the compiler could reorder. */
void emit_fence(struct widener *w, LLVMValueRef call)
{
    bool whole_device = LLVMConstIntGetZExtValue(operand(call, 0));
    LLVMBuildFence(w->builder, LLVMAtomicOrderingSequentiallyConsistent, !whole_device, "");
}
