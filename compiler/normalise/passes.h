/* The passes that give a kernel the GPU's meaning, where C and C++ leave it open or a CPU has
 * another. They follow the PTX ISA and nvcc, and run once, before the code parts ways; no back end
 * knows these rules. Two more are clang's flags in driver/cpu.c: types say nothing of aliasing, and
 * a `new` that fails is null. Each file explains its own. */
#ifndef GPUSHIM_NORMALISE_PASSES_H
#define GPUSHIM_NORMALISE_PASSES_H

#include "compiler/device/device.h"

/* Before inlining, with no vector arithmetic: */
void normalise_memory(LLVMModuleRef module);
void normalise_integers(LLVMModuleRef module);
void normalise_conversions(LLVMModuleRef module);
void normalise_powers(LLVMModuleRef module);

/* After it: */
void normalise_shared_addresses(LLVMModuleRef module);
void fuse_products(LLVMModuleRef module);
void normalise_small_floats(LLVMModuleRef module);
void normalise_extremes(LLVMModuleRef module);

#endif
