/* collectives.c: the results of shuffles, votes, matches and reductions, for 32 lanes. The lanes
 * that take part with a lane are the active ones in its mask. */
#include "widen.h"

/* ALL asks whether none has voted no. */
static LLVMValueRef vote(struct widener *w, LLVMValueRef call)
{
    LLVMBuilderRef builder = w->builder;
    enum gpushim__warp_op op = warp_op_of(call);
    LLVMValueRef predicates = vector_of(w, operand(call, WARP_VALUE)),
                 mask = operand(call, WARP_MASK);
    LLVMValueRef votes = op == GPUSHIM__ALL ? LLVMBuildIsNull(builder, predicates, "")
                                            : LLVMBuildIsNotNull(builder, predicates, "");
    LLVMValueRef bits = LLVMBuildAnd(builder, w->mask, vector_to_mask(w, votes), "");
    bits = form_of(w, mask) == UNIFORM
               ? LLVMBuildAnd(builder, bits, scalar_of(w, mask), "")
               : LLVMBuildAnd(builder, splat(w, bits), vector_of(w, mask), "");
    if (op == GPUSHIM__BALLOT)
        return bits;
    LLVMValueRef verdict = op == GPUSHIM__ALL ? LLVMBuildIsNull(builder, bits, "")
                                              : LLVMBuildIsNotNull(builder, bits, "");
    return LLVMBuildZExt(builder, verdict, LLVMTypeOf(bits), "");
}

/* The lane that each lane reads. With constant operands, the builder folds this to a constant. */
static LLVMValueRef source_lanes(struct widener *w, LLVMValueRef call)
{
    LLVMBuilderRef builder = w->builder;
    LLVMValueRef own = ramp(w, LLVMInt32Type(), 1),
                 last_lane = splat(w, int32(GPUSHIM__WARP_SIZE - 1));
    LLVMValueRef given =
        LLVMBuildAnd(builder, vector_of(w, operand(call, WARP_OPERAND)), last_lane, "");
    LLVMValueRef within = LLVMBuildAnd(
        builder,
        LLVMBuildSub(builder, vector_of(w, operand(call, WARP_WIDTH)), splat(w, int32(1)), ""),
        last_lane, "");
    LLVMValueRef first = LLVMBuildAnd(builder, own, LLVMBuildNot(builder, within, ""), "");

    enum gpushim__warp_op op = warp_op_of(call);
    if (op == GPUSHIM__SHFL)
        return LLVMBuildAdd(builder, first, LLVMBuildAnd(builder, given, within, ""), "");
    LLVMOpcode move = op == GPUSHIM__SHFL_UP     ? LLVMSub
                      : op == GPUSHIM__SHFL_DOWN ? LLVMAdd
                                                 : LLVMXor;
    LLVMValueRef source = LLVMBuildBinOp(builder, move, own, given, "");
    LLVMValueRef in_range = op == GPUSHIM__SHFL_UP
                                ? LLVMBuildICmp(builder, LLVMIntSGE, source, first, "")
                                : LLVMBuildICmp(builder, LLVMIntSLE, source,
                                                LLVMBuildAdd(builder, first, within, ""), "");
    return LLVMBuildSelect(builder, in_range, source, own, "");
}

/* What is read from an idle lane is undefined, but it must not be poison. */
static LLVMValueRef exchange(struct widener *w, LLVMValueRef call)
{
    LLVMBuilderRef builder = w->builder;
    LLVMValueRef values = LLVMBuildFreeze(builder, vector_of(w, operand(call, WARP_VALUE)), "");
    LLVMValueRef sources = source_lanes(w, call);
    if (form_of(w, call) == UNIFORM)
        return LLVMBuildExtractElement(builder, values,
                                       LLVMBuildExtractElement(builder, sources, int32(0), ""), "");
    if (LLVMIsAConstantDataVector(sources) || LLVMIsAConstantAggregateZero(sources))
        return LLVMBuildShuffleVector(builder, values, values, sources, "");

    note_slow(w, call, GATHERS);
    LLVMValueRef table = stack_space(w, LLVMTypeOf(values));
    LLVMSetAlignment(LLVMBuildStore(builder, values, table), LLVMGetAlignment(table));
    sources = blend(w, w->mask, sources, LLVMConstNull(LLVMTypeOf(sources)));
    LLVMValueRef pointers = LLVMBuildGEP2(builder, LLVMTypeOf(call), table, &sources, 1, "");
    return gather(w, LLVMTypeOf(call), pointers, 4, all_lanes(w));
}

