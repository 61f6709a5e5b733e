/* gpushim-cc: a drop-in for cc and for nvcc. It builds each .cu file, and each C source that has
 * kernels, into one object (see unit.h), and leaves everything else, linking included, to one run
 * of the host's compiler. */
#include "cccl.h"
#include "relocatable.h"
#include "response.h"
#include "runtime.h"
#include "temporary.h"
#include "threads.h"
#include "toolkit.h"
#include "unit.h"

#include <gpushim/detail/observed.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char help[] =
    "Usage: gpushim-cc [options] file...\n"
    "A drop-in for cc that also builds GPU code and warp code for the kernels in C\n"
    "sources, and links libgpushim. It takes the host compiler's options, and these:\n"
    "\n"
    "  --gpu-arch=LIST  build GPU code for just these cards, such as sm_80,sm_90,\n"
    "                   or none (default: all common cards)\n"
    "  --no-warp        build no warp code, so the emulator uses its thread engine\n"
    "  --no-check       build no checked code, which most of GPUSHIM_CHECK needs\n"
    "  --no-profile     leave out the kernels' IR, which GPUSHIM_PROFILE needs\n"
    "  --report         say which engine each kernel gets, and where it is slow\n"
    "  --print-toolkit  show the folder that stands in for a CUDA toolkit\n"
    "  --help           show this text\n"
    "  --version        show the versions of gpushim-cc and of the host compiler\n"
    "\n"
    "It is also a drop-in for nvcc: it builds .cu files for the emulator, and takes\n"
    "nvcc's options, such as -arch, -gencode, -Xcompiler and -G.\n"
    "\n"
    "Environment:\n"
    "  GPUSHIM_CC       the host compiler: gcc or clang\n"
    "  GPUSHIM_NVCC     NVIDIA's compiler, or none\n"
    "  GPUSHIM_CCCL     the folder of CUB, Thrust and libcu++, or none\n";

static bool is_input(const struct argument *argument)
{
    return argument->role == ROLE_INPUT;
}

static bool is_linked(const struct argument *argument)
{
    return argument->role == ROLE_LINKER_INPUT || (is_input(argument) && !is_header(argument));
}

/* ---- Sources --------------------------------------------------------------------------------- */

/* A pipe can be read only once, so every compiler gets a copy of it as its standard input. */
static void copy_if_pipe(struct argument *source, const char **standard_input)
{
    bool is_stdin = matches(source->name, "- /dev/stdin");
    struct stat info;
    if (!is_stdin && (stat(source->name, &info) != 0 || !S_ISFIFO(info.st_mode)))
        return;
    if (*standard_input)
        die("only one source can come from a pipe, and '%s' is the second", source->name);

    source->copy = *standard_input = temporary("input");
    write_file(source->copy, is_stdin ? read_stream(stdin, source->name) : read_file(source->name));
    source->words = (struct list){0};
    source->language = is_cuda_source(source) ? "cu" : "c";
    add(&source->words, "-");
}

/* nvcc's -std is for C++ alone, so under nvcc's options each host source is compiled by itself. */
static const char *build_host_source(struct unit *unit)
{
    struct job host = start_host(unit);
    if (!finish_host(&host)) {
        advise_on_cccl(host.output, unit->options, unit->tools);
        return NULL;
    }
    publish_side_files(unit);
    const char *object = temporary(base_name(object_name(unit)));
    publish(unit->host_object, object);
    return object;
}

/* Builds a source. What is left of it for cc is its object, or nothing. */
static bool build(struct unit *unit, struct argument *source)
{
    const char *object = is_cuda_source(source) ? build_cuda_unit(unit)
                         : unit->kernel_count   ? build_unit(unit)
                                                : build_host_source(unit);
    settle_outputs(object != NULL);
    if (object && last_option(unit->options, "--report"))
        report_engines(unit);
    source->words = (struct list){0};
    if (!object || unit->options->goal == GOAL_COMPILE) {
        source->role = ROLE_OURS;
        if (object)
            publish(object, object_name(unit));
    } else {
        source->name = object;
        source->language = NULL;
        add(&source->words, object);
    }
    return object;
}

