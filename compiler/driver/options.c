#include "options.h"

#include <string.h>

/* Options with a value, which is the next word unless it is joined on: directly for a short option,
 * and by "=" for a long one. The first match wins. */
static const struct {
    const char *spelling;
    enum role role;
    const char *name; /* if that is not `spelling` */
} with_value[] = {
    {"--gpu-arch", ROLE_OURS, NULL},
    {"-o", ROLE_OUTPUT, NULL},
    {"--output", ROLE_OUTPUT, "-o"},
    {"-x", ROLE_LANGUAGE, NULL},
    {"--language", ROLE_LANGUAGE, "-x"},
    {"-D", ROLE_MACRO, NULL},
    {"--define-macro", ROLE_MACRO, "-D"},
    {"-U", ROLE_MACRO, NULL},
    {"--undefine-macro", ROLE_MACRO, "-U"},
    {"-include-pch", ROLE_OTHER, NULL},
    {"-include", ROLE_FORCED_FILE, NULL},
    {"--include", ROLE_FORCED_FILE, "-include"},
    {"-imacros", ROLE_FORCED_FILE, NULL},
    {"--imacros", ROLE_FORCED_FILE, "-imacros"},
    {"-I", ROLE_SEARCH_PATH, NULL},
    {"--include-directory", ROLE_SEARCH_PATH, "-I"},
    {"-iquote", ROLE_SEARCH_PATH, NULL},
    {"-isystem", ROLE_SEARCH_PATH, NULL},
    {"-idirafter", ROLE_SEARCH_PATH, NULL},
    {"-iprefix", ROLE_SEARCH_PATH, NULL},
    {"-iwithprefixbefore", ROLE_SEARCH_PATH, NULL},
    {"-iwithprefix", ROLE_SEARCH_PATH, NULL},
    {"-MF", ROLE_DEPENDENCY_FILE, NULL},
    {"-MT", ROLE_DEPENDENCIES, NULL},
    {"-MQ", ROLE_DEPENDENCIES, NULL},
    {"-MJ", ROLE_SIDE_OUTPUT, NULL},
    {"-aux-info", ROLE_SIDE_OUTPUT, NULL},
    {"--serialize-diagnostics", ROLE_SIDE_OUTPUT, NULL},
    {"-l", ROLE_LINKER_INPUT, NULL},
    {"-Xlinker", ROLE_LINKER_INPUT, NULL},
    {"--for-linker", ROLE_LINKER_INPUT, NULL},
    {"-B", ROLE_TOOLCHAIN, NULL},
    {"-target", ROLE_TOOLCHAIN, NULL},
    {"--target", ROLE_TOOLCHAIN, NULL},
    {"--sysroot", ROLE_TOOLCHAIN, NULL},
    {"-isysroot", ROLE_TOOLCHAIN, NULL},
    {"-mllvm", ROLE_OTHER, NULL},
};

/* Other options whose value is the next word. */
static const char with_separate_value[] =
    "-[ALTeuz] -Xassembler -Xpreprocessor -Xclang -Xanalyzer -imultilib -imultiarch -dumpbase "
    "-dumpbase-ext -dumpdir -wrapper -specs --specs --param --config -resource-dir -rpath "
    "--library-directory --entry -ivfsoverlay";

static const struct {
    const char *patterns;
    enum role role;
} without_value[] = {
    {"--no-warp", ROLE_OURS},
    {"--no-check", ROLE_OURS},
    {"--no-profile", ROLE_OURS},
    {"--report", ROLE_OURS},
    {"--print-toolkit", ROLE_OURS},
    {"-[cES] -M -MM --compile --preprocess --assemble", ROLE_OUTPUT},
    {"-MD -MMD -MP -MG", ROLE_DEPENDENCIES},
    {"-[PCH] -CC -d[DIMNU] -save-temps* --save-temps* -fdirectives-only", ROLE_SIDE_OUTPUT},
    {"-Wl,* -export-dynamic", ROLE_LINKER_INPUT},
    {"-ffile-prefix-map=* -fmacro-prefix-map=*", ROLE_FILE_NAMES},
    {"-m*", ROLE_MACHINE},
    {"--gcc-toolchain=* -fcf-protection*", ROLE_TOOLCHAIN},
};

/* With one of these, cc writes no object. */
static const char other_goals[] =
    "-[ES] -M -MM --preprocess --assemble -fsyntax-only -emit-llvm --analyze -### --help* "
    "--target-help --version -dumpmachine -dump*version -dumpspecs -print-* --print-*";

struct argument take_argument(struct list *words)
{
    const char *word = words->items[0];
    struct argument argument = {.role = ROLE_OTHER, .name = word, .value = ""};
    bool separate = matches(word, with_separate_value);

    if (word[0] != '-' || !word[1])
        argument.role = ROLE_INPUT;
    for (size_t i = 0; i < COUNT(with_value) && argument.role == ROLE_OTHER && !separate; i++) {
        const char *rest = after(word, with_value[i].spelling);
        bool is_long = word[1] == '-';
        if (!rest || (is_long && *rest && *rest != '='))
            continue;
        argument.role = with_value[i].role;
        argument.name = with_value[i].name ? with_value[i].name : with_value[i].spelling;
        argument.value = rest + (is_long && *rest);
        separate = !*rest;
    }
    for (size_t i = 0; i < COUNT(without_value) && argument.role == ROLE_OTHER && !separate; i++)
        if (matches(word, without_value[i].patterns))
            argument.role = without_value[i].role;

