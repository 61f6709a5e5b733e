/* slots.c: a gang's state, and what becomes of it while other gangs run.
 *
 * Each slot that is live where a region begins is loaded there from the gang's own memory, and is
 * stored at each halt that leads there, unless that halt's region has left it alone. LLVM drops
 * the loads that were only for passing it on. A slot is followed backwards from its uses, so the
 * work is in proportion to how long values live. */
#include "widen.h"

LLVMValueRef new_slot(struct widener *w, struct slot slot)
{
    slot.space = stack_space(w, LLVMTypeOf(slot.initial));
    slot.next = w->slots;
    w->slots = allocate(1, sizeof slot);
    *w->slots = slot;
    return slot.space;
}

void start_afresh(struct widener *w, const struct loop *loop)
{
    struct fresh_start *start = allocate(1, sizeof *start);
    *start = (struct fresh_start){new_block(w), loop, w->fresh_starts};
    w->fresh_starts = start;
    continue_in(start->block);
    continue_in(new_block(w));
}

uint64_t reserve_own(struct widener *w, uint64_t bytes, uint64_t align)
{
    uint64_t offset = (w->own_bytes + align - 1) / align * align;
    w->own_bytes = offset + bytes;
    return offset;
}

LLVMValueRef own_memory(struct widener *w, uint64_t offset)
{
    return offset_by(load_slot(w->walk.own), i64((int64_t)offset));
}

static void position_in(LLVMBasicBlockRef block)
{
    LLVMPositionBuilder(builder, block, LLVMGetBasicBlockTerminator(block));
}

/* ---- Carrying slots over stops --------------------------------------------------------------- */

struct block_list {
    LLVMBasicBlockRef block;
    struct block_list *next;
};

struct life {
    const struct slot *slot;
    struct map written, changed; /* each block's last value for it; the regions that have one */
    struct block_list *pending; /* blocks at whose start it is live, and that are still to follow */
    const uint64_t *offset;     /* in the gang's own memory, once it has a place */
};

static void mark_live(struct life *life, LLVMBasicBlockRef block)
{
    if (map_get(&life->written, block))
        return;
    struct block_list *item = allocate(1, sizeof *item);
    *item = (struct block_list){block, life->pending};
    life->pending = item;
}

static void note_store(const struct widener *w, struct life *life, LLVMValueRef store)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(store);
    map_put(&life->written, block, operand(store, 0));
    map_put(&life->changed, map_get(&w->region_by_block, block), life);
}

/* As where a phi takes a value that shares its slot. */
static bool changes_nothing(const struct life *life, LLVMValueRef store)
{
    LLVMValueRef load = LLVMIsALoadInst(operand(store, 0));
    LLVMBasicBlockRef block = LLVMGetInstructionParent(store);
    return load && operand(load, 0) == life->slot->space &&
           LLVMGetInstructionParent(load) == block && !map_get(&life->written, block);
}

/* Most loads follow a store in their own block. Left to mem2reg, they would take time as the square
 * of the function's size. */
static void find_uses(const struct widener *w, const struct map *lives)
{
    EACH_INSTRUCTION_OF (each, w->function) {
        struct life *life = is_access(each) ? map_get(lives, accessed_address(each)) : NULL;
        if (life && LLVMIsAStoreInst(each) && changes_nothing(life, each))
            LLVMInstructionEraseFromParent(each);
        else if (life && LLVMIsAStoreInst(each))
            note_store(w, life, each);
        else if (life && map_get(&life->written, each_block))
            replace(each, map_get(&life->written, each_block));
        else if (life)
            mark_live(life, each_block);
    }
}

/* The value that a slot must hold where a halt leads, or NULL. If all lanes are active there, the
 * masks of its dominators are full, other masks are empty, and no lane is recorded as gone. */
static LLVMValueRef known_at(struct widener *w, const struct halt *halt, const struct slot *slot)
{
    if (slot->instruction)
        return recompute(w, slot->instruction);
    if (!halt->whole)
        return NULL;
    if (slot->node)
        return dominates(slot->node, halt->to->node) ? all_lanes(w) : slot->initial;
    return halt->to->barrier ? slot->initial : NULL;
}

static LLVMValueRef place_of_slot(struct widener *w, struct life *life)
{
    LLVMValueRef space = life->slot->space;
    if (!life->offset) {
        uint64_t *offset = allocate(1, sizeof *offset);
        uint64_t bytes = size_of(LLVMGetAllocatedType(space));
        *offset = reserve_own(w, bytes, bytes % OWN_ALIGN ? LLVMGetAlignment(space) : OWN_ALIGN);
        life->offset = offset;
    }
    return own_memory(w, *life->offset);
}

