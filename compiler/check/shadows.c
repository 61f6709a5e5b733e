/* shadows.c: keep the states of values while they are in memory, a call or a warp operation.
 * Needs: taints, and no access handed over yet. Gives: check.h's shadow for each local that may
 * hold undefined bytes, and beside each access that may touch any, a call that follows it.
 *
 * Most such locals only hold copies of structs, such as a float4 from global memory. Where the
 * place in one of those is fixed, the code itself reads and writes the shadow's bits. */
#include "undefined.h"

#include "compiler/ir/declarations.h"

struct shadow {
    LLVMValueRef room;    /* the alloca */
    LLVMValueRef cleared; /* the memset with which it starts */
    bool is_complete;     /* with a header and sources, as the library needs */
    bool is_announced;
};

static struct map shadows;     /* by local */
static struct map unset_bytes; /* by copy */
static struct map sent;        /* by warp operation, its struct gpushim__state */

LLVMValueRef unset_bytes_for(LLVMValueRef access)
{
    LLVMValueRef bytes = map_get(&unset_bytes, access);
    map_put(&unset_bytes, access, NULL); /* a later instruction may get its address */
    return bytes ? bytes : LLVMConstNull(POINTER);
}

LLVMValueRef state_for_warp(LLVMValueRef operation)
{
    return map_get(&sent, operation);
}

bool is_announced_with_shadow(LLVMValueRef local)
{
    const struct shadow *shadow = map_get(&shadows, local);
    return shadow && shadow->is_announced;
}

/* A struct gpushim__state for the library to fill. One serves the whole function. */
static LLVMValueRef room_for_state(LLVMValueRef user)
{
    static LLVMValueRef owner, room;
    if (owner != function_of(user)) {
        owner = function_of(user);
        room = add_local(owner, sizeof(struct gpushim__state));
    }
    return room;
}

static LLVMValueRef source_in(LLVMBuilderRef builder, LLVMValueRef room)
{
    return at_offset(builder, room, offsetof(struct gpushim__state, source));
}

static LLVMValueRef load_bits(LLVMBuilderRef builder, LLVMValueRef room, LLVMTypeRef type)
{
    return BUILD(IntCast2, BUILD(Load2, I64, room), integer_like(type), false);
}

LLVMValueRef declare(LLVMValueRef declaration)
{
    struct site_details details = {.variable = variable_declared_by(declaration)};
    return call_named(before(declaration), "gpushim__check_declaration", I32,
                      ARGUMENTS(site_for(declaration, details)));
}

/* ---- Finding a shadow ------------------------------------------------------------------------ */

static LLVMValueRef complete_shadow(LLVMValueRef local)
{
    struct shadow *shadow = map_get(&shadows, local);
    if (!shadow->is_complete) {
        shadow->is_complete = true;
        uint64_t bytes = GPUSHIM__SHADOW_BYTES(bytes_in(local));
        LLVMSetOperand(shadow->room, 0, i64(bytes));
        LLVMSetOperand(shadow->cleared, 2, i64(bytes - sizeof(struct gpushim__shadow)));
        LLVMBuilderRef builder = before(shadow->cleared);
        LLVMBuildStore(builder, local, shadow->room);
        LLVMBuildStore(builder, i64(bytes_in(local)),
                       at_offset(builder, shadow->room, offsetof(struct gpushim__shadow, bytes)));
    }
    return shadow->room;
}

/* As the library's calls take them. The address is null if what it points to is always defined. */
struct place_in_shadow {
    LLVMValueRef shadow, address;
};

static struct place_in_shadow place_for(LLVMValueRef pointer, uint64_t offset, LLVMValueRef user)
{
    LLVMValueRef null = LLVMConstNull(POINTER), local = local_of(pointer);
    if (!taint_at(pointer) || (local && !map_get(&shadows, local)))
        return (struct place_in_shadow){null, null};
    LLVMValueRef shadow = local ? complete_shadow(local) : null;
    LLVMBuilderRef builder = before(user);
    pointer = BUILD(PointerCast, pointer, POINTER);
    return (struct place_in_shadow){shadow, offset ? at_offset(builder, pointer, offset) : pointer};
}

static bool is_fixed(LLVMValueRef pointer, LLVMValueRef access)
{
    uint64_t bytes;
    return has_fixed_size(access, &bytes) && bytes <= SMALL_COPY &&
           is_plainly_within(pointer, bytes) && map_get(&shadows, underlying_object(pointer));
}

