/* Where in the user's source an instruction comes from. */
#include "ir.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>
#include <unistd.h>

bool is_our_header(const char *file)
{
    return strstr(file, "gpushim/detail/") || strstr(file, "gpushim/kernel.h") ||
           strstr(file, "/gpushim/cuda/") || strstr(file, "__clang_cuda_");
}

/* clang moves the part of a path that it shares with the working folder out of the file's name. */
const char *path_of(LLVMMetadataRef file)
{
    static const char *working_folder;
    if (!working_folder)
        working_folder = get_current_dir_name();
    unsigned name_length = 0, folder_length = 0;
    const char *name = LLVMDIFileGetFilename(file, &name_length),
               *folder = LLVMDIFileGetDirectory(file, &folder_length);
    bool is_above = working_folder && folder_length > 0 && name[0] != '/' &&
                    strncmp(folder, working_folder, folder_length) == 0 &&
                    working_folder[folder_length] == '/';
    return format("%.*s%s%.*s", is_above ? (int)folder_length : 0, folder, is_above ? "/" : "",
                  (int)name_length, name);
}

struct place place_of(LLVMValueRef instruction)
{
    struct place place = {"?", 0};
    for (LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction); location;
         location = LLVMDILocationGetInlinedAt(location)) {
        LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
        place = (struct place){file ? path_of(file) : "", LLVMDILocationGetLine(location)};
        if (!is_our_header(place.file))
            break;
    }
    return place;
}

const char *site_of(LLVMValueRef instruction)
{
    struct place place = place_of(instruction);
    return format("%s:%u", place.file, place.line);
}
