/* The heat equation on a square plate with cold edges, over MPI, with a device for each rank.
 *
 *     gpushim-cc *.c $(pkg-config --cflags --libs ompi-c) -lm -o heat
 *     mpirun -n 4 ./heat [SIZE [STEPS]]
 *
 * Each rank has a slab of rows, and a halo row on either side that mirrors its neighbour's edge. In
 * each step one stream computes the slab's two edge rows and trades them, while another computes
 * the rest. Every cell gets the same arithmetic on any number of ranks, so the answer is the same
 * to the bit. With GPUSHIM_TRACE=heat.json, all ranks appear on one timeline. */
#include "host.h"
#include "step.h"

#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SIZE = 1 << 16, MOST_STEPS = 1000 * 1000 * 1000 };
enum { UP, DOWN, SIDES };

struct slab {
    size_t size;        /* of the plate, without its edges */
    size_t width;       /* of a row, with them */
    size_t first, rows; /* of the plate's, from 1. Here they follow the upper halo */
    int neighbours[SIDES];
    double *now, *next;                    /* on the device */
    double *sent[SIDES], *received[SIDES]; /* a pinned row each */
    gpushim_stream *edges, *middle;
};

/* One rank that merely returned would leave the others waiting for it. */
_Noreturn static void fail(const char *why)
{
    fprintf(stderr, "heat: %s\n", why);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static void check(gpushim_status status)
{
    if (status != GPUSHIM_OK)
        fail(gpushim_error_message());
}

static void *made(void *thing)
{
    if (!thing)
        fail(gpushim_error_message());
    return thing;
}

/* ---- The exact answer ------------------------------------------------------------------------ */

/* The plate starts as two standing waves. A step leaves each its shape, and shrinks it by a factor
 * that depends on its length. */
static double wave(size_t size, int across, int down, size_t x, size_t y, size_t steps)
{
    double unit = acos(-1.0) / (double)(size + 1);
    double factor = 1 + RATE * (2 * cos(across * unit) + 2 * cos(down * unit) - 4);
    return pow(factor, (double)steps) * sin(across * unit * (double)x) *
           sin(down * unit * (double)y);
}

static double exact(size_t size, size_t x, size_t y, size_t steps)
{
    if (x == 0 || y == 0 || x > size || y > size)
        return 0;
    return wave(size, 1, 1, x, y, steps) + wave(size, 3, 5, x, y, steps) / 2;
}

/* ---- Solving --------------------------------------------------------------------------------- */

static size_t bytes_of(const struct slab *slab, size_t rows)
{
    return rows * slab->width * sizeof(double);
}

static void advance(const struct slab *slab, gpushim_stream *stream, size_t first, size_t end)
{
    gpushim_config config = {.threads = GPUSHIM_DIM(slab->size, end > first ? end - first : 0)};
    check(gpushim_launch(step, stream, &config, slab->now, slab->next, slab->width, first, end));
}

static void take_step(struct slab *slab)
{
    const size_t edge[SIDES] = {1, slab->rows}, halo[SIDES] = {0, slab->rows + 1};
    advance(slab, slab->edges, 1, 2);
    advance(slab, slab->edges, slab->rows > 1 ? slab->rows : 2, slab->rows + 1);
    for (int side = UP; side < SIDES; side++)
        check(gpushim_copy_async(slab->edges, slab->sent[side],
                                 slab->next + edge[side] * slab->width, bytes_of(slab, 1)));
    advance(slab, slab->middle, 2, slab->rows);

    check(gpushim_sync(slab->edges));
    for (int to = UP, from = DOWN; to < SIDES; to++, from--) {
        MPI_Sendrecv(slab->sent[to], (int)slab->width, MPI_DOUBLE, slab->neighbours[to], 0,
                     slab->received[from], (int)slab->width, MPI_DOUBLE, slab->neighbours[from], 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (slab->neighbours[from] != MPI_PROC_NULL)
            check(gpushim_copy_async(slab->edges, slab->next + halo[from] * slab->width,
                                     slab->received[from], bytes_of(slab, 1)));
    }
    check(gpushim_sync(slab->edges));
    check(gpushim_sync(slab->middle));

    double *done = slab->next;
    slab->next = slab->now;
    slab->now = done;
}

/* `cells` has the slab with its halos, before and after. */
static void solve(gpushim_device *device, struct slab *slab, double *cells, size_t steps)
{
    size_t bytes = bytes_of(slab, slab->rows + 2);
    slab->now = made(gpushim_alloc(device, bytes));
    slab->next = made(gpushim_alloc(device, bytes));
    for (int side = UP; side < SIDES; side++) {
        slab->sent[side] = made(gpushim_alloc_pinned(device, bytes_of(slab, 1)));
        slab->received[side] = made(gpushim_alloc_pinned(device, bytes_of(slab, 1)));
    }
    slab->edges = made(gpushim_stream_create(device));
    slab->middle = gpushim_default_stream(device);

    check(gpushim_copy(slab->middle, slab->now, cells, bytes));
    check(gpushim_copy(slab->middle, slab->next, cells, bytes));
    for (size_t i = 0; i < steps; i++)
        take_step(slab);
    check(gpushim_copy(slab->middle, cells, slab->now, bytes));

    for (int side = UP; side < SIDES; side++) {
        check(gpushim_free(device, slab->sent[side]));
        check(gpushim_free(device, slab->received[side]));
    }
    check(gpushim_free(device, slab->now));
    check(gpushim_free(device, slab->next));
}

/* ---- The program ----------------------------------------------------------------------------- */

/* Returns the exit status. The checksum is of integers, which add up alike in any order. */
static int judge(const struct slab *slab, const double *cells, size_t steps, int rank,
                 const char *backend)
{
    double error = 0;
    uint64_t checksum = 0;
    for (size_t y = slab->first; y < slab->first + slab->rows; y++) {
        const double *row = cells + (y - slab->first + 1) * slab->width;
        for (size_t x = 1; x <= slab->size; x++) {
            double off = fabs(row[x] - exact(slab->size, x, y, steps));
            error = isnan(off) ? HUGE_VAL : fmax(error, off);
            uint64_t bits;
            memcpy(&bits, &row[x], sizeof bits);
            checksum += bits * (2 * (y * slab->width + x) + 1);
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &checksum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);

    int right = error <= 1e-14 * (double)(steps + 1);
    if (rank == 0)
        printf("After %zu steps, %zu x %zu cells have the checksum %016" PRIx64 ".\n"
               "They %s the exact answer on back end %s: the largest error is %.1e.\n",
               steps, slab->size, slab->size, checksum, right ? "match" : "differ from", backend,
               error);
    return !right;
}

/* 0 if it is not a whole number from 1 to `most`. */
static size_t number_in(const char *text, long most)
{
    char *end;
    long number = strtol(text, &end, 10);
    return *end == '\0' && number >= 1 && number <= most ? (size_t)number : 0;
}

static int run(size_t size, size_t steps, int rank, int ranks)
{
    size_t first = size * (size_t)rank / (size_t)ranks + 1;
    struct slab slab = {.size = size,
                        .width = size + 2,
                        .first = first,
                        .rows = size * (size_t)(rank + 1) / (size_t)ranks + 1 - first,
                        .neighbours = {rank > 0 ? rank - 1 : MPI_PROC_NULL,
                                       rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL}};
    gpushim_device *device = made(open_own_device());
    gpushim_device_info info;
    check(gpushim_describe_device(device, &info));
    printf("Rank %d has rows %zu to %zu, on %s device %d with %u multiprocessor%s.\n", rank, first,
           first + slab.rows - 1, info.backend, info.index, info.multiprocessors,
           info.multiprocessors == 1 ? "" : "s");
    fflush(stdout);

    double *cells = malloc(bytes_of(&slab, slab.rows + 2));
    if (!cells)
        fail("out of host memory");
    for (size_t row = 0; row < slab.rows + 2; row++)
        for (size_t x = 0; x < slab.width; x++)
            cells[row * slab.width + x] = exact(size, x, first - 1 + row, 0);
    solve(device, &slab, cells, steps);
    check(gpushim_close(device));

    int status = judge(&slab, cells, steps, rank, info.backend);
    free(cells);
    return status;
}

int main(int argc, char **argv)
{
    /* The library has threads of its own, but they never call MPI. */
    int provided, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    size_t size = argc > 1 ? number_in(argv[1], MOST_SIZE) : 510;
    size_t steps = argc > 2 ? number_in(argv[2], MOST_STEPS) : 500;
    int status = 2;
    if (argc <= 3 && size >= (size_t)ranks && steps > 0)
        status = run(size, steps, rank, ranks);
    else if (rank == 0)
        fprintf(stderr,
                "usage: heat [SIZE [STEPS]]\n"
                "SIZE is from %d, the number of ranks, to %d. STEPS is from 1 to %d.\n",
                ranks, MOST_SIZE, MOST_STEPS);
    MPI_Finalize();
    return status;
}
