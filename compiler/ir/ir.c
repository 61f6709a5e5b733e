#include "ir.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>
#include <string.h>

LLVMTargetDataRef data_layout;

const char *name_of(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

/* The C++ library's. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

const char *demangled(LLVMValueRef global)
{
    const char *name = name_of(global);
    if (!starts_with(name, "_Z"))
        return format("%s", name);
    char *text = __cxa_demangle(name, NULL, NULL, NULL);
    if (!text) /* a variable's name with a suffix, such as clang's ".const" */
        text = __cxa_demangle(copy_text(name, strcspn(name, ".")), NULL, NULL, NULL);
    name = format("%s", text ? text : name);
    free(text);
    return name;
}

const char *callee_name(LLVMValueRef call)
{
    return name_of(LLVMGetCalledValue(call));
}

bool calls(LLVMValueRef value, const char *prefix)
{
    return LLVMIsACallInst(value) && LLVMIsAFunction(LLVMGetCalledValue(value)) &&
           starts_with(callee_name(value), prefix);
}

bool calls_any(LLVMValueRef value, const char *patterns)
{
    return calls(value, "") && matches(callee_name(value), patterns);
}

LLVMValueRef function_of(LLVMValueRef instruction)
{
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

size_t count_instructions(LLVMValueRef function)
{
    size_t count = 0;
    EACH_INSTRUCTION_OF (instruction, function)
        count++;
    return count;
}

unsigned operand_count(LLVMValueRef user)
{
    return LLVMIsACallInst(user) ? LLVMGetNumArgOperands(user) : (unsigned)LLVMGetNumOperands(user);
}

LLVMValueRef *operands_of(LLVMValueRef user)
{
    LLVMValueRef *operands = allocate(operand_count(user), sizeof(LLVMValueRef));
    for (unsigned i = 0; i < operand_count(user); i++)
        operands[i] = operand(user, i);
    return operands;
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

/* Returns the new end of the list. A variable's one operand is its first value. */
static struct reached **reach(LLVMValueRef value, LLVMValueRef user, struct map *seen,
                              struct reached **end)
{
    if (!LLVMIsAConstant(value) || LLVMIsAConstantInt(value) || map_get(seen, value))
        return end;
    map_put(seen, value, value);
    if (LLVMIsAGlobalValue(value)) {
        *end = allocate(1, sizeof **end);
        **end = (struct reached){value, user, NULL};
        end = &(*end)->next;
    }
    if (!LLVMIsAFunction(value)) {
        for (unsigned i = 0; i < operand_count(value); i++)
            end = reach(operand(value, i), user, seen, end);
        return end;
    }
    EACH_INSTRUCTION_OF (instruction, value)
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
            end = reach(operand(instruction, (unsigned)i), instruction, seen, end);
    return end;
}

struct reached *reached_from(LLVMValueRef root)
{
    struct reached *first = NULL;
    reach(root, NULL, &(struct map){0}, &first);
    return first;
}

bool is_aggregate(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMStructTypeKind ||
           LLVMGetTypeKind(type) == LLVMArrayTypeKind;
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

/* Returns false if some path leads to anything but `*common`, which it sets at the first. */
static bool has_base(LLVMValueRef pointer, base_fn *base_of, struct map *seen, LLVMValueRef *common)
{
    LLVMValueRef base = base_of(pointer);
    if (!base || map_get(seen, base))
        return true;
    if (!LLVMIsAPHINode(base) && !LLVMIsASelectInst(base)) {
        *common = *common ? *common : base;
        return *common == base;
    }
    map_put(seen, base, base);
    for (unsigned i = LLVMIsASelectInst(base) ? 1 : 0; i < operand_count(base); i++)
        if (!has_base(operand(base, i), base_of, seen, common))
            return false;
    return true;
}

LLVMValueRef common_base(LLVMValueRef pointer, base_fn *base_of)
{
    LLVMValueRef common = NULL;
    return has_base(pointer, base_of, &(struct map){0}, &common) ? common : NULL;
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

struct layout param_layout(LLVMValueRef function, unsigned index)
{
    LLVMAttributeRef byval = find_attribute(function, index + 1, "byval");
    LLVMAttributeRef align = byval ? find_attribute(function, index + 1, "align") : NULL;
    LLVMTypeRef type =
        byval ? LLVMGetTypeAttributeValue(byval) : LLVMTypeOf(LLVMGetParam(function, index));
    return (struct layout){size_of(type), align ? LLVMGetEnumAttributeValue(align)
                                                : LLVMABIAlignmentOfType(data_layout, type)};
}

/* Programs read arrays through wider types than they declare, and on a GPU that works. */
unsigned generous_alignment(LLVMValueRef variable)
{
    unsigned align = LLVMPreferredAlignmentOfGlobal(data_layout, variable);
    return size_of(LLVMGlobalGetValueType(variable)) >= 16 && align < 16 ? 16 : align;
}

unsigned argument_alignment(LLVMValueRef call, unsigned index)
{
    LLVMAttributeRef align = LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_kind("align"));
    return align ? (unsigned)LLVMGetEnumAttributeValue(align) : 1;
}

unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void add_attribute(LLVMValueRef function, const char *name, uint64_t value)
{
    LLVMAttributeRef attribute =
        LLVMCreateEnumAttribute(LLVMGetGlobalContext(), attribute_kind(name), value);
    LLVMAddAttributeAtIndex(function, FUNCTION_INDEX, attribute);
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

void make_pure(LLVMValueRef function)
{
    add_attribute(function, "memory", 0);
    add_attribute(function, "willreturn", 0);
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

/* Even without fast-math flags, instcombine makes pow(8, x) into exp2(3 * x), and rounding that
 * product costs up to hundreds of ulp. These attributes tell it that there is no exp2. */
static void keep_powers(LLVMModuleRef module)
{
    EACH_FUNCTION (function, module) {
        if (LLVMIsDeclaration(function))
            continue;
        LLVMAddTargetDependentFunctionAttr(function, "no-builtin-exp2", "");
        LLVMAddTargetDependentFunctionAttr(function, "no-builtin-exp2f", "");
    }
}

void run_passes_for(LLVMTargetMachineRef machine, LLVMModuleRef module, const char *pipeline)
{
    if (strstr(pipeline, COMBINE))
        keep_powers(module);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, pipeline, machine, options);
    if (error)
        die("%s: %s", pipeline, LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
}

/* LLVM's passes leave a function alone while it is optnone. */
void run_passes_on(LLVMTargetMachineRef machine, LLVMModuleRef module,
                   bool (*is_wanted)(LLVMValueRef function), const char *pipeline)
{
    EACH_FUNCTION (function, module)
        if (!LLVMIsDeclaration(function) && !is_wanted(function))
            add_attribute(function, "optnone", 0);
    run_passes_for(machine, module, pipeline);
    EACH_FUNCTION (function, module)
        remove_attribute(function, FUNCTION_INDEX, "optnone");
}
