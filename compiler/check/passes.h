/* The passes of gpushim-check, in the order that main.c runs them. Each file explains its own. */
#ifndef GPUSHIM_CHECK_PASSES_H
#define GPUSHIM_CHECK_PASSES_H

#include "compiler/cu/passes.h"
#include "compiler/cu/write.h"

#include <gpushim/detail/check.h>

#define EACH_USER(user, value)                                                                     \
    for (LLVMUseRef user##_use = LLVMGetFirstUse(value); user##_use;                               \
         user##_use = LLVMGetNextUse(user##_use))                                                  \
        for (LLVMValueRef user = LLVMGetUser(user##_use); user; user = NULL)

enum { WIDEST_ACCESS = 16 }; /* of a GPU, in bytes */
enum { SMALL_COPY = 1024 };  /* the most bytes that checked code makes room for on its stack */

struct checked_kernel {
    const char *id;
    LLVMValueRef function;
    struct checked_kernel *next;
};

/* ---- On the module ---- */

LLVMValueRef adopt_twins(LLVMModuleRef module); /* returns a global that keeps imports alive */
struct checked_kernel *choose_kernels(LLVMModuleRef module);
void inline_calls(LLVMModuleRef module);
LLVMValueRef hide_variables(LLVMModuleRef module); /* returns the array of their records */

/* ---- On each function, around the promotion of its locals ---- */

void catch_results(LLVMValueRef function);
void clear_padding(LLVMValueRef function);
void protect_copies(LLVMValueRef function);
void shadow_locals(LLVMValueRef function);

void pass_origins(LLVMModuleRef module);

void remove_pins(LLVMValueRef function);
void watch_spins(LLVMValueRef function);
void announce_locals(LLVMValueRef function);
void check_warp_operations(LLVMValueRef function);
void check_atomics(LLVMValueRef function);
void check_accesses(LLVMValueRef function);
void check_barriers_and_calls(LLVMValueRef function);

/* ---- On the module again ---- */

void locate_variables(LLVMModuleRef module, bool describe);
void describe_kernels(LLVMModuleRef module, const struct checked_kernel *kernels,
                      LLVMValueRef variables);

/* ---- sites.c ---- */

/* What a struct gpushim__site says beyond its place. */
struct deed {
    LLVMValueRef variable; /* or NULL */
    uint64_t size, align;
    unsigned flags;
    enum gpushim__scope scope;
    bool waits;
};

LLVMValueRef site_for(LLVMValueRef instruction, struct deed deed);
const char *text_of_site(LLVMValueRef instruction); /* "FILE:LINE" */

/* ---- known.c ---- */

/* Only the file that clang was given needs this, since it may use #line to go by other names. */
void read_known_races(const char *path);
bool is_known_race(const char *file, unsigned line);

/* ---- variables.c ---- */

/* An object is an alloca, a function's argument, a table, or what stands for another variable. */
bool is_object(LLVMValueRef value);
bool is_local(LLVMValueRef object); /* of a size that is known */
bool is_table(LLVMValueRef object);
uint64_t bytes_in(LLVMValueRef object); /* a local or a table */
uint64_t bytes_of_locals(LLVMValueRef function);

/* The struct gpushim__variable of an object, which `user` uses; or NULL if it has none. */
LLVMValueRef variable_for(LLVMValueRef object, LLVMValueRef user);
void forget_locals(void); /* before any is deleted */

/* ---- origins.c ---- */

LLVMValueRef base_of(LLVMValueRef pointer);        /* past the offsets and casts that made it */
LLVMValueRef object_of(LLVMValueRef pointer);      /* that it comes from on every path, or NULL */
LLVMValueRef origin_parameter(LLVMValueRef param); /* that parameters.c has added, or NULL */
LLVMValueRef origin_of(LLVMValueRef pointer);      /* as in check.h; this may move the builder */

/* Is it a constant number of bytes into its underlying_object? */
bool has_fixed_offset(LLVMValueRef pointer, int64_t *offset);
bool is_plainly_within(LLVMValueRef pointer, uint64_t bytes); /* a local or a table */

/* ---- copies.c and unset.c ---- */

/* The bytes that a load, a store, a copy or a fill touches, unless only the running code knows. */
bool has_fixed_size(LLVMValueRef access, uint64_t *bytes);

void pin(LLVMBuilderRef builder, LLVMValueRef pointer); /* keeps a local in memory, whole */
bool is_pin(LLVMValueRef instruction);
bool is_porch(LLVMValueRef local);
LLVMValueRef unset_bytes_of(LLVMValueRef porch); /* as in check.h, so it may be a null pointer */

/* ---- accesses.c ---- */

/* The site of an access, the address and its origin, which start the arguments of most calls. */
struct request {
    LLVMValueRef site, address, origin;
};

struct request request_for(LLVMValueRef access, LLVMValueRef address, struct deed deed);
enum gpushim__scope scope_of(LLVMValueRef operation);

/* ---- calls.c ---- */

bool calls_users_code(LLVMValueRef instruction);

/* ---- build.c ---- */

#define ARGUMENTS(...) (LLVMValueRef[]){__VA_ARGS__}, COUNT(((LLVMValueRef[]){__VA_ARGS__}))

/* A call of a function that returns nothing, made only if `condition` holds. */
void call_if(LLVMBuilderRef builder, LLVMValueRef condition, const char *name,
             LLVMValueRef *arguments, unsigned count);
bool is_conditional(LLVMValueRef callee); /* of such a call */

LLVMBuilderRef after(LLVMValueRef instruction);                /* and past any phis */
LLVMValueRef add_local(LLVMValueRef function, uint64_t bytes); /* this moves the builder */
LLVMValueRef add_record(LLVMModuleRef module, const char *name, LLVMValueRef value);
LLVMModuleRef module_of(LLVMValueRef instruction);
void replace(LLVMValueRef instruction, LLVMValueRef value); /* NULL if it has no result */

bool is_scalar(LLVMTypeRef type); /* of 1, 2, 4 or 8 whole bytes */
LLVMValueRef to_bits(LLVMBuilderRef builder, LLVMValueRef scalar);
LLVMValueRef from_bits(LLVMBuilderRef builder, LLVMValueRef bits, LLVMTypeRef type);

#endif
