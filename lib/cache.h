/* The user's cache of builds. Neither call can fail: trouble with the cache costs only time. */
#ifndef GPUSHIM_LIB_CACHE_H
#define GPUSHIM_LIB_CACHE_H

#include "module.h"

bool gpushim__cache_fetch(const struct gpushim__digest *key, struct gpushim__build *build);
void gpushim__cache_store(const struct gpushim__digest *key, const struct gpushim__build *build);

#endif
