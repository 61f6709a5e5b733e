/* copies.c: let LLVM promote locals to registers without hiding anything from the checks.
 * Needs: calls inlined. Gives: a function in which promotion changes only accesses that are plainly
 * within a local.
 *
 * Promotion would split the copy of a struct into loads of its fields, and so lose its alignment,
 * its unused parts, and the fact that it is a copy. So a copy between a local and other memory goes
 * by way of a porch, a local that is pinned in memory. Promotion would also drop an access that is
 * plainly outside its local, so such a local is pinned too. */
#include "passes.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static const char pin_name[] = "gpushim__pin";
static struct map porches;

void pin(LLVMBuilderRef builder, LLVMValueRef pointer)
{
    call_named(builder, pin_name, LLVMVoidType(), &pointer, 1);
}

bool is_pin(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) && strcmp(callee_name(instruction), pin_name) == 0;
}

void remove_pins(LLVMValueRef function)
{
    EACH_INSTRUCTION_OF (instruction, function)
        if (is_pin(instruction))
            LLVMInstructionEraseFromParent(instruction);
}

bool is_porch(LLVMValueRef local)
{
    return map_get(&porches, local) != NULL;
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
    const char *name =
        LLVMIsAFunction(LLVMGetCalledValue(call)) && LLVMIsDeclaration(LLVMGetCalledValue(call))
            ? callee_name(call)
            : "";
    if (starts_with(name, "sincos") || starts_with(name, "modf"))
        return LLVMTypeOf(operand(call, 0));
    if (starts_with(name, "frexp") || starts_with(name, "remquo") || starts_with(name, "lgamma"))
        return LLVMInt32Type();
    return NULL;
}

static void catch_written(LLVMValueRef function, LLVMValueRef call, LLVMTypeRef type)
{
    for (unsigned i = 0; i < operand_count(call); i++) {
        if (!is_kind(operand(call, i), LLVMPointerTypeKind))
            continue;
        LLVMValueRef local = add_local(function, size_of(type));
        LLVMBuilderRef builder = after(call);
        LLVMBuildStore(builder, LLVMBuildLoad2(builder, type, local, ""), operand(call, i));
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
    LLVMValueRef load = LLVMBuildLoad2(builder, type, operand(copy, 1), "");
    LLVMSetAlignment(load, 1);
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
            if (LLVMIsACallInst(each) && written_by(each))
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

static void add_porch(LLVMValueRef function, LLVMValueRef copy, uint64_t bytes)
{
    LLVMValueRef porch = add_local(function, bytes);
    map_put(&porches, porch, porch);
    LLVMBuilderRef builder = before(copy);
    pin(builder, porch);

    LLVMValueRef first = LLVMInstructionClone(copy);
    LLVMInsertIntoBuilder(builder, first);
    LLVMSetOperand(first, 0, porch);
    LLVMSetInstrParamAlignment(first, 1, 1);
    LLVMSetOperand(copy, 1, porch);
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
        (!may_be_promoted(to) && !may_be_promoted(from)))
        return;
    if (bytes <= SMALL_COPY) {
        add_porch(function, copy, bytes);
    } else {
        pin(before(copy), to);
        pin(before(copy), from);
    }
}

/* Threads that store equal structs must store equal bytes, or that would be taken for a race. */
void clear_padding(LLVMValueRef function)
{
    EACH_INSTRUCTION_OF (local, function)
        if (LLVMIsAAllocaInst(local) && is_local(local) && bytes_in(local) <= SMALL_COPY &&
            LLVMGetTypeKind(LLVMGetAllocatedType(local)) == LLVMStructTypeKind)
            LLVMBuildMemSet(after(local), local, LLVMConstNull(LLVMInt8Type()),
                            i64(bytes_in(local)), 1);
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
