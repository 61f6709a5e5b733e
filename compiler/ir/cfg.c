/* cfg.c: loops, an order, dominators and post-dominators. Alters no IR.
 * Dominators are after Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm" (2001); one
 * sweep is enough, because the graph is reducible. */
#include "cfg.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

void add_node(struct node_list *list, struct node *node)
{
    if ((list->count & (list->count - 1)) == 0) { /* full at each power of two */
        struct node **larger = allocate(2 * list->count + 1, sizeof(struct node *));
        if (list->count > 0)
            memcpy(larger, list->nodes, list->count * sizeof(struct node *));
        list->nodes = larger;
    }
    list->nodes[list->count++] = node;
}

bool has_node(const struct node_list *list, const struct node *node)
{
    for (unsigned i = 0; i < list->count; i++)
        if (list->nodes[i] == node)
            return true;
    return false;
}

bool dominates(const struct node *a, const struct node *b)
{
    while (b && b != a)
        b = b->dominator;
    return b == a;
}

bool is_block_in_loop(const struct cfg *cfg, const struct loop *loop, LLVMBasicBlockRef block)
{
    const struct node *node = map_get(&cfg->by_block, block);
    return node && may_repeat_in(node, loop);
}

bool is_in_loop(const struct cfg *cfg, const struct loop *loop, LLVMValueRef value)
{
    return LLVMIsAInstruction(value) &&
           is_block_in_loop(cfg, loop, LLVMGetInstructionParent(value));
}

LLVMValueRef next_value(const struct cfg *cfg, const struct loop *loop, LLVMValueRef value)
{
    return LLVMIsAPHINode(value) && node_of(cfg, value) == loop->header
               ? incoming_from(value, loop->latch->phi_key)
               : NULL;
}

struct node_list reachable_from(const struct cfg *cfg, struct node *from)
{
    struct node_list found = {0};
    struct map seen = {0};
    map_put(&seen, cfg->nodes[cfg->count - 1], from);
    map_put(&seen, from, from);
    add_node(&found, from);
    for (unsigned i = 0; i < found.count; i++) {
        for (unsigned s = 0; s < found.nodes[i]->successor_count; s++) {
            struct node *next = found.nodes[i]->successors[s];
            if (!map_get(&seen, next)) {
                map_put(&seen, next, next);
                add_node(&found, next);
            }
        }
    }
    return found;
}

/* ---- Nodes and edges ------------------------------------------------------------------------- */

struct search {
    struct cfg *cfg;
    struct node *end;
    struct node_list finished; /* in post-order */
    struct map open;           /* the nodes on the path to the one in hand */
};

static void add_edge(struct node *from, struct node *to)
{
    from->successors[from->successor_count++] = to;
    add_node(&to->predecessors, from);
}

static unsigned waits_in(LLVMBasicBlockRef block)
{
    unsigned flags = 0;
    EACH_INSTRUCTION (instruction, block)
        flags |= ops[op_of(instruction)].flags;
    return flags & (WAITS_FOR_BLOCK | WAITS_FOR_WARP | ORDERS);
}

static bool only_returns(LLVMBasicBlockRef block)
{
    EACH_INSTRUCTION (instruction, block)
        if (!LLVMIsAReturnInst(instruction) && !is_hint(instruction))
            return false;
    return true;
}

static struct node *visit(struct search *search, LLVMBasicBlockRef block);

/* The node that an edge from `from` to `block` leads to. A back edge gets a latch of its own. */
static struct node *follow(struct search *search, struct node *from, LLVMBasicBlockRef block)
{
    if (only_returns(block))
        return search->end;
    struct node *node = map_get(&search->cfg->by_block, block);
    if (!node || !map_get(&search->open, node))
        return node ? node : visit(search, block);

    if (node->loop)
        die("a loop has two back edges: %s", name_of(LLVMGetBasicBlockParent(block)));
    struct node *latch = allocate(1, sizeof *latch);
    latch->phi_key = from->block;
    latch->loop = node->loop = allocate(1, sizeof *node->loop);
    *node->loop = (struct loop){.header = node, .latch = latch};
    add_edge(latch, node);
    add_node(&search->finished, latch);
    return latch;
}

static struct node *visit(struct search *search, LLVMBasicBlockRef block)
{
    struct node *node = allocate(1, sizeof *node);
    node->block = node->phi_key = block;
    node->waits = waits_in(block);
    map_put(&search->cfg->by_block, block, node);
    map_put(&search->open, node, node);

    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    unsigned count = LLVMGetNumSuccessors(terminator);
    if (count == 2 && LLVMGetSuccessor(terminator, 0) != LLVMGetSuccessor(terminator, 1)) {
        struct node *second = follow(search, node, LLVMGetSuccessor(terminator, 1));
        add_edge(node, follow(search, node, LLVMGetSuccessor(terminator, 0)));
        add_edge(node, second);
        node->condition = LLVMGetCondition(terminator);
    } else {
        add_edge(node, count ? follow(search, node, LLVMGetSuccessor(terminator, 0)) : search->end);
    }

