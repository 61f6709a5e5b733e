/* widen.c: write the function that runs a gang of threads as vector code.
 * Needs: shapes, for a kernel that has passed every check. Gives: a new
 * function. Leaves the old one as it was.
 *
 * This file has the control flow. Taking an edge hands lanes, and the values of phis, to the node
 * at its end. The gang then jumps where schedule.c says, which need not be that node. */
#include "widen.h"

struct flow {
    struct widener *w;
    const struct step *steps;

    /* By node number. */
    LLVMBasicBlockRef *blocks;
    LLVMValueRef *arrivals; /* a slot: the mask, for a node that owns one; else a flag, if needed */
};

static bool owns_mask(const struct flow *flow, const struct node *node)
{
    return flow->steps[node->number].mask_owner == node;
}

static LLVMValueRef mask_of(const struct flow *flow, const struct node *node)
{
    unsigned owner = flow->steps[node->number].mask_owner->number;
    return owner == 0 ? flow->w->gang : load_slot(flow->w, flow->arrivals[owner]);
}

/* ---- A node's instructions ------------------------------------------------------------------- */

static void emit_instruction(struct widener *w, LLVMValueRef instruction)
{
    enum builtin builtin = builtin_of(instruction);
    switch (builtin) {
    case THREAD_IDX:
    case BLOCK_IDX:
    case BLOCK_DIM:
    case GRID_DIM:
        define(w, instruction, w->indices[builtin][axis_of(instruction)]);
        break;
    case DYNAMIC_BYTES:
        define(w, instruction, w->dynamic_bytes);
        break;
    case ACTIVE_MASK:
        define(w, instruction, w->mask);
        break;
    case OVERRUN:
        emit_overrun(w, instruction);
        break;
    case BARRIER:
        emit_barrier(w, instruction);
        break;
    case WARP_OP:
        emit_warp_op(w, instruction);
        break;
    case ATOMIC:
        emit_atomic(w, instruction);
        break;
    case FENCE:
        emit_fence(w, instruction);
        break;
    case TRAP:
    case ASSERTION:
        emit_trap(w, instruction);
        break;
    case HINT:
    case GPU_ONLY: /* survey.c has refused these */
        break;
    case NOT_BUILTIN:
        if (LLVMIsACallInst(instruction))
            emit_call(w, instruction);
        else if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
            emit_access(w, instruction);
        else if (!LLVMIsAAllocaInst(instruction)) /* those are made once, not in each copy */
            emit_arithmetic(w, instruction);
        break;
    }
}

static void emit_instructions(struct widener *w, const struct node *node)
{
    EACH_INSTRUCTION (instruction, node->block) {
        set_line(w, instruction);
        if (!LLVMIsAPHINode(instruction) && !LLVMIsATerminatorInst(instruction))
            emit_instruction(w, instruction);
    }
}

static bool has_regular_access(const struct widener *w, const struct node *node)
{
    EACH_INSTRUCTION (instruction, node->block) {
        if (!LLVMIsALoadInst(instruction) && !LLVMIsAStoreInst(instruction))
            continue;
        enum form form = form_of(w, accessed_address(instruction));
        if (form == AFFINE || form == STRIDED)
            return true;
    }
    return false;
}

/* ---- Edges ----------------------------------------------------------------------------------- */

/* All are read before any is written, since a header's phis may use each other. */
static void pass_phis(struct widener *w, const struct node *from, const struct node *to,
                      LLVMValueRef lanes)
{
    struct map values = {0};
    EACH_INSTRUCTION (phi, to->block) {
        if (!LLVMIsAPHINode(phi))
            break;
        LLVMValueRef incoming = incoming_from(phi, from->phi_key);
        LLVMValueRef value =
            form_of(w, phi) == VARYING ? vector_of(w, incoming) : scalar_of(w, incoming);
        if (w->shapes->nodes[to->number].join)
            value = blend(w, lanes, value, load_slot(w, slot_of(w, phi)));
        map_put(&values, phi, value);
    }
    EACH_INSTRUCTION (phi, to->block) {
        if (!LLVMIsAPHINode(phi))
            break;
        define(w, phi, map_get(&values, phi));
    }
}

/* For a node that borrows its mask, it is enough to note that it is to run. */
static void note_arrival(const struct flow *flow, const struct node *node)
{
    if (!owns_mask(flow, node) && flow->arrivals[node->number])
        LLVMBuildStore(flow->w->builder, int32(1), flow->arrivals[node->number]);
}

