/* A makefile for nvcc names the toolkit's folders and -lcudart, and must get ours all the same. But
 * a program with kernels in C may use the real cuBLAS, with the same options. So where a command
 * names the toolkit and is not plainly nvcc's, its inputs decide. */
#include "runtime.h"

#include "cccl.h"
#include "cuda_libraries.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define PATTERN(pattern, names) pattern " "
static const char runtimes[] = CUDA_RUNTIMES(PATTERN), libraries[] = CUDA_LIBRARIES(PATTERN);

/* The NAME of -lNAME, libNAME.a or libNAME.so.1; else "". */
static const char *library_name(const struct argument *argument)
{
    const char *file = base_name(argument->name);
    if (argument->role == ROLE_LINKER_INPUT && strcmp(argument->name, "-l") == 0) {
        if (argument->value[0] != ':')
            return argument->value;
        file = argument->value + 1;
    } else if (argument->role != ROLE_INPUT) {
        return "";
    }
    file = matches(file, "lib*.a lib*.so lib*.so.*") ? after(file, "lib") : "";
    return copy_text(file, strcspn(file, "."));
}

static bool names_library(const struct options *options, const char *patterns)
{
    EACH_ARGUMENT (argument, options)
        if (matches(library_name(argument), patterns))
            return true;
    return false;
}

/* Whether the command names one of CUDA's libraries, and the linker would find NVIDIA's. */
static bool links_real_library(const struct options *options, const struct toolchain *tools)
{
    EACH_ARGUMENT (argument, options) {
        if (!matches(library_name(argument), libraries))
            continue;
        const char *file = format("lib%s.so", library_name(argument));
        if (argument->role == ROLE_INPUT || host_file(tools, options, file))
            return true;
        EACH_ITEM (folder, library_folders(options))
            if (access(format("%s/libgpushim-cuda.so", folder), F_OK) &&
                (access(format("%s/%s", folder, file), F_OK) == 0 ||
                 access(format("%s/%s", folder, with_suffix(file, ".a")), F_OK) == 0))
                return true;
    }
    return false;
}

static bool is_toolkit_path(const struct argument *argument)
{
    return argument->role == ROLE_SEARCH_PATH && has_toolkit_headers(argument->value);
}

/* A cluster's modules put the toolkit in such variables. CPATH counts as -I. */
static bool sees_toolkit(const struct options *options)
{
    struct list folders = folders_in("CPATH");
    add_list(&folders, folders_in("C_INCLUDE_PATH"));
    add_list(&folders, folders_in("CPLUS_INCLUDE_PATH"));
    ADD(&folders, "/usr/include", "/usr/local/include");
    EACH_ARGUMENT (argument, options)
        if (argument->role == ROLE_SEARCH_PATH)
            add(&folders, argument->value);
    EACH_ITEM (folder, folders)
        if (has_toolkit_headers(folder))
            return true;
    return names_library(options, runtimes) || names_library(options, libraries);
}

static bool is_file(const struct argument *argument)
{
    struct stat info;
    return argument->role == ROLE_INPUT && stat(argument->name, &info) == 0 &&
           S_ISREG(info.st_mode);
}

static bool objects_mention(const struct options *options, const char *symbol)
{
    EACH_ARGUMENT (input, options) {
        if (input->role != ROLE_INPUT || is_compiled(input))
            continue;
        struct bytes contents = map_file(input->name);
        if (contents.data && memmem(contents.data, contents.size, symbol, strlen(symbol)))
            return true;
    }
    return false;
}

static bool has_cuda_object(const struct options *options)
{
    return objects_mention(options, "gpushim__handles__");
}

static bool sources_include(const struct options *options, const struct toolchain *tools,
                            const char *patterns)
{
    struct list arguments = {0};
    EACH_ARGUMENT (source, options)
        if (is_file(source) && is_compiled(source))
            ADD(&arguments, "-x", source->language ? source->language : "none", source->name);
    if (!arguments.count)
        return false;
    add_arguments(&arguments, options,
                  ROLE_MACRO | ROLE_FORCED_FILE | ROLE_SEARCH_PATH | ROLE_TOOLCHAIN);
    ADD(&arguments, "-I", tools->include_dir, "-M", "-MG", "-w");
    EACH_ITEM (file, split(run_job(cc_command(tools, arguments), NULL).output, " \n"))
        if (matches(file, "*.h") && matches(base_name(file), patterns))
            return true;
    return false;
}

