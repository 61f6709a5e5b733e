/* The device link. As with nvcc, it takes every object with relocatable device code, in archives
 * too: it cannot know which members the host's link will want. Shared libraries have had their own.
 *
 * Files that use each other's symbols form a group, which is compiled as one module. Others stay
 * apart, and keep their own options and limits. */
#include "relocatable.h"

#include "temporary.h"
#include "unit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An input that is itself the output of a device link. */
struct earlier_link {
    struct list tags;
    struct argument *argument; /* if it is an object on the command line, and nothing more */
    bool is_replaced;
};

struct file {
    const struct relocatable *code;
    const char *object;
    struct earlier_link *linked_by; /* or NULL */
    struct file *leader;            /* of its group, at the end of a chain of these */
};

struct use {
    struct symbol symbol;
    struct file *file;
};

struct link {
    struct file *files;
    size_t file_count;
    struct earlier_link *earlier;
    size_t earlier_count;
    struct use *uses; /* by symbol, and each symbol's by relation */
    size_t use_count;
};

/* ---- Inputs ---------------------------------------------------------------------------------- */

static struct file *file_with(const struct link *link, const char *tag)
{
    EACH_OF (struct file, file, link->files, link->file_count)
        if (strcmp(file->code->tag, tag) == 0)
            return file;
    return NULL;
}

/* A library may be named several times. */
static void read_input(struct link *link, const char *path, struct argument *argument)
{
    struct section *sections = NULL;
    size_t count = 0;
    find_sections(path, CARRIED_SECTION, &sections, &count);
    EACH_OF (struct section, section, sections, count) {
        struct carried carried = read_carried(section->contents, section->object);
        const char *object = after(path, temporary_folder()) ? NULL : section->object;
        EACH_OF (struct relocatable, code, carried.files, carried.file_count)
            if (!file_with(link, code->tag))
                *APPEND(link->files, link->file_count) =
                    (struct file){.code = code, .object = object ? object : code->source};
        if (carried.linked.count)
            *APPEND(link->earlier, link->earlier_count) = (struct earlier_link){
                carried.linked, section->in_archive || carried.files ? NULL : argument, false};
    }
}

static void read_library(struct link *link, const char *name, struct list folders)
{
    EACH_ITEM (folder, folders) {
        const char *path =
            name[0] == ':' ? format("%s/%s", folder, name + 1) : format("%s/lib%s.a", folder, name);
        if (access(path, F_OK) == 0) {
            read_input(link, path, NULL);
            return;
        }
    }
}

static struct link read_inputs(const struct options *options)
{
    struct list folders = library_folders(options);
    add_list(&folders, folders_in("LIBRARY_PATH"));

    struct link link = {0};
    EACH_ARGUMENT (argument, options) {
        if (argument->role == ROLE_INPUT && !is_compiled(argument))
            read_input(&link, argument->name, argument);
        if (argument->role != ROLE_LINKER_INPUT)
            continue;
        EACH_ITEM (word, words_for_linker(argument)) {
            if (after(word, "-l"))
                read_library(&link, after(word, "-l"), folders);
            else if (matches(word, "[!-]*.[ao]"))
                read_input(&link, word, NULL);
        }
    }
    return link;
}

/* ---- Symbols --------------------------------------------------------------------------------- */

static int compare_uses(const void *first, const void *second)
{
    const struct use *a = first, *b = second;
    int order = strcmp(a->symbol.spelling, b->symbol.spelling);
    order = order ? order : (int)a->symbol.relation - (int)b->symbol.relation;
    return order ? order : (a->file > b->file) - (a->file < b->file);
}

static void sort_symbols(struct link *link)
{
    EACH_OF (struct file, file, link->files, link->file_count)
        EACH_ITEM (line, file->code->symbols)
            *APPEND(link->uses, link->use_count) = (struct use){parse_symbol(line), file};
    if (link->uses)
        qsort(link->uses, link->use_count, sizeof *link->uses, compare_uses);
}

static bool takes_part(const struct file *file)
{
    return !file->linked_by || file->linked_by->is_replaced;
}

/* The use of the same symbol whose definition counts, among the files that take part or among the
 * others; or NULL. `first` is the symbol's first. */
static const struct use *definition(const struct link *link, const struct use *first,
                                    bool taking_part)
{
    for (const struct use *use = first;
         use < link->uses + link->use_count && use->symbol.relation <= OFFERS &&
         strcmp(use->symbol.spelling, first->symbol.spelling) == 0;
         use++)
        if (takes_part(use->file) == taking_part)
            return use;
    return NULL;
}

static bool starts_symbol(const struct link *link, const struct use *use)
{
    return use == link->uses || strcmp(use[-1].symbol.spelling, use->symbol.spelling) != 0;
}

/* An earlier link stands unless another file needs one of its symbols. Then all of it is done
 * again, since a variable can be in only one module. Returns whether it has found such a link. */
