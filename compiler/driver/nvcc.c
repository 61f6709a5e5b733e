/* Most of nvcc's options have a long name and a short one, and take a value after "=" or as the
 * next word. Some are also cc's, with a slightly different grammar: -DA,B is two macros to nvcc.
 * Those keep cc's meaning unless something else shows that the command is meant for nvcc. */
#include "nvcc.h"

#include "options.h"
#include "response.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct translation {
    struct nvcc *nvcc;
    struct list rest, done;
    const char *spelled; /* the option in hand, for messages */
    unsigned option_files;
};

struct option;
typedef void action(struct translation *t, const struct option *option, const char *value);

struct option {
    const char *names; /* patterns */
    enum { FLAG, VALUE, JOINED /* the value may also follow the first name directly */ } takes;
    const char *also_cc; /* patterns for those of the names that cc has too */
    action *act;
    const char *text;
    const char *values; /* if not NULL, patterns without which it is not this option at all */
};

/* ---- Values ---------------------------------------------------------------------------------- */

/* The items of a comma list. Quotes and brackets group, and stay. A backslash makes a plain
 * character of a comma or, outside quotes, of a double quote. */
static struct list items_of(const char *list)
{
    struct list items = {0};
    char *item = allocate(strlen(list) + 1, 1), *end = item, quote = 0;
    int depth = 0;
    for (;; list++) {
        if (!*list || (*list == ',' && !quote && depth <= 0)) {
            if (end > item)
                add(&items, copy_text(item, (size_t)(end - item)));
            if (!*list)
                return items;
            end = item;
            continue;
        }
        if (list[0] == '\\' && (list[1] == ',' || (list[1] == '"' && !quote)))
            list++;
        else if (list[0] == '\\' && list[1] && quote)
            *end++ = *list++;
        else if (quote ? *list == quote : *list == '"' || *list == '\'')
            quote = (char)(quote ? 0 : *list);
        else if (!quote)
            depth += (strchr("([{", *list) != NULL) - (strchr(")]}", *list) != NULL);
        *end++ = *list;
    }
}

static void expect(const struct translation *t, const char *value, const char *choices)
{
    if (!matches(value, choices))
        die("'%s' takes one of '%s', not '%s'", t->spelled, choices, value);
}

static bool truth(const struct translation *t, const char *value)
{
    expect(t, value, "true false");
    return strcmp(value, "true") == 0;
}

/* ---- Actions --------------------------------------------------------------------------------- */

#define ACTION(name)                                                                               \
    static void name(struct translation *t __attribute__((unused)),                                \
                     const struct option *option __attribute__((unused)),                          \
                     const char *value __attribute__((unused)))

ACTION(ignore)
{
}

ACTION(ignore_truth)
{
    truth(t, value);
}

ACTION(refuse)
{
    die("'%s' is not supported: %s", t->spelled, option->text);
}

ACTION(pass)
{
    add(&t->done, option->text);
    if (value)
        add(&t->done, value);
}

ACTION(pass_joined)
{
    add(&t->done, format("%s%s", option->text, value));
}

ACTION(pass_each)
{
    EACH_ITEM (item, items_of(value))
        ADD(&t->done, option->text, item);
}

/* A path that exists is taken as it is. Any other value is a list, whose items may be in quotes. */
ACTION(pass_paths)
{
    if (access(value, F_OK) == 0) {
        pass(t, option, value);
        return;
    }
    EACH_ITEM (item, items_of(value))
        pass(t, option, matches(item, "\"*\"") ? copy_text(item + 1, strlen(item) - 2) : item);
}

/* nvcc pastes the items into a shell command. */
static struct list words_for_tool(const char *list)
{
    struct list items = items_of(list), words = {0};
    EACH_ITEM (item, items)
        add_list(&words, split_words(item));
    return words;
}

/* nvcc's host compiler never sees a kernel, and is not clang, so its -Werror is not for ours. */
ACTION(pass_to_compiler)
{
    EACH_ITEM (word, after(value, "-Wl,") ? split_words(value) : words_for_tool(value)) {
        if (matches(word, "-std=*++*"))
            t->nvcc->standard = word;
        else if (!matches(word, "-Werror -Werror=* -pedantic-errors"))
            add(&t->done, word);
    }
}

ACTION(pass_to_linker)
{
    EACH_ITEM (word, words_for_tool(value))
        ADD(&t->done, "-Xlinker", word);
}

