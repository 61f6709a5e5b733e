/* calls.c: intrinsics, maths and the C library. What has no vector form goes lane by lane. */
#include "caching.h"
#include "widen.h"

#include <string.h>

/* The callee's name without "llvm." before it or a type after, or for libm without its f. */
static const char *stem_of(LLVMValueRef call)
{
    const char *name = callee_name(call);
    if (!LLVMIsAIntrinsicInst(call))
        return copy_text(name, strlen(name) - is_kind(call, LLVMFloatTypeKind));
    name += strlen("llvm.");
    return strchr(name, '.') ? copy_text(name, (size_t)(strrchr(name, '.') - name)) : name;
}

/* ---- Intrinsics that take vectors as they take scalars --------------------------------------- */

static bool emit_elementwise(struct widener *w, LLVMValueRef call)
{
    static const char plain[] =
        "bitreverse bswap ceil copysign ctpop fabs floor fma fsh[lr] m??num "
        "nearbyint rint round roundeven [su]min [su]max sqrt trunc "
        "[su]add.sat [su]sub.sat *.with.overflow";
    const char *name = LLVMIsAIntrinsicInst(call) ? stem_of(call) : "";
    bool flagged = matches(name, "abs ctlz cttz is.fpclass"); /* a constant comes last */
    if (!flagged && !matches(name, plain))
        return false;

    LLVMValueRef arguments[3];
    for (unsigned i = 0; i < operand_count(call); i++)
        arguments[i] = flagged && i == 1 ? operand(call, i) : vector_of(w, operand(call, i));
    define(w, call, intrinsic(builder, format("llvm.%s", name), arguments, operand_count(call)));
    return true;
}

/* A cast to an integer saturates, as on a GPU. On x86 LLVM would do that one lane at a time. */
static bool emit_saturating_cast(struct widener *w, LLVMValueRef call)
{
    bool is_signed = starts_with(callee_name(call), "llvm.fptosi.sat.");
    if (!is_signed && !starts_with(callee_name(call), "llvm.fptoui.sat."))
        return false;

    LLVMTypeRef real = LLVMTypeOf(operand(call, 0)), integer = LLVMTypeOf(call);
    double past_top = 1;
    for (unsigned bit = is_signed; bit < LLVMGetIntTypeWidth(integer); bit++)
        past_top *= 2;
    LLVMValueRef top =
        BUILD(LShr, LLVMConstAllOnes(integer), LLVMConstInt(integer, is_signed, false));
    LLVMValueRef zero = splat(w, LLVMConstNull(real)),
                 bottom = splat(w, LLVMConstReal(real, is_signed ? -past_top : 0));

    LLVMValueRef x = vector_of(w, operand(call, 0));
    x = BUILD(Select, BUILD(FCmp, LLVMRealORD, x, zero), x, zero);
    x = BUILD(Select, BUILD(FCmp, LLVMRealOGT, x, bottom), x, bottom);
    LLVMValueRef cast = BUILD(Cast, is_signed ? LLVMFPToSI : LLVMFPToUI, x, wide_type(w, integer));
    LLVMValueRef over = BUILD(FCmp, LLVMRealOGE, x, splat(w, LLVMConstReal(real, past_top)));
    define(w, call, BUILD(Select, over, splat(w, top), cast));
    return true;
}

/* ---- glibc's libmvec ------------------------------------------------------------------------- */

/* The function's name in libm for doubles, if libmvec has it. It does for AArch64 too since 2.38,
 * but with a calling convention that has not been tried.
 *
 * Its results are within 4 ulp, and so not always libm's. A program that makes an integer of one
 * needs exact cases to be exact. So cbrt is left out, which misses 27, as is log10 for doubles. */
static const char *libmvec_name(LLVMValueRef call)
{
    static const char names[] = "cos exp log pow sin"
#if __GLIBC_PREREQ(2, 35)
                                " acos acosh asin asinh atan atan2 atanh cosh erf erfc exp2 expm1 "
                                "hypot log10 log1p log2 sinh tan tanh"
#endif
        ;
    const char *name = stem_of(call);
    bool suits = is_kind(call, LLVMFloatTypeKind) ||
                 (is_kind(call, LLVMDoubleTypeKind) && strcmp(name, "log10") != 0);
    return target.x86 && suits && matches(name, names) ? name : NULL;
}

static LLVMValueRef call_libmvec(struct widener *w, const char *symbol, unsigned width,
                                 LLVMValueRef *arguments, unsigned count)
{
    unsigned lanes = LLVMGetVectorSize(LLVMTypeOf(arguments[0]));
    if (lanes == width) {
        LLVMValueRef result =
            call_named(builder, symbol, LLVMTypeOf(arguments[0]), arguments, count);
        make_pure(LLVMGetCalledValue(result));
        return result;
    }

    LLVMValueRef halves[2];
    for (unsigned half = 0; half < 2; half++) {
        LLVMValueRef parts[2] = {NULL, NULL};
        for (unsigned i = 0; i < count; i++)
            parts[i] = shuffle(arguments[i], arguments[i], half * lanes / 2, lanes / 2);
        halves[half] = call_libmvec(w, symbol, width, parts, count);
    }
    return shuffle(halves[0], halves[1], 0, lanes);
}

static bool emit_vector_maths(struct widener *w, LLVMValueRef call)
{
    const char *name = libmvec_name(call);
    if (!name)
        return false;

    /* Arguments out of range take a slow path, so idle lanes get one that is in range. */
    LLVMTypeRef type = LLVMTypeOf(call);
    LLVMValueRef easy = splat(w, LLVMConstReal(type, strcmp(name, "acosh") == 0 ? 2 : 0.5));
    unsigned count = operand_count(call) == 2 ? 2 : 1;
    LLVMValueRef arguments[2] = {NULL, NULL};
    for (unsigned i = 0; i < count; i++)
        arguments[i] = BUILD(Freeze, blend(w, w->mask, vector_of(w, operand(call, i)), easy));

    unsigned width = vector_bytes() / (unsigned)size_of(type);
    const char *symbol =
        format("_ZGV%cN%u%s_%s%s", target.avx2 ? 'd' : 'b', width, count == 2 ? "vv" : "v", name,
               is_kind(call, LLVMFloatTypeKind) ? "f" : "");
    define(w, call, call_libmvec(w, symbol, width, arguments, count));
    return true;
}

void emit_call(struct widener *w, LLVMValueRef call)
{
    if (is_window_move(call))
        emit_window_move(w, call);
    else if (is_gang_minimum(call))
        emit_gang_minimum(w, call);
    else if (form_of(w, call) == UNIFORM)
        define(w, call, repeat_once(w, call));
    else if (!emit_elementwise(w, call) && !emit_saturating_cast(w, call) &&
             !emit_vector_maths(w, call))
        emit_by_lane(w, call, repeat);
}
