/* Counts what warps do. A kernel mostly makes a few patterns of addresses again and again, moved
 * about in memory. So patterns are cached with their costs. */
#include "costs.h"
#include "profile.h"
#include "sampling.h"
#include "vectors.h"

#include <stdlib.h>
#include <string.h>

enum { LANES = GPUSHIM__WARP_SIZE, PER_VECTOR = 4, VECTORS = LANES / PER_VECTOR };
enum { PATTERN_BITS = 8 }; /* the cache is direct-mapped */

struct pattern {
    gpushim__u64x4 distances[VECTORS]; /* from the first active lane; 0 if idle */
    uint64_t rest; /* the lanes, and all else that the cost depends on; 0 in an empty entry */
    struct gpushim__cost cost;
};

/* Of one point, in one space. */
struct counter {
    struct gpushim__sums sums;
    const struct pattern *last; /* the entry that it last used; or NULL */
    unsigned misses;            /* in a row */
    struct gpushim__worst worst;
};

/* The first two addresses of the lowest thread so far. */
struct trail {
    unsigned rank, length;
    uint64_t addresses[2];
};

struct point {
    uint64_t runs, lanes;
    const struct gpushim__observed_site *site; /* its own; NULL if it only counts those two */
    struct counter *counters; /* for its site's space; or GPUSHIM__BY_ADDRESS, one for each */
    struct trail trails[2];   /* of it and its copies, among threads of even and of odd y */
};

/* ---- Tallies --------------------------------------------------------------------------------- */

static unsigned counters_of(const struct gpushim__observed_site *site)
{
    if (site->kind == GPUSHIM__BARRIER_SITE || site->kind == GPUSHIM__COMPUTE_SITE ||
        site->space == GPUSHIM__LOCAL_SPACE)
        return 0;
    return site->space == GPUSHIM__BY_ADDRESS ? GPUSHIM__LOCAL_SPACE + 1 : 1;
}

struct gpushim__tally *gpushim__new_tally(const struct gpushim__observed *observed)
{
    size_t count = 0;
    for (uint32_t i = 0; i < observed->site_count; i++)
        count += counters_of(&observed->sites[i]);
    struct gpushim__tally *tally = malloc(sizeof *tally);
    if (!tally)
        return NULL;
    *tally =
        (struct gpushim__tally){.observed = observed,
                                .points = calloc(observed->point_count + 1, sizeof(struct point)),
                                .counters = calloc(count + 1, sizeof(struct counter)),
                                .patterns = calloc(1 << PATTERN_BITS, sizeof(struct pattern))};
    if (!tally->points || !tally->counters || !tally->patterns) {
        gpushim__free_tally(tally);
        return NULL;
    }

    struct counter *counters = tally->counters;
    for (uint32_t i = 0; i < observed->site_count; i++) {
        const struct gpushim__observed_site *site = &observed->sites[i];
        if (counters_of(site))
            tally->points[site->point] = (struct point){.site = site, .counters = counters};
        counters += counters_of(site);
    }
    return tally;
}

void gpushim__free_tally(struct gpushim__tally *tally)
{
    free(tally->patterns);
    free(tally->counters);
    free(tally->points);
    free(tally);
}

void gpushim__start_tally(struct gpushim__tally *tally, const struct gpushim__job *job)
{
    tally->block_width = job->block.x;
    tally->block = UINT64_MAX;
}

static struct gpushim__steps steps_of(const struct trail trails[2], unsigned block_width)
{
    bool odd_is_lower = !trails[0].length || (trails[1].length && trails[1].rank < trails[0].rank);
    const struct trail *lowest = &trails[odd_is_lower], *other = &trails[!odd_is_lower];
    return (struct gpushim__steps){
        .loop = {lowest->length == 2, (int64_t)(lowest->addresses[1] - lowest->addresses[0])},
        .y = {other->length && other->rank == lowest->rank + block_width,
              (int64_t)(other->addresses[0] - lowest->addresses[0])}};
}

