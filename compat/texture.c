/* Texture and surface objects: checking their descriptions, and working out what kernels read. */
#include "resource.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What follows these parts of the structs differs between toolkits. */
#define RESOURCE_BYTES END_OF(struct cudaResourceDesc, res.pitch2D)
#define VIEW_BYTES END_OF(struct cudaResourceViewDesc, lastLayer)
#define CUDA_11_READING_BYTES END_OF(struct cudaTextureDesc, disableTrilinearOptimization)

/* A surface is a texture with no cudaTextureDesc, and an object of another kind. */
struct texture {
    struct object object; /* its key is `seen`, whose address is also the handle */
    struct cudaResourceDesc resource;
    struct cudaTextureDesc reading;
    struct cudaResourceViewDesc view;
    bool has_view;
    struct gpushim__texture seen[]; /* for each level; then the tables for sRGB, if it has them */
};

/* ---- Sampling -------------------------------------------------------------------------------- */

static enum gpushim__decoding decoding_of(struct texel texel, const struct cudaTextureDesc *reading)
{
    if (texel.channel_bits == 32)
        return GPUSHIM__AS_STORED;
    if (texel.kind == cudaChannelFormatKindFloat)
        return GPUSHIM__HALF;
    if (!texel.normalized && reading->readMode != cudaReadModeNormalizedFloat)
        return GPUSHIM__AS_STORED;
    bool has_bytes = texel.kind == cudaChannelFormatKindUnsigned && texel.channel_bits == 8;
    return reading->sRGB && has_bytes ? GPUSHIM__SRGB : GPUSHIM__NORMALIZED;
}

/* Check a description, and replace what CUDA ignores in it by what then holds. */
static bool settle(struct cudaTextureDesc *reading, const struct source *source,
                   enum cudaResourceType type, const char *call)
{
    if (type == cudaResourceTypeLinear)
        *reading = (struct cudaTextureDesc){
            .addressMode = {cudaAddressModeBorder, cudaAddressModeBorder, cudaAddressModeBorder},
            .readMode = reading->readMode,
            .sRGB = reading->sRGB,
            .seamlessCubemap = reading->seamlessCubemap};
    if (type != cudaResourceTypeMipmappedArray)
        reading->mipmapFilterMode = cudaFilterModePoint;
    bool is_cubemap = source->flags & cudaArrayCubemap;
    if (!REQUIRE((unsigned)reading->filterMode <= cudaFilterModeLinear &&
                 (unsigned)reading->mipmapFilterMode <= cudaFilterModeLinear) ||
        !REQUIRE((unsigned)reading->readMode <= cudaReadModeNormalizedFloat) ||
        !REQUIRE(is_cubemap || !reading->seamlessCubemap))
        return false;
    bool stays_on_face =
        is_cubemap && type == cudaResourceTypeArray && reading->filterMode == cudaFilterModePoint;
    for (int axis = 0; axis < 3; axis++) {
        enum cudaTextureAddressMode *mode = &reading->addressMode[axis];
        if (!REQUIRE((unsigned)*mode <= cudaAddressModeBorder))
            return false;
        if (reading->seamlessCubemap || stays_on_face ||
            (!reading->normalizedCoords && *mode != cudaAddressModeBorder))
            *mode = cudaAddressModeClamp;
    }
    reading->normalizedCoords |= is_cubemap || type == cudaResourceTypeMipmappedArray;

    if (source->texel.kind == cudaChannelFormatKindFloat ||
        decoding_of(source->texel, reading) != GPUSHIM__AS_STORED ||
        (reading->filterMode == cudaFilterModePoint &&
         reading->mipmapFilterMode == cudaFilterModePoint))
        return true;
    gpushim__rt_refuse(cudaErrorInvalidFilterSetting,
                       "%s: a linear filter needs texels that are read as floats", call);
    return false;
}

