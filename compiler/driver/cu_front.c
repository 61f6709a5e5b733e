/* clang's two passes over a .cu file, for the host and for the device, set up to read it as nvcc
 * does. Both would report the same mistake, so the user hears from the host's; and only if that
 * succeeds, of the other's errors. */
#include "unit.h"

#include "cccl.h"
#include "cu_errors.h"
#include "cu_fixups.h"
#include "openmp.h"
#include "temporary.h"

#include <string.h>

/* clang-format off */
static const char *const both_flags[] = {
    "--cuda-gpu-arch=sm_80",
    /* Without a version, <<<...>>> becomes the calls of CUDA 9. */
    "-Xclang", "-target-sdk-version=12.0",
    "-fbracket-depth=4096", /* which is also the most operands of a fold expression */
    "-D__CUDACC__", "-D__CUDACC_EXTENDED_LAMBDA__", "-D__CUDACC_RELAXED_CONSTEXPR__",
};

/* clang warns of far more than nvcc, and takes some of that for errors. These are the warnings that
 * nvcc gives too, in host and device code alike. That for what is deprecated is left out: clang
 * 19 also gives it inside the C++ library, as for std::stable_sort. */
static const char *const nvccs_warnings[] = {
    "-Wno-everything", "-W#warnings", "-W#pragma-messages", "-Wuser-defined-warnings",
    "-Wmacro-redefined", "-Wextra-tokens", "-Wpragma-once-outside-header", "-Wmultichar",
    "-Wunknown-escape-sequence", "-Wwritable-strings", "-Wreturn-type", "-Wreturn-stack-address",
    "-Wno-return-type-c-linkage", "-Winvalid-noreturn", "-Wformat-extra-args",
    "-Wformat-insufficient-args", "-Wdivision-by-zero", "-Wshift-count-overflow",
    "-Winteger-overflow", "-Wunused-value", "-Wno-unevaluated-expression",
    "-Wdelete-incomplete", "-Wundefined-inline",
    "-Waddress-of-temporary", "-Wnon-pod-varargs",
};

/* What nvcc accepts in silence even under -Wall, and what the user's options must not bring back. */
static const char *const leniency[] = {
    "-Wno-c++11-narrowing", "-Wno-register", "-Wno-reserved-user-defined-literal",
    "-Wno-enum-constexpr-conversion", "-Wno-invalid-constexpr", "-Wno-dynamic-exception-spec",
    "-Wno-missing-template-arg-list-after-template-kw", "-Wno-vla-cxx-extension",
    "-Wno-cuda-compat", "-Wno-pass-failed", "-Wno-unknown-warning-option",
    "-Wno-ignored-optimization-argument",
};

/* cu_errors.c reads clang's messages, so their form is not for the user's options to change. */
static const char *const message_form[] = {
    "-fno-color-diagnostics", "-fshow-column", "-fmessage-length=0", "-Wno-fatal-errors",
};
/* clang-format on */

/* ---- Options --------------------------------------------------------------------------------- */

/* The options are meant for the host's compiler, which has accepted them. Those that clang lacks,
 * such as -fno-tree-pre, tune what gcc does. */
static bool clang_takes(const struct unit *unit, const struct argument *option)
{
    /* These would need clang's own libraries or linker, or leave files under temporary names. */
    if (matches(option->name, "-f*openmp -fopenmp=* -flto* -*coverage -fprofile-* -fstack-usage "
                              "-gsplit-dwarf*"))
        return false;
    if (!matches(option->name, "-[fm]* -g?* -*specs* --param*") ||
        matches(option->name, "-f[pP][iI][cCeE] -g[0-3] -fno-strict-aliasing"))
        return true;
    struct list command = clang_command(unit);
    add_list(&command, option->words);
    ADD(&command, "-fsyntax-only", "-x", "c++", "/dev/null");
    return !run_job(command, NULL).failure;
}

