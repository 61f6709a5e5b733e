/* References come from relocations, and from the machine code itself: the assembler resolves a
 * reference to a static function from its own section, so recursion leaves no relocation. */
#include "object.h"

#include <elf.h>
#include <string.h>

enum {
    X86_CALL = 0xE8,
    X86_JUMP = 0xE9,
    X86_LEA = 0x8D,
    X86_TWO_BYTE_OPCODE = 0x0F,
    X86_JUMP_IF = 0x80, /* after that, with the condition in the low four bits */
    A64_CALL = 0x25     /* the top six bits of BL */
};

struct reader {
    const char *path;
    struct bytes file;
    bool x86;
    const Elf64_Shdr *sections;
    const Elf64_Sym *symbols;
    size_t symbol_count;
    const Elf64_Word *far_sections; /* of symbols, when there are too many for st_shndx */
    struct object object;
};

static const void *part(const struct reader *reader, uint64_t offset, uint64_t size)
{
    if (offset > reader->file.size || size > reader->file.size - offset)
        die("'%s' is a truncated object", reader->path);
    return reader->file.data + offset;
}

static const Elf64_Shdr *section_at(const struct reader *reader, size_t index)
{
    if (index >= reader->object.section_count)
        die("'%s' refers to section %zu, which it does not have", reader->path, index);
    return &reader->sections[index];
}

static const void *contents(const struct reader *reader, const Elf64_Shdr *section)
{
    return part(reader, section->sh_offset, section->sh_size);
}

/* SHN_UNDEF for a symbol that is in none. */
static size_t section_of(const struct reader *reader, size_t symbol)
{
    size_t index = symbol < reader->symbol_count ? reader->symbols[symbol].st_shndx : SHN_UNDEF;
    if (index == SHN_XINDEX && reader->far_sections)
        return reader->far_sections[symbol];
    return index < SHN_LORESERVE ? index : SHN_UNDEF;
}

static void add_reference(struct object *object, struct reference reference)
{
    object->references = grow(object->references, object->reference_count, sizeof reference);
    object->references[object->reference_count++] = reference;
}

static void read_functions(struct reader *reader, const Elf64_Shdr *table)
{
    struct object *object = &reader->object;
    reader->symbols = contents(reader, table);
    reader->symbol_count = table->sh_size / sizeof(Elf64_Sym);
    uint64_t names = section_at(reader, table->sh_link)->sh_offset;

    for (size_t i = 0; i < reader->symbol_count; i++) {
        const Elf64_Sym *symbol = &reader->symbols[i];
        size_t section = section_of(reader, i);
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
            !(section_at(reader, section)->sh_flags & SHF_EXECINSTR))
            continue;
        object->functions =
            grow(object->functions, object->function_count, sizeof *object->functions);
        object->functions[object->function_count++] =
            (struct function){part(reader, names + symbol->st_name, 1), section, symbol->st_value};
    }
}

/* One relocation type serves calls, jumps and addresses, so the opcode has to tell. Before the
 * operand of an address comes a ModRM byte, which is never one of these opcodes. */
static enum reference_kind x86_kind(const unsigned char *code, const Elf64_Rela *relocation)
{
    uint64_t type = ELF64_R_TYPE(relocation->r_info), at = relocation->r_offset;
    if ((type != R_X86_64_PC32 && type != R_X86_64_PLT32) || at < 1)
        return REFERENCE_ADDRESS;
    if (code[at - 1] == X86_CALL)
        return REFERENCE_CALL;
    if (code[at - 1] == X86_JUMP ||
        (at >= 2 && code[at - 2] == X86_TWO_BYTE_OPCODE && (code[at - 1] & 0xF0) == X86_JUMP_IF))
        return REFERENCE_JUMP;
    return REFERENCE_ADDRESS;
}