void gpushim__empty_tally(struct gpushim__tally *tally,
                          void (*take)(void *user, const struct gpushim__site_counts *counts),
                          void *user)
{
    const struct gpushim__observed *observed = tally->observed;
    for (uint32_t i = 0; i < observed->site_count; i++) {
        const struct gpushim__observed_site *site = &observed->sites[i];
        const struct point *point = &tally->points[site->point];
        if (point->runs == 0)
            continue;
        struct gpushim__site_counts counts = {
            i, site->space, .sums = {.requests = point->runs, .lanes = point->lanes}};
        if (point->site != site)
            take(user, &counts);
        for (unsigned n = 0; n < counters_of(site); n++) {
            struct counter *counter = &point->counters[n];
            counts.space = site->space == GPUSHIM__BY_ADDRESS ? n : site->space;
            counts.sums = counter->sums;
            counts.worst = counts.space == GPUSHIM__LOCAL_SPACE ? NULL : &counter->worst;
            counts.steps =
                site->space == GPUSHIM__GLOBAL_SPACE && site->width
                    ? steps_of(tally->points[site->first_copy].trails, tally->block_width)
                    : (struct gpushim__steps){0};
            if (counts.sums.requests > 0)
                take(user, &counts);
            counter->sums = (struct gpushim__sums){0};
            counter->worst.rank = 0;
        }
    }
    for (struct point *each = tally->points; each < tally->points + observed->point_count; each++)
        *each = (struct point){.site = each->site, .counters = each->counters};
}

/* ---- Points ---------------------------------------------------------------------------------- */

static void begin_block(struct gpushim__tally *tally, const struct gpushim__block_context *context)
{
    const struct gpushim__node *launch = context->job->node;
    gpushim_dim3 idx = context->block.idx, grid = context->block.grid;
    uint64_t rank = ((uint64_t)idx.z * grid.y + idx.y) * grid.x + idx.x;
    tally->block = gpushim__pack_block(idx);
    tally->is_counted = rank == gpushim__next_counted(launch, rank);
    tally->is_first = rank == gpushim__next_counted(launch, 0);
}

GPUSHIM__INLINED unsigned count_lanes(uint32_t lanes)
{
    return lanes == UINT32_MAX ? LANES : (unsigned)__builtin_popcount(lanes);
}

/* Gives NULL if there is nothing more to count. */
GPUSHIM__INLINED struct point *reach_point(struct gpushim__block_context *context,
                                           struct gpushim__warp_step step)
{
    struct gpushim__tally *tally = context->counts;
    if (gpushim__pack_block(context->block.idx) != tally->block)
        begin_block(tally, context);
    if (!tally->is_counted)
        return NULL;
    struct point *point = &tally->points[step.point];
    point->runs++;
    point->lanes += count_lanes(step.lanes);
    return point->site ? point : NULL;
}

/* ---- The worst request ----------------------------------------------------------------------- */

static int compare_places(uint64_t block, unsigned warp, const struct gpushim__worst *other)
{
    if (block != other->block)
        return block < other->block ? -1 : 1;
    return (warp > other->warp) - (warp < other->warp);
}

int gpushim__compare_worst(const struct gpushim__worst *a, const struct gpushim__worst *b)
{
    if (a->rank != b->rank)
        return a->rank > b->rank ? -1 : 1;
    int order = compare_places(a->block, a->warp, b);
    for (unsigned lane = 0; lane < LANES && order == 0; lane++)
        order = (a->values[lane] > b->values[lane]) - (a->values[lane] < b->values[lane]);
    if (order == 0 && a->lanes != b->lanes)
        order = a->lanes > b->lanes ? -1 : 1;
    if (order == 0 && a->start.bytes != b->start.bytes)
        order = a->start.bytes < b->start.bytes ? -1 : 1;
    return order ? order : memcmp(&a->block_dim, &b->block_dim, sizeof a->block_dim);
}

