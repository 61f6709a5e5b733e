/* combinable.c: which global atomics may be left pending in the worker's combiner?
 * Needs: a cfg, and the kernel's waits. Gives: those, and the accesses that must first look whether
 * their own words have anything pending. Alters no IR.
 *
 * CUDA lets a relaxed atomic whose result is unused take effect at any later time, unless something
 * orders it. A later access by its own thread does, or by another of its block after a barrier.
 * Those all run on one worker, so each can be guarded by a test of its addresses. Beyond the block,
 * only a fence orders it. So an atomic that a fence may follow is made at once. So is one that any
 * other way of signalling may follow, since many programs leave the fence out. */
#include "combinable.h"

/* More than these would take long to build. */
enum { MOST_ATOMICS = 64, MOST_GUARDED = 16 };

static bool is_global_atomic(LLVMValueRef instruction)
{
    return IS_OP(instruction, atomic) && may_be_global(operand(instruction, ATOMIC_WORD));
}

static bool is_candidate(LLVMValueRef instruction)
{
    return is_global_atomic(instruction) && !LLVMGetFirstUse(instruction) &&
           is_reduction(instruction) && size_of(LLVMTypeOf(instruction)) >= 4 &&
           constant_operand(instruction, ATOMIC_SCOPE) != GPUSHIM__SYSTEM_SCOPE &&
           constant_operand(instruction, ATOMIC_ORDER) == 0;
}

/* A compare-and-swap that tries one word after another, as in a hash table. */
static bool is_probe(const struct cfg *cfg, LLVMValueRef instruction)
{
    const struct loop *loop = node_of(cfg, instruction)->loop;
    return is_atomic_of(instruction, GPUSHIM__CAS) && loop &&
           is_in_loop(cfg, loop, operand(instruction, ATOMIC_WORD));
}

static bool needs_guard(LLVMValueRef instruction)
{
    return is_access(instruction) ? may_be_global(accessed_address(instruction))
                                  : is_global_atomic(instruction) && !is_candidate(instruction);
}

static bool has_candidate(const struct cfg *cfg, const struct loop *loop)
{
    EACH_INSTRUCTION_IN_LOOP (each, cfg, loop)
        if (is_candidate(each))
            return true;
    return false;
}

/* Must nothing be pending here? In a loop with nothing to combine, a guard would only cost time. */
static bool is_obstacle(const struct cfg *cfg, LLVMValueRef instruction)
{
    if (needs_guard(instruction)) {
        const struct loop *loop = node_of(cfg, instruction)->loop;
        if (!is_access(instruction))
            return !is_probe(cfg, instruction);
        return is_volatile_access(instruction) || (loop && !has_candidate(cfg, loop));
    }
    if (op_of(instruction))
        return IS_OP(instruction, grid_barrier) ||
               (op_has(instruction, POLLS) && !IS_OP(instruction, atomic));
    return LLVMIsACallInst(instruction) && !is_pure_call(instruction) && !is_hint(instruction);
}

/* Only a loop leads back to an earlier node, or another thread that is waiting at a barrier. */
static bool leads_back(const struct kernel *kernel, const struct cfg *cfg, const struct node *node,
                       const struct node *earlier)
{
    if (node->loop && in_loop(earlier, outermost(node->loop)))
        return true;
    for (unsigned n = 0; n <= earlier->number; n++)
        if (cfg->nodes[n]->waits & WAITS_FOR_BLOCK &&
            (kernel->splits_barriers || !dominates(cfg->nodes[n], node)))
            return true;
    return false;
}

static bool may_follow(const struct kernel *kernel, const struct cfg *cfg, LLVMValueRef atomic,
                       LLVMValueRef other)
{
    const struct node *node = node_of(cfg, atomic), *place = node_of(cfg, other);
    for (LLVMValueRef next = atomic; next && place == node; next = LLVMGetNextInstruction(next))
        if (next == other)
            return true;
    return place->number > node->number || leads_back(kernel, cfg, node, place);
}

static bool only_waits_to_probe(const struct kernel *kernel, const struct cfg *cfg)
{
    EACH_NODE (node, cfg) {
        LLVMValueRef poll = is_header(node) ? map_get(&kernel->waits, node->loop) : NULL;
        if (poll && !is_probe(cfg, poll))
            return false;
    }
    return true;
}

/* Arrays that share a span have all that lies between them in it too. */
static void add_atomic(struct combining *combining, struct map *spans, LLVMValueRef atomic)
{
    LLVMValueRef array = underlying_object(operand(atomic, ATOMIC_WORD));
    unsigned *span = map_get(spans, array);
    if (!span) {
        span = allocate(1, sizeof *span);
        *span = (unsigned)spans->count % GPUSHIM__COMBINER_SPANS;
        map_put(spans, array, span);
    }
    map_put(&combining->atomics, atomic, span);
    combining->span_count = least((unsigned)spans->count, GPUSHIM__COMBINER_SPANS);
}

const struct combining *find_combining(const struct kernel *kernel, const struct cfg *cfg)
{
    LLVMValueRef *candidates = NULL, last_obstacle = NULL;
    size_t count = 0;
    EACH_INSTRUCTION_AMONG (each, cfg)
        if (is_candidate(each))
            *APPEND(candidates, count) = each;
    if (count == 0 || count > MOST_ATOMICS || !only_waits_to_probe(kernel, cfg))
        return NULL;
    EACH_INSTRUCTION_AMONG (each, cfg)
        if (is_obstacle(cfg, each))
            last_obstacle = each;

    /* An atomic that is made at once is an obstacle to those before it. */
    struct combining *combining = allocate(1, sizeof *combining);
    struct map spans = {0};
    size_t first = 0;
    for (size_t i = count; i > first; i--)
        if (last_obstacle && may_follow(kernel, cfg, candidates[i - 1], last_obstacle))
            first = i;
    for (size_t i = first; i < count; i++)
        add_atomic(combining, &spans, candidates[i]);

    EACH_INSTRUCTION_AMONG (each, cfg) {
        if (!needs_guard(each) && !(is_candidate(each) && !map_get(&combining->atomics, each)))
            continue;
        for (size_t i = first; i < count && !map_get(&combining->guarded, each); i++)
            if (may_follow(kernel, cfg, candidates[i], each))
                map_put(&combining->guarded, each, each);
        if (combining->guarded.count > MOST_GUARDED)
            return NULL;
    }
    return first < count ? combining : NULL;
}
