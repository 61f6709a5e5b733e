/* Programs to trace. The argument names one. */
#include <gpushim/kernel.h>

GPUSHIM_KERNEL(count_up, (unsigned *, data), (size_t, n))
{
    size_t i = gpushim_global_idx().x;
    if (i < n)
        data[i]++;
}

/* The total depends on the order in which blocks run. */
GPUSHIM_KERNEL(mix, (unsigned *, total))
{
    gpushim_atomic_add(total, gpushim_atomic_add(total, 0u) * 2 + gpushim_block_idx().x);
}

GPUSHIM_KERNEL(give_up)
{
    gpushim_trap();
}

#if GPUSHIM_HOST
#include <gpushim.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 1 << 16, BYTES = COUNT * sizeof(unsigned), NAP_US = 20 * 1000 };

static gpushim_device *device;
static gpushim_stream *first;
static unsigned *data;

static void expect(gpushim_status status, gpushim_status wanted)
{
    if (status != wanted) {
        printf("%s: %s\n", gpushim_status_name(status), gpushim_error_message());
        exit(1);
    }
}

static void must(gpushim_status status)
{
    expect(status, GPUSHIM_OK);
}

static void start(void)
{
    device = gpushim_open(NULL);
    must(device ? GPUSHIM_OK : gpushim_last_status());
    first = gpushim_default_stream(device);
    data = gpushim_alloc(device, BYTES);
    must(gpushim_fill(first, data, 0, BYTES));
}

static void count(gpushim_stream *stream, size_t n)
{
    must(gpushim_launch(count_up, stream, &(gpushim_config){.threads = {n}}, data, n));
}

static void nap(void *user, gpushim_status status)
{
    (void)user, (void)status;
    usleep(NAP_US);
}

static void pipeline(void)
{
    unsigned *host = gpushim_alloc_pinned(device, BYTES);
    gpushim_stream *second = gpushim_stream_create(device);
    gpushim_event *arrived = gpushim_event_create(device);
    memset(host, 0, BYTES);
    must(gpushim_stream_callback(first, nap, NULL));
    must(gpushim_copy_async(first, data, host, BYTES));
    must(gpushim_event_record(arrived, first));
    must(gpushim_stream_wait(second, arrived));
    gpushim_config twice = {.threads = {COUNT}, .block = {128}, .shared_bytes = 16, .passes = 2};
    must(gpushim_launch(count_up, second, &twice, data, COUNT));
    expect(gpushim_set_constant(gpushim_get_kernel(count_up), second, "none", 0, host, 4),
           GPUSHIM_ERR_INVALID);
    must(gpushim_copy_2d_async(second, data + COUNT / 2, 64, data, 64, 8, 3));
    must(gpushim_copy(second, host, data, BYTES));
    must(gpushim_event_sync(arrived));
    must(host[COUNT - 1] == 2 ? GPUSHIM_OK : GPUSHIM_ERR_FAULT);
    must(gpushim_close(device));
}

static void *crowd_member(void *unused)
{
    for (int i = 0; i < 1500; i++)
        count(first, 1);
    must(gpushim_sync(first));
    return unused;
}

static void crowd(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, crowd_member, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void polling(void)
{
    count(first, COUNT);
    for (bool done = false; !done;)
        must(gpushim_stream_query(first, &done));
    count(first, COUNT);
    _exit(0);
}

static void reopening(void)
{
    must(gpushim_close(device));
    for (int i = 0; i < 2 && fork() != 0; i++)
        continue;
    start();
    for (int i = 0; i < 200; i++) {
        count(first, 1);
        must(gpushim_sync(first));
    }
    while (wait(NULL) > 0)
        continue;
}

/* A daemon closes all that it has inherited, and its own files then get those numbers. */
static void daemon_child(void)
{
    enum { FIRST_FILE = 3, END_FILE = 32 };
    int status;
    if (fork() != 0)
        exit(wait(&status) < 0 || status != 0);
    for (int file = FIRST_FILE; file < END_FILE; file++)
        dup2(STDOUT_FILENO, file);
    start();
    for (int file = FIRST_FILE; file < END_FILE; file++)
        must(close(file) == 0 ? GPUSHIM_OK : GPUSHIM_ERR_INVALID);
}

static void fault(void)
{
    must(gpushim_launch(give_up, first, &(gpushim_config){.grid = {1}}));
    expect(gpushim_sync(first), GPUSHIM_ERR_FAULT);
    expect(gpushim_close(device), GPUSHIM_ERR_FAULT);
}

/* Two streams, with nothing to order them. */
static void race(void)
{
    gpushim_stream *second = gpushim_stream_create(device);
    must(gpushim_sync(first));
    for (int i = 0; i < 8; i++)
        must(gpushim_launch(mix, i % 2 ? first : second, &(gpushim_config){.grid = {9}}, data));
    unsigned total;
    must(gpushim_copy(first, &total, data, sizeof total));
    must(gpushim_sync(second));
    printf("%u\n", total);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"pipeline", pipeline},   {"crowd", crowd}, {"polling", polling},
                  {"reopening", reopening}, {"fault", fault}, {"race", race},
                  {"daemon", daemon_child}};
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0) {
            start();
            scenes[i].run();
            return 0;
        }
    return 2;
}
#endif
