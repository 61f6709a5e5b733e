/* What the rest of the thread engine calls of journals.c. */
#ifndef GPUSHIM_EMU_JOURNALS_H
#define GPUSHIM_EMU_JOURNALS_H

#include "block.h"

/* No lane of the warp is running, and some are held. Gives those of them that are to go on. */
uint32_t gpushim__merge_journals(struct gpushim__block_context *context, unsigned warp);

#endif
