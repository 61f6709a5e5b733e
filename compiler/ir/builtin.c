#include "builtin.h"

#include <string.h>

const char *callee_name(LLVMValueRef call)
{
    return name_of(LLVMGetCalledValue(call));
}

enum builtin builtin_of(LLVMValueRef value)
{
    static const struct {
        const char *prefix;
        enum builtin builtin;
    } known[] = {
        {"llvm.nvvm.read.ptx.sreg.tid.", THREAD_IDX},
        {"llvm.nvvm.read.ptx.sreg.ctaid.", BLOCK_IDX},
        {"llvm.nvvm.read.ptx.sreg.ntid.", BLOCK_DIM},
        {"llvm.nvvm.read.ptx.sreg.nctaid.", GRID_DIM},
        {"llvm.nvvm.barrier0.", GPU_ONLY},
        {"llvm.nvvm.barrier0", BARRIER},
        {"llvm.nvvm.", GPU_ONLY},
        {"gpushim__ir_dynamic_bytes", DYNAMIC_BYTES},
        {"gpushim__ir_barrier_", BARRIER},
        {"gpushim__ir_warp", WARP_OP},
        {"gpushim__ir_active_mask", ACTIVE_MASK},
        {"gpushim__ir_overrun", OVERRUN},
        {"gpushim__ir_atomic", ATOMIC},
        {"gpushim__ir_fence", FENCE},
        {"llvm.trap", TRAP},
        {"__assert_fail", ASSERTION},
        {"llvm.assume", HINT},
        {"llvm.dbg.", HINT},
        {"llvm.experimental.noalias.", HINT},
        {"llvm.invariant.", HINT},
        {"llvm.lifetime.", HINT},
        {"llvm.prefetch", HINT},
    };
    if (!LLVMIsACallInst(value))
        return NOT_BUILTIN;
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(value)))
        return GPU_ONLY;

    const char *name = callee_name(value);
    for (size_t i = 0; i < COUNT(known); i++)
        if (starts_with(name, known[i].prefix))
            return known[i].builtin;
    return NOT_BUILTIN;
}

unsigned axis_of(LLVMValueRef index)
{
    return (unsigned)(strrchr(callee_name(index), '.')[1] - 'x');
}

enum gpushim__warp_op warp_op_of(LLVMValueRef call)
{
    return (enum gpushim__warp_op)LLVMConstIntGetZExtValue(operand(call, WARP_KIND));
}

enum gpushim__atomic_op atomic_op_of(LLVMValueRef call)
{
    return (enum gpushim__atomic_op)LLVMConstIntGetZExtValue(operand(call, ATOMIC_KIND));
}

bool is_shuffle(enum gpushim__warp_op op)
{
    return op >= GPUSHIM__SHFL && op <= GPUSHIM__SHFL_XOR;
}

bool is_grid_barrier(LLVMValueRef call)
{
    return starts_with(callee_name(call), "gpushim__ir_barrier_grid");
}

bool is_pure_call(LLVMValueRef call)
{
    LLVMAttributeRef memory = find_attribute(
        LLVMGetCalledValue(call), (LLVMAttributeIndex)LLVMAttributeFunctionIndex, "memory");
    return memory && LLVMGetEnumAttributeValue(memory) == 0;
}

const char *constant_name(LLVMValueRef value)
{
    static const char prefix[] = "gpushim_constant_";
    return LLVMIsAGlobalVariable(value) && starts_with(name_of(value), prefix)
               ? name_of(value) + strlen(prefix)
               : NULL;
}

bool is_shared_variable(LLVMValueRef value)
{
    enum { SHARED_SPACE = 3 };
    return LLVMIsAGlobalVariable(value) &&
           LLVMGetPointerAddressSpace(LLVMTypeOf(value)) == SHARED_SPACE;
}

/* A struct argument that the kernel writes has been copied: see prepare.c. */
enum memory memory_of(LLVMValueRef pointer)
{
    LLVMValueRef object = underlying_object(pointer);
    if (is_shared_variable(object))
        return SHARED_MEMORY;
    if (LLVMIsAAllocaInst(object))
        return PRIVATE_MEMORY;
    if (is_struct_argument(object) ||
        (LLVMIsAGlobalVariable(object) && LLVMIsGlobalConstant(object)))
        return CONSTANT_MEMORY;
    return LLVMIsAArgument(object) ? GLOBAL_MEMORY : ANY_MEMORY;
}
