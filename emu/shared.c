/* Where a kernel's arrays are. The host's compiler cannot add up its GPUSHIM_SHARED ones, so on the
 * thread engine each gets its place when a thread first comes to it, for the rest of the launch. */
#include "runner.h"

#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) static void *place(struct gpushim__runner *runner,
                                             const struct gpushim__shared_array *array)
{
    size_t dynamic = runner->job->shared_bytes, total = runner->static_bytes + array->size;
    if (total > GPUSHIM__MAX_SHARED_BYTES && runner->job->shared_limit > GPUSHIM__MAX_SHARED_BYTES)
        gpushim__fault(
            runner,
            "with the array at %s, static shared memory comes to %zu bytes, but its limit is %d",
            array->site, total, GPUSHIM__MAX_SHARED_BYTES);
    if (total + dynamic > runner->job->shared_limit)
        gpushim__fault(runner,
                       "with the array at %s, %zu bytes of static and %zu of dynamic shared memory "
                       "make %zu, but the limit is %zu",
                       array->site, total, dynamic, total + dynamic, runner->job->shared_limit);

    /* Programs read arrays through wider types than they declare, and on a GPU that mostly works.
     */
    size_t align = array->align < 16 && array->size >= 64 ? 16 : array->align;
    size_t offset = (runner->static_padded + align - 1) / align * align;
    if (align > GPUSHIM__STATIC_SHARED_ALIGN || offset + array->size > GPUSHIM__STATIC_SHARED_ROOM)
        gpushim__fault(runner, "there is no room to align the shared array at %s to %zu bytes",
                       array->site, align);

    if (runner->array_count == runner->array_capacity) {
        size_t capacity = 2 * runner->array_capacity + 8;
        struct gpushim__placed_array *arrays =
            reallocarray(runner->arrays, capacity, sizeof *arrays);
        if (!arrays)
            gpushim__fault(runner, "out of host memory");
        runner->arrays = arrays;
        runner->array_capacity = capacity;
    }
    runner->static_bytes = total;
    runner->static_padded = offset + array->size;
    runner->arrays[runner->array_count++] =
        (struct gpushim__placed_array){array, runner->shared + offset};
    return runner->shared + offset;
}

void *gpushim__shared(const struct gpushim__shared_array *array)
{
    struct gpushim__runner *runner = gpushim__running()->runner;
    if (!runner)
        return NULL;
    for (size_t i = 0; i < runner->array_count; i++)
        if (runner->arrays[i].array == array)
            return runner->arrays[i].memory;
    return place(runner, array);
}

const void *gpushim__find_constant(const char *name)
{
    struct gpushim__runner *runner = gpushim__running()->runner;
    for (const struct gpushim__constant *constant = runner->job->file->constants; constant;
         constant = constant->next)
        if (strcmp(constant->name, name) == 0)
            return (const char *)runner->block.constants + constant->offset;
    gpushim__fault(runner, "the constant '%s' is not defined for the host's compiler", name);
}
