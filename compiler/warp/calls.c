/* calls.c: intrinsics, maths and the C library. What has no vector form goes lane by lane. */
#include "widen.h"

#include <string.h>

/* Is `name` one of the words of `list`, perhaps with "llvm." before it and types after? */
static const char *find_word(const char *name, const char *const *list, size_t count,
                             const char *prefix)
{
    if (!starts_with(name, prefix))
        return NULL;
    name += strlen(prefix);
    for (size_t i = 0; i < count; i++)
        if (starts_with(name, list[i]) && name[strlen(list[i])] == (*prefix ? '.' : '\0'))
            return list[i];
    return NULL;
}

/* ---- Intrinsics that take vectors as they take scalars --------------------------------------- */

static bool emit_elementwise(struct widener *w, LLVMValueRef call)
{
    static const char *const plain[] = {
        "bitreverse", "bswap",   "ceil",      "copysign", "ctpop",  "fabs",    "floor",
        "fma",        "fmuladd", "fshl",      "fshr",     "maxnum", "minnum",  "nearbyint",
        "rint",       "round",   "roundeven", "sadd.sat", "smax",   "smin",    "sqrt",
        "ssub.sat",   "trunc",   "uadd.sat",  "umax",     "umin",   "usub.sat"};
    static const char *const with_flag[] = {"abs", "ctlz", "cttz",
                                            "is.fpclass"}; /* a constant, last */

    const char *flagged = find_word(callee_name(call), with_flag, COUNT(with_flag), "llvm.");
    const char *name =
        flagged ? flagged : find_word(callee_name(call), plain, COUNT(plain), "llvm.");
    if (!name)
        return false;

    LLVMValueRef arguments[3];
    for (unsigned i = 0; i < operand_count(call); i++)
        arguments[i] = flagged && i == 1 ? operand(call, i) : vector_of(w, operand(call, i));
    LLVMTypeRef type = wide_type(w, LLVMTypeOf(operand(call, 0)));
    LLVMValueRef result =
        call_intrinsic(w, format("llvm.%s", name), &type, 1, arguments, operand_count(call));
    if (LLVMCanValueUseFastMathFlags(result))
        LLVMSetFastMathFlags(result, LLVMGetFastMathFlags(call));
    define(w, call, result);
    return true;
}

/* A cast to an integer saturates, as on a GPU. On x86 LLVM would do that one lane at a time. */
static bool emit_saturating_cast(struct widener *w, LLVMValueRef call)
{
    bool is_signed = starts_with(callee_name(call), "llvm.fptosi.sat.");
    if (!is_signed && !starts_with(callee_name(call), "llvm.fptoui.sat."))
        return false;

    LLVMBuilderRef builder = w->builder;
    LLVMTypeRef real = LLVMTypeOf(operand(call, 0)), integer = LLVMTypeOf(call);
    double past_top = 1;
    for (unsigned bit = is_signed; bit < LLVMGetIntTypeWidth(integer); bit++)
        past_top *= 2;
    LLVMValueRef top = LLVMBuildLShr(builder, LLVMConstAllOnes(integer),
                                     LLVMConstInt(integer, is_signed, false), "");
    LLVMValueRef zero = splat(w, LLVMConstNull(real)),
                 bottom = splat(w, LLVMConstReal(real, is_signed ? -past_top : 0));

    LLVMValueRef x = vector_of(w, operand(call, 0));
    x = LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealORD, x, zero, ""), x, zero, "");
    x = LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealOGT, x, bottom, ""), x, bottom, "");
    LLVMValueRef cast =
        LLVMBuildCast(builder, is_signed ? LLVMFPToSI : LLVMFPToUI, x, wide_type(w, integer), "");
    LLVMValueRef over =
        LLVMBuildFCmp(builder, LLVMRealOGE, x, splat(w, LLVMConstReal(real, past_top)), "");
    define(w, call, LLVMBuildSelect(builder, over, splat(w, top), cast, ""));
    return true;
}

/* ---- glibc's libmvec ------------------------------------------------------------------------- */

/* The function's name in libm for doubles, if libmvec has it. It does for AArch64 too since 2.38,
 * but with a calling convention that has not been tried. */
static const char *libmvec_name(const struct widener *w, LLVMValueRef call)
{
    static const char *const names[] = {
        "cos",   "exp",   "log",   "pow",   "sin",
#if __GLIBC_PREREQ(2, 35)
        "acos",  "acosh", "asin",  "asinh", "atan",  "atan2", "atanh",
        "cbrt",  "cosh",  "erf",   "erfc",  "exp10", "exp2",  "expm1",
        "hypot", "log10", "log1p", "log2",  "sinh",  "tan",   "tanh",
#endif
    };
    bool is_float = is_kind(call, LLVMFloatTypeKind);
    if (!w->target->x86 || !(is_float || is_kind(call, LLVMDoubleTypeKind)))
        return NULL;
    const char *name = callee_name(call), *found = find_word(name, names, COUNT(names), "llvm.");
    return found ? found
                 : find_word(format("%.*s", (int)strlen(name) - is_float, name), names,
                             COUNT(names), "");
}

static LLVMValueRef call_libmvec(struct widener *w, const char *symbol, unsigned width,
                                 LLVMValueRef *arguments, unsigned count)
{
    unsigned lanes = LLVMGetVectorSize(LLVMTypeOf(arguments[0]));
    if (lanes == width) {
        LLVMValueRef result = call_external(w, symbol, LLVMTypeOf(arguments[0]), arguments, count);
        add_attribute(LLVMGetCalledValue(result), "memory", 0);
        add_attribute(LLVMGetCalledValue(result), "willreturn", 0);
        return result;
    }

    LLVMValueRef halves[2];
    for (unsigned half = 0; half < 2; half++) {
        LLVMValueRef parts[2] = {NULL, NULL};
        for (unsigned i = 0; i < count; i++)
            parts[i] = shuffle(w, arguments[i], arguments[i], half * lanes / 2, lanes / 2);
        halves[half] = call_libmvec(w, symbol, width, parts, count);
    }
    return shuffle(w, halves[0], halves[1], 0, lanes);
}

static bool emit_vector_maths(struct widener *w, LLVMValueRef call)
{
    const char *name = libmvec_name(w, call);
    if (!name)
        return false;

    /* Arguments out of range take a slow path, so idle lanes get one that is in range. */
    LLVMTypeRef type = LLVMTypeOf(call);
    LLVMValueRef easy = splat(w, LLVMConstReal(type, strcmp(name, "acosh") == 0 ? 2 : 0.5));
    unsigned count = operand_count(call) == 2 ? 2 : 1;
    LLVMValueRef arguments[2] = {NULL, NULL};
    for (unsigned i = 0; i < count; i++)
        arguments[i] = LLVMBuildFreeze(w->builder,
                                       blend(w, w->mask, vector_of(w, operand(call, i)), easy), "");

    unsigned width = w->target->vector_bits / 8 / (unsigned)size_of(type);
    const char *symbol =
        format("_ZGV%cN%u%s_%s%s", w->target->vector_bits == 256 ? 'd' : 'b', width,
               count == 2 ? "vv" : "v", name, is_kind(call, LLVMFloatTypeKind) ? "f" : "");
    define(w, call, call_libmvec(w, symbol, width, arguments, count));
    return true;
}

void emit_call(struct widener *w, LLVMValueRef call)
{
    if (form_of(w, call) == UNIFORM)
        define(w, call, repeat_once(w, call));
    else if (!emit_elementwise(w, call) && !emit_saturating_cast(w, call) &&
             !emit_vector_maths(w, call))
        emit_by_lane(w, call, repeat);
}
