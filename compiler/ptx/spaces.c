/* Addresses and their spaces: cvta, isspacep, and the pass that finishes them.
 *
 * An address in any space but shared memory is the pointer itself. A shared address is an offset in
 * the block's shared memory, so it fits in 32 bits. The instructions leave calls that stand for
 * conversions and tests, since only after inlining can most be traced to a variable.
 *
 * resolve_address_spaces needs: calls inlined. Gives: none of those calls. A shared address that is
 * traced becomes an element of its array again, for the checker and the vectoriser. Any other is
 * added to the start of shared memory, and the checker finds its array by where it falls. */
#include "internal.h"

#include <string.h>

static const char to_shared[] = "ptx.to_shared", from_shared[] = "ptx.from_shared",
                  in_space[] = "ptx.in_space";

/* ---- The instructions ------------------------------------------------------------------------ */

LLVMValueRef shared_address_of(LLVMBuilderRef builder, LLVMValueRef pointer)
{
    return CALL(to_shared, I64, pointer);
}

LLVMValueRef add_shared_variable(LLVMModuleRef module, const char *name, LLVMTypeRef type,
                                 unsigned alignment)
{
    LLVMValueRef variable = LLVMAddGlobalInAddressSpace(module, type, name, SHARED_SPACE);
    LLVMSetInitializer(variable, LLVMGetUndef(type));
    LLVMSetAlignment(variable, alignment);
    make_internal(variable);
    return variable;
}

static LLVMValueRef pointer_to(struct ptx *ptx, const struct operand *operand, enum ptx_space space)
{
    LLVMBuilderRef builder = ptx->builder;
    LLVMValueRef base = read_address(ptx, operand);
    uint64_t offset = operand->constant.bits;
    if (space == PTX_SHARED && !is_shared_variable(underlying_object(base))) {
        base = LLVMTypeOf(base) == POINTER ? BUILD(PtrToInt, base, I64) : base;
        base = offset ? BUILD(Add, base, number_like(base, (int64_t)offset)) : base;
        return CALL(from_shared, POINTER, resize(builder, base, 64, false));
    }
    if (LLVMTypeOf(base) == I32)
        ptx_fail(ptx, "'%s' has 32 bits, which hold only an address in shared memory",
                 operand->name);
    base = reinterpret(builder, base, POINTER);
    return offset ? at_offset(builder, base, offset) : base;
}

LLVMValueRef ptx_address(struct ptx *ptx, unsigned index, enum ptx_space space)
{
    if (operand_at(ptx, index)->kind != ADDRESS || operand_at(ptx, index)->second)
        ptx_fail(ptx, "operand %u must be an address in brackets", index + 1);
    return pointer_to(ptx, operand_at(ptx, index), space);
}

static enum ptx_space require_space(struct ptx *ptx)
{
    enum ptx_space space = ptx_take_space(ptx);
    if (space == PTX_GENERIC)
        ptx_fail(ptx, "it needs one of the spaces .global, .shared, .local, .const and .param");
    return space;
}

static LLVMValueRef read_pointer(struct ptx *ptx, enum ptx_space space)
{
    const struct operand *operand = operand_at(ptx, 1);
    if (operand->kind != NAMED && operand->kind != LITERAL)
        ptx_fail(ptx, "a source must be a register, a variable or a constant");
    return pointer_to(ptx, operand, space);
}

static void lower_cvta(struct ptx *ptx, LLVMBuilderRef builder, int variant)
{
    (void)variant;
    bool from_generic = ptx_take(ptx, "to");
    enum ptx_space space = require_space(ptx);
    LLVMValueRef pointer = read_pointer(ptx, from_generic ? PTX_GENERIC : space);
    ptx_write(ptx, 0, ptx_take_type(ptx, NULL),
              from_generic && space == PTX_SHARED ? shared_address_of(builder, pointer) : pointer);
}

static void lower_isspacep(struct ptx *ptx, LLVMBuilderRef builder, int variant)
{
    (void)variant;
    LLVMValueRef space = i32(require_space(ptx));
    ptx_write(ptx, 0, PREDICATE, CALL(in_space, I1, read_pointer(ptx, PTX_GENERIC), space));
}

const struct ptx_row ptx_spaces[] = {
    {"cvta", "u64", lower_cvta, 0},
    {"isspacep", NULL, lower_isspacep, 0},
    {0},
};

