/* A runner is a program that checks and times one workload on one peer. runner.c is its main
 * program, and each run_*.c supplies the hooks below, which exit with EXIT_TROUBLE on failure.
 *
 * It reports on standard output, in lines that peer.c reads:
 *   peer LABEL DESCRIPTION   under -l: a peer that it can run here
 *   missing LABEL REASON     under -l: one that it cannot
 *   engine NAME              which of the emulator's engines ran
 *   note TEXT                something to print under the table
 *   result right|wrong       after the first launch; a wrong result ends the runner
 *   median TIME ms           after each round */
#ifndef BENCH_RUNNER_H
#define BENCH_RUNNER_H

#include "util.h"
#include "workloads.h"

/* Print a `peer` or `missing` line for each peer. */
void runner_list(void);

/* Prepare the kernel and its buffers on the peer called `label`, or on the default one if NULL. */
void runner_load(const char *label, const struct job *job);

/* Launch once and wait: the timed part. */
void runner_launch(const struct job *job);

/* Bring the output back into the job's last buffer. */
void runner_read(const struct job *job);

void runner_finish(void);

#endif
