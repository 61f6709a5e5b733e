/* Writes Chrome's Trace Event format, which Perfetto reads.
 *
 * Records go in batches over the brackets that close the file, with the brackets after them. So the
 * file is whole JSON however the program ends, and several devices and processes can add to it.
 * Locks on its first two bytes keep them apart. Those belong to an open file description, and so
 * also work between the devices of one process. */
#include "trace_file.h"

#include "file.h"
#include "fork.h"
#include "json.h"
#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WRITER, /* held alone, for a batch */
    USERS   /* shared by all who have the file open */
};

static const char opening[] = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", closing[] = "\n]}\n";

/* The latest device's file stays open, so that the next one adds to it and does not empty it. */
static atomic_int kept = -1;

/* A child may close all that it inherits, and give that number to a file of its own. */
static void forget_kept(void)
{
    kept = -1;
}

GPUSHIM__AFTER_FORK(forget_kept)

static bool lock(int descriptor, int command, short type, off_t byte)
{
    struct flock range = {.l_type = type, .l_start = byte, .l_len = 1};
    return TEMP_FAILURE_RETRY(fcntl(descriptor, command, &range)) == 0;
}

/* Each record of `text` has a comma before it. */
static bool append(int descriptor, const char *text, size_t bytes)
{
    off_t size = lseek(descriptor, 0, SEEK_END), end = size - (off_t)strlen(closing);
    bool first = end < 0;
    if (size < 0 || lseek(descriptor, first ? 0 : end, SEEK_SET) < 0)
        return false;
    if ((!first || gpushim__write_all(descriptor, opening, strlen(opening))) &&
        gpushim__write_all(descriptor, text + first, bytes - first))
        return true;

    /* The disk may be full. What the file had before is whole, and there is room for that. */
    int error = errno;
    if (ftruncate(descriptor, size) == 0 && !first && lseek(descriptor, end, SEEK_SET) == end)
        gpushim__write_all(descriptor, closing, strlen(closing));
    errno = error;
    return false;
}

/* Returns an errno value. */
static int flush(struct gpushim__trace_file *file, size_t least_bytes)
{
    struct gpushim__text *waiting = &file->waiting;
    if (waiting->length <= least_bytes && !waiting->incomplete)
        return 0;

    int error = 0;
    if (file->descriptor >= 0) {
        gpushim__add_bytes(waiting, closing, strlen(closing));
        if (waiting->incomplete)
            error = ENOMEM;
        else if (!lock(file->descriptor, F_OFD_SETLKW, F_WRLCK, WRITER) ||
                 !append(file->descriptor, waiting->data, waiting->length))
            error = errno;
        lock(file->descriptor, F_OFD_SETLK, F_UNLCK, WRITER);
    }
    if (error) {
        close(file->descriptor);
        file->descriptor = -1;
    }
    waiting->length = 0;
    return error;
}

void gpushim__trace_flush_and_unlock(struct gpushim__trace_file *file, size_t least_bytes,
                                     pthread_mutex_t *file_lock)
{
    int error = flush(file, least_bytes);
    pthread_mutex_unlock(file_lock);
    if (error)
        gpushim__log(GPUSHIM_LOG_WARN, "GPUSHIM_TRACE: the trace ends here: %s", strerror(error));
}

/* ---- Records --------------------------------------------------------------------------------- */

static void begin_record(struct gpushim__trace_file *file, char phase, unsigned row,
                         const char *name)
{
    gpushim__add_text(&file->waiting, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%u", phase,
                      file->process, row);
    gpushim__add_json_string(&file->waiting, ",\"name\":", name);
}

static void put_name(struct gpushim__trace_file *file, const char *what, unsigned row,
                     const char *name)
{
    begin_record(file, 'M', row, what);
    gpushim__add_json_string(&file->waiting, ",\"args\":{\"name\":", name);
    gpushim__add_text(&file->waiting, "}}");
}

void gpushim__trace_name_row(struct gpushim__trace_file *file, unsigned row, const char *name)
{
    put_name(file, "thread_name", row, name);
}

/* Microseconds. Not by %f, whose point follows the program's locale. */
static void put_time(struct gpushim__text *out, const char *key, uint64_t ns)
{
    gpushim__add_text(out, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, ns / 1000, ns % 1000);
}