static bool is_for_toolkit(const struct options *options, const struct toolchain *tools)
{
    if (has_cuda_object(options))
        return false;
    if (links_real_library(options, tools) || objects_mention(options, "gpushim_open"))
        return true;

    /* A program that is linked without the real library cannot be one that uses it on a GPU. */
    bool is_program = options->goal == GOAL_LINK && !last_option(options, "-shared -r");
    return sources_include(options, tools,
                           is_program ? "gpushim.h" : format("gpushim.h %s", libraries));
}

static void add_search_path(struct options *options, size_t at, const char *kind,
                            const char *folder)
{
    struct argument argument = {.role = ROLE_SEARCH_PATH, .name = kind, .value = folder};
    ADD(&argument.words, kind, folder);
    options->arguments = grow(options->arguments, options->count, sizeof argument);
    memmove(&options->arguments[at + 1], &options->arguments[at],
            (options->count++ - at) * sizeof argument);
    options->arguments[at] = argument;
}

/* The toolkit's folder may hold others' headers too, so it is not dropped but searched last. */
static void prefer_our_headers(struct options *options, const struct toolchain *tools)
{
    EACH_ARGUMENT (argument, options) {
        if (is_toolkit_path(argument)) {
            argument->words = (struct list){0};
            ADD(&argument->words, "-idirafter", argument->value);
        }
    }
    struct list folders = folders_in("CPATH");
    const char *kept = NULL;
    bool any = false;
    EACH_ITEM (folder, folders) {
        if (has_toolkit_headers(folder)) {
            add_search_path(options, options->count, "-idirafter", folder);
            any = true;
        } else {
            kept = kept ? format("%s:%s", kept, folder) : folder;
        }
    }
    if (any)
        setenv("CPATH", kept ? kept : "", 1);
    add_search_path(options, 0, "-isystem", tools->cuda_include_dir);
}

/* Our wrappers of a few of its headers must come before it, wherever the user has put it. */
static void add_cccl(struct options *options, const struct toolchain *tools)
{
    const char *folder = find_cccl(options, tools);
    if (!folder)
        return;
    if (!is_searched(options, folder))
        add_search_path(options, options->count, "-isystem", folder);
    add_search_path(options, 0, "-I", format("%s/gpushim_cuda/cccl", tools->cuda_include_dir));
}

static void replace_libraries(struct options *options)
{
    EACH_ARGUMENT (argument, options) {
        const char *name = library_name(argument);
        if (matches(name, runtimes) || matches(name, libraries))
            argument->role = ROLE_OURS;
    }
}

void choose_runtime(struct options *options, const struct toolchain *tools)
{
    if (!tools->cuda_include_dir)
        return;
    bool ours = options->nvcc.in_use || (sees_toolkit(options) && !is_for_toolkit(options, tools));
    options->has_our_libraries = ours;
    if (ours)
        replace_libraries(options);
    if (!count_arguments(options, is_compiled))
        return;
    if (ours) {
        prefer_our_headers(options, tools);
        add_cccl(options, tools);
    } else {
        add_search_path(options, options->count, "-idirafter", tools->cuda_include_dir);
    }
}

/* For another CPU the user names a folder with libgpushim, which need not have the runtime too. */
static bool may_need_runtime(const struct options *options, const struct toolchain *tools)
{
    struct utsname machine;
    uname(&machine);
    return options->nvcc.in_use || after(host_triple(tools, options), machine.machine) ||
           has_cuda_object(options);
}

static bool has_library(const struct toolchain *tools, const char *name)
{
    return access(format("%s/lib%s.so", tools->library_dir, name), F_OK) == 0 ||
           access(format("%s/lib%s.a", tools->library_dir, name), F_OK) == 0;
}

void add_runtime_libraries(struct list *arguments, const struct options *options,
                           const struct toolchain *tools)
{
    EACH_ITEM (name, split("gpushim-cublas gpushim-curand", " "))
        if (options->has_our_libraries && has_library(tools, name))
            add(arguments, format("-l%s", name));
    if (tools->cuda_include_dir && may_need_runtime(options, tools))
        add(arguments, "-lgpushim-cuda");
    if (host_file(tools, options, "libstdc++.so")) /* a compiler of C alone has none */
        add(arguments, "-lstdc++");
}
