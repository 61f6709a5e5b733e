/* spins.c: let the library see whether a thread that goes round a loop is getting anywhere.
 * Needs: loops found, locals promoted, and nothing handed over yet. Gives: at the head of each loop
 * that may be a wait, a call with a hash of its state and of what it has read.
 *
 * Only what steers the loop goes into those: what decides whether it ends, what it writes, and what
 * it tells other threads. So a count of tries that only sets a pause is no part of them. To say
 * wrongly that a thread is no further would be a false alarm, so a call or a copy that cannot be
 * followed counts as news each time. A loop that a counter steers never repeats, and is left alone.
 */
#include "passes.h"

struct slice {
    const struct cycle *loop;
    struct map steering; /* instructions whose values matter, and branches whose choices do */
    struct map needed;   /* blocks that it matters whether a thread comes to */
    bool may_be_a_wait;
};

#define EACH_BLOCK_IN(block, loop)                                                                 \
    EACH_BLOCK (block, LLVMGetBasicBlockParent((loop)->head))                                      \
        if (map_get(&(loop)->blocks, block))
#define EACH_INSTRUCTION_IN(each, loop)                                                            \
    EACH_BLOCK_IN (each##_block, loop)                                                             \
        EACH_INSTRUCTION (each, each##_block)

/* ---- Kinds of instruction -------------------------------------------------------------------- */

/* What `sum` adds a fixed step to, or NULL. */
static LLVMValueRef stepped_from(const struct cycle *loop, LLVMValueRef sum)
{
    LLVMOpcode opcode = opcode_of(sum);
    bool adds = opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMGetElementPtr;
    return adds && operand_count(sum) == 2 && !is_in_loop(loop, operand(sum, 1)) ? operand(sum, 0)
                                                                                 : NULL;
}

static bool is_state(const struct cycle *loop, LLVMValueRef value)
{
    return LLVMIsAPHINode(value) && LLVMGetInstructionParent(value) == loop->head;
}

/* Is it an `i` of `for (...; ...; i += step)`? */
static bool is_counter(const struct cycle *loop, LLVMValueRef value)
{
    bool counts = is_state(loop, value);
    for (unsigned i = 0; counts && i < LLVMCountIncoming(value); i++)
        counts = !map_get(&loop->blocks, LLVMGetIncomingBlock(value, i)) ||
                 stepped_from(loop, LLVMGetIncomingValue(value, i)) == value;
    return counts;
}

/* Such a store keeps a count in memory. Whoever reads that will see it move, so it need not be
 * followed here. */
static bool is_tally(const struct cycle *loop, LLVMValueRef store)
{
    LLVMValueRef value = operand(store, 0);
    while (LLVMIsACastInst(value))
        value = operand(value, 0);
    LLVMValueRef old = stepped_from(loop, value);
    return is_counter(loop, old ? old : value) ||
           (LLVMIsALoadInst(old) && operand(old, 0) == operand(store, 1));
}

static bool is_update(LLVMValueRef instruction)
{
    return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction) ||
           builtin_of(instruction) == ATOMIC;
}

static bool has_effect(LLVMValueRef instruction)
{
    enum builtin builtin = builtin_of(instruction);
    return LLVMIsAStoreInst(instruction) || LLVMIsAMemIntrinsic(instruction) ||
           is_update(instruction) || builtin == WARP_OP || builtin == BARRIER;
}

/* Does its value come from memory, another thread or a clock? */
static bool is_read(LLVMValueRef instruction)
{
    return LLVMIsALoadInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
           LLVMIsAExtractValueInst(instruction) || calls_users_code(instruction) ||
           (LLVMIsACallInst(instruction) && !is_pure_call(instruction));
}

static bool is_to_local(LLVMValueRef access)
{
    LLVMValueRef object = object_of(operand(access, 0));
    return object && is_local(object);
}

static bool is_opaque(LLVMValueRef instruction)
{
    return calls_users_code(instruction) || (is_copy(instruction) && !is_to_local(instruction));
}

/* ---- What steers a loop ---------------------------------------------------------------------- */

static void need(struct slice *slice, LLVMBasicBlockRef block)
{
    map_put(&slice->needed, block, block);
}

static void steers(struct slice *slice, LLVMValueRef value)
{
    const struct cycle *loop = slice->loop;
    if (!slice->may_be_a_wait || !is_in_loop(loop, value) || map_get(&slice->steering, value))
        return;
    map_put(&slice->steering, value, value);
    need(slice, LLVMGetInstructionParent(value));

    bool fits = is_scalar(LLVMTypeOf(value)) || LLVMTypeOf(value) == LLVMInt1Type();
    if (is_counter(loop, value) || (!fits && (is_state(loop, value) || is_read(value))))
        slice->may_be_a_wait = false;
    for (unsigned i = 0; i < operand_count(value); i++) {
        steers(slice, operand(value, i));
        if (LLVMIsAPHINode(value))
            need(slice, LLVMGetIncomingBlock(value, i));
    }
}

/* Returns false if the paths from `block` come first to more than one that is needed or outside. */
static bool leads_to_one(const struct slice *slice, LLVMBasicBlockRef block, LLVMBasicBlockRef *one,
                         struct map *seen)
{
    LLVMValueRef jump = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(jump); i++) {
        LLVMBasicBlockRef next = LLVMGetSuccessor(jump, i);
        if (map_get(&slice->needed, next) || !map_get(&slice->loop->blocks, next)) {
            if (*one && *one != next)
                return false;
            *one = next;
        } else if (!map_get(seen, next)) {
            map_put(seen, next, next);
            if (!leads_to_one(slice, next, one, seen))
                return false;
        }
    }
    return true;
}

