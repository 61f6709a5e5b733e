#include "source.h"

#include "error.h"
#include "file.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"

size_t gpushim__bom_length(const char *text, size_t bytes)
{
    return bytes >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* ---- Flattening ------------------------------------------------------------------------------ */

static gpushim_status write_define(struct gpushim__text *out, const char *define)
{
    size_t length = strcspn(define, "\r\n"), head = strcspn(define, "=\r\n");
    size_t name = strspn(define, LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
    bool named =
        name > 0 && !strchr("0123456789", *define) && (name == head || define[name] == '(');
    if (!named || define[length + strspn(define + length, "\r\n")])
        return gpushim__fail(GPUSHIM_ERR_INVALID,
                             "the define '%s' is not NAME or NAME=VALUE on one line", define);

    /* The empty line is for a value that ends in a backslash. */
    if (head < length)
        gpushim__add_text(out, "#define %.*s %.*s\n\n", (int)head, define, (int)(length - head - 1),
                          define + head + 1);
    else
        gpushim__add_text(out, "#define %.*s 1\n", (int)head, define);
    return GPUSHIM_OK;
}

static void write_name(struct gpushim__text *out, const char *name)
{
    gpushim__add_text(out, "#line 1 \"");
    for (; *name; name++)
        gpushim__add_text(out, "%s%c", *name == '"' || *name == '\\' ? "\\" : "",
                          (unsigned char)*name < ' ' ? '?' : *name);
    gpushim__add_text(out, "\"\n");
}

char *gpushim__flatten_source(const gpushim_source *source)
{
    if (!source->text) {
        gpushim__fail(GPUSHIM_ERR_INVALID, "the source's text is NULL");
        return NULL;
    }
    struct gpushim__text out = {0};
    gpushim_status status = GPUSHIM_OK;
    write_name(&out, "<defines>");
    for (size_t i = 0; source->defines && source->defines[i] && status == GPUSHIM_OK; i++)
        status = write_define(&out, source->defines[i]);
    write_name(&out, source->name);
    gpushim__add_text(&out, "%s\n",
                      source->text + gpushim__bom_length(source->text, strlen(source->text)));

    if (out.incomplete)
        status = gpushim__out_of_memory();
    if (status == GPUSHIM_OK)
        return out.data;
    free(out.data);
    return NULL;
}

/* ---- What it reads --------------------------------------------------------------------------- */

static bool is_among(const char *word, size_t length, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strlen(list[i]) == length && memcmp(list[i], word, length) == 0)
            return true;
    return false;
}

/* `at` follows a directive's #. Whatever is not spelled plainly counts as reading a file. */
static bool reads_no_file(const char *at)
{
    static const char *const harmless[] = {"define", "elif",   "else",  "endif",
                                           "error",  "if",     "ifdef", "ifndef",
                                           "line",   "pragma", "undef", "warning"};
    static const char *const headers[] = {"gpushim.h", "gpushim/kernel.h", GPUSHIM__C_HEADERS};

    at += strspn(at, " \t");
    size_t length = strspn(at, LOWER_CASE);
    if (strncmp(at, "include", strlen("include")) != 0)
        return is_among(at, length, harmless, COUNT(harmless));
    at += length + strspn(at + length, " \t");
    return *at == '<' && is_among(at + 1, strcspn(at + 1, ">"), headers, COUNT(headers));
}

bool gpushim__is_self_contained(const char *text)
{
    static const char *const probes[] = {"__has_include", "__has_embed", "incbin", "__DATE__",
                                         "__TIME"};
    for (size_t i = 0; i < COUNT(probes); i++)
        if (strstr(text, probes[i]))
            return false;

    /* Only spaces, or the end of a comment, can come before a directive on its line. */
    bool may_start = true;
    for (const char *at = text; *at; at++) {
        size_t sign = *at == '#' ? 1 : at[0] == '%' && at[1] == ':' ? 2 : 0;
        if (may_start && sign && !reads_no_file(at + sign))
            return false;
        if (!strchr(" \t\f\v", *at))
            may_start = strchr("\r\n/", *at);
    }
    return true;
}
