/* The emulator's code: clang's CUDA front end turns the source into LLVM IR, and gpushim-device
 * normalises that and has its back ends make objects of it. compiler/device/main.c describes it. */
#include "unit.h"

#include "temporary.h"

#include <inttypes.h>
#include <string.h>

/* clang-format off */
static const char *const cuda_flags[] = {
    "-x", "cuda", "-nocudainc", "-nocudalib", "--cuda-path=/nonexistent",
    "-Xclang", "-disable-llvm-passes", "-Xclang", "-fcuda-allow-variadic-functions",
    /* A function that ends without a value is valid C if nobody uses one, and nvcc only warns. */
    "-fno-strict-return",
};

static const char *const device_flags[] = {
    "--cuda-device-only", "-O2",
    "-gline-tables-only", "--cuda-noopt-device-debug",
    "-fno-math-errno", "-fno-builtin-printf", "-Xclang", "-fbfloat16-excess-precision=none",
    /* The GPU's rules that only the front end can give; and what compiler/normalise starts from. */
    "-fno-strict-aliasing", "-fcheck-new", "-ffp-contract=fast", "-fno-strict-float-cast-overflow",
    "-fno-discard-value-names", /* for the checker's reports */
    "-ftrivial-auto-var-init=zero", /* only to show it where locals begin: see ir/declarations.c */
    /* clang would take a shuffle of a variable that only one lane has set for unreachable. */
    "-Xclang", "-no-enable-noundef-analysis",
    /* With these, every `break` out of a scope goes by way of a flag and a switch. */
    "-Xclang", "-disable-lifetime-markers",
};

static const char *const c_flags[] = {
    "--cuda-gpu-arch=sm_75", "-std=gnu++17", "-nostdinc++", "-c", "-emit-llvm",
    /* C that nvcc accepts. */
    "-Wno-c++11-narrowing", "-Wno-register", "-Wno-reserved-user-defined-literal",
    "-Wno-return-mismatch",
    /* The prelude's warnings are the only ones: see pitfalls.c. */
    "-Wno-everything", "-Wuser-defined-warnings",
};
/* clang-format on */

/* The user's options that change what the source means, or where its headers are. */
static const char semantic_options[] =
    "-fwrapv -fno-wrapv -fstrict-overflow -fno-strict-overflow "
    "-fshort-enums -fno-short-enums -fshort-wchar -fno-short-wchar "
    "-ffp-contract=* -fno-delete-null-pointer-checks -fdebug-prefix-map=* --sysroot -isysroot";

static bool has_own_cpu(const struct unit *unit)
{
    return last_option(unit->options, "-march=* -mcpu=*");
}

bool wants_debug_info(const struct options *options)
{
    const struct argument *level = last_option(
        options, "-g -g[0-3] -ggdb* -gdwarf -gdwarf-[2-5] -gline-tables-only -gmlt --debug");
    return (level && !matches(level->name, "*0")) || options->nvcc.device_debug ||
           options->nvcc.line_info;
}

static bool wants_checked_code(const struct unit *unit)
{
    return !last_option(unit->options, "--no-check") && !why_no_device_compiler(unit->tools);
}

/* The checker names the host's calls, such as that which made an allocation, by their lines. */
bool wants_host_lines(const struct unit *unit)
{
    return wants_checked_code(unit) && !last_option(unit->options, "-g* --debug");
}

bool needs_x86_64_v3(const struct unit *unit)
{
    return unit->host.x86_64 && !has_own_cpu(unit);
}

const char *why_no_device_compiler(const struct toolchain *tools)
{
    if (!tools->clang)
        return "the gpushim-cc that built it did not have LLVM and its clang";
    if (!tools->device_compiler)
        return "the gpushim-cc that built it was installed without gpushim-device";
    return NULL;
}

/* ---- clang ----------------------------------------------------------------------------------- */

struct list clang_command(const struct unit *unit)
{
    struct list command = {0};
    ADD(&command, unit->tools->clang,
        format("--target=%s", host_triple(unit->tools, unit->options)), "-Qunused-arguments");
    return command;
}

void add_cuda_flags(struct list *command)
{
    add_all(command, cuda_flags, COUNT(cuda_flags));
}

