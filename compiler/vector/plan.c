/* plan.c: how much code to copy, and in what order to run a block's threads.
 * Needs: shapes. Gives: a plan. Alters no IR.
 *
 * A GPU's threads walk through memory side by side. Run one gang to its end instead, and a
 * grid-stride loop takes one line from each of a thousand pages, which no prefetcher follows. So
 * gangs pause in such loops. In the same way, the rows of a 16 x 16 block are 16 short streams,
 * where a row of the grid is one long one. */
#include "plan.h"

#include "caching.h"

/* In the old function's instructions, counting each copy. */
enum { MOST_COPIED = 8000, MOST_COPIED_FOR_ODD_BLOCKS = 1200, MOST_STOPS = 1000 };

/* Without a loop, each part of a kernel runs once, and is not worth tuning beyond these. */
enum { MANY_STOPS = 24, MANY_NODES = 200 };

/* ---- Copies ---------------------------------------------------------------------------------- */

/* A node's instructions up to its first barrier, and after that. */
struct size {
    size_t head, tail;
};

/* All that a gang can run after `node` until it meets a barrier. */
static size_t region_size(const struct node *node, const struct size *sizes, bool *seen)
{
    size_t size = 0;
    for (unsigned s = 0; s < node->successor_count; s++) {
        const struct node *next = node->successors[s];
        if (seen[next->number])
            continue;
        seen[next->number] = true;
        size += sizes[next->number].head;
        if (!(next->waits & WAITS_FOR_BLOCK))
            size += region_size(next, sizes, seen);
    }
    return size;
}

/* Barriers that can be skipped make regions overlap, at worst each with all the later ones. With
 * spare copies, a node has two, and up to one more for each loop that it is in. */
static void plan_copies(struct plan *plan, const struct cfg *cfg, size_t most_copied)
{
    struct size *sizes = allocate(cfg->count, sizeof *sizes);
    size_t once = 0, stops = 0;
    for (unsigned n = 0; n < cfg->count; n++) {
        size_t *part = &sizes[n].head;
        EACH_INSTRUCTION (instruction, cfg->nodes[n]->block) {
            *part += 2 + depth_of(cfg->nodes[n]->loop);
            if (op_has(instruction, BLOCK_BARRIER)) {
                part = &sizes[n].tail;
                stops++;
                plan->on_fibers |= IS_OP(instruction, grid_barrier);
            }
        }
        once += sizes[n].head + sizes[n].tail;
    }

    size_t in_regions = sizes[0].head;
    for (unsigned n = 0; n < cfg->count; n++)
        if (n == 0 || cfg->nodes[n]->waits & WAITS_FOR_BLOCK)
            in_regions += sizes[n].tail +
                          region_size(cfg->nodes[n], sizes, allocate(cfg->count, sizeof(bool)));
    plan->on_fibers |= stops > MOST_STOPS || in_regions > 3 * once + 3000;
    plan->compact = (stops > MANY_STOPS || cfg->count > MANY_NODES) && !has_loop(cfg);
    plan->spare_copies = (plan->on_fibers ? once : in_regions) <= most_copied;
}

/* ---- The order of accesses ------------------------------------------------------------------- */

typedef bool test_fn(const struct shapes *shapes, LLVMValueRef value, const struct loop *loop);

static bool comes_from(const struct shapes *shapes, LLVMValueRef value, test_fn *test,
                       const struct loop *loop, struct map *seen)
{
    if (!LLVMIsAInstruction(value) || map_get(seen, value))
        return false;
    map_put(seen, value, value);
    bool found = test(shapes, value, loop);
    for (unsigned i = 0; i < operand_count(value) && !found; i++)
        found = comes_from(shapes, operand(value, i), test, loop, seen);
    return found;
}

static bool depends_on(const struct shapes *shapes, LLVMValueRef value, test_fn *test,
                       const struct loop *loop)
{
    return comes_from(shapes, value, test, loop, &(struct map){0});
}

static bool is_row_number(const struct shapes *shapes, LLVMValueRef value, const struct loop *loop)
{
    (void)shapes;
    (void)loop;
    return IS_OP(value, thread_idx) && axis_of(value) > 0;
}

static bool is_carried(const struct shapes *shapes, LLVMValueRef value, const struct loop *loop)
{
    return LLVMIsAPHINode(value) && node_of(shapes->cfg, value) == loop->header;
}

