/* How each value differs between the lanes of a gang, and where lanes part and meet. */
#ifndef GPUSHIM_WARP_SHAPE_H
#define GPUSHIM_WARP_SHAPE_H

#include "passes.h"

/* From the most hopeful to the least. */
enum form {
    UNKNOWN, /* not reached yet */
    UNIFORM, /* the same in every active lane */
    AFFINE,  /* lane k holds lane 0's value plus k * stride, wrapping as its type does */
    STRIDED, /* affine unless an index wrapped before it was widened or masked; good for addresses
              */
    VARYING
};

struct shape {
    enum form form;
    int64_t stride; /* in bytes, for a pointer */

    /* Of a UNIFORM or AFFINE integer: */
    unsigned zeros;    /* lane 0's value ends in this many zero bits, at least */
    bool non_negative; /* in every lane */

    /* Of an AFFINE or STRIDED integer: as a signed number, it does not wrap between active lanes.
     */
    bool linear;

    /* Of a STRIDED value, which is worked out again wherever it is used: */
    unsigned cost;   /* in instructions */
    bool must_check; /* that its own instruction did not meet a wrap */
};

struct node_shape {
    bool divergent; /* lanes may take both ways out of it */
    bool join;      /* lanes may come to it by different edges, or in different iterations */

    /* The last divergent node whose lanes may not all have come together again here; or NULL. */
    const struct node *split_by;
};

struct shapes {
    const struct cfg *cfg;
    struct variant variant;
    struct map values;        /* a struct shape per instruction */
    struct node_shape *nodes; /* by number */
};

struct shape shape_of(const struct shapes *shapes, LLVMValueRef value);

/* arithmetic.c: the shape of an instruction that is no phi, call, alloca or memory access. */
struct shape arithmetic_shape(const struct shapes *shapes, LLVMValueRef instruction);

/* What is true of both. */
struct shape meet(struct shape a, struct shape b);

/* The bytes between one lane's copy of an alloca and the next's. */
uint64_t private_stride(LLVMValueRef alloca);

#endif
