/* The passes that make observed code, in the order that profile.c runs them. */
#ifndef GPUSHIM_PROFILE_PASSES_H
#define GPUSHIM_PROFILE_PASSES_H

#include "compiler/device/device.h"
#include "compiler/ir/cfg.h"

#include <gpushim/detail/observed.h>

/* ---- imports.c ---- */

#define IMPORTS_SYMBOL "gpushim__imports"
void number_imports(LLVMModuleRef module);
void take_imports(LLVMModuleRef module);

/* ---- spaces.c ---- */

void stand_in_for_shared(LLVMModuleRef module);
void lay_out_shared(LLVMModuleRef module);
void tag_spaces(LLVMValueRef function);

/* The one object that a pointer is derived from, whichever way its phis and selects go; or NULL. */
LLVMValueRef sole_base_of(LLVMValueRef pointer);

/* These take a base, which may be NULL. */
enum gpushim__site_space space_of(LLVMValueRef base);
bool is_kernel_argument(LLVMValueRef base); /* a struct, which a GPU has among its constants */
bool is_emulators_own(LLVMValueRef base);   /* it stands for hardware, as a barrier's word does */
void describe_array(LLVMValueRef base, struct gpushim__observed_site *site);

/* ---- copies.c ---- */

void hide_special_copies(LLVMModuleRef module);
void expand_copies(LLVMValueRef function);
void restore_special_copies(LLVMModuleRef module);

/* Meanwhile, each cp.async is a call with these operands. It reads BYTES, and writes SIZE. */
enum { ASYNC_TO, ASYNC_FROM, ASYNC_SIZE, ASYNC_BYTES };
bool is_async_copy(LLVMValueRef value);

/* ---- optimise.c ---- */

void optimise_for_gpu(LLVMModuleRef module);

/* ---- locations.c ---- */

struct location {
    const char *file, *function;
    unsigned line, column;
};

void keep_locations(LLVMValueRef function);                  /* before passes that may drop them */
LLVMMetadataRef debug_location_of(LLVMValueRef instruction); /* its own, or the nearest; or NULL */
struct location location_of(LLVMValueRef instruction);

/* Is it in one of these files of ours, or in what they call? `patterns` are as for matches(). */
bool comes_from_header(LLVMValueRef instruction, const char *patterns);
bool is_in_our_header(LLVMValueRef instruction);

const char *folder_compiled_in(LLVMValueRef function);

/* ---- waits.c ---- */

bool starts_emulated_atomic(LLVMValueRef value); /* the load before such a loop */
bool emulates_atomic(const struct loop *loop);   /* which may be NULL */

/* For each node, by number: the outermost loop of whose spin it is a part; or NULL. */
const struct loop **find_spins(const struct cfg *cfg);
void observe_first_try(const struct cfg *cfg, const struct loop **spins, LLVMValueRef observation);

/* ---- points.c, arithmetic.c, order.c and describe.c ---- */

struct sites {
    struct gpushim__observed_site *all;
    size_t count;
    unsigned points;
};

struct sites add_observations(LLVMModuleRef module);

static inline bool is_any_atomic(LLVMValueRef value)
{
    return IS_OP(value, atomic) || LLVMIsAAtomicRMWInst(value) || LLVMIsAAtomicCmpXchgInst(value);
}

bool is_free(LLVMValueRef instruction); /* a GPU needs no instruction for it */
void add_flops(LLVMValueRef instruction, uint32_t flops[GPUSHIM__FLOP_KINDS]);

bool depends_on_order(LLVMModuleRef module);
bool shows_order_of_lanes(LLVMModuleRef module);

void write_description(LLVMValueRef kernel, struct sites sites, bool is_ordered, const char *path);

#endif
