/* What graphs own: memory and user objects. */
#include "graph_support.h"

#include <pthread.h>

enum { BYTES = 4096 };

/* ---- Memory ---------------------------------------------------------------------------------- */

static struct cudaMemAllocNodeParams wanted(void)
{
    return (struct cudaMemAllocNodeParams){
        .poolProps = {.allocType = cudaMemAllocationTypePinned,
                      .location = {cudaMemLocationTypeDevice, 0}},
        .bytesize = BYTES};
}

static cudaGraphNode_t add_allocation(cudaGraph_t graph, void **memory, cudaGraphNode_t after)
{
    cudaGraphNode_t node;
    struct cudaMemAllocNodeParams params = wanted(), got;
    OK(cudaGraphAddMemAllocNode(&node, graph, &after, after != NULL, &params));
    OK(cudaGraphMemAllocNodeGetParams(node, &got));
    EXPECT(params.dptr && got.dptr == params.dptr && got.bytesize == BYTES);
    *memory = params.dptr;
    return node;
}

static cudaGraphNode_t add_free(cudaGraph_t graph, void *memory, cudaGraphNode_t after)
{
    cudaGraphNode_t node;
    void *got;
    OK(cudaGraphAddMemFreeNode(&node, graph, &after, after != NULL, memory));
    OK(cudaGraphMemFreeNodeGetParams(node, &got));
    EXPECT(got == memory);
    return node;
}

static uint64_t usage(enum cudaGraphMemAttributeType attribute)
{
    uint64_t bytes;
    OK(cudaDeviceGetGraphMemAttribute(0, attribute, &bytes));
    return bytes;
}

enum { BY_FREE, BY_FREE_ASYNC, BY_GRAPH, BY_RELAUNCH, WAYS_TO_FREE };

START_TEST(memory_outlives_a_launch_until_it_is_freed)
{
    cudaGraph_t graph = new_graph(), freeing = new_graph();
    cudaGraphExec_t exec;
    void *memory;
    cudaGraphNode_t allocation = add_allocation(graph, &memory, NULL);
    add_fill(graph, memory, 9, BYTES, allocation);
    add_free(freeing, memory, NULL);
    cudaGraphExec_t free_it = instance_of(freeing);
    OK(cudaGraphInstantiate(&exec, graph,
                            _i == BY_RELAUNCH ? cudaGraphInstantiateFlagAutoFreeOnLaunch : 0));
    OK(cudaGraphDestroy(graph));
    INVALID(cudaFree(memory));
    INVALID(cudaGraphLaunch(free_it, 0));

    for (int round = 0; round < 2; round++) {
        char byte = 0;
        OK(cudaGraphLaunch(exec, 0));
        if (_i != BY_RELAUNCH)
            INVALID(cudaGraphLaunch(exec, 0));
        if (round == 1)
            OK(cudaGraphExecDestroy(exec));
        OK(cudaMemcpy(&byte, (char *)memory + BYTES - 1, 1, cudaMemcpyDeviceToHost));
        EXPECT(byte == 9);
        if (_i != BY_RELAUNCH || round == 1)
            OK(_i == BY_GRAPH        ? cudaGraphLaunch(free_it, 0)
               : _i == BY_FREE_ASYNC ? cudaFreeAsync(memory, 0)
                                     : cudaFree(memory));
    }
    INVALID(cudaFreeAsync(memory, 0));

    /* It goes back to the host when nothing names it. */
    struct cudaPointerAttributes attributes;
    OK(cudaGraphExecDestroy(free_it));
    OK(cudaGraphDestroy(freeing));
    OK(cudaDeviceSynchronize());
    OK(cudaPointerGetAttributes(&attributes, memory));
    EXPECT(attributes.type == cudaMemoryTypeUnregistered);
}
END_TEST