    map_put(&search->open, node, NULL);
    add_node(&search->finished, node);
    return node;
}

static bool is_latch(const struct node *node)
{
    return node->loop && node->loop->latch == node;
}

/* ---- Analyses over the nodes in reverse post-order ------------------------------------------- */

static void find_dominators(const struct cfg *cfg)
{
    for (unsigned n = 1; n < cfg->count; n++) {
        struct node *node = cfg->nodes[n];
        for (unsigned i = 0; i < node->predecessors.count; i++) {
            struct node *a = node->predecessors.nodes[i],
                        *b = node->dominator ? node->dominator : a;
            if (is_latch(a))
                continue;
            while (a != b) {
                if (a->number > b->number)
                    a = a->dominator;
                else
                    b = b->dominator;
            }
            node->dominator = a;
        }
    }
}

static void find_waits_ahead(const struct cfg *cfg)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (unsigned n = cfg->count; n-- > 0;) {
            struct node *node = cfg->nodes[n];
            unsigned ahead = node->waits;
            for (unsigned s = 0; s < node->successor_count; s++)
                ahead |= node->successors[s]->waits_ahead;
            changed |= ahead != node->waits_ahead;
            node->waits_ahead = ahead;
        }
    }
}

/* Make `node` part of `loop`, directly or by way of the loops that it is in already. Returns the
 * node that stands for it in `loop`, or NULL if it was in it before. */
static struct node *enrol(struct node *node, struct loop *loop)
{
    if (!node->loop) {
        node->loop = loop;
        return node;
    }
    struct loop *top = node->loop;
    while (top != loop && top->parent)
        top = top->parent;
    if (top == loop)
        return NULL;
    top->parent = loop;
    return top->header;
}

static void enrol_predecessors(struct node *node, struct loop *loop)
{
    for (unsigned i = 0; i < node->predecessors.count; i++) {
        struct node *added = enrol(node->predecessors.nodes[i], loop);
        if (added)
            enrol_predecessors(added, loop);
    }
}

static bool loop_holds(const struct loop *loop, const struct node *node)
{
    const struct loop *inner = node->loop;
    while (inner != loop && inner)
        inner = inner->parent;
    return inner == loop;
}

unsigned waits_in_loop(const struct cfg *cfg, const struct loop *loop)
{
    unsigned waits = 0;
    for (unsigned n = 0; n < cfg->count; n++)
        if (cfg->nodes[n]->waits && loop_holds(loop, cfg->nodes[n]))
            waits |= cfg->nodes[n]->waits;
    return waits;
}

/* A barrier waits for lanes that are on their way to returning, so they must not be left waiting
 * until its loop is over. A way out that is theirs alone (see vector/tails.c) counts as part of the
 * loop.
 */
static void adopt_tail(const struct cfg *cfg, struct node *first)
{
    if (!first->block || first->waits_ahead || first->loop || first->predecessors.count != 1)
        return;
    struct loop *loop = first->predecessors.nodes[0]->loop;
    while (loop && !(waits_in_loop(cfg, loop) & ORDERS))
        loop = loop->parent;
    if (!loop)
        return;

    struct node_list tail = reachable_from(cfg, first);
    for (unsigned i = 0; i < tail.count; i++)
        if (!dominates(first, tail.nodes[i]))
            return;
    for (unsigned i = 0; i < tail.count; i++) {
        tail.nodes[i]->tail_of = loop;
        enrol(tail.nodes[i], loop);
    }
}

static void find_loops(const struct cfg *cfg)
{
    for (unsigned n = cfg->count; n-- > 0;) { /* inner ones first */
        struct node *node = cfg->nodes[n];
        if (!is_header(node))
            continue;
        if (node->predecessors.count != 2 || !dominates(node, node->loop->latch) ||
            node->dominator->successor_count != 1)
            die("a loop has no single way in: %s", name_of(LLVMGetBasicBlockParent(node->block)));
        enrol_predecessors(node->loop->latch, node->loop);
    }
    for (unsigned n = 0; n < cfg->count; n++)
        adopt_tail(cfg, cfg->nodes[n]);
}

/* ---- The final order ------------------------------------------------------------------------- */

/* Of the nodes that could come next, the least goes first. Lanes that will return without waiting
 * must do so before any others wait for them, and those that meet in a warp before a barrier. */
