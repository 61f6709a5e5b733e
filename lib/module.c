/* The modules that are loaded, and the devices that they go with. */
#include "module.h"

#include "handle.h"

#include <stdlib.h>

struct module {
    struct gpushim__device *device;
    gpushim_module *handle;
    LIST_ENTRY(module) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the list */
static LIST_HEAD(, module) modules;

static struct module *any_module_of(const struct gpushim__device *device)
{
    pthread_mutex_lock(&lock);
    struct module *module = LIST_FIRST(&modules);
    while (module && module->device != device)
        module = LIST_NEXT(module, link);
    pthread_mutex_unlock(&lock);
    return module;
}

static void release(struct module *module)
{
    pthread_mutex_lock(&lock);
    LIST_REMOVE(module, link);
    pthread_mutex_unlock(&lock);
    gpushim__handle_destroy(module->handle);
    free(module);
}

void gpushim__unload_modules(struct gpushim__device *device)
{
    for (struct module *module; (module = any_module_of(device));)
        release(module);
}
