/* Reads profiles: checks each line, adds up the records, and groups them by kernel. */
#include "profile.h"
#include "words.h"

#include <ctype.h>
#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1, LONGEST_LINE = 1 << 20, WIDEST_ACCESS = 16, MOST_THREADS = 1024 };
#define FARTHEST_OFFSET ((json_int_t)1 << 56) /* beyond any address, and safe to multiply by 32 */

static const struct kind kinds[] = {
    {"global-load", GLOBAL, LOAD},     {"global-store", GLOBAL, STORE},
    {"global-atomic", GLOBAL, ATOMIC}, {"shared-load", SHARED, LOAD},
    {"shared-store", SHARED, STORE},   {"shared-atomic", SHARED, ATOMIC},
    {"constant-load", CONSTANT, LOAD}, {"local-load", LOCAL, LOAD},
    {"local-store", LOCAL, STORE},     {"branch", NO_SPACE, BRANCH},
    {"barrier", NO_SPACE, BARRIER},    {"compute", NO_SPACE, COMPUTE},
    {"launch", NO_SPACE, LAUNCH},
};

static const char *const counter_names[COUNTERS] = {
    [REQUESTS] = "requests",
    [ACTIVE_LANES] = "lanes",
    [SECTORS] = "sectors",
    [IDEAL_SECTORS] = "ideal_sectors",
    [WAVEFRONTS] = "wavefronts",
    [IDEAL_WAVEFRONTS] = "ideal_wavefronts",
    [MOST_ON_ONE] = "most_on_one",
    [DIVERGENT] = "divergent",
    [FLOPS16] = "flops16",
    [FLOPS32] = "flops32",
    [FLOPS64] = "flops64",
    [MATRIX_FLOPS] = "matrix_flops",
    [BLOCKS] = "blocks",
    [COUNTED_BLOCKS] = "counted_blocks",
    [WARPS] = "warps",
};

struct reader {
    const char *path;
    size_t line;
    size_t bytes_searched; /* for the first header */
    bool has_header;
    bool is_mixed; /* with what the program printed, by the last header */

    json_t *texts;   /* from each text to the address of its one copy */
    json_t *indices; /* from each key to its index in `sites` */
    struct site *sites;
    size_t site_count;

    /* The records since the last of kind `launch`. They count once the next such has been read. */
    json_t *pending;
    size_t first_pending_line;
};

_Noreturn static void refuse(const struct reader *reader, const char *why)
{
    fprintf(stderr, "%s:%zu: error: %s\n", printable(reader->path), reader->line, printable(why));
    exit(STATUS_TROUBLE);
}

/* ---- Fields ---------------------------------------------------------------------------------- */

static json_int_t as_integer(const struct reader *reader, const json_t *value, const char *name,
                             json_int_t lowest, json_int_t highest)
{
    json_int_t number = json_integer_value(value);
    if (!json_is_integer(value) || number < lowest || number > highest)
        refuse(reader, format("damaged profile: '%s' must be an integer from %lld to %lld", name,
                              lowest, highest));
    return number;
}

/* 0 if it is absent. */
static json_int_t get_integer(const struct reader *reader, const json_t *object, const char *name,
                              json_int_t lowest, json_int_t highest)
{
    const json_t *value = json_object_get(object, name);
    return value ? as_integer(reader, value, name, lowest, highest) : 0;
}

static unsigned get_unsigned(const struct reader *reader, const json_t *object, const char *name,
                             unsigned highest)
{
    return (unsigned)get_integer(reader, object, name, 0, highest);
}

static int64_t get_distance(const struct reader *reader, const json_t *object, const char *name)
{
    return get_integer(reader, object, name, -FARTHEST_OFFSET, FARTHEST_OFFSET);
}

static const char *get_text(const struct reader *reader, const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    if (!value)
        return NULL;
    const char *text = json_string_value(value);
    if (!text)
        refuse(reader, format("damaged profile: '%s' must be a string", name));
    if (!json_object_get(reader->texts, text))
        json_object_set_new(reader->texts, text, json_integer((intptr_t)format("%s", text)));
    return (const char *)(intptr_t)json_integer_value(json_object_get(reader->texts, text));
}

static const json_t *get_array(const struct reader *reader, const json_t *object, const char *name,
                               size_t size)
{
    const json_t *value = json_object_get(object, name);
    if (json_array_size(value) != size)
        refuse(reader, format("damaged profile: '%s' must be an array of %zu", name, size));
    return value;
}

static void require(const struct reader *reader, const json_t *object, const char *name)
{
    if (!json_object_get(object, name))
        refuse(reader, format("damaged profile: the record has no '%s'", name));
}

/* ---- Records --------------------------------------------------------------------------------- */

