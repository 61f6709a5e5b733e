/* floats.c: conversions to integers, as PTX's cvt has them; its min and max; and powers of ten. */
#include "passes.h"

/* It saturates at 32 or 64 bits, and a narrower result keeps the low bits of that. A NaN gives 0 if
 * neither side has 64 bits, and else the top bit alone. */
static LLVMValueRef convert(LLVMBuilderRef builder, LLVMValueRef real, LLVMTypeRef to,
                            bool is_signed)
{
    LLVMTypeRef wide = LLVMGetIntTypeWidth(to) < 32 ? I32 : to;
    unsigned width = LLVMGetIntTypeWidth(wide);
    LLVMValueRef result = call_intrinsic(builder, is_signed ? "llvm.fptosi.sat" : "llvm.fptoui.sat",
                                         (LLVMTypeRef[]){wide, LLVMTypeOf(real)}, 2, &real, 1);
    if (width == 64 || (width == 32 && is_kind(real, LLVMDoubleTypeKind)))
        result = BUILD(Select, BUILD(FCmp, LLVMRealUNO, real, real),
                       LLVMConstInt(wide, UINT64_C(1) << (width - 1), false), result);
    return BUILD(TruncOrBitCast, result, to);
}

/* Of lrint and its kin, as intrinsics or the C library's: the intrinsic that rounds so, or NULL. */
static const char *rounding_of(LLVMValueRef call)
{
    if (!calls(call, "l") || !LLVMIsDeclaration(LLVMGetCalledValue(call)))
        return NULL;
    if (calls_any(call, "llvm.l*rint.* lrint lrint[fl] llrint llrint[fl]"))
        return "llvm.rint";
    return calls_any(call, "llvm.l*round.* lround lround[fl] llround llround[fl]") ? "llvm.round"
                                                                                   : NULL;
}

/* clang's casts are these intrinsics, under -fno-strict-float-cast-overflow. */
void normalise_conversions(LLVMModuleRef module)
{
    EACH_INSTRUCTION_IN (call, module) {
        bool is_signed = calls(call, "llvm.fptosi.sat.");
        const char *rounding = rounding_of(call);
        if (!is_signed && !rounding && !calls(call, "llvm.fptoui.sat."))
            continue;
        LLVMValueRef real = operand(call, 0);
        if (rounding)
            real = intrinsic(before(call), rounding, &real, 1);
        if (is_kind(call, LLVMIntegerTypeKind))
            replace(call, convert(before(call), real, LLVMTypeOf(call), is_signed || rounding));
    }
}

static bool is_nonzero_constant(LLVMValueRef value)
{
    return LLVMIsAConstantFP(value) && LLVMConstRealGetDouble(value, &(LLVMBool){0}) != 0;
}

/* -0 is less than +0, where LLVM may give either. Equal numbers differ at most in that sign. */
static void order_zeros(LLVMValueRef call, bool is_max)
{
    LLVMValueRef a = operand(call, 0), b = operand(call, 1);
    if (is_nonzero_constant(a) || is_nonzero_constant(b))
        return;
    LLVMBuilderRef builder = before(call);
    LLVMTypeRef type = LLVMTypeOf(call), bits = integer_like(type);
    if (is_max && (LLVMIsNull(a) || LLVMIsNull(b))) { /* a rectifier, which is one instruction */
        LLVMValueRef x = LLVMIsNull(a) ? b : a, zero = LLVMConstNull(type);
        replace(call, BUILD(Select, BUILD(FCmp, LLVMRealOGT, x, zero), x, zero));
        return;
    }

    /* With the intrinsic anywhere in it, LLVM would fold the rest away. */
    LLVMValueRef best = BUILD(Select, BUILD(FCmp, is_max ? LLVMRealOGT : LLVMRealOLT, a, b), a, b);
    best = BUILD(Select, BUILD(FCmp, LLVMRealUNO, b, b), a, best);
    LLVMValueRef tie =
        BUILD(BinOp, is_max ? LLVMAnd : LLVMOr, BUILD(BitCast, a, bits), BUILD(BitCast, b, bits));
    replace(call, BUILD(Select, BUILD(FCmp, LLVMRealOEQ, a, b), BUILD(BitCast, tie, type), best));
}

static bool is_extreme(LLVMValueRef value)
{
    return calls(value, "llvm.maxnum.") || calls(value, "llvm.minnum.");
}

/* Is it only ever compared, as the distances in a ray's test of a box are? Then nothing can tell
 * the sign of its zero. */
static bool is_only_compared(LLVMValueRef value, struct map *seen)
{
    enum { MOST_VALUES = 32 };
    if (map_get(seen, value))
        return true;
    map_put(seen, value, value);
    EACH_USER (user, value) {
        bool passes_on = is_extreme(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user);
        if (!LLVMIsAFCmpInst(user) &&
            !(passes_on && seen->count < MOST_VALUES && is_only_compared(user, seen)))
            return false;
    }
    return true;
}

void normalise_extremes(LLVMModuleRef module)
{
    EACH_INSTRUCTION_IN (call, module)
        if (is_extreme(call) && !is_only_compared(call, &(struct map){0}))
            order_zeros(call, calls(call, "llvm.maxnum."));
}

/* glibc's exp10 misses some whole powers, and libmvec's exp10f others. Their pow misses none. */
void normalise_powers(LLVMModuleRef module)
{
    EACH_INSTRUCTION_IN (call, module)
        if (calls_any(call, "llvm.exp10.* exp10 exp10f") &&
            LLVMIsDeclaration(LLVMGetCalledValue(call)))
            replace(call,
                    intrinsic(before(call), "llvm.pow",
                              ARGUMENTS(LLVMConstReal(LLVMTypeOf(call), 10), operand(call, 0))));
}
