/* Numbers for places in the program. A location is a step and the location of the call that led to
 * it, so all of them form a tree. Nothing here points into a kernel's file, which may be unloaded.
 */
#include "lines.h"

#include <execinfo.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ucontext.h>

enum { MOST_FRAMES = 24 };

struct location {
    enum { IN_KERNEL, IN_HOST, AS_TEXT } kind;
    uintptr_t step; /* a record, an instruction's address, or interned "FILE:LINE" */
    gpushim__location outer, next_in_bucket;
    const char *module; /* with `offset`, an instruction's */
    uintptr_t offset;
    struct gpushim__inlined source; /* of the last two kinds, once it has been looked up */
};

static struct location *locations;
static size_t count = 1, capacity;
static gpushim__location *buckets;
static size_t bucket_count; /* a power of two */

static gpushim__location *bucket_of(uintptr_t step, gpushim__location outer)
{
    return &buckets[(step + outer) * UINT64_C(0x9e3779b97f4a7c15) >> 32 & (bucket_count - 1)];
}

static void file_location(gpushim__location location)
{
    gpushim__location *bucket = bucket_of(locations[location].step, locations[location].outer);
    locations[location].next_in_bucket = *bucket;
    *bucket = location;
}

static gpushim__location location_for(struct location wanted)
{
    if (count >= bucket_count) {
        free(buckets);
        bucket_count = bucket_count ? 4 * bucket_count : 256;
        buckets = gpushim__need(bucket_count * sizeof *buckets);
        for (gpushim__location location = 1; location < count; location++)
            file_location(location);
    }
    gpushim__location location = *bucket_of(wanted.step, wanted.outer);
    while (location &&
           (locations[location].step != wanted.step || locations[location].outer != wanted.outer))
        location = locations[location].next_in_bucket;
    if (location)
        return location;

    locations = gpushim__grow(locations, count, &capacity, sizeof *locations);
    location = (gpushim__location)count++;
    locations[location] = wanted;
    file_location(location);
    return location;
}

/* ---- In kernels ------------------------------------------------------------------------------ */

static void keep_site(struct gpushim__site *copy, const struct gpushim__site *site)
{
    *copy = *site;
    copy->file = gpushim__intern(site->file);
    copy->function = gpushim__intern(site->function);
    copy->text = NULL;
    if (site->variable) {
        copy->variable = gpushim__need(sizeof *copy->variable);
        *copy->variable = *site->variable;
        copy->variable->name = gpushim__intern(site->variable->name);
    }
    if (site->caller) {
        struct gpushim__site *caller = gpushim__need(sizeof *caller);
        keep_site(caller, site->caller);
        copy->caller = caller;
    }
}

/* A recursive call gets the location of the one that is already open, so the tree stays small. */
struct gpushim__record *gpushim__record_slowly(struct gpushim__site *site, gpushim__location calls)
{
    struct gpushim__record *record = site->record;
    if (!record) {
        record = site->record = gpushim__need(sizeof *record);
        keep_site(&record->site, site);
    }
    gpushim__location location = calls;
    while (location && locations[location].step != (uintptr_t)record)
        location = locations[location].outer;
    record->calls = calls;
    record->location =
        location ? location
                 : location_for((struct location){IN_KERNEL, (uintptr_t)record, .outer = calls});
    return record;
}

const struct gpushim__site *gpushim__site_at(gpushim__location location)
{
    if (!location || locations[location].kind != IN_KERNEL)
        return NULL;
    return &((const struct gpushim__record *)locations[location].step)->site;
}

gpushim__location gpushim__named_location(const char *site, gpushim__location host)
{
    return location_for(
        (struct location){AS_TEXT, (uintptr_t)gpushim__intern(site), .outer = host});
}

/* ---- On the host ----------------------------------------------------------------------------- */

static int find_module(struct dl_phdr_info *info, size_t size, void *argument)
{
    struct location *location = argument;
    (void)size;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        if (segment->p_type == PT_LOAD &&
            location->step - info->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            location->module = gpushim__intern(info->dlpi_name);
            location->offset = location->step - info->dlpi_addr;
            return 1;
        }
    }
    return 0;
}

static bool is_loader(const struct location *location)
{
    return getauxval(AT_BASE) && location->step - location->offset == getauxval(AT_BASE);
}

/* Frames hold return addresses, and the byte before one is in the call. */
static gpushim__location location_of_frames(void *const *frames, int frame_count)
{
    gpushim__location location = 0;
    while (frame_count-- > 0) {
        size_t known = count;
        location = location_for(
            (struct location){IN_HOST, (uintptr_t)frames[frame_count] - 1, .outer = location});
        /* Under dlopen the host has the loader's lock, and may wait with it for a kernel whose
         * report would need that lock. */
        if (count > known && dl_iterate_phdr(find_module, &locations[location]) &&
            is_loader(&locations[location]))
            gpushim__prepare_look_ups();
    }
    return location ? location : gpushim__text_location("host:0");
}

gpushim__location gpushim__host_location(void)
{
    void *frames[MOST_FRAMES];
    return location_of_frames(frames, backtrace(frames, MOST_FRAMES));
}

