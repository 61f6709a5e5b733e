/* memory.c: loads, stores and private memory. No access is ever made for an idle lane.
 *
 * From best to worst, an address is uniform (one scalar access), contiguous (one vector access,
 * masked if need be), strided (a scalar access per lane, at fixed offsets) or anything else (a
 * gather, or a loop over the lanes). */
#include "widen.h"

struct access {
    LLVMValueRef instruction;
    LLVMValueRef pointer, stored; /* the old function's; `stored` is NULL for a load */
    LLVMTypeRef type;
    unsigned align;
};

/* Each lane's private memory lies in one piece, so pointers into it mean what they did. */
void emit_alloca(struct widener *w, LLVMValueRef alloca)
{
    LLVMValueRef space =
        stack_space(w, LLVMArrayType2(LLVMInt8Type(), private_stride(alloca) * w->lanes));
    LLVMSetAlignment(space, LLVMGetAlignment(alloca));
    define(w, alloca, space);
}

/* What the source says of the access that helps LLVM and is true of each of its parts. */
static LLVMValueRef describe(const struct access *access, LLVMValueRef built)
{
    unsigned tbaa = LLVMGetMDKindID("tbaa", 4);
    LLVMSetAlignment(built, access->align);
    LLVMSetVolatile(built, LLVMGetVolatile(access->instruction));
    LLVMSetMetadata(built, tbaa, LLVMGetMetadata(access->instruction, tbaa));
    return built;
}

/* Anything else LLVM would do with a branch per lane, which is slower and longer than our loop. */
static bool has_masked_forms(const struct widener *w, const struct access *access)
{
    uint64_t bits = LLVMSizeOfTypeInBits(data_layout, access->type);
    return w->target->vector_bits == 256 && (bits == 32 || bits == 64) &&
           !LLVMGetVolatile(access->instruction);
}

LLVMValueRef gather(struct widener *w, LLVMTypeRef type, LLVMValueRef pointers, unsigned align,
                    LLVMValueRef mask)
{
    LLVMTypeRef types[] = {wide_type(w, type), LLVMTypeOf(pointers)};
    LLVMValueRef arguments[] = {pointers, int32(align), mask_to_vector(w, mask),
                                LLVMConstNull(types[0])};
    return call_intrinsic(w, "llvm.masked.gather", types, 2, arguments, 4);
}

static void emit_contiguous(struct widener *w, const struct access *access, LLVMValueRef base)
{
    LLVMTypeRef types[] = {wide_type(w, access->type), LLVMTypeOf(base)};
    LLVMValueRef align = int32(access->align);
    if (access->stored && all_active(w)) {
        describe(access, LLVMBuildStore(w->builder, vector_of(w, access->stored), base));
    } else if (access->stored) {
        LLVMValueRef arguments[] = {vector_of(w, access->stored), base, align,
                                    mask_to_vector(w, w->mask)};
        call_intrinsic(w, "llvm.masked.store", types, 2, arguments, 4);
    } else if (all_active(w)) {
        define(w, access->instruction,
               describe(access, LLVMBuildLoad2(w->builder, types[0], base, "")));
    } else {
        LLVMValueRef arguments[] = {base, align, mask_to_vector(w, w->mask),
                                    LLVMConstNull(types[0])};
        define(w, access->instruction,
               call_intrinsic(w, "llvm.masked.load", types, 2, arguments, 4));
    }
}

/* Needs all lanes active. */
static void emit_strided(struct widener *w, const struct access *access, LLVMValueRef base,
                         int64_t stride)
{
    LLVMValueRef vector =
        access->stored ? vector_of(w, access->stored) : LLVMGetPoison(wide_type(w, access->type));
    for (unsigned lane = 0; lane < w->lanes; lane++) {
        LLVMValueRef address = offset_by(w, base, int64(lane * stride));
        if (access->stored) {
            LLVMValueRef value = LLVMBuildExtractElement(w->builder, vector, int64(lane), "");
            describe(access, LLVMBuildStore(w->builder, value, address));
        } else {
            LLVMValueRef value =
                describe(access, LLVMBuildLoad2(w->builder, access->type, address, ""));
            vector = LLVMBuildInsertElement(w->builder, vector, value, int64(lane), "");
        }
    }
    if (!access->stored)
        define(w, access->instruction, vector);
}

static void emit_scattered(struct widener *w, const struct access *access)
{
    if (!access->stored && has_masked_forms(w, access))
        define(w, access->instruction,
               gather(w, access->type, vector_of(w, access->pointer), access->align, w->mask));
    else
        emit_by_lane(w, access->instruction, repeat);
}

static void emit_regular(struct widener *w, const struct access *access, int64_t stride)
{
    bool contiguous = 8 * stride == (int64_t)LLVMSizeOfTypeInBits(data_layout, access->type) &&
                      stride == (int64_t)size_of(access->type);
    if (!all_active(w) && !(contiguous && has_masked_forms(w, access))) {
        emit_scattered(w, access);
        return;
    }

    /* An idle lane's index may have wrapped, as t - 1 does in lane 0. So the address is worked out
     * for a lane that is active, and lane 0's is found from that. */
    bool exact = all_active(w) || form_of(w, access->pointer) == AFFINE;
    LLVMValueRef lane = exact ? int32(0) : lowest_lane(w, w->mask);
    LLVMValueRef back = LLVMBuildMul(
        w->builder, LLVMBuildZExt(w->builder, lane, LLVMInt64Type(), ""), int64(-stride), "");
    LLVMValueRef base = offset_by(w, lane_of(w, access->pointer, lane), back);

    LLVMValueRef holds = stride_holds(w, access->pointer, lane);
    struct fork fork = holds ? fork_on(w, holds, LIKELY) : (struct fork){0};
    if (contiguous)
        emit_contiguous(w, access, base);
    else
        emit_strided(w, access, base, stride);
    if (holds) {
        fork_else(w, &fork);
        emit_by_lane(w, access->instruction, repeat);
        fork_join(w, &fork);
    }
}

void emit_access(struct widener *w, LLVMValueRef instruction)
{
    bool is_store = LLVMIsAStoreInst(instruction);
    struct access access = {
        .instruction = instruction,
        .pointer = accessed_address(instruction),
        .stored = is_store ? operand(instruction, 0) : NULL,
        .type = accessed_type(instruction),
        .align = LLVMGetAlignment(instruction),
    };

    struct shape address = shape_of(w->shapes, access.pointer);
    if (form_of(w, instruction) == UNIFORM) {
        define(w, instruction, repeat_once(w, instruction));
    } else if (address.form == UNIFORM && is_store) { /* any one lane's value will do */
        LLVMValueRef lane = lowest_lane(w, w->mask);
        LLVMValueRef operands[] = {lane_of(w, access.stored, lane), scalar_of(w, access.pointer)};
        repeat(w, instruction, operands);
    } else if (address.form == AFFINE || address.form == STRIDED) {
        emit_regular(w, &access, address.stride);
    } else {
        emit_scattered(w, &access);
    }
}
