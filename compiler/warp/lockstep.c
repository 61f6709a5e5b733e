/* lockstep.c: does the kernel mean the same when a gang's lanes run in lockstep?
 * Needs: shapes. Gives: why not, or NULL. Alters no IR.
 *
 * A GPU's threads can wait for each other at any place; lanes in lockstep cannot. There are two
 * ways to depend on that: a loop that polls memory, and warp operations at different places that
 * are meant to meet. Doubt about the first refuses the kernel. The second also depends on masks
 * that are known only at run time, so warp code checks it too (waits.c), and faults rather than go
 * wrong. */
#include "shape.h"

/* ---- Loops that wait ------------------------------------------------------------------------- */

struct loop_check {
    const struct cfg *cfg;
    const struct loop *loop;
    bool plain_loads_poll;
    struct map seen;
};

static bool defined_in(const struct loop_check *check, LLVMValueRef value)
{
    return LLVMIsAInstruction(value) && in_loop(node_of(check->cfg, value), check->loop);
}

static LLVMValueRef without_casts(LLVMValueRef value)
{
    while (LLVMIsACastInst(value) || LLVMIsAFreezeInst(value))
        value = operand(value, 0);
    return value;
}

/* What a phi of the loop's header is in the next iteration; NULL for any other value. */
static LLVMValueRef next_value(const struct loop_check *check, LLVMValueRef value)
{
    if (!LLVMIsAPHINode(value) || node_of(check->cfg, value) != check->loop->header)
        return NULL;
    return without_casts(incoming_from(value, check->loop->latch->phi_key));
}

static bool is_step(LLVMValueRef value)
{
    return opcode_of(value) == LLVMAdd || opcode_of(value) == LLVMSub;
}

/* A variable that moves on by a fixed step in every iteration, before or after that step. */
static bool is_counter(const struct loop_check *check, LLVMValueRef value)
{
    value = without_casts(value);
    LLVMValueRef phi = is_step(value) ? without_casts(operand(value, 0)) : value,
                 next = next_value(check, phi);
    return next && is_step(next) && without_casts(operand(next, 0)) == phi &&
           !defined_in(check, operand(next, 1));
}

static bool compares_counter(const struct loop_check *check, LLVMValueRef value)
{
    return LLVMIsAICmpInst(value) &&
           (is_counter(check, operand(value, 0)) || is_counter(check, operand(value, 1)));
}

static bool any_branch_reads_memory(struct loop_check *check);

/* Might `value` change when another thread writes? A bound that a counter runs up to is let off. */
static bool reads_memory(struct loop_check *check, LLVMValueRef value)
{
    if (!defined_in(check, value) || map_get(&check->seen, value))
        return false;
    map_put(&check->seen, value, value);

    if (builtin_of(value) == ATOMIC ||
        (LLVMIsALoadInst(value) && (check->plain_loads_poll || LLVMGetVolatile(value))))
        return true;
    if (compares_counter(check, value))
        return false;
    if (LLVMIsAPHINode(value) && !next_value(check, value) && any_branch_reads_memory(check))
        return true;
    for (unsigned i = 0; i < operand_count(value); i++)
        if (reads_memory(check, operand(value, i)))
            return true;
    return false;
}

static bool any_branch_reads_memory(struct loop_check *check)
{
    for (unsigned n = check->loop->header->number; n < check->loop->latch->number; n++)
        if (check->cfg->nodes[n]->condition && reads_memory(check, check->cfg->nodes[n]->condition))
            return true;
    return false;
}

/* A reason for a loop to end that no other thread can hold up, given that it stays in the loop
 * while `condition` equals `stays`. */
typedef bool ending_fn(const struct loop_check *check, LLVMValueRef condition, bool stays);

static bool counts(const struct loop_check *check, LLVMValueRef condition, bool stays)
{
    (void)stays;
    return compares_counter(check, condition);
}

