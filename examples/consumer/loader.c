/* loader PLUGIN FUNCTION [PLUGIN FUNCTION]...
 * Loads each plug-in, calls its function and unloads it. This program knows nothing of libgpushim:
 * a plug-in brings the library with it, and its kernels come and go with it. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc < 3 || argc % 2 == 0) {
        fputs("usage: loader PLUGIN FUNCTION [PLUGIN FUNCTION]...\n", stderr);
        return 2;
    }
    for (int i = 1; i < argc; i += 2) {
        void *plugin = dlopen(argv[i], RTLD_NOW);
        void *address = plugin ? dlsym(plugin, argv[i + 1]) : NULL;
        if (!address) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
        int (*function)(void);
        memcpy(&function, &address, sizeof function);
        if (function() != 0 || dlclose(plugin) != 0)
            return 1;
    }
    return 0;
}
