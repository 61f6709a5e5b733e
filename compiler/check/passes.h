/* The passes that make checked code, in the order that check.c runs them. */
#ifndef GPUSHIM_CHECK_PASSES_H
#define GPUSHIM_CHECK_PASSES_H

#include "compiler/ir/cfg.h"
#include "compiler/scalar/passes.h"

#include <gpushim/detail/check.h>

enum { WIDEST_ACCESS = 16 }; /* of a GPU, in bytes */
enum { SMALL_COPY = 1024 };  /* the most bytes that checked code makes room for on its stack */

/* ---- On the module ---- */

LLVMValueRef adopt_exports(LLVMModuleRef module); /* returns a global that keeps imports alive */
void inline_and_distrust(LLVMModuleRef module);
LLVMValueRef hide_variables(LLVMModuleRef module); /* returns the array of their records */

/* ---- On each function, before and after its locals are promoted ---- */

void catch_results(LLVMValueRef function);
void clear_padding(LLVMValueRef function);
void protect_copies(LLVMValueRef function);
void place_switches(LLVMValueRef function);
void expose_declarations(LLVMValueRef function);

void gather_declarations(LLVMValueRef function);
void remove_pins(LLVMValueRef function);
void drop_needless_declarations(LLVMValueRef function);
void watch_spins(LLVMValueRef function);

void follow_undefined_values(LLVMModuleRef module); /* on all at once */

void place_waits(LLVMValueRef function);
void announce_locals(LLVMValueRef function);
void check_warp_operations(LLVMValueRef function);
void pass_origins(LLVMValueRef function);
void check_atomics(LLVMValueRef function);
void check_accesses(LLVMValueRef function);
void check_barriers_and_calls(LLVMValueRef function);

/* ---- On the module again ---- */

void locate_hidden_variables(LLVMModuleRef module, bool describe);
void restore_stack_slots(LLVMModuleRef module);

/* ---- calls.c ---- */

bool calls_users_code(LLVMValueRef instruction);
uint32_t place_of_wait(LLVMValueRef call); /* as in check.h */

/* ---- polls.c ---- */

/* In a loop that may be a wait, any branch may be the one that leads to its end. */
void mark_polls_in(const struct cfg *cfg, const struct loop *loop, bool may_be_a_wait);
void mark_other_polls(const struct cfg *cfg); /* after all of its loops */

/* ---- sites.c ---- */

/* What a struct gpushim__site says beyond its place. */
struct site_details {
    LLVMValueRef variable; /* or NULL */
    uint64_t size, align;
    unsigned flags;
    enum gpushim__scope scope;
    bool waits;
    bool is_scalar; /* a load or a store that goes by SCALAR_ACCESS */
};

#define SCALAR_ACCESS "gpushim__check_scalar"

LLVMValueRef site_for(LLVMValueRef instruction, struct site_details details);
const char *text_of_site(LLVMValueRef instruction); /* "FILE:LINE" */

/* ---- known.c ---- */

/* Only the file that clang was given needs this, since it may use #line to go by other names. */
void read_known_races(const char *path);
bool is_known_race(const char *file, unsigned line);
const char *name_declared_at(LLVMValueRef instruction); /* or "" */

/* ---- variables.c ---- */

/* An object is an alloca, a function's argument, a table, or what stands for another variable. */
bool is_object(LLVMValueRef value);
bool is_local(LLVMValueRef object);      /* of a size that is known */
bool is_alloca_call(LLVMValueRef value); /* whose size only the running code knows */
bool is_table(LLVMValueRef object);
bool is_shared_array(LLVMValueRef object);
LLVMValueRef global_of(LLVMValueRef object); /* that it is or stands for, or NULL */
uint64_t bytes_in(LLVMValueRef object);      /* a local or a table */
uint64_t bytes_of_locals(LLVMValueRef function);
unsigned place_of_param(LLVMValueRef param);

/* The struct gpushim__variable of an object, which `user` uses; or NULL if it has none. */
LLVMValueRef variable_for(LLVMValueRef object, LLVMValueRef user);
LLVMValueRef variable_for_part(LLVMValueRef object, uint64_t bytes, LLVMValueRef user);
LLVMValueRef variable_declared_by(LLVMValueRef declaration); /* only for its name */
LLVMValueRef variable_for_alloca(LLVMValueRef call); /* the struct itself, with a size of 0 */
void locate_latecomers(LLVMModuleRef module);        /* uses added since locate_hidden_variables */
void forget_locals(void);                            /* before any is deleted */

/* ---- origins.c and parameters.c ---- */

LLVMValueRef base_of(LLVMValueRef pointer);         /* past the offsets and casts that made it */
LLVMValueRef object_of(LLVMValueRef pointer);       /* that it comes from on every path, or NULL */
LLVMValueRef origin_of(LLVMValueRef pointer);       /* as in check.h; this may move the builder */
LLVMValueRef received_origin(LLVMValueRef pointer); /* of one that is made of no other here */

/* Is it a constant number of bytes into its underlying_object? */
bool has_fixed_offset(LLVMValueRef pointer, int64_t *offset);
bool is_plainly_within(LLVMValueRef pointer, uint64_t bytes); /* a local or a table */

/* ---- copies.c ---- */

/* The bytes that a load, a store, a copy or a fill touches, unless only the running code knows. */
bool has_fixed_size(LLVMValueRef access, uint64_t *bytes);

bool is_copy(LLVMValueRef instruction);
LLVMValueRef length_of(LLVMValueRef bulk); /* a copy or a fill, as an i64 */
bool is_own(LLVMValueRef pointer);         /* plainly into a local or a table */

/* ---- shadows.c ---- */

LLVMValueRef unset_bytes_for(LLVMValueRef access);   /* as in check.h; may be a null pointer */
LLVMValueRef state_for_warp(LLVMValueRef operation); /* or NULL */
bool is_announced_with_shadow(LLVMValueRef local);

/* ---- accesses.c and parts.c ---- */

/* The site of an access, the address and its origin, which start the arguments of most calls. */
struct request {
    LLVMValueRef site, address, origin;
    LLVMValueRef leaves_part; /* whether a subscript does; the site and the origin are then its */
};

struct request request_for(LLVMValueRef access, LLVMValueRef address, struct site_details details);
void test_subscripts(LLVMValueRef access, LLVMValueRef address, struct site_details details,
                     struct request *request);

/* Make each call of SCALAR_ACCESS one of its site's `access`. This comes last, since other passes
 * take a call through a pointer for one of the user's code. */
void call_through_sites(LLVMModuleRef module);

#endif
