/* What the tests share whose kernels are meant to fault. */
#ifndef GPUSHIM_TESTS_FAULTS_H
#define GPUSHIM_TESTS_FAULTS_H

#include "conformance.h"

/* One thread of CULPRITS_GRID, and how a message names it. */
GPUSHIM_FN int is_culprit(int guilty)
{
    return guilty && block_rank() == 5 && thread_rank() == 59;
}

#define CULPRITS_GRID .grid = {3, 2}, .block = {8, 5, 2}
#define CULPRIT "block (2,1,0)", "thread (3,2,1)"
enum { CULPRITS_THREADS = 6 * 80 };

#if GPUSHIM_HOST

#define FAULTS(call, ...) FAILS(call, GPUSHIM_ERR_FAULT, __VA_ARGS__)

/* "FILE:LINE", until the next call. */
const char *site(const char *file, int line);

/* Closing gives the fault of `kernel`, and still releases the device. */
void close_poisoned(const char *kernel);

#endif

#endif
