#include "stress.h"

#include <stdlib.h>

void start_threads(pthread_t *threads, unsigned count, void *(*function)(void *number))
{
    for (uintptr_t i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, function, (void *)i) != 0)
            ck_abort_msg("cannot start a thread");
}

void join_threads(const pthread_t *threads, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

void swap_twice(gpushim_stream *on, const gpushim_config *config)
{
    unsigned count = (unsigned)(config->grid[0] * config->block[0]);
    unsigned *items = pinned(count * sizeof *items);
    for (unsigned i = 0; i < count; i++)
        items[i] = i;
    TRY(gpushim_launch(swap, on, config, items));
    TRY(gpushim_launch(swap, on, config, items));
    TRY(gpushim_sync(on));
    EXPECT_EACH(i, count, items[i], i + 2);
    TRY(gpushim_free(device, items));
}

static tour_fn *const tours[] = {tour_core, tour_modules, tour_runtime};

START_TEST(a_tour_succeeds)
{
    tours[_i](strictly);
}
END_TEST

/* Those are more fibers than ThreadSanitizer could be told of one by one. */
START_TEST(nine_full_blocks_wait_at_barriers)
{
    setenv("GPUSHIM_THREADS", "9", 1);
    open_device();
    swap_twice(stream, &(gpushim_config){.grid = {9}, .block = {1024}, .cooperative = true});
    close_device();
}
END_TEST

/* It is for ThreadSanitizer to object to. Each block of a cooperative launch has a pthread. */
START_TEST(blocks_hand_over_without_a_fence)
{
    open_device();
    RUN(sum_up, &(gpushim_config){.grid = {2}, .block = {1}, .cooperative = true},
        managed(2 * sizeof(unsigned)), managed(sizeof(unsigned)), false);
    close_device();
}
END_TEST

static TCase *add_long_case(Suite *suite, const char *name)
{
    TCase *tcase = add_case(suite, name);
    tcase_set_timeout(tcase, 900);
    return tcase;
}

int main(void)
{
    Suite *suite = suite_create("stress");
    tcase_add_loop_test(add_case(suite, "tours"), a_tour_succeeds, 0, COUNT(tours));
    tcase_add_test(add_case(suite, "fibers"), nine_full_blocks_wait_at_barriers);
    tcase_add_test(add_case(suite, "race"), blocks_hand_over_without_a_fence);
    add_thread_tests(add_case(suite, "threads"));
    add_endurance_tests(add_long_case(suite, "endurance"));
    add_confinement_tests(add_case(suite, "confinement"));
    add_size_tests(add_long_case(suite, "sizes"));
    add_overflow_tests(add_case(suite, "overflows"));
    add_fork_tests(add_case(suite, "fork"));
    add_guest_tests(add_case(suite, "guest"));
    return run_suite(suite) ? EXIT_SUCCESS : EXIT_FAILURE;
}