/* Adds a request to the sums. If it is the worst so far, the caller fills in its values. */
GPUSHIM__INLINED bool add_request(const struct gpushim__block_context *context,
                                  struct counter *counter, struct gpushim__warp_step step,
                                  unsigned active, const struct gpushim__cost *cost)
{
    struct gpushim__sums *sums = &counter->sums;
    sums->requests++;
    sums->lanes += active;
    sums->cost += cost->actual;
    sums->ideal += cost->ideal;
    sums->bytes += cost->bytes;
    sums->contended += cost->contended;
    sums->most_on_one += cost->most_on_one;

    const struct gpushim__tally *tally = context->counts;
    unsigned rank = 1 + (cost->actual - cost->ideal) * (LANES + 1) + cost->most_on_one;
    if (rank < counter->worst.rank ||
        (rank == counter->worst.rank &&
         compare_places(tally->block, step.warp, &counter->worst) >= 0))
        return false;
    counter->worst = (struct gpushim__worst){.rank = rank,
                                             .warp = step.warp,
                                             .block = tally->block,
                                             .block_dim = context->block.dim,
                                             .cost = cost->actual,
                                             .ideal = cost->ideal,
                                             .phase_lanes = cost->phase_lanes,
                                             .lanes = step.lanes};
    return true;
}

/* Addresses differ from run to run, but their places in a line of the cache do not. */
static void keep_offsets(const struct gpushim__block_context *context,
                         const struct gpushim__observed_site *site, struct gpushim__worst *worst,
                         const uint64_t *addresses)
{
    uint64_t lowest = UINT64_MAX;
    EACH_LANE (lane, worst->lanes)
        lowest = addresses[lane] < lowest ? addresses[lane] : lowest;
    lowest -= lowest % GPUSHIM__LINE_BYTES;
    EACH_LANE (lane, worst->lanes)
        worst->values[lane] = addresses[lane] - lowest;

    const char *array = context->shared + site->shared_start;
    if (site->space == GPUSHIM__SHARED_SPACE)
        worst->start = (struct gpushim__distance){true, (int64_t)(lowest - (uintptr_t)array)};
}

/* It keeps the same threads in whatever order warps come. */
static void extend_trails(struct trail trails[2], gpushim_dim3 dim, struct gpushim__warp_step step,
                          const uint64_t *addresses)
{
    for (uint32_t left = step.lanes; left;) {
        unsigned lane = (unsigned)__builtin_ctz(left), rank = step.warp * LANES + lane;
        struct trail *trail = &trails[rank / dim.x % dim.y % 2];
        if (trail->length == 0 || rank < trail->rank)
            *trail = (struct trail){.rank = rank};
        if (rank == trail->rank && trail->length < 2)
            trail->addresses[trail->length++] = addresses[lane];
        unsigned next_row = lane + dim.x - rank % dim.x;
        left = next_row < LANES ? left >> next_row << next_row : 0;
    }
}

/* ---- Branches and accesses ------------------------------------------------------------------- */

void gpushim__count_branches(struct gpushim__block_context *context, struct gpushim__warp_step step,
                             uint32_t taken)
{
    const struct point *point = reach_point(context, step);
    if (!point)
        return;
    struct gpushim__cost cost = {.actual = step.lanes & taken && step.lanes & ~taken ? 2 : 1,
                                 .ideal = 1};
    if (add_request(context, point->counters, step, count_lanes(step.lanes), &cost))
        EACH_LANE (lane, step.lanes)
            point->counters->worst.values[lane] = taken >> lane & 1;
}

GPUSHIM__INLINED void find_pattern(const struct gpushim__observed_site *site,
                                   enum gpushim__site_space space, uint32_t lanes,
                                   const uint64_t *addresses, struct pattern *pattern)
{
    const gpushim__u64x4 bits = {1, 2, 4, 8};
    uint64_t first = addresses[__builtin_ctz(lanes)];
    EACH_VECTOR (v) {
        pattern->distances[v] = ((const gpushim__u64x4 *)addresses)[v] - first;
        if (lanes != UINT32_MAX)
            pattern->distances[v] &= ~(gpushim__u64x4)((bits << PER_VECTOR * v & lanes) == 0);
    }
    uint64_t place = first & (space == GPUSHIM__SHARED_SPACE ? (site->width - 1) | 3
                                                             : GPUSHIM__SECTOR_BYTES - 1);
    uint64_t access = site->width | site->kind << 8 | site->form << 12 | (unsigned)space << 16;
    pattern->rest = lanes | place << 32 | access << 40;
}