static struct request parse_request(const struct reader *reader, const json_t *object,
                                    bool is_branch)
{
    struct request request = {
        .warp = get_unsigned(reader, object, "warp", MOST_THREADS / LANES - 1),
        .phase_lanes = (unsigned)get_integer(reader, object, "phase_lanes", 1, LANES),
        .cost = get_unsigned(reader, object, "cost", UINT_MAX),
        .ideal = get_unsigned(reader, object, "ideal", UINT_MAX),
        .start = get_distance(reader, object, "start"),
        .has_y_step = json_object_get(object, "step_y"),
        .y_step = get_distance(reader, object, "step_y"),
        .has_loop_step = json_object_get(object, "step_loop"),
        .loop_step = get_distance(reader, object, "step_loop"),
    };
    if (!request.phase_lanes)
        request.phase_lanes = LANES;

    const json_t *block = get_array(reader, object, "block", 3);
    const json_t *sides = get_array(reader, object, "block_dim", 3);
    for (size_t i = 0; i < 3; i++) {
        request.block[i] =
            (unsigned)as_integer(reader, json_array_get(block, i), "block", 0, UINT_MAX);
        request.block_dim[i] =
            (unsigned)as_integer(reader, json_array_get(sides, i), "block_dim", 1, MOST_THREADS);
    }

    const char *name = is_branch ? "taken" : "offsets";
    const json_t *lanes = get_array(reader, object, name, LANES);
    for (unsigned lane = 0; lane < LANES; lane++) {
        const json_t *value = json_array_get(lanes, lane);
        if (json_is_null(value))
            continue;
        request.active |= 1u << lane;
        if (is_branch)
            request.taken |= (uint32_t)as_integer(reader, value, name, 0, 1) << lane;
        else
            request.offsets[lane] = as_integer(reader, value, name, 0, FARTHEST_OFFSET);
    }
    return request;
}

static void require_counts(const struct reader *reader, const json_t *record,
                           const struct site *site, enum counter actual, enum counter ideal)
{
    require(reader, record, counter_names[actual]);
    require(reader, record, counter_names[ideal]);
    if (site->counts[ideal] > site->counts[actual])
        refuse(reader, format("damaged profile: '%s' is more than '%s'", counter_names[ideal],
                              counter_names[actual]));
}

/* False for a kind that is not known. */
static bool parse_record(const struct reader *reader, const json_t *record, struct site *site)
{
    require(reader, record, "kind");
    const char *kind = get_text(reader, record, "kind");
    *site = (struct site){0};
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (compare_texts(kinds[i].name, kind) == 0)
            site->kind = &kinds[i];
    if (!site->kind)
        return false;

    static const char *const always[] = {"kernel", "file", "line", "requests"};
    for (size_t i = 0; i < COUNT(always); i++)
        require(reader, record, always[i]);
    site->kernel = get_text(reader, record, "kernel");
    site->file = get_text(reader, record, "file");
    site->function = get_text(reader, record, "function");
    site->array = get_text(reader, record, "array");
    site->instruction = get_text(reader, record, "instruction");
    site->directory = get_text(reader, record, "directory");
    site->uncounted = get_text(reader, record, "uncounted");
    site->line = get_unsigned(reader, record, "line", UINT_MAX);
    site->column = get_unsigned(reader, record, "column", UINT_MAX);
    site->width = get_unsigned(reader, record, "width", WIDEST_ACCESS);
    if (site->width & (site->width - 1))
        refuse(reader, "damaged profile: 'width' must be a power of two");
    site->row_bytes = get_unsigned(reader, record, "row_bytes", UINT_MAX);
    site->element_bytes = get_unsigned(reader, record, "element_bytes", UINT_MAX);
    site->is_loop = json_is_true(json_object_get(record, "loop"));
    for (size_t i = 0; i < COUNTERS; i++)
        site->counts[i] = (double)get_integer(reader, record, counter_names[i], 0, LLONG_MAX);

    bool is_branch = site->kind->action == BRANCH;
    if (site->kind->space == GLOBAL)
        require_counts(reader, record, site, SECTORS, IDEAL_SECTORS);
    else if (site->kind->space == SHARED || site->kind->space == CONSTANT)
        require_counts(reader, record, site, WAVEFRONTS, IDEAL_WAVEFRONTS);
    else if (is_branch)
        require_counts(reader, record, site, REQUESTS, DIVERGENT);
    else if (site->kind->action == LAUNCH)
        require_counts(reader, record, site, BLOCKS, COUNTED_BLOCKS);

    const json_t *worst = json_object_get(record, "worst");
    if (worst && (is_branch || site->width))
        site->worst = parse_request(reader, worst, is_branch);
    return true;
}

