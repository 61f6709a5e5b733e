/* What gpushim-cc's helper programs read and write: modules, and manifests in lines of text that
 * tell gpushim-cc what is in them. Any failure is fatal. */
#ifndef GPUSHIM_IR_FILES_H
#define GPUSHIM_IR_FILES_H

#include "ir.h"

#include <stdio.h>

LLVMModuleRef read_module(const char *path);
void verify_module(LLVMModuleRef module);
void write_module(LLVMModuleRef module, const char *path); /* once it is verified */

FILE *open_manifest(const char *path);
void end_line_with(FILE *manifest, const char *text); /* which may quote a file's name */
void close_manifest(FILE *manifest, const char *path);

#endif
