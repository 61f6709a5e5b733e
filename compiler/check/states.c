/* states.c: write the code that computes the state of a value from those of its operands.
 * Needs: taints. A state is written only once something asks for it, and its bits only if they may
 * differ or are asked for themselves. So most values cost a source, and that is often an operand's.
 *
 * Where the rules are not exact they lean to "defined": a product with a defined zero is. */
#include "undefined.h"

#include "compiler/ir/declarations.h"

static struct map states; /* to an array with one for each leaf */

/* A phi of states, whose operands are added last so that no question leads back to itself. */
static struct unfinished {
    LLVMValueRef state, phi;
    unsigned leaf;
    bool of_bits;
} *unfinished;
static size_t unfinished_count;

/* ---- Small pieces ---------------------------------------------------------------------------- */

static LLVMTypeRef type_of_bits(LLVMValueRef value, unsigned leaf)
{
    return integer_like(leaf_type(LLVMTypeOf(value), leaf, &(uint64_t){0}));
}

static bool is_zero(LLVMValueRef value)
{
    return LLVMIsAConstant(value) && LLVMIsNull(value);
}

LLVMValueRef either(LLVMBuilderRef builder, LLVMValueRef source, LLVMValueRef other)
{
    if (is_zero(source) || is_zero(other) || source == other)
        return is_zero(source) ? other : source;
    return BUILD(Select, BUILD(IsNotNull, source), source, other);
}

static LLVMValueRef bit_or(LLVMBuilderRef builder, LLVMValueRef a, LLVMValueRef b)
{
    return is_zero(a) ? b : is_zero(b) ? a : BUILD(Or, a, b);
}

static LLVMValueRef all_if(LLVMBuilderRef builder, LLVMValueRef source, LLVMTypeRef type)
{
    return BUILD(SExtOrBitCast, BUILD(IsNotNull, source), type);
}

/* Where what follows from this part of a state alone is to be written. */
static LLVMBuilderRef behind(LLVMValueRef part, LLVMValueRef value)
{
    return LLVMIsAInstruction(part) ? after(part) : before(value);
}

/* What is COPIED goes no further than the first instruction that uses it. */
static bool passes(LLVMValueRef user, unsigned index)
{
    unsigned taint = taint_of(operand(user, index));
    return taint & COMPUTABLE || (taint && only_moves(user));
}

static LLVMValueRef operand_source(LLVMValueRef user, unsigned index)
{
    return passes(user, index) ? source_of(operand(user, index), 0) : i32(0);
}

static LLVMValueRef operand_bits(LLVMValueRef user, unsigned index)
{
    LLVMValueRef value = operand(user, index);
    return passes(user, index) ? bits_of(value, 0) : LLVMConstNull(type_of_bits(value, 0));
}

/* ---- Arithmetic ------------------------------------------------------------------------------ */

static LLVMValueRef first_source(LLVMValueRef user, unsigned from, unsigned to)
{
    LLVMValueRef source = i32(0);
    for (unsigned i = from; i < to; i++) {
        LLVMValueRef next = operand_source(user, i);
        source = either(before(user), source, next);
    }
    return source;
}

static LLVMValueRef as_touched(LLVMValueRef user, LLVMValueRef source)
{
    unsigned taints = 0;
    for (unsigned i = 0; i < operand_count(user); i++)
        taints |= taint_of(operand(user, i));
    if (!(taints & UNTOUCHED) || only_moves(user))
        return source;
    return LLVMBuildAnd(before(user), source, i32(~(unsigned)GPUSHIM__UNTOUCHED), "");
}

/* Of two floats, the first operands. To multiply by 0 is how some programs drop a value. */
static LLVMValueRef source_of_product(LLVMValueRef product)
{
    LLVMValueRef source = first_source(product, 0, 2);
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef factor = operand(product, i), own = operand_source(product, i);
        if (!passes(product, !i) || (LLVMIsAConstant(factor) && !LLVMIsNull(factor)))
            continue;
        LLVMBuilderRef builder = before(product);
        LLVMValueRef zero = LLVMConstNull(LLVMTypeOf(factor));
        factor = BUILD(Freeze, factor);
        LLVMValueRef vanishes = BUILD(FCmp, LLVMRealOEQ, factor, zero);
        source = BUILD(Select, vanishes, own, source);
    }
    return source;
}

