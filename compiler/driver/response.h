/* Response files (@FILE), as gcc and clang read them. */
#ifndef GPUSHIM_DRIVER_RESPONSE_H
#define GPUSHIM_DRIVER_RESPONSE_H

#include "support.h"

/* White space separates words. Quotes of either kind group them, and a backslash escapes. */
struct list split_words(const char *text);

/* `arguments`, with each @FILE that can be read replaced by the words in it. */
struct list expand_response_files(struct list arguments);

/* Writes a temporary response file, and returns the argument that names it. */
const char *response_file(struct list arguments);

#endif
