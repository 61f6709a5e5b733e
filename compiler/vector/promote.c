/* promote.c: carry out caching.c's plan for a loop. The code is still that of one thread.
 *
 * A loop with windows is cut into strips, but stays one loop, so that its counters keep their
 * shapes:
 *
 *     header:  if (position == length) {
 *                  flush each window's dirty elements;
 *                  done += length, position = 0, length = as many iterations as the windows hold;
 *                  fill each window with what this thread reads in that many;
 *              }
 *              the body, with window[position * step + offset] for each access;
 *              position++;
 *     exit:    flush again.
 *
 * All state is in locals, for sroa to promote. */
#include "caching.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

enum { WINDOW_ALIGN = 64 };

struct promoter {
    const struct induction *induction;
    LLVMBuilderRef builder;
    LLVMValueRef function;
    LLVMValueRef entering, leaving;      /* instructions that run before the loop, and after it */
    LLVMValueRef position, length, done; /* locals: two i32s and an i64 */
    struct window *windows;
    unsigned window_count;
};

struct window {
    const struct stream *stream;
    int64_t step;
    LLVMValueRef array;
    LLVMValueRef dirty; /* a local with a bit for each element, if the stream stores */
};

/* ---- What later passes ask ------------------------------------------------------------------- */

bool is_window_move(LLVMValueRef value)
{
    return calls(value, "gang.move");
}

bool is_gang_minimum(LLVMValueRef value)
{
    return calls(value, "gang.minimum.");
}

bool is_read_only_window(LLVMValueRef alloca)
{
    return number_on(alloca, "gpushim.read_only_window");
}

bool is_speculative_window(LLVMValueRef alloca)
{
    return number_on(alloca, "gpushim.speculative_window");
}

bool is_in_fallback(LLVMValueRef instruction)
{
    return number_on(instruction, "gpushim.fallback");
}

/* ---- Small pieces ---------------------------------------------------------------------------- */

/* The least of an i1 or an unsigned i32 over the active lanes, which so is uniform. */
static LLVMValueRef gang_minimum(LLVMBuilderRef builder, LLVMValueRef value)
{
    return CALL(format("gang.minimum.%u", bits_in(value)), LLVMTypeOf(value), value);
}

static LLVMValueRef new_local(const struct promoter *promoter, LLVMTypeRef type)
{
    return LLVMBuildAlloca(at_start_of(promoter->function), type, "");
}

static LLVMValueRef new_counter(const struct promoter *promoter, LLVMTypeRef type)
{
    LLVMValueRef local = new_local(promoter, type);
    LLVMBuildStore(before(promoter->entering), LLVMConstNull(type), local);
    return local;
}

static LLVMValueRef value_of(LLVMBuilderRef builder, LLVMValueRef local)
{
    return BUILD(Load2, LLVMGetAllocatedType(local), local);
}

/* Puts a block on the edge, and returns its branch. */
static LLVMValueRef split_edge(LLVMBuilderRef builder, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(from);
    LLVMBasicBlockRef middle = LLVMAppendBasicBlock(function_of(branch), "");
    LLVMSetSuccessor(branch, LLVMGetSuccessor(branch, 0) != to, middle);
    rename_edge(builder, to, from, middle);
    LLVMPositionBuilderAtEnd(builder, middle);
    return LLVMBuildBr(builder, to);
}

static LLVMBasicBlockRef way_out(const struct induction *induction, const struct node *exit)
{
    unsigned way = in_loop(exit->successors[0], induction->loop);
    return LLVMGetSuccessor(LLVMGetBasicBlockTerminator(exit->block), way);
}

/* ---- The loop as it was ---------------------------------------------------------------------- */

static void leave_copy_alike(const struct induction *induction, const struct node *exit,
                             const struct map *copies)
{
    LLVMBasicBlockRef from = map_get(copies, exit->block);
    EACH_INSTRUCTION (phi, way_out(induction, exit)) {
        if (!LLVMIsAPHINode(phi))
            break;
        LLVMValueRef value = copied(copies, incoming_from(phi, exit->block));
        LLVMAddIncoming(phi, &value, &from, 1);
    }
}

