/* Seeing the host's loads and stores to managed and pinned memory that queued work may be using. */
#ifndef GPUSHIM_EMU_CHECK_HOST_PAGES_H
#define GPUSHIM_EMU_CHECK_HOST_PAGES_H

#include "streams.h"

/* As the work is queued. */
void gpushim__close_pages(const struct gpushim__work *work, struct gpushim__ticket ticket);

/* Those of the work that the host has waited for, or all. */
void gpushim__reopen_pages(bool all);

/* Those of a launch that the host cannot be found to race with. */
void gpushim__unwatch_launch(struct gpushim__ticket ticket);

/* A system call reads or writes a buffer. Returns where it can do so, whatever is closed. */
void *gpushim__host_uses(void *buffer, size_t bytes, bool writes);

/* The region is being freed. */
void gpushim__abandon_pages(const struct gpushim__region *region);

#endif
