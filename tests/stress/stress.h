/* Tests under load and faults. The environment picks the back end and the engine, so the scripts
 * run each topic once for every mode that it applies to. */
#ifndef GPUSHIM_TESTS_STRESS_H
#define GPUSHIM_TESTS_STRESS_H

#include "../conformance/support.h"
#include "kernels.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* ---- Tours of a whole API, in which every step counts towards a result ------------------------
 */

/* What follows a step, which gave this status and message. */
enum verdict { GO_ON, AGAIN, GIVE_UP };
typedef enum verdict judge_fn(const char *step, gpushim_status status, const char *message);

/* It fails the test unless the step succeeded. */
judge_fn strictly;

/* In a function that has a `judge`, and returns whether it came to its end. */
#define JUDGED(step, status, message)                                                              \
    for (enum verdict verdict = AGAIN; verdict != GO_ON;) {                                        \
        gpushim_status outcome = (status);                                                         \
        verdict = judge(step, outcome, message);                                                   \
        if (verdict == GIVE_UP)                                                                    \
            return false;                                                                          \
    }

/* Each opens its devices, and closes them however far it has come. A wrong result is a step that
 * gave GPUSHIM_ERR_INVALID. */
typedef void tour_fn(judge_fn *judge);
tour_fn tour_core, tour_modules, tour_runtime;

static inline bool is_set_to(const char *variable, const char *value)
{
    const char *set = getenv(variable);
    return set && strcmp(set, value) == 0;
}

static inline bool on_cuda(void)
{
    return is_set_to("GPUSHIM_BACKEND", "cuda");
}

/* ---- Topics ---------------------------------------------------------------------------------- */

void add_thread_tests(TCase *tcase);
void add_endurance_tests(TCase *tcase);
void add_confinement_tests(TCase *tcase);
void add_size_tests(TCase *tcase);
void add_overflow_tests(TCase *tcase);
void add_fork_tests(TCase *tcase);
void add_guest_tests(TCase *tcase);

/* main.c */
void start_threads(pthread_t *threads, unsigned count, void *(*function)(void *number));
void join_threads(const pthread_t *threads, unsigned count);

/* Launch `swap` twice on a stream of the test's device, and check the result. */
void swap_twice(gpushim_stream *on, const gpushim_config *config);

#endif
