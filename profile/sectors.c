/* Why a request to global memory touches more sectors than its bytes fill, and the cure. */
#include "advice.h"
#include "shape.h"
#include "words.h"

#include <math.h>
#include <stdlib.h>

enum {
    WIDEST_VECTOR = 16,
    LARGEST_STRUCT = 64, /* a longer stride is taken for a row */
};

static const char *bytes(int64_t count)
{
    return counted((double)llabs(count), "byte");
}

/* ---- Swapping x and y ------------------------------------------------------------------------ */

/* The distance between the addresses of threads that are neighbours in y, if that is known. */
static bool find_y_step(const struct request *request, struct shape shape, int64_t *step)
{
    bool spans_rows = request->block_dim[0] < LANES && request->block_dim[1] > 1;
    if (spans_rows && shape.form == IN_RUNS && shape.run == request->block_dim[0])
        *step = shape.jump;
    else if (request->has_y_step)
        *step = request->y_step;
    else if (spans_rows && shape.form == STRIDED && request->active == UINT32_MAX)
        *step = shape.stride * request->block_dim[0];
    else
        return false;
    return true;
}

/* The site's cost if threadIdx.x and threadIdx.y changed places, with the block's sides. */
static struct cost cost_if_swapped(const struct site *site)
{
    const struct request *worst = &site->worst;
    if (!worst->active)
        return site_cost(site, BY_SECTORS);
    struct shape shape = shape_of(worst);
    int64_t y_step;
    if ((shape.form != STRIDED && shape.form != IN_RUNS) || !find_y_step(worst, shape, &y_step))
        return site_cost(site, BY_SECTORS);
    struct request swapped = {.active = worst->active};
    unsigned side = worst->block_dim[1];
    EACH_LANE (lane, swapped.active)
        swapped.offsets[lane] = lane % side * llabs(y_step) + lane / side * llabs(shape.stride);
    unsigned ideal = (pieces_touched(&swapped, site->width, 1) + SECTOR_BYTES - 1) / SECTOR_BYTES;
    return (struct cost){site->counts[REQUESTS] *
                             pieces_touched(&swapped, site->width, SECTOR_BYTES),
                         site->counts[REQUESTS] * ideal};
}

/* What that would do to all of a kernel's accesses. */
struct swap {
    const struct kernel *kernel;
    double sectors, waste_removed, waste_added;
};

static struct swap try_swap(const struct kernel *kernel)
{
    static struct swap last; /* which a kernel's other findings ask for again */
    if (last.kernel == kernel)
        return last;
    last = (struct swap){.kernel = kernel};
    EACH_SITE (site, kernel) {
        if (site->kind->space != GLOBAL)
            continue;
        struct cost swapped = cost_if_swapped(site);
        double change = excess(swapped) - excess(site_cost(site, BY_SECTORS));
        last.sectors += swapped.actual;
        last.waste_removed += fmax(-change, 0);
        last.waste_added += fmax(change, 0);
    }
    return last;
}

/* ---- Strides --------------------------------------------------------------------------------- */

/* Whether each thread goes on to the bytes next to its last. */
static bool walks(const struct site *site)
{
    return site->worst.has_loop_step && llabs(site->worst.loop_step) == site->width;
}

/* Whether this access and others like it on the same array use all of each `stride` bytes. */
static bool peers_fill_gaps(const struct site *site, int64_t stride)
{
    uint64_t covered = 0;
    if (!site->array || stride > LARGEST_STRUCT)
        return false;
    EACH_PEER (peer, site) {
        const struct request *request = &peer->worst;
        if (peer->kind != site->kind || !request->active ||
            llabs(shape_of(request).stride) != stride)
            continue;
        for (unsigned byte = 0; byte < peer->width; byte++)
            covered |= UINT64_C(1) << (lowest_offset(request) + byte) % stride;
    }
    return __builtin_popcountll(covered) == stride;
}

static struct advice advise_on_stride(const struct kernel *kernel, const struct site *site,
                                      struct shape shape, int64_t stride)
{
    const char *apart = format("lanes are %s apart", bytes(stride));
    const char *verb = site->kind->action == LOAD ? "read" : "write";

    if (2 * cost_if_swapped(site).actual <= site->counts[SECTORS]) {
        struct swap swap = try_swap(kernel);
        const char *cause =
            format("%s, as threadIdx.x goes down a column and threadIdx.y does not", apart);
        if (swap.sectors < kernel->counts[SECTORS] && 4 * swap.waste_added <= swap.waste_removed)
            return (struct advice){
                "swapped-axes", cause,
                format("swap the roles of x and y, so that neighbouring lanes take neighbouring "
                       "elements, which leaves about %s of the kernel's sectors",
                       percent(swap.sectors, kernel->counts[SECTORS]))};
        return (struct advice){
            "transposed", cause,
            format("pass the data through a tile in shared memory, and %s it here by rows; "
                   "swapping x and y would make other accesses worse",
                   verb)};
    }

