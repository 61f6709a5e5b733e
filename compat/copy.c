/* Copies and fills. Each is of a 3D box; a range or a rectangle is a box with one row or plane.
 *
 * When a call may return is as in CUDA's "API synchronization behavior":
 *
 *                            without Async                Async
 *   device to device         at once                      at once
 *   to or from pinned        when done                    at once
 *   from pageable            when earlier work is done *  once the source has been read
 *   to pageable              when done                    at once *
 *   host to host             when done                    when done
 *   fill of device memory    at once                      at once
 *   fill of managed memory   at once *                    at once
 *   fill of pinned memory    when done                    at once
 *
 * Those with a star return only when done, as programs expect, but the checker goes by the table.
 * In a copy, managed memory is like pinned, except that one between the two is not host to host.
 * A captured call returns at once, and its memory is read when the graph runs. */
#include "array.h"
#include "graph/capture.h"
#include "module.h"

struct side {
    char *start;
    size_t pitch, slice; /* bytes from one row to the next, and from one plane to the next */
    bool known;          /* it is not pageable memory, */
    enum gpushim__memory_kind kind; /* and is of this kind */
};

static bool is_empty(struct cudaExtent box)
{
    return box.width == 0 || box.height == 0 || box.depth == 0;
}

/* cudaDeviceSyncMemops makes the calls without Async wait, whatever the memory. */
static bool always_waits(const struct stream *stream)
{
    return stream->context->preferences.flags & cudaDeviceSyncMemops;
}

static bool is(const struct side *side, enum gpushim__memory_kind kind)
{
    return side->known && side->kind == kind;
}

static bool on_host(const struct side *side)
{
    return !side->known || side->kind == GPUSHIM__PINNED;
}

/* The offset of a place in a side, or SIZE_MAX if that overflows. */
static size_t offset_of(const struct side *side, size_t x, size_t y, size_t z)
{
    size_t rows, planes, sum;
    bool overflows = __builtin_mul_overflow(y, side->pitch, &rows) ||
                     __builtin_mul_overflow(z, side->slice, &planes) ||
                     __builtin_add_overflow(rows, planes, &sum) ||
                     __builtin_add_overflow(sum, x, &sum);
    return overflows ? SIZE_MAX : sum;
}

/* The side whose box starts at `at` in a volume. */
static struct side side_at(struct cudaPitchedPtr volume, struct cudaPos at)
{
    struct side side = {.pitch = volume.pitch};
    side.slice = offset_of(&side, 0, volume.ysize, 0);
    side.start = (char *)((uintptr_t)volume.ptr + offset_of(&side, at.x, at.y, at.z));
    return side;
}

static bool is_in_volume(struct cudaPitchedPtr volume, struct cudaPos at, struct cudaExtent box,
                         const char *call)
{
    size_t offset = (uintptr_t)side_at(volume, at).start - (uintptr_t)volume.ptr;
    bool planes_apart = (box.depth <= 1 && at.z == 0) ||
                        (at.y <= volume.ysize && box.height <= volume.ysize - at.y);
    bool rows_apart = at.x == 0 || (at.x <= volume.pitch && box.width <= volume.pitch - at.x);
    if ((volume.ptr || offset == 0) && offset <= PTRDIFF_MAX && planes_apart && rows_apart)
        return true;
    gpushim__rt_refuse(cudaErrorInvalidValue,
                       "%s: %zu x %zu at (%zu, %zu, %zu) leaves the planes of %zu x %zu at %p",
                       call, box.width, box.height, at.x, at.y, at.z, volume.pitch, volume.ysize,
                       volume.ptr);
    return false;
}

/* Find what kind of memory a side is, and check all of it before any is queued. */
static bool survey(struct side *side, struct cudaExtent box, bool must_be_known, const char *name,
                   const char *call)
{
    struct gpushim__place place;
    size_t span = offset_of(side, box.width, box.height - 1, box.depth - 1);
    side->known = gpushim__locate(side->start, &place);
    if (side->known)
        side->kind = place.kind;

    if (!side->known && (must_be_known || !side->start))
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: the %s, %p, is not in a live allocation",
                           call, name, (void *)side->start);
    else if (span > (side->known ? place.bytes - (size_t)(side->start - place.start) : PTRDIFF_MAX))
        gpushim__rt_refuse(cudaErrorInvalidValue,
                           "%s: %zu bytes from %p run past the end of the %s", call, span,
                           (void *)side->start, name);
    else
        return true;
    return false;
}