/* Returns the branch that ends the new preheader of the first loop. */
static LLVMValueRef add_fallback(const struct loop_plan *plan, LLVMValueRef entering)
{
    const struct induction *induction = &plan->induction;
    LLVMBuilderRef builder = induction->builder;
    LLVMBasicBlockRef preheader = LLVMGetInstructionParent(entering);
    const struct node *header = induction->loop->header;
    struct node_list nodes = {induction->cfg->nodes + header->number,
                              induction->loop->latch->number - header->number};
    struct map copies = {0};
    copy_nodes(builder, &nodes, preheader, preheader, &copies);
    for (unsigned i = 0; i < induction->exits.count; i++)
        leave_copy_alike(induction, induction->exits.nodes[i], &copies);
    EACH_INSTRUCTION_IN_LOOP (each, induction->cfg, induction->loop)
        put_number(map_get(&copies, each), "gpushim.fallback", 1);

    LLVMValueRef onward = split_edge(builder, preheader, header->block);
    LLVMInstructionEraseFromParent(entering);
    LLVMPositionBuilderAtEnd(builder, preheader);
    LLVMBuildCondBr(builder, gang_minimum(builder, BUILD(Freeze, plan->holds)),
                    LLVMGetInstructionParent(onward), map_get(&copies, header->block));
    return onward;
}

/* ---- Registers ------------------------------------------------------------------------------- */

/* A copy of an access, at another address. */
static LLVMValueRef access_like(LLVMValueRef access, LLVMValueRef built)
{
    unsigned tbaa = metadata_kind("tbaa");
    LLVMSetAlignment(built, LLVMGetAlignment(access));
    LLVMSetMetadata(built, tbaa, LLVMGetMetadata(access, tbaa));
    LLVMInstructionSetDebugLoc(built, LLVMInstructionGetDebugLoc(access));
    return built;
}

/* The register for one element of a stream. */
struct cell {
    LLVMValueRef local, address;
    bool is_stored_back;
};

static struct cell load_cell(const struct promoter *promoter, const struct stream *stream,
                             const struct member *member)
{
    LLVMTypeRef type = accessed_type(member->access);
    LLVMValueRef local = new_local(promoter, type);
    LLVMBuilderRef builder = before(promoter->entering);
    LLVMValueRef address = stream->address.first;
    if (member->offset != 0)
        address = at_offset(builder, address, (uint64_t)member->offset);
    LLVMBuildStore(builder, access_like(member->access, BUILD(Load2, type, address)), local);
    return (struct cell){.local = local, .address = address};
}

static void use_registers(const struct promoter *promoter, const struct stream *stream)
{
    struct cell *cells = allocate((size_t)(stream->span.end - stream->span.start), sizeof *cells);
    EACH_OF (const struct member, member, stream->members, stream->count) {
        struct cell *cell = &cells[member->offset - stream->span.start];
        LLVMValueRef access = member->access;
        if (!cell->local)
            *cell = load_cell(promoter, stream, member);
        if (LLVMIsALoadInst(access)) {
            replace(access, LLVMBuildLoad2(before(access), LLVMTypeOf(access), cell->local, ""));
            continue;
        }

        LLVMBuildStore(before(access), operand(access, 0), cell->local);
        if (stream->treatment == WRITE_THROUGH)
            continue;
        LLVMBuilderRef builder = before(promoter->leaving);
        if (!cell->is_stored_back)
            access_like(access,
                        LLVMBuildStore(builder, value_of(builder, cell->local), cell->address));
        cell->is_stored_back = true;
        replace(access, NULL);
    }
}

/* ---- Windows --------------------------------------------------------------------------------- */

/* Where the window's element 0 is, from the stream's address in the strip's first iteration. A
 * stream that goes down starts at the top of its window. */
static int64_t window_start(const struct window *window)
{
    const struct stream *stream = window->stream;
    return window->step > 0 ? stream->span.start
                            : stream->span.end - GPUSHIM__WINDOW * stream->size;
}

/* Elements of 1 and 2 bytes take 4 in a window. */
static LLVMTypeRef window_element(const struct stream *stream)
{
    return stream->size == 8 ? I64 : I32;
}

