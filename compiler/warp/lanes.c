/* lanes.c: whatever has no vector form is done for each active lane in turn, in a small loop. */
#include "widen.h"

/* A type of whole bytes, so that a vector of it is laid out as an array is. */
static LLVMTypeRef array_element(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMIntType(8 * (unsigned)size_of(type))
                                                        : type;
}

static LLVMValueRef resize(struct widener *w, LLVMValueRef value, LLVMTypeRef type)
{
    return LLVMTypeOf(value) == type ? value
                                     : LLVMBuildIntCast2(w->builder, value, type, false, "");
}

/* Arrays are marked live only here, so that they can share their place in the frame. */
static void mark(struct widener *w, const char *event, LLVMValueRef array)
{
    LLVMTypeRef type = pointer_type();
    LLVMValueRef arguments[] = {int64((int64_t)size_of(LLVMGetAllocatedType(array))), array};
    call_intrinsic(w, event, &type, 1, arguments, 2);
}

static LLVMValueRef new_array(struct widener *w, LLVMValueRef value)
{
    LLVMValueRef array = stack_space(w, wide_type(w, array_element(LLVMTypeOf(value))));
    mark(w, "llvm.lifetime.start", array);
    return array;
}

static LLVMValueRef element(struct widener *w, LLVMValueRef array, LLVMValueRef lane)
{
    return LLVMBuildGEP2(w->builder, LLVMGetElementType(LLVMGetAllocatedType(array)), array, &lane,
                         1, "");
}

void emit_by_lane(struct widener *w, LLVMValueRef instruction, lane_fn *one_lane)
{
    if (w->lanes == 1) {
        define(w, instruction, one_lane(w, instruction, scalar_operands(w, instruction)));
        return;
    }

    LLVMBuilderRef builder = w->builder;
    unsigned count = operand_count(instruction);
    LLVMValueRef *arrays = allocate(count, sizeof(LLVMValueRef)),
                 *operands = allocate(count, sizeof(LLVMValueRef));
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef value = operand(instruction, i);
        if (form_of(w, value) != VARYING)
            continue;
        arrays[i] = new_array(w, value);
        LLVMValueRef vector = resize(w, vector_of(w, value), LLVMGetAllocatedType(arrays[i]));
        LLVMSetAlignment(LLVMBuildStore(builder, vector, arrays[i]), LLVMGetAlignment(arrays[i]));
    }
    LLVMValueRef results = LLVMGetFirstUse(instruction) ? new_array(w, instruction) : NULL;

    /* With all lanes active it counts, and otherwise it walks the bits of the mask. */
    LLVMValueRef progress = stack_space(w, LLVMInt32Type());
    LLVMBuildStore(builder, all_active(w) ? int32(0) : w->mask, progress);
    LLVMBasicBlockRef loop = new_block(w), done = new_block(w);
    continue_in(w, loop);
    LLVMValueRef state = load_slot(w, progress),
                 lane = all_active(w) ? state : lowest_lane(w, state);

    for (unsigned i = 0; i < count; i++) {
        LLVMTypeRef type = LLVMTypeOf(operand(instruction, i));
        operands[i] = arrays[i] ? resize(w,
                                         LLVMBuildLoad2(builder, array_element(type),
                                                        element(w, arrays[i], lane), ""),
                                         type)
                                : lane_of(w, operand(instruction, i), lane);
    }
    LLVMValueRef result = one_lane(w, instruction, operands);
    if (results)
        LLVMBuildStore(builder, resize(w, result, array_element(LLVMTypeOf(result))),
                       element(w, results, lane));

    state = all_active(w)
                ? LLVMBuildAdd(builder, state, int32(1), "")
                : LLVMBuildAnd(builder, state, LLVMBuildSub(builder, state, int32(1), ""), "");
    LLVMBuildStore(builder, state, progress);
    LLVMBuildCondBr(
        builder, LLVMBuildICmp(builder, LLVMIntEQ, state, int32(all_active(w) ? w->lanes : 0), ""),
        done, loop);
    continue_in(w, done);

    if (results) {
        LLVMValueRef vector = load_slot(w, results);
        LLVMSetAlignment(vector, LLVMGetAlignment(results));
        define(w, instruction, resize(w, vector, wide_type(w, LLVMTypeOf(instruction))));
        mark(w, "llvm.lifetime.end", results);
    }
    for (unsigned i = 0; i < count; i++)
        if (arrays[i])
            mark(w, "llvm.lifetime.end", arrays[i]);
}
