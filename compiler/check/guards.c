/* guards.c: does a branch on an undefined condition make any difference this time?
 * In `if (value > 0 && i < n)` it makes none to a thread past the end, which is the one that has no
 * value. So the tests that follow the branch are made ahead of it, where that is safe, to see
 * whether both of its ways come to the same thing. Needs: taints. */
#include "undefined.h"

#include "compiler/ir/declarations.h"

enum { MOST_BLOCKS = 24, DEEPEST = 10 };

/* A later test may use a value that is not always defined, as `at` is not in
 * `if (d < best || at < 0) at = i`. No state can be written yet, so its source has a stand-in. */
struct stand_in {
    LLVMValueRef source, value;
};

struct guard {
    LLVMValueRef makes_no_difference; /* an i1 */
    struct stand_in *stand_ins;
    size_t stand_in_count;
};

struct search {
    LLVMValueRef branch;
    struct guard *guard;
    const struct cfg *cfg;
    unsigned blocks_left;
    LLVMValueRef unknown; /* the outcome, on the way in hand, that equals no other */
    struct edge {
        LLVMBasicBlockRef from, to;
    } ends[2 * MOST_BLOCKS + 2];
    unsigned end_count;
};

static struct map guards; /* by branch */

static bool is_at_hand(const struct search *search, LLVMValueRef value)
{
    return !LLVMIsAInstruction(value) ||
           dominates(node_of(search->cfg, value), node_of(search->cfg, search->branch));
}

/* The library cannot find the states of a local that only this code reaches. */
static bool can_be_loaded_ahead(LLVMValueRef load)
{
    return is_scalar(LLVMTypeOf(load)) && !(taint_of(load) && local_of(operand(load, 0)));
}

/* No division traps, since the module has been normalised. */
static bool is_arithmetic(LLVMValueRef value)
{
    return LLVMIsABinaryOperator(value) || LLVMIsAUnaryOperator(value) || LLVMIsACmpInst(value) ||
           LLVMIsACastInst(value) || LLVMIsASelectInst(value) || LLVMIsAGetElementPtrInst(value) ||
           (LLVMIsAFreezeInst(value) && !declared_name(value)) || op_has(value, PURE) ||
           (LLVMIsAIntrinsicInst(value) && is_pure_call(value));
}

static bool can_be_ahead(const struct search *search, LLVMValueRef value, unsigned depth)
{
    if (is_at_hand(search, value))
        return true;
    bool is_safe = LLVMIsALoadInst(value) ? can_be_loaded_ahead(value) : is_arithmetic(value);
    for (unsigned i = 0; is_safe && i < operand_count(value); i++)
        is_safe = depth > 0 && can_be_ahead(search, operand(value, i), depth - 1);
    return is_safe;
}

static LLVMValueRef stand_in_for(const struct search *search, LLVMValueRef value)
{
    struct stand_in its = {LLVMBuildFreeze(before(search->branch), i32(0), ""), value};
    *APPEND(search->guard->stand_ins, search->guard->stand_in_count) = its;
    return its.source;
}

/* The program may never make this load, so it must not fault or count as an access. The library is
 * asked only when the branch's condition is undefined. */
static LLVMValueRef peek(const struct search *search, LLVMValueRef address, LLVMTypeRef type,
                         LLVMValueRef *source)
{
    LLVMValueRef room = add_local(function_of(search->branch), sizeof(struct gpushim__peek));
    LLVMValueRef condition = stand_in_for(search, LLVMGetCondition(search->branch));
    LLVMBuilderRef builder = before(search->branch);
    LLVMValueRef is_unknown = at_offset(builder, room, offsetof(struct gpushim__peek, is_unknown));
    LLVMBuildStore(builder, i64(0), room);
    LLVMBuildStore(builder, i32(0), is_unknown);
    address = BUILD(Freeze, BUILD(PointerCast, address, POINTER));
    call_if(builder, BUILD(IsNotNull, condition), "gpushim__check_peek",
            ARGUMENTS(address, i64(size_of(type)), room));
    *source = either(builder, *source, BUILD(Load2, I32, is_unknown));
    return from_bits(builder, BUILD(Load2, I64, room), type);
}

/* One condition's values, computed ahead of the branch. */
struct preview {
    struct map values;
    LLVMValueRef source; /* other than 0 if one is not known, or comes from an undefined value */
};

static LLVMValueRef ahead(const struct search *search, LLVMValueRef value, struct preview *preview)
{
    LLVMValueRef early = map_get(&preview->values, value);
    if (early)
        return early;
    if (is_at_hand(search, value)) {
        early = value;
        if (taint_of(value)) {
            LLVMValueRef its_source = stand_in_for(search, value);
            preview->source = either(before(search->branch), preview->source, its_source);
        }
    } else if (LLVMIsALoadInst(value) &&
               !is_plainly_within(operand(value, 0), size_of(LLVMTypeOf(value)))) {
        LLVMValueRef address = ahead(search, operand(value, 0), preview);
        early = peek(search, address, LLVMTypeOf(value), &preview->source);
    } else {
        early = LLVMInstructionClone(value);
        for (unsigned i = 0; i < operand_count(value); i++)
            LLVMSetOperand(early, i, ahead(search, operand(value, i), preview));
        LLVMInsertIntoBuilder(before(search->branch), early);
    }
    map_put(&preview->values, value, early);
    return early;
}

