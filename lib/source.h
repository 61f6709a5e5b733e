/* The text of a source that is compiled at run time. */
#ifndef GPUSHIM_LIB_SOURCE_H
#define GPUSHIM_LIB_SOURCE_H

#include <gpushim.h>
#include <stdbool.h>

/* The C headers that a kernel may include. Under NVRTC, detail/nvrtc.h stands in for each. */
#define GPUSHIM__C_HEADERS                                                                         \
    "assert.h", "math.h", "stdbool.h", "stddef.h", "stdint.h", "stdio.h", "stdlib.h", "string.h"

/* The defines, the name and the text as one text for the caller to free, so that none of them goes
 * on a compiler's command line. NULL after gpushim__fail. */
char *gpushim__flatten_source(const gpushim_source *source);

/* Whether `text` is sure to depend on nothing but our headers and those above. A wrong "no" costs a
 * compilation, and a wrong "yes" would give stale code. */
bool gpushim__is_self_contained(const char *text);

/* How many of the first `bytes` of `text` are a byte order mark. */
size_t gpushim__bom_length(const char *text, size_t bytes);

#endif
