/* Assemble the matrix of heat conduction on a crooked mesh of hexahedra, in the manner of miniFE
 * and Kokkos. A thread for each element reads its corners through a read-only view, integrates, and
 * adds to the rows of its nodes with double atomics.
 *
 *     gpushim-cc *.c -lm -o hex8
 *     ./hex8
 */
#include "element.h"

#include <gpushim/kernel.h>

enum { NX = 21, NY = 14, NZ = 10, ELEMENTS = NX * NY * NZ, NODES = (NX + 1) * (NY + 1) * (NZ + 1) };
enum { NEIGHBOURS = 27 }; /* a row of the matrix has the 3 x 3 x 3 nodes around its own */

/* Some columns of a table that is stored column by column. Kernels take it by value. */
struct view {
    const double *table;
    size_t offset, stride;
};

struct system {
    double matrix[NODES][NEIGHBOURS];
    double volume[NODES];    /* each node's share of the mesh */
    unsigned inverted_count; /* of the elements that were left out */
    unsigned first_inverted;
};

GPUSHIM_FN double view_load(struct view view, int row, int column)
{
    return gpushim_ldg(&view.table[view.offset + (size_t)column * view.stride + (size_t)row]);
}

/* Where corner b is in the row of corner a. */
GPUSHIM_FN int neighbour(int a, int b)
{
    int slot = 0;
    for (int axis = 2; axis >= 0; axis--)
        slot = 3 * slot + 1 + (cube[b][axis] - cube[a][axis]) / 2;
    return slot;
}

GPUSHIM_KERNEL(assemble, (struct view, positions), (const int *, corners), (struct system *, sum))
{
    size_t e = gpushim_global_idx().x;
    if (e >= ELEMENTS)
        return;

    int nodes[CORNERS];
    struct element element = {{{0}}, {0}, {{0}}};
    for (int c = 0; c < CORNERS; c++) {
        nodes[c] = gpushim_ldg(&corners[e * CORNERS + (size_t)c]);
        for (int axis = 0; axis < 3; axis++)
            element.position[c][axis] = view_load(positions, nodes[c], axis);
    }

    if (!integrate(&element)) {
        gpushim_atomic_add(&sum->inverted_count, 1u);
        gpushim_atomic_min(&sum->first_inverted, (unsigned)e);
        return;
    }
    GPUSHIM_UNROLL(1)
    for (int a = 0; a < CORNERS; a++) {
        gpushim_atomic_add(&sum->volume[nodes[a]], element.volume[a]);
        for (int b = 0; b < CORNERS; b++)
            gpushim_atomic_add(&sum->matrix[nodes[a]][neighbour(a, b)], element.stiffness[a][b]);
    }
}

#if GPUSHIM_HOST
#include <err.h>
#include <gpushim.h>
#include <stdio.h>
#include <string.h>

enum column { TEMPERATURE, X, Y, Z, COLUMNS };

struct mesh {
    double table[COLUMNS][NODES];
    int corners[ELEMENTS][CORNERS];
};

static const double box[3] = {3, 2, 1.25};
static const double slope[3] = {1, -2, 3}; /* of the temperature */

static void check(gpushim_status status)
{
    if (status != GPUSHIM_OK)
        errx(1, "%s", gpushim_error_message());
}

static int node_at(int i, int j, int k)
{
    return (k * (NY + 1) + j) * (NX + 1) + i;
}

/* Every node is pushed off the lattice, but none off its face of the box. */
static void make_mesh(struct mesh *mesh)
{
    const int cells[3] = {NX, NY, NZ};
    for (int n = 0; n < NODES; n++) {
        int at[3] = {n % (NX + 1), n / (NX + 1) % (NY + 1), n / (NX + 1) / (NY + 1)};
        double position[3];
        for (int axis = 0; axis < 3; axis++) {
            double push = at[axis] % cells[axis] ? 0.2 * sin(n * (axis + 1.7)) : 0;
            position[axis] = (at[axis] + push) * box[axis] / cells[axis];
            mesh->table[X + axis][n] = position[axis];
        }
        mesh->table[TEMPERATURE][n] = dot(slope, position);
    }
    for (int e = 0; e < ELEMENTS; e++)
        for (int c = 0; c < CORNERS; c++)
            mesh->corners[e][c] = node_at(e % NX + (cube[c][0] > 0), e / NX % NY + (cube[c][1] > 0),
                                          e / NX / NY + (cube[c][2] > 0));
}

static void clear(struct system *system)
{
    memset(system, 0, sizeof *system);
    system->first_inverted = ELEMENTS;
}