static void set_mode(struct gpushim__texture_axis *axis, enum cudaTextureAddressMode mode,
                     bool normalized)
{
    int last = axis->size - 1;
    axis->scale = ldexpf(normalized ? (float)axis->size : 1, GPUSHIM__FRACTION_BITS);
    axis->period = mode == cudaAddressModeWrap ? 1.0f : mode == cudaAddressModeMirror ? 2.0f : 0;
    axis->frequency = axis->period != 0 ? 1 / axis->period : 0;
    axis->mirror = mode == cudaAddressModeMirror ? 2 * last + 1 : 4 * GPUSHIM__FAR_INDEX;
    axis->below = mode == cudaAddressModeBorder ? -1 : mode == cudaAddressModeWrap ? last : 0;
    axis->above = mode == cudaAddressModeBorder ? -1 : mode == cudaAddressModeWrap ? 0 : last;
}

/* A NaN gives 0. */
static float within(float x, float least, float most)
{
    return isnan(x) ? 0 : fminf(fmaxf(x, least), most);
}

/* Levels of detail have 8 bits of fraction. */
static float to_level(float level)
{
    return truncf(level * 256) / 256;
}

/* The transfer function of IEC 61966-2-1, and its inverse. */
static double from_srgb(double x)
{
    return x <= 0.04045 ? x / 12.92 : pow((x + 0.055) / 1.055, 2.4);
}

static double to_srgb(double x)
{
    return x <= 0.0031308 ? x * 12.92 : 1.055 * pow(x, 1 / 2.4) - 0.055;
}

/* The last of two or four channels is alpha, which is linear already. */
static bool is_colour(struct texel texel, unsigned channel)
{
    return channel == 0 || channel + 1 < texel.channels;
}

static uint32_t truncate_to_half(float x)
{
    uint32_t sign = signbit(x) ? 0x8000 : 0;
    if (!isfinite(x))
        return sign | (isnan(x) ? 0x7fff : 0x7c00);
    x = fminf(fabsf(x), 65504);
    int exponent = ilogbf(fmaxf(x, 0x1p-14f));
    return sign | (((uint32_t)(exponent + 14) << 10) + (uint32_t)ldexpf(x, 10 - exponent));
}

/* The border's colour as a texel would hold it. */
static uint32_t encode(struct texel texel, enum gpushim__decoding decoding, unsigned channel,
                       float colour)
{
    bool is_signed = texel.kind == cudaChannelFormatKindSigned;
    double unit = within(colour, is_signed ? -1 : 0, 1);
    uint32_t bits;
    memcpy(&bits, &colour, sizeof bits);
    if (decoding == GPUSHIM__AS_STORED)
        return bits;
    if (decoding == GPUSHIM__HALF)
        return truncate_to_half(colour);
    if (decoding == GPUSHIM__SRGB && is_colour(texel, channel))
        unit = to_srgb(unit);
    double code = ceil(fabs(unit) * ((1 << (texel.channel_bits - is_signed)) - 1) - 0.5);
    return (uint32_t)(int32_t)copysign(code, unit); /* halves go towards 0 */
}

static void set_reading(struct gpushim__texture *seen, const struct source *source,
                        const struct cudaTextureDesc *reading)
{
    struct texel texel = source->texel;
    set_mode(&seen->x, reading->addressMode[0], reading->normalizedCoords);
    set_mode(&seen->y, reading->addressMode[1], reading->normalizedCoords);
    set_mode(&seen->z, reading->addressMode[2], reading->normalizedCoords);
    seen->texel_bytes = texel.bytes;
    seen->channel_bits = texel.channel_bits;
    seen->texel_mask = texel.bytes < 4 ? (1u << texel.bytes * CHAR_BIT) - 1 : UINT32_MAX;
    seen->channel_mask = UINT32_MAX >> (32 - texel.channel_bits);
    seen->sign = texel.kind == cudaChannelFormatKindSigned ? seen->channel_mask / 2 + 1 : 0;
    seen->most = (float)(seen->channel_mask - seen->sign);
    seen->decoding = decoding_of(texel, reading);
    seen->linear = reading->filterMode == cudaFilterModeLinear;
    seen->seamless = reading->seamlessCubemap;
    for (unsigned channel = 0; channel < texel.channels; channel++) {
        uint32_t bits = encode(texel, seen->decoding, channel, reading->borderColor[channel]);
        size_t bytes = texel.channel_bits / CHAR_BIT;
        memcpy((char *)seen->border + channel * bytes, &bits, bytes);
    }
    seen->blends_levels = reading->mipmapFilterMode == cudaFilterModeLinear;
    seen->level_bias = to_level(reading->mipmapLevelBias);
    seen->least_level =
        to_level(within(reading->minMipmapLevelClamp, 0, (float)source->levels - 1));
    seen->most_level = to_level(within(reading->maxMipmapLevelClamp, 0, (float)source->levels - 1));
}

