/* The passes that make code for the thread engine, in the order that scalar.c runs them. Checked
 * code takes the same last steps. Each file explains its own. */
#ifndef GPUSHIM_SCALAR_PASSES_H
#define GPUSHIM_SCALAR_PASSES_H

#include "compiler/device/device.h"

void add_convergence(LLVMModuleRef module);
void add_journals(LLVMModuleRef module); /* in its place, for observed code */
void locate_variables(LLVMModuleRef module);
void describe_indices(LLVMModuleRef module);
void lower_operations(LLVMModuleRef module);
LLVMValueRef add_entry(LLVMValueRef function, const char *name); /* a hidden gpushim__entry */
void inline_fma(LLVMModuleRef module);
void displace_variables(LLVMModuleRef module);             /* vector code takes this step too */
void list_entries(LLVMModuleRef module, const char *kind); /* once the object is written */

/* journals.c: may a thread of observed code be waiting for another in this loop? */
struct cfg;
struct loop;
bool may_be_wait(const struct cfg *cfg, const struct loop *loop);

/* ---- variables.c and expressions.c ---- */

/* For the other back ends: what can change is defined in scalar code. */
void import_variables(LLVMModuleRef module);

/* Asks the library for a shared variable or a GPUSHIM_CONSTANT. `array` is the
 * struct gpushim__shared_array of a shared one that is not extern. */
LLVMValueRef address_of_variable(LLVMBuilderRef builder, LLVMValueRef variable, LLVMValueRef array,
                                 bool describe);

/* Puts what `locate` writes at the start of each function in place of the wanted variables. */
typedef LLVMValueRef locator(LLVMBuilderRef start, LLVMValueRef variable, LLVMValueRef user);
void replace_variables(LLVMModuleRef module, bool (*is_wanted)(LLVMValueRef value),
                       locator *locate);

/* devices.c: the table for a variable of which each device has its own. */
LLVMValueRef displacement_table(LLVMValueRef variable);

/* ---- lower.c ---- */

/* What an operation that is not for a warp gives in one thread, by its reference. Only one that
 * faults needs the thread's rank. */
LLVMValueRef call_reference(LLVMBuilderRef builder, LLVMValueRef call, LLVMValueRef *operands,
                            LLVMValueRef rank);

/* A warp operation's operands go to the library as an array of their bits, and its results come
 * back so. These store and load one thread's. */
void store_operands(LLVMBuilderRef builder, LLVMValueRef call, LLVMValueRef *operands,
                    LLVMValueRef array);
LLVMValueRef load_results(LLVMBuilderRef builder, LLVMTypeRef type, LLVMValueRef array);

/* Room for both, once in each function: first the operands, and at `results` the results. */
LLVMValueRef warp_values(LLVMValueRef call, LLVMValueRef *results);

/* A load of what does not change while a thread runs. */
LLVMValueRef load_fixed(LLVMBuilderRef builder, LLVMTypeRef type, LLVMValueRef pointer,
                        uint64_t offset);

/* The struct gpushim__thread that is running, and a field of its struct gpushim__block. */
LLVMValueRef running_thread(LLVMBuilderRef builder);
LLVMValueRef running_block(LLVMBuilderRef builder);
LLVMValueRef load_from_block(LLVMBuilderRef builder, LLVMTypeRef type, size_t offset);

void copy_param_attributes(LLVMValueRef call, LLVMValueRef function, unsigned index);

/* ---- debug.c ---- */

void copy_description(LLVMValueRef variable, LLVMValueRef moved);
void import_description(LLVMValueRef variable);
void describe_variable(LLVMBuilderRef builder, LLVMValueRef variable, LLVMValueRef address);
void describe_extern_array(LLVMBuilderRef builder, LLVMValueRef variable, LLVMValueRef address);
void forget_shared_variables(LLVMModuleRef module);
void forget_static_variables(LLVMModuleRef module);

#endif