static LLVMValueRef choose_ahead(const struct search *search, LLVMValueRef condition,
                                 LLVMValueRef first, LLVMValueRef second)
{
    if (first == second || LLVMIsAConstantInt(condition))
        return first == second || !LLVMIsNull(condition) ? first : second;
    bool is_known = can_be_ahead(search, condition, DEEPEST);
    struct preview preview = {.source = i32(0)};
    condition = is_known ? ahead(search, condition, &preview) : NULL;
    LLVMValueRef source = preview.source;
    LLVMBuilderRef builder = before(search->branch);
    LLVMValueRef chosen = is_known ? BUILD(Select, BUILD(Freeze, condition), first, second) : NULL;
    if (is_known && LLVMIsAConstant(source))
        return chosen;
    LLVMValueRef regardless =
        BUILD(Select, BUILD(ICmp, LLVMIntEQ, first, second), first, search->unknown);
    return is_known ? BUILD(Select, BUILD(IsNull, source), chosen, regardless) : regardless;
}

/* The phi, if the block has only one and that is of a condition, as for `a && b`; else NULL. */
static LLVMValueRef merged_condition(LLVMBasicBlockRef block)
{
    LLVMValueRef phi = LLVMIsAPHINode(LLVMGetFirstInstruction(block));
    return phi && LLVMTypeOf(phi) == I1 && !LLVMIsAPHINode(LLVMGetNextInstruction(phi)) ? phi
                                                                                        : NULL;
}

static bool bring_the_same(struct edge a, struct edge b)
{
    EACH_INSTRUCTION (phi, a.to == b.to ? a.to : NULL)
        if (LLVMIsAPHINode(phi) && incoming_from(phi, a.from) != incoming_from(phi, b.from))
            return false;
    return a.to == b.to;
}

/* A number for the block that an edge leads to, with what its phis then get. */
static LLVMValueRef outcome_at(struct search *search, struct edge edge)
{
    LLVMValueRef phi = merged_condition(edge.to);
    unsigned i = 0;
    while (i < search->end_count &&
           !(phi ? search->ends[i].to == edge.to : bring_the_same(search->ends[i], edge)))
        i++;
    if (i == search->end_count)
        search->ends[search->end_count++] = edge;
    return phi ? choose_ahead(search, incoming_from(phi, edge.from), i32(2 * i + 1), i32(2 * i))
               : i32(2 * i);
}

static bool only_computes(LLVMBasicBlockRef block)
{
    EACH_INSTRUCTION (each, block)
        if (LLVMIsAPHINode(each) || LLVMIsAStoreInst(each) || LLVMIsAAtomicRMWInst(each) ||
            (LLVMIsACallInst(each) && !is_pure_call(each)))
            return false;
    return LLVMIsABranchInst(LLVMGetBasicBlockTerminator(block));
}

static LLVMValueRef outcome_of(struct search *search, LLVMValueRef jump, unsigned way)
{
    struct edge edge = {LLVMGetInstructionParent(jump), LLVMGetSuccessor(jump, way)};
    const struct node *join = node_of(search->cfg, search->branch)->post_dominator;
    if (search->blocks_left == 0 || (join && edge.to == join->block) || !only_computes(edge.to))
        return outcome_at(search, edge);
    search->blocks_left--;
    LLVMValueRef next = LLVMGetBasicBlockTerminator(edge.to), first = outcome_of(search, next, 0);
    return LLVMIsConditional(next)
               ? choose_ahead(search, LLVMGetCondition(next), first, outcome_of(search, next, 1))
               : first;
}

void find_guards(LLVMValueRef branch)
{
    struct search search = {
        .branch = branch, .guard = allocate(1, sizeof(struct guard)), .cfg = cfg_around(branch)};
    if (!node_of(search.cfg, branch)) /* it cannot be reached */
        return;
    LLVMValueRef outcomes[2];
    for (unsigned way = 0; way < 2; way++) {
        search.blocks_left = MOST_BLOCKS / 2;
        search.unknown = i32(UINT32_MAX - way);
        outcomes[way] = outcome_of(&search, branch, way);
    }
    LLVMValueRef same = LLVMBuildICmp(before(branch), LLVMIntEQ, outcomes[0], outcomes[1], "");
    search.guard->makes_no_difference = same;
    map_put(&guards, branch, LLVMIsNull(same) ? NULL : search.guard);
}

LLVMValueRef source_of_condition(LLVMValueRef branch)
{
    LLVMValueRef source = source_of(LLVMGetCondition(branch), 0);
    const struct guard *guard = map_get(&guards, branch);
    if (!guard)
        return source;
    EACH_OF (struct stand_in, each, guard->stand_ins, guard->stand_in_count)
        LLVMSetOperand(each->source, 0, source_of(each->value, 0));
    return LLVMBuildSelect(before(branch), guard->makes_no_difference, i32(0), source, "");
}