static LLVMValueRef computed_source(LLVMValueRef value)
{
    bool multiplies = opcode_of(value) == LLVMFMul || calls(value, "llvm.fma.");
    LLVMValueRef product = multiplies ? source_of_product(value) : i32(0);
    LLVMValueRef rest = first_source(value, multiplies ? 2 : 0, operand_count(value));
    return as_touched(value, either(before(value), rest, product));
}

/* Other lanes' operands may be undefined only in rows or columns that are dropped. */
static LLVMValueRef accumulated_source(LLVMValueRef call, unsigned leaf)
{
    const unsigned f64_accumulator = 2;
    unsigned index = WARP_VALUE + leaf + (IS_OP(call, mma_f64) ? f64_accumulator : GPUSHIM__MMA_C);
    return as_touched(call, operand_source(call, index));
}

/* ---- Bit by bit ------------------------------------------------------------------------------ */

/* A defined 0 decides an `and`, and a defined 1 an `or`. */
static LLVMValueRef logical_bits(LLVMValueRef value, const LLVMValueRef bits[2])
{
    LLVMBuilderRef builder = before(value);
    LLVMValueRef result = bit_or(builder, bits[0], bits[1]);
    for (unsigned i = 0; i < 2; i++) {
        if (is_zero(bits[!i]))
            continue;
        LLVMValueRef open = operand(value, i);
        open = LLVMIsAConstantInt(open) ? open : BUILD(Freeze, open);
        open = opcode_of(value) == LLVMOr ? BUILD(Not, open) : open;
        result = BUILD(And, result, bit_or(builder, open, bits[i]));
    }
    return result;
}

/* `old ^ ((old ^ new) & mask)`, which is how PTX's bfi and many programs replace some bits. */
struct merge {
    LLVMValueRef old, new, mask;
};

static bool is_masked_merge(LLVMValueRef value, struct merge *merge)
{
    for (unsigned order = 0; opcode_of(value) == LLVMXor && order < 8; order++) {
        unsigned i = order & 1, j = order >> 1 & 1, k = order >> 2;
        LLVMValueRef masked = operand(value, !i);
        LLVMValueRef change = opcode_of(masked) == LLVMAnd ? operand(masked, j) : NULL;
        if (change && opcode_of(change) == LLVMXor && operand(change, k) == operand(value, i)) {
            *merge = (struct merge){operand(value, i), operand(change, !k), operand(masked, !j)};
            return true;
        }
    }
    return false;
}

static LLVMValueRef computable_bits(LLVMValueRef value)
{
    return taint_of(value) & COMPUTABLE ? bits_of(value, 0) : LLVMConstNull(LLVMTypeOf(value));
}

static LLVMValueRef merged_bits(LLVMValueRef value, struct merge merge)
{
    LLVMValueRef old = computable_bits(merge.old), new = computable_bits(merge.new);
    LLVMValueRef unknown = computable_bits(merge.mask);
    LLVMBuilderRef builder = before(value);
    LLVMValueRef change = BUILD(And, BUILD(Xor, old, new), BUILD(Freeze, merge.mask));
    return bit_or(builder, BUILD(Xor, old, change), unknown);
}

/* The last operand of a shift is its distance. */
static LLVMValueRef shifted_bits(LLVMValueRef value, LLVMValueRef *bits, unsigned count)
{
    LLVMBuilderRef builder = before(value);
    LLVMValueRef unknown = bits[count - 1];
    bits[count - 1] = operand(value, count - 1);
    LLVMValueRef result =
        LLVMIsACallInst(value)
            ? intrinsic(builder, calls(value, "llvm.fshl") ? "llvm.fshl" : "llvm.fshr", bits, count)
            : build_operation(builder, value, bits);
    if (!LLVMIsAConstantInt(bits[count - 1]))
        result = BUILD(Freeze, result);
    return bit_or(builder, result, all_if(builder, unknown, LLVMTypeOf(result)));
}

