/* The passes of gpushim-cu, in the order that main.c runs them. Each file explains its own. */
#ifndef GPUSHIM_CU_PASSES_H
#define GPUSHIM_CU_PASSES_H

#include "compat/include/gpushim_cuda/module.h"
#include "compiler/ir/builtin.h"

/* A kernel or a variable, as clang's host code would have registered it. */
struct handle {
    LLVMValueRef value; /* its stub or its shadow */
    const char *device_name;
    struct handle *next;
};

struct cu_kernel {
    const char *id; /* ends each of its symbols, and is unlike any other file's */
    LLVMValueRef stub, function;
    uint64_t max_threads, shared_bytes;
    bool calls_through_pointer;
    struct cu_kernel *next;
};

/* One that host code or kernels can change, or whose address host code can ask for. */
struct cu_variable {
    const char *id, *name;
    LLVMValueRef shadow; /* or NULL */
    LLVMValueRef storage;
    enum gpushim__cuda_space space;
    bool has_initial;
    struct cu_variable *next;
};

struct program {
    LLVMModuleRef host, device;
    const char *tag;
    struct handle *stubs, *shadows;
    struct cu_kernel *kernels;
    struct cu_variable *variables;
    uint64_t constant_bytes;
};

/* ---- For all copies of the device code ---- */

void take_handles(struct program *program);
void find_kernels(struct program *program);
void copy_indices(LLVMModuleRef device);
void drop_unreachable(struct program *program);
void supply_library(LLVMModuleRef device);
void mark_operations(LLVMModuleRef module);
void clamp_masks(LLVMModuleRef device);
void inline_our_headers(LLVMModuleRef device);
void expand_pointer_tables(LLVMModuleRef device);
void measure_kernels(struct program *program);
void place_variables(struct program *program);

/* Prints an error for each thing that we cannot run, and returns whether there was any. */
bool refuse_unsupported(const struct program *program);

bool tell_of_touches(const struct program *program); /* false if there are none */
void export_handles(const struct program *program);

/* ---- For the vectoriser's copies and the checker's ---- */

void import_variables(const struct program *program, LLVMModuleRef copy);
void name_kernel(const struct cu_kernel *kernel, LLVMModuleRef copy); /* as a C kernel is */
LLVMModuleRef copy_for_checker(const struct program *program);

/* Keeps one in `parts` of the kernels, and names them. */
void deal_kernels(const struct program *program, LLVMModuleRef copy, unsigned part, unsigned parts);

/* ---- For a scalar copy ---- */

void add_yields(LLVMModuleRef module);
void guard_divisions(LLVMModuleRef module);
void lower_shared_variables(LLVMModuleRef module, bool describe);
void describe_indices(LLVMModuleRef module);
void lower_builtins(LLVMModuleRef module);
void add_entries(const struct program *program, bool own_frames);
void add_initial_values(struct program *program);

/* ---- For those passes ---- */

struct layout {
    uint64_t size, align;
};

struct layout param_layout(LLVMValueRef function, unsigned index);
const char *kernel_name(const struct cu_kernel *kernel);
const char *demangled(LLVMValueRef global);
bool is_in_c_library(const char *name);

/* Puts what `locate` writes at the start of each function in place of the wanted variables. */
typedef LLVMValueRef locator(LLVMBuilderRef start, LLVMValueRef variable, LLVMValueRef user);
void replace_variables(LLVMModuleRef module, bool (*is_wanted)(LLVMValueRef value),
                       locator *locate);

/* Asks the library. `array` is the struct gpushim__shared_array of one that is not extern. */
LLVMValueRef shared_address(LLVMBuilderRef builder, LLVMValueRef variable, LLVMValueRef array,
                            bool describe);

LLVMValueRef add_entry(LLVMValueRef function, const char *name); /* a hidden gpushim__entry */
void copy_param_attributes(LLVMValueRef call, LLVMValueRef function, unsigned index);
void add_unwind_tables(LLVMModuleRef module);

/* "FILE:LINE" of a function's definition. */
const char *site_of_function(LLVMValueRef function);

void copy_description(LLVMValueRef variable, LLVMValueRef twin);
void describe_shared_variable(LLVMBuilderRef builder, LLVMValueRef variable, LLVMValueRef address);
void describe_extern_array(LLVMBuilderRef builder, LLVMValueRef variable, LLVMValueRef address);
void forget_shared_variable(LLVMValueRef variable);

/* Each of these may give NULL. */
const char *name_of_scope(LLVMMetadataRef scope); /* of the function that it is, or is in */
const char *text_field(LLVMMetadataRef node, unsigned index);
LLVMMetadataRef metadata_of(LLVMValueRef global, unsigned kind);

/* ---- marks.c ---- */

enum {
    MARK_LDG = 1,
    MARK_ATOMIC = 2, /* on a load */
    MARK_BLOCK = 4,  /* the scope of an atomic or a fence */
    MARK_SYSTEM = 8,
    MARK_PAUSE = 16,      /* a fence that is there only to let other threads run */
    MARK_HALF = 32,       /* an atomic on a word, for the sake of half of it */
    MARK_KEEPS_BITS = 64, /* a load, whose bits are stored again around a bit-field */
    MARK_POLL = 128       /* a load that decides whether a loop ends */
};

unsigned marks_of(LLVMValueRef instruction);
void add_marks(LLVMValueRef instruction, unsigned marks);

/* A variable's name in the source, and the symbol of a global's twin in the scalar copy. */
enum note_kind { NOTE_NAME, NOTE_TWIN };
void add_note(LLVMValueRef global, enum note_kind kind, const char *text);
const char *note_on(LLVMValueRef global, enum note_kind kind); /* or NULL */

#endif
