#include "scenes.h"

static const struct {
    const char *name;
    struct cast cast;
} casts[CASTS] = {
    {"all lanes", {{ALL_LANES, 0}, 0}},
    {"the low half", {{0x0000ffff, 0}, 0}},
    {"a scattered few", {{0x80c21036, 0}, 0}},
    {"one lane", {{0x00000100, 0}, 0}},
    {"two halves", {{0x0000ffff, 0xffff0000}, 0}},
    {"odd and even lanes", {{0x55555555, 0xaaaaaaaa}, 0}},
    {"all that have not returned", {{ALL_LANES, 0}, 0xf0000105}},
};

struct scene set_scene(unsigned number, const char *what)
{
    unsigned shape = number % BLOCK_SHAPES, size = shape_size(shape);
    struct scene scene = {shaped(shape, GRID), casts[number / BLOCK_SHAPES].cast, size,
                          GRID * size};
    in_row("%s among %s, in blocks of %zu x %zu x %zu", what, casts[number / BLOCK_SHAPES].name,
           scene.config.block[0], scene.config.block[1], scene.config.block[2]);
    return scene;
}

unsigned lane_of(const struct scene *scene, unsigned thread)
{
    return thread % scene->size % 32;
}

unsigned peers(const struct scene *scene, unsigned thread)
{
    unsigned lane = lane_of(scene, thread), lanes = scene->size - (thread % scene->size - lane);
    unsigned live = (lanes >= 32 ? ALL_LANES : (1u << lanes) - 1) & ~scene->cast.returned;
    return live >> lane & 1 ? mask_of(scene->cast, lane) & live : 0;
}

int source(const struct scene *scene, enum shuffle shuffle, unsigned thread, int operand, int width)
{
    int lane = (int)lane_of(scene, thread), base = lane - lane % width, b = operand & 31;
    int from = shuffle == INDEXED ? base + b % width
               : shuffle == UP    ? lane - b
               : shuffle == DOWN  ? lane + b
                                  : lane ^ b;
    if (from >= base + width || (from < base && shuffle == UP)) /* xor may read an earlier group */
        from = lane;
    return peers(scene, thread) >> from & 1 ? (int)thread - lane + from : NOBODY;
}
