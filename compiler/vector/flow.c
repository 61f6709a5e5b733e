/* flow.c: the control flow of vector code.
 *
 * Most gangs take most branches whole, and code without a mask is several times as fast. So a node
 * has a copy for when all lanes are active. No lane is then waiting anywhere else, and a branch on
 * which they agree is a plain jump to the next such copy.
 *
 * Where they part, the masked copies take over. There, taking an edge hands lanes, and the values
 * of phis, to the node at its end. The gang then jumps where schedule.c says, which need not be
 * that node, and goes back to the fast copies once all lanes have met again.
 *
 * A loop can only lose lanes, so it has one form that starts every iteration whole, with masked
 * copies of its own, and one that never does. Each has a single way in, as LLVM's passes like.
 * Copies are written only as something jumps to them. */
#include "widen.h"

/* A node, with all lanes or with a mask. `level` counts its loops whose iteration began whole. */
struct copy {
    const struct node *node;
    unsigned level;
    bool whole;
    bool resumes; /* it is the entry of its region */

    struct region *region;
    LLVMBasicBlockRef block;
    struct copy *sibling, *next;
};

struct flow {
    struct widener *w;
    const struct step *steps;
    LLVMValueRef
        *arrivals; /* by node: a slot for its mask if it owns one; else a flag, if needed */
    struct copy *copies, **end;
};

static const struct node *owner_of(const struct flow *flow, const struct node *node)
{
    return flow->steps[node->number].mask_owner;
}

static bool is_end(const struct flow *flow, const struct node *node)
{
    return node->number + 1 == flow->w->shapes->cfg->count;
}

/* ---- Copies ---------------------------------------------------------------------------------- */

static LLVMBasicBlockRef add_copy(struct flow *flow, struct copy copy)
{
    struct widener *w = flow->w;
    struct region *current = w->region;
    w->region = copy.region;
    copy.block = new_block(w);
    w->region = current;

    *flow->end = allocate(1, sizeof copy);
    **flow->end = copy;
    if (!copy.resumes)
        map_put(&copy.region->copies, copy.node, *flow->end);
    flow->end = &(*flow->end)->next;
    return copy.block;
}

static LLVMBasicBlockRef copy_of(struct flow *flow, const struct node *node, unsigned level,
                                 bool whole)
{
    struct region *region = flow->w->region;
    struct copy *first = map_get(&region->copies, node);
    for (const struct copy *copy = first; copy; copy = copy->sibling)
        if (copy->level == level && copy->whole == whole)
            return copy->block;
    return add_copy(flow, (struct copy){node, level, whole, .region = region, .sibling = first});
}

/* True if the node's mask is provably that of a node where every lane was active. */
static bool is_always_whole(const struct flow *flow, const struct node *node, unsigned level)
{
    const struct node *owner = owner_of(flow, node);
    if (owner->number == 0 && has_whole_gangs(flow->w->shapes->variant))
        return true;
    for (const struct loop *loop = node->loop; loop; loop = loop->parent)
        if (depth_of(loop) <= level && owner == owner_of(flow, loop->header))
            return true;
    return false;
}

/* The masked copy of a node. A header reached from masked code starts its iteration masked. */
static LLVMBasicBlockRef masked(struct flow *flow, const struct node *node, unsigned level)
{
    return copy_of(flow, node, least(level, depth_of(node->loop) - is_header(node)), false);
}

static LLVMBasicBlockRef whole(struct flow *flow, const struct node *node)
{
    return copy_of(flow, node, depth_of(node->loop), true);
}

/* ---- Stops ----------------------------------------------------------------------------------- */

static void add_halt(struct widener *w, struct region *to)
{
    struct halt *halt = allocate(1, sizeof *halt);
    *halt = (struct halt){LLVMGetInsertBlock(builder), w->region, to, all_active(w),
                          .next = w->region->halts};
    w->region->halts = halt;
    if (to) {
        halt->next_in = to->ways_in[halt->whole];
        to->ways_in[halt->whole] = halt;
    }
}

