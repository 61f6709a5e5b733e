/* sharing.c: keep a loop's phi and its next value in one slot, by copy coalescing.
 * Needs: every region written, and slots not yet finished. Gives: the same, with fewer slots.
 *
 * A sum in a loop with barriers is live at one as a phi, and at the next as that phi's next value.
 * In two slots it takes twice the room in the cache, and is copied in every iteration.
 *
 * Two slots interfere if one gets a new value while the other is live (after Chaitin, "Register
 * Allocation and Spilling via Graph Coloring", 1982). That is asked of the loads and stores that
 * have been written, and not of the old function: an emitter may read an operand again, or long
 * after its instruction. So no emitter need know of this pass. */
#include "widen.h"

/* A load or a store of either slot of a pair. */
struct touch {
    LLVMValueRef access;
    bool changes;          /* it stores something that the merged slot would not hold already */
    struct touch *earlier; /* in its block */
};

struct pair {
    const struct slot *phi, *next;
    struct map last_touches; /* by block */
    struct touch **loads;
    size_t load_count;
};

/* ---- Accesses -------------------------------------------------------------------------------- */

/* Is each lane of `value` loaded from one of the pair, with no change between that and `last`? */
static bool is_copy(LLVMValueRef value, const struct touch *last)
{
    for (const struct touch *each = last; each && !each->changes; each = each->earlier)
        if (each->access == value)
            return true;
    return false;
}

/* Or a blend of two such, as where some lanes take an edge on which the value stays as it was. */
static bool is_unchanged(LLVMValueRef value, const struct touch *last)
{
    return LLVMIsASelectInst(value)
               ? is_copy(operand(value, 1), last) && is_copy(operand(value, 2), last)
               : is_copy(value, last);
}

static void find_touches(const struct widener *w, const struct map *pairs)
{
    EACH_INSTRUCTION_OF (each, w->function) {
        struct pair *pair = is_access(each) ? map_get(pairs, accessed_address(each)) : NULL;
        if (!pair)
            continue;
        struct touch *last = map_get(&pair->last_touches, each_block),
                     *touch = allocate(1, sizeof *touch);
        *touch = (struct touch){
            each, LLVMIsAStoreInst(each) && !is_unchanged(operand(each, 0), last), last};
        map_put(&pair->last_touches, each_block, touch);
        if (LLVMIsALoadInst(each))
            *APPEND(pair->loads, pair->load_count) = touch;
    }
}

/* ---- Interference ---------------------------------------------------------------------------- */

/* Follows one slot of a pair backwards, from its loads to its stores. */
struct liveness {
    const struct widener *w;
    const struct map *starts; /* each struct fresh_start, by its block */
    const struct pair *pair;
    const struct slot *slot;
    struct map seen;
    LLVMBasicBlockRef *pending; /* blocks at whose end it is live */
    size_t pending_count;
};

static void mark_live_out(struct liveness *live, LLVMBasicBlockRef block)
{
    if (!map_get(&live->seen, block))
        *APPEND(live->pending, live->pending_count) = block;
    map_put(&live->seen, block, block);
}

/* The slot is live after `last`, in `block`. Returns false if sharing would overwrite it there. The
 * merged slot will start afresh where the phi's does. */
static bool survives(struct liveness *live, LLVMBasicBlockRef block, const struct touch *last)
{
    for (const struct touch *each = last; each; each = each->earlier) {
        if (accessed_address(each->access) == live->slot->space)
            return true; /* a store defines it, and a load has a search of its own */
        if (each->changes)
            return false;
    }
    const struct fresh_start *start = map_get(live->starts, block);
    if (start && (start->loop == live->slot->loop || start->loop == live->pair->phi->loop))
        return start->loop == live->slot->loop;

    for (const struct halt *halt = halts_into(live->w, block); halt; halt = halt->next_in)
        mark_live_out(live, halt->block);
    EACH_USER (branch, LLVMBasicBlockAsValue(block))
        mark_live_out(live, LLVMGetInstructionParent(branch));
    return true;
}

static bool always_survives(const struct widener *w, const struct map *starts,
                            const struct pair *pair, const struct slot *slot)
{
    struct liveness live = {w, starts, pair, .slot = slot};
    EACH_OF (struct touch *, load, pair->loads, pair->load_count)
        if (accessed_address((*load)->access) == slot->space &&
            !survives(&live, LLVMGetInstructionParent((*load)->access), (*load)->earlier))
            return false;
    for (size_t i = 0; i < live.pending_count; i++)
        if (!survives(&live, live.pending[i], map_get(&pair->last_touches, live.pending[i])))
            return false;
    return true;
}

/* ---- The pass -------------------------------------------------------------------------------- */

/* Such a slot starts as poison, so it may as well start as the other's value. */
static bool is_vector_slot(const struct slot *slot)
{
    return slot && is_kind(slot->initial, LLVMVectorTypeKind) && LLVMIsPoison(slot->initial);
}

/* Maps both spaces of each pair that would gain from sharing to that pair. No slot is in two. */
static struct map find_pairs(const struct widener *w)
{
    const struct cfg *cfg = w->shapes->cfg;
    struct map slots = {0}, pairs = {0};
    for (struct slot *slot = w->slots; slot; slot = slot->next)
        if (slot->instruction)
            map_put(&slots, slot->instruction, slot);

    EACH_NODE (node, cfg) {
        if (!is_header(node) || !(waits_in_loop(cfg, node->loop) & WAITS_FOR_BLOCK))
            continue;
        EACH_INSTRUCTION (value, node->block) {
            if (!LLVMIsAPHINode(value))
                break;
            const struct slot *phi = map_get(&slots, value),
                              *next = map_get(&slots, next_value(cfg, node->loop, value));
            if (!is_vector_slot(phi) || !is_vector_slot(next) || next->loop != node->loop ||
                map_get(&pairs, phi->space) || map_get(&pairs, next->space))
                continue;
            struct pair *pair = allocate(1, sizeof *pair);
            *pair = (struct pair){.phi = phi, .next = next};
            map_put(&pairs, phi->space, pair);
            map_put(&pairs, next->space, pair);
        }
    }
    return pairs;
}

void share_slots(struct widener *w)
{
    struct map pairs = find_pairs(w);
    if (pairs.count == 0)
        return;
    find_touches(w, &pairs);
    struct map starts = {0};
    for (struct fresh_start *start = w->fresh_starts; start; start = start->next)
        map_put(&starts, start->block, start);

    for (struct slot **link = &w->slots, *slot; (slot = *link);) {
        const struct pair *pair = map_get(&pairs, slot->space);
        if (pair && slot == pair->next && always_survives(w, &starts, pair, pair->phi) &&
            always_survives(w, &starts, pair, pair->next)) {
            replace(slot->space, pair->phi->space);
            *link = slot->next;
        } else {
            link = &slot->next;
        }
    }
}
