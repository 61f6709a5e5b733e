/* gpushim-cc: a drop-in for cc. It builds each C source that has kernels into one object (see
 * unit.h), and leaves everything else, linking included, to one run of the host's compiler. */
#include "config.h"

#include "response.h"
#include "temporary.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char help[] =
    "Usage: gpushim-cc [options] file...\n"
    "A drop-in for cc that also builds GPU code and warp code for the kernels in C\n"
    "sources, and links libgpushim. It takes the host compiler's options, and these:\n"
    "\n"
    "  --gpu-arch=LIST  build GPU code for just these cards, such as sm_80,sm_90,\n"
    "                   or none (default: all common cards)\n"
    "  --no-warp        build no warp code, so the emulator uses its thread engine\n"
    "  --help           show this text\n"
    "  --version        show the versions of gpushim-cc and of the host compiler\n"
    "\n"
    "Environment:\n"
    "  GPUSHIM_CC       the host compiler: gcc or clang\n"
    "  GPUSHIM_NVCC     NVIDIA's compiler, or none\n";

/* The host's compiler goes on from here. Build systems search that text for compilers' names, so
 * ours has none. */
static void show_version(const struct toolchain *tools)
{
    printf("gpushim-cc (%s) %s\n", PACKAGE_NAME, PACKAGE_VERSION);
    printf("GPU code: %s\n", tools->nvcc ? "yes" : "no");
    printf("Warp code: %s\n", tools->clang && tools->warp_helper ? "yes" : "no");
}

static size_t count_inputs(const struct options *options,
                           bool (*is_wanted)(const struct argument *))
{
    size_t count = 0;
    for (size_t i = 0; i < options->count; i++)
        count += is_wanted(&options->arguments[i]);
    return count;
}

static bool is_input(const struct argument *argument)
{
    return argument->role == ROLE_INPUT;
}

static bool is_compiled(const struct argument *argument)
{
    return is_input(argument) &&
           (argument->language || matches(argument->name, "*.[cisSCh] *.cc *.cpp *.cxx *.sx"));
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
    source->language = "c";
    add(&source->words, "-");
}

static void refuse_to_overwrite(const char *source, const char *output)
{
    struct stat from, to;
    if (output && stat(source, &from) == 0 && stat(output, &to) == 0 && from.st_dev == to.st_dev &&
        from.st_ino == to.st_ino)
        die("input file '%s' is the same as the output file", source);
}

/* Builds a source with kernels. What is left of it for cc is its object, or nothing. */
static bool build(struct unit *unit, struct argument *source)
{
    refuse_to_overwrite(source->name, unit->options->output);
    const char *object = build_unit(unit);
    source->words = (struct list){0};
    if (!object || unit->options->goal == GOAL_COMPILE) {
        source->role = ROLE_OURS;
        if (object)
            publish(object, object_name(unit));
    } else {
        source->language = NULL;
        add(&source->words, object);
    }
    return object;
}

/* ---- The rest, for cc ------------------------------------------------------------------------ */

static void add_library(struct list *arguments, const char *folder)
{
    /* As needed, so that a program that does not use it is the one that cc would have built. */
    ADD(arguments, "-L", folder, "-Wl,--push-state,--as-needed", "-lgpushim", "-ldl", "-lm",
        "-Wl,--pop-state", "-pthread");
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
    for (size_t i = 0; i < options->count; i++) {
        const struct argument *argument = &options->arguments[i];
        const char *wanted = argument->language ? argument->language : "none";
        if (is_input(argument) && strcmp(wanted, language) != 0) {
            language = wanted;
            ADD(&all, "-x", language);
        }
        if (argument->role != ROLE_OURS && argument->role != ROLE_LANGUAGE)
            add_list(&all, argument->words);
    }
    if (count_inputs(options, is_input))
        ADD(&all, "-I", tools->include_dir);
    if (options->goal == GOAL_LINK && count_inputs(options, is_linked) &&
        !last_option(options, "-r -nostdlib -nodefaultlibs")) {
        add_library(&all, tools->library_dir);
        if (needs_run_path(options, tools->library_dir))
            ADD(&all, "-Xlinker", "-rpath", "-Xlinker", tools->library_dir);
    }
    return all;
}

int main(int argc, char **argv)
{
    clean_up_at_exit();
    struct list words = {(const char **)argv + 1, argc > 0 ? (size_t)argc - 1 : 0};
    struct options options = parse_options(expand_response_files(words));
    if (last_option(&options, "--help")) {
        fputs(help, stdout);
        return EXIT_SUCCESS;
    }
    check_gpu_archs(&options);

    struct toolchain tools = find_toolchain();
    if (last_option(&options, "--version"))
        show_version(&tools);
    if (options.goal == GOAL_COMPILE && options.output && count_inputs(&options, is_compiled) > 1)
        die("cannot specify '-o' with '-c' and several files");

    const char *standard_input = NULL;
    bool any_kernels = false, all_built = true, clang = false;
    for (size_t i = 0; i < options.count && options.goal != GOAL_OTHER; i++) {
        struct argument *source = &options.arguments[i];
        if (!is_c_source(source))
            continue;
        copy_if_pipe(source, &standard_input);
        struct unit unit = {.tools = &tools, .options = &options, .source = source};
        scan(&unit);
        if (unit.kernel_count) {
            any_kernels = true;
            clang = unit.host.clang;
            all_built &= build(&unit, source);
        }
    }

    /* Like cc, go on to other objects after an error, but do not link. */
    bool more = options.goal == GOAL_LINK ? all_built : count_inputs(&options, is_input) > 0;
    int status = EXIT_SUCCESS;
    if (more || !any_kernels) {
        struct list arguments = remaining_arguments(&tools, &options);
        if (clang) /* some options were only for the sources that we took */
            add(&arguments, "-Qunused-arguments");
        status = run_in_foreground(cc_command(&tools, arguments), standard_input);
    }
    return all_built ? status : EXIT_FAILURE;
}
