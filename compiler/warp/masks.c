/* masks.c: sets of lanes. A mask is an i32 with a bit per lane, so asking whether any or all are on
 * is one scalar compare. It becomes a vector only where a blend or a masked access needs one. */
#include "widen.h"

LLVMValueRef all_lanes(const struct widener *w)
{
    return int32((INT64_C(1) << w->lanes) - 1);
}

bool all_active(const struct widener *w)
{
    return w->mask == all_lanes(w);
}

LLVMValueRef mask_to_vector(struct widener *w, LLVMValueRef mask)
{
    LLVMValueRef bits = LLVMBuildTruncOrBitCast(w->builder, mask, LLVMIntType(w->lanes), "");
    return LLVMBuildBitCast(w->builder, bits, wide_type(w, LLVMInt1Type()), "");
}

/* Without the freeze, poison in one idle lane would spoil all the bits. */
LLVMValueRef vector_to_mask(struct widener *w, LLVMValueRef vector)
{
    LLVMValueRef bits = LLVMBuildBitCast(w->builder, LLVMBuildFreeze(w->builder, vector, ""),
                                         LLVMIntType(w->lanes), "");
    return LLVMBuildZExtOrBitCast(w->builder, bits, LLVMInt32Type(), "");
}

LLVMValueRef blend(struct widener *w, LLVMValueRef mask, LLVMValueRef value, LLVMValueRef otherwise)
{
    return mask == all_lanes(w)
               ? value
               : LLVMBuildSelect(w->builder, mask_to_vector(w, mask), value, otherwise, "");
}

LLVMValueRef lowest_lane(struct widener *w, LLVMValueRef mask)
{
    LLVMTypeRef type = LLVMTypeOf(mask);
    LLVMValueRef arguments[] = {mask, LLVMConstAllOnes(LLVMInt1Type())};
    return call_intrinsic(w, "llvm.cttz", &type, 1, arguments, 2);
}

LLVMValueRef other_lanes(struct widener *w, LLVMValueRef mask)
{
    return LLVMBuildXor(w->builder, mask, all_lanes(w), "");
}

/* ---- Bounds checks, which need no vectors ---------------------------------------------------- */

LLVMValueRef lanes_below(struct widener *w, LLVMValueRef first, LLVMIntPredicate order,
                         LLVMValueRef bound)
{
    LLVMBuilderRef builder = w->builder;
    bool or_equal = order == LLVMIntULE || order == LLVMIntSLE;
    LLVMTypeRef type = LLVMTypeOf(first);
    LLVMValueRef arguments[] = {LLVMBuildSub(builder, bound, first, ""),
                                LLVMConstInt(type, w->lanes - or_equal, false)};
    LLVMValueRef count = call_intrinsic(w, "llvm.umin", &type, 1, arguments, 2);
    LLVMValueRef past =
        LLVMBuildShl(builder, int64(1 + or_equal),
                     LLVMBuildZExtOrBitCast(builder, count, LLVMInt64Type(), ""), "");
    LLVMValueRef some =
        LLVMBuildTrunc(builder, LLVMBuildSub(builder, past, int64(1), ""), LLVMInt32Type(), "");
    return LLVMBuildSelect(builder, LLVMBuildICmp(builder, order, first, bound, ""), some, int32(0),
                           "");
}

static LLVMValueRef lane_equal(struct widener *w, LLVMValueRef first, LLVMValueRef wanted)
{
    LLVMBuilderRef builder = w->builder;
    LLVMValueRef lane = LLVMBuildSub(builder, wanted, first, "");
    LLVMValueRef exists = LLVMBuildICmp(builder, LLVMIntULT, lane,
                                        LLVMConstInt(LLVMTypeOf(lane), w->lanes, false), "");
    LLVMValueRef bit = LLVMBuildShl(
        builder, int32(1), LLVMBuildIntCast2(builder, lane, LLVMInt32Type(), false, ""), "");
    return LLVMBuildSelect(builder, exists, bit, int32(0), "");
}

/* `compare` has a value that counts up by lane on side `counting`, and a uniform one on the other.
 */
