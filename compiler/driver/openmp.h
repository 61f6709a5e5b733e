/* OpenMP in a .cu file's host code, on the host compiler's runtime: see compat/openmp/gomp.h. */
#ifndef GPUSHIM_DRIVER_OPENMP_H
#define GPUSHIM_DRIVER_OPENMP_H

#include "unit.h"

bool wants_openmp(const struct options *options);

void add_openmp_interface(struct list *command, const struct unit *unit); /* for both passes */
void add_openmp_pragmas(struct list *command, const struct unit *unit);   /* for the host's */

#endif
