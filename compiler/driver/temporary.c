#include "temporary.h"

#include "support.h"

#include <assert.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

struct output {
    char path[PATH_MAX];
    struct stat before; /* zeros if there was no such file */
};

/* What an end would leave behind. Each path is "" if there is none. */
static struct {
    char folder[PATH_MAX];
    char unpublished[PATH_MAX]; /* beside its destination, and not yet renamed */
    struct output expected[MOST_EXPECTED_OUTPUTS];
    size_t expected_count;
} *record;

void track_temporaries(void)
{
    record = allocate_shared(sizeof *record);
}

const char *temporary_folder(void)
{
    if (*record->folder)
        return record->folder;

    const char *parent = getenv("TMPDIR");
    if (!parent || !matches(parent, "/*") || matches(parent, "*[!A-Za-z0-9_./+-]*") ||
        access(parent, W_OK | X_OK) != 0)
        parent = "/tmp";
    snprintf(record->folder, PATH_MAX, "%s/gpushim-cc.XXXXXX", parent);
    if (!mkdtemp(record->folder)) {
        *record->folder = '\0';
        die("cannot make a temporary folder in '%s': %s", parent, strerror(errno));
    }
    return record->folder;
}

void share_temporary_folder(void)
{
    setenv("TMPDIR", temporary_folder(), 1);
}

const char *temporary(const char *name)
{
    static unsigned serial;
    const char *subfolder = format("%s/%u", temporary_folder(), serial++);
    if (mkdir(subfolder, 0700) != 0)
        die("cannot make '%s': %s", subfolder, strerror(errno));
    return format("%s/%s", subfolder, name);
}

void publish(const char *finished, const char *path)
{
    struct bytes contents = read_file(finished);

    /* A rename would replace /dev/null, or the link /dev/stdout, and not write to it. */
    struct stat info;
    if (matches(path, "/dev/std* /dev/fd/* /proc/*") ||
        (stat(path, &info) == 0 && !S_ISREG(info.st_mode))) {
        write_file(path, contents);
        return;
    }

    char *beside = record->unpublished;
    snprintf(beside, PATH_MAX, "%.*s.gpushim-cc.XXXXXX", (int)(base_name(path) - path), path);
    int descriptor = mkstemp(beside);
    if (descriptor < 0) {
        *beside = '\0';
        die("cannot write '%s': %s", path, strerror(errno));
    }

    mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor, 0666 & ~mask);
    FILE *file = fdopen(descriptor, "wb");
    if (!file)
        die("cannot write '%s': %s", path, strerror(errno));
    fwrite(contents.data, 1, contents.size, file);
    close_file(file, path);
    if (rename(beside, path) != 0)
        die("cannot write '%s': %s", path, strerror(errno));
    *beside = '\0';
}

void expect_output(const char *path)
{
    assert(record->expected_count < COUNT(record->expected));
    struct output *output = &record->expected[record->expected_count];
    *output = (struct output){0};
    snprintf(output->path, PATH_MAX, "%s", path);
    lstat(output->path, &output->before);
    record->expected_count++;
}

static bool has_been_written(const struct output *output)
{
    const struct stat *before = &output->before;
    struct stat now;
    return lstat(output->path, &now) == 0 && S_ISREG(now.st_mode) &&
           (now.st_ino != before->st_ino || now.st_size != before->st_size ||
            memcmp(&now.st_mtim, &before->st_mtim, sizeof now.st_mtim) != 0);
}

void settle_outputs(bool are_finished)
{
    for (size_t i = 0; i < record->expected_count && !are_finished; i++)
        if (has_been_written(&record->expected[i]))
            unlink(record->expected[i].path);
    record->expected_count = 0;
}

/* The test is not for 0 bytes, since a compiler removes the file that it could not finish. */
bool is_out_of_room(void)
{
    enum { LITTLE_BYTES = 1 << 20 };
    struct statvfs disk;
    return statvfs(temporary_folder(), &disk) == 0 && disk.f_blocks > 0 &&
           (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize < LITTLE_BYTES;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

void remove_temporaries(void)
{
    settle_outputs(false);
    if (*record->unpublished)
        unlink(record->unpublished);
    if (*record->folder)
        nftw(record->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    *record->unpublished = *record->folder = '\0';
}