    bool uses_all = peers_fill_gaps(site, stride) || walks(site);
    bool fits_a_vector = stride <= WIDEST_VECTOR && (stride & (stride - 1)) == 0;
    if (uses_all && fits_a_vector && site->kind->action != ATOMIC)
        return (struct advice){
            "narrow-access",
            format("%s, and each moves those %s at a time", apart, rounded(site->width)),
            format("move them in one access: use a vector type, or align the struct to %s",
                   bytes(stride))};
    /* A copy of a small struct walks too, so that gets the advice for both, below. */
    if ((walks(site) && stride > LARGEST_STRUCT) || (shape.form == IN_RUNS && uses_all))
        return (struct advice){
            "chunk-per-thread", format("%s, as each thread goes through a range of its own", apart),
            "interleave the threads' elements, so that at each step neighbouring lanes take "
            "neighbouring ones, or let a whole warp share each range"};
    if (stride <= LARGEST_STRUCT)
        return (struct advice){
            "array-of-structs",
            format("%s and use %u of them, as in an array of structs", apart, site->width),
            uses_all ? format("keep each member in an array of its own, or interleave the "
                              "threads' elements, so that neighbouring lanes %s neighbouring bytes",
                              verb)
                     : "keep the elements that are used here next to each other, in an array of "
                       "their own"};
    if (site->width == WIDEST_VECTOR)
        return (struct advice){"short-rows", format("%s, and each uses half of a sector", apart),
                               "take 32 bytes or more of each row, with neighbouring lanes"};
    return (struct advice){
        "strided", format("%s, as down a column, so each has a sector of its own", apart),
        format("let neighbouring lanes take neighbouring elements: store %s transposed, or pass "
               "the data through a tile in shared memory",
               array_of(site))};
}

/* ---- Alignment ------------------------------------------------------------------------------- */

/* Whether the same pattern is also used at another alignment, by a loop or by a peer. */
static bool is_stencil(const struct site *site)
{
    const struct request *own = &site->worst;
    if (own->loop_step != 0 && llabs(own->loop_step) < SECTOR_BYTES)
        return true;
    EACH_PEER (peer, site) {
        const struct request *other = &peer->worst;
        if (site->array && peer->kind == site->kind && other->active &&
            is_dense(other, peer->width) == is_dense(own, site->width) &&
            (lowest_offset(other) - lowest_offset(own)) % SECTOR_BYTES != 0)
            return true;
    }
    return false;
}

static const char *pad_rows(int64_t row_bytes)
{
    return format("pad each row to %s",
                  bytes((llabs(row_bytes) / SECTOR_BYTES + 1) * SECTOR_BYTES));
}

static unsigned lanes_to_fill_a_sector(const struct site *site)
{
    return (SECTOR_BYTES + site->width - 1) / site->width;
}

static const char *widen_block(const struct site *site)
{
    return format("make the block's width a multiple of %u threads", lanes_to_fill_a_sector(site));
}

static struct advice advise_on_alignment(const struct site *site)
{
    const char *cause = format("the lanes are adjacent, but start %s into a sector",
                               bytes(lowest_offset(&site->worst) % SECTOR_BYTES));
    if (is_stencil(site))
        return (struct advice){
            "misaligned", cause,
            format("no alignment suits all the offsets at which %s is used, and the cache often "
                   "has the extra sector; a tile in shared memory would move each byte once",
                   array_of(site))};

    const struct request *worst = &site->worst;
    const char *cure = "start each warp at a multiple of 32 bytes: shift the data or the threads, "
                       "or if rows cause it, pad them to such a multiple";
    if (worst->y_step % SECTOR_BYTES != 0 && llabs(worst->y_step) > SECTOR_BYTES)
        cure = pad_rows(worst->y_step);
    else if (worst->block_dim[1] == 1 && worst->block[0] > 0 &&
             worst->block_dim[0] % lanes_to_fill_a_sector(site) != 0)
        cure = widen_block(site);
    return (struct advice){"misaligned", cause, cure};
}

/* Each run of lanes is adjacent in itself. */
static struct advice advise_on_runs(const struct site *site, struct shape shape)
{
    int64_t run_bytes = (int64_t)shape.run * site->width;
    const char *cause = format("each %u lanes cover %s, and the next are %s further on", shape.run,
                               bytes(run_bytes), bytes(shape.jump));
    if (run_bytes % SECTOR_BYTES != 0 && shape.run == site->worst.block_dim[0])
        return (struct advice){"short-rows", cause, widen_block(site)};
    if (run_bytes % SECTOR_BYTES != 0)
        return (struct advice){
            "short-rows", cause,
            format("let %u neighbouring lanes, or a multiple, take adjacent elements",
                   lanes_to_fill_a_sector(site))};
    if (shape.jump % SECTOR_BYTES != 0)
        return (struct advice){"misaligned", format("%s, which is no multiple of a sector", cause),
                               pad_rows(shape.jump)};
    return advise_on_alignment(site);
}

struct advice advise_on_sectors(const struct kernel *kernel, const struct site *site)
{
    const struct request *request = &site->worst;
    if (is_dense(request, site->width))
        return advise_on_alignment(site);

    struct shape shape = shape_of(request);
    int64_t stride = llabs(shape.stride);
    if (shape.form == SCATTERED)
        return (struct advice){
            "scattered", "the addresses follow no stride, as when indices come from memory",
            "sort or group the indices, or reorder the data, so that neighbouring lanes take "
            "elements that are close together"};
    if (shape.form == BY_BITS)
        return (struct advice){
            "strided", "the lanes are spread over several rows, and fill few of their sectors",
            "give neighbouring lanes neighbouring elements, 32 aligned bytes or more together"};
    if (stride > site->width)
        return advise_on_stride(kernel, site, shape, stride);
    if (!is_one_run(request->active))
        return (struct advice){
            "idle-lanes",
            format("only %u lanes are active, and the others' elements lie between theirs",
                   lane_count(request->active)),
            "keep the elements that are used here next to each other"};
    if (stride == 0)
        return advise_on_stride(kernel, site, shape, llabs(shape.jump));
    return advise_on_runs(site, shape);
}
