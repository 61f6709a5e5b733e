/* nvcc accepts some slips, with a warning at most, that clang has no option to accept; and programs
 * have kept them. So where clang reports one, it is given a copy of the file with a fix-up.
 * A file that clang accepts is never touched. Each fix-up checks that the text is as it expects,
 * since the place of an error may be a macro's. They rest on clang's wording, so add one only for
 * a slip that real programs have. */
#include "cu_fixups.h"

#include "cu_errors.h"
#include "cu_text.h"
#include "temporary.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#define SPACES " \t\r\n"
#define QUIET "/*no note*/" /* marks a changed line of which nvcc would not have said a word */

/* One round of fix-ups to one file. The latest round is first in the list. */
struct fixups {
    const char *path, *copy; /* the user's file, and the result of this round */
    const char *text, *end;  /* as clang last read it */
    struct edit {
        const char *inserted; /* before this byte */
        bool removed;
    } *edits; /* one for each byte */
    struct fixups *next;
};

static struct fixups *files; /* while fix_up_sources runs */

static struct fixups *file_of(const char *at)
{
    struct fixups *file = files;
    while (at < file->text || at > file->end)
        file = file->next;
    return file;
}

/* A template's error comes once for each instance, but its text is inserted once. */
static void replace(const char *at, size_t length, const char *text)
{
    struct edit *edit = &file_of(at)->edits[at - file_of(at)->text];
    if (!edit->inserted || !strstr(edit->inserted, text))
        edit->inserted = format("%s%s", edit->inserted ? edit->inserted : "", text);
    while (length--)
        edit[length].removed = true;
}

static void remove_word_before(const char *at, const char *word)
{
    if (word_before(at, word))
        replace(word_before(at, word), strlen(word), "");
}

/* ---- The fix-ups ----------------------------------------------------------------------------- */

/* The end of three of `bracket` with only white space between them, or NULL. */
static const char *after_three(const char *at, char bracket)
{
    for (int i = 0; i < 3; i++, at++) {
        at += i ? strspn(at, SPACES) : 0;
        if (*at != bracket)
            return NULL;
    }
    return at;
}

/* The white space moves behind the brackets, so that no line break is lost. */
static void close_up(const char *start, const char *end)
{
    for (const char *at = start; at < end; at++)
        replace(at, *at == *start, at > start ? "" : *at == '<' ? "<<<" : ">>>");
}

/* Some editors format a launch as kernel << <grid, block >> > (). */
static void close_up_launches(const char *text)
{
    for (const char *open = strchr(text, '<'); open; open = strchr(open + 1, '<')) {
        if (after(before_spaces(open) - strlen("operator"), "operator"))
            continue;
        const char *inside = after_three(open, '<');
        for (const char *close = inside; close && !strchr(";\"", *close); close++) {
            const char *end = after_three(close, '>');
            if (end && end[strspn(end, SPACES "\\")] == '(') {
                close_up(open, inside);
                close_up(close, end);
                break;
            }
        }
    }
}

static void drop_stray_pragma(const char *at)
{
    while (*at && (*at != '#' || !matches(copy_text(at, strcspn(at, "\n")), "#*pragma*unroll*")))
        at--;
    if (*at)
        replace(at, strcspn(at, "\n"), "");
}

/* #define UNROLL #pragma unroll, which nvcc sees only after it has been expanded. */
static void respell_macro_pragma(const char *at)
{
    size_t length = strcspn(at, "\"/\\\r\n");
    if (after(at, "#pragma") && at[length] != '"' && at[length] != '\\')
        replace(at, length,
                format(QUIET "_Pragma(\"%s\")",
                       copy_text(at + strlen("#pragma"), length - strlen("#pragma"))));
}

/* A<T>::f<N>() and a.f<N>(), where f is a template. `at` is f, or the start of its qualifier. */
static void add_template_keyword(const char *at)
{
    const char *name = NULL;
    for (int depth = 0; *at && *at != ';' && (depth > 0 || *at != '('); at++) {
        const char *word = before_word(at);
        if (depth == 0 && *at == '<' && word < at && word[-1] && strchr(":.>", word[-1]))
            name = word;
        depth += (*at == '<') - (*at == '>');
    }
    if (name)
        replace(name, 0, QUIET "template ");
}

/* nvcc runs no constructor for a shared variable. So the declaration becomes a typedef, and the
 * variable a reference to bytes. */
