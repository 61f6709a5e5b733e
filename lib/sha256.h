/* SHA-256, as FIPS 180-4 defines it. */
#ifndef GPUSHIM_LIB_SHA256_H
#define GPUSHIM_LIB_SHA256_H

#include <stddef.h>
#include <stdint.h>

struct gpushim__sha256 {
    uint32_t state[8];
    uint64_t bytes; /* so far */
    unsigned char block[64];
};

struct gpushim__digest {
    char hex[65];
};

struct gpushim__sha256 gpushim__sha256_start(void);
void gpushim__sha256_add(struct gpushim__sha256 *hash, const void *data, size_t bytes);
struct gpushim__digest gpushim__sha256_finish(struct gpushim__sha256 *hash);

/* Adds the NUL too, so that neighbours cannot run together. NULL counts as "". */
void gpushim__sha256_add_text(struct gpushim__sha256 *hash, const char *text);

#endif
