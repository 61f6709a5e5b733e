/* converge.c: let a warp act as one on the thread engine, wherever a program could tell.
 * Gives: a call of gpushim__converge for each active mask, before each volatile access or atomic
 * of a function that has either, and at the back edge of each loop that holds one of those; and
 * notice of each call that leads to any.
 *
 * Positions follow the order of cfg.h's nodes, which is the order in which vector code runs them.
 * So the same lanes are together on both engines. The library also takes each call as its chance to
 * let other threads run, which is what ends a loop that polls a volatile flag. */
#include "passes.h"

#include "compiler/ir/cfg.h"

static struct map converging; /* the functions that may come to such a point, as keys */

static bool is_point(LLVMValueRef instruction)
{
    return op_has(instruction, IN_LOCKSTEP) || is_volatile_access(instruction);
}

static bool converges(LLVMValueRef function)
{
    return map_get(&converging, function);
}

/* A pointer may lead to any function. */
static bool leads_to_point(LLVMValueRef call)
{
    LLVMValueRef callee = LLVMIsACallInst(call) ? LLVMGetCalledValue(call) : NULL;
    return LLVMIsAFunction(callee) ? converges(callee) : callee && converging.count > 0;
}

static void find_converging(LLVMModuleRef module)
{
    for (size_t known = SIZE_MAX; known != converging.count;) {
        known = converging.count;
        EACH_FUNCTION (function, module)
            EACH_INSTRUCTION_OF (each, function)
                if (!converges(function) && (is_point(each) || leads_to_point(each)))
                    map_put(&converging, function, function);
        if (converging.count == 0)
            break;
    }
}

static LLVMValueRef converge_before(LLVMValueRef instruction, unsigned position)
{
    return call_named(before(instruction), "gpushim__converge", I32, ARGUMENTS(i32(position)));
}

/* The library finds a spin on atomics alone more quickly than one that has points. */
static bool is_atomic_outside_spin(const struct cfg *cfg, const struct node *node,
                                   LLVMValueRef each)
{
    return IS_OP(each, atomic) && (!node->loop || ignores_other_threads(cfg, node->loop));
}

static void add_points(LLVMValueRef function)
{
    const struct cfg *cfg = build_cfg(function);
    LLVMValueRef open_call = add_local(function, sizeof(struct gpushim__open_call));
    unsigned position = 0, *first = allocate(cfg->count, sizeof *first); /* by node */
    for (unsigned n = 0; n < cfg->count; n++) {
        const struct node *node = cfg->nodes[n];
        first[n] = position;
        if (!node->block && node->loop && first[node->loop->header->number] != position)
            converge_before(
                LLVMGetBasicBlockTerminator(node->phi_key),
                ++position | (ignores_other_threads(cfg, node->loop) ? GPUSHIM__FINITE_LOOP : 0));

        EACH_INSTRUCTION (each, node->block) {
            if (IS_OP(each, active_mask)) {
                replace(each, converge_before(each, ++position));
            } else if (is_point(each) || is_atomic_outside_spin(cfg, node, each)) {
                converge_before(each, ++position);
            } else if (leads_to_point(each)) {
                call_named(before(each), "gpushim__enter_call", VOID,
                           ARGUMENTS(open_call, i32(++position)));
                call_named(after(each), "gpushim__leave_call", VOID, NULL, 0);
            }
        }
    }
}

void add_convergence(LLVMModuleRef module)
{
    find_converging(module);
    if (converging.count > 0)
        run_passes_on(NULL, module, converges, "function(" CANONICAL_FLOW ")");
    EACH_FUNCTION (function, module)
        if (converges(function))
            add_points(function);
}