const struct halt *halts_into(const struct widener *w, LLVMBasicBlockRef block)
{
    const struct region *region = map_get(&w->region_by_block, block);
    for (int whole = 0; region && whole < 2; whole++)
        if (region->entries[whole] == block)
            return region->ways_in[whole];
    return NULL;
}

void halt_at(struct widener *w, const struct node *node, LLVMValueRef barrier)
{
    struct region *last = w->regions, *region = last->next;
    for (; region && (region->node != node || region->barrier != barrier); region = region->next)
        last = region;
    if (!region) {
        last->next = region = allocate(1, sizeof *region);
        *region = (struct region){.number = last->number + 1, .node = node, .barrier = barrier};
    }
    add_halt(w, region);
}

static void add_entry(struct flow *flow, struct region *region, bool is_whole)
{
    if (!region->entries[is_whole])
        region->entries[is_whole] =
            add_copy(flow, (struct copy){region->node, is_whole ? depth_of(region->node->loop) : 0,
                                         is_whole, .resumes = true, .region = region});
}

/* Gangs share the windows that they only read, so they pause when they are done with those. */
static LLVMValueRef is_time_to_pause(struct widener *w, const struct loop *loop)
{
    LLVMValueRef new_strip = starts_strip(loop);
    if (new_strip) /* it compares two of the header's phis */
        return repeat_once(w, new_strip);
    LLVMValueRef fuel = BUILD(Sub, load_slot(w->walk.fuel), i32(1));
    LLVMBuildStore(builder, fuel, w->walk.fuel);
    return BUILD(IsNull, fuel);
}

/* The gang is at a latch, and has handed its lanes to the header. */
static void pause_now_and_then(struct widener *w, const struct node *header)
{
    if (w->plan->on_fibers) {
        call_named(builder, "gpushim__yield", VOID, NULL, 0);
        return;
    }
    struct fork fork = fork_on(w, is_time_to_pause(w, header->loop), EVEN);
    halt_at(w, header, NULL);
    LLVMPositionBuilderAtEnd(builder, fork.second);
}

/* ---- Edges ----------------------------------------------------------------------------------- */

/* Active lanes that go another way are written too, which saves making a mask for each edge: if
 * they come later, they bring values of their own. */
static LLVMValueRef value_after(struct widener *w, LLVMValueRef phi, LLVMValueRef incoming,
                                bool is_join)
{
    LLVMValueRef others = is_join && !all_active(w) ? load_slot(slot_of(w, phi)) : NULL;
    if (is_kept_as_mask(w, phi)) {
        LLVMValueRef lanes = BUILD(And, w->mask, BUILD(Freeze, lanes_where(w, incoming)));
        return others ? BUILD(Or, lanes, BUILD(And, others, other_lanes(w, w->mask))) : lanes;
    }
    LLVMValueRef value =
        is_kept_as_vector(w, phi) ? vector_of(w, incoming) : scalar_of(w, incoming);
    return others ? blend(w, w->mask, value, others) : value;
}

/* All are read before any is written, since a header's phis may use each other. */
static void pass_phis(struct widener *w, const struct node *from, const struct node *to)
{
    struct map values = {0};
    EACH_INSTRUCTION (phi, to->block) {
        if (!LLVMIsAPHINode(phi))
            break;
        map_put(&values, phi,
                value_after(w, phi, incoming_from(phi, from->phi_key),
                            w->shapes->nodes[to->number].join));
    }
    EACH_INSTRUCTION (phi, to->block) {
        if (!LLVMIsAPHINode(phi))
            break;
        LLVMBuildStore(builder, map_get(&values, phi), slot_of(w, phi));
    }
}

/* For a node that borrows its mask, it is enough to note that it is to run. */
static void note_arrival(const struct flow *flow, const struct node *node)
{
    if (owner_of(flow, node) != node && flow->arrivals[node->number])
        LLVMBuildStore(builder, i32(1), flow->arrivals[node->number]);
}

