/* optimise.c: optimise as a GPU's compiler would, with LLVM's model of NVIDIA's.
 * Gives: private arrays in registers where unrolling allows, each access made no more often than
 * its aliasing needs, adjacent aligned accesses merged, and no copy or fill.
 *
 * The passes are picked one by one. Left out are those that would regroup a warp's lanes in ways
 * that differ from one GPU compiler to the next: peeling, unswitching, threading jumps, and
 * unrolling by a count that is known only at run time. */
#include "passes.h"

#include <llvm-c/Support.h>
#include <llvm-c/Target.h>

#define CLEAN "sroa,early-cse<memssa>," COMBINE ",simplifycfg"
#define HOIST "loop-mssa(licm<no-allowspeculation>,loop-rotate,licm)"
#define UNROLL(options) "loop-unroll<" options ";no-peeling;no-runtime;no-upperbound>"
#define UNROLL_SHORT UNROLL("O2;no-partial")
#define UNROLL_LONG UNROLL("O3;no-partial")
#define UNROLL_IN_PART UNROLL("O2;partial")

static LLVMTargetMachineRef target_gpu(LLVMModuleRef module)
{
    static const char triple[] = "nvptx64-nvidia-cuda";
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMTargetRef found;
    char *error;
    if (LLVMGetTargetFromTriple(triple, &found, &error))
        die("%s: %s", triple, error);
    LLVMTargetMachineRef machine =
        LLVMCreateTargetMachine(found, triple, "sm_80", "+ptx80", LLVMCodeGenLevelDefault,
                                LLVMRelocDefault, LLVMCodeModelDefault);
    LLVMSetTarget(module, triple);
    LLVMSetModuleDataLayout(module, LLVMCreateTargetDataLayout(machine));
    return machine;
}

static void on_functions(LLVMModuleRef module, void (*pass)(LLVMValueRef function))
{
    EACH_FUNCTION (function, module)
        if (!LLVMIsDeclaration(function))
            pass(function);
}

/* Sums of indices are then known not to wrap, which shows which accesses are adjacent. */
static void bound_indices(LLVMValueRef function)
{
    EACH_INSTRUCTION_OF (call, function) {
        if (IS_OP(call, is_warp_code)) {
            replace(call, i32(0));
        } else if (IS_OP(call, thread_idx) || IS_OP(call, block_dim)) {
            LLVMValueRef end = i32(GPUSHIM__MAX_BLOCK_THREADS + IS_OP(call, block_dim));
            LLVMSetMetadata(call, metadata_kind("range"), LLVMMDNode(ARGUMENTS(i32(0), end)));
        }
    }
}

static void drop_debugging(LLVMValueRef function)
{
    static const char *const attributes[] = {"sanitize_address", "sanitize_thread", "optsize"};
    for (size_t i = 0; i < COUNT(attributes); i++)
        remove_attribute(function, FUNCTION_INDEX, attributes[i]);
}

static bool has_private_memory(LLVMValueRef function)
{
    return LLVMIsAAllocaInst(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
}

static bool has_poll(LLVMValueRef function)
{
    EACH_INSTRUCTION_OF (each, function)
        if (op_has(each, POLLS) || is_volatile_access(each))
            return true;
    return false;
}

/* Lanes give way to each other after so many iterations of a wait, so each should be one try. */
static void keep_waits_rolled(LLVMValueRef function)
{
    if (!has_poll(function))
        return;
    const struct cfg *cfg = build_cfg(function);
    EACH_NODE (node, cfg)
        if (is_header(node) && poll_in(cfg, node->loop))
            unroll_by(LLVMGetBasicBlockTerminator(node->loop->latch->phi_key), 1);
}

void optimise_for_gpu(LLVMModuleRef module)
{
    static const char *const settings[] = {"gpushim-device", "-inline-threshold=2000",
                                           "-unroll-threshold-default=1200",
                                           "-unroll-threshold-aggressive=4000"};
    LLVMParseCommandLineOptions(COUNT(settings), settings, "");
    LLVMTargetMachineRef gpu = target_gpu(module);

    on_functions(module, drop_debugging);
    on_functions(module, bound_indices);
    run_passes_for(gpu, module,
                   "function(lower-expect,lower-constant-intrinsics,sroa,early-cse),"
                   "cgscc(inline,function-attrs,function(sroa,early-cse,instsimplify,sccp))");
    on_functions(module, keep_locations);
    on_functions(module, split_aggregates);
    on_functions(module, tag_spaces);
    run_passes_for(gpu, module,
                   "function(simplifycfg," CLEAN "," HOIST "," UNROLL_SHORT "," CLEAN ")");
    run_passes_on(gpu, module, has_private_memory, "function(" UNROLL_LONG "," CLEAN ")");

    on_functions(module, expand_copies);
    run_passes_for(gpu, module, "always-inline,function(sroa)");
    on_functions(module, keep_locations);
    on_functions(module, split_aggregates);
    on_functions(module, tag_spaces);
    run_passes_on(gpu, module, has_poll, "function(" CANONICAL_FLOW ")");
    on_functions(module, keep_waits_rolled);
    run_passes_for(gpu, module,
                   "function(" HOIST "," UNROLL_IN_PART "," CLEAN
                   ",gvn<no-pre;no-load-pre>,dse,adce," COMBINE
                   ",simplifycfg,infer-alignment,load-store-vectorizer,adce)");
    on_functions(module, keep_locations);
    retarget(module);
}