void gpushim__trace_slice(struct gpushim__trace_file *file, const struct gpushim__slice *slice)
{
    struct gpushim__text *out = &file->waiting;
    begin_record(file, 'X', slice->row, slice->name);
    put_time(out, "ts", slice->start_ns);
    put_time(out, "dur", slice->end_ns - slice->start_ns);
    if (slice->arrow)
        gpushim__add_text(out, ",\"bind_id\":\"0x%x%010" PRIx64 "\",\"flow_%s\":true",
                          (unsigned)file->process, slice->arrow, slice->is_source ? "out" : "in");
    gpushim__add_text(out, ",\"cat\":\"%s\",\"args\":{%s}}", slice->category, slice->details);
}

static void put_annotation(struct gpushim__trace_file *file, char phase, uint64_t ns,
                           const struct gpushim__annotation *annotation)
{
    struct gpushim__text *out = &file->waiting;
    begin_record(file, phase, annotation->thread, annotation->name);
    put_time(out, "ts", ns);
    if (annotation->kind == GPUSHIM__NESTED_RANGE)
        put_time(out, "dur", annotation->end_ns - ns);
    else if (annotation->kind == GPUSHIM__OVERLAPPING_RANGE)
        gpushim__add_text(out, ",\"id2\":{\"local\":\"0x%" PRIx64 "\"}", annotation->id);
    gpushim__add_text(out, ",\"cat\":\"%s\",\"args\":{", annotation->category);
    const char *separator = "";
    for (size_t i = 0; i < annotation->detail_count; i++) {
        const struct gpushim__detail *detail = &annotation->details[i];
        if (!detail->value)
            continue;
        gpushim__add_text(out, "%s\"%s\":", separator, detail->key);
        separator = ",";
        if (detail->is_json)
            gpushim__add_text(out, "%s", detail->value);
        else
            gpushim__add_json_string(out, "", detail->value);
    }
    gpushim__add_text(out, "}}");
}

void gpushim__trace_annotation(struct gpushim__trace_file *file,
                               const struct gpushim__annotation *annotation)
{
    switch (annotation->kind) {
    case GPUSHIM__NESTED_RANGE:
        put_annotation(file, 'X', annotation->start_ns, annotation);
        break;
    case GPUSHIM__OVERLAPPING_RANGE:
        put_annotation(file, 'b', annotation->start_ns, annotation);
        put_annotation(file, 'e', annotation->end_ns, annotation);
        break;
    case GPUSHIM__MARK:
        put_annotation(file, 'i', annotation->start_ns, annotation);
        break;
    case GPUSHIM__THREAD_NAME:
        gpushim__trace_name_row(file, annotation->thread, annotation->name);
        break;
    }
}

/* ---- Opening and closing --------------------------------------------------------------------- */

/* Become one of the file's users, and empty it if there is no other. A device such as /dev/null
 * cannot be emptied, and need not be. */
static bool join(int descriptor)
{
    if (!lock(descriptor, F_OFD_SETLKW, F_WRLCK, WRITER))
        return false;
    bool alone = lock(descriptor, F_OFD_SETLK, F_WRLCK, USERS);
    return (!alone || ftruncate(descriptor, 0) == 0 || errno == EINVAL) &&
           lock(descriptor, F_OFD_SETLK, F_RDLCK, USERS);
}

gpushim_status gpushim__trace_file_open(struct gpushim__trace_file *file, const char *path)
{
    *file = (struct gpushim__trace_file){.process = getpid()};
    put_name(file, "process_name", (unsigned)file->process, program_invocation_short_name);

    file->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
    int error = file->descriptor >= 0 && join(file->descriptor) ? flush(file, 0) : errno;
    int copy = error ? -1 : fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) {
        error = error ? error : errno;
        gpushim__trace_file_close(file);
        return gpushim__fail(error == ENOMEM ? GPUSHIM_ERR_NOMEM : GPUSHIM_ERR_INVALID,
                             "GPUSHIM_TRACE: cannot write to '%s': %s", path,
                             error == ESPIPE ? "it is a pipe or a terminal" : strerror(error));
    }
    int earlier = atomic_exchange(&kept, copy);
    if (earlier >= 0)
        close(earlier);
    return GPUSHIM_OK;
}

void gpushim__trace_file_close(struct gpushim__trace_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    free(file->waiting.data);
}