/* A carry may reach all that is higher. */
static LLVMValueRef with_carries(LLVMBuilderRef builder, LLVMValueRef bits)
{
    return BUILD(Or, bits, BUILD(Neg, bits));
}

/* A factor's undefined bits move up by the defined zeros at the other's low end. */
static LLVMValueRef product_bits(LLVMValueRef value, const LLVMValueRef bits[2])
{
    LLVMBuilderRef builder = before(value);
    LLVMValueRef result = LLVMConstNull(LLVMTypeOf(value));
    for (unsigned i = 0; i < 2; i++) {
        if (is_zero(bits[i]))
            continue;
        LLVMValueRef other = bit_or(builder, BUILD(Freeze, operand(value, !i)), bits[!i]);
        result = bit_or(builder, result, BUILD(Mul, bits[i], other));
    }
    return with_carries(builder, result);
}

/* A scan takes a thread's own value from its inclusive sum to get the exclusive one, which is right
 * whatever that value is. So a difference is defined if its operands have one source. */
static LLVMValueRef unless_cancelled(LLVMValueRef value, LLVMValueRef part)
{
    if (opcode_of(value) != LLVMSub || !passes(value, 0) || !passes(value, 1))
        return part;
    LLVMValueRef first = operand_source(value, 0), second = operand_source(value, 1);
    LLVMBuilderRef builder = before(value);
    LLVMValueRef differ =
        BUILD(ICmp, LLVMIntUGT, BUILD(Xor, first, second), i32(GPUSHIM__UNTOUCHED));
    return BUILD(Select, differ, part, LLVMConstNull(LLVMTypeOf(part)));
}

static LLVMValueRef bitwise_bits(LLVMValueRef value)
{
    struct merge merge;
    if (is_masked_merge(value, &merge))
        return merged_bits(value, merge);

    enum { MOST_OPERANDS = 3 };
    LLVMValueRef bits[MOST_OPERANDS] = {0};
    unsigned count = operand_count(value);
    for (unsigned i = 0; i < count; i++)
        bits[i] = operand_bits(value, i);

    LLVMBuilderRef builder = before(value);
    switch (opcode_of(value)) {
    case LLVMAnd:
    case LLVMOr:
        return logical_bits(value, bits);
    case LLVMXor:
        return bit_or(builder, bits[0], bits[1]);
    case LLVMAdd:
    case LLVMSub:
        return unless_cancelled(value, with_carries(builder, bit_or(builder, bits[0], bits[1])));
    case LLVMMul:
        return product_bits(value, bits);
    case LLVMCall:
        if (count == 1)
            return intrinsic(builder, calls(value, "llvm.bswap") ? "llvm.bswap" : "llvm.bitreverse",
                             bits, 1);
        return shifted_bits(value, bits, count);
    default:
        return count > 1
                   ? shifted_bits(value, bits, count)
                   : BUILD(IntCast2, bits[0], type_of_bits(value, 0), opcode_of(value) == LLVMSExt);
    }
}

static bool may_drop_all_bits(LLVMValueRef value)
{
    LLVMOpcode opcode = opcode_of(value);
    if (opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMMul || opcode == LLVMCall ||
        is_masked_merge(value, &(struct merge){0}))
        return true;
    return taint_of(operand(value, 0)) & PARTIAL &&
           (opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr ||
            (LLVMIsACastInst(value) &&
             LLVMGetIntTypeWidth(type_of_bits(value, 0)) <
                 LLVMGetIntTypeWidth(type_of_bits(operand(value, 0), 0))));
}

static LLVMValueRef bitwise_source(LLVMValueRef value)
{
    LLVMValueRef source = as_touched(value, first_source(value, 0, operand_count(value)));
    if (!may_drop_all_bits(value))
        return unless_cancelled(value, source);
    LLVMValueRef bits = bits_of(value, 0);
    LLVMBuilderRef builder = before(value);
    return BUILD(Select, BUILD(IsNotNull, bits), source, i32(0));
}

