/* tails.c: let lanes that will never wait again finish before others pass a barrier.
 * Needs: a canonical function. Gives: one that needs canonicalise again.
 *
 * A barrier waits for every thread that has not returned, so what a thread does on its way out
 * comes before it. In lockstep, lanes that skip a barrier would instead wait for the rest where
 * their paths meet. So each such way out gets its own copy of the code from there to the end, which
 * cfg.c then orders before the barrier. No copy holds a barrier, so none needs copying again. */
#include "shape.h"

enum { MOST_COPIED = 20000 }; /* instructions */

static bool touches_memory(const struct node_list *tail)
{
    for (unsigned n = 0; n < tail->count; n++) {
        EACH_INSTRUCTION (instruction, tail->nodes[n]->block) {
            if (is_access(instruction) ||
                (LLVMIsACallInst(instruction) && !is_pure_call(instruction) &&
                 !is_hint(instruction) && !op_has(instruction, FAULTS)))
                return true;
        }
    }
    return false;
}

LLVMValueRef copied(const struct map *copies, LLVMValueRef value)
{
    LLVMValueRef copy = map_get(copies, value);
    return copy ? copy : value;
}

/* The copy of a phi keeps the edges from other copies, and the one from `branch`. */
static void fill_phi(const struct map *copies, LLVMValueRef phi, LLVMBasicBlockRef branch,
                     LLVMBasicBlockRef gate)
{
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i), copy = map_get(copies, from);
        LLVMValueRef value = copied(copies, LLVMGetIncomingValue(phi, i));
        if (copy || (from == branch && gate))
            LLVMAddIncoming(map_get(copies, phi), &value, copy ? &copy : &gate, 1);
    }
}

/* The C API cannot change the block that a phi names, so the phi is made anew. */
void rename_edge(LLVMBuilderRef builder, LLVMBasicBlockRef block, LLVMBasicBlockRef from,
                 LLVMBasicBlockRef to)
{
    EACH_INSTRUCTION (phi, block) {
        if (!LLVMIsAPHINode(phi))
            break;
        LLVMPositionBuilderBefore(builder, phi);
        LLVMValueRef renamed = BUILD(Phi, LLVMTypeOf(phi));
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
            LLVMValueRef value = LLVMGetIncomingValue(phi, i);
            LLVMBasicBlockRef source =
                LLVMGetIncomingBlock(phi, i) == from ? to : LLVMGetIncomingBlock(phi, i);
            if (source)
                LLVMAddIncoming(renamed, &value, &source, 1);
        }
        replace(phi, renamed);
    }
}

void copy_nodes(LLVMBuilderRef builder, const struct node_list *nodes, LLVMBasicBlockRef branch,
                LLVMBasicBlockRef gate, struct map *copies)
{
    LLVMSetCurrentDebugLocation2(builder, NULL);
    for (unsigned n = 0; n < nodes->count; n++) {
        LLVMBasicBlockRef block = nodes->nodes[n]->block;
        if (!block)
            continue;
        map_put(copies, block, LLVMAppendBasicBlock(LLVMGetBasicBlockParent(block), ""));
        LLVMPositionBuilderAtEnd(builder, map_get(copies, block));
        EACH_INSTRUCTION (instruction, block) {
            bool is_phi = LLVMIsAPHINode(instruction);
            LLVMValueRef copy =
                is_phi ? BUILD(Phi, LLVMTypeOf(instruction)) : LLVMInstructionClone(instruction);
            if (!is_phi)
                LLVMInsertIntoBuilder(builder, copy);
            map_put(copies, instruction, copy);
        }
    }

    for (unsigned n = 0; n < nodes->count; n++) {
        EACH_INSTRUCTION (instruction, nodes->nodes[n]->block) {
            if (LLVMIsAPHINode(instruction))
                fill_phi(copies, instruction, branch, n == 0 ? gate : NULL);
            else
                for (unsigned i = 0; i < operand_count(instruction); i++)
                    LLVMSetOperand(map_get(copies, instruction), i,
                                   copied(copies, operand(instruction, i)));
        }
    }
}

/* Send way `side` out of `branch` to a copy of `tail`. Returns how many instructions that took. */
static size_t copy_tail(LLVMBuilderRef builder, LLVMBasicBlockRef branch, unsigned side,
                        const struct node_list *tail)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(branch);
    LLVMBasicBlockRef gate = LLVMAppendBasicBlock(function, ""), first = tail->nodes[0]->block;
    struct map copies = {0};
    copy_nodes(builder, tail, branch, gate, &copies);

    /* The gate keeps a dead edge to the original, for simplifycfg to remove with all it entails. */
    LLVMPositionBuilderAtEnd(builder, gate);
    LLVMBuildCondBr(builder, LLVMConstAllOnes(I1), map_get(&copies, first), first);
    LLVMSetSuccessor(LLVMGetBasicBlockTerminator(branch), side, gate);
    rename_edge(builder, first, branch, gate);
    return copies.count;
}

const char *separate_tails(struct kernel *kernel)
{
    /* Whatever diverges in any variant does so in this one. */
    const struct cfg *cfg = build_cfg(kernel->function);
    const struct shapes *shapes =
        find_shapes(cfg, (struct variant){GPUSHIM__WARP_SIZE, GPUSHIM__FLAT});

    LLVMBuilderRef builder = LLVMCreateBuilder();
    size_t copied = 0;
    for (unsigned n = 0; n < cfg->count && copied <= MOST_COPIED; n++) {
        const struct node *node = cfg->nodes[n];
        bool lanes_part = shapes->nodes[n].divergent || shapes->nodes[n].split_by;
        for (unsigned side = 0; side < 2 && node->condition && lanes_part; side++) {
            struct node *out = node->successors[side];
            unsigned others_wait = node->successors[1 - side]->waits_ahead & ORDERS;
            if (!out->block || out->waits_ahead || !others_wait)
                continue;
            struct node_list tail = reachable_from(cfg, out);
            if (touches_memory(&tail))
                copied += copy_tail(builder, node->block, side, &tail);
        }
    }
    LLVMDisposeBuilder(builder);
    return copied > MOST_COPIED ? "it has too many ways for some threads to skip a barrier" : NULL;
}
