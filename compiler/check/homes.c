/* homes.c: under -G, give each variable that was promoted a place on the stack again.
 * Needs: the checks in place, so that they are the same as without -G. Gives: a store wherever debug
 * information says that a variable gets a value. The quickest code generator would lose most of those.
 * The C API can read such notes only in their older form, as calls. */
#include "passes.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { VALUE, VARIABLE, EXPRESSION }; /* a note's operands */

/* NULL if it has been dropped, or has to be computed from others. */
static LLVMValueRef value_in(LLVMValueRef note)
{
    LLVMMetadataKind kind = LLVMGetMetadataKind(LLVMValueAsMetadata(operand(note, VALUE)));
    if (kind != LLVMLocalAsMetadataMetadataKind && kind != LLVMConstantAsMetadataMetadataKind)
        return NULL;
    char *text = LLVMPrintValueToString(operand(note, EXPRESSION));
    bool plain = strstr(text, "DIExpression()") || strstr(text, "(DW_OP_LLVM_fragment");
    LLVMDisposeMessage(text);
    LLVMValueRef value = operand(operand(note, VALUE), 0);
    return plain && !LLVMIsUndef(value) ? value : NULL;
}

static struct map *map_within(struct map *outer, const void *key)
{
    if (!map_get(outer, key))
        map_put(outer, key, allocate(1, sizeof(struct map)));
    return map_get(outer, key);
}

/* Each piece of a variable has one, in each inlined copy of its function. */
static LLVMValueRef home_for(LLVMValueRef function, LLVMValueRef note, LLVMTypeRef type,
                             struct map *homes)
{
    LLVMMetadataRef call = LLVMDILocationGetInlinedAt(LLVMInstructionGetDebugLoc(note));
    homes = map_within(map_within(homes, call ? (void *)call : function), operand(note, VARIABLE));
    LLVMValueRef home = map_get(homes, operand(note, EXPRESSION));
    if (home)
        return home;
    home = add_local(function, size_of(type));
    map_put(homes, operand(note, EXPRESSION), home);
    LLVMValueRef arguments[] = {
        LLVMMetadataAsValue(LLVMGetGlobalContext(), LLVMValueAsMetadata(home)),
        operand(note, VARIABLE), operand(note, EXPRESSION)};
    call_named(before(note), "llvm.dbg.declare", LLVMVoidType(), arguments, COUNT(arguments));
    return home;
}

static void house_in(LLVMValueRef function)
{
    struct map homes = {0};
    EACH_INSTRUCTION_OF (note, function) {
        if (!LLVMIsACallInst(note) || strcmp(callee_name(note), "llvm.dbg.value") != 0)
            continue;
        LLVMValueRef value = value_in(note);
        LLVMValueRef home = value ? home_for(function, note, LLVMTypeOf(value), &homes) : NULL;
        if (home && size_of(LLVMTypeOf(value)) <= bytes_in(home)) {
            LLVMBuilderRef builder = before(note);
            LLVMSetCurrentDebugLocation2(builder, NULL); /* or `next` would stop at it */
            LLVMBuildStore(builder, value, home);
        }
        LLVMInstructionEraseFromParent(note);
    }
}

void house_variables(LLVMModuleRef module)
{
    LLVMSetIsNewDbgInfoFormat(module, false);
    EACH_FUNCTION (function, module)
        house_in(function);
    LLVMSetIsNewDbgInfoFormat(module, true);
}
