/* libcuda.so.1, found at run time. */
#ifndef GPUSHIM_CUDA_DRIVER_H
#define GPUSHIM_CUDA_DRIVER_H

#include "api.h"

#include <gpushim.h>

#define GPUSHIM__RESULT(name, value, status) name = (value),
#define GPUSHIM__CONSTANT(name, value) name = (value),
enum { GPUSHIM__CUDA_RESULTS(GPUSHIM__RESULT) GPUSHIM__CUDA_CONSTANTS(GPUSHIM__CONSTANT) };

struct gpushim__driver {
#define GPUSHIM__POINTER(required, symbol, parameters) cu_result(*symbol) parameters;
    GPUSHIM__CUDA_CALLS(GPUSHIM__POINTER) /* an optional one may be NULL */
    int major, minor;                     /* the newest CUDA that it supports; 0 if not known */
};

/* Load and initialise the driver, and count its devices. There is nothing to undo afterwards: a
 * driver must never be unloaded. Every failure is GPUSHIM_ERR_UNAVAILABLE. */
gpushim_status gpushim__start_driver(struct gpushim__driver *driver, int *device_count);

gpushim_status gpushim__status_of(cu_result result);

/* Such as "out of memory (CUDA_ERROR_OUT_OF_MEMORY, 2)". */
struct gpushim__result_text {
    char text[200];
};

struct gpushim__result_text gpushim__describe(const struct gpushim__driver *driver,
                                              cu_result result);

#endif
