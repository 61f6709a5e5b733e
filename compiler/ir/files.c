#include "files.h"

#include <errno.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/IRReader.h>
#include <string.h>

LLVMModuleRef read_module(const char *path)
{
    LLVMMemoryBufferRef input;
    LLVMModuleRef module;
    char *error;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &input, &error) ||
        LLVMParseIRInContext(LLVMGetGlobalContext(), input, &module, &error))
        fatal(path, error);
    return module;
}

void verify_module(LLVMModuleRef module)
{
    char *error;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &error))
        fatal("it has written bad code", error);
    LLVMDisposeMessage(error);
}

void write_module(LLVMModuleRef module, const char *path)
{
    verify_module(module);
    if (LLVMWriteBitcodeToFile(module, path) != 0)
        fatal(path, "cannot write it");
}

FILE *open_manifest(const char *path)
{
    FILE *manifest = fopen(path, "w");
    if (!manifest)
        fatal(path, strerror(errno));
    return manifest;
}

void end_line_with(FILE *manifest, const char *text)
{
    for (; *text; text++)
        fputc(*text == '\n' ? ' ' : *text, manifest);
    fputc('\n', manifest);
}

void close_manifest(FILE *manifest, const char *path)
{
    if (fclose(manifest) != 0)
        fatal(path, strerror(errno));
}