/* A call without Async cannot be captured. */
static struct stream *stream_for(cudaStream_t handle, enum when when, const char *call)
{
    return when == ASYNC ? gpushim__rt_stream(handle, call)
                         : gpushim__rt_uncaptured_stream(handle, call);
}

/* A wait that CUDA does not promise, and so orders nothing for the checker. */
static cudaError_t wait_unpromised(const struct stream *stream)
{
    struct context *context = stream->context; /* the stream may be destroyed meanwhile */
    return gpushim__rt_waited(context, gpushim__sync_unpromised(stream->queue));
}

/* ---- Copies ---------------------------------------------------------------------------------- */

/* A GPU takes a pitch of 0 for a single row, which NVIDIA's volumeRender sample relies on. */
static void imply_pitch(struct cudaPitchedPtr *volume, struct cudaPos at, struct cudaExtent box)
{
    if (volume->pitch == 0 && box.height == 1 && box.depth == 1 && at.y == 0 && at.z == 0)
        volume->pitch = box.width;
}

/* Put a copy in terms of pointers, pitches and bytes. */
static bool resolve(struct cudaMemcpy3DParms *copy, const char *call)
{
    if (!gpushim__rt_resolve_arrays(copy, call))
        return false;
    imply_pitch(&copy->dstPtr, copy->dstPos, copy->extent);
    imply_pitch(&copy->srcPtr, copy->srcPos, copy->extent);
    return true;
}

static bool has_pitches(const struct cudaMemcpy3DParms *copy, const char *call)
{
    struct cudaExtent box = copy->extent;
    size_t to = copy->dstPtr.pitch, from = copy->srcPtr.pitch;
    bool is_range = box.height == 1 && box.depth == 1 && to == box.width && from == box.width;
    if (box.width > to || box.width > from)
        gpushim__rt_refuse(cudaErrorInvalidPitchValue,
                           "%s: rows of %zu bytes do not fit pitches of %zu and %zu", call,
                           box.width, to, from);
    else if (!is_range && (to > MOST_PITCH || from > MOST_PITCH))
        gpushim__rt_refuse(cudaErrorInvalidPitchValue, "%s: a pitch is over the most, %d", call,
                           MOST_PITCH);
    else
        return true;
    return false;
}

/* Check a copy, and unless it is empty, survey its sides. */
static bool survey_copy(struct cudaMemcpy3DParms given, struct side *to, struct side *from,
                        const char *call)
{
    struct cudaMemcpy3DParms *copy = &given;
    if (!resolve(copy, call))
        return false;
    enum cudaMemcpyKind kind = copy->kind;
    struct cudaExtent box = copy->extent;
    *to = side_at(copy->dstPtr, copy->dstPos);
    *from = side_at(copy->srcPtr, copy->srcPos);
    if ((unsigned)kind > cudaMemcpyDefault) {
        gpushim__rt_refuse(cudaErrorInvalidMemcpyDirection, "%s: %d is not a direction", call,
                           (int)kind);
        return false;
    }

    /* With unified addressing, a direction is wrong only if it has pageable memory on a device. */
    bool both = kind == cudaMemcpyDeviceToDevice;
    return is_empty(box) ||
           (is_in_volume(copy->dstPtr, copy->dstPos, box, call) &&
            is_in_volume(copy->srcPtr, copy->srcPos, box, call) && has_pitches(copy, call) &&
            survey(to, box, both || kind == cudaMemcpyHostToDevice, "destination", call) &&
            survey(from, box, both || kind == cudaMemcpyDeviceToHost, "source", call));
}

