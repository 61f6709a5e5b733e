#include "cu_errors.h"

#include <stdlib.h>
#include <string.h>

static struct message parse(const char *line, const char *kind)
{
    const char *end = strstr(line, kind);
    const char *column = end ? memrchr(line, ':', (size_t)(end - line)) : NULL;
    const char *row = column ? memrchr(line, ':', (size_t)(column - line)) : NULL;
    if (!row || line[0] == ' ') /* or else it quotes the source */
        return (struct message){0};
    return (struct message){copy_text(line, (size_t)(row - line)), strtoul(row + 1, NULL, 10),
                            strtoul(column + 1, NULL, 10), end + strlen(kind)};
}

struct diagnostic take_diagnostic(const char **output)
{
    struct diagnostic found = {0};
    const char *start = *output, *kept = start;
    bool is_past_macros = false; /* those of the error's own place */
    while (**output) {
        const char *end = strchrnul(*output, '\n');
        const char *line = copy_text(*output, (size_t)(end - *output));
        if (*output == start)
            found.spelling = found.error = parse(line, ": error: ");
        else if (parse(line, ": error: ").file || parse(line, ": warning: ").file)
            break;
        else if (!found.first_note.file)
            found.first_note = parse(line, ": note: ");
        struct message note = parse(line, ": note: ");
        bool is_macro = note.file && after(note.text, "expanded from ");
        is_past_macros |= note.file && !is_macro && !after(note.text, "(skipping");
        if (found.error.file && is_macro && !is_past_macros && !after(note.file, "<scratch"))
            found.spelling = note;
        *output = end + (*end == '\n');

        /* Last of all clang counts its messages, and names a card that we never build for. */
        if (!matches(line, "[0-9]*?generated?when?compiling?for?*"))
            kept = *output;
    }
    found.whole = copy_text(start, (size_t)(kept - start));
    found.names_kernel =
        found.error.file && (after(found.error.text, "reference to __global__ function") ||
                             strstr(found.whole, "call to __global__ function from"));
    return found;
}

/* The name of a host-only function of the runtime API that device code calls, or NULL. */
static const char *host_only_call(struct diagnostic diagnostic)
{
    const char *name = strstr(diagnostic.error.text, "'cuda");
    bool wrong_side = strstr(diagnostic.whole, "reference to __host__ function") ||
                      strstr(diagnostic.whole, "call to __host__ function from");
    return wrong_side && name && matches(name, "'cuda[A-Z]*")
               ? copy_text(name + 1, strcspn(name + 1, "'<"))
               : NULL;
}

/* What to say instead, or NULL. */
static const char *reworded(const char *source, struct diagnostic diagnostic)
{
    struct message error = diagnostic.error;
    if (!error.file)
        return NULL;
    if (strcmp(error.file, "<inline asm>") == 0) /* clang keeps no line for it */
        return format("%s: error: an asm at file scope is not the CPU's (%s), and PTX at file "
                      "scope is not supported\n",
                      source, error.text);
    const char *call = host_only_call(diagnostic);
    if (call)
        return format("%s:%lu: error: device code cannot call '%s'%s\n", error.file, error.line,
                      call,
                      matches(call, "*Synchronize *Query")
                          ? "; launch what is to follow a child grid into cudaStreamTailLaunch"
                          : ", which is not in CUDA's device runtime");
    if (matches(error.text, "no?template?named?'texture'* no?template?named?'surface'*"))
        return format("%s:%lu: error: texture and surface references are not supported; use a "
                      "texture object\n",
                      error.file, error.line); /* programs have classes of these names */
    return NULL;
}

/* For a call that our headers refuse, its name and why; or else NULL. */
static const char *refused_call(struct message error)
{
    const char *call = error.file ? after(error.text, "call to '") : NULL;
    const char *why = call ? strstr(call, ": gpushim does not") : NULL;
    return why ? format("%s%s", copy_text(call, strcspn(call, "'(")), why) : NULL;
}

/* A program that calls a library calls it often. So only the first refused call is an error, and
 * each other function gets a note. */
void show_cuda_errors(const char *source, const char *output)
{
    struct list said = {0}, calls = {0};
    while (*output) {
        struct diagnostic each = take_diagnostic(&output);
        const char *text = reworded(source, each), *call = refused_call(each.error);
        if (call) {
            if (!contains(calls, call))
                fprintf(stderr, "%s:%lu: %s: %s\n", each.error.file, each.error.line,
                        calls.count ? "note" : "error", call);
            add(&calls, call);
        } else if (!text) {
            fputs(each.whole, stderr);
        } else if (!contains(said, text)) {
            fputs(text, stderr);
            add(&said, text);
        }
    }
}