/* ---- Choices and structs --------------------------------------------------------------------- */

static LLVMValueRef part_of(LLVMValueRef value, unsigned leaf, bool of_bits)
{
    return of_bits ? bits_of(value, leaf) : source_of(value, leaf);
}

/* All of a value is undefined if an undefined condition has chosen it. `choice` may be NULL. */
static LLVMValueRef overridden(LLVMBuilderRef builder, LLVMValueRef part, LLVMValueRef choice,
                               bool of_bits)
{
    if (!choice)
        return part;
    return of_bits ? bit_or(builder, part, all_if(builder, choice, LLVMTypeOf(part)))
                   : either(builder, part, choice);
}

/* As for a branch: see branches.c. */
static LLVMValueRef choice_in(LLVMValueRef select, unsigned leaf)
{
    unsigned taint = taint_of(operand(select, 0));
    if (!(taint & COMPUTABLE))
        return NULL;
    LLVMValueRef condition = source_of(operand(select, 0), 0);
    LLVMValueRef first = source_of(operand(select, 1), leaf);
    LLVMValueRef second = source_of(operand(select, 2), leaf);
    LLVMBuilderRef builder = before(select);
    LLVMValueRef source =
        BUILD(Select, BUILD(IsNotNull, condition), either(builder, first, second), i32(0));
    if (!(taint & DECLARED))
        return source;
    return CALL("gpushim__check_choice", I32, site_for(select, (struct site_details){0}), condition,
                source);
}

static LLVMValueRef selected(LLVMValueRef select, unsigned leaf, bool of_bits)
{
    LLVMValueRef first = part_of(operand(select, 1), leaf, of_bits);
    LLVMValueRef second = part_of(operand(select, 2), leaf, of_bits);
    LLVMValueRef choice = choice_in(select, leaf);
    LLVMBuilderRef builder = before(select);
    if (first != second)
        first = BUILD(Select, BUILD(Freeze, operand(select, 0)), first, second);
    return overridden(builder, first, choice, of_bits);
}

static LLVMValueRef merged(LLVMValueRef phi, unsigned leaf, bool of_bits)
{
    LLVMValueRef state = LLVMBuildPhi(before(phi), of_bits ? type_of_bits(phi, leaf) : I32, "");
    *APPEND(unfinished, unfinished_count) = (struct unfinished){state, phi, leaf, of_bits};
    LLVMValueRef choice = deciding_source(phi);
    return choice ? overridden(after(choice), state, choice, of_bits) : state;
}

static void finish_phi(struct unfinished it)
{
    struct map known = {0}; /* a block may come twice, and must then bring the same */
    for (unsigned i = 0; i < LLVMCountIncoming(it.phi); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(it.phi, i);
        LLVMValueRef part = map_get(&known, from);
        if (!part) {
            part = part_of(LLVMGetIncomingValue(it.phi, i), it.leaf, it.of_bits);
            LLVMValueRef choice = rejected_source(it.phi, i, it.leaf);
            part = overridden(before(LLVMGetBasicBlockTerminator(from)), part, choice, it.of_bits);
            map_put(&known, from, part);
        }
        LLVMAddIncoming(it.state, &part, &from, 1);
    }
}

void finish_states(void)
{
    static size_t finished;
    while (finished < unfinished_count || finish_a_join())
        if (finished < unfinished_count)
            finish_phi(unfinished[finished++]);
}

/* The first of the leaves that an instruction takes out of its first operand, or replaces. */
static unsigned first_leaf(LLVMValueRef step)
{
    if (is_kind(operand(step, 0), LLVMVectorTypeKind))
        return constant_operand(step, operand_count(step) - 1);
    LLVMTypeRef type = LLVMTypeOf(operand(step, 0));
    unsigned leaf = 0;
    for (unsigned depth = 0; depth < LLVMGetNumIndices(step); depth++) {
        bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
        unsigned index = LLVMGetIndices(step)[depth];
        for (unsigned i = 0; i < index; i++)
            leaf += count_leaves(is_struct ? LLVMStructGetTypeAtIndex(type, i)
                                           : LLVMGetElementType(type));
        type = is_struct ? LLVMStructGetTypeAtIndex(type, index) : LLVMGetElementType(type);
    }
    return leaf;
}

