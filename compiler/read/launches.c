/* launches.c: dynamic parallelism.
 * Needs: nothing inlined. Gives: each <<<...>>> of device code as one call of the device runtime,
 * with its arguments in a buffer; and later, in place of a kernel's address, its descriptor's.
 *
 * clang writes what it would on the host: a call that takes the configuration, a branch on its
 * result, the arguments, and a plain call of the kernel just before the two ways meet. */
#include "passes.h"

static LLVMValueRef first_user(LLVMValueRef value)
{
    return LLVMGetFirstUse(value) ? LLVMGetUser(LLVMGetFirstUse(value)) : NULL;
}

/* NULL if the arguments never come to an end. */
static LLVMValueRef call_after(LLVMValueRef configuration)
{
    LLVMValueRef test = first_user(configuration), branch = test ? first_user(test) : NULL;
    if (!LLVMIsABranchInst(branch))
        return NULL;
    EACH_USER (jump, LLVMBasicBlockAsValue(LLVMGetSuccessor(branch, 0)))
        if (jump != branch)
            return LLVMIsACallInst(LLVMGetPreviousInstruction(jump));
    return NULL;
}

/* As param_layout has it for the kernel, which may be known only by a pointer here. */
static struct layout layout_of(LLVMValueRef call, unsigned index, bool *is_struct)
{
    LLVMAttributeRef byval = LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_kind("byval"));
    LLVMTypeRef type = byval ? LLVMGetTypeAttributeValue(byval) : LLVMTypeOf(operand(call, index));
    *is_struct = byval;
    return (struct layout){size_of(type), byval ? argument_alignment(call, index)
                                                : LLVMABIAlignmentOfType(data_layout, type)};
}

/* Returns the bytes that they take. Without a buffer, that is all that it does. */
static uint64_t pack_arguments(LLVMValueRef call, LLVMValueRef buffer)
{
    uint64_t end = 0;
    for (unsigned i = 0; i < operand_count(call); i++) {
        bool is_struct;
        struct layout layout = layout_of(call, i, &is_struct);
        uint64_t offset = (end + layout.align - 1) / layout.align * layout.align;
        end = offset + layout.size;
        if (!buffer)
            continue;
        LLVMBuilderRef builder = before(call);
        LLVMValueRef value = operand(call, i), to = at_offset(builder, buffer, offset);
        if (is_struct)
            LLVMBuildMemCpy(builder, to, 1, value, 1, i64(layout.size));
        else
            store_unaligned(builder, LLVMTypeOf(value) == I1 ? BUILD(ZExt, value, I8) : value, to);
    }
    return end;
}

static void lower_launch(LLVMValueRef configuration)
{
    enum { GRID, BLOCK, SHARED_BYTES, STREAM };
    LLVMValueRef call = call_after(configuration);
    if (call) {
        LLVMValueRef buffer = add_local(function_of(call), pack_arguments(call, NULL));
        pack_arguments(call, buffer);
        LLVMBuilderRef builder = before(call);
        CALL(DEVICE_LAUNCH, I32, LLVMGetCalledValue(call), buffer, operand(configuration, GRID),
             operand(configuration, BLOCK), operand(configuration, SHARED_BYTES),
             operand(configuration, STREAM));
        replace(call, NULL);
    }
    replace(configuration, i32(0));
}

void lower_launches(LLVMModuleRef device)
{
    static const char *const names[] = {"__cudaPushCallConfiguration",
                                        "__cudaPushCallConfiguration_per_thread"};
    for (size_t i = 0; i < COUNT(names); i++) {
        LLVMValueRef push = LLVMGetNamedFunction(device, names[i]);
        while (push && LLVMIsACallInst(first_user(push)))
            lower_launch(first_user(push));
    }
}

/* The symbol is declared as a function, so that no back end takes it for a variable to look after.
 */
void name_by_descriptors(const struct program *program)
{
    for (const struct kernel *kernel = program->kernels; kernel; kernel = kernel->next) {
        if (!program->is_cuda || !LLVMGetFirstUse(kernel->function))
            continue;
        LLVMValueRef descriptor =
            LLVMAddFunction(program->device, "", LLVMGlobalGetValueType(kernel->function));
        make_hidden(descriptor, format("gpushim__descriptor__%s", kernel_id(kernel->function)));
        LLVMReplaceAllUsesWith(kernel->function, descriptor);
    }
}
