#include "cu_text.h"

#include <ctype.h>
#include <string.h>

bool in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

const char *before_spaces(const char *at)
{
    while (isspace((unsigned char)at[-1]))
        at--;
    return at;
}

const char *before_word(const char *end)
{
    while (in_word(end[-1]))
        end--;
    return end;
}

const char *word_before(const char *at, const char *word)
{
    for (; !strchr(";{}", at[-1]); at--)
        if (after(at - strlen(word), word) && !in_word(*at))
            return at - strlen(word);
    return NULL;
}

const char *after_non_code(const char *at)
{
    if (after(at, "/*"))
        return strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : at + strlen(at);
    if (!after(at, "//") && !strchr("#\"'", *at))
        return at;
    const char *last = *at == '"' ? "\"\n" : *at == '\'' ? "'\n" : "\n";
    for (at++; *at && !strchr(last, *at); at++)
        if (*at == '\\' && at[1])
            at += after(at + 1, "\r\n") ? 2 : 1;
    return at + (*at != 0);
}

/* ---- Launches -------------------------------------------------------------------------------- */

#define BLANKS " \t\r\n\\"

static const char *after_blanks(const char *at)
{
    for (at += strspn(at, BLANKS); after(at, "/*") || after(at, "//"); at += strspn(at, BLANKS))
        at = after_non_code(at);
    return at;
}

/* The end of the brackets that open at `at`, or NULL. Within round ones, angles are operators. */
static const char *after_brackets(const char *at)
{
    int round = 0, angles = 0;
    do {
        bool is_digit_separator = *at == '\'' && in_word(at[-1]) && in_word(at[2]);
        if (*at != '#' && !is_digit_separator && after_non_code(at) > at) {
            at = after_non_code(at);
            continue;
        }
        if (!*at || (*at == ';' && round == 0))
            return NULL;
        round += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        if (round == 0)
            angles += (*at == '<') - (*at == '>' && at[-1] != '-');
        at++;
    } while (round > 0 || angles > 0);
    return round == 0 ? at : NULL;
}

/* Back over the scopes of a::b<T>::template name, and over what a macro pastes to it. */
static const char *start_of_name(const char *name)
{
    for (;;) {
        const char *end = before_spaces(name);
        if (after(end - strlen("template"), "template"))
            end = before_spaces(end - strlen("template"));
        if (!after(end - 2, "::") && !after(end - 2, "##"))
            return name;
        name = end - 2;
        end = before_spaces(name);
        for (int depth = 0; end[-1] && (depth > 0 || end[-1] == '>'); end--)
            depth += (end[-1] == '>') - (end[-1] == '<');
        const char *scope = before_word(end);
        if (scope == end || matches(copy_text(scope, (size_t)(end - scope)), "return else do"))
            return name;
        name = scope;
    }
}

static const char *end_of_name(const char *at)
{
    for (;;) {
        while (in_word(*at))
            at++;
        const char *next = after_blanks(at);
        const char *arguments_end = *next == '<' && next[1] != '<' ? after_brackets(next) : NULL;
        if (arguments_end)
            next = after_blanks(at = arguments_end);
        if (!after(next, "::") && !after(next, "##"))
            return at;
        at = after_blanks(next + 2);
        if (after(at, "template "))
            at = after_blanks(at + strlen("template"));
    }
}

/* The end of <<<...>>>(...), or NULL if that does not start at `at`. */
static const char *end_of_launch(const char *at)
{
    if (!after(at, "<<<"))
        return NULL;
    while (at && *at && *at != ';') {
        if (after(at, ">>>") && *after_blanks(at + 3) == '(')
            return after_brackets(after_blanks(at + 3));
        at = strchr("([{", *at) ? after_brackets(at) : at + 1;
    }
    return NULL;
}

struct extent find_kernel_use(const char *name)
{
    while (*name == '&' || *name == '(')
        name = after_blanks(name + 1);
    struct extent extent = {start_of_name(name), end_of_name(name), false};
    const char *end = end_of_launch(after_blanks(extent.end));
    return end ? (struct extent){extent.start, end, true} : extent;
}
