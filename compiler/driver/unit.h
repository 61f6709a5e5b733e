/* A C source with kernels, on its way to one object:
 *
 *   scan.c    preprocesses it, to find the kernels
 *   host.c    builds the host code
 *   gpu.c     builds the fat binary, meanwhile
 *   cpu.c     has the device compiler build the emulator's code, meanwhile
 *   glue.c    describes all that to the library, and merges it
 *
 * unit.c runs these steps, and decides whose complaints the user sees. A .cu file takes another way
 * to the last two, which cu.c describes. */
#ifndef GPUSHIM_DRIVER_UNIT_H
#define GPUSHIM_DRIVER_UNIT_H

#include "options.h"
#include "toolchain.h"

#include <stdint.h>

/* One entry of vector code. */
struct variant {
    const char *symbol;
    unsigned lanes, layout, reach;
    uint32_t stack_bytes;
    bool is_clone; /* of the next, for AVX-512 */
};

/* A kernel's scalar or checked code. */
struct entry {
    bool exists;
    uint64_t stack_bytes;
    bool is_unbounded; /* it may need more than that */
};

struct param {
    uint64_t size, align;
};

/* An entry of the table in a file's host code: a kernel's stub, or a variable's shadow. */
struct handle {
    const char *tag;
    unsigned index;
    struct handle *next;
};

struct kernel {
    const char *name;
    const char *id;    /* what ends its symbols: in C, its name */
    const char *place; /* "FILE:LINE" */
    struct entry scalar, checked;
    uint32_t static_shared_bytes;
    struct variant *variants;
    size_t variant_count;
    const char *no_warp_reason;
    struct list slow_lines; /* for --report, each a whole note */
    bool in_image;

    /* Of a .cu file's. In C, the kernel header describes them. */
    struct param *params;
    size_t param_count;
    uint32_t max_threads, services;
    struct handle *handles;
};

/* A __device__, __constant__ or __managed__ one, or a static one in a kernel. */
struct variable {
    const char *name, *id, *symbol;
    struct handle *handles;
    uint64_t size;
    unsigned space;
    bool has_initial;
    uint64_t pointer_count;
};

struct pitfall {
    const char *place, *text;
};

struct unit {
    const struct toolchain *tools;
    const struct options *options;
    const struct argument *source;

    struct kernel *kernels;
    size_t kernel_count;
    struct pitfall *pitfalls;
    size_t pitfall_count;
    bool uses_library;        /* in its own functions */
    bool is_ordered_by_calls; /* its host code, as far as a scan has shown: see threads.h */

    struct list host_assembly; /* "FILE:LINE" of each asm statement that the host's compiler has */

    const char *tag;     /* unlike any other file's, and the same in every build */
    bool carries_module; /* for observed code */
    struct variable *variables;
    size_t variable_count;

    /* Of a .cu file. */
    bool has_touches; /* its host code tests whether the checker is on */
    uint64_t constant_bytes;
    struct fixups *fixups;

    /* Of one with relocatable device code, which has no kernels or variables here. */
    bool has_handles;
    struct list symbols;
    const struct relocatable *relocatable;

    /* What the host compiler's predefined macros say, under the user's options. */
    struct {
        bool clang, x86_64, avx2, unsigned_char;
    } host;

    /* Temporary files. Each is NULL if there is none. */
    const char *host_object;
    const char *host_frames; /* its .su file, under -fstack-usage */
    const char *host_dependencies;
    struct list device_dependencies;
    struct list cpu_objects;
    const char *image_file;

    struct bytes image;
};

#define EACH_KERNEL(each, unit) EACH_OF (struct kernel, each, (unit)->kernels, (unit)->kernel_count)

/* ---- scan.c ---- */

/* Finds the kernels. A source that does not preprocess has none: cc will say what is wrong. */
void scan(struct unit *unit);
struct kernel *find_kernel(const struct unit *unit, const char *id);

/* For a source that is not C: fills in `host` alone. Exits if cc refuses the options. */
void scan_host(struct unit *unit);

/* ---- host.c ---- */

/* cc's arguments for the source, as the scan and the compilation must agree on them. */
struct list host_arguments(const struct unit *unit, unsigned more_roles);
struct job start_host(struct unit *unit);

/* Shows the compiler's diagnostics, and returns whether it succeeded. */
bool finish_host(struct job *host);

/* Where cc -c would put the object. */
const char *object_name(const struct unit *unit);

/* A file that gcc names after the object, or else after the program and the source. */
const char *side_file(const struct unit *unit, const char *suffix);
void publish_side_files(const struct unit *unit);

/* ---- debugging.c ---- */

bool is_unoptimised(const struct options *options); /* by -G, or by an explicit -O0 */
bool has_sanitizer(const struct options *options);

/* The name of an enum gpushim__debug_build, or NULL for an ordinary build. */
const char *debug_build(const struct options *options);

/* Do tools that only the host's compiler has need it to build a C file's kernels? */
bool needs_hosts_kernels(const struct unit *unit);

void add_device_sanitizers(struct list *command, const struct unit *unit); /* .cu files only */
void suit_host_sanitizers(struct list *command, const struct options *options);