/* Each lane's mask of those that take part with it. */
static LLVMValueRef parties(struct widener *w, LLVMValueRef call)
{
    return LLVMBuildAnd(w->builder, vector_of(w, operand(call, WARP_MASK)), splat(w, w->mask), "");
}

static LLVMValueRef broadcast(struct widener *w, LLVMValueRef vector, unsigned lane)
{
    return splat(w, LLVMBuildExtractElement(w->builder, vector, int64(lane), ""));
}

static LLVMValueRef match(struct widener *w, LLVMValueRef call)
{
    LLVMBuilderRef builder = w->builder;
    LLVMValueRef values = LLVMBuildFreeze(builder, vector_of(w, operand(call, WARP_VALUE)), "");
    LLVMValueRef party = parties(w, call), none = splat(w, int32(0)), alike = none;
    for (unsigned lane = 0; lane < w->lanes; lane++) {
        LLVMValueRef equal =
            LLVMBuildICmp(builder, LLVMIntEQ, values, broadcast(w, values, lane), "");
        alike = LLVMBuildOr(
            builder, alike,
            LLVMBuildSelect(builder, equal, splat(w, int32(INT64_C(1) << lane)), none, ""), "");
    }
    alike = LLVMBuildAnd(builder, alike, party, "");
    if (warp_op_of(call) == GPUSHIM__MATCH_ALL)
        alike = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, alike, party, ""), party,
                                none, "");
    return LLVMBuildZExtOrBitCast(builder, alike, LLVMTypeOf(values), "");
}

static LLVMValueRef reduce(struct widener *w, LLVMValueRef call)
{
    static const struct {
        const char *name;
        int64_t neutral;
        /* NULL if it is the intrinsic of that name. */
        LLVMValueRef (*build)(LLVMBuilderRef, LLVMValueRef, LLVMValueRef, const char *);
    } kinds[] = {
        [GPUSHIM__SUM] = {"add", 0, LLVMBuildAdd},
        [GPUSHIM__LEAST] = {"smin", INT32_MAX, NULL},
        [GPUSHIM__LEAST_UNSIGNED] = {"umin", -1, NULL},
        [GPUSHIM__MOST] = {"smax", INT32_MIN, NULL},
        [GPUSHIM__MOST_UNSIGNED] = {"umax", 0, NULL},
        [GPUSHIM__AND_ALL] = {"and", -1, LLVMBuildAnd},
        [GPUSHIM__OR_ALL] = {"or", 0, LLVMBuildOr},
        [GPUSHIM__XOR_ALL] = {"xor", 0, LLVMBuildXor},
    };
    LLVMBuilderRef builder = w->builder;
    enum gpushim__warp_op op = warp_op_of(call);
    LLVMValueRef neutral = splat(w, int32(kinds[op].neutral));
    LLVMValueRef values = blend(w, w->mask, vector_of(w, operand(call, WARP_VALUE)), neutral);
    LLVMTypeRef type = LLVMTypeOf(values);
    if (form_of(w, operand(call, WARP_MASK)) == UNIFORM)
        return call_intrinsic(w, format("llvm.vector.reduce.%s", kinds[op].name), &type, 1, &values,
                              1);

    LLVMValueRef party = parties(w, call), total = neutral;
    for (unsigned lane = 0; lane < w->lanes; lane++) {
        LLVMValueRef counts = LLVMBuildIsNotNull(
            builder, LLVMBuildAnd(builder, party, splat(w, int32(INT64_C(1) << lane)), ""), "");
        LLVMValueRef pair[] = {
            total, LLVMBuildSelect(builder, counts, broadcast(w, values, lane), neutral, "")};
        total = kinds[op].build
                    ? kinds[op].build(builder, pair[0], pair[1], "")
                    : call_intrinsic(w, format("llvm.%s", kinds[op].name), &type, 1, pair, 2);
    }
    return total;
}

LLVMValueRef warp_result(struct widener *w, LLVMValueRef call)
{
    enum gpushim__warp_op op = warp_op_of(call);
    if (is_shuffle(op))
        return exchange(w, call);
    if (op == GPUSHIM__MATCH_ANY || op == GPUSHIM__MATCH_ALL)
        return match(w, call);
    return op >= GPUSHIM__SUM ? reduce(w, call) : vote(w, call);
}
