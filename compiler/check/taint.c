/* taint.c: which values may be undefined, and which memory may hold them?
 * Needs: locals promoted, declarations gathered, canonical flow. Gives: a taint for each value.
 *
 * A taint has a byte for the value itself, the next for what it points to, and so on. It spreads
 * from operands to users, through calls too, and back from a store to the variables that its
 * address may lead to. Bits are never cleared, so the worklist empties. A taint that is missed
 * only hides a fault, since the library clears the shadow of whatever it stores. */
#include "undefined.h"

#include "compiler/ir/declarations.h"

#include <string.h>

enum { LEVEL = 8, OWN = (1 << LEVEL) - 1 };
enum { MOST_SHADOWED_BYTES = 64 * 1024 }; /* of a local, whose shadow is twice as large */

static struct map taints;
static LLVMValueRef *pending;
static size_t pending_count;

/* ---- Kinds of value and instruction ---------------------------------------------------------- */

static bool is_compound(LLVMTypeRef type)
{
    return is_aggregate(type) || LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

unsigned count_leaves(LLVMTypeRef type)
{
    uint64_t count = type != VOID;
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
        count = 0;
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            count += count_leaves(LLVMStructGetTypeAtIndex(type, i));
    } else if (is_compound(type)) {
        count = is_aggregate(type) ? LLVMGetArrayLength2(type) : LLVMGetVectorSize(type);
        count *= count_leaves(LLVMGetElementType(type));
    }
    return count <= GPUSHIM__STATE_SLOTS ? (unsigned)count : GPUSHIM__STATE_SLOTS + 1;
}

LLVMTypeRef leaf_type(LLVMTypeRef type, unsigned leaf, uint64_t *offset)
{
    if (!is_compound(type))
        return type;
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind) {
        LLVMTypeRef element = LLVMGetElementType(type);
        *offset += leaf / count_leaves(element) * size_of(element);
        return leaf_type(element, leaf % count_leaves(element), offset);
    }
    unsigned field = 0;
    while (leaf >= count_leaves(LLVMStructGetTypeAtIndex(type, field)))
        leaf -= count_leaves(LLVMStructGetTypeAtIndex(type, field++));
    *offset += LLVMOffsetOfElement(data_layout, type, field);
    return leaf_type(LLVMStructGetTypeAtIndex(type, field), leaf, offset);
}

static enum flow flow_of_call(LLVMValueRef call)
{
    if (op_has(call, MOVES_VALUE))
        return SHUFFLES;
    if (op_has(call, FOR_WARP)) {
        const char *name = ops[op_of(call)].name;
        return matches(name, "ballot vote_* reduce_*") ? GATHERS
               : matches(name, "mma*")                 ? ACCUMULATES
                                                       : STOPS;
    }
    if (calls_users_code(call) || is_compound(LLVMTypeOf(call)))
        return STOPS;
    if (calls_any(call, "llvm.fsh[lr].* llvm.bswap.* llvm.bitreverse.*"))
        return BITWISE;
    return is_pure_call(call) || (!op_of(call) && is_scalar(LLVMTypeOf(call)) &&
                                  !calls(call, "gpushim__") && !is_helper(LLVMGetCalledValue(call)))
               ? COMPUTES /* as the C library's functions do */
               : STOPS;
}

enum flow flow_of(LLVMValueRef instruction)
{
    switch (opcode_of(instruction)) {
    case LLVMPHI:
        return CHOOSES;
    case LLVMSelect:
        return LLVMTypeOf(operand(instruction, 0)) == I1 ? CHOOSES : STOPS;
    case LLVMExtractValue:
    case LLVMInsertValue:
        return ARRANGES;
    case LLVMExtractElement:
    case LLVMInsertElement:
        return LLVMIsAConstantInt(operand(instruction, operand_count(instruction) - 1)) ? ARRANGES
                                                                                        : STOPS;
    case LLVMCall:
        return flow_of_call(instruction);
    case LLVMLoad:
    case LLVMAlloca:
    case LLVMAtomicRMW:
        return STOPS;
    default:
        break;
    }
    if (count_leaves(LLVMTypeOf(instruction)) == 0 || is_compound(LLVMTypeOf(instruction)) ||
        operand_count(instruction) == 0 || is_compound(LLVMTypeOf(operand(instruction, 0))))
        return STOPS;
    static const LLVMOpcode bitwise[] = {
        LLVMAnd,     LLVMOr,     LLVMXor,      LLVMShl,      LLVMLShr,         LLVMAShr,
        LLVMAdd,     LLVMSub,    LLVMMul,      LLVMTrunc,    LLVMZExt,         LLVMSExt,
        LLVMBitCast, LLVMFreeze, LLVMPtrToInt, LLVMIntToPtr, LLVMAddrSpaceCast};
    for (size_t i = 0; i < COUNT(bitwise); i++)
        if (opcode_of(instruction) == bitwise[i])
            return BITWISE;
    return COMPUTES;
}

