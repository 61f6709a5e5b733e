/* The step that makes observed code of one kernel: see <gpushim/detail/observed.h>. It writes a
 * module for the vector or the scalar back end, and an object that describes its sites.
 *
 * All that decides a count is settled here, for no CPU in particular. The back ends can neither
 * drop, merge nor move an observation, so both give the same counts. */
#include "passes.h"

#include "compiler/scalar/passes.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static LLVMValueRef keep_one_kernel(LLVMModuleRef module, const char *id)
{
    LLVMValueRef kept = NULL;
    EACH_FUNCTION (function, module) {
        if (kernel_id(function) && strcmp(kernel_id(function), id) == 0)
            kept = function;
        else if (kernel_id(function))
            make_internal(function);
    }
    if (!kept)
        die("%s: there is no such kernel", id);
    return kept;
}

void make_observed_code(LLVMModuleRef module)
{
    LLVMValueRef kernel = keep_one_kernel(module, options.kernel);
    set_working_folder(folder_compiled_in(kernel));
    number_imports(module);
    import_variables(module);
    run_passes(module, "globaldce");

    stand_in_for_shared(module);
    hide_special_copies(module);
    optimise_for_gpu(module);
    run_passes(module, "function(" CANONICAL_FLOW ")");
    bool is_ordered = depends_on_order(module);
    struct sites sites = add_observations(module);
    restore_special_copies(module);

    take_imports(module);
    run_passes(module, "always-inline,globaldce,function(mem2reg)");
    lay_out_shared(module);
    write_description(kernel, sites, is_ordered, format("%s.o", options.output));
    write_module(module, options.output);
}
