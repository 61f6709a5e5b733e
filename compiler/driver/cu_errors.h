/* clang's messages about a .cu file. */
#ifndef GPUSHIM_DRIVER_CU_ERRORS_H
#define GPUSHIM_DRIVER_CU_ERRORS_H

#include "support.h"

/* A line that starts "FILE:LINE:COLUMN: KIND: ". */
struct message {
    const char *file; /* NULL if it is no such line */
    unsigned long line, column;
    const char *text;
};

/* An error or a warning, with all that follows it up to the next. */
struct diagnostic {
    struct message error, first_note;
    struct message spelling; /* where the text at fault is: in a macro, or else at `error` */
    const char *whole;
    bool names_kernel; /* in device code, which is all that is wrong */
};

/* Takes one off the front of clang's output. */
struct diagnostic take_diagnostic(const char **output);

void show_cuda_errors(const char *source, const char *output);

#endif