/* ---- depend.c ---- */

/* These do nothing without -MD or -MMD, or for a .cu file -M or -MM. */
void ask_host_for_dependencies(struct list *arguments, struct unit *unit);
void ask_device_for_dependencies(struct list *arguments, struct unit *unit);
void publish_dependencies(const struct unit *unit);

/* ---- device.c ---- */

/* The temporary header that comes between CUDA's and the user's. */
#define DEVICE_PREAMBLE "preamble.h"

/* A temporary link to the folder of an -include file whose path clang cannot take. */
#define FOLDER_LINK "folder"

/* The user's preprocessor options, for a C++ compiler that has already read CUDA's headers. */
void add_device_preprocessor_options(struct list *command, struct unit *unit);
void add_forced_file(struct list *command, const char *path);
void add_forced_files(struct list *command, const struct options *options, const char *name);
const char *device_source(const struct unit *unit);

/* ---- gpu.c ---- */

void check_gpu_archs(const struct options *options);

/* If there is to be no GPU code, the job does nothing and succeeds. */
struct job start_gpu(struct unit *unit);
void load_image(struct unit *unit);

/* nvcc's errors, in the form that other compilers give them. */
const char *gpu_errors(const struct unit *unit, const struct job *nvcc);

/* ---- cpu.c ---- */

const char *why_no_device_compiler(const struct toolchain *tools); /* or NULL */
bool wants_debug_info(const struct options *options);
bool wants_host_lines(const struct unit *unit); /* although the user has not asked for them */
bool needs_x86_64_v3(const struct unit *unit); /* its vector code, although its host code may not */

struct list clang_command(const struct unit *unit);

/* What clang's CUDA front end needs in any pass; and all that it needs in a device pass. */
void add_cuda_flags(struct list *command);
void add_device_flags(struct list *command, const struct unit *unit);

struct job read_c_kernels(struct unit *unit, const char *device_ir);

/* One step of the device compiler's, with `own` options, whose manifest is then read. */
struct job run_step(struct unit *unit, struct list own, const char *name, const char *input,
                    const char *output);

/* The device compiler's first step. Only a .cu file has the host's IR, and gets it back changed.
 * With relocatable device code, the second function does the rest of that step. */
struct job normalise(struct unit *unit, const char *device_ir, const char *module,
                     const char *host_ir, const char *host_output);
struct job link_modules(struct unit *unit, struct list modules, const char *module);

/* Its back ends. Only the scalar one is needed: another's failure costs its code, and a warning. */
struct back_ends *start_back_ends(struct unit *unit, const char *module);
struct job finish_back_ends(struct unit *unit, struct back_ends *all);
void cancel_back_ends(struct back_ends *all);
void give_up_warp_code(struct unit *unit, const char *reason);

/* ---- manifest.c ---- */

void read_manifest(struct unit *unit, const char *path);

/* ---- observed.c ---- */

/* Returns the status to exit with. */
int build_observed_code(const struct toolchain *tools, struct list words);

/* ---- pitfalls.c ---- */

void add_pitfall(struct unit *unit, const char *place, const char *text);

/* Adds those in the output of clang's front end, and returns the rest of that. */
const char *take_pitfalls(struct unit *unit, const char *output);

/* Shows them, and returns false if -Werror has made errors of them. */
bool report_pitfalls(const struct unit *unit);

/* ---- report.c ---- */

void report_engines(const struct unit *unit);

/* ---- glue.c ---- */

void write_string(FILE *file, const char *data, size_t size);
const char *write_glue(const struct unit *unit); /* gives the path of a C source */

/* Each returns the one object, which is a temporary file. `glue` is a C source. */
const char *merge(const struct unit *unit);
const char *merge_objects(const struct toolchain *tools, const struct options *options,
                          const char *source, const char *glue, struct list objects);

/* ---- unit.c ---- */

/* Returns a temporary object, or NULL once it has printed errors. */
const char *build_unit(struct unit *unit);

bool check_stacks(const struct unit *unit); /* false once it has printed errors */
const char *source_name(const struct unit *unit);

/* The line of a tool's output that best says what went wrong, in brackets; or "". */
const char *gist(const char *output);

/* ---- cu.c ---- */

bool takes_cuda_sources(const struct toolchain *tools);
void need_cuda_tools(const struct unit *unit);
const char *build_cuda_unit(struct unit *unit); /* as build_unit */

/* ---- cu_front.c ---- */

/* These return false once they have printed errors. The second is for -E, -M and their kin. */
bool read_cuda(struct unit *unit, const char *host_ir, const char *device_ir);
bool inspect_cuda(struct unit *unit);

/* clang refuses a call of a function with the `error` attribute as it makes code, and can give the
 * line only if it started from the source. This does that, and returns whether it found errors. */
bool show_refused_calls(struct unit *unit);

/* clang, with those of the user's options for host code that it knows. */
struct list clang_for_host(const struct unit *unit);
void add_nvcc_macros(struct list *command, const struct nvcc *nvcc);

/* ---- cu_tables.c ---- */

void write_cuda_tables(FILE *file, const struct unit *unit);

#endif
