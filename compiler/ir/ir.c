#include "ir.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

LLVMTargetDataRef data_layout;

const char *name_of(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

unsigned operand_count(LLVMValueRef user)
{
    return LLVMIsACallInst(user) ? LLVMGetNumArgOperands(user) : (unsigned)LLVMGetNumOperands(user);
}

LLVMOpcode opcode_of(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

bool is_constant(LLVMValueRef value, int64_t *number)
{
    if (!LLVMIsAConstantInt(value) || LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
        return false;
    *number = LLVMConstIntGetSExtValue(value);
    return true;
}

bool mentions(LLVMValueRef constant, bool (*is_wanted)(LLVMValueRef value))
{
    if (!LLVMIsAConstant(constant) || LLVMIsAGlobalValue(constant))
        return is_wanted(constant);
    for (unsigned i = 0; i < operand_count(constant); i++)
        if (mentions(operand(constant, i), is_wanted))
            return true;
    return false;
}

bool is_kind(LLVMValueRef value, LLVMTypeKind kind)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == kind;
}

bool is_division(LLVMValueRef value)
{
    LLVMOpcode opcode = opcode_of(value);
    return opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMURem || opcode == LLVMSRem;
}

LLVMValueRef incoming_from(LLVMValueRef phi, LLVMBasicBlockRef block)
{
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        if (LLVMGetIncomingBlock(phi, i) == block)
            return LLVMGetIncomingValue(phi, i);
    return NULL;
}

LLVMValueRef accessed_address(LLVMValueRef access)
{
    return operand(access, LLVMIsAStoreInst(access) ? 1 : 0);
}

LLVMTypeRef accessed_type(LLVMValueRef access)
{
    return LLVMTypeOf(LLVMIsAStoreInst(access) ? operand(access, 0) : access);
}

LLVMValueRef underlying_object(LLVMValueRef pointer)
{
    while (opcode_of(pointer) == LLVMGetElementPtr || opcode_of(pointer) == LLVMAddrSpaceCast)
        pointer = operand(pointer, 0);
    return pointer;
}

uint64_t size_of(LLVMTypeRef type)
{
    return LLVMABISizeOfType(data_layout, type);
}

uint64_t packed_size(LLVMTypeRef type)
{
    return LLVMSizeOfTypeInBits(data_layout, type) == 8 * size_of(type) ? size_of(type) : 0;
}

LLVMTypeRef indexed_type(LLVMValueRef gep, unsigned index, bool *is_field)
{
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    *is_field = false;
    for (unsigned i = 2; i <= index; i++) {
        *is_field = LLVMGetTypeKind(type) == LLVMStructTypeKind;
        type = *is_field ? LLVMStructGetTypeAtIndex(
                               type, (unsigned)LLVMConstIntGetZExtValue(operand(gep, i)))
                         : LLVMGetElementType(type);
    }
    return type;
}

uint64_t field_offset(LLVMValueRef gep, unsigned index)
{
    bool is_field;
    return LLVMOffsetOfElement(data_layout, indexed_type(gep, index - 1, &is_field),
                               (unsigned)LLVMConstIntGetZExtValue(operand(gep, index)));
}

static unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void add_attribute(LLVMValueRef function, const char *name, uint64_t value)
{
    LLVMAttributeRef attribute =
        LLVMCreateEnumAttribute(LLVMGetGlobalContext(), attribute_kind(name), value);
    LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, attribute);
}

void remove_attribute(LLVMValueRef function, LLVMAttributeIndex where, const char *name)
{
    if (attribute_kind(name))
        LLVMRemoveEnumAttributeAtIndex(function, where, attribute_kind(name));
    else
        LLVMRemoveStringAttributeAtIndex(function, where, name, (unsigned)strlen(name));
}

LLVMAttributeRef find_attribute(LLVMValueRef function, LLVMAttributeIndex where, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, where, attribute_kind(name));
}

bool is_struct_argument(LLVMValueRef value)
{
    LLVMValueRef function = LLVMIsAArgument(value) ? LLVMGetParamParent(value) : NULL;
    for (unsigned i = 0; function && i < LLVMCountParams(function); i++)
        if (LLVMGetParam(function, i) == value)
            return find_attribute(function, i + 1, "byval") != NULL;
    return false;
}

void run_passes(LLVMModuleRef module, const char *pipeline)
{
    run_passes_for(NULL, module, pipeline);
}

void run_passes_for(LLVMTargetMachineRef machine, LLVMModuleRef module, const char *pipeline)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, pipeline, machine, options);
    if (error)
        fatal(pipeline, LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
}
