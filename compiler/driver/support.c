#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void die(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    fputs("gpushim-cc: error: ", stderr);
    vfprintf(stderr, pattern, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void *allocate_shared(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        die("out of memory");
    return memory;
}

/* ---- Text ------------------------------------------------------------------------------------ */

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
    return format("%.*s%s", (int)(strlen(path) - strlen(suffix_of(path))), path, suffix);
}

/* ---- Lists ----------------------------------------------------------------------------------- */

void add(struct list *list, const char *item)
{
    *APPEND(list->items, list->count) = item;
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
    EACH_ITEM (each, list)
        if (strcmp(each, item) == 0)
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

struct bytes map_file(const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return (struct bytes){0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (struct bytes){0};
    void *data = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    return data == MAP_FAILED ? (struct bytes){0} : (struct bytes){data, (size_t)info.st_size};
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

const char *resolved(const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) ? format("%s", real) : NULL;
}

struct list folders_in(const char *variable)
{
    const char *value = getenv(variable);
    return split(value ? value : "", ":");
}