gpushim__location gpushim__signal_location(const void *context)
{
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
#ifdef __x86_64__
    char *stopped = (char *)machine->gregs[REG_RIP];
#else
    char *stopped = (char *)machine->pc;
#endif
    /* After a wild jump there is nothing to unwind by. */
    void *frames[MOST_FRAMES];
    struct location code = {.step = (uintptr_t)stopped};
    int found = dl_iterate_phdr(find_module, &code) ? backtrace(frames, MOST_FRAMES) : 0, first = 0;
    while (first < found && frames[first] != stopped)
        first++;
    if (first == found) {
        first = 0;
        found = 1;
    }
    frames[first] = stopped + 1;
    return location_of_frames(frames + first, found - first);
}

/* ---- Lines ----------------------------------------------------------------------------------- */

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Ours, or a language's. */
static bool is_library(const char *module)
{
    static const char *const names[] = {"libgpushim", "libc.so", "libstdc++.so", "libasan.so",
                                        "ld-linux"};
    for (size_t i = 0; module && i < sizeof names / sizeof *names; i++)
        if (starts_with(basename(module), names[i]))
            return true;
    return false;
}

static const struct gpushim__inlined *source_of(struct location *location)
{
    if (location->source.lines)
        return &location->source;
    if (location->module) {
        location->source = gpushim__look_up(location->module, location->offset);
    } else {
        location->source =
            (struct gpushim__inlined){gpushim__need(sizeof *location->source.lines), 1};
        *location->source.lines =
            gpushim__parse_line(location->kind == AS_TEXT ? (const char *)location->step : "host");
    }
    return &location->source;
}

/* A function on the host's stack, which may have been inlined. */
struct frame {
    gpushim__location location; /* 0 past the outermost */
    size_t depth;               /* among the location's lines */
};

static const struct gpushim__line *line_of(struct frame frame)
{
    return &source_of(&locations[frame.location])->lines[frame.depth];
}

/* A library's frames are not looked up only to be passed over. */
static struct frame caller_of(struct frame frame)
{
    struct location *location = &locations[frame.location];
    if (!is_library(location->module) && frame.depth + 1 < source_of(location)->count)
        return (struct frame){frame.location, frame.depth + 1};
    return (struct frame){location->outer, 0};
}

static bool has_our_prefix(struct frame frame)
{
    return line_of(frame)->function && starts_with(line_of(frame)->function, "gpushim_");
}

/* Code of ours, of the language's libraries, or of the compiler's making. */
static bool is_plumbing(struct frame frame)
{
    static const char *const headers[] = {"/usr/include/", "/include/c++/", "/gpushim/detail/",
                                          "/gpushim_cuda/", "/libgpushim/cuda/include/"};
    if (is_library(locations[frame.location].module))
        return true;
    const struct gpushim__line *line = line_of(frame);
    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++)
        if (strstr(line->file, headers[i]))
            return true;
    return has_our_prefix(frame) || (line->function && strstr(line->function, "__device_stub__"));
}

static bool is_runtime_call(struct frame frame)
{
    static const char *const prefixes[] = {"cuda", "cublas", "curand"};
    const char *function = line_of(frame)->function;
    for (size_t i = 0; function && i < sizeof prefixes / sizeof *prefixes; i++) {
        const char *rest = starts_with(function, prefixes[i]) ? function + strlen(prefixes[i]) : "";
        if (*rest >= 'A' && *rest <= 'Z')
            return true;
    }
    return false;
}

/* The innermost frame of the user's code, if there is one. A program that is linked with our static
 * libraries has their static functions too, each somewhere under a function with a known prefix. */
static struct frame users_frame(gpushim__location location)
{
    struct frame innermost = {location, 0}, first = innermost;
    const char *module = locations[location].module;
    if (!is_library(module) &&
        has_our_prefix((struct frame){location, source_of(&locations[location])->count - 1}))
        for (struct frame each = first; each.location; each = caller_of(each))
            if (locations[each.location].module == module &&
                (has_our_prefix(each) || is_runtime_call(each)))
                first = caller_of(each);
    while (first.location && is_plumbing(first))
        first = caller_of(first);
    return first.location ? first : innermost;
}

static unsigned host_lines(gpushim__location location, struct gpushim__line *lines)
{
    unsigned found = 0;
    for (struct frame each = users_frame(location); each.location && found < GPUSHIM__MOST_LINES;
         each = caller_of(each)) {
        if (found > 0 && is_library(locations[each.location].module))
            break;
        if (found > 0 && is_plumbing(each))
            continue;
        const char *function = (lines[found++] = *line_of(each)).function;
        if (function && strcmp(function, "main") == 0)
            break;
    }
    return found;
}

unsigned gpushim__lines_at(gpushim__location location,
                           struct gpushim__line lines[GPUSHIM__MOST_LINES])
{
    unsigned found = 0;
    if (locations[location].kind == IN_HOST)
        return host_lines(location, lines);
    if (locations[location].kind == AS_TEXT) {
        found = locations[location].outer ? host_lines(locations[location].outer, lines) : 0;
        const char *function = found > 0 ? lines[0].function : NULL;
        lines[0] = *line_of((struct frame){location, 0});
        lines[0].function = function;
        return found > 0 ? found : 1;
    }
    for (; location; location = locations[location].outer)
        for (const struct gpushim__site *site = gpushim__site_at(location);
             site && found < GPUSHIM__MOST_LINES; site = site->caller)
            lines[found++] =
                (struct gpushim__line){site->file, site->function, site->line, site->column};
    return found;
}
