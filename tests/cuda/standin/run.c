/* Runs the stand-in's launches on the emulator. To know each entry's kernel, it stands between the
 * program and the library's gpushim__register. */
#include "internal.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct known {
    struct gpushim__kernel *kernel;
    LIST_ENTRY(known) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the list */
static LIST_HEAD(, known) kernels;
static gpushim_device *emulator;

static void pass_on(const char *symbol, struct gpushim__kernel *kernel)
{
    union {
        void *address;
        void (*call)(struct gpushim__kernel *);
    } real = {must(dlsym(RTLD_NEXT, symbol))};
    real.call(kernel);
}

void gpushim__register(struct gpushim__kernel *kernel)
{
    struct known *known = must(malloc(sizeof *known));
    known->kernel = kernel;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&kernels, known, link);
    pthread_mutex_unlock(&lock);
    pass_on(__func__, kernel);
}

void gpushim__unregister(struct gpushim__kernel *kernel)
{
    pass_on(__func__, kernel);
    pthread_mutex_lock(&lock);
    struct known *known = LIST_FIRST(&kernels);
    while (known && known->kernel != kernel)
        known = LIST_NEXT(known, link);
    if (known)
        LIST_REMOVE(known, link);
    pthread_mutex_unlock(&lock);
    free(known);
}

struct gpushim__kernel *find_host_kernel(const void *image, const char *entry)
{
    static const char prefix[] = "gpushim_kernel_";
    if (strncmp(entry, prefix, strlen(prefix)) != 0)
        return NULL;

    struct gpushim__kernel *found = NULL;
    pthread_mutex_lock(&lock);
    for (struct known *known = LIST_FIRST(&kernels); known; known = LIST_NEXT(known, link)) {
        const struct gpushim__kernel *kernel = known->kernel;
        if (kernel->code && kernel->code->image == image &&
            strcmp(kernel->name, entry + strlen(prefix)) == 0)
            found = known->kernel;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

void open_emulator(void)
{
    if (!emulator)
        emulator = must(gpushim_open(&(gpushim_options){.backend = "emu"}));
}

cu_result run_on_host(const struct launch *launch)
{
    const struct ptx_symbol *entry = launch->function->entry;
    if (entry->recurses && current_context()->stack_limit <= entry->local_bytes + DEFAULT_STACK)
        return CUDA_ERROR_ILLEGAL_ADDRESS;

    gpushim_stream *stream = gpushim_default_stream(emulator);
    gpushim_status status =
        gpushim__enqueue(launch->function->kernel, stream, &launch->config, sizeof launch->config,
                         (const void *const *)launch->args);
    if (status == GPUSHIM_OK)
        status = gpushim_sync(stream);
    if (status == GPUSHIM_OK)
        return CUDA_SUCCESS;
    return strstr(gpushim_error_message(), "assert") ? CUDA_ERROR_ASSERT : CUDA_ERROR_LAUNCH_FAILED;
}
