#include "slots.h"

#include "support.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t limit;
static int jobserver = -1;
static struct {
    size_t count; /* one less than our slots: make started us in the first */
    char tokens[CPU_SETSIZE];
} *held;

/* `auth` is "fifo:PATH" or "R,W". Unless the recipe has a '+', R and W are closed or are other
 * files. The pipe is opened anew, because O_NONBLOCK on R would change it for make too. */
static int open_jobserver(const char *auth)
{
    const char *path = after(auth, "fifo:");
    struct list ends = split(auth, ",");
    if (!path && ends.count != 2)
        return -1;
    const char *reader = path ? path : format("/proc/self/fd/%s", ends.items[0]);
    const char *writer = path ? path : format("/proc/self/fd/%s", ends.items[1]);
    struct stat in, out;
    if (stat(reader, &in) != 0 || stat(writer, &out) != 0 || !S_ISFIFO(in.st_mode) ||
        in.st_dev != out.st_dev || in.st_ino != out.st_ino)
        return -1;
    return open(reader, O_RDWR | O_NONBLOCK | O_CLOEXEC);
}

void find_slots(void)
{
    cpu_set_t cpus;
    limit = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : CPU_SETSIZE;
    held = allocate_shared(sizeof *held);

    const char *flags = getenv("MAKEFLAGS"), *auth = NULL;
    struct list words = split(flags ? flags : "", " ");
    size_t allowed = limit;
    for (size_t i = 0; i < words.count && strcmp(words.items[i], "--") != 0; i++) {
        if (matches(words.items[i], "--jobserver-auth=* --jobserver-fds=*"))
            auth = strchr(words.items[i], '=') + 1;
        else if (matches(words.items[i], "-j[1-9]*"))
            allowed = strtoul(words.items[i] + 2, NULL, 10);
    }
    jobserver = auth ? open_jobserver(auth) : -1;
    if (auth && jobserver < 0)
        allowed = 1; /* make may have given every other slot away */
    if (allowed < limit)
        limit = allowed;
}

bool hold_slots(size_t count)
{
    if (count > limit || jobserver < 0)
        return count <= limit;
    while (held->count + 1 < count && read(jobserver, &held->tokens[held->count], 1) == 1)
        held->count++;
    while (held->count && held->count >= count &&
           write(jobserver, &held->tokens[held->count - 1], 1) == 1)
        held->count--;
    return held->count + 1 >= count;
}

int token_source(void)
{
    return held->count + 1 < limit ? jobserver : -1;
}
