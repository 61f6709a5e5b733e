/* The calls on modules: their checks, the way through the cache, and each thread's compile log. */
#include "module.h"

#include "cache.h"
#include "installation.h"
#include "internal.h"
#include "source.h"

#include <stdlib.h>
#include <string.h>

struct gpushim__module {
    struct gpushim__device *device;
    void *state; /* the loader's */
    gpushim_module *handle;
    LIST_ENTRY(gpushim__module) link;
};

GPUSHIM__DEFINE_DROP(module)

static struct gpushim__module *use_module(gpushim_module *handle, const char *call)
{
    struct gpushim__module *module = gpushim__handle_hold(GPUSHIM__MODULE_HANDLE, handle, call);
    return module && gpushim__keep_if_healthy(module->device, handle) ? module : NULL;
}

static const struct gpushim__loader *loader_of(const struct gpushim__device *device)
{
    return device->backend->is_gpu ? &gpushim__cuda_loader : &gpushim__emu_loader;
}

/* Put the call's name before this thread's failure, unless that is a fault. Returns NULL. */
static void *refuse(const char *call)
{
    if (gpushim_last_status() != GPUSHIM_ERR_FAULT)
        gpushim__fail(gpushim_last_status(), "%s: %s", call, gpushim_error_message());
    return NULL;
}

/* ---- Coming and going ------------------------------------------------------------------------ */

static gpushim_module *open_module(struct gpushim__device *device, struct gpushim__bytes code,
                                   const char *call)
{
    struct gpushim__module *module = malloc(sizeof *module);
    if (!module) {
        gpushim__out_of_memory();
        return refuse(call);
    }
    *module =
        (struct gpushim__module){.device = device, .state = loader_of(device)->open(device, code)};
    if (!module->state) {
        refuse(call);
        goto free_module;
    }
    module->handle = gpushim__handle_create(GPUSHIM__MODULE_HANDLE, module, call);
    if (!module->handle)
        goto close_state;

    pthread_mutex_lock(&device->lock);
    LIST_INSERT_HEAD(&device->modules, module, link);
    pthread_mutex_unlock(&device->lock);
    return module->handle;

close_state:
    loader_of(device)->close(module->state);
free_module:
    free(module);
    return NULL;
}

static void release(struct gpushim__module *module)
{
    struct gpushim__device *device = module->device;
    pthread_mutex_lock(&device->lock);
    LIST_REMOVE(module, link);
    pthread_mutex_unlock(&device->lock);
    gpushim__handle_destroy(module->handle);
    loader_of(device)->close(module->state);
    free(module);
}

void gpushim__retire_modules(struct gpushim__device *device)
{
    for (struct gpushim__module *module = LIST_FIRST(&device->modules); module;
         module = LIST_NEXT(module, link))
        gpushim__handle_retire(module->handle, "");
}

void gpushim__unload_modules(struct gpushim__device *device)
{
    for (struct gpushim__module *module = LIST_FIRST(&device->modules), *next; module;
         module = next) {
        next = LIST_NEXT(module, link);
        release(module);
    }
}

/* As with a stream, one on a poisoned device stays until that is closed. */
gpushim_status gpushim_module_unload(gpushim_module *handle)
{
    struct gpushim__module *module = use_module(handle, __func__);
    if (!module)
        return gpushim_last_status();
    GPUSHIM__HELD(device) device = gpushim__take_over(module->device, handle, __func__);
    if (!device)
        return GPUSHIM_ERR_INVALID;
    gpushim_status status = device->backend->drain(device);
    if (status == GPUSHIM_OK)
        release(module);
    else
        gpushim__handle_revive(handle);
    return status;
}

gpushim_module *gpushim_module_load(gpushim_device *handle, const void *image, size_t bytes)
{
    GPUSHIM__HELD(device) device = gpushim__use_device(handle, __func__);
    if (!device)
        return NULL;
    if (!image || bytes == 0) {
        gpushim__fail(GPUSHIM_ERR_INVALID, "the image is %s", image ? "empty" : "NULL");
        return refuse(__func__);
    }
    if (bytes > PTRDIFF_MAX) {
        gpushim__fail(GPUSHIM_ERR_INVALID, "an image of %zu bytes fits in no address space", bytes);
        return refuse(__func__);
    }
    if (!loader_of(device)->adopt) {
        gpushim__fail(GPUSHIM_ERR_NO_CODE, "the emulator cannot run GPU code; give the kernels' "
                                           "source to gpushim_module_compile");
        return refuse(__func__);
    }
    struct gpushim__bytes code;
    if (loader_of(device)->adopt(image, bytes, &code) != GPUSHIM_OK)
        return refuse(__func__);
    gpushim_module *module = open_module(device, code, __func__);
    free(code.data);
    return module;
}

