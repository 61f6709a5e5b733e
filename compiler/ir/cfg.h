/* A function's control flow and loops, in the order in which a warp runs them.
 *
 * Lanes that have parted wait at different nodes, and a warp always runs the lowest-numbered node
 * at which any lane waits. Nodes are numbered so that this brings lanes together again as early as
 * it can be done: every edge but a loop's back edge goes up, and a loop's nodes are consecutive. */
#ifndef GPUSHIM_IR_CFG_H
#define GPUSHIM_IR_CFG_H

#include "ops.h"

struct node_list {
    struct node **nodes;
    unsigned count;
};

struct loop {
    struct node *header; /* its first node, which directly follows its preheader */
    struct node *latch;  /* its last node: an empty one that stands for the back edge */
    struct loop *parent;
};

/* The flags of operations that bear on the order of nodes. */
enum { WAITS_FOR_BLOCK = BLOCK_BARRIER, WAITS_FOR_WARP = FOR_WARP | IN_LOCKSTEP };

struct node {
    unsigned number;
    LLVMBasicBlockRef block;   /* NULL for a latch, and for the end */
    LLVMBasicBlockRef phi_key; /* the block that its successors' phis know it as */
    LLVMValueRef condition;    /* if there are two successors, it picks the first */
    struct node *successors[2];
    unsigned successor_count;
    struct node_list predecessors;
    struct loop *loop; /* the innermost */

    /* The successors, except that a latch leads to all of its loop's exits instead: that is where
     * lanes that go round again come out. These edges have no cycle. */
    struct node_list onward;

    struct node *dominator;      /* the nearest, over real edges */
    struct node *post_dominator; /* the nearest, over `onward` */
    unsigned waits, waits_ahead; /* those flags, and ORDERS: in it; and in it or after it */
    const struct loop *tail_of;  /* the loop that it counts as part of, although it leaves that */
};

struct cfg {
    struct node **nodes; /* the last is the end, where all lanes that return go */
    unsigned count;
    struct map by_block;
};

/* Needs two-way branches, and natural loops with a preheader and one back edge, as these give. */
#define CANONICAL_FLOW "lower-switch,fix-irreducible,loop-simplify"
struct cfg *build_cfg(LLVMValueRef function);

static inline struct node *node_of(const struct cfg *cfg, LLVMValueRef instruction)
{
    return map_get(&cfg->by_block, LLVMGetInstructionParent(instruction));
}

static inline bool is_header(const struct node *node)
{
    return node->loop && node->loop->header == node;
}

static inline bool in_loop(const struct node *node, const struct loop *loop)
{
    return node->number >= loop->header->number && node->number <= loop->latch->number;
}

/* As in_loop, but not for the nodes that only count as part of it. */
static inline bool may_repeat_in(const struct node *node, const struct loop *loop)
{
    return in_loop(node, loop) && !(node->tail_of && in_loop(node->tail_of->header, loop));
}

static inline unsigned depth_of(const struct loop *loop)
{
    return loop ? 1 + depth_of(loop->parent) : 0;
}

static inline const struct loop *outermost(const struct loop *loop)
{
    return loop && loop->parent ? outermost(loop->parent) : loop;
}

static inline bool has_barrier(const struct cfg *cfg)
{
    return cfg->nodes[0]->waits_ahead & WAITS_FOR_BLOCK;
}

#define EACH_INSTRUCTION_AMONG(i, cfg)                                                             \
    for (unsigned i##_number = 0; i##_number < (cfg)->count; i##_number++)                         \
        EACH_INSTRUCTION (i, (cfg)->nodes[i##_number]->block)
#define EACH_NODE(n, cfg)                                                                          \
    for (struct node **n##_at = (cfg)->nodes, *n;                                                  \
         n##_at < (cfg)->nodes + (cfg)->count && (n = *n##_at); n##_at++)
#define EACH_NODE_IN(n, cfg, loop)                                                                 \
    for (const struct node *n = (loop)->header; n != (loop)->latch; n = (cfg)->nodes[n->number + 1])
#define EACH_INSTRUCTION_IN_LOOP(i, cfg, loop)                                                     \
    EACH_NODE_IN (i##_node, cfg, loop)                                                             \
        EACH_INSTRUCTION (i, i##_node->block)

/* Is it an instruction that can run again in the loop's next iteration? */
bool is_in_loop(const struct cfg *cfg, const struct loop *loop, LLVMValueRef value);
bool is_block_in_loop(const struct cfg *cfg, const struct loop *loop, LLVMBasicBlockRef block);

/* For a phi of the loop's header, its value in the next iteration; for any other value, NULL. */
LLVMValueRef next_value(const struct cfg *cfg, const struct loop *loop, LLVMValueRef value);

unsigned waits_in_loop(const struct cfg *cfg, const struct loop *loop);
bool dominates(const struct node *a, const struct node *b);
void add_node(struct node_list *list, struct node *node);
bool has_node(const struct node_list *list, const struct node *node);

/* `from` and all that it can reach, short of the end. */
struct node_list reachable_from(const struct cfg *cfg, struct node *from);

/* Tells LLVM how far to unroll the loop that `branch` closes. */
void unroll_by(LLVMValueRef branch, unsigned count);

/* ---- polling.c ---- */

LLVMValueRef poll_in(const struct cfg *cfg, const struct loop *loop); /* by which it may wait */

/* Does every iteration of a loop that may wait for another block pass this node's barrier? */
bool may_wait_around(const struct cfg *cfg, const struct node *barrier);

/* Is it certain, even of a program that races, that nothing they write decides when it ends? */
bool ignores_other_threads(const struct cfg *cfg, const struct loop *loop);

#endif
