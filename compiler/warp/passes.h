/* The passes of gpushim-warp, in the order that main.c runs them. Each file explains its own. */
#ifndef GPUSHIM_WARP_PASSES_H
#define GPUSHIM_WARP_PASSES_H

#include "builtin.h"
#include "cfg.h"

struct target {
    const char *triple;
    bool x86;
    unsigned vector_bits; /* 256 with AVX2, else 128 */
    bool debug;           /* give warp code a line table */
};

struct kernel {
    const char *name;
    LLVMValueRef function;     /* of one thread; NULL once it is refused */
    const char *refusal;       /* why it has no warp code, or none for some blocks: "it ..." */
    struct map shared_offsets; /* of each static shared variable, a uint64_t */
    uint64_t shared_bytes;     /* without padding */
    struct map constants;      /* the GPUSHIM_CONSTANTs that it reads, each to itself */
    struct kernel *next;
};

/* One way to cut a block into gangs of threads that run in lockstep. */
struct variant {
    unsigned lanes;
    enum gpushim__layout layout;
};

void retarget(LLVMModuleRef module, const struct target *target);
struct kernel *survey(LLVMModuleRef module);
void prepare(LLVMModuleRef module, const struct kernel *kernels);

void forward_fields(LLVMValueRef function); /* for prepare */

/* These return why the kernel cannot have warp code, or NULL. */
const char *check_support(LLVMValueRef function);
const char *separate_tails(LLVMValueRef function);

/* For prepare, and for a pass that has changed the control flow: the form that build_cfg needs. */
void canonicalise(LLVMModuleRef module);

const struct variant *choose_variants(const struct cfg *cfg); /* ends with one of no lanes */
struct shapes *find_shapes(const struct cfg *cfg, struct variant variant);

/* These too. */
const char *check_polling(const struct cfg *cfg);
const char *check_meetings(const struct shapes *shapes);

/* Adds a function of type gpushim__entry to the kernel's module. */
void widen(const struct kernel *kernel, const struct shapes *shapes, const struct target *target,
           const char *symbol);

void finish_line_tables(LLVMModuleRef module);

#endif
