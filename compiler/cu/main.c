/* gpushim-cu: takes clang's two readings of a .cu file, and makes of them modules for the
 * CPU. Like gpushim-warp it is a program of its own, which only gpushim-cc runs.
 *
 *     gpushim-cu HOST.bc DEVICE.bc HOST_OUT.bc SCALAR.bc FOR_WARP FOR_CHECK.bc MANIFEST TAG DEBUG
 *
 * SCALAR.bc gets the thread engine's code and the variables, and the kernels are dealt in turn into
 * modules for gpushim-warp, whose names start with FOR_WARP. FOR_CHECK.bc is for gpushim-check.
 * DEBUG is "none", "lines" or "full". The modules and gpushim-cc's tables meet in these hidden
 * symbols, where each ID holds TAG, so that no two files have one in common:
 *
 *     gpushim__entry__ID      a kernel's gpushim__entry
 *     gpushim__variable__ID   a variable
 *     gpushim__initial__ID    its first value, unless that is all zeros
 *     gpushim__twin__ID       a table or a function that such a value points to
 *     gpushim__handles__TAG   the address of each kernel's stub, then of each variable's shadow
 *
 * MANIFEST lists those kernels and variables in order, in lines of text:
 *
 *     touches                                       if host code tests whether the checker is on
 *     part FILE                                     for each module for gpushim-warp
 *     kernel ID SHARED_BYTES MAX_THREADS CALLS_THROUGH_POINTER NAME
 *     place FILE:LINE                               of the latest kernel
 *     param SIZE ALIGN                              for each of the latest kernel's
 *     variable ID SIZE SPACE HAS_INITIAL NAME
 *     constants BYTES
 *
 * The status is 1 once it has printed errors in the source, and 2 for a fault of its own. */
#include "passes.h"

#include "compiler/ir/files.h"
#include "compiler/ir/retarget.h"

#include <inttypes.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

static void list_kernel(FILE *manifest, const struct cu_kernel *kernel)
{
    fprintf(manifest, "kernel %s %" PRIu64 " %" PRIu64 " %d ", kernel->id, kernel->shared_bytes,
            kernel->max_threads, kernel->calls_through_pointer);
    end_line_with(manifest, kernel_name(kernel));
    fputs("place ", manifest);
    end_line_with(manifest, site_of_function(kernel->function));
    for (unsigned i = 0; i < LLVMCountParams(kernel->function); i++) {
        struct layout layout = param_layout(kernel->function, i);
        fprintf(manifest, "param %" PRIu64 " %" PRIu64 "\n", layout.size, layout.align);
    }
}

static void list_contents(FILE *manifest, const struct program *program)
{
    for (const struct cu_kernel *kernel = program->kernels; kernel; kernel = kernel->next)
        list_kernel(manifest, kernel);
    for (const struct cu_variable *each = program->variables; each; each = each->next) {
        fprintf(manifest, "variable %s %" PRIu64 " %d %d ", each->id,
                size_of(LLVMGlobalGetValueType(each->storage)), each->space, each->has_initial);
        end_line_with(manifest, each->name);
    }
    fprintf(manifest, "constants %" PRIu64 "\n", program->constant_bytes);
}

/* Warp code takes most of a build's time, and templates give some files hundreds of kernels. The
 * count does not go by the machine, so that all machines build the same object. */
static void write_parts_for_warp(const struct program *program, const char *stem, FILE *manifest)
{
    enum { KERNELS_PER_PART = 6, MOST_PARTS = 8 };
    unsigned kernels = 0;
    for (const struct cu_kernel *kernel = program->kernels; kernel; kernel = kernel->next)
        kernels++;
    unsigned parts = (kernels + KERNELS_PER_PART - 1) / KERNELS_PER_PART;
    parts = parts < MOST_PARTS ? parts : MOST_PARTS;

    for (unsigned part = 0; part < parts; part++) {
        LLVMModuleRef copy = LLVMCloneModule(program->device);
        import_variables(program, copy);
        deal_kernels(program, copy, part, parts);
        const char *path = format("%s-%u.bc", stem, part);
        write_module(copy, path);
        LLVMDisposeModule(copy);
        fprintf(manifest, "part %s\n", path);
    }
}

/* Until lower_shared_variables, each access and each operation between threads is still plain to
 * see, with its line. */
static void make_scalar(struct program *program, const char *debug)
{
    bool full = strcmp(debug, "full") == 0, none = strcmp(debug, "none") == 0;
    add_yields(program->device);
    guard_divisions(program->device);
    lower_shared_variables(program->device, full);
    if (full)
        describe_indices(program->device);
    lower_builtins(program->device);
    add_entries(program, !none);
    add_initial_values(program);
}

int main(int argc, char **argv)
{
    enum {
        HOST = 1,
        DEVICE,
        HOST_OUT,
        SCALAR,
        FOR_WARP,
        FOR_CHECK,
        MANIFEST,
        TAG,
        DEBUG,
        ARGUMENTS
    };
    if (argc != ARGUMENTS)
        fatal("usage", "gpushim-cu HOST.bc DEVICE.bc HOST_OUT.bc SCALAR.bc FOR_WARP FOR_CHECK.bc "
                       "MANIFEST TAG DEBUG");
    struct program program = {
        .host = read_module(argv[HOST]), .device = read_module(argv[DEVICE]), .tag = argv[TAG]};

    retarget(program.device, &(struct target){.triple = LLVMGetTarget(program.host)});
    take_handles(&program);
    find_kernels(&program);
    copy_indices(program.device);
    drop_unreachable(&program);
    supply_library(program.device);
    mark_operations(program.device);
    clamp_masks(program.device);
    inline_our_headers(program.device);
    expand_pointer_tables(program.device);
    measure_kernels(&program);
    place_variables(&program);
    if (refuse_unsupported(&program))
        return 1;

    bool has_touches = tell_of_touches(&program);
    export_handles(&program);
    write_module(program.host, argv[HOST_OUT]);

    FILE *manifest = open_manifest(argv[MANIFEST]);
    if (has_touches)
        fputs("touches\n", manifest);
    write_parts_for_warp(&program, argv[FOR_WARP], manifest);
    write_module(copy_for_checker(&program), argv[FOR_CHECK]);

    make_scalar(&program, argv[DEBUG]);
    list_contents(manifest, &program);
    close_manifest(manifest, argv[MANIFEST]);
    if (strcmp(argv[DEBUG], "none") == 0)
        LLVMStripModuleDebugInfo(program.device);
    write_module(program.device, argv[SCALAR]);
    return 0;
}
