/* Integer arithmetic, with the carry flag and the dot products. */
#include "internal.h"

static bool is_signed(const struct ptx_type *type)
{
    return type->kind == PTX_SIGNED;
}

LLVMValueRef saturate(LLVMBuilderRef builder, LLVMValueRef wide, unsigned bits, bool is_signed)
{
    int64_t top = (INT64_C(1) << (bits - is_signed)) - 1;
    wide = INTRINSIC("llvm.smin", wide, number_like(wide, top));
    return INTRINSIC("llvm.smax", wide, number_like(wide, is_signed ? -top - 1 : 0));
}

/* ---- Sums ------------------------------------------------------------------------------------ */

enum { SUBTRACTS = 1, TAKES_CARRY = 2, OF_24_BITS = 4, ADDS = 8 };

static LLVMValueRef carry_flag(struct ptx *ptx)
{
    return ptx->carry ? ptx->carry : (ptx->carry = new_local(ptx, I1));
}

/* A subtraction sets the flag if nothing was borrowed: see "The carry flag" in docs/ptx.md. */
static LLVMValueRef sum(struct ptx *ptx, const struct ptx_type *type, LLVMValueRef a,
                        LLVMValueRef b, int flags)
{
    LLVMBuilderRef builder = ptx->builder;
    bool subtracts = flags & SUBTRACTS;
    if (type == ptx_type("s32") && !(flags & TAKES_CARRY) && ptx_take(ptx, "sat"))
        return INTRINSIC(subtracts ? "llvm.ssub.sat" : "llvm.sadd.sat", a, b);

    LLVMOpcode opcode = subtracts ? LLVMSub : LLVMAdd;
    LLVMValueRef first = BUILD(BinOp, opcode, a, b), result = first;
    if (flags & TAKES_CARRY) {
        LLVMValueRef flag = BUILD(Load2, I1, carry_flag(ptx));
        flag = subtracts ? BUILD(Not, flag) : flag;
        result = BUILD(BinOp, opcode, first, BUILD(ZExt, flag, LLVMTypeOf(a)));
    }
    if (type->bits >= 32 && ptx_take(ptx, "cc")) {
        LLVMIntPredicate wrapped = subtracts ? LLVMIntUGT : LLVMIntULT;
        LLVMValueRef out = BUILD(ICmp, wrapped, first, a);
        if (flags & TAKES_CARRY)
            out = BUILD(Or, out, BUILD(ICmp, wrapped, result, first));
        LLVMBuildStore(builder, subtracts ? BUILD(Not, out) : out, carry_flag(ptx));
    }
    return result;
}

static void lower_sum(struct ptx *ptx, LLVMBuilderRef builder, int flags)
{
    (void)builder;
    const struct ptx_type *type = ptx_take_type(ptx, NULL);
    LLVMValueRef a = ptx_read(ptx, 1, type), b = ptx_read(ptx, 2, type);
    ptx_write(ptx, 0, type, sum(ptx, type, a, b, flags));
}

/* ---- Products -------------------------------------------------------------------------------- */

static void lower_product(struct ptx *ptx, LLVMBuilderRef builder, int flags)
{
    enum { LOW, HIGH, WIDE };
    const struct ptx_type *type = ptx_take_type(ptx, NULL), *result_type = type;
    bool may_widen = type->bits < 64 && !(flags & (OF_24_BITS | TAKES_CARRY));
    int part = ptx_require(ptx, may_widen ? "lo hi wide" : "lo hi");
    unsigned bits = flags & OF_24_BITS ? 24 : type->bits;
    unsigned width = part == LOW ? type->bits : 2 * type->bits;

    LLVMValueRef a = field_of(builder, ptx_read(ptx, 1, type), 0, bits, width, is_signed(type));
    LLVMValueRef b = field_of(builder, ptx_read(ptx, 2, type), 0, bits, width, is_signed(type));
    LLVMValueRef result = BUILD(Mul, a, b);
    if (part == HIGH)
        result = field_of(builder, result, 2 * bits - type->bits, type->bits, type->bits, false);
    if (part == WIDE)
        result_type = ptx_type(format("%c%u", type->name[0], width));
    if (flags & ADDS)
        result = sum(ptx, result_type, result, ptx_read(ptx, 3, result_type), flags);
    ptx_write(ptx, 0, result_type, result);
}