static void add_site(struct reader *reader, const struct site *site)
{
    char key[256];
    snprintf(key, sizeof key, "%p %p %p %p %p %p %p %s %u %u %u %u %u %d",
             (const void *)site->kernel, (const void *)site->file, (const void *)site->function,
             (const void *)site->array, (const void *)site->instruction,
             (const void *)site->directory, (const void *)site->uncounted, site->kind->name,
             site->line, site->column, site->width, site->row_bytes, site->element_bytes,
             site->is_loop);
    const json_t *index = json_object_get(reader->indices, key);
    if (!index) {
        json_object_set_new(reader->indices, key, json_integer((json_int_t)reader->site_count));
        *APPEND(reader->sites, reader->site_count) = *site;
        return;
    }
    struct site *sum = &reader->sites[json_integer_value(index)];
    for (size_t i = 0; i < COUNTERS; i++)
        sum->counts[i] += site->counts[i];
    if (site->worst.active &&
        site->worst.cost - site->worst.ideal >= sum->worst.cost - sum->worst.ideal)
        sum->worst = site->worst;
}

static void take_record(struct reader *reader, json_t *record)
{
    struct site site;
    if (!parse_record(reader, record, &site))
        return;
    if (json_array_size(reader->pending) == 0)
        reader->first_pending_line = reader->line;
    json_array_append(reader->pending, record);
    if (site.kind->action != LAUNCH)
        return;
    for (size_t i = 0; i < json_array_size(reader->pending); i++)
        if (parse_record(reader, json_array_get(reader->pending, i), &site))
            add_site(reader, &site);
    json_array_clear(reader->pending);
}

/* ---- Lines ----------------------------------------------------------------------------------- */

static bool is_header(const json_t *object)
{
    const char *name = json_string_value(json_object_get(object, "format"));
    return compare_texts(name, "gpushim-profile") == 0;
}

static void check_version(const struct reader *reader, const json_t *header)
{
    json_int_t version =
        as_integer(reader, json_object_get(header, "version"), "version", 1, LLONG_MAX);
    if (version > FORMAT_VERSION)
        refuse(reader, format("this profile has version %lld, and this gpushim-profile reads only "
                              "version %d: use a newer one",
                              version, FORMAT_VERSION));
}

static void drop_unfinished_launch(struct reader *reader, bool is_line_cut)
{
    bool has_records = json_array_size(reader->pending) > 0;
    if (has_records || is_line_cut)
        fprintf(stderr,
                "%s:%zu: warning: the profile was cut short, so the launch that starts here is "
                "left out\n",
                printable(reader->path), has_records ? reader->first_pending_line : reader->line);
    json_array_clear(reader->pending);
}

/* With its newline, if it has one. A longer line than LONGEST_LINE is cut there. */
static size_t read_line(FILE *file, char *text)
{
    size_t length = 0;
    for (int byte = 0; byte != '\n' && length < LONGEST_LINE;) {
        byte = getc_unlocked(file);
        if (byte == EOF)
            break;
        text[length++] = (char)byte;
    }
    return length;
}

/* Where a line's JSON starts. Before it may come a byte order mark, what the program has printed,
 * or a crashed process's last bytes, to which `cat` has joined another profile. */
static const char *start_of_text(struct reader *reader, const char *line, size_t length)
{
    static const char mark[] = "\xef\xbb\xbf", header[] = "{\"format\":\"gpushim-profile\"";
    static const char record[] = "{\"kernel\":";
    const char *start = line;
    if (length >= strlen(mark) && memcmp(line, mark, strlen(mark)) == 0)
        start += strlen(mark);
    const char *joined = memmem(line, length, header, strlen(header));
    if (!joined && reader->is_mixed) {
        const char *own = memmem(line, length, record, strlen(record));
        return own ? own : line + length;
    }
    if (!joined || joined == start)
        return start;
    drop_unfinished_launch(reader, reader->has_header && !reader->is_mixed);
    return joined;
}

static bool is_blank(const char *text, const char *end)
{
    while (text < end && isspace((unsigned char)*text))
        text++;
    return text == end;
}

/* A mixed profile's header may come after some of what the program has printed. */
static void look_for_header(struct reader *reader, const json_t *object, size_t length,
                            bool is_last)
{
    reader->bytes_searched += length;
    reader->has_header = is_header(object) && (reader->line == 1 || reader->is_mixed);
    if (reader->has_header ||
        (!is_header(object) && !is_last && reader->bytes_searched < LONGEST_LINE))
        return;
    reader->line = 1;
    refuse(reader, reader->bytes_searched ? "this is not a profile that GPUSHIM_PROFILE wrote"
                                          : "the file is empty");
}

