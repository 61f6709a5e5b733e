/* widen.c: write the function that runs gangs of threads as vector code.
 * Needs: shapes, for a kernel that has passed every check. Gives: a new function, and notes of what
 * is slow in it. Leaves the old one as it was. */
#include "widen.h"

#include <string.h>

static const char *name_for(LLVMValueRef instruction)
{
    if (is_access(instruction))
        return LLVMIsALoadInst(instruction) ? "a load" : "a store";
    if (IS_OP(instruction, atomic) || op_has(instruction, MOVES_VALUE))
        return IS_OP(instruction, atomic) ? "an atomic" : "a shuffle";
    if (op_of(instruction))
        return format("the operation %s", ops[op_of(instruction)].name);
    if (!LLVMIsACallInst(instruction))
        return "a division";
    const char *name = callee_name(instruction);
    name += starts_with(name, "llvm.") ? strlen("llvm.") : 0;
    return format("a call to %.*s", (int)strcspn(name, "."), name);
}

void note_slow(struct widener *w, LLVMValueRef instruction, enum slowness slowness)
{
    if (w->need == RARELY || is_in_fallback(instruction) || w->lanes == 1 || w->kernel->noted)
        return;
    add_line_note(w->kernel, instruction,
                  format("%s %s", name_for(instruction),
                         slowness == GATHERS ? "gathers" : "goes lane by lane"),
                  all_active(w) ? w->need : WITH_IDLE_LANES);
}

bool emit_instruction(struct widener *w, LLVMValueRef instruction)
{
    if (is_index(w->shapes, instruction)) { /* a scalar one is read where it is used */
        if (is_kept_as_vector(w, instruction))
            define(w, instruction, index_value(w, instruction));
        return true;
    }

    guard_against_pending(w, instruction);
    if (op_of(instruction))
        return emit_op(w, instruction);
    if (is_access(instruction) && w->lanes == 1)
        prefetch_for_later_threads(w, instruction);
    if (emit_as_update(w, instruction))
        return true;
    if (is_access(instruction))
        emit_access(w, instruction);
    else if (!LLVMIsACallInst(instruction) && !LLVMIsAAllocaInst(instruction))
        emit_arithmetic(w, instruction);
    else if (LLVMIsACallInst(instruction) && !is_hint(instruction))
        emit_call(w, instruction);
    return true;
}

LLVMValueRef widen(struct kernel *kernel, const struct shapes *shapes, const struct plan *plan,
                   const char *symbol)
{
    struct widener w = {
        .kernel = kernel,
        .shapes = shapes,
        .plan = plan,
        .lanes = shapes->variant.lanes,
        .need = ALWAYS,
    };
    builder = LLVMCreateBuilder();
    begin_entry(&w, symbol);
    begin_combining(&w);
    LLVMBasicBlockRef inputs_read = LLVMGetInsertBlock(builder);
    begin_waits(&w);
    EACH_INSTRUCTION (instruction, shapes->cfg->nodes[0]->block)
        if (LLVMIsAAllocaInst(instruction))
            place_private_memory(&w, instruction);

    for (unsigned n = 0; n < shapes->cfg->count; n++)
        find_neighbours(shapes, shapes->cfg->nodes[n]->block, &w.neighbours);
    emit_regions(&w);
    share_slots(&w);
    finish_slots(&w);
    LLVMPositionBuilderAtEnd(builder, inputs_read);
    emit_walk(&w);
    LLVMDisposeBuilder(builder);
    kernel->noted = true; /* the best variant speaks for all */
    return w.function;
}
