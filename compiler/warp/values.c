/* values.c: each value of the old function, as a scalar, as a vector, or for one lane. */
#include "widen.h"

#include <llvm-c/DebugInfo.h>

enum form form_of(const struct widener *w, LLVMValueRef value)
{
    return shape_of(w->shapes, value).form;
}

/* Poison at the start of each iteration tells LLVM that the slot carries nothing round the loop. */
LLVMValueRef slot_of(struct widener *w, LLVMValueRef instruction)
{
    LLVMValueRef slot = map_get(&w->slots, instruction);
    if (slot)
        return slot;
    const struct node *node = node_of(w->shapes->cfg, instruction);
    bool carried = LLVMIsAPHINode(instruction) && is_header(node);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    slot = new_slot(w, carried ? node->loop->parent : node->loop,
                    LLVMGetPoison(form_of(w, instruction) == VARYING ? wide_type(w, type) : type));
    map_put(&w->slots, instruction, slot);
    return slot;
}

void define(struct widener *w, LLVMValueRef instruction, LLVMValueRef kept)
{
    if (!LLVMGetFirstUse(instruction))
        return;
    if (form_of(w, instruction) == VARYING && !is_kind(kept, LLVMVectorTypeKind))
        kept = splat(w, kept);
    LLVMBuildStore(w->builder, kept, slot_of(w, instruction));
}

static LLVMValueRef *operand_room(LLVMValueRef user)
{
    return allocate(operand_count(user), sizeof(LLVMValueRef));
}

LLVMValueRef *scalar_operands(struct widener *w, LLVMValueRef user)
{
    LLVMValueRef *operands = operand_room(user);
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
    if (LLVMIsAInstruction(value))
        return load_slot(w, slot_of(w, value));
    if (map_get(&w->inputs, value))
        return map_get(&w->inputs, value);
    return mentions_input(w, value) ? build_operation(w, value, scalar_operands(w, value)) : value;
}

/* `base` plus `steps`, which is a number or a vector of them, of the type that offset_type gives.
 */
static LLVMValueRef advance(struct widener *w, LLVMValueRef base, LLVMValueRef steps)
{
    if (is_kind(base, LLVMPointerTypeKind))
        return offset_by(w, base, steps);
    return LLVMBuildAdd(w->builder, is_kind(steps, LLVMVectorTypeKind) ? splat(w, base) : base,
                        steps, "");
}

static LLVMTypeRef offset_type(LLVMValueRef value)
{
    return is_kind(value, LLVMPointerTypeKind) ? LLVMInt64Type() : LLVMTypeOf(value);
}

/* An address keeps its uniform parts scalar: a struct's field must be, and a base is best so. */
static LLVMValueRef compute_vector(struct widener *w, LLVMValueRef instruction)
{
    LLVMValueRef *operands = operand_room(instruction);
    for (unsigned i = 0; i < operand_count(instruction); i++) {
        LLVMValueRef value = operand(instruction, i);
        bool may_be_scalar =
            LLVMIsAGetElementPtrInst(instruction) || (LLVMIsASelectInst(instruction) && i == 0);
        operands[i] = may_be_scalar && form_of(w, value) == UNIFORM ? scalar_of(w, value)
                                                                    : vector_of(w, value);
    }
    return build_operation(w, instruction, operands);
}

LLVMValueRef vector_of(struct widener *w, LLVMValueRef value)
{
    struct shape shape = shape_of(w->shapes, value);
    switch (shape.form) {
    case UNIFORM:
        return splat(w, scalar_of(w, value));
    case AFFINE:
        return advance(w, scalar_of(w, value), ramp(w, offset_type(value), shape.stride));
    case STRIDED:
        return compute_vector(w, value);
    default:
        return load_slot(w, slot_of(w, value));
    }
}

