/* Running the installed gpushim-cc. These are slots of the emulator's loader: see lib/module.h. */
#ifndef GPUSHIM_EMU_COMPILE_H
#define GPUSHIM_EMU_COMPILE_H

#include "lib/module.h"

gpushim_status gpushim__emu_identify(struct gpushim__device *device, struct gpushim__sha256 *key);

/* The code is a shared object. */
gpushim_status gpushim__emu_compile(struct gpushim__device *device, const char *text,
                                    struct gpushim__build *build);

#endif
