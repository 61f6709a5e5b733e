/* Which object is an access meant for, and does it stay within it?
 *
 * It is meant for the object that its origin points into, or just past. A correct program may move
 * a pointer further than that, so if the origin is in no live object, the address decides. */
#include "origin.h"
#include "peers.h"

#include <stdlib.h>
#include <string.h>

/* For accesses that need no shadow, whose offset is then their address. */
static struct gpushim__region anywhere = {.bytes = SIZE_MAX, .space = GPUSHIM__LOCAL_SPACE};

/* An object as it is judged, and the region in which accesses to it are carried out. */
struct object {
    struct gpushim__region seen, *region;
};

static struct object plain(enum gpushim__space space, const char *name, uintptr_t start,
                           size_t bytes)
{
    return (struct object){{start, bytes, .space = space, .name = name}, &anywhere};
}

/* ---- Reports --------------------------------------------------------------------------------- */

static void report_outside(const struct gpushim__party *party, const char *verb,
                           const struct gpushim__region *region, uintptr_t address, size_t bytes,
                           const struct gpushim__variable *variable)
{
    static const char *const spaces[] = {[GPUSHIM__SHARED_SPACE] = "shared",
                                         [GPUSHIM__CONSTANT_SPACE] = "constant",
                                         [GPUSHIM__TABLE_SPACE] = "constant",
                                         [GPUSHIM__LOCAL_SPACE] = "local"};
    if (!gpushim__report(GPUSHIM__OUT_OF_BOUNDS, party, 0, "out-of-bounds access to %s memory",
                         spaces[region->space] ? spaces[region->space] : "global"))
        return;

    ptrdiff_t offset = (ptrdiff_t)(address - region->start);
    gpushim__note_access(party, verb, region, offset, bytes, variable);
    const struct gpushim__region *hit = gpushim__region_at((void *)address);
    if (hit && hit->made && hit != region->pool && hit->start != region->start)
        gpushim__note(&(struct gpushim__party){.location = hit->made},
                      "that lands in another allocation, which was made here");

    const struct gpushim__block_context *context = gpushim__running()->context;
    if (offset < 0)
        gpushim__advise("the index is negative: guard the threads at the lower edge");
    else if (context && region->start == (uintptr_t)context->block.__dynamic_shared)
        gpushim__advise("give the launch at least %zu bytes of dynamic shared memory, or fix the "
                        "index",
                        (size_t)offset + bytes);
    else
        gpushim__advise("guard the index against the number of elements, or make the %s larger",
                        region->made ? "allocation" : "array");
}

static void report_freed(const struct gpushim__party *party, const char *verb,
                         const struct gpushim__region *region, uintptr_t address, size_t bytes,
                         const struct gpushim__variable *variable)
{
    if (!gpushim__report(GPUSHIM__USE_AFTER_FREE, party, 0, "use of freed memory"))
        return;
    gpushim__note_access(party, verb, region, (ptrdiff_t)(address - region->start), bytes,
                         variable);
    gpushim__note_graph();
    gpushim__advise("free it after its last use, and renew every copy of the pointer");
}

void gpushim__report_touch(const struct gpushim__party *party, const char *verb,
                           const struct gpushim__region *region, uintptr_t address)
{
    if (!gpushim__report(GPUSHIM__INVALID_POINTER, party, 0, "the host touches device memory"))
        return;
    gpushim__note_access(party, verb, region, (ptrdiff_t)(address - region->start), 0, NULL);
    gpushim__advise("copy it to or from the host, or allocate it as managed memory; only the "
                    "library can free it");
}

static void report_pointer(const struct gpushim__party *party, const char *verb, uintptr_t address,
                           const struct gpushim__variable *variable, const char *what,
                           const char *cure)
{
    if (!gpushim__report(GPUSHIM__INVALID_POINTER, party, 0, "access to %s", what))
        return;
    if (variable && *variable->name)
        gpushim__note(party, "%s address %#zx, through '%s'", verb, (size_t)address,
                      variable->name);
    else
        gpushim__note(party, "%s address %#zx", verb, (size_t)address);
    gpushim__advise("%s", cure);
}

