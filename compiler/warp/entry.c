/* entry.c: the frame around a kernel's warp code. It reads the arguments and the block's
 * description, and gives each gang its indices and its lanes. Without a barrier no gang can wait
 * for another, so the frame then loops over all of a block's gangs, and the library calls it once.
 */
#include "widen.h"

#define BLOCK_FIELD(name) offsetof(struct gpushim__block, name)

static LLVMValueRef load_field(struct widener *w, LLVMTypeRef type, LLVMValueRef object,
                               size_t offset)
{
    return LLVMBuildLoad2(w->builder, type, offset_by(w, object, int64((int64_t)offset)), "");
}

static void load_dim3(struct widener *w, LLVMValueRef axes[3], LLVMValueRef object, size_t offset)
{
    for (size_t axis = 0; axis < 3; axis++)
        axes[axis] = load_field(w, LLVMInt32Type(), object, offset + axis * sizeof(unsigned));
}

/* A struct stays where it is (see prepare.c), and a _Bool is a byte in memory. */
static void read_arguments(struct widener *w, LLVMValueRef args)
{
    LLVMValueRef old = w->kernel->function;
    for (unsigned i = 0; i < LLVMCountParams(old); i++) {
        LLVMValueRef param = LLVMGetParam(old, i);
        LLVMValueRef value = load_field(w, pointer_type(), args, i * sizeof(void *));
        if (LLVMTypeOf(param) == LLVMInt1Type())
            value = LLVMBuildIsNotNull(w->builder, load_field(w, LLVMInt8Type(), value, 0), "");
        else if (!is_struct_argument(param))
            value = load_field(w, LLVMTypeOf(param), value, 0);
        map_put(&w->inputs, param, value);
    }
}

static void find_variables(struct widener *w, LLVMValueRef block)
{
    EACH_GLOBAL (global, LLVMGetGlobalParent(w->function)) {
        const uint64_t *offset = map_get(&w->kernel->shared_offsets, global);
        LLVMValueRef address = NULL;
        if (offset) {
            address = offset_by(w, load_field(w, pointer_type(), block, BLOCK_FIELD(static_shared)),
                                int64((int64_t)*offset));
        } else if (is_shared_variable(global) && size_of(LLVMGlobalGetValueType(global)) == 0) {
            address = load_field(w, pointer_type(), block, BLOCK_FIELD(dynamic_shared));
        } else if (map_get(&w->kernel->constants, global)) {
            LLVMValueRef name = text_constant(w, constant_name(global));
            address = call_external(w, "gpushim__find_constant", pointer_type(), &name, 1);
        }
        if (address)
            map_put(&w->inputs, global, address);
    }
}

static void read_block(struct widener *w, LLVMValueRef block)
{
    find_variables(w, block);
    load_dim3(w, w->indices[BLOCK_IDX], block, BLOCK_FIELD(idx));
    load_dim3(w, w->indices[BLOCK_DIM], block, BLOCK_FIELD(dim));
    load_dim3(w, w->indices[GRID_DIM], block, BLOCK_FIELD(grid));
    w->dynamic_bytes = load_field(w, LLVMInt64Type(), block, BLOCK_FIELD(dynamic_bytes));
    w->mutex_atomics = LLVMBuildIsNotNull(
        w->builder, load_field(w, LLVMInt32Type(), block, BLOCK_FIELD(mutex_atomics)), "");
}

static LLVMValueRef multiply_add(struct widener *w, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c)
{
    return LLVMBuildAdd(w->builder, LLVMBuildMul(w->builder, a, b, ""), c, "");
}

/* A flat gang is known by its rank alone. */
static void start_flat_gang(struct widener *w)
{
    LLVMValueRef *idx = w->indices[THREAD_IDX], *dim = w->indices[BLOCK_DIM];
    LLVMValueRef threads =
        LLVMBuildMul(w->builder, LLVMBuildMul(w->builder, dim[0], dim[1], ""), dim[2], "");
    LLVMValueRef rest =
        LLVMBuildAdd(w->builder, splat(w, w->first_rank), ramp(w, LLVMInt32Type(), 1), "");
    for (int axis = 0; axis < 2; axis++) {
        idx[axis] = divide_vectors(w, LLVMSRem, rest, splat(w, dim[axis]));
        rest = divide_vectors(w, LLVMSDiv, rest, splat(w, dim[axis]));
    }
    idx[2] = rest;
    w->mask = lanes_below(w, w->first_rank, LLVMIntULT, threads);
}

