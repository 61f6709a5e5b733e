#include "stack.h"

#include "lib/backend.h"

#include <stdatomic.h>
#include <sys/mman.h>

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102 /* Linux 6.13 */
#endif

enum {
    /* A multiple of every page size, and wide enough that few frames can step over it. */
    GUARD_BYTES = 64 * 1024,

    /* Tops that are a power of two apart fight over the same few sets of the cache and of the TLB,
     * so each is a page and a few lines lower than the last. */
    STAGGER_STEP = 4096 + 320,
    STAGGER_RANGE = GUARD_BYTES,

    /* A guard made by mprotect costs two of the process's mappings, of which vm.max_map_count
     * allows 65,530 by default. Once they run out, malloc and pthread_create fail as well. */
    MOST_SPLITS = 24 * 1024,

    /* Of one of ThreadSanitizer's fibers, which in gcc's has room for 65,536 frames. */
    MOST_SHARERS = 64
};

static atomic_uint splits;

static void guard(struct gpushim__stack *stack)
{
    if (madvise(stack->map, GUARD_BYTES, MADV_GUARD_INSTALL) == 0)
        return;
    stack->splits_map = splits++ < MOST_SPLITS && mprotect(stack->map, GUARD_BYTES, PROT_NONE) == 0;
    if (stack->splits_map)
        return;

    splits--;
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&warned))
        gpushim__log(GPUSHIM_LOG_WARN,
                     "some threads' stacks have no guard, since before Linux 6.13 only %d can; a "
                     "lower GPUSHIM_THREADS needs fewer",
                     MOST_SPLITS);
}

size_t gpushim__stack_span(size_t bytes)
{
    return (bytes + STAGGER_RANGE + GUARD_BYTES - 1) / GUARD_BYTES * GUARD_BYTES + GUARD_BYTES;
}

bool gpushim__stack_map(struct gpushim__stack *stacks, size_t bytes, unsigned number)
{
    struct gpushim__stack *stack = &stacks[number];
    size_t map_bytes = gpushim__stack_span(bytes);
    char *map = mmap(NULL, map_bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (map == MAP_FAILED)
        return false;

    *stack = (struct gpushim__stack){
        .top = map + map_bytes - number * STAGGER_STEP % STAGGER_RANGE,
        .map = map,
        .map_bytes = map_bytes,
    };
    guard(stack);
    gpushim__introduce_stack(&stack->known, map + GUARD_BYTES, map_bytes - GUARD_BYTES,
                             number % MOST_SHARERS ? &stack[-1].known : NULL);
    return true;
}

void gpushim__stack_unmap(struct gpushim__stack *stack)
{
    gpushim__retire_stack(&stack->known, (char *)stack->map + GUARD_BYTES,
                          stack->map_bytes - GUARD_BYTES);
    munmap(stack->map, stack->map_bytes);
    if (stack->splits_map)
        splits--;
}
