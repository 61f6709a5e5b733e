#ifndef GPUSHIM_EMU_THREAD_H
#define GPUSHIM_EMU_THREAD_H

#include <pthread.h>

/* pthread_create, for a thread that runs kernels. Signals are the program's business, so it blocks
 * all but those that its own instructions cause. Nor does it inherit the floating-point mode. */
int gpushim__start_thread(pthread_t *thread, void *(*main)(void *), void *argument);

#endif
