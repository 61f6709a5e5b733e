/* For a program of cases, each with a correct form and a faulty one. With no argument it lists
 * them as "NAME KIND". With a name it runs that case, and with "bug" after that, its faulty form.
 * A line at which the first report may be has the comment "BUG NAME" or "BUG any". */
#ifndef FORMS_H
#define FORMS_H

#include <stdio.h>
#include <string.h>

struct form {
    const char *name, *kind; /* "clean" if it has no faulty form */
    void (*run)(int bug);
};

/* clang-format off */
#define FORM(name, kind) {#name, kind, run_##name}
/* clang-format on */

/* NULL if it has listed them instead. */
static inline const struct form *choose_form(const struct form *forms, size_t count, int argc,
                                             char **argv)
{
    for (size_t i = 0; i < count; i++) {
        if (argc < 2)
            printf("%s %s\n", forms[i].name, forms[i].kind);
        else if (strcmp(argv[1], forms[i].name) == 0)
            return &forms[i];
    }
    return NULL;
}

#endif
