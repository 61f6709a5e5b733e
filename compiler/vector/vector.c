/* The vector back end: code for the warp engine, which runs a gang of threads at once. A kernel
 * that cannot be vectorised is no error, and runs on the thread engine. */
#include "plan.h"

#include "compiler/scalar/passes.h"

#include <inttypes.h>

static const char clone_suffix[] = "_avx512";

/* A variant that has been written. */
struct built {
    const char *symbol;
    struct variant variant;
    enum gpushim__reach reach;
    bool has_clone, is_only_clone;
    struct built *next;
};

/* Without AVX-512 a register tile is better off in the narrower gangs that follow. */
static bool is_for_avx512(const struct variant *variant)
{
    return variant[0].lanes == 16 && variant[1].lanes == 8 &&
           variant[0].layout == variant[1].layout;
}

/* Those of this part. The rest are dropped. */
static struct kernel *take_kernels(LLVMModuleRef module)
{
    struct kernel *first = NULL, **end = &first;
    unsigned number = 0;
    EACH_FUNCTION (function, module) {
        if (!kernel_id(function))
            continue;
        if (number++ % options.parts != options.part) {
            make_internal(function);
            continue;
        }
        *end = allocate(1, sizeof **end);
        **end = (struct kernel){.name = kernel_id(function), .function = function};
        end = &(*end)->next;
    }
    for (struct kernel *kernel = first; kernel; kernel = kernel->next)
        kernel->file_kernels = number;
    return first;
}

static void run_check(struct kernel *kernels, const char *(*check)(struct kernel *kernel))
{
    for (struct kernel *kernel = kernels; kernel; kernel = kernel->next) {
        kernel->refusal = kernel->function ? check(kernel) : kernel->refusal;
        if (kernel->function && kernel->refusal) {
            make_internal(kernel->function);
            kernel->function = NULL;
        }
    }
}

static bool has_call_to_inline(LLVMModuleRef module)
{
    EACH_INSTRUCTION_IN (call, module)
        if (calls(call, "") && !LLVMIsDeclaration(LLVMGetCalledValue(call)))
            return true;
    return false;
}

static void promote_small_arrays(LLVMModuleRef module, struct kernel *kernels)
{
    bool any = false;
    for (struct kernel *kernel = kernels; kernel; kernel = kernel->next)
        any |= kernel->function && index_small_arrays_by_selects(kernel);
    if (!any)
        return;
    run_passes(module, "function(adce,sroa,early-cse,instsimplify)");
    canonicalise(module);
}

/* A kernel of more instructions than LARGE is mostly unrolled code. */
static void simplify_flow(LLVMModuleRef module, struct kernel *kernels)
{
    enum { LARGE = 500 };
    for (struct kernel *kernel = kernels; kernel; kernel = kernel->next) {
        if (!kernel->function)
            continue;
        kernel->is_large = count_instructions(kernel->function) > LARGE;
        flatten_branches(kernel);
        rejoin_after_faults(kernel->function);
    }
    canonicalise(module);
}

static void cache_in_loops(LLVMModuleRef module, struct kernel *kernels)
{
    bool changed = false;
    for (struct kernel *kernel = kernels; kernel; kernel = kernel->next)
        changed |= kernel->function && cache_accesses(kernel);
    if (changed)
        run_passes(module, "function(sroa,early-cse,adce," CANONICAL_FLOW ",lcssa)");
}

static void write_variants(struct kernel *kernel)
{
    let_lanes_run_ahead(kernel->function);
    if (kernel->is_large)
        separate_epilogues(kernel->function);
    const struct cfg *cfg = build_cfg(kernel->function);
    EACH_NODE (node, cfg)
        if (is_header(node) && poll_in(cfg, node->loop))
            map_put(&kernel->waits, node->loop, poll_in(cfg, node->loop));
    kernel->splits_barriers = has_barrier(cfg) && may_split_barriers(find_block_shapes(cfg));
    kernel->combining = find_combining(kernel, cfg);
    struct built **end = &kernel->variants;
    const struct variant *best = choose_variants(kernel, cfg);
    for (const struct variant *variant = best; variant->lanes; variant++) {
        const struct shapes *shapes = find_shapes(cfg, *variant);
        kernel->refusal = check_lockstep(kernel, shapes);
        if (kernel->refusal) /* and in the later ones, no more is uniform than in this */
            break;

        bool is_last_resort = variant > best + is_for_avx512(best) && !variant[1].lanes;
        const struct plan *plan;
        const char *symbol = format("gpushim__warp_%u_%u_%s", variant->lanes,
                                    (unsigned)variant->layout, kernel->name);
        LLVMValueRef function = write_variant(kernel, shapes, is_last_resort, symbol, &plan);
        if (is_last_resort && !affords_any_width(kernel, cfg, function)) {
            kernel->refusal = "it is too large to be built for blocks of every width";
            make_internal(function);
            break;
        }

        if (variant->lanes == 1)
            explain_plain_loop(kernel, cfg, variant == best);
        if (plan->compact)
            add_attribute(function, "optsize", 0);
        *end = allocate(1, sizeof **end);
        **end = (struct built){
            .symbol = symbol,
            .variant = *variant,
            .reach = reach_of(plan),
            .has_clone = target.clones && !is_last_resort && !plan->compact && variant->lanes > 1 &&
                         (variant == best || !is_for_avx512(best)) && gains_from_avx512(cfg) &&
                         affords_clone(kernel, shapes, function),
        };
        (*end)->is_only_clone = (*end)->has_clone && is_for_avx512(variant);
        end = &(*end)->next;
    }
    make_internal(kernel->function);
}