static bool replace_needed_links(struct link *link)
{
    bool any = false;
    const struct use *first = link->uses;
    EACH_OF (struct use, use, link->uses, link->use_count) {
        first = starts_symbol(link, use) ? use : first;
        if (use->symbol.relation != NEEDS || !takes_part(use->file) ||
            definition(link, first, true))
            continue;
        const struct use *linked = definition(link, first, false);
        if (linked)
            any = linked->file->linked_by->is_replaced = true;
    }
    return any;
}

static struct file *leader_of(struct file *file)
{
    struct file *leader = file;
    while (leader->leader)
        leader = leader->leader;
    if (leader != file)
        file->leader = leader;
    return leader;
}

/* The earliest file leads. */
static void join(struct file *a, struct file *b)
{
    a = leader_of(a);
    b = leader_of(b);
    if (a != b)
        (a < b ? b : a)->leader = a < b ? a : b;
}

/* What is missing is reported later, and only if a kernel reaches it. Returns false once it has
 * printed errors. */
static bool form_groups(struct link *link)
{
    bool is_sound = true;
    const struct use *chosen = NULL;
    EACH_OF (struct use, use, link->uses, link->use_count) {
        if (starts_symbol(link, use))
            chosen = definition(link, use, true);
        if (!chosen || use == chosen || !takes_part(use->file) || use->symbol.relation == OFFERS)
            continue;
        join(use->file, chosen->file);
        if (use->symbol.relation == DEFINES) {
            fprintf(stderr,
                    "gpushim-cc: error: '%s' is defined in the device code of both '%s' and '%s'\n",
                    use->symbol.name, chosen->file->object, use->file->object);
            is_sound = false;
        }
    }
    return is_sound;
}

/* ---- The object ------------------------------------------------------------------------------ */

/* A group has no code unless host code can name some of it. */
static bool add_group(struct list *objects, const struct link *link, struct file *leader,
                      const struct toolchain *tools, bool reports)
{
    const struct relocatable **files = NULL;
    size_t count = 0;
    bool has_handles = false;
    EACH_OF (struct file, file, link->files, link->file_count) {
        if (leader_of(file) == leader) {
            *APPEND(files, count) = file->code;
            has_handles |= file->code->has_handles;
        }
    }
    if (!has_handles)
        return true;

    const char *object;
    if (count == 1 && leader->code->code.size && !reports)
        write_file(object = temporary("code.o"), leader->code->code);
    else
        object = build_group(tools, files, count, reports);
    if (object)
        add(objects, object);
    return object;
}

/* Returns NULL once it has printed errors. */
static const char *build_object(struct link *link, const struct toolchain *tools,
                                const struct options *options)
{
    if (!form_groups(link))
        return NULL;
    struct list objects = {0}, tags = {0};
    bool is_built = true;
    EACH_OF (struct file, file, link->files, link->file_count) {
        if (!takes_part(file))
            continue;
        add(&tags, file->code->tag);
        if (!file->leader)
            is_built &= add_group(&objects, link, file, tools, last_option(options, "--report"));
    }
    if (!is_built)
        return NULL;

    const char *path = temporary("gpushim-glue.c");
    FILE *glue = create_file(path);
    write_device_link(glue, tags);
    close_file(glue, path);
    return merge_objects(tools, options, "a_dlink", path, objects);
}

/* Earlier links do not count here: the output may be meant to take the place of one. */
int link_device_code(const struct toolchain *tools, const struct options *options)
{
    EACH_ARGUMENT (input, options)
        if (input->role == ROLE_INPUT && access(input->name, R_OK) != 0)
            die("cannot read '%s': %s", input->name, strerror(errno));
    struct link link = read_inputs(options);
    sort_symbols(&link);
    const char *object = build_object(&link, tools, options);
    if (object)
        publish(object, options->output ? options->output : "a_dlink.o");
    return object ? EXIT_SUCCESS : EXIT_FAILURE;
}

bool link_device_code_implicitly(const struct toolchain *tools, const struct options *options,
                                 struct list *objects)
{
    struct link link = read_inputs(options);
    EACH_OF (struct earlier_link, earlier, link.earlier, link.earlier_count)
        EACH_ITEM (tag, earlier->tags)
            if (file_with(&link, tag))
                file_with(&link, tag)->linked_by = earlier;
    bool is_needed = false;
    EACH_OF (struct file, file, link.files, link.file_count)
        is_needed |= takes_part(file) && file->code->has_handles;
    if (!is_needed)
        return true;

    sort_symbols(&link);
    while (replace_needed_links(&link))
        ;
    const char *object = build_object(&link, tools, options);
    if (!object)
        return false;
    add(objects, object);
    EACH_OF (struct earlier_link, earlier, link.earlier, link.earlier_count)
        if (earlier->is_replaced && earlier->argument)
            earlier->argument->role = ROLE_OURS;
    return true;
}