static LLVMValueRef arranged(LLVMValueRef step, unsigned leaf, bool of_bits)
{
    unsigned first = first_leaf(step);
    if (LLVMIsAExtractValueInst(step) || LLVMIsAExtractElementInst(step))
        return part_of(operand(step, 0), first + leaf, of_bits);
    return leaf - first < count_leaves(LLVMTypeOf(operand(step, 1)))
               ? part_of(operand(step, 1), leaf - first, of_bits)
               : part_of(operand(step, 0), leaf, of_bits);
}

/* ---- The two questions ----------------------------------------------------------------------- */

static bool is_fetched(LLVMValueRef value)
{
    return LLVMIsAArgument(value) || flow_of(value) == STOPS || flow_of(value) == SHUFFLES ||
           flow_of(value) == GATHERS;
}

static struct state *state_of(LLVMValueRef value, unsigned leaf)
{
    if (!map_get(&states, value))
        map_put(&states, value, allocate(count_leaves(LLVMTypeOf(value)), sizeof(struct state)));
    struct state *state = (struct state *)map_get(&states, value) + leaf;
    if (!state->source && !state->bits && is_fetched(value))
        *state = fetch_state(value, leaf);
    return state;
}

static LLVMValueRef write_source(LLVMValueRef value, unsigned leaf, LLVMValueRef bits)
{
    if (is_fetched(value)) {
        LLVMBuilderRef builder = behind(bits, value);
        return BUILD(Select, BUILD(IsNotNull, bits), i32(GPUSHIM__COPIED_SOURCE), i32(0));
    }
    if (declared_name(value))
        return declare(value);
    switch (flow_of(value)) {
    case CHOOSES:
        return (LLVMIsAPHINode(value) ? merged : selected)(value, leaf, false);
    case ARRANGES:
        return arranged(value, leaf, false);
    case BITWISE:
        return bitwise_source(value);
    case ACCUMULATES:
        return accumulated_source(value, leaf);
    default:
        return computed_source(value);
    }
}

static LLVMValueRef write_bits(LLVMValueRef value, unsigned leaf)
{
    enum flow flow = is_fetched(value) || !(taint_of(value) & PARTIAL) ? STOPS : flow_of(value);
    if (flow == CHOOSES)
        return (LLVMIsAPHINode(value) ? merged : selected)(value, leaf, true);
    if (flow == ARRANGES)
        return arranged(value, leaf, true);
    if (flow == BITWISE)
        return bitwise_bits(value);
    LLVMValueRef source = source_of(value, leaf);
    if (is_zero(source))
        return LLVMConstNull(type_of_bits(value, leaf));
    return all_if(behind(source, value), source, type_of_bits(value, leaf));
}

LLVMValueRef source_of(LLVMValueRef value, unsigned leaf)
{
    if (!taint_of(value))
        return i32(0);
    struct state *state = state_of(value, leaf);
    if (!state->source)
        state->source = write_source(value, leaf, state->bits);
    return state->source;
}

LLVMValueRef bits_of(LLVMValueRef value, unsigned leaf)
{
    if (!taint_of(value))
        return LLVMConstNull(type_of_bits(value, leaf));
    struct state *state = state_of(value, leaf);
    if (!state->bits)
        state->bits = write_bits(value, leaf);
    return state->bits;
}

LLVMValueRef passed_bits(LLVMValueRef value, unsigned leaf, LLVMValueRef user)
{
    if (!(taint_of(value) & PARTIAL))
        return i64(UINT64_MAX);
    LLVMValueRef bits = bits_of(value, leaf);
    return LLVMBuildIntCast2(before(user), bits, I64, false, "");
}