static void leave_unconstructed(const char *name)
{
    const char *keyword = word_before(name, "__shared__"), *end = name + strcspn(name, ";={");
    size_t length = 0;
    while (in_word(name[length]))
        length++;
    if (!keyword || !length || *end != ';')
        return;
    const char *id = copy_text(name, length), *type = format("gpushim__type_%s", id);
    remove_word_before(name, "static");
    remove_word_before(name, "__device__");
    bool is_suppressed = strstr(file_of(name)->text, "static_var_with_dynamic_init");
    replace(keyword, strlen("__shared__"), is_suppressed ? QUIET "typedef" : "typedef");
    replace(name, length, type);
    replace(end + 1, 0,
            format(" alignas(%s) __shared__ char gpushim__bytes_%s[sizeof(%s)];"
                   " %s &%s = *(%s *)gpushim__bytes_%s;",
                   type, id, type, type, id, type, id));
}

/* A __host__ __device__ function may call the host's so long as no kernel reaches it. clang allows
 * that only in an inline function, so on the device it becomes one. `start` is the first word, past
 * any extern "C", of the definition in a namespace that holds the call. */
static void leave_to_callers(const char *call)
{
    const char *start = NULL;
    int depth = 0;
    for (const char *at = without_bom(file_of(call)->text), *next; at < call; at = next) {
        next = after_non_code(at);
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
    if (depth > 0 && start && !after(start, "template"))
        replace(start, 0, "GPUSHIM__IF_REACHED ");
}

/* To nvcc a function has the qualifiers of all its declarations, and of its template. To clang they
 * tell overloads apart. `name` is the f of A<T>::f, and they go before the A. */
static void add_qualifiers(const char *name, bool host_too)
{
    while (after(before_spaces(name) - 2, "::")) {
        name = before_spaces(before_spaces(name) - 2);
        for (int depth = 0; name[-1] && (depth > 0 || name[-1] == '>'); name--)
            depth += (name[-1] == '>') - (name[-1] == '<');
        name = before_word(name);
    }
    replace(name, 0, host_too ? " __host__ __device__ " : " __device__ ");
}

/* kernel<<<{2, 2}, {8, 8}>>>() */
static void name_dimensions(const char *brace)
{
    if (memmem(brace, strcspn(brace, ";"), ">>>", 3))
        for (; *brace == '{'; brace += strcspn(brace, "}"), brace += strspn(brace, "}," SPACES))
            replace(brace, 0, "dim3");
}

/* int counts[size] = {0} */
static void fill_with_zeros(const char *size)
{
    const char *bracket = before_spaces(size) - 1, *value = size + strcspn(size, "={;");
    size_t length = strspn(value, "={}0.f \t");
    if (*bracket != '[' || !length || value[length] != ';')
        return;
    const char *end = before_spaces(bracket), *name = before_word(end);
    const char *id = copy_text(name, (size_t)(end - name));
    replace(value, length,
            format("; static_assert(__is_trivial(__remove_all_extents(__typeof__(%s))),"
                   " \"a variable-length array of this type cannot be initialized\");"
                   " __builtin_memset(%s, 0, sizeof %s)",
                   id, id, id));
}

/* Gives alignas(...) or [[...]] the GNU spelling, if one starts at `at`. Returns what follows. */
static const char *respell_attribute(const char *at)
{
    bool is_list = after(at, "[[");
    if (!is_list && (!after(at, "alignas") || in_word(at[-1]) || in_word(at[strlen("alignas")])))
        return at;
    if (!is_list) {
        replace(at, strlen("alignas"), QUIET "GPUSHIM__ALIGNAS");
        return at + strlen("alignas");
    }
    const char *end = strstr(at, "]]");
    if (!end)
        return at;
    replace(at, 2, QUIET "__attribute__((");
    for (const char *word = at + 2, *next; word < end; word = next) {
        next = after_non_code(word) > word ? after_non_code(word) : word + 1;
        if (in_word(word[-1]))
            continue;
        if (after(word, "nodiscard"))
            replace(word, strlen("nodiscard"), "warn_unused_result");
        else if (after(word, "maybe_unused"))
            replace(word, strlen("maybe_"), "");
        else if (after(word, "gnu::") || after(word, "clang::"))
            replace(word, strcspn(word, ":") + 2, "");
    }
    replace(end, 2, "))");
    return end + 2;
}

/* CUDA's qualifiers are GNU attributes. In a class or a function, clang 19 takes no standard
 * attribute after one. A file that has one such pair has many, so all are respelled at once.
 * Nothing changes unless `at`, the place of an error, is the start or a name of an attribute. */
static void respell_attributes(const char *at)
{
    const char *start = at;
    while (in_word(start[-1]) || (start[-1] && strchr(":, ", start[-1])))
        start--;
    start = after(start - 2, "[[") && !after(at, "alignas") ? start - 2 : at;
    if (respell_attribute(start) == start)
        return;

    const char *text = file_of(at)->text;
    EACH_ITEM (word, split("__host__ __device__ __shared__", " "))
        for (at = strstr(text, word); at; at = strstr(at + 1, word))
            respell_attribute(at + strlen(word) + strspn(at + strlen(word), SPACES));
}

/* nvcc takes "%laneid" for a register, where clang wants "%%laneid". `at` is in an asm's text,
 * whose literals end at the first colon. */
static void double_percent_signs(const char *at)
{
    while (*at && !after(at, "asm"))
        at--;
    for (const char *next; *at && !strchr(":;", *at); at = next) {
        next = after_non_code(at) > at && *at != '#' ? after_non_code(at) : at + 1;
        for (const char *sign = at; *at == '"' && sign < next; sign++) {
            if (*sign == '%' && (isalpha((unsigned char)sign[1]) || sign[1] == '_')) {
                replace(sign, 1, "%%");
                replace(next, 0, QUIET);
            }
            sign += *sign == '%';
        }
    }
}

/* asm("..." :: "r"(value) "l"(address)) */
static void separate_operands(const char *at)
{
    const char *end = at + 1 + strspn(at + 1, "=+hrlqfdn");
    if (*at == '"' && before_spaces(at)[-1] == ')' && *end == '"' &&
        end[1 + strspn(end + 1, SPACES)] == '(')
        replace(at, 0, QUIET ", ");
}

/* clang lacks the constraint "C", for a string to paste into the text. It passes "X" on to the
 * device compiler, which does that. `at` is the operand, or else in a macro that has it. */
static void respell_text_constraint(const char *at)
{
    while (*at && !after(at, "asm"))
        at--;
    for (const char *next; *at && *at != ';'; at = next) {
        next = after_non_code(at) > at && *at != '#' ? after_non_code(at) : at + 1;
        if (after(at, "\"C\""))
            replace(at, strlen("\"C\""), "\"X\"" QUIET);
    }
}

/* clang 19 refuses a kernel's name in device code, so it is wrapped as <gpushim_cuda/from_device.h>
 * explains. Either place may be that of the launch, since a macro may hold it or only the name. */
static void hide_kernel_use(const char *at, const char *spelled)
{
    struct extent use = find_kernel_use(at);
    if (!use.is_launch && spelled)
        use = find_kernel_use(spelled);
    replace(use.start, 0,
            format(QUIET "%sgpushim__from_device([&]() __attribute__((__nodebug__)) { return ",
                   use.is_launch ? "" : "(*"));
    replace(use.end, 0, format("; })%s" QUIET, use.is_launch ? "" : ")"));
}

/* `at` is the place of the error, and `noted` that of its first note, or NULL. */
static void fix_up(const char *error, const char *at, const char *note, const char *noted)
{
    if (strstr(error, "loop to follow '#pragma unroll'")) {
        drop_stray_pragma(at - 1);
    } else if (strstr(error, "initialization is not supported for __shared__")) {
        leave_unconstructed(at);
    } else if (matches(error, "__shared__?variable*cannot?be?'extern'")) {
        remove_word_before(at, "extern"); /* with a size, nvcc takes it for a definition */
    } else if (strstr(error, "not allowed on non-static local") && after(at, "__device__")) {
        if (strstr(copy_text(at, strcspn(at, ";")), "__shared__"))
            replace(at, strlen("__device__"), "");
    } else if (matches(error, "reference?to?__host__?function*in?__host__?__device__?function")) {
        leave_to_callers(at);
    } else if (strstr(error, "cannot overload") && strstr(error, "__host__ __device__ function")) {
        add_qualifiers(at, true);
        add_qualifiers(noted ? noted : at, true);
    } else if (matches(error, "out-of-line?definition?of*does?not?match?any*") &&
               !word_before(at, "__device__")) {
        add_qualifiers(at, false);
    } else if (noted && strstr(note, "target attributes do not match")) {
        if (word_before(noted, "__device__"))
            add_qualifiers(at, word_before(noted, "__host__"));
    } else if (strstr(error, "a type specifier is required") && after(at, "main")) {
        replace(at, 0, "int ");
    } else if (strcmp(error, "expected expression") == 0) {
        name_dimensions(at);
    } else if (strcmp(error, "expected ')'") == 0) {
        separate_operands(at);
    } else if (strstr(error, "variable-sized object may not be initialized")) {
        fill_with_zeros(at);
    }
}

/* ---- Files ----------------------------------------------------------------------------------- */

static struct fixups *latest(struct fixups *file, const char *path)
{
    while (file && strcmp(file->path, path) != 0)
        file = file->next;
    return file;
}

static const char *next_line(const char *at)
{
    return at + strcspn(at, "\n") + (*strchrnul(at, '\n') != 0);
}

/* The place in this round's text, or NULL if there is none. */
static const char *find(struct fixups *earlier, struct message place)
{
    if (!place.file || access(place.file, R_OK) != 0)
        return NULL;
    struct fixups *last = latest(earlier, place.file);
    if (latest(files, place.file) == last) {
        struct bytes read = read_file(last ? last->copy : place.file);
        char *text = (char *)allocate(MARGIN + read.size + 1, 1) + MARGIN;
        struct fixups *file = allocate(1, sizeof *file);
        *file = (struct fixups){place.file,
                                NULL,
                                text,
                                mempcpy(text, read.data, read.size),
                                allocate(read.size + 1, sizeof *file->edits),
                                files};
        files = file;
        close_up_launches(text);
    }
    const char *at = latest(files, place.file)->text;
    for (unsigned long line = 1; line < place.line && *at; line++)
        at = next_line(at);
    return place.column > 0 && place.column <= strcspn(at, "\n") ? at + place.column - 1 : NULL;
}

struct fixups *fix_up_sources(struct fixups *earlier, const char *output)
{
    files = earlier;
    while (*output) {
        struct diagnostic each = take_diagnostic(&output);
        const char *at = find(earlier, each.error);
        if (at)
            fix_up(each.error.text, at, each.first_note.text, find(earlier, each.first_note));
        const char *spelled = at ? find(earlier, each.spelling) : NULL;
        if (at && each.names_kernel)
            hide_kernel_use(at, spelled);
        else if (spelled && strstr(each.error.text, "attribute"))
            respell_attributes(spelled);
        else if (spelled && matches(each.error.text, "invalid*in?inline?as[sm]*"))
            double_percent_signs(spelled);
        else if (spelled && strstr(each.error.text, "invalid input constraint 'C'"))
            respell_text_constraint(spelled);
        else if (spelled && strcmp(each.error.text, "expected expression") == 0)
            respell_macro_pragma(spelled);
        else if (spelled && matches(each.error.text, "missing?'template'?keyword* "
                                                     "reference?to?overloaded?function*"))
            add_template_keyword(spelled);
    }
    bool changed = false;
    for (struct fixups *file = files; file != earlier; file = file->next) {
        const char *path = temporary("fixed-up");
        FILE *copy = create_file(path);
        for (const char *at = file->text; at <= file->end; at++) {
            const struct edit *edit = &file->edits[at - file->text];
            fputs(edit->inserted ? edit->inserted : "", copy);
            fwrite(at, 1, at < file->end && !edit->removed, copy);
        }
        close_file(copy, path);
        changed |= strcmp(read_file(file->copy = path).data, file->text) != 0;
    }
    return changed ? files : earlier;
}

static const char *trimmed_line(const char *at)
{
    at += strspn(at, " \t");
    return copy_text(at, strcspn(at, "\r\n"));
}

void note_fixups(struct fixups *all)
{
    for (struct fixups *file = all; file; file = file->next) {
        const char *old = read_file(file->path).data, *new = read_file(file->copy).data;
        for (size_t line = 1; *old && latest(all, file->path) == file; line++) {
            if (strcmp(trimmed_line(old), trimmed_line(new)) != 0 &&
                !strstr(trimmed_line(new), QUIET))
                fprintf(stderr,
                        "%s:%zu: note: fix-up for clang, which is stricter than nvcc: '%s' is read "
                        "as '%s'\n",
                        file->path, line, trimmed_line(old), trimmed_line(new));
            old = next_line(old);
            new = next_line(new);
        }
    }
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
void add_fixups(struct list *command, struct fixups *all)
{
    for (struct fixups *file = all; file; file = file->next) {
        if (latest(all, file->path) != file)
            continue;
        if (strchr(file->path, ';'))
            ADD(command, "-ivfsoverlay", write_overlay(file->path, file->copy));
        else
            ADD(command, "-Xclang", "-remap-file", "-Xclang",
                format("%s;%s", file->path, file->copy));
    }
}
