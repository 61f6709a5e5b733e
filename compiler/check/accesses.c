/* accesses.c: hand each load, store, copy and fill to the library.
 * Needs: locals promoted. Gives: code that itself touches only its locals and its tables, and those
 * within their bounds: a stray access goes to a scratch area instead, once it has been reported. */
#include "passes.h"

struct request request_for(LLVMValueRef access, LLVMValueRef address, struct site_details details)
{
    LLVMValueRef object = object_of(address), origin = origin_of(address);
    details.variable = object ? variable_for(object, access) : NULL;
    details.align = details.align < WIDEST_ACCESS ? details.align : WIDEST_ACCESS;
    struct request request = {site_for(access, details),
                              LLVMBuildPointerCast(before(access), address, POINTER, ""), origin,
                              LLVMConstNull(I1)};
    test_subscripts(access, address, details, &request);
    return request;
}

/* ---- One side of an access ------------------------------------------------------------------- */

struct side {
    LLVMValueRef access;
    unsigned index; /* of the operand that is its address */
    bool writes;
};

static LLVMValueRef address_of(struct side side)
{
    return operand(side.access, side.index);
}

static uint64_t alignment_of(struct side side)
{
    return LLVMIsAMemIntrinsic(side.access) ? argument_alignment(side.access, side.index)
                                            : LLVMGetAlignment(side.access);
}

static unsigned flags_of(struct side side)
{
    LLVMValueRef access = side.access;
    bool bulk = LLVMIsAMemIntrinsic(access);
    unsigned flags = side.writes ? GPUSHIM__SITE_WRITES : 0;
    if (bulk ? !LLVMIsNull(operand(access, 3)) : LLVMGetVolatile(access))
        flags |= GPUSHIM__SITE_VOLATILE;
    if (!side.writes && marks_of(access) & MARK_LDG)
        flags |= GPUSHIM__SITE_LDG;
    if (side.writes && marks_of(access) & MARK_ASYNC)
        flags |= GPUSHIM__SITE_ASYNC;
    if (flags & GPUSHIM__SITE_VOLATILE && marks_of(access) & MARK_POLL)
        flags |= GPUSHIM__SITE_POLL;
    if (marks_of(access) & MARK_UPDATED)
        flags |= GPUSHIM__SITE_UPDATED;
    return flags;
}

static struct request request_at(struct side side, struct site_details details)
{
    details.flags = flags_of(side);
    if (!has_fixed_size(side.access, &details.size))
        details.size = 0;
    return request_for(side.access, address_of(side), details);
}

static struct request request(struct side side)
{
    return request_at(side, (struct site_details){.align = alignment_of(side)});
}

/* Gives the bits that it loads. */
static LLVMValueRef check_scalar(struct side side, LLVMValueRef bits)
{
    struct request r =
        request_at(side, (struct site_details){.align = alignment_of(side), .is_scalar = true});
    LLVMBuilderRef builder = before(side.access);
    return CALL(SCALAR_ACCESS, I64, r.site, r.address, r.origin, bits);
}

/* ---- Locals and tables ----------------------------------------------------------------------- */

/* One for each function, as large as its largest user needs. */
static LLVMValueRef scratch_for(LLVMValueRef access, uint64_t bytes)
{
    static LLVMValueRef owner, scratch;
    LLVMValueRef function = function_of(access);
    if (owner != function) {
        owner = function;
        scratch = add_local(function, 1);
    }
    if (bytes > bytes_in(scratch))
        LLVMSetOperand(scratch, 0, i64(bytes));
    return scratch;
}

