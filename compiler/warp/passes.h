/* The passes of gpushim-warp, in the order that main.c runs them. Each file explains its own. */
#ifndef GPUSHIM_WARP_PASSES_H
#define GPUSHIM_WARP_PASSES_H

#include "cfg.h"
#include "compiler/ir/builtin.h"
#include "compiler/ir/retarget.h"

/* Something slow that warp code does at one line of the source. */
enum slowness { GATHERS, BY_LANE };

/* When code runs, from the least often. What is rare is kept short, and goes unreported. */
enum need { RARELY, WITH_IDLE_LANES, IF_GUESS_FAILS, ALWAYS };

struct note {
    struct place place;
    const char *what; /* "a load" */
    enum slowness slowness;
    enum need need;
    struct note *next;
};

struct kernel {
    const char *name;
    LLVMValueRef function;     /* of one thread; NULL once it is refused */
    const char *refusal;       /* why it has no warp code, or none for some blocks: "it ..." */
    struct map shared_offsets; /* of each static shared variable, a uint64_t */
    uint64_t shared_bytes;     /* without padding */
    struct map constants;      /* the GPUSHIM_CONSTANTs that it reads, each to itself */
    struct note *notes;
    bool noted; /* those are complete */
    struct kernel *next;
};

/* One way to cut a block into gangs of threads that run in lockstep. */
struct variant {
    unsigned lanes;
    enum gpushim__layout layout;
};

struct kernel *survey(LLVMModuleRef module);
void prepare(LLVMModuleRef module, const struct kernel *kernels);

/* For prepare. */
void forward_fields(LLVMValueRef function);
void expand_bulk(LLVMValueRef function);

/* private.c: the size of an alloca's elements if it can be laid out by lane, or could be but for
 * copies and fills; or else 0. And the bytes that one lane's takes. */
uint64_t interleaving_unit(LLVMValueRef alloca, bool but_for_bulk);
uint64_t private_stride(LLVMValueRef alloca);

/* grid.c: is it blockIdx.x * blockDim.x + threadIdx.x? Does the kernel need its blocks for nothing
 * else? Its sums may all have one constant in place of blockDim.x: that is its pitch, or else 0. */
bool is_grid_x(LLVMValueRef value);
bool may_run_across_blocks(const struct cfg *cfg);
uint32_t block_pitch(const struct cfg *cfg);

/* These return why the kernel cannot have warp code, or NULL. */
const char *check_support(LLVMValueRef function);
const char *separate_tails(LLVMValueRef function);

/* For prepare, and for a pass that has changed the control flow: the form that build_cfg needs. */
void canonicalise(LLVMModuleRef module);

const struct variant *choose_variants(const struct cfg *cfg); /* ends with one of no lanes */
bool has_rows(const struct cfg *cfg);                         /* it asks for a thread's y or z */
struct shapes *find_shapes(const struct cfg *cfg, struct variant variant);

/* These too. */
const char *check_polling(const struct cfg *cfg);
const char *check_meetings(const struct shapes *shapes);

bool may_poll_around(const struct cfg *cfg, const struct node *node); /* for another block */
struct plan *make_plan(const struct shapes *shapes, bool is_last_resort);

/* Adds a function of type gpushim__entry to the kernel's module. */
void widen(struct kernel *kernel, const struct shapes *shapes, const struct plan *plan,
           const struct target *target, const char *symbol);

void finish_line_tables(LLVMModuleRef module);
void optimise(LLVMModuleRef module, const struct target *target);

bool gains_from_avx512(const struct cfg *cfg);
const char *choose_for_twin(LLVMValueRef variant); /* returns the twin's symbol */
void keep_twins(LLVMModuleRef module);

#endif
