/* What needs no checked code: the host's faults, leaks, and how reports and the process end. */
#include <gpushim/kernel.h>

GPUSHIM_KERNEL(store, (int *, to))
{
    /* kernel_freed=use-after-free, kernel_null=invalid-pointer */
    *to = 1;
}

GPUSHIM_FN int descend(int depth)
{
    volatile int mark = depth;
    return depth < 0 ? 0 : descend(depth + 1) + mark;
}

GPUSHIM_KERNEL(recurse, (int *, out))
{
    *out = descend(0);
}

#if GPUSHIM_HOST
#include "scenes.h"

#include <gpushim.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static gpushim_device *device;
static int *kept;

static void free_kept(void)
{
    gpushim_free(device, kept);
}

static void on_segv(int number)
{
    _exit(number == SIGSEGV ? 42 : 1);
}

static void leak(size_t bytes)
{
    /* at_exit=leak, at_close=leak, repeats=leak */
    gpushim_alloc(device, bytes);
}

__attribute__((noinline)) static void touch(int *memory)
{
    /* host=invalid-pointer, host_freed=use-after-free, then_exit=invalid-pointer,
     * child=invalid-pointer, then_abort=invalid-pointer, then_crash=invalid-pointer,
     * late_handler=invalid-pointer */
    memory[zero] = 1;
}

static void leak_at_many_lines(void)
{
    for (int line = 1; line <= 150; line++) {
        char site[32];
        snprintf(site, sizeof site, "made up.c:%d", line);
        gpushim__alloc_at(device, 1, GPUSHIM__DEVICE, site);
    }
}

static void play(const char *scene)
{
    if (SCENE(freed_at_exit))
        atexit(free_kept); /* freed_at_exit=clean */
    if (SCENE(own_handler))
        signal(SIGSEGV, on_segv);
    device = gpushim_open(NULL);
    MUST(device);
    gpushim_stream *stream = gpushim_default_stream(device);
    gpushim_config one = {.threads = {1}, .block = {1}};
    int *live = gpushim_alloc(device, sizeof *live), *gone = gpushim_alloc_pinned(device, 4), value;
    gpushim_free(device, gone);
    if (SCENE(late_handler) || SCENE(late_crash))
        signal(SIGSEGV, on_segv);
    gpushim_launch(store, stream, &one, live);
    gpushim_sync(stream);

    if (SCENE(host) || SCENE(late_handler) || SCENE(then_abort) || SCENE(then_crash))
        touch(live);
    if (SCENE(host_freed))
        touch(gone);
    if (SCENE(copy_freed))
        gpushim_copy(stream, &value, gone, 4); /* copy_freed=use-after-free */
    if (SCENE(kernel_freed))
        gpushim_launch(store, stream, &one, gone);
    if (SCENE(kernel_null))
        gpushim_launch(store, stream, &one, NULL);
    if (SCENE(overflow))
        gpushim_launch(recurse, stream, &one, live);
    if (SCENE(then_abort))
        abort();
    if (SCENE(own_handler) || SCENE(crash) || SCENE(then_crash) || SCENE(late_crash))
        touch((int *)(uintptr_t)zero);

    if (SCENE(freed_at_exit))
        kept = gpushim_alloc(device, 1);
    if (SCENE(at_exit))
        leak(12);
    if (SCENE(at_close))
        leak(12);
    if (SCENE(repeats))
        for (size_t bytes = 1; bytes <= 3; bytes++)
            leak(bytes);
    if (SCENE(many))
        leak_at_many_lines();
    if (SCENE(odd_name))
        gpushim__alloc_at(device, 1, GPUSHIM__DEVICE, "a\"b\\c\n\xc3\xa9\xff.c:7");
    if (SCENE(churn))
        for (int i = 0; i < 100; i++) { /* churn=clean */
            void *large = gpushim_alloc(device, 100 * 1000 * 1000);
            MUST(large);
            gpushim_free(device, large);
        }
    if (SCENE(gives_up))
        exit(3);
    if (SCENE(then_exit)) {
        touch(live);
        printf("buffered\n");
        exit(3);
    }
    if (SCENE(child)) {
        int status = -1;
        touch(live);
        if (fork() == 0)
            exit(0);
        wait(&status);
        printf("the child's status is %d\n", status);
    }
    gpushim_free(device, live);
    if (SCENE(at_close))
        gpushim_close(device);
}
#endif
