/* sites.c: the struct gpushim__site of an instruction, from its line and those of the calls that it
 * was inlined at. Frames in our own headers and the C++ library's are left out. */
#include "passes.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static const char *file_at(LLVMMetadataRef location)
{
    static struct map paths;
    LLVMMetadataRef file = location ? LLVMDIScopeGetFile(LLVMDILocationGetScope(location)) : NULL;
    if (file && !map_get(&paths, file))
        map_put(&paths, file, format("%s", path_of(file)));
    return file ? map_get(&paths, file) : "?";
}

static unsigned line_at(LLVMMetadataRef location)
{
    return location ? LLVMDILocationGetLine(location) : 0;
}

bool is_library_header(const char *file)
{
    return is_our_header(file) || strstr(file, "/include/c++/") || strstr(file, "/cuda_wrappers/");
}

/* The first frame from `location` outwards that is the user's, or NULL. */
static LLVMMetadataRef users_frame(LLVMMetadataRef location)
{
    for (; location; location = LLVMDILocationGetInlinedAt(location)) {
        if (line_at(location) && !is_library_header(file_at(location)))
            break;
    }
    return location;
}

/* What the compiler has made up has no line, and gets that of what follows it. */
static LLVMMetadataRef frame_of(LLVMValueRef instruction)
{
    LLVMMetadataRef own = LLVMInstructionGetDebugLoc(instruction);
    for (; instruction; instruction = LLVMGetNextInstruction(instruction)) {
        LLVMMetadataRef frame = users_frame(LLVMInstructionGetDebugLoc(instruction));
        if (frame)
            return frame;
    }
    return own;
}

static LLVMValueRef shared_text(LLVMModuleRef module, const void *key, const char *text)
{
    static struct map texts;
    if (!map_get(&texts, key))
        map_put(&texts, key, text_in(module, text));
    return map_get(&texts, key);
}

static LLVMValueRef function_name(LLVMModuleRef module, LLVMMetadataRef location)
{
    static const char prefix[] = "gpushim_kernel_", unknown[] = "?";
    LLVMMetadataRef scope = location ? LLVMDILocationGetScope(location) : NULL;
    const char *name = name_of_scope(scope);
    if (!name)
        return shared_text(module, unknown, unknown);
    return shared_text(module, scope, name + (starts_with(name, prefix) ? strlen(prefix) : 0));
}

static LLVMValueRef site_at(LLVMModuleRef module, LLVMMetadataRef frame, struct deed deed)
{
    static struct map callers;
    LLVMValueRef null = LLVMConstNull(POINTER);
    LLVMMetadataRef outer = frame ? users_frame(LLVMDILocationGetInlinedAt(frame)) : NULL;
    if (outer && !map_get(&callers, outer))
        map_put(&callers, outer, site_at(module, outer, (struct deed){0}));

    for (LLVMMetadataRef each = frame; each; each = LLVMDILocationGetInlinedAt(each))
        if (is_known_race(file_at(each), line_at(each)))
            deed.flags |= GPUSHIM__SITE_KNOWN_RACE;

    const char *file = file_at(frame);
    LLVMValueRef fields[] = {
        shared_text(module, file, file),
        function_name(module, frame),
        outer ? map_get(&callers, outer) : null,
        deed.waits ? text_in(module, format("%s:%u", file, line_at(frame))) : null,
        deed.variable ? deed.variable : null,
        null,
        i32(line_at(frame)),
        i32(frame ? LLVMDILocationGetColumn(frame) : 0),
        i32(deed.size < UINT32_MAX ? deed.size : UINT32_MAX),
        LLVMConstInt(LLVMInt16Type(), deed.align ? deed.align : 1, false),
        LLVMConstInt(LLVMInt8Type(), deed.flags, false),
        LLVMConstInt(LLVMInt8Type(), deed.scope, false),
    };
    _Static_assert(sizeof(struct gpushim__site) == 64, "a field is missing");
    return add_record(module, "site", LLVMConstStruct(fields, COUNT(fields), false));
}

LLVMValueRef site_for(LLVMValueRef instruction, struct deed deed)
{
    return site_at(module_of(instruction), frame_of(instruction), deed);
}

const char *text_of_site(LLVMValueRef instruction)
{
    LLVMMetadataRef frame = frame_of(instruction);
    return format("%s:%u", file_at(frame), line_at(frame));
}