bool gpushim__rt_check_direction(enum cudaMemcpyKind kind, enum cudaMemcpyKind usual,
                                 const char *what, const char *call)
{
    if (kind == usual || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault)
        return true;
    gpushim__rt_refuse(cudaErrorInvalidMemcpyDirection, "%s: direction %d has %s on the host", call,
                       (int)kind, what);
    return false;
}

bool gpushim__rt_check_copy(const struct work *work, const char *call)
{
    struct side to, from;
    return survey_copy(work->copy, &to, &from, call);
}

gpushim_status gpushim__rt_queue_copy(gpushim_stream *queue, const struct work *work)
{
    struct cudaMemcpy3DParms copy = work->copy;
    if (!resolve(&copy, "a copy")) /* a node's array may have been freed */
        return GPUSHIM_ERR_INVALID;
    struct side to = side_at(copy.dstPtr, copy.dstPos), from = side_at(copy.srcPtr, copy.srcPos);
    struct cudaExtent box = copy.extent;
    gpushim_status status = GPUSHIM_OK;
    for (size_t z = 0; !is_empty(box) && z < box.depth && status == GPUSHIM_OK; z++)
        status = (work->reads_at_once ? gpushim__upload : gpushim_copy_2d_async)(
            queue, to.start + z * to.slice, to.pitch, from.start + z * from.slice, from.pitch,
            box.width, box.height);
    return status;
}

cudaError_t gpushim__rt_copy_box(struct cudaMemcpy3DParms copy, cudaStream_t handle, enum when when,
                                 const char *call)
{
    struct side to, from;
    struct stream *stream = stream_for(handle, when, call);
    if (!stream || !survey_copy(copy, &to, &from, call))
        return gpushim__rt_error();
    if (is_empty(copy.extent))
        return cudaSuccess;

    bool captured = is_captured(stream), host_to_host = on_host(&to) && on_host(&from);
    struct work work = {cudaGraphNodeTypeMemcpy, stream->context,
                        .reads_at_once = when == ASYNC && !captured && !host_to_host && !from.known,
                        .copy = copy};

    /* On a GPU such an upload waits for earlier work but may return before its data has arrived.
     * The checker hears of the first wait only. */
    bool is_staged = when != ASYNC && !from.known && is(&to, GPUSHIM__DEVICE) &&
                     !always_waits(stream) && gpushim__cuda_checking;
    if ((is_staged && gpushim__rt_wait(stream)) || gpushim__rt_submit(stream, &work, call))
        return gpushim__rt_error();
    bool at_once = when == ASYNC ? captured || (to.known && !host_to_host)
                                 : is(&to, GPUSHIM__DEVICE) && is(&from, GPUSHIM__DEVICE) &&
                                       !always_waits(stream);
    if (at_once)
        return cudaSuccess;
    return is_staged || (when == ASYNC && !host_to_host) ? wait_unpromised(stream)
                                                         : gpushim__rt_wait(stream);
}

static struct cudaMemcpy3DParms rows(void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
                                     size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return (struct cudaMemcpy3DParms){.dstPtr = {dst, dst_pitch, width, height},
                                      .srcPtr = {(void *)src, src_pitch, width, height},
                                      .extent = {width, height, 1},
                                      .kind = kind};
}

struct cudaMemcpy3DParms gpushim__rt_range(void *dst, const void *src, size_t bytes,
                                           enum cudaMemcpyKind kind)
{
    return rows(dst, bytes, src, bytes, bytes, 1, kind);
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t bytes, enum cudaMemcpyKind kind)
{
    return gpushim__rt_copy_box(gpushim__rt_range(dst, src, bytes, kind), 0, BLOCKING, __func__);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return gpushim__rt_copy_box(gpushim__rt_range(dst, src, bytes, kind), stream, ASYNC, __func__);
}

