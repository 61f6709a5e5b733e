/* Arrays, copies to and from them, and the descriptions of textures and surfaces. */
#include "suite.h"

enum { WIDTH = 6, HEIGHT = 4, DEPTH = 3, ROW = WIDTH * sizeof(int) };
enum {
    LAYERED = cudaArrayLayered,
    CUBEMAP = cudaArrayCubemap,
    SURFACE = cudaArraySurfaceLoadStore
};

static const struct cudaChannelFormatDesc ints = {32, 0, 0, 0, cudaChannelFormatKindSigned};
static const struct cudaChannelFormatDesc bytes = {8, 0, 0, 0, cudaChannelFormatKindUnsigned};

static cudaArray_t array_of(struct cudaChannelFormatDesc format, size_t width, size_t height,
                            size_t depth, unsigned flags)
{
    cudaArray_t array;
    OK(cudaMalloc3DArray(&array, &format, make_cudaExtent(width, height, depth), flags));
    return array;
}

static size_t free_bytes(void)
{
    size_t available;
    OK(cudaMemGetInfo(&available, NULL));
    return available;
}

static const struct {
    const char *name;
    struct cudaExtent extent;
    unsigned flags;
    bool exists;
} shapes[] = {
    {"the longest line", {131072, 0, 0}, 0, true},
    {"a longer line", {131073, 0, 0}, 0, false},
    {"a long line for a surface", {32769, 0, 0}, SURFACE, false},
    {"no width", {0, 4, 0}, 0, false},
    {"depth without height", {4, 0, 4}, 0, false},
    {"a deep volume", {2, 2, 32768}, 0, true},
    {"a deep and wide volume", {8193, 2, 32768}, 0, false},
    {"layers of lines", {4, 0, 2048}, LAYERED, true},
    {"too many layers", {4, 4, 2049}, LAYERED, false},
    {"no layers", {4, 4, 0}, LAYERED, false},
    {"a cube", {4, 4, 6}, CUBEMAP | SURFACE, true},
    {"oblong faces", {4, 5, 6}, CUBEMAP, false},
    {"twelve faces", {4, 4, 12}, CUBEMAP, false},
    {"two cubes", {4, 4, 12}, CUBEMAP | LAYERED, true},
    {"part of a cube", {4, 4, 8}, CUBEMAP | LAYERED, false},
    {"gathering from a volume", {4, 4, 4}, cudaArrayTextureGather, false},
    {"an unknown flag", {4, 4, 0}, 0x10, false},
};

START_TEST(shapes_are_checked_and_counted)
{
    size_t before = free_bytes();
    cudaArray_t array;
    cudaError_t error = cudaMalloc3DArray(&array, &ints, shapes[_i].extent, shapes[_i].flags);
    ck_assert_msg(error == (shapes[_i].exists ? cudaSuccess : cudaErrorInvalidValue), "%s: %s",
                  shapes[_i].name, cudaGetErrorName(error));
    if (error)
        return;
    struct cudaChannelFormatDesc format;
    struct cudaExtent extent;
    unsigned flags;
    OK(cudaGetChannelDesc(&format, array));
    OK(cudaArrayGetInfo(NULL, &extent, &flags, array));
    EXPECT(format.x == 32 && flags == shapes[_i].flags && free_bytes() < before);
    EXPECT(memcmp(&extent, &shapes[_i].extent, sizeof extent) == 0);
    INVALID(cudaFree(array));
    OK(cudaFreeArray(array));
    EXPECT(free_bytes() == before);
    INVALID(cudaFreeArray(array));
}
END_TEST

START_TEST(a_mipmap_owns_its_levels)
{
    size_t before = free_bytes();
    cudaMipmappedArray_t mipmap;
    cudaArray_t level;
    struct cudaExtent extent;
    OK(cudaMallocMipmappedArray(&mipmap, &ints, make_cudaExtent(7, 2, 9), 99, LAYERED));
    OK(cudaGetMipmappedArrayLevel(&level, mipmap, 2));
    OK(cudaArrayGetInfo(NULL, &extent, NULL, level));
    EXPECT(extent.width == 1 && extent.height == 1 && extent.depth == 9);
    INVALID(cudaGetMipmappedArrayLevel(&level, mipmap, 3));
    GIVES(cudaGetMipmappedArrayLevel(&level, NULL, 0), cudaErrorInvalidResourceHandle);
    INVALID(cudaFreeArray(level));
    OK(cudaFreeMipmappedArray(mipmap));
    EXPECT(free_bytes() == before);
    INVALID(cudaArrayGetInfo(NULL, NULL, NULL, level));

    OK(cudaMallocMipmappedArray(&mipmap, &ints, make_cudaExtent(8, 0, 0), 0, 0));
    INVALID(cudaGetMipmappedArrayLevel(&level, mipmap, 1));
    OK(cudaDeviceReset());
    INVALID(cudaFreeMipmappedArray(mipmap));
}
END_TEST

