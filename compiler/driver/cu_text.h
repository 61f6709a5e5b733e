/* Finds things in the text of a .cu file, without parsing it. Each pointer is into a text that has
 * MARGIN NULs before it, which end any search backwards. */
#ifndef GPUSHIM_DRIVER_CU_TEXT_H
#define GPUSHIM_DRIVER_CU_TEXT_H

#include "support.h"

enum { MARGIN = 16 };

bool in_word(char c);
const char *before_spaces(const char *at);
const char *before_word(const char *end);

/* The last `word` before `at` in the same statement, or NULL. */
const char *word_before(const char *at, const char *word);

/* The end of the comment, literal or directive that starts at `at`, or `at` if none does. */
const char *after_non_code(const char *at);

struct extent {
    const char *start, *end;
    bool is_launch;
};

/* The launch of the kernel whose name is at `name`, or else just that name. */
struct extent find_kernel_use(const char *name);

#endif
