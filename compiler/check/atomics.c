/* atomics.c: hand atomics and fences to the library, both CUDA's and the compiler's own.
 * Needs: loads and stores that have not been handed over. Gives: only relaxed atomics, as CUDA's
 * are, with a fence beside each that was more than that. */
#include "passes.h"

static void add_fence(LLVMBuilderRef builder, LLVMValueRef operation, enum gpushim__scope scope)
{
    call_named(builder, "gpushim__check_fence", LLVMVoidType(),
               ARGUMENTS(site_for(operation, (struct deed){.scope = scope})));
}

static void add_fences(LLVMValueRef operation, LLVMAtomicOrdering order)
{
    if (order >= LLVMAtomicOrderingRelease && !LLVMIsALoadInst(operation))
        add_fence(before(operation), operation, GPUSHIM__SYSTEM_SCOPE);
    if (order >= LLVMAtomicOrderingAcquire && order != LLVMAtomicOrderingRelease &&
        !LLVMIsAStoreInst(operation))
        add_fence(after(operation), operation, GPUSHIM__SYSTEM_SCOPE);
}

struct update {
    LLVMValueRef address, value, expected;
    enum gpushim__atomic_op op;
    enum gpushim__number number;
};

/* A thread that never tests its ticket does not know that it came last. */
static bool is_only_subscript(LLVMValueRef value, unsigned depth)
{
    enum { DEEPEST = 6 };
    EACH_USER (user, value) {
        bool is_step = LLVMIsACastInst(user) || LLVMIsABinaryOperator(user);
        if (!LLVMIsAGetElementPtrInst(user) &&
            !(is_step && depth < DEEPEST && is_only_subscript(user, depth + 1)))
            return false;
    }
    return true;
}

/* Returns the old value. */
static LLVMValueRef ask(LLVMValueRef operation, struct update update)
{
    LLVMTypeRef type = LLVMTypeOf(update.value);
    struct deed deed = {
        .size = size_of(type),
        .align = size_of(type),
        .flags = GPUSHIM__SITE_ATOMIC | (update.op == GPUSHIM__LOAD ? 0 : GPUSHIM__SITE_WRITES),
    };
    if (!LLVMGetFirstUse(operation))
        deed.flags |= GPUSHIM__SITE_UNUSED;
    else if (is_only_subscript(operation, 0))
        deed.flags |= GPUSHIM__SITE_INDEX;
    struct request r = request_for(operation, update.address, deed);
    LLVMBuilderRef builder = before(operation);
    LLVMValueRef old =
        call_named(builder, "gpushim__check_atomic", LLVMInt64Type(),
                   ARGUMENTS(r.site, r.address, r.origin, to_bits(builder, update.value),
                             update.expected ? to_bits(builder, update.expected) : i64(0),
                             i32(update.op), i32(update.number)));
    return from_bits(builder, old, type);
}

/* Our headers go through the word that holds a 16-bit value, but its other half may be another
 * thread's, or nobody's. So that half is made out to be what was expected. */
static LLVMValueRef ask_for_half(LLVMValueRef call, struct update word)
{
    struct update half = word;
    half.address = operand(word.address, 0);
    LLVMBuilderRef builder = before(call);
    LLVMTypeRef wide = LLVMInt32Type(), narrow = LLVMInt16Type();
    LLVMValueRef shift =
        LLVMBuildAnd(builder, LLVMBuildPtrToInt(builder, half.address, wide, ""), i32(2), "");
    shift = LLVMBuildMul(builder, shift, i32(8), "");
    half.value = LLVMBuildTrunc(builder, LLVMBuildLShr(builder, word.value, shift, ""), narrow, "");
    half.expected =
        LLVMBuildTrunc(builder, LLVMBuildLShr(builder, word.expected, shift, ""), narrow, "");

    LLVMValueRef old = ask(call, half);
    builder = before(call);
    LLVMValueRef change =
        LLVMBuildZExt(builder, LLVMBuildXor(builder, old, half.expected, ""), wide, "");
    return LLVMBuildXor(builder, word.expected, LLVMBuildShl(builder, change, shift, ""), "");
}

static void check_cuda_atomic(LLVMValueRef call)
{
    struct update update = {
        .address = operand(call, ATOMIC_WORD),
        .value = operand(call, ATOMIC_VALUE),
        .expected = operand(call, ATOMIC_EXPECTED),
        .op = atomic_op_of(call),
        .number = (enum gpushim__number)LLVMConstIntGetZExtValue(operand(call, ATOMIC_NUMBER)),
    };
    bool is_half = marks_of(call) & MARK_HALF && LLVMIsAGetElementPtrInst(update.address);
    replace(call, is_half ? ask_for_half(call, update) : ask(call, update));
}

