/* Other programs, started without a shell, and the orderly end of gpushim-cc itself. */
#ifndef GPUSHIM_DRIVER_PROCESS_H
#define GPUSHIM_DRIVER_PROCESS_H

#include "support.h"

/* From here on, any end of gpushim-cc stops every job. It also removes every temporary file, unless
 * SIGKILL takes both of its processes. It returns in the second of those, a child: in gdb,
 * `set follow-fork-mode child` until then. */
void clean_up_at_exit(void);

/* A program that runs in the background with its output captured. */
struct job {
    struct task *task; /* NULL once it is finished or cancelled */

    /* Once it has finished: */
    int status;          /* its exit status, or -1 if it has none */
    const char *output;  /* standard output and standard error */
    const char *failure; /* how it failed, such as "cc exited with status 1"; NULL if it did not */
};

/* Jobs start in the order given, as slots come free, and waiting for any keeps the queue moving.
 * `input` names the file for its standard input; NULL means none. */
struct job start_job(struct list command, const char *input);

/* Waits, and returns whether the job succeeded. Exits if it has run out of room for files. */
bool finish_job(struct job *job);

/* Ends the job and all that it has started, or takes it off the queue. */
void cancel_job(struct job *job);

/* gcc and clang exit with 1 also when a part of them crashes. */
bool has_crashed(const struct job *compiler);

struct job run_job(struct list command, const char *input);

/* Runs a command on our own streams, or with `input` unless that is NULL. Returns its status. */
int run_in_foreground(struct list command, const char *input);

/* `command`, with its arguments from `first` on in a response file if it is too long to start. */
struct list within_limits(struct list command, size_t first);

#endif