static void report_wild(const struct gpushim__party *party, const char *verb, uintptr_t address,
                        uintptr_t origin, const struct gpushim__variable *variable)
{
    enum { NEAR_NULL = 1024 * 1024 };
    if (origin < NEAR_NULL)
        report_pointer(party, verb, address, variable, "a null pointer",
                       "see that the pointer is set, and that its allocation succeeded");
    else
        report_pointer(party, verb, address, variable, "memory that is not the device's",
                       "if it is a host pointer, pass a copy on the device, or use managed or "
                       "pinned memory");
}

static void report_stray(const struct gpushim__party *party, const char *verb, uintptr_t address,
                         size_t bytes, const struct gpushim__variable *variable)
{
    const struct gpushim__region *before = gpushim__region_before(address);
    const struct gpushim__region *after = gpushim__region_after(address), *nearest = before;
    if (!before || (after && !gpushim__reaches(before, address) &&
                    after->start - address < address - before->start - before->bytes))
        nearest = after;

    if (!nearest || !nearest->chunk)
        report_wild(party, verb, address, address, variable);
    else if (nearest->freed)
        report_freed(party, verb, nearest, address, bytes, variable);
    else if (!party->kernel && bytes == 0 && nearest->space == GPUSHIM__DEVICE_SPACE)
        gpushim__report_touch(party, verb, nearest, address);
    else
        report_outside(party, verb, nearest, address, bytes, variable);
}

void gpushim__report_stray(const struct gpushim__party *party, const char *verb, uintptr_t address,
                           size_t bytes)
{
    if (gpushim__in_arena(address))
        report_stray(party, verb, address, bytes, NULL);
    else
        report_wild(party, verb, address, address, NULL);
}

void gpushim__report_overflow(const struct gpushim__party *party)
{
    if (!gpushim__report(GPUSHIM__OUT_OF_BOUNDS, party, 0, "stack overflow"))
        return;
    gpushim__note(party, "has used up its stack");
    gpushim__advise("see that the recursion ends; if it does, raise gpushim_config.stack_bytes or "
                    "cudaLimitStackSize");
}

void gpushim__check_overrun(struct gpushim__block_context *context, const char *site, size_t offset,
                            size_t bytes, unsigned rank)
{
    gpushim__lock_checker();
    struct gpushim__party party = gpushim__party_in(context, rank, gpushim__text_location(site));
    uintptr_t start = (uintptr_t)context->block.__dynamic_shared;
    struct object dynamic =
        plain(GPUSHIM__SHARED_SPACE, NULL, start, context->block.__dynamic_bytes);
    report_outside(&party, "reaches for", &dynamic.seen, start + offset, bytes, NULL);
    gpushim__unlock_checker();
}

/* ---- The objects that a pointer may be into -------------------------------------------------- */

/* Array 0 is the dynamic memory, and the context's follow. */
static struct gpushim__region *shared_array(struct gpushim__resident *resident, size_t index)
{
    const struct gpushim__block_context *context = resident->block.context;
    for (size_t i = resident->array_count; i <= index; i = ++resident->array_count) {
        if (i == resident->arrays_made) {
            resident->arrays =
                gpushim__grow(resident->arrays, i, &resident->array_capacity, sizeof(void *));
            resident->arrays[resident->arrays_made++] = gpushim__need(sizeof **resident->arrays);
        }
        const struct gpushim__variable *variable =
            i > 0 ? (const struct gpushim__variable *)context->arrays[i - 1].array : NULL;
        char *start = variable ? context->arrays[i - 1].memory : context->block.__dynamic_shared;
        *resident->arrays[i] = (struct gpushim__region){
            .start = (uintptr_t)start,
            .bytes = variable ? variable->extent.__size : context->block.__dynamic_bytes,
            .real = start,
            .space = GPUSHIM__SHARED_SPACE,
            .name = variable ? variable->name : NULL,
        };
    }
    return resident->arrays[index];
}

static bool find_shared(uintptr_t pointer, struct object *found)
{
    struct gpushim__resident *resident = gpushim__now.resident;
    for (size_t i = 0; i <= resident->block.context->array_count; i++) {
        struct gpushim__region *array = shared_array(resident, i);
        if (gpushim__holds(array, pointer, 1) || (i == 0 && pointer == array->start)) {
            *found = (struct object){*array, array};
            return true;
        }
    }
    return false;
}