static enum reference_kind a64_kind(const Elf64_Rela *relocation)
{
    switch (ELF64_R_TYPE(relocation->r_info)) {
    case R_AARCH64_CALL26:
        return REFERENCE_CALL;
    case R_AARCH64_JUMP26:
    case R_AARCH64_CONDBR19:
    case R_AARCH64_TSTBR14:
        return REFERENCE_JUMP;
    default:
        return REFERENCE_ADDRESS;
    }
}

static void read_relocations(struct reader *reader, const Elf64_Shdr *table)
{
    const Elf64_Shdr *from = section_at(reader, table->sh_info);
    if (!(from->sh_flags & SHF_ALLOC))
        return;
    bool in_code = from->sh_flags & SHF_EXECINSTR;

    const Elf64_Rela *relocations = contents(reader, table);
    for (size_t i = 0; i < table->sh_size / sizeof *relocations; i++) {
        const Elf64_Rela *relocation = &relocations[i];
        size_t symbol = ELF64_R_SYM(relocation->r_info), to = section_of(reader, symbol);
        if (!(section_at(reader, to)->sh_flags & SHF_ALLOC) ||
            relocation->r_offset >= from->sh_size)
            continue;

        struct reference reference = {REFERENCE_ADDRESS, table->sh_info, to, false};
        if (in_code)
            reference.kind =
                reader->x86 ? x86_kind(contents(reader, from), relocation) : a64_kind(relocation);
        /* x86 counts from the end of the instruction, so its addends fall short. */
        reference.to_start = (int64_t)reader->symbols[symbol].st_value + relocation->r_addend <= 0;
        add_reference(&reader->object, reference);
    }
}

/* Looks for instructions that call the section's start, or take its address. x86 code is not
 * decoded, so other bytes might look like one, which only makes a stack larger than it need be. */
static void read_code(struct reader *reader, size_t index)
{
    const Elf64_Shdr *section = &reader->sections[index];
    const unsigned char *code = contents(reader, section);
    struct reference call = {REFERENCE_CALL, index, index, true};
    struct reference address = {REFERENCE_ADDRESS, index, index, true};

    for (uint64_t at = reader->x86 ? 1 : 4; at + 4 <= section->sh_size; at += reader->x86 ? 1 : 4) {
        uint32_t word;
        memcpy(&word, code + at, sizeof word);
        if (!reader->x86) {
            if (word >> 26 == A64_CALL && (word + at / 4) % (1U << 26) == 0)
                add_reference(&reader->object, call);
        } else if ((uint32_t)(word + at + 4) == 0) {
            if (code[at - 1] == X86_CALL)
                add_reference(&reader->object, call);
            else if (at >= 2 && code[at - 2] == X86_LEA)
                add_reference(&reader->object, address);
        }
    }
}

struct object read_object(const char *path)
{
    struct reader reader = {.path = path, .file = read_file(path)};
    const Elf64_Ehdr *header = part(&reader, 0, sizeof *header);
    reader.x86 = header->e_machine == EM_X86_64;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        (!reader.x86 && header->e_machine != EM_AARCH64))
        return reader.object;

    const Elf64_Shdr *first = part(&reader, header->e_shoff, sizeof *first);
    size_t count = header->e_shnum ? header->e_shnum : (uint32_t)first->sh_size;
    reader.sections = part(&reader, header->e_shoff, count * sizeof *first);
    reader.object.section_count = count;

    for (size_t i = 0; i < count; i++)
        if (reader.sections[i].sh_type == SHT_SYMTAB_SHNDX)
            reader.far_sections = contents(&reader, &reader.sections[i]);
    for (size_t i = 0; i < count; i++)
        if (reader.sections[i].sh_type == SHT_SYMTAB)
            read_functions(&reader, &reader.sections[i]);
    for (size_t i = 0; i < count && reader.symbols; i++) {
        if (reader.sections[i].sh_type == SHT_RELA)
            read_relocations(&reader, &reader.sections[i]);
        else if (reader.sections[i].sh_flags & SHF_EXECINSTR)
            read_code(&reader, i);
    }
    return reader.object;
}