static bool sets_bit_field(LLVMValueRef step)
{
    return starts_with(name_of(step), "bf.set");
}

/* SROA names its steps that cut and join integers, and clang those that set a bit-field. */
bool only_moves(LLVMValueRef instruction)
{
    enum flow flow = flow_of(instruction);
    if (flow != BITWISE)
        return flow == CHOOSES || flow == ARRANGES || flow == SHUFFLES;
    if (LLVMIsACastInst(instruction) && !LLVMIsAZExtInst(instruction) &&
        !LLVMIsASExtInst(instruction))
        return true;
    const char *name = name_of(instruction);
    LLVMUseRef use = LLVMGetFirstUse(instruction);
    return LLVMIsAFreezeInst(instruction) || strstr(name, "insert.") || strstr(name, "extract.") ||
           sets_bit_field(instruction) ||
           (use && starts_with(name, "bf.clear") && sets_bit_field(LLVMGetUser(use)));
}

static bool may_define_some_bits(LLVMValueRef instruction)
{
    LLVMOpcode opcode = opcode_of(instruction);
    return opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMShl || opcode == LLVMLShr ||
           opcode == LLVMZExt || opcode == LLVMMul || opcode == LLVMCall;
}

LLVMValueRef local_of(LLVMValueRef pointer)
{
    LLVMValueRef object = object_of(pointer);
    return object && is_local(object) ? object : NULL;
}

bool stays_own(LLVMValueRef pointer)
{
    LLVMValueRef object = object_of(pointer);
    return object && (is_local(object) || is_table(object));
}

bool is_small_copy(LLVMValueRef copy)
{
    uint64_t bytes;
    return has_fixed_size(copy, &bytes) && bytes <= SMALL_COPY;
}

static bool escapes_by(LLVMValueRef pointer, LLVMValueRef local)
{
    EACH_USER (user, pointer) {
        bool stays = LLVMIsAGetElementPtrInst(user)
                         ? base_of(user) == local && !escapes_by(user, local)
                     : LLVMIsAMemIntrinsic(user) ? is_small_copy(user)
                     : LLVMIsAStoreInst(user)    ? operand(user, 0) != pointer
                                                 : LLVMIsALoadInst(user) || LLVMIsAICmpInst(user);
        if (!stays)
            return true;
    }
    return false;
}

bool escapes(LLVMValueRef local)
{
    return escapes_by(local, local);
}

/* ---- Calls ----------------------------------------------------------------------------------- */

struct values {
    LLVMValueRef *items;
    size_t count;
};

static struct map callers, callees; /* to a struct values */

static struct values *values_in(struct map *map, LLVMValueRef key)
{
    if (!map_get(map, key))
        map_put(map, key, allocate(1, sizeof(struct values)));
    return map_get(map, key);
}

