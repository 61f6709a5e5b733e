/* The instructions that the lanes of a warp do together. */
#include "internal.h"

static void take_sync(struct ptx *ptx)
{
    ptx_require(ptx, "sync");
}

static LLVMValueRef for_warp(struct ptx *ptx, enum gpushim__op op, LLVMValueRef mask,
                             LLVMValueRef value)
{
    return call_op(ptx->builder, op, I32, ARGUMENTS(mask, value));
}

/* The operation shuffles within the whole warp, and a lane whose source is out of its bounds keeps
 * its own value. So a constant distance stays one, and vector code needs no gather. */
static void lower_shfl(struct ptx *ptx, LLVMBuilderRef builder, int variant)
{
    enum { UP, DOWN, BUTTERFLY, INDEXED };
    static const enum gpushim__op shuffles[] = {GPUSHIM__OP_shfl_up, GPUSHIM__OP_shfl_down,
                                                GPUSHIM__OP_shfl_xor, GPUSHIM__OP_shfl};
    static const LLVMOpcode moves[] = {LLVMSub, LLVMAdd, LLVMXor};
    (void)variant;
    take_sync(ptx);
    ptx_take_type(ptx, NULL);
    int mode = ptx_require(ptx, "up down bfly idx");
    LLVMValueRef own = ptx_read(ptx, 1, B32), lane = lane_id(builder);
    LLVMValueRef b = BUILD(And, ptx_read(ptx, 2, B32), i32(31)), c = ptx_read(ptx, 3, B32);
    LLVMValueRef mask = ptx_read(ptx, 4, B32);

    LLVMValueRef segment_bits = BUILD(And, BUILD(LShr, c, i32(8)), i32(31));
    LLVMValueRef within = BUILD(Xor, segment_bits, i32(31)), first = BUILD(And, lane, segment_bits);
    LLVMValueRef bound = BUILD(Or, first, BUILD(And, c, within));
    LLVMValueRef source = mode == INDEXED ? BUILD(Or, first, BUILD(And, b, within))
                                          : BUILD(BinOp, moves[mode], lane, b);
    LLVMValueRef in_bounds = BUILD(ICmp, mode == UP ? LLVMIntSGE : LLVMIntSLE, source, bound);
    LLVMValueRef fetched =
        call_op(builder, shuffles[mode], I32,
                ARGUMENTS(mask, own, mode == INDEXED ? source : b, i32(GPUSHIM__WARP_SIZE)));
    ptx_write(ptx, 0, B32, BUILD(Select, in_bounds, fetched, own));
    ptx_write_second(ptx, 0, PREDICATE, in_bounds);
}

static void lower_vote(struct ptx *ptx, LLVMBuilderRef builder, int is_ballot)
{
    enum { ALL, ANY, UNIFORM };
    take_sync(ptx);
    const struct ptx_type *type = ptx_take_type(ptx, NULL);
    int mode = ptx_require(ptx, is_ballot ? "ballot" : "all any uni");
    LLVMValueRef vote = BUILD(ZExt, ptx_read(ptx, 1, PREDICATE), I32), mask = ptx_read(ptx, 2, B32);
    enum gpushim__op op = is_ballot     ? GPUSHIM__OP_ballot
                          : mode == ANY ? GPUSHIM__OP_vote_any
                                        : GPUSHIM__OP_vote_all;
    LLVMValueRef d = for_warp(ptx, op, mask, vote);
    if (mode == UNIFORM)
        d = BUILD(Or, d, for_warp(ptx, op, mask, BUILD(Xor, vote, i32(1))));
    ptx_write(ptx, 0, type, is_ballot ? d : BUILD(IsNotNull, d));
}

/* These operations are named by their operand's width, and call_op() would use the result's. */
static void lower_match(struct ptx *ptx, LLVMBuilderRef builder, int variant)
{
    (void)variant;
    take_sync(ptx);
    bool is_all = ptx_require(ptx, "any all");
    const struct ptx_type *type = ptx_take_type(ptx, NULL);
    LLVMValueRef value = ptx_read(ptx, 1, type), mask = ptx_read(ptx, 2, B32);
    LLVMTypeRef result = is_all ? LLVMStructType((LLVMTypeRef[]){I32, I32}, 2, false) : I32;
    LLVMValueRef d = CALL(format("gpushim.match_%s.%u", is_all ? "all" : "any", type->bits), result,
                          mask, value);
    describe_op(d);
    ptx_write(ptx, 0, B32, is_all ? BUILD(ExtractValue, d, 0) : d);
    if (is_all)
        ptx_write_second(ptx, 0, PREDICATE, BUILD(IsNotNull, BUILD(ExtractValue, d, 1)));
}

static void lower_redux(struct ptx *ptx, LLVMBuilderRef builder, int kind)
{
    static const enum gpushim__op reductions[][3] = {
        [PTX_BITS] = {GPUSHIM__OP_reduce_and, GPUSHIM__OP_reduce_or, GPUSHIM__OP_reduce_xor},
        [PTX_UNSIGNED] = {GPUSHIM__OP_reduce_add, GPUSHIM__OP_reduce_umin, GPUSHIM__OP_reduce_umax},
        [PTX_SIGNED] = {GPUSHIM__OP_reduce_add, GPUSHIM__OP_reduce_smin, GPUSHIM__OP_reduce_smax},
    };
    (void)builder;
    take_sync(ptx);
    ptx_take_type(ptx, NULL);
    int which = ptx_require(ptx, kind == PTX_BITS ? "and or xor" : "add min max");
    LLVMValueRef value = ptx_read(ptx, 1, B32);
    ptx_write(ptx, 0, B32, for_warp(ptx, reductions[kind][which], ptx_read(ptx, 2, B32), value));
}

static void lower_activemask(struct ptx *ptx, LLVMBuilderRef builder, int variant)
{
    (void)variant;
    ptx_write(ptx, 0, ptx_take_type(ptx, NULL),
              call_op(builder, GPUSHIM__OP_active_mask, I32, NULL, 0));
}

static void lower_warp_barrier(struct ptx *ptx, LLVMBuilderRef builder, int variant)
{
    (void)variant;
    LLVMValueRef mask = ptx_read(ptx, 0, B32);
    call_op(builder, GPUSHIM__OP_sync_warp, VOID, &mask, 1);
}

const struct ptx_row ptx_warps[] = {
    {"shfl", "b32", lower_shfl, 0},
    {"vote", "pred", lower_vote, false},
    {"vote", "b32", lower_vote, true},
    {"match", "b32 b64", lower_match, 0},
    {"redux", "b32", lower_redux, PTX_BITS},
    {"redux", "u32", lower_redux, PTX_UNSIGNED},
    {"redux", "s32", lower_redux, PTX_SIGNED},
    {"activemask", "b32", lower_activemask, 0},
    {"bar.warp.sync", NULL, lower_warp_barrier, 0},
    {0},
};
