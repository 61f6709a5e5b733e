/* Cluster points by k-means, in the manner of X10. The library picks the blocks and threads, the
 * centres are in constant memory, and each block sums its points in shared memory. It runs twice:
 * with the kernel's parameters passed directly, and with them in a struct in device memory.
 *
 *     gpushim-cc *.c -lm -o kmeans
 *     ./kmeans
 *
 * All coordinates are whole numbers under 1024. That makes distances and sums exact, so neither the
 * order of atomics nor a fused multiply-add can send a point to another cluster. */
#include <gpushim/kernel.h>
#include <stdbool.h>

enum { CLUSTERS = 8 };
enum { X, Y, Z, W, MEMBERS, TERMS }; /* what is summed for each cluster */

GPUSHIM_CONSTANT(gpushim_float4, centres, [CLUSTERS]);

struct parameters {
    const gpushim_float4 *points;
    size_t count;
    int *nearest; /* for each point */
    double *sums; /* [CLUSTERS][TERMS] */
};

/* The work of both kernels, for a launch of any shape. */
GPUSHIM_FN void classify(const gpushim_float4 *points, size_t count, int *nearest, double *sums)
{
    GPUSHIM_SHARED(double, partial, [CLUSTERS * TERMS]);
    unsigned thread = gpushim_thread_idx().x, threads = gpushim_block_dim().x;

    for (unsigned i = thread; i < CLUSTERS * TERMS; i += threads)
        partial[i] = 0;
    gpushim_sync_threads();

    for (size_t i = gpushim_global_idx().x; i < count; i += gpushim_global_dim().x) {
        gpushim_float4 p = gpushim_ldg(&points[i]);
        float least = INFINITY;
        int best = 0;
        GPUSHIM_UNROLL(CLUSTERS)
        for (int k = 0; k < CLUSTERS; k++) {
            gpushim_float4 c = gpushim_constant(centres)[k];
            float x = p.x - c.x, y = p.y - c.y, z = p.z - c.z, w = p.w - c.w;
            float distance = x * x + y * y + z * z + w * w;
            if (distance < least) {
                least = distance;
                best = k;
            }
        }
        nearest[i] = best;

        double terms[TERMS] = {p.x, p.y, p.z, p.w, 1};
        for (int t = 0; t < TERMS; t++)
            gpushim_atomic_add_block(&partial[best * TERMS + t], terms[t]);
    }
    gpushim_sync_threads();

    for (unsigned i = thread; i < CLUSTERS * TERMS; i += threads)
        gpushim_atomic_add(&sums[i], partial[i]);
}

GPUSHIM_KERNEL(classify_direct, (const gpushim_float4 *, points), (size_t, count), (int *, nearest),
               (double *, sums))
{
    classify(points, count, nearest, sums);
}

GPUSHIM_KERNEL(classify_indirect, (const struct parameters *, given))
{
    classify(given->points, given->count, given->nearest, given->sums);
}

#if GPUSHIM_HOST
#include <err.h>
#include <gpushim.h>
#include <stdio.h>
#include <string.h>

enum { POINTS = 30011, MOST_ROUNDS = 50 };

struct clustering {
    gpushim_float4 centres[CLUSTERS];
    double sums[CLUSTERS][TERMS];
    int nearest[POINTS];
    int rounds;
};

static void check(gpushim_status status)
{
    if (status != GPUSHIM_OK)
        errx(1, "%s", gpushim_error_message());
}

static unsigned random_below(unsigned limit)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (state >> 16) % limit;
}

static gpushim_float4 scatter(gpushim_float4 from, unsigned spread)
{
    from.x += (float)random_below(spread);
    from.y += (float)random_below(spread);
    from.z += (float)random_below(spread);
    from.w += (float)random_below(spread);
    return from;
}

/* Clouds that overlap. */
static void make_points(gpushim_float4 points[POINTS])
{
    gpushim_float4 clouds[CLUSTERS];
    for (int k = 0; k < CLUSTERS; k++)
        clouds[k] = scatter((gpushim_float4){0}, 724);
    for (int i = 0; i < POINTS; i++)
        points[i] = scatter(clouds[random_below(CLUSTERS)], 300);
}

static void start(struct clustering *result, const gpushim_float4 points[POINTS])
{
    memcpy(result->centres, points, sizeof result->centres);
    result->rounds = 0;
}

static bool same_place(gpushim_float4 a, gpushim_float4 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w;
}

/* Moves each centre to the mean of its points. Returns whether another round is due. */
static bool move_centres(struct clustering *result)
{
    bool moved = false;
    for (int k = 0; k < CLUSTERS; k++) {
        const double *sum = result->sums[k], n = sum[MEMBERS];
        if (n == 0)
            continue;
        gpushim_float4 mean = {(float)round(sum[X] / n), (float)round(sum[Y] / n),
                               (float)round(sum[Z] / n), (float)round(sum[W] / n)};
        moved |= !same_place(mean, result->centres[k]);
        result->centres[k] = mean;
    }
    return ++result->rounds < MOST_ROUNDS && moved;
}

