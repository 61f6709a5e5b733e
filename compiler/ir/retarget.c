/* retarget.c: make clang's module for a GPU into one for the CPU.
 * Needs: nothing. Gives: the CPU's triple and layout, and no promise that is false between threads.
 * Both lay out C's types alike, and both CPUs treat the GPU's address spaces as their one. */
#include "retarget.h"

LLVMTargetMachineRef machine_for(const struct target *target)
{
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();

    char *triple = LLVMNormalizeTargetTriple(target->triple), *error;
    LLVMTargetRef found;
    if (LLVMGetTargetFromTriple(triple, &found, &error))
        fatal(triple, error);
    const char *cpu = target->vector_bits == 256 ? "x86-64-v3" : "";
    return LLVMCreateTargetMachine(found, triple, cpu, "", LLVMCodeGenLevelDefault, LLVMRelocPIC,
                                   LLVMCodeModelDefault);
}

void retarget(LLVMModuleRef module, const struct target *target)
{
    static const char *const unwanted[] = {"target-cpu", "target-features", "noinline", "optnone"};
    LLVMTargetMachineRef machine = machine_for(target);
    data_layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetTarget(module, LLVMGetTargetMachineTriple(machine));
    LLVMSetModuleDataLayout(module, data_layout);
    LLVMSetModuleInlineAsm2(module, "", 0);

    EACH_FUNCTION (function, module) {
        for (size_t i = 0; i < COUNT(unwanted); i++)
            remove_attribute(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, unwanted[i]);

        /* `restrict` would let a load be reused across a barrier, which nvcc does not do. */
        for (unsigned i = 0; i < LLVMCountParams(function); i++)
            remove_attribute(function, i + 1, "noalias");
    }

    static const char *const keep_lists[] = {"llvm.used", "llvm.compiler.used"};
    for (size_t i = 0; i < COUNT(keep_lists); i++)
        if (LLVMGetNamedGlobal(module, keep_lists[i]))
            LLVMDeleteGlobal(LLVMGetNamedGlobal(module, keep_lists[i]));
}