/* As a card picks from a fat binary: the latest that it can run. Failing that, the earliest. */
static void offer_arch(struct translation *t, const char *name)
{
    unsigned arch = EMULATED_ARCH, *best = &t->nvcc->arch;
    if (matches(name, "sm_[1-9][0-9]* compute_[1-9][0-9]* lto_[1-9][0-9]*"))
        arch = (unsigned)strtoul(strchr(name, '_') + 1, NULL, 10);
    else if (!matches(name, "native all all-major"))
        die("'%s' takes a name such as 'sm_80', 'compute_80' or 'native', not '%s'", t->spelled,
            name);
    if (!*best || (*best > EMULATED_ARCH ? arch < *best : arch > *best && arch <= EMULATED_ARCH))
        *best = arch;
}

ACTION(set_arch)
{
    offer_arch(t, value);
}

ACTION(generate_code)
{
    EACH_ITEM (part, split(value, ",\"' ")) {
        if (after(part, "arch=")) {
            offer_arch(t, after(part, "arch="));
            return;
        }
    }
    die("'%s' takes a value such as 'arch=compute_80,code=sm_80', not '%s'", t->spelled, value);
}

ACTION(set_language)
{
    t->nvcc->all_cuda = true;
}

/* Our headers need C++11. */
ACTION(set_standard)
{
    t->nvcc->standard = format("-std=%s", matches(value, "*++03 *++98") ? "c++11" : value);
}

