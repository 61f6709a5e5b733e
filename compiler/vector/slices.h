/* Loops of one basic block, and copies of the parts of them that given values depend on. */
#ifndef GPUSHIM_VECTOR_SLICES_H
#define GPUSHIM_VECTOR_SLICES_H

#include "shape.h"

/* What the registers have room for, in gangs of a given width. */
struct room {
    unsigned loop, part; /* the bytes of a lane that each may carry */
    bool packs;          /* shuffles are costly, and need registers that the sums want */
};

struct room room_for(unsigned lanes);

struct simple_loop {
    LLVMBasicBlockRef preheader, body, exit;
    LLVMValueRef condition;
    bool repeats_if; /* the value of that */
    unsigned trips;  /* 0 unless it is a small constant */
};

/* Is the block a loop that only computes and accesses memory, and that ends by a counter? */
bool read_simple_loop(LLVMBasicBlockRef block, struct simple_loop *loop);
bool is_inside(const struct simple_loop *loop, LLVMValueRef value);

/* Adds to `slice` the value and all in the loop that it needs, but not what lies behind `ends`. */
void add_to_slice(const struct simple_loop *loop, LLVMValueRef value, const struct map *ends,
                  struct map *slice);

/* `copies` maps the loop's instructions to those of one copy. */
void copy_instruction(LLVMBuilderRef builder, LLVMValueRef instruction, struct map *copies);

/* For --report: "a loop ...". */
void note_loop(struct kernel *kernel, const struct simple_loop *loop, const char *text);

/* Once nothing else uses its values, and its exit has another way in. */
void delete_loop(const struct simple_loop *loop);

#endif
