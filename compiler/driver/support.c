#include "support.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("gpushim-cc: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

/* ---- Memory ---------------------------------------------------------------------------------- */

/* Blocks are chained, so that leak checkers see them as in use. */
struct block {
    struct block *previous;
    max_align_t contents[];
};

static struct block *volatile latest;

void *allocate(size_t count, size_t size)
{
    struct block *block = NULL;
    if (count < SIZE_MAX / 2 / size)
        block = calloc(1, sizeof *block + count * size);
    if (!block)
        die("out of memory");
    block->previous = latest;
    latest = block;
    return block->contents;
}

/* An array is full when its count is a power of two. One spare element ends a list. */
void *grow(void *array, size_t count, size_t size)
{
    if (!array)
        return allocate(2, size);
    if (count & (count - 1))
        return array;
    return memcpy(allocate(2 * count + 1, size), array, count * size);
}

/* ---- Text ------------------------------------------------------------------------------------ */

char *text_of(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        die("out of memory");
    char *copy = copy_text(text, (size_t)length);
    free(text);
    return copy;
}

char *copy_text(const char *start, size_t length)
{
    return memcpy(allocate(length + 1, 1), start, length);
}

const char *after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

const char *without_bom(const char *text)
{
    const char *rest = after(text, "\xEF\xBB\xBF");
    return rest ? rest : text;
}

bool matches(const char *text, const char *patterns)
{
    while (*patterns) {
        char pattern[64];
        int length = (int)strcspn(patterns, " ");
        snprintf(pattern, sizeof pattern, "%.*s", length, patterns);
        if (fnmatch(pattern, text, 0) == 0)
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *suffix_of(const char *path)
{
    const char *dot = strrchr(base_name(path), '.');
    return dot ? dot : "";
}

char *with_suffix(const char *path, const char *suffix)
{
    return text_of("%.*s%s", (int)(strlen(path) - strlen(suffix_of(path))), path, suffix);
}

/* ---- Lists ----------------------------------------------------------------------------------- */

void add(struct list *list, const char *item)
{
    list->items = grow(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = item;
}

void add_all(struct list *list, const char *const *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add(list, items[i]);
}

void add_list(struct list *list, struct list more)
{
    add_all(list, more.items, more.count);
}

bool contains(struct list list, const char *item)
{
    for (size_t i = 0; i < list.count; i++)
        if (strcmp(list.items[i], item) == 0)
            return true;
    return false;
}

struct list split(const char *text, const char *separators)
{
    struct list pieces = {0};
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        size_t length = strcspn(text, separators);
        add(&pieces, copy_text(text, length));
        text += length;
    }
    return pieces;
}

/* ---- Files ----------------------------------------------------------------------------------- */

FILE *open_file(const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        die("cannot read '%s': %s", path, strerror(errno));
    return file;
}

struct bytes read_stream(FILE *file, const char *name)
{
    size_t room = 4096;
    char *data = allocate(room, 1);
    size_t size = fread(data, 1, room, file);
    while (size == room && !feof(file) && !ferror(file)) {
        room *= 2;
        data = memcpy(allocate(room, 1), data, size);
        size += fread(data + size, 1, room - size, file);
    }
    if (ferror(file))
        die("cannot read '%s': %s", name, strerror(errno));
    return (struct bytes){data, size};
}

struct bytes read_file(const char *path)
{
    FILE *file = open_file(path);
    struct bytes contents = read_stream(file, path);
    fclose(file);
    return contents;
}

void write_file(const char *path, struct bytes contents)
{
    FILE *file = create_file(path);
    fwrite(contents.data, 1, contents.size, file);
    close_file(file, path);
}

FILE *create_file(const char *path)
{
    FILE *file = fopen(path, "wbe");
    if (!file)
        die("cannot write '%s': %s", path, strerror(errno));
    return file;
}

void close_file(FILE *file, const char *path)
{
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        die("cannot write '%s': %s", path, strerror(errno));
}