ACTION(set_default_stream)
{
    expect(t, value, "legacy null per-thread");
    if (strcmp(value, "per-thread") == 0)
        add(&t->done, "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
}

ACTION(set_relocatable)
{
    t->nvcc->relocatable = truth(t, value);
}

ACTION(compile_relocatable)
{
    t->nvcc->relocatable = true;
    add(&t->done, "-c");
}

ACTION(set_fused)
{
    t->nvcc->unfused = !truth(t, value);
}

ACTION(set_errors)
{
    t->nvcc->warnings_are_errors |= contains(items_of(value), "all-warnings");
}

ACTION(set_output_folder)
{
    t->nvcc->output_folder = value;
}

ACTION(set_run_arguments)
{
    add_list(&t->nvcc->run_arguments, words_for_tool(value));
}

#define SETTER(field)                                                                              \
    ACTION(set_##field)                                                                            \
    {                                                                                              \
        t->nvcc->field = true;                                                                     \
    }
SETTER(device_debug)
SETTER(line_info)
SETTER(fast_math)
SETTER(device_link)
SETTER(no_device_link)
SETTER(archive)
SETTER(run)
SETTER(verbose)

ACTION(read_option_files)
{
    enum { MOST_FILES = 100 };
    struct list files = items_of(value), words = {0};
    EACH_ITEM (file, files) {
        if (++t->option_files > MOST_FILES)
            die("'%s' has led to over %d files, the last being '%s'", t->spelled, MOST_FILES, file);
        add_list(&words, split_words(without_bom(read_file(file).data)));
    }
    add_list(&words, t->rest);
    t->rest = words;
}

/* ---- The options ----------------------------------------------------------------------------- */

/* The first match wins, so those whose value may be joined on come last. */
/* clang-format off */
static const struct option options[] = {
    {"-arch --gpu-architecture", VALUE, "", set_arch, NULL, NULL},
    {"-gencode --generate-code", VALUE, "", generate_code, NULL, NULL},
    {"-G --device-debug", FLAG, "", set_device_debug, NULL, NULL},
    {"-lineinfo --generate-line-info", FLAG, "", set_line_info, NULL, NULL},
    {"-use_fast_math --use_fast_math", FLAG, "", set_fast_math, NULL, NULL},
    {"-fmad --fmad", VALUE, "", set_fused, NULL, NULL},
    {"-default-stream --default-stream", VALUE, "", set_default_stream, NULL, NULL},
    {"-std --std", VALUE, "*", set_standard, NULL, "*++*"},
    {"-Xcompiler --compiler-options", VALUE, "", pass_to_compiler, NULL, NULL},
    {"-Xlinker", VALUE, "", pass_to_linker, NULL, "-rpath,* -z,* -soname,* -[-lLR]*,-*"},
    {"-Xlinker --linker-options", VALUE, "-Xlinker", pass_to_linker, NULL, NULL},
    {"-Werror --Werror", VALUE, "", set_errors, NULL,
     "all-warnings* cross-execution-space-call* default-stream-launch* ext-lambda-captures-this* "
     "missing-launch-bounds*"},
    {"-Werror --Werror", VALUE, "-Werror", set_errors, NULL, "reorder reorder,* deprecated-decl*"},
    {"-optf --options-file", VALUE, "", read_option_files, NULL, NULL},
    {"-odir --output-directory", VALUE, "", set_output_folder, NULL, NULL},
    {"-lib --lib", FLAG, "", set_archive, NULL, NULL},
    {"-run --run", FLAG, "", set_run, NULL, NULL},
    {"-v --verbose", FLAG, "*", set_verbose, NULL, NULL},
    {"-run-args --run-args", VALUE, "", set_run_arguments, NULL, NULL},

    {"-rdc --relocatable-device-code", VALUE, "", set_relocatable, NULL, NULL},
    {"-dc --device-c", FLAG, "", compile_relocatable, NULL, NULL},
    {"-dlink --device-link", FLAG, "", set_device_link, NULL, NULL},
    {"-nodlink --no-device-link", FLAG, "", set_no_device_link, NULL, NULL},
    {"-ptx --ptx -cubin --cubin -fatbin --fatbin -optix-ir --optix-ir -ltoir --ltoir -cuda --cuda",
     FLAG, "", refuse, "a .cu file is built only for the emulator, so use nvcc for GPU code", NULL},
    {"-dryrun --dryrun -clean --clean-targets", FLAG, "", refuse, "nvcc's steps are not ours", NULL},

    /* Other names for cc's. */
    {"-dw --device-w", FLAG, "", pass, "-c", NULL},
    {"-V", FLAG, "", pass, "--version", NULL},
    {"--disable-warnings", FLAG, "", pass, "-w", NULL},
    {"--profile", FLAG, "*", pass, "-pg", NULL},
    {"-noeh --no-exceptions", FLAG, "", pass, "-fno-exceptions", NULL},
    {"--Wreorder", FLAG, "", pass, "-Wreorder", NULL},
    {"--Wno-deprecated-declarations", FLAG, "", pass, "-Wno-deprecated-declarations", NULL},
    {"--relocatable-link", FLAG, "", pass, "-r", NULL},
    {"--generate-dependencies", FLAG, "", pass, "-M", NULL},
    {"--generate-nonsystem-dependencies", FLAG, "", pass, "-MM", NULL},
    {"--generate-dependencies-with-compile", FLAG, "", pass, "-MD", NULL},
    {"--generate-nonsystem-dependencies-with-compile", FLAG, "", pass, "-MMD", NULL},
    {"--generate-dependency-targets", FLAG, "", pass, "-MP", NULL},
    {"-MF --dependency-output", VALUE, "-MF", pass, "-MF", NULL},
    {"-MT --dependency-target-name", VALUE, "-MT", pass, "-MT", NULL},
    {"-include --pre-include", VALUE, "-include", pass_paths, "-include", NULL},
    {"-isystem --system-include", VALUE, "-isystem", pass_paths, "-isystem", NULL},
    {"-ftemplate-depth --ftemplate-depth", VALUE, "-f*", pass_joined, "-ftemplate-depth=", NULL},

    /* What is always so here, or concerns only a GPU's code or nvcc's own workings. A CPU's
     * division, square root and denormals are exact, which is within what these allow. */
    {"-ftz --ftz -prec-div --prec-div -prec-sqrt --prec-sqrt", VALUE, "", ignore_truth, NULL, NULL},
    {"-m64 --m64 -save-temps --save-temps", FLAG, "*", ignore, NULL, NULL},
    {"-expt-* --expt-* -extended-lambda --extended-lambda -restrict --restrict -link --link "
     "-W*deprecated-gpu-targets --W*deprecated-gpu-targets -Wdefault-stream-launch "
     "--Wdefault-stream-launch -Wmissing-launch-bounds --Wmissing-launch-bounds "
     "-Wext-lambda-captures-this --Wext-lambda-captures-this -forward-unknown-* "
     "--forward-unknown-* -allow-unsupported-compiler --allow-unsupported-compiler -keep --keep "
     "-keep-device-functions --keep-device-functions -res-usage --resource-usage -src-in-ptx "
     "--source-in-ptx -extra-device-vectorization --extra-device-vectorization -dlto "
     "--dlink-time-opt -lto --lto -gen-opt-lto --gen-opt-lto -objtemp "
     "--objdir-as-tempdir -noprof --dont-use-profile -use-local-env --use-local-env -no-compress "
     "--no-compress -ewp --extensible-whole-program -err-no -no-err-no --*display-error-number "
     "-nohd* --no-host-device-* --no-align-double -jobserver --jobserver -reloc-ptx "
     "--relocatable-ptx",
     FLAG, "", ignore, NULL, NULL},
    {"-ccbin --compiler-bindir -code --gpu-code -maxrregcount --maxrregcount -cudart --cudart "
     "-cudadevrt --cudadevrt -Xptxas --ptxas-options -Xnvlink --nvlink-options -Xarchive "
     "--archive-options -Xcudafe -Xcicc -Xfatbin -arbin --archiver-binary -keep-dir --keep-dir "
     "-ldir --libdevice-directory -target-dir --target-directory -diag-* --diag-* -dopt --dopt "
     "-opt-info --optimization-info -Ofc --Ofast-compile -split-compile --split-compile "
     "-split-compile-extended --split-compile-extended -compress-mode --compress-mode "
     "-static-global-template-stub --static-global-template-stub -brief-diag --brief-diagnostics "
     "-device-entity-has-hidden-visibility --device-entity-has-hidden-visibility --entries -jtd "
     "--jump-table-density -device-stack-protector --device-stack-protector --frandom-seed "
     "-fdevice-time-trace --fdevice-time-trace",
     VALUE, "", ignore, NULL, NULL},
    {"-time --time -ftemplate-backtrace-limit --ftemplate-backtrace-limit", VALUE, "-[tf]*", ignore,
     NULL, "[!-]*"},

    {"-t --threads", JOINED, "", ignore, NULL, "[0-9] [0-9][0-9] [0-9][0-9][0-9]"},
    {"-m --machine", JOINED, "*", ignore, NULL, "64"},
    {"-x --x", JOINED, "", set_language, NULL, "cu"},
    {"-x --x", JOINED, "-x", pass, "-x", NULL},
    {"-O --optimize", JOINED, "*", pass_joined, "-O", "[0-9]"},
    {"-o --output-file", JOINED, "-o", pass, "-o", NULL},
    {"-D --define-macro", JOINED, "*", pass_each, "-D", NULL},
    {"-U --undefine-macro", JOINED, "*", pass_each, "-U", NULL},
    {"-I --include-path", JOINED, "-I", pass_paths, "-I", NULL},
    {"-L --library-path", JOINED, "-L", pass_paths, "-L", NULL},
    {"-l --library", JOINED, "-l", pass_each, "-l", NULL},
};
/* clang-format on */

struct match {
    const char *name, *value;
    size_t words; /* 0 if it is not that option */
};

static struct match match(const struct option *option, struct list words)
{
    const char *word = words.items[0], *equals = strchrnul(word, '=');
    struct match found = {copy_text(word, (size_t)(equals - word)), *equals ? equals + 1 : NULL, 1};
    if (!matches(found.name, option->names)) {
        found = (struct match){copy_text(option->names, 2), word + 2, 1};
        if (option->takes != JOINED || !after(word, found.name))
            return (struct match){0};
    }
    if (option->takes == FLAG)
        return found.value ? (struct match){0} : found;

    if (!found.value && words.count > 1)
        found = (struct match){found.name, words.items[1], 2};
    if (option->values && !(found.value && matches(found.value, option->values)))
        return (struct match){0};
    if (!found.value)
        die("missing argument to '%s'", word);
    return found;
}

/* Takes one of nvcc's options off the front, if one is there. */
static bool take_option(struct translation *t)
{
    for (size_t i = 0; i < COUNT(options) && t->rest.items[0][0] == '-'; i++) {
        struct match found = match(&options[i], t->rest);
        if (!found.words)
            continue;
        t->nvcc->in_use |=
            !matches(found.name, options[i].also_cc) || matches(t->rest.items[0], "-Xlinker=*");
        t->spelled = found.name;
        t->rest.items += found.words;
        t->rest.count -= found.words;
        options[i].act(t, &options[i], found.value);
        return true;
    }
    return false;
}

struct list translate_nvcc(struct list words, struct nvcc *nvcc)
{
    struct translation t = {.nvcc = nvcc, .rest = words};
    nvcc->in_use = strcmp(program_invocation_short_name, "nvcc") == 0;
    while (t.rest.count) {
        if (take_option(&t))
            continue;
        struct argument argument = take_argument(&t.rest);
        /* CMake names that file, which does not exist, to learn from -v where the toolkit is. */
        nvcc->in_use |=
            is_cuda_source(&argument) || matches(argument.name, "__cmake_determine_cuda");
        add_list(&t.done, argument.words);
    }
    if (!nvcc->in_use)
        *nvcc = (struct nvcc){0};
    nvcc->arch = nvcc->arch ? nvcc->arch : EMULATED_ARCH;
    return nvcc->in_use ? t.done : words;
}
