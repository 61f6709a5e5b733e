/* twins.c: which variants are worth compiling a second time, for AVX-512?
 * Needs: a kernel's cfg; later the finished module, once it has been written. Gives: that module
 * with only those variants, under new names. The IR stays as it is: its vectors are as wide as a
 * gang, and its masks are integers, so the back end alone puts the wider registers to use.
 * A wrong choice costs only time, to compile or to run. */
#include "passes.h"

#include <string.h>

/* Atomics go lane by lane, and lanes take longer to get out of a wider register. */
bool gains_from_avx512(const struct cfg *cfg)
{
    bool loops = false, atomics = false;
    for (unsigned n = 0; n < cfg->count; n++) {
        loops |= cfg->nodes[n]->loop != NULL;
        EACH_INSTRUCTION (instruction, cfg->nodes[n]->block)
            atomics |= builtin_of(instruction) == ATOMIC;
    }
    return loops || !atomics;
}

static const char mark[] = "gpushim-twin";

const char *choose_for_twin(LLVMValueRef variant)
{
    const char *name = format("gpushim__avx512%s", name_of(variant) + strlen("gpushim_"));
    LLVMAddTargetDependentFunctionAttr(variant, mark, name);
    return name;
}

void keep_twins(LLVMModuleRef module)
{
    EACH_FUNCTION (function, module) {
        LLVMAttributeRef twin = LLVMGetStringAttributeAtIndex(
            function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, mark, sizeof mark - 1);
        unsigned length;
        if (twin) {
            const char *name = LLVMGetStringAttributeValue(twin, &length);
            LLVMSetValueName2(function, name, length);
        } else if (!LLVMIsDeclaration(function)) {
            LLVMSetLinkage(function, LLVMInternalLinkage);
        }
    }
    run_passes(module, "globaldce");
}
