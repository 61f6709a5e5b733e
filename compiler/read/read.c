/* The first step: from clang's IR of a C or .cu file to the one module that all back ends read.
 * With relocatable device code it comes in two halves, one for each file and one for the link.
 *
 * In that module the kernels are the functions with a kernel_id, and the only external ones. All
 * that involves other threads is an operation of the table. Shared variables and GPUSHIM_CONSTANTs
 * keep their address spaces, and the rest have their final symbols. */
#include "passes.h"

#include "compiler/ir/declarations.h"
#include "compiler/normalise/passes.h"
#include "compiler/ptx/passes.h"

#include <inttypes.h>

static void list_handles(const struct handle *handle)
{
    for (; handle; handle = handle->next)
        list("handle %s %u", handle->tag, handle->index);
}

static void list_contents(const struct program *program)
{
    for (const struct kernel *kernel = program->kernels; kernel; kernel = kernel->next) {
        list("kernel %s", kernel_id(kernel->function));
        list("source %" PRIu64 " %" PRIu64 " %s", kernel->shared_bytes, kernel->max_threads,
             kernel_name(kernel));
        if (kernel->refusal) {
            list("no-vector %s", kernel->refusal);
            make_internal(kernel->function);
        }
        if (!program->is_cuda) /* the kernel header describes the rest */
            continue;
        list("place %s", site_of_function(kernel->function));
        list("services %u", services_of(kernel));
        list_handles(kernel->handles);
        for (unsigned i = 0; i < LLVMCountParams(kernel->function); i++) {
            struct layout layout = param_layout(kernel->function, i);
            list("param %" PRIu64 " %" PRIu64, layout.size, layout.align);
        }
    }
    for (const struct variable *each = program->variables; each; each = each->next) {
        list("variable %s %s %" PRIu64 " %d %d %zu %s", each->id, each->symbol,
             size_of(LLVMGlobalGetValueType(each->storage)), each->space, each->has_initial,
             each->pointer_count, each->name);
        list_handles(each->handles);
    }
    list("constants %" PRIu64, program->constant_bytes);
}

static void read_file(LLVMModuleRef module, bool relocatable)
{
    struct file file = {.device = module, .relocatable = relocatable};
    retarget(module);
    keep_symbols_for_names(module);
    if (relocatable)
        keep_statics_in_file(module);
    take_annotations(&file);
    if (!options.host)
        return;
    lower_launches(module);
    file.host = read_module(options.host);
    share_critical_sections(file.host);
    tell_of_dropped_errors(file.host);
    pair_with_host(&file);
    mark_if_ordered_by_calls(file.host);
    if (tell_of_touches(&file))
        list("touches");
    write_module(file.host, options.host_output);
}

static bool normalise(struct program program)
{
    LLVMModuleRef module = program.device;
    take_handles(&program);
    find_kernels(&program);
    lower_ptx(module);
    drop_unreachable(&program);
    find_child_kernels(&program);
    name_by_descriptors(&program);
    adopt_operations(module);
    copy_indices(module);
    supply_library(&program);

    /* The inliner folds what has constant operands, by C's rules. */
    run_passes(module, "function(scalarizer)");
    normalise_memory(module);
    normalise_integers(module);
    normalise_conversions(module);
    normalise_powers(module);
    mark_declarations(module);
    inline_calls(module, target.unoptimised);

    resolve_barriers(module);
    resolve_address_spaces(module);
    adopt_traps(module);
    expand_pointer_tables(module);
    if (refuse_unsupported(&program))
        return false;
    place_variables(&program);
    list_contents(&program);
    run_passes(module, "globaldce");

    normalise_shared_addresses(module);
    fuse_products(module);
    normalise_small_floats(module);
    normalise_extremes(module);
    write_module(module, options.output);
    return true;
}

bool read_and_normalise(LLVMModuleRef module)
{
    read_file(module, false);
    return normalise((struct program){.device = module, .is_cuda = options.host});
}

void read_relocatable(LLVMModuleRef module)
{
    read_file(module, true);
    list_symbols(module);
    write_module(module, options.output);
}

bool link_and_normalise(char **paths, size_t count)
{
    LLVMModuleRef module = link_modules(paths, count);
    data_layout = LLVMGetModuleDataLayout(module);
    return normalise((struct program){.device = module, .is_cuda = true, .is_linked = true});
}
