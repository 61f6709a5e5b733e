/* origins.c: which pointer was an address computed from?
 * An origin is followed through offsets, casts, phis, selects, arguments and results, and
 * for a variable through sums of integers too. Whatever else makes a pointer is an origin of its
 * own. So is a sum with an offset that was made from addresses, such as a + (b - a): it may be
 * meant to reach another object. */
#include "passes.h"

#include "compiler/ir/declarations.h"

#include <string.h>

enum { DEPTH = 6 }; /* to which a number's making is looked into */

static bool is_made_of_addresses(LLVMValueRef index, unsigned depth)
{
    LLVMOpcode opcode = opcode_of(index);
    if (opcode == LLVMPtrToInt)
        return true;
    bool computed = LLVMIsABinaryOperator(index) || LLVMIsACastInst(index) ||
                    LLVMIsAConstantExpr(index) || opcode == LLVMSelect || opcode == LLVMPHI;
    for (unsigned i = 0; computed && depth > 0 && i < operand_count(index); i++)
        if (is_made_of_addresses(operand(index, i), depth - 1))
            return true;
    return false;
}

/* The pointer into a variable that an integer was made of, by adding and rounding; or NULL. With
 * integers a program may lawfully reach one allocation from another, so those are not followed. */
static LLVMValueRef pointer_behind(LLVMValueRef number)
{
    for (LLVMOpcode opcode; (opcode = opcode_of(number)) != LLVMPtrToInt;) {
        if (opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMAnd)
            return NULL;
        bool right = is_made_of_addresses(operand(number, 1), DEPTH);
        if (right && (opcode == LLVMSub || is_made_of_addresses(operand(number, 0), DEPTH)))
            return NULL;
        number = operand(number, right);
    }
    LLVMValueRef object = underlying_object(operand(number, 0));
    if (is_shared_array(object) && strcmp(name_of(global_of(object)), SHARED_LANDMARK) == 0)
        return NULL;
    return is_object(object) && !LLVMIsAArgument(object) ? operand(number, 0) : NULL;
}

LLVMValueRef base_of(LLVMValueRef pointer)
{
    while (opcode_of(pointer) == LLVMGetElementPtr || opcode_of(pointer) == LLVMAddrSpaceCast) {
        for (unsigned i = 1; i < operand_count(pointer); i++)
            if (is_made_of_addresses(operand(pointer, i), DEPTH))
                return pointer;
        pointer = operand(pointer, 0);
    }
    LLVMValueRef behind =
        opcode_of(pointer) == LLVMIntToPtr ? pointer_behind(operand(pointer, 0)) : NULL;
    return behind ? base_of(behind) : pointer;
}

static bool is_choice(LLVMValueRef pointer)
{
    return LLVMIsAPHINode(pointer) || LLVMIsASelectInst(pointer);
}

static LLVMValueRef defined_base_of(LLVMValueRef pointer)
{
    LLVMValueRef base = base_of(pointer);
    return LLVMIsUndef(base) || declared_name(base) ? NULL : base;
}

LLVMValueRef object_of(LLVMValueRef pointer)
{
    LLVMValueRef base = common_base(pointer, defined_base_of);
    return base && is_object(base) ? base : NULL;
}

LLVMValueRef origin_of(LLVMValueRef pointer)
{
    static struct map origins; /* of what is not deleted meanwhile */
    LLVMValueRef base = object_of(pointer);
    base = base ? base : base_of(pointer);
    if (LLVMIsAConstant(base))
        return LLVMConstPointerCast(base, POINTER);
    LLVMValueRef origin = map_get(&origins, base);
    if (origin)
        return origin;
    if (!is_choice(base)) {
        origin = received_origin(base);
        if (origin != base)
            map_put(&origins, base, origin);
        return origin;
    }
    if (LLVMIsASelectInst(base)) {
        LLVMValueRef first = origin_of(operand(base, 1)), second = origin_of(operand(base, 2));
        origin = LLVMBuildSelect(before(base), operand(base, 0), first, second, "");
        map_put(&origins, base, origin);
        return origin;
    }
    map_put(&origins, base, origin = LLVMBuildPhi(before(base), POINTER, ""));
    for (unsigned i = 0; i < LLVMCountIncoming(base); i++) {
        LLVMValueRef value = origin_of(LLVMGetIncomingValue(base, i));
        LLVMBasicBlockRef block = LLVMGetIncomingBlock(base, i);
        LLVMAddIncoming(origin, &value, &block, 1);
    }
    return origin;
}

bool has_fixed_offset(LLVMValueRef pointer, int64_t *offset)
{
    uint64_t sum = 0;
    for (LLVMValueRef object = underlying_object(pointer); pointer != object;
         pointer = operand(pointer, 0)) {
        for (unsigned i = 1; i < operand_count(pointer); i++) {
            int64_t index;
            bool is_field;
            if (!is_constant(operand(pointer, i), &index))
                return false;
            LLVMTypeRef type = indexed_type(pointer, i, &is_field);
            sum += is_field ? field_offset(pointer, i) : (uint64_t)index * size_of(type);
        }
    }
    *offset = (int64_t)sum;
    return true;
}

bool is_plainly_within(LLVMValueRef pointer, uint64_t bytes)
{
    LLVMValueRef object = underlying_object(pointer);
    int64_t offset;
    return (is_local(object) || is_table(object)) && has_fixed_offset(pointer, &offset) &&
           bytes <= bytes_in(object) && (uint64_t)offset <= bytes_in(object) - bytes;
}
