/* nvcc accepts some slips, with a warning at most, that clang has no option to accept; and programs
 * have kept them. So where clang reports one, it is given a copy of the file with that put right.
 * A file that clang accepts is never touched. Each cure checks that the text is as it expects,
 * since the place of an error may be a macro's. */
#include "cu_errors.h"

#include "temporary.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct edit {
    const char *start;
    size_t length;
    const char *text;
};

struct source {
    const char *path, *text;
    struct edit *edits;
    size_t edit_count;
    struct source *next;
};

/* A place in a source. */
struct spot {
    struct source *source;
    const char *at; /* NULL if there is no such place */
};

static void replace(struct source *source, const char *start, size_t length, const char *text)
{
    size_t at = 0;
    for (; at < source->edit_count && source->edits[at].start <= start; at++) {
        const struct edit *other = &source->edits[at];
        if (other->start == start && strcmp(other->text, text) == 0) /* for each instance */
            return;
    }
    source->edits = grow(source->edits, source->edit_count, sizeof *source->edits);
    memmove(&source->edits[at + 1], &source->edits[at],
            (source->edit_count++ - at) * sizeof *source->edits);
    source->edits[at] = (struct edit){start, length, text};
}

/* ---- Reading C++, roughly -------------------------------------------------------------------- */

static bool in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static const char *before_spaces(const struct source *source, const char *at)
{
    while (at > source->text && isspace((unsigned char)at[-1]))
        at--;
    return at;
}

static bool ends_with(const struct source *source, const char *end, const char *text)
{
    return (size_t)(end - source->text) >= strlen(text) && after(end - strlen(text), text);
}

/* The last `word` before the spot in the same statement, or NULL. */
static const char *word_before(struct spot spot, const char *word)
{
    for (const char *end = spot.at; end > spot.source->text && !strchr(";{}", end[-1]); end--)
        if (ends_with(spot.source, end, word) && !in_word(*end))
            return end - strlen(word);
    return NULL;
}

static void remove_word_before(struct spot spot, const char *word)
{
    if (word_before(spot, word))
        replace(spot.source, word_before(spot, word), strlen(word), "");
}

/* From the f of A<T>::f to the A. */
static const char *start_of_name(struct spot spot)
{
    const char *at = spot.at, *text = spot.source->text;
    while (ends_with(spot.source, before_spaces(spot.source, at), "::")) {
        at = before_spaces(spot.source, before_spaces(spot.source, at) - strlen("::"));
        for (int depth = 0; at > text && (depth > 0 || at[-1] == '>'); at--)
            depth += (at[-1] == '>') - (at[-1] == '<');
        while (at > text && in_word(at[-1]))
            at--;
    }
    return at;
}

/* The end of the comment, literal or directive that starts here, or `at` if none does. */
static const char *after_aside(const char *at)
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

/* The first word, past any extern "C", of the definition in a namespace that holds the spot. */
static const char *start_of_definition(struct spot spot)
{
    const char *start = NULL;
    int depth = 0;
    for (const char *at = without_bom(spot.source->text), *next; at < spot.at; at = next) {
        next = after_aside(at);
        if (next > at) {
            start = depth == 0 && *at == '"' && start && after(start, "extern") ? NULL : start;
            continue;
        }
        next++;
        if (*at == '{' && (depth > 0 || (start && !after(start, "namespace"))))
            depth++;
        else if (depth > 0)
            depth -= *at == '}';
        if (depth == 0 && strchr(";{}", *at))
            start = NULL;
        else if (!start && !isspace((unsigned char)*at))
            start = at;
    }
    return depth > 0 ? start : NULL;
}

/* ---- The cures ------------------------------------------------------------------------------- */

/* The end of three of `bracket` with only white space between them, or NULL. */
static const char *after_three(const char *at, char bracket)
{
    for (int i = 0; i < 3; i++, at++) {
        at += i ? strspn(at, " \t\r\n") : 0;
        if (*at != bracket)
            return NULL;
    }
    return at;
}

static void close_up(struct source *source, const char *start, const char *end)
{
    size_t length = (size_t)(end - start), out = 3;
    char *text = copy_text(start, length);
    memset(text, *start, out);
    for (const char *in = start; in < end; in++)
        if (*in != *start)
            text[out++] = *in;
    if (length > 3)
        replace(source, start, length, text);
}

/* Some editors format a launch as kernel << <grid, block >> > (). */
static void close_up_launches(struct source *source)
{
    for (const char *open = strchr(source->text, '<'); open; open = strchr(open + 1, '<')) {
        if (ends_with(source, before_spaces(source, open), "operator"))
            continue;
        const char *inside = after_three(open, '<');
        for (const char *close = inside; close && *close && !strchr(";\"", *close); close++) {
            const char *end = after_three(close, '>');
            if (end && end[strspn(end, " \t\r\n\\")] == '(') {
                close_up(source, open, inside);
                close_up(source, close, end);
                break;
            }
        }
    }
}