/* ---- Objects of both kinds ------------------------------------------------------------------- */

static void end_texture(struct object *texture)
{
    gpushim__take_back(texture->key);
}

/* `described` lacks only its key and what kernels see. */
static cudaError_t make(unsigned long long *handle, const struct texture *described,
                        const struct source *source, const struct cudaTextureDesc *reading)
{
    unsigned table_count = decoding_of(source->texel, reading) == GPUSHIM__SRGB ? 4 : 0;
    size_t bytes = source->levels * sizeof *source->images + table_count * sizeof(float[256]);
    struct texture *made = gpushim__rt_new(sizeof *made + bytes);
    if (!made)
        return gpushim__rt_error();
    *made = *described;
    made->object.key = made->seen;
    made->object.end = end_texture;

    float(*tables)[256] = (void *)&made->seen[source->levels];
    for (unsigned channel = 0; channel < table_count; channel++)
        for (unsigned byte = 0; byte < 256; byte++)
            tables[channel][byte] =
                (float)(is_colour(source->texel, channel) ? from_srgb(byte / 255.0) : byte / 255.0);
    for (unsigned level = 0; level < source->levels; level++) {
        made->seen[level] = source->images[level];
        made->seen[level].from_byte = (const float(*)[256])tables;
        set_reading(&made->seen[level], source, reading);
    }
    if (!gpushim__rt_add(&made->object)) {
        free(made);
        return gpushim__rt_error();
    }
    gpushim__lend(made->seen, bytes);
    *handle = (uintptr_t)made->seen;
    return cudaSuccess;
}

static struct texture *find(enum object_kind kind, unsigned long long handle, const char *call)
{
    if (!gpushim__rt_current(call))
        return NULL;
    struct texture *texture = gpushim__rt_find(kind, (void *)(uintptr_t)handle);
    if (!texture)
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: 0x%llx is not a live %s object", call,
                           handle, kind == TEXTURE ? "texture" : "surface");
    return texture;
}

/* Programs destroy one straight after launching a kernel that uses it, so this waits. */
static cudaError_t destroy(enum object_kind kind, unsigned long long handle, const char *call)
{
    if (handle == 0)
        return cudaSuccess;
    struct texture *found = find(kind, handle, call);
    if (!found)
        return gpushim__rt_error();
    struct context *context = found->object.context;
    gpushim_status status = gpushim__drain(context->device);
    gpushim__take_back(found->seen);
    free(gpushim__rt_remove(kind, found->seen));
    return gpushim__rt_waited(context, status);
}

static cudaError_t get_resource(struct cudaResourceDesc *resource, const struct texture *found)
{
    if (!found || !REQUIRE(resource))
        return gpushim__rt_error();
    memcpy(resource, &found->resource, RESOURCE_BYTES);
    return cudaSuccess;
}

/* ---- Textures -------------------------------------------------------------------------------- */

/* Our header gives these two calls symbols with a suffix. The plain ones are for objects that were
 * built with a toolkit's, whose cudaTextureDesc may end before seamlessCubemap. */
GPUSHIM__CUDA_API __typeof__(cudaCreateTextureObject)
    create_for_toolkit __asm__("cudaCreateTextureObject");
GPUSHIM__CUDA_API __typeof__(cudaGetTextureObjectTextureDesc)
    get_reading_for_toolkit __asm__("cudaGetTextureObjectTextureDesc");

