/* support.c: can the later passes handle all that is in a prepared kernel?
 * Alters no IR. What is not known to work is refused, and so runs on the thread engine. */
#include "passes.h"

/* The schedule takes time and memory as the square of the blocks. */
enum { MOST_BLOCKS = 3000, MOST_INSTRUCTIONS = 20000 };

static bool is_scalar(LLVMValueRef value)
{
    switch (LLVMGetTypeKind(LLVMTypeOf(value))) {
    case LLVMIntegerTypeKind:
        return LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 128;
    case LLVMVoidTypeKind:
    case LLVMLabelTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
    case LLVMPointerTypeKind:
        return true;
    default:
        return false;
    }
}

static const char *unsupported(LLVMValueRef instruction)
{
    if (builtin_of(instruction) == HINT)
        return NULL;
    bool scalar = is_scalar(instruction);
    for (unsigned i = 0; i < operand_count(instruction); i++)
        scalar &= is_scalar(operand(instruction, i));
    if (!scalar)
        return "has a value of a type that cannot be put in a vector";

    LLVMOpcode opcode = opcode_of(instruction);
    switch (opcode) {
    case LLVMAlloca: {
        LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
        bool fixed =
            LLVMIsAConstantInt(operand(instruction, 0)) && !LLVMGetPreviousBasicBlock(block);
        return fixed ? NULL : "has an array of variable length";
    }
    case LLVMCall:
        return !LLVMIsAFunction(LLVMGetCalledValue(instruction)) ||
                       !LLVMIsDeclaration(LLVMGetCalledValue(instruction))
                   ? "has a call that cannot be inlined"
                   : NULL;
    case LLVMLoad:
    case LLVMStore:
        return LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic
                   ? NULL
                   : "uses the compiler's own atomics";
    case LLVMAtomicRMW:
    case LLVMFence:
        return "uses the compiler's own atomics";
    case LLVMRet:
    case LLVMBr:
    case LLVMUnreachable:
    case LLVMPHI:
    case LLVMGetElementPtr:
    case LLVMICmp:
    case LLVMFCmp:
    case LLVMSelect:
    case LLVMFNeg:
    case LLVMFreeze:
        return NULL;
    default:
        return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction)
                   ? NULL
                   : "has an operation with no vector form";
    }
}

const char *check_support(LLVMValueRef function)
{
    size_t instructions = 0;
    EACH_BLOCK (block, function) {
        EACH_INSTRUCTION (instruction, block) {
            const char *what = unsupported(instruction);
            if (what)
                return format("it %s at %s", what, site_of(instruction));
            instructions++;
        }
    }
    if (instructions > MOST_INSTRUCTIONS || LLVMCountBasicBlocks(function) > MOST_BLOCKS)
        return format("it has over %d instructions or %d basic blocks once it is optimised",
                      MOST_INSTRUCTIONS, MOST_BLOCKS);
    return NULL;
}