static void drop_stray_pragma(struct spot statement)
{
    for (const char *at = statement.at; at-- > statement.source->text;) {
        if (*at == '#') {
            const char *line = copy_text(at, strcspn(at, "\n"));
            if (matches(line, "#*pragma*unroll*")) {
                replace(statement.source, at, strlen(line), "");
                return;
            }
        }
    }
}

/* nvcc runs no constructor for a shared variable. So the declaration becomes a typedef, and the
 * variable a reference to bytes. */
static void leave_unconstructed(struct spot name)
{
    const char *keyword = word_before(name, "__shared__"), *end = name.at + strcspn(name.at, ";={");
    int length = 0;
    while (in_word(name.at[length]))
        length++;
    if (!keyword || !length || *end != ';')
        return;
    const char *id = copy_text(name.at, (size_t)length), *type = text_of("gpushim__type_%s", id);
    remove_word_before(name, "static");
    remove_word_before(name, "__device__");
    replace(name.source, keyword, strlen("__shared__"), "typedef");
    replace(name.source, name.at, (size_t)length, type);
    replace(name.source, end + 1, 0,
            text_of(" alignas(%s) __shared__ char gpushim__bytes_%s[sizeof(%s)];"
                    " %s &%s = *(%s *)gpushim__bytes_%s;",
                    type, id, type, type, id, type, id));
}

/* A __host__ __device__ function may call the host's so long as no kernel reaches it. clang allows
 * that only in an inline function, so on the device it becomes one. */
static void leave_to_callers(struct spot call)
{
    const char *start = start_of_definition(call);
    if (start && !after(start, "template"))
        replace(call.source, start, 0, "GPUSHIM__IF_REACHED ");
}

static void add_qualifiers(struct spot name, const char *qualifiers)
{
    if (name.at)
        replace(name.source, start_of_name(name), 0, qualifiers);
}

/* A specialisation or an explicit instance has the qualifiers of its template. */
static void inherit_qualifiers(struct spot name, struct spot template)
{
    if (template.at && word_before(template, "__device__"))
        add_qualifiers(name, word_before(template, "__host__") ? " __host__ __device__ "
                                                               : " __device__ ");
}

/* kernel<<<{2, 2}, {8, 8}>>>() */
static void name_dimensions(struct spot brace)
{
    const char *end = brace.at + strcspn(brace.at, ";");
    if (!memmem(brace.at, (size_t)(end - brace.at), ">>>", 3))
        return;
    for (const char *at = brace.at; *at == '{'; at += strspn(at, "}, \t\r\n")) {
        replace(brace.source, at, 0, "dim3");
        at += strcspn(at, "}");
    }
}

/* int counts[n] = {0}, where the spot is the n. */
static void fill_with_zeros(struct spot size)
{
    const char *bracket = before_spaces(size.source, size.at),
               *end = size.at + strcspn(size.at, ";");
    const char *value = size.at + strcspn(size.at, "={;");
    if (!ends_with(size.source, bracket, "[") || value == end || !*end ||
        value + strspn(value, "={}0.f \t") != end)
        return;
    const char *name_end = before_spaces(size.source, bracket - 1), *name = name_end;
    while (name > size.source->text && in_word(name[-1]))
        name--;
    const char *id = copy_text(name, (size_t)(name_end - name));
    replace(size.source, value, (size_t)(end - value),
            text_of("; static_assert(__is_trivial(__remove_all_extents(__typeof__(%s))),"
                    " \"a variable-length array of this type cannot be initialized\");"
                    " __builtin_memset(%s, 0, sizeof %s)",
                    id, id, id));
}

/* To nvcc a function has the qualifiers of all its declarations. To clang they tell overloads
 * apart.
 */
