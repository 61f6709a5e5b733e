/* gpushim-bench: checks and times the workloads on libgpushim and on its peers.
 * docs/benchmark.md describes the method. */
#include "chart.h"
#include "report.h"
#include "targets.h"
#include "util.h"

#include <err.h>
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct method defaults = {.rounds = 5, .repeats = 3, .build_limit = 60};

struct options {
    struct method method;
    char *peers;
    const char *chart;
    bool targets;
    char *const *names; /* of workloads and groups, ending with NULL */
};

static void print_usage(void)
{
    printf("usage: gpushim-bench [OPTION...] [WORKLOAD...]\n"
           "       gpushim-bench --targets=build [OPTION...] [FILE.cu...]\n"
           "  -p, --peers=LIST      only these, such as emu,openmp; ratios are to the first;\n"
           "                        'cl' is every OpenCL runtime (default: all that are here)\n"
           "  -t, --targets[=LIST]  measure the project's targets (default: all of them)\n"
           "  -c, --chart=FILE      also draw the table, as SVG\n"
           "  -n, --rounds=N        turns that each peer gets at each workload (default: %d)\n"
           "  -r, --repeats=N       launches in a turn (default: %d)\n"
           "  -s, --shrink=K        0 to %d: about 4^K times less work\n"
           "  -l, --limit=SECONDS   for each build of the target 'build' (default: %d)\n"
           "  -h, --help\n"
           "Exits with %d after a wrong result, and with %d after any other failure.\n"
           "Workloads, or groups of them (default: all):\n",
           defaults.rounds, defaults.repeats, MOST_SHRINK, defaults.build_limit, EXIT_WRONG,
           EXIT_TROUBLE);
    print_workloads(stdout);
    printf("Targets:\n");
    print_target_names(stdout);
}

static bool is_group(const char *name)
{
    for (enum group group = CORE; group < GROUPS; group++)
        if (strcasecmp(name, groups[group].name) == 0)
            return true;
    return false;
}

static struct options read_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"peers", required_argument, NULL, 'p'},
        {"targets", optional_argument, NULL, 't'},
        {"chart", required_argument, NULL, 'c'},
        {"rounds", required_argument, NULL, 'n'},
        {"repeats", required_argument, NULL, 'r'},
        {"shrink", required_argument, NULL, 's'},
        {"limit", required_argument, NULL, 'l'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct options options = {.method = defaults};
    for (int option; (option = getopt_long(argc, argv, "p:t::c:n:r:s:l:h", known, NULL)) != -1;) {
        switch (option) {
        case 'p':
            options.peers = optarg;
            break;
        case 't':
            options.targets = true;
            choose_targets(optarg);
            break;
        case 'c':
            options.chart = optarg;
            break;
        case 'n':
            options.method.rounds = option_number("--rounds", optarg, 1, MOST_ROUNDS);
            break;
        case 'r':
            options.method.repeats = option_number("--repeats", optarg, 1, MOST_REPEATS);
            break;
        case 's':
            options.method.shrink = option_number("--shrink", optarg, 0, MOST_SHRINK);
            break;
        case 'l':
            options.method.build_limit = option_number("--limit", optarg, 1, 3600);
            break;
        case 'h':
            print_usage();
            exit(0);
        default:
            errx(EXIT_TROUBLE, "--help lists the options");
        }
    }

    options.names = argv + optind;
    if (options.targets && *options.names && strstr(*options.names, ".cu")) {
        options.method.sources = (const char *const *)options.names;
        options.names = argv + argc;
    }
    if (options.targets && (options.peers || *options.names))
        errx(EXIT_TROUBLE,
             "--targets picks its own peers and workloads; to pick targets, write --targets=LIST");
    for (char *const *name = options.names; *name; name++)
        if (!is_group(*name))
            find_workload(*name);
    return options;
}

/* Chooses the table's columns. `shown` gets the peers to describe. */
static void choose_peers(const struct options *options, const struct peers *all,
                         struct table *table, struct peers *shown)
{
    if (options->targets) {
        choose_target_peers(all, table, shown);
        return;
    }
    if (options->peers) {
        for (char *name = strtok(options->peers, ", "); name; name = strtok(NULL, ", "))
            add_named_peers(&table->peers, all, name);
        *shown = table->peers;
    } else {
        for (const struct peer *peer = all->at; peer < all->at + all->count; peer++) {
            if (!peer->on_request)
                add_peer(shown, peer);
            if (!peer->on_request && !peer->missing)
                add_peer(&table->peers, peer);
        }
    }
    if (table->peers.count == 0)
        errx(EXIT_TROUBLE, "there is no peer to run");
}

static bool is_wanted(const struct options *options, const struct workload *workload)
{
    enum group group = group_of(workload);
    for (char *const *name = options->names; *name; name++)
        if (strcasecmp(*name, workload->name) == 0 || strcasecmp(*name, groups[group].name) == 0)
            return true;
    bool targets_time_it = options->targets && (group == HALVES || group == LATENCY);
    return !*options->names && !targets_time_it;
}

static bool any_has_group(const struct peers *peers, enum group group)
{
    for (size_t i = 0; i < peers->count; i++)
        if (has_group(&peers->at[i], group))
            return true;
    return false;
}

static void fill_table(const struct options *options, struct table *table)
{
    for (enum group group = CORE; group < GROUPS; group++) {
        size_t before = table->row_count;
        for (const struct workload *each = groups[group].workloads; each->name; each++) {
            if (!is_wanted(options, each))
                continue;
            if (!any_has_group(&table->peers, group)) {
                printf("\nNone of these peers has the group `%s`.\n", groups[group].name);
                break;
            }
            if (table->row_count == before)
                print_head(table, group);
            print_row(table, add_row(table, each));
        }
        print_summary(table, group);
    }
    print_foot(table);
}

/* Before the run, which is long. */
static FILE *open_chart(const char *path, const struct table *table)
{
    if (count_opencl(table) == 0)
        errx(EXIT_TROUBLE, "--chart compares the first peer with OpenCL, but the table has no "
                           "OpenCL peer after it");
    FILE *file = fopen(path, "we");
    if (!file)
        err(EXIT_TROUBLE, "cannot write %s", path);
    return file;
}

int main(int argc, char **argv)
{
    static struct peers all, shown;
    static struct table table;
    struct options options = read_options(argc, argv);
    table.method = options.method;

    signal(SIGCHLD, SIG_DFL); /* if it came ignored, the runners' statuses would be lost */
    find_peers(&all);
    choose_peers(&options, &all, &table, &shown);
    FILE *chart = options.chart ? open_chart(options.chart, &table) : NULL;

    print_setting(&shown, &options.method);
    if (table.peers.count > 0)
        fill_table(&options, &table);
    if (chart) {
        draw_chart(&table, chart);
        if (fclose(chart) != 0)
            err(EXIT_TROUBLE, "cannot write %s", options.chart);
    }
    if (options.targets)
        print_targets(&all, &table);

    printf("\nResults: %zu right, %zu wrong, %zu failed to run.\n", tally[RIGHT], tally[WRONG],
           tally[FAILED]);
    return tally[WRONG] > 0 ? EXIT_WRONG : tally[FAILED] > 0 ? EXIT_TROUBLE : 0;
}
