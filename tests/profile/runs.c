/* runs SCENE: programs whose profiles have to survive something. */
#include <gpushim/kernel.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

GPUSHIM_CONSTANT(int, step, [1]);

GPUSHIM_KERNEL(add, (int *, data))
{
    data[gpushim_global_idx().x] += *gpushim_constant(step);
}

GPUSHIM_KERNEL(fail, (int *, data))
{
    data[gpushim_global_idx().x] = 0;
    gpushim_trap();
}

#if GPUSHIM_HOST
enum { BLOCKS = 1000, THREADS = 32 };

static gpushim_device *device;
static gpushim_stream *stream;
static int *data;

static void open_device(void)
{
    device = gpushim_open(NULL);
    data = device ? gpushim_alloc_managed(device, sizeof(int[BLOCKS * THREADS])) : NULL;
    if (!data) {
        puts(gpushim_error_message());
        exit(1);
    }
    memset(data, 0, sizeof(int[BLOCKS * THREADS]));
    stream = gpushim_default_stream(device);
    gpushim_set_constant(gpushim_get_kernel(add), stream, "step", 0, &(int){1}, sizeof(int));
}

static void add_times(int times, size_t blocks)
{
    int before = data[0];
    for (int i = 0; i < times; i++)
        gpushim_launch(add, stream, &(gpushim_config){.grid = {blocks}, .block = {THREADS}}, data);
    if (gpushim_sync(stream) != GPUSHIM_OK || data[blocks * THREADS - 1] != before + times)
        exit(1);
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    open_device();
    if (strcmp(scene, "killed") == 0) {
        add_times(20000, 1);
        raise(SIGKILL);
    } else if (strcmp(scene, "many") == 0) {
        for (int i = 0; i < 2000; i++)
            add_times(1, 1);
    } else if (strcmp(scene, "faults") == 0) {
        add_times(3, 1);
        gpushim_launch(fail, stream, &(gpushim_config){.grid = {1}, .block = {THREADS}}, data);
        if (gpushim_sync(stream) != GPUSHIM_ERR_FAULT)
            return 1;
    } else if (strcmp(scene, "reopens") == 0) {
        fputs("half a line", stdout);
        fflush(stdout);
        add_times(1, 1);
        puts(", and the rest");
        fflush(stdout);
        gpushim_close(device);
        if (chdir("/") != 0)
            return 1;
        open_device();
        add_times(2, 1);
    } else if (strcmp(scene, "leaves") == 0) {
        for (int i = 0; i < 3; i++)
            gpushim_launch(add, stream, &(gpushim_config){.grid = {1}, .block = {THREADS}}, data);
    } else if (strcmp(scene, "forks") == 0) {
        add_times(1, 1);
        if (fork() == 0) {
            open_device();
            add_times(5, 1);
            return 0;
        }
        wait(NULL);
        add_times(1, 1);
    } else {
        add_times(2, BLOCKS);
    }
    puts("ok");
}
#endif