static cudaError_t create(cudaTextureObject_t *texture, const struct cudaResourceDesc *resource,
                          const struct cudaTextureDesc *reading, size_t reading_bytes,
                          const struct cudaResourceViewDesc *view)
{
    const char *call = "cudaCreateTextureObject";
    struct context *context = gpushim__rt_current(call);
    struct source source;
    if (!context || !REQUIRE(texture && resource && reading) ||
        !gpushim__rt_find_source(&source, resource, view, call))
        return gpushim__rt_error();

    struct texture described = {.object = {.kind = TEXTURE, .context = context}, .has_view = view};
    memcpy(&described.resource, resource, RESOURCE_BYTES);
    memcpy(&described.reading, reading, reading_bytes);
    if (view)
        memcpy(&described.view, view, VIEW_BYTES);
    struct cudaTextureDesc settled = described.reading;
    if (!settle(&settled, &source, resource->resType, call))
        return gpushim__rt_error();
    return make(texture, &described, &source, &settled);
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture,
                                    const struct cudaResourceDesc *resource,
                                    const struct cudaTextureDesc *reading,
                                    const struct cudaResourceViewDesc *view)
{
    return create(texture, resource, reading, sizeof *reading, view);
}

cudaError_t create_for_toolkit(cudaTextureObject_t *texture,
                               const struct cudaResourceDesc *resource,
                               const struct cudaTextureDesc *reading,
                               const struct cudaResourceViewDesc *view)
{
    return create(texture, resource, reading, CUDA_11_READING_BYTES, view);
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture)
{
    return destroy(TEXTURE, texture, __func__);
}

cudaError_t cudaGetTextureObjectResourceDesc(struct cudaResourceDesc *resource,
                                             cudaTextureObject_t texture)
{
    return get_resource(resource, find(TEXTURE, texture, __func__));
}

static cudaError_t get_reading(struct cudaTextureDesc *reading, size_t bytes,
                               cudaTextureObject_t texture)
{
    struct texture *found = find(TEXTURE, texture, "cudaGetTextureObjectTextureDesc");
    if (!found || !REQUIRE(reading))
        return gpushim__rt_error();
    memcpy(reading, &found->reading, bytes);
    return cudaSuccess;
}

cudaError_t cudaGetTextureObjectTextureDesc(struct cudaTextureDesc *reading,
                                            cudaTextureObject_t texture)
{
    return get_reading(reading, sizeof *reading, texture);
}

cudaError_t get_reading_for_toolkit(struct cudaTextureDesc *reading, cudaTextureObject_t texture)
{
    return get_reading(reading, CUDA_11_READING_BYTES, texture);
}

cudaError_t cudaGetTextureObjectResourceViewDesc(struct cudaResourceViewDesc *view,
                                                 cudaTextureObject_t texture)
{
    struct texture *found = find(TEXTURE, texture, __func__);
    if (!found || !REQUIRE(view) || !REQUIRE(found->has_view))
        return gpushim__rt_error();
    memcpy(view, &found->view, VIEW_BYTES);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t *texels,
                                                 const struct cudaChannelFormatDesc *format,
                                                 int device)
{
    struct texel texel;
    if (!gpushim__rt_device(device, __func__) || !REQUIRE(texels && format) ||
        !gpushim__rt_texel(&texel, *format, __func__))
        return gpushim__rt_error();
    *texels = MOST_TEXELS;
    return cudaSuccess;
}

/* ---- Surfaces -------------------------------------------------------------------------------- */

/* NVIDIA's bindlessTexture sample writes to the levels of a mipmap that lacks the flag. */
cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *surface,
                                    const struct cudaResourceDesc *resource)
{
    struct context *context = gpushim__rt_current(__func__);
    if (!context || !REQUIRE(surface && resource) ||
        !REQUIRE(resource->resType == cudaResourceTypeArray))
        return gpushim__rt_error();
    const struct cudaArray *array =
        gpushim__rt_array(resource->res.array.array, cudaErrorInvalidResourceHandle, __func__);
    struct source source;
    if (!array || !REQUIRE(array->flags & cudaArraySurfaceLoadStore || array->is_level) ||
        !gpushim__rt_find_source(&source, resource, NULL, __func__))
        return gpushim__rt_error();
    struct texture described = {.object = {.kind = SURFACE, .context = context}};
    memcpy(&described.resource, resource, RESOURCE_BYTES);
    return make(surface, &described, &source, &described.reading);
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface)
{
    return destroy(SURFACE, surface, __func__);
}

cudaError_t cudaGetSurfaceObjectResourceDesc(struct cudaResourceDesc *resource,
                                             cudaSurfaceObject_t surface)
{
    return get_resource(resource, find(SURFACE, surface, __func__));
}
