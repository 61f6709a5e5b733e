/* Three compilers read the same source, and would each report the same mistake. The user hears from
 * the host's; and only if that succeeds, from one of the others, and then only errors.
 * Last come our own warnings, of code that they all accept but read differently. */
#include "unit.h"

#include "temporary.h"

#include <gpushim/detail/code.h>

#include <inttypes.h>
#include <string.h>

/* What frames hold that a GPU's local memory does not: return addresses, saved registers, copies of
 * arguments. A sanitizer also pads each array. */
enum { CALL_OVERHEAD = 4096, SANITIZER_OVERHEAD = GPUSHIM__MAX_STACK_BYTES / 8 };

bool check_stacks(const struct unit *unit)
{
    uint64_t limit = GPUSHIM__MAX_STACK_BYTES;
    limit += has_sanitizer(unit->options) ? SANITIZER_OVERHEAD : CALL_OVERHEAD;
    bool all_fit = true;
    EACH_KERNEL (kernel, unit) {
        if (kernel->scalar.stack_bytes <= limit)
            continue;
        fprintf(stderr,
                "%s: error: kernel '%s' needs %" PRIu64 " bytes of local memory a thread, but the "
                "limit is %d (512 KB)\n",
                kernel->place, kernel->name, kernel->scalar.stack_bytes, GPUSHIM__MAX_STACK_BYTES);
        all_fit = false;
    }
    return all_fit;
}

/* Text from a pipe has no name but what its #line gives it. */
const char *source_name(const struct unit *unit)
{
    const char *place = unit->kernels[0].place;
    return unit->source->copy ? copy_text(place, (size_t)(strrchr(place, ':') - place))
                              : unit->source->name;
}

/* `errors` are `job`'s, from compiling the source as CUDA C++. `way_out` does without that job. */
static void report_device_errors(const struct unit *unit, const struct job *job, const char *errors,
                                 const char *way_out)
{
    fputs(errors, stderr);
    if (strstr(errors, ": error: ptxas: ")) /* a limit of the GPU, or inline PTX */
        return;
    if (!matches(errors, "*:[0-9]*:*error*")) /* nothing points at the source */
        die("%s; %s builds without it", job->failure, way_out);
    fprintf(stderr,
            "%s: note: kernel code is the common subset of C and CUDA C++: fence host code with "
            "#if GPUSHIM_HOST, and mark what kernels call with GPUSHIM_FN\n",
            source_name(unit));
}

const char *gist(const char *output)
{
    struct list lines = split(output, "\r\n");
    EACH_ITEM (line, lines)
        if (strcasestr(line, "error"))
            return format(" (%s)", line);
    return lines.count ? format(" (%s)", lines.items[0]) : "";
}

static bool is_host_assembly(const struct unit *unit, const char *place)
{
    EACH_ITEM (known, unit->host_assembly)
        if (strcmp(base_name(known), base_name(place)) == 0) /* compilers spell folders apart */
            return true;
    return false;
}

/* To the device compiler all assembly is PTX. A statement that the host's compiler has too is the
 * CPU's, and its kernel is left to that compiler. Any other error in `output` is the user's. */
static bool check_ptx(const struct unit *unit, const char *output)
{
    const char *first = NULL;
    EACH_ITEM (line, split(output, "\n")) {
        const char *end = strstr(line, ": error: inline PTX");
        const char *place = end ? copy_text(line, (size_t)(end - line)) : NULL;
        if (!place || is_host_assembly(unit, place))
            continue;
        fprintf(stderr, "%s\n", line);
        first = first ? first : place;
    }
    if (first)
        fprintf(stderr, "%s: note: PTX that is only for a GPU belongs under #if GPUSHIM_CUDA\n",
                first);
    return !first;
}

/* How far the emulator's code has got. */
struct cpu_code {
    struct job last;
    bool is_rejected; /* by clang, as CUDA C++ */
    const char *ptx_errors;
    struct back_ends *back_ends;
};

static struct cpu_code start_cpu_code(struct unit *unit)
{
    const char *device_ir = temporary("device.bc"), *module = temporary("module.bc");
    struct cpu_code code = {.last = read_c_kernels(unit, device_ir)};
    code.is_rejected = code.last.failure && !has_crashed(&code.last);
    if (!code.last.failure) {
        give_up_warp_code(unit, "it is defined only for the host, as under #if GPUSHIM_HOST");
        code.last = normalise(unit, device_ir, module, NULL, NULL);
        code.ptx_errors = code.last.output;
    }
    if (!code.last.failure)
        code.back_ends = start_back_ends(unit, module);
    return code;
}

const char *build_unit(struct unit *unit)
{
    struct job host = start_host(unit);
    struct job gpu = start_gpu(unit);
    const char *absence = why_no_device_compiler(unit->tools);
    struct cpu_code cpu = absence ? (struct cpu_code){0} : start_cpu_code(unit);

    if (!finish_host(&host)) {
        cancel_job(&gpu);
        if (cpu.back_ends)
            cancel_back_ends(cpu.back_ends);
        return NULL;
    }
    bool gpu_failed = !finish_job(&gpu);
    if (cpu.back_ends)
        cpu.last = finish_back_ends(unit, cpu.back_ends);
    if (!check_stacks(unit) || (cpu.ptx_errors && !check_ptx(unit, cpu.ptx_errors)))
        return NULL;

    /* What the host's compiler and nvcc both accept is a valid kernel, whatever clang says. */
    bool nvcc_accepts = unit->image_file && !gpu_failed;
    if (cpu.is_rejected && !nvcc_accepts && !unit->options->no_warp) {
        report_device_errors(unit, &cpu.last, cpu.last.output, "--no-warp");
        return NULL;
    }
    if (gpu_failed) {
        report_device_errors(unit, &gpu, gpu_errors(unit, &gpu), "--gpu-arch=none");
        return NULL;
    }
    if (!report_pitfalls(unit))
        return NULL;
    if (cpu.last.failure) {
        fprintf(stderr,
                "%s: warning: no warp code or checked code, and the host's compiler builds the "
                "kernels for the thread engine: %s%s\n",
                source_name(unit), cpu.last.failure, gist(cpu.last.output));
        absence = "the device compiler failed on its source file";
    }
    for (size_t i = 0; absence && i < unit->kernel_count; i++)
        unit->kernels[i].no_warp_reason = absence;

    load_image(unit);
    const char *object = merge(unit);
    publish_side_files(unit);
    return object;
}
