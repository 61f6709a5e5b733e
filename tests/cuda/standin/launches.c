/* The stand-in's launches, and how many of their blocks the card holds. */
#include "internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* As on an H100, where each block takes whole warps and 1 KB more shared memory than it uses. */
static size_t blocks_per_multiprocessor(cu_function function, size_t threads, size_t dynamic_bytes)
{
    enum { RESERVED = 1024 };
    if (threads > most_threads(function) || dynamic_bytes > function->most_dynamic)
        return 0;
    size_t by_threads = THREADS_PER_MULTIPROCESSOR / ((threads + 31) / 32 * 32);
    size_t by_shared = ((size_t)standin.most_shared + RESERVED) /
                       (function->entry->all_shared_bytes + dynamic_bytes + RESERVED);
    return least((size_t)standin.most_blocks, least(by_threads, by_shared));
}

cu_result standin_cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, cu_function function,
                                                              int threads, size_t shared_bytes)
{
    ENTER(NEEDS_CONTEXT);
    if (!is_function(function))
        return CUDA_ERROR_INVALID_HANDLE;
    if (threads <= 0 || (size_t)threads > most_threads(function) ||
        shared_bytes > function->most_dynamic)
        return violation(CUDA_ERROR_INVALID_VALUE, "no such block can be launched");
    *blocks = (int)blocks_per_multiprocessor(function, (size_t)threads, shared_bytes);
    return CUDA_SUCCESS;
}

static cu_result check_limits(const struct launch *launch)
{
    static const size_t most_block[3] = {1024, 1024, 64}, most_grid[3] = {0x7fffffff, 65535, 65535};
    const size_t *block = launch->config.block, *grid = launch->config.grid;
    for (int axis = 0; axis < 3; axis++)
        if (block[axis] - 1 >= most_block[axis] || grid[axis] - 1 >= most_grid[axis])
            return violation(CUDA_ERROR_INVALID_VALUE, "axis %d is empty or too long", axis);
    if (block[0] * block[1] * block[2] > most_threads(launch->function))
        return violation(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "the block has too many threads");
    if (launch->config.shared_bytes > launch->function->most_dynamic)
        return violation(CUDA_ERROR_INVALID_VALUE, "that is too much shared memory");
    size_t resident = (size_t)standin.multiprocessors *
                      blocks_per_multiprocessor(launch->function, block[0] * block[1] * block[2],
                                                launch->config.shared_bytes);
    if (launch->config.cooperative && grid[0] * grid[1] * grid[2] > resident)
        return violation(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, "the grid cannot be resident");
    return CUDA_SUCCESS;
}

/* A driver cannot see this, and reads on past a short argument. */
static cu_result check_arguments(cu_function function)
{
    const struct gpushim__kernel *kernel = function->kernel;
    if (!kernel)
        return CUDA_SUCCESS;
    bool alike = kernel->__param_count == function->entry->param_count;
    for (size_t i = 0; alike && i < kernel->__param_count; i++)
        alike = kernel->__params[i].__size == function->entry->params[i].size;
    return alike ? CUDA_SUCCESS
                 : violation(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
                             "the arguments are not the sizes that the PTX declares");
}

cu_result check_launch(const struct launch *launch)
{
    if (!is_function(launch->function))
        return CUDA_ERROR_INVALID_HANDLE;
    if (!launch->args && launch->function->entry->param_count > 0)
        return violation(CUDA_ERROR_INVALID_VALUE, "it has parameters, but kernelParams is NULL");
    cu_result result = check_limits(launch);
    return result == CUDA_SUCCESS ? check_arguments(launch->function) : result;
}

void **copy_arguments(const struct ptx_symbol *entry, void *const *params)
{
    void **args = (void **)must(calloc(entry->param_count + 1, sizeof(void *)));
    for (size_t i = 0; i < entry->param_count; i++) {
        size_t bytes = entry->params[i].size;
        args[i] = memcpy(must(malloc(bytes)), params[i], bytes);
    }
    return args;
}

void free_arguments(struct launch *launch)
{
    for (size_t i = 0; i < launch->arg_count; i++)
        free(launch->args[i]);
    free((void *)launch->args);
}

static cu_result submit(struct launch launch, cu_stream stream, void **params)
{
    launch.args = params;
    cu_result result = check_launch(&launch);
    if (result == CUDA_SUCCESS)
        result = check_stream(stream);
    if (result != CUDA_SUCCESS)
        return result;

    const struct ptx_symbol *entry = launch.function->entry;
    launch.args = copy_arguments(entry, params);
    launch.arg_count = entry->param_count;
    queue(stream, (struct work){.kind = LAUNCH, .launch = launch});
    snprintf(standin.entry, sizeof standin.entry, "%s", entry->name);
    standin.launches++;
    return CUDA_SUCCESS;
}

cu_result standin_cuLaunchKernel(cu_function function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, cu_stream stream,
                                 void **params, void **extra)
{
    ENTER(NEEDS_CONTEXT);
    if (extra)
        return violation(CUDA_ERROR_INVALID_VALUE, "only kernelParams is modelled");
    gpushim_config config = {.grid = {grid_x, grid_y, grid_z},
                             .block = {block_x, block_y, block_z},
                             .shared_bytes = shared_bytes};
    return submit((struct launch){.function = function, .config = config}, stream, params);
}

cu_result standin_cuLaunchCooperativeKernel(cu_function function, unsigned grid_x, unsigned grid_y,
                                            unsigned grid_z, unsigned block_x, unsigned block_y,
                                            unsigned block_z, unsigned shared_bytes,
                                            cu_stream stream, void **params)
{
    ENTER(NEEDS_CONTEXT);
    gpushim_config config = {.grid = {grid_x, grid_y, grid_z},
                             .block = {block_x, block_y, block_z},
                             .shared_bytes = shared_bytes,
                             .cooperative = true};
    return submit((struct launch){.function = function, .config = config}, stream, params);
}
