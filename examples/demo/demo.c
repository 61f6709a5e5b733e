/* Blur a picture, then take its histogram: two kernels, written once, that run on a GPU if there is
 * one and on every CPU core if not.
 *
 *     gpushim-cc -O2 demo.c pgm.c -o demo
 *     ./demo [-o OUT.pgm] [IN.pgm]
 */
#include <gpushim/kernel.h>

enum { RADIUS = 2, TILE_X = 32, TILE_Y = 8, BINS = 256 };

/* The kernels and the host both call these three. */

GPUSHIM_FN int nearest_inside(int i, int size)
{
    return i < 0 ? 0 : i >= size ? size - 1 : i;
}

/* 1 4 6 4 1, so the weights of a 5 x 5 square add up to 256. */
GPUSHIM_FN int weight(int offset)
{
    return offset == 0 ? 6 : offset == 1 || offset == -1 ? 4 : 1;
}

GPUSHIM_FN int bin_of(int value, int white)
{
    return value * BINS / (white + 1);
}

/* A thread for each pixel. A block first copies its tile, and a border, to shared memory. */
GPUSHIM_KERNEL(blur, (const uint16_t *, in), (uint16_t *, out), (int, width), (int, height))
{
    GPUSHIM_SHARED(int, tile, [TILE_Y + 2 * RADIUS][TILE_X + 2 * RADIUS]);
    int tx = (int)gpushim_thread_idx().x, left = (int)gpushim_block_idx().x * TILE_X;
    int ty = (int)gpushim_thread_idx().y, top = (int)gpushim_block_idx().y * TILE_Y;

    for (int y = ty; y < TILE_Y + 2 * RADIUS; y += TILE_Y)
        for (int x = tx; x < TILE_X + 2 * RADIUS; x += TILE_X)
            tile[y][x] = in[nearest_inside(top + y - RADIUS, height) * width +
                            nearest_inside(left + x - RADIUS, width)];
    gpushim_sync_threads();

    if (left + tx >= width || top + ty >= height)
        return;
    int sum = 0;
    for (int dy = -RADIUS; dy <= RADIUS; dy++)
        for (int dx = -RADIUS; dx <= RADIUS; dx++)
            sum += weight(dy) * weight(dx) * tile[ty + RADIUS + dy][tx + RADIUS + dx];
    out[(top + ty) * width + left + tx] = (uint16_t)((sum + 128) / 256);
}

/* Each block, of BINS threads, counts in shared memory and adds its counts to the total once. */
GPUSHIM_KERNEL(histogram, (const uint16_t *, in), (size_t, count), (int, white), (unsigned *, bins))
{
    GPUSHIM_SHARED(unsigned, mine, [BINS]);
    unsigned t = gpushim_thread_idx().x;

    mine[t] = 0;
    gpushim_sync_threads();
    for (size_t i = gpushim_global_idx().x; i < count; i += gpushim_global_dim().x)
        gpushim_atomic_add(&mine[bin_of(in[i], white)], 1u);
    gpushim_sync_threads();
    gpushim_atomic_add(&bins[t], mine[t]);
}

#if GPUSHIM_HOST
#include "pgm.h"