#define EACH_VALUE(each, map, key)                                                                 \
    for (struct values *each##_all = values_in(map, key); each##_all; each##_all = NULL)           \
        EACH_OF (LLVMValueRef, each, each##_all->items, each##_all->count)

static void link_call(LLVMValueRef call, LLVMValueRef function)
{
    if (LLVMIsDeclaration(function) || kernel_id(function) || is_helper(function) ||
        LLVMGlobalGetValueType(function) != LLVMGetCalledFunctionType(call) ||
        LLVMIsFunctionVarArg(LLVMGetCalledFunctionType(call)))
        return;
    struct values *to = values_in(&callees, call), *from = values_in(&callers, function);
    *APPEND(to->items, to->count) = function;
    *APPEND(from->items, from->count) = call;
}

/* A pointer may lead to any function whose type is the call's. */
static void link_callees(LLVMValueRef call)
{
    if (LLVMIsAFunction(LLVMGetCalledValue(call)))
        link_call(call, LLVMGetCalledValue(call));
    else
        EACH_FUNCTION (function, module_of(call))
            link_call(call, function);
}

/* ---- Spreading ------------------------------------------------------------------------------- */

static unsigned all_of(LLVMValueRef value)
{
    return (unsigned)(uintptr_t)map_get(&taints, value);
}

unsigned taint_of(LLVMValueRef value)
{
    return all_of(value) & OWN;
}

unsigned taint_at(LLVMValueRef pointer)
{
    return all_of(pointer) >> LEVEL & OWN;
}

void taint(LLVMValueRef value, unsigned bits)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!is_kind(value, LLVMPointerTypeKind) && type != I64 && !is_compound(type))
        bits &= OWN;
    if (!(bits & (COMPUTABLE | COPIED)))
        bits &= ~(unsigned)OWN;
    if (!(bits & ~all_of(value)) || count_leaves(type) - 1 >= GPUSHIM__STATE_SLOTS)
        return;
    map_put(&taints, value, (void *)(uintptr_t)(bits | all_of(value)));
    *APPEND(pending, pending_count) = value;
}

void taint_like(LLVMValueRef value, LLVMValueRef other)
{
    taint(value, all_of(other));
}

static bool is_landmark(LLVMValueRef global)
{
    return strcmp(name_of(global), SHARED_LANDMARK) == 0;
}

/* Each function has its own stand-ins. All extern arrays are one, and PTX reaches any array from
 * the landmark. */
static void taint_shared(LLVMValueRef array, unsigned bits)
{
    LLVMValueRef global = global_of(array), function = function_of(array);
    EACH_USER (other, LLVMGetCalledValue(array)) {
        if (!is_shared_array(other) || (function_of(other) != function && kernel_id(function) &&
                                        kernel_id(function_of(other))))
            continue;
        LLVMValueRef its = global_of(other);
        if (its == global || (LLVMIsDeclaration(its) && LLVMIsDeclaration(global)) ||
            is_landmark(its) || is_landmark(global))
            taint(other, bits);
    }
}

/* Shared memory has a bitmap of its own for what is COPIED. And anything may come to a local by a
 * way that is not followed here. */
static void taint_object(LLVMValueRef object, unsigned bits)
{
    if (is_shared_array(object)) {
        bits &=
            bits >> LEVEL & COMPUTABLE ? ~((unsigned)COPIED << LEVEL) : ~((unsigned)OWN << LEVEL);
        if (bits & ~all_of(object))
            taint_shared(object, bits);
    } else if (is_local(object) && bytes_in(object) <= MOST_SHADOWED_BYTES &&
               bits & ~all_of(object)) {
        taint(object, bits >> LEVEL & OWN && escapes(object)
                          ? bits | (DECLARED | UNTOUCHED) << LEVEL
                          : bits);
    }
}

/* Gives `bits` to each variable that the pointer is known to lead to. Returns whether it can lead
 * only to locals. */
static bool taint_objects(LLVMValueRef pointer, unsigned bits, struct map *seen)
{
    LLVMValueRef base = base_of(pointer);
    if (is_local(base) || is_shared_array(base)) {
        taint_object(base, bits);
        return is_local(base);
    }
    bool is_choice = LLVMIsAPHINode(base) || LLVMIsASelectInst(base);
    if (!is_choice && (!LLVMIsAArgument(base) || kernel_id(LLVMGetParamParent(base))))
        return false;
    if (map_get(seen, base))
        return true;
    map_put(seen, base, base);

    bool only_locals = true;
    if (is_choice)
        for (unsigned i = LLVMIsASelectInst(base) ? 1 : 0; i < operand_count(base); i++)
            only_locals &= taint_objects(operand(base, i), bits, seen);
    else
        EACH_VALUE(call, &callers, LLVMGetParamParent(base))
    only_locals &= taint_objects(operand(*call, place_of_param(base)), bits, seen);
    return only_locals;
}

bool leads_only_to_locals(LLVMValueRef pointer)
{
    return taint_objects(pointer, 0, &(struct map){0});
}

void taint_target(LLVMValueRef pointer, unsigned bits)
{
    taint_objects(pointer, (bits & OWN ? bits | PARTIAL : bits) << LEVEL, &(struct map){0});
}

