/* Finds the function and the source line of an address in an ELF file, from its symbol table and
 * its line table (DWARF 2 to 5, section 6.2 of the standard). Every read is bounded, and what is
 * compressed or not understood counts as missing. */
#include "frame.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The C++ library's, if the program has that. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status)
    __attribute__((weak));

struct bytes {
    const unsigned char *at;
    size_t left;
};

static struct bytes take(struct bytes *from, uint64_t count)
{
    struct bytes taken = {from->at, count < from->left ? count : from->left};
    from->at += taken.left;
    from->left -= taken.left;
    return taken;
}

static struct bytes after(struct bytes from, uint64_t offset)
{
    take(&from, offset);
    return from;
}

static uint64_t fixed(struct bytes *from, size_t size)
{
    uint64_t value = 0;
    struct bytes taken = take(from, size);
    memcpy(&value, taken.at, taken.left < sizeof value ? taken.left : sizeof value);
    return value;
}

static uint64_t leb128(struct bytes *from, bool is_signed)
{
    uint64_t value = 0, byte;
    unsigned shift = 0;
    do {
        byte = fixed(from, 1);
        value |= shift < 64 ? (byte & 0x7f) << shift : 0;
        shift += 7;
    } while (byte & 0x80);
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

static const char *string(struct bytes *from)
{
    size_t length = strnlen((const char *)from->at, from->left);
    struct bytes taken = take(from, length + 1);
    return taken.left > length ? (const char *)taken.at : "";
}

static const char *string_at(struct bytes table, uint64_t offset)
{
    take(&table, offset);
    return string(&table);
}

/* ---- ELF ------------------------------------------------------------------------------------- */

static struct bytes contents(struct bytes file, const Elf64_Ehdr *header, size_t index,
                             uint32_t *name)
{
    Elf64_Shdr section = {0};
    struct bytes entry = after(file, header->e_shoff + index * sizeof section);
    if (entry.left >= sizeof section)
        memcpy(&section, entry.at, sizeof section);
    *name = section.sh_name;
    take(&file, section.sh_offset);
    return take(&file, section.sh_flags & SHF_COMPRESSED ? 0 : section.sh_size);
}

static struct bytes section_named(struct bytes file, const char *wanted)
{
    Elf64_Ehdr header;
    uint32_t name;
    memcpy(&header, file.at, sizeof header);
    struct bytes names = contents(file, &header, header.e_shstrndx, &name);
    for (size_t index = 0; index < header.e_shnum; index++) {
        struct bytes section = contents(file, &header, index, &name);
        if (strcmp(string_at(names, name), wanted) == 0)
            return section;
    }
    return take(&file, 0);
}

static const char *function_at(struct bytes symbols, struct bytes names, uintptr_t address,
                               uintptr_t *start)
{
    for (Elf64_Sym symbol; symbols.left >= sizeof symbol;) {
        memcpy(&symbol, take(&symbols, sizeof symbol).at, sizeof symbol);
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC ||
            address - symbol.st_value >= symbol.st_size)
            continue;
        const char *name = string_at(names, symbol.st_name);
        char *readable = __cxa_demangle && strncmp(name, "_Z", 2) == 0
                             ? __cxa_demangle(name, NULL, NULL, NULL)
                             : NULL;
        name = gpushim__intern(readable ? readable : name);
        free(readable);
        *start = symbol.st_value;
        return name;
    }
    return NULL;
}

/* ---- DWARF ----------------------------------------------------------------------------------- */

struct unit {
    struct bytes file; /* all of it */
    uint64_t version, step, line_range, opcode_base;
    int64_t line_base;
    size_t offset_size;
    struct bytes operand_counts, names, program;
};

struct row {
    uint64_t address, file, line;
};

struct entry {
    const char *name;
    uint64_t directory;
};

