/* memory.c: loads and stores.
 *
 * From best to worst, an address is uniform (one scalar access), contiguous (one vector access,
 * masked if need be), strided (strides.c, structs.c) or anything else (a gather, or a loop over the
 * lanes).
 *
 * An idle lane's address may be anything. It is read only where that cannot fault: in memory that
 * is the worker's own, or on a page that an active lane reads too. It is written only in the
 * worker's own memory, and with what was there. */
#include "widen.h"

struct access {
    LLVMValueRef instruction;
    LLVMValueRef pointer, stored; /* the old function's; `stored` is NULL for a load */
    LLVMTypeRef type;
    unsigned align;
    int64_t stride;
};

/* What the source says of the access that helps LLVM and is true of each of its parts. */
LLVMValueRef describe(LLVMValueRef access, LLVMValueRef built)
{
    unsigned tbaa = metadata_kind("tbaa"), align = LLVMGetAlignment(access);
    uint64_t size = size_of(accessed_type(access));
    LLVMSetAlignment(built, align < size ? align : (unsigned)size);
    LLVMSetVolatile(built, LLVMGetVolatile(access));
    LLVMSetMetadata(built, tbaa, LLVMGetMetadata(access, tbaa));
    return built;
}

/* Anything else LLVM would do with a branch per lane, which is slower and longer than our loop.
 * They cannot be volatile, but shared memory changes only by this worker's own stores. */
static bool has_masked_forms(const struct access *access)
{
    uint64_t bits = LLVMSizeOfTypeInBits(data_layout, access->type);
    return target.avx2 && (bits == 32 || bits == 64) &&
           (!LLVMGetVolatile(access->instruction) || memory_of(access->pointer) == SHARED_MEMORY);
}

LLVMValueRef gather(struct widener *w, LLVMTypeRef type, LLVMValueRef pointers, unsigned align,
                    LLVMValueRef mask)
{
    LLVMTypeRef types[] = {wide_type(w, type), LLVMTypeOf(pointers)};
    return call_intrinsic(
        builder, "llvm.masked.gather", types, 2,
        ARGUMENTS(pointers, i32(align), mask_to_vector(w, mask), LLVMConstNull(types[0])));
}

static void emit_by_library(struct widener *w, const struct access *access)
{
    note_slow(w, access->instruction, BY_LANE);
    if (!w->scratch)
        w->scratch = stack_space(w, LLVMArrayType2(wide_type(w, POINTER), 2));
    LLVMValueRef values = at_offset(builder, w->scratch, size_of(wide_type(w, POINTER)));
    struct spread spread = spread_of(w, access->pointer);
    if (LLVMTypeOf(spread.offsets) != wide_type(w, I32) || spread.scale == 0)
        spread = (struct spread){LLVMConstNull(POINTER), spread_address(w, &spread, spread.offsets),
                                 true, 0};
    sign_offsets(w, &spread);
    store_unaligned(builder, spread.offsets, w->scratch);
    if (access->stored)
        store_unaligned(builder, vector_of(w, access->stored), values);
    CALL(access->stored ? "gpushim__store_lanes" : "gpushim__load_lanes", VOID, w->mask,
         i32(size_of(access->type)), values, w->scratch, spread.base, i64(spread.scale));
    if (access->stored)
        return;
    LLVMValueRef loaded = load_unaligned(builder, wide_type(w, access->type), values);
    define(w, access->instruction, loaded);
}

static void emit_scattered(struct widener *w, const struct access *access)
{
    /* A flat gang's lanes are often adjacent, which the library tests for. */
    bool gathers = !access->stored && has_masked_forms(access);
    if (w->plan->compact && w->lanes > 1 && is_scalar(access->type) &&
        (!gathers || w->shapes->variant.layout == GPUSHIM__FLAT)) {
        emit_by_library(w, access);
        return;
    }
    if (!gathers) {
        emit_by_lane(w, access->instruction, repeat);
        return;
    }
    note_slow(w, access->instruction, GATHERS);
    struct spread spread = spread_of(w, access->pointer);
    sign_offsets(w, &spread);
    define(w, access->instruction,
           gather(w, access->type, spread_address(w, &spread, spread.offsets), access->align,
                  w->mask));
}

static void emit_slow_way(struct widener *w, const struct access *access, struct fork *fork)
{
    struct shape shape = shape_of(w->shapes, access->pointer);
    fork_else(w, fork);
    w->need = shape.in_doubt || shape.form == VARYING ? IF_GUESS_FAILS : RARELY;
    emit_scattered(w, access);
    w->need = ALWAYS;
    fork_join(fork);
}

/* ---- Addresses that follow a stride ---------------------------------------------------------- */

static bool is_contiguous(const struct access *access)
{
    return access->stride != 0 && access->stride == (int64_t)packed_size(access->type);
}

/* From the lowest lane's first byte to the highest's last. */
static int64_t span_of(const struct widener *w, const struct access *access)
{
    return (access->stride < 0 ? -access->stride : access->stride) * (w->lanes - 1) +
           (int64_t)size_of(access->type);
}

static bool is_all_own(const struct widener *w, const struct access *access)
{
    return row_unit(w->shapes, access->pointer) || (memory_of(access->pointer) == SHARED_MEMORY &&
                                                    span_of(w, access) <= GPUSHIM__SHARED_MARGIN);
}

static LLVMValueRef is_on_one_page(struct widener *w, const struct access *access,
                                   LLVMValueRef first)
{
    LLVMValueRef lowest =
        offset_by(first, i64(access->stride < 0 ? access->stride * (w->lanes - 1) : 0));
    LLVMValueRef offset = BUILD(And, BUILD(PtrToInt, lowest, I64), i64(SMALLEST_PAGE - 1));
    return BUILD(ICmp, LLVMIntULE, offset, i64(SMALLEST_PAGE - span_of(w, access)));
}

