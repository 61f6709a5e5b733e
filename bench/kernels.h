#ifndef BENCH_KERNELS_H
#define BENCH_KERNELS_H

#include <gpushim.h>

/* Launches a kernel on its buffers: the inputs, then the output. */
typedef gpushim_status launcher(gpushim_stream *stream, const gpushim_config *config,
                                void *const *buffers, int n);

/* The launcher of the workload called `name`, or NULL. */
launcher *find_launcher(const char *name);

#endif
