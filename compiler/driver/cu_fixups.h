/* Copies of a .cu file and its headers, changed so that clang accepts what nvcc does. */
#ifndef GPUSHIM_DRIVER_CU_FIXUPS_H
#define GPUSHIM_DRIVER_CU_FIXUPS_H

#include "support.h"

/* Adds to `earlier`, which may be NULL, fix-ups for the errors in clang's `output` that nvcc would
 * not have given. Returns `earlier` if there are none. Each line keeps its number. */
struct fixups *fix_up_sources(struct fixups *earlier, const char *output);

void add_fixups(struct list *command, struct fixups *all); /* has clang read the copies */
void note_fixups(struct fixups *all);                      /* prints a note for each changed line */

#endif