/* When a compare-and-swap that expected the word's latest value fails, some other thread has made
 * progress, and this one is not waiting for it. */
static bool retries(const struct loop_check *check, LLVMValueRef condition, bool stays)
{
    if (!LLVMIsAICmpInst(condition) ||
        LLVMGetICmpPredicate(condition) != (stays ? LLVMIntNE : LLVMIntEQ))
        return false;
    for (unsigned side = 0; side < 2; side++) {
        LLVMValueRef swap = without_casts(operand(condition, side));
        LLVMValueRef expected = without_casts(operand(condition, 1 - side));
        if (builtin_of(swap) != ATOMIC || atomic_op_of(swap) != GPUSHIM__CAS ||
            without_casts(operand(swap, ATOMIC_EXPECTED)) != expected)
            continue;
        bool reloaded = LLVMIsALoadInst(expected) && defined_in(check, expected) &&
                        operand(expected, 0) == operand(swap, ATOMIC_WORD);
        if (reloaded || next_value(check, expected) == swap)
            return true;
    }
    return false;
}

/* Staying on `a && b` needs both, and so does staying on the failure of `a || b`. */
static bool implies(const struct loop_check *check, LLVMValueRef condition, bool stays,
                    ending_fn *ending)
{
    int64_t otherwise;
    bool is_select = LLVMIsASelectInst(condition) &&
                     is_constant(operand(condition, stays ? 2 : 1), &otherwise) &&
                     (otherwise == 0) == stays;
    if (!is_select && opcode_of(condition) != (stays ? LLVMAnd : LLVMOr))
        return ending(check, condition, stays);
    return implies(check, operand(condition, 0), stays, ending) ||
           implies(check, operand(condition, is_select && !stays ? 2 : 1), stays, ending);
}

static bool is_exit(const struct node *node, const struct loop *loop)
{
    return node->condition &&
           !(in_loop(node->successors[0], loop) && in_loop(node->successors[1], loop));
}

/* Does every iteration pass a test of this kind? */
static bool always_tests(const struct loop_check *check, ending_fn *ending)
{
    const struct loop *loop = check->loop;
    for (const struct node *node = loop->latch; node != loop->header->dominator;
         node = node->dominator)
        if (is_exit(node, loop) &&
            implies(check, node->condition, in_loop(node->successors[0], loop), ending))
            return true;
    return false;
}

/* The instruction by which a loop may be waiting for another thread, or NULL. */
static LLVMValueRef polling_in(const struct cfg *cfg, const struct loop *loop)
{
    struct loop_check check = {.cfg = cfg, .loop = loop};
    LLVMValueRef poll = NULL;
    for (unsigned n = loop->header->number; n < loop->latch->number; n++) {
        const struct node *node = cfg->nodes[n];
        if (node->waits & WAITS_FOR_BLOCK && dominates(node, loop->latch))
            return NULL; /* all threads go round together */
        EACH_INSTRUCTION (instruction, node->block) {
            enum builtin builtin = builtin_of(instruction);
            check.plain_loads_poll |= builtin == FENCE;
            if (!poll && (builtin == ATOMIC || builtin == FENCE ||
                          (LLVMIsALoadInst(instruction) && LLVMGetVolatile(instruction))))
                poll = instruction;
        }
    }
    if (!poll || always_tests(&check, retries))
        return NULL;

    /* A counted loop that breaks on plain data, and has an atomic besides, is a search. */
    check.plain_loads_poll |= !always_tests(&check, counts);
    for (unsigned n = loop->header->number; n < loop->latch->number; n++) {
        const struct node *node = cfg->nodes[n];
        if (is_exit(node, loop) &&
            (dominates(node, loop->latch) ? reads_memory(&check, node->condition)
                                          : any_branch_reads_memory(&check)))
            return poll;
    }
    return NULL;
}

/* ---- Warp operations that meet across a branch ----------------------------------------------- */

static bool names_all_lanes(LLVMValueRef call)
{
    int64_t mask;
    return is_constant(operand(call, WARP_MASK), &mask) && mask == -1;
}

