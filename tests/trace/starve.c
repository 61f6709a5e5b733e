/* For LD_PRELOAD: the first request for a block of the size of a trace's batch fails. */
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own allocator */
void *__libc_malloc(size_t bytes);
void *__libc_realloc(void *memory, size_t bytes);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static bool is_refused(size_t bytes)
{
    static _Atomic int asked;
    if (bytes < 16000 || bytes > 64000 || asked++ > 0)
        return false;
    errno = ENOMEM;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
void *malloc(size_t bytes)
{
    return is_refused(bytes) ? NULL : __libc_malloc(bytes);
}

void *realloc(void *memory, size_t bytes)
{
    return is_refused(bytes) ? NULL : __libc_realloc(memory, bytes);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
