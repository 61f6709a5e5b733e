/* The rest of the installation that the loaded libgpushim belongs to. */
#ifndef GPUSHIM_LIB_INSTALLATION_H
#define GPUSHIM_LIB_INSTALLATION_H

#include "error.h"
#include "sha256.h"

#include <limits.h>
#include <stdbool.h>

/* Whether this copy of the library comes from libgpushim.a. */
bool gpushim__is_linked_statically(void);

/* These fail with GPUSHIM_ERR_UNAVAILABLE. */
gpushim_status gpushim__find_compiler(char path[PATH_MAX]);
gpushim_status gpushim__find_headers(char folder[PATH_MAX]);

/* Add the library and its headers to `key`. */
gpushim_status gpushim__identify_installation(struct gpushim__sha256 *key);

/* Add enough of a program's or library's inode to `key` that replacing the file changes it. */
void gpushim__identify_file(struct gpushim__sha256 *key, const char *path);

#endif
