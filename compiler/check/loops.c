/* loops.c: a function's loops, and the order in which a thread goes through them and the rest.
 * Needs: nothing. Gives: what holds until it is run again, if no block is added. Alters no IR. */
#include "passes.h"

struct search {
    struct map open, done; /* blocks; a done one maps to its place in post-order, from 1 */
};

static struct map loops, stages; /* by head, and by block */

const struct cycle *loop_headed_by(LLVMBasicBlockRef head)
{
    return map_get(&loops, head);
}

bool is_in_loop(const struct cycle *loop, LLVMValueRef value)
{
    return LLVMIsAInstruction(value) && map_get(&loop->blocks, LLVMGetInstructionParent(value));
}

unsigned stage_of(LLVMValueRef instruction)
{
    return (unsigned)(uintptr_t)map_get(&stages, LLVMGetInstructionParent(instruction));
}

/* Adds the blocks from which `block` can be reached without passing the head. */
static void add_blocks(struct cycle *loop, LLVMBasicBlockRef block)
{
    if (map_get(&loop->blocks, block))
        return;
    map_put(&loop->blocks, block, block);
    loop->has_side_door |= block == LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(block));
    EACH_USER (jump, LLVMBasicBlockAsValue(block))
        if (LLVMIsAInstruction(jump))
            add_blocks(loop, LLVMGetInstructionParent(jump));
}

static void search_from(struct search *search, LLVMBasicBlockRef block)
{
    map_put(&search->open, block, block);
    LLVMValueRef jump = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(jump); i++) {
        LLVMBasicBlockRef next = LLVMGetSuccessor(jump, i);
        if (!map_get(&search->open, next)) {
            search_from(search, next);
        } else if (!map_get(&search->done, next)) {
            struct cycle *loop = map_get(&loops, next);
            if (!loop) {
                map_put(&loops, next, loop = allocate(1, sizeof *loop));
                loop->head = next;
                map_put(&loop->blocks, next, next);
            }
            add_blocks(loop, block);
        }
    }
    map_put(&search->done, block, (void *)(search->done.count + 1));
}

/* A block's stage is its place in reverse post-order, or the earliest of a head above it. */
static void lower_stage(LLVMBasicBlockRef block, uintptr_t stage)
{
    uintptr_t old = (uintptr_t)map_get(&stages, block);
    if (!old || stage < old)
        map_put(&stages, block, (void *)stage);
}

void find_loops(LLVMValueRef function)
{
    struct search search = {0};
    loops = stages = (struct map){0};
    search_from(&search, LLVMGetEntryBasicBlock(function));
    EACH_BLOCK (block, function) {
        uintptr_t stage = search.done.count + 1 - (uintptr_t)map_get(&search.done, block);
        const struct cycle *loop = loop_headed_by(block);
        lower_stage(block, stage);
        if (loop)
            EACH_BLOCK (each, function)
                if (map_get(&loop->blocks, each))
                    lower_stage(each, stage);
    }
}
