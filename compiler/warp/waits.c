/* waits.c: barriers, warp operations and traps.
 *
 * Active lanes cannot wait for idle ones, so an operation that names an idle lane goes ahead as if
 * that lane had returned, which in a correct kernel it has or will. The gang remembers such lanes,
 * and faults if one of them ever comes to wait. meetings.c has refused the kernels in which it can
 * see that to be valid. Where all lanes are known to be active, these checks fold away. */
#include "widen.h"

void begin_waits(struct widener *w)
{
    w->gone = new_slot(w, NULL, int32(0));
    w->gone_witnesses = new_slot(w, NULL, int32(0));
    w->gone_site = new_slot(w, NULL, LLVMConstNull(pointer_type()));
}

static void fault(struct widener *w, const char *name, LLVMValueRef *arguments, unsigned count)
{
    call_external(w, name, LLVMVoidType(), arguments, count);
    LLVMBuildUnreachable(w->builder);
}

static void update_if(struct widener *w, LLVMValueRef condition, LLVMValueRef slot,
                      LLVMValueRef value)
{
    LLVMBuildStore(w->builder,
                   LLVMBuildSelect(w->builder, condition, value, load_slot(w, slot), ""), slot);
}

static void take_attendance(struct widener *w, LLVMValueRef named, LLVMValueRef site)
{
    LLVMBuilderRef builder = w->builder;
    LLVMValueRef active = w->mask, gone = load_slot(w, w->gone);
    LLVMValueRef late = LLVMBuildAnd(builder, active, gone, "");
    struct fork fork = fork_on(w, LLVMBuildIsNotNull(builder, late, ""), UNLIKELY);
    LLVMValueRef arguments[] = {w->first_rank, load_slot(w, w->gone_witnesses),
                                load_slot(w, w->gone_site), late, site};
    fault(w, "gpushim__lanes_stuck", arguments, COUNT(arguments));
    fork_join(w, &fork);

    LLVMValueRef absent = LLVMBuildAnd(builder, named, LLVMBuildNot(builder, active, ""), "");
    LLVMValueRef now_gone = LLVMBuildOr(builder, gone, absent, "");
    LLVMValueRef more = LLVMBuildICmp(builder, LLVMIntNE, now_gone, gone, "");
    LLVMBuildStore(builder, now_gone, w->gone);
    update_if(w, more, w->gone_witnesses, active);
    update_if(w, more, w->gone_site, site);
}

void emit_barrier(struct widener *w, LLVMValueRef call)
{
    LLVMValueRef site = text_constant(w, site_of(call));
    take_attendance(w, all_lanes(w), site);
    call_external(w, "gpushim__barrier", LLVMVoidType(), &site, 1);
}

void emit_trap(struct widener *w, LLVMValueRef call)
{
    enum { ASSERTION_TEXT, ASSERTION_FILE, ASSERTION_LINE };
    LLVMValueRef lane = lowest_lane(w, w->mask);
    struct place place = place_of(call);
    bool asserts = builtin_of(call) == ASSERTION;
    LLVMValueRef arguments[] = {
        asserts ? lane_of(w, operand(call, ASSERTION_FILE), lane) : text_constant(w, place.file),
        asserts ? lane_of(w, operand(call, ASSERTION_LINE), lane) : int32(place.line),
        asserts ? lane_of(w, operand(call, ASSERTION_TEXT), lane) : LLVMConstNull(pointer_type()),
        LLVMBuildAdd(w->builder, w->first_rank, lane, ""),
    };
    fault(w, "gpushim__trap", arguments, COUNT(arguments));
    continue_in(w, new_block(w));
}

/* ---- Warp operations ------------------------------------------------------------------------- */

/* The lanes that any active lane names, after a check that each names itself. */
static LLVMValueRef named_lanes(struct widener *w, LLVMValueRef mask, LLVMValueRef site)
{
    LLVMBuilderRef builder = w->builder;
    LLVMValueRef named, selves;
    if (form_of(w, mask) == UNIFORM) {
        named = selves = scalar_of(w, mask);
    } else {
        LLVMTypeRef type = wide_type(w, LLVMInt32Type());
        LLVMValueRef masks = blend(w, w->mask, vector_of(w, mask), LLVMConstNull(type));
        LLVMValueRef own = LLVMBuildLShr(builder, masks, ramp(w, LLVMInt32Type(), 1), "");
        named = call_intrinsic(w, "llvm.vector.reduce.or", &type, 1, &masks, 1);
        selves = vector_to_mask(w, LLVMBuildTrunc(builder, own, wide_type(w, LLVMInt1Type()), ""));
    }

    LLVMValueRef unnamed = LLVMBuildAnd(builder, w->mask, LLVMBuildNot(builder, selves, ""), "");
    struct fork fork = fork_on(w, LLVMBuildIsNotNull(builder, unnamed, ""), UNLIKELY);
    LLVMValueRef arguments[] = {w->first_rank, unnamed, site};
    fault(w, "gpushim__lanes_unnamed", arguments, COUNT(arguments));
    fork_join(w, &fork);
    return named;
}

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

    LLVMValueRef table = stack_space(w, LLVMTypeOf(values));
    LLVMSetAlignment(LLVMBuildStore(builder, values, table), LLVMGetAlignment(table));
    sources = blend(w, w->mask, sources, LLVMConstNull(LLVMTypeOf(sources)));
    LLVMValueRef pointers = LLVMBuildGEP2(builder, LLVMTypeOf(call), table, &sources, 1, "");
    return gather(w, LLVMTypeOf(call), pointers, 4, all_lanes(w));
}

void emit_warp_op(struct widener *w, LLVMValueRef call)
{
    LLVMValueRef site = text_constant(w, site_of(call));
    take_attendance(w, named_lanes(w, operand(call, WARP_MASK), site), site);
    if (is_shuffle(warp_op_of(call)))
        define(w, call, exchange(w, call));
    else if (warp_op_of(call) != GPUSHIM__SYNC_WARP)
        define(w, call, vote(w, call));
    else /* lanes may reuse memory as another type after this, which LLVM must not move up */
        LLVMBuildFence(w->builder, LLVMAtomicOrderingSequentiallyConsistent, true, "");
}
