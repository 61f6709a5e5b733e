#include "task.h"

#include <stdlib.h>
#include <string.h>

/* ---- Copies and fills, in pieces so that all workers share a large one ----------------------- */

enum { PIECE_BYTES = 1024 * 1024, MOST_PIECES_AT_ONCE = 64 };

struct transfer {
    struct gpushim__task task;
    char *dst;
    const char *src; /* NULL for a fill */
    unsigned char byte;
    size_t bytes;
};

static void run_transfer(struct gpushim__task *task, struct gpushim__runner *runner)
{
    const struct transfer *transfer = (const struct transfer *)task;
    (void)runner;
    for (uint64_t first, end; gpushim__take(&task->items, &first, &end);) {
        size_t from = first * PIECE_BYTES;
        size_t to = end == task->items.count ? transfer->bytes : end * PIECE_BYTES;
        if (transfer->src)
            memcpy(transfer->dst + from, transfer->src + from, to - from);
        else
            memset(transfer->dst + from, transfer->byte, to - from);
    }
}

static struct gpushim__task *transfer_task(void *dst, const void *src, unsigned char byte,
                                           size_t bytes)
{
    struct transfer *transfer = malloc(sizeof *transfer);
    if (!transfer)
        return NULL;
    *transfer = (struct transfer){
        .task.run = run_transfer,
        .task.items = {.count = (bytes - 1) / PIECE_BYTES + 1, .most_at_once = MOST_PIECES_AT_ONCE},
        .dst = dst,
        .src = src,
        .byte = byte,
        .bytes = bytes,
    };
    return &transfer->task;
}

struct gpushim__task *gpushim__copy_task(void *dst, const void *src, size_t bytes)
{
    return transfer_task(dst, src, 0, bytes);
}

struct gpushim__task *gpushim__fill_task(void *dst, unsigned char byte, size_t bytes)
{
    return transfer_task(dst, NULL, byte, bytes);
}

/* ---- Launches -------------------------------------------------------------------------------- */

/* Enough that taking blocks costs nothing, and that a worker's run of them suits the prefetcher. */
enum { MOST_THREADS_AT_ONCE = 64 * 1024 };

struct launch {
    struct gpushim__task task;
    struct gpushim__job job;
    void *args[]; /* and after them, what they point to */
};

static void run_launch(struct gpushim__task *task, struct gpushim__runner *runner)
{
    gpushim__run_blocks(runner, &((struct launch *)task)->job, &task->items);
}

struct gpushim__task *gpushim__launch_task(struct gpushim__device *device,
                                           const struct gpushim__launch *given,
                                           const struct gpushim__plan *plan)
{
    const struct gpushim__kernel *kernel = given->kernel;
    size_t bytes = sizeof(struct launch);
    for (uint32_t i = 0; i < kernel->param_count; i++)
        bytes += sizeof(void *) + kernel->params[i].align - 1 + kernel->params[i].size;
    struct launch *launch = malloc(bytes);
    if (!launch)
        return NULL;

    gpushim_dim3 grid = given->grid, block = given->block;
    launch->task = (struct gpushim__task){
        .run = run_launch,
        .items.count = (uint64_t)grid.x * grid.y * grid.z,
        .items.most_at_once = MOST_THREADS_AT_ONCE / (block.x * block.y * block.z),
    };
    launch->job = (struct gpushim__job){
        .device = device,
        .name = kernel->name,
        .plan = *plan,
        .grid = grid,
        .block = block,
        .shared_bytes = given->shared_bytes,
        .args = launch->args,
    };

    char *next = (char *)(launch->args + kernel->param_count);
    for (uint32_t i = 0; i < kernel->param_count; i++) {
        next += -(uintptr_t)next & (kernel->params[i].align - 1);
        launch->args[i] = memcpy(next, given->args[i], kernel->params[i].size);
        next += kernel->params[i].size;
    }
    return &launch->task;
}
