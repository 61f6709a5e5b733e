/* Warp code, in three steps: clang's CUDA front end turns the source into LLVM IR, gpushim-warp
 * retargets, vectorises and optimises that, and clang's back end turns the result into an object.
 * compiler/warp/main.c describes the manifest in which gpushim-warp reports. */
#include "unit.h"

#include "stack.h"
#include "temporary.h"

#include <stdlib.h>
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
    "-ffp-contract=fast", "-fno-math-errno", "-fno-strict-float-cast-overflow",
    "-fno-builtin-printf",
    "-fno-discard-value-names", /* for the checker's reports */
    /* Shuffling a variable that only one lane has set is ordinary CUDA, but clang would take it
     * for unreachable. */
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

static const char *const back_end_flags[] = {
    "-c", "-O2", "-Xclang", "-disable-llvm-passes", "-fPIC",
    "-ffunction-sections", "-fdata-sections", "-fstack-usage", "-fno-addrsig",
    "-Wno-override-module",
};
/* clang-format on */

/* The user's options that change what the source means, or where its headers are. */
static const char semantic_options[] =
    "-fwrapv -fno-wrapv -fstrict-overflow -fno-strict-overflow -fstrict-aliasing "
    "-fno-strict-aliasing -fshort-enums -fno-short-enums -fshort-wchar -fno-short-wchar "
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

const char *debug_level(const struct options *options)
{
    return !wants_debug_info(options) ? "none" : is_unoptimised(options) ? "full" : "lines";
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
}

static struct list front_end(struct unit *unit, const char *output)
{
    struct list command = {0};
    ADD(&command, unit->tools->clang,
        text_of("--target=%s", host_triple(unit->tools, unit->options)));
    add_device_flags(&command, unit);
    add_all(&command, c_flags, COUNT(c_flags));
    if (is_unoptimised(unit->options) && wants_debug_info(unit->options))
        ADD(&command, "-O0", "-g"); /* for the variables of checked code */
    add_forced_file(&command, unit->tools->warp_prelude);
    add_device_preprocessor_options(&command, unit);
    ADD(&command, device_source(unit), "-o", output);
    return within_limits(command, 1);
}

static struct list helper(const struct unit *unit, const char *input, const char *output,
                          const char *twins, const char *manifest)
{
    struct list command = {0};
    bool avx2 = unit->warp_needs_x86_64_v3 || (has_own_cpu(unit) && unit->host.avx2);
    /* Under -G or -O0, a breakpoint is to have one place: in the code that runs. */
    bool lines = wants_debug_info(unit->options) && !is_unoptimised(unit->options);
    ADD(&command, unit->tools->warp_helper, input, output, manifest,
        host_triple(unit->tools, unit->options), avx2 ? "256" : "128", lines ? "1" : "0");
    if (unit->warp_needs_x86_64_v3 && !is_unoptimised(unit->options))
        add(&command, twins);
    return command;
}

static struct list back_end(const struct unit *unit, const char *input, const char *output,
                            bool twins)
{
    struct list command = {0};
    ADD(&command, unit->tools->clang,
        text_of("--target=%s", host_triple(unit->tools, unit->options)));
    add_all(&command, back_end_flags, COUNT(back_end_flags));
    if (has_own_cpu(unit))
        add_arguments(&command, unit->options, ROLE_MACHINE);
    else if (unit->warp_needs_x86_64_v3)
        add(&command, twins ? "-march=x86-64-v4" : "-march=x86-64-v3");
    add_options(&command, unit->options, "-ffp-contract=*");
    ADD(&command, input, "-o", output);
    return command;
}

/* ---- The manifest ---------------------------------------------------------------------------- */

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

/* Says whether any kernel has a variant, and whether any has a twin. */
static void read_manifest(struct unit *unit, const char *path, bool *variants, bool *twins)
{
    struct kernel unknown = {0}; /* stands for any that the host does not have */
    struct kernel *kernel = &unknown;
    *variants = *twins = false;
    struct list lines = split(read_file(path).data, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        struct list words = split(line, " ");
        if (after(line, "kernel ") && words.count == 3) {
            kernel = find_kernel(unit, words.items[1]);
            kernel = kernel ? kernel : &unknown;
            kernel->static_shared_bytes = number(words.items[2]);
            kernel->no_warp_reason = NULL;
        } else if (after(line, "variant ") && words.count == 5) {
            kernel->variants =
                grow(kernel->variants, kernel->variant_count, sizeof *kernel->variants);
            kernel->variants[kernel->variant_count++] = (struct variant){
                .symbol = words.items[1],
                .lanes = number(words.items[2]),
                .layout = number(words.items[3]),
                .reach = number(words.items[4]),
            };
            *variants |= kernel != &unknown;
        } else if (after(line, "twin ") && kernel->variant_count > 0) {
            kernel->variants[kernel->variant_count - 1].twin = after(line, "twin ");
            *twins |= kernel != &unknown;
        } else if (after(line, "slow ")) {
            add(&kernel->slow_lines, after(line, "slow "));
        } else if (after(line, "no-warp ")) {
            kernel->no_warp_reason = after(line, "no-warp ");
        } else {
            die("'%s' is not of this version: it wrote '%s'", unit->tools->warp_helper, line);
        }
    }
}