static void take_edge(const struct flow *flow, const struct node *from, const struct node *to,
                      LLVMValueRef lanes)
{
    struct widener *w = flow->w;
    pass_phis(w, from, to, lanes);
    note_arrival(flow, to);
    if (!owns_mask(flow, to))
        return;
    LLVMValueRef slot = flow->arrivals[to->number];
    LLVMBuildStore(w->builder,
                   is_header(to) ? lanes : LLVMBuildOr(w->builder, load_slot(w, slot), lanes, ""),
                   slot);
}

static void jump(const struct flow *flow, const struct node *node)
{
    LLVMBuildBr(flow->w->builder, flow->blocks[node->number]);
}

static void leave_divergently(const struct flow *flow, const struct node *node)
{
    struct widener *w = flow->w;
    LLVMValueRef taken = lanes_where(w, node->condition);
    take_edge(flow, node, node->successors[0], taken);
    take_edge(flow, node, node->successors[1], LLVMBuildXor(w->builder, w->mask, taken, ""));
    note_arrival(flow, node->post_dominator);
    jump(flow, flow->steps[node->number].next[0]);
}

static void leave_together(const struct flow *flow, const struct node *node)
{
    struct widener *w = flow->w;
    LLVMBasicBlockRef ways[] = {new_block(w), node->condition ? new_block(w) : NULL};
    if (node->condition)
        LLVMBuildCondBr(w->builder, scalar_of(w, node->condition), ways[0], ways[1]);
    for (unsigned s = 0; s < (node->condition ? 2 : 1); s++) {
        continue_in(w, ways[s]);
        take_edge(flow, node, node->successors[s], w->mask);
        jump(flow, flow->steps[node->number].next[s]);
    }
}

static void emit_copy(const struct flow *flow, const struct node *node, LLVMValueRef mask)
{
    flow->w->mask = mask;
    emit_instructions(flow->w, node);
    if (flow->w->shapes->nodes[node->number].divergent)
        leave_divergently(flow, node);
    else
        leave_together(flow, node);
}

static void emit_node(const struct flow *flow, const struct node *node)
{
    struct widener *w = flow->w;
    const struct step *step = &flow->steps[node->number];
    continue_in(w, flow->blocks[node->number]);
    if (is_header(node))
        continue_in(w, new_block(w));
    if (step->if_empty) {
        LLVMValueRef arrivals = load_slot(w, flow->arrivals[node->number]);
        LLVMBasicBlockRef body = new_block(w);
        LLVMBuildCondBr(w->builder, LLVMBuildIsNotNull(w->builder, arrivals, ""), body,
                        flow->blocks[step->if_empty->number]);
        continue_in(w, body);
    }

    /* Most gangs take most branches whole, and plain accesses are several times as fast as masked
     * ones, so a node that has any gets a second copy for when all lanes are active. */
    LLVMValueRef mask = mask_of(flow, node);
    if (mask != all_lanes(w) && has_regular_access(w, node)) {
        struct fork fork =
            fork_on(w, LLVMBuildICmp(w->builder, LLVMIntEQ, mask, all_lanes(w), ""), EVEN);
        emit_copy(flow, node, all_lanes(w));
        fork_join(w, &fork);
    }
    emit_copy(flow, node, mask);
}

void widen(const struct kernel *kernel, const struct shapes *shapes, const struct target *target,
           const char *symbol)
{
    const struct cfg *cfg = shapes->cfg;
    LLVMBasicBlockRef *blocks = allocate(cfg->count, sizeof(LLVMBasicBlockRef));
    struct widener w = {
        .kernel = kernel,
        .shapes = shapes,
        .target = target,
        .lanes = shapes->variant.lanes,
        .builder = LLVMCreateBuilder(),
        .iteration_starts = blocks,
    };
    begin_entry(&w, symbol);
    begin_waits(&w);
    EACH_INSTRUCTION (instruction, cfg->nodes[0]->block)
        if (LLVMIsAAllocaInst(instruction))
            emit_alloca(&w, instruction);

    struct flow flow = {&w, schedule(shapes), blocks, allocate(cfg->count, sizeof(LLVMValueRef))};
    for (unsigned n = 0; n < cfg->count; n++)
        blocks[n] = new_block(&w);
    for (unsigned n = 1; n + 1 < cfg->count; n++) {
        const struct node *node = cfg->nodes[n];
        if (owns_mask(&flow, node) || flow.steps[n].if_empty)
            flow.arrivals[n] =
                new_slot(&w, is_header(node) ? node->loop->parent : node->loop, int32(0));
    }

    for (unsigned n = 0; n + 1 < cfg->count; n++)
        emit_node(&flow, cfg->nodes[n]);
    continue_in(&w, blocks[cfg->count - 1]);
    end_entry(&w);
    LLVMDisposeBuilder(w.builder);
}
