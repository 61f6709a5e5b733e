/* fields.c: replace each scalar taken out of a struct value by the scalar that was put in.
 * Needs: calls inlined. Gives: struct values that are dead, where they only carried a result.
 *
 * A function returns a struct as one value. LLVM's own folding of that, when the struct nests or
 * holds an array, is in instcombine, which prepare.c does not run. */
#include "passes.h"

#include <string.h>

/* The scalar at `path` in `whole`, or NULL if it is not known. */
static LLVMValueRef field_at(LLVMValueRef whole, const unsigned *path, unsigned length)
{
    if (length == 0)
        return whole;
    if (LLVMIsAConstant(whole)) {
        LLVMValueRef part = LLVMGetAggregateElement(whole, path[0]);
        return part ? field_at(part, path + 1, length - 1) : NULL;
    }
    if (!LLVMIsAInsertValueInst(whole) && !LLVMIsAExtractValueInst(whole))
        return NULL;

    const unsigned *own = LLVMGetIndices(whole);
    unsigned depth = LLVMGetNumIndices(whole);
    if (LLVMIsAInsertValueInst(whole)) {
        bool inside = depth <= length && memcmp(own, path, depth * sizeof *path) == 0;
        return inside ? field_at(operand(whole, 1), path + depth, length - depth)
                      : field_at(operand(whole, 0), path, length);
    }
    unsigned *longer = allocate(depth + length, sizeof *longer);
    memcpy(longer, own, depth * sizeof *longer);
    memcpy(longer + depth, path, length * sizeof *longer);
    return field_at(operand(whole, 0), longer, depth + length);
}

void forward_fields(LLVMValueRef function)
{
    EACH_BLOCK (block, function) {
        EACH_INSTRUCTION (instruction, block) {
            if (!LLVMIsAExtractValueInst(instruction) || is_kind(instruction, LLVMStructTypeKind) ||
                is_kind(instruction, LLVMArrayTypeKind))
                continue;
            LLVMValueRef field = field_at(operand(instruction, 0), LLVMGetIndices(instruction),
                                          LLVMGetNumIndices(instruction));
            if (field)
                LLVMReplaceAllUsesWith(instruction, field);
        }
    }
}
