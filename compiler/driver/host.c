/* The host compiler's part of a source with kernels. It writes a temporary object, so whatever cc
 * would name after its output (dependencies, coverage notes) has to be named here. */
#include "unit.h"

#include "temporary.h"
#include "threads.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool wants_colour(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

struct list host_arguments(const struct unit *unit, unsigned more_roles)
{
    const struct nvcc *nvcc = &unit->options->nvcc;
    struct list arguments = {0};
    if (wants_colour())
        add(&arguments, "-fdiagnostics-color=always"); /* first, so that the user's choice wins */
    add_arguments(&arguments, unit->options,
                  ROLE_OTHER | ROLE_MACRO | ROLE_FORCED_FILE | ROLE_SEARCH_PATH | ROLE_FILE_NAMES |
                      ROLE_MACHINE | ROLE_TOOLCHAIN | more_roles);
    ADD(&arguments, "-I", unit->tools->include_dir);
    if (nvcc->in_use)
        add_nvcc_macros(&arguments, nvcc);
    if (is_c_source(unit->source))
        ADD(&arguments, "-DGPUSHIM__CC", "-x", "c");
    else
        ADD(&arguments, nvcc->standard ? nvcc->standard : "-std=gnu++17", "-x", "c++");
    add_list(&arguments, unit->source->words);
    return arguments;
}

const char *object_name(const struct unit *unit)
{
    if (unit->options->goal == GOAL_COMPILE && unit->options->output)
        return unit->options->output;
    const char *folder = unit->options->nvcc.output_folder;
    const char *name = with_suffix(base_name(unit->source->name), ".o");
    return folder ? format("%s/%s", folder, name) : name;
}

const char *side_file(const struct unit *unit, const char *suffix)
{
    const char *object = object_name(unit), *program = unit->options->output;
    if (unit->options->goal == GOAL_LINK)
        object = format("%s-%s", program ? program : "a", object);
    return with_suffix(object, suffix);
}

static const char *absolute(const char *path)
{
    char *here = get_current_dir_name();
    if (here && path[0] != '/')
        path = format("%s/%s", here, path);
    free(here);
    return path;
}

/* Some of these names are compiled in, so it would not do to move the files afterwards. */
static void name_side_files(struct list *arguments, struct unit *unit)
{
    if (!last_option(unit->options, "--coverage -coverage -ftest-coverage -fprofile-* -fdump-* "
                                    "-fbranch-probabilities -*save-temps* -dumpbase -dumpdir"))
        return;
    expect_output(side_file(unit, ".gcno"));
    if (!unit->host.clang) {
        ADD(arguments, "-dumpdir", "", "-dumpbase", side_file(unit, ".c"), "-dumpbase-ext", ".c");
        unit->host_frames = NULL; /* gcc puts them among the user's files itself */
        expect_output(side_file(unit, ".su"));
        return;
    }
    if (last_option(unit->options, "--coverage -coverage -ftest-coverage"))
        ADD(arguments, "-Xclang", format("-coverage-notes-file=%s", side_file(unit, ".gcno")));
    if (last_option(unit->options, "--coverage -coverage -fprofile-arcs"))
        ADD(arguments, "-Xclang",
            format("-coverage-data-file=%s", absolute(side_file(unit, ".gcda"))));
}

struct job start_host(struct unit *unit)
{
    const struct options *options = unit->options;
    unit->host_object = temporary("host.o");
    unit->host_frames = with_suffix(unit->host_object, ".su");

    struct list arguments = host_arguments(unit, ROLE_DEPENDENCIES | ROLE_SIDE_OUTPUT);
    ADD(&arguments, "-c", "-o", unit->host_object);
    add(&arguments, "-fno-lto");                /* it is merged with machine code */
    if (last_option(options, "-gsplit-dwarf*")) /* the .dwo file would be a temporary one */
        add(&arguments, "-gno-split-dwarf");
    if (options->nvcc.device_debug && unit->kernel_count)
        ADD(&arguments, "-g", "-O0");
    else if (wants_host_lines(unit))
        add(&arguments, "-g1");
    if (unit->host.clang) /* the user's options may include the linker's */
        add(&arguments, "-Qunused-arguments");

    /* A file with kernels has this in its glue. clang takes the option only for assembly. */
    if (unit->is_ordered_by_calls && !unit->kernel_count && !unit->host.clang)
        add(&arguments, "-Wa,-defsym," ORDERED_BY_CALLS "=1");
    name_side_files(&arguments, unit);
    ask_host_for_dependencies(&arguments, unit);
    return start_job(cc_command(unit->tools, arguments), unit->source->copy);
}

bool finish_host(struct job *host)
{
    bool built = finish_job(host);
    fputs(host->output, stderr);
    if (host->status < 0)
        die("%s", host->failure);
    return built;
}

void publish_side_files(const struct unit *unit)
{
    if (unit->host_frames && last_option(unit->options, "-fstack-usage"))
        publish(unit->host_frames, side_file(unit, ".su"));
    publish_dependencies(unit);
}
