/* A device's copies of constant memory: one for each file that has needed it. */
#ifndef GPUSHIM_EMU_CONSTANTS_H
#define GPUSHIM_EMU_CONSTANTS_H

#include "lib/backend.h"

struct gpushim__constants {
    pthread_mutex_t lock; /* guards the list, but not the bytes, which streams order */
    struct gpushim__bank *first;
};

/* The file's copy, which starts as zeros; or NULL if there is no memory. */
void *gpushim__constants_of(struct gpushim__constants *constants, const struct gpushim__file *file);

/* No queued work may be using what these two release. */
void gpushim__constants_forget(struct gpushim__constants *constants,
                               const struct gpushim__file *file);
void gpushim__constants_destroy(struct gpushim__constants *constants);

#endif
