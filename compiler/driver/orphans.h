/* What the programs that we start leave running. A compiler's driver passes no signal on, so when
 * it is ended, its linker goes on writing. */
#ifndef GPUSHIM_DRIVER_ORPHANS_H
#define GPUSHIM_DRIVER_ORPHANS_H

/* From here on they become our children. Call it before starting any program. */
void adopt_orphans(void);

/* Kills them all, and waits until they have gone. */
void end_orphans(void);

#endif
