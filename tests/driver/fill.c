#include <gpushim/kernel.h>

#ifndef VALUE
#define VALUE 7
#endif

GPUSHIM_KERNEL(fill, (int *, out))
{
    out[gpushim_thread_idx().x] = VALUE;
}
