/* plain_loops.c: prefetches for gangs of one lane.
 *
 * A wide gang has all of its lanes' cache misses in flight at once. A plain loop has only as many
 * as the CPU can see ahead, which a mispredicted branch cuts to one. So at a load whose address
 * follows the thread's index, it fetches what later threads will need. None of this bears on
 * results. */
#include "widen.h"

/* ---- The slot that a later thread's key leads to --------------------------------------------- */

struct lookahead {
    struct widener *w;
    LLVMValueRef key, later_key; /* a load of the old function; a value of the new one */
    unsigned steps;
    bool uses_key;
};

static bool is_known_at_key(const struct lookahead *ahead, LLVMValueRef value)
{
    if (!LLVMIsAInstruction(value) || is_index(ahead->w->shapes, value))
        return true;
    const struct cfg *cfg = ahead->w->shapes->cfg;
    const struct node *node = node_of(cfg, value), *place = node_of(cfg, ahead->key);
    if (node != place)
        return dominates(node, place);
    while (value && value != ahead->key)
        value = LLVMGetNextInstruction(value);
    return value;
}

/* For a loop's phi that is its first value, so a probe's first slot is the one that is fetched. */
static LLVMValueRef first_incoming(const struct cfg *cfg, LLVMValueRef phi)
{
    const struct node_list *ways = &node_of(cfg, phi)->predecessors;
    const struct node *first = ways->nodes[0];
    for (unsigned i = 1; i < ways->count; i++)
        first = ways->nodes[i]->number < first->number ? ways->nodes[i] : first;
    return incoming_from(phi, first->phi_key);
}

static bool is_rotation(LLVMValueRef value)
{
    return calls(value, "llvm.fsh");
}

/* Can it be worked out from the key, in a few steps that cannot trap? */
static bool follows(struct lookahead *ahead, LLVMValueRef value)
{
    enum { MOST_STEPS = 100 };
    ahead->uses_key |= value == ahead->key;
    if (is_known_at_key(ahead, value))
        return true;
    if (++ahead->steps > MOST_STEPS)
        return false;
    if (LLVMIsAPHINode(value))
        return follows(ahead, first_incoming(ahead->w->shapes->cfg, value));
    bool can = is_harmless(value) || is_division(value) || is_rotation(value) ||
               LLVMIsASelectInst(value) || LLVMIsAFreezeInst(value);
    for (unsigned i = 0; i < operand_count(value) && can; i++)
        can = follows(ahead, operand(value, i));
    return can;
}

/* What follows from that, for the later key. A signed division is right if its operands are not
 * negative, which will do. */
static LLVMValueRef for_later_key(const struct lookahead *ahead, LLVMValueRef value)
{
    if (is_known_at_key(ahead, value))
        return value == ahead->key ? ahead->later_key : scalar_of(ahead->w, value);
    if (LLVMIsAPHINode(value))
        return for_later_key(ahead, first_incoming(ahead->w->shapes->cfg, value));
    LLVMValueRef *operands = operands_of(value);
    for (unsigned i = 0; i < operand_count(value); i++)
        operands[i] = for_later_key(ahead, operands[i]);
    if (is_rotation(value))
        return repeat(ahead->w, value, operands);
    if (!needs_slow_division(value))
        return build_operation(builder, value, operands);
    bool is_quotient = opcode_of(value) == LLVMUDiv || opcode_of(value) == LLVMSDiv;
    LLVMValueRef one = LLVMConstInt(LLVMTypeOf(value), 1, false);
    return BUILD(BinOp, is_quotient ? LLVMUDiv : LLVMURem, operands[0],
                 INTRINSIC("llvm.umax", BUILD(Freeze, operands[1]), one));
}

/* It stays on the page of this thread's key, so it cannot fault. */
static LLVMValueRef load_later_key(struct widener *w, LLVMValueRef key)
{
    enum { THREADS_AHEAD = 16 };
    LLVMValueRef address = scalar_of(w, accessed_address(key));
    LLVMValueRef place = BUILD(And, BUILD(PtrToInt, address, I64), i64(SMALLEST_PAGE - 1));
    uint64_t size = size_of(LLVMTypeOf(key)), distance = THREADS_AHEAD * size;
    LLVMValueRef fits = BUILD(ICmp, LLVMIntULE, place, i64(SMALLEST_PAGE - distance - size));
    LLVMValueRef later = offset_by(address, BUILD(Select, fits, i64(distance), i64(0)));
    return BUILD(Freeze, load_unaligned(builder, LLVMTypeOf(key), later));
}

/* A kernel with barriers is taken to work on its block's own data, which is in the cache. */
static void prefetch_slots(struct widener *w, LLVMValueRef key)
{
    enum { MOST_SLOTS = 3 };
    const struct cfg *cfg = w->shapes->cfg;
    if (!LLVMIsALoadInst(key) || LLVMGetVolatile(key) || has_barrier(cfg))
        return;
    LLVMValueRef later_key = NULL;
    unsigned slots = 0;
    EACH_INSTRUCTION_AMONG (each, cfg) {
        struct lookahead ahead = {w, .key = key};
        LLVMValueRef word = IS_OP(each, atomic) ? operand(each, ATOMIC_WORD) : NULL;
        if (!word || slots == MOST_SLOTS || !dominates(node_of(cfg, key), node_of(cfg, each)) ||
            !follows(&ahead, word) || !ahead.uses_key)
            continue;
        ahead.later_key = later_key = later_key ? later_key : load_later_key(w, key);
        prefetch(for_later_key(&ahead, word), FIRST_LEVEL);
        slots++;
    }
}

/* ---- The accesses that follow the thread's index --------------------------------------------- */

/* In a loop, each thread walks down a column, which is too many streams for the CPU's prefetcher.
 */
void prefetch_for_later_threads(struct widener *w, LLVMValueRef access)
{
    const struct cfg *cfg = w->shapes->cfg;
    LLVMValueRef pointer = accessed_address(access);
    if (memory_of(pointer) != GLOBAL_MEMORY || w->plan->compact)
        return;
    struct variant wide = {GPUSHIM__WARP_SIZE, GPUSHIM__WHOLE_ROWS};
    struct shape shape = shape_of(find_shapes(cfg, wide), pointer);
    if (shape.form == VARYING || shape.stride != (int64_t)size_of(accessed_type(access)))
        return;
    if (node_of(cfg, access)->loop)
        prefetch(offset_by(scalar_of(w, pointer), i64(2 * CACHE_LINE)), FIRST_LEVEL);
    prefetch_slots(w, access);
}