static void guard(struct side side, LLVMValueRef object, uint64_t bytes)
{
    uint64_t align = LLVMIsAAllocaInst(object) ? alignment_of(side) : 1;
    align = align < WIDEST_ACCESS ? align : WIDEST_ACCESS;
    if (align > 1 && LLVMGetAlignment(object) < align)
        LLVMSetAlignment(object, (unsigned)align);
    LLVMValueRef scratch = scratch_for(side.access, bytes);
    struct request r = request_at(side, (struct site_details){.align = align});
    LLVMValueRef start = origin_of(address_of(side));

    LLVMBuilderRef builder = before(side.access);
    LLVMValueRef address = BUILD(Freeze, r.address);
    LLVMValueRef offset = BUILD(PtrDiff2, I8, address, start);
    LLVMValueRef places = i64(bytes <= bytes_in(object) ? bytes_in(object) - bytes + 1 : 0);
    LLVMValueRef stray = BUILD(Or, BUILD(ICmp, LLVMIntUGE, offset, places),
                               BUILD(IsNotNull, BUILD(And, offset, i64(align - 1))));
    stray = BUILD(Or, stray, r.leaves_part);
    call_if(builder, stray, side.writes ? "gpushim__check_write" : "gpushim__check_read",
            ARGUMENTS(r.site, address, r.origin, i64(bytes), scratch, LLVMConstNull(POINTER)));
    address = BUILD(Select, stray, scratch, address);
    LLVMSetOperand(side.access, side.index,
                   BUILD(PointerCast, address, LLVMTypeOf(address_of(side))));

    /* The program may be wrong about these, and the CPU would mind. */
    if (LLVMIsAMemIntrinsic(side.access))
        LLVMSetInstrParamAlignment(side.access, side.index + 1, 1);
    else
        LLVMSetAlignment(side.access, 1);
}

/* Makes the side safe for the code itself to touch, if that can be done. */
static bool keep_inline(struct side side)
{
    LLVMValueRef object = object_of(address_of(side));
    uint64_t bytes;
    if (!object || !(is_local(object) || (is_table(object) && !side.writes)) ||
        !has_fixed_size(side.access, &bytes))
        return false;
    if (is_plainly_within(address_of(side), bytes))
        return true;
    if (bytes <= SMALL_COPY)
        guard(side, object, bytes);
    return bytes <= SMALL_COPY;
}

static bool may_be_reached_unseen(LLVMValueRef pointer, LLVMValueRef local)
{
    EACH_USER (user, pointer) {
        bool seen;
        if (LLVMIsAGetElementPtrInst(user))
            seen = base_of(user) == local && !may_be_reached_unseen(user, local);
        else if (LLVMIsACallInst(user))
            seen = !calls_users_code(user);
        else
            seen = LLVMIsALoadInst(user) || LLVMIsAICmpInst(user) ||
                   (LLVMIsAStoreInst(user) && operand(user, 0) != pointer);
        if (!seen)
            return true;
    }
    return false;
}

static void announce(LLVMValueRef local, LLVMValueRef next)
{
    if (!is_local(local) || is_announced_with_shadow(local) ||
        !may_be_reached_unseen(local, local) || !LLVMGetFirstUse(local))
        return;
    if (LLVMIsAAllocaInst(local) && LLVMGetAlignment(local) < WIDEST_ACCESS)
        LLVMSetAlignment(local, WIDEST_ACCESS);
    LLVMValueRef variable = variable_for(local, LLVMGetUser(LLVMGetFirstUse(local)));
    call_named(before(next), "gpushim__check_local", VOID, ARGUMENTS(variable, local));
}

/* Each call of alloca() has a size of its own, and so a record of its own beside it. */
static void announce_alloca(LLVMValueRef local)
{
    LLVMValueRef unsized = variable_for_alloca(local);
    if (LLVMGetAlignment(local) < WIDEST_ACCESS)
        LLVMSetAlignment(local, WIDEST_ACCESS);
    LLVMBuilderRef builder = after(local);
    LLVMValueRef count = BUILD(ZExtOrBitCast, operand(local, 0), I64);
    LLVMValueRef bytes = BUILD(Mul, count, i64(size_of(LLVMGetAllocatedType(local))));
    LLVMValueRef variable = BUILD(Alloca, LLVMTypeOf(unsized));
    LLVMBuildStore(builder, unsized, variable);
    LLVMBuildStore(builder, bytes, variable);
    CALL("gpushim__check_local", VOID, variable, local);
}

void announce_locals(LLVMValueRef function)
{
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        announce(LLVMGetParam(function, i), LLVMGetFirstInstruction(entry));
    EACH_INSTRUCTION (instruction, entry)
        announce(instruction, LLVMGetNextInstruction(instruction));
    EACH_INSTRUCTION_OF (instruction, function)
        if (is_alloca_call(instruction))
            announce_alloca(instruction);
}

/* ---- All other memory ------------------------------------------------------------------------ */

