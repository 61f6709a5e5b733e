/* caching.c: which of an innermost loop's accesses to global memory can be kept out of it?
 * Needs: a canonical function. Gives: one that needs sroa and canonicalise again.
 *
 * Accesses at one address, such as those of `c[i] += ...`, can use a register. Those that walk
 * along a row, where each lane has a row of its own, can use a window: a private array that the
 * library fills with the next elements of each lane's row, by whole loads and a transposition. A
 * gather in every iteration then becomes one vector load. Stores go the other way.
 *
 * Either is right only if nothing else in the loop touches those bytes, or for a copy that is only
 * read, writes them. Each thread tests the ranges on the way in, and unless all of a gang's lanes
 * find them apart, it runs a copy of the loop as it was. It does so too if the loop is too short
 * for a window. Other threads need no thought: the loop has no barrier, fence, atomic or volatile
 * access, so a thread that could tell would be racing. */
#include "caching.h"
#include "patterns.h"

#include <stdlib.h>

/* Limits on the code that is added. The first two are in instructions. */
enum {
    LARGEST_LOOP = 400,
    MOST_COPIED = 1500,
    MOST_STREAMS = 24,
    MOST_WINDOWS = 8,
    MOST_TESTS = 16
};

/* In bytes: accesses that are further apart are in different streams. */
enum { FURTHEST_MEMBER = 8 * GPUSHIM__WINDOW };

/* ---- Streams --------------------------------------------------------------------------------- */

static bool is_global(LLVMValueRef access)
{
    LLVMValueRef pointer = accessed_address(access);
    return LLVMTypeOf(pointer) == POINTER && may_be_global(pointer);
}

/* A distance that is only a guess becomes a condition of the stream. */
static bool belongs_to(struct induction *induction, struct stream *stream, LLVMValueRef access,
                       int64_t *offset)
{
    LLVMBuilderRef builder = induction->builder;
    LLVMValueRef leader = stream->members[0].access;
    bool is_certain;
    if (!constant_distance(accessed_address(leader), accessed_address(access), offset, &is_certain))
        return false;
    if (accessed_address(leader) == accessed_address(access))
        return true;
    if (*offset > FURTHEST_MEMBER || *offset < -FURTHEST_MEMBER)
        return false;
    if (!stream->address.first || (is_certain && always_runs(induction, leader)))
        return true;

    struct linear own = linear_address(induction, access);
    if (!own.first)
        return false;
    LLVMValueRef expected = at_offset(builder, stream->address.first, (uint64_t)*offset);
    LLVMValueRef holds = all_of(builder, own.holds, BUILD(ICmp, LLVMIntEQ, own.first, expected));
    stream->address.holds = all_of(builder, stream->address.holds, holds);
    return true;
}

static void widen_span(struct span *span, int64_t start, int64_t end)
{
    bool is_empty = span->start == span->end;
    span->start = is_empty || start < span->start ? start : span->start;
    span->end = is_empty || end > span->end ? end : span->end;
}

static void add_member(struct loop_plan *plan, LLVMValueRef access)
{
    struct stream *stream = plan->streams;
    int64_t offset = 0, size = (int64_t)size_of(accessed_type(access));
    while (stream != plan->streams + plan->count &&
           !belongs_to(&plan->induction, stream, access, &offset))
        stream++;
    if (stream == plan->streams + plan->count) {
        stream = APPEND(plan->streams, plan->count);
        stream->address =
            is_global(access) ? linear_address(&plan->induction, access) : (struct linear){0};
        stream->size = size;
        offset = 0;
    }

    *APPEND(stream->members, stream->count) = (struct member){access, offset};
    if (!is_scalar(accessed_type(access)) || size != stream->size || offset % size != 0)
        stream->size = 0;
    widen_span(&stream->span, offset, offset + size);
    if (always_runs(&plan->induction, access))
        widen_span(&stream->safe, offset, offset + size);
    stream->loads |= LLVMIsALoadInst(access) != NULL;
    stream->stores |= LLVMIsAStoreInst(access) != NULL;
}

/* A stream's first member is one that always runs, if any does. */
static bool find_streams(struct loop_plan *plan)
{
    const struct induction *induction = &plan->induction;
    for (int always = 1; always >= 0; always--) {
        EACH_INSTRUCTION_IN_LOOP (each, induction->cfg, induction->loop) {
            if (is_access(each) && always_runs(induction, each) == always)
                add_member(plan, each);
            if (plan->count > MOST_STREAMS)
                return false;
        }
    }
    return true;
}

/* ---- What each stream would gain from -------------------------------------------------------- */

