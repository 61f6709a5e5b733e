/* Whole files in memory. */
#ifndef GPUSHIM_LIB_FILE_H
#define GPUSHIM_LIB_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* From malloc, with a NUL after the last byte. */
struct gpushim__bytes {
    char *data;
    size_t size;
};

/* These three leave the cause of a failure in errno. `folder` is as for openat. */
bool gpushim__read_file(int folder, const char *name, struct gpushim__bytes *contents);
bool gpushim__write_all(int file, const void *data, size_t bytes);

/* The file must not exist yet, and only its owner can read it. */
bool gpushim__create_file(int folder, const char *name, const void *data, size_t bytes);

/* Whether an ELF file of 64 bits ends no earlier than its header says, which `*needed` receives. */
bool gpushim__is_whole_elf(const void *image, size_t bytes, size_t *needed);

#endif
