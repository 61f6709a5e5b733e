/* From a gpushim_config to a launch within CUDA's limits. */
#include "internal.h"

static const size_t most_block[3] = {1024, 1024, 64};
static const size_t most_grid[3] = {INT32_MAX, 65535, 65535};

#define REFUSE(launch, format, ...)                                                                \
    gpushim__fail(GPUSHIM_ERR_INVALID, "gpushim_launch: kernel '%s': " format,                     \
                  (launch)->kernel->name, __VA_ARGS__)

static bool is_set(const size_t axes[3])
{
    return axes[0] || axes[1] || axes[2];
}

/* A y or z of 0 means 1. */
static size_t extent(const size_t axes[3], int axis)
{
    return axis > 0 && axes[axis] == 0 ? 1 : axes[axis];
}

static gpushim_dim3 narrow(const size_t axes[3])
{
    return (gpushim_dim3){(unsigned)axes[0], (unsigned)axes[1], (unsigned)axes[2]};
}

static gpushim_status shape_block(const struct gpushim__launch *launch,
                                  const gpushim_config *config, size_t block[3])
{
    static const size_t by_rank[3][3] = {{256, 1, 1}, {32, 8, 1}, {32, 4, 2}};
    const size_t *span = is_set(config->grid) ? config->grid : config->threads;
    const size_t *given =
        is_set(config->block) ? config->block : by_rank[span[2] > 1 ? 2 : span[1] > 1];

    for (int axis = 0; axis < 3; axis++) {
        block[axis] = extent(given, axis);
        if (block[axis] == 0 || block[axis] > most_block[axis])
            return REFUSE(launch, "the block has %zu threads in %c, but the limits are 1 and %zu",
                          block[axis], "xyz"[axis], most_block[axis]);
    }
    size_t threads = block[0] * block[1] * block[2];
    if (threads > GPUSHIM__MAX_BLOCK_THREADS)
        return REFUSE(launch, "a block of %zu x %zu x %zu has %zu threads, but the limit is %d",
                      block[0], block[1], block[2], threads, GPUSHIM__MAX_BLOCK_THREADS);
    return GPUSHIM_OK;
}

/* Leaves a grid whose x is 0 if there is nothing to launch. */
static gpushim_status shape(struct gpushim__launch *launch, const gpushim_config *config)
{
    const size_t *blocks = config->grid, *threads = config->threads;
    if (is_set(blocks) && is_set(threads))
        return REFUSE(launch,
                      "both grid {%zu, %zu, %zu} and threads {%zu, %zu, %zu} are set; set one",
                      blocks[0], blocks[1], blocks[2], threads[0], threads[1], threads[2]);

    size_t block[3] = {1, 1, 1}, grid[3];
    gpushim_status status = shape_block(launch, config, block);
    if (status != GPUSHIM_OK || (blocks[0] == 0 && threads[0] == 0))
        return status;

    for (int axis = 0; axis < 3; axis++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): shape_block has refused a 0 */
        size_t covering = (extent(threads, axis) - 1) / block[axis] + 1;
        grid[axis] = blocks[0] ? extent(blocks, axis) : covering;
        if (grid[axis] <= most_grid[axis])
            continue;
        if (blocks[0])
            return REFUSE(launch, "the grid has %zu blocks in %c, but the limit is %zu", grid[axis],
                          "xyz"[axis], most_grid[axis]);
        return REFUSE(launch, "%zu threads in %c make a grid of %zu blocks, but the limit is %zu",
                      threads[axis], "xyz"[axis], grid[axis], most_grid[axis]);
    }
    launch->block = narrow(block);
    launch->grid = narrow(grid);
    return GPUSHIM_OK;
}

gpushim_status gpushim__check_shared(const struct gpushim__launch *launch, size_t static_bytes)
{
    size_t total;
    if (!__builtin_add_overflow(static_bytes, launch->shared_bytes, &total) &&
        total <= GPUSHIM__MAX_SHARED_BYTES)
        return GPUSHIM_OK;
    if (static_bytes == 0)
        return REFUSE(launch, "%zu bytes of dynamic shared memory are over the limit of %d",
                      launch->shared_bytes, GPUSHIM__MAX_SHARED_BYTES);
    return REFUSE(
        launch,
        "%zu bytes of static and %zu of dynamic shared memory make %zu, but the limit is %d",
        static_bytes, launch->shared_bytes, total < static_bytes ? SIZE_MAX : total,
        GPUSHIM__MAX_SHARED_BYTES);
}

static gpushim_status check_params(const struct gpushim__launch *launch)
{
    size_t bytes = 0;
    for (uint32_t i = 0; i < launch->kernel->param_count; i++) {
        struct gpushim__param param = launch->kernel->params[i];
        bytes += (-bytes & (param.align - 1)) + param.size;
    }
    if (bytes <= GPUSHIM__MAX_PARAM_BYTES)
        return GPUSHIM_OK;
    return REFUSE(launch, "its parameters take %zu bytes, but the limit is %d", bytes,
                  GPUSHIM__MAX_PARAM_BYTES);
}

gpushim_status gpushim__enqueue(struct gpushim__kernel *kernel, gpushim_stream *handle,
                                const gpushim_config *given, size_t config_size,
                                const void *const *args)
{
    struct gpushim__launch launch = {.kernel = kernel, .args = args};
    struct gpushim__stream *stream = gpushim__use_stream(handle, "gpushim_launch");
    if (!stream || gpushim__kernel_id(kernel, &launch.kernel_id) != GPUSHIM_OK)
        return gpushim_last_status();
    if (!given)
        return REFUSE(&launch, "the %s is NULL", "config");

    gpushim_config config;
    if (gpushim__read_sized(&config, sizeof config, given, config_size, "gpushim_config") !=
        GPUSHIM_OK)
        return GPUSHIM_ERR_INVALID;
    launch.shared_bytes = config.shared_bytes;
    size_t static_bytes = kernel->code ? kernel->code->static_shared_bytes : 0;
    if (shape(&launch, &config) != GPUSHIM_OK || check_params(&launch) != GPUSHIM_OK ||
        gpushim__check_shared(&launch, static_bytes) != GPUSHIM_OK)
        return GPUSHIM_ERR_INVALID;
    if (launch.grid.x == 0)
        return GPUSHIM_OK;

    gpushim__log(GPUSHIM_LOG_DEBUG, "launch of '%s': grid %u x %u x %u, block %u x %u x %u",
                 kernel->name, launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x,
                 launch.block.y, launch.block.z);
    return stream->device->backend->launch(stream, &launch);
}
