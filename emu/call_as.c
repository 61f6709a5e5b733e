/* A host function as one thread of one block: a job in which all other threads have returned. */
#include "block.h"
#include "check/hooks.h"
#include "emulator.h"

#include <limits.h>

struct call {
    void (*function)(void *);
    void *user;
};

static void enter(void *const *args, const struct gpushim__thread *first)
{
    const struct call *call = args[0];
    (void)first;
    call->function(call->user);
}

gpushim_status gpushim__run_as(struct gpushim__device *device, const struct gpushim__launch *launch,
                               const struct gpushim__file *file, gpushim_dim3 block,
                               gpushim_dim3 thread, void (*function)(void *), void *user)
{
    enum { STACK_BYTES = 8 * 1024 * 1024 }; /* a test's own code runs on it too */
    gpushim_dim3 grid = launch->grid, dim = launch->block;
    unsigned rank = (thread.z * dim.y + thread.y) * dim.x + thread.x;
    uint64_t number = ((uint64_t)block.z * grid.y + block.y) * grid.x + block.x;

    const void *constants = gpushim__no_constants;
    if (file && file->__constants)
        constants = gpushim__constants_of(&gpushim__emulator_of(device)->constants, file);

    struct call call = {function, user};
    struct gpushim__job job = {
        .device = device,
        .name = "gpushim_call_as",
        .plan = {.entry = enter,
                 .units = rank + 1,
                 .skipped = rank,
                 .first = thread,
                 .lanes = 1,
                 .stack_bytes = STACK_BYTES},
        .grid = grid,
        .block = dim,
        .shared_bytes = launch->shared_bytes,
        .shared_limit = launch->shared_limit,
        .args = (void *[]){&call},
        .constants = constants,
    };
    struct gpushim__block_context *context = constants ? gpushim__context_create() : NULL;
    if (!context)
        return gpushim__out_of_memory();
    gpushim__check_call_as(device, true);
    gpushim__load_block(context, &job, number, NULL);
    for (context->slice = INT_MAX; gpushim__run_slice(context) != GPUSHIM__ENDED;)
        context->slice = INT_MAX;
    gpushim__check_call_as(device, false);
    gpushim__context_destroy(context);
    return gpushim__check_health(device);
}
