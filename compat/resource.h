/* What a texture or surface object reads: an array, a mipmap, or linear or pitched memory. */
#ifndef GPUSHIM_COMPAT_RESOURCE_H
#define GPUSHIM_COMPAT_RESOURCE_H

#include "array.h"

#include <gpushim_cuda/texture_object.h>

/* The texels that a resource and its view stand for. */
struct source {
    struct texel texel;
    unsigned flags; /* of its array */
    unsigned levels;
    struct gpushim__texture images[MOST_LEVELS]; /* only their data, pitch, layers and sizes */
};

/* Check a resource and its view, which may be NULL. */
bool gpushim__rt_find_source(struct source *source, const struct cudaResourceDesc *resource,
                             const struct cudaResourceViewDesc *view, const char *call);

#endif