static void start_gang(struct widener *w)
{
    LLVMValueRef *idx = w->indices[THREAD_IDX], *dim = w->indices[BLOCK_DIM];
    enum gpushim__layout layout = w->shapes->variant.layout;
    w->first_rank = multiply_add(w, multiply_add(w, idx[2], dim[1], idx[1]), dim[0], idx[0]);
    w->mask = all_lanes(w);
    if (layout == GPUSHIM__FLAT) {
        start_flat_gang(w);
        return;
    }

    /* This changes nothing, but tells LLVM what shape.c knows. */
    idx[0] = LLVMBuildAnd(w->builder, idx[0], int32(GPUSHIM__MAX_BLOCK_THREADS - w->lanes), "");
    if (layout == GPUSHIM__RAGGED_ROWS)
        w->mask = lanes_below(w, idx[0], LLVMIntULT, dim[0]);
}

void begin_entry(struct widener *w, const char *symbol)
{
    enum { ASYNC_UNWIND_TABLE = 2 };
    LLVMTypeRef params[] = {pointer_type(), pointer_type()};
    w->function = LLVMAddFunction(LLVMGetGlobalParent(w->kernel->function), symbol,
                                  LLVMFunctionType(LLVMVoidType(), params, 2, false));
    LLVMSetVisibility(w->function, LLVMHiddenVisibility);
    add_attribute(w->function, "nounwind", 0);
    add_attribute(w->function, "uwtable", ASYNC_UNWIND_TABLE);
    if (w->target->x86) /* generic tuning would turn each gather into a branch per lane */
        LLVMAddTargetDependentFunctionAttr(w->function, "tune-cpu", "skylake");
    begin_line_table(w);

    w->frame = new_block(w);
    LLVMPositionBuilderAtEnd(w->builder, w->frame);
    continue_in(w, new_block(w));
    LLVMValueRef first = LLVMGetParam(w->function, 1);
    read_arguments(w, LLVMGetParam(w->function, 0));
    read_block(w, load_field(w, pointer_type(), first, offsetof(struct gpushim__thread, block)));

    for (int axis = 0; axis < 3 && !has_barrier(w->shapes->cfg); axis++) {
        w->next_gang[axis] = stack_space(w, LLVMInt32Type());
        LLVMBuildStore(w->builder, int32(0), w->next_gang[axis]);
    }
    continue_in(w, w->gang_start = new_block(w));
    continue_in(w, new_block(w));
    if (has_barrier(w->shapes->cfg))
        load_dim3(w, w->indices[THREAD_IDX], first, offsetof(struct gpushim__thread, idx));
    else
        for (int axis = 0; axis < 3; axis++)
            w->indices[THREAD_IDX][axis] = load_slot(w, w->next_gang[axis]);
    start_gang(w);
    w->gang = w->mask;
}

/* A flat gang counts its rank in x, as if the block were one long row. */
void end_entry(struct widener *w)
{
    LLVMBuilderRef builder = w->builder;
    LLVMValueRef *dim = w->indices[BLOCK_DIM];
    bool flat = w->shapes->variant.layout == GPUSHIM__FLAT;
    for (int axis = 0; axis < (flat ? 1 : 3) && !has_barrier(w->shapes->cfg); axis++) {
        LLVMValueRef end =
            flat ? LLVMBuildMul(builder, LLVMBuildMul(builder, dim[0], dim[1], ""), dim[2], "")
                 : dim[axis];
        LLVMValueRef next = LLVMBuildAdd(builder, load_slot(w, w->next_gang[axis]),
                                         int32(axis == 0 ? w->lanes : 1), "");
        LLVMBuildStore(builder, next, w->next_gang[axis]);
        LLVMBasicBlockRef wrapped = new_block(w);
        LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, next, end, ""), w->gang_start,
                        wrapped);
        continue_in(w, wrapped);
        LLVMBuildStore(builder, int32(0), w->next_gang[axis]);
    }
    LLVMBuildRetVoid(builder);
}