static bool is_large(LLVMValueRef step)
{
    enum { FAR = 128 }; /* elements */
    int64_t number;
    return !is_constant(step, &number) || number >= FAR || number <= -FAR;
}

/* Is it a counter of the loop with a large step, or a large multiple of one? */
static bool leaps(const struct shapes *shapes, LLVMValueRef value, const struct loop *loop)
{
    if (is_carried(shapes, value, loop)) {
        LLVMValueRef next = incoming_from(value, loop->latch->phi_key);
        while (LLVMIsACastInst(next))
            next = operand(next, 0);
        LLVMOpcode opcode = opcode_of(next);
        return (opcode == LLVMAdd || opcode == LLVMGetElementPtr) && is_large(operand(next, 1));
    }
    for (unsigned side = 0; side < 2 && opcode_of(value) == LLVMMul; side++)
        if (is_large(operand(value, side)) &&
            depends_on(shapes, operand(value, 1 - side), is_carried, loop))
            return true;
    return false;
}

/* A loop may also hold the last flush of an inner one, which never follows its header. */
LLVMValueRef starts_strip(const struct loop *loop)
{
    const struct node *header = loop->header;
    for (unsigned way = 0; way < header->successor_count; way++)
        EACH_INSTRUCTION (each, header->successors[way]->block)
            if (is_window_move(each))
                return header->condition;
    return NULL;
}

/* Could a thread rightly read what another has written in the same launch? */
static bool may_communicate(const struct cfg *cfg)
{
    EACH_INSTRUCTION_AMONG (each, cfg)
        if (is_volatile_access(each) ||
            (LLVMIsACallInst(each) && !is_pure_call(each) && !is_hint(each) &&
             !is_window_move(each) && !is_gang_minimum(each)))
            return true;
    return false;
}

/* Would a window that already has the runs which a fill asks for still be right? Another thread
 * that changed them would be racing, unless they were only read on speculation. The thread itself
 * must have no store between two runs of the loop. Only global memory will do: the next gang or
 * block has its private and shared memory at the same addresses. */
static bool stays_valid(const struct cfg *cfg, LLVMValueRef move)
{
    const struct loop *loop = node_of(cfg, move)->loop;
    LLVMValueRef window = operand(move, MOVE_WINDOW);
    if (!is_read_only_window(window) || is_speculative_window(window) ||
        memory_of(operand(move, MOVE_START)) != GLOBAL_MEMORY)
        return false;
    EACH_INSTRUCTION_IN_LOOP (each, cfg, outermost(loop)) {
        bool stores = is_window_move(each)
                          ? constant_operand(each, MOVE_KIND) == GPUSHIM__FLUSH
                          : LLVMIsAStoreInst(each) && may_be_global(accessed_address(each));
        if (stores && loop->parent)
            return false;
    }
    return !may_communicate(cfg);
}

/* What a look at a kernel's accesses to global memory finds. */
struct habits {
    bool has_rows;     /* it asks for a thread's y or z */
    bool needs_blocks; /* the rows of a block share what they fetch, or may */
    uint64_t private_bytes;
};

static bool may_pause(const struct habits *habits, const struct plan *plan)
{
    enum { MOST_PRIVATE_BYTES = 256 };
    return !plan->on_fibers && habits->private_bytes <= MOST_PRIVATE_BYTES;
}

/* The same runs may be asked for by the next iteration of an outer loop, as a point's coordinates
 * are for each centre; or by the gang below, if all pause when their windows run out. */
static void look_at_move(const struct shapes *shapes, LLVMValueRef move, struct habits *habits,
                         struct plan *plan)
{
    const struct loop *loop = node_of(shapes->cfg, move)->loop;
    LLVMValueRef start = operand(move, MOVE_START);
    habits->needs_blocks = true;
    if (!loop || !stays_valid(shapes->cfg, move))
        return;
    if (loop->parent) {
        if (!depends_on(shapes, start, is_carried, loop->parent))
            map_put(&plan->repeated_fills, move, plan);
    } else if (habits->has_rows && shapes->variant.lanes > 1 && may_pause(habits, plan) &&
               !depends_on(shapes, start, is_row_number, NULL)) {
        map_put(&plan->repeated_fills, move, plan);
        map_put(&plan->pauses, loop, plan);
        plan->goes_down_first = true;
    }
}