static unsigned urgency(const struct node *node)
{
    if (is_header(node))
        return 0;
    if (!node->block)
        return 4;
    return node->waits_ahead & WAITS_FOR_BLOCK ? 3 : node->waits_ahead ? 2 : 1;
}

static bool goes_before(const struct node *a, const struct node *b)
{
    return urgency(a) != urgency(b) ? urgency(a) < urgency(b) : a->number < b->number;
}

static void put_in_order(struct cfg *cfg)
{
    struct node **order = allocate(cfg->count, sizeof(struct node *));
    int *unplaced = allocate(cfg->count, sizeof *unplaced); /* predecessors */
    for (unsigned n = 0; n < cfg->count; n++)
        unplaced[n] = (int)cfg->nodes[n]->predecessors.count - is_header(cfg->nodes[n]);

    struct node_list ready = {0};
    add_node(&ready, cfg->nodes[0]);
    const struct loop *open = NULL;
    for (unsigned placed = 0; placed + 1 < cfg->count; placed++) {
        struct node **best = NULL;
        for (struct node **each = ready.nodes; each < ready.nodes + ready.count; each++)
            if ((is_header(*each) ? (*each)->loop->parent : (*each)->loop) == open &&
                (!best || goes_before(*each, *best)))
                best = each;
        if (!best)
            die("cannot order the blocks: none is ready");
        struct node *node = order[placed] = *best;
        *best = ready.nodes[--ready.count];
        for (unsigned s = 0; s < node->successor_count; s++)
            if (--unplaced[node->successors[s]->number] == 0 &&
                node->successors[s]->number + 1 < cfg->count)
                add_node(&ready, node->successors[s]);
        open = is_latch(node) ? node->loop->parent : node->loop;
    }

    order[cfg->count - 1] = cfg->nodes[cfg->count - 1];
    cfg->nodes = order;
    for (unsigned n = 0; n < cfg->count; n++)
        order[n]->number = n;
}

static void find_onward_edges(const struct cfg *cfg)
{
    for (unsigned n = 0; n < cfg->count; n++) {
        struct node *node = cfg->nodes[n];
        for (unsigned s = 0; s < node->successor_count && !is_latch(node); s++) {
            struct node *to = node->successors[s];
            add_node(&node->onward, to);
            for (struct loop *loop = node->loop; loop && !in_loop(to, loop); loop = loop->parent)
                if (!has_node(&loop->latch->onward, to))
                    add_node(&loop->latch->onward, to);
        }
        if (is_latch(node) && node->onward.count == 0)
            add_node(&node->onward, cfg->nodes[cfg->count - 1]);
    }
}

static void find_post_dominators(const struct cfg *cfg)
{
    for (unsigned n = cfg->count - 1; n-- > 0;) {
        struct node *node = cfg->nodes[n], *a = node->onward.nodes[0];
        for (unsigned i = 1; i < node->onward.count; i++) {
            for (struct node *b = node->onward.nodes[i]; a != b;) {
                if (a->number < b->number)
                    a = a->post_dominator;
                else
                    b = b->post_dominator;
            }
        }
        node->post_dominator = a;
    }
}

struct cfg *build_cfg(LLVMValueRef function)
{
    struct cfg *cfg = allocate(1, sizeof *cfg);
    struct search search = {.cfg = cfg, .end = allocate(1, sizeof *search.end)};
    add_node(&search.finished, search.end);
    visit(&search, LLVMGetEntryBasicBlock(function));

    cfg->count = search.finished.count;
    cfg->nodes = allocate(cfg->count, sizeof(struct node *));
    for (unsigned n = 0; n < cfg->count; n++) {
        cfg->nodes[n] = search.finished.nodes[cfg->count - 1 - n];
        cfg->nodes[n]->number = n;
    }

    find_dominators(cfg);
    find_waits_ahead(cfg);
    find_loops(cfg);
    put_in_order(cfg);
    find_onward_edges(cfg);
    find_post_dominators(cfg);
    return cfg;
}

void unroll_by(LLVMValueRef branch, unsigned count)
{
    static const char name[] = "llvm.loop.unroll.count";
    LLVMContextRef context = LLVMGetGlobalContext();
    LLVMMetadataRef hint[] = {LLVMMDStringInContext2(context, name, strlen(name)),
                              LLVMValueAsMetadata(LLVMConstInt(I32, count, false))};
    LLVMMetadataRef itself = LLVMTemporaryMDNode(context, NULL, 0);
    LLVMMetadataRef parts[] = {itself, LLVMMDNodeInContext2(context, hint, 2)};
    LLVMMetadataRef loop = LLVMMDNodeInContext2(context, parts, 2);
    LLVMMetadataReplaceAllUsesWith(itself, loop);
    LLVMSetMetadata(branch, metadata_kind("llvm.loop"), LLVMMetadataAsValue(context, loop));
}
