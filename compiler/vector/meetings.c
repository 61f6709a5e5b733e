/* meetings.c: let warp operations that may meet across a branch do so in one place.
 * Needs: a canonical function. Gives: another. Both have had separate_tails.
 *
 * An operation that names the whole warp waits for every lane's next one of its kind, wherever that
 * is. So all such calls from the branch on become jumps to a single call, at the end of a new loop
 * whose next iteration takes each lane back to where it came from:
 *
 *     if (odd) a = shfl(x);    ->    for (resume = 0;; result = shfl(operand))
 *     else b = shfl(y);                  switch (resume) {
 *     ...                                case 0: if (odd) { operand = x; resume = 1; continue; }
 *                                        ...
 *
 * Each thread does what it did before, and rendezvous.c still judges the result. What is live at
 * those calls now varies by lane, which is slow, but far quicker than a fiber for each thread. */
#include "shape.h"

#include "compiler/ir/build.h"

enum { MOST_CALLS = 64, MOST_INSTRUCTIONS = 2000 }; /* each call blends all that is live */

/* The new loop would change which lanes are together, and these could tell. */
static bool observes_convergence(LLVMValueRef function)
{
    EACH_INSTRUCTION_OF (each, function)
        if (op_has(each, IN_LOCKSTEP | OBSERVES) || is_volatile_access(each))
            return true;
    return false;
}

static bool has_warp_operation(LLVMValueRef function)
{
    EACH_INSTRUCTION_OF (each, function)
        if (op_has(each, FOR_WARP))
            return true;
    return false;
}

/* Gives their number, and in `start` a node outside all loops that comes before them all. */
static unsigned find_calls(const struct cfg *cfg, struct meeting meeting, LLVMValueRef *calls,
                           const struct node **start)
{
    const struct node *branch = meeting.branch;
    unsigned first = branch->loop ? outermost(branch->loop)->header->number : branch->number + 1;
    unsigned count = 0;
    *start = branch;
    EACH_INSTRUCTION_AMONG (each, cfg) {
        const struct node *node = node_of(cfg, each);
        if (node->number < first || !op_of(each) || !waits_for_all_lanes(each) ||
            LLVMGetCalledValue(each) != LLVMGetCalledValue(meeting.call))
            continue;
        if (count == MOST_CALLS)
            return 0;
        calls[count++] = each;
        while ((*start)->loop || !dominates(*start, node))
            *start = (*start)->dominator;
    }
    return count;
}

static LLVMValueRef new_local(LLVMValueRef function, LLVMTypeRef type)
{
    return LLVMBuildAlloca(at_start_of(function), type, "");
}

static LLVMValueRef load_local(LLVMBuilderRef builder, LLVMValueRef local)
{
    return BUILD(Load2, LLVMGetAllocatedType(local), local);
}

/* `entry` ends in a plain jump, and no value but a local's address is used outside its block. */
static void merge_calls(LLVMBasicBlockRef entry, const LLVMValueRef *calls, unsigned count)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(entry), model = calls[0];
    LLVMValueRef resume = new_local(function, I32), *operands = operands_of(model);
    LLVMValueRef result = LLVMTypeOf(model) == VOID ? NULL : new_local(function, LLVMTypeOf(model));
    for (unsigned i = WARP_VALUE; i < operand_count(model); i++)
        operands[i] = new_local(function, LLVMTypeOf(operands[i]));
    LLVMBasicBlockRef header = LLVMAppendBasicBlock(function, ""),
                      latch = LLVMAppendBasicBlock(function, "");

    LLVMValueRef way_in = LLVMGetBasicBlockTerminator(entry), merged = LLVMInstructionClone(model);
    LLVMBuilderRef builder = before(way_in);
    LLVMBuildStore(builder, i32(0), resume);
    LLVMPositionBuilderAtEnd(builder, header);
    LLVMValueRef choice =
        LLVMBuildSwitch(builder, load_local(builder, resume), LLVMGetSuccessor(way_in, 0), count);
    LLVMSetSuccessor(way_in, 0, header);

    builder = before(model);
    LLVMPositionBuilderAtEnd(builder, latch);
    for (unsigned i = WARP_VALUE; i < operand_count(model); i++)
        LLVMSetOperand(merged, i, load_local(builder, operands[i]));
    LLVMInsertIntoBuilder(builder, merged);
    if (result)
        LLVMBuildStore(builder, merged, result);
    LLVMBuildBr(builder, header);

    for (unsigned n = 0; n < count; n++) {
        LLVMValueRef call = calls[n];
        builder = before(call);
        for (unsigned i = WARP_VALUE; i < operand_count(call); i++)
            LLVMBuildStore(builder, operand(call, i), operands[i]);
        LLVMBuildStore(builder, i32(n + 1), resume);
        LLVMBasicBlockRef block = LLVMGetInstructionParent(call);
        LLVMAddCase(choice, i32(n + 1), split_before(builder, call));
        LLVMSetSuccessor(LLVMGetBasicBlockTerminator(block), 0, latch);
        replace(call, result ? load_local(before(call), result) : NULL);
    }
}

static LLVMValueRef in_hand;

static bool is_in_hand(LLVMValueRef function)
{
    return function == in_hand;
}

static void run_on(LLVMValueRef function, const char *pipeline)
{
    in_hand = function;
    run_passes_on(NULL, LLVMGetGlobalParent(function), is_in_hand, pipeline);
}

static void tidy(LLVMValueRef function)
{
    run_on(function, "function(mem2reg,instsimplify,simplifycfg,adce," CANONICAL_FLOW ",lcssa)");
}

static bool merge_meeting_calls(struct kernel *kernel)
{
    LLVMValueRef function = kernel->function;
    if (!has_warp_operation(function) || observes_convergence(function) ||
        count_instructions(function) > MOST_INSTRUCTIONS)
        return false;
    const struct cfg *cfg = build_cfg(function);
    struct meeting meeting =
        find_meeting(find_shapes(cfg, (struct variant){GPUSHIM__WARP_SIZE, GPUSHIM__WHOLE_ROWS}));
    if (!meeting.call || !op_has(meeting.call, FOR_WARP) || !waits_for_all_lanes(meeting.call) ||
        is_kind(meeting.call, LLVMStructTypeKind))
        return false;
    LLVMValueRef calls[MOST_CALLS];
    const struct node *start;
    unsigned count = find_calls(cfg, meeting, calls, &start);
    if (count == 0)
        return false;
    add_line_note(kernel, meeting.call,
                  "threads on different paths may meet here, so each keeps its own place, "
                  "which is slow",
                  ALWAYS);

    /* With each call in a block of its own, reg2mem puts all that is live over it in locals. */
    LLVMValueRef last = LLVMGetBasicBlockTerminator(start->block);
    split_before(before(last), last);
    for (unsigned n = 0; n < count; n++) {
        split_before(before(calls[n]), calls[n]);
        split_before(before(calls[n]), LLVMGetNextInstruction(calls[n]));
    }
    run_on(function, "function(reg2mem)");
    merge_calls(start->block, calls, count);
    tidy(function);
    return true;
}

const char *let_calls_meet(struct kernel *kernel)
{
    if (!merge_meeting_calls(kernel))
        return NULL;
    const char *refusal = separate_tails(kernel);
    tidy(kernel->function);
    return refusal;
}