/* A compact variant is marked as one to be kept small. */
static bool is_not_compact(LLVMValueRef function)
{
    return !find_attribute(function, FUNCTION_INDEX, "optsize");
}

/* With nothing to inline or vectorise, these passes give what -O2 would in half the time. */
static void optimise(LLVMModuleRef module, LLVMTargetMachineRef machine)
{
    static const char pipeline[] =
        "function(early-cse<memssa>," COMBINE
        ",jump-threading,correlated-propagation,simplifycfg,reassociate,"
        "loop-mssa(licm,loop-rotate,licm,simple-loop-unswitch),loop(indvars,loop-deletion),"
        "gvn,sccp,bdce," COMBINE ",jump-threading,adce,dse,vector-combine,loop-unroll<O2>," COMBINE
        ",loop-mssa(licm),div-rem-pairs,simplifycfg)";
    run_passes_for(machine, module,
                   "globaldce,mergefunc,function(mem2reg,lower-expect,early-cse,simplifycfg,adce),"
                   "cgscc(function-attrs)");
    run_passes_on(machine, module, is_not_compact, pipeline);
}

/* The IR stays as it is: its vectors are as wide as a gang, and its masks are integers, so LLVM's
 * back end alone puts AVX-512 to use. Returns NULL if no variant is worth that. */
static LLVMModuleRef clone_for_avx512(LLVMModuleRef module, const struct kernel *kernels)
{
    bool any = false;
    for (const struct kernel *kernel = kernels; kernel; kernel = kernel->next)
        for (const struct built *each = kernel->variants; each; each = each->next)
            any |= each->has_clone;
    if (!any)
        return NULL;

    LLVMModuleRef clones = LLVMCloneModule(module);
    for (const struct kernel *kernel = kernels; kernel; kernel = kernel->next) {
        for (const struct built *each = kernel->variants; each; each = each->next) {
            LLVMValueRef function = LLVMGetNamedFunction(clones, each->symbol);
            rename_global(function, format("%s%s", each->symbol, clone_suffix));
            if (!each->has_clone)
                make_internal(function);
            if (each->is_only_clone)
                make_internal(LLVMGetNamedFunction(module, each->symbol));
        }
    }
    use_avx512_windows(clones);
    run_passes(clones, "globaldce");
    run_passes(module, "globaldce");
    return clones;
}

static void list_variant(const struct built *built, LLVMModuleRef module, bool is_clone)
{
    const char *symbol = format("%s%s", built->symbol, is_clone ? clone_suffix : "");
    list("vector %s %u %u %d %" PRIu64 " %d", symbol, built->variant.lanes,
         (unsigned)built->variant.layout, (int)built->reach,
         stack_under(LLVMGetNamedFunction(module, symbol)).bytes, is_clone);
}

static void list_kernel(const struct kernel *kernel, LLVMModuleRef module, LLVMModuleRef clones)
{
    list("kernel %s", kernel->name);
    for (const struct built *each = kernel->variants; each; each = each->next) {
        if (each->has_clone)
            list_variant(each, clones, true);
        if (!each->is_only_clone)
            list_variant(each, module, false);
    }
    list_notes(kernel);
    if (kernel->refusal)
        list("no-vector %s", kernel->refusal);
}

void make_vector_code(LLVMModuleRef module)
{
    enum { MOST_ROUNDS = 4 }; /* each may find that a pointer to a function is a constant */
    import_variables(module);
    struct kernel *kernels = take_kernels(module);
    for (int round = 0; round == 0 || (round < MOST_ROUNDS && has_call_to_inline(module));
         round++) {
        run_check(kernels, check_inlining);
        prepare(module);
    }
    run_check(kernels, survey);
    run_check(kernels, check_support);
    turn_atomics_into_sums(module);
    promote_small_arrays(module, kernels);
    simplify_flow(module, kernels);
    run_check(kernels, separate_tails);
    canonicalise(module);
    run_check(kernels, let_calls_meet);
    run_check(kernels, check_support); /* again, since those may have grown it */
    cache_in_loops(module, kernels);
    for (struct kernel *kernel = kernels; kernel; kernel = kernel->next)
        if (kernel->function)
            write_variants(kernel);
    finish_line_tables(module);

    verify_module(module); /* LLVM's passes take that on trust */
    LLVMTargetMachineRef machine = machine_for(target.cpu, LLVMCodeGenLevelDefault);
    optimise(module, machine);
    displace_variables(module);
    LLVMModuleRef clones = target.clones ? clone_for_avx512(module, kernels) : NULL;
    if (target.avx2)
        widen_masks_for_avx2(module);
    write_object(module, machine, options.output);
    if (clones)
        write_object(clones, machine_for("x86-64-v4", LLVMCodeGenLevelDefault),
                     format("%s%s.o", options.output, clone_suffix));
    for (const struct kernel *kernel = kernels; kernel; kernel = kernel->next)
        list_kernel(kernel, module, clones);
}