static void run_kernel(gpushim_device *device, bool direct, const gpushim_float4 points[POINTS],
                       struct clustering *result)
{
    gpushim_stream *stream = gpushim_default_stream(device);
    gpushim_float4 *copy = gpushim_alloc(device, POINTS * sizeof *copy);
    struct parameters p = {copy, POINTS, gpushim_alloc(device, sizeof result->nearest),
                           gpushim_alloc(device, sizeof result->sums)};
    struct parameters *p_on_device = gpushim_alloc(device, sizeof p);
    if (!copy || !p.nearest || !p.sums || !p_on_device)
        check(gpushim_last_status());
    check(gpushim_copy(stream, copy, points, POINTS * sizeof *copy));
    check(gpushim_copy(stream, p_on_device, &p, sizeof p));

    /* Given no shape, this suggests the block and the grid that fill the device. */
    gpushim_kernel *kernel =
        direct ? gpushim_get_kernel(classify_direct) : gpushim_get_kernel(classify_indirect);
    gpushim_config config = {0};
    check(gpushim_suggest(kernel, device, 0, &config));

    start(result, points);
    do {
        check(gpushim_set_constant(kernel, stream, "centres", 0, result->centres,
                                   sizeof result->centres));
        check(gpushim_fill(stream, p.sums, 0, sizeof result->sums));
        if (direct)
            check(gpushim_launch(classify_direct, stream, &config, p.points, p.count, p.nearest,
                                 p.sums));
        else
            check(gpushim_launch(classify_indirect, stream, &config, p_on_device));
        check(gpushim_copy(stream, result->sums, p.sums, sizeof result->sums));
    } while (move_centres(result));
    check(gpushim_copy(stream, result->nearest, p.nearest, sizeof result->nearest));
    printf("%s took %d rounds, with %zu blocks of %zu threads.\n", gpushim_get_kernel_name(kernel),
           result->rounds, config.grid[0], config.block[0]);

    check(gpushim_free(device, p_on_device));
    check(gpushim_free(device, p.sums));
    check(gpushim_free(device, p.nearest));
    check(gpushim_free(device, copy));
}

static double squared_distance(gpushim_float4 a, gpushim_float4 b)
{
    double x = a.x - b.x, y = a.y - b.y, z = a.z - b.z, w = a.w - b.w;
    return x * x + y * y + z * z + w * w;
}

static void run_plain_c(const gpushim_float4 points[POINTS], struct clustering *result)
{
    start(result, points);
    do {
        memset(result->sums, 0, sizeof result->sums);
        for (int i = 0; i < POINTS; i++) {
            gpushim_float4 p = points[i];
            int best = 0;
            for (int k = 1; k < CLUSTERS; k++)
                if (squared_distance(p, result->centres[k]) <
                    squared_distance(p, result->centres[best]))
                    best = k;
            result->nearest[i] = best;
            double terms[TERMS] = {p.x, p.y, p.z, p.w, 1};
            for (int t = 0; t < TERMS; t++)
                result->sums[best][t] += terms[t];
        }
    } while (move_centres(result));
}

static void compare(const struct clustering *got, const struct clustering *want)
{
    for (int k = 0; k < CLUSTERS; k++)
        for (int t = 0; t < TERMS; t++)
            if (got->sums[k][t] != want->sums[k][t])
                errx(1, "a sum of cluster %d differs from plain C's", k);
    if (memcmp(got->nearest, want->nearest, sizeof got->nearest) != 0)
        errx(1, "a point's cluster differs from plain C's");
    if (got->rounds != want->rounds)
        errx(1, "the number of rounds differs from plain C's %d", want->rounds);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        errx(2, "takes no arguments, but was given '%s'", argv[1]);
    gpushim_device *device = gpushim_open(NULL);
    if (!device)
        check(gpushim_last_status());

    static gpushim_float4 points[POINTS];
    static struct clustering want, direct, indirect;
    make_points(points);
    run_plain_c(points, &want);
    run_kernel(device, true, points, &direct);
    compare(&direct, &want);
    run_kernel(device, false, points, &indirect);
    compare(&indirect, &want);

    for (int k = 0; k < CLUSTERS; k++) {
        gpushim_float4 c = direct.centres[k];
        printf("%6g points around (%g, %g, %g, %g)\n", direct.sums[k][MEMBERS], c.x, c.y, c.z, c.w);
    }
    printf("Both clusterings match plain C on back end %s.\n", gpushim_backend_name(device));
    check(gpushim_close(device));
    return 0;
}
#endif