struct progress {
    struct list environment;    /* as we were given it */
    const char *standard_input; /* a copy of the pipe that a source comes from, or NULL */
    bool any_taken, any_failed;
    bool wants_lines; /* a source that is left to cc */
    bool clang;       /* is the host's compiler */
};

/* Does what is to be done with a source, unless cc can do that alone. */
static void consider(struct unit *unit, struct argument *source, struct progress *progress)
{
    const struct options *options = unit->options;
    bool cuda = is_cuda_source(source), builds = options->goal != GOAL_OTHER;
    if (cuda || (builds && is_c_source(source)))
        copy_if_pipe(source, &progress->standard_input);
    if (cuda)
        need_cuda_tools(unit);
    if (builds)
        share_temporary_folder();

    if (builds && (is_c_source(source) || (!cuda && is_cxx_source(source) && options->nvcc.in_use)))
        scan(unit);
    else if (cuda)
        scan_host(unit);
    else
        return;
    if (!unit->kernel_count && !options->nvcc.in_use) {
        progress->wants_lines |= unit->uses_library && wants_host_lines(unit);
        return;
    }

    progress->any_taken = true;
    progress->clang = unit->host.clang;
    progress->any_failed |= !(builds ? build(unit, source) : inspect_cuda(unit));
    if (!builds)
        source->role = ROLE_OURS;
}

/* ---- The rest, for cc ------------------------------------------------------------------------ */

/* As needed, so that a program that uses none of them is the one that cc would have built. */
static void add_libraries(struct list *arguments, const struct toolchain *tools,
                          const struct options *options)
{
    ADD(arguments, "-L", tools->library_dir, "-Wl,--push-state,--as-needed");
    add_runtime_libraries(arguments, options, tools);
    ADD(arguments, "-lgpushim", "-ldl", "-lm", "-Wl,--pop-state", "-pthread");
}

static bool needs_run_path(const struct options *options, const char *folder)
{
    const char *within_usr = after(folder, "/usr") ? after(folder, "/usr") : folder;
    bool multiarch = matches(within_usr, "/lib/*-linux-*") && !matches(within_usr, "/lib/*/*");
    return !multiarch && !matches(within_usr, "/lib /lib64") &&
           !last_option(options, "-static --static -static-pie");
}

static struct list remaining_arguments(const struct toolchain *tools, const struct options *options)
{
    /* Sources have become objects, so -x is given afresh to each input that needs it. */
    struct list all = {0};
    const char *language = "none";
    EACH_ARGUMENT (argument, options) {
        const char *wanted = argument->language ? argument->language : "none";
        if (is_input(argument) && strcmp(wanted, language) != 0) {
            language = wanted;
            ADD(&all, "-x", language);
        }
        if (argument->role != ROLE_OURS && argument->role != ROLE_LANGUAGE)
            add_list(&all, argument->words);
    }
    if (count_arguments(options, is_input))
        ADD(&all, "-I", tools->include_dir);
    if (options->nvcc.standard && count_arguments(options, is_cxx_source))
        add(&all, options->nvcc.standard);
    if (options->goal == GOAL_LINK && count_arguments(options, is_linked) &&
        !last_option(options, "-r -nostdlib -nodefaultlibs")) {
        add_libraries(&all, tools, options);
        if (needs_run_path(options, tools->library_dir))
            ADD(&all, "-Xlinker", "-rpath", "-Xlinker", tools->library_dir);
    }
    return all;
}

/* For nvcc's -lib. ar would add to an archive that is already there. */
static int make_archive(const struct options *options)
{
    const char *archive = temporary("archive.a");
    struct list command = {0};
    ADD(&command, "ar", "qcs", archive);
    add_arguments(&command, options, ROLE_INPUT);
    int status = run_in_foreground(within_limits(command, 1), NULL);
    if (status == EXIT_SUCCESS)
        publish(archive, options->output ? options->output : "a.a");
    return status;
}

/* For nvcc's -run. */
static int run_program(const struct options *options, struct list environment)
{
    clearenv();
    EACH_ITEM (setting, environment)
        putenv(format("%s", setting));

    const char *program = options->output ? options->output : "a.out";
    struct list command = {0};
    add(&command, strchr(program, '/') ? program : format("./%s", program));
    add_list(&command, options->nvcc.run_arguments);
    return run_in_foreground(command, NULL);
}

