/* The profile's records, one for each key, and their lines of JSON. docs/profiling.md has the
 * format. A program may make millions of launches, so a key is spelled once and numbers go without
 * printf. */
#include "profile.h"

#include "lib/json.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum field {
    REQUESTS,
    LANES,
    SECTORS,
    IDEAL_SECTORS,
    BYTES,
    WAVEFRONTS,
    IDEAL_WAVEFRONTS,
    CONTENDED,
    MOST_ON_ONE,
    DIVERGENT,
    BLOCKS,
    COUNTED_BLOCKS,
    WARPS,
    FLOPS /* one for each kind */
};

enum { FIELDS = FLOPS + GPUSHIM__FLOP_KINDS };

#define NAME(text) {",\"" text "\":", sizeof(text) + 3}

static const struct {
    const char *text;
    size_t length;
} names[FIELDS] = {
    [REQUESTS] = NAME("requests"),
    [LANES] = NAME("lanes"),
    [SECTORS] = NAME("sectors"),
    [IDEAL_SECTORS] = NAME("ideal_sectors"),
    [BYTES] = NAME("bytes"),
    [WAVEFRONTS] = NAME("wavefronts"),
    [IDEAL_WAVEFRONTS] = NAME("ideal_wavefronts"),
    [CONTENDED] = NAME("contended"),
    [MOST_ON_ONE] = NAME("most_on_one"),
    [DIVERGENT] = NAME("divergent"),
    [FLOPS + GPUSHIM__FLOPS16] = NAME("flops16"),
    [FLOPS + GPUSHIM__FLOPS32] = NAME("flops32"),
    [FLOPS + GPUSHIM__FLOPS64] = NAME("flops64"),
    [FLOPS + GPUSHIM__MATRIX_FLOPS] = NAME("matrix_flops"),
    [BLOCKS] = NAME("blocks"),
    [COUNTED_BLOCKS] = NAME("counted_blocks"),
    [WARPS] = NAME("warps"),
};

struct gpushim__record {
    struct gpushim__named_kernel *kernel;
    struct gpushim__text key; /* what follows the kernel's name in its line */

    /* For sorting. The first is the length of the key up to its line. */
    size_t file_end;
    uint32_t line, column;
    bool is_launch;

    uint32_t fields;                       /* a bit for each that it has */
    uint64_t totals[FIELDS], news[FIELDS]; /* the second are of the launch in hand */
    struct gpushim__worst worst;
    struct gpushim__steps steps, new_steps; /* of the worst's launch, and of that in hand */
    bool is_changed, has_new_worst;
    struct gpushim__record *next_changed;
};

/* ---- Keys ------------------------------------------------------------------------------------ */

static int compare_starts(const char *a, size_t a_length, const char *b, size_t b_length)
{
    int order = memcmp(a, b, a_length < b_length ? a_length : b_length);
    return order ? order : (a_length > b_length) - (a_length < b_length);
}

static int compare_records(const void *first, const void *second)
{
    const struct gpushim__record *a = first, *b = second;
    int order = a->is_launch - b->is_launch;
    order = order ? order : compare_starts(a->key.data, a->file_end, b->key.data, b->file_end);
    order = order ? order : (a->line > b->line) - (a->line < b->line);
    order = order ? order : (a->column > b->column) - (a->column < b->column);
    return order ? order : strcmp(a->key.data, b->key.data);
}

static struct gpushim__record start_key(struct gpushim__named_kernel *kernel, const char *file,
                                        uint32_t line)
{
    struct gpushim__record record = {.kernel = kernel, .line = line, .fields = 1u << REQUESTS};
    gpushim__add_json_string(&record.key, ",\"file\":", file);
    record.file_end = record.key.length;
    gpushim__add_text(&record.key, ",\"line\":%u", line);
    return record;
}

/* It takes over the key. */
static struct gpushim__record *find_or_add(struct gpushim__records *records,
                                           const struct gpushim__record *wanted)
{
    struct gpushim__record *made = wanted->key.incomplete ? NULL : malloc(sizeof *made);
    if (made)
        *made = *wanted;
    struct gpushim__record **found =
        made ? tsearch(made, &made->kernel->records, compare_records) : NULL;
    if (!found || *found != made) {
        free(wanted->key.data);
        free(made);
    }
    records->incomplete |= !found;
    return found ? *found : NULL;
}

