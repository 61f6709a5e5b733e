#include "rule.h"

#include <ctype.h>
#include <err.h>
#include <stdio.h>

struct reader {
    const char *text, *next;
};

static _Noreturn void refuse(const struct reader *reader, const char *problem)
{
    errx(2, "rule '%s', position %td: %s; rules look like B3/S23 or 23/3", reader->text,
         reader->next - reader->text + 1, problem);
}

/* The next character that is not a space, in upper case. */
static int peek(struct reader *reader)
{
    while (isspace((unsigned char)*reader->next))
        reader->next++;
    return toupper((unsigned char)*reader->next);
}

static bool take(struct reader *reader, int wanted)
{
    if (peek(reader) != wanted)
        return false;
    reader->next++;
    return true;
}

static void read_counts(struct reader *reader, bool counts[MOST_NEIGHBOURS + 1])
{
    for (; isdigit(peek(reader)); reader->next++) {
        int count = *reader->next - '0';
        if (count > MOST_NEIGHBOURS)
            refuse(reader, "a cell has only 8 neighbours");
        if (counts[count])
            refuse(reader, "this count is there already");
        counts[count] = true;
    }
}

struct rule rule_parse(const char *text)
{
    struct reader reader = {text, text};
    struct rule rule = {0};

    bool born_first = take(&reader, 'B'), lettered = born_first || take(&reader, 'S');
    if (!lettered && !isdigit(peek(&reader)) && peek(&reader) != '/')
        refuse(&reader, "expected B, S or a digit");
    read_counts(&reader, born_first ? rule.born : rule.survives);

    if (!take(&reader, '/') && !lettered)
        refuse(&reader, "expected '/'");
    if (lettered && !take(&reader, born_first ? 'S' : 'B'))
        refuse(&reader, born_first ? "expected S" : "expected B");
    read_counts(&reader, born_first ? rule.survives : rule.born);

    if (peek(&reader) != '\0')
        refuse(&reader, "expected a digit or the end");
    return rule;
}

static void print_counts(const char *prefix, const bool counts[MOST_NEIGHBOURS + 1])
{
    fputs(prefix, stdout);
    for (int count = 0; count <= MOST_NEIGHBOURS; count++)
        if (counts[count])
            putchar('0' + count);
}

void rule_print(const struct rule *rule)
{
    print_counts("B", rule->born);
    print_counts("/S", rule->survives);
}
