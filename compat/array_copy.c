/* Copies to and from arrays. Each becomes one of copy.c's boxes. */
#include "array.h"
#include "work.h"

/* ---- Boxes, which count texels --------------------------------------------------------------- */

static bool is_within(size_t start, size_t count, size_t size)
{
    return start <= size && count <= size - start;
}

/* One side of a copy, which need not be an array. `texel_bytes` is 0 until one is. */
static bool resolve_side(cudaArray_t *handle, struct cudaPitchedPtr *volume, struct cudaPos *at,
                         struct cudaExtent box, size_t *texel_bytes, const char *call)
{
    if (!*handle)
        return true;
    const struct cudaArray *array = gpushim__rt_array(*handle, cudaErrorInvalidValue, call);
    if (!array)
        return false;
    struct cudaExtent size = array->extent;
    if (volume->ptr) {
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: a side has both an array and a pointer",
                           call);
    } else if (*texel_bytes && *texel_bytes != array->texel.bytes) {
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: the arrays have texels of %zu and %u bytes",
                           call, *texel_bytes, array->texel.bytes);
    } else if (!is_within(at->x, box.width, size.width) ||
               !is_within(at->y, box.height, at_least_one(size.height)) ||
               !is_within(at->z, box.depth, at_least_one(size.depth))) {
        gpushim__rt_refuse(cudaErrorInvalidValue,
                           "%s: %zu x %zu x %zu texels at (%zu, %zu, %zu) leave an array of "
                           "%zu x %zu x %zu",
                           call, box.width, box.height, box.depth, at->x, at->y, at->z, size.width,
                           size.height, size.depth);
    } else {
        *handle = NULL;
        *volume = volume_of(array);
        *texel_bytes = array->texel.bytes;
        at->x *= array->texel.bytes;
        return true;
    }
    return false;
}

bool gpushim__rt_resolve_arrays(struct cudaMemcpy3DParms *copy, const char *call)
{
    size_t bytes = 0;
    if (!resolve_side(&copy->dstArray, &copy->dstPtr, &copy->dstPos, copy->extent, &bytes, call) ||
        !resolve_side(&copy->srcArray, &copy->srcPtr, &copy->srcPos, copy->extent, &bytes, call))
        return false;
    copy->extent.width *= at_least_one(bytes);
    return true;
}

/* ---- Rectangles and ranges, which count bytes ------------------------------------------------ */

/* A rectangle of an array, as the source of a copy. */
static bool rectangle(struct cudaMemcpy3DParms *copy, cudaArray_const_t handle, size_t x, size_t y,
                      size_t width, size_t height, const char *call)
{
    struct cudaArray *array =
        gpushim__rt_current(call) ? gpushim__rt_array(handle, cudaErrorInvalidValue, call) : NULL;
    if (!array)
        return false;
    size_t bytes = array->texel.bytes;
    *copy = (struct cudaMemcpy3DParms){
        .srcArray = array, .srcPos = {x / bytes, y, 0}, .extent = {width / bytes, height, 1}};
    if (x % bytes == 0 && width % bytes == 0)
        return true;
    gpushim__rt_refuse(cudaErrorInvalidValue,
                       "%s: %zu bytes at offset %zu are not whole texels of %zu bytes", call, width,
                       x, bytes);
    return false;
}

static cudaError_t rows_to_array(cudaArray_t dst, size_t x, size_t y, const void *src, size_t pitch,
                                 size_t width, size_t height, enum cudaMemcpyKind kind,
                                 cudaStream_t stream, enum when when, const char *call)
{
    struct cudaMemcpy3DParms part;
    if (!rectangle(&part, dst, x, y, width, height, call) ||
        !gpushim__rt_check_direction(kind, cudaMemcpyHostToDevice, "an array", call))
        return gpushim__rt_error();
    struct cudaMemcpy3DParms copy = {.dstArray = dst,
                                     .dstPos = part.srcPos,
                                     .srcPtr = {(void *)src, pitch, width, height},
                                     .extent = part.extent,
                                     .kind = kind};
    return gpushim__rt_copy_box(copy, stream, when, call);
}

static cudaError_t rows_from_array(void *dst, size_t pitch, cudaArray_const_t src, size_t x,
                                   size_t y, size_t width, size_t height, enum cudaMemcpyKind kind,
                                   cudaStream_t stream, enum when when, const char *call)
{
    struct cudaMemcpy3DParms copy;
    if (!rectangle(&copy, src, x, y, width, height, call) ||
        !gpushim__rt_check_direction(kind, cudaMemcpyDeviceToHost, "an array", call))
        return gpushim__rt_error();
    copy.dstPtr = (struct cudaPitchedPtr){dst, pitch, width, height};
    copy.kind = kind;
    return gpushim__rt_copy_box(copy, stream, when, call);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t dst, size_t x, size_t y, const void *src, size_t pitch,
                                size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return rows_to_array(dst, x, y, src, pitch, width, height, kind, 0, BLOCKING, __func__);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t dst, size_t x, size_t y, const void *src,
                                     size_t pitch, size_t width, size_t height,
                                     enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return rows_to_array(dst, x, y, src, pitch, width, height, kind, stream, ASYNC, __func__);
}