static void hand_over(const struct flow *flow, const struct node *to, LLVMValueRef lanes)
{
    note_arrival(flow, to);
    if (owner_of(flow, to) != to)
        return;
    LLVMValueRef slot = flow->arrivals[to->number];
    LLVMBuildStore(builder, is_header(to) ? lanes : BUILD(Or, load_slot(slot), lanes), slot);
}

/* All the active lanes take the way out numbered `way`. */
static void take_edge(struct flow *flow, const struct copy *copy, unsigned way)
{
    struct widener *w = flow->w;
    const struct node *node = copy->node, *to = node->successors[way];
    pass_phis(w, node, to);

    /* Without spare copies, a loop that may lose lanes is masked from the start. */
    bool stays_whole =
        copy->whole && (w->plan->spare_copies || !is_header(to) || owner_of(flow, to) != to);
    if (!stays_whole)
        hand_over(flow, to, w->mask);
    if (!node->block && map_get(&w->plan->pauses, node->loop))
        pause_now_and_then(w, to);
    LLVMValueRef branch = LLVMBuildBr(
        builder, stays_whole ? whole(flow, to)
                             : masked(flow, flow->steps[node->number].next[way], copy->level));
    if (!node->block && map_get(&w->plan->rolled_loops, node->loop))
        unroll_by(branch, 1);
}

static void leave_together(struct flow *flow, const struct copy *copy)
{
    struct widener *w = flow->w;
    if (copy->node->condition) {
        struct fork fork = fork_on(w, scalar_of(w, copy->node->condition), EVEN);
        take_edge(flow, copy, 0);
        continue_in(fork.second);
    }
    take_edge(flow, copy, copy->node->condition ? 1 : 0);
}

/* The way that stays in the loop, or in the kernel, is tried first. */
static void leave_if_agreed(struct flow *flow, const struct copy *copy)
{
    struct widener *w = flow->w;
    const struct node *node = copy->node;
    bool leaves_first = is_end(flow, node->successors[0]) ||
                        (node->loop && !in_loop(node->successors[0], node->loop));
    for (unsigned attempt = 0; attempt < 2; attempt++) {
        unsigned way = attempt ^ leaves_first;
        LLVMValueRef agree = lanes_agree(w, node->condition, way == 0);
        if (LLVMIsAConstant(agree) && LLVMIsNull(agree))
            continue;
        struct fork fork =
            fork_on(w, agree, attempt == 1 && is_bounds_check(w, node->condition) ? LIKELY : EVEN);
        take_edge(flow, copy, way);
        continue_in(fork.second);
    }
}

static void leave_divergently(struct flow *flow, const struct copy *copy)
{
    struct widener *w = flow->w;
    const struct node *node = copy->node;
    if (copy->whole && w->plan->spare_copies)
        leave_if_agreed(flow, copy);

    LLVMValueRef taken = lanes_where(w, node->condition);
    for (unsigned way = 0; way < 2; way++) {
        pass_phis(w, node, node->successors[way]);
        hand_over(flow, node->successors[way], way == 0 ? taken : BUILD(Xor, w->mask, taken));
    }
    note_arrival(flow, node->post_dominator);
    LLVMBuildBr(builder, masked(flow, flow->steps[node->number].next[0], copy->level));
}

/* ---- Nodes ----------------------------------------------------------------------------------- */

static bool may_gain_lanes(const struct node *node)
{
    return !is_header(node) && (node->predecessors.count > 1 ||
                                (node->dominator && node->dominator->loop != node->loop));
}

/* The start of a masked copy, which leaves at once if it has no lanes, or all. Returns whether it
 * may not have left. */
static bool check_lanes(struct flow *flow, const struct copy *copy)
{
    struct widener *w = flow->w;
    const struct node *node = copy->node, *if_empty = flow->steps[node->number].if_empty;
    if (if_empty) {
        LLVMBasicBlockRef some = new_block(w);
        LLVMValueRef arrivals = load_slot(flow->arrivals[node->number]);
        branch_on(BUILD(IsNull, arrivals), EVEN, masked(flow, if_empty, copy->level), some);
        continue_in(some);
    }
    if (is_always_whole(flow, node, copy->level)) {
        LLVMBuildBr(builder, whole(flow, node));
        return false;
    }
    if (w->plan->spare_copies && copy->level == depth_of(node->loop) && may_gain_lanes(node)) {
        LLVMBasicBlockRef partial = new_block(w);
        LLVMValueRef mask = load_slot(flow->arrivals[owner_of(flow, node)->number]);
        branch_on(BUILD(ICmp, LLVMIntEQ, mask, all_lanes(w)), EVEN, whole(flow, node), partial);
        continue_in(partial);
    }
    return true;
}

