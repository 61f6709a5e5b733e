/* Run a Life-like automaton on a torus, in the manner of Aparapi. The kernel's source is written at
 * run time, with the rule in it, and one launch runs all the generations as passes.
 *
 *     gpushim-cc *.c -lm -o life
 *     ./life [RULE]        B3/S23 if left out; b36/s23 and 23/3 are understood too
 */
#include "rule.h"

#include <err.h>
#include <gpushim.h>
#include <gpushim/kernel.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 75, HEIGHT = 46, GENERATIONS = 101 };

/* Declares its argument here, and keeps the text for the kernel, so the two cannot drift apart. */
#define FOR_BOTH_SIDES(...) __VA_ARGS__ static const char declarations[] = #__VA_ARGS__;

/* clang-format off */
FOR_BOTH_SIDES(
    enum { TILE_X = 32, TILE_Y = 8 };

    struct cell {
        uint8_t alive;    /* and 3 bytes of padding */
        uint32_t since;   /* the generation of its last change */
        uint16_t changes; /* and 2 bytes of padding */
    };

    struct board {
        struct cell *cells;
        int extent[2]; /* x, then y */
    };
)
/* clang-format on */

/* Each %s is filled in: the declarations, then the conditions for survival and for birth. */
#define KERNEL_TEMPLATE                                                                            \
    "#include <gpushim/kernel.h>\n"                                                                \
    "%s\n"                                                                                         \
    "GPUSHIM_FN struct cell *cell_at(struct board board, int x, int y)\n"                          \
    "{\n"                                                                                          \
    "    int width = board.extent[0], height = board.extent[1];\n"                                 \
    "    return &board.cells[(y + height) %% height * width + (x + width) %% width];\n"            \
    "}\n"                                                                                          \
    "\n"                                                                                           \
    "GPUSHIM_KERNEL(step, (struct board, even), (struct board, odd), (gpushim_pass, pass))\n"      \
    "{\n"                                                                                          \
    "    GPUSHIM_SHARED(int, tile, [TILE_Y + 2][TILE_X + 2]);\n"                                   \
    "    struct board from = pass.number %% 2 ? odd : even, to = pass.number %% 2 ? even : odd;\n" \
    "    int global[2], local[2], corner[2];\n"                                                    \
    "    for (int axis = 0; axis < 2; axis++) {\n"                                                 \
    "        global[axis] = (int)gpushim_axis(gpushim_global_idx(), axis);\n"                      \
    "        local[axis] = (int)gpushim_axis(gpushim_thread_idx(), axis);\n"                       \
    "        corner[axis] = global[axis] - local[axis] - 1;\n"                                     \
    "    }\n"                                                                                      \
    "\n"                                                                                           \
    "    for (int y = local[1]; y < TILE_Y + 2; y += TILE_Y)\n"                                    \
    "        for (int x = local[0]; x < TILE_X + 2; x += TILE_X)\n"                                \
    "            tile[y][x] = cell_at(from, corner[0] + x, corner[1] + y)->alive;\n"               \
    "    gpushim_sync_threads();\n"                                                                \
    "    if (global[0] >= from.extent[0] || global[1] >= from.extent[1])\n"                        \
    "        return;\n"                                                                            \
    "\n"                                                                                           \
    "    struct cell cell = *cell_at(from, global[0], global[1]);\n"                               \
    "    int n = -cell.alive;\n"                                                                   \
    "    for (int y = 0; y < 3; y++)\n"                                                            \
    "        for (int x = 0; x < 3; x++)\n"                                                        \
    "            n += tile[local[1] + y][local[0] + x];\n"                                         \
    "    if (cell.alive ? !(%s) : (%s)) {\n"                                                       \
    "        cell.alive = !cell.alive;\n"                                                          \
    "        cell.since = pass.number + 1;\n"                                                      \
    "        cell.changes++;\n"                                                                    \
    "    }\n"                                                                                      \
    "    *cell_at(to, global[0], global[1]) = cell;\n"                                             \
    "}\n"

enum { CONDITION_BYTES = sizeof "0" + (MOST_NEIGHBOURS + 1) * sizeof " || n == 0" };

static void check(gpushim_status status)
{
    if (status != GPUSHIM_OK)
        errx(1, "%s", gpushim_error_message());
}

/* For 2 and 3, writes "0 || n == 2 || n == 3". */
static void write_condition(char text[CONDITION_BYTES], const bool counts[MOST_NEIGHBOURS + 1])
{
    text += sprintf(text, "0");
    for (int count = 0; count <= MOST_NEIGHBOURS; count++)
        if (counts[count])
            text += sprintf(text, " || n == %d", count);
}