    size_t count = separate ? 2 : 1;
    if (words->count < count)
        die("missing argument to '%s'", word);
    if (separate)
        argument.value = words->items[1];
    add_all(&argument.words, words->items, count);
    words->items += count;
    words->count -= count;
    return argument;
}

/* Distributions write -Wp,-D_FORTIFY_SOURCE=2, and Linux's makefiles -Wp,-MD,FILE. Such options
 * must reach the device compilers, or be redirected, like their plain forms. */
static struct list unwrap_preprocessor_options(struct list words)
{
    struct list plain = {0};
    while (words.count) {
        struct argument argument = take_argument(&words);
        struct list inner = {0};
        if (after(argument.name, "-Wp,"))
            inner = split(after(argument.name, "-Wp,"), ",");
        else if (matches(argument.name, "-Xpreprocessor"))
            add(&inner, argument.value);

        struct list unwrapped = {0};
        size_t i = 0;
        for (; i < inner.count; i++) {
            bool has_next = i + 1 < inner.count;
            if (matches(inner.items[i], "-[DUI]?* -MP")) {
                add(&unwrapped, inner.items[i]);
            } else if (has_next && matches(inner.items[i], "-MD -MMD -[DUI] -M[FTQ] -include")) {
                add(&unwrapped, inner.items[i]);
                if (matches(inner.items[i], "-MD -MMD"))
                    add(&unwrapped, "-MF");
                add(&unwrapped, inner.items[++i]);
            } else {
                break;
            }
        }
        add_list(&plain, inner.count && i == inner.count ? unwrapped : argument.words);
    }
    return plain;
}

struct options parse_options(struct list words)
{
    struct options options = {0};
    const char *language = NULL;
    words = translate_nvcc(words, &options.nvcc);
    for (words = unwrap_preprocessor_options(words); words.count;) {
        struct argument argument = take_argument(&words);
        if (argument.role == ROLE_LANGUAGE)
            language = strcmp(argument.value, "none") == 0 ? NULL : argument.value;
        argument.language = language;
        if (options.nvcc.all_cuda && !matches(argument.name, "*.[oa] *.so *.so.*"))
            argument.language = "cu";
        *APPEND(options.arguments, options.count) = argument;
    }

    const struct argument *output = last_option(&options, "-o");
    const struct argument *archs = last_option(&options, "--gpu-arch");
    options.output = output ? output->value : NULL;
    options.gpu_archs = archs ? archs->value : NULL;
    options.no_warp = last_option(&options, "--no-warp") != NULL;
    if (last_option(&options, other_goals))
        options.goal = GOAL_OTHER;
    else if (last_option(&options, "-c --compile"))
        options.goal = GOAL_COMPILE;
    return options;
}

void add_arguments(struct list *command, const struct options *options, unsigned roles)
{
    EACH_ARGUMENT (argument, options)
        if (argument->role & roles)
            add_list(command, argument->words);
}

void add_options(struct list *command, const struct options *options, const char *patterns)
{
    EACH_ARGUMENT (option, options)
        if (option->role != ROLE_INPUT && matches(option->name, patterns))
            add_list(command, option->words);
}

struct list words_for_linker(const struct argument *argument)
{
    struct list words = {0};
    if (after(argument->name, "-Wl,"))
        return split(after(argument->name, "-Wl,"), ",");
    if (matches(argument->name, "-l -L"))
        add(&words, format("%s%s", argument->name, argument->value));
    else if (matches(argument->name, "-L?*"))
        add(&words, argument->name);
    else if (matches(argument->name, "-Xlinker"))
        add(&words, argument->value);
    return words;
}

struct list library_folders(const struct options *options)
{
    struct list folders = {0};
    EACH_ARGUMENT (argument, options)
        EACH_ITEM (word, words_for_linker(argument))
            if (after(word, "-L"))
                add(&folders, after(word, "-L"));
    return folders;
}

size_t count_arguments(const struct options *options, bool (*is_wanted)(const struct argument *))
{
    size_t count = 0;
    EACH_ARGUMENT (argument, options)
        count += is_wanted(argument);
    return count;
}

const struct argument *last_option(const struct options *options, const char *patterns)
{
    for (size_t i = options->count; i-- > 0;) {
        const struct argument *argument = &options->arguments[i];
        if (argument->role != ROLE_INPUT && matches(argument->name, patterns))
            return argument;
    }
    return NULL;
}

static bool is_input_of(const struct argument *argument, const char *languages, const char *names)
{
    if (argument->role != ROLE_INPUT)
        return false;
    return argument->language ? matches(argument->language, languages)
                              : matches(argument->name, names);
}

bool is_compiled(const struct argument *argument)
{
    return is_input_of(argument, "*", "*.[cisSh] *.sx *.cu") || is_cxx_source(argument);
}

bool is_cuda_source(const struct argument *argument)
{
    return is_input_of(argument, "cu", "*.cu");
}

bool is_cxx_source(const struct argument *argument)
{
    return is_input_of(argument, "c++", "*.C *.cc *.cpp *.cxx *.c++");
}

bool is_c_source(const struct argument *argument)
{
    return is_input_of(argument, "c", "*.c");
}

bool is_header(const struct argument *argument)
{
    return is_input_of(argument, "*-header", "*.[hH] *.hh *.h[px]? *.h++");
}
