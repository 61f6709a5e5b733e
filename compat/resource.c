/* Checking each type of resource, and finding its texels. */
#include "resource.h"

static void add_image(struct source *source, void *data, size_t pitch, struct cudaExtent size,
                      size_t layers)
{
    source->images[source->levels++] =
        (struct gpushim__texture){.data = data,
                                  .pitch = (unsigned)pitch,
                                  .layers = (unsigned)layers,
                                  .x.size = (int)size.width,
                                  .y.size = (int)at_least_one(size.height),
                                  .z.size = (int)at_least_one(size.depth)};
}

static bool is_memory(const void *start, size_t bytes, const char *call)
{
    struct gpushim__place place;
    if (gpushim__rt_holds(start, bytes, &place) &&
        ((const char *)start - place.start) % TEXTURE_ALIGN == 0)
        return true;
    gpushim__rt_refuse(cudaErrorInvalidValue,
                       "%s: the %zu bytes at %p must lie in one allocation, and start at a "
                       "multiple of %d",
                       call, bytes, start, TEXTURE_ALIGN);
    return false;
}

static bool from_linear(struct source *source, const struct cudaResourceDesc *resource,
                        const char *call)
{
    void *start = resource->res.linear.devPtr;
    size_t bytes = resource->res.linear.sizeInBytes;
    if (!gpushim__rt_texel(&source->texel, resource->res.linear.desc, call))
        return false;
    size_t count = bytes / source->texel.bytes;
    if (!REQUIRE(count <= MOST_TEXELS) || !is_memory(start, bytes, call))
        return false;
    add_image(source, start, 0, (struct cudaExtent){count, 1, 1}, 1);
    return true;
}

static bool from_pitched(struct source *source, const struct cudaResourceDesc *resource,
                         const char *call)
{
    void *start = resource->res.pitch2D.devPtr;
    size_t width = resource->res.pitch2D.width, height = resource->res.pitch2D.height,
           pitch = resource->res.pitch2D.pitchInBytes;
    if (!gpushim__rt_texel(&source->texel, resource->res.pitch2D.desc, call) ||
        !REQUIRE(width > 0 && width <= MOST_PITCHED_WIDTH) ||
        !REQUIRE(height > 0 && height <= MOST_PITCHED_HEIGHT))
        return false;
    size_t row = width * source->texel.bytes;
    if (!REQUIRE(pitch >= row && pitch <= MOST_TEXTURE_PITCH && pitch % TEXTURE_PITCH_ALIGN == 0) ||
        !is_memory(start, (height - 1) * pitch + row, call))
        return false;
    add_image(source, start, pitch, (struct cudaExtent){width, height, 1}, 1);
    return true;
}

/* A view may give another format of the same size. */
static bool reinterpret(struct texel *texel, enum cudaResourceViewFormat format, const char *call)
{
    static const struct {
        enum cudaChannelFormatKind kind;
        unsigned bits;
    } types[] = {/* each has three formats in a row, of 1, 2 and 4 channels */
                 {cudaChannelFormatKindUnsigned, 8},  {cudaChannelFormatKindSigned, 8},
                 {cudaChannelFormatKindUnsigned, 16}, {cudaChannelFormatKindSigned, 16},
                 {cudaChannelFormatKindUnsigned, 32}, {cudaChannelFormatKindSigned, 32},
                 {cudaChannelFormatKindFloat, 16},    {cudaChannelFormatKindFloat, 32}};
    if (format == cudaResViewFormatNone)
        return true;
    if (!REQUIRE((unsigned)format <= cudaResViewFormatFloat4))
        return false;
    unsigned number = format - cudaResViewFormatUnsignedChar1;
    unsigned channels = 1u << number % 3, bits = types[number / 3].bits;
    if (channels * bits / CHAR_BIT != texel->bytes) {
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: the view's texels do not have %u bytes",
                           call, texel->bytes);
        return false;
    }
    *texel = (struct texel){texel->bytes, channels, bits, types[number / 3].kind, false};
    return true;
}

static bool from_arrays(struct source *source, struct cudaArray *const *levels, unsigned count,
                        const struct cudaResourceViewDesc *view, const char *call)
{
    struct cudaExtent size = levels[0]->extent;
    size_t first_layer = 0, layers = has_layers(levels[0]) ? size.depth : 1;
    source->texel = levels[0]->texel;
    source->flags = levels[0]->flags;
    if (view) {
        bool layered = source->flags & cudaArrayLayered;
        if (!reinterpret(&source->texel, view->format, call) ||
            !REQUIRE(view->width == size.width && view->height == size.height &&
                     view->depth == size.depth) ||
            !REQUIRE(view->firstMipmapLevel <= view->lastMipmapLevel &&
                     view->lastMipmapLevel < count) ||
            !REQUIRE(view->firstLayer <= view->lastLayer &&
                     view->lastLayer < (layered ? layers : 1)))
            return false;
        levels += view->firstMipmapLevel;
        count = view->lastMipmapLevel - view->firstMipmapLevel + 1;
        first_layer = view->firstLayer;
        layers = layered ? view->lastLayer - first_layer + 1 : layers;
        if (source->flags & cudaArrayCubemap && !REQUIRE(first_layer % 6 == 0 && layers % 6 == 0))
            return false;
    }
    for (unsigned i = 0; i < count; i++) {
        struct cudaPitchedPtr volume = volume_of(levels[i]);
        size = levels[i]->extent;
        size.depth = has_layers(levels[i]) ? 1 : size.depth;
        add_image(source, levels[i]->data + first_layer * volume.ysize * volume.pitch, volume.pitch,
                  size, layers);
    }
    return true;
}

bool gpushim__rt_find_source(struct source *source, const struct cudaResourceDesc *resource,
                             const struct cudaResourceViewDesc *view, const char *call)
{
    *source = (struct source){0};
    switch (resource->resType) {
    case cudaResourceTypeArray:
        return gpushim__rt_array(resource->res.array.array, cudaErrorInvalidValue, call) &&
               from_arrays(source, &resource->res.array.array, 1, view, call);
    case cudaResourceTypeMipmappedArray: {
        const struct cudaMipmappedArray *mipmap =
            gpushim__rt_mipmap(resource->res.mipmap.mipmap, cudaErrorInvalidValue, call);
        return mipmap && from_arrays(source, mipmap->levels, mipmap->count, view, call);
    }
    case cudaResourceTypeLinear:
        return REQUIRE(!view) && from_linear(source, resource, call);
    case cudaResourceTypePitch2D:
        return REQUIRE(!view) && from_pitched(source, resource, call);
    default:
        gpushim__rt_refuse(cudaErrorInvalidValue, "%s: %d is not a type of resource", call,
                           (int)resource->resType);
        return false;
    }
}
