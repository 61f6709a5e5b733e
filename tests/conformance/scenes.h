/* Which lanes take part in a warp operation, and a model of CUDA's rules for whom they meet. */
#ifndef GPUSHIM_TESTS_SCENES_H
#define GPUSHIM_TESTS_SCENES_H

#include "conformance.h"

enum shuffle { INDEXED, UP, DOWN, BUTTERFLY, SHUFFLES };

/* Who takes part. Lanes in `returned` return at once, and may be named all the same. Each of the
 * others calls with the one of two masks that names it, or goes round the call if neither does. */
struct cast {
    unsigned masks[2], returned;
};

GPUSHIM_FN unsigned mask_of(struct cast cast, unsigned lane)
{
    return cast.masks[0] >> lane & 1   ? cast.masks[0]
           : cast.masks[1] >> lane & 1 ? cast.masks[1]
                                       : 0;
}

#if GPUSHIM_HOST

enum { GRID = 2, MOST_THREADS = GRID * 1024, CASTS = 7, SCENES = BLOCK_SHAPES * CASTS };
enum { NOBODY = -1 };

/* A launch of GRID blocks with one of the casts. Its threads are counted across the blocks. */
struct scene {
    gpushim_config config;
    struct cast cast;
    unsigned size, threads;
};

struct scene set_scene(unsigned number, const char *what); /* also names the row */
unsigned lane_of(const struct scene *scene, unsigned thread);

/* The live lanes that meet `thread` in its call, or 0 if it makes none. */
unsigned peers(const struct scene *scene, unsigned thread);

/* The thread whose value `thread` gets, or NOBODY if that is undefined. */
int source(const struct scene *scene, enum shuffle shuffle, unsigned thread, int operand,
           int width);

#endif

#endif