static bool find_constant(uintptr_t pointer, struct object *found)
{
    const struct gpushim__job *job = gpushim__running()->context->job;
    for (const struct gpushim__constant *each = job->file ? job->file->__constants : NULL; each;
         each = each->__next) {
        *found = plain(GPUSHIM__CONSTANT_SPACE, each->__name,
                       (uintptr_t)job->constants + each->__offset, each->__size);
        if (gpushim__holds(&found->seen, pointer, 1))
            return true;
    }
    const struct gpushim__variable *variable = gpushim__variable_at(pointer);
    if (variable)
        *found = plain(variable->storage == GPUSHIM__IN_GLOBAL ? GPUSHIM__VARIABLE_SPACE
                                                               : GPUSHIM__TABLE_SPACE,
                       variable->name, (uintptr_t)variable->address, variable->extent.__size);
    return variable != NULL;
}

/* The live object that has this byte, if it is not on a stack. */
static bool find_object(uintptr_t pointer, struct object *found)
{
    const struct gpushim__block_context *context = gpushim__running()->context;
    if (pointer - (uintptr_t)context->shared < GPUSHIM__SHARED_ROOM)
        return find_shared(pointer, found);
    struct gpushim__region *region = gpushim__region_before(pointer);
    if (region && !region->freed &&
        (pointer == region->start || gpushim__holds(region, pointer, 1))) {
        *found = (struct object){*region, region};
        return true;
    }
    return find_constant(pointer, found);
}

/* In the part of its stack that the running thread is using. */
static bool is_on_own_stack(uintptr_t address, size_t bytes)
{
    uintptr_t top = (uintptr_t)gpushim__stack_of(gpushim__running())->top;
    return address >= (uintptr_t)__builtin_frame_address(0) && address <= top - bytes;
}

void gpushim__check_peek(const void *address, size_t bytes, struct gpushim__peek *peek)
{
    uintptr_t at = (uintptr_t)address;
    struct object found = {.region = &anywhere};
    bool is_readable = is_on_own_stack(at, bytes) ||
                       (find_object(at, &found) && gpushim__holds(&found.seen, at, bytes));
    *peek = (struct gpushim__peek){.is_unknown = !is_readable};
    if (!is_readable)
        return;
    struct gpushim__state state;
    gpushim__check_get_state(NULL, address, bytes, 0, &state);
    peek->is_unknown = state.source != 0;
    memcpy(&peek->bits, (void *)((uintptr_t)found.region->real + at - found.region->start), bytes);
}

/* ---- Verdicts -------------------------------------------------------------------------------- */

struct attempt {
    struct gpushim__site *site;
    uintptr_t address, origin;
    size_t bytes;
};

static struct gpushim__region *refuse(const struct attempt *it, const struct gpushim__region *meant)
{
    struct gpushim__party party = gpushim__party_at(it->site);
    (meant->freed ? report_freed : report_outside)(&party, gpushim__verb_of(it->site), meant,
                                                   it->address, it->bytes, it->site->variable);
    return NULL;
}

/* Without the check of memory, such an access is carried out as it would be without any. */
static struct gpushim__region *forbid(const struct attempt *it, const char *what, const char *cure)
{
    struct gpushim__party party = gpushim__party_at(it->site);
    if (what)
        report_pointer(&party, gpushim__verb_of(it->site), it->address, it->site->variable, what,
                       cure);
    else
        report_wild(&party, gpushim__verb_of(it->site), it->address, it->origin,
                    it->site->variable);
    return gpushim__checks & GPUSHIM__CHECK_MEMORY ? NULL : &anywhere;
}

