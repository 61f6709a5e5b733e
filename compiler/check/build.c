/* Small pieces of IR that several of the checker's passes write. */
#include "passes.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static const char helper_prefix[] = "helper.";

LLVMValueRef call_helper(LLVMBuilderRef builder, const char *name, helper_writer *write,
                         LLVMTypeRef result, LLVMValueRef *arguments, unsigned count)
{
    LLVMValueRef call =
        call_named(builder, format("%s%s", helper_prefix, name), result, arguments, count);
    LLVMValueRef function = LLVMGetCalledValue(call);
    if (!LLVMIsDeclaration(function))
        return call;

    LLVMValueRef *params = allocate(count, sizeof(LLVMValueRef));
    LLVMGetParams(function, params);
    LLVMBuilderRef inside = LLVMCreateBuilder();
    LLVMPositionBuilderAtEnd(inside, LLVMAppendBasicBlock(function, ""));
    LLVMBuildRet(inside, write(inside, params));
    LLVMDisposeBuilder(inside);
    make_internal(function);
    add_attribute(function, "alwaysinline", 0);
    return call;
}

bool is_helper(LLVMValueRef callee)
{
    return LLVMIsAFunction(callee) && starts_with(name_of(callee), helper_prefix);
}

/* The C API cannot split a block, but the inliner can. The helper has its callee's name. */
static LLVMValueRef write_conditional(LLVMBuilderRef builder, LLVMValueRef *params)
{
    LLVMValueRef function = function_at(builder);
    LLVMBasicBlockRef call = LLVMAppendBasicBlock(function, "");
    LLVMBasicBlockRef end = LLVMAppendBasicBlock(function, "");
    LLVMBuildCondBr(builder, params[0], call, end);
    LLVMPositionBuilderAtEnd(builder, call);
    call_named(builder, name_of(function) + strlen(helper_prefix), LLVMVoidType(), params + 1,
               LLVMCountParams(function) - 1);
    LLVMBuildBr(builder, end);
    LLVMPositionBuilderAtEnd(builder, end);
    return NULL;
}

void call_if(LLVMBuilderRef builder, LLVMValueRef condition, const char *name,
             LLVMValueRef *arguments, unsigned count)
{
    LLVMValueRef *all = allocate(count + 1, sizeof(LLVMValueRef));
    all[0] = LLVMBuildFreeze(builder, condition, "");
    memcpy(all + 1, arguments, count * sizeof(LLVMValueRef));
    call_helper(builder, name, write_conditional, LLVMVoidType(), all, count + 1);
}

LLVMBuilderRef after(LLVMValueRef instruction)
{
    LLVMValueRef next = LLVMGetNextInstruction(instruction);
    while (LLVMIsAPHINode(next))
        next = LLVMGetNextInstruction(next);
    LLVMBuilderRef builder = before(next);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
    return builder;
}

LLVMValueRef add_local(LLVMValueRef function, uint64_t bytes)
{
    LLVMValueRef local =
        LLVMBuildAlloca(at_start_of(function), LLVMArrayType2(LLVMInt8Type(), bytes), "");
    LLVMSetAlignment(local, 16);
    return local;
}

LLVMValueRef add_record(LLVMModuleRef module, const char *name, LLVMValueRef value)
{
    LLVMValueRef record = LLVMAddGlobal(module, LLVMTypeOf(value), name);
    LLVMSetInitializer(record, value);
    LLVMSetLinkage(record, LLVMPrivateLinkage);
    LLVMSetAlignment(record, sizeof(void *));
    return record;
}

LLVMModuleRef module_of(LLVMValueRef instruction)
{
    return LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction)));
}

void replace(LLVMValueRef instruction, LLVMValueRef value)
{
    if (LLVMGetFirstUse(instruction))
        LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
}

bool is_scalar(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (!LLVMTypeIsSized(type) || kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind ||
        kind == LLVMVectorTypeKind)
        return false;
    unsigned long long bits = LLVMSizeOfTypeInBits(data_layout, type);
    return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

static LLVMTypeRef integer_like(LLVMTypeRef type)
{
    return LLVMIntType((unsigned)LLVMSizeOfTypeInBits(data_layout, type));
}

/* Frozen, or the bits above a value that was never set could be anything. */
LLVMValueRef to_bits(LLVMBuilderRef builder, LLVMValueRef scalar)
{
    scalar = LLVMBuildFreeze(builder, scalar, "");
    if (is_kind(scalar, LLVMPointerTypeKind))
        return LLVMBuildPtrToInt(builder, scalar, LLVMInt64Type(), "");
    scalar = LLVMBuildBitCast(builder, scalar, integer_like(LLVMTypeOf(scalar)), "");
    return LLVMBuildZExtOrBitCast(builder, scalar, LLVMInt64Type(), "");
}

LLVMValueRef from_bits(LLVMBuilderRef builder, LLVMValueRef bits, LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        return LLVMBuildIntToPtr(builder, bits, type, "");
    bits = LLVMBuildTruncOrBitCast(builder, bits, integer_like(type), "");
    return LLVMBuildBitCast(builder, bits, type, "");
}
