/* The functions of a relocatable ELF object for x86-64 or AArch64, and what refers to what. */
#ifndef GPUSHIM_DRIVER_OBJECT_H
#define GPUSHIM_DRIVER_OBJECT_H

#include "support.h"

#include <stdint.h>

struct function {
    const char *name;
    size_t section;
    uint64_t offset;
};

enum reference_kind {
    REFERENCE_CALL,
    REFERENCE_JUMP,   /* a tail call, or a branch to or from the cold part of a function */
    REFERENCE_ADDRESS /* of data, of a function, or of a label in one */
};

/* Between two sections that will be in memory. They may be the same. */
struct reference {
    enum reference_kind kind;
    size_t from, to;
    bool to_start; /* an address is that of the section's first byte */
};

struct object {
    size_t section_count;
    struct function *functions;
    size_t function_count;
    struct reference *references;
    size_t reference_count;
};

/* An object of any other kind comes back empty. */
struct object read_object(const char *path);

#endif
