/* What the ranks on one host have to settle among themselves. */
#ifndef HEAT_HOST_H
#define HEAT_HOST_H

#include <gpushim.h>

/* Open this rank's device: one of the host's GPUs, or an emulator on its share of the host's CPUs.
 * All ranks call this together. Returns NULL as gpushim_open does. */
gpushim_device *open_own_device(void);

#endif
