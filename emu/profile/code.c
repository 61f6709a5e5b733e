/* A kernel's observed code, from the cache of modules or else from gpushim-cc. */
#include "profile.h"

#include "emu/compile.h"
#include "emu/engine.h"
#include "emu/thread.h"
#include "lib/cache.h"
#include "lib/file.h"
#include "lib/installation.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Every CPU gets warp code, so that warps take their turns in the same order on all. */
static const char *name_of_layout(enum gpushim__observed_layout layout)
{
    bool is_baseline = false;
#ifdef __x86_64__
    is_baseline = !gpushim__cpu_has(GPUSHIM__CPU_X86_64_V3);
#endif
    return layout == GPUSHIM__BY_ROWS   ? (is_baseline ? "rows-baseline" : "rows")
           : layout == GPUSHIM__BY_RANK ? (is_baseline ? "flat-baseline" : "flat")
                                        : "threads";
}

struct request {
    const struct gpushim__kernel *kernel;
    const char *layout;

    void *library; /* or NULL, and then there is a failure */
    const struct gpushim__observed *observed;
    struct gpushim__failure failure;
};

static gpushim_status make_key(const struct request *request, struct gpushim__digest *key)
{
    const struct gpushim__code *code = request->kernel->__code;
    char compiler[PATH_MAX];
    struct gpushim__sha256 hash = gpushim__sha256_start();
    if (gpushim__find_compiler(compiler) != GPUSHIM_OK ||
        gpushim__identify_installation(&hash) != GPUSHIM_OK)
        return gpushim_last_status();
    gpushim__identify_file(&hash, compiler);
    gpushim__sha256_add_text(&hash, request->layout);
    gpushim__sha256_add_text(&hash, code->id);
    gpushim__sha256_add(&hash, code->carried->bitcode, code->carried->size);
    *key = gpushim__sha256_finish(&hash);
    return GPUSHIM_OK;
}

static gpushim_status get_code(const struct request *request, struct gpushim__build *build)
{
    const struct gpushim__code *code = request->kernel->__code;
    struct gpushim__digest key;
    if (gpushim__can_load_modules() != GPUSHIM_OK || make_key(request, &key) != GPUSHIM_OK)
        return gpushim_last_status();
    bool is_cached = gpushim__cache_fetch(&key, build);
    gpushim__log(GPUSHIM_LOG_INFO, "the profiler's code for kernel '%s' %s",
                 request->kernel->__name, is_cached ? "comes from the cache" : "is compiled");
    if (is_cached)
        return GPUSHIM_OK;
    gpushim_status status =
        gpushim__compile_observed(code->carried, code->id, request->layout, build);
    if (status == GPUSHIM_OK)
        gpushim__cache_store(&key, build);
    return status;
}

/* dlopen answers a path that it has seen with the object that had it then, and the descriptors come
 * round again. So the path also spells a serial number, in steps that go nowhere. It leads through
 * a folder's descriptor, so that a debugger which follows it later opens nothing of the program's.
 */
static void *open_once(const char *descriptors, int folder, int file)
{
    static _Atomic uint64_t loads;
    char path[PATH_MAX];
    char *at = path + sprintf(path, "%s/%d", descriptors, folder);
    for (uint64_t serial = ++loads; serial > 0; serial /= 2)
        at = stpcpy(at, serial % 2 ? "/." : "//.");
    sprintf(at, "/%d", file);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        gpushim__fail(GPUSHIM_ERR_COMPILE, "its code does not load: %s", dlerror());
    return library;
}

/* Unlike a module it keeps no descriptor, since a program may have thousands of kernels. */
static void *open_library(struct gpushim__bytes code)
{
    void *library = NULL;
    char *descriptors = realpath("/proc/self/fd", NULL);
    int folder = descriptors ? open(descriptors, O_PATH | O_CLOEXEC) : -1;
    int file = folder >= 0 ? memfd_create("gpushim-observed", MFD_CLOEXEC) : -1;
    if (file >= 0 && gpushim__write_all(file, code.data, code.size))
        library = open_once(descriptors, folder, file);
    else
        gpushim__fail(GPUSHIM_ERR_UNAVAILABLE,
                      "cannot keep its code as a file under /proc/self/fd: %s", strerror(errno));
    if (file >= 0)
        close(file);
    if (folder >= 0)
        close(folder);
    free(descriptors);
    return library;
}

static void *load(void *argument)
{
    struct request *request = argument;
    struct gpushim__build build = {0};
    if (get_code(request, &build) == GPUSHIM_OK)
        request->library = open_library(build.code);
    if (request->library) {
        request->observed = dlsym(request->library, GPUSHIM__OBSERVED_SYMBOL);
        *request->observed->imports = request->kernel->__code->carried->imports;
    }
    gpushim__save_failure(&request->failure);
    free(build.code.data);
    free(build.log);
    return NULL;
}

/* A kernel that launches another is on a fiber, whose stack is too small for the dynamic linker. */
void *gpushim__load_observed(const struct gpushim__kernel *kernel,
                             enum gpushim__observed_layout layout,
                             const struct gpushim__observed **observed)
{
    struct request request = {.kernel = kernel, .layout = name_of_layout(layout)};
    if (gpushim__running()->context) {
        pthread_t thread;
        int error = gpushim__start_thread(&thread, load, &request);
        if (error) {
            gpushim__fail(GPUSHIM_ERR_NOMEM, "cannot start a thread: %s", strerror(error));
            return NULL;
        }
        gpushim__join_thread(thread);
        gpushim__restore_failure(&request.failure);
    } else {
        load(&request);
    }
    *observed = request.observed;
    return request.library;
}
