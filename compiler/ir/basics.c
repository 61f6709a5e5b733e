#include "basics.h"

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fatal(const char *what, const char *detail)
{
    fprintf(stderr, "%s: %s: %s\n", program_invocation_short_name, what, detail);
    exit(2);
}

void *allocate(size_t count, size_t size)
{
    static union header {
        union header *previous; /* so that all stays reachable */
        max_align_t align;
    } *latest;
    union header *header = calloc(1, sizeof *header + count * size);
    if (!header)
        fatal("cannot go on", "out of memory");
    header->previous = latest;
    latest = header;
    return header + 1;
}

char *format(const char *pattern, ...)
{
    va_list measured, written;
    va_start(measured, pattern);
    va_copy(written, measured);
    size_t size = (size_t)vsnprintf(NULL, 0, pattern, measured) + 1;
    char *text = allocate(size, 1);
    vsnprintf(text, size, pattern, written);
    va_end(written);
    va_end(measured);
    return text;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* ---- Maps: open addressing, at most half full ------------------------------------------------ */

struct map_entry {
    const void *key;
    void *value;
};

static struct map_entry *entry_for(const struct map *map, const void *key)
{
    size_t i = (uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    while (map->entries[i &= map->capacity - 1].key && map->entries[i].key != key)
        i++;
    return &map->entries[i];
}

void *map_get(const struct map *map, const void *key)
{
    return map->capacity ? entry_for(map, key)->value : NULL;
}

void map_put(struct map *map, const void *key, void *value)
{
    if (2 * map->count == map->capacity) {
        struct map old = *map;
        map->capacity = old.capacity ? 2 * old.capacity : 16;
        map->entries = allocate(map->capacity, sizeof *map->entries);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].key)
                *entry_for(map, old.entries[i].key) = old.entries[i];
    }
    struct map_entry *entry = entry_for(map, key);
    map->count += !entry->key;
    *entry = (struct map_entry){key, value};
}