cudaError_t cudaMemcpy2D(void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
                         size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return gpushim__rt_copy_box(rows(dst, dst_pitch, src, src_pitch, width, height, kind), 0,
                                BLOCKING, __func__);
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    return gpushim__rt_copy_box(rows(dst, dst_pitch, src, src_pitch, width, height, kind), stream,
                                ASYNC, __func__);
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *copy)
{
    return REQUIRE(copy) ? gpushim__rt_copy_box(*copy, 0, BLOCKING, __func__) : gpushim__rt_error();
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy, cudaStream_t stream)
{
    return REQUIRE(copy) ? gpushim__rt_copy_box(*copy, stream, ASYNC, __func__)
                         : gpushim__rt_error();
}

/* Have one device's legacy stream wait for the present end of another's. */
static cudaError_t follow(struct context *context, struct context *other)
{
    if (!gpushim__rt_may_use_stream(other->legacy, "cudaMemcpyPeer"))
        return gpushim__rt_error();
    if (context == other)
        return cudaSuccess;
    gpushim_event *event = gpushim_event_create(other->device);
    if (!event)
        return gpushim__rt_outcome(other, gpushim_last_status());
    cudaError_t error =
        gpushim__rt_outcome(other, gpushim_event_record(event, other->legacy->queue));
    if (!error)
        error = gpushim__rt_outcome(context, gpushim_stream_wait(context->legacy->queue, event));
    gpushim_event_destroy(event);
    return error;
}

/* It is ordered with the earlier and later work of all three devices. The host waits only for a
 * copy of its own memory. */
static cudaError_t copy_between(struct cudaMemcpy3DParms copy, int dst_device, int src_device,
                                const char *call)
{
    struct context *to = gpushim__rt_open(dst_device, call);
    struct context *from = to ? gpushim__rt_open(src_device, call) : NULL;
    struct context *own = from ? gpushim__rt_current(call) : NULL;
    struct side dst = {0}, src = {0};
    if (!own || !survey_copy(copy, &dst, &src, call))
        return gpushim__rt_error();
    enum when when = on_host(&dst) || on_host(&src) ? BLOCKING : ASYNC;
    if (follow(own, to) || follow(own, from) ||
        gpushim__rt_copy_box(copy, cudaStreamLegacy, when, call) || follow(to, own) ||
        follow(from, own))
        return gpushim__rt_error();
    return cudaSuccess;
}

static cudaError_t copy_between_async(struct cudaMemcpy3DParms copy, int dst_device, int src_device,
                                      cudaStream_t stream, const char *call)
{
    if (!gpushim__rt_device(dst_device, call) || !gpushim__rt_device(src_device, call))
        return gpushim__rt_error();
    return gpushim__rt_copy_box(copy, stream, ASYNC, call);
}

cudaError_t cudaMemcpyPeer(void *dst, int dst_device, const void *src, int src_device, size_t bytes)
{
    return copy_between(gpushim__rt_range(dst, src, bytes, cudaMemcpyDeviceToDevice), dst_device,
                        src_device, __func__);
}

cudaError_t cudaMemcpyPeerAsync(void *dst, int dst_device, const void *src, int src_device,
                                size_t bytes, cudaStream_t stream)
{
    return copy_between_async(gpushim__rt_range(dst, src, bytes, cudaMemcpyDeviceToDevice),
                              dst_device, src_device, stream, __func__);
}

static struct cudaMemcpy3DParms box_of(const struct cudaMemcpy3DPeerParms *copy)
{
    return (struct cudaMemcpy3DParms){copy->srcArray, copy->srcPos,     copy->srcPtr,
                                      copy->dstArray, copy->dstPos,     copy->dstPtr,
                                      copy->extent,   cudaMemcpyDefault};
}

cudaError_t cudaMemcpy3DPeer(const struct cudaMemcpy3DPeerParms *copy)
{
    return REQUIRE(copy) ? copy_between(box_of(copy), copy->dstDevice, copy->srcDevice, __func__)
                         : gpushim__rt_error();
}

cudaError_t cudaMemcpy3DPeerAsync(const struct cudaMemcpy3DPeerParms *copy, cudaStream_t stream)
{
    if (!REQUIRE(copy))
        return gpushim__rt_error();
    return copy_between_async(box_of(copy), copy->dstDevice, copy->srcDevice, stream, __func__);
}

/* ---- Fills ----------------------------------------------------------------------------------- */

