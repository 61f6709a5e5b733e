/* Races that come late: after much memory, or after many places in the source. See limits.sh. */
#include <gpushim/kernel.h>

enum { PATHS = 1 << 19 };

/* A pointer keeps each call from being inlined, so each path of calls is a place of its own. */
typedef int step(const int *data, int path);

#define LEVEL(name, next)                                                                          \
    GPUSHIM_FN int name(const int *data, int path)                                                 \
    {                                                                                              \
        step *volatile call = next;                                                                \
        if (path % 4 < 2)                                                                          \
            return path % 2 ? call(data, path / 4) : call(data + 1, path / 4);                     \
        return path % 2 ? call(data + 2, path / 4) : call(data + 3, path / 4);                     \
    }

GPUSHIM_FN int leaf(const int *data, int path)
{
    return *data + path;
}

LEVEL(level1, leaf)
LEVEL(level2, level1)
LEVEL(level3, level2)
LEVEL(level4, level3)
LEVEL(level5, level4)
LEVEL(level6, level5)
LEVEL(level7, level6)
LEVEL(level8, level7)
LEVEL(level9, level8)
LEVEL(level10, level9)

GPUSHIM_KERNEL(many_places, (int *, data), (int, bug))
{
    int sum = 0;
    for (int path = 0; gpushim_block_idx().x == 0 && path < PATHS; path++)
        sum += level10(data, path);
    data[bug ? 64 : 64 + gpushim_block_idx().x] = sum + (int)gpushim_block_idx().x + 1; /* BUG */
}

GPUSHIM_KERNEL(many_bytes, (unsigned char *, bytes))
{
    bytes[gpushim_global_idx().x]++;
}

#if GPUSHIM_HOST
#include "../programs/harness.h"

#include <string.h>

int main(int argc, char **argv)
{
    enum { BLOCKS = 64 * 1024, BLOCK = 256 };
    start();
    if (strcmp(argv[1], "places") == 0) {
        gpushim_config config = {.grid = {2}, .block = {1}};
        TRY(gpushim_launch(many_places, stream, &config, zeroed(128 * sizeof(int)), argc > 2));
    } else {
        gpushim_config config = {.grid = {BLOCKS}, .block = {BLOCK}};
        TRY(gpushim_launch(many_bytes, stream, &config, zeroed((size_t)BLOCKS * BLOCK)));
    }
    return finish();
}
#endif