/* ---- The pipeline ---------------------------------------------------------------------------- */

void give_up_warp_code(struct unit *unit, const char *reason)
{
    for (size_t i = 0; i < unit->kernel_count; i++) {
        unit->kernels[i].variants = NULL;
        unit->kernels[i].variant_count = 0;
        unit->kernels[i].no_warp_reason = reason;
    }
}

static const char *why_none(const struct unit *unit)
{
    if (unit->options->no_warp)
        return "it was built with --no-warp";
    if (!unit->tools->clang)
        return "the gpushim-cc that built it did not have LLVM and its clang";
    if (!unit->tools->warp_helper || !unit->tools->warp_prelude)
        return "the gpushim-cc that built it was installed without gpushim-warp or its prelude";
    return NULL;
}

/* One of the modules that a file's kernels are dealt into, or the twins of its variants. */
struct part {
    const char *warp_ir, *manifest, *object;
    bool is_twins;
    struct job job;
};

static void size_stacks(const struct unit *unit, const struct part *part, size_t first, size_t step)
{
    struct call_graph *graph = read_call_graph(part->object, with_suffix(part->object, ".su"));
    for (size_t i = first; i < unit->kernel_count; i += step) {
        for (size_t j = 0; j < unit->kernels[i].variant_count; j++) {
            struct variant *variant = &unit->kernels[i].variants[j];
            const char *symbol = part->is_twins ? variant->twin : variant->symbol;
            uint32_t bytes = symbol ? stack_bytes(measure_stack(graph, symbol), variant->lanes) : 0;
            if (bytes > variant->stack_bytes)
                variant->stack_bytes = bytes;
        }
    }
}

static void start_back_end(const struct unit *unit, struct part *part)
{
    part->object = temporary("warp.o");
    part->job = start_job(back_end(unit, part->warp_ir, part->object, part->is_twins), NULL);
}

/* `last` receives the first job that fails. */
static bool finish_parts(struct part *parts, size_t count, struct job *last)
{
    bool all = true;
    for (size_t i = 0; i < count; i++) {
        if (!all) {
            cancel_job(&parts[i].job);
        } else if (!finish_job(&parts[i].job)) {
            *last = parts[i].job;
            all = false;
        }
    }
    return all;
}

enum warp_outcome vectorise(struct unit *unit, struct list modules, struct job *last)
{
    if (why_none(unit)) {
        give_up_warp_code(unit, why_none(unit));
        return WARP_DONE;
    }
    unit->warp_needs_x86_64_v3 = unit->host.x86_64 && !has_own_cpu(unit);

    size_t count = modules.count;
    struct part *parts = allocate(2 * count, sizeof *parts), *twins = parts + count;
    for (size_t i = 0; i < count; i++) {
        parts[i] =
            (struct part){.warp_ir = temporary("warp.bc"), .manifest = temporary("manifest")};
        twins[i] = (struct part){.warp_ir = temporary("twins.bc"), .is_twins = true};
        parts[i].job = start_job(
            helper(unit, modules.items[i], parts[i].warp_ir, twins[i].warp_ir, parts[i].manifest),
            NULL);
    }
    if (!finish_parts(parts, count, last))
        return WARP_BROKEN;

    give_up_warp_code(unit, "it is defined only for the host, as under #if GPUSHIM_HOST");
    for (size_t i = 0; i < count; i++) {
        bool has_variants, has_twins;
        read_manifest(unit, parts[i].manifest, &has_variants, &has_twins);
        if (has_variants)
            start_back_end(unit, &parts[i]);
        if (has_twins)
            start_back_end(unit, &twins[i]);
    }
    if (!finish_parts(parts, 2 * count, last))
        return WARP_BROKEN;

    for (size_t i = 0; i < 2 * count; i++) {
        if (parts[i].object) {
            add(&unit->warp_objects, parts[i].object);
            size_stacks(unit, &parts[i], i % count, count);
        }
    }
    return WARP_DONE;
}

bool wants_warp_code(const struct unit *unit)
{
    return !why_none(unit);
}

enum warp_outcome read_device_code(struct unit *unit, const char *device_ir, struct job *last)
{
    *last = run_job(front_end(unit, device_ir), NULL);
    if (wants_warp_code(unit))
        last->output = take_pitfalls(unit, last->output);
    return !last->failure ? WARP_DONE : has_crashed(last) ? WARP_BROKEN : WARP_NOT_CUDA;
}
