/* Text, paths, lists and files, for gpushim-cc. Whatever fails here ends it with a message. */
#ifndef GPUSHIM_DRIVER_SUPPORT_H
#define GPUSHIM_DRIVER_SUPPORT_H

#include "compiler/common/basics.h"

#include <stdio.h>

/* Zeroed memory that a process shares with those that it forks afterwards. */
void *allocate_shared(size_t size);

/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *after(const char *text, const char *prefix);

/* `text` without the byte order mark that some editors put first. */
const char *without_bom(const char *text);

const char *base_name(const char *path);
const char *suffix_of(const char *path); /* with its dot, or "" */
char *with_suffix(const char *path, const char *suffix);
const char *resolved(const char *path); /* without links, or NULL if it does not exist */

/* Strings, with a NULL after the last if there are any. It starts as {0}. */
struct list {
    const char **items;
    size_t count;
};

#define EACH_ITEM(item, list)                                                                      \
    for (const char **item##_at = (list).items, *item; item##_at && (item = *item##_at);           \
         item##_at++)

void add(struct list *list, const char *item);
void add_all(struct list *list, const char *const *items, size_t count);
void add_list(struct list *list, struct list more);
bool contains(struct list list, const char *item);

#define ADD(list, ...)                                                                             \
    add_all(list, (const char *const[]){__VA_ARGS__}, COUNT(((const char *const[]){__VA_ARGS__})))

/* The pieces of `text` between any of `separators`, without the empty ones. */
struct list split(const char *text, const char *separators);

/* The folders of a variable such as PATH. */
struct list folders_in(const char *variable);

struct bytes {
    const char *data;
    size_t size;
};

FILE *open_file(const char *path);

/* The contents, with a NUL after them. */
struct bytes read_stream(FILE *file, const char *name);
struct bytes read_file(const char *path);

/* For objects and libraries, which may be large. It adds no NUL, and gives {0} unless the file is a
 * regular one that can be read. */
struct bytes map_file(const char *path);

void write_file(const char *path, struct bytes contents);
FILE *create_file(const char *path);
void close_file(FILE *file, const char *path);

#endif
