/* gpushim-device: the device compiler, which turns clang's unoptimised IR of a file's kernels into
 * code for the CPU. Only gpushim-cc runs it. It is a program of its own so that files without
 * kernels do not pay for loading LLVM, and so that nothing LLVM does can take the driver down.
 *
 *     gpushim-device --triple=TRIPLE [OPTION...] STEP INPUT... OUTPUT MANIFEST
 *
 * The step `normalise` gives the code a GPU's meaning, and writes a module. For relocatable device
 * code, `read` does what concerns one file, and `link` the rest, for several of its outputs. The
 * back ends `scalar`, `vector` and `checked` each read the module, side by side, and write an
 * object. Scalar code carries the module too. When a kernel is profiled, the step `observe` makes
 * another module of that, for `vector` or `scalar`. The objects and gpushim-cc's tables meet in
 * these hidden symbols:
 *
 *     gpushim__scalar__ID          a kernel's gpushim__entry for the thread engine
 *     gpushim__checked__ID         its struct gpushim__checked
 *     gpushim__carried__TAG        the file's struct gpushim__carried
 *     gpushim__descriptor__ID      its struct gpushim__kernel, by which device code names it
 *     gpushim__variable__ID        a variable, unless it is managed
 *     gpushim__initial__ID         its first value, unless that is all zeros
 *     gpushim__pointers__ID        where that points to a device's own variables, if it does
 *     gpushim__displacements__TAG  by device, how far its own variables are from these
 *     gpushim__handles__TAG        in a .cu file's host code, each kernel's stub and variable's
 *                                  shadow
 *
 * Each step lists what it has made in its MANIFEST, in lines of text:
 *
 *     object PATH
 *     carried                          if an object has the module
 *     touches                          if host code tests whether the checker is on
 *     handles COUNT                    in host code's table
 *     symbol RELATION SYMBOL NAME      from `read`: see compiler/driver/relocatable.h
 *     variable ID SYMBOL SIZE SPACE HAS_INITIAL POINTER_COUNT NAME
 *     handle TAG INDEX                 of the latest variable or kernel, in that file's table
 *     constants BYTES
 *     kernel ID                        the lines below are of the latest
 *     source SHARED_BYTES MAX_THREADS NAME
 *     place FILE:LINE
 *     services BITS
 *     param SIZE ALIGN                 for each
 *     scalar STACK_BYTES IS_UNBOUNDED
 *     checked STACK_BYTES IS_UNBOUNDED
 *     vector SYMBOL LANES LAYOUT REACH STACK_BYTES IS_CLONE      for each variant, best first
 *     slow FILE:LINE: note: TEXT       for each slow thing in the best
 *     no-vector REASON                 if some or all shapes of block have none
 *
 * The status is 1 once it has printed errors in the source, and 2 for a fault of its own. */
#include "device.h"

#include "compiler/ir/declarations.h"

#include <err.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct options options = {.parts = 1};
static const char *flag_carry;

/* For a fault of ours or LLVM's, never of the user's. */
void die(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    verrx(2, pattern, arguments);
}

static void read_options(int argc, char **argv)
{
    static const char *flag_avx2, *flag_clones, *flag_unoptimised, *debug = "", *part, *parts;
    static const struct {
        const char *name, **value;
    } known[] = {
        {"triple", &target.triple},
        {"cpu", &target.cpu},
        {"features", &target.features},
        {"avx2", &flag_avx2},
        {"clones", &flag_clones},
        {"unoptimised", &flag_unoptimised},
        {"debug", &debug},
        {"tag", &options.tag},
        {"source", &options.source},
        {"host", &options.host},
        {"part", &part},
        {"parts", &parts},
        {"kernel", &options.kernel},
        {"layout", &options.layout},
        {"carry", &flag_carry},
        {"host-output", &options.host_output},
    };
    struct option table[COUNT(known) + 1] = {0};
    for (size_t i = 0; i < COUNT(known); i++)
        table[i] = (struct option){known[i].name, optional_argument, NULL, 0};
    for (int index, found; (found = getopt_long(argc, argv, "", table, &index)) != -1;) {
        if (found != 0)
            exit(2);
        *known[index].value = optarg ? optarg : "";
    }
    if (argc - optind < 4 || !target.triple)
        die("usage: gpushim-device --triple=TRIPLE [OPTION...] STEP INPUT... OUTPUT MANIFEST");

    target.x86 = starts_with(target.triple, "x86_64");
    target.avx2 = flag_avx2;
    target.clones = flag_clones;
    target.unoptimised = flag_unoptimised;
    target.debug = !strcmp(debug, "full") ? FULL_DEBUG_INFO : *debug ? LINES : NO_DEBUG_INFO;
    options.part = part ? (unsigned)strtoul(part, NULL, 10) : 0;
    options.parts = parts ? (unsigned)strtoul(parts, NULL, 10) : 1;
}

/* Returns false once it has printed errors. */
static bool take_step(const char *step, char **inputs, size_t count)
{
    if (strcmp(step, "link") == 0)
        return link_and_normalise(inputs, count);

    LLVMModuleRef module = read_module(inputs[0]);
    data_layout = LLVMGetModuleDataLayout(module);
    if (strcmp(step, "normalise") == 0)
        return read_and_normalise(module);
    if (strcmp(step, "read") == 0) {
        read_relocatable(module);
        return true;
    }

    if (strcmp(step, "checked") != 0)
        drop_declarations(module);
    if (strcmp(step, "observe") == 0) {
        make_observed_code(module);
        return true;
    }

    if (flag_carry)
        carry_module(module, inputs[0]);
    if (strcmp(step, "checked") != 0)
        fence_ordered_atomics(module);
    if (strcmp(step, "scalar") == 0)
        make_scalar_code(module);
    else if (strcmp(step, "vector") == 0)
        make_vector_code(module);
    else if (strcmp(step, "checked") == 0)
        make_checked_code(module);
    else
        die("%s: there is no such step", step);
    return true;
}

int main(int argc, char **argv)
{
    read_options(argc, argv);
    char **step = &argv[optind], **output = &argv[argc - 2];
    options.output = output[0];
    open_manifest(output[1]);
    if (!take_step(*step, step + 1, (size_t)(output - step - 1)))
        return 1;
    close_manifest();
    return 0;
}
