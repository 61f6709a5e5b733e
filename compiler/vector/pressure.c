/* pressure.c: how many bytes of vector registers does one lane need at once?
 * Needs: shapes. Alters no IR.
 *
 * A value is taken to live from its instruction to its last use, in the order of the nodes, and
 * through the whole of a loop that uses it. That is rough, but it only picks a width of gang. */
#include "shape.h"

struct lifetime {
    size_t last; /* the position of its last use so far */
};

struct tally {
    const struct shapes *shapes;
    unsigned first_node;
    size_t *node_ends; /* positions, by number */
    struct map lifetimes;
    long *changes; /* in live bytes, by position */
};

unsigned register_bytes(LLVMValueRef value)
{
    return size_of(LLVMTypeOf(value)) > 4 ? 8 : 4;
}

static void note_use(struct tally *tally, LLVMValueRef value, const struct node *node,
                     size_t position)
{
    struct shape shape = shape_of(tally->shapes, value);
    if (shape.form != VARYING && !shape.guess)
        return;
    const struct node *source = node_of(tally->shapes->cfg, value);
    for (const struct loop *loop = node->loop; loop && !in_loop(source, loop); loop = loop->parent)
        if (loop->header->number >= tally->first_node)
            position = tally->node_ends[loop->latch->number];

    struct lifetime *life = map_get(&tally->lifetimes, value);
    if (!life) /* it comes from before the part that is looked at */
        map_put(&tally->lifetimes, value, life = allocate(1, sizeof *life));
    if (position <= life->last)
        return;
    long bytes = register_bytes(value);
    tally->changes[life->last] += bytes;
    tally->changes[position] -= bytes;
    life->last = position;
}

static void note_uses(struct tally *tally, LLVMValueRef instruction, const struct node *node,
                      size_t position)
{
    if (!LLVMIsAPHINode(instruction))
        for (unsigned i = 0; i < operand_count(instruction); i++)
            note_use(tally, operand(instruction, i), node, position);
    else if (is_header(node))
        note_use(tally, incoming_from(instruction, node->loop->latch->phi_key), node,
                 tally->node_ends[node->loop->latch->number]);
}

unsigned pressure_in(const struct shapes *shapes, const struct loop *loop)
{
    const struct cfg *cfg = shapes->cfg;
    unsigned first = loop ? loop->header->number : 0,
             end = loop ? loop->latch->number + 1 : cfg->count;
    struct tally tally = {shapes, first, allocate(cfg->count, sizeof(size_t)), {0}, NULL};
    size_t position = 0;
    for (unsigned n = first; n < end; n++) {
        EACH_INSTRUCTION (instruction, cfg->nodes[n]->block) {
            struct lifetime *life = allocate(1, sizeof *life);
            life->last = ++position;
            map_put(&tally.lifetimes, instruction, life);
        }
        tally.node_ends[n] = position;
    }

    tally.changes = allocate(position + 1, sizeof *tally.changes);
    position = 0;
    for (unsigned n = first; n < end; n++)
        EACH_INSTRUCTION (instruction, cfg->nodes[n]->block)
            note_uses(&tally, instruction, cfg->nodes[n], ++position);

    long live = 0, most = 0;
    for (size_t i = 0; i <= position; i++) {
        live += tally.changes[i];
        most = live > most ? live : most;
    }
    return (unsigned)most;
}

unsigned carried_bytes(const struct shapes *shapes, const struct loop *loop)
{
    unsigned bytes = 0;
    EACH_INSTRUCTION (phi, loop->header->block)
        if (LLVMIsAPHINode(phi) && shape_of(shapes, phi).form == VARYING &&
            !map_get(&shapes->addressing, phi))
            bytes += register_bytes(phi);
    return bytes;
}

/* Any sum of floats counts, since its product may be unfused. */
bool is_sum_of_products(LLVMValueRef value)
{
    return calls(value, "llvm.fma.") || opcode_of(value) == LLVMFAdd ||
           (opcode_of(value) == LLVMAdd &&
            (opcode_of(operand(value, 0)) == LLVMMul || opcode_of(operand(value, 1)) == LLVMMul));
}

/* Is it a sum of products that goes on to the next iteration, or to another sum? */
static bool accumulates(LLVMValueRef value)
{
    if (is_sum_of_products(value))
        EACH_USER (user, value)
            if (LLVMIsAPHINode(user) || LLVMIsASelectInst(user) || is_sum_of_products(user))
                return true;
    return false;
}

/* Such a loop is bound by its arithmetic, whatever else the kernel has to keep in memory. */
bool has_register_tile(const struct shapes *shapes)
{
    enum { SMALLEST_TILE = 32 };
    EACH_NODE (node, shapes->cfg) {
        if (!is_header(node) || carried_bytes(shapes, node->loop) < SMALLEST_TILE)
            continue;
        unsigned products = 0;
        EACH_INSTRUCTION_IN_LOOP (each, shapes->cfg, node->loop)
            products +=
                accumulates(each) && !map_get(&shapes->addressing, each) ? register_bytes(each) : 0;
        if (products >= SMALLEST_TILE)
            return true;
    }
    return false;
}
