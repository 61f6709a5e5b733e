/* journals.c: have each thread of observed code write its events in a journal, which the library
 * merges with the rest of its warp's. For such code this takes the place of converge.c.
 * Needs: observations, marked where the order of lanes could show. Gives: code without them.
 *
 * Positions follow the order of cfg.h's nodes, and run on from one function to the next, so lanes
 * that call different functions through one pointer stay apart. */
#include "passes.h"

#include "compiler/ir/cfg.h"

#include <gpushim/detail/observed.h>

#define JOURNAL_FIELD(name) at_offset(builder, journal, offsetof(struct gpushim__journal, name))

static uint64_t positions;

/* A function in hand. */
struct writer {
    LLVMValueRef journal;
    LLVMValueRef depth; /* that part of its events' keys */
    bool has_event; /* since the block's start or last call, so its lanes are already together */
};

/* Its parameters are a journal, a key and a value. */
static LLVMValueRef write_append(LLVMBuilderRef builder, LLVMValueRef *params)
{
    LLVMValueRef journal = params[0];
    LLVMBasicBlockRef drain = LLVMAppendBasicBlock(function_at(builder), ""),
                      append = LLVMAppendBasicBlock(function_at(builder), "");
    LLVMValueRef is_full = BUILD(ICmp, LLVMIntEQ, BUILD(Load2, POINTER, JOURNAL_FIELD(next)),
                                 BUILD(Load2, POINTER, JOURNAL_FIELD(full)));
    LLVMBuildCondBr(builder, INTRINSIC("llvm.expect", is_full, LLVMConstNull(I1)), drain, append);
    LLVMPositionBuilderAtEnd(builder, drain);
    call_named(builder, "gpushim__drain_journal", VOID, NULL, 0);
    LLVMBuildBr(builder, append);

    LLVMPositionBuilderAtEnd(builder, append);
    LLVMValueRef event = BUILD(Load2, POINTER, JOURNAL_FIELD(next));
    LLVMBuildStore(builder, params[1], event);
    LLVMBuildStore(builder, params[2],
                   at_offset(builder, event, offsetof(struct gpushim__lane_event, value)));
    LLVMBuildStore(builder, at_offset(builder, event, sizeof(struct gpushim__lane_event)),
                   JOURNAL_FIELD(next));
    return NULL;
}

static void append(LLVMBuilderRef builder, struct writer *writer, LLVMValueRef key,
                   LLVMValueRef value)
{
    call_helper(builder, "append", write_append, VOID, ARGUMENTS(writer->journal, key, value));
}

static LLVMValueRef next_key(LLVMBuilderRef builder, const struct writer *writer,
                             enum gpushim__event_kind kind, uint64_t point)
{
    if (++positions >> GPUSHIM__POSITION_BITS)
        die("it is too large to be profiled");
    return BUILD(Add, writer->depth, i64(GPUSHIM__EVENT_KEY(positions, point, kind)));
}

/* Its parameters are those of write_append, and whether to. */
static LLVMValueRef write_append_if(LLVMBuilderRef builder, LLVMValueRef *params)
{
    LLVMBasicBlockRef append = LLVMAppendBasicBlock(function_at(builder), ""),
                      end = LLVMAppendBasicBlock(function_at(builder), "");
    LLVMBuildCondBr(builder, params[3], append, end);
    LLVMPositionBuilderAtEnd(builder, append);
    write_append(builder, params);
    LLVMBuildBr(builder, end);
    LLVMPositionBuilderAtEnd(builder, end);
    return NULL;
}

static void lower_observation(LLVMValueRef call, struct writer *writer)
{
    LLVMBuilderRef builder = before(call);
    bool is_access = IS_OP(call, observe_access);
    LLVMValueRef key =
        next_key(builder, writer, is_access ? GPUSHIM__ACCESS_EVENT : GPUSHIM__BRANCH_EVENT,
                 constant_operand(call, 0));
    LLVMValueRef value = to_bits(builder, operand(call, 1));
    bool in_lockstep = marks_of(call) & MARK_IN_LOCKSTEP;
    if (in_lockstep)
        CALL("gpushim__journal_in_lockstep", VOID, writer->journal, key, value);
    else
        append(builder, writer, key, value);
    writer->has_event = !in_lockstep;
    replace(call, NULL);
}

/* ---- Calls and loops ------------------------------------------------------------------------- */

static bool may_call_journaled(LLVMValueRef call)
{
    LLVMValueRef callee = LLVMIsACallInst(call) ? LLVMGetCalledValue(call) : NULL;
    return LLVMIsAFunction(callee) ? !LLVMIsDeclaration(callee)
                                   : callee && !LLVMIsAInlineAsm(callee);
}