static void describe_access(struct gpushim__record *record,
                            const struct gpushim__observed_site *site,
                            enum gpushim__site_space space)
{
    static const char *const spaces[] = {[GPUSHIM__GLOBAL_SPACE] = "global",
                                         [GPUSHIM__SHARED_SPACE] = "shared",
                                         [GPUSHIM__LOCAL_SPACE] = "local",
                                         [GPUSHIM__CONSTANT_SPACE] = "constant"};
    static const char *const kinds[] = {[GPUSHIM__LOAD_SITE] = "load",
                                        [GPUSHIM__STORE_SITE] = "store",
                                        [GPUSHIM__ATOMIC_SITE] = "atomic"};
    struct gpushim__text *key = &record->key;
    gpushim__add_text(key, ",\"kind\":\"%s-%s\",\"width\":%u", spaces[space], kinds[site->kind],
                      site->width);
    if (site->array)
        gpushim__add_json_string(key, ",\"array\":", site->array);
    if (site->row_bytes)
        gpushim__add_text(key, ",\"row_bytes\":%u", site->row_bytes);
    if (site->element_bytes)
        gpushim__add_text(key, ",\"element_bytes\":%u", site->element_bytes);
    if (site->form == GPUSHIM__LDMATRIX || site->form == GPUSHIM__CP_ASYNC)
        gpushim__add_json_string(
            key, ",\"instruction\":", site->form == GPUSHIM__LDMATRIX ? "ldmatrix" : "cp.async");

    if (space == GPUSHIM__LOCAL_SPACE)
        return;
    record->fields |= space == GPUSHIM__GLOBAL_SPACE
                          ? 1u << SECTORS | 1u << IDEAL_SECTORS | 1u << BYTES
                          : 1u << WAVEFRONTS | 1u << IDEAL_WAVEFRONTS;
    if (site->kind == GPUSHIM__ATOMIC_SITE)
        record->fields |= 1u << CONTENDED | 1u << MOST_ON_ONE;
}

struct gpushim__record *gpushim__site_record(struct gpushim__records *records,
                                             struct gpushim__named_kernel *kernel,
                                             const struct gpushim__observed_site *site,
                                             enum gpushim__site_space space)
{
    struct gpushim__record record = start_key(kernel, site->file, site->line);
    record.column = site->column;
    record.fields |= 1u << LANES;
    gpushim__add_text(&record.key, ",\"column\":%u", site->column);
    gpushim__add_json_string(&record.key, ",\"function\":", site->function);
    if (site->kind == GPUSHIM__BRANCH_SITE) {
        gpushim__add_text(&record.key, ",\"kind\":\"branch\"%s",
                          site->form == GPUSHIM__LOOP_BRANCH ? ",\"loop\":true" : "");
        record.fields |= 1u << DIVERGENT;
    } else if (site->kind == GPUSHIM__BARRIER_SITE || site->kind == GPUSHIM__COMPUTE_SITE) {
        gpushim__add_json_string(
            &record.key, ",\"kind\":", site->kind == GPUSHIM__BARRIER_SITE ? "barrier" : "compute");
    } else {
        describe_access(&record, site, space);
    }
    return find_or_add(records, &record);
}

struct gpushim__record *gpushim__launch_record(struct gpushim__records *records,
                                               struct gpushim__named_kernel *kernel,
                                               const struct gpushim__observed *observed,
                                               const char *uncounted)
{
    struct gpushim__record record =
        start_key(kernel, observed ? observed->file : "", observed ? observed->line : 0);
    record.is_launch = true;
    record.fields |= 1u << BLOCKS | 1u << COUNTED_BLOCKS | 1u << WARPS;
    gpushim__add_json_string(
        &record.key, ",\"kind\":\"launch\",\"directory\":", observed ? observed->directory : "");
    if (!observed)
        gpushim__add_json_string(&record.key, ",\"uncounted\":", uncounted);
    return find_or_add(records, &record);
}

/* ---- Lines ----------------------------------------------------------------------------------- */

enum { MOST_DIGITS = 20 };

static char *spell_number(char *at, uint64_t number)
{
    char digits[MOST_DIGITS], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    while (first < digits + sizeof digits)
        *at++ = *first++;
    return at;
}

static void spell_distance(const char *name, struct gpushim__distance distance,
                           struct gpushim__text *text)
{
    if (distance.is_known)
        gpushim__add_text(text, ",\"%s\":%" PRId64, name, distance.bytes);
}

