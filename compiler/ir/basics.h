/* Memory, text and maps for gpushim-cc's helper programs. Each handles one file and exits, so
 * memory is never given back, and running out of it is fatal. */
#ifndef GPUSHIM_IR_BASICS_H
#define GPUSHIM_IR_BASICS_H

#include <stdbool.h>
#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

void *allocate(size_t count, size_t size); /* zeroed */
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
bool starts_with(const char *text, const char *prefix);

/* For a fault of ours or LLVM's, never of the user's. */
_Noreturn void fatal(const char *what, const char *detail);

/* From pointers to pointers. Zero is an empty map, and a missing key gives NULL. */
struct map {
    struct map_entry *entries;
    size_t capacity, count;
};

void *map_get(const struct map *map, const void *key);
void map_put(struct map *map, const void *key, void *value);

#endif
