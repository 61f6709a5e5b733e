/* Stands between a program and the C library, to refuse what it asks for and count what it keeps:
 * the heap, mappings and their guards, threads, files in memory, and processes. What the dynamic
 * loader and the stand-in for the driver ask for is left alone. */
#ifndef GPUSHIM_TESTS_SHORTAGE_H
#define GPUSHIM_TESTS_SHORTAGE_H

#include <stdbool.h>

/* Refuse the request that has this many before it from now on; and if `lasting`, all after it. With
 * `this_thread_only`, others' requests are neither refused nor counted. */
void start_shortage(unsigned long granted, bool lasting, bool this_thread_only);
void end_shortage(void);

/* The name of the call that was first refused since the start, or NULL. */
const char *refused_call(void);

/* What has been granted during shortages, and not given back. */
struct holdings {
    long blocks, mappings, threads;
};

struct holdings holdings(void);

#endif
