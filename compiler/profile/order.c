/* order.c: could the order in which blocks run change any count, of this kernel or a later one?
 * Alters no IR. Such a kernel's blocks run one at a time, so that its profile is the same in every
 * run. A wrong "yes" costs only speed, so what is not understood says that. */
#include "passes.h"

#include "compiler/scalar/passes.h"

static bool is_seen_by_other_blocks(LLVMValueRef address)
{
    enum gpushim__site_space space = space_of(sole_base_of(address));
    return space == GPUSHIM__GLOBAL_SPACE || space == GPUSHIM__BY_ADDRESS;
}

static bool commutes(LLVMValueRef atomic)
{
    return !LLVMGetFirstUse(atomic) && constant_operand(atomic, ATOMIC_NUMBER) != GPUSHIM__REAL &&
           !is_atomic_of(atomic, GPUSHIM__EXCH) && !is_atomic_of(atomic, GPUSHIM__CAS);
}

struct flow {
    struct map seen;
    bool memory_steers; /* some load of a block's own memory does, so a store there may */
};

/* Does the value lead to an address or a branch? */
static bool steers(LLVMValueRef value, struct flow *flow)
{
    if (map_get(&flow->seen, value))
        return false;
    map_put(&flow->seen, value, value);
    EACH_USER (user, value) {
        if (LLVMIsAStoreInst(user) && accessed_address(user) != value) {
            if (flow->memory_steers)
                return true;
            continue;
        }
        bool is_opaque = LLVMIsACallInst(user) && !op_of(user) && !is_pure_call(user);
        if (is_access(user) || IS_OP(user, atomic) || is_opaque || LLVMIsATerminatorInst(user) ||
            steers(user, flow))
            return true;
    }
    return false;
}

/* The bases of what the kernel writes where other blocks can see it. */
struct writes {
    struct map bases;
    bool anywhere;
};

static struct writes find_writes(LLVMModuleRef module)
{
    struct writes writes = {0};
    EACH_INSTRUCTION_IN (each, module) {
        LLVMValueRef address = LLVMIsAStoreInst(each) ? accessed_address(each)
                               : IS_OP(each, atomic)  ? operand(each, ATOMIC_WORD)
                                                      : NULL;
        LLVMValueRef base = address ? sole_base_of(address) : NULL;
        if (address && space_of(base) == GPUSHIM__GLOBAL_SPACE && !LLVMIsALoadInst(base))
            map_put(&writes.bases, base, base);
        else if (address)
            writes.anywhere |= is_seen_by_other_blocks(address);
    }
    return writes;
}

/* Two parameters are taken to be two buffers. */
static bool may_race(LLVMValueRef load, const struct writes *writes)
{
    LLVMValueRef base = sole_base_of(accessed_address(load));
    bool is_named = LLVMIsAArgument(base) || LLVMIsAGlobalVariable(base);
    return is_seen_by_other_blocks(accessed_address(load)) &&
           (writes->anywhere || (is_named && space_of(base) == GPUSHIM__GLOBAL_SPACE
                                     ? map_get(&writes->bases, base) != NULL
                                     : writes->bases.count > 0));
}

/* Many kernels on graphs race by plain accesses, and go by what they find. */
static bool is_steered_by_races(LLVMModuleRef module)
{
    struct writes writes = find_writes(module);
    struct flow own = {0}, racing = {0};
    EACH_INSTRUCTION_IN (load, module) {
        enum gpushim__site_space space = LLVMIsALoadInst(load)
                                             ? space_of(sole_base_of(accessed_address(load)))
                                             : GPUSHIM__CONSTANT_SPACE;
        if (space != GPUSHIM__GLOBAL_SPACE && space != GPUSHIM__CONSTANT_SPACE)
            racing.memory_steers = racing.memory_steers || steers(load, &own);
    }
    EACH_INSTRUCTION_IN (load, module)
        if (LLVMIsALoadInst(load) && may_race(load, &writes) && steers(load, &racing))
            return true;
    return false;
}

/* Even within a block, where a launch's warps share what they learn of such a loop. */
static bool has_wait(LLVMModuleRef module)
{
    EACH_FUNCTION (function, module) {
        if (LLVMIsDeclaration(function))
            continue;
        const struct cfg *cfg = build_cfg(function);
        EACH_NODE (node, cfg)
            if (is_header(node) && may_be_wait(cfg, node->loop))
                return true;
    }
    return false;
}

bool depends_on_order(LLVMModuleRef module)
{
    EACH_INSTRUCTION_IN (each, module) {
        if (IS_OP(each, atomic) && is_seen_by_other_blocks(operand(each, ATOMIC_WORD)) &&
            !commutes(each))
            return true;
        if (LLVMIsAAtomicRMWInst(each) || LLVMIsAAtomicCmpXchgInst(each) ||
            calls_any(each, "gpushim__cuda_* malloc"))
            return true;
    }
    return has_wait(module) || is_steered_by_races(module);
}

/* Could a thread see, by other means than a race, how far the rest of its warp have got? */
bool shows_order_of_lanes(LLVMModuleRef module)
{
    EACH_INSTRUCTION_IN (each, module)
        if (is_volatile_access(each) || (is_any_atomic(each) && LLVMGetFirstUse(each)))
            return true;
    return false;
}
