/* gpushim-check: makes the checked code of a file's kernels, which <gpushim/detail/check.h>
 * describes. Like gpushim-warp it is a program of its own, which only gpushim-cc runs.
 *
 *     gpushim-check IN.bc OUT.o MANIFEST TRIPLE SOURCE DEBUG
 *
 * IN.bc is the unoptimised device code that gpushim-warp gets, and clang made it from SOURCE. DEBUG
 * is "none", "lines" or "full". MANIFEST gets a line with the ID of each kernel for which OUT.o has
 * the hidden struct gpushim__checked__ID.
 *
 * Until every access has become a call, the only passes of LLVM's that run are those that inline,
 * promote locals and drop unused values, so none is merged, moved or invented.
 * The status is 2 for a fault of the program's own. */
#include "passes.h"

#include "compiler/ir/files.h"
#include "compiler/ir/retarget.h"

#include <llvm-c/DebugInfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Not on the functions that the passes themselves add, which come last. */
static void on_functions(LLVMModuleRef module, void (*const *passes)(LLVMValueRef), size_t count)
{
    for (LLVMValueRef function = LLVMGetLastFunction(module); function;
         function = LLVMGetPreviousFunction(function)) {
        if (LLVMIsDeclaration(function) || is_helper(function))
            continue;
        for (size_t i = 0; i < count; i++)
            passes[i](function);
        forget_locals();
    }
}

static void instrument(LLVMModuleRef module)
{
    static const char promotion[] = "function(sroa<preserve-cfg>,adce)";
    static void (*const first[])(LLVMValueRef) = {catch_results, clear_padding, protect_copies,
                                                  hold_copies};
    static void (*const second[])(LLVMValueRef) = {shadow_locals};
    static void (*const last[])(LLVMValueRef) = {
        remove_pins,  find_loops,    watch_spins,    announce_locals,         check_warp_operations,
        pass_origins, check_atomics, check_accesses, check_barriers_and_calls};
    on_functions(module, first, COUNT(first));
    run_passes(module, promotion);
    on_functions(module, second, COUNT(second));
    run_passes(module, promotion);
    on_functions(module, last, COUNT(last));
}

/* Checked code spends its time in the library, so this is the quickest way to machine code. */
static void write_object(LLVMModuleRef module, const char *path)
{
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64AsmPrinter();
    LLVMTargetRef target;
    char *error;
    if (LLVMGetTargetFromTriple(LLVMGetTarget(module), &target, &error))
        fatal(LLVMGetTarget(module), error);
    LLVMTargetMachineRef machine =
        LLVMCreateTargetMachine(target, LLVMGetTarget(module), "", "", LLVMCodeGenLevelNone,
                                LLVMRelocPIC, LLVMCodeModelDefault);
    if (LLVMTargetMachineEmitToFile(machine, module, path, LLVMObjectFile, &error))
        fatal(path, error);
}

static void write_manifest(const struct checked_kernel *kernels, const char *path)
{
    FILE *manifest = open_manifest(path);
    for (const struct checked_kernel *kernel = kernels; kernel; kernel = kernel->next)
        fprintf(manifest, "%s\n", kernel->id);
    close_manifest(manifest, path);
}

int main(int argc, char **argv)
{
    enum { INPUT = 1, OUTPUT, MANIFEST, TRIPLE, SOURCE, DEBUG, ARGUMENT_COUNT };
    if (argc != ARGUMENT_COUNT)
        fatal("usage", "gpushim-check IN.bc OUT.o MANIFEST TRIPLE SOURCE DEBUG");
    bool full = strcmp(argv[DEBUG], "full") == 0, none = strcmp(argv[DEBUG], "none") == 0;
    LLVMModuleRef module = read_module(argv[INPUT]);
    read_known_races(argv[SOURCE]);

    retarget(module, &(struct target){.triple = argv[TRIPLE]});
    LLVMValueRef imports = adopt_twins(module);
    struct checked_kernel *kernels = choose_kernels(module);
    make_hidden(imports, "imports");
    expand_pointer_tables(module);
    mark_operations(module);
    inline_calls(module);
    LLVMDeleteGlobal(imports);
    LLVMValueRef variables = hide_variables(module);
    instrument(module);

    guard_divisions(module);
    locate_variables(module, full);
    if (full) {
        house_variables(module);
        describe_indices(module);
    }
    lower_builtins(module);
    if (none)
        LLVMStripModuleDebugInfo(module);
    run_passes(module,
               full ? "always-inline" : "always-inline,function(sroa,early-cse,simplifycfg)");
    describe_kernels(module, kernels, variables);
    run_passes(module, "function(lower-constant-intrinsics,lower-expect),globaldce");

    verify_module(module);
    write_object(module, argv[OUTPUT]);
    write_manifest(kernels, argv[MANIFEST]);
    return 0;
}
