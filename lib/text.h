/* Text that grows. Not by open_memstream: when glibc's cannot grow, it drops what it was given and
 * sets no error. */
#ifndef GPUSHIM_LIB_TEXT_H
#define GPUSHIM_LIB_TEXT_H

#include "error.h"

#include <stdbool.h>

/* It starts as zeros, and its owner frees `data`. */
struct gpushim__text {
    char *data; /* ends in a NUL, once anything has been added */
    size_t length, room;
    bool incomplete; /* there was no memory for something */
};

void gpushim__add_bytes(struct gpushim__text *text, const char *bytes, size_t count);
void gpushim__add_text(struct gpushim__text *text, const char *format, ...) GPUSHIM__PRINTF(2);

#endif