/* Can the code itself follow this access? */
static bool is_direct(LLVMValueRef pointer, LLVMValueRef access)
{
    return !(taint_at(pointer) & COMPUTABLE) && is_fixed(pointer, access);
}

static LLVMValueRef bits_at(LLVMBuilderRef builder, LLVMValueRef pointer, uint64_t offset)
{
    const struct shadow *shadow = map_get(&shadows, underlying_object(pointer));
    int64_t fixed;
    has_fixed_offset(pointer, &fixed);
    return at_offset(builder, shadow->room,
                     sizeof(struct gpushim__shadow) + (uint64_t)fixed + offset);
}

/* ---- Loads and stores ------------------------------------------------------------------------ */

/* Of a leaf. It is 0 for one that the library's calls cannot take, which counts as defined. */
static uint64_t bytes_of_leaf(LLVMTypeRef type)
{
    uint64_t bits = LLVMSizeOfTypeInBits(data_layout, type);
    return bits <= 64 && bits % 8 == 0 ? bits / 8 : 0;
}

static bool is_to_shared(LLVMValueRef pointer)
{
    LLVMValueRef object = object_of(pointer);
    return object && is_shared_array(object);
}

static LLVMValueRef write_shared_test(LLVMBuilderRef builder, LLVMValueRef *params)
{
    static const char name[] = "gpushim__undefined_in_shared";
    LLVMModuleRef module = LLVMGetGlobalParent(function_at(builder));
    LLVMValueRef flag = LLVMGetNamedGlobal(module, name);
    flag = flag ? flag : LLVMAddGlobal(module, I32, name);
    return BUILD(IsNotNull, BUILD(Or, BUILD(Load2, I32, flag), params[0]));
}

/* Any shuffle's result may be undefined, but few are. So most never need the library for that. */
static LLVMValueRef shared_may_be_undefined(LLVMBuilderRef builder, LLVMValueRef source)
{
    return call_helper(builder, "shared_test", write_shared_test, I1, &source, 1);
}

/* What is loaded from an undefined address is undefined. */
static struct state load_state(LLVMValueRef load, unsigned leaf)
{
    uint64_t offset = 0;
    LLVMValueRef pointer = operand(load, 0);
    LLVMTypeRef type = leaf_type(LLVMTypeOf(load), leaf, &offset);
    LLVMValueRef stray = taint_of(pointer) & DECLARED ? source_of(pointer, 0) : i32(0);
    if (!taint_at(pointer) || !bytes_of_leaf(type))
        return (struct state){.source = stray};
    if (is_direct(pointer, load)) {
        LLVMBuilderRef builder = before(load);
        return (struct state){
            .bits = load_unaligned(builder, integer_like(type), bits_at(builder, pointer, offset))};
    }

    LLVMValueRef room = room_for_state(load);
    struct place_in_shadow at = place_for(pointer, offset, load);
    LLVMBuilderRef builder = before(load);
    LLVMValueRef arguments[] = {at.shadow, at.address, i64(bytes_of_leaf(type)), stray, room};
    if (is_to_shared(pointer)) {
        LLVMBuildStore(builder, i64(0), room);
        LLVMBuildStore(builder, i32(0), source_in(builder, room));
        call_if(builder, shared_may_be_undefined(builder, stray), "gpushim__check_get_state",
                arguments, COUNT(arguments));
    } else {
        call_named(builder, "gpushim__check_get_state", VOID, arguments, COUNT(arguments));
    }
    return (struct state){BUILD(Load2, I32, source_in(builder, room)),
                          load_bits(builder, room, type)};
}

static void put_state(LLVMValueRef write, LLVMValueRef pointer, uint64_t offset, LLVMValueRef bytes,
                      struct state state)
{
    struct place_in_shadow at = place_for(pointer, offset, write);
    LLVMBuilderRef builder = after(write);
    LLVMValueRef arguments[] = {at.shadow, at.address, bytes, state.source, state.bits};
    if (is_to_shared(pointer))
        call_if(builder, shared_may_be_undefined(builder, state.source), "gpushim__check_put_state",
                arguments, COUNT(arguments));
    else
        call_named(builder, "gpushim__check_put_state", VOID, arguments, COUNT(arguments));
}

static struct state whole(LLVMValueRef source)
{
    return (struct state){source, i64(UINT64_MAX)};
}