static void emit_node(struct flow *flow, const struct copy *copy, LLVMValueRef instruction)
{
    struct widener *w = flow->w;
    const struct node *node = copy->node;
    w->mask = copy->whole ? all_lanes(w) : load_slot(flow->arrivals[owner_of(flow, node)->number]);
    for (; instruction; instruction = LLVMGetNextInstruction(instruction)) {
        set_line(w, instruction);
        if (LLVMIsAPHINode(instruction) || LLVMIsATerminatorInst(instruction) ||
            emit_instruction(w, instruction))
            continue;
        return;
    }
    if (w->shapes->nodes[node->number].divergent)
        leave_divergently(flow, copy);
    else
        leave_together(flow, copy);
}

static void emit_entry(struct flow *flow, const struct copy *copy)
{
    struct widener *w = flow->w;
    const struct region *region = copy->region;
    continue_in(new_block(w)); /* the entry itself is for slots.c to fill */
    if (region->barrier) {
        leave_barrier(w, region->barrier);
        emit_node(flow, copy, LLVMGetNextInstruction(region->barrier));
        return;
    }

    if (region->number == 0) {
        start_afresh(w, NULL);
        if (!copy->whole)
            LLVMBuildStore(builder, gang_lanes(w), flow->arrivals[0]);
    }
    LLVMBuildBr(builder, copy->whole ? whole(flow, copy->node) : masked(flow, copy->node, 0));
}

static void emit_copy(struct flow *flow, const struct copy *copy)
{
    struct widener *w = flow->w;
    const struct node *node = copy->node;
    w->region = copy->region;
    LLVMPositionBuilderAtEnd(builder, copy->block);
    if (copy->resumes) {
        emit_entry(flow, copy);
    } else if (is_end(flow, node)) {
        add_halt(w, NULL);
    } else if (copy->whole || check_lanes(flow, copy)) {
        if (is_header(node))
            start_afresh(w, node->loop);
        if (copy->whole && owner_of(flow, node) == node)
            LLVMBuildStore(builder, all_lanes(w), flow->arrivals[node->number]);
        emit_node(flow, copy, node->block ? LLVMGetFirstInstruction(node->block) : NULL);
    }
}

void emit_regions(struct widener *w)
{
    const struct cfg *cfg = w->shapes->cfg;
    struct flow flow = {w, schedule(w->shapes), allocate(cfg->count, sizeof(LLVMValueRef)), NULL,
                        &flow.copies};
    for (unsigned n = 0; n + 1 < cfg->count; n++) {
        const struct node *node = cfg->nodes[n];
        bool owns = owner_of(&flow, node) == node;
        if (owns || flow.steps[n].if_empty)
            flow.arrivals[n] =
                new_slot(w, (struct slot){
                                .initial = i32(0),
                                .loop = is_header(node) ? node->loop->parent : node->loop,
                                .node = node,
                            });
    }

    w->regions = allocate(1, sizeof *w->regions);
    w->regions->node = cfg->nodes[0];
    if (w->plan->spare_copies || has_whole_gangs(w->shapes->variant))
        add_entry(&flow, w->regions, true);
    if (!has_whole_gangs(w->shapes->variant))
        add_entry(&flow, w->regions, false);

    for (const struct copy *copy = flow.copies; copy; copy = copy->next) {
        const struct halt *known = copy->region->halts;
        emit_copy(&flow, copy);
        for (const struct halt *halt = copy->region->halts; halt != known; halt = halt->next)
            if (halt->to)
                add_entry(&flow, halt->to, halt->whole);
    }
    w->region = NULL;
}