#include <err.h>
#include <gpushim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void check(gpushim_status status)
{
    if (status != GPUSHIM_OK)
        errx(1, "%s", gpushim_error_message());
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Returns the milliseconds that the kernels took, without the copies. */
static double run_kernels(gpushim_device *device, struct picture in, struct picture out,
                          unsigned bins[BINS])
{
    size_t count = picture_size(in), bytes = count * sizeof *in.pixels;
    gpushim_stream *stream = gpushim_default_stream(device);
    uint16_t *sharp = gpushim_alloc(device, bytes), *blurred = gpushim_alloc(device, bytes);
    unsigned *counts = gpushim_alloc(device, BINS * sizeof *counts);
    if (!sharp || !blurred || !counts)
        check(gpushim_last_status());
    check(gpushim_copy(stream, sharp, in.pixels, bytes));

    gpushim_config tiles = {.threads = {(size_t)in.width, (size_t)in.height},
                            .block = {TILE_X, TILE_Y}};
    gpushim_config strips = {.threads = {count / 16 + 1}, .block = {BINS}}; /* 16 pixels each */
    double start = now_ms();
    check(gpushim_launch(blur, stream, &tiles, sharp, blurred, in.width, in.height));
    check(gpushim_fill(stream, counts, 0, BINS * sizeof *counts));
    check(gpushim_launch(histogram, stream, &strips, blurred, count, in.white, counts));
    check(gpushim_sync(stream));
    double ms = now_ms() - start;

    check(gpushim_copy(stream, out.pixels, blurred, bytes));
    check(gpushim_copy(stream, bins, counts, BINS * sizeof *counts));
    check(gpushim_free(device, counts));
    check(gpushim_free(device, blurred));
    check(gpushim_free(device, sharp));
    return ms;
}

/* The same job as ordinary loops. `bins` starts at zero. */
static double run_plain_c(struct picture in, struct picture out, unsigned bins[BINS])
{
    double start = now_ms();
    for (int y = 0; y < in.height; y++) {
        for (int x = 0; x < in.width; x++) {
            int sum = 0;
            for (int dy = -RADIUS; dy <= RADIUS; dy++)
                for (int dx = -RADIUS; dx <= RADIUS; dx++)
                    sum += weight(dy) * weight(dx) *
                           in.pixels[nearest_inside(y + dy, in.height) * in.width +
                                     nearest_inside(x + dx, in.width)];
            int value = (sum + 128) / 256;
            out.pixels[y * in.width + x] = (uint16_t)value;
            bins[bin_of(value, in.white)]++;
        }
    }
    return now_ms() - start;
}

/* Rings that get finer outwards, so the blur fades them to grey. */
static struct picture make_rings(int width, int height)
{
    struct picture rings = picture_create(width, height, 255);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            double radius = hypot(x - width / 2.0, y - height / 2.0);
            rings.pixels[y * width + x] = (uint16_t)(128 + 127 * cos(radius * radius / width));
        }
    }
    return rings;
}

static void draw_histogram(const unsigned bins[BINS])
{
    enum { COLUMNS = 64, ROWS = 8 };
    size_t columns[COLUMNS] = {0}, tallest = 0;
    for (int i = 0; i < BINS; i++)
        columns[i * COLUMNS / BINS] += bins[i];
    for (int i = 0; i < COLUMNS; i++)
        tallest = columns[i] > tallest ? columns[i] : tallest;
    for (size_t row = ROWS; row-- > 0;) {
        for (int i = 0; i < COLUMNS; i++)
            putchar(columns[i] * ROWS > row * tallest ? '#' : ' ');
        putchar('\n');
    }
    printf("%-*s%s\n", COLUMNS - 5, "black", "white");
}

int main(int argc, char **argv)
{
    const char *out_path = "blurred.pgm";
    int option;
    while ((option = getopt(argc, argv, "o:")) == 'o')
        out_path = optarg;
    if (option != -1 || argc - optind > 1)
        errx(2, "usage: demo [-o OUT.pgm] [IN.pgm]");

    struct picture in = optind < argc ? pgm_read(argv[optind]) : make_rings(1920, 1080);
    struct picture got = picture_create(in.width, in.height, in.white);
    struct picture want = picture_create(in.width, in.height, in.white);
    unsigned got_bins[BINS], want_bins[BINS] = {0};

    /* At this level the library says which back end it chose, and each kernel's engine. */
    setenv("GPUSHIM_LOG", "info", 0);
    gpushim_device *device = gpushim_open(NULL);
    if (!device)
        check(gpushim_last_status());
    run_kernels(device, in, got, got_bins); /* the first run also loads code and starts threads */
    double kernel_ms = run_kernels(device, in, got, got_bins);
    double plain_ms = run_plain_c(in, want, want_bins);

    if (memcmp(got.pixels, want.pixels, picture_size(in) * sizeof *in.pixels) != 0)
        errx(1, "the blurred picture differs from plain C's");
    if (memcmp(got_bins, want_bins, sizeof got_bins) != 0)
        errx(1, "the histogram differs from plain C's");
    pgm_write(out_path, got);

    draw_histogram(got_bins);
    printf("\nBlur and histogram of %d x %d pixels match plain C.\n", in.width, in.height);
    printf("They took %.2f ms on back end %s; plain C on one core took %.2f ms.\n", kernel_ms,
           gpushim_backend_name(device), plain_ms);
    printf("Wrote %s\n", out_path);

    check(gpushim_close(device));
    free(want.pixels);
    free(got.pixels);
    free(in.pixels);
    return 0;
}
#endif