GPUSHIM__INLINED bool is_same(const struct pattern *a, const struct pattern *b)
{
    gpushim__u64x4 differences = {0};
    if (a->rest != b->rest)
        return false;
    EACH_VECTOR (v)
        differences |= a->distances[v] ^ b->distances[v];
    return !(differences[0] | differences[1] | differences[2] | differences[3]);
}

/* Fletcher's two sums, and then a multiplicative hash. */
GPUSHIM__INLINED size_t hash_of(const struct pattern *pattern)
{
    const gpushim__u32x8 odd = {0x9e3779b1, 0x85ebca6b, 0xc2b2ae35, 0x27d4eb2f,
                                0x165667b1, 0xd3a2646d, 0xfd7046c5, 0xb55a4f09};
    gpushim__u64x4 sum = {0}, sum_of_sums = {0};
    EACH_VECTOR (v)
        sum_of_sums += sum += pattern->distances[v];
    gpushim__u64x4 mixed = (gpushim__u64x4)((gpushim__u32x8)(sum << 32 ^ sum_of_sums) * odd);
    return (mixed[0] + mixed[1] + mixed[2] + mixed[3] + pattern->rest) * 0x9e3779b97f4a7c15 >>
           (64 - PATTERN_BITS);
}

/* A point that gathers at random stops asking the cache, but for a few tries now and then. */
GPUSHIM__INLINED struct gpushim__cost find_cost(struct gpushim__tally *tally,
                                                struct counter *counter,
                                                const struct gpushim__observed_site *site,
                                                enum gpushim__site_space space, uint32_t lanes,
                                                const uint64_t *addresses)
{
    enum { TRIES = 16, PERIOD = 128 };
    if (space == GPUSHIM__GLOBAL_SPACE && !(lanes & (lanes - 1)))
        return gpushim__cost_of_one_lane(site);
    if (counter->misses++ % PERIOD >= TRIES)
        return gpushim__cost_of(site, space, lanes, addresses);

    struct pattern wanted;
    find_pattern(site, space, lanes, addresses, &wanted);
    if (!counter->last || !is_same(counter->last, &wanted)) {
        struct pattern *entry = &tally->patterns[hash_of(&wanted)];
        counter->last = entry;
        if (!is_same(entry, &wanted)) {
            EACH_VECTOR (v)
                entry->distances[v] = wanted.distances[v];
            entry->rest = wanted.rest;
            return entry->cost = gpushim__cost_of(site, space, lanes, addresses);
        }
    }
    counter->misses = 0;
    return counter->last->cost;
}

GPUSHIM__INLINED void count_request(const struct gpushim__block_context *context,
                                    const struct point *point, enum gpushim__site_space space,
                                    struct gpushim__warp_step step, unsigned active,
                                    const uint64_t *addresses)
{
    struct gpushim__tally *tally = context->counts;
    const struct gpushim__observed_site *site = point->site;
    struct counter *counter = &point->counters[site->space == space ? 0 : space];
    struct gpushim__cost cost = find_cost(tally, counter, site, space, step.lanes, addresses);
    if (add_request(context, counter, step, active, &cost))
        keep_offsets(context, site, &counter->worst, addresses);
    if (tally->is_first && site->space == GPUSHIM__GLOBAL_SPACE)
        extend_trails(tally->points[site->first_copy].trails, context->block.dim, step, addresses);
}

/* Bit k says whether lane k's address is in the range, whether or not that lane is active. */
GPUSHIM__INLINED uint32_t lanes_within(const uint64_t *addresses, const void *start, size_t bytes)
{
    const gpushim__u64x4 bits = {1, 2, 4, 8};
    gpushim__u64x4 found = {0};
    EACH_VECTOR (v)
        found |=
            (gpushim__u64x4)(((const gpushim__u64x4 *)addresses)[v] - (uintptr_t)start < bytes) &
            bits << PER_VECTOR * v;
    return (uint32_t)(found[0] | found[1] | found[2] | found[3]);
}

