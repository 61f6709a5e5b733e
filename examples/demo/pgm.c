#include "pgm.h"

#include <ctype.h>
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The limits on size keep every pixel's index within an int. */
enum { MOST_SIDE = 65535, MOST_PIXELS = 1 << 28, MOST_WHITE = 65535, WORD_BYTES = 24 };

struct reader {
    const char *path;
    FILE *file;
    bool lone_cr; /* this file's lines end in CR alone, so an LF after one may be a pixel */
};

struct picture picture_create(int width, int height, int white)
{
    struct picture picture = {width, height, white, NULL};
    picture.pixels = calloc(picture_size(picture), sizeof *picture.pixels);
    if (!picture.pixels)
        errx(1, "out of memory for a picture of %d x %d pixels", width, height);
    return picture;
}

static int next_byte(struct reader *reader)
{
    int c = feof(reader->file) ? EOF : getc(reader->file);
    if (c == EOF && ferror(reader->file))
        err(1, "%s", reader->path);
    return c;
}

/* The next character of text. A comment reads as the end of its line, and CR LF as one. */
static int next_char(struct reader *reader)
{
    int c = next_byte(reader);
    if (c == '#')
        while (c != '\n' && c != '\r' && c != EOF)
            c = next_byte(reader);
    if (c == '\r' && !reader->lone_cr) {
        int following = next_byte(reader);
        reader->lone_cr = following != '\n';
        if (reader->lone_cr && following != EOF)
            ungetc(following, reader->file);
    }
    return c;
}

/* Reads a word, fit to be printed, and the one space that ends it. False at the end of the file. */
static bool next_word(struct reader *reader, char word[WORD_BYTES])
{
    int c, length = 0;
    while (isspace(c = next_char(reader)))
        continue;
    for (; c != EOF && !isspace(c) && length < WORD_BYTES - 4; c = next_char(reader))
        word[length++] = (char)(isprint(c) ? c : '?');
    snprintf(word + length, 4, "%s", c == EOF || isspace(c) ? "" : "...");
    return length > 0;
}

/* The word's value, or -1 unless it is a whole number up to `most`. */
static int value_of(const char *word, int most)
{
    char *end;
    long value = strtol(word, &end, 10);
    return *end || value < 0 || value > most ? -1 : (int)value;
}

static int read_field(struct reader *reader, const char *name, int most)
{
    char word[WORD_BYTES];
    if (!next_word(reader, word))
        errx(1, "%s: the file ends before its %s", reader->path, name);
    int value = value_of(word, most);
    if (value < 1)
        errx(1, "%s: the %s is '%s', but it must be from 1 to %d", reader->path, name, word, most);
    return value;
}

/* Tells P5 from P2. */
static bool read_is_binary(struct reader *reader)
{
    int first = next_byte(reader);
    if (first == EOF)
        errx(1, "%s: the file is empty", reader->path);
    bool marked = first == 0xef && next_byte(reader) == 0xbb && next_byte(reader) == 0xbf;
    if (!marked) /* by an editor, as UTF-8 */
        ungetc(first, reader->file);

    char word[WORD_BYTES];
    next_word(reader, word);
    if (strcmp(word, "P2") != 0 && strcmp(word, "P5") != 0)
        errx(1, "%s: not a PGM file: it starts with '%s', not with P2 or P5%s", reader->path, word,
             first >= 0xfe ? " (if it is UTF-16 text, save it as ASCII)" : "");
    return word[1] == '5';
}

static uint16_t read_pixel(struct reader *reader, bool binary, struct picture picture, size_t i)
{
    char word[WORD_BYTES];
    int value;
    bool found;
    if (binary) {
        int high = picture.white > 255 ? next_byte(reader) : 0, low = next_byte(reader);
        found = low != EOF;
        value = high * 256 + low;
    } else {
        found = next_word(reader, word);
        value = value_of(word, picture.white);
    }

    if (!found)
        errx(1, "%s: the file ends after %zu of its %d x %d pixels", reader->path, i, picture.width,
             picture.height);
    if (value < 0 || value > picture.white) {
        if (binary)
            snprintf(word, sizeof word, "%d", value);
        errx(1, "%s: the pixel in row %zu, column %zu is '%s', but it must be from 0 to %d",
             reader->path, i / (size_t)picture.width + 1, i % (size_t)picture.width + 1, word,
             picture.white);
    }
    return (uint16_t)value;
}

struct picture pgm_read(const char *path)
{
    struct reader reader = {.path = path, .file = fopen(path, "rb")};
    if (!reader.file)
        err(1, "%s", path);

    bool binary = read_is_binary(&reader);
    int width = read_field(&reader, "width", MOST_SIDE);
    int height = read_field(&reader, "height", MOST_SIDE);
    int white = read_field(&reader, "maxval", MOST_WHITE);
    if (width > MOST_PIXELS / height)
        errx(1, "%s: %d x %d pixels are too many: the most is %d", path, width, height,
             MOST_PIXELS);

    struct picture picture = picture_create(width, height, white);
    for (size_t i = 0; i < picture_size(picture); i++)
        picture.pixels[i] = read_pixel(&reader, binary, picture, i);

    /* Anything left but another picture means that the header does not describe the pixels. */
    char word[WORD_BYTES];
    if (next_word(&reader, word) && !(word[0] == 'P' && isdigit((unsigned char)word[1])))
        errx(1, "%s: there is more data than its %d x %d pixels", path, width, height);
    fclose(reader.file);
    return picture;
}

void pgm_write(const char *path, struct picture picture)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        err(1, "%s", path);
    fprintf(file, "P5\n%d %d\n%d\n", picture.width, picture.height, picture.white);
    for (size_t i = 0; i < picture_size(picture); i++) {
        if (picture.white > 255)
            putc(picture.pixels[i] >> 8, file);
        putc(picture.pixels[i] & 255, file);
    }
    if (ferror(file) || fclose(file) != 0)
        err(1, "%s", path);
}