/* Would vector code gather it, or go lane by lane? */
static bool is_scattered(const struct shapes *shapes, LLVMValueRef access)
{
    enum { SMALL_GAPS = 12 /* bytes: see strides.c */, FEW_CLASSES = 4 /* see permutes.c */ };
    struct shape shape = shape_of(shapes, accessed_address(access));
    if (shape.form != VARYING)
        return llabs(shape.stride) > SMALL_GAPS;

    struct pattern pattern = address_pattern(shapes, &(struct map){0}, accessed_address(access),
                                             &(struct assumptions){0});
    unsigned classes = 0;
    for (unsigned lane = 0; lane < shapes->variant.lanes; lane++)
        classes += pattern.heads[lane] == lane;
    return classes > FEW_CLASSES;
}

unsigned iterations_per_window(const struct stream *stream)
{
    enum { FEWEST_ITERATIONS = 4, FEWEST_ACCESSES = 10 }; /* that repay a transposition */
    int64_t step, room = GPUSHIM__WINDOW * stream->size - (stream->span.end - stream->span.start);
    if (!is_constant(stream->address.step, &step) || step == 0 || step % stream->size != 0 ||
        room < 0 || step > room || step < -room)
        return 0;
    int64_t count = room / llabs(step) + 1;
    return count >= FEWEST_ITERATIONS && count * stream->count >= FEWEST_ACCESSES ? (unsigned)count
                                                                                  : 0;
}

/* Only what is sure to be accessed, or lies between two such places, can be read early. */
static bool is_safe_to_read(const struct stream *stream)
{
    return stream->safe.start == stream->span.start && stream->safe.end == stream->span.end;
}

static bool always_stores(const struct induction *induction, const struct stream *stream)
{
    EACH_OF (const struct member, member, stream->members, stream->count)
        if (LLVMIsAStoreInst(member->access) && !always_runs(induction, member->access))
            return false;
    return true;
}

static bool is_assumed(const struct induction *induction, const struct stream *stream)
{
    EACH_OF (const struct member, member, stream->members, stream->count)
        if (map_get(&induction->assumed, member->access))
            return true;
    return false;
}

/* A store is put off only in a loop that is sure to end, and at one place. One that is contiguous
 * costs less than the tests would, once no load waits for it. */
static enum treatment best_treatment(const struct induction *induction, const struct stream *stream,
                                     bool scattered)
{
    bool may_defer = induction->last && induction->exits.count == 1;
    if (!stream->address.first || stream->size == 0)
        return IN_MEMORY;
    if (!LLVMIsNull(stream->address.step))
        return scattered && induction->last && iterations_per_window(stream) &&
                       (may_defer || !stream->stores) && (is_safe_to_read(stream) || !stream->loads)
                   ? IN_WINDOW
                   : IN_MEMORY;

    if (!is_safe_to_read(stream))
        return IN_MEMORY;
    if (stream->stores && scattered && may_defer && always_stores(induction, stream))
        return IN_REGISTERS;
    return stream->loads && (stream->stores || scattered || is_assumed(induction, stream))
               ? WRITE_THROUGH
               : IN_MEMORY;
}

/* ---- Conflicts ------------------------------------------------------------------------------- */

static bool is_named(LLVMValueRef object)
{
    return LLVMIsAArgument(object) || LLVMIsAGlobalVariable(object);
}

/* `pointer` is to global memory, or may be. */
static bool may_alias(LLVMValueRef pointer, LLVMValueRef other)
{
    LLVMValueRef a = underlying_object(pointer), b = underlying_object(other);
    enum memory memory = memory_of(other);
    if (memory == CONSTANT_MEMORY || (memory == PRIVATE_MEMORY && interleaving_unit(b, false)))
        return false;
    if (memory == SHARED_MEMORY || memory == PRIVATE_MEMORY)
        return memory_of(pointer) == ANY_MEMORY;
    if (a == b || !is_named(a) || !is_named(b))
        return true;
    return !is_restricted(a) && !is_restricted(b) && (LLVMIsAArgument(a) || LLVMIsAArgument(b));
}

static bool defers_stores(const struct stream *stream)
{
    return stream->stores && stream->treatment > WRITE_THROUGH;
}

/* Is the first one's treatment right only if the two are apart? */
static bool must_avoid(const struct stream *stream, const struct stream *other)
{
    return stream != other && stream->treatment != IN_MEMORY &&
           (other->stores || defers_stores(stream)) &&
           may_alias(accessed_address(stream->members[0].access),
                     accessed_address(other->members[0].access));
}

static bool has_range(const struct induction *induction, const struct stream *stream)
{
    return stream->address.first && (induction->last || LLVMIsNull(stream->address.step));
}