START_TEST(graphs_with_memory_are_restricted)
{
    cudaGraph_t graph = new_graph(), other = new_graph(), made;
    cudaGraphNode_t node;
    void *inner, *outer;
    cudaGraphNode_t first = add_allocation(graph, &inner, NULL);
    cudaGraphNode_t second = add_allocation(graph, &outer, first);
    add_free(graph, inner, second);
    add_free(other, outer, NULL);
    INVALID(cudaGraphAddMemFreeNode(&node, graph, &second, 1, inner));
    INVALID(cudaGraphAddMemFreeNode(&node, other, NULL, 0, inner));
    INVALID(cudaGraphAddMemFreeNode(&node, graph, &second, 1, outer));
    INVALID(cudaGraphAddMemFreeNode(&node, other, NULL, 0, outer));

    GIVES(cudaGraphClone(&made, graph), cudaErrorNotSupported);
    GIVES(cudaGraphDestroyNode(second), cudaErrorNotSupported);
    GIVES(cudaGraphRemoveDependencies(graph, &first, &second, 1), cudaErrorNotSupported);
    GIVES(cudaGraphAddChildGraphNode(&node, other, NULL, 0, graph), cudaErrorNotSupported);
    cudaGraphExec_t exec = instance_of(graph), again;
    GIVES(cudaGraphInstantiate(&again, graph, 0), cudaErrorNotSupported);
    OK(cudaGraphExecDestroy(exec));

    cudaGraph_t parent = new_graph();
    OK(cudaGraphAddNode(
        &node, parent, NULL, 0,
        &(struct cudaGraphNodeParams){.type = cudaGraphNodeTypeGraph,
                                      .graph = {graph, cudaGraphChildGraphOwnershipMove}}));
    struct cudaMemAllocNodeParams params = wanted();
    GIVES(cudaGraphAddMemAllocNode(&node, graph, NULL, 0, &params), cudaErrorNotSupported);
    params.bytesize = SIZE_MAX / 2;
    GIVES(cudaGraphAddMemAllocNode(&node, parent, NULL, 0, &params), cudaErrorMemoryAllocation);
    run_graph(parent);
    INVALID(cudaFree(inner));
    OK(cudaFree(outer));
}
END_TEST

START_TEST(only_memory_that_is_freed_earlier_is_reused)
{
    cudaGraph_t graph = new_graph();
    void *first, *beside, *later, *sibling;
    cudaGraphNode_t allocation = add_allocation(graph, &first, NULL);
    cudaGraphNode_t freed = add_note(graph, 'a', add_free(graph, first, allocation));
    add_allocation(graph, &beside, allocation);
    add_allocation(graph, &later, freed);
    add_allocation(graph, &sibling, freed);
    EXPECT(beside != first && later == first && sibling != first);
    run_graph(graph);
    OK(cudaFree(later));
}
END_TEST

START_TEST(captured_memory_is_counted_until_a_trim)
{
    cudaStream_t origin = stream_with(cudaStreamDefault);
    char *out = zeros_in(PINNED, 3);
    cudaGraph_t graph;
    size_t before, after;
    OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 3; i++) {
        void *memory;
        OK(cudaMallocAsync(&memory, BYTES, origin));
        OK(cudaMemsetAsync(memory, 'a' + i, BYTES, origin));
        OK(cudaMemcpyAsync(out + i, memory, 1, cudaMemcpyDeviceToHost, origin));
        OK(cudaFreeAsync(memory, origin));
    }
    OK(cudaStreamEndCapture(origin, &graph));
    OK(cudaMemGetInfo(&before, NULL));
    EXPECT(usage(cudaGraphMemAttrUsedMemCurrent) == 0);

    /* The memory lasts for a launch that is still queued. */
    cudaGraphExec_t exec = instance_of(graph);
    hold_up(origin);
    OK(cudaGraphLaunch(exec, origin));
    OK(cudaGraphExecDestroy(exec));
    OK(cudaGraphDestroy(graph));
    let_go();
    OK(cudaStreamSynchronize(origin));
    OK(cudaMemGetInfo(&after, NULL));
    EXPECT(memcmp(out, "abc", 3) == 0);
    EXPECT(usage(cudaGraphMemAttrReservedMemCurrent) == BYTES && after == before - BYTES);

    OK(cudaDeviceGraphMemTrim(0));
    OK(cudaMemGetInfo(&after, NULL));
    EXPECT(usage(cudaGraphMemAttrUsedMemCurrent) == 0 && after == before);
    INVALID(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &(uint64_t){1}));
    INVALID(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &(uint64_t){0}));
    OK(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &(uint64_t){0}));
    EXPECT(usage(cudaGraphMemAttrUsedMemHigh) == 0);
    EXPECT(usage(cudaGraphMemAttrReservedMemHigh) == BYTES);
    GIVES(cudaDeviceGraphMemTrim(1), cudaErrorInvalidDevice);
}
END_TEST

START_TEST(a_reset_ends_graph_memory)
{
    cudaGraph_t graph = new_graph();
    cudaGraphExec_t exec;
    void *memory;
    add_allocation(graph, &memory, NULL);
    run_graph(graph);
    OK(cudaDeviceReset());
    EXPECT(usage(cudaGraphMemAttrReservedMemHigh) == 0);
    INVALID(cudaFree(memory));
    char *fresh = zeros_in(DEVICE, BYTES); /* perhaps at the same address */
    INVALID(cudaGraphInstantiate(&exec, graph, 0));
    OK(cudaGraphDestroy(graph));
    OK(cudaFree(fresh));
}
END_TEST

