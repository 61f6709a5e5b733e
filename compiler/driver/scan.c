/* Which kernels does a source define? Under GPUSHIM__CC each GPUSHIM_KERNEL refers to
 * gpushim__code__NAME, so the preprocessor's output tells, whatever macros and #ifs led there.
 * Under GPUSHIM__SCAN, GPUSHIM_FN leaves a mark, which tells which functions are kernel code. */
#include "unit.h"

#include "temporary.h"
#include "threads.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct place {
    char file[4096]; /* what follows a line marker's opening quote */
    unsigned long line;
    bool is_standard;    /* the file is one of the languages' headers, or ours */
    long depth;          /* in braces */
    bool in_kernel_code; /* until the end of this declaration at file scope */
};

static bool in_identifier(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '\\' || (c & 0x80);
}

/* Undoes a line marker's escapes. */
static const char *file_name(const char *quoted)
{
    char *name = allocate(strcspn(quoted, "\n") + 1, 1), *out = name;
    while (*quoted && *quoted != '"' && *quoted != '\n') {
        bool escaped = *quoted == '\\';
        quoted += escaped;
        if (escaped && strspn(quoted, "01234567") >= 3) {
            *out++ = (char)strtoul(copy_text(quoted, 3), NULL, 8);
            quoted += 3;
        } else if (*quoted) {
            *out++ = *quoted++;
        }
    }
    return name;
}

struct kernel *find_kernel(const struct unit *unit, const char *id)
{
    EACH_KERNEL (kernel, unit)
        if (strcmp(kernel->id, id) == 0)
            return kernel;
    return NULL;
}

static const char *text_of_place(const struct place *place)
{
    return format("%s:%lu", file_name(place->file), place->line);
}

static void add_kernel(struct unit *unit, const char *name, const struct place *place)
{
    if (find_kernel(unit, name))
        return;
    *APPEND(unit->kernels, unit->kernel_count) = (struct kernel){
        .name = name,
        .id = name,
        .place = text_of_place(place),
    };
}

static void scan_word(struct unit *unit, const char *word, const char *end, struct place *place)
{
    const char *name = after(word, "gpushim__code__");
    if (name && name < end)
        add_kernel(unit, copy_text(name, (size_t)(end - name)), place);

    if (unit->is_ordered_by_calls && !place->is_standard && !place->in_kernel_code) {
        char text[64]; /* which holds any word that matters */
        snprintf(text, sizeof text, "%.*s", (int)(end - word), word);
        unit->is_ordered_by_calls = !hides_order(text, is_cxx_source(unit->source));
    }

    unit->uses_library |= place->depth > 0 && after(word, "gpushim_") &&
                          !after(place->file, unit->tools->include_dir);
    if (place->depth > 0 &&
        (after(word, "asm") == end || after(word, "__asm") == end || after(word, "__asm__") == end))
        add(&unit->host_assembly, text_of_place(place));
    if (place->depth == 0 && (after(word, "gpushim__fn") == end || after(word, "gpushim_kernel_")))
        place->in_kernel_code = true;
    if (place->in_kernel_code &&
        (after(word, "restrict") == end || after(word, "__restrict") == end ||
         after(word, "__restrict__") == end))
        add_pitfall(
            unit, text_of_place(place),
            "'restrict' lets a C compiler reuse a load across a barrier; use GPUSHIM_RESTRICT");
}

static void scan_code(struct unit *unit, const char *at, struct place *place)
{
    while (*at) {
        if (*at == '"' || *at == '\'') {
            char quote = *at++;
            while (*at && *at != quote)
                at += *at == '\\' && at[1] ? 2 : 1;
            at += *at == quote;
        } else if (in_identifier(*at)) {
            const char *word = at;
            bool number = isdigit((unsigned char)*at); /* in which C23 allows a ' */
            while (in_identifier(*at) || (number && *at == '\''))
                at++;
            scan_word(unit, word, at, place);
        } else {
            place->depth += (*at == '{') - (*at == '}');
            if (place->depth == 0 && (*at == '}' || *at == ';'))
                place->in_kernel_code = false;
            at++;
        }
    }
}

static void scan_definition(struct unit *unit, const char *macro)
{
    unit->host.clang |= after(macro, "__clang__ ") != NULL;
    unit->host.x86_64 |= after(macro, "__x86_64__ ") != NULL;
    unit->host.avx2 |= after(macro, "__AVX2__ ") != NULL;
    unit->host.unsigned_char |= after(macro, "__CHAR_UNSIGNED__ ") != NULL;
}

static void scan_line(struct unit *unit, const char *line, struct place *place)
{
    if (after(line, "# ") && isdigit((unsigned char)line[2])) {
        char *rest;
        place->line = strtoul(line + 2, &rest, 10);
        if (after(rest, " \""))
            snprintf(place->file, sizeof place->file, "%s", rest + 2);
        place->is_standard = is_standard_header(unit->tools, place->file);
        return;
    }
    unit->is_ordered_by_calls &= !directive_hides_order(line);
    if (after(line, "#define "))
        scan_definition(unit, after(line, "#define "));
    else if (*line != '#')
        scan_code(unit, line, place);
    place->line++;
}

static struct job preprocess(struct unit *unit, struct list arguments)
{
    const char *preprocessed = temporary("source.i");
    ADD(&arguments, "-DGPUSHIM__SCAN", "-E", "-dD", "-w", "-o", preprocessed);
    struct job job = run_job(cc_command(unit->tools, arguments), unit->source->copy);
    if (has_crashed(&job)) { /* cc might then build the source, but with the thread engine alone */
        fputs(job.output, stderr);
        die("%s", job.failure);
    }
    if (job.failure)
        return job;

    /* Line by line, as one command may name thousands of sources. */
    FILE *file = open_file(preprocessed);
    struct place place = {.line = 1};
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, file) > 0)
        scan_line(unit, line, &place);
    free(line);
    fclose(file);
    remove(preprocessed);
    return job;
}

void scan(struct unit *unit)
{
    unit->is_ordered_by_calls = true;
    if (preprocess(unit, host_arguments(unit, 0)).failure)
        unit->is_ordered_by_calls = false;
}

void scan_host(struct unit *unit)
{
    struct list arguments = {0};
    add_arguments(&arguments, unit->options, ROLE_OTHER | ROLE_MACHINE | ROLE_TOOLCHAIN);
    ADD(&arguments, "-x", "c", "/dev/null");
    struct job job = preprocess(unit, arguments);
    if (job.failure) {
        fputs(job.output, stderr);
        exit(EXIT_FAILURE);
    }
}
