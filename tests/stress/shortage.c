#include "shortage.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own allocator */
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t bytes);
void *__libc_memalign(size_t align, size_t bytes);
void __libc_free(void *memory);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

__attribute__((weak)) bool standin_is_at_work(void);

static atomic_bool short_of_all, is_lasting, one_thread_only;
static _Thread_local bool is_that_thread;
static atomic_long countdown;
static const char *_Atomic refused;
static uintptr_t loader_start, loader_bytes;

static int find_loader(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; object->dlpi_addr == getauxval(AT_BASE) && i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_LOAD && object->dlpi_phdr[i].p_flags & PF_X) {
            loader_start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
            loader_bytes = object->dlpi_phdr[i].p_memsz;
        }
    }
    return 0;
}

void start_shortage(unsigned long granted, bool lasting, bool this_thread_only)
{
    if (!loader_start)
        dl_iterate_phdr(find_loader, NULL);
    refused = NULL;
    countdown = (long)granted;
    is_lasting = lasting;
    one_thread_only = this_thread_only;
    short_of_all = is_that_thread = true;
}

void end_shortage(void)
{
    short_of_all = false;
}

const char *refused_call(void)
{
    return refused;
}

static bool concerns_us(const void *caller)
{
    return short_of_all && (is_that_thread || !one_thread_only) &&
           (uintptr_t)caller - loader_start >= loader_bytes &&
           !(standin_is_at_work && standin_is_at_work());
}

static bool refuse(const char *call)
{
    long left = countdown--;
    if (left > 0 || (left < 0 && !is_lasting))
        return false;
    const char *none = NULL;
    atomic_compare_exchange_strong(&refused, &none, call);
    errno = ENOMEM;
    return true;
}

#define OURS() concerns_us(__builtin_return_address(0))
#define REFUSED() (OURS() && refuse(__func__))

/* ---- Holdings -------------------------------------------------------------------------------- */

enum { MOST_HELD = 1024 };

static struct ledger {
    _Atomic uintptr_t entries[MOST_HELD]; /* 0 where there is none */
} blocks, mappings, threads;

static bool exchange(struct ledger *ledger, uintptr_t old, uintptr_t new)
{
    for (size_t i = 0; i < MOST_HELD; i++) {
        uintptr_t expected = old;
        if (ledger->entries[i] == old &&
            atomic_compare_exchange_strong(&ledger->entries[i], &expected, new))
            return true;
    }
    return false;
}

static void *enter(struct ledger *ledger, bool ours, void *entry)
{
    if (ours && entry && !exchange(ledger, 0, (uintptr_t)entry))
        abort();
    return entry;
}

static long count_in(const struct ledger *ledger)
{
    long count = 0;
    for (size_t i = 0; i < MOST_HELD; i++)
        count += ledger->entries[i] != 0;
    return count;
}

struct holdings holdings(void)
{
    return (struct holdings){count_in(&blocks), count_in(&mappings), count_in(&threads)};
}

/* ---- The calls ------------------------------------------------------------------------------- */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */

void *malloc(size_t bytes)
{
    return REFUSED() ? NULL : enter(&blocks, OURS(), __libc_malloc(bytes));
}

void *calloc(size_t count, size_t size)
{
    return REFUSED() ? NULL : enter(&blocks, OURS(), __libc_calloc(count, size));
}

void *realloc(void *memory, size_t bytes)
{
    if (REFUSED())
        return NULL;
    exchange(&blocks, (uintptr_t)memory, 0);
    return enter(&blocks, OURS(), __libc_realloc(memory, bytes));
}

void *aligned_alloc(size_t align, size_t bytes)
{
    return REFUSED() ? NULL : enter(&blocks, OURS(), __libc_memalign(align, bytes));
}

int posix_memalign(void **memory, size_t align, size_t bytes)
{
    void *granted = REFUSED() ? NULL : enter(&blocks, OURS(), __libc_memalign(align, bytes));
    if (granted)
        *memory = granted;
    return granted ? 0 : ENOMEM;
}

void free(void *memory)
{
    exchange(&blocks, (uintptr_t)memory, 0);
    __libc_free(memory);
}

void *mmap(void *start, size_t bytes, int access, int flags, int file, off_t offset)
{
    void *map = REFUSED() ? MAP_FAILED
                          : (void *)syscall(SYS_mmap, start, bytes, access, flags, file, offset);
    return enter(&mappings, OURS() && map != MAP_FAILED, map);
}

int munmap(void *start, size_t bytes)
{
    exchange(&mappings, (uintptr_t)start, 0);
    return (int)syscall(SYS_munmap, start, bytes);
}

int mprotect(void *start, size_t bytes, int access)
{
    return REFUSED() ? -1 : (int)syscall(SYS_mprotect, start, bytes, access);
}

int madvise(void *start, size_t bytes, int advice)
{
    return REFUSED() ? -1 : (int)syscall(SYS_madvise, start, bytes, advice);
}

int memfd_create(const char *name, unsigned flags)
{
    return REFUSED() ? -1 : (int)syscall(SYS_memfd_create, name, flags);
}

/* Looked up at the start, since that takes a lock and may allocate. */
static __typeof__(pthread_create) *real_create;
static __typeof__(pthread_join) *real_join;
static __typeof__(posix_spawn) *real_spawn;

__attribute__((constructor)) static void find_real_calls(void)
{
    *(void **)&real_create = dlsym(RTLD_NEXT, "pthread_create");
    *(void **)&real_join = dlsym(RTLD_NEXT, "pthread_join");
    *(void **)&real_spawn = dlsym(RTLD_NEXT, "posix_spawn");
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                   void *argument)
{
    int error = REFUSED() ? EAGAIN : real_create(thread, attributes, function, argument);
    if (!error)
        enter(&threads, OURS(), (void *)*thread);
    return error;
}

int pthread_join(pthread_t thread, void **result)
{
    exchange(&threads, thread, 0);
    return real_join(thread, result);
}

int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *files,
                const posix_spawnattr_t *attributes, char *const *words, char *const *variables)
{
    return REFUSED() ? EAGAIN : real_spawn(child, path, files, attributes, words, variables);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
