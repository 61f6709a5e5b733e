/* values.c: each value of the old function, as a scalar, as a vector, or for one lane. */
#include "widen.h"

#include <llvm-c/DebugInfo.h>

enum form form_of(const struct widener *w, LLVMValueRef value)
{
    return shape_of(w->shapes, value).form;
}

bool is_kept_as_vector(const struct widener *w, LLVMValueRef value)
{
    struct shape shape = shape_of(w->shapes, value);
    return shape.form == VARYING || shape.guess;
}

/* A vector of i1 has no good form in a register, and such a phi is nearly always branched on. */
bool is_kept_as_mask(const struct widener *w, LLVMValueRef value)
{
    return LLVMIsAPHINode(value) && LLVMTypeOf(value) == I1 && is_kept_as_vector(w, value);
}

/* Poison at the start of each iteration tells LLVM that the slot carries nothing round the loop. */
LLVMValueRef slot_of(struct widener *w, LLVMValueRef instruction)
{
    LLVMValueRef slot = map_get(&w->slot_by_instruction, instruction);
    if (slot)
        return slot;
    const struct node *node = node_of(w->shapes->cfg, instruction);
    bool carried = LLVMIsAPHINode(instruction) && is_header(node);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    slot = new_slot(
        w, (struct slot){
               .initial = is_kept_as_mask(w, instruction)
                              ? i32(0)
                              : LLVMGetPoison(is_kept_as_vector(w, instruction) ? wide_type(w, type)
                                                                                : type),
               .loop = carried ? node->loop->parent : node->loop,
               .instruction = instruction,
           });
    map_put(&w->slot_by_instruction, instruction, slot);
    return slot;
}

void define(struct widener *w, LLVMValueRef instruction, LLVMValueRef kept)
{
    if (!LLVMGetFirstUse(instruction))
        return;
    bool is_wide = is_kind(kept, LLVMVectorTypeKind) || is_kind(kept, LLVMStructTypeKind);
    if (is_kept_as_vector(w, instruction) && !is_wide)
        kept = splat(w, kept);
    LLVMBuildStore(builder, kept, slot_of(w, instruction));
}

LLVMValueRef *scalar_operands(struct widener *w, LLVMValueRef user)
{
    LLVMValueRef *operands = operands_of(user);
    for (unsigned i = 0; i < operand_count(user); i++)
        operands[i] = scalar_of(w, operand(user, i));
    return operands;
}

/* A shared array's address is a constant on a GPU, as is that of a GPUSHIM_CONSTANT. Here they are
 * among the inputs. */
static bool mentions_input(const struct widener *w, LLVMValueRef constant)
{
    for (unsigned i = 0; LLVMIsAConstantExpr(constant) && i < operand_count(constant); i++)
        if (mentions_input(w, operand(constant, i)))
            return true;
    return map_get(&w->inputs, constant);
}

LLVMValueRef scalar_of(struct widener *w, LLVMValueRef value)
{
    if (LLVMIsAAllocaInst(value))
        return private_memory(w, value);
    if (is_index(w->shapes, value))
        return index_value(w, value);
    if (LLVMIsAInstruction(value))
        return load_slot(slot_of(w, value));
    if (map_get(&w->inputs, value))
        return map_get(&w->inputs, value);
    return mentions_input(w, value) ? build_operation(builder, value, scalar_operands(w, value))
                                    : value;
}

bool is_harmless(LLVMValueRef value)
{
    return LLVMIsACastInst(value) || LLVMIsAGetElementPtrInst(value) || LLVMIsACmpInst(value) ||
           (LLVMIsABinaryOperator(value) && !needs_slow_division(value));
}

/* How many instructions it takes from the gang's indices, or more than `most`. */
static unsigned steps_to(const struct widener *w, LLVMValueRef value, unsigned most)
{
    enum form form = form_of(w, value);
    if (form != UNIFORM && form != AFFINE)
        return most + 1;
    if (!LLVMIsAInstruction(value) || LLVMIsAAllocaInst(value) || is_index(w->shapes, value))
        return 0;
    if (!is_harmless(value))
        return most + 1;
    unsigned steps = !LLVMIsACastInst(value);
    for (unsigned i = 0; i < operand_count(value) && steps <= most; i++)
        steps += steps_to(w, operand(value, i), most - steps);
    return steps;
}