bool is_taken(LLVMValueRef call, unsigned index)
{
    unsigned taken = 0;
    EACH_VALUE(callee, &callees, call)
    {
        LLVMValueRef param = LLVMGetParam(*callee, index);
        taken |= is_local(param) ? taint_at(param) : taint_of(param);
    }
    return taken && all_of(operand(call, index));
}

static void spread_to_callees(LLVMValueRef call, LLVMValueRef value, unsigned bits)
{
    for (unsigned i = 0; i < least(operand_count(call), GPUSHIM__STATE_SLOTS); i++) {
        if (operand(call, i) != value || is_compound(LLVMTypeOf(value)))
            continue;
        EACH_VALUE(callee, &callees, call)
        {
            LLVMValueRef param = LLVMGetParam(*callee, i);
            if (is_local(param))
                taint_object(param, bits & ~(unsigned)OWN);
            else
                taint(param, bits);
        }
    }
}

/* What a pointer leads to is kept through all the arithmetic that may make another of it. */
static unsigned result_of(LLVMValueRef user, LLVMValueRef value, unsigned bits)
{
    enum flow flow = flow_of(user);
    if (flow == STOPS)
        return 0;
    if (flow == SHUFFLES)
        return value == operand(user, WARP_VALUE) && bits & COMPUTABLE ? bits & (OWN - COPIED) : 0;
    if (flow == GATHERS) {
        bits &= starts_with(ops[op_of(user)].name, "reduce_") ? COMPUTABLE : DECLARED;
        return value == operand(user, WARP_VALUE) ? bits | PARTIAL : 0;
    }
    if (LLVMIsASelectInst(user) && value == operand(user, 0) && LLVMTypeOf(user) != I1)
        return bits & DECLARED;
    if (!only_moves(user))
        bits &= ~(unsigned)(COPIED | UNTOUCHED);
    if (flow == BITWISE && may_define_some_bits(user))
        bits |= PARTIAL;
    if (flow == COMPUTES || flow == ACCUMULATES)
        bits &= ~(unsigned)PARTIAL;
    return bits;
}

static void spread(LLVMValueRef value, LLVMValueRef user)
{
    unsigned bits = all_of(value);
    if (LLVMIsALoadInst(user)) {
        taint(user, bits >> LEVEL | (bits & DECLARED));
    } else if (LLVMIsAStoreInst(user) || LLVMIsAMemSetInst(user)) {
        bool stores = LLVMIsAStoreInst(user);
        if (value == operand(user, !stores))
            taint_target(operand(user, stores), bits);
    } else if (is_copy(user)) {
        if (value == operand(user, 1))
            taint_target(operand(user, 0), bits >> LEVEL);
    } else if (calls_users_code(user)) {
        spread_to_callees(user, value, bits);
    } else if (LLVMIsAReturnInst(user)) {
        EACH_VALUE(call, &callers, function_of(user))
        taint(*call, bits);
    } else if (LLVMIsABranchInst(user)) {
        if (bits & DECLARED)
            follow_branch(user);
    } else {
        taint(user, result_of(user, value, bits));
    }
}

static void seed(LLVMValueRef instruction)
{
    if (LLVMIsAFreezeInst(instruction) && declared_name(instruction))
        taint(instruction, DECLARED | UNTOUCHED);
    else if (LLVMIsAMemSetInst(instruction) && declared_name(instruction))
        taint_target(operand(instruction, 0), DECLARED | UNTOUCHED);
    else if (op_has(instruction, MOVES_VALUE))
        taint(instruction, ABSENT);
    else if (is_copy(instruction) && local_of(operand(instruction, 0)) &&
             !stays_own(operand(instruction, 1)) && !leads_only_to_locals(operand(instruction, 1)))
        taint_target(operand(instruction, 0), COPIED | UNTOUCHED);
}

bool find_taint(LLVMModuleRef module)
{
    EACH_INSTRUCTION_IN (each, module)
        if (calls_users_code(each))
            link_callees(each);
    EACH_INSTRUCTION_IN (each, module)
        if (LLVMIsACallInst(each) || LLVMIsAFreezeInst(each))
            seed(each);

    /* Users are listed first, since follow_branch may add some. */
    for (size_t next = 0; next < pending_count; next++) {
        struct values users = {0};
        LLVMValueRef value = pending[next];
        EACH_USER (user, value)
            *APPEND(users.items, users.count) = user;
        EACH_OF (LLVMValueRef, user, users.items, users.count)
            spread(value, *user);
    }
    return taints.count > 0;
}
