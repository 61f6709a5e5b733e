/* Usage: loader PLUGIN SCENE...
 * Loads the plug-in afresh for each scene. If one exits, an exit handler unloads it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *plugin;

/* It lingers, so that a kernel that has lost its code has time to crash. */
static void unload(void)
{
    if (!plugin)
        return;
    dlclose(plugin);
    usleep(100 * 1000);
}

int main(int argc, char **argv)
{
    atexit(unload);
    for (int i = 2; i < argc; i++) {
        plugin = dlopen(argv[1], RTLD_NOW);
        void (*play)(const char *scene);
        *(void **)&play = plugin ? dlsym(plugin, "play") : NULL;
        if (!play) {
            puts(dlerror());
            return 1;
        }
        play(argv[i]);
        dlclose(plugin);
        plugin = NULL;
    }
    puts("ok");
    return 0;
}
