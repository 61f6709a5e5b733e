/* gpushim-profile: shows a profile that GPUSHIM_PROFILE wrote, or judges it for CI. */
#include "config.h"

#include "show.h"
#include "words.h"

#include <errno.h>
#include <getopt.h>
#include <jansson.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static const char usage[] =
    "Usage: gpushim-profile [OPTION]... FILE...\n"
    "Show where kernels waste a GPU's memory system, with each cause and its likely cure.\n"
    "A FILE comes from running a program with GPUSHIM_PROFILE=FILE. Several are added up.\n"
    "\n"
    "In place of the usual report:\n"
    "  --html=PAGE              write one web page, with the source and a picture for each line\n"
    "  --limit=[MEASURE=]RATIO  fail if a kernel costs over RATIO times the ideal, by any measure\n"
    "                           or by one of sectors, wavefronts, contention and divergence\n"
    "  --compare=SAVED          fail if a kernel wastes more than in the profile SAVED\n"
    "  --metrics                print each kernel's totals under Nsight Compute's names\n"
    "\n"
    "  --lines=COUNT            report this many lines, or 'all' (default 10)\n"
    "  --sources=FOLDER         look there first for the page's source files\n"
    "  --tolerance=PERCENT      how much worse a comparison lets a ratio get (default 5)\n"
    "  --help                   show this text\n"
    "  --version                show the version\n"
    "\n"
    "Exits with 1 if a limit or the comparison fails, and with 2 for any other trouble.\n";

struct options {
    size_t most_lines;
    struct page_options page;
    bool has_limits, wants_metrics;
    double limits[MEASURES], tolerance;
    char **saved;
    size_t saved_count;
};

void die(const char *pattern, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "gpushim-profile: %s\n", text);
    exit(STATUS_TROUBLE);
}

_Noreturn static void finish(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write: %s", strerror(errno));
    exit(status);
}

/* Jansson would go on without what it could not allocate. */
static void *allocate_for_json(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        die("out of memory");
    return memory;
}

/* The text may end in `unit`. */
static double parse_number(const char *option, const char *text, double lowest, const char *unit)
{
    char *end;
    double number = strtod(text, &end);
    if (end == text || (*end && strcmp(end, unit) != 0) || !isfinite(number) || number < lowest)
        die("--%s needs a number of %g or more, not '%s'", option, lowest, text);
    return number;
}

static void parse_limit(struct options *options, const char *text)
{
    const char *sign = strchr(text, '=');
    double limit = parse_number("limit", sign ? sign + 1 : text, 1, "x");
    bool is_known = false;
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        const char *prefix = format("%s=", measure_names[measure]);
        if (!sign || strncasecmp(text, prefix, strlen(prefix)) == 0) {
            options->limits[measure] = limit;
            is_known = true;
        }
    }
    if (!is_known)
        die("--limit=%s: the measures are sectors, wavefronts, contention and divergence", text);
    options->has_limits = true;
}

static struct options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"html", required_argument, NULL, 'p'},      {"limit", required_argument, NULL, 'l'},
        {"compare", required_argument, NULL, 'c'},   {"metrics", no_argument, NULL, 'm'},
        {"lines", required_argument, NULL, 'n'},     {"sources", required_argument, NULL, 's'},
        {"tolerance", required_argument, NULL, 't'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},         {0},
    };
    struct options options = {.most_lines = 10, .tolerance = 0.05};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (option) {
        case 'p':
            options.page.path = optarg;
            break;
        case 'l':
            parse_limit(&options, optarg);
            break;
        case 'c':
            *APPEND(options.saved, options.saved_count) = optarg;
            break;
        case 'm':
            options.wants_metrics = true;
            break;
        case 'n':
            options.most_lines =
                strcasecmp(optarg, "all") == 0
                    ? SIZE_MAX
                    : (size_t)fmin(parse_number("lines", optarg, 0, ""), UINT32_MAX);
            break;
        case 's':
            options.page.sources = optarg;
            break;
        case 't':
            options.tolerance = parse_number("tolerance", optarg, 0, "%") / 100;
            break;
        case 'h':
            fputs(usage, stdout);
            finish(0);
        case 'v':
            printf("gpushim-profile (%s) %s\n", PACKAGE_NAME, PACKAGE_VERSION);
            finish(0);
        default:
            die("see gpushim-profile --help");
        }
    }
    if (optind == argc)
        die("name a profile; see gpushim-profile --help");
    return options;
}

/* Notes when the oldest was written, and keeps the page from taking the place of one. */
static void look_at_profiles(struct page_options *page, char **paths, size_t count)
{
    struct stat info, old_page;
    bool page_exists = stat(page->path, &old_page) == 0;
    for (size_t i = 0; i < count; i++) {
        if (stat(paths[i], &info) != 0)
            continue;
        if (page_exists && info.st_dev == old_page.st_dev && info.st_ino == old_page.st_ino)
            die("the page would overwrite the profile '%s'", paths[i]);
        if (!page->profiled_at || info.st_mtime < page->profiled_at)
            page->profiled_at = info.st_mtime;
    }
}

int main(int argc, char **argv)
{
    json_set_alloc_funcs(allocate_for_json, free);
    struct options options = parse_options(argc, argv);
    char **paths = argv + optind;
    size_t count = (size_t)(argc - optind);
    struct profile profile = read_profile(paths, count);
    struct profile saved = read_profile(options.saved, options.saved_count);

    if (options.page.path) {
        look_at_profiles(&(struct page_options){.path = options.page.path}, options.saved,
                         options.saved_count);
        look_at_profiles(&options.page, paths, count);
        options.page.title = count == 1 ? paths[0] : format("%s and %zu more", paths[0], count - 1);
        write_page(&profile, &options.page);
    }
    if (options.wants_metrics)
        print_metrics(&profile);

    bool passes = true;
    if (options.has_limits)
        passes &= keeps_limits(&profile, options.limits);
    if (options.saved)
        passes &= is_no_worse(&profile, &saved, options.tolerance);
    if (!options.page.path && !options.wants_metrics && !options.has_limits && !options.saved)
        print_report(&profile, options.most_lines);
    finish(passes ? 0 : STATUS_TOO_WASTEFUL);
}
