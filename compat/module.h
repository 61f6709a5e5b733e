/* The kernels and variables of the .cu files that are loaded. */
#ifndef GPUSHIM_COMPAT_MODULE_H
#define GPUSHIM_COMPAT_MODULE_H

#include "runtime.h"

#include <gpushim_cuda/module.h>

/* What cudaFuncSetAttribute has set on one device. Each is stored so that 0 means nothing has. */
struct tuning {
    _Atomic int most_dynamic_plus_1, carveout_plus_1;
};

struct kernel {
    struct object object; /* its key is the stub */
    const struct gpushim__cuda_kernel *compiled;
    struct tuning *_Atomic tunings; /* for each device, once any has one */
};

/* These open the current device. */
struct kernel *gpushim__rt_kernel(const void *stub, const char *call);
const struct gpushim__cuda_variable *gpushim__rt_variable(const void *symbol, const char *call);

void gpushim__rt_keep_modules(void);
bool gpushim__rt_has_variables(void); /* other than managed ones */
void gpushim__rt_reset_variables(void);
void gpushim__rt_reset_kernels(const struct context *context);

/* ---- function.c ------------------------------------------------------------------------------ */

/* The most dynamic shared memory that a launch may ask for. */
size_t gpushim__rt_most_dynamic(const struct context *context, struct kernel *kernel);

/* How many such blocks the whole device holds at once, which may be 0. */
size_t gpushim__rt_resident(struct context *context, struct kernel *kernel, size_t threads,
                            size_t shared_bytes);

#endif
