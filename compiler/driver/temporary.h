/* Everything is built in one private folder, and only finished files leave it. */
#ifndef GPUSHIM_DRIVER_TEMPORARY_H
#define GPUSHIM_DRIVER_TEMPORARY_H

/* The folder, made on first use. Its path is safe in a shell and has no comma, as nvcc needs. */
const char *temporary_folder(void);

/* A new path that ends in "/`name`". No other file is in the same subfolder. */
const char *temporary(const char *name);

/* Copies the file `finished` to `path`, where it appears whole or not at all. */
void publish(const char *finished, const char *path);

void remove_temporaries(void);

#endif
