/* The library as a guest in a process: floating-point modes, signals, exit and dlclose. */
#include "emu.h"

#include <assert.h>
#include <dlfcn.h>
#include <fenv.h>
#include <float.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Each of the three blocks stays until all have begun, so workers and the caller each run one. */
GPUSHIM_KERNEL(compute, (const float *, in), (float *, out), (unsigned *, begun))
{
    gpushim_atomic_add(begun, 1u);
    while (gpushim_atomic_add(begun, 0u) < gpushim_grid_dim().x)
        gpushim_yield();
    out += 3 * gpushim_block_idx().x;
    out[0] = in[0] + in[1];
    out[1] = in[1] / 2;
    out[2] = in[0] / in[2];
}

GPUSHIM_KERNEL(never_end, (volatile unsigned *, begun))
{
    for (;;) {
        *begun = 1;
        gpushim_sync_threads();
    }
}

static void flush_denormals(void)
{
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr\n\torr %0, %0, #(1 << 24)\n\tmsr fpcr, %0" : "=&r"(fpcr));
#endif
}

/* Workers inherit the mode of the thread that starts them, so it is set before the open. */
START_TEST(the_floating_point_mode_neither_leaks_in_nor_changes)
{
    setenv("GPUSHIM_THREADS", "3", 1);
    fesetround(FE_UPWARD);
    flush_denormals();
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_DIVBYZERO); /* where the CPU can trap at all */
    int traps = fegetexcept();

    open_device();
    const float *in = upload((float[]){1, FLT_MIN, 0}, 3 * sizeof *in);
    float *out = managed(9 * sizeof *out);
    RUN(compute, BLOCKS(3, 1), in, out, managed(sizeof(unsigned)));

    ck_assert_int_eq(fetestexcept(FE_ALL_EXCEPT), 0);
    ck_assert_int_eq(fegetexcept(), traps);
    volatile float one = 1, least = FLT_MIN, sum = one + least, half = least / 2;
    fesetenv(FE_DFL_ENV);
    ck_assert(sum > 1 && half == 0);
    EXPECT_EACH(i, 9, out[i], ((float[]){1, 0x1p-127f, INFINITY})[i % 3]);
    close_device();
}
END_TEST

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

enum { EXIT_CODE = 42 };

START_TEST(exit_does_not_wait_for_a_kernel)
{
    open_device();
    volatile unsigned *begun = managed(sizeof *begun);
    for (int i = 0; i < 3; i++)
        TRY(gpushim_launch(never_end, stream, BLOCKS(8, 64), begun));
    while (!*begun)
        sched_yield();
    exit(EXIT_CODE);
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
    tcase_add_test(tcase, the_floating_point_mode_neither_leaks_in_nor_changes);
    tcase_add_test(tcase, no_signal_handler_is_installed);
    tcase_add_test_raise_signal(tcase, a_wild_access_is_an_ordinary_sigsegv, SIGSEGV);
    tcase_add_test_raise_signal(tcase, an_assertion_on_the_host_still_aborts, SIGABRT);
    tcase_add_exit_test(tcase, exit_does_not_wait_for_a_kernel, EXIT_CODE);
    tcase_add_test(tcase, a_plugin_may_be_unloaded_with_its_kernels_in_flight);
}