static void take_line(struct reader *reader, const char *line, size_t length, bool is_last)
{
    const char *text = start_of_text(reader, line, length), *end = line + length;
    json_error_t error;
    json_t *object = json_loadb(text, (size_t)(end - text), JSON_ALLOW_NUL, &error);
    if (is_header(object))
        reader->is_mixed = json_is_true(json_object_get(object, "mixed"));
    if (!reader->has_header)
        look_for_header(reader, object, length, is_last);
    if (!reader->has_header) {
        json_decref(object);
        return;
    }
    if (length == LONGEST_LINE && !reader->is_mixed)
        refuse(reader, "damaged profile: the line is too long");

    if (is_header(object)) { /* a later one starts a profile that was joined on */
        check_version(reader, object);
        drop_unfinished_launch(reader, false);
    } else if (json_is_object(object)) {
        take_record(reader, object);
    } else if (!object && is_last && !is_blank(text, end)) {
        drop_unfinished_launch(reader, true);
    } else if (!is_blank(text, end)) {
        refuse(reader, format("damaged profile: %s", object ? "not a record" : error.text));
    }
    json_decref(object);
}

static void read_file(struct reader *reader, const char *path)
{
    static char line[LONGEST_LINE];
    FILE *file = fopen(path, "r");
    if (!file)
        die("cannot read '%s': %s", path, strerror(errno));
    reader->path = path;
    reader->bytes_searched = 0;
    reader->has_header = reader->is_mixed = false;
    for (reader->line = 1; !feof(file); reader->line++) {
        size_t length = read_line(file, line);
        if (ferror(file))
            die("cannot read '%s': %s", path, strerror(errno));
        take_line(reader, line, length, feof(file));
    }
    drop_unfinished_launch(reader, false);
    fclose(file);
}

/* ---- Kernels --------------------------------------------------------------------------------- */

int compare_texts(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : !!a - !!b;
}

static int compare_sites(const void *first, const void *second)
{
    const struct site *a = first, *b = second;
    int order = compare_texts(a->kernel, b->kernel);
    order = order ? order : ORDER(a->kind->space, b->kind->space);
    order = order ? order : compare_texts(a->array, b->array);
    order = order ? order : ORDER(b->counts[REQUESTS], a->counts[REQUESTS]);
    order = order ? order : compare_texts(a->file, b->file);
    order = order ? order : ORDER(a->line, b->line);
    order = order ? order : ORDER(a->column, b->column);
    order = order ? order : ORDER(a->kind, b->kind);
    return order ? order : ORDER(a->width, b->width);
}

static void link_peers(struct kernel *kernel)
{
    struct site *end = kernel->sites + kernel->site_count;
    for (struct site *first = kernel->sites, *next = first; first < end; first = next) {
        while (next < end && next->kind->space == first->kind->space && next->array == first->array)
            next++;
        for (struct site *site = first; site < next; site++) {
            site->peers = first;
            site->peer_count = (size_t)(next - first);
        }
    }
}

static void add_to_kernel(struct kernel *kernel, const struct site *site)
{
    kernel->site_count++;
    if (site->kind->action != LAUNCH) {
        for (size_t i = 0; i < COUNTERS; i++)
            kernel->counts[i] += site->counts[i];
        return;
    }
    kernel->launches += site->counts[REQUESTS];
    kernel->blocks += site->counts[BLOCKS];
    kernel->counted_blocks += site->counts[COUNTED_BLOCKS];
    kernel->warps += site->counts[WARPS];
    if (site->uncounted)
        kernel->uncounted = site->uncounted;
    if (!kernel->directory) {
        kernel->directory = site->directory;
        kernel->file = site->file;
        kernel->line = site->line;
    }
}

struct profile read_profile(char *const *paths, size_t count)
{
    struct reader reader = {
        .texts = json_object(), .indices = json_object(), .pending = json_array()};
    for (size_t i = 0; i < count; i++)
        read_file(&reader, paths[i]);
    json_decref(reader.texts);
    json_decref(reader.indices);
    json_decref(reader.pending);

    struct profile profile = {0};
    if (reader.sites)
        qsort(reader.sites, reader.site_count, sizeof *reader.sites, compare_sites);
    struct kernel *kernel = NULL;
    EACH_OF (struct site, site, reader.sites, reader.site_count) {
        if (!kernel || kernel->name != site->kernel) {
            kernel = APPEND(profile.kernels, profile.kernel_count);
            *kernel = (struct kernel){
                .name = site->kernel, .file = site->file, .line = site->line, .sites = site};
        }
        add_to_kernel(kernel, site);
    }
    EACH_OF (struct kernel, each, profile.kernels, profile.kernel_count)
        link_peers(each);
    return profile;
}

static int compare_name(const void *name, const void *kernel)
{
    return strcmp(name, ((const struct kernel *)kernel)->name);
}

const struct kernel *find_kernel(const struct profile *profile, const char *name)
{
    if (!profile->kernels)
        return NULL;
    return bsearch(name, profile->kernels, profile->kernel_count, sizeof *profile->kernels,
                   compare_name);
}