/* The library caches what it compiles, so only a rule's first run waits for the compiler. */
static gpushim_module *compile(gpushim_device *device, const struct rule *rule)
{
    char survives[CONDITION_BYTES], born[CONDITION_BYTES];
    char text[sizeof KERNEL_TEMPLATE + sizeof declarations + sizeof survives + sizeof born];
    write_condition(survives, rule->survives);
    write_condition(born, rule->born);
    snprintf(text, sizeof text, KERNEL_TEMPLATE, declarations, survives, born);

    gpushim_source source = {.text = text, .name = "step.c"};
    gpushim_module *module = gpushim_module_compile(device, &source);
    if (!module)
        errx(1, "%s\n%s", gpushim_error_message(), gpushim_compile_log());
    return module;
}

static void run_kernel(gpushim_device *device, const struct rule *rule,
                       struct cell cells[HEIGHT][WIDTH])
{
    size_t bytes = sizeof(struct cell[HEIGHT][WIDTH]);
    gpushim_stream *stream = gpushim_default_stream(device);
    gpushim_module *module = compile(device, rule);
    gpushim_kernel *step = gpushim_module_kernel(module, "step");
    struct board even = {gpushim_alloc(device, bytes), {WIDTH, HEIGHT}};
    struct board odd = {gpushim_alloc(device, bytes), {WIDTH, HEIGHT}};
    if (!step || !even.cells || !odd.cells)
        check(gpushim_last_status());
    check(gpushim_copy(stream, even.cells, cells, bytes));

    /* The compiler of this file never saw the kernel, so its arguments go in an array. */
    gpushim_pass first = GPUSHIM_PASS(0);
    const void *arguments[] = {&even, &odd, &first};
    gpushim_config config = {
        .threads = {WIDTH, HEIGHT}, .block = {TILE_X, TILE_Y}, .passes = GENERATIONS};
    check(gpushim_launch_array(step, stream, &config, arguments, 3));
    check(gpushim_copy(stream, cells, GENERATIONS % 2 ? odd.cells : even.cells, bytes));

    check(gpushim_free(device, odd.cells));
    check(gpushim_free(device, even.cells));
    check(gpushim_module_unload(module));
}

static void run_plain_c(const struct rule *rule, struct cell cells[HEIGHT][WIDTH])
{
    static struct cell old[HEIGHT][WIDTH];
    for (uint32_t generation = 1; generation <= GENERATIONS; generation++) {
        memcpy(old, cells, sizeof old);
        for (int y = 0; y < HEIGHT; y++) {
            for (int x = 0; x < WIDTH; x++) {
                int n = 0;
                for (int dy = -1; dy <= 1; dy++)
                    for (int dx = -1; dx <= 1; dx++)
                        if (dx || dy)
                            n += old[(y + dy + HEIGHT) % HEIGHT][(x + dx + WIDTH) % WIDTH].alive;
                bool alive = old[y][x].alive ? rule->survives[n] : rule->born[n];
                if (alive != old[y][x].alive)
                    cells[y][x] =
                        (struct cell){alive, generation, (uint16_t)(old[y][x].changes + 1)};
            }
        }
    }
}

static void sow(struct cell cells[HEIGHT][WIDTH])
{
    uint32_t random = 1;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            random = random * 1664525 + 1013904223;
            cells[y][x] = (struct cell){.alive = random < UINT32_MAX / 3};
        }
    }
}

/* Member by member, as padding may hold anything. */
static bool same_cell(struct cell a, struct cell b)
{
    return a.alive == b.alive && a.since == b.since && a.changes == b.changes;
}

/* Two rows to a line. */
static void draw(struct cell cells[HEIGHT][WIDTH])
{
    for (int y = 0; y + 1 < HEIGHT; y += 2) {
        for (int x = 0; x < WIDTH; x++)
            putchar(" '.:"[cells[y][x].alive + 2 * cells[y + 1][x].alive]);
        putchar('\n');
    }
}

int main(int argc, char **argv)
{
    if (argc > 2)
        errx(2, "usage: life [RULE]");
    struct rule rule = rule_parse(argc == 2 ? argv[1] : "B3/S23");
    gpushim_device *device = gpushim_open(NULL);
    if (!device)
        check(gpushim_last_status());

    static struct cell got[HEIGHT][WIDTH], want[HEIGHT][WIDTH];
    sow(got);
    sow(want);
    run_kernel(device, &rule, got);
    run_plain_c(&rule, want);
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            if (!same_cell(got[y][x], want[y][x]))
                errx(1, "cell (%d, %d) differs from plain C's", x, y);

    draw(got);
    rule_print(&rule);
    printf(": %d generations match plain C on back end %s.\n", GENERATIONS,
           gpushim_backend_name(device));
    check(gpushim_close(device));
    return 0;
}
