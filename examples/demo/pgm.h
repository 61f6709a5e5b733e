/* Grey pictures, and PGM files. Each function that fails prints why and exits with 1. */
#ifndef PGM_H
#define PGM_H

#include <stddef.h>
#include <stdint.h>

struct picture {
    int width, height;
    int white;        /* PGM's maxval: pixels run from 0 to this */
    uint16_t *pixels; /* row by row; the caller frees them */
};

static inline size_t picture_size(struct picture picture)
{
    return (size_t)picture.width * (size_t)picture.height;
}

/* A black picture. */
struct picture picture_create(int width, int height, int white);

/* Reads text (P2) or binary (P5) PGM, of 8 or 16 bits. Of several pictures it takes the first. */
struct picture pgm_read(const char *path);

/* Writes binary PGM. */
void pgm_write(const char *path, struct picture picture);

#endif
