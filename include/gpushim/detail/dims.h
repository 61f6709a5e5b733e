/* The types of a kernel's indices. Include <gpushim/kernel.h> to get them. */
#ifndef GPUSHIM_DETAIL_DIMS_H
#define GPUSHIM_DETAIL_DIMS_H

#ifndef __CUDACC_RTC__
#include <stddef.h>
#endif

typedef struct gpushim_dim3 {
    unsigned x, y, z;
} gpushim_dim3;

typedef struct gpushim_size3 {
    size_t x, y, z;
} gpushim_size3;

#endif
