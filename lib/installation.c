/* layout.h names our headers, and has the ways from the library's folder to the others. Only
 * those are used, so an installed tree can be moved. */
#include "installation.h"

#include "config.h"

#include "file.h"
#include "lib/layout.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char library_name[] = "libgpushim.so";

static struct link_map *shared_library(void)
{
    Dl_info info;
    struct link_map *map = NULL;
    bool is_ours = dladdr1(library_name, &info, (void **)&map, RTLD_DL_LINKMAP) &&
                   strncmp(basename(map->l_name), library_name, strlen(library_name)) == 0;
    return is_ours ? map : NULL;
}

bool gpushim__is_linked_statically(void)
{
    return !shared_library();
}

static gpushim_status find_on_path(char path[PATH_MAX])
{
    for (const char *folder = secure_getenv("PATH"); folder && *folder;) {
        int length = (int)strcspn(folder, ":");
        char link[PATH_MAX];
        if (snprintf(link, sizeof link, "%.*s/gpushim-cc", length, folder) < PATH_MAX &&
            access(link, X_OK) == 0 && realpath(link, path))
            return GPUSHIM_OK;
        folder += length + (folder[length] == ':');
    }
    return gpushim__fail(GPUSHIM_ERR_UNAVAILABLE,
                         "libgpushim is linked statically, so compiling at run time needs "
                         "gpushim-cc in PATH");
}

/* The file from which the rest is found: the shared library, or without that gpushim-cc. */
static gpushim_status find_landmark(char path[PATH_MAX])
{
    struct link_map *map = shared_library();
    if (!map)
        return find_on_path(path);

    /* The name may be relative to a folder that the program has left. The origin never is. */
    char origin[PATH_MAX], link[2 * PATH_MAX];
    if (dlinfo(map, RTLD_DI_ORIGIN, origin) != 0)
        return gpushim__fail(GPUSHIM_ERR_UNAVAILABLE, "cannot find libgpushim: %s", dlerror());
    snprintf(link, sizeof link, "%s/%s", origin, basename(map->l_name));
    if (!realpath(link, path))
        return gpushim__fail(GPUSHIM_ERR_UNAVAILABLE, "cannot find '%s': %s", link,
                             strerror(errno));
    return GPUSHIM_OK;
}

/* `file` where configure put it, else where `make install` does when given the usual folders. */
static gpushim_status find(const char *configured, const char *usual, const char *file,
                           char path[PATH_MAX])
{
    char folder[PATH_MAX];
    gpushim_status status = find_landmark(folder);
    if (status != GPUSHIM_OK)
        return status;
    *basename(folder) = '\0';

    const char *ways[] = {configured, usual};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (snprintf(path, PATH_MAX, "%s%s/%s", folder, ways[i], file) < PATH_MAX &&
            access(path, F_OK) == 0)
            return GPUSHIM_OK;
    return gpushim__fail(GPUSHIM_ERR_UNAVAILABLE,
                         "there is no %s in '%s%s'; install it beside the library, and move an "
                         "installation only as a whole",
                         file, folder, configured);
}

gpushim_status gpushim__find_compiler(char path[PATH_MAX])
{
    return find(WAY_TO_BINDIR, "../bin", "gpushim-cc", path);
}

gpushim_status gpushim__find_headers(char folder[PATH_MAX])
{
    gpushim_status status = find(WAY_TO_INCLUDEDIR, "../include", "gpushim.h", folder);
    if (status == GPUSHIM_OK)
        basename(folder)[-1] = '\0';
    return status;
}

void gpushim__identify_file(struct gpushim__sha256 *key, const char *path)
{
    struct stat info = {0};
    stat(path, &info);
    int64_t marks[] = {(int64_t)info.st_ino, info.st_size, info.st_mtim.tv_sec,
                       info.st_mtim.tv_nsec};
    gpushim__sha256_add(key, marks, sizeof marks);
}

/* False for lack of memory. The compiler will name any other reason that a file cannot be read. */
static bool add_contents(struct gpushim__sha256 *key, int folder, const char *name)
{
    struct gpushim__bytes contents = {0};
    if (!gpushim__read_file(folder, name, &contents) && errno == ENOMEM)
        return false;
    gpushim__sha256_add_text(key, contents.data);
    free(contents.data);
    return true;
}

gpushim_status gpushim__identify_installation(struct gpushim__sha256 *key)
{
    char library[PATH_MAX], headers[PATH_MAX];
    if (find_landmark(library) != GPUSHIM_OK || gpushim__find_headers(headers) != GPUSHIM_OK)
        return GPUSHIM_ERR_UNAVAILABLE;
    gpushim__sha256_add_text(key, PACKAGE_VERSION);
    gpushim__identify_file(key, library);

    static const char *const names[] = {HEADER_NAMES};
    int folder = open(headers, O_PATH | O_CLOEXEC);
    if (folder < 0)
        return gpushim__fail(GPUSHIM_ERR_UNAVAILABLE, "cannot open '%s': %s", headers,
                             strerror(errno));
    bool added = true;
    for (size_t i = 0; added && i < sizeof names / sizeof *names; i++)
        added = add_contents(key, folder, names[i]);
    close(folder);
    return added ? GPUSHIM_OK : gpushim__out_of_memory();
}