static LLVMValueRef *lane_operands(struct widener *w, LLVMValueRef instruction, LLVMValueRef lane)
{
    LLVMValueRef *operands = operand_room(instruction);
    for (unsigned i = 0; i < operand_count(instruction); i++)
        operands[i] = lane_of(w, operand(instruction, i), lane);
    return operands;
}

LLVMValueRef lane_of(struct widener *w, LLVMValueRef value, LLVMValueRef lane)
{
    struct shape shape = shape_of(w->shapes, value);
    switch (shape.form) {
    case UNIFORM:
        return scalar_of(w, value);
    case AFFINE: {
        LLVMTypeRef type = offset_type(value);
        LLVMValueRef steps =
            LLVMBuildMul(w->builder, LLVMBuildIntCast2(w->builder, lane, type, false, ""),
                         LLVMConstInt(type, (uint64_t)shape.stride, true), "");
        return advance(w, scalar_of(w, value), steps);
    }
    case STRIDED:
        return build_operation(w, value, lane_operands(w, value, lane));
    default:
        return LLVMBuildExtractElement(w->builder, vector_of(w, value), lane, "");
    }
}

/* A gang's span is shorter than the range that wraps, so a wrap would show between its ends. */
static LLVMValueRef does_not_wrap(struct widener *w, LLVMValueRef instruction, LLVMValueRef lane)
{
    uint64_t span = (uint64_t)(shape_of(w->shapes, instruction).stride * (w->lanes - 1));
    LLVMValueRef *operands = lane_operands(w, instruction, lane);
    LLVMValueRef first = build_operation(w, instruction, operands);
    operands[0] = advance(w, operands[0], LLVMConstInt(LLVMTypeOf(operands[0]), span, true));
    LLVMValueRef expected = advance(w, first, LLVMConstInt(LLVMTypeOf(first), span, true));
    return LLVMBuildICmp(w->builder, LLVMIntEQ, build_operation(w, instruction, operands), expected,
                         "");
}

LLVMValueRef stride_holds(struct widener *w, LLVMValueRef value, LLVMValueRef lane)
{
    struct shape shape = shape_of(w->shapes, value);
    if (shape.form != STRIDED)
        return NULL;
    LLVMValueRef holds = shape.must_check ? does_not_wrap(w, value, lane) : NULL;
    for (unsigned i = 0; i < operand_count(value); i++) {
        LLVMValueRef part = stride_holds(w, operand(value, i), lane);
        if (part)
            holds = holds ? LLVMBuildAnd(w->builder, holds, part, "") : part;
    }
    return holds;
}

LLVMValueRef repeat(struct widener *w, LLVMValueRef instruction, LLVMValueRef *operands)
{
    LLVMValueRef copy = LLVMInstructionClone(instruction);
    for (unsigned i = 0; i < operand_count(instruction); i++)
        LLVMSetOperand(copy, i, operands[i]);
    LLVMInstructionSetDebugLoc(copy, NULL);
    LLVMInsertIntoBuilder(w->builder, copy);
    return copy;
}

LLVMValueRef repeat_once(struct widener *w, LLVMValueRef instruction)
{
    return repeat(w, instruction, scalar_operands(w, instruction));
}

void emit_arithmetic(struct widener *w, LLVMValueRef instruction)
{
    enum form form = form_of(w, instruction);
    if (form == STRIDED)
        return;
    if (form == VARYING) {
        if (must_divide_by_lane(instruction))
            emit_by_lane(w, instruction, repeat);
        else
            define(w, instruction, compute_vector(w, instruction));
        return;
    }

    /* Lane 0 may be idle, and then the source promises nothing about its arithmetic. */
    bool uses_lane_0 = false;
    for (unsigned i = 0; i < operand_count(instruction); i++)
        uses_lane_0 |= form_of(w, operand(instruction, i)) == AFFINE;
    define(w, instruction,
           uses_lane_0 ? build_operation(w, instruction, scalar_operands(w, instruction))
                       : repeat_once(w, instruction));
}