/* Later branches go first, since earlier ones that only lead to them do not matter. */
static void add_branches(struct slice *slice)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(slice->loop->head);
    for (size_t known = SIZE_MAX; slice->may_be_a_wait && known != slice->steering.count;) {
        known = slice->steering.count;
        for (LLVMBasicBlockRef block = LLVMGetLastBasicBlock(function); block;
             block = LLVMGetPreviousBasicBlock(block)) {
            LLVMValueRef jump = LLVMGetBasicBlockTerminator(block);
            if (slice->may_be_a_wait && is_in_loop(slice->loop, jump) &&
                LLVMGetNumSuccessors(jump) > 1 && !map_get(&slice->steering, jump) &&
                !leads_to_one(slice, block, &(LLVMBasicBlockRef){NULL}, &(struct map){0}))
                steers(slice, jump);
        }
    }
}

static void add_effects(struct slice *slice)
{
    EACH_INSTRUCTION_IN (each, slice->loop) {
        if (has_effect(each) || is_opaque(each))
            need(slice, LLVMGetInstructionParent(each));
        if (!has_effect(each) || is_opaque(each))
            continue;
        for (unsigned i = LLVMIsAStoreInst(each) && is_tally(slice->loop, each);
             i < operand_count(each); i++)
            steers(slice, operand(each, i));
    }
}

/* The first read of what others may write, or else the loop's head. */
static LLVMValueRef place_to_blame(const struct slice *slice)
{
    EACH_INSTRUCTION_IN (each, slice->loop)
        if (map_get(&slice->steering, each) && (LLVMIsALoadInst(each) || is_update(each)) &&
            !is_to_local(each))
            return each;
    return LLVMGetBasicBlockTerminator(slice->loop->head);
}

/* ---- Polls, for the check of races ----------------------------------------------------------- */

/* May it differ from one turn to the next? */
static bool changes(const struct cycle *loop, LLVMValueRef value, struct map *seen)
{
    if (!is_in_loop(loop, value) || map_get(seen, value))
        return false;
    map_put(seen, value, value);
    bool changed = LLVMIsAPHINode(value) || (LLVMIsALoadInst(value) && LLVMGetVolatile(value));
    for (unsigned i = 0; !changed && i < operand_count(value); i++)
        changed = changes(loop, operand(value, i), seen);
    return changed;
}

static void mark_polls(const struct cycle *loop, LLVMValueRef value, struct map *seen)
{
    if (!is_in_loop(loop, value) || map_get(seen, value))
        return;
    map_put(seen, value, value);
    if (LLVMIsALoadInst(value) && LLVMGetVolatile(value) &&
        !changes(loop, operand(value, 0), &(struct map){0}))
        add_marks(value, MARK_POLL);
    for (unsigned i = 0; !LLVMIsALoadInst(value) && i < operand_count(value); i++)
        mark_polls(loop, operand(value, i), seen);
}

