#ifndef HEAT_STEP_H
#define HEAT_STEP_H

#include <gpushim/kernel.h>

/* Diffusivity times the time step, over the square of the spacing. Multiplying by a power of two is
 * exact, so the answer is the same whether or not a compiler fuses that with an addition. */
#define RATE 0.125

/* One explicit step for the rows from `first` up to `end`, without their first and last columns. */
GPUSHIM_KERNEL_DECLARE(step, (const double *, now), (double *, next), (size_t, width),
                       (size_t, first), (size_t, end));

#endif
