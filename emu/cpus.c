#include "cpus.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Read up to `count` numbers from a file's first line. One that is missing, or "max", reads as 0.
 */
static void read_numbers(const char *folder, const char *name, long *numbers, int count)
{
    char path[PATH_MAX], line[64] = "";
    FILE *file =
        snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
    char *rest = file && fgets(line, sizeof line, file) ? line : line + sizeof line - 1;
    for (int i = 0; i < count; i++)
        numbers[i] = strtol(rest, &rest, 10);
    if (file)
        fclose(file);
}

static unsigned quota_in(const char *folder, bool version_2)
{
    long limit[2]; /* run time, per period */
    if (version_2) {
        read_numbers(folder, "cpu.max", limit, 2);
    } else {
        read_numbers(folder, "cpu.cfs_quota_us", &limit[0], 1);
        read_numbers(folder, "cpu.cfs_period_us", &limit[1], 1);
    }
    long cpus = limit[0] > 0 && limit[1] > 0 ? (limit[0] - 1) / limit[1] + 1 : UINT_MAX;
    return cpus < UINT_MAX ? (unsigned)cpus : UINT_MAX;
}

/* A quota holds for all groups below its own. In a container, only the top ones may be visible. */
static unsigned least_quota(const char *root, const char *group, bool version_2)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s", root, version_2 ? "" : "/cpu");
    size_t top = strlen(folder);
    snprintf(folder + top, sizeof folder - top, "%s", group);

    unsigned least = UINT_MAX;
    for (char *end = strchr(folder, '\0'); end; end = strrchr(folder + top, '/')) {
        *end = '\0';
        unsigned quota = quota_in(folder, version_2);
        least = quota < least ? quota : least;
    }
    return least;
}

unsigned gpushim__cgroup_cpus(const char *membership, const char *root)
{
    unsigned least = UINT_MAX;
    FILE *file = fopen(membership, "re");
    if (!file)
        return least;

    /* Each line is NUMBER:CONTROLLER,CONTROLLER:GROUP. Version 2 names no controllers. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        bool version_2 = group && !*controllers, limits_cpu = version_2;
        while (group && controllers)
            limits_cpu |= strcmp(strsep(&controllers, ","), "cpu") == 0;
        unsigned quota = limits_cpu ? least_quota(root, group, version_2) : UINT_MAX;
        least = quota < least ? quota : least;
    }
    fclose(file);
    return least;
}

unsigned gpushim__usable_cpus(void)
{
    cpu_set_t sets[8]; /* for the 8,192 CPUs that Linux can have */
    unsigned allowed =
        sched_getaffinity(0, sizeof sets, sets) == 0 ? (unsigned)CPU_COUNT_S(sizeof sets, sets) : 1;
    unsigned quota = gpushim__cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup");
    return quota < allowed ? quota : allowed;
}