struct list clang_for_host(const struct unit *unit)
{
    static struct list known; /* all of a command's files have the same */
    if (!known.count) {
        known = clang_command(unit);
        add_all(&known, nvccs_warnings, COUNT(nvccs_warnings));
        /* In CUDA, clang fuses in host code too. And it makes more than gcc does of an overflow
         * that a program has lived with. */
        add(&known, "-ffp-contract=off");
        if (!has_sanitizer(unit->options))
            add(&known, "-fwrapv");
        add(&known, "-fdebug-default-version=4"); /* older Valgrinds cannot read clang's DWARF 5 */
        EACH_ARGUMENT (option, unit->options)
            if (option->role & (ROLE_OTHER | ROLE_MACHINE | ROLE_TOOLCHAIN | ROLE_FILE_NAMES) &&
                clang_takes(unit, option))
                add_list(&known, option->words);
        add(&known, "-fno-addrsig");
    }
    struct list command = {0};
    add_list(&command, known);
    return command;
}

/* Thrust names a namespace after the list of architectures, so host files need that too. */
void add_nvcc_macros(struct list *command, const struct nvcc *nvcc)
{
    ADD(command, "-D__NVCC__", format("-D__CUDACC_VER_MAJOR__=%d", CUDA_MAJOR),
        format("-D__CUDACC_VER_MINOR__=%d", CUDA_MINOR), "-D__CUDACC_VER_BUILD__=0",
        format("-D__CUDA_ARCH_LIST__=%u0", nvcc->arch));
}

static void add_source(struct list *command, const struct unit *unit)
{
    const struct nvcc *nvcc = &unit->options->nvcc;
    add_all(command, both_flags, COUNT(both_flags));
    add_all(command, leniency, COUNT(leniency));
    ADD(command, nvcc->standard ? nvcc->standard : "-std=gnu++17");
    add_nvcc_macros(command, nvcc);
    if (nvcc->device_debug)
        add(command, "-D__CUDACC_DEBUG__");
    if (nvcc->relocatable)
        ADD(command, "-Xclang", "-fgpu-rdc", "-D__CUDACC_RDC__", "-DCUB_DISABLE_CDP");
    if (nvcc->fast_math)
        add(command, "-D__USE_FAST_MATH__");
    if (unit->source->copy) /* standard input counts as a file in this folder */
        ADD(command, "-iquote", ".");

    add_arguments(command, unit->options, ROLE_MACRO | ROLE_SEARCH_PATH);
    /* Ahead of the C++ library's folder, the C library's would be lost to its #include_next. */
    bool is_libc = strcmp(unit->tools->include_dir, "/usr/include") == 0;
    ADD(command, is_libc ? "-idirafter" : "-isystem", unit->tools->include_dir);
    ADD(command, "-include", "cuda_runtime.h"); /* by a search, so that it is a system header */
    add_options(command, unit->options, "-imacros");
    add_forced_files(command, unit->options, "-include");
    add_openmp_interface(command, unit);
    add_fixups(command, unit->fixups);
    add_all(command, message_form, COUNT(message_form));
    add(command, device_source(unit));
}

static struct list host_pass(struct unit *unit)
{
    struct list command = clang_for_host(unit);
    add_cuda_flags(&command);
    /* Given a fat binary, even an empty one, clang lists what is to be registered. */
    ADD(&command, "--cuda-host-only", "-Xclang", "-fcuda-include-gpubinary", "-Xclang",
        "/dev/null");
    if (unit->options->nvcc.device_debug)
        add(&command, "-g");
    else if (wants_host_lines(unit))
        add(&command, "-gline-tables-only");
    /* Line tables then have full names, by which a report tells an inlined launch stub. */
    add(&command, "-fdebug-info-for-profiling");
    if (unit->options->nvcc.warnings_are_errors) {
        /* Under nvcc the user's -Wall never reaches device code, so here it makes no errors. */
        add_all(&command, nvccs_warnings, COUNT(nvccs_warnings));
        add_options(&command, unit->options, "-Wno-*");
        add(&command, "-Werror");
    }
    add_openmp_pragmas(&command, unit);
    add_source(&command, unit);
    return command;
}