/* In a wait, any branch may be the one that leads to the end. */
static void find_polls(const struct slice *slice)
{
    struct map seen = {0};
    EACH_BLOCK_IN (block, slice->loop) {
        LLVMValueRef jump = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(jump); i++)
            if (slice->may_be_a_wait || !map_get(&slice->loop->blocks, LLVMGetSuccessor(jump, i)))
                mark_polls(slice->loop, jump, &seen);
    }
}

/* ---- The call -------------------------------------------------------------------------------- */

static LLVMValueRef mixed(LLVMBuilderRef builder, LLVMValueRef hash, LLVMValueRef bits)
{
    hash = LLVMBuildMul(builder, LLVMBuildAdd(builder, hash, bits, ""),
                        i64(UINT64_C(0x9e3779b97f4a7c15)), "");
    return LLVMBuildXor(builder, hash, LLVMBuildLShr(builder, hash, i64(29), ""), "");
}

static LLVMValueRef write_mixing(LLVMBuilderRef builder, LLVMValueRef *params)
{
    LLVMValueRef hash = LLVMBuildLoad2(builder, LLVMInt64Type(), params[0], "");
    LLVMBuildStore(builder, mixed(builder, hash, params[1]), params[0]);
    return NULL;
}

static LLVMValueRef write_news(LLVMBuilderRef builder, LLVMValueRef *params)
{
    LLVMValueRef count = add_record(LLVMGetGlobalParent(function_at(builder)), "news", i64(0));
    LLVMValueRef next =
        LLVMBuildAdd(builder, LLVMBuildLoad2(builder, LLVMInt64Type(), count, ""), i64(1), "");
    LLVMBuildStore(builder, next, count);
    return write_mixing(builder, (LLVMValueRef[]){params[0], next});
}

static void watch(const struct slice *slice, LLVMValueRef blamed)
{
    const struct cycle *loop = slice->loop;
    LLVMValueRef laps = add_local(LLVMGetBasicBlockParent(loop->head), GPUSHIM__LAPS_BYTES);
    LLVMBuilderRef builder = before(LLVMGetFirstInstruction(loop->head));
    LLVMPositionBuilderBeforeInstrAndDbgRecords(builder, LLVMGetFirstInstruction(loop->head));
    LLVMValueRef again = LLVMBuildPhi(builder, LLVMInt32Type(), "");
    EACH_USER (jump, LLVMBasicBlockAsValue(loop->head)) {
        LLVMBasicBlockRef from = LLVMGetInstructionParent(jump);
        LLVMAddIncoming(again, (LLVMValueRef[]){i32(is_in_loop(loop, jump))}, &from, 1);
    }

    LLVMValueRef site = site_for(blamed, (struct deed){0}), state = i64(1);
    builder = after(again);
    EACH_INSTRUCTION (each, loop->head)
        if (is_state(loop, each) && map_get(&slice->steering, each))
            state = mixed(builder, state, to_bits(builder, each));
    call_named(builder, "gpushim__check_lap", LLVMVoidType(), ARGUMENTS(site, laps, state, again));

    EACH_INSTRUCTION_IN (each, loop) {
        if (is_opaque(each)) {
            call_helper(before(each), "news", write_news, LLVMVoidType(), &laps, 1);
        } else if (map_get(&slice->steering, each) && is_read(each)) {
            builder = after(each);
            call_helper(builder, "mix", write_mixing, LLVMVoidType(),
                        ARGUMENTS(laps, to_bits(builder, each)));
        }
    }
}

void watch_spins(LLVMValueRef function)
{
    EACH_BLOCK (head, function) {
        const struct cycle *loop = loop_headed_by(head);
        if (!loop)
            continue;
        struct slice slice = {loop, .may_be_a_wait = !loop->has_side_door};
        need(&slice, head);
        add_branches(&slice);
        LLVMValueRef blamed = place_to_blame(&slice);
        add_effects(&slice);
        add_branches(&slice);
        find_polls(&slice);
        if (slice.may_be_a_wait)
            watch(&slice, blamed);
    }
}