/* dp4a and dp2a: `count` parts of a, each times a byte of b. */
static void lower_dot_product(struct ptx *ptx, LLVMBuilderRef builder, int count)
{
    unsigned first_byte = count == 2 ? 2 * (unsigned)ptx_require(ptx, "lo hi") : 0;
    unsigned bits = 32 / (unsigned)count;
    const struct ptx_type *a_type = ptx_take_type(ptx, "[su]32");
    const struct ptx_type *b_type = ptx_take_type(ptx, "[su]32");
    LLVMValueRef a = ptx_read(ptx, 1, B32), b = ptx_read(ptx, 2, B32), d = ptx_read(ptx, 3, B32);
    for (unsigned i = 0; i < (unsigned)count; i++) {
        LLVMValueRef x = field_of(builder, a, i * bits, bits, 32, is_signed(a_type));
        LLVMValueRef y = field_of(builder, b, 8 * (first_byte + i), 8, 32, is_signed(b_type));
        d = BUILD(Add, d, BUILD(Mul, x, y));
    }
    ptx_write(ptx, 0, B32, d);
}

/* ---- The rest -------------------------------------------------------------------------------- */

/* The dividend is frozen, or the builder would fold two constants by C's rules. */
static void lower_division(struct ptx *ptx, LLVMBuilderRef builder, int opcode)
{
    const struct ptx_type *type = ptx_take_type(ptx, NULL);
    LLVMValueRef a = ptx_read(ptx, 1, type), b = ptx_read(ptx, 2, type);
    ptx_write(ptx, 0, type,
              BUILD(BinOp, (LLVMOpcode)opcode, LLVMIsAConstant(a) ? BUILD(Freeze, a) : a, b));
}

static LLVMValueRef extreme(LLVMBuilderRef builder, const struct ptx_type *type, bool is_max,
                            LLVMValueRef a, LLVMValueRef b)
{
    return INTRINSIC(format("llvm.%c%s", type->name[0], is_max ? "max" : "min"), a, b);
}

static void lower_extreme(struct ptx *ptx, LLVMBuilderRef builder, int is_max)
{
    const struct ptx_type *type = ptx_take_type(ptx, NULL);
    LLVMValueRef a = ptx_read(ptx, 1, type), b = ptx_read(ptx, 2, type);
    ptx_write(ptx, 0, type, extreme(builder, type, is_max, a, b));
}

static void lower_sad(struct ptx *ptx, LLVMBuilderRef builder, int variant)
{
    (void)variant;
    const struct ptx_type *type = ptx_take_type(ptx, NULL);
    LLVMValueRef a = ptx_read(ptx, 1, type), b = ptx_read(ptx, 2, type);
    LLVMValueRef greater = extreme(builder, type, true, a, b);
    LLVMValueRef distance = BUILD(Sub, greater, extreme(builder, type, false, a, b));
    ptx_write(ptx, 0, type, BUILD(Add, distance, ptx_read(ptx, 3, type)));
}

static void lower_sign(struct ptx *ptx, LLVMBuilderRef builder, int is_abs)
{
    const struct ptx_type *type = ptx_take_type(ptx, NULL);
    LLVMValueRef a = ptx_read(ptx, 1, type);
    ptx_write(ptx, 0, type, is_abs ? INTRINSIC("llvm.abs", a, LLVMConstNull(I1)) : BUILD(Neg, a));
}

const struct ptx_row ptx_integers[] = {
    {"add", INTEGER_TYPES, lower_sum, 0},
    {"sub", INTEGER_TYPES, lower_sum, SUBTRACTS},
    {"addc", "[su]32 [su]64", lower_sum, TAKES_CARRY},
    {"subc", "[su]32 [su]64", lower_sum, SUBTRACTS | TAKES_CARRY},
    {"mul", INTEGER_TYPES, lower_product, 0},
    {"mad", INTEGER_TYPES, lower_product, ADDS},
    {"madc", "[su]32 [su]64", lower_product, ADDS | TAKES_CARRY},
    {"mul24", "[su]32", lower_product, OF_24_BITS},
    {"mad24", "[su]32", lower_product, OF_24_BITS | ADDS},
    {"dp4a", NULL, lower_dot_product, 4},
    {"dp2a", NULL, lower_dot_product, 2},
    {"div", "u16 u32 u64", lower_division, LLVMUDiv},
    {"div", "s16 s32 s64", lower_division, LLVMSDiv},
    {"rem", "u16 u32 u64", lower_division, LLVMURem},
    {"rem", "s16 s32 s64", lower_division, LLVMSRem},
    {"min", INTEGER_TYPES, lower_extreme, false},
    {"max", INTEGER_TYPES, lower_extreme, true},
    {"sad", INTEGER_TYPES, lower_sad, 0},
    {"abs", "s16 s32 s64", lower_sign, true},
    {"neg", "s16 s32 s64", lower_sign, false},
    {0},
};