START_TEST(a_graph_that_outlives_a_reset_frees_nothing)
{
    setenv("GPUSHIM_EMU_DEVICES", "2", 1);
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t node;
    void *memory;
    add_allocation(graph, &memory, NULL);
    run_graph(graph);
    OK(cudaDeviceReset());
    OK(cudaSetDevice(1));
    INVALID(cudaGraphAddMemFreeNode(&node, new_graph(), NULL, 0, memory));
    char *fresh = zeros_in(DEVICE, BYTES); /* perhaps at the same address */
    OK(cudaGraphDestroy(graph));
    OK(cudaMemset(fresh, 1, BYTES));
    OK(cudaFree(fresh));
}
END_TEST

/* ---- User objects ---------------------------------------------------------------------------- */

static cudaUserObject_t object_with(cudaHostFn_t destructor, unsigned count)
{
    cudaUserObject_t object;
    OK(cudaUserObjectCreate(&object, LETTER('!'), destructor, count,
                            cudaUserObjectNoDestructorSync));
    return object;
}

START_TEST(an_object_lasts_through_clones_instances_and_launches)
{
    cudaGraph_t graph = new_graph(), parent = new_graph(), clone;
    cudaGraphNode_t child;
    add_note(graph, 'a', NULL);
    OK(cudaGraphRetainUserObject(graph, object_with(note, 1), 1, cudaGraphUserObjectMove));
    OK(cudaGraphAddChildGraphNode(&child, parent, NULL, 0, graph));
    OK(cudaGraphDestroy(graph));
    OK(cudaGraphClone(&clone, parent));
    OK(cudaGraphDestroy(parent));
    cudaGraphExec_t exec = instance_of(clone);
    OK(cudaGraphDestroy(clone));
    ck_assert_str_eq(run_exec(exec), "a");

    hold_up(0);
    OK(cudaGraphLaunch(exec, 0));
    OK(cudaGraphExecDestroy(exec));
    let_go();
    ck_assert_str_eq(notes(), "a!");
}
END_TEST

START_TEST(references_are_counted)
{
    cudaGraph_t graph = new_graph();
    cudaUserObject_t object = object_with(note, 2);
    INVALID(cudaUserObjectCreate(&object, NULL, note, 1, 0));
    INVALID(cudaUserObjectRetain(object, 0));
    OK(cudaUserObjectRetain(object, 1));
    OK(cudaGraphRetainUserObject(graph, object, 2, 0));
    OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    INVALID(cudaUserObjectRelease(object, 3));
    OK(cudaUserObjectRelease(object, 2));
    cudaGraphExec_t exec = instance_of(graph);
    INVALID(cudaGraphReleaseUserObject(graph, object, 4));
    OK(cudaGraphReleaseUserObject(graph, object, 3));
    ck_assert_str_eq(notes(), "");
    OK(cudaGraphExecUpdate(exec, graph, &(cudaGraphExecUpdateResultInfo){0}));
    ck_assert_str_eq(notes(), "!");
    INVALID(cudaUserObjectRetain(object, 1));
}
END_TEST

static pthread_mutex_t programs_lock = PTHREAD_MUTEX_INITIALIZER;

static void note_under_lock(void *letter)
{
    pthread_mutex_lock(&programs_lock);
    note(letter);
    pthread_mutex_unlock(&programs_lock);
}

START_TEST(a_destructor_runs_on_another_thread)
{
    pthread_mutex_lock(&programs_lock);
    OK(cudaUserObjectRelease(object_with(note_under_lock, 1), 1));
    pthread_mutex_unlock(&programs_lock);
    ck_assert_str_eq(notes(), "!");
}
END_TEST

void add_graph_resource_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, memory_outlives_a_launch_until_it_is_freed, 0, WAYS_TO_FREE);
    tcase_add_test(tcase, graphs_with_memory_are_restricted);
    tcase_add_test(tcase, only_memory_that_is_freed_earlier_is_reused);
    tcase_add_test(tcase, captured_memory_is_counted_until_a_trim);
    tcase_add_test(tcase, a_reset_ends_graph_memory);
    tcase_add_test(tcase, a_graph_that_outlives_a_reset_frees_nothing);
    tcase_add_test(tcase, an_object_lasts_through_clones_instances_and_launches);
    tcase_add_test(tcase, references_are_counted);
    tcase_add_test(tcase, a_destructor_runs_on_another_thread);
}
