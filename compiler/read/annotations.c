/* annotations.c: what the source says of a variable or an access, and clang's IR only hints at.
 * Needs: nothing inlined. Gives: the managed variables, and marks for the checker and profiler. */
#include "passes.h"

#include <string.h>

/* clang names the steps by which it sets a bit-field, and those by which it reads one. */
static bool sets_bit_field(LLVMValueRef load)
{
    if (!starts_with(name_of(load), "bf.load") || !LLVMGetFirstUse(load))
        return false;
    LLVMUseRef cleared = LLVMGetFirstUse(LLVMGetUser(LLVMGetFirstUse(load)));
    return cleared && starts_with(name_of(LLVMGetUser(cleared)), "bf.set");
}

static void mark_reads(LLVMValueRef function, unsigned marks)
{
    EACH_INSTRUCTION_OF (each, function)
        if (LLVMIsALoadInst(each) || LLVMIsAMemCpyInst(each))
            add_marks(each, marks);
}

static void mark_calls(LLVMValueRef function, unsigned marks)
{
    EACH_INSTRUCTION_OF (each, function)
        if (LLVMIsACallInst(each))
            add_marks(each, marks);
}

/* Our headers have these as __attribute__((annotate(...))). A __constant__ variable needs one since
 * clang puts every const variable in the same address space. */
void take_annotations(struct file *file)
{
    EACH_INSTRUCTION_IN (load, file->device)
        if (LLVMIsALoadInst(load) && sets_bit_field(load))
            add_marks(load, MARK_KEEPS_BITS);

    LLVMValueRef list = LLVMGetNamedGlobal(file->device, "llvm.global.annotations");
    if (!list)
        return;
    for (unsigned i = 0; i < operand_count(LLVMGetInitializer(list)); i++) {
        LLVMValueRef annotation = operand(LLVMGetInitializer(list), i);
        LLVMValueRef subject = underlying_object(operand(annotation, 0));
        LLVMValueRef chars = LLVMGetInitializer(underlying_object(operand(annotation, 1)));
        const char *text =
            LLVMIsAConstantDataArray(chars) ? LLVMGetAsString(chars, &(size_t){0}) : "";
        if (strcmp(text, "gpushim_managed") == 0)
            map_put(&file->managed, subject, subject);
        else if (strcmp(text, "gpushim_constant") == 0)
            add_note(subject, NOTE_CONSTANT_BANK, name_of(subject));
        else if (strcmp(text, "gpushim_one_atomic") == 0)
            mark_calls(subject, MARK_EMULATES);
        else if (strcmp(text, "gpushim_ldg") == 0)
            mark_reads(subject, MARK_LDG);
    }
    LLVMDeleteGlobal(list);
}
