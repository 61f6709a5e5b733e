/* Everything is built in one private folder, and only finished files leave it. */
#ifndef GPUSHIM_DRIVER_TEMPORARY_H
#define GPUSHIM_DRIVER_TEMPORARY_H

#include <stdbool.h>

/* Call it first. A process that is forked afterwards shares the record of what to remove. */
void track_temporaries(void);

/* The folder, made on first use. Its path is safe in a shell and has no comma, as nvcc needs. */
const char *temporary_folder(void);

/* Makes it the TMPDIR of the programs that we start, which cannot tidy up if we kill them. */
void share_temporary_folder(void);

/* A new path that ends in "/`name`". No other file is in the same subfolder. */
const char *temporary(const char *name);

/* Copies the file `finished` to `path`, where it appears whole or not at all. */
void publish(const char *finished, const char *path);

/* Another program is about to write `path`, which is outside the folder. What it writes is
 * removed unless settle_outputs is told that it is finished. A file that it leaves alone stays. */
enum { MOST_EXPECTED_OUTPUTS = 2 };
void expect_output(const char *path);
void settle_outputs(bool are_finished);

/* Whether there is so little room left in the folder that a tool may have failed for that. */
bool is_out_of_room(void);

void remove_temporaries(void);

#endif