void add_device_flags(struct list *command, const struct unit *unit)
{
    add_cuda_flags(command);
    add_all(command, device_flags, COUNT(device_flags));
    add(command, unit->host.unsigned_char ? "-funsigned-char" : "-fsigned-char");
    add_options(command, unit->options, semantic_options);
    if (is_unoptimised(unit->options) && wants_debug_info(unit->options))
        ADD(command, "-O0", "-g");
}

struct job read_c_kernels(struct unit *unit, const char *device_ir)
{
    struct list command = clang_command(unit);
    add_device_flags(&command, unit);
    add_all(&command, c_flags, COUNT(c_flags));
    add_forced_file(&command, format("%s/gpushim/detail/prelude.h", unit->tools->include_dir));
    if (unit->tools->cuda_include_dir)
        add_forced_file(&command,
                        format("%s/gpushim_cuda/for_ptx.h", unit->tools->cuda_include_dir));
    add_device_preprocessor_options(&command, unit);
    ADD(&command, device_source(unit), "-o", device_ir);
    struct job job = run_job(within_limits(command, 1), NULL);
    job.output = take_pitfalls(unit, job.output);
    return job;
}

/* LLVM's names for the CPU that the user's options ask for, which clang knows. */
static struct list own_cpu(const struct unit *unit)
{
    struct list query = clang_command(unit), found = {0};
    add_arguments(&query, unit->options, ROLE_MACHINE);
    ADD(&query, "-###", "-c", "-x", "c", "/dev/null");
    struct list words = split(run_job(query, NULL).output, "\" \n");
    const char *features = "";
    for (size_t i = 0; i + 1 < words.count; i++) {
        if (matches(words.items[i], "-target-cpu"))
            add(&found, format("--cpu=%s", words.items[i + 1]));
        if (matches(words.items[i], "-target-feature"))
            features = format("%s%s%s", features, *features ? "," : "", words.items[i + 1]);
    }
    add(&found, format("--features=%s", features));
    if (unit->host.avx2)
        add(&found, "--avx2");
    return found;
}

/* ---- gpushim-device -------------------------------------------------------------------------- */

struct step {
    struct job job;
    const char *manifest; /* NULL if it is not wanted */
};

static struct step start_step_on(const struct unit *unit, struct list own, const char *step,
                                 struct list inputs, const char *output)
{
    struct list command = {0};
    ADD(&command, unit->tools->device_compiler,
        format("--triple=%s", host_triple(unit->tools, unit->options)),
        format("--tag=%s", unit->tag));
    if (wants_debug_info(unit->options))
        add(&command, is_unoptimised(unit->options) ? "--debug=full" : "--debug=lines");
    if (is_unoptimised(unit->options))
        add(&command, "--unoptimised");
    add_list(&command, own);
    const char *manifest = temporary("manifest");
    ADD(&command, "--", step);
    add_list(&command, inputs);
    ADD(&command, output, manifest);
    return (struct step){start_job(command, NULL), manifest};
}

static struct step start_step(const struct unit *unit, struct list own, const char *step,
                              const char *input, const char *output)
{
    return start_step_on(unit, own, step, (struct list){&input, 1}, output);
}

static bool finish_step(struct unit *unit, struct step *step)
{
    if (finish_job(&step->job) && step->manifest)
        read_manifest(unit, step->manifest);
    return !step->job.failure;
}

struct job run_step(struct unit *unit, struct list own, const char *name, const char *input,
                    const char *output)
{
    struct step step = start_step(unit, own, name, input, output);
    finish_step(unit, &step);
    return step.job;
}

/* FNV-1a. */
#define EMPTY_HASH UINT64_C(0xcbf29ce484222325)

static uint64_t hash(uint64_t so_far, struct bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        so_far = (so_far ^ (unsigned char)bytes.data[i]) * UINT64_C(0x100000001b3);
    return so_far;
}