/* A vector of i1 is stored as bits, which poison in one lane would spoil. */
static void save(struct widener *w, struct life *life)
{
    LLVMValueRef value = load_slot(life->slot->space);
    if (LLVMTypeOf(value) == wide_type(w, I1))
        value = BUILD(Freeze, value);
    LLVMSetAlignment(LLVMBuildStore(builder, value, place_of_slot(w, life)),
                     LLVMGetAlignment(life->slot->space));
}

/* A large kernel has more vectors than registers. Loaded at a region's start and stored at its end,
 * each would only be copied to the stack and back. What a loop carries from one pause to the next
 * is most likely hot. */
static bool stays_in_memory(const struct widener *w, const struct slot *slot)
{
    LLVMValueRef value = slot->instruction;
    if (!w->kernel->is_large || !value || !is_kept_as_vector(w, value) || LLVMTypeOf(value) == I1)
        return false;
    const struct node *node = node_of(w->shapes->cfg, value);
    return !LLVMIsAPHINode(value) || !is_header(node) ||
           waits_in_loop(w->shapes->cfg, node->loop) & WAITS_FOR_BLOCK;
}

static void move_to_memory(struct widener *w, struct life *life)
{
    LLVMValueRef space = life->slot->space;
    while (LLVMGetFirstUse(space)) {
        LLVMValueRef access = LLVMGetUser(LLVMGetFirstUse(space));
        if (LLVMIsAStoreInst(access) && operand(access, 0) == life->slot->initial) {
            LLVMInstructionEraseFromParent(access);
            continue;
        }
        LLVMPositionBuilderBefore(builder, access);
        LLVMSetOperand(access, LLVMIsAStoreInst(access) ? 1 : 0, place_of_slot(w, life));
        LLVMSetAlignment(access, LLVMGetAlignment(space));
    }
}

/* `halts` are all those that lead to one entry. */
static void carry_over(struct widener *w, struct life *life, const struct halt *halts)
{
    const struct slot *slot = life->slot;
    position_in(halts->to->entries[halts->whole]);
    LLVMValueRef known = known_at(w, halts, slot);
    if (known) {
        LLVMBuildStore(builder, known, slot->space);
        return;
    }
    LLVMValueRef value = BUILD(Load2, LLVMGetAllocatedType(slot->space), place_of_slot(w, life));
    LLVMSetAlignment(value, LLVMGetAlignment(slot->space));
    LLVMBuildStore(builder, value, slot->space);

    /* One that is about lanes may have been known at that region's entry, and so never stored. */
    for (const struct halt *halt = halts; halt; halt = halt->next_in) {
        position_in(halt->block);
        if (!slot->instruction || map_get(&life->changed, halt->from))
            save(w, life);
        mark_live(life, halt->block);
    }
}

static void follow(struct widener *w, struct life *life, struct map *visitors)
{
    while (life->pending) {
        LLVMBasicBlockRef block = life->pending->block;
        life->pending = life->pending->next;
        if (map_get(visitors, block) == life)
            continue;
        map_put(visitors, block, life);
        const struct halt *halts = halts_into(w, block);
        if (halts && stays_in_memory(w, life->slot)) {
            move_to_memory(w, life);
            return;
        }
        if (halts)
            carry_over(w, life, halts);
        EACH_USER (branch, LLVMBasicBlockAsValue(block))
            mark_live(life, LLVMGetInstructionParent(branch));
    }
}

void finish_slots(struct widener *w)
{
    struct map lives = {0}, visitors = {0};
    for (const struct slot *slot = w->slots; slot; slot = slot->next) {
        struct life *life = allocate(1, sizeof *life);
        life->slot = slot;
        map_put(&lives, slot->space, life);
    }
    find_uses(w, &lives);
    for (const struct slot *slot = w->slots; slot; slot = slot->next) {
        struct life *life = map_get(&lives, slot->space);
        while (!life->pending && LLVMGetFirstUse(slot->space))
            LLVMInstructionEraseFromParent(LLVMGetUser(LLVMGetFirstUse(slot->space)));
        for (const struct fresh_start *start = w->fresh_starts; start && life->pending;
             start = start->next) {
            position_in(start->block);
            if (slot->loop == start->loop)
                note_store(w, life, LLVMBuildStore(builder, slot->initial, slot->space));
        }
        if (w->regions->next)
            follow(w, life, &visitors);
    }
}
