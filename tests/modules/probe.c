/* probe FILE [DEFINE...]: compiles the file as a module, and prints the int that its kernel
 * `answer` writes, and then the log. Or it prints the failure, and exits with 1. PROBE_NAME is the
 * source's name. With PROBE_HOSTILE it first ignores SIGCHLD and SIGTERM, blocks SIGUSR1, opens
 * descriptor 50 and leaves its folder. */
#include <gpushim.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool turn_hostile(void)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    return sigprocmask(SIG_BLOCK, &blocked, NULL) == 0 && signal(SIGCHLD, SIG_IGN) != SIG_ERR &&
           signal(SIGTERM, SIG_IGN) != SIG_ERR && dup2(STDERR_FILENO, 50) == 50 && chdir("/") == 0;
}

static bool ask(gpushim_device *device, const gpushim_source *source)
{
    gpushim_module *module = gpushim_module_compile(device, source);
    gpushim_kernel *kernel = module ? gpushim_module_kernel(module, "answer") : NULL;
    int *answer = kernel ? gpushim_alloc_managed(device, sizeof *answer) : NULL;
    gpushim_stream *stream = gpushim_default_stream(device);
    if (!answer ||
        gpushim_launch_array(kernel, stream, &(gpushim_config){.grid = {1}, .block = {1}},
                             (const void *[]){&answer}, 1) != GPUSHIM_OK ||
        gpushim_sync(stream) != GPUSHIM_OK)
        return false;
    printf("%d\n%s", *answer, gpushim_compile_log());
    return true;
}

int main(int argc, char **argv)
{
    static char text[1 << 16];
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return 2;
    size_t length = fread(text, 1, sizeof text - 1, file);
    fclose(file);
    if (length == 0 || (getenv("PROBE_HOSTILE") && !turn_hostile()))
        return 2;

    gpushim_source source = {text, getenv("PROBE_NAME"), (const char *const *)argv + 2};
    gpushim_device *device = gpushim_open(&(gpushim_options){.backend = "emu"});
    bool answered = device && ask(device, &source);
    if (!answered)
        printf("%s: %s\n", gpushim_status_name(gpushim_last_status()), gpushim_error_message());
    gpushim_close(device);
    return !answered;
}
