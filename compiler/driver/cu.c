/* A .cu file, on its way to one object. clang reads it twice (cu_front.c), and gpushim-cu makes of
 * that the host's code, the thread engine's, and the input of the vectoriser and the checker. Those
 * are compiled side by side, and merged with the tables that tell the runtime library of them
 * (cu_tables.c). compiler/cu/main.c describes the manifest in which gpushim-cu reports. */
#include "unit.h"

#include "stack.h"
#include "temporary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct modules {
    const char *host, *scalar, *for_check;
    struct list for_warp;
    bool has_touches;
};

/* ---- The manifest ---------------------------------------------------------------------------- */

/* Takes a word off the front of a line. */
static const char *word(const char **line)
{
    const char *start = *line, *end = strchrnul(start, ' ');
    *line = end + (*end == ' ');
    return copy_text(start, (size_t)(end - start));
}

static uint64_t number(const char **line)
{
    return strtoull(word(line), NULL, 10);
}

static struct kernel *add_kernel(struct unit *unit, const char *line)
{
    unit->kernels = grow(unit->kernels, unit->kernel_count, sizeof *unit->kernels);
    struct kernel *kernel = &unit->kernels[unit->kernel_count++];
    kernel->id = word(&line);
    kernel->static_shared_bytes = (uint32_t)number(&line);
    kernel->max_threads = (uint32_t)number(&line);
    kernel->calls_through_pointer = number(&line);
    kernel->name = line;
    return kernel;
}

static void add_param(struct kernel *kernel, const char *line)
{
    kernel->params = grow(kernel->params, kernel->param_count, sizeof *kernel->params);
    struct param *param = &kernel->params[kernel->param_count++];
    param->size = number(&line);
    param->align = number(&line);
}

static void add_variable(struct unit *unit, const char *line)
{
    unit->variables = grow(unit->variables, unit->variable_count, sizeof *unit->variables);
    struct variable *variable = &unit->variables[unit->variable_count++];
    variable->id = word(&line);
    variable->size = number(&line);
    variable->space = (unsigned)number(&line);
    variable->has_initial = number(&line);
    variable->name = line;
}

static void read_manifest(struct unit *unit, struct modules *modules, const char *path)
{
    struct kernel *kernel = NULL;
    struct list lines = split(read_file(path).data, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *kind = word(&line);
        if (matches(kind, "kernel"))
            kernel = add_kernel(unit, line);
        else if (matches(kind, "place") && kernel)
            kernel->place = line;
        else if (matches(kind, "param") && kernel)
            add_param(kernel, line);
        else if (matches(kind, "variable"))
            add_variable(unit, line);
        else if (matches(kind, "part"))
            add(&modules->for_warp, line);
        else if (matches(kind, "touches"))
            modules->has_touches = true;
        else if (matches(kind, "constants"))
            unit->constant_bytes = number(&line);
        else
            die("'%s' is not of this version: it wrote '%s'", unit->tools->cu_helper,
                lines.items[i]);
    }
}

/* ---- The steps ------------------------------------------------------------------------------- */

/* FNV-1a. */
static uint64_t hash(uint64_t so_far, struct bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        so_far = (so_far ^ (unsigned char)bytes.data[i]) * UINT64_C(0x100000001b3);
    return so_far;
}

/* The same in every build, and unlike that of any other object in the program. */
static const char *tag_for(const struct unit *unit, const char *host, const char *device)
{
    const char *object = object_name(unit);
    uint64_t tag = hash(UINT64_C(0xcbf29ce484222325), (struct bytes){object, strlen(object)});
    return text_of("%016" PRIx64, hash(hash(tag, read_file(host)), read_file(device)));
}

static void expect_success(const struct unit *unit, struct job *job)
{
    if (!finish_job(job))
        die("internal error while building '%s': %s%s", unit->source->name, job->failure,
            gist(job->output));
}

static bool split_source(struct unit *unit, struct modules *modules)
{
    const char *host = temporary("host.bc"), *device = temporary("device.bc");
    if (!read_cuda(unit, host, device))
        return false;

    const char *manifest = temporary("manifest");
    *modules = (struct modules){.host = temporary("host.bc"),
                                .scalar = temporary("scalar.bc"),
                                .for_check = temporary("check.bc")};
    unit->tag = tag_for(unit, host, device);

    struct list command = {0};
    ADD(&command, unit->tools->cu_helper, host, device, modules->host, modules->scalar,
        temporary("warp"), modules->for_check, manifest, unit->tag, debug_level(unit->options));
    struct job job = run_job(command, NULL);
    if (job.status == 1 && strstr(job.output, ": error: ")) {
        fputs(job.output, stderr);
        return false;
    }
    expect_success(unit, &job);
    read_manifest(unit, modules, manifest);
    return true;
}

static struct job start_host_code(struct unit *unit, const struct modules *modules)
{
    struct list command = clang_for_host(unit);
    /* As at -O3, a loop gets a copy without the checker's tests, which can then be vectorised. */
    if (modules->has_touches)
        ADD(&command, "-mllvm", "-enable-nontrivial-unswitch");
    suit_host_sanitizers(&command, unit->options);
    unit->host_object = temporary("host.o");
    ADD(&command, "-w", "-c", modules->host, "-o", unit->host_object);
    return start_job(within_limits(command, 1), NULL);
}

static struct job start_scalar_code(struct unit *unit, const char *module)
{
    struct list command = {0};
    unit->scalar_object = temporary("scalar.o");
    ADD(&command, unit->tools->clang,
        text_of("--target=%s", host_triple(unit->tools, unit->options)), "-w", "-c",
        is_unoptimised(unit->options) ? "-O0" : "-O2", "-fPIC", "-ffunction-sections",
        "-fdata-sections", "-fstack-usage", "-fno-addrsig");
    add_options(&command, unit->options, "-march=* -mcpu=* -fcf-protection*");
    add_scalar_sanitizers(&command, unit);
    ADD(&command, module, "-o", unit->scalar_object);
    return start_job(command, NULL);
}

static void add_warp_code(struct unit *unit, struct list modules)
{
    struct job last = {0};
    if (vectorise(unit, modules, &last) != WARP_DONE)
        go_on_without_warp_code(unit, &last);
}

void need_cuda_tools(const struct unit *unit)
{
    const struct toolchain *tools = unit->tools;
    if (!tools->clang || !tools->cu_helper || !tools->cuda_include_dir)
        die("cannot build '%s': .cu files need a libgpushim that was built with LLVM 19, its clang "
            "and the C++ library (Debian: clang-19 llvm-19-dev g++)",
            unit->source->name);
}

const char *build_cuda_unit(struct unit *unit)
{
    struct modules modules;
    if (!split_source(unit, &modules))
        return NULL;

    struct job host = start_host_code(unit, &modules);
    struct job scalar = start_scalar_code(unit, modules.scalar);
    struct job checked = start_checked_code(unit, modules.for_check);
    add_warp_code(unit, modules.for_warp);
    finish_checked_code(unit, &checked);
    expect_success(unit, &scalar);
    if (!finish_job(&host) && host.status == 1 && !has_crashed(&host)) {
        fputs(host.output, stderr); /* as of the user's assembly */
        return NULL;
    }
    expect_success(unit, &host);
    if (!size_thread_stacks(unit, unit->scalar_object, with_suffix(unit->scalar_object, ".su")))
        return NULL;

    const char *object = merge(unit);
    publish_dependencies(unit);
    return object;
}
