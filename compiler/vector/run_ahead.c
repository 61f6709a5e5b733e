/* run_ahead.c: let lanes that are done with a wait go on, before the rest wait any more.
 * Needs: a canonical function. Gives: one that stays so unless simplifycfg runs, which undoes this.
 *
 * In a look-back, as a radix sort has, lanes leave a loop that waits at different times, and then
 * publish their sums. Lockstep would put that off until all had left, which idle.c does not allow.
 * So the code from the way out to the next barrier is copied in front of the branch:
 *
 *     if (done) break;          ->      if (done) publish();
 *     ...                               if (done) goto barrier;
 *     publish();                        ...
 *     barrier: ...                      barrier: ...
 *
 * Whatever is beyond this pass, idle.c still refuses. */
#include "shape.h"

#include "compiler/ir/build.h"

enum { MOST_COPIED = 300, MOST_COPIES = 8 }; /* instructions in each; in a kernel */

/* The code that lanes run from one way out of a branch until they wait for all others, or return.
 */
struct lead {
    LLVMValueRef branch, stop;
    unsigned way;
    struct node_list nodes;
    size_t size;
};

/* Lanes run a copy a few at a time, which neither warp operations nor volatile loads allow. */
static bool extend(struct lead *lead, const struct cfg *cfg, struct node *node)
{
    if (has_node(&lead->nodes, node))
        return true;
    if (!node->block || (is_header(node) && poll_in(cfg, node->loop)))
        return false;
    add_node(&lead->nodes, node);
    EACH_INSTRUCTION (each, node->block) {
        if (waits_for_all_lanes(each) || LLVMIsAReturnInst(each)) {
            lead->stop = lead->stop ? lead->stop : each;
            return lead->stop == each;
        }
        if (++lead->size > MOST_COPIED || op_has(each, WAITS_FOR_WARP) ||
            (is_volatile_access(each) && !LLVMIsAStoreInst(each)))
            return false;
    }
    LLVMValueRef last = LLVMGetBasicBlockTerminator(node->block);
    for (unsigned s = 0; s < LLVMGetNumSuccessors(last); s++) {
        struct node *next = map_get(&cfg->by_block, LLVMGetSuccessor(last, s));
        if (!next) { /* a block that only returns has no node */
            next = allocate(1, sizeof *next);
            next->block = LLVMGetSuccessor(last, s);
        }
        bool is_known = lead->stop && next->block == LLVMGetInstructionParent(lead->stop);
        if (!is_known && !extend(lead, cfg, next))
            return false;
    }
    return true;
}

/* Lanes that contend for a lock are better off on the thread engine. */
static bool only_watches(const struct cfg *cfg, const struct loop *loop)
{
    EACH_INSTRUCTION_IN_LOOP (each, cfg, loop)
        if (may_signal(each))
            return false;
    return poll_in(cfg, loop);
}

static bool find_lead(const struct cfg *cfg, struct lead *lead)
{
    EACH_NODE (header, cfg) {
        if (!is_header(header) || !only_watches(cfg, header->loop))
            continue;
        const struct shapes *shapes =
            find_shapes(cfg, (struct variant){GPUSHIM__WARP_SIZE, GPUSHIM__WHOLE_ROWS});
        EACH_NODE (branch, cfg) {
            for (unsigned way = 0; way < 2; way++) {
                if (!holds_back_signal(shapes, header->loop, branch, way))
                    continue;
                *lead = (struct lead){LLVMGetBasicBlockTerminator(branch->block), .way = way};
                if (extend(lead, cfg, branch->successors[way]) && lead->stop &&
                    !has_node(&lead->nodes, branch))
                    return true;
            }
        }
    }
    return false;
}

/* ---- The copy -------------------------------------------------------------------------------- */

