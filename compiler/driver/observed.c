/* The library has gpushim-cc build a kernel's observed code when it first profiles that kernel.
 * <gpushim/detail/observed.h> gives the command. */
#include "unit.h"

#include "temporary.h"

#include <stdlib.h>
#include <string.h>

static void expect_success(const struct job *job)
{
    if (job->failure)
        die("%s%s", job->failure, gist(job->output));
}

/* It must call the library that is in the program, and bring no second one. */
static void link_shared_object(const struct unit *unit, bool is_static, const char *output)
{
    struct list arguments = {0};
    ADD(&arguments, "-w", "-fPIC", "-shared", "-nostdlib", "-I", unit->tools->include_dir);
    add_list(&arguments, unit->cpu_objects);
    ADD(&arguments, write_glue(unit), "-o", output, "-Wl,--as-needed");
    EACH_ITEM (name, split("libgpushim-cuda.so libgpushim.so", " ")) {
        const char *library = resolved(format("%s/%s", unit->tools->library_dir, name));
        if (library && !is_static)
            add(&arguments, library);
    }
    ADD(&arguments, "-lm", "-lc", "-lgcc");
    struct job job = run_job(cc_command(unit->tools, arguments), NULL);
    expect_success(&job);
}

int build_observed_code(const struct toolchain *tools, struct list words)
{
    enum { ID = 1, LAYOUT, LINKAGE, OUTPUT, WORDS };
    if (words.count != WORDS)
        die("'%s' is for libgpushim, and for that of this version", words.items[0]);
    const char *id = words.items[ID], *layout = words.items[LAYOUT];
    if (!tools->device_compiler)
        die("it was installed without gpushim-device");
    struct options options = parse_options((struct list){0});
    struct argument source = {.role = ROLE_INPUT, .name = id, .language = "c"};
    struct kernel kernel = {.name = id, .id = id};
    struct unit unit = {.tools = tools,
                        .options = &options,
                        .source = &source,
                        .kernels = &kernel,
                        .kernel_count = 1,
                        .tag = "observed"};
    unit.host.x86_64 = /* which asks for AVX2 */
        starts_with(host_triple(tools, &options), "x86_64") && !matches(layout, "*-baseline");
    share_temporary_folder();

    const char *carried = temporary("carried.bc"), *module = temporary("module.bc");
    write_file(carried, read_stream(stdin, "standard input"));
    struct list own = {0};
    add(&own, format("--kernel=%s", id));
    struct job job = run_step(&unit, own, "observe", carried, module);
    expect_success(&job);

    if (strcmp(layout, "threads") != 0) { /* if this fails, the thread engine will do */
        struct list vector = {0};
        add(&vector, format("--layout=%.*s", (int)strcspn(layout, "-"), layout));
        if (needs_x86_64_v3(&unit))
            ADD(&vector, "--cpu=x86-64-v3", "--avx2");
        run_step(&unit, vector, "vector", module, temporary("vector.o"));
    }
    if (kernel.variant_count == 0) {
        job = run_step(&unit, own, "scalar", module, temporary("scalar.o"));
        expect_success(&job);
    }
    link_shared_object(&unit, matches(words.items[LINKAGE], "static"), words.items[OUTPUT]);
    return EXIT_SUCCESS;
}