static void redirect(const struct window *window, const struct member *member,
                     LLVMValueRef position)
{
    LLVMValueRef access = member->access;
    LLVMBuilderRef builder = before(access);
    int64_t size = window->stream->size;
    LLVMTypeRef element = window_element(window->stream), type = accessed_type(access);
    LLVMTypeRef held = size >= 4 ? type : element;
    LLVMValueRef index = BUILD(NSWAdd, BUILD(NSWMul, position, i32(window->step / size)),
                               i32((member->offset - window_start(window)) / size));
    LLVMValueRef place =
        BUILD(GEP2, element, window->array, (LLVMValueRef[]){BUILD(ZExt, index, I64)}, 1);
    if (LLVMIsALoadInst(access)) {
        LLVMValueRef value = BUILD(Load2, held, place);
        if (held != type)
            value = BUILD(BitCast, BUILD(Trunc, value, integer_like(type)), type);
        replace(access, value);
        return;
    }
    LLVMValueRef value = operand(access, 0);
    if (held != type)
        value = BUILD(ZExt, BUILD(BitCast, value, integer_like(type)), held);
    LLVMBuildStore(builder, value, place);
    LLVMBuildStore(builder, BUILD(Or, value_of(builder, window->dirty), BUILD(Shl, i32(1), index)),
                   window->dirty);
    replace(access, NULL);
}

/* The address that is `offset` from the stream's, in the first iteration of this strip. */
static LLVMValueRef in_strip(const struct promoter *promoter, const struct window *window,
                             int64_t offset)
{
    LLVMBuilderRef builder = promoter->builder;
    LLVMValueRef travel = BUILD(Mul, value_of(builder, promoter->done), i64(window->step));
    LLVMValueRef bytes = BUILD(Add, travel, i64(offset));
    return BUILD(GEP2, I8, window->stream->address.first, &bytes, 1);
}

static void move(const struct promoter *promoter, const struct window *window,
                 LLVMValueRef elements, bool flushes)
{
    LLVMBuilderRef builder = promoter->builder;
    enum gpushim__window_move fill =
        window->step > 0 ? GPUSHIM__FILL_UPWARDS : GPUSHIM__FILL_DOWNWARDS;
    CALL("gang.move", VOID, window->array, in_strip(promoter, window, window_start(window)),
         elements, i32(window->stream->size), i32(flushes ? GPUSHIM__FLUSH : fill));
}

static void flush_windows(const struct promoter *promoter)
{
    EACH_OF (const struct window, window, promoter->windows, promoter->window_count) {
        if (!window->dirty)
            continue;
        move(promoter, window, value_of(promoter->builder, window->dirty), true);
        LLVMBuildStore(promoter->builder, i32(0), window->dirty);
    }
}

/* A loop with several exits may leave in any iteration, after which its row may end. So a strip
 * keeps to the page that its first iteration reads. Returns how many iterations that allows. */
static LLVMValueRef iterations_on_page(const struct promoter *promoter, const struct window *window)
{
    LLVMBuilderRef builder = promoter->builder;
    const struct span *span = &window->stream->span;
    LLVMValueRef edge = in_strip(promoter, window, window->step > 0 ? span->end - 1 : span->start);
    LLVMValueRef bits = BUILD(PtrToInt, edge, I32);
    LLVMValueRef room =
        BUILD(And, window->step > 0 ? BUILD(Not, bits) : bits, i32(SMALLEST_PAGE - 1));
    return BUILD(Add, BUILD(UDiv, room, i32(llabs(window->step))), i32(1));
}

static LLVMValueRef strip_length(const struct promoter *promoter)
{
    LLVMBuilderRef builder = promoter->builder;
    unsigned most = GPUSHIM__WINDOW;
    EACH_OF (const struct window, window, promoter->windows, promoter->window_count)
        most = least(most, iterations_per_window(window->stream));
    LLVMValueRef length = i32(most);
    if (promoter->induction->exits.count == 1)
        return length;
    EACH_OF (const struct window, window, promoter->windows, promoter->window_count)
        length = INTRINSIC("llvm.umin", length, iterations_on_page(promoter, window));
    return gang_minimum(builder, length);
}

