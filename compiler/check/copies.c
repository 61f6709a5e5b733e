/* copies.c: let LLVM promote locals to registers without hiding anything from the checks.
 * Needs: calls inlined. Gives: a function in which promotion changes only accesses that are plainly
 * within a local.
 *
 * Promotion would split the copy of a struct into loads of its fields, and so lose its alignment,
 * its unused parts, and the fact that it is a copy. So a copy between a local and other memory goes
 * by way of a temporary, a local that is pinned in memory. Promotion would also drop an access that
 * is plainly outside its local, so such a local is pinned too. */
#include "passes.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static const char pin_name[] = "gpushim__pin";

/* Keeps a local in memory, whole. */
static void pin(LLVMBuilderRef builder, LLVMValueRef pointer)
{
    CALL(pin_name, VOID, pointer);
}

static bool is_pin(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) && strcmp(callee_name(instruction), pin_name) == 0;
}

void remove_pins(LLVMValueRef function)
{
    EACH_INSTRUCTION_OF (instruction, function)
        if (is_pin(instruction))
            LLVMInstructionEraseFromParent(instruction);
}

bool has_fixed_size(LLVMValueRef access, uint64_t *bytes)
{
    if (LLVMIsAMemIntrinsic(access))
        return is_constant(operand(access, 2), (int64_t *)bytes);
    *bytes = LLVMStoreSizeOfType(data_layout, accessed_type(access));
    return true;
}

/* ---- Results --------------------------------------------------------------------------------- */

/* The type that one of the C library's functions writes through its pointers, or NULL. */
static LLVMTypeRef written_by(LLVMValueRef call)
{
    if (!calls_any(call, "sincos* modf* frexp* remquo* lgamma*") ||
        !LLVMIsDeclaration(LLVMGetCalledValue(call)))
        return NULL;
    return calls_any(call, "sincos* modf*") ? LLVMTypeOf(operand(call, 0)) : I32;
}

static void catch_written(LLVMValueRef function, LLVMValueRef call, LLVMTypeRef type)
{
    for (unsigned i = 0; i < operand_count(call); i++) {
        if (!is_kind(operand(call, i), LLVMPointerTypeKind))
            continue;
        LLVMValueRef local = add_local(function, size_of(type));
        LLVMBuilderRef builder = after(call);
        LLVMBuildStore(builder, BUILD(Load2, type, local), operand(call, i));
        LLVMSetOperand(call, i, local);
    }
}

/* An inlined function's struct comes back as one value, which is then stored field by field. */
static void copy_stored_parts(LLVMValueRef value, LLVMValueRef kept, uint64_t offset)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value), next; use; use = next) {
        next = LLVMGetNextUse(use);
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAExtractValueInst(user) && LLVMGetNumIndices(user) == 1 &&
            is_kind(value, LLVMStructTypeKind)) {
            unsigned field = LLVMGetIndices(user)[0];
            copy_stored_parts(user, kept,
                              offset + LLVMOffsetOfElement(data_layout, LLVMTypeOf(value), field));
        } else if (LLVMIsAStoreInst(user) && operand(user, 1) != value &&
                   is_local(underlying_object(operand(user, 1)))) {
            LLVMBuilderRef builder = before(user);
            LLVMBuildMemCpy(builder, operand(user, 1), 1, at_offset(builder, kept, offset), 1,
                            i64(LLVMStoreSizeOfType(data_layout, LLVMTypeOf(value))));
            LLVMInstructionEraseFromParent(user);
        }
    }
}

static void catch_struct(LLVMValueRef function, LLVMValueRef load)
{
    LLVMValueRef kept = LLVMBuildAlloca(at_start_of(function), LLVMTypeOf(load), "");
    LLVMBuildMemCpy(before(load), kept, 1, operand(load, 0), LLVMGetAlignment(load),
                    i64(size_of(LLVMTypeOf(load))));
    LLVMSetOperand(load, 0, kept);
    LLVMSetAlignment(load, 1);
    copy_stored_parts(load, kept, 0);
}

/* gpushim_shared_get copies its scalar, only so that any offset will do. */
static bool gets_scalar(LLVMValueRef instruction)
{
    LLVMMetadataRef place = is_copy(instruction) ? LLVMInstructionGetDebugLoc(instruction) : NULL;
    const char *function = place ? name_of_scope(LLVMDILocationGetScope(place)) : NULL;
    return function && strcmp(function, "gpushim__shared_load") == 0 &&
           LLVMIsAConstantInt(operand(instruction, 2));
}