/* A write that an undefined condition has led to leaves undefined bytes. */
static struct state as_decided(LLVMValueRef write, struct state state)
{
    LLVMValueRef choice = deciding_source(write);
    if (!choice)
        return state;
    LLVMBuilderRef builder = before(write);
    return (struct state){either(builder, state.source, choice),
                          BUILD(Select, BUILD(IsNotNull, choice), i64(UINT64_MAX), state.bits)};
}

static void follow_store(LLVMValueRef store)
{
    LLVMValueRef value = operand(store, 0), pointer = operand(store, 1);
    LLVMTypeRef type = LLVMTypeOf(value);
    unsigned leaves = taint_of(value) ? count_leaves(type) : 0;
    bool direct = is_direct(pointer, store);
    uint64_t all = LLVMStoreSizeOfType(data_layout, type);
    bool is_one_leaf = leaves == 1 && bytes_of_leaf(leaf_type(type, 0, &(uint64_t){0})) == all;

    /* Each call goes right after the store, so this order is the reverse of theirs. */
    for (unsigned leaf = 0; leaf < leaves; leaf++) {
        uint64_t offset = 0, bytes = bytes_of_leaf(leaf_type(type, leaf, &offset));
        if (bytes > 0 && direct) {
            LLVMValueRef bits = bits_of(value, leaf);
            LLVMBuilderRef builder = after(store);
            store_unaligned(builder, bits, bits_at(builder, pointer, offset));
        } else if (bytes > 0) {
            struct state state = {source_of(value, leaf), passed_bits(value, leaf, store)};
            put_state(store, pointer, offset, i64(bytes), as_decided(store, state));
        }
    }
    if (is_one_leaf)
        return;
    if (direct) {
        LLVMBuilderRef builder = after(store);
        store_unaligned(builder, LLVMConstNull(LLVMIntType(8 * (unsigned)all)),
                        bits_at(builder, pointer, 0));
    } else {
        put_state(store, pointer, 0, i64(all), as_decided(store, whole(i32(0))));
    }
}

/* ---- Copies and fills ------------------------------------------------------------------------ */

static void clear_bits(LLVMValueRef bulk)
{
    LLVMBuilderRef builder = before(bulk);
    LLVMBuildMemSet(builder, bits_at(builder, operand(bulk, 0), 0), LLVMConstNull(I8),
                    operand(bulk, 2), 1);
}

static void follow_fill(LLVMValueRef fill)
{
    LLVMValueRef byte = operand(fill, 1);
    if (is_direct(operand(fill, 0), fill)) {
        clear_bits(fill);
        return;
    }
    LLVMValueRef source = declared_name(fill)           ? declare(fill)
                          : taint_of(byte) & COMPUTABLE ? source_of(byte, 0)
                                                        : i32(0);
    struct state state = declared_name(fill) ? whole(source) : as_decided(fill, whole(source));
    put_state(fill, operand(fill, 0), 0, length_of(fill), state);
}

/* The library is told which bytes are to be uninitialised in the memory that it writes. */
static void follow_copy_out(LLVMValueRef copy)
{
    LLVMValueRef from = operand(copy, 1), unset = LLVMConstNull(POINTER);
    if (is_direct(from, copy)) {
        map_put(&unset_bytes, copy, bits_at(before(copy), from, 0));
        return;
    }
    if (local_of(from) && is_small_copy(copy)) {
        unset = add_local(function_of(copy), constant_operand(copy, 2));
        map_put(&unset_bytes, copy, unset);
    }
    LLVMValueRef site = site_for(copy, (struct site_details){0}), bytes = length_of(copy);
    struct place_in_shadow at = place_for(from, 0, copy);
    LLVMBuilderRef builder = before(copy);
    CALL("gpushim__check_copy_out", VOID, site, BUILD(PointerCast, operand(copy, 0), POINTER),
         at.shadow, at.address, bytes, unset);
}

