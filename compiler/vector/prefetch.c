/* prefetch.c: fetch the next block's tile while this one is at work.
 *
 * Each row of a tile is a line or two at an address of its own, which no prefetcher in the CPU can
 * foresee. But the address that the same thread of a later block will use can be worked out. */
#include "widen.h"

enum { BLOCKS_AHEAD = 2, MOST_STEPS = 24 };

struct mentions {
    bool block_x, row;
    unsigned steps;
};

static void look_at(const struct widener *w, LLVMValueRef value, struct mentions *mentions)
{
    if (is_index(w->shapes, value)) {
        mentions->block_x |= IS_OP(value, block_idx) && axis_of(value) == 0;
        mentions->row |= IS_OP(value, thread_idx) && axis_of(value) > 0;
    } else if (is_harmless(value) && mentions->steps++ < MOST_STEPS) {
        for (unsigned i = 0; i < operand_count(value); i++)
            look_at(w, operand(value, i), mentions);
    } else if (LLVMIsAInstruction(value)) {
        mentions->steps = MOST_STEPS + 1;
    }
}

void prefetch_for_later_block(struct widener *w, LLVMValueRef access)
{
    LLVMValueRef pointer = accessed_address(access);
    struct mentions mentions = {0};
    look_at(w, pointer, &mentions);
    if (memory_of(pointer) != GLOBAL_MEMORY || !mentions.block_x || !mentions.row ||
        mentions.steps > MOST_STEPS)
        return;

    LLVMValueRef first = from_indices(w, pointer, BLOCKS_AHEAD);
    for (uint64_t at = 0; at < w->lanes * size_of(accessed_type(access)); at += CACHE_LINE)
        prefetch(offset_by(first, i64(at)), SECOND_LEVEL);
}
