/* gpushim-info: the devices that libgpushim finds on this machine, and why it finds no others. */
#include "config.h"

#include <errno.h>
#include <gpushim.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char usage[] =
    "Usage: gpushim-info [--help | --version]\n"
    "\n"
    "Show each back end's devices and their limits, or why it has none; the GPUSHIM_*\n"
    "settings in force; and the back end that programs get.\n"
    "\n"
    "The exit status is 0 if a program could open a device with these settings, 1 if it\n"
    "could not, and 2 for a wrong argument.\n";

static const struct {
    const char *name, *otherwise;
} settings[] = {
    {"GPUSHIM_BACKEND", "auto"},
    {"GPUSHIM_ENGINE", "auto"},
    {"GPUSHIM_THREADS", "a worker for each usable CPU"},
    {"GPUSHIM_EMU_DEVICES", "1"},
    {"GPUSHIM_ATOMICS", "native"},
    {"GPUSHIM_CHECK", "none"},
    {"GPUSHIM_CHECK_JSON", "none"},
    {"GPUSHIM_CHECK_SARIF", "none"},
    {"GPUSHIM_CHECK_SUPPRESS", "none"},
    {"GPUSHIM_KERNELS", "all"},
    {"GPUSHIM_PROFILE", "none"},
    {"GPUSHIM_PROFILE_BLOCKS", "all"},
    {"GPUSHIM_SEED", "no shuffling"},
    {"GPUSHIM_TRACE", "none"},
    {"GPUSHIM_LOG", "warn"},
};

static void show_device(const gpushim_device_info *info)
{
    printf("  %s %d: %s\n", info->backend, info->index, info->name);
    if (info->compute_major > 0)
        printf("    compute capability    %u.%u\n", info->compute_major, info->compute_minor);
    printf("    memory                %zu MiB\n", info->memory_bytes >> 20);
    printf("    %-21s %u\n", strcmp(info->backend, "emu") == 0 ? "workers" : "multiprocessors",
           info->multiprocessors);
    printf("    warp                  %u threads\n", info->warp_size);
    printf("    largest block         %u threads, within %zu x %zu x %zu\n",
           info->max_block_threads, info->max_block[0], info->max_block[1], info->max_block[2]);
    printf("    largest grid          %zu x %zu x %zu blocks\n", info->max_grid[0],
           info->max_grid[1], info->max_grid[2]);
    printf("    shared memory         %zu bytes a block, or %zu with shared_limit\n",
           info->shared_bytes, info->max_shared_bytes);
    printf("    constant memory       %zu bytes a file\n", info->constant_bytes);
    printf("    cooperative launches  %s\n", info->cooperative ? "yes" : "no");
}

static void show_backend(const char *backend)
{
    size_t room = 0, count = 0;
    gpushim_status status = gpushim_list_devices(backend, NULL, 0, &room);
    gpushim_device_info *list = status == GPUSHIM_OK ? calloc(room, sizeof *list) : NULL;
    if (list)
        status = gpushim_list_devices(backend, list, room, &count);

    if (status != GPUSHIM_OK || !list) {
        printf("Back end %s is not available: %s\n", backend,
               status != GPUSHIM_OK ? gpushim_error_message() : "out of host memory");
    } else {
        printf("Back end %s has %zu device%s:\n", backend, count, count == 1 ? "" : "s");
        for (size_t i = 0; i < count && i < room; i++)
            show_device(&list[i]);
    }
    free(list);
}

/* A variable as the library reads it: without a byte order mark, or spaces around it. */
static const char *trimmed(const char *name, int *length)
{
    static const char spaces[] = " \t\r\n\v\f", bom[] = "\xef\xbb\xbf";
    const char *value = getenv(name);
    if (!value)
        value = "";
    if (strncmp(value, bom, strlen(bom)) == 0)
        value += strlen(bom);
    value += strspn(value, spaces);
    *length = (int)strlen(value);
    while (*length > 0 && strchr(spaces, value[*length - 1]))
        --*length;
    return value;
}

static void show_setting(const char *name, const char *otherwise)
{
    int length;
    const char *value = trimmed(name, &length);
    if (length > 0)
        printf("  %-22s %.*s\n", name, length, value);
    else
        printf("  %-22s not set: %s\n", name, otherwise);
}

static bool can_write(char *path)
{
    struct stat info;
    if (stat(path, &info) == 0)
        return !S_ISDIR(info.st_mode) && access(path, W_OK) == 0;
    return errno == ENOENT && access(dirname(path), W_OK | X_OK) == 0;
}

/* Opening a device would empty the file that this variable names, so /dev/null stands in for it.
 * One that cannot be written is left for the library to refuse. */
static void protect_file(const char *name)
{
    char path[PATH_MAX];
    int length;
    const char *value = trimmed(name, &length);
    if (length > 0 && snprintf(path, sizeof path, "%.*s", length, value) < PATH_MAX &&
        can_write(path))
        setenv(name, "/dev/null", true);
}

/* Open a device as a program would. With a NULL `backend`, GPUSHIM_BACKEND decides. */
static bool show_choice(const char *question, const char *backend)
{
    fflush(stdout); /* so that the library's own messages come in order */
    gpushim_device *device = gpushim_open(&(gpushim_options){.backend = backend});
    if (!device) {
        printf("%s nothing: %s\n", question, gpushim_error_message());
        return false;
    }
    const char *name = gpushim_backend_name(device);
    bool depends = backend && strcmp(name, "cuda") == 0;
    printf("%s %s%s\n", question, name,
           depends ? ", or emu if one of the program's kernels has no GPU code" : "");
    gpushim_close(device);
    return true;
}

static bool show_all(void)
{
    printf("%s %s\n\n", PACKAGE_NAME, PACKAGE_VERSION);
    show_backend("cuda");
    show_backend("emu");

    puts("\nSettings:");
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        show_setting(settings[i].name, settings[i].otherwise);

    protect_file("GPUSHIM_TRACE");
    protect_file("GPUSHIM_PROFILE");
    putchar('\n');
    show_choice("With GPUSHIM_BACKEND=auto, a program gets", "auto");
    return show_choice("With these settings, a program gets", NULL);
}

int main(int argc, char **argv)
{
    bool help = argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0);
    bool version = argc > 1 && strcmp(argv[1], "--version") == 0;
    int understood = help || version ? 2 : 1;
    if (argc > understood) {
        fprintf(stderr, "gpushim-info: unexpected argument '%s'; see gpushim-info --help\n",
                argv[understood]);
        return 2;
    }

    bool opened = true;
    if (help)
        fputs(usage, stdout);
    else if (version)
        printf("gpushim-info (%s) %s\n", PACKAGE_NAME, PACKAGE_VERSION);
    else
        opened = show_all();

    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "gpushim-info: cannot write: %s\n", strerror(errno));
        return 1;
    }
    return opened ? 0 : 1;
}
