/* The parts of a proof that resident blocks wait for ever. No clock has a say in it.
 *
 * If all resident blocks have run and come back to the states that they were in, and memory is as
 * it was, they will go round for ever. Then only another node or the host could end that. A wait
 * that counts its tries or reads a clock is never seen to be hopeless, and goes on as on a GPU. */
#ifndef GPUSHIM_EMU_DEADLOCK_H
#define GPUSHIM_EMU_DEADLOCK_H

#include "block.h"

/* Run a block that has given way for a while. Gives GPUSHIM__STALLED if its state recurs. */
enum gpushim__halt gpushim__watch_for_cycle(struct gpushim__block_context *context);

/* Of all that kernels can reach; or 0, if some of that may be another process's too. */
uint64_t gpushim__hash_memory(void);

/* Needs the graph's lock. Whether one node is running, none is ready, and every thread of the
 * program is waiting for the graph. */
bool gpushim__only_one_node_can_act(void);

#endif
