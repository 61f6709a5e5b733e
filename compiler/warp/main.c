/* gpushim-warp: gpushim-cc's vectoriser. It is a program of its own so that plain C files do not
 * pay for loading LLVM, and so that nothing LLVM does can take the driver down. Only gpushim-cc
 * runs it.
 *
 *     gpushim-warp IN.bc OUT.bc MANIFEST TRIPLE VECTOR_BITS DEBUG [TWINS.bc]
 *
 * IN.bc is clang's unoptimised device code. OUT.bc gets the warp code, for clang's back end.
 * TWINS.bc gets the part of it that is to be compiled for AVX-512 too.
 * MANIFEST says what those hold, in lines of text:
 *
 *     kernel NAME STATIC_SHARED_BYTES
 *     variant SYMBOL LANES LAYOUT REACH           for each, best first
 *     twin SYMBOL                                 of the latest variant
 *     slow FILE:LINE: note: TEXT                  for each slow thing in the best variant
 *     no-warp REASON                              if some or all shapes of block have none
 *
 * A kernel that cannot be vectorised is no error. The status is 2 for a fault of the program's own.
 */
#include "plan.h"

#include "compiler/ir/files.h"

#include <string.h>

static bool wants_twins;

static void run_check(struct kernel *kernels, const char *(*check)(LLVMValueRef function))
{
    for (struct kernel *kernel = kernels; kernel; kernel = kernel->next)
        if (!kernel->refusal)
            kernel->refusal = check(kernel->function);
}

static void write_variants(struct kernel *kernel, const struct target *target, FILE *manifest)
{
    const struct cfg *cfg = build_cfg(kernel->function);
    kernel->refusal = check_polling(cfg);
    if (kernel->refusal)
        return;
    const struct variant *best = choose_variants(cfg);
    for (const struct variant *variant = best; variant->lanes; variant++) {
        const struct shapes *shapes = find_shapes(cfg, *variant);
        kernel->refusal = check_meetings(shapes);
        if (kernel->refusal) /* and in the later ones, no more is uniform than in this */
            return;
        const char *symbol = format("gpushim__warp_%u_%u_%s", variant->lanes,
                                    (unsigned)variant->layout, kernel->name);
        bool is_last_resort = variant != best && !variant[1].lanes;
        const struct plan *plan = make_plan(shapes, is_last_resort);
        widen(kernel, shapes, plan, target, symbol);
        fprintf(manifest, "variant %s %u %u %d\n", symbol, variant->lanes,
                (unsigned)variant->layout,
                plan->on_fibers ? GPUSHIM__ONE_GANG : GPUSHIM__RUN_OF_BLOCKS);
        if (wants_twins && !is_last_resort && variant->lanes > 1 && gains_from_avx512(cfg)) {
            LLVMModuleRef module = LLVMGetGlobalParent(kernel->function);
            fprintf(manifest, "twin %s\n", choose_for_twin(LLVMGetNamedFunction(module, symbol)));
        }
    }
}

static void write_kernel(struct kernel *kernel, const struct target *target, FILE *manifest)
{
    static const char *const when[] = {[WITH_IDLE_LANES] = " while some lanes are idle",
                                       [IF_GUESS_FAILS] = " where its index jumps",
                                       [ALWAYS] = ""};
    fprintf(manifest, "kernel %s %llu\n", kernel->name, (unsigned long long)kernel->shared_bytes);
    if (!kernel->refusal)
        write_variants(kernel, target, manifest);
    if (kernel->function)
        LLVMSetLinkage(kernel->function, LLVMInternalLinkage);
    for (const struct note *note = kernel->notes; note; note = note->next)
        end_line_with(manifest, format("slow %s:%u: note: %s %s%s", note->place.file,
                                       note->place.line, note->what,
                                       note->slowness == GATHERS ? "gathers" : "goes lane by lane",
                                       when[note->need]));
    if (kernel->refusal)
        end_line_with(manifest, format("no-warp %s", kernel->refusal));
}

int main(int argc, char **argv)
{
    enum { INPUT = 1, OUTPUT, MANIFEST, TRIPLE, VECTOR_BITS, DEBUG, TWINS, ARGUMENTS };
    wants_twins = argc == ARGUMENTS;
    if (argc != TWINS && !wants_twins)
        fatal("usage", "gpushim-warp IN.bc OUT.bc MANIFEST TRIPLE VECTOR_BITS DEBUG [TWINS.bc]");
    struct target target = {
        .triple = argv[TRIPLE],
        .x86 = starts_with(argv[TRIPLE], "x86_64"),
        .vector_bits = strcmp(argv[VECTOR_BITS], "256") == 0 ? 256 : 128,
        .debug = strcmp(argv[DEBUG], "1") == 0,
    };

    LLVMModuleRef module = read_module(argv[INPUT]);
    FILE *manifest = open_manifest(argv[MANIFEST]);

    retarget(module, &target);
    struct kernel *kernels = survey(module);
    prepare(module, kernels);
    run_check(kernels, check_support);
    run_check(kernels, separate_tails);
    canonicalise(module);
    run_check(kernels, check_support); /* again, since those two may have grown it */
    for (struct kernel *kernel = kernels; kernel; kernel = kernel->next)
        write_kernel(kernel, &target, manifest);
    finish_line_tables(module);

    verify_module(module); /* LLVM's passes take that on trust */
    optimise(module, &target);
    write_module(module, argv[OUTPUT]);
    if (wants_twins) {
        keep_twins(module);
        write_module(module, argv[TWINS]);
    }
    close_manifest(manifest, argv[MANIFEST]);
    return 0;
}