/* ---- Shared addresses at run time ------------------------------------------------------------ */

/* Every back end puts an extern array after the room for the static ones. Addresses are frozen here
 * and below, so that the checker takes what is made of them for a plain subscript. */
static LLVMValueRef start_of_shared(LLVMBuilderRef builder)
{
    LLVMModuleRef module = LLVMGetGlobalParent(function_at(builder));
    LLVMValueRef dynamic = LLVMGetNamedGlobal(module, SHARED_LANDMARK);
    if (!dynamic)
        dynamic = LLVMAddGlobalInAddressSpace(module, LLVMArrayType2(I8, 0), SHARED_LANDMARK,
                                              SHARED_SPACE);
    LLVMValueRef address = BUILD(PtrToInt, LLVMConstPointerCast(dynamic, POINTER), I64);
    return BUILD(Sub, BUILD(Freeze, address), i64(GPUSHIM__STATIC_SHARED_ROOM));
}

static LLVMValueRef offset_in_shared(LLVMBuilderRef builder, LLVMValueRef pointer)
{
    LLVMValueRef address = BUILD(Freeze, BUILD(PtrToInt, pointer, I64));
    return BUILD(Sub, address, start_of_shared(builder));
}

/* An element's address as the array's plus its subscripts, which the vectoriser can follow. */
static LLVMValueRef address_by_parts(LLVMBuilderRef builder, LLVMValueRef pointer)
{
    if (opcode_of(pointer) != LLVMGetElementPtr)
        return offset_in_shared(builder, pointer);
    LLVMValueRef address = address_by_parts(builder, operand(pointer, 0));
    for (unsigned i = 1; i < operand_count(pointer); i++) {
        bool is_field;
        LLVMTypeRef type = indexed_type(pointer, i, &is_field);
        LLVMValueRef index = resize(builder, operand(pointer, i), 64, true);
        address =
            BUILD(Add, address,
                  is_field ? i64(field_offset(pointer, i)) : BUILD(Mul, index, i64(size_of(type))));
    }
    return address;
}

/* Some programs give a generic address where a shared one is due. That has more than 32 bits. */
static LLVMValueRef untraced_pointer(LLVMBuilderRef builder, LLVMValueRef address)
{
    LLVMValueRef is_generic = BUILD(ICmp, LLVMIntUGT, address, i64(UINT32_MAX));
    LLVMValueRef sum = BUILD(Add, start_of_shared(builder), address);
    return BUILD(IntToPtr, BUILD(Select, is_generic, address, sum), POINTER);
}

/* ---- Tracing an address to its array --------------------------------------------------------- */

/* What a number is. A CYCLE is made from a phi that is being traced, and is whatever that is. */
struct trace {
    enum { PLAIN, CYCLE, IN_ARRAY, LOST } kind;
    LLVMValueRef array;
};

struct tracer {
    struct map known; /* a struct trace for each number that is PLAIN, or is being traced */
    unsigned steps_left;
};

static struct trace plain = {.kind = PLAIN}, cycle = {.kind = CYCLE}, lost = {.kind = LOST};

static struct trace either(struct trace a, struct trace b)
{
    if (a.kind == CYCLE || b.kind == CYCLE)
        return a.kind == CYCLE ? b : a;
    return a.kind == b.kind && a.array == b.array ? a : lost;
}

/* What is added to an address is taken for an offset, as in C. Two addresses may make the distance
 * between two arrays, and one that is scaled or subtracted may be a part of such a distance. */
static struct trace combined(LLVMOpcode opcode, struct trace a, struct trace b)
{
    bool commutes = opcode == LLVMAdd || opcode == LLVMXor || opcode == LLVMOr || opcode == LLVMAnd;
    if (a.kind == PLAIN && (commutes || b.kind == PLAIN))
        return b;
    return b.kind == PLAIN && (commutes || opcode == LLVMSub) ? a
           : a.kind <= CYCLE && b.kind <= CYCLE               ? plain
                                                              : lost;
}

static struct trace trace_number(struct tracer *tracer, LLVMValueRef number);

