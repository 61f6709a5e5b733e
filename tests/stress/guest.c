/* The library as a guest in a process: exit, signals and the floating-point mode. */
#include "stress.h"

#include <fenv.h>
#include <float.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <unistd.h>

/* ---- Exit ------------------------------------------------------------------------------------ */

enum { EXIT_CODE = 42 };

static void start_endless_work(const gpushim_config *config)
{
    open_device();
    unsigned *begun = pinned(sizeof *begun);
    for (int i = 0; i < 3; i++)
        TRY(gpushim_launch(never_end, stream, config, begun));
    while (!gpushim_atomic_load(begun))
        sched_yield();
}

static void *leave(void *unused)
{
    (void)unused;
    exit(EXIT_CODE);
}

START_TEST(exit_does_not_wait_for_a_kernel)
{
    start_endless_work(BLOCKS(8, 64));
    exit(EXIT_CODE);
}
END_TEST

START_TEST(another_thread_may_exit_while_this_one_waits)
{
    pthread_t thread;
    start_endless_work(BLOCKS(8, 64));
    start_threads(&thread, 1, leave);
    _i ? gpushim_close(device) : gpushim_sync(stream);
}
END_TEST

static atomic_uint tours;

static void *tour_for_ever(void *unused)
{
    for (;; tours++)
        tour_core(strictly);
    return unused;
}

START_TEST(other_threads_may_go_on_calling_during_an_exit)
{
    pthread_t threads[4];
    start_threads(threads, COUNT(threads), tour_for_ever);
    while (tours < COUNT(threads))
        sched_yield();
    exit(EXIT_CODE);
}
END_TEST

static void leave_from_callback(void *user, gpushim_status status)
{
    (void)status;
    leave(user);
}

START_TEST(a_callback_may_exit)
{
    open_device();
    TRY(gpushim_stream_callback(stream, leave_from_callback, NULL));
    RUN(count, BLOCKS(1, 1), managed(sizeof(unsigned)));
}
END_TEST

static void use_library_and_leave(void)
{
    swap_twice(stream, BLOCKS(4, 64));
    close_device();
    tour_core(strictly);
    _exit(EXIT_CODE);
}

/* It is registered before the library's own, and so runs after that. */
START_TEST(an_exit_handler_may_use_the_library)
{
    atexit(use_library_and_leave);
    open_device();
    exit(EXIT_FAILURE);
}
END_TEST

/* ---- Signals --------------------------------------------------------------------------------- */

static atomic_uint caught;

static void note_signal(int number)
{
    (void)number;
    caught++;
}

static void handle(int number)
{
    ck_assert_int_eq(sigaction(number, &(struct sigaction){.sa_handler = note_signal}, NULL), 0);
}

/* Every kind of thread is started while this one takes signals. Then it blocks them, so each stays
 * pending unless one of the library's takes it. */
START_TEST(no_thread_of_the_librarys_takes_a_signal)
{
    const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGUSR1, SIGUSR2, SIGPIPE,
                           SIGALRM, SIGTERM, SIGCHLD, SIGPROF, SIGIO,   SIGRTMIN};
    sigset_t all, pending;
    setenv("GPUSHIM_THREADS", "3", 1);
    start_endless_work(&(gpushim_config){.grid = {3}, .block = {2}, .cooperative = _i});
    hold(new_stream());

    pthread_sigmask(SIG_BLOCK, NULL, &all);
    ck_assert(sigisemptyset(&all));
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (unsigned i = 0; i < COUNT(numbers); i++) {
        handle(numbers[i]);
        kill(getpid(), numbers[i]);
    }
    usleep(50 * 1000);
    sigpending(&pending);
    EXPECT_EACH(i, COUNT(numbers), sigismember(&pending, numbers[i]), 1);
    _exit(caught == 0 ? EXIT_CODE : EXIT_FAILURE);
}
END_TEST

/* The handler interrupts system calls, and kernels that the caller is helping with. */
START_TEST(a_storm_of_signals_upsets_no_call)
{
    const struct timeval often = {.tv_usec = 200};
    handle(SIGALRM);
    setitimer(ITIMER_REAL, &(struct itimerval){often, often}, NULL);
    while (caught < 300)
        tour_core(strictly);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}
END_TEST

/* ---- The floating-point mode ----------------------------------------------------------------- */

static void flush_denormals(void)
{
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr\n\torr %0, %0, #(1 << 24)\n\tmsr fpcr, %0" : "=&r"(fpcr));
#endif
}

/* As a kernel's printf would, which on x86-64 rounds as the x87 does. */
static void note_rounding(void *user)
{
    volatile long double third = 1;
    third /= 3;
    *(int *)user = fegetround();
}

/* The mode is set before the open, for workers to inherit. Launches that are only asked about are
 * run by those, and small ones that are waited for mostly by the caller. */
START_TEST(the_floating_point_mode_neither_leaks_in_nor_changes)
{
    enum { BLOCK_COUNT = 40 };
    const size_t origin[3] = {0};
    fesetround(FE_UPWARD);
    flush_denormals();
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_DIVBYZERO); /* where the CPU can trap at all */
    int traps = fegetexcept(), rounding = -1;

    open_device();
    const float *in = upload((float[]){1, FLT_MIN, 0}, 3 * sizeof *in);
    float(*out)[3 * BLOCK_COUNT] = managed(20 * sizeof *out);
    for (int round = 0; round < 20; round++) {
        TRY(gpushim_launch(compute, stream, BLOCKS(BLOCK_COUNT, 2), in, out[round]));
        while (round % 2 && !stream_is_done(stream))
            sched_yield();
        TRY(gpushim_sync(stream));
    }
    TRY(gpushim_call_as(device, BLOCKS(1, 1), origin, origin, note_rounding, &rounding));

    int raised = fetestexcept(FE_ALL_EXCEPT), traps_now = fegetexcept(), mode = fegetround();
    volatile float one = 1, least = FLT_MIN, sum = one + least, half = least / 2;
    fesetenv(FE_DFL_ENV);
    ck_assert(raised == 0 && traps_now == traps && mode == FE_UPWARD && sum > 1 && half == 0);
    ck_assert_int_eq(rounding, FE_TONEAREST);
    for (int round = 0; round < 20; round++)
        EXPECT_EACH(i, 3 * BLOCK_COUNT, out[round][i], ((float[]){1, 0x1p-127f, INFINITY})[i % 3]);
    close_device();
}
END_TEST

void add_guest_tests(TCase *tcase)
{
    tcase_add_exit_test(tcase, exit_does_not_wait_for_a_kernel, EXIT_CODE);
    tcase_add_loop_exit_test(tcase, another_thread_may_exit_while_this_one_waits, EXIT_CODE, 0, 2);
    tcase_add_exit_test(tcase, other_threads_may_go_on_calling_during_an_exit, EXIT_CODE);
    tcase_add_exit_test(tcase, an_exit_handler_may_use_the_library, EXIT_CODE);
    tcase_add_test(tcase, a_storm_of_signals_upsets_no_call);
    if (on_cuda()) /* the rest is up to the driver, and the card */
        return;
    tcase_add_exit_test(tcase, a_callback_may_exit, EXIT_CODE);
    tcase_add_loop_exit_test(tcase, no_thread_of_the_librarys_takes_a_signal, EXIT_CODE, 0, 2);
    tcase_add_test(tcase, the_floating_point_mode_neither_leaks_in_nor_changes);
}
