/* Evaluate a formula over a 3-D grid, in the manner of WarpX's parser. The host builds a tree of
 * pointers in managed memory, and each thread walks it by recursion, with its x, y and z in dynamic
 * shared memory.
 *
 *     gpushim-cc *.c -lm -o expression
 *     ./expression                        check some samples against plain C
 *     ./expression '-x^2 * (y < z)'       check this against the same evaluator on the host
 */
#include "tree.h"

#include <gpushim/kernel.h>
#include <stdbool.h>

/* The grid runs from (-2, -2, -1) to (2, 3, 5), in steps that are exact in binary. */
enum { NX = 33, NY = 21, NZ = 13, POINTS = NX * NY * NZ };

GPUSHIM_FN void locate(size_t point, double *variables)
{
    size_t i = point % NX, j = point / NX % NY, k = point / NX / NY;
    variables[0] = -2 + 0.125 * (double)i;
    variables[1] = -2 + 0.25 * (double)j;
    variables[2] = -1 + 0.5 * (double)k;
}

GPUSHIM_KERNEL(tabulate, (const struct node *, root), (double *, values))
{
    gpushim_size3 at = gpushim_global_idx();
    if (at.x >= NX || at.y >= NY || at.z >= NZ)
        return;

    size_t point = (at.z * NY + at.y) * NX + at.x;
    double *variables = (double *)gpushim_dynamic_shared() + AXES * gpushim_thread_rank();
    locate(point, variables);
    values[point] = evaluate(root, variables);
}

#if GPUSHIM_HOST
#include "parse.h"
#include "samples.h"

#include <err.h>
#include <gpushim.h>
#include <stdio.h>
#include <string.h>

/* A thread's stack: so much for each call of evaluate(), and so much for the kernel and maths. */
enum { LEVEL_BYTES = 256, BASE_BYTES = 2048 };

struct job {
    gpushim_device *device;
    struct tree *tree; /* managed, so that its pointers mean the same to the host and the device */
    double *values;    /* managed */
};

static void check(gpushim_status status)
{
    if (status != GPUSHIM_OK)
        errx(1, "%s", gpushim_error_message());
}

static void run_kernel(struct job job, const struct node *root)
{
    gpushim_stream *stream = gpushim_default_stream(job.device);
    gpushim_config config = {.threads = {NX, NY, NZ},
                             .block = {8, 4, 4},
                             .stack_bytes = BASE_BYTES + LEVEL_BYTES * (size_t)root->depth};
    check(
        gpushim_suggest(gpushim_get_kernel(tabulate), job.device, AXES * sizeof(double), &config));
    check(gpushim_launch(tabulate, stream, &config, root, job.values));
    check(gpushim_sync(stream)); /* before the host touches managed memory again */
}

/* A GPU's maths functions differ from the host's in the last bits. */
static bool agree(double got, double want)
{
    if (!isfinite(want))
        return got == want || (isnan(got) && isnan(want));
    return fabs(got - want) <= 1e-9 * fmax(1, fabs(want));
}

static void compare(const char *formula, const double at[AXES], double got, double want,
                    const char *reference)
{
    if (!agree(got, want))
        errx(1, "%s at (%g, %g, %g) is %.17g, which differs from %s %.17g", formula, at[0], at[1],
             at[2], got, reference, want);
}

/* Fills job.values, and compares them with the host's walk of the tree before it was simplified. */
static void tabulate_formula(struct job job, const char *formula)
{
    static struct tree written;
    const struct node *root = parse(formula, &written);
    run_kernel(job, simplify(root, job.tree));

    double at[AXES];
    for (size_t point = 0; point < POINTS; point++) {
        locate(point, at);
        compare(formula, at, job.values[point], evaluate(root, at), "the host's");
    }
    printf("%-44s is %.10g at (%g, %g, %g); nodes: %d, simplified to %d\n", formula,
           job.values[POINTS - 1], at[0], at[1], at[2], written.count, job.tree->count);
}

static void tabulate_samples(struct job job)
{
    for (size_t sample = 0; sample < sizeof samples / sizeof *samples; sample++) {
        tabulate_formula(job, samples[sample]);
        for (size_t point = 0; point < POINTS; point++) {
            double at[AXES];
            locate(point, at);
            compare(samples[sample], at, job.values[point],
                    sample_in_plain_c(sample, at[0], at[1], at[2]), "plain C's");
        }
    }
}

int main(int argc, char **argv)
{
    if (argc > 2 || (argc == 2 && strcmp(argv[1], "--help") == 0))
        errx(2, "usage: expression ['FORMULA'], in quotes so that it is one argument");

    gpushim_device *device = gpushim_open(NULL);
    if (!device)
        check(gpushim_last_status());
    struct job job = {device, gpushim_alloc_managed(device, sizeof *job.tree),
                      gpushim_alloc_managed(device, POINTS * sizeof *job.values)};
    if (!job.tree || !job.values)
        errx(1, "%s", gpushim_error_message());

    if (argc == 2)
        tabulate_formula(job, argv[1]);
    else
        tabulate_samples(job);
    printf("All %d x %d x %d points match plain C on back end %s.\n", NX, NY, NZ,
           gpushim_backend_name(device));

    check(gpushim_free(device, job.values));
    check(gpushim_free(device, job.tree));
    check(gpushim_close(device));
    return 0;
}
#endif
