#include "step.h"

GPUSHIM_KERNEL(step, (const double *, now), (double *, next), (size_t, width), (size_t, first),
               (size_t, end))
{
    size_t x = gpushim_global_idx().x + 1, y = gpushim_global_idx().y + first;
    if (x >= width - 1 || y >= end)
        return;
    size_t i = y * width + x;
    double around = (now[i - 1] + now[i + 1]) + (now[i - width] + now[i + width]);
    next[i] = now[i] + RATE * (around - 4 * now[i]);
}
