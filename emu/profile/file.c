/* The profile's file. Each launch appends its lines in one write, so a crash loses no other. When
 * those have come to outweigh the totals, a file with the totals is renamed over it. So its size
 * goes by the source's, and at any moment it is a whole profile.
 *
 * Its writer holds a lock on it, which is how another process knows to keep out. */
#include "profile.h"

#include "lib/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADER "{\"format\":\"gpushim-profile\",\"version\":1,\"model\":\"sm_80\""
static const char header[] = HEADER "}\n", mixed_header[] = HEADER ",\"mixed\":true}\n";

enum { LEAST_APPENDED = 1024 * 1024 }; /* bytes, before it is worth replacing the file */

/* ---- Opening --------------------------------------------------------------------------------- */

/* /dev/fd/3 may lead to a plain file, but that is not ours to empty or replace. */
static bool is_plain_file(const char *name, const struct stat *info)
{
    return S_ISREG(info->st_mode) && strncmp(name, "/dev/fd/", strlen("/dev/fd/")) != 0 &&
           strncmp(name, "/proc/", strlen("/proc/")) != 0;
}

/* Returns an errno value, which is EWOULDBLOCK if another process is writing the file. That one may
 * have replaced it just before we got the lock. A file system without locks is no reason to fail.
 */
static int start_file(int file, const char *name, char **path)
{
    struct stat opened, named;
    if (fstat(file, &opened) != 0)
        return errno;
    if (is_plain_file(name, &opened)) {
        if ((flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
            (stat(name, &named) == 0 && named.st_ino != opened.st_ino))
            return EWOULDBLOCK;
        *path = realpath(name, NULL);
        if (!*path || ftruncate(file, 0) != 0)
            return errno;
    }
    return gpushim__write_all(file, header, strlen(header)) ? 0 : errno;
}

/* Gives standard output or standard error, if the name leads to the same file; or else -1. */
static int find_stream(const char *name)
{
    struct stat named, opened;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO && stat(name, &named) == 0; stream++)
        if (fstat(stream, &opened) == 0 && opened.st_dev == named.st_dev &&
            opened.st_ino == named.st_ino)
            return stream;
    return -1;
}

/* Where the program prints too, we must share its offset, or each would write over the other. */
static int claim(struct gpushim__profile *profile, const char *name)
{
    int stream = find_stream(name), error = 0;
    profile->is_mixed = stream >= 0;
    profile->file = profile->is_mixed ? fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                                      : open(name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (profile->file < 0)
        return errno;
    if (!profile->is_mixed)
        error = start_file(profile->file, name, &profile->path);
    else if (!gpushim__write_all(profile->file, mixed_header, strlen(mixed_header)))
        error = errno;
    if (error) {
        close(profile->file);
        free(profile->path);
        profile->path = NULL;
    }
    return error;
}

/* `%p` stands for the process's id. */
static struct gpushim__text expand(const char *setting)
{
    struct gpushim__text name = {0};
    for (const char *mark; (mark = strstr(setting, "%p")); setting = mark + strlen("%p"))
        gpushim__add_text(&name, "%.*s%d", (int)(mark - setting), setting, getpid());
    gpushim__add_text(&name, "%s", setting);
    return name;
}

struct gpushim__profile *gpushim__open_profile(const char *setting, char **instead)
{
    struct gpushim__text name = expand(setting);
    struct gpushim__profile *profile = calloc(1, sizeof *profile);
    char *kept = strdup(setting);
    int error = profile && kept && !name.incomplete ? claim(profile, name.data) : ENOMEM;
    bool is_taken = error == EWOULDBLOCK;
    if (is_taken) {
        gpushim__add_text(&name, ".%d", getpid());
        error = name.incomplete ? ENOMEM : claim(profile, name.data);
    }

    if (error == ENOMEM)
        gpushim__out_of_memory();
    else if (error)
        gpushim__fail(GPUSHIM_ERR_INVALID, "GPUSHIM_PROFILE: cannot write '%s': %s", name.data,
                      strerror(error));
    *instead = is_taken && !error ? name.data : NULL;
    if (!*instead)
        free(name.data);
    if (error) {
        free(kept);
        free(profile);
        return NULL;
    }
    profile->setting = kept;
    return profile;
}

/* ---- Writing --------------------------------------------------------------------------------- */

/* Returns an errno value. */
static int replace_file(struct gpushim__profile *profile, const struct gpushim__text *text)
{
    char *draft;
    if (text->incomplete || asprintf(&draft, "%s.XXXXXX", profile->path) < 0)
        return ENOMEM;
    struct stat old;
    int file = mkostemp(draft, O_APPEND | O_CLOEXEC), error = 0;
    if (file >= 0 && fstat(profile->file, &old) == 0) {
        fchmod(file, old.st_mode & ACCESSPERMS);
        flock(file, LOCK_EX | LOCK_NB);
    }
    if (file < 0 || !gpushim__write_all(file, text->data, text->length) ||
        rename(draft, profile->path) != 0)
        error = errno;
    if (file >= 0 && error)
        unlink(draft);
    if (file >= 0)
        close(error ? file : profile->file);
    profile->file = error ? profile->file : file;
    free(draft);
    return error;
}

/* If the file cannot be replaced, as in a folder that is not ours, it is only longer. */
void gpushim__compact_profile(struct gpushim__profile *profile)
{
    if (!profile->path || profile->appended_bytes == 0)
        return;
    struct gpushim__text text = {0};
    gpushim__add_bytes(&text, header, strlen(header));
    gpushim__spell_records(&profile->records, &text);
    if (replace_file(profile, &text) == 0)
        profile->is_behind = false;
    profile->compact_bytes = text.length;
    profile->appended_bytes = profile->is_behind;
    free(text.data);
}

/* A pipe keeps a write whole only up to PIPE_BUF, and the program must not print within a line. */
static bool write_lines(const struct gpushim__profile *profile)
{
    const char *at = profile->lines.data, *end = at + profile->lines.length;
    for (const char *last; profile->is_mixed && end - at > PIPE_BUF; at = last + 1) {
        last = memrchr(at, '\n', PIPE_BUF);
        last = last ? last : memchr(at, '\n', (size_t)(end - at));
        if (!gpushim__write_all(profile->file, at, (size_t)(last + 1 - at)))
            return false;
    }
    return gpushim__write_all(profile->file, at, (size_t)(end - at));
}

int gpushim__append_lines(struct gpushim__profile *profile)
{
    struct gpushim__text *lines = &profile->lines;
    int error = 0;
    if (!profile->is_behind && (lines->incomplete || profile->records.incomplete))
        error = ENOMEM;
    else if (!profile->is_behind && !write_lines(profile))
        error = errno;
    profile->is_behind |= error != 0;
    profile->appended_bytes += lines->length + 1;
    lines->length = 0;
    lines->incomplete = profile->records.incomplete = false;
    if (profile->records.any_renamed ||
        profile->appended_bytes > LEAST_APPENDED + 2 * profile->compact_bytes)
        gpushim__compact_profile(profile);
    profile->records.any_renamed = false;
    return error;
}
