/* loops.c: a function's loops, and the order in which a thread comes to its waits.
 * Needs: nothing. Gives: what holds until it is run again, if no block is added. Alters no IR. */
#include "passes.h"

struct search {
    struct map open, done;
    LLVMBasicBlockRef *order; /* those that are done, in post-order */
};

static struct map loops, places; /* by head, and by the call at which threads wait */

const struct cycle *loop_headed_by(LLVMBasicBlockRef head)
{
    return map_get(&loops, head);
}

bool is_in_loop(const struct cycle *loop, LLVMValueRef value)
{
    return LLVMIsAInstruction(value) && map_get(&loop->blocks, LLVMGetInstructionParent(value));
}

uint32_t place_of_wait(LLVMValueRef call)
{
    return (uint32_t)(uintptr_t)map_get(&places, call);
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

/* Last successors first, so that the reverse of post-order is about the order of the source. */
static void search_from(struct search *search, LLVMBasicBlockRef block)
{
    map_put(&search->open, block, block);
    LLVMValueRef jump = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = LLVMGetNumSuccessors(jump); i-- > 0;) {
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
    search->order[search->done.count] = block;
    map_put(&search->done, block, block);
}

/* All of an outermost loop is one stage. Past what the fields hold, waits have no place. */
static void number_waits(LLVMValueRef function, const struct search *search)
{
    struct map stages = {0}; /* of the blocks in loops */
    uintptr_t next = 1;
    for (size_t i = search->done.count; i-- > 0 && next < GPUSHIM__STAGE;) {
        const struct cycle *loop = loop_headed_by(search->order[i]);
        if (loop && !map_get(&stages, loop->head)) {
            EACH_BLOCK (block, function)
                if (map_get(&loop->blocks, block))
                    map_put(&stages, block, (void *)next);
            next++;
        }
        uintptr_t stage = (uintptr_t)map_get(&stages, search->order[i]);
        EACH_INSTRUCTION (each, search->order[i]) {
            if (next < GPUSHIM__STAGE &&
                (builtin_of(each) == BARRIER || builtin_of(each) == WARP_OP)) {
                map_put(&places, each, (void *)((stage ? stage : next) * GPUSHIM__STAGE + next));
                next++;
            }
        }
    }
}

void find_loops(LLVMValueRef function)
{
    struct search search = {
        .order = allocate(LLVMCountBasicBlocks(function), sizeof(LLVMBasicBlockRef))};
    loops = places = (struct map){0};
    search_from(&search, LLVMGetEntryBasicBlock(function));
    number_waits(function, &search);
}
