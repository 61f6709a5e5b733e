/* A kernel's control flow, in the order in which warp code runs it.
 *
 * Lanes that have parted wait at different nodes, and a gang always runs the lowest-numbered node
 * at which any lane waits. Nodes are numbered so that this brings lanes together again as early as
 * it can be done: every edge but a loop's back edge goes up, and a loop's nodes are consecutive. */
#ifndef GPUSHIM_WARP_CFG_H
#define GPUSHIM_WARP_CFG_H

#include "compiler/ir/ir.h"

struct node_list {
    struct node **nodes;
    unsigned count;
};

struct loop {
    struct node *header; /* its first node, which directly follows its preheader */
    struct node *latch;  /* its last node: an empty one that stands for the back edge */
    struct loop *parent;
};

/* Kinds of waiting that lie ahead of a node, or are in it. */
enum { WAITS_FOR_BLOCK = 1, WAITS_FOR_WARP = 2, ORDERS_MEMORY = 4 };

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
    unsigned waits, waits_ahead;
};

struct cfg {
    struct node **nodes; /* the last is the end, where all lanes that return go */
    unsigned count;
    struct map by_block;
};

/* Needs two-way branches, and natural loops that each have a preheader and one back edge. */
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

unsigned waits_in_loop(const struct cfg *cfg, const struct loop *loop);
bool dominates(const struct node *a, const struct node *b);
void add_node(struct node_list *list, struct node *node);
bool has_node(const struct node_list *list, const struct node *node);

/* `from` and all that it can reach, short of the end. */
struct node_list reachable_from(const struct cfg *cfg, struct node *from);

#endif
