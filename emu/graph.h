/* The work graph: all that the process's emulated devices have yet to do, and its order.
 *
 * A node is a piece of work, and an edge makes it wait for an earlier one. A stream is a chain of
 * nodes. A wait for an event, and the order between the default stream and blocking ones, are empty
 * nodes with a second edge. So no node has more than two edges in, and edges cannot form a circle.
 *
 * A launch may add nodes of its own as it runs, its children, and finishes only when they have.
 *
 * The graph says when a node is ready. Its device's policy says which thread runs it, and when. */
#ifndef GPUSHIM_EMU_GRAPH_H
#define GPUSHIM_EMU_GRAPH_H

#include "job.h"

struct gpushim__edge {
    struct gpushim__node *from, *to; /* `from` is NULL once it has finished */
    struct gpushim__edge *next;      /* out of the same node */
};

/* The head of a block from malloc, which the graph frees. */
struct gpushim__node {
    /* Called by several threads at once, each with a block context if there is a job. It returns
     * when no item is left. An empty node has none, and finishes as soon as it is ready. */
    void (*run)(struct gpushim__node *node, struct gpushim__block_context *context);
    struct gpushim__job *job;                 /* a launch's; else NULL */
    struct gpushim__items items;              /* at least one; the policy sets `takers` */
    struct gpushim__work *work;               /* the checker's, or NULL */
    struct gpushim__stamp *stamps;            /* the trace's start and end, or NULL */
    const struct gpushim__observer *observer; /* or NULL */

    bool unskippable; /* it runs even on a poisoned device */
    bool may_block;   /* it is a callback */
    bool is_timed;    /* it is an event's */
    bool is_tail;     /* it is a child that starts once its parent and all the others are done */

    /* The policy's. */
    bool closed_to_help;
    _Atomic unsigned helpers; /* threads that are on it */
    uint64_t refused_at;      /* the context pool's `changes` plus 1, when that last refused it */
    TAILQ_ENTRY(gpushim__node) policy_link;

    /* The rest is the graph's. */
    struct gpushim__device *device;
    struct gpushim__queue *queue;             /* NULL once it has finished */
    struct gpushim__family *family, *born_of; /* its children's, and its parent's; or NULL */
    uint64_t serial;                          /* its place among all nodes */
    uint64_t finished_ns;                     /* if it is timed */
    unsigned waits_for, holds;
    struct gpushim__edge in[2], *out;
    struct gpushim__node *next_in_queue, *next_to_finish;
    TAILQ_ENTRY(gpushim__node) device_link; /* or among the tails that wait */
};

TAILQ_HEAD(gpushim__nodes, gpushim__node);

/* A launch's children. */
struct gpushim__family {
    struct gpushim__node *parent;
    size_t unfinished;           /* of those that are in the graph, plus 1 while the parent runs */
    struct gpushim__nodes tails; /* which are put in the graph one at a time */

    /* children.c's. */
    void *objects; /* a tree of tsearch's, while the parent runs */
    size_t launches, streams, events;
};

/* A stream's unfinished nodes. It outlives its stream until they have finished. */
struct gpushim__queue {
    struct gpushim__device *device;
    struct gpushim__node *first, *last;
    size_t length;
    uint64_t number; /* the serial of its first node */
    bool closed;
    void *shadow; /* the checker's */

    bool blocking;
    bool ahead;           /* it is blocking, and has work that `gathered` does not follow */
    uint64_t legacy_seen; /* how much of the default stream's work it follows */
    TAILQ_ENTRY(gpushim__queue) ahead_link;
    struct gpushim__node *last_join; /* if it is blocking: the node that closing it may need */
};

/* What a caller waits for: a node, or with NULL all of a device's up to a serial. */
struct gpushim__goal {
    struct gpushim__node *node;
    struct gpushim__device *device;
    uint64_t serial;
    LIST_ENTRY(gpushim__goal) link;
};

/* The first member of a policy's state. All but `close` come with the lock, and may give it up for
 * a while if they say so. */
struct gpushim__policy {
    /* The node is to be run, and gpushim__finish called for it. */
    void (*take)(struct gpushim__policy *policy, struct gpushim__node *node);

    /* See to it that a thread will come for what has been taken. */
    void (*wake)(struct gpushim__policy *policy);

    /* Return once the goal is reached. It may give up the lock. */
    void (*wait)(struct gpushim__policy *policy, struct gpushim__goal *goal);

    /* Optional. The program has queued work, or is about to ask whether some is done. It may give
     * up the lock. */
    void (*host_called)(struct gpushim__policy *policy, bool asks);

    /* For each device that has it, once that has no work left. */
    void (*close)(struct gpushim__policy *policy);
};

/* pool.c and sequencer.c. Each returns NULL after gpushim__fail. */
struct gpushim__policy *gpushim__open_pool(struct gpushim__device *device);
struct gpushim__policy *gpushim__open_sequencer(uint64_t seed);

