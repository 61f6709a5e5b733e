/* An entry is a file named after its key. It holds a seal, the log, a NUL and the code. The seal is
 * the SHA-256, in hexadecimal, of the key and of all that follows the seal.
 *
 * There are no locks. A writer renames a finished file into place, so readers see the old entry or
 * the new. What a crash or a full disk leaves behind fails its seal, so nothing needs an fsync.
 * Callers get the bytes that were checked, never a path. An entry's time is that of its last use.
 */
#include "cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FORMAT "v1"

enum { SEAL_BYTES = 64, MOST_BYTES = 256 << 20, MOST_FILES = 4096 };

/* ---- The folder ------------------------------------------------------------------------------ */

/* Makes `name` if need be, and opens it unless another user could have written there. Closes
 * `parent`. With -1, `*trouble` says why. */
static int enter(int parent, const char *name, const char **trouble)
{
    int made = mkdirat(parent, name, 0700) == 0 || errno == EEXIST ? 0 : errno;
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat info;
    if (folder < 0 || fstat(folder, &info) != 0)
        *trouble = strerror(made ? made : errno);
    else if (info.st_uid != geteuid())
        *trouble = "another user owns it";
    else if (info.st_mode & (S_IWGRP | S_IWOTH))
        *trouble = "other users can write to it";

    if (parent != AT_FDCWD)
        close(parent);
    if (*trouble && folder >= 0)
        close(folder);
    return *trouble ? -1 : folder;
}

static int open_cache(gpushim_log_level level)
{
    /* The XDG Base Directory Specification has relative paths ignored. */
    const char *base = secure_getenv("XDG_CACHE_HOME"), *below = "";
    if (!base || *base != '/') {
        base = secure_getenv("HOME");
        below = "/.cache";
    }
    if (!base || *base != '/') {
        gpushim__log(level, "there is no cache, as neither XDG_CACHE_HOME nor HOME names a folder");
        return -1;
    }

    char path[PATH_MAX];
    const char *trouble = NULL;
    int folder = -1;
    if (snprintf(path, sizeof path, "%s%s/gpushim", base, below) >= (int)sizeof path) {
        trouble = "its path is too long";
    } else {
        char *last = strrchr(path, '/');
        *last = '\0';
        mkdir(path, 0700);
        *last = '/';
        folder = enter(AT_FDCWD, path, &trouble);
    }
    if (folder >= 0)
        folder = enter(folder, FORMAT, &trouble);
    if (trouble)
        gpushim__log(level, "the cache in '%s' is not used: %s", path, trouble);
    return folder;
}

/* ---- Its size -------------------------------------------------------------------------------- */

struct file {
    char name[NAME_MAX + 1];
    struct timespec used;
    off_t bytes;
};

static int latest_first(const void *first, const void *second)
{
    struct timespec a = ((const struct file *)first)->used, b = ((const struct file *)second)->used;
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec > b.tv_sec ? -1 : 1;
    return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

/* Keep the files that were used last. Those of writers that were interrupted age like the rest. */
static void trim(int folder)
{
    struct dirent **names;
    int name_count = scandirat(folder, ".", &names, NULL, NULL);
    if (name_count < 0)
        return;
    struct file *files = calloc((size_t)name_count + 1, sizeof *files);
    size_t count = 0;
    for (int i = 0; i < name_count; i++) {
        struct stat info;
        if (files && fstatat(folder, names[i]->d_name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(info.st_mode)) {
            files[count] = (struct file){.used = info.st_mtim, .bytes = info.st_size};
            snprintf(files[count++].name, sizeof files->name, "%s", names[i]->d_name);
        }
        free(names[i]);
    }
    free(names);
    if (!files)
        return;

    qsort(files, count, sizeof *files, latest_first);
    off_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += files[i].bytes;
        if (i >= MOST_FILES || bytes > MOST_BYTES)
            unlinkat(folder, files[i].name, 0);
    }
    free(files);
}

/* ---- Entries --------------------------------------------------------------------------------- */

static struct gpushim__digest seal_of(const struct gpushim__digest *key,
                                      struct gpushim__bytes entry)
{
    struct gpushim__sha256 hash = gpushim__sha256_start();
    gpushim__sha256_add(&hash, key->hex, strlen(key->hex));
    gpushim__sha256_add(&hash, entry.data + SEAL_BYTES, entry.size - SEAL_BYTES);
    return gpushim__sha256_finish(&hash);
}

static bool is_sound(const struct gpushim__digest *key, struct gpushim__bytes entry)
{
    return entry.size > SEAL_BYTES && strlen(entry.data) < entry.size &&
           memcmp(entry.data, seal_of(key, entry).hex, SEAL_BYTES) == 0;
}

/* If it succeeds, the entry's memory has become the code's. */
static bool unpack(struct gpushim__bytes entry, struct gpushim__build *build)
{
    build->log = strdup(entry.data + SEAL_BYTES);
    if (!build->log)
        return false;
    size_t start = strlen(entry.data) + 1, size = entry.size - start;
    build->code = (struct gpushim__bytes){memmove(entry.data, entry.data + start, size + 1), size};
    return true;
}

bool gpushim__cache_fetch(const struct gpushim__digest *key, struct gpushim__build *build)
{
    int folder = open_cache(GPUSHIM_LOG_DEBUG); /* storing comes next, and will say it */
    if (folder < 0)
        return false;

    bool found = false;
    struct gpushim__bytes entry = {0};
    if (gpushim__read_file(folder, key->hex, &entry)) {
        if (is_sound(key, entry))
            found = unpack(entry, build);
        else
            gpushim__log(GPUSHIM_LOG_INFO, "the cache's entry %s is damaged", key->hex);
    }
    if (found)
        utimensat(folder, key->hex, NULL, 0);
    else
        free(entry.data);
    close(folder);
    return found;
}

static bool write_entry(int folder, const struct gpushim__digest *key,
                        const struct gpushim__build *build)
{
    size_t log_bytes = strlen(build->log) + 1, size = SEAL_BYTES + log_bytes + build->code.size;
    struct gpushim__bytes entry = {malloc(size), size};
    if (!entry.data)
        return false;
    memcpy(mempcpy(entry.data + SEAL_BYTES, build->log, log_bytes), build->code.data,
           build->code.size);
    memcpy(entry.data, seal_of(key, entry).hex, SEAL_BYTES);

    /* The time tells apart threads, and machines that share the folder. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char draft[NAME_MAX];
    snprintf(draft, sizeof draft, "%s.%d.%ld.tmp", key->hex, getpid(), now.tv_nsec);
    bool written = gpushim__create_file(folder, draft, entry.data, entry.size) &&
                   renameat(folder, draft, folder, key->hex) == 0;
    int cause = errno;
    if (!written)
        unlinkat(folder, draft, 0);
    free(entry.data);
    errno = cause;
    return written;
}

void gpushim__cache_store(const struct gpushim__digest *key, const struct gpushim__build *build)
{
    int folder = open_cache(GPUSHIM_LOG_INFO);
    if (folder < 0)
        return;
    if (!write_entry(folder, key, build))
        gpushim__log(GPUSHIM_LOG_INFO, "cannot write to the cache: %s", strerror(errno));
    trim(folder);
    close(folder);
}