static struct gpushim__region *judge(const struct attempt *it, struct object object)
{
    const struct gpushim__region *seen = &object.seen;
    uint64_t launch = gpushim__launch_of(gpushim__now.resident)->serial;
    if (seen->parts && gpushim__holds(seen, it->address, it->bytes) &&
        !gpushim__part_for(object.region, launch, it->address, it->origin, &object.seen)) {
        struct gpushim__party party = gpushim__party_at(it->site);
        if (gpushim__report(GPUSHIM__OUT_OF_BOUNDS, &party, 0,
                            "access to a pool's unused memory")) {
            gpushim__note_access(&party, gpushim__verb_of(it->site), seen,
                                 (ptrdiff_t)(it->address - seen->start), it->bytes, NULL);
            gpushim__advise("no part is marked there: fix the pointer, or mark the part");
        }
        return NULL;
    }
    if (seen->freed || !gpushim__holds(seen, it->address, it->bytes))
        return refuse(it, seen);
    if (it->site->flags & GPUSHIM__SITE_WRITES &&
        (seen->space == GPUSHIM__CONSTANT_SPACE || seen->space == GPUSHIM__TABLE_SPACE)) {
        forbid(it, "read-only memory", "a kernel cannot write to constants");
        return NULL;
    }

    if (gpushim__may_be_peers(object.region, gpushim__now.resident->block.launch)) {
        struct gpushim__party party = gpushim__party_at(it->site);
        if (!gpushim__may_use_peer(gpushim__launch_of(gpushim__now.resident), &party,
                                   gpushim__verb_of(it->site), object.region,
                                   it->address - object.region->start, it->bytes,
                                   it->site->flags & GPUSHIM__SITE_WRITES))
            return NULL;
    }

    struct gpushim__record *record = it->site->record;
    record->stamp = gpushim__now.stamp;
    record->origin = it->origin;
    record->region = object.region;
    record->start = seen->start;
    record->bytes = seen->bytes;
    return object.region;
}

/* Some locals that the compiler makes are not known at all. */
static struct gpushim__region *judge_local(const struct attempt *it)
{
    const struct gpushim__thread_state *state = gpushim__this_thread();
    const struct gpushim__local *meant = NULL;
    for (const struct gpushim__local *each = state->locals + state->local_count;
         each != state->locals;) {
        size_t bytes = (--each)->variable->extent.__size, offset = it->address - each->start;
        if (it->origin - each->start <= bytes && offset < bytes && it->bytes <= bytes - offset)
            return each->copy ? each->copy : &anywhere;
        if (it->origin - each->start < bytes)
            meant = each;
    }
    if (meant) {
        struct object local = plain(GPUSHIM__LOCAL_SPACE, meant->variable->name, meant->start,
                                    meant->variable->extent.__size);
        return refuse(it, &local.seen);
    }
    if (is_on_own_stack(it->address, 1))
        return &anywhere;
    return forbid(it, "the stack, outside any live variable",
                  "a local variable ends when its function or its thread does");
}

static struct gpushim__region *judge_variable(const struct attempt *it)
{
    const struct gpushim__variable *variable = it->site->variable;
    struct object object =
        plain(GPUSHIM__LOCAL_SPACE, variable->name, it->origin, variable->extent.__size);
    if (variable->storage == GPUSHIM__IN_LOCAL)
        return gpushim__holds(&object.seen, it->address, it->bytes) ? judge_local(it)
                                                                    : refuse(it, &object.seen);
    if (variable->storage == GPUSHIM__IN_TABLE)
        object.seen.space = GPUSHIM__TABLE_SPACE;
    else if (!find_object(it->origin, &object))
        object =
            plain(GPUSHIM__CONSTANT_SPACE, variable->name, it->origin, variable->extent.__size);
    if (variable->storage == GPUSHIM__IN_CONSTANT)
        object.seen.space = GPUSHIM__CONSTANT_SPACE;
    return judge(it, object);
}

static struct gpushim__region *judge_unowned(const struct attempt *it)
{
    const struct gpushim__block_context *context = gpushim__running()->context;
    uintptr_t args = (uintptr_t)context->job->args;
    uintptr_t args_end = gpushim__launch_of(gpushim__now.resident)->args_end;
    if ((it->address >= args && it->address < args_end) ||
        it->address - (uintptr_t)context < sizeof *context)
        return &anywhere;

    if (it->origin >> 32 == GPUSHIM__DANGLING >> 32) {
        forbid(it, "a local variable of a function that has returned",
               "return it by value, or let the caller give room for it");
        return NULL;
    }

