/* The library as a guest in a process: signal handlers, crashes and plug-ins. */
#include "emu.h"

#include <assert.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

START_TEST(no_signal_handler_is_installed)
{
    static struct sigaction before[NSIG], after[NSIG];
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    open_device();
    RUN(count_threads, BLOCKS(8, 64), managed(sizeof(unsigned)));
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &after[number]);
    EXPECT_EACH(i, NSIG, after[i].sa_handler == before[i].sa_handler, true);
    close_device();
}
END_TEST

START_TEST(a_wild_access_is_an_ordinary_sigsegv)
{
    open_device();
    RUN(count_threads, BLOCKS(1, 1), NULL);
}
END_TEST

START_TEST(an_assertion_on_the_host_still_aborts)
{
    open_device();
    RUN(count_threads, BLOCKS(1, 1), managed(sizeof(unsigned)));
    close(STDERR_FILENO);
    assert(!device);
}
END_TEST

START_TEST(a_plugin_may_be_unloaded_with_its_kernels_in_flight)
{
    const char *path = "$ORIGIN/plugin.so";
    open_device();
    for (int turn = 0; turn < 3; turn++) {
        void *plugin = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
        ck_assert_msg(plugin, "%s", dlerror());
        gpushim_status (*count_slowly)(gpushim_stream *, const gpushim_config *, unsigned *);
        *(void **)&count_slowly = dlsym(plugin, "count_slowly");

        unsigned *counts = managed(2 * sizeof *counts);
        for (int i = 0; i < 4; i++)
            TRY(count_slowly(stream, BLOCKS(5, 32), &counts[0]));
        TRY(gpushim_launch(count_threads, stream, BLOCKS(5, 32), &counts[1]));
        REFUSED(made(gpushim_find_kernel("count_threads")), "'count_threads'");
        ck_assert_int_eq(dlclose(plugin), 0);
        ck_assert_ptr_null(dlopen(path, RTLD_NOW | RTLD_NOLOAD));
        ck_assert_ptr_eq(gpushim_find_kernel("count_threads"), gpushim_get_kernel(count_threads));

        TRY(gpushim_sync(stream));
        ck_assert_uint_eq(counts[0], 4 * 5 * 32 * 1000);
        ck_assert_uint_eq(counts[1], 5 * 32);
    }
    close_device();
}
END_TEST

void add_process_tests(TCase *tcase)
{
    tcase_add_test(tcase, no_signal_handler_is_installed);
    tcase_add_test_raise_signal(tcase, a_wild_access_is_an_ordinary_sigsegv, SIGSEGV);
    tcase_add_test_raise_signal(tcase, an_assertion_on_the_host_still_aborts, SIGABRT);
    tcase_add_test(tcase, a_plugin_may_be_unloaded_with_its_kernels_in_flight);
}