/* A register starts as zero, which is no address that a program would use. */
static struct trace trace_choice(struct tracer *tracer, LLVMValueRef choice)
{
    struct trace result = cycle;
    bool may_be_unset = false;
    for (unsigned i = LLVMIsASelectInst(choice) != NULL; i < operand_count(choice); i++) {
        LLVMValueRef each = operand(choice, i);
        if (LLVMIsUndef(each) || (LLVMIsAConstant(each) && LLVMIsNull(each)))
            may_be_unset = true;
        else
            result = either(result, trace_number(tracer, each));
    }
    return may_be_unset && result.kind == CYCLE ? plain : result;
}

static struct trace trace_number(struct tracer *tracer, LLVMValueRef number)
{
    if (calls(number, to_shared)) {
        LLVMValueRef object = underlying_object(operand(number, 0));
        return is_shared_variable(object) ? (struct trace){IN_ARRAY, object} : lost;
    }
    if (LLVMIsATruncInst(number) || LLVMIsAZExtInst(number) || LLVMIsASExtInst(number))
        return trace_number(tracer, operand(number, 0));
    bool is_choice = LLVMIsAPHINode(number) || LLVMIsASelectInst(number);
    if (!is_choice && !LLVMIsABinaryOperator(number))
        return plain;
    const struct trace *known = map_get(&tracer->known, number);
    if (known || tracer->steps_left == 0)
        return known ? *known : lost;
    tracer->steps_left--;

    map_put(&tracer->known, number, &cycle);
    struct trace result;
    if (is_choice) {
        result = trace_choice(tracer, number);
    } else {
        struct trace first = trace_number(tracer, operand(number, 0));
        result = combined(opcode_of(number), first, trace_number(tracer, operand(number, 1)));
    }
    map_put(&tracer->known, number, result.kind == PLAIN ? &plain : NULL);
    return result;
}

static LLVMValueRef resolve_from_shared(LLVMValueRef call)
{
    enum { MOST_STEPS = 400 };
    LLVMBuilderRef builder = before(call);
    LLVMValueRef address = operand(call, 0);
    struct trace trace = trace_number(&(struct tracer){.steps_left = MOST_STEPS}, address);
    if (trace.kind != IN_ARRAY)
        return untraced_pointer(builder, address);
    LLVMValueRef array = LLVMConstPointerCast(trace.array, POINTER);
    LLVMValueRef offset = BUILD(Sub, address, offset_in_shared(builder, array));
    return BUILD(GEP2, I8, array, &offset, 1);
}

/* ---- Which space is a pointer in? ------------------------------------------------------------ */

static bool is_constant_variable(LLVMValueRef value)
{
    return LLVMIsAGlobalVariable(value) &&
           LLVMGetPointerAddressSpace(LLVMTypeOf(value)) == CONSTANT_SPACE;
}

/* PTX_GENERIC if that cannot be told. */
static enum ptx_space known_space(LLVMValueRef pointer)
{
    LLVMValueRef object = underlying_object(pointer);
    if (LLVMIsAGlobalVariable(object))
        return is_shared_variable(object)     ? PTX_SHARED
               : is_constant_variable(object) ? PTX_CONST
                                              : PTX_GLOBAL;
    if (LLVMIsAAllocaInst(object) || is_struct_argument(object))
        return PTX_LOCAL;
    return memory_of(pointer) == GLOBAL_MEMORY ? PTX_GLOBAL : PTX_GENERIC;
}

static LLVMValueRef is_within(LLVMBuilderRef builder, LLVMValueRef pointer, LLVMValueRef start,
                              uint64_t size)
{
    LLVMValueRef first = BUILD(PtrToInt, BUILD(PointerCast, start, POINTER), I64);
    return BUILD(ICmp, LLVMIntULT, BUILD(Sub, BUILD(PtrToInt, pointer, I64), first), i64(size));
}