/* The callee's events have lesser keys than any of its caller's, so lanes finish a call first. */
static void enter_call(LLVMValueRef call, struct writer *writer)
{
    LLVMBuilderRef builder = before(call);
    if (!writer->has_event)
        append(builder, writer, next_key(builder, writer, GPUSHIM__MARK_EVENT, 0), i64(0));
    LLVMValueRef journal = writer->journal;
    LLVMBuildStore(builder, BUILD(Sub, writer->depth, i64(GPUSHIM__CALL_KEY)),
                   JOURNAL_FIELD(depth));
    LLVMRemoveCallSiteEnumAttribute(call, FUNCTION_INDEX, attribute_kind("memory"));
    writer->has_event = false;
}

static bool is_called_to_poll(LLVMValueRef function)
{
    EACH_INSTRUCTION_OF (each, function)
        if (!kernel_id(function) && (op_has(each, POLLS) || is_volatile_access(each)))
            return true;
    return false;
}

/* It trusts the same loops as warp code does, and those whose calls cannot poll. */
bool may_be_wait(const struct cfg *cfg, const struct loop *loop)
{
    if (poll_in(cfg, loop))
        return true;
    bool has_call = false;
    EACH_INSTRUCTION_IN_LOOP (each, cfg, loop)
        has_call |= may_call_journaled(each);
    if (!has_call || ignores_other_threads(cfg, loop))
        return false;
    EACH_FUNCTION (function, LLVMGetGlobalParent(LLVMGetBasicBlockParent(loop->header->block)))
        if (is_called_to_poll(function))
            return true;
    return false;
}

/* Lanes that go round again wait here for the rest of the iteration. They need no event for that if
 * they have just had one in the loop's last block. */
static void end_iteration(const struct node *latch, bool is_wait, struct writer *writer)
{
    const struct node *last = latch->predecessors.nodes[0];
    if (!is_wait && writer->has_event && last->number + 1 == latch->number)
        return;
    LLVMBuilderRef builder = before(LLVMGetBasicBlockTerminator(last->block));
    LLVMValueRef goes_round = !last->condition               ? LLVMConstAllOnes(I1)
                              : last->successors[0] == latch ? last->condition
                                                             : BUILD(Not, last->condition);
    LLVMValueRef key =
        next_key(builder, writer, is_wait ? GPUSHIM__WAIT_EVENT : GPUSHIM__MARK_EVENT, 0);
    if (is_wait)
        call_if(builder, goes_round, "gpushim__journal_wait", ARGUMENTS(writer->journal, key));
    else
        call_helper(builder, "append_if", write_append_if, VOID,
                    ARGUMENTS(writer->journal, key, i64(0), goes_round));
}

/* ---- The pass -------------------------------------------------------------------------------- */

static void add_events(LLVMBasicBlockRef block, struct writer *writer)
{
    writer->has_event = false;
    EACH_INSTRUCTION (each, block) {
        if (op_has(each, OBSERVES)) {
            lower_observation(each, writer);
        } else if (IS_OP(each, active_mask)) {
            LLVMBuilderRef builder = before(each);
            replace(each, CALL("gpushim__journal_active_mask", I32, writer->journal,
                               next_key(builder, writer, GPUSHIM__MARK_EVENT, 0)));
        } else if (op_has(each, BLOCK_BARRIER)) {
            append(before(each), writer, i64(GPUSHIM__BARRIER_KEY), i64(0));
        } else if (may_call_journaled(each) && !is_helper(LLVMGetCalledValue(each))) {
            enter_call(each, writer);
        }
    }
}

static void add_journal(LLVMValueRef function)
{
    const struct cfg *cfg = build_cfg(function);
    bool *ends_wait = allocate(cfg->count, sizeof(bool));
    EACH_NODE (node, cfg)
        if (is_header(node))
            ends_wait[node->loop->latch->number] = may_be_wait(cfg, node->loop);

    remove_attribute(function, FUNCTION_INDEX, "memory"); /* it may have only read until now */
    LLVMValueRef start = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    while (LLVMIsAAllocaInst(start))
        start = LLVMGetNextInstruction(start);
    LLVMBuilderRef builder = before(start);
    bool is_kernel = kernel_id(function);
    LLVMValueRef journal = call_named(
        builder, is_kernel ? "gpushim__open_journal" : "gpushim__own_journal", POINTER, NULL, 0);
    struct writer writer = {journal, .depth = is_kernel ? i64(GPUSHIM__KERNEL_KEY)
                                                        : BUILD(Load2, I64, JOURNAL_FIELD(depth))};
    EACH_NODE (node, cfg) {
        if (node->block)
            add_events(node->block, &writer);
        else if (node->loop)
            end_iteration(node, ends_wait[node->number], &writer);
    }
    EACH_INSTRUCTION_OF (each, function)
        if (is_kernel && LLVMIsAReturnInst(each))
            call_named(before(each), "gpushim__close_journal", VOID, NULL, 0);
}

void add_journals(LLVMModuleRef module)
{
    run_passes(module, "always-inline,function(" CANONICAL_FLOW ")");
    EACH_FUNCTION (function, module)
        if (!LLVMIsDeclaration(function) && !is_helper(function))
            add_journal(function);
}