/* A mask made from a ballot is taken to name just the lanes that come to that call together. */
static bool comes_from_ballot(LLVMValueRef mask)
{
    if (builtin_of(mask) == WARP_OP)
        return true;
    if (!LLVMIsABinaryOperator(mask) && !LLVMIsASelectInst(mask) && !LLVMIsAPHINode(mask))
        return false;
    for (unsigned i = 0; i < operand_count(mask); i++)
        if (builtin_of(operand(mask, i)) == WARP_OP)
            return true;
    return false;
}

static bool may_meet(LLVMValueRef a, LLVMValueRef b)
{
    LLVMValueRef mask_a = operand(a, WARP_MASK), mask_b = operand(b, WARP_MASK);
    if (warp_op_of(a) != warp_op_of(b) || comes_from_ballot(mask_a) || comes_from_ballot(mask_b))
        return false;
    return mask_a == mask_b || !LLVMIsAConstant(mask_a) || !LLVMIsAConstant(mask_b);
}

/* A call that could meet `call` for lanes that start at `node`, before they wait for all others. */
static LLVMValueRef partner_from(const struct node *node, LLVMValueRef call, bool *seen)
{
    if (seen[node->number] || !(node->waits_ahead & WAITS_FOR_WARP))
        return NULL;
    seen[node->number] = true;
    EACH_INSTRUCTION (instruction, node->waits ? node->block : NULL) {
        bool is_warp_op = builtin_of(instruction) == WARP_OP;
        if (is_warp_op && may_meet(call, instruction))
            return instruction;
        if (builtin_of(instruction) == BARRIER || (is_warp_op && names_all_lanes(instruction)))
            return NULL;
    }
    LLVMValueRef partner = NULL;
    for (unsigned s = 0; s < node->successor_count && !partner; s++)
        partner = partner_from(node->successors[s], call, seen);
    return partner;
}

struct meeting_check {
    const struct cfg *cfg;
    const struct node *branch;
    const struct node *other_side;
    bool *seen;
};

/* Look at the calls that one side's lanes run while the other side's lanes are held back. */
static const char *meeting_from(const struct meeting_check *check, const struct node *node)
{
    if (node == check->branch->post_dominator || check->seen[node->number] ||
        !(node->waits_ahead & WAITS_FOR_WARP))
        return NULL;
    check->seen[node->number] = true;

    /* Lanes that take the other side to a later node wait there for these. */
    if (node == check->other_side)
        return NULL;
    EACH_INSTRUCTION (call, node->waits & WAITS_FOR_WARP ? node->block : NULL) {
        if (builtin_of(call) != WARP_OP)
            continue;
        LLVMValueRef partner =
            partner_from(check->other_side, call, allocate(check->cfg->count, sizeof(bool)));
        if (partner)
            return format(
                "its warp operations at %s and %s may meet across the two sides of a branch",
                site_of(call), site_of(partner));
    }
    const char *reason = NULL;
    for (unsigned s = 0; s < node->successor_count && !reason; s++)
        reason = meeting_from(check, node->successors[s]);
    return reason;
}

const char *check_lockstep(const struct shapes *shapes)
{
    const struct cfg *cfg = shapes->cfg;
    for (unsigned n = 0; n < cfg->count; n++) {
        const struct node *node = cfg->nodes[n];
        LLVMValueRef poll = is_header(node) ? polling_in(cfg, node->loop) : NULL;
        if (poll)
            return format("its threads may wait for each other in the loop around %s",
                          site_of(poll));

        for (unsigned side = 0; side < 2 && shapes->nodes[n].divergent; side++) {
            struct meeting_check check = {cfg, node, node->successors[1 - side],
                                          allocate(cfg->count, sizeof(bool))};
            const char *reason = meeting_from(&check, node->successors[side]);
            if (reason)
                return reason;
        }
    }
    return NULL;
}