static void run_kernel(gpushim_device *device, const struct mesh *mesh, struct system *result)
{
    gpushim_stream *stream = gpushim_default_stream(device);
    double *table = gpushim_alloc(device, sizeof mesh->table);
    int *corners = gpushim_alloc(device, sizeof mesh->corners);
    struct system *sum = gpushim_alloc(device, sizeof *sum);
    if (!table || !corners || !sum)
        check(gpushim_last_status());
    clear(result);
    check(gpushim_copy(stream, table, mesh->table, sizeof mesh->table));
    check(gpushim_copy(stream, corners, mesh->corners, sizeof mesh->corners));
    check(gpushim_copy(stream, sum, result, sizeof *sum));

    struct view positions = {table, .offset = X * NODES, .stride = NODES};
    gpushim_config config = {.threads = {ELEMENTS}, .block = {64}}; /* it needs many registers */
    check(gpushim_launch(assemble, stream, &config, positions, corners, sum));
    check(gpushim_copy(stream, result, sum, sizeof *sum));

    check(gpushim_free(device, sum));
    check(gpushim_free(device, corners));
    check(gpushim_free(device, table));
}

static void run_plain_c(const struct mesh *mesh, struct system *sum)
{
    clear(sum);
    for (unsigned e = 0; e < ELEMENTS; e++) {
        const int *nodes = mesh->corners[e];
        struct element element = {0};
        for (int c = 0; c < CORNERS; c++)
            for (int axis = 0; axis < 3; axis++)
                element.position[c][axis] = mesh->table[X + axis][nodes[c]];

        if (!integrate(&element)) {
            if (sum->inverted_count++ == 0)
                sum->first_inverted = e;
            continue;
        }
        for (int a = 0; a < CORNERS; a++) {
            sum->volume[nodes[a]] += element.volume[a];
            for (int b = 0; b < CORNERS; b++)
                sum->matrix[nodes[a]][neighbour(a, b)] += element.stiffness[a][b];
        }
    }
}

/* Atomics add in any order, so sums differ in their last bits. */
static void expect(const char *what, double got, double want)
{
    if (!(fabs(got - want) <= 1e-10 * fmax(1, fabs(want))))
        errx(1, "%s is %.17g, which differs from %.17g", what, got, want);
}

static void assemble_and_compare(gpushim_device *device, const struct mesh *mesh,
                                 struct system *got)
{
    static struct system want;
    run_kernel(device, mesh, got);
    run_plain_c(mesh, &want);

    expect("the count of inverted elements", got->inverted_count, want.inverted_count);
    expect("the first inverted element", got->first_inverted, want.first_inverted);
    for (int n = 0; n < NODES; n++) {
        expect("a node's volume", got->volume[n], want.volume[n]);
        for (int slot = 0; slot < NEIGHBOURS; slot++)
            expect("an entry of the matrix", got->matrix[n][slot], want.matrix[n][slot]);
    }
    if (got->inverted_count > 0)
        printf("Element %u is inverted; %u in all were left out.\n", got->first_inverted,
               got->inverted_count);
}

/* The two runs share element.h, so it is checked against what is known exactly: the box's volume,
 * and T'KT, which for a temperature of constant slope is that volume times the slope squared. */
static void check_integrals(const struct mesh *mesh, const struct system *system)
{
    const double *t = mesh->table[TEMPERATURE];
    double volume = 0, energy = 0;
    for (int n = 0; n < NODES; n++) {
        volume += system->volume[n];
        for (int slot = 0; slot < NEIGHBOURS; slot++) {
            int other = n + node_at(slot % 3 - 1, slot / 3 % 3 - 1, slot / 9 - 1);
            if (other >= 0 && other < NODES)
                energy += t[n] * system->matrix[n][slot] * t[other];
        }
    }
    expect("the volume", volume, box[0] * box[1] * box[2]);
    expect("T'KT", energy, volume * dot(slope, slope));
    printf("The volumes of %d elements add up to %g, the mesh's.\n", ELEMENTS, volume);
}

/* Swaps the element's top and bottom. */
static void turn_inside_out(int corners[CORNERS])
{
    for (int c = 0; c < CORNERS / 2; c++) {
        int bottom = corners[c];
        corners[c] = corners[c + CORNERS / 2];
        corners[c + CORNERS / 2] = bottom;
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        errx(2, "takes no arguments, but was given '%s'", argv[1]);
    gpushim_device *device = gpushim_open(NULL);
    if (!device)
        check(gpushim_last_status());

    static struct mesh mesh;
    static struct system system;
    make_mesh(&mesh);
    assemble_and_compare(device, &mesh, &system);
    check_integrals(&mesh, &system);

    enum { SPOILT = 1234 };
    printf("Turning element %d inside out.\n", SPOILT);
    turn_inside_out(mesh.corners[SPOILT]);
    assemble_and_compare(device, &mesh, &system);
    expect("the element that is reported", system.first_inverted, SPOILT);

    printf("Both assemblies match plain C on back end %s.\n", gpushim_backend_name(device));
    check(gpushim_close(device));
    return 0;
}
#endif