static void move(const char *name, struct side side, LLVMValueRef bytes, LLVMValueRef local)
{
    struct request r = request(side);
    LLVMBuilderRef builder = before(side.access);
    CALL(name, VOID, r.site, r.address, r.origin, bytes, BUILD(PointerCast, local, POINTER),
         unset_bytes_for(side.access));
}

/* What is not a scalar goes by way of the scratch area. So does the load with which a bit-field is
 * set, since the other bits need not have been. */
static void check_load(LLVMValueRef load)
{
    struct side side = {load, 0, false};
    LLVMTypeRef type = LLVMTypeOf(load);
    uint64_t bytes = LLVMStoreSizeOfType(data_layout, type);
    if (keep_inline(side))
        return;
    if (is_scalar(type) && !(marks_of(load) & MARK_KEEPS_BITS)) {
        LLVMValueRef bits = check_scalar(side, LLVMGetUndef(I64));
        replace(load, from_bits(before(load), bits, type));
        return;
    }
    LLVMValueRef scratch = scratch_for(load, bytes);
    move("gpushim__check_read", side, i64(bytes), scratch);
    LLVMValueRef value = LLVMBuildLoad2(before(load), type, scratch, "");
    LLVMSetAlignment(value, 1);
    replace(load, value);
}

static void check_store(LLVMValueRef store)
{
    struct side side = {store, 1, true};
    LLVMValueRef value = operand(store, 0);
    uint64_t bytes = LLVMStoreSizeOfType(data_layout, LLVMTypeOf(value));
    if (keep_inline(side))
        return;
    if (is_scalar(LLVMTypeOf(value))) {
        check_scalar(side, to_bits(before(store), value));
    } else {
        LLVMValueRef scratch = scratch_for(store, bytes);
        store_unaligned(before(store), value, scratch);
        move("gpushim__check_write", side, i64(bytes), scratch);
    }
    replace(store, NULL);
}

static void check_fill(LLVMValueRef fill)
{
    struct side side = {fill, 0, true};
    if (keep_inline(side))
        return;
    struct request r = request(side);
    LLVMValueRef bytes = length_of(fill);
    LLVMBuilderRef builder = before(fill);
    CALL("gpushim__check_fill", VOID, r.site, r.address, r.origin, bytes,
         BUILD(ZExt, operand(fill, 1), I32));
    replace(fill, NULL);
}

static void check_copy(LLVMValueRef copy)
{
    struct side to = {copy, 0, true}, from = {copy, 1, false};
    bool own_source = keep_inline(from), own_target = keep_inline(to);
    if (own_source && own_target)
        return;
    LLVMValueRef bytes = length_of(copy);
    if (own_target) {
        move("gpushim__check_read", from, bytes, address_of(to));
    } else if (own_source) {
        move("gpushim__check_write", to, bytes, address_of(from));
    } else {
        struct request t = request(to), f = request(from);
        call_named(before(copy), "gpushim__check_copy", VOID,
                   ARGUMENTS(t.site, t.address, t.origin, bytes, f.site, f.address, f.origin));
    }
    replace(copy, NULL);
}

void check_accesses(LLVMValueRef function)
{
    EACH_INSTRUCTION_OF (instruction, function) {
        if (LLVMIsALoadInst(instruction))
            check_load(instruction);
        else if (LLVMIsAStoreInst(instruction))
            check_store(instruction);
        else if (LLVMIsAMemSetInst(instruction))
            check_fill(instruction);
        else if (LLVMIsAMemIntrinsic(instruction))
            check_copy(instruction);
    }
}

void call_through_sites(LLVMModuleRef module)
{
    LLVMValueRef function = LLVMGetNamedFunction(module, SCALAR_ACCESS);
    EACH_INSTRUCTION_IN (call, module) {
        if (!LLVMIsACallInst(call) || LLVMGetCalledValue(call) != function)
            continue;
        LLVMBuilderRef builder = before(call);
        LLVMValueRef field = BUILD(GEP2, I8, operand(call, 0),
                                   ARGUMENTS(i64(offsetof(struct gpushim__site, access))));
        LLVMSetOperand(call, LLVMGetNumArgOperands(call), BUILD(Load2, POINTER, field));
        add_marks(call, MARK_CALLS_LIBRARY);
    }
}