static void start_strip(const struct promoter *promoter)
{
    LLVMBuilderRef builder = promoter->builder;
    flush_windows(promoter);
    LLVMValueRef done = BUILD(Add, value_of(builder, promoter->done),
                              BUILD(ZExt, value_of(builder, promoter->length), I64));
    LLVMBuildStore(builder, done, promoter->done);
    LLVMValueRef length = strip_length(promoter);
    LLVMBuildStore(builder, length, promoter->length);
    LLVMBuildStore(builder, i32(0), promoter->position);

    /* How many of the strip's iterations this thread may run, after the first. */
    LLVMValueRef more = BUILD(Trunc,
                              INTRINSIC("llvm.umin", BUILD(Sub, promoter->induction->last, done),
                                        BUILD(ZExt, BUILD(Sub, length, i32(1)), I64)),
                              I32);
    EACH_OF (const struct window, window, promoter->windows, promoter->window_count) {
        const struct stream *stream = window->stream;
        if (!stream->loads)
            continue;
        int64_t spare = GPUSHIM__WINDOW - (stream->span.end - stream->span.start) / stream->size;
        LLVMValueRef unread =
            BUILD(Sub, i32(spare), BUILD(Mul, more, i32(llabs(window->step) / stream->size)));
        move(promoter, window, BUILD(BinOp, window->step > 0 ? LLVMLShr : LLVMShl, i32(-1), unread),
             false);
    }
}

static void add_window(struct promoter *promoter, const struct stream *stream)
{
    struct window *window = APPEND(promoter->windows, promoter->window_count);
    window->stream = stream;
    is_constant(stream->address.step, &window->step);
    window->array = new_local(promoter, LLVMArrayType2(window_element(stream), GPUSHIM__WINDOW));
    LLVMSetAlignment(window->array, WINDOW_ALIGN);
    if (stream->stores)
        window->dirty = new_counter(promoter, I32);
    else
        put_number(window->array, "gpushim.read_only_window", 1);

    EACH_OF (const struct member, member, stream->members, stream->count)
        if (promoter->induction->exits.count > 1 ||
            !always_runs(promoter->induction, member->access))
            put_number(window->array, "gpushim.speculative_window", 1);
}

static void use_windows(struct promoter *promoter)
{
    LLVMBuilderRef builder = promoter->builder;
    promoter->position = new_counter(promoter, I32);
    promoter->length = new_counter(promoter, I32);
    promoter->done = new_counter(promoter, I64);

    LLVMBasicBlockRef header = promoter->induction->loop->header->block;
    LLVMValueRef first = LLVMGetFirstInstruction(header);
    while (LLVMIsAPHINode(first))
        first = LLVMGetNextInstruction(first);
    LLVMMetadataRef line = LLVMInstructionGetDebugLoc(promoter->windows->stream->members->access);
    LLVMBasicBlockRef body = split_before(builder, first);
    LLVMBasicBlockRef refill = LLVMAppendBasicBlock(promoter->function, "");
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(header));
    LLVMPositionBuilderAtEnd(builder, header);
    LLVMSetCurrentDebugLocation2(builder, line);
    LLVMValueRef is_over = BUILD(ICmp, LLVMIntEQ, value_of(builder, promoter->position),
                                 value_of(builder, promoter->length));
    LLVMBuildCondBr(builder, is_over, refill, body);
    LLVMPositionBuilderAtEnd(builder, refill);
    start_strip(promoter);
    LLVMBuildBr(builder, body);
    if (promoter->leaving) {
        LLVMPositionBuilderBefore(builder, promoter->leaving);
        flush_windows(promoter);
    }

    LLVMPositionBuilderBefore(builder, first);
    LLVMValueRef position = value_of(builder, promoter->position);
    LLVMBuildStore(builder, BUILD(NUWAdd, position, i32(1)), promoter->position);
    EACH_OF (const struct window, window, promoter->windows, promoter->window_count)
        EACH_OF (const struct member, member, window->stream->members, window->stream->count)
            redirect(window, member, position);
}

void promote_streams(struct loop_plan *plan)
{
    const struct induction *induction = &plan->induction;
    const struct node *preheader = induction->cfg->nodes[induction->loop->header->number - 1];
    LLVMValueRef entering = LLVMGetBasicBlockTerminator(preheader->block);
    struct promoter promoter = {
        .induction = induction, .builder = induction->builder, .function = function_of(entering)};
    promoter.entering = plan->holds ? add_fallback(plan, entering) : entering;
    if (induction->exits.count == 1) {
        const struct node *exit = induction->exits.nodes[0];
        promoter.leaving = split_edge(promoter.builder, exit->block, way_out(induction, exit));
    }

    EACH_OF (const struct stream, stream, plan->streams, plan->count) {
        if (stream->treatment == IN_WINDOW)
            add_window(&promoter, stream);
        else if (stream->treatment != IN_MEMORY)
            use_registers(&promoter, stream);
    }
    if (promoter.window_count > 0)
        use_windows(&promoter);
}