/* A GPU has only these, so the rest are left as they are. */
static bool is_word(LLVMValueRef value)
{
    return is_scalar(LLVMTypeOf(value)) && size_of(LLVMTypeOf(value)) >= 4;
}

static void check_update(LLVMValueRef instruction)
{
    static const struct {
        LLVMAtomicRMWBinOp given;
        enum gpushim__atomic_op op;
        enum gpushim__number number;
    } known[] = {
        {LLVMAtomicRMWBinOpXchg, GPUSHIM__EXCH, GPUSHIM__UNSIGNED},
        {LLVMAtomicRMWBinOpAdd, GPUSHIM__ADD, GPUSHIM__UNSIGNED},
        {LLVMAtomicRMWBinOpSub, GPUSHIM__SUB, GPUSHIM__UNSIGNED},
        {LLVMAtomicRMWBinOpAnd, GPUSHIM__AND, GPUSHIM__UNSIGNED},
        {LLVMAtomicRMWBinOpOr, GPUSHIM__OR, GPUSHIM__UNSIGNED},
        {LLVMAtomicRMWBinOpXor, GPUSHIM__XOR, GPUSHIM__UNSIGNED},
        {LLVMAtomicRMWBinOpMax, GPUSHIM__MAX, GPUSHIM__SIGNED},
        {LLVMAtomicRMWBinOpMin, GPUSHIM__MIN, GPUSHIM__SIGNED},
        {LLVMAtomicRMWBinOpUMax, GPUSHIM__MAX, GPUSHIM__UNSIGNED},
        {LLVMAtomicRMWBinOpUMin, GPUSHIM__MIN, GPUSHIM__UNSIGNED},
        {LLVMAtomicRMWBinOpFAdd, GPUSHIM__ADD, GPUSHIM__REAL},
        {LLVMAtomicRMWBinOpFSub, GPUSHIM__SUB, GPUSHIM__REAL},
        {LLVMAtomicRMWBinOpFMax, GPUSHIM__MAX, GPUSHIM__REAL},
        {LLVMAtomicRMWBinOpFMin, GPUSHIM__MIN, GPUSHIM__REAL},
    };
    add_fences(instruction, LLVMGetOrdering(instruction));
    for (size_t i = 0; i < COUNT(known) && is_word(instruction); i++) {
        if (known[i].given != LLVMGetAtomicRMWBinOp(instruction))
            continue;
        struct update update = {operand(instruction, 0), operand(instruction, 1), NULL, known[i].op,
                                known[i].number};
        replace(instruction, ask(instruction, update));
        return;
    }
}

static void check_swap(LLVMValueRef instruction)
{
    LLVMValueRef expected = operand(instruction, 1);
    add_fences(instruction, LLVMGetCmpXchgSuccessOrdering(instruction));
    if (!is_word(expected))
        return;
    struct update update = {operand(instruction, 0), operand(instruction, 2), expected,
                            GPUSHIM__CAS, GPUSHIM__UNSIGNED};
    LLVMValueRef old = ask(instruction, update);
    LLVMBuilderRef builder = before(instruction);
    LLVMValueRef pair =
        LLVMBuildInsertValue(builder, LLVMGetPoison(LLVMTypeOf(instruction)), old, 0, "");
    LLVMValueRef swapped = LLVMBuildICmp(builder, LLVMIntEQ, old, expected, "");
    replace(instruction, LLVMBuildInsertValue(builder, pair, swapped, 1, ""));
}

void check_atomics(LLVMValueRef function)
{
    EACH_INSTRUCTION_OF (instruction, function) {
        if (builtin_of(instruction) == ATOMIC) {
            check_cuda_atomic(instruction);
        } else if (builtin_of(instruction) == FENCE && marks_of(instruction) & MARK_PAUSE) {
            replace(instruction,
                    call_named(before(instruction), "gpushim__yield", LLVMVoidType(), NULL, 0));
        } else if (builtin_of(instruction) == FENCE || LLVMIsAFenceInst(instruction)) {
            bool for_block = LLVMIsACallInst(instruction) && LLVMIsNull(operand(instruction, 0));
            add_fence(before(instruction), instruction,
                      for_block ? GPUSHIM__BLOCK_SCOPE : scope_of(instruction));
            replace(instruction, NULL);
        } else if (LLVMIsAAtomicRMWInst(instruction)) {
            check_update(instruction);
        } else if (LLVMIsAAtomicCmpXchgInst(instruction)) {
            check_swap(instruction);
        } else if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) {
            add_fences(instruction, LLVMGetOrdering(instruction));
        }
    }
}