/* The box is not empty. */
static bool survey_fill(struct side *to, struct cudaPitchedPtr volume, struct cudaExtent box,
                        const char *call)
{
    *to = side_at(volume, (struct cudaPos){0});
    if (box.width <= to->pitch || (box.height == 1 && box.depth == 1))
        return is_in_volume(volume, (struct cudaPos){0}, box, call) &&
               survey(to, box, true, "destination", call);
    gpushim__rt_refuse(cudaErrorInvalidValue, "%s: rows of %zu bytes do not fit a pitch of %zu",
                       call, box.width, to->pitch);
    return false;
}

bool gpushim__rt_check_fill(const struct work *work, const char *call)
{
    const struct cudaMemsetParamsV2 *fill = &work->fill;
    size_t element = fill->elementSize;
    if (!REQUIRE(element == 1 || element == 2 || element == 4) ||
        !REQUIRE(fill->width <= SIZE_MAX / element && (uintptr_t)fill->dst % element == 0) ||
        !REQUIRE(fill->height <= 1 || fill->pitch % element == 0))
        return false;
    struct side to;
    struct cudaExtent box = {fill->width * element, fill->height, 1};
    return is_empty(box) ||
           survey_fill(&to, (struct cudaPitchedPtr){fill->dst, fill->pitch, 0, 0}, box, call);
}

static cudaError_t fill_box(struct cudaPitchedPtr volume, int byte, struct cudaExtent box,
                            cudaStream_t handle, enum when when, const char *call)
{
    struct side to;
    struct stream *stream = stream_for(handle, when, call);
    if (stream && is_empty(box))
        return cudaSuccess;
    if (!stream || !survey_fill(&to, volume, box, call))
        return gpushim__rt_error();

    if (box.height == volume.ysize) /* the planes are one run of rows */
        box = (struct cudaExtent){box.width, box.height * box.depth, 1};
    for (size_t z = 0; z < box.depth; z++) {
        struct work work = {
            cudaGraphNodeTypeMemset, stream->context,
            .fill = {to.start + z * to.slice, to.pitch, (uint8_t)byte, 1, box.width, box.height}};
        if (gpushim__rt_submit(stream, &work, call))
            return gpushim__rt_error();
    }
    bool at_once = when == ASYNC || (is(&to, GPUSHIM__DEVICE) && !always_waits(stream));
    if (at_once)
        return cudaSuccess;
    return is(&to, GPUSHIM__MANAGED) && !always_waits(stream) ? wait_unpromised(stream)
                                                              : gpushim__rt_wait(stream);
}

static cudaError_t fill_plane(void *dst, size_t pitch, int byte, size_t width, size_t height,
                              cudaStream_t stream, enum when when, const char *call)
{
    return fill_box((struct cudaPitchedPtr){dst, pitch, width, height}, byte,
                    (struct cudaExtent){width, height, 1}, stream, when, call);
}

cudaError_t cudaMemset(void *dst, int byte, size_t bytes)
{
    return fill_plane(dst, bytes, byte, bytes, 1, 0, BLOCKING, __func__);
}

cudaError_t cudaMemsetAsync(void *dst, int byte, size_t bytes, cudaStream_t stream)
{
    return fill_plane(dst, bytes, byte, bytes, 1, stream, ASYNC, __func__);
}

cudaError_t cudaMemset2D(void *dst, size_t pitch, int byte, size_t width, size_t height)
{
    return fill_plane(dst, pitch, byte, width, height, 0, BLOCKING, __func__);
}

cudaError_t cudaMemset2DAsync(void *dst, size_t pitch, int byte, size_t width, size_t height,
                              cudaStream_t stream)
{
    return fill_plane(dst, pitch, byte, width, height, stream, ASYNC, __func__);
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr dst, int byte, struct cudaExtent extent)
{
    return fill_box(dst, byte, extent, 0, BLOCKING, __func__);
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr dst, int byte, struct cudaExtent extent,
                              cudaStream_t stream)
{
    return fill_box(dst, byte, extent, stream, ASYNC, __func__);
}