struct job normalise(struct unit *unit, const char *device_ir, const char *module,
                     const char *host_ir, const char *host_output)
{
    /* A program may have two objects of one .cu file. Those of a C file would clash anyway. */
    const char *object = host_ir ? object_name(unit) : "";
    uint64_t tag = hash(EMPTY_HASH, (struct bytes){object, strlen(object)});
    tag = hash(tag, read_file(device_ir));
    unit->tag = format("%016" PRIx64, host_ir ? hash(tag, read_file(host_ir)) : tag);

    struct list own = {0};
    if (host_ir)
        ADD(&own, format("--host=%s", host_ir), format("--host-output=%s", host_output));
    bool is_half = host_ir && unit->options->nvcc.relocatable;
    return run_step(unit, own, is_half ? "read" : "normalise", device_ir, module);
}

struct job link_modules(struct unit *unit, struct list modules, const char *module)
{
    uint64_t tag = EMPTY_HASH;
    EACH_ITEM (each, modules)
        tag = hash(tag, read_file(each));
    unit->tag = format("%016" PRIx64, tag);

    struct step step = start_step_on(unit, (struct list){0}, "link", modules, module);
    finish_step(unit, &step);
    return step.job;
}

/* Vector code takes most of a build's time, so a file's kernels are built in parts. Their count
 * does not go by the machine, so that all machines build the same object. */
enum { KERNELS_PER_PART = 6, MOST_PARTS = 8 };

struct back_ends {
    struct step scalar, checked, vector[MOST_PARTS];
};

struct back_ends *start_back_ends(struct unit *unit, const char *module)
{
    struct back_ends *all = allocate(1, sizeof *all);
    struct list cpu = has_own_cpu(unit) ? own_cpu(unit) : (struct list){0};
    size_t parts = (unit->kernel_count + KERNELS_PER_PART - 1) / KERNELS_PER_PART;
    parts = unit->options->no_warp ? 0 : parts < MOST_PARTS ? parts : MOST_PARTS;
    for (size_t part = 0; part < parts; part++) {
        struct list own = {0};
        add_list(&own, cpu);
        if (needs_x86_64_v3(unit))
            ADD(&own, "--cpu=x86-64-v3", "--avx2");
        if (needs_x86_64_v3(unit) && !is_unoptimised(unit->options))
            add(&own, "--clones");
        ADD(&own, format("--part=%zu", part), format("--parts=%zu", parts));
        all->vector[part] = start_step(unit, own, "vector", module, temporary("vector.o"));
    }

    if (unit->kernel_count > 0 && !last_option(unit->options, "--no-profile"))
        add(&cpu, "--carry");
    all->scalar = start_step(unit, cpu, "scalar", module, temporary("scalar.o"));
    if (wants_checked_code(unit) && unit->kernel_count > 0) {
        const char *source = format("--source=%s", device_source(unit));
        all->checked =
            start_step(unit, (struct list){&source, 1}, "checked", module, temporary("checked.o"));
    }
    return all;
}

void cancel_back_ends(struct back_ends *all)
{
    cancel_job(&all->scalar.job);
    cancel_job(&all->checked.job);
    for (size_t part = 0; part < MOST_PARTS; part++)
        cancel_job(&all->vector[part].job);
}

void give_up_warp_code(struct unit *unit, const char *reason)
{
    EACH_KERNEL (kernel, unit)
        if (!kernel->variant_count && !kernel->no_warp_reason)
            kernel->no_warp_reason = reason;
}

struct job finish_back_ends(struct unit *unit, struct back_ends *all)
{
    if (!finish_step(unit, &all->scalar)) {
        cancel_back_ends(all);
        return all->scalar.job;
    }

    const struct job *failed = NULL;
    for (size_t part = 0; part < MOST_PARTS; part++)
        if (!finish_step(unit, &all->vector[part]) && !failed)
            failed = &all->vector[part].job;
    if (failed) {
        fprintf(stderr,
                "%s: warning: no warp code, so the emulator will use its thread engine: %s%s\n",
                source_name(unit), failed->failure, gist(failed->output));
        give_up_warp_code(unit, "the device compiler failed on its source file");
    }
    if (unit->options->no_warp)
        give_up_warp_code(unit, "it was built with --no-warp");

    if (!finish_step(unit, &all->checked))
        fprintf(stderr, "%s: warning: no checked code, so GPUSHIM_CHECK will find less: %s%s\n",
                source_name(unit), all->checked.job.failure, gist(all->checked.job.output));
    return all->scalar.job;
}