LLVMBasicBlockRef split_before(LLVMBuilderRef builder, LLVMValueRef first)
{
    LLVMBasicBlockRef head = LLVMGetInstructionParent(first);
    LLVMBasicBlockRef rest = LLVMAppendBasicBlock(function_of(first), "");
    LLVMValueRef last = LLVMGetBasicBlockTerminator(head);
    for (unsigned s = 0; s < LLVMGetNumSuccessors(last); s++)
        rename_edge(builder, LLVMGetSuccessor(last, s), head, rest);
    LLVMPositionBuilderAtEnd(builder, rest);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    for (LLVMValueRef each = first, next; each; each = next) {
        next = LLVMGetNextInstruction(each);
        LLVMInstructionRemoveFromParent(each);
        LLVMInsertIntoBuilder(builder, each);
    }
    LLVMPositionBuilderAtEnd(builder, head);
    LLVMBuildBr(builder, rest);
    return rest;
}

/* A value that outlives the lead will have two sources. It goes by a local, for mem2reg to join. */
static void pass_by_local(const struct map *blocks, LLVMValueRef value)
{
    LLVMValueRef local = NULL;
    for (LLVMUseRef use = LLVMGetFirstUse(value), next; use; use = next) {
        next = LLVMGetNextUse(use);
        LLVMValueRef user = LLVMGetUser(use);
        unsigned i = 0;
        while (LLVMGetOperandUse(user, i) != use)
            i++;
        LLVMValueRef place = LLVMIsAPHINode(user)
                                 ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, i))
                                 : user;
        if (map_get(blocks, LLVMGetInstructionParent(place)))
            continue;
        if (!local)
            local = LLVMBuildAlloca(at_start_of(function_of(value)), LLVMTypeOf(value), "");
        LLVMSetOperand(user, i, LLVMBuildLoad2(before(place), LLVMTypeOf(value), local, ""));
    }
    if (local)
        LLVMBuildStore(after(value), value, local);
}

static void copy_lead(LLVMBuilderRef builder, const struct lead *lead)
{
    LLVMBasicBlockRef stop = split_before(builder, lead->stop);
    struct map blocks = {0}, copies = {0};
    for (unsigned n = 0; n < lead->nodes.count; n++)
        map_put(&blocks, lead->nodes.nodes[n]->block, stop);
    for (unsigned n = 0; n < lead->nodes.count; n++)
        EACH_INSTRUCTION (each, lead->nodes.nodes[n]->block)
            pass_by_local(&blocks, each);

    LLVMBasicBlockRef from = LLVMGetInstructionParent(lead->branch);
    LLVMBasicBlockRef again = LLVMAppendBasicBlock(function_of(lead->branch), "");
    LLVMBasicBlockRef first = LLVMGetSuccessor(lead->branch, lead->way),
                      other = LLVMGetSuccessor(lead->branch, 1 - lead->way);
    map_put(&copies, stop, again);
    copy_nodes(builder, &lead->nodes, from, from, &copies);
    rename_edge(builder, first, from, NULL);
    rename_edge(builder, other, from, again);

    LLVMPositionBuilderAtEnd(builder, again);
    LLVMBuildCondBr(builder, LLVMGetCondition(lead->branch), lead->way == 0 ? stop : other,
                    lead->way == 0 ? other : stop);
    LLVMSetSuccessor(lead->branch, lead->way, map_get(&copies, first));
    LLVMSetSuccessor(lead->branch, 1 - lead->way, again);
}

/* Not in observed code, where each copy would count as requests that a GPU does not make. */
void let_lanes_run_ahead(LLVMValueRef function)
{
    struct lead lead;
    for (int copies = 0; copies < MOST_COPIES && !options.layout; copies++) {
        const struct cfg *cfg = build_cfg(function);
        if (!needs_whole_warps(cfg) || !find_lead(cfg, &lead))
            return;
        LLVMBuilderRef builder = LLVMCreateBuilder();
        copy_lead(builder, &lead);
        LLVMDisposeBuilder(builder);
        /* sccp removes what can no longer be reached. */
        run_passes(LLVMGetGlobalParent(function),
                   "function(sccp,mem2reg," CANONICAL_FLOW ",lcssa)");
    }
}
