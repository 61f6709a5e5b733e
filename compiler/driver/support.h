/* Memory, text, lists, files and messages. gpushim-cc is short-lived: nothing is freed before it
 * exits, and whatever fails here ends it with a message. */
#ifndef GPUSHIM_DRIVER_SUPPORT_H
#define GPUSHIM_DRIVER_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

_Noreturn void die(const char *format, ...) PRINTF(1);

/* Zeroed memory. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* Returns `array`, or a copy of it, with room for one more zeroed element after the `count` that it
 * has. The array must have begun as NULL and grown only by this. */
void *grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

char *text_of(const char *format, ...) PRINTF(1) __attribute__((returns_nonnull));
char *copy_text(const char *start, size_t length) __attribute__((returns_nonnull));

/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *after(const char *text, const char *prefix);

/* `text` without the byte order mark that some editors put first. */
const char *without_bom(const char *text);

/* Whether `text` matches one of the shell patterns in `patterns`, which spaces separate. */
bool matches(const char *text, const char *patterns);

const char *base_name(const char *path);
const char *suffix_of(const char *path); /* with its dot, or "" */
char *with_suffix(const char *path, const char *suffix);

/* Strings, with a NULL after the last if there are any. It starts as {0}. */
struct list {
    const char **items;
    size_t count;
};

void add(struct list *list, const char *item);
void add_all(struct list *list, const char *const *items, size_t count);
void add_list(struct list *list, struct list more);
bool contains(struct list list, const char *item);

#define ADD(list, ...)                                                                             \
    add_all(list, (const char *const[]){__VA_ARGS__}, COUNT(((const char *const[]){__VA_ARGS__})))

/* The pieces of `text` between any of `separators`, without the empty ones. */
struct list split(const char *text, const char *separators);

/* A file's contents, with a NUL after them. */
struct bytes {
    const char *data;
    size_t size;
};

FILE *open_file(const char *path);
struct bytes read_stream(FILE *file, const char *name);
struct bytes read_file(const char *path);

void write_file(const char *path, struct bytes contents);
FILE *create_file(const char *path);
void close_file(FILE *file, const char *path);

#endif