/* Gives up on as little as it can, where a range is not known. */
static void avoid_unknown_ranges(struct loop_plan *plan)
{
    EACH_OF (struct stream, stream, plan->streams, plan->count) {
        EACH_OF (const struct stream, other, plan->streams, plan->count)
            if (must_avoid(stream, other) && !has_range(&plan->induction, other))
                stream->treatment =
                    stream->treatment == IN_REGISTERS && stream->loads && !other->stores
                        ? WRITE_THROUGH
                        : IN_MEMORY;
    }
}

/* Two i64s: the lowest address that a stream touches in the whole loop, and its length less 1. */
struct range {
    LLVMValueRef start, extent;
};

static struct range range_of(const struct induction *induction, const struct stream *stream,
                             LLVMValueRef *holds)
{
    enum { MOST_ITERATIONS = 1 << 28 }; /* so that their product with a step does not overflow */
    LLVMBuilderRef builder = induction->builder;
    LLVMValueRef step = stream->address.step;
    struct range range = {
        BUILD(Add, BUILD(PtrToInt, stream->address.first, I64), i64(stream->span.start)),
        i64(stream->span.end - stream->span.start - 1)};
    *holds = all_of(builder, *holds, stream->address.holds);
    if (LLVMIsNull(step))
        return range;

    *holds =
        all_of(builder, *holds, BUILD(ICmp, LLVMIntULT, induction->last, i64(MOST_ITERATIONS)));
    LLVMValueRef travel = BUILD(Mul, induction->last, step);
    LLVMValueRef descends = BUILD(ICmp, LLVMIntSLT, step, i64(0));
    return (struct range){
        BUILD(Select, descends, BUILD(Add, range.start, travel), range.start),
        BUILD(Add, range.extent, BUILD(Select, descends, BUILD(Neg, travel), travel))};
}

/* Builds the plan's condition, and returns how many pairs of ranges it compares. */
static unsigned build_tests(struct loop_plan *plan)
{
    const struct induction *induction = &plan->induction;
    LLVMBuilderRef builder = induction->builder;
    unsigned tests = 0;
    EACH_OF (const struct stream, a, plan->streams, plan->count) {
        if (a->treatment != IN_MEMORY)
            plan->holds = all_of(builder, plan->holds, a->address.holds);
        for (const struct stream *b = plan->streams; b != a; b++) {
            if (!must_avoid(a, b) && !must_avoid(b, a))
                continue;
            struct range x = range_of(induction, a, &plan->holds),
                         y = range_of(induction, b, &plan->holds);
            LLVMValueRef apart =
                BUILD(ICmp, LLVMIntUGT, BUILD(Add, BUILD(Sub, x.start, y.start), x.extent),
                      BUILD(Add, x.extent, y.extent));
            plan->holds = all_of(builder, plan->holds, apart);
            tests++;
        }
    }
    return tests;
}

/* ---- Loops ----------------------------------------------------------------------------------- */

static unsigned count_treated(const struct loop_plan *plan, enum treatment treatment)
{
    unsigned count = 0;
    EACH_OF (const struct stream, stream, plan->streams, plan->count)
        count += stream->treatment == treatment;
    return count;
}

/* A load that was taken for an invariant must turn out to be one. */
static bool assumptions_hold(const struct loop_plan *plan)
{
    EACH_OF (const struct stream, stream, plan->streams, plan->count)
        if (is_assumed(&plan->induction, stream) &&
            (stream->treatment == IN_MEMORY || stream->stores))
            return false;
    return true;
}

/* A window costs as much as several gathers. Where all lanes loop alike, the length that the launch
 * gives the loop says which to use. Returns the i1 for a window, or NULL. */
static LLVMValueRef is_long_enough(const struct shapes *shapes, const struct loop_plan *plan)
{
    enum { FEWEST_ITERATIONS = 4 };
    const struct induction *induction = &plan->induction;
    LLVMBuilderRef builder = induction->builder;
    if (count_treated(plan, IN_WINDOW) == 0 || induction->exits.count > 1 ||
        shapes->nodes[induction->exits.nodes[0]->number].divergent)
        return NULL;
    return BUILD(ICmp, LLVMIntUGE, induction->last, i64(FEWEST_ITERATIONS - 1));
}

/* Returns whether there is anything to be gained. */
static bool plan_loop(const struct shapes *shapes, struct loop_plan *plan)
{
    const struct induction *induction = &plan->induction;
    if (!find_streams(plan))
        return false;
    EACH_OF (struct stream, stream, plan->streams, plan->count)
        if (count_treated(plan, IN_WINDOW) < MOST_WINDOWS)
            stream->treatment =
                best_treatment(induction, stream, is_scattered(shapes, stream->members[0].access));
    avoid_unknown_ranges(plan);
    if (count_treated(plan, IN_MEMORY) == plan->count || !assumptions_hold(plan))
        return false;

    unsigned tests = build_tests(plan);
    bool scatters = count_treated(plan, IN_WINDOW) + count_treated(plan, IN_REGISTERS) > 0;
    if (plan->holds || scatters)
        plan->holds = all_of(induction->builder, plan->holds, induction->last_holds);
    plan->holds = all_of(induction->builder, plan->holds, is_long_enough(shapes, plan));
    return tests <= MOST_TESTS && plan->holds != LLVMConstNull(I1) &&
           (scatters || induction->assumed.count == 0);
}