static LLVMValueRef lanes_in_bounds(struct widener *w, LLVMValueRef compare, unsigned counting)
{
    LLVMValueRef counter = operand(compare, counting), first = scalar_of(w, counter);
    LLVMValueRef bound = scalar_of(w, operand(compare, 1 - counting));
    LLVMIntPredicate asked = LLVMGetICmpPredicate(compare);
    if (asked == LLVMIntEQ || asked == LLVMIntNE)
        return asked == LLVMIntEQ ? lane_equal(w, first, bound)
                                  : other_lanes(w, lane_equal(w, first, bound));

    /* Ask which lanes are below the bound, and take the others if the question was the opposite. */
    bool is_signed = asked >= LLVMIntSGT;
    bool less =
        asked == LLVMIntULT || asked == LLVMIntULE || asked == LLVMIntSLT || asked == LLVMIntSLE;
    bool strict =
        asked == LLVMIntULT || asked == LLVMIntUGT || asked == LLVMIntSLT || asked == LLVMIntSGT;
    bool below = less == (counting == 0);
    LLVMIntPredicate order = strict == below ? (is_signed ? LLVMIntSLT : LLVMIntULT)
                                             : (is_signed ? LLVMIntSLE : LLVMIntULE);
    LLVMValueRef lanes = lanes_below(w, first, order, bound);
    lanes = below ? lanes : other_lanes(w, lanes);
    if (UINT64_C(1) << shape_of(w->shapes, counter).zeros % 64 >= w->lanes)
        return lanes;

    /* It is not aligned, so it may wrap between the first lane and the last. */
    LLVMValueRef result = stack_space(w, LLVMInt32Type());
    LLVMBuildStore(w->builder, lanes, result);
    LLVMValueRef last = lane_of(w, counter, int32(w->lanes - 1));
    struct fork fork = fork_on(w, LLVMBuildICmp(w->builder, order, last, first, ""), UNLIKELY);
    LLVMValueRef vectors[] = {vector_of(w, operand(compare, 0)), vector_of(w, operand(compare, 1))};
    LLVMBuildStore(w->builder, vector_to_mask(w, build_operation(w, compare, vectors)), result);
    fork_join(w, &fork);
    return load_slot(w, result);
}

/* The side of a comparison that counts up by lane against a uniform bound, or -1. */
static int counting_side(const struct widener *w, LLVMValueRef value)
{
    for (unsigned side = 0; side < 2 && LLVMIsAICmpInst(value); side++) {
        struct shape shape = shape_of(w->shapes, operand(value, side));
        if (shape.form == AFFINE && shape.stride == 1 &&
            is_kind(operand(value, side), LLVMIntegerTypeKind) &&
            form_of(w, operand(value, 1 - side)) == UNIFORM)
            return (int)side;
    }
    return -1;
}

static bool is_logic(LLVMValueRef value)
{
    LLVMOpcode opcode = opcode_of(value);
    return opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor || opcode == LLVMSelect;
}

/* Logic is followed only so deep, since a value that it uses twice is worked out twice. */
enum { DEEPEST_LOGIC = 6 };

static bool has_bounds_check(const struct widener *w, LLVMValueRef condition, int depth)
{
    for (unsigned i = 0; depth > 0 && is_logic(condition) && i < operand_count(condition); i++)
        if (has_bounds_check(w, operand(condition, i), depth - 1))
            return true;
    return counting_side(w, condition) >= 0;
}

/* Each part is frozen, since `a && b` is a select that may hide poison in b. */
static LLVMValueRef lanes_by_logic(struct widener *w, LLVMValueRef condition, int depth)
{
    LLVMBuilderRef builder = w->builder;
    if (form_of(w, condition) == UNIFORM)
        return LLVMBuildSelect(builder, LLVMBuildFreeze(builder, scalar_of(w, condition), ""),
                               all_lanes(w), int32(0), "");
    int side = counting_side(w, condition);
    if (side >= 0) {
        LLVMValueRef lanes = lanes_in_bounds(w, condition, (unsigned)side);
        return depth == DEEPEST_LOGIC ? lanes : LLVMBuildFreeze(builder, lanes, "");
    }
    if (!has_bounds_check(w, condition, depth))
        return vector_to_mask(w, vector_of(w, condition));

    LLVMValueRef a = lanes_by_logic(w, operand(condition, 0), depth - 1);
    LLVMValueRef b = lanes_by_logic(w, operand(condition, 1), depth - 1);
    if (opcode_of(condition) != LLVMSelect)
        return LLVMBuildBinOp(builder, opcode_of(condition), a, b, "");
    LLVMValueRef c = lanes_by_logic(w, operand(condition, 2), depth - 1);
    return LLVMBuildOr(builder, LLVMBuildAnd(builder, a, b, ""),
                       LLVMBuildAnd(builder, other_lanes(w, a), c, ""), "");
}

LLVMValueRef lanes_where(struct widener *w, LLVMValueRef condition)
{
    return LLVMBuildAnd(w->builder, w->mask, lanes_by_logic(w, condition, DEEPEST_LOGIC), "");
}