static LLVMValueRef test_space(LLVMBuilderRef builder, LLVMValueRef pointer, enum ptx_space space)
{
    LLVMValueRef found = LLVMConstNull(I1);
    if (space == PTX_SHARED) {
        LLVMValueRef dynamic = call_op(builder, GPUSHIM__OP_dynamic_bytes, I64, NULL, 0);
        return BUILD(ICmp, LLVMIntULE, offset_in_shared(builder, pointer),
                     BUILD(Add, dynamic, i64(GPUSHIM__STATIC_SHARED_ROOM)));
    }
    if (space == PTX_LOCAL) {
        LLVMValueRef answer = CALL("gpushim__is_local", I32, BUILD(PtrToInt, pointer, I64));
        make_pure(LLVMGetCalledValue(answer));
        return BUILD(IsNotNull, answer);
    }
    if (space == PTX_GLOBAL) {
        for (enum ptx_space other = PTX_SHARED; other <= PTX_CONST; other++)
            found = BUILD(Or, test_space(builder, pointer, other), found);
        return BUILD(Not, found);
    }
    EACH_GLOBAL (global, LLVMGetGlobalParent(function_at(builder))) {
        if (!is_constant_variable(global) || LLVMIsDeclaration(global))
            continue;
        uint64_t size = size_of(LLVMGlobalGetValueType(global));
        found = BUILD(Or, is_within(builder, pointer, global, size), found);
    }
    return found;
}

/* A __grid_constant__ parameter is a local here, which clang hands to a call of this. Every test
 * that could find one has been inlined into its kernel. */
static const char annotation[] = "llvm.var.annotation";

static bool marks_grid_constant(LLVMValueRef call)
{
    if (!calls(call, annotation))
        return false;
    LLVMValueRef text = LLVMGetInitializer(underlying_object(operand(call, 1)));
    return LLVMIsAConstantDataArray(text) &&
           strcmp(LLVMGetAsString(text, &(size_t){0}), "gpushim_grid_constant") == 0;
}

bool has_grid_constants(LLVMModuleRef module)
{
    EACH_FUNCTION (function, module)
        if (starts_with(name_of(function), annotation))
            EACH_USER (call, function)
                if (marks_grid_constant(call))
                    return true;
    return false;
}

static unsigned index_of_param(LLVMValueRef param)
{
    unsigned index = 0;
    while ((param = LLVMGetPreviousParam(param)))
        index++;
    return index;
}

static LLVMValueRef is_in_grid_constant(LLVMBuilderRef builder, LLVMValueRef pointer)
{
    LLVMValueRef found = LLVMConstNull(I1), kernel = function_at(builder);
    EACH_INSTRUCTION (call, kernel_id(kernel) ? LLVMGetEntryBasicBlock(kernel) : NULL) {
        if (!marks_grid_constant(call))
            continue;
        LLVMValueRef start = underlying_object(operand(call, 0));
        uint64_t size = LLVMIsAAllocaInst(start) ? size_of(LLVMGetAllocatedType(start))
                                                 : param_layout(kernel, index_of_param(start)).size;
        found = BUILD(Or, is_within(builder, pointer, start, size), found);
    }
    return found;
}

/* The window of parameters lies within that of global memory. */
static LLVMValueRef resolve_in_space(LLVMValueRef call)
{
    LLVMBuilderRef builder = before(call);
    LLVMValueRef pointer = operand(call, 0);
    enum ptx_space known = known_space(pointer), asked = constant_operand(call, 1);
    if (asked == PTX_PARAM)
        return is_in_grid_constant(builder, pointer);
    LLVMValueRef found = known == PTX_GENERIC ? test_space(builder, pointer, asked)
                                              : LLVMConstInt(I1, known == asked, false);
    if (asked != PTX_GLOBAL && asked != PTX_LOCAL)
        return found;
    return BUILD(Select, is_in_grid_constant(builder, pointer),
                 LLVMConstInt(I1, asked == PTX_GLOBAL, false), found);
}

/* ---- The pass -------------------------------------------------------------------------------- */

static LLVMValueRef resolve_to_shared(LLVMValueRef call)
{
    return address_by_parts(before(call), operand(call, 0));
}

static void resolve(LLVMModuleRef module, const char *name, LLVMValueRef (*value_of)(LLVMValueRef))
{
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    for (LLVMUseRef use; function && (use = LLVMGetFirstUse(function));) {
        LLVMValueRef call = LLVMGetUser(use);
        replace(call, value_of(call));
    }
}

void resolve_address_spaces(LLVMModuleRef module)
{
    resolve(module, in_space, resolve_in_space);
    resolve(module, from_shared, resolve_from_shared);
    resolve(module, to_shared, resolve_to_shared);
    if (!has_grid_constants(module))
        return;
    EACH_INSTRUCTION_IN (call, module)
        if (marks_grid_constant(call))
            replace(call, NULL);
}