static void load_scalar(LLVMValueRef copy)
{
    LLVMTypeRef type = LLVMIntType(8 * (unsigned)LLVMConstIntGetZExtValue(operand(copy, 2)));
    LLVMBuilderRef builder = before(copy);
    LLVMValueRef load = load_unaligned(builder, type, operand(copy, 1));
    LLVMBuildStore(builder, load, operand(copy, 0));
    replace(copy, NULL);
}

/* Makes the C library's results into stores that can be seen, returned structs into copies, and
 * what gpushim_shared_get gives into a load. */
void catch_results(LLVMValueRef function)
{
    EACH_BLOCK (block, function) {
        for (LLVMValueRef each = LLVMGetFirstInstruction(block); each;
             each = LLVMGetNextInstruction(each)) {
            if (written_by(each))
                catch_written(function, each, written_by(each));
            else if (LLVMIsALoadInst(each) && is_kind(each, LLVMStructTypeKind))
                catch_struct(function, each);
        }
        EACH_INSTRUCTION (each, block)
            if (gets_scalar(each))
                load_scalar(each);
    }
}

/* ---- Copies ---------------------------------------------------------------------------------- */

bool is_copy(LLVMValueRef instruction)
{
    return LLVMIsAMemIntrinsic(instruction) && !LLVMIsAMemSetInst(instruction);
}

LLVMValueRef length_of(LLVMValueRef bulk)
{
    return LLVMBuildZExtOrBitCast(before(bulk), operand(bulk, 2), I64, "");
}

bool is_own(LLVMValueRef pointer)
{
    return is_local(underlying_object(pointer)) || is_table(underlying_object(pointer));
}

/* A pointer that is loaded from a local may turn out to lead to another. */
static bool may_be_promoted(LLVMValueRef pointer)
{
    LLVMValueRef object = object_of(pointer);
    return !object || LLVMIsAAllocaInst(object);
}

static void add_temporary(LLVMValueRef function, LLVMValueRef copy, uint64_t bytes)
{
    LLVMValueRef temporary = add_local(function, bytes);
    LLVMBuilderRef builder = before(copy);
    pin(builder, temporary);

    LLVMValueRef first = LLVMInstructionClone(copy);
    LLVMInsertIntoBuilder(builder, first);
    LLVMSetOperand(first, 0, temporary);
    LLVMSetInstrParamAlignment(first, 1, 1);
    LLVMSetOperand(copy, 1, temporary);
    LLVMSetInstrParamAlignment(copy, 2, 1);
}

static void pin_if_outside(LLVMValueRef access, LLVMValueRef pointer)
{
    uint64_t bytes;
    int64_t offset;
    if (!has_fixed_size(access, &bytes) ||
        (is_local(underlying_object(pointer)) && has_fixed_offset(pointer, &offset) &&
         !is_plainly_within(pointer, bytes)))
        pin(before(access), pointer);
}

static void protect_copy(LLVMValueRef function, LLVMValueRef copy)
{
    LLVMValueRef to = operand(copy, 0), from = operand(copy, 1);
    pin_if_outside(copy, to);
    pin_if_outside(copy, from);
    uint64_t bytes;
    if (!has_fixed_size(copy, &bytes) || (is_own(to) && is_own(from)) ||
        marks_of(copy) & MARK_ASYNC || (!may_be_promoted(to) && !may_be_promoted(from)))
        return;
    if (bytes <= SMALL_COPY) {
        add_temporary(function, copy, bytes);
    } else {
        pin(before(copy), to);
        pin(before(copy), from);
    }
}

/* SROA reads an integer before it fills it, which makes its promotion search the whole block. */
static void clear(LLVMValueRef local, uint64_t bytes)
{
    if (bytes == 2 || bytes == 4 || bytes == 8)
        store_unaligned(after(local), LLVMConstNull(LLVMIntType(8 * (unsigned)bytes)), local);
    else
        LLVMBuildMemSet(after(local), local, LLVMConstNull(I8), i64(bytes), 1);
}

/* Threads that store equal structs must store equal bytes, or that would be taken for a race. */
void clear_padding(LLVMValueRef function)
{
    EACH_INSTRUCTION_OF (local, function)
        if (LLVMIsAAllocaInst(local) && is_local(local) && bytes_in(local) <= SMALL_COPY &&
            LLVMGetTypeKind(LLVMGetAllocatedType(local)) == LLVMStructTypeKind)
            clear(local, bytes_in(local));
}

void protect_copies(LLVMValueRef function)
{
    EACH_INSTRUCTION_OF (instruction, function) {
        if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
            pin_if_outside(instruction, accessed_address(instruction));
        else if (LLVMIsAMemSetInst(instruction))
            pin_if_outside(instruction, operand(instruction, 0));
        else if (LLVMIsAMemIntrinsic(instruction))
            protect_copy(function, instruction);
    }
}