cudaError_t cudaMemcpy2DFromArray(void *dst, size_t pitch, cudaArray_const_t src, size_t x,
                                  size_t y, size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return rows_from_array(dst, pitch, src, x, y, width, height, kind, 0, BLOCKING, __func__);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *dst, size_t pitch, cudaArray_const_t src, size_t x,
                                       size_t y, size_t width, size_t height,
                                       enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return rows_from_array(dst, pitch, src, x, y, width, height, kind, stream, ASYNC, __func__);
}

/* Unlike in a box, the two may have texels of different sizes. */
cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t dst, size_t dst_x, size_t dst_y,
                                     cudaArray_const_t src, size_t src_x, size_t src_y,
                                     size_t width, size_t height, enum cudaMemcpyKind kind)
{
    struct cudaMemcpy3DParms to, copy;
    if (!rectangle(&to, dst, dst_x, dst_y, width, height, __func__) ||
        !rectangle(&copy, src, src_x, src_y, width, height, __func__) ||
        !gpushim__rt_check_direction(kind, cudaMemcpyDeviceToDevice, "an array", __func__) ||
        !gpushim__rt_resolve_arrays(&to, __func__))
        return gpushim__rt_error();
    copy.dstPtr = to.srcPtr;
    copy.dstPos = to.srcPos;
    copy.kind = kind;
    return gpushim__rt_copy_box(copy, 0, BLOCKING, __func__);
}

/* The address of a range of an array's first plane. It may run on from row to row. */
static char *range_in(cudaArray_const_t handle, size_t x, size_t y, size_t bytes, const char *call)
{
    const struct cudaArray *array =
        gpushim__rt_current(call) ? gpushim__rt_array(handle, cudaErrorInvalidValue, call) : NULL;
    if (!array)
        return NULL;
    struct cudaPitchedPtr plane = volume_of(array);
    if (x <= plane.pitch && y < plane.ysize && bytes <= (plane.ysize - y) * plane.pitch - x)
        return array->data + y * plane.pitch + x;
    gpushim__rt_refuse(cudaErrorInvalidValue,
                       "%s: %zu bytes at offset %zu of row %zu leave %zu rows of %zu bytes", call,
                       bytes, x, y, plane.ysize, plane.pitch);
    return NULL;
}

static cudaError_t range_to_array(cudaArray_t dst, size_t x, size_t y, const void *src,
                                  size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream,
                                  enum when when, const char *call)
{
    char *to = range_in(dst, x, y, bytes, call);
    if (!to || !gpushim__rt_check_direction(kind, cudaMemcpyHostToDevice, "an array", call))
        return gpushim__rt_error();
    return gpushim__rt_copy_box(gpushim__rt_range(to, src, bytes, kind), stream, when, call);
}

static cudaError_t range_from_array(void *dst, cudaArray_const_t src, size_t x, size_t y,
                                    size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream,
                                    enum when when, const char *call)
{
    char *from = range_in(src, x, y, bytes, call);
    if (!from || !gpushim__rt_check_direction(kind, cudaMemcpyDeviceToHost, "an array", call))
        return gpushim__rt_error();
    return gpushim__rt_copy_box(gpushim__rt_range(dst, from, bytes, kind), stream, when, call);
}

cudaError_t cudaMemcpyToArray(cudaArray_t dst, size_t x, size_t y, const void *src, size_t bytes,
                              enum cudaMemcpyKind kind)
{
    return range_to_array(dst, x, y, src, bytes, kind, 0, BLOCKING, __func__);
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t dst, size_t x, size_t y, const void *src,
                                   size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return range_to_array(dst, x, y, src, bytes, kind, stream, ASYNC, __func__);
}

cudaError_t cudaMemcpyFromArray(void *dst, cudaArray_const_t src, size_t x, size_t y, size_t bytes,
                                enum cudaMemcpyKind kind)
{
    return range_from_array(dst, src, x, y, bytes, kind, 0, BLOCKING, __func__);
}

cudaError_t cudaMemcpyFromArrayAsync(void *dst, cudaArray_const_t src, size_t x, size_t y,
                                     size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return range_from_array(dst, src, x, y, bytes, kind, stream, ASYNC, __func__);
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t dst, size_t dst_x, size_t dst_y,
                                   cudaArray_const_t src, size_t src_x, size_t src_y, size_t bytes,
                                   enum cudaMemcpyKind kind)
{
    char *from = range_in(src, src_x, src_y, bytes, __func__);
    if (!from || !gpushim__rt_check_direction(kind, cudaMemcpyDeviceToDevice, "an array", __func__))
        return gpushim__rt_error();
    return range_to_array(dst, dst_x, dst_y, from, bytes, kind, 0, BLOCKING, __func__);
}