static void look_at(const struct shapes *shapes, const struct node *node, LLVMValueRef address,
                    struct habits *habits, struct plan *plan)
{
    struct shape shape = shape_of(shapes, address);
    if (shape.form == UNIFORM)
        return;
    if (shape.form == VARYING || shape.stride > CACHE_LINE || shape.stride < -CACHE_LINE) {
        habits->needs_blocks = true;
        return;
    }

    const struct loop *loop = outermost(node->loop);
    if (!loop)
        return;
    if (habits->has_rows && !depends_on(shapes, address, is_row_number, NULL))
        habits->needs_blocks = true;
    else if (may_pause(habits, plan) && !(waits_in_loop(shapes->cfg, loop) & WAITS_FOR_BLOCK) &&
             depends_on(shapes, address, leaps, loop))
        map_put(&plan->pauses, loop, (void *)plan);
}

static void plan_order(struct plan *plan, const struct shapes *shapes)
{
    const struct cfg *cfg = shapes->cfg;
    struct habits habits = {.has_rows = has_rows(cfg)};
    EACH_INSTRUCTION (instruction, cfg->nodes[0]->block)
        if (LLVMIsAAllocaInst(instruction) && !is_read_only_window(instruction))
            habits.private_bytes += private_stride(instruction);
    for (unsigned n = 0; n < cfg->count; n++)
        EACH_INSTRUCTION (instruction, cfg->nodes[n]->block)
            if (is_access(instruction) && may_be_global(accessed_address(instruction)) &&
                !is_in_fallback(instruction))
                look_at(shapes, cfg->nodes[n], accessed_address(instruction), &habits, plan);
            else if (is_window_move(instruction))
                look_at_move(shapes, instruction, &habits, plan);
    plan->streams = !habits.needs_blocks;
}

static bool is_loaded(const struct shapes *shapes, LLVMValueRef value, const struct loop *loop)
{
    (void)loop;
    return LLVMIsALoadInst(value) && shape_of(shapes, value).form != UNIFORM;
}

/* The end of a loop whose length each thread reads from memory is mispredicted. Unrolled, it would
 * be two loops, and be mispredicted twice. */
static void plan_unrolling(struct plan *plan, const struct cfg *cfg)
{
    const struct shapes *shapes = find_shapes(cfg, (struct variant){16, GPUSHIM__WHOLE_ROWS});
    EACH_NODE (node, cfg) {
        bool leaves =
            node->loop && node->condition &&
            !(in_loop(node->successors[0], node->loop) && in_loop(node->successors[1], node->loop));
        if (leaves && depends_on(shapes, node->condition, is_loaded, NULL))
            map_put(&plan->rolled_loops, node->loop, plan);
    }
}

struct plan *make_plan(const struct kernel *kernel, const struct shapes *shapes,
                       bool is_last_resort)
{
    struct plan *plan = allocate(1, sizeof *plan);
    bool is_flat = shapes->variant.layout == GPUSHIM__FLAT;
    bool is_in_rows = is_flat && expects_narrow_blocks(shapes->cfg);
    size_t most_for_odd_blocks = is_flat ? 0 : MOST_COPIED_FOR_ODD_BLOCKS;
    plan_copies(plan, shapes->cfg,
                is_last_resort && !is_in_rows ? most_for_odd_blocks : MOST_COPIED);
    plan->compact |= !plan->spare_copies && (is_last_resort || !has_loop(shapes->cfg));
    plan->spare_copies &= !options.layout; /* a user waits for observed code to be built */
    plan_order(plan, shapes);
    if (shapes->variant.lanes == 1)
        plan_unrolling(plan, shapes->cfg);
    plan->waits = kernel->waits.count > 0;
    plan->iterations_per_pause = plan->waits ? 64 : 8; /* most such loops never do wait */
    EACH_NODE (node, shapes->cfg) {
        if (is_header(node) && map_get(&kernel->waits, node->loop))
            map_put(&plan->pauses, node->loop, plan);
        if (is_header(node) && is_in_fallback(LLVMGetBasicBlockTerminator(node->block)))
            map_put(&plan->rolled_loops, node->loop, plan); /* it is rare, or short */
        if (node->waits & WAITS_FOR_BLOCK && may_wait_around(shapes->cfg, node))
            map_put(&plan->yielding_barriers, node, plan);
    }
    if (is_in_rows)
        plan->by_rows = find_shapes(shapes->cfg, (struct variant){8, GPUSHIM__WHOLE_ROWS});
    if (shapes->variant.layout == GPUSHIM__ACROSS_BLOCKS)
        plan->pitch = block_pitch(shapes->cfg);
    return plan;
}