static struct unit next_unit(struct bytes file, struct bytes *table)
{
    struct unit unit = {.file = file, .offset_size = 4};
    uint64_t length = fixed(table, 4);
    if (length == UINT32_MAX)
        length = fixed(table, unit.offset_size = 8);
    unit.program = take(table, length);
    unit.version = fixed(&unit.program, 2);
    take(&unit.program, unit.version >= 5 ? 2 : 0);
    unit.names = take(&unit.program, fixed(&unit.program, unit.offset_size));
    unit.step = fixed(&unit.names, 1);
    take(&unit.names, unit.version >= 4 ? 2 : 1);
    unit.line_base = (int64_t)(fixed(&unit.names, 1) ^ 0x80) - 0x80;
    unit.line_range = fixed(&unit.names, 1);
    unit.opcode_base = fixed(&unit.names, 1);
    unit.operand_counts = take(&unit.names, unit.opcode_base - 1);
    if (unit.line_range == 0 || unit.version > 5)
        unit.program.left = 0;
    return unit;
}

enum { EXTENDED, COPY, ADVANCE_PC, ADVANCE_LINE, SET_FILE };
enum { CONST_ADD_PC = 8, FIXED_ADVANCE_PC };
enum { END_SEQUENCE = 1, SET_ADDRESS };

/* Code that the linker has dropped is in sequences that start at 0, which are passed over. */
static bool find_row(const struct unit *unit, uintptr_t address, struct row *found)
{
    const struct row start = {.file = 1, .line = 1};
    struct row row = start, last = {0};
    bool placed = false;
    for (struct bytes program = unit->program; program.left > 0;) {
        uint64_t opcode = fixed(&program, 1), extended = 0;
        if (opcode >= unit->opcode_base) {
            row.address += (opcode - unit->opcode_base) / unit->line_range * unit->step;
            row.line += (opcode - unit->opcode_base) % unit->line_range + (uint64_t)unit->line_base;
            opcode = COPY;
        } else if (opcode == EXTENDED) {
            struct bytes operands = take(&program, leb128(&program, false));
            extended = fixed(&operands, 1);
            if (extended == SET_ADDRESS) {
                row.address = fixed(&operands, operands.left);
                placed = row.address != 0;
            }
        } else if (opcode == ADVANCE_PC) {
            row.address += leb128(&program, false) * unit->step;
        } else if (opcode == ADVANCE_LINE) {
            row.line += leb128(&program, true);
        } else if (opcode == SET_FILE) {
            row.file = leb128(&program, false);
        } else if (opcode == CONST_ADD_PC) {
            row.address += (UCHAR_MAX - unit->opcode_base) / unit->line_range * unit->step;
        } else if (opcode == FIXED_ADVANCE_PC) {
            row.address += fixed(&program, 2);
        } else {
            struct bytes counts = after(unit->operand_counts, opcode - 1);
            for (uint64_t operands = fixed(&counts, 1); operands > 0; operands--)
                leb128(&program, false);
        }
        if (opcode != COPY && extended != END_SEQUENCE)
            continue;

        if (placed && last.address && last.address <= address && address < row.address) {
            *found = last;
            return true;
        }
        /* Line 0 is code that the compiler has merged. The line before it is the best guess. */
        last = row.line ? row : (struct row){row.address, last.file, last.line};
        if (extended == END_SEQUENCE) {
            row = start;
            last = (struct row){0};
        }
    }
    return false;
}

/* Read one of version 5's tables of directories or files, and give one entry. */
static struct entry read_table(const struct unit *unit, struct bytes *from, uint64_t wanted)
{
    enum { PATH = 1, DIRECTORY_INDEX };
    enum { DATA2 = 5, STRING = 8, DATA1 = 11, STRP = 14, UDATA = 15, DATA16 = 30, LINE_STRP = 31 };
    uint64_t fields = fixed(from, 1);
    struct bytes formats = *from;
    for (uint64_t i = 0; i < 2 * fields; i++)
        leb128(from, false);

