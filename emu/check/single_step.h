/* Running one instruction of the host's, and then getting control back. */
#ifndef GPUSHIM_EMU_CHECK_SINGLE_STEP_H
#define GPUSHIM_EMU_CHECK_SINGLE_STEP_H

#include <stdbool.h>

/* For a signal's handler, given its third argument: have `then`, which is always the same, called
 * after the instruction that was interrupted. Returns false if that cannot be done. */
bool gpushim__step_once(void *context, void (*then)(void));

/* Whether a debugger had the process when this was first asked. */
bool gpushim__is_traced(void);

#endif
