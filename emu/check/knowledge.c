/* Knowledge is a persistent Patricia tree with a leaf for each warp (Okasaki and Gill, "Fast
 * Mergeable Integer Maps"). A merge skips the subtrees that both sides share, and returns one of
 * its inputs wherever it can. So passing a lock from thread to thread, or a flag from block to
 * block, costs one path and not one entry for each that went before. */
#include "knowledge.h"

#include <string.h>

struct gpushim__knowledge {
    uint64_t key; /* of a branch, the bits above `bit` that all below it have in common */
    uint64_t bit; /* by which a branch's sides differ; 0 in a leaf */
    size_t holders;
};

typedef struct gpushim__knowledge tree;

struct branch {
    tree head;
    tree *sides[2];
};

struct leaf {
    tree head;
    gpushim__tick times[GPUSHIM__WARP_SIZE];
};

static tree **sides_of(const tree *branch)
{
    return ((struct branch *)branch)->sides;
}

static gpushim__tick *times_of(const tree *leaf)
{
    return ((struct leaf *)leaf)->times;
}

static uint64_t key_of(gpushim__tick origin, unsigned warp)
{
    return (uint64_t)origin << 8 | warp;
}

static uint64_t above(uint64_t key, uint64_t bit)
{
    return key & ~(2 * bit - 1);
}

static tree *hold(tree *held)
{
    if (held)
        held->holders++;
    return held;
}

static void drop(tree *held)
{
    if (!held || --held->holders > 0)
        return;
    if (held->bit) {
        drop(sides_of(held)[0]);
        drop(sides_of(held)[1]);
    }
    gpushim__refund(held, held->bit ? sizeof(struct branch) : sizeof(struct leaf));
}

static tree *new_leaf(uint64_t key, const gpushim__tick *times)
{
    struct leaf *leaf = gpushim__charge(sizeof *leaf);
    leaf->head = (tree){.key = key, .holders = 1};
    memcpy(leaf->times, times, sizeof leaf->times);
    return &leaf->head;
}

/* It takes over the caller's hold on the sides. */
static tree *new_branch(uint64_t key, uint64_t bit, tree *low, tree *high)
{
    struct branch *branch = gpushim__charge(sizeof *branch);
    *branch = (struct branch){{above(key, bit), bit, 1}, {low, high}};
    return &branch->head;
}

static tree *merge_leaves(tree *a, tree *b)
{
    gpushim__tick times[GPUSHIM__WARP_SIZE];
    for (unsigned lane = 0; lane < GPUSHIM__WARP_SIZE; lane++)
        times[lane] = times_of(a)[lane] > times_of(b)[lane] ? times_of(a)[lane] : times_of(b)[lane];
    if (memcmp(times, times_of(b), sizeof times) == 0)
        return hold(b);
    if (memcmp(times, times_of(a), sizeof times) == 0)
        return hold(a);
    return new_leaf(a->key, times);
}

static bool has_sides(const tree *branch, tree *const sides[2])
{
    return sides_of(branch)[0] == sides[0] && sides_of(branch)[1] == sides[1];
}

static tree *merge(tree *a, tree *b)
{
    if (a == b || !a || !b)
        return hold(a ? a : b);

    tree *sides[2], *wide = a->bit > b->bit ? a : b, *narrow = a->bit > b->bit ? b : a;
    bool alike = a->bit == b->bit && a->key == b->key;
    if (alike && !a->bit)
        return merge_leaves(a, b);
    if (alike) {
        sides[0] = merge(sides_of(a)[0], sides_of(b)[0]);
        sides[1] = merge(sides_of(a)[1], sides_of(b)[1]);
    } else if (wide->bit > narrow->bit && above(narrow->key, wide->bit) == wide->key) {
        bool side = narrow->key & wide->bit;
        sides[side] = merge(sides_of(wide)[side], narrow);
        sides[!side] = hold(sides_of(wide)[!side]);
    } else {
        uint64_t bit = UINT64_C(1) << (63 - __builtin_clzll(a->key ^ b->key));
        return a->key & bit ? new_branch(a->key, bit, hold(b), hold(a))
                            : new_branch(a->key, bit, hold(a), hold(b));
    }

    tree *same = has_sides(wide, sides) ? wide : alike && has_sides(narrow, sides) ? narrow : NULL;
    if (!same)
        return new_branch(wide->key, wide->bit, sides[0], sides[1]);
    sides[0]->holders--;
    sides[1]->holders--;
    return hold(same);
}

tree *gpushim__knowledge_of(gpushim__tick origin, unsigned warp,
                            const gpushim__tick times[GPUSHIM__WARP_SIZE])
{
    return new_leaf(key_of(origin, warp), times);
}

void gpushim__learn(tree **into, tree *from)
{
    tree *before = *into;
    *into = merge(before, from);
    drop(before);
}

void gpushim__unlearn(tree **knowledge)
{
    drop(*knowledge);
    *knowledge = NULL;
}

static const gpushim__tick *find(const tree *at, uint64_t key)
{
    while (at && at->bit)
        at = sides_of(at)[(key & at->bit) != 0];
    return at && at->key == key ? times_of(at) : NULL;
}

uint32_t gpushim__unknown(const tree *knowledge, gpushim__tick origin, unsigned warp,
                          uint32_t lanes, gpushim__tick tick)
{
    const gpushim__tick *times = find(knowledge, key_of(origin, GPUSHIM__ALL_WARPS));
    if (times && tick < times[0])
        return 0;
    times = find(knowledge, key_of(origin, warp));
    return times ? gpushim__lanes_behind(times, lanes, tick) : lanes;
}

/* ---- Mailboxes, in a hash table with linear probing ------------------------------------------ */

struct gpushim__mailbox {
    uintptr_t address; /* or 0 */
    tree *knowledge;
};

static struct gpushim__mailbox *probe(const struct gpushim__mailboxes *boxes, uintptr_t address)
{
    size_t at = gpushim__scatter(address) & (boxes->capacity - 1);
    while (boxes->slots[at].address && boxes->slots[at].address != address)
        at = (at + 1) & (boxes->capacity - 1);
    return &boxes->slots[at];
}

static void grow(struct gpushim__mailboxes *boxes)
{
    struct gpushim__mailboxes old = *boxes;
    boxes->capacity = old.capacity ? 2 * old.capacity : 16;
    boxes->slots = gpushim__charge(boxes->capacity * sizeof *boxes->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].address)
            *probe(boxes, old.slots[i].address) = old.slots[i];
    gpushim__refund(old.slots, old.capacity * sizeof *old.slots);
}

tree **gpushim__mailbox(struct gpushim__mailboxes *boxes, uintptr_t address, bool make)
{
    if (make && 2 * boxes->count >= boxes->capacity)
        grow(boxes);
    if (boxes->capacity == 0)
        return NULL;
    struct gpushim__mailbox *box = probe(boxes, address);
    if (!box->address && make) {
        box->address = address;
        boxes->count++;
    }
    return box->address ? &box->knowledge : NULL;
}

void gpushim__mailboxes_clear(struct gpushim__mailboxes *boxes)
{
    for (size_t i = 0; i < boxes->capacity; i++)
        drop(boxes->slots[i].knowledge);
    gpushim__refund(boxes->slots, boxes->capacity * sizeof *boxes->slots);
    *boxes = (struct gpushim__mailboxes){0};
}
