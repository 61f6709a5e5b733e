/* build.c: small pieces of IR that the files which write vector code all need. */
#include "widen.h"

LLVMBuilderRef builder;

LLVMTypeRef wide_type(const struct widener *w, LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return LLVMVectorType(type, w->lanes);
    unsigned count = LLVMCountStructElementTypes(type);
    LLVMTypeRef *fields = allocate(count, sizeof(LLVMTypeRef));
    for (unsigned i = 0; i < count; i++)
        fields[i] = wide_type(w, LLVMStructGetTypeAtIndex(type, i));
    return LLVMStructType(fields, count, false);
}

LLVMValueRef splat(struct widener *w, LLVMValueRef scalar)
{
    LLVMValueRef none = LLVMGetPoison(wide_type(w, LLVMTypeOf(scalar)));
    LLVMValueRef one = BUILD(InsertElement, none, scalar, i64(0));
    return BUILD(ShuffleVector, one, none, LLVMConstNull(wide_type(w, I32)));
}

LLVMValueRef ramp(const struct widener *w, LLVMTypeRef type, int64_t stride)
{
    LLVMValueRef elements[GPUSHIM__WARP_SIZE];
    for (unsigned lane = 0; lane < w->lanes; lane++)
        elements[lane] = LLVMConstInt(type, (uint64_t)(lane * stride), true);
    return LLVMConstVector(elements, w->lanes);
}

LLVMValueRef offset_by(LLVMValueRef pointer, LLVMValueRef bytes)
{
    return BUILD(GEP2, I8, pointer, &bytes, 1);
}

/* The elements of `a` and `b`, laid end to end, that `picks` names. */
LLVMValueRef permute(LLVMValueRef a, LLVMValueRef b, const unsigned *picks, unsigned count)
{
    LLVMValueRef *numbers = allocate(count, sizeof(LLVMValueRef));
    for (unsigned i = 0; i < count; i++)
        numbers[i] = i32(picks[i]);
    return BUILD(ShuffleVector, a, b, LLVMConstVector(numbers, count));
}

/* `count` consecutive ones. */
LLVMValueRef shuffle(LLVMValueRef a, LLVMValueRef b, unsigned first, unsigned count)
{
    unsigned *picks = allocate(count, sizeof *picks);
    for (unsigned i = 0; i < count; i++)
        picks[i] = first + i;
    return permute(a, b, picks, count);
}

/* Vectors of one type, end to end, and padded to a power of two of them. */
LLVMValueRef concatenate(struct widener *w, LLVMValueRef *vectors, unsigned count)
{
    if (count == 1)
        return vectors[0];
    unsigned half = 1u << (31 - __builtin_clz(count - 1));
    LLVMValueRef low = concatenate(w, vectors, half),
                 high = concatenate(w, vectors + half, count - half);
    while (LLVMTypeOf(high) != LLVMTypeOf(low))
        high = shuffle(high, LLVMGetPoison(LLVMTypeOf(high)), 0,
                       2 * LLVMGetVectorSize(LLVMTypeOf(high)));
    return shuffle(low, high, 0, 2 * LLVMGetVectorSize(LLVMTypeOf(low)));
}

LLVMValueRef multiply_add(LLVMValueRef a, LLVMValueRef b, LLVMValueRef c)
{
    return BUILD(Add, BUILD(Mul, a, b), c);
}

LLVMValueRef both(LLVMValueRef a, LLVMValueRef b)
{
    if (!a || !b)
        return a ? a : b;
    return BUILD(And, a, b);
}

/* ---- Memory ---------------------------------------------------------------------------------- */

LLVMValueRef stack_space(struct widener *w, LLVMTypeRef type)
{
    LLVMValueRef space = LLVMBuildAlloca(before(LLVMGetBasicBlockTerminator(w->frame)), type, "");
    if (LLVMGetAlignment(space) > vector_bytes())
        LLVMSetAlignment(space, vector_bytes());
    return space;
}

LLVMValueRef load_slot(LLVMValueRef slot)
{
    return BUILD(Load2, LLVMGetAllocatedType(slot), slot);
}

LLVMValueRef load_field(LLVMTypeRef type, LLVMValueRef object, size_t offset)
{
    return BUILD(Load2, type, offset_by(object, i64((int64_t)offset)));
}

void store_field(LLVMValueRef value, LLVMValueRef object, size_t offset)
{
    LLVMBuildStore(builder, value, offset_by(object, i64((int64_t)offset)));
}

void prefetch(LLVMValueRef address, enum cache_level level)
{
    enum { READ = 0, DATA = 1 };
    INTRINSIC("llvm.prefetch", address, i32(READ), i32(level), i32(DATA));
}

/* ---- Control flow ---------------------------------------------------------------------------- */

LLVMBasicBlockRef new_block(struct widener *w)
{
    LLVMBasicBlockRef block = LLVMAppendBasicBlock(w->function, "");
    map_put(&w->region_by_block, block, w->region);
    return block;
}

/* A block that is still open falls into the new one. */
void continue_in(LLVMBasicBlockRef block)
{
    LLVMBasicBlockRef current = LLVMGetInsertBlock(builder);
    if (!LLVMGetBasicBlockTerminator(current))
        LLVMBuildBr(builder, block);
    LLVMMoveBasicBlockAfter(block, current);
    LLVMPositionBuilderAtEnd(builder, block);
}

void branch_on(LLVMValueRef condition, enum odds odds, LLVMBasicBlockRef first,
               LLVMBasicBlockRef second)
{
    if (odds != EVEN) {
        LLVMTypeRef type = I1;
        condition = INTRINSIC("llvm.expect", condition, LLVMConstInt(type, odds == LIKELY, false));
    }
    LLVMBuildCondBr(builder, condition, first, second);
}

struct fork fork_on(struct widener *w, LLVMValueRef condition, enum odds odds)
{
    LLVMBasicBlockRef first = new_block(w), second = new_block(w);
    branch_on(condition, odds, first, second);
    continue_in(first);
    return (struct fork){.second = second, .join = second};
}

void fork_else(struct widener *w, struct fork *fork)
{
    fork->join = new_block(w);
    LLVMBuildBr(builder, fork->join);
    continue_in(fork->second);
}

void fork_join(struct fork *fork)
{
    continue_in(fork->join);
}
