/* build.c: small pieces of IR that the files which write warp code all need. */
#include "widen.h"

#include <string.h>

LLVMValueRef int32(int64_t value)
{
    return LLVMConstInt(LLVMInt32Type(), (uint64_t)value, true);
}

LLVMValueRef int64(int64_t value)
{
    return LLVMConstInt(LLVMInt64Type(), (uint64_t)value, true);
}

LLVMTypeRef pointer_type(void)
{
    return LLVMPointerTypeInContext(LLVMGetGlobalContext(), 0);
}

LLVMTypeRef wide_type(const struct widener *w, LLVMTypeRef type)
{
    return LLVMVectorType(type, w->lanes);
}

LLVMValueRef splat(struct widener *w, LLVMValueRef scalar)
{
    LLVMValueRef none = LLVMGetPoison(wide_type(w, LLVMTypeOf(scalar)));
    LLVMValueRef one = LLVMBuildInsertElement(w->builder, none, scalar, int64(0), "");
    return LLVMBuildShuffleVector(w->builder, one, none,
                                  LLVMConstNull(wide_type(w, LLVMInt32Type())), "");
}

LLVMValueRef ramp(const struct widener *w, LLVMTypeRef type, int64_t stride)
{
    LLVMValueRef elements[GPUSHIM__WARP_SIZE];
    for (unsigned lane = 0; lane < w->lanes; lane++)
        elements[lane] = LLVMConstInt(type, (uint64_t)(lane * stride), true);
    return LLVMConstVector(elements, w->lanes);
}

LLVMValueRef offset_by(struct widener *w, LLVMValueRef pointer, LLVMValueRef bytes)
{
    return LLVMBuildGEP2(w->builder, LLVMInt8Type(), pointer, &bytes, 1, "");
}

/* `count` consecutive elements of `a` and `b` laid end to end. */
LLVMValueRef shuffle(struct widener *w, LLVMValueRef a, LLVMValueRef b, unsigned first,
                     unsigned count)
{
    LLVMValueRef picks[GPUSHIM__WARP_SIZE];
    for (unsigned i = 0; i < count; i++)
        picks[i] = int32(first + i);
    return LLVMBuildShuffleVector(w->builder, a, b, LLVMConstVector(picks, count), "");
}

/* ---- The stack ------------------------------------------------------------------------------- */

/* A builder at the end of a block, or just before the jump that ends it. The caller disposes of it.
 */
static LLVMBuilderRef append_to(LLVMBasicBlockRef block)
{
    LLVMBuilderRef builder = LLVMCreateBuilder();
    LLVMPositionBuilder(builder, block, LLVMGetBasicBlockTerminator(block));
    return builder;
}

LLVMValueRef stack_space(struct widener *w, LLVMTypeRef type)
{
    LLVMBuilderRef builder = append_to(w->frame);
    LLVMValueRef space = LLVMBuildAlloca(builder, type, "");
    LLVMDisposeBuilder(builder);
    if (LLVMGetAlignment(space) > w->target->vector_bits / 8)
        LLVMSetAlignment(space, w->target->vector_bits / 8);
    return space;
}

LLVMValueRef new_slot(struct widener *w, const struct loop *loop, LLVMValueRef initial)
{
    LLVMValueRef slot = stack_space(w, LLVMTypeOf(initial));
    LLVMBuilderRef builder =
        append_to(loop ? w->iteration_starts[loop->header->number] : w->gang_start);
    LLVMBuildStore(builder, initial, slot);
    LLVMDisposeBuilder(builder);
    return slot;
}

LLVMValueRef load_slot(struct widener *w, LLVMValueRef slot)
{
    return LLVMBuildLoad2(w->builder, LLVMGetAllocatedType(slot), slot, "");
}

/* ---- Control flow ---------------------------------------------------------------------------- */

LLVMBasicBlockRef new_block(struct widener *w)
{
    return LLVMAppendBasicBlock(w->function, "");
}

/* A block that is still open falls into the new one. */
void continue_in(struct widener *w, LLVMBasicBlockRef block)
{
    LLVMBasicBlockRef current = LLVMGetInsertBlock(w->builder);
    if (!LLVMGetBasicBlockTerminator(current))
        LLVMBuildBr(w->builder, block);
    LLVMMoveBasicBlockAfter(block, current);
    LLVMPositionBuilderAtEnd(w->builder, block);
}

struct fork fork_on(struct widener *w, LLVMValueRef condition, enum odds odds)
{
    if (odds != EVEN) {
        LLVMTypeRef type = LLVMInt1Type();
        LLVMValueRef arguments[] = {condition, LLVMConstInt(type, odds == LIKELY, false)};
        condition = call_intrinsic(w, "llvm.expect", &type, 1, arguments, 2);
    }
    LLVMBasicBlockRef first = new_block(w), second = new_block(w);
    LLVMBuildCondBr(w->builder, condition, first, second);
    continue_in(w, first);
    return (struct fork){.second = second, .join = second};
}

void fork_else(struct widener *w, struct fork *fork)
{
    fork->join = new_block(w);
    LLVMBuildBr(w->builder, fork->join);
    continue_in(w, fork->second);
}

void fork_join(struct widener *w, struct fork *fork)
{
    continue_in(w, fork->join);
}

/* ---- Calls ----------------------------------------------------------------------------------- */

LLVMValueRef call_intrinsic(struct widener *w, const char *name, LLVMTypeRef *types,
                            size_t type_count, LLVMValueRef *arguments, unsigned count)
{
    LLVMValueRef callee =
        LLVMGetIntrinsicDeclaration(LLVMGetGlobalParent(w->function),
                                    LLVMLookupIntrinsicID(name, strlen(name)), types, type_count);
    return LLVMBuildCall2(w->builder, LLVMGlobalGetValueType(callee), callee, arguments, count, "");
}

LLVMValueRef call_external(struct widener *w, const char *name, LLVMTypeRef result,
                           LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef *types = allocate(count, sizeof(LLVMTypeRef));
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);

    LLVMModuleRef module = LLVMGetGlobalParent(w->function);
    LLVMValueRef callee = LLVMGetNamedFunction(module, name);
    if (!callee) {
        callee = LLVMAddFunction(module, name, type);
        add_attribute(callee, "nounwind", 0);
        add_attribute(callee, "nonlazybind", 0); /* a call through the GOT saves the PLT's jump */
    }
    return LLVMBuildCall2(w->builder, type, callee, arguments, count, "");
}

/* One copy of each text, since the scheduler compares barriers' sites by address first. */
LLVMValueRef text_constant(struct widener *w, const char *text)
{
    static struct map globals;
    LLVMValueRef chars =
        LLVMConstString(text, (unsigned)strlen(text), false); /* LLVM uniques these */
    if (!map_get(&globals, chars))
        map_put(&globals, chars, LLVMBuildGlobalString(w->builder, text, "site"));
    return map_get(&globals, chars);
}