static void follow_copy_in(LLVMValueRef copy)
{
    LLVMValueRef to = operand(copy, 0), from = operand(copy, 1);
    bool is_read = !stays_own(from) && is_fixed(to, copy); /* by gpushim__check_read */
    if (is_read)
        map_put(&unset_bytes, copy, bits_at(before(copy), to, 0));
    if (is_direct(to, copy) &&
        (is_read ? !taint_at(from) : !taint_at(from) || is_direct(from, copy))) {
        LLVMBuilderRef builder = before(copy);
        if (taint_at(from))
            LLVMBuildMemMove(builder, bits_at(builder, to, 0), 1, bits_at(builder, from, 0), 1,
                             operand(copy, 2));
        else if (!is_read)
            clear_bits(copy);
        return;
    }

    LLVMValueRef bytes = length_of(copy), choice = deciding_source(copy);
    struct place_in_shadow into = place_for(to, 0, copy), source = place_for(from, 0, copy);
    bool is_written = is_read || !local_of(to) || !is_small_copy(copy);
    LLVMBuilderRef builder = after(copy);
    CALL("gpushim__check_copy_states", VOID, into.shadow, into.address, source.shadow,
         source.address, bytes, i32(is_written));
    if (choice)
        call_if(builder, BUILD(IsNotNull, choice), "gpushim__check_put_state",
                ARGUMENTS(into.shadow, into.address, bytes, choice, i64(UINT64_MAX)));
}

/* The library's other calls may write anywhere in what they are given. */
static void follow_unknown_call(LLVMValueRef call)
{
    if (IS_OP(call, atomic)) {
        if (taint_at(operand(call, ATOMIC_WORD)) && !is_atomic_of(call, GPUSHIM__LOAD))
            put_state(call, operand(call, ATOMIC_WORD), 0, i64(size_of(LLVMTypeOf(call))),
                      whole(i32(0)));
        return;
    }
    for (unsigned i = 0; !op_of(call) && i < operand_count(call); i++) {
        LLVMValueRef pointer = operand(call, i);
        if (is_kind(pointer, LLVMPointerTypeKind) && taint_at(pointer))
            put_state(call, pointer, 0, i64(GPUSHIM__TO_THE_END), whole(i32(0)));
    }
}

void follow_write(LLVMValueRef instruction)
{
    if (LLVMIsAStoreInst(instruction)) {
        if (taint_at(operand(instruction, 1)))
            follow_store(instruction);
    } else if (LLVMIsAMemIntrinsic(instruction)) {
        LLVMValueRef to = operand(instruction, 0);
        if (is_copy(instruction) && taint_at(operand(instruction, 1)) && !local_of(to))
            follow_copy_out(instruction);
        if (taint_at(to))
            (is_copy(instruction) ? follow_copy_in : follow_fill)(instruction);
    } else if (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction)) {
        if (taint_at(operand(instruction, 0)))
            put_state(instruction, operand(instruction, 0), 0,
                      i64(size_of(LLVMTypeOf(operand(instruction, 1)))), whole(i32(0)));
    } else if (LLVMIsACallInst(instruction) && !LLVMIsAIntrinsicInst(instruction) &&
               !calls_users_code(instruction)) {
        follow_unknown_call(instruction);
    }
}

/* ---- Calls and warp operations --------------------------------------------------------------- */

static void give(LLVMValueRef user, unsigned slot, struct state state)
{
    call_named(before(user), "gpushim__check_give_state", VOID,
               ARGUMENTS(i32(slot), state.source, state.bits));
}

static struct state take(LLVMBuilderRef builder, unsigned slot, LLVMValueRef room, LLVMTypeRef type)
{
    LLVMValueRef source = CALL("gpushim__check_take_state", I32, i32(slot), room);
    return (struct state){source, load_bits(builder, room, type)};
}

static void give_leaf(LLVMValueRef user, unsigned slot, LLVMValueRef value, unsigned leaf)
{
    if (size_of(leaf_type(LLVMTypeOf(value), leaf, &(uint64_t){0})) <= sizeof(uint64_t))
        give(user, slot, (struct state){source_of(value, leaf), passed_bits(value, leaf, user)});
}

static bool is_by_value(LLVMValueRef call, unsigned index)
{
    return LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_kind("byval")) != NULL;
}

/* For a struct that is passed by value, the slot has the address of the caller's copy. */
static void give_arguments(LLVMValueRef call)
{
    for (unsigned i = 0; i < least(operand_count(call), GPUSHIM__STATE_SLOTS); i++) {
        LLVMValueRef argument = operand(call, i);
        if (!is_taken(call, i))
            continue;
        if (!is_by_value(call, i))
            give_leaf(call, i, argument, 0);
        else if (taint_at(argument))
            give(call, i,
                 (struct state){i32(1), LLVMBuildPtrToInt(before(call), argument, I64, "")});
    }
}

