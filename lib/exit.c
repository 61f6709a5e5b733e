/* Kernels' destructors run at exit as well as at dlclose. At exit a kernel may never end and CUDA
 * must not be called, so they do nothing, and their code has to stay mapped. Exit handlers run
 * before those destructors. */
#include "internal.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

static atomic_bool watching, exiting;

bool gpushim__exiting(void)
{
    return exiting;
}

void gpushim__keep_loaded(const void *address)
{
    Dl_info info;
    const struct link_map *object;
    if (dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP) && *object->l_name)
        dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/* An exit handler that runs after this one may unload a plug-in. */
static void note_exit(void)
{
    gpushim__each_file(gpushim__keep_loaded);
    exiting = true;
}

bool gpushim__watch_for_exit(void)
{
    if (!watching && atexit(note_exit) == 0)
        watching = true;
    return watching;
}
