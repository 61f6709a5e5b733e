/* Modules: kernels that arrive at run time. */
#ifndef GPUSHIM_LIB_MODULE_H
#define GPUSHIM_LIB_MODULE_H

#include "backend.h"

/* Release the modules that were made for a device, which is still open. Hold no lock. */
void gpushim__unload_modules(struct gpushim__device *device);

#endif