    struct entry found = {.name = ""};
    for (uint64_t count = leb128(from, false), i = 0; i < count && fields && from->left; i++) {
        struct bytes format = formats;
        for (uint64_t field = 0; field < fields; field++) {
            uint64_t content = leb128(&format, false), form = leb128(&format, false), number = 0;
            const char *text = "";
            if (form == STRING)
                text = string(from);
            else if (form == STRP || form == LINE_STRP)
                text = string_at(
                    section_named(unit->file, form == STRP ? ".debug_str" : ".debug_line_str"),
                    fixed(from, unit->offset_size));
            else if (form == UDATA)
                number = leb128(from, false);
            else if (form == DATA1 || form == DATA2 || form == DATA16)
                number = fixed(from, form == DATA1 ? 1 : form == DATA2 ? 2 : 16);
            else
                from->left = 0;
            if (i == wanted && content == PATH)
                found.name = text;
            if (i == wanted && content == DIRECTORY_INDEX)
                found.directory = number;
        }
    }
    return found;
}

/* The same for earlier versions, whose tables count from 1 and end with an empty name. */
static struct entry read_old_table(struct bytes *from, uint64_t wanted, bool of_files)
{
    struct entry found = {.name = ""}, each;
    for (uint64_t i = 1; *(each.name = string(from)); i++) {
        each.directory = of_files ? leb128(from, false) : 0;
        for (int unused = 0; of_files && unused < 2; unused++)
            leb128(from, false);
        if (i == wanted)
            found = each;
    }
    return found;
}

static struct entry read_entry(const struct unit *unit, struct bytes *from, uint64_t wanted,
                               bool of_files)
{
    return unit->version >= 5 ? read_table(unit, from, wanted)
                              : read_old_table(from, wanted, of_files);
}

/* Directory 0 is the compiler's own, which is left out so that a name reads as it was given. */
static const char *file_name(const struct unit *unit, uint64_t number)
{
    struct bytes names = unit->names, directories = names;
    read_entry(unit, &names, 0, false);
    struct entry file = read_entry(unit, &names, number, true);
    const char *directory = file.directory == 0 || *file.name == '/'
                                ? ""
                                : read_entry(unit, &directories, file.directory, false).name;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s%s", directory, *directory ? "/" : "", file.name);
    return *file.name ? gpushim__intern(path) : NULL;
}

bool gpushim__is_system_header(const char *file)
{
    return file && (strstr(file, "/include/c++/") || strstr(file, "/usr/include/"));
}

/* A line table does not say where a library's code was inlined. The best guess is the last line of
 * the user's before it, in the function that begins at `start`. */
static struct row users_row(const struct unit *unit, struct row found, uintptr_t start)
{
    enum { MOST_STEPS = 256 };
    struct row row = found;
    for (int step = 0; gpushim__is_system_header(file_name(unit, row.file)); step++)
        if (step == MOST_STEPS || row.address <= start || !find_row(unit, row.address - 1, &row))
            return found;
    return row;
}

static void look_in(struct bytes file, uintptr_t address, struct gpushim__line *line)
{
    bool stripped = section_named(file, ".symtab").left == 0;
    uintptr_t start = address;
    line->function =
        function_at(section_named(file, stripped ? ".dynsym" : ".symtab"),
                    section_named(file, stripped ? ".dynstr" : ".strtab"), address, &start);

    for (struct bytes table = section_named(file, ".debug_line"); table.left > 0;) {
        struct unit unit = next_unit(file, &table);
        struct row row;
        if (find_row(&unit, address, &row)) {
            row = users_row(&unit, row, start);
            line->file = file_name(&unit, row.file);
            line->line = line->file ? (unsigned)row.line : 0;
            return;
        }
    }
}

void gpushim__look_up(const char *path, uintptr_t address, struct gpushim__line *line)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    struct stat about;
    size_t size = fstat(descriptor, &about) == 0 ? (size_t)about.st_size : 0;
    void *map = size >= sizeof(Elf64_Ehdr) ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                                           : MAP_FAILED;
    close(descriptor);
    if (map != MAP_FAILED) {
        look_in((struct bytes){map, size}, address, line);
        munmap(map, size);
    }
}
