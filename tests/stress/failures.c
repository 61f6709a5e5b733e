/* Each request for memory, a mapping, a thread or a process fails in turn, along each tour: once,
 * and then for good. A refused call is made again, and the tour's results must still be right. */
#include "shortage.h"
#include "stress.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static unsigned long granted;
static bool lasting, was_refused;
static unsigned errors;

static bool names_a_shortage(const char *message)
{
    static const char *const causes[] = {"out of memory", "out of host memory",
                                         "Cannot allocate memory",
                                         "Resource temporarily unavailable"};
    for (unsigned i = 0; i < COUNT(causes); i++)
        if (strstr(message, causes[i]))
            return true;
    return false;
}

/* Work that is already queued can only fault. */
static enum verdict leniently(const char *step, gpushim_status status, const char *message)
{
    if (status == GPUSHIM_OK)
        return GO_ON;
    errors++;
    if (refused_call() && names_a_shortage(message)) {
        if (status == GPUSHIM_ERR_FAULT || (status == GPUSHIM_ERR_NOMEM && lasting))
            return GIVE_UP;
        if (status == GPUSHIM_ERR_NOMEM && !was_refused) {
            was_refused = true;
            return AGAIN;
        }
    }
    end_shortage();
    ck_abort_msg("after %lu requests and a failed %s: %s: %s: %s", granted, refused_call(), step,
                 gpushim_status_name(status), message);
    return GIVE_UP;
}

static int open_files(void)
{
    int count = 0;
    for (int file = 0; file < 256; file++)
        count += fcntl(file, F_GETFD) >= 0;
    return count;
}

static void take(tour_fn *tour, unsigned long requests)
{
    was_refused = false;
    start_shortage(requests, lasting, on_cuda());
    tour(leniently);
    end_shortage();
}

/* The first tour leaves what the process keeps for good. */
static void fail_in_turn(tour_fn *tour, bool for_good)
{
    silence_log();
    lasting = for_good;
    take(tour, LONG_MAX);
    struct holdings before = holdings();
    int files = open_files();

    do {
        take(tour, granted);
        struct holdings after = holdings();
        ck_assert_msg(
            after.blocks <= before.blocks && after.mappings <= before.mappings &&
                after.threads == 0 && open_files() == files,
            "after %lu requests and a failed %s, %ld blocks, %ld mappings, %ld threads and "
            "%d files leak",
            granted, refused_call(), after.blocks - before.blocks, after.mappings - before.mappings,
            after.threads, open_files() - files);
        granted++;
    } while (refused_call());
    ck_assert_uint_gt(errors, granted / 4);
}

START_TEST(the_core_bears_any_failure)
{
    fail_in_turn(tour_core, _i);
}
END_TEST

START_TEST(modules_bear_any_failure)
{
    fail_in_turn(tour_modules, _i);
}
END_TEST

START_TEST(the_cuda_runtime_bears_any_failure)
{
    fail_in_turn(tour_runtime, _i);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("failures");
    tcase_add_loop_test(add_case(suite, "core"), the_core_bears_any_failure, 0, 2);
    tcase_add_loop_test(add_case(suite, "modules"), modules_bear_any_failure, 0, 2);
    tcase_add_loop_test(add_case(suite, "runtime"), the_cuda_runtime_bears_any_failure, 0, 2);
    return run_suite(suite) ? EXIT_SUCCESS : EXIT_FAILURE;
}