/* How the lanes' addresses are to be used, if they do follow their stride. */
enum way { PLAIN, MASKED, BLENDED, IF_ON_ONE_PAGE, NO_WAY };

static enum way choose_way(const struct widener *w, const struct access *access)
{
    if (all_active(w) || access->stride == 0)
        return PLAIN;
    if (is_all_own(w, access) && (!access->stored || is_contiguous(access)))
        return access->stored ? BLENDED : PLAIN;
    if (is_contiguous(access) && has_masked_forms(access))
        return MASKED;

    /* LLVM knows where the other kinds of object end, and may rely on our staying inside. */
    enum memory memory = memory_of(access->pointer);
    bool may_overread = !access->stored && !LLVMGetVolatile(access->instruction) &&
                        memory != PRIVATE_MEMORY &&
                        !LLVMIsAGlobalVariable(underlying_object(access->pointer));
    return may_overread && span_of(w, access) <= SMALLEST_PAGE / 16 ? IF_ON_ONE_PAGE : NO_WAY;
}

/* The idle lanes' part may be of another type, so neither half of this says what type it has. */
static void store_blended(struct widener *w, const struct access *access, LLVMValueRef first)
{
    LLVMValueRef old = BUILD(Load2, wide_type(w, access->type), first);
    LLVMValueRef store =
        LLVMBuildStore(builder, blend(w, w->mask, vector_of(w, access->stored), old), first);
    LLVMSetAlignment(old, 1);
    LLVMSetAlignment(store, 1);
    LLVMSetVolatile(store, LLVMGetVolatile(access->instruction));
}

static void emit_masked(struct widener *w, const struct access *access, LLVMValueRef first)
{
    LLVMTypeRef types[] = {wide_type(w, access->type), LLVMTypeOf(first)};
    LLVMValueRef mask = mask_to_vector(w, w->mask);
    if (access->stored) {
        call_intrinsic(builder, "llvm.masked.store", types, 2,
                       ARGUMENTS(vector_of(w, access->stored), first, i32(1), mask));
    } else {
        define(w, access->instruction,
               call_intrinsic(builder, "llvm.masked.load", types, 2,
                              ARGUMENTS(first, i32(1), mask, LLVMConstNull(types[0]))));
    }
}

/* Of a store to one address, any one lane's value will do. */
static void emit_once(struct widener *w, const struct access *access, LLVMValueRef address)
{
    LLVMValueRef operands[] = {address, address};
    if (access->stored)
        operands[0] = lane_of(w, access->stored, lowest_lane(w->mask));
    LLVMValueRef built = repeat(w, access->instruction, operands);
    if (!access->stored && memory_of(access->pointer) == CONSTANT_MEMORY)
        LLVMSetMetadata(built, metadata_kind("invariant.load"), LLVMMDNode(NULL, 0));
    define(w, access->instruction, built);
}

static void emit_from(struct widener *w, const struct access *access, enum way way,
                      LLVMValueRef first)
{
    if (access->stride == 0)
        emit_once(w, access, first);
    else if (way == MASKED)
        emit_masked(w, access, first);
    else if (way == BLENDED)
        store_blended(w, access, first);
    else if (access->stored)
        store_strided(w, access->instruction, first, access->stride);
    else
        define(w, access->instruction, load_strided(w, access->instruction, first, access->stride));
}

static void emit_regular(struct widener *w, const struct access *access)
{
    enum way way = choose_way(w, access);
    if (way == NO_WAY) {
        emit_scattered(w, access);
        return;
    }

    if (all_active(w) && is_contiguous(access))
        prefetch_for_later_block(w, access->instruction);

    /* An idle lane's index may have wrapped, as t - 1 does in lane 0. So the address is worked out
     * for a lane that is active, and lane 0's is found from that. */
    bool exact = all_active(w) || form_of(w, access->pointer) != STRIDED;
    LLVMValueRef lane = exact ? i32(0) : lowest_lane(w->mask);
    LLVMValueRef back = BUILD(Mul, BUILD(ZExt, lane, I64), i64(-access->stride));
    LLVMValueRef first = offset_by(lane_of(w, access->pointer, lane), back);

    LLVMValueRef holds = both(stride_holds(w, access->pointer, lane),
                              way == IF_ON_ONE_PAGE ? is_on_one_page(w, access, first) : NULL);
    struct fork fork = holds ? fork_on(w, holds, LIKELY) : (struct fork){0};
    emit_from(w, access, way, first);
    if (holds)
        emit_slow_way(w, access, &fork);
}

void emit_access(struct widener *w, LLVMValueRef instruction)
{
    struct shape address = shape_of(w->shapes, accessed_address(instruction));
    struct access access = {
        .instruction = instruction,
        .pointer = accessed_address(instruction),
        .stored = LLVMIsAStoreInst(instruction) ? operand(instruction, 0) : NULL,
        .type = accessed_type(instruction),
        .align = LLVMGetAlignment(instruction),
        .stride = address.stride,
    };

    uint64_t unit = row_unit(w->shapes, access.pointer);
    if (all_active(w) && (emit_by_pattern(w, instruction) || emit_with_neighbours(w, instruction)))
        return;
    if (unit && address.form == UNIFORM) {
        access.stride = (int64_t)unit;
        emit_from(w, &access, choose_way(w, &access), private_row(w, access.pointer));
    } else if (!unit && address.form != VARYING) {
        emit_regular(w, &access);
    } else if (may_be_in_rows(w, instruction)) {
        struct fork fork = fork_on_rows(w, instruction);
        emit_slow_way(w, &access, &fork);
    } else {
        emit_scattered(w, &access);
    }
}