/* pool.c: how many workers a device opened now would have, not counting spare ones. */
unsigned gpushim__pool_size(const struct gpushim__settings *settings);

/* A device's share of the graph. */
struct gpushim__device_graph {
    struct gpushim__policy *policy;
    struct gpushim__nodes unfinished; /* by serial */

    /* The default stream follows blocking ones by way of `gathered`, which holds no work of its
     * own. So a sync can wait for the same things without making other streams wait for them. */
    TAILQ_HEAD(, gpushim__queue) ahead;
    struct gpushim__queue gathered;
    bool gathered_more;   /* than the default stream follows */
    uint64_t legacy_work; /* how much has been queued on that stream */

    size_t children; /* that have not finished */

    /* Launches that have finished. Each caller that adds a node frees one, since a worker that
     * freed them would contend with that caller for malloc's lock. */
    struct gpushim__node *spent;
    unsigned spent_count;
};

void gpushim__open_graph(struct gpushim__device *device, struct gpushim__policy *policy);

/* One lock guards all of the graph, the policies and the pools of block contexts. It is the
 * process's, since edges may join devices. The checker's lock comes before it. */
struct gpushim__graph_state { /* NOLINT(clang-analyzer-optin.performance.Padding): see `finished` */
    pthread_mutex_t lock;
    pthread_cond_t changed; /* a node has finished */
    uint64_t serial;
    size_t active;                    /* nodes that policies have taken and not finished */
    LIST_HEAD(, gpushim__goal) goals; /* of the callers that are in a policy's `wait` */

    /* Nodes that have finished, ever. A thread that spins reads it without the lock, as a hint, so
     * it has a cache line to itself. */
    _Alignas(64) _Atomic uint64_t finished;
};

extern struct gpushim__graph_state gpushim__graph __attribute__((visibility("hidden")));

static inline void gpushim__lock_graph(void)
{
    pthread_mutex_lock(&gpushim__graph.lock);
}

static inline void gpushim__unlock_graph(void)
{
    pthread_mutex_unlock(&gpushim__graph.lock);
}

/* ---- All that follows needs the lock, unless it says otherwise ------------------------------- */

/* Put the node at the queue's end, after `other` too if that is not NULL. It may finish at once,
 * and is then freed unless it is held. Returns false, having done nothing to it, if there is no
 * memory for the order of blocking streams. */
bool gpushim__append(struct gpushim__queue *queue, struct gpushim__node *node,
                     struct gpushim__node *other);

/* A running launch's family, which is made if need be; or NULL if there is no memory. */
struct gpushim__family *gpushim__family_of(struct gpushim__node *parent);

/* Give it a child that follows two others, each of which may be NULL. An empty child must have one
 * that is unfinished, and a tail has neither. Returns false, having done nothing, if there is no
 * memory. */
bool gpushim__add_child(struct gpushim__family *family, struct gpushim__node *child,
                        struct gpushim__node *first, struct gpushim__node *second);

/* The queues that a sync of this one has to wait for, the second of which may be NULL. Returns
 * false if there is no memory. The second says whether that has to add edges. */
bool gpushim__queues_to_sync(struct gpushim__queue *queue, struct gpushim__queue *both[2]);
bool gpushim__sync_adds_edges(const struct gpushim__queue *queue);

/* A stream's queue. The first needs no lock, and returns NULL if there is no memory. */
struct gpushim__queue *gpushim__open_queue(struct gpushim__device *device, bool blocking);
void gpushim__close_queue(struct gpushim__queue *queue);

/* A node that is held is not freed when it finishes. */
void gpushim__release_node(struct gpushim__node *node);

/* One of `spent`, which the caller frees; or NULL. */
struct gpushim__node *gpushim__take_spent(struct gpushim__device *device);

static inline bool gpushim__is_finished(const struct gpushim__node *node)
{
    return !node || !node->queue;
}

bool gpushim__is_reached(const struct gpushim__goal *goal);

/* Wait for a node of this device, or with NULL for all that it has now. */
void gpushim__await(struct gpushim__device *device, struct gpushim__node *node);

void gpushim__wake_policy(const struct gpushim__device *device);

/* For policies, and without the lock: around all the runs of a node, and one of those runs. A node
 * that needs a block context and has none poisons its device. */
void gpushim__begin_node(struct gpushim__node *node);
void gpushim__end_node(struct gpushim__node *node);
void gpushim__run_node(struct gpushim__node *node, struct gpushim__block_context *context);

/* With the lock: whether gpushim__end_node has anything to do. */
static inline bool gpushim__needs_end(const struct gpushim__node *node)
{
    return node->observer || node->family || (node->born_of && node->stamps);
}

/* children.c's part of gpushim__end_node. */
void gpushim__end_in_family(struct gpushim__node *node);

/* For the node's policy, which must then see to the nodes that this has made it take. */
void gpushim__finish(struct gpushim__node *node);

#endif
