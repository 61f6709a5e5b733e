#include "targets.h"

#include "build_time.h"
#include "util.h"
#include "verdicts.h"

#include <err.h>
#include <ftw.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    MOST_NEEDS = 3,
    START_FACTOR = 3, /* starts are short and uneven, so they get this many times the rounds */
    GPU_FACTOR = 50,  /* and so are a GPU's launches, which get this many times the repeats */
    MOST_COMPILES = 3
};

/* What a target's function is given. */
struct trial {
    const struct table *table;
    struct method method;
    struct peer peers[MOST_NEEDS]; /* copies of those that it needs, for it to alter */
};

/* Measures and compares the trial's first two peers on a workload. Returns their results. */
static const struct result *race(const struct trial *trial, const char *name, const char *what,
                                 struct bound bound)
{
    static struct result results[2];
    measure(find_workload(name), &trial->method, trial->peers, 2, results);
    compare(name, what, &results[0], &results[1], bound);
    return results;
}

/* ---- Temporary folders ----------------------------------------------------------------------- */

/* For outputs, and for PoCL's cache, so that the user's own is neither read nor changed. */
static char *make_folder(void)
{
    const char *parent = getenv("TMPDIR");
    char *folder = must_print("%s/gpushim-bench-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(folder))
        err(EXIT_TROUBLE, "cannot make %s", folder);
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void remove_folder(char *folder)
{
    if (nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0)
        warn("cannot remove %s", folder);
    free(folder);
}

/* ---- The targets ----------------------------------------------------------------------------- */

static void group_speed(const struct table *table, enum group group, double least_mean)
{
    char subject[32], measure[64];
    snprintf(subject, sizeof subject, "%s mean", groups[group].name);
    snprintf(measure, sizeof measure, "best cl over emu, the lowest of %s", groups[group].name);

    struct row mean;
    group_mean(table, group, &mean);
    compare(subject, "best cl over emu", &mean.results[BEST_CL], &mean.results[0],
            (struct bound){AT_LEAST, least_mean});
    const struct row *lowest = lowest_row(table, group, BEST_CL);
    compare(lowest->name, measure, &lowest->results[BEST_CL], &lowest->results[0],
            (struct bound){AT_LEAST, 1});
}

/* Tuning a product for a GPU must not slow it down here: these do matmul's work. */
static void tuned_products(const struct table *table)
{
    static const char *const products[] = {"sgemm_regs", "sgemm_warps"};
    for (size_t i = 0; i < sizeof products / sizeof *products; i++)
        compare(products[i], "matmul over it, on emu", &row_named(table, "matmul")->results[0],
                &row_named(table, products[i])->results[0], (struct bound){AT_LEAST, 1});
}

static void speed(struct trial *trial)
{
    group_speed(trial->table, CORE, 2.5);
    group_speed(trial->table, TUNED, 3);
    tuned_products(trial->table);
}

/* As fast, to within what the mean of a run can tell. */
static void cu(struct trial *trial)
{
    struct row mean;
    group_mean(trial->table, CORE, &mean);
    compare("core mean", "emu-cu over emu", &mean.results[column_of(trial->table, "emu-cu")],
            &mean.results[0], (struct bound){AT_MOST, 1.05});
}

/* Sets two workloads side by side on the trial's one peer. */
static void compare_workloads(const struct trial *trial, const char *above, const char *below,
                              const char *what, struct bound bound)
{
    struct result results[2];
    measure(find_workload(above), &trial->method, trial->peers, 1, &results[0]);
    measure(find_workload(below), &trial->method, trial->peers, 1, &results[1]);
    compare(above, what, &results[0], &results[1], bound);
}

static void halves(struct trial *trial)
{
    compare_workloads(trial, "wmma_plain", "matmul", "over matmul", (struct bound){AT_MOST, 1});
    compare_workloads(trial, "wmma_tiled", "matmul", "over matmul", (struct bound){AT_MOST, 1});
    compare_workloads(trial, "gate_half2", "gate_float2", "over gate_float2",
                      (struct bound){AT_MOST, 1.5});
}

static void plain(struct trial *trial)
{
    trial->method.repeats = 1; /* a launch may take seconds */
    race(trial, "reduce", "emu-plain over PoCL 7", (struct bound){AT_MOST, 10});
    race(trial, "scan", "emu-plain over PoCL 7", (struct bound){AT_MOST, 10});
}

static void launch(struct trial *trial)
{
    race(trial, "empty", "emu over Intel", (struct bound){AT_MOST, 0.2});
}

static void start_up(struct trial *trial)
{
    static struct result results[2][MOST_ROUNDS];
    const struct workload *saxpy = find_workload("saxpy");
    char *cache = make_folder();
    trial->peers[1].settings.pocl_cache = cache;
    measure_start(&trial->peers[1], saxpy, 1); /* warms it */

    int rounds = START_FACTOR * trial->method.rounds;
    size_t count = rounds < MOST_ROUNDS ? (size_t)rounds : MOST_ROUNDS;
    for (size_t round = 0; round < count; round++)
        for (size_t i = 0; i < 2; i++)
            results[i][round] = measure_start(&trial->peers[i], saxpy, 1);
    remove_folder(cache);

    struct result ours = median_result(results[0], count), pocl = median_result(results[1], count);
    compare("start to first result", "emu over warm PoCL 7", &ours, &pocl,
            (struct bound){AT_MOST, 0.1});
    print_line("start to first result: peak resident MB", "",
               ours.outcome == RIGHT ? ours.peak_bytes / 1e6 : NAN, (struct bound){UNDER, 10});
}

static void workers(struct trial *trial)
{
    if (count_cpus() < 2) {
        pass_over("two workers", "two CPUs");
        return;
    }
    trial->peers[0].settings.workers = "1";
    trial->peers[1].settings.workers = "2";
    static const char *const compute_bound[] = {"matmul", "nbody", "mandelbrot", "montecarlo"};
    for (size_t i = 0; i < sizeof compute_bound / sizeof *compute_bound; i++)
        race(trial, compute_bound[i], "one worker over two", (struct bound){AT_LEAST, 1.8});
}

static double beyond_buffers(const struct result *result)
{
    return result->outcome == RIGHT ? (result->peak_bytes - result->data_bytes) / 1e6 : NAN;
}

static void scale(struct trial *trial)
{
    trial->peers[0].scale = 10;
    for (const struct workload *workload = core_workloads; workload->name; workload++) {
        if (!workload->scales)
            continue;
        const struct result *results = race(
            trial, workload->name, "ten times the threads over once", (struct bound){AT_MOST, 11});
        double large = beyond_buffers(&results[0]), small = beyond_buffers(&results[1]);
        char title[128], parts[64];
        snprintf(title, sizeof title, "%s: growth of memory beyond the buffers, MB",
                 workload->name);
        snprintf(parts, sizeof parts, "%.1f - %.1f MB", large, small);
        /* None, but for the rounding of a buffer up to a huge page. */
        print_line(title, parts, large - small, (struct bound){UNDER, 2});
    }
}

/* PoCL compiles a kernel's code at its first launch. So its time is that of a process that runs
 * each kernel with a cold cache, less that of one that finds the cache warm. */
static struct result compile_on_pocl(struct peer *pocl, const char *cache)
{
    size_t count = 0;
    while (core_workloads[count].name)
        count++;
    pocl->settings.pocl_cache = cache;
    struct result cold = measure_start(pocl, core_workloads, count);
    struct result warm = measure_start(pocl, core_workloads, count);
    cold.ms -= warm.ms;
    return warm.outcome == RIGHT ? cold : warm;
}

static void compile(struct trial *trial)
{
    static const char compiler[] = "../stage/bin/gpushim-cc",
                      source[] = BENCH_SOURCES "/core/kernels.c";
    char *path = beside_us(compiler);
    bool in_tree = access(path, X_OK) == 0 && access(source, R_OK) == 0;
    free(path);
    if (!in_tree || sizeof WARP_CLANG == 1) {
        pass_over("compile time", in_tree ? "LLVM" : "the build tree");
        return;
    }

    struct result results[2][MOST_COMPILES];
    size_t count =
        trial->method.rounds < MOST_COMPILES ? (size_t)trial->method.rounds : MOST_COMPILES;
    for (size_t round = 0; round < count; round++) {
        char *cache = make_folder(), *object = must_print("%s/kernels.o", cache);
        results[0][round] = measure_command(
            (const char *[]){compiler, "--gpu-arch=none", "-O3", "-c", source, "-o", object, NULL});
        results[1][round] = compile_on_pocl(&trial->peers[0], cache);
        free(object);
        remove_folder(cache);
    }
    struct result ours = median_result(results[0], count), pocl = median_result(results[1], count);
    compare("compiling core", "gpushim-cc over cold PoCL 7", &ours, &pocl,
            (struct bound){AT_MOST, 1});
}

/* Four times the statements should take four times as long, beyond what an empty kernel takes. */
static void growth(struct build build, const struct result *large, const struct method *method,
                   const char *folder)
{
    struct build builds[] = {build, build};
    builds[0].option = "-DPARTS=0";
    builds[1].option = "-DPARTS=1";
    struct result results[2], more = *large;
    measure_builds(builds, 2, method, folder, results);
    more.ms -= results[0].ms;
    results[1].ms -= results[0].ms;
    if (results[0].outcome != RIGHT)
        more.outcome = results[0].outcome;
    else if (results[1].outcome == RIGHT && (more.ms <= 0 || results[1].ms <= 0))
        results[1].outcome = ABSENT; /* lost in the noise */
    compare(basename(build.source), "four times the size over once", &more, &results[1],
            (struct bound){AT_MOST, 5});
}

static void build(struct trial *trial)
{
    const char *const *sources = trial->method.sources ? trial->method.sources : build_sources;
    char *ours = beside_us("../stage/bin/gpushim-cc");
    const char *need = !is_installed("nvcc")    ? "nvcc on PATH"
                       : sizeof WARP_CLANG == 1 ? "LLVM"
                       : access(ours, X_OK) != 0 || access(*build_sources, R_OK) != 0
                           ? "the build tree"
                           : NULL;
    if (need) {
        pass_over("building .cu files", need);
        free(ours);
        return;
    }

    char *folder = make_folder();
    double sum_of_logs = 0;
    int count = 0;
    for (; *sources; sources++, count++) {
        struct build builds[] = {{ours, *sources, NULL}, {"nvcc", *sources, NULL}};
        struct result results[2];
        measure_builds(builds, 2, &trial->method, folder, results);
        compare(basename(*sources), "gpushim-cc over nvcc, CPU time", &results[0], &results[1],
                (struct bound){AT_MOST, 3});
        bool both = results[0].outcome == RIGHT && results[1].outcome == RIGHT;
        sum_of_logs += both ? log(results[0].ms / results[1].ms) : NAN;
        if (is_sized(*sources))
            growth(builds[0], &results[0], &trial->method, folder);
    }
    print_line("build mean: gpushim-cc over nvcc, CPU time", "", exp(sum_of_logs / count),
               (struct bound){AT_MOST, 1.5});
    remove_folder(folder);
    free(ours);
}

static bool has_checked_code(const char *measure)
{
    if (sizeof WARP_CLANG == 1)
        pass_over(measure, "LLVM");
    return sizeof WARP_CLANG > 1;
}

/* Oclgrind takes seconds for a launch even of the smallest size. */
static void check(struct trial *trial)
{
    static struct table table;
    if (!has_checked_code("checking against Oclgrind"))
        return;
    table.method = (struct method){.rounds = 1, .repeats = 1, .shrink = MOST_SHRINK};
    add_peer(&table.peers, &trial->peers[0]);
    add_peer(&table.peers, &trial->peers[1]);
    for (const struct workload *workload = core_workloads; workload->name; workload++) {
        const struct row *row = add_row(&table, workload);
        compare(row->name, "oclgrind over emu-check", &row->results[1], &row->results[0],
                (struct bound){AT_LEAST, 100});
    }
    struct row mean;
    group_mean(&table, CORE, &mean);
    compare("core mean", "oclgrind over emu-check", &mean.results[1], &mean.results[0],
            (struct bound){AT_LEAST, 400});
}

/* Each kernel's first launch, which compiles, is not timed. */
static void profile(struct trial *trial)
{
    if (!has_checked_code("profiling against checking"))
        return;
    char *folder = make_folder(), *file = must_print("%s/profile", folder);
    trial->peers[0].settings.profile = file;
    trial->method.shrink = MOST_SHRINK;
    for (const struct workload *workload = core_workloads; workload->name; workload++)
        race(trial, workload->name, "profiling over checking", (struct bound){AT_MOST, 0.5});
    free(file);
    remove_folder(folder);
}

/* Prints the line for the core workload that takes most of the memory that it is allowed. */
static void check_memory_at(struct peer peer, int shrink, int scale)
{
    const char *name = "";
    double used = 0, allowed = 1;
    peer.scale = scale;
    for (const struct workload *workload = core_workloads; workload->name && !isnan(used);
         workload++) {
        if (scale > 1 && !workload->scales)
            continue;
        struct result result;
        measure(workload, &(struct method){.rounds = 1, .repeats = 1, .shrink = shrink}, &peer, 1,
                &result);
        double its = 10 * result.device_bytes / 1e6 + 100;
        if (result.outcome != RIGHT || beyond_buffers(&result) / its > used / allowed) {
            name = workload->name;
            used = beyond_buffers(&result);
            allowed = its;
        }
    }
    char title[128], parts[64];
    snprintf(title, sizeof title, "%s -s%d -x%d: checker's memory over its limit", name, shrink,
             scale);
    snprintf(parts, sizeof parts, "%.1f / %.0f MB", used, allowed);
    print_line(title, parts, used / allowed, (struct bound){AT_MOST, 1});
}

static void check_memory(struct trial *trial)
{
    if (!has_checked_code("the checker's memory"))
        return;
    check_memory_at(trial->peers[0], trial->method.shrink, 1);
    check_memory_at(trial->peers[0],
                    trial->method.shrink < MOST_SHRINK ? trial->method.shrink + 1 : MOST_SHRINK,
                    MOST_SCALE);
}

static void gpu(struct trial *trial)
{
    int repeats = GPU_FACTOR * trial->method.repeats;
    trial->method.repeats = repeats < MOST_REPEATS ? repeats : MOST_REPEATS;
    for (const struct workload *workload = core_workloads; workload->name; workload++)
        race(trial, workload->name, "cuda over cuda-twin", (struct bound){AT_MOST, 1.02});
    for (const struct workload *workload = latency_workloads; workload->name; workload++)
        race(trial, workload->name, "cuda over bare cuLaunchKernel", (struct bound){AT_MOST, 1.1});
}

static struct target {
    const char *name, *title;
    void (*run)(struct trial *trial);
    const char *needs[MOST_NEEDS];
    bool reads_table, chosen;
} targets[] = {
    {.name = "speed",
     .title = "speed against OpenCL",
     .run = speed,
     .needs = {"emu", "cl-intel", "cl-pocl-7"},
     .reads_table = true},
    {.name = "cu",
     .title = "kernels in .cu files",
     .run = cu,
     .needs = {"emu", "emu-cu"},
     .reads_table = true},
    {.name = "halves", .title = "tensor cores and halves", .run = halves, .needs = {"emu-cu"}},
    {.name = "plain",
     .title = "the thread engine from plain cc",
     .run = plain,
     .needs = {"emu-plain", "cl-pocl-7"}},
    {.name = "launch", .title = "an empty launch", .run = launch, .needs = {"emu", "cl-intel"}},
    {.name = "start",
     .title = "start to first result",
     .run = start_up,
     .needs = {"emu", "cl-pocl-7"}},
    {.name = "workers", .title = "two workers", .run = workers, .needs = {"emu", "emu"}},
    {.name = "scale", .title = "ten times the threads", .run = scale, .needs = {"emu", "emu"}},
    {.name = "compile", .title = "compile time", .run = compile, .needs = {"cl-pocl-7"}},
    {.name = "build", .title = "building .cu files", .run = build},
    {.name = "check",
     .title = "checking against Oclgrind",
     .run = check,
     .needs = {"emu-check", "oclgrind"}},
    {.name = "profile",
     .title = "profiling against checking",
     .run = profile,
     .needs = {"emu", "emu-check"}},
    {.name = "shadow",
     .title = "the checker's memory",
     .run = check_memory,
     .needs = {"emu-check"}},
    {.name = "gpu",
     .title = "kernels and launches on a GPU",
     .run = gpu,
     .needs = {"cuda", "cuda-twin"}},
    {0},
};

/* ---- Choosing and running them --------------------------------------------------------------- */

void print_target_names(FILE *file)
{
    fprintf(file, " ");
    for (const struct target *target = targets; target->name; target++)
        fprintf(file, " %s", target->name);
    fprintf(file, "\n");
}

static void choose_target(const char *name)
{
    struct target *target = targets;
    while (target->name && strcasecmp(target->name, name) != 0)
        target++;
    if (!target->name) {
        warnx("there is no target '%s'; there are:", name);
        print_target_names(stderr);
        exit(EXIT_TROUBLE);
    }
    target->chosen = true;
}

void choose_targets(char *names)
{
    char *name = names ? strtok(names, ", ") : NULL;
    for (struct target *target = targets; target->name; target++)
        target->chosen = !name;
    for (; name; name = strtok(NULL, ", "))
        choose_target(name);
}

static void add_present(struct peers *peers, const struct peers *all, const char *const *names,
                        size_t count)
{
    for (size_t i = 0; i < count && names[i]; i++)
        if (peer_named(all, names[i]))
            add_peer(peers, peer_named(all, names[i]));
}

void choose_target_peers(const struct peers *all, struct table *table, struct peers *shown)
{
    static const char *const columns[] = {"emu", "emu-cu", "openmp", "cl-intel", "cl-pocl-7"};
    for (const struct target *target = targets; target->name; target++) {
        if (target->chosen && target->reads_table) {
            add_present(&table->peers, all, columns, sizeof columns / sizeof *columns);
            add_present(shown, all, columns, sizeof columns / sizeof *columns);
        }
        if (target->chosen)
            add_present(shown, all, target->needs, MOST_NEEDS);
    }
}

static void run_target(const struct target *target, const struct peers *all,
                       const struct table *table)
{
    struct trial trial = {.table = table, .method = table->method};
    for (size_t i = 0; i < MOST_NEEDS && target->needs[i]; i++) {
        const struct peer *peer = peer_named(all, target->needs[i]);
        if (!peer) {
            pass_over(target->title, target->needs[i]);
            return;
        }
        trial.peers[i] = *peer;
    }
    target->run(&trial);
}

void print_targets(const struct peers *all, const struct table *table)
{
    print_verdicts_head();
    for (const struct target *target = targets; target->name; target++)
        if (target->chosen)
            run_target(target, all, table);
}