START_TEST(rectangles_and_ranges_count_bytes)
{
    int from[HEIGHT][WIDTH], to[2][2];
    for (int i = 0; i < HEIGHT * WIDTH; i++)
        from[i / WIDTH][i % WIDTH] = i;
    cudaArray_t array = array_of(ints, WIDTH, HEIGHT, 0, 0), other = array_of(bytes, 16, 3, 0, 0);
    OK(cudaMemcpyToArray(array, 0, 0, from, sizeof from, cudaMemcpyHostToDevice));
    OK(cudaMemcpy2DToArrayAsync(array, 8, 1, from, ROW, 4, 2, cudaMemcpyDefault, 0));
    OK(cudaMemcpy2DArrayToArray(other, 3, 1, array, 4, 1, 8, 2, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpy2DFromArray(to, 8, other, 3, 1, 8, 2, cudaMemcpyDeviceToHost));
    EXPECT(to[0][0] == 7 && to[0][1] == 0 && to[1][0] == 13 && to[1][1] == 6);
    OK(cudaMemcpyArrayToArray(other, 12, 0, array, ROW - 4, 2, 8, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpyFromArrayAsync(to, other, 12, 0, 8, cudaMemcpyDeviceToHost, 0));
    EXPECT(to[0][0] == 17 && to[0][1] == 18);

    INVALID(cudaMemcpyToArray(array, 4, 0, from, sizeof from, cudaMemcpyHostToDevice));
    INVALID(cudaMemcpy2DToArray(array, 4, 0, from, ROW, ROW, 1, cudaMemcpyHostToDevice));
    INVALID(cudaMemcpy2DToArray(array, 0, 1, from, ROW, ROW, HEIGHT, cudaMemcpyHostToDevice));
    INVALID(cudaMemcpy2DToArray(array, 2, 0, from, ROW, 4, 1, cudaMemcpyHostToDevice));
    INVALID(cudaMemcpy2DToArray(NULL, 0, 0, from, ROW, 4, 1, cudaMemcpyHostToDevice));
    GIVES(cudaMemcpy2DToArray(array, 0, 0, from, 4, 8, 2, cudaMemcpyHostToDevice),
          cudaErrorInvalidPitchValue);
    GIVES(cudaMemcpy2DFromArray(to, 8, array, 0, 0, 8, 2, cudaMemcpyHostToDevice),
          cudaErrorInvalidMemcpyDirection);
}
END_TEST

START_TEST(a_single_row_needs_no_pitch)
{
    int from[WIDTH] = {1, 2, 3, 4, 5, 6}, to[WIDTH] = {0};
    cudaArray_t array = array_of(ints, WIDTH, 2, 0, 0);
    char *memory = zeros_in(DEVICE, ROW);
    OK(cudaMemcpy2DToArray(array, 0, 1, from, 0, ROW, 1, cudaMemcpyHostToDevice));
    OK(cudaMemcpy2DFromArrayAsync(memory, 0, array, 0, 1, ROW, 1, cudaMemcpyDeviceToDevice, 0));
    OK(cudaMemcpy2D(to, 0, memory, 0, ROW, 1, cudaMemcpyDeviceToHost));
    EXPECT(memcmp(to, from, ROW) == 0);
    GIVES(cudaMemcpy2DToArray(array, 0, 0, from, 0, ROW, 2, cudaMemcpyHostToDevice),
          cudaErrorInvalidPitchValue);
}
END_TEST

START_TEST(boxes_count_texels)
{
    int from[DEPTH][HEIGHT][WIDTH], to[3] = {0};
    for (int i = 0; i < DEPTH * HEIGHT * WIDTH; i++)
        from[i / WIDTH / HEIGHT][i / WIDTH % HEIGHT][i % WIDTH] = i;
    cudaArray_t array = array_of(ints, WIDTH, HEIGHT, DEPTH, 0), other = array_of(ints, 2, 2, 2, 0);
    struct cudaMemcpy3DParms in = {.srcPtr = {from, ROW, WIDTH, HEIGHT},
                                   .dstArray = array,
                                   .extent = {WIDTH, HEIGHT, DEPTH},
                                   .kind = cudaMemcpyHostToHost}; /* which is corrected */
    OK(cudaMemcpy3D(&in));
    struct cudaMemcpy3DPeerParms across = {
        .srcArray = array, .srcPos = {4, 2, 1}, .dstArray = other, .extent = {2, 2, 2}};
    OK(cudaMemcpy3DPeerAsync(&across, 0));
    struct cudaMemcpy3DPeerParms out = {.srcArray = other,
                                        .srcPos = {0, 1, 1},
                                        .dstPtr = {to, sizeof to, 3, 1},
                                        .dstPos = {sizeof(int), 0, 0},
                                        .extent = {2, 1, 1}};
    OK(cudaMemcpy3DPeer(&out));
    EXPECT(to[0] == 0 && to[1] == from[2][3][4] && to[2] == from[2][3][5]);

    across.dstArray = array_of(bytes, 8, 2, 2, 0);
    INVALID(cudaMemcpy3DPeer(&across));
    in.dstPos.z = 1;
    INVALID(cudaMemcpy3D(&in));
    in.dstPos.z = 0;
    in.dstPtr = in.srcPtr;
    INVALID(cudaMemcpy3D(&in));
}
END_TEST

START_TEST(graphs_copy_arrays)
{
    int from = 1, to = 0;
    cudaArray_t array = array_of(ints, WIDTH, 0, 0, 0);
    cudaStream_t captured = stream_with(0);
    cudaGraph_t graph;
    cudaGraphExec_t exec, later;
    OK(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
    OK(cudaMemcpy2DToArrayAsync(array, 8, 0, &from, 4, 4, 1, cudaMemcpyHostToDevice, captured));
    OK(cudaMemcpy2DFromArrayAsync(&to, 4, array, 8, 0, 4, 1, cudaMemcpyDeviceToHost, captured));
    OK(cudaStreamEndCapture(captured, &graph));
    OK(cudaGraphInstantiate(&exec, graph, 0));
    from = 2;
    OK(cudaGraphLaunch(exec, captured));
    OK(cudaStreamSynchronize(captured));
    EXPECT(to == 2);

    cudaGraphNode_t first;
    struct cudaMemcpy3DParms copy;
    OK(cudaGraphGetRootNodes(graph, &first, &(size_t){1}));
    OK(cudaGraphMemcpyNodeGetParams(first, &copy));
    EXPECT(copy.dstArray == array && copy.dstPos.x == 2 && copy.extent.width == 1);
    OK(cudaGraphExecMemcpyNodeSetParams(exec, first, &copy));
    INVALID(cudaGraphExecMemcpyNodeSetParams1D(exec, first, zeros_in(DEVICE, 4), &from, 4,
                                               cudaMemcpyHostToDevice));
    OK(cudaFreeArray(array));
    INVALID(cudaGraphLaunch(exec, captured));
    INVALID(cudaGraphInstantiate(&later, graph, 0));
}
END_TEST

static cudaError_t create(struct cudaResourceDesc resource, struct cudaTextureDesc reading,
                          const struct cudaResourceViewDesc *view)
{
    cudaTextureObject_t texture;
    cudaError_t error = cudaCreateTextureObject(&texture, &resource, &reading, view);
    if (error)
        return error;
    struct cudaTextureDesc kept;
    struct cudaResourceViewDesc kept_view;
    OK(cudaGetTextureObjectTextureDesc(&kept, texture));
    EXPECT(kept.filterMode == reading.filterMode && kept.addressMode[0] == reading.addressMode[0]);
    EXPECT(kept.seamlessCubemap == reading.seamlessCubemap);
    GIVES(cudaGetTextureObjectResourceViewDesc(&kept_view, texture),
          view ? cudaSuccess : cudaErrorInvalidValue);
    EXPECT(!view || kept_view.lastLayer == view->lastLayer);
    return cudaDestroyTextureObject(texture);
}

static struct cudaResourceDesc resource_of(cudaArray_t array)
{
    return (struct cudaResourceDesc){cudaResourceTypeArray, .res.array.array = array};
}

START_TEST(descriptions_of_textures_are_checked)
{
    const struct cudaTextureDesc plain = {0}, linear = {.filterMode = cudaFilterModeLinear},
                                 seamless = {.seamlessCubemap = 1};
    struct cudaResourceDesc layers = resource_of(array_of(ints, 4, 4, 6, LAYERED));
    INVALID(create(resource_of(NULL), plain, NULL));
    GIVES(create(layers, linear, NULL), cudaErrorInvalidFilterSetting);
    INVALID(create(layers, seamless, NULL));
    OK(create(resource_of(array_of(ints, 4, 4, 6, CUBEMAP)), seamless, NULL));

    struct cudaResourceViewDesc view = {cudaResViewFormatHalf2, 4, 4, 6, .lastLayer = 5};
    OK(create(layers, linear, &view));
    view.lastLayer = 6;
    INVALID(create(layers, plain, &view));
    view = (struct cudaResourceViewDesc){cudaResViewFormatHalf1, .width = 4, 4, 6};
    INVALID(create(layers, plain, &view));

    char *memory = zeros_in(DEVICE, 100);
    OK(create((struct cudaResourceDesc){cudaResourceTypeLinear, .res.linear = {memory, ints, 100}},
              linear, NULL)); /* which is ignored */
    struct cudaResourceDesc rows = {cudaResourceTypePitch2D,
                                    .res.pitch2D = {memory, ints, 1, 4, 32}};
    OK(create(rows, plain, NULL));
    rows.res.pitch2D.width = 2;
    INVALID(create(rows, plain, NULL));
    rows.res.pitch2D.pitchInBytes = 16;
    INVALID(create(rows, plain, NULL));
}
END_TEST

/* What a file that is built with a toolkit's headers calls. */
__typeof__(cudaCreateTextureObject) toolkit_create __asm__("cudaCreateTextureObject");
__typeof__(cudaGetTextureObjectTextureDesc) toolkit_get __asm__("cudaGetTextureObjectTextureDesc");

START_TEST(the_plain_symbols_keep_to_the_struct_of_CUDA_11)
{
    struct cudaResourceDesc resource = resource_of(array_of(ints, 4, 0, 0, 0));
    struct cudaTextureDesc given = {.sRGB = 1, .seamlessCubemap = 5}, kept = {.seamlessCubemap = 7};
    cudaTextureObject_t texture;
    OK(toolkit_create(&texture, &resource, &given, NULL));
    OK(toolkit_get(&kept, texture));
    EXPECT(kept.sRGB == 1 && kept.seamlessCubemap == 7);
}
END_TEST

START_TEST(a_surface_needs_an_array_that_allows_it)
{
    struct cudaResourceDesc kept, resource = resource_of(NULL);
    cudaSurfaceObject_t surface;
    GIVES(cudaCreateSurfaceObject(&surface, &resource), cudaErrorInvalidResourceHandle);
    resource = resource_of(array_of(ints, 4, 0, 0, 0));
    INVALID(cudaCreateSurfaceObject(&surface, &resource));
    resource = resource_of(array_of(ints, 4, 0, 0, SURFACE));
    OK(cudaCreateSurfaceObject(&surface, &resource));
    OK(cudaGetSurfaceObjectResourceDesc(&kept, surface));
    EXPECT(kept.res.array.array == resource.res.array.array);
    INVALID(cudaDestroyTextureObject(surface));
    OK(cudaDestroySurfaceObject(surface));
    INVALID(cudaDestroySurfaceObject(surface));
}
END_TEST

void add_array_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, shapes_are_checked_and_counted, 0, COUNT(shapes));
    tcase_add_test(tcase, a_mipmap_owns_its_levels);
    tcase_add_test(tcase, rectangles_and_ranges_count_bytes);
    tcase_add_test(tcase, a_single_row_needs_no_pitch);
    tcase_add_test(tcase, boxes_count_texels);
    tcase_add_test(tcase, graphs_copy_arrays);
    tcase_add_test(tcase, descriptions_of_textures_are_checked);
    tcase_add_test(tcase, the_plain_symbols_keep_to_the_struct_of_CUDA_11);
    tcase_add_test(tcase, a_surface_needs_an_array_that_allows_it);
}
