/* The emulator's modules are shared objects. Each is loaded from a copy in memory, so two of one
 * source share nothing, and it does not matter which file systems forbid execution. */
#include "compile.h"

#include "lib/installation.h"
#include "ptx.h"

#include <gpushim/detail/check.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct library {
    void *handle;
    int file; /* stays open, so that its path stays ours and a debugger can read it */
};

enum { PATH_BYTES = 64 };

/* A module may make any of a kernel's calls, so a program must get all of them from libgpushim.a.
 * Nothing else refers to the files that have these. */
typedef void any_function(void);
__attribute__((used)) static any_function *const linked_for_modules[] = {
    gpushim__check_return, (any_function *)gpushim__check_send, (any_function *)gpushim__load_lanes,
    (any_function *)gpushim__move_window, (any_function *)gpushim__grid_id};

static bool modules_can_call_us(void)
{
    if (!gpushim__is_linked_statically())
        return true;
    void *program = dlopen(NULL, RTLD_LAZY);
    return program &&
           (uintptr_t)dlsym(program, "gpushim__register") == (uintptr_t)gpushim__register;
}

gpushim_status gpushim__can_load_modules(void)
{
    if (modules_can_call_us())
        return GPUSHIM_OK;
    return gpushim__fail(
        GPUSHIM_ERR_UNAVAILABLE,
        "libgpushim is linked statically, so compiling at run time needs a program "
        "that is linked with -rdynamic, and not with -static");
}

static gpushim_status identify(struct gpushim__device *device, struct gpushim__sha256 *key)
{
    gpushim_status status = gpushim__can_load_modules();
    return status == GPUSHIM_OK ? gpushim__emu_identify(device, key) : status;
}

/* Gives a path to `*file`, or false with errno. dlopen would answer a path that it has seen with
 * the object that had it then, if that is still loaded, so `*file` may have to change its number.
 */
static bool find_fresh_path(int *file, char path[PATH_BYTES])
{
    char process[24] = ""; /* to a debugger, "self" would be the debugger */
    if (readlink("/proc/self", process, sizeof process - 1) < 0)
        return false;
    for (;;) {
        snprintf(path, PATH_BYTES, "/proc/%s/fd/%d", process, *file);
        void *earlier = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
        if (!earlier)
            return true;
        dlclose(earlier);
        int higher = fcntl(*file, F_DUPFD_CLOEXEC, *file + 1);
        if (higher < 0)
            return false;
        close(*file);
        *file = higher;
    }
}

static void *open_library(struct gpushim__device *device, struct gpushim__bytes code)
{
    (void)device;
    struct library *library = malloc(sizeof *library);
    if (!library) {
        gpushim__out_of_memory();
        return NULL;
    }
    char path[PATH_BYTES];
    library->file = memfd_create("gpushim-module", MFD_CLOEXEC);
    if (library->file < 0 || !gpushim__write_all(library->file, code.data, code.size) ||
        !find_fresh_path(&library->file, path)) {
        gpushim__fail(errno == ENOENT ? GPUSHIM_ERR_UNAVAILABLE : GPUSHIM_ERR_NOMEM,
                      "cannot keep the module as a file under /proc/self/fd: %s", strerror(errno));
        goto close_file;
    }

    gpushim__hide_kernels(true);
    library->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    gpushim__hide_kernels(false);
    if (library->handle)
        return library;
    gpushim__fail(GPUSHIM_ERR_COMPILE, "the module does not load: %s", dlerror());

close_file:
    if (library->file >= 0)
        close(library->file);
    free(library);
    return NULL;
}

static gpushim_status find_kernel(void *state, const char *name, struct gpushim__kernel **kernel)
{
    char *symbol;
    if (asprintf(&symbol, "gpushim__handle__%s", name) < 0)
        return gpushim__out_of_memory();
    void *address = dlsym(((const struct library *)state)->handle, symbol);
    free(symbol);

    if (address) {
        gpushim_kernel *(*handle_of)(void);
        memcpy(&handle_of, &address, sizeof address);
        *kernel = (struct gpushim__kernel *)handle_of();
    } else if (strncmp(name, GPUSHIM__ENTRY_PREFIX, strlen(GPUSHIM__ENTRY_PREFIX)) == 0) {
        return find_kernel(state, name + strlen(GPUSHIM__ENTRY_PREFIX), kernel);
    }
    return GPUSHIM_OK;
}

/* Each kernel's destructor waits for its launches on every device. */
static void close_library(void *state)
{
    struct library *library = state;
    dlclose(library->handle);
    close(library->file);
    free(library);
}

const struct gpushim__loader gpushim__emu_loader = {
    .identify = identify,
    .compile = gpushim__emu_compile,
    .open = open_library,
    .find = find_kernel,
    .close = close_library,
};
