#ifndef GPUSHIM_IR_RETARGET_H
#define GPUSHIM_IR_RETARGET_H

#include "ir.h"

struct target {
    const char *triple;
    bool x86;
    unsigned vector_bits; /* 256 with AVX2, else 128 */
    bool debug;           /* give warp code a line table */
};

LLVMTargetMachineRef machine_for(const struct target *target);
void retarget(LLVMModuleRef module, const struct target *target);

#endif
