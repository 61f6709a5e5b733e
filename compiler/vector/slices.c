/* slices.c: what the passes that rearrange a loop of one basic block share.
 * Needs: a canonical function. */
#include "slices.h"

#include <llvm-c/DebugInfo.h>

enum { MOST_TRIPS = 256, LONGEST_CONDITION = 12 /* instructions */ };

/* Gangs of 8 are for 16 registers of 32 bytes, and wider ones for 32 of 64. */
struct room room_for(unsigned lanes)
{
    if (lanes == 8)
        return (struct room){.loop = 48, .part = 32, .packs = true};
    return (struct room){.loop = 24 * 64 / lanes, .part = 16 * 64 / lanes};
}

bool is_inside(const struct simple_loop *loop, LLVMValueRef value)
{
    return LLVMIsAInstruction(value) && LLVMGetInstructionParent(value) == loop->body;
}

void add_to_slice(const struct simple_loop *loop, LLVMValueRef value, const struct map *ends,
                  struct map *slice)
{
    if (!is_inside(loop, value) || map_get(slice, value))
        return;
    map_put(slice, value, value);
    for (unsigned i = 0; i < operand_count(value) && !(ends && map_get(ends, value)); i++)
        add_to_slice(loop, operand(value, i), ends, slice);
}

void copy_instruction(LLVMBuilderRef builder, LLVMValueRef instruction, struct map *copies)
{
    LLVMValueRef copy = LLVMInstructionClone(instruction);
    for (unsigned i = 0; i < operand_count(instruction); i++)
        LLVMSetOperand(copy, i, copied(copies, operand(instruction, i)));
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
    LLVMInsertIntoBuilder(builder, copy);
    map_put(copies, instruction, copy);
}

void note_loop(struct kernel *kernel, const struct simple_loop *loop, const char *text)
{
    if (!kernel->noted)
        add_line_note(kernel, loop->condition, format("a loop %s", text), ALWAYS);
}

void delete_loop(const struct simple_loop *loop)
{
    EACH_INSTRUCTION (instruction, loop->body)
        replace(instruction,
                LLVMGetFirstUse(instruction) ? LLVMGetPoison(LLVMTypeOf(instruction)) : NULL);
    LLVMDeleteBasicBlock(loop->body);
}

/* The value in an iteration whose phis have these constants, or NULL. The builder only folds. */
static LLVMValueRef fold(const struct simple_loop *loop, LLVMValueRef value, const struct map *phis)
{
    if (!is_inside(loop, value) || LLVMIsAPHINode(value))
        return LLVMIsAConstantInt(copied(phis, value));
    LLVMOpcode opcode = opcode_of(value);
    if (opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMICmp)
        return NULL;
    LLVMValueRef operands[] = {fold(loop, operand(value, 0), phis),
                               fold(loop, operand(value, 1), phis)};
    return operands[0] && operands[1] ? build_operation(before(value), value, operands) : NULL;
}

static unsigned count_trips(const struct simple_loop *loop, LLVMValueRef counter)
{
    struct map phis = {0};
    LLVMValueRef now = LLVMIsAConstantInt(incoming_from(counter, loop->preheader));
    for (unsigned trips = 1; now && trips <= MOST_TRIPS; trips++) {
        map_put(&phis, counter, now);
        LLVMValueRef outcome = fold(loop, loop->condition, &phis);
        if (!outcome || (bool)LLVMIsNull(outcome) == loop->repeats_if)
            return outcome ? trips : 0;
        now = fold(loop, incoming_from(counter, loop->body), &phis);
    }
    return 0;
}

bool read_simple_loop(LLVMBasicBlockRef block, struct simple_loop *loop)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    LLVMValueRef phi = LLVMIsAPHINode(LLVMGetFirstInstruction(block));
    if (!phi || LLVMCountIncoming(phi) != 2 || !LLVMIsABranchInst(branch) ||
        !LLVMIsConditional(branch) ||
        (LLVMGetSuccessor(branch, 0) == block) == (LLVMGetSuccessor(branch, 1) == block))
        return false;
    bool repeats_if = LLVMGetSuccessor(branch, 0) == block;
    *loop = (struct simple_loop){LLVMGetIncomingBlock(phi, LLVMGetIncomingBlock(phi, 0) == block),
                                 block,
                                 LLVMGetSuccessor(branch, repeats_if),
                                 LLVMGetCondition(branch),
                                 repeats_if,
                                 0};

    struct map steering = {0};
    add_to_slice(loop, loop->condition, NULL, &steering);
    LLVMValueRef counter = NULL;
    EACH_INSTRUCTION (each, block) {
        bool steers = map_get(&steering, each);
        if (LLVMIsACallInst(each) ? !is_pure_call(each) || op_has(each, WAITS_FOR_WARP)
                                  : is_access(each) && (steers || LLVMGetVolatile(each)))
            return false;
        counter = steers && LLVMIsAPHINode(each) ? each : counter;
    }
    if (!counter || steering.count > LONGEST_CONDITION)
        return false;
    loop->trips = count_trips(loop, counter);
    return true;
}