    const struct gpushim__region *stale = gpushim__region_before(it->origin);
    struct object before;
    if (stale && stale->freed && gpushim__reaches(stale, it->origin))
        return refuse(it, stale);
    if (it->origin > 0 && find_object(it->origin - 1, &before))
        return refuse(it, &before.seen);
    if (gpushim__in_arena(it->address)) {
        struct gpushim__party party = gpushim__party_at(it->site);
        report_stray(&party, gpushim__verb_of(it->site), it->address, it->bytes,
                     it->site->variable);
        return NULL;
    }
    if (it->address - (uintptr_t)context->shared < GPUSHIM__SHARED_ROOM) {
        struct gpushim__region *nearest = shared_array(gpushim__now.resident, 0);
        for (size_t i = 1;
             i <= context->array_count && it->address < (uintptr_t)context->block.__dynamic_shared;
             i++)
            if (i == 1 || shared_array(gpushim__now.resident, i)->start <= it->address)
                nearest = shared_array(gpushim__now.resident, i);
        return refuse(it, nearest);
    }
    if (gpushim__in_shared_memory(it->address))
        return forbid(it, "another block's shared memory",
                      "blocks can exchange data only through global memory");
    if (gpushim__on_some_stack(it->address))
        return forbid(it, "another thread's local memory",
                      "threads can exchange data only through shared or global memory");
    return forbid(it, NULL, NULL);
}

/* A program may register one array of its own in several pieces. */
static bool may_pass(const struct gpushim__region *from, const struct gpushim__region *to,
                     uintptr_t origin)
{
    return gpushim__reaches(to, origin) ||
           (from->space == GPUSHIM__REGISTERED_SPACE && to->space == GPUSHIM__REGISTERED_SPACE);
}

static struct gpushim__region *judge_pointer(const struct attempt *it)
{
    const struct gpushim__stack *stack = gpushim__stack_of(gpushim__running());
    if (it->origin - (uintptr_t)stack->map < stack->map_bytes)
        return judge_local(it);

    struct object meant, hit;
    bool has_object = find_object(it->origin, &meant);
    if (has_object && gpushim__holds(&meant.seen, it->address, 1))
        return judge(it, meant);
    if (find_object(it->address, &hit) &&
        (!has_object || may_pass(&meant.seen, &hit.seen, it->origin)))
        return judge(it, hit);
    if (has_object)
        return refuse(it, &meant.seen);
    return it->address - (uintptr_t)stack->map < stack->map_bytes ? judge_local(it)
                                                                  : judge_unowned(it);
}

/* What is wrong with the pointer, or with the access as a whole, is the better thing to report. */
static struct gpushim__region *judge_part(const struct attempt *it)
{
    if (!judge_pointer(it))
        return NULL;
    ((struct gpushim__record *)it->site->record)->stamp = 0;
    struct gpushim__party party = gpushim__party_at(it->site);
    if (gpushim__report(GPUSHIM__OUT_OF_BOUNDS, &party, 0, "out-of-bounds subscript")) {
        struct gpushim__region part = {it->origin, it->site->variable->extent.__size,
                                       .space = GPUSHIM__LOCAL_SPACE};
        gpushim__note_access(&party, gpushim__verb_of(it->site), &part,
                             (ptrdiff_t)(it->address - it->origin), it->bytes, it->site->variable);
        gpushim__advise("keep each subscript within its own dimension, or make that larger");
    }
    return NULL;
}

/* A loop that looks for an end among the zeros that it is given would never find one. */
struct gpushim__region *gpushim__find_region(struct gpushim__site *site, uintptr_t address,
                                             uintptr_t origin, size_t bytes)
{
    enum { MOST_STRAYS = 1000 * 1000 };
    const struct attempt it = {site, address, origin, bytes};
    enum gpushim__storage storage = site->variable ? site->variable->storage : GPUSHIM__IN_ARGUMENT;
    struct gpushim__region *region = storage == GPUSHIM__IN_ARGUMENT ? judge_pointer(&it)
                                     : storage == GPUSHIM__IN_PART   ? judge_part(&it)
                                                                     : judge_variable(&it);
    if (!region && ++gpushim__use_thread()->strays == MOST_STRAYS)
        gpushim__fault(gpushim__running()->context, "a thread has made a million faulty accesses");
    return region;
}