static void cure(const struct diagnostic *diagnostic, struct spot spot, struct spot noted)
{
    const char *error = diagnostic->error.text;
    if (strstr(error, "loop to follow '#pragma unroll'")) {
        drop_stray_pragma(spot);
    } else if (strstr(error, "initialization is not supported for __shared__")) {
        leave_unconstructed(spot);
    } else if (matches(error, "__shared__?variable*cannot?be?'extern'")) {
        remove_word_before(spot, "extern"); /* with a size, nvcc takes it for a definition */
    } else if (strstr(error, "not allowed on non-static local") && after(spot.at, "__device__")) {
        if (strstr(copy_text(spot.at, strcspn(spot.at, ";")), "__shared__"))
            replace(spot.source, spot.at, strlen("__device__"), "");
    } else if (matches(error, "reference?to?__host__?function*in?__host__?__device__?function")) {
        leave_to_callers(spot);
    } else if (strstr(error, "cannot overload") && strstr(error, "__host__ __device__ function")) {
        add_qualifiers(spot, " __host__ __device__ ");
        add_qualifiers(noted, " __host__ __device__ ");
    } else if (matches(error, "out-of-line?definition?of*does?not?match?any*") &&
               !word_before(spot, "__device__")) {
        add_qualifiers(spot, " __device__ ");
    } else if (noted.at && strstr(diagnostic->first_note.text, "target attributes do not match")) {
        inherit_qualifiers(spot, noted);
    } else if (strstr(error, "a type specifier is required") && after(spot.at, "main")) {
        replace(spot.source, spot.at, 0, "int ");
    } else if (strcmp(error, "expected expression") == 0) {
        name_dimensions(spot);
    } else if (strstr(error, "variable-sized object may not be initialized")) {
        fill_with_zeros(spot);
    }
}

/* ---- Files ----------------------------------------------------------------------------------- */

static const char **copy_of(const struct mended *mended, const char *path)
{
    for (size_t i = 0; i < mended->paths.count; i++)
        if (strcmp(mended->paths.items[i], path) == 0)
            return &mended->copies.items[i];
    return NULL;
}

static struct spot find(struct source **sources, const struct mended *mended, struct message place)
{
    if (!place.file || access(place.file, R_OK) != 0)
        return (struct spot){0};
    struct source *source = *sources;
    while (source && strcmp(source->path, place.file) != 0)
        source = source->next;
    if (!source) {
        const char **copy = copy_of(mended, place.file);
        source = allocate(1, sizeof *source);
        *source = (struct source){.path = place.file,
                                  .text = read_file(copy ? *copy : place.file).data,
                                  .next = *sources};
        *sources = source;
        close_up_launches(source);
    }

    const char *at = source->text;
    for (unsigned long line = 1; line < place.line && *at; line++)
        at += strcspn(at, "\n") + (strchr(at, '\n') != NULL);
    bool exists = place.column > 0 && place.column <= strcspn(at, "\n");
    return (struct spot){source, exists ? at + place.column - 1 : NULL};
}

static void write_copy(struct mended *mended, const struct source *source)
{
    const char *path = temporary("mended"), *done = source->text;
    FILE *file = create_file(path);
    for (size_t i = 0; i < source->edit_count; i++) {
        const struct edit *edit = &source->edits[i];
        if (edit->start < done)
            continue;
        fwrite(done, 1, (size_t)(edit->start - done), file);
        fputs(edit->text, file);
        done = edit->start + edit->length;
    }
    fputs(done, file);
    close_file(file, path);

    if (copy_of(mended, source->path)) {
        *copy_of(mended, source->path) = path;
    } else {
        add(&mended->paths, source->path);
        add(&mended->copies, path);
    }
}

bool mend_sources(struct mended *mended, const char *output)
{
    struct source *sources = NULL;
    while (*output) {
        struct diagnostic each = take_diagnostic(&output);
        struct spot spot = find(&sources, mended, each.error);
        if (spot.at)
            cure(&each, spot, find(&sources, mended, each.first_note));
    }
    bool any = false;
    for (const struct source *source = sources; source; source = source->next) {
        if (source->edit_count)
            write_copy(mended, source);
        any |= source->edit_count > 0;
    }
    return any;
}

/* A file system overlay, in which the copy goes by the name of its original. */
static const char *write_overlay(const char *original, const char *copy)
{
    const char *path = temporary("overlay");
    FILE *file = create_file(path);
    fputs("{version: 0, use-external-names: false, roots: [{type: file, name: \"", file);
    for (const char *c = original; *c; c++) {
        if (iscntrl((unsigned char)*c) || strchr("\"\\", *c))
            fprintf(file, "\\x%02x", *c);
        else
            fputc(*c, file);
    }
    fprintf(file, "\", external-contents: \"%s\"}]}\n", copy);
    close_file(file, path);
    return path;
}

/* -remap-file ends a name at its first semicolon, and an overlay takes only UTF-8. */
void add_mended_sources(struct list *command, const struct mended *mended)
{
    for (size_t i = 0; i < mended->paths.count; i++) {
        const char *original = mended->paths.items[i], *copy = mended->copies.items[i];
        if (strchr(original, ';'))
            ADD(command, "-ivfsoverlay", write_overlay(original, copy));
        else
            ADD(command, "-Xclang", "-remap-file", "-Xclang", text_of("%s;%s", original, copy));
    }
}
