/* operations.c: arithmetic, casts and addresses, on scalars or on vectors. */
#include "widen.h"

static bool is_division(LLVMOpcode opcode)
{
    return opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMURem || opcode == LLVMSRem;
}

static bool is_safe_divisor(LLVMValueRef divisor)
{
    int64_t number;
    return is_constant(divisor, &number) && number != 0 && number != -1;
}

/* Giving idle lanes a divisor of 1 would not do: LLVM 19 takes a division by such a select for a
 * division by 1, if its other side is a constant with a zero in it. */
bool must_divide_by_lane(LLVMValueRef instruction)
{
    return is_division(opcode_of(instruction)) &&
           LLVMGetIntTypeWidth(LLVMTypeOf(instruction)) > 32 &&
           !is_safe_divisor(operand(instruction, 1));
}

/* Neither CPU divides vectors of integers. A double holds a 32-bit quotient closely enough that
 * truncating it is exact, and never traps. */
LLVMValueRef divide_vectors(struct widener *w, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b)
{
    LLVMBuilderRef builder = w->builder;
    LLVMTypeRef type = LLVMTypeOf(a);
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
    LLVMTypeRef real = wide_type(w, LLVMDoubleType());
    LLVMOpcode to_real = is_signed ? LLVMSIToFP : LLVMUIToFP;
    LLVMValueRef ratio = LLVMBuildFDiv(builder, LLVMBuildCast(builder, to_real, a, real, ""),
                                       LLVMBuildCast(builder, to_real, b, real, ""), "");
    LLVMValueRef quotient =
        LLVMBuildCast(builder, is_signed ? LLVMFPToSI : LLVMFPToUI, ratio, type, "");
    if (opcode == LLVMUDiv || opcode == LLVMSDiv)
        return quotient;
    return LLVMBuildSub(builder, a, LLVMBuildMul(builder, quotient, b, ""), "");
}

static LLVMValueRef build_cast(struct widener *w, LLVMValueRef cast, LLVMValueRef value)
{
    LLVMTypeRef type =
        is_kind(value, LLVMVectorTypeKind) ? wide_type(w, LLVMTypeOf(cast)) : LLVMTypeOf(cast);
    return type == LLVMTypeOf(value) ? value
                                     : LLVMBuildCast(w->builder, opcode_of(cast), value, type, "");
}

static LLVMValueRef build(struct widener *w, LLVMValueRef instruction, LLVMValueRef *operands)
{
    LLVMBuilderRef builder = w->builder;
    LLVMOpcode opcode = opcode_of(instruction);
    switch (opcode) {
    case LLVMGetElementPtr:
        return LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(instruction), operands[0],
                             operands + 1, operand_count(instruction) - 1, "");
    case LLVMICmp:
        return LLVMBuildICmp(builder, LLVMGetICmpPredicate(instruction), operands[0], operands[1],
                             "");
    case LLVMFCmp:
        return LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(instruction), operands[0], operands[1],
                             "");
    case LLVMSelect:
        return LLVMBuildSelect(builder, operands[0], operands[1], operands[2], "");
    case LLVMFNeg:
        return LLVMBuildFNeg(builder, operands[0], "");
    case LLVMFreeze:
        return LLVMBuildFreeze(builder, operands[0], "");
    default:
        if (operand_count(instruction) == 1)
            return build_cast(w, instruction, operands[0]);
        if (is_division(opcode) && is_kind(operands[0], LLVMVectorTypeKind) &&
            !is_safe_divisor(operand(instruction, 1)))
            return divide_vectors(w, opcode, operands[0], operands[1]);
        return LLVMBuildBinOp(builder, opcode, operands[0], operands[1], "");
    }
}

LLVMValueRef build_operation(struct widener *w, LLVMValueRef instruction, LLVMValueRef *operands)
{
    LLVMValueRef result = build(w, instruction, operands);
    if (LLVMIsAInstruction(result) && LLVMCanValueUseFastMathFlags(result) &&
        LLVMCanValueUseFastMathFlags(instruction))
        LLVMSetFastMathFlags(result, LLVMGetFastMathFlags(instruction));
    return result;
}