/* Warp code keeps private arrays on its stack, or with its gangs' state. */
GPUSHIM__INLINED uint32_t local_lanes(const struct gpushim__block_context *context,
                                      struct gpushim__warp_step step, const uint64_t *addresses)
{
    const struct gpushim__stack *stack = gpushim__stack_of(gpushim__running());
    if (context->job->plan.warp_code)
        return lanes_within(addresses, stack->map, stack->map_bytes) |
               lanes_within(addresses, context->gang_map, context->gang_map_bytes);
    uint32_t found = 0;
    EACH_LANE (lane, step.lanes) {
        stack = gpushim__stack_of(context->progress[step.warp * LANES + lane].fiber);
        found |= (uint32_t)(addresses[lane] - (uintptr_t)stack->map < stack->map_bytes) << lane;
    }
    return found;
}

/* Its lanes may reach several spaces, each with a request of its own. And ldmatrix cannot read
 * global memory: a fragment there is loaded by words, one tile at a time. */
GPUSHIM__INLINED void count_in_parts(const struct gpushim__block_context *context,
                                     const struct point *point, struct gpushim__warp_step step,
                                     const uint64_t *addresses)
{
    enum { ROWS_IN_TILE = 8 };
    const struct gpushim__observed_site *site = point->site;
    bool is_matrix = site->form == GPUSHIM__LDMATRIX;
    uint32_t left = step.lanes & (is_matrix ? UINT32_MAX >> (LANES - site->rows) : UINT32_MAX);
    if (site->form == GPUSHIM__CP_ASYNC || site->form == GPUSHIM__POLL)
        left &= ~lanes_within(addresses, NULL, 1);
    uint32_t shared = 0, local = 0;
    if (site->space == GPUSHIM__BY_ADDRESS) {
        shared = lanes_within(addresses, context->shared, GPUSHIM__SHARED_ROOM);
        local = local_lanes(context, step, addresses);
    }

    for (; left; left &= ~step.lanes) {
        enum gpushim__site_space space = site->space != GPUSHIM__BY_ADDRESS ? site->space
                                         : left & shared                    ? GPUSHIM__SHARED_SPACE
                                         : left & local                     ? GPUSHIM__LOCAL_SPACE
                                                                            : GPUSHIM__GLOBAL_SPACE;
        step.lanes = left & (left & shared ? shared : left & local ? local : UINT32_MAX);
        if (is_matrix && space != GPUSHIM__SHARED_SPACE)
            step.lanes &= ((1u << ROWS_IN_TILE) - 1) << __builtin_ctz(step.lanes);
        count_request(context, point, space, step, is_matrix ? LANES : count_lanes(step.lanes),
                      addresses);
    }
}

GPUSHIM__INLINED void count_accesses(struct gpushim__block_context *context,
                                     struct gpushim__warp_step step, const uint64_t *addresses)
{
    const struct point *point = reach_point(context, step);
    if (!point)
        return;
    if (point->site->space == GPUSHIM__BY_ADDRESS || point->site->form != GPUSHIM__PLAIN_FORM)
        count_in_parts(context, point, step, addresses);
    else
        count_request(context, point, point->site->space, step, count_lanes(step.lanes), addresses);
}

GPUSHIM__FOR_AVX2 void count_with_avx2(struct gpushim__block_context *context,
                                       struct gpushim__warp_step step, const uint64_t *addresses)
{
    count_accesses(context, step, addresses);
}

__attribute__((noinline)) static void count_without_avx2(struct gpushim__block_context *context,
                                                         struct gpushim__warp_step step,
                                                         const uint64_t *addresses)
{
    count_accesses(context, step, addresses);
}

void gpushim__count_accesses(struct gpushim__block_context *context, struct gpushim__warp_step step,
                             const uint64_t addresses[GPUSHIM__WARP_SIZE])
{
    (GPUSHIM__HAS_AVX2 ? count_with_avx2 : count_without_avx2)(context, step, addresses);
}