LLVMValueRef from_indices(struct widener *w, LLVMValueRef value, int blocks_ahead)
{
    if (blocks_ahead && IS_OP(value, block_idx) && axis_of(value) == 0)
        return BUILD(Add, scalar_of(w, value), i32(blocks_ahead));
    if (!LLVMIsAInstruction(value) || LLVMIsAAllocaInst(value) || is_index(w->shapes, value))
        return scalar_of(w, value);
    LLVMValueRef *operands = operands_of(value);
    for (unsigned i = 0; i < operand_count(value); i++)
        operands[i] = from_indices(w, operand(value, i), blocks_ahead);
    return build_operation(builder, value, operands);
}

LLVMValueRef recompute(struct widener *w, LLVMValueRef instruction)
{
    enum { MOST_STEPS = 6 };
    return steps_to(w, instruction, MOST_STEPS) <= MOST_STEPS ? from_indices(w, instruction, 0)
                                                              : NULL;
}

/* `base` plus `steps`, a number or a vector of them, of the type that offset_type gives. */
static LLVMValueRef advance(struct widener *w, LLVMValueRef base, LLVMValueRef steps)
{
    if (is_kind(base, LLVMPointerTypeKind))
        return offset_by(base, steps);
    return BUILD(Add, is_kind(steps, LLVMVectorTypeKind) ? splat(w, base) : base, steps);
}

static LLVMTypeRef offset_type(LLVMValueRef value)
{
    return is_kind(value, LLVMPointerTypeKind) ? I64 : LLVMTypeOf(value);
}

/* An address keeps its uniform parts scalar: a struct's field must be, and a base is best so. */
static LLVMValueRef compute_vector(struct widener *w, LLVMValueRef instruction)
{
    LLVMValueRef *operands = operands_of(instruction);
    for (unsigned i = 0; i < operand_count(instruction); i++) {
        LLVMValueRef value = operand(instruction, i);
        bool may_be_scalar =
            LLVMIsAGetElementPtrInst(instruction) || (LLVMIsASelectInst(instruction) && i == 0);
        operands[i] = may_be_scalar && form_of(w, value) == UNIFORM ? scalar_of(w, value)
                                                                    : vector_of(w, value);
    }
    return build_operation(builder, instruction, operands);
}

LLVMValueRef vector_of(struct widener *w, LLVMValueRef value)
{
    struct shape shape = shape_of(w->shapes, value);
    switch (shape.guess ? VARYING : shape.form) {
    case UNIFORM:
        return splat(w, scalar_of(w, value));
    case AFFINE:
        return advance(w, scalar_of(w, value), ramp(w, offset_type(value), shape.stride));
    case STRIDED:
        return compute_vector(w, value);
    default:
        return is_kept_as_mask(w, value) ? mask_to_vector(w, load_slot(slot_of(w, value)))
                                         : load_slot(slot_of(w, value));
    }
}

static LLVMValueRef *lane_operands(struct widener *w, LLVMValueRef instruction, LLVMValueRef lane)
{
    LLVMValueRef *operands = operands_of(instruction);
    for (unsigned i = 0; i < operand_count(instruction); i++)
        operands[i] = lane_of(w, operand(instruction, i), lane);
    return operands;
}

LLVMValueRef lane_of(struct widener *w, LLVMValueRef value, LLVMValueRef lane)
{
    struct shape shape = shape_of(w->shapes, value);
    switch (shape.guess ? VARYING : shape.form) {
    case UNIFORM:
        return scalar_of(w, value);
    case AFFINE: {
        LLVMTypeRef type = offset_type(value);
        LLVMValueRef steps = BUILD(Mul, BUILD(IntCast2, lane, type, false),
                                   LLVMConstInt(type, (uint64_t)shape.stride, true));
        return advance(w, scalar_of(w, value), steps);
    }
    case STRIDED:
        return build_operation(builder, value, lane_operands(w, value, lane));
    default:
        return BUILD(ExtractElement, vector_of(w, value), lane);
    }
}

