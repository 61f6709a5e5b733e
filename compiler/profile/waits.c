/* waits.c: the loops whose iterations say more of the emulator than of a GPU. Those are spins, and
 * the loops of compare-and-swap that stand for one of a GPU's atomics.
 * Needs: a cfg. Gives: the nodes of which nothing is counted, or only each access's first try.
 *
 * A spin is a way round a loop that may wait, on which a thread only polls fixed addresses. A wrong
 * "spin" loses counts, so what is not understood is work. */
#include "passes.h"

/* ---- Atomics --------------------------------------------------------------------------------- */

bool starts_emulated_atomic(LLVMValueRef value)
{
    return is_atomic_of(value, GPUSHIM__LOAD) && marks_of(value) & MARK_EMULATES;
}

bool emulates_atomic(const struct loop *loop)
{
    EACH_INSTRUCTION (phi, loop ? loop->header->block : NULL)
        for (unsigned i = 0; LLVMIsAPHINode(phi) && i < operand_count(phi); i++)
            if (starts_emulated_atomic(operand(phi, i)))
                return true;
    return false;
}

/* ---- Spins ----------------------------------------------------------------------------------- */

struct search {
    const struct cfg *cfg;
    const struct loop *loop;
    struct map seen[2];
};

static bool reads_memory(LLVMValueRef value)
{
    return LLVMIsALoadInst(value) || op_has(value, POLLS);
}

/* Is the value computed from `phi`, by more than choosing among values? */
static bool advances(struct search *search, LLVMValueRef value, LLVMValueRef phi, bool has_changed)
{
    if (value == phi)
        return has_changed;
    if (!is_in_loop(search->cfg, search->loop, value) || reads_memory(value) ||
        map_get(&search->seen[has_changed], value))
        return false;
    map_put(&search->seen[has_changed], value, value);
    has_changed |= !LLVMIsAPHINode(value) && !LLVMIsASelectInst(value) && !LLVMIsACastInst(value) &&
                   LLVMTypeOf(value) != I1;
    for (unsigned i = 0; i < operand_count(value); i++)
        if (advances(search, operand(value, i), phi, has_changed))
            return true;
    return false;
}

static bool depends_on_counter(struct search *search, LLVMValueRef value)
{
    if (!is_in_loop(search->cfg, search->loop, value) || reads_memory(value) ||
        map_get(search->seen, value))
        return false;
    map_put(search->seen, value, value);
    struct search cycle = {search->cfg, search->loop, .seen = {{0}}};
    for (unsigned i = 0; i < operand_count(value); i++)
        if ((LLVMIsAPHINode(value) && advances(&cycle, operand(value, i), value, false)) ||
            depends_on_counter(search, operand(value, i)))
            return true;
    return false;
}

/* Doing it twice is the same as doing it once. */
static bool is_idempotent(LLVMValueRef atomic)
{
    bool adds = is_atomic_of(atomic, GPUSHIM__ADD) || is_atomic_of(atomic, GPUSHIM__SUB) ||
                is_atomic_of(atomic, GPUSHIM__XOR);
    return adds ? LLVMIsNull(operand(atomic, ATOMIC_VALUE))
                : !is_atomic_of(atomic, GPUSHIM__INC) && !is_atomic_of(atomic, GPUSHIM__DEC);
}

static bool is_work(const struct search *search, LLVMValueRef each)
{
    if (LLVMIsALoadInst(each) || IS_OP(each, atomic))
        return is_in_loop(search->cfg, search->loop, operand(each, ATOMIC_WORD)) ||
               (IS_OP(each, atomic) && !is_idempotent(each));
    if (LLVMIsACallInst(each))
        return op_of(each) ? op_has(each, BLOCK_BARRIER) || IS_OP(each, spread_rows)
                           : !is_pure_call(each) && !is_hint(each);
    return LLVMIsAStoreInst(each) || is_any_atomic(each);
}

static bool only_polls(struct search *search, const struct node *node)
{
    EACH_INSTRUCTION (each, node->block)
        if (is_work(search, each))
            return false;
    struct search fresh = {search->cfg, search->loop, .seen = {{0}}};
    return !node->condition || !depends_on_counter(&fresh, node->condition);
}

static void find_spin(const struct cfg *cfg, const struct loop *loop, const struct loop **spins)
{
    struct search search = {cfg, loop, .seen = {{0}}};
    bool *goes_round = allocate(cfg->count, sizeof(bool)),
         *is_reached = allocate(cfg->count, sizeof(bool));
    goes_round[loop->latch->number] = true;
    for (unsigned n = loop->latch->number; n-- > loop->header->number;) {
        const struct node_list *onward = &cfg->nodes[n]->onward;
        for (unsigned i = 0; i < onward->count; i++)
            goes_round[n] |= goes_round[onward->nodes[i]->number];
        goes_round[n] = goes_round[n] && only_polls(&search, cfg->nodes[n]);
    }
    is_reached[loop->header->number] = true;
    EACH_NODE_IN (node, cfg, loop) {
        if (!is_reached[node->number] || !goes_round[node->number])
            continue;
        spins[node->number] = spins[node->number] ? spins[node->number] : loop;
        for (unsigned i = 0; i < node->onward.count; i++)
            is_reached[node->onward.nodes[i]->number] = true;
    }
}

const struct loop **find_spins(const struct cfg *cfg)
{
    const struct loop **spins = allocate(cfg->count, sizeof(const struct loop *));
    EACH_NODE (node, cfg)
        if (is_header(node) && poll_in(cfg, node->loop))
            find_spin(cfg, node->loop, spins);
    return spins;
}

/* A local says whether the thread has tried since it came to the loop, or last did any work. */
void observe_first_try(const struct cfg *cfg, const struct loop **spins, LLVMValueRef observation)
{
    const struct loop *loop = spins[node_of(cfg, observation)->number];
    LLVMValueRef has_tried = LLVMBuildAlloca(at_start_of(function_of(observation)), I1, "");
    for (unsigned n = loop->header->number - 1; n < loop->latch->number; n++)
        if (cfg->nodes[n]->block && spins[n] != loop)
            LLVMBuildStore(before(LLVMGetBasicBlockTerminator(cfg->nodes[n]->block)),
                           LLVMConstNull(I1), has_tried);
    LLVMBuilderRef builder = before(observation);
    LLVMSetOperand(observation, 1,
                   BUILD(Select, BUILD(Load2, I1, has_tried), LLVMConstNull(POINTER),
                         operand(observation, 1)));
    LLVMBuildStore(builder, LLVMConstAllOnes(I1), has_tried);
    add_marks(observation, MARK_IN_LOCKSTEP); /* so that a later try is not even written down */
}
