/* Finds a section in 64-bit ELF objects, and in GNU ar's archives of them. Files are mapped, so a
 * large library costs only its headers. */
#include "relocatable.h"

#include <ar.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#define THIN_ARMAG "!<thin>\n"

/* Nothing, if that is not all within `whole`. */
static struct bytes part(struct bytes whole, uint64_t offset, uint64_t size)
{
    if (!whole.data || offset > whole.size || size > whole.size - offset)
        return (struct bytes){0};
    return (struct bytes){whole.data + offset, size};
}

static bool has_at(struct bytes whole, uint64_t offset, const char *bytes, size_t size)
{
    return part(whole, offset, size).data && memcmp(whole.data + offset, bytes, size) == 0;
}

/* A member of an archive is not aligned. */
static bool copy_out(void *to, struct bytes whole, uint64_t offset, size_t size)
{
    return part(whole, offset, size).data && memcpy(to, whole.data + offset, size);
}

static struct bytes section_of(struct bytes object, const char *name)
{
    Elf64_Ehdr header;
    Elf64_Shdr first, names, each;
    if (!has_at(object, 0, ELFMAG, SELFMAG) || !copy_out(&header, object, 0, sizeof header) ||
        header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_type != ET_REL ||
        !copy_out(&first, object, header.e_shoff, sizeof first))
        return (struct bytes){0};

    /* Numbers that are too large for the header are in the first section's. */
    uint64_t count = header.e_shnum ? header.e_shnum : first.sh_size;
    uint64_t names_at = header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx;
    if (!copy_out(&names, object, header.e_shoff + names_at * sizeof names, sizeof names))
        return (struct bytes){0};
    for (uint64_t i = 0;
         i < count && copy_out(&each, object, header.e_shoff + i * sizeof each, sizeof each); i++)
        if (has_at(part(object, names.sh_offset, names.sh_size), each.sh_name, name,
                   strlen(name) + 1))
            return part(object, each.sh_offset, each.sh_size);
    return (struct bytes){0};
}

/* It is "NAME/", or "/OFFSET" in the table of long names, where each ends in "/\n". */
static const char *member_name(const struct ar_hdr *header, struct bytes long_names)
{
    const char *name = copy_text(header->ar_name, sizeof header->ar_name);
    if (name[0] != '/')
        return copy_text(name, strcspn(name, "/"));
    uint64_t offset = strtoull(name + 1, NULL, 10);
    struct bytes rest = part(long_names, offset, long_names.size - offset);
    const char *end = rest.data ? memmem(rest.data, rest.size, "/\n", 2) : NULL;
    return end ? copy_text(rest.data, (size_t)(end - rest.data)) : "";
}

/* A thin archive has only its members' paths, from its own folder. */
static void search_archive(const char *path, struct bytes archive, const char *name,
                           struct section **found, size_t *count)
{
    bool is_thin = has_at(archive, 0, THIN_ARMAG, SARMAG);
    struct bytes long_names = {0};
    struct ar_hdr header;
    for (uint64_t at = SARMAG; copy_out(&header, archive, at, sizeof header); at += at % 2) {
        uint64_t size = strtoull(copy_text(header.ar_size, sizeof header.ar_size), NULL, 10);
        bool is_table = matches(copy_text(header.ar_name, 2), "/[!0-9]");
        struct bytes member = part(archive, at += sizeof header, is_thin && !is_table ? 0 : size);
        if (!member.data)
            return;
        at += member.size;
        if (is_table) {
            long_names = header.ar_name[1] == '/' ? member : long_names;
            continue;
        }

        const char *file = member_name(&header, long_names);
        int folder = file[0] == '/' ? 0 : (int)(base_name(path) - path);
        struct bytes contents =
            section_of(is_thin ? map_file(format("%.*s%s", folder, path, file)) : member, name);
        if (contents.data)
            *APPEND(*found, *count) =
                (struct section){format("%s(%s)", path, file), true, contents};
    }
}

void find_sections(const char *path, const char *name, struct section **found, size_t *count)
{
    struct bytes file = map_file(path), contents = section_of(file, name);
    if (contents.data)
        *APPEND(*found, *count) = (struct section){path, false, contents};
    else if (has_at(file, 0, ARMAG, SARMAG) || has_at(file, 0, THIN_ARMAG, SARMAG))
        search_archive(path, file, name, found, count);
}
