/* The name that each kernel has in the profile. That is its own, until the program launches another
 * of that name. Then both get as much as tells them apart: their parameters, their files' names, or
 * their lines. So a name depends on no order of launches, and changes as little as it can when the
 * source moves. A kernel that several files have from one header is one kernel. */
#include "profile.h"

#include "lib/json.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A node of the tree. */
struct namesakes {
    const char *name;
    struct gpushim__named_kernel *first; /* in the order of compare_definitions */
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct namesakes *)a)->name, ((const struct namesakes *)b)->name);
}

enum { NONE, IN_LINE, IN_FILE, IN_PARAMETERS };

/* Its sign is as strcmp's, and its size one of those. */
static int compare_definitions(const struct gpushim__named_kernel *a,
                               const struct gpushim__named_kernel *b)
{
    int order = strcmp(a->parameters, b->parameters);
    if (order)
        return order < 0 ? -IN_PARAMETERS : IN_PARAMETERS;
    order = strcmp(a->file, b->file);
    if (order)
        return order < 0 ? -IN_FILE : IN_FILE;
    return a->line == b->line ? NONE : a->line < b->line ? -IN_LINE : IN_LINE;
}

static void spell_name(struct gpushim__records *records, const char *name,
                       struct gpushim__named_kernel *kernel, bool is_overloaded, int nearest)
{
    struct gpushim__text whole = {0}, start = {0};
    gpushim__add_text(&whole, "%s%s", name, is_overloaded ? kernel->parameters : "");
    if (nearest < IN_PARAMETERS && *kernel->file)
        gpushim__add_text(&whole, " in %s", kernel->file);
    if (nearest == IN_LINE)
        gpushim__add_text(&whole, ":%u", kernel->line);
    gpushim__add_json_string(&start, "{\"kernel\":", whole.incomplete ? "" : whole.data);
    free(whole.data);
    if (whole.incomplete || start.incomplete) {
        records->incomplete = true;
        free(start.data);
        return;
    }
    records->any_renamed |= kernel->start.data && strcmp(kernel->start.data, start.data) != 0;
    free(kernel->start.data);
    kernel->start = start;
}

static void spell_names(struct gpushim__records *records, const struct namesakes *all)
{
    const struct gpushim__named_kernel *last = all->first;
    while (last->next)
        last = last->next;
    bool is_overloaded = compare_definitions(last, all->first) == IN_PARAMETERS;
    int before = IN_PARAMETERS;
    for (struct gpushim__named_kernel *each = all->first; each; each = each->next) {
        int after = each->next ? compare_definitions(each->next, each) : IN_PARAMETERS;
        spell_name(records, all->name, each, is_overloaded, before < after ? before : after);
        before = after;
    }
}

static struct namesakes *find_namesakes(struct gpushim__records *records, const char *name)
{
    struct namesakes *made = malloc(sizeof *made + strlen(name) + 1);
    if (!made)
        return NULL;
    *made = (struct namesakes){.name = memcpy(made + 1, name, strlen(name) + 1)};
    struct namesakes **found = tsearch(made, &records->names, compare_names);
    if (!found || *found != made)
        free(made);
    return found ? *found : NULL;
}

struct gpushim__named_kernel *gpushim__name_kernel(struct gpushim__records *records,
                                                   const char *name,
                                                   const struct gpushim__observed *observed)
{
    struct namesakes *all = find_namesakes(records, name);
    if (!all)
        return NULL;
    struct gpushim__named_kernel wanted = {.parameters = observed ? observed->parameters : "",
                                           .file = observed ? basename(observed->file) : "",
                                           .line = observed ? observed->line : 0};
    struct gpushim__named_kernel **link = &all->first;
    while (*link && compare_definitions(*link, &wanted) < 0)
        link = &(*link)->next;
    if (!*link || compare_definitions(*link, &wanted) != NONE) {
        struct gpushim__named_kernel *made =
            malloc(sizeof *made + strlen(wanted.parameters) + strlen(wanted.file) + 2);
        if (!made)
            return NULL;
        char *parameters = (char *)(made + 1), *file = stpcpy(parameters, wanted.parameters) + 1;
        stpcpy(file, wanted.file);
        *made = (struct gpushim__named_kernel){parameters, file, wanted.line, .next = *link};
        *link = made;
    }
    if (!(*link)->start.data)
        spell_names(records, all);
    return (*link)->start.data ? *link : NULL;
}

static void spell_namesakes(const void *node, VISIT visit, void *text)
{
    const struct gpushim__named_kernel *each = (*(const struct namesakes *const *)node)->first;
    for (; each && (visit == postorder || visit == leaf); each = each->next)
        gpushim__spell_kernel(each, text);
}

void gpushim__spell_records(const struct gpushim__records *records, struct gpushim__text *text)
{
    twalk_r(records->names, spell_namesakes, text);
}