static int finish(const struct toolchain *tools, const struct options *options,
                  const struct progress *progress)
{
    if (options->goal == GOAL_LINK && options->nvcc.archive)
        return make_archive(options);
    if (options->goal == GOAL_LINK && options->nvcc.device_link)
        return link_device_code(tools, options);

    struct list arguments = {0};
    if (options->goal == GOAL_LINK && !options->nvcc.no_device_link &&
        !last_option(options, "-r") && !link_device_code_implicitly(tools, options, &arguments))
        return EXIT_FAILURE;
    if (options->goal == GOAL_LINK)
        wrap_thread_calls(&arguments, tools, options);
    add_list(&arguments, remaining_arguments(tools, options));
    if (progress->wants_lines)
        add(&arguments, "-g1");
    if (progress->clang) /* some options were only for the sources that we took */
        add(&arguments, "-Qunused-arguments");
    if (options->goal != GOAL_OTHER)
        share_temporary_folder();
    if (options->output || options->goal == GOAL_LINK)
        expect_output(options->output ? options->output : "a.out");
    int status = run_in_foreground(cc_command(tools, arguments), progress->standard_input);
    settle_outputs(status == EXIT_SUCCESS);
    bool runs = status == EXIT_SUCCESS && options->goal == GOAL_LINK && options->nvcc.run;
    return runs ? run_program(options, progress->environment) : status;
}

static int after_output(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write to standard output: %s", strerror(errno));
    return status;
}

/* Refuses an -o by which one output would replace another, or an input. /dev/null may be both. */
static void check_output(const struct options *options)
{
    const struct argument *phase =
        options->nvcc.in_use ? last_option(options, "-E -M -MM --preprocess") : NULL;
    if ((phase || options->goal == GOAL_COMPILE) && count_arguments(options, is_compiled) > 1)
        die("cannot specify '-o' with '%s' and several files", phase ? phase->name : "-c");

    struct stat output, input;
    if (stat(options->output, &output) != 0 || !S_ISREG(output.st_mode))
        return;
    EACH_ARGUMENT (argument, options)
        if (is_input(argument) && stat(argument->name, &input) == 0 &&
            input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            die("input file '%s' is the same as the output file", argument->name);
}

/* What GPUSHIM_CC says of macros and headers is for the other compilers too. */
static struct list after_options_of(struct list cc, struct list words)
{
    struct list all = {0};
    while (cc.count > 0) {
        struct argument argument = take_argument(&cc);
        if (argument.role & (ROLE_MACRO | ROLE_SEARCH_PATH))
            add_list(&all, argument.words);
    }
    add_list(&all, words);
    return all;
}

int main(int argc, char **argv)
{
    struct progress progress = {0};
    for (char **setting = environ; *setting; setting++)
        add(&progress.environment, *setting);
    /* Compilers spend a tenth of their time on page faults, which huge pages for malloc cut. */
    setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", false);
    clean_up_at_exit();
    struct list words = {(const char **)argv + 1, argc > 0 ? (size_t)argc - 1 : 0};
    struct toolchain tools = find_toolchain();
    if (words.count > 0 && strcmp(words.items[0], GPUSHIM__OBSERVE_OPTION) == 0)
        return build_observed_code(&tools, words);
    struct options options =
        parse_options(after_options_of(tools.cc, expand_response_files(words)));
    if (last_option(&options, "--help")) {
        fputs(help, stdout);
        return after_output(EXIT_SUCCESS);
    }
    check_gpu_archs(&options);
    if (introduce(&tools, &options))
        return after_output(EXIT_SUCCESS);
    if (options.output)
        check_output(&options);

    choose_runtime(&options, &tools);

    for (size_t i = 0; i < options.count; i++) {
        struct argument *source = &options.arguments[i];
        consider(&(struct unit){.tools = &tools, .options = &options, .source = source}, source,
                 &progress);
    }

    /* Like cc, go on to other objects after an error, but do not link. */
    bool more =
        options.goal == GOAL_LINK ? !progress.any_failed : count_arguments(&options, is_input) > 0;
    int status = more || !progress.any_taken ? finish(&tools, &options, &progress) : EXIT_SUCCESS;
    return after_output(progress.any_failed ? EXIT_FAILURE : status);
}
