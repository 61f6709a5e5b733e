/* Modules: kernels that arrive at run time. What module.c asks of each back end. */
#ifndef GPUSHIM_LIB_MODULE_H
#define GPUSHIM_LIB_MODULE_H

#include "backend.h"
#include "file.h"
#include "sha256.h"

/* What comes before a GPUSHIM_KERNEL's name in its CUDA entry's. */
#define GPUSHIM__ENTRY_PREFIX "gpushim_kernel_"

/* What a compiler made, and what it printed. Whoever asked frees both, even after a failure. */
struct gpushim__build {
    struct gpushim__bytes code; /* in a form that only the back end knows */
    char *log;
};

/* A slot that fails has called gpushim__fail. module.c adds the call's name to the message. */
struct gpushim__loader {
    /* Add to `key` all that a build depends on, apart from the source and our headers. */
    gpushim_status (*identify)(struct gpushim__device *device, struct gpushim__sha256 *key);

    /* With GPUSHIM_ERR_COMPILE, the log's first error replaces the message if there is one. */
    gpushim_status (*compile)(struct gpushim__device *device, const char *text,
                              struct gpushim__build *build);

    /* Optional. Make code of an image that someone else built. */
    gpushim_status (*adopt)(const void *image, size_t bytes, struct gpushim__bytes *code);

    /* Gives the module's state, or NULL. It keeps no pointer to `code`. */
    void *(*open)(struct gpushim__device *device, struct gpushim__bytes code);

    /* Leaves `*kernel` NULL if there is none of that name. Any thread may call it. */
    gpushim_status (*find)(void *state, const char *name, struct gpushim__kernel **kernel);

    /* Comes after the device is drained. */
    void (*close)(void *state);
};

/* While this is on, kernels that this thread registers are a module's: they have no say in the
 * choice of back end, and gpushim_find_kernel does not see them. */
void gpushim__hide_kernels(bool hide);

extern const struct gpushim__loader gpushim__emu_loader;
extern const struct gpushim__loader gpushim__cuda_loader;

#endif
