/* The scalar back end: code for the thread engine, which is also what gdb and the sanitizers see.
 * Its object defines the file's variables. */
#include "passes.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Support.h>

static bool has_function_with(LLVMModuleRef module, const char *attribute)
{
    EACH_FUNCTION (function, module)
        if (find_attribute(function, FUNCTION_INDEX, attribute))
            return true;
    return false;
}

/* UBSan's checks come from clang. The others' go into the functions that it has marked. */
static void add_sanitizers(LLVMModuleRef module, LLVMTargetMachineRef machine)
{
    /* The host's compiler links, and gcc's TSan lacks the __tsan_memcpy that LLVM would call. */
    static const char *const settings[] = {"gpushim-device", "-tsan-instrument-memintrinsics=0"};
    LLVMParseCommandLineOptions(COUNT(settings), settings, "");
    if (has_function_with(module, "sanitize_address"))
        run_passes_for(machine, module, "asan");
    if (has_function_with(module, "sanitize_thread"))
        run_passes_for(machine, module, "tsan-module,function(tsan)");
}

/* An entry has no lines, so a kernel keeps its own only in a frame of its own. */
static void add_entries(LLVMModuleRef module)
{
    EACH_FUNCTION (function, module) {
        if (target.debug == NO_DEBUG_INFO)
            remove_attribute(function, FUNCTION_INDEX, "frame-pointer");
        if (!kernel_id(function))
            continue;
        add_entry(function, format("gpushim__scalar__%s", kernel_id(function)));
        if (target.debug != NO_DEBUG_INFO)
            add_attribute(function, "noinline", 0);
    }
}

static void export_symbols(LLVMModuleRef module, LLVMValueRef global)
{
    if (note_on(global, NOTE_SYMBOL))
        make_hidden(LLVMAddAlias2(module, LLVMGlobalGetValueType(global), 0, global, ""),
                    note_on(global, NOTE_SYMBOL));
}

void make_scalar_code(LLVMModuleRef module)
{
    /* Threads are not vectorised here, and a loop in one rarely gains from it. */
    static const char pipeline[] =
        "function(sroa,early-cse,simplifycfg," COMBINE "),cgscc(inline,function-attrs,function("
        "sroa,early-cse<memssa>,simplifycfg,loop-mssa(loop-rotate,licm),loop(indvars,loop-unroll-"
        "full),sroa,gvn," COMBINE ",simplifycfg,dse,adce))";
    EACH_FUNCTION (function, module)
        export_symbols(module, function);
    EACH_GLOBAL (global, module)
        export_symbols(module, global);

    if (options.kernel)
        add_journals(module);
    else
        add_convergence(module);
    locate_variables(module);
    if (target.debug == FULL_DEBUG_INFO)
        describe_indices(module);
    lower_operations(module);
    add_entries(module);
    if (target.debug == NO_DEBUG_INFO)
        LLVMStripModuleDebugInfo(module);
    verify_module(module); /* LLVM's passes take that on trust */

    LLVMTargetMachineRef machine =
        machine_for(target.cpu, target.unoptimised ? LLVMCodeGenLevelNone : LLVMCodeGenLevelLess);
    run_passes(module, "globaldce,function(lower-expect,lower-constant-intrinsics)");
    if (!target.unoptimised) {
        run_passes_for(machine, module, pipeline);
        inline_fma(module);
    }
    displace_variables(module);
    add_sanitizers(module, machine);
    write_object(module, machine, options.output);
    list_entries(module, "scalar");
}