/* The loop's size, or 0 if it is not worth planning or cannot be planned. */
static size_t size_if_suitable(const struct shapes *shapes, const struct loop *loop)
{
    size_t size = 0;
    bool may_gain = false;
    EACH_INSTRUCTION_IN_LOOP (each, shapes->cfg, loop) {
        if (node_of(shapes->cfg, each)->loop != loop ||
            (is_access(each) && LLVMGetVolatile(each)) ||
            (LLVMIsACallInst(each) && !is_pure_call(each) && !is_hint(each)))
            return 0;
        size++;
        if (is_access(each) && is_global(each))
            may_gain |=
                is_scattered(shapes, each) ||
                (LLVMIsAStoreInst(each) && !is_in_loop(shapes->cfg, loop, accessed_address(each)));
    }
    return may_gain && size <= LARGEST_LOOP ? size : 0;
}

struct plans {
    struct loop_plan *each; /* in the order of their loops */
    unsigned count;
};

/* A bound that is loaded in every iteration, for fear of the loop's stores, is first taken for an
 * invariant. */
static struct plans plan_loops(const struct shapes *shapes, LLVMBuilderRef builder)
{
    struct plans plans = {0};
    size_t copied = 0;
    EACH_NODE (node, shapes->cfg) {
        size_t size = is_header(node) ? size_if_suitable(shapes, node->loop) : 0;
        for (int assumes = 1; size && copied + size <= MOST_COPIED && assumes >= 0; assumes--) {
            struct loop_plan plan = {
                .induction = begin_induction(shapes->cfg, node->loop, builder, assumes)};
            if (plan_loop(shapes, &plan)) {
                *APPEND(plans.each, plans.count) = plan;
                copied += size;
                break;
            }
            if (plan.induction.assumed.count == 0)
                break;
        }
    }
    return plans;
}

static struct map cached_accesses(const struct plans *plans)
{
    struct map cached = {0};
    EACH_OF (const struct loop_plan, plan, plans->each, plans->count)
        EACH_OF (const struct stream, stream, plan->streams, plan->count)
            EACH_OF (const struct member, member, stream->members, stream->count)
                if (stream->treatment > WRITE_THROUGH)
                    map_put(&cached, member->access, member->access);
    return cached;
}

static void report_plan(struct kernel *kernel, const struct loop_plan *plan)
{
    const char *proviso = plan->holds ? ", if a test before the loop allows it" : "";
    EACH_OF (const struct stream, stream, plan->streams, plan->count) {
        const char *text = stream->treatment == IN_WINDOW
                               ? "each thread's row is moved in runs and transposed"
                               : "a value in global memory is kept in a register";
        if (stream->treatment != IN_MEMORY)
            add_line_note(kernel, stream->members[0].access, format("%s%s", text, proviso), ALWAYS);
    }
}

bool cache_accesses(struct kernel *kernel)
{
    kernel->size = count_instructions(kernel->function);
    const struct cfg *cfg = build_cfg(kernel->function);
    bool has_work = false;
    EACH_NODE (node, cfg) {
        if (is_header(node) && poll_in(cfg, node->loop)) /* what may wait is left for idle.c */
            return false;
        has_work |= is_header(node);
    }
    if (!has_work)
        return false;

    const struct shapes *shapes = find_shapes(cfg, (struct variant){16, GPUSHIM__WHOLE_ROWS});
    LLVMBuilderRef builder = LLVMCreateBuilder();
    struct plans plans = plan_loops(shapes, builder);
    struct map cached = cached_accesses(&plans);
    if (cached.count > 0 && prefers_one_lane(shapes, &cached))
        plans = plan_loops(find_shapes(cfg, (struct variant){1, GPUSHIM__WHOLE_ROWS}), builder);
    else
        kernel->needs_vectors = cached.count > 0;

    /* A plan may mention the phis that an earlier loop leaves by. */
    for (unsigned i = plans.count; i-- > 0;) {
        report_plan(kernel, &plans.each[i]);
        promote_streams(&plans.each[i]);
    }
    LLVMDisposeBuilder(builder);
    return plans.count > 0 || count_instructions(kernel->function) != kernel->size;
}
