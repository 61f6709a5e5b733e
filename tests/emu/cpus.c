/* How many CPUs the cgroups' quotas allow, on made-up hierarchies. It links the library's insides.
 */
#include "../../emu/cpus.h"
#include "../conformance/support.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define NO_LIMIT UINT_MAX
#define V2(group, max) {group "/cpu.max", max "\n"}
#define V1(group, quota, period)                                                                   \
    {"cpu/" group "/cpu.cfs_quota_us", quota "\n"}, {"cpu/" group "/cpu.cfs_period_us", period "\n"}

static const struct {
    const char *name;
    unsigned cpus;
    const char *membership; /* as in /proc/self/cgroup */
    struct {
        const char *path, *text;
    } files[6];
} cases[] = {
    {"whole CPUs", 4, "0::/a\n", {V2("a", "400000 100000")}},
    {"a fraction rounds up", 3, "0::/a\n", {V2("a", "200001 100000")}},
    {"less than one", 1, "0::/a\n", {V2("a", "1000 100000")}},
    {"another period", 8, "0::/a\n", {V2("a", "400000 50000")}},
    {"max", NO_LIMIT, "0::/a\n", {V2("a", "max 100000")}},
    {"a tighter ancestor",
     2,
     "0::/a/b/c\n",
     {V2("a", "2000 1000"), V2("a/b", "max 1000"), V2("a/b/c", "5000 1000")}},
    {"a tighter leaf", 3, "0::/a/b\n", {V2("a", "9000 1000"), V2("a/b", "3000 1000")}},
    {"a sibling's and a child's",
     6,
     "0::/ab\n",
     {V2("a", "1000 1000"), V2("ab", "6000 1000"), V2("ab/c", "1000 1000")}},
    {"a container's own root", 2, "0::/\n", {V2(".", "2000 1000")}},
    {"a container that sees only the top", 2, "0::/docker/1f\n", {V2(".", "2000 1000")}},
    {"spaces and colons, and no newline", 5, "0::/a b:c", {V2("a b:c", "5000 1000")}},
    {"more than an unsigned holds", NO_LIMIT, "0::/a\n", {V2("a", "4294967298000 1000")}},
    {"a period of 0", NO_LIMIT, "0::/a\n", {V2("a", "1000 0")}},
    {"an empty file", NO_LIMIT, "0::/a\n", {{"a/cpu.max", ""}}},

    {"version 1", 3, "4:cpu,cpuacct:/a\n", {V1("a", "250000", "100000")}},
    {"version 1, named last", 2, "4:cpuacct,cpu:/a\n", {V1("a", "2000", "1000")}},
    {"version 1 without a quota", NO_LIMIT, "4:cpu:/a\n", {V1("a", "-1", "100000")}},
    {"version 1, nested", 2, "4:cpu:/a/b\n", {V1("a", "2000", "1000"), V1("a/b", "-1", "1000")}},
    {"other controllers' groups",
     7,
     "5:cpuset:/a\n4:cpuacct:/a\n3:cpu:/b\n1:name=systemd:/a\n",
     {V1("a", "1000", "1000"), V1("b", "7000", "1000"), V2("a", "1000 1000")}},
    {"both, and 1 is tighter",
     2,
     "4:cpu:/a\n0::/a\n",
     {V1("a", "2000", "1000"), V2("a", "3000 1000")}},
    {"both, and 2 is tighter",
     3,
     "4:cpu:/a\n0::/a\n",
     {V1("a", "4000", "1000"), V2("a", "3000 1000")}},

    {"lines that are not a cgroup's",
     2,
     "\nwords\n0:\n0::/a\n",
     {V2(".", "max 1000"), V2("a", "2000 1000")}},
    {"no hierarchy", NO_LIMIT, "0::/a\n", {{0}}},
    {"no cgroups", NO_LIMIT, NULL, {V2(".", "1000 1000")}},
};

/* Makes the folders on the way, too. */
static void write_file(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    ck_assert_msg(file, "cannot write %s", path);
    fputs(text, file);
    ck_assert_int_eq(fclose(file), 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

START_TEST(the_tightest_quota_above_the_process_counts)
{
    char root[] = "cgroups-XXXXXX", membership[sizeof root + sizeof "/self"];
    ck_assert_ptr_nonnull(mkdtemp(root));
    snprintf(membership, sizeof membership, "%s/self", root);
    if (cases[_i].membership)
        write_file(root, "self", cases[_i].membership);
    for (unsigned i = 0; i < COUNT(cases[_i].files) && cases[_i].files[i].path; i++)
        write_file(root, cases[_i].files[i].path, cases[_i].files[i].text);

    unsigned got = gpushim__cgroup_cpus(membership, root);
    ck_assert_int_eq(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    ck_assert_msg(got == cases[_i].cpus, "%s: %u CPUs, not %u", cases[_i].name, got,
                  cases[_i].cpus);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("cpus");
    tcase_add_loop_test(add_case(suite, "cgroups"), the_tightest_quota_above_the_process_counts, 0,
                        COUNT(cases));
    return run_suite(suite) ? EXIT_SUCCESS : EXIT_FAILURE;
}
