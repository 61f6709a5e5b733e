#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For `count` more bytes and a NUL. */
static bool make_room(struct gpushim__text *text, size_t count)
{
    if (count < text->room - text->length)
        return true;
    size_t half = text->length + count + 1;
    char *grown = reallocarray(text->data, 2, half);
    if (grown) {
        text->data = grown;
        text->room = 2 * half;
    }
    text->incomplete |= !grown;
    return grown;
}

void gpushim__add_bytes(struct gpushim__text *text, const char *bytes, size_t count)
{
    if (!make_room(text, count))
        return;
    *(char *)mempcpy(text->data + text->length, bytes, count) = '\0';
    text->length += count;
}

void gpushim__add_text(struct gpushim__text *text, const char *format, ...)
{
    for (size_t count = 0; make_room(text, count);) {
        size_t left = text->room - text->length;
        va_list arguments;
        va_start(arguments, format);
        int printed = vsnprintf(text->data + text->length, left, format, arguments);
        va_end(arguments);
        text->incomplete |= printed < 0;
        count = printed < 0 ? 0 : (size_t)printed;
        if (count < left) {
            text->length += count;
            return;
        }
    }
}
