/* Running the installed gpushim-cc, and loading what it makes. */
#ifndef GPUSHIM_EMU_COMPILE_H
#define GPUSHIM_EMU_COMPILE_H

#include "lib/module.h"

#include <gpushim/detail/observed.h>

/* These two are slots of the emulator's loader: see lib/module.h. */
gpushim_status gpushim__emu_identify(struct gpushim__device *device, struct gpushim__sha256 *key);

/* The code is a shared object. */
gpushim_status gpushim__emu_compile(struct gpushim__device *device, const char *text,
                                    struct gpushim__build *build);

/* The same for a kernel's observed code. */
gpushim_status gpushim__compile_observed(const struct gpushim__carried *carried, const char *id,
                                         const char *layout, struct gpushim__build *build);

/* loader.c: fails if such code could not call the library. */
gpushim_status gpushim__can_load_modules(void);

#endif