gpushim_kernel *gpushim_module_kernel(gpushim_module *handle, const char *name)
{
    GPUSHIM__HELD(module) module = use_module(handle, __func__);
    if (!module)
        return NULL;

    struct gpushim__kernel *kernel = NULL;
    if (!name)
        gpushim__fail(GPUSHIM_ERR_INVALID, "the name is NULL");
    else if (loader_of(module->device)->find(module->state, name, &kernel) == GPUSHIM_OK && !kernel)
        gpushim__fail(GPUSHIM_ERR_INVALID, "the module has no kernel called '%s'", name);
    return kernel ? (gpushim_kernel *)kernel : refuse(__func__);
}

/* ---- The log --------------------------------------------------------------------------------- */

static pthread_key_t log_key;
static bool have_log_key;

static void make_log_key(void)
{
    have_log_key = pthread_key_create(&log_key, free) == 0;
}

const char *gpushim_compile_log(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_log_key);
    const char *log = have_log_key ? pthread_getspecific(log_key) : NULL;
    return log ? log : "";
}

/* Takes over `log`, which may be NULL. */
static void set_log(char *log)
{
    gpushim_compile_log();
    char *old = have_log_key ? pthread_getspecific(log_key) : NULL;
    free(have_log_key && pthread_setspecific(log_key, log) == 0 ? old : log);
}

/* Make the log's first error this thread's failure. */
static void quote_first_error(const char *log)
{
    const char *error = log ? strstr(log, " error: ") : NULL;
    if (!error)
        return;
    const char *line = error;
    while (line > log && line[-1] != '\n')
        line--;
    gpushim__fail(GPUSHIM_ERR_COMPILE, "%.*s", (int)strcspn(line, "\n"), line);
}

/* ---- Compiling ------------------------------------------------------------------------------- */

static const char compile_call[] = "gpushim_module_compile";

static gpushim_status make_key(struct gpushim__device *device, const char *text,
                               struct gpushim__digest *key)
{
    struct gpushim__sha256 hash = gpushim__sha256_start();
    gpushim__sha256_add_text(&hash, device->backend->name);
    gpushim__sha256_add_text(&hash, text);
    gpushim_status status = loader_of(device)->identify(device, &hash);
    if (status == GPUSHIM_OK)
        status = gpushim__identify_installation(&hash);
    *key = gpushim__sha256_finish(&hash);
    return status;
}

static gpushim_module *compile(struct gpushim__device *device, const char *name, const char *text,
                               struct gpushim__build *build)
{
    bool cacheable = gpushim__is_self_contained(text);
    struct gpushim__digest key;
    if (make_key(device, text, &key) != GPUSHIM_OK)
        return refuse(compile_call);
    if (cacheable && gpushim__cache_fetch(&key, build)) {
        gpushim__log(GPUSHIM_LOG_INFO, "module '%s' comes from the cache", name);
        return open_module(device, build->code, compile_call);
    }

    gpushim__log(GPUSHIM_LOG_INFO, "module '%s' is compiled, because %s", name,
                 cacheable ? "it is not in the cache" : "it may read other files, or the clock");
    gpushim_status status = loader_of(device)->compile(device, text, build);
    if (status == GPUSHIM_ERR_COMPILE)
        quote_first_error(build->log);
    if (status != GPUSHIM_OK)
        return refuse(compile_call);

    gpushim_module *module = open_module(device, build->code, compile_call);
    if (module && cacheable)
        gpushim__cache_store(&key, build);
    return module;
}

/* Gives the one text that stands for all of `source`, or NULL. */
static char *read_source(gpushim_source *source, const gpushim_source *given)
{
    if (!given) {
        gpushim__fail(GPUSHIM_ERR_INVALID, "the source is NULL");
        return NULL;
    }
    *source = *given;
    if (!source->name || !*source->name)
        source->name = "source.c";
    return gpushim__flatten_source(source);
}

gpushim_module *gpushim_module_compile(gpushim_device *handle, const gpushim_source *given)
{
    set_log(NULL);
    GPUSHIM__HELD(device) device = gpushim__use_device(handle, compile_call);
    if (!device)
        return NULL;
    gpushim_source source;
    char *text = read_source(&source, given);
    if (!text)
        return refuse(compile_call);

    struct gpushim__build build = {0};
    gpushim_module *module = compile(device, source.name, text, &build);
    set_log(build.log);
    free(build.code.data);
    free(text);
    return module;
}
