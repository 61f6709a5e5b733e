/* Other programs, started without a shell, and the orderly end of gpushim-cc itself. */
#ifndef GPUSHIM_DRIVER_PROCESS_H
#define GPUSHIM_DRIVER_PROCESS_H

#include "support.h"

#include <sys/types.h>

/* From here on, exit() and the signals that end a process first stop every job and then remove
 * every temporary file. */
void clean_up_at_exit(void);

/* A program that runs in the background with its output captured. */
struct job {
    const char *program;
    pid_t pid;       /* 0 if it is not running */
    const char *log; /* the file that takes its output */

    /* Once it has finished: */
    int status;          /* its exit status, or -1 if it has none */
    const char *output;  /* standard output and standard error */
    const char *failure; /* how it failed, such as "cc exited with status 1"; NULL if it did not */
};

/* `input` names the file for its standard input; NULL means none. */
struct job start_job(struct list command, const char *input);

/* Waits, and returns whether the job succeeded. Exits if it has run out of room for files. */
bool finish_job(struct job *job);

/* Ends the job at once, if it is running. */
void cancel_job(struct job *job);

/* gcc and clang exit with 1 also when a part of them crashes. */
bool has_crashed(const struct job *compiler);

struct job run_job(struct list command, const char *input);

/* Runs a command on our own standard streams, or with `input` if that is not NULL. Returns its exit
 * status. */
int run_in_foreground(struct list command, const char *input);

/* `command`, with its arguments from `first` on in a response file if it is too long to start. */
struct list within_limits(struct list command, size_t first);

#endif