static struct list device_pass(struct unit *unit)
{
    const struct nvcc *nvcc = &unit->options->nvcc;
    struct list command = clang_command(unit);
    add_device_flags(&command, unit);
    ADD(&command, "--cuda-feature=+ptx80", "-Wno-everything", "-w", "-U__CUDA_ARCH__",
        format("-D__CUDA_ARCH__=%u0", nvcc->arch));
    add_device_sanitizers(&command, unit);
    if (nvcc->unfused)
        add(&command, "-ffp-contract=off");
    add_options(&command, unit->options,
                "-march=* -pthread -f*exceptions -f*rtti -f*char8_t -ftemplate-depth=* "
                "-fconstexpr-depth=* -fms-extensions -f*-prefix-map=* --gcc-toolchain=*");
    add_source(&command, unit);
    return command;
}

/* ---- Running them ---------------------------------------------------------------------------- */

static struct job start_pass(struct list command, const char *goal, const char *output)
{
    ADD(&command, goal, "-emit-llvm", "-o", output);
    return start_job(within_limits(command, 1), NULL);
}

/* Returns the pass that the user is to hear from. */
static struct job try_passes(struct unit *unit, const char *goal, const char *host_output,
                             const char *device_output)
{
    struct list host_command = host_pass(unit), device_command = device_pass(unit);
    add_arguments(&host_command, unit->options, ROLE_DEPENDENCIES);
    ask_host_for_dependencies(&host_command, unit);
    ask_device_for_dependencies(&device_command, unit);

    struct job host = start_pass(host_command, goal, host_output);
    struct job device = start_pass(device_command, goal, device_output);
    if (!finish_job(&host))
        cancel_job(&device);
    struct job told = host.failure || finish_job(&device) ? host : device;
    if (has_crashed(&told))
        die("internal error while reading '%s': %s", unit->source->name, told.failure);
    return told;
}

static const char *first_error(const char *output)
{
    struct message error = {0};
    while (*output && !error.file)
        error = take_diagnostic(&output).error;
    return error.file ? format("%s:%lu: %s", error.file, error.line, error.text) : "";
}

/* If a round of fix-ups does not help, the user is shown the text as it was. */
static bool run_passes(struct unit *unit, const char *goal, const char *host_output,
                       const char *device_output)
{
    enum { MOST_TRIES = 20 }; /* clang stops after 20 errors, so a long file may take several */
    struct job pass = try_passes(unit, goal, host_output, device_output);
    struct fixups *kept = NULL;
    for (int i = 0; i < MOST_TRIES && pass.failure; i++) {
        unit->fixups = fix_up_sources(kept, pass.output);
        if (unit->fixups == kept)
            break;
        struct job again = try_passes(unit, goal, host_output, device_output);
        if (again.failure && strcmp(first_error(again.output), first_error(pass.output)) == 0)
            break;
        pass = again;
        kept = unit->fixups;
    }
    if (!last_option(unit->options, "-w --no-warnings"))
        note_fixups(kept);
    show_cuda_errors(unit->source->name, pass.output);
    advise_on_cccl(pass.output, unit->options, unit->tools);
    return !pass.failure;
}

bool read_cuda(struct unit *unit, const char *host_ir, const char *device_ir)
{
    return run_passes(unit, "-c", host_ir, device_ir);
}

bool show_refused_calls(struct unit *unit)
{
    struct list command = host_pass(unit);
    ADD(&command, "-w", "-ferror-limit=0", "-S", "-o", "/dev/null");
    struct job job = run_job(within_limits(command, 1), NULL);
    show_cuda_errors(unit->source->name, job.output);
    return job.failure;
}

/* As with nvcc, -E gives what the device's pass sees. */
bool inspect_cuda(struct unit *unit)
{
    const struct options *options = unit->options;
    if (last_option(options, "-S --assemble -emit-llvm --analyze"))
        die("'%s' becomes several modules, so there is no one listing of it; use -c",
            unit->source->name);

    bool checks = last_option(options, "-fsyntax-only");
    const char *text = temporary("device.ii");
    if (!run_passes(unit, checks ? "-fsyntax-only" : "-E", "/dev/null", text))
        return false;
    publish_dependencies(unit);
    if (checks || last_option(options, "-M -MM"))
        return true;
    if (options->output)
        publish(text, options->output);
    else
        fputs(read_file(text).data, stdout);
    return true;
}