/* A gang's span is shorter than the range that wraps, so a wrap would show between its ends. */
static LLVMValueRef does_not_wrap(struct widener *w, LLVMValueRef instruction, LLVMValueRef lane)
{
    uint64_t span = (uint64_t)(shape_of(w->shapes, instruction).stride * (w->lanes - 1));
    LLVMValueRef *operands = lane_operands(w, instruction, lane);
    LLVMValueRef first = build_operation(builder, instruction, operands);
    operands[0] = advance(w, operands[0], LLVMConstInt(LLVMTypeOf(operands[0]), span, true));
    LLVMValueRef expected = advance(w, first, LLVMConstInt(LLVMTypeOf(first), span, true));
    return BUILD(ICmp, LLVMIntEQ, build_operation(builder, instruction, operands), expected);
}

/* A guess is tested against the vector itself, and must not wrap as a signed number either. */
static LLVMValueRef guess_holds(struct widener *w, LLVMValueRef value, LLVMValueRef lane)
{
    int64_t stride = shape_of(w->shapes, value).stride;
    LLVMTypeRef type = offset_type(value);
    LLVMValueRef back =
        BUILD(Mul, BUILD(IntCast2, lane, type, false), LLVMConstInt(type, (uint64_t)-stride, true));
    LLVMValueRef first = advance(w, lane_of(w, value, lane), back);
    LLVMValueRef differ =
        BUILD(ICmp, LLVMIntNE, vector_of(w, value), advance(w, first, ramp(w, type, stride)));
    LLVMValueRef holds = BUILD(IsNull, BUILD(And, w->mask, vector_to_mask(w, differ)));
    if (stride == 0 || is_kind(value, LLVMPointerTypeKind))
        return holds;
    LLVMValueRef last =
        advance(w, first, LLVMConstInt(type, (uint64_t)(stride * (w->lanes - 1)), true));
    return both(holds, BUILD(ICmp, stride > 0 ? LLVMIntSLT : LLVMIntSGT, first, last));
}

/* In a small array, a 32-bit index that wrapped between two active lanes would be out of bounds. */
static LLVMValueRef holds_for(struct widener *w, LLVMValueRef value, LLVMValueRef lane,
                              bool in_small_array)
{
    struct shape shape = shape_of(w->shapes, value);
    if (shape.form != STRIDED)
        return NULL;
    if (shape.guess)
        return guess_holds(w, value, lane);
    bool is_safe = in_small_array && LLVMIsACastInst(value) && LLVMTypeOf(operand(value, 0)) == I32;
    LLVMValueRef holds = shape.must_check && !is_safe ? does_not_wrap(w, value, lane) : NULL;
    for (unsigned i = 0; i < operand_count(value); i++)
        holds = both(holds, holds_for(w, operand(value, i), lane,
                                      in_small_array && LLVMIsAGetElementPtrInst(value)));
    return holds;
}

LLVMValueRef stride_holds(struct widener *w, LLVMValueRef value, LLVMValueRef lane)
{
    return holds_for(w, value, lane, memory_of(value) == SHARED_MEMORY);
}

LLVMValueRef repeat(struct widener *w, LLVMValueRef instruction, LLVMValueRef *operands)
{
    (void)w;
    LLVMValueRef copy = LLVMInstructionClone(instruction);
    for (unsigned i = 0; i < operand_count(instruction); i++)
        LLVMSetOperand(copy, i, operands[i]);
    LLVMInstructionSetDebugLoc(copy, NULL);
    LLVMInsertIntoBuilder(builder, copy);
    return copy;
}

LLVMValueRef repeat_once(struct widener *w, LLVMValueRef instruction)
{
    return repeat(w, instruction, scalar_operands(w, instruction));
}

void emit_arithmetic(struct widener *w, LLVMValueRef instruction)
{
    if (is_kept_as_vector(w, instruction)) {
        if (needs_slow_division(instruction))
            emit_division(w, instruction);
        else
            define(w, instruction, compute_vector(w, instruction));
        return;
    }
    if (form_of(w, instruction) == STRIDED)
        return;

    /* Lane 0 may be idle, and then the source promises nothing about its arithmetic. */
    bool uses_lane_0 = false;
    for (unsigned i = 0; i < operand_count(instruction); i++)
        uses_lane_0 |= form_of(w, operand(instruction, i)) == AFFINE;
    define(w, instruction,
           uses_lane_0 ? build_operation(builder, instruction, scalar_operands(w, instruction))
                       : repeat_once(w, instruction));
}