static void spell_worst(const struct gpushim__record *record, struct gpushim__text *text)
{
    const struct gpushim__worst *worst = &record->worst;
    gpushim_dim3 block = gpushim__unpack_block(worst->block), dim = worst->block_dim;
    gpushim__add_text(text,
                      ",\"worst\":{\"block\":[%u,%u,%u],\"block_dim\":[%u,%u,%u],\"warp\":%u,"
                      "\"cost\":%u,\"ideal\":%u",
                      block.x, block.y, block.z, dim.x, dim.y, dim.z, worst->warp, worst->cost,
                      worst->ideal);
    if (worst->phase_lanes)
        gpushim__add_text(text, ",\"phase_lanes\":%u", worst->phase_lanes);
    spell_distance("start", worst->start, text);
    spell_distance("step_loop", record->steps.loop, text);
    spell_distance("step_y", record->steps.y, text);
    gpushim__add_text(text, ",\"%s\":", record->fields >> DIVERGENT & 1 ? "taken" : "offsets");

    char list[GPUSHIM__WARP_SIZE * (1 + MOST_DIGITS) + sizeof "]}"], *at = list;
    for (unsigned lane = 0; lane < GPUSHIM__WARP_SIZE; lane++) {
        *at++ = lane ? ',' : '[';
        at = worst->lanes >> lane & 1 ? spell_number(at, worst->values[lane]) : stpcpy(at, "null");
    }
    gpushim__add_bytes(text, list, (size_t)(stpcpy(at, "]}") - list));
}

static void spell(const struct gpushim__record *record, const uint64_t *counts, bool with_worst,
                  struct gpushim__text *text)
{
    char all[FIELDS * (sizeof ",\"ideal_wavefronts\":" + MOST_DIGITS)], *at = all;
    for (uint32_t left = record->fields; left; left &= left - 1) {
        int field = __builtin_ctz(left);
        at = spell_number(mempcpy(at, names[field].text, names[field].length), counts[field]);
    }
    gpushim__add_bytes(text, record->kernel->start.data, record->kernel->start.length);
    gpushim__add_bytes(text, record->key.data, record->key.length);
    gpushim__add_bytes(text, all, (size_t)(at - all));
    if (with_worst)
        spell_worst(record, text);
    gpushim__add_bytes(text, "}\n", 2);
}

static void spell_node(const void *node, VISIT visit, void *text)
{
    const struct gpushim__record *record = *(const struct gpushim__record *const *)node;
    if ((visit == postorder || visit == leaf) && record->totals[REQUESTS] > 0)
        spell(record, record->totals, record->worst.rank > 0, text);
}

void gpushim__spell_kernel(const struct gpushim__named_kernel *kernel, struct gpushim__text *text)
{
    twalk_r(kernel->records, spell_node, text);
}

/* ---- Counts ---------------------------------------------------------------------------------- */

/* A sum goes to each field that it could be, and the record's own are the ones that are spelled. */
void gpushim__add_counts(struct gpushim__records *records, struct gpushim__record *record,
                         const struct gpushim__observed_site *site,
                         const struct gpushim__site_counts *counts)
{
    const struct gpushim__sums *sums = &counts->sums;
    uint64_t *news = record->news;
    news[REQUESTS] += sums->requests * site->instructions;
    news[LANES] += sums->lanes * site->instructions;
    news[SECTORS] = news[WAVEFRONTS] += sums->cost;
    news[IDEAL_SECTORS] = news[IDEAL_WAVEFRONTS] += sums->ideal;
    news[BYTES] += sums->bytes;
    news[CONTENDED] += sums->contended;
    news[MOST_ON_ONE] += sums->most_on_one;
    news[DIVERGENT] += sums->cost - sums->ideal;
    for (unsigned kind = 0; kind < GPUSHIM__FLOP_KINDS; kind++) {
        news[FLOPS + kind] += sums->lanes * site->flops[kind];
        record->fields |= (uint32_t)(site->flops[kind] > 0) << (FLOPS + kind);
    }

    if (counts->steps.loop.is_known || counts->steps.y.is_known)
        record->new_steps = counts->steps;
    if (counts->worst && gpushim__compare_worst(counts->worst, &record->worst) < 0) {
        record->worst = *counts->worst;
        record->has_new_worst = true;
    }
    if (!record->is_changed) {
        record->is_changed = true;
        record->next_changed = records->changed;
        records->changed = record;
    }
}

static void settle(struct gpushim__record *record, struct gpushim__text *text)
{
    if (record->has_new_worst)
        record->steps = record->new_steps;
    record->new_steps = (struct gpushim__steps){0};
    spell(record, record->news, record->has_new_worst, text);
    for (unsigned field = 0; field < FIELDS; field++) {
        record->totals[field] += record->news[field];
        record->news[field] = 0;
    }
    record->is_changed = record->has_new_worst = false;
}

void gpushim__add_launch(struct gpushim__records *records, struct gpushim__record *launch,
                         uint64_t blocks, uint64_t counted_blocks, unsigned warps_per_block,
                         struct gpushim__text *text)
{
    for (; records->changed; records->changed = records->changed->next_changed)
        settle(records->changed, text);
    launch->news[REQUESTS] = 1;
    launch->news[BLOCKS] = blocks;
    launch->news[COUNTED_BLOCKS] = counted_blocks;
    launch->news[WARPS] = counted_blocks * warps_per_block;
    settle(launch, text);
}
