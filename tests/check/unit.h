/* For the Check programs that link parts of the checker, without the rest. */
#ifndef GPUSHIM_TESTS_CHECK_UNIT_H
#define GPUSHIM_TESTS_CHECK_UNIT_H

#include "emu/check/checker.h"

#include <check.h>
#include <stdlib.h>

/* In place of the library's, whose file would bring in all the others. */
void *gpushim__need(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        abort();
    return memory;
}

/* The list ends with NULL. Returns the program's exit status. */
static int run_tests(const char *name, const TTest *const *tests)
{
    Suite *suite = suite_create(name);
    TCase *cases = tcase_create(name);
    tcase_set_timeout(cases, 300);
    for (; *tests; tests++)
        tcase_add_test(cases, *tests);
    suite_add_tcase(suite, cases);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed > 0;
}

#endif
