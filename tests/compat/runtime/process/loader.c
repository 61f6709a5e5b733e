/* Usage: loader PLUGIN SCENE...
 * Loads the plug-in afresh for each scene. If one exits, an exit handler unloads it.
 * The scene "late" is "unload", but loaded by that handler. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *path;
static void *plugin;
static bool loads_late;

static void load_and_play(const char *scene)
{
    plugin = dlopen(path, RTLD_NOW);
    void (*play)(const char *scene);
    *(void **)&play = plugin ? dlsym(plugin, "play") : NULL;
    if (!play) {
        puts(dlerror());
        fflush(stdout);
        _exit(1);
    }
    play(scene);
}

/* It lingers, so that a kernel that has lost its code has time to crash. */
static void unload(void)
{
    if (loads_late)
        load_and_play("unload");
    if (!plugin)
        return;
    dlclose(plugin);
    usleep(100 * 1000);
}

int main(int argc, char **argv)
{
    path = argv[1];
    atexit(unload);
    for (int i = 2; i < argc; i++) {
        if (strcmp(argv[i], "late") == 0) {
            loads_late = true;
            continue;
        }
        load_and_play(argv[i]);
        dlclose(plugin);
        plugin = NULL;
    }
    puts("ok");
    return 0;
}