/* All that is given must be taken, whether or not it is needed. */
void follow_call(LLVMValueRef instruction)
{
    if (calls_users_code(instruction)) {
        give_arguments(instruction);
        for (unsigned i = 0; taint_of(instruction) && i < count_leaves(LLVMTypeOf(instruction));
             i++)
            source_of(instruction, i);
    } else if (LLVMIsAReturnInst(instruction) && operand_count(instruction) > 0) {
        LLVMValueRef result = operand(instruction, 0);
        for (unsigned i = 0; taint_of(result) && i < count_leaves(LLVMTypeOf(result)); i++)
            give_leaf(instruction, i, result, i);
    }
}

static struct state warp_state(LLVMValueRef operation)
{
    LLVMValueRef value = operand(operation, WARP_VALUE);
    bool is_sent = taint_of(value) & COMPUTABLE, is_partial = taint_of(operation) & PARTIAL;
    LLVMValueRef source = is_sent ? source_of(value, 0) : i32(0);
    LLVMValueRef bits = is_partial ? passed_bits(value, 0, operation) : NULL;
    LLVMValueRef room = room_for_state(operation);
    map_put(&sent, operation, room);

    LLVMBuilderRef builder = before(operation);
    LLVMValueRef its_source = source_in(builder, room);
    LLVMBuildStore(builder, source, its_source);
    if (is_sent)
        LLVMBuildStore(builder, is_partial ? bits : i64(UINT64_MAX), room);
    builder = after(operation);
    return (struct state){BUILD(Load2, I32, its_source),
                          is_partial ? load_bits(builder, room, LLVMTypeOf(operation)) : NULL};
}

struct state fetch_state(LLVMValueRef value, unsigned leaf)
{
    if (LLVMIsALoadInst(value))
        return load_state(value, leaf);
    if (op_has(value, FOR_WARP))
        return warp_state(value);
    LLVMTypeRef type = leaf_type(LLVMTypeOf(value), leaf, &(uint64_t){0});
    if (!LLVMIsAArgument(value)) {
        LLVMValueRef room = room_for_state(value);
        return take(after(value), leaf, room, type);
    }
    LLVMValueRef room = add_local(LLVMGetParamParent(value), sizeof(uint64_t));
    return take(after(room), place_of_param(value), room, type);
}

/* ---- The start of a function ----------------------------------------------------------------- */

static void add_shadow(LLVMValueRef function, LLVMValueRef local)
{
    bool is_reached = escapes(local);
    struct shadow *shadow = allocate(1, sizeof *shadow);
    map_put(&shadows, local, shadow);
    LLVMValueRef state = LLVMIsAArgument(local) ? add_local(function, sizeof(uint64_t)) : NULL;
    shadow->room = LLVMBuildArrayAlloca(at_start_of(function), I8,
                                        i64(sizeof(struct gpushim__shadow) + bytes_in(local)), "");
    LLVMSetAlignment(shadow->room, WIDEST_ACCESS);

    LLVMBuilderRef builder = after(state ? state : local);
    shadow->cleared =
        LLVMBuildMemSet(builder, at_offset(builder, shadow->room, sizeof(struct gpushim__shadow)),
                        LLVMConstNull(I8), i64(bytes_in(local)), 1);
    if (state && !kernel_id(function) && place_of_param(local) < GPUSHIM__STATE_SLOTS) {
        LLVMValueRef room = complete_shadow(local);
        builder = after(shadow->cleared);
        LLVMValueRef from = take(builder, place_of_param(local), state, I64).bits;
        CALL("gpushim__check_copy_states", VOID, room, local, LLVMConstNull(POINTER),
             BUILD(IntToPtr, from, POINTER), i64(bytes_in(local)), i32(false));
    }
    if (is_reached) {
        if (!state && LLVMGetAlignment(local) < WIDEST_ACCESS)
            LLVMSetAlignment(local, WIDEST_ACCESS);
        LLVMValueRef variable = variable_for(local, shadow->cleared), room = complete_shadow(local);
        call_named(after(shadow->cleared), "gpushim__check_shadowed_local", VOID,
                   ARGUMENTS(variable, room));
        shadow->is_announced = true;
    }
}

void add_shadows(LLVMValueRef function)
{
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMValueRef param = LLVMGetParam(function, i);
        if (is_local(param) && taint_at(param))
            add_shadow(function, param);
        source_of(param, 0);
    }
    EACH_INSTRUCTION_OF (each, function)
        if (is_local(each) && taint_at(each))
            add_shadow(function, each);
}
