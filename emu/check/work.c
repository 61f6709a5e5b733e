/* Follows the nodes of the work graph, and the host's waits for them. */
#include "filter.h"
#include "frame.h"
#include "host_pages.h"
#include "peers.h"
#include "unseen_flags.h"

#include "emu/executor.h"
#include "emu/nodes.h"
#include "emu/routine.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

struct gpushim__activity gpushim__activity = {
    .pending = TAILQ_HEAD_INITIALIZER(gpushim__activity.pending)};

struct piece {
    struct gpushim__checked_launch launch; /* or only its `work` */
    struct gpushim__region *memory;        /* that it allocates or frees */
    bool keeps_address;
};

/* ---- Pieces of work -------------------------------------------------------------------------- */

static void count_running(const struct gpushim__work *work, bool running)
{
    if (work->instrumented)
        return;
    gpushim__activity.unseen += running ? 1 : UINT_MAX;
    if (work->kind == GPUSHIM__LAUNCH && !(running && work->job && work->job->left_out))
        gpushim__expose_memory(running);
}

/* A finding that is held back may yet go ahead of the reports. */
static void print_if_settled(void)
{
    if (gpushim__shadow_holds_any())
        gpushim__print_old_reports();
    else
        gpushim__print_reports();
}

static void set_may_need_host(struct gpushim__checked_launch *launch, bool may)
{
    if (launch->may_need_host != may)
        gpushim__activity.may_need_host += may ? 1 : UINT_MAX;
    launch->may_need_host = may;
}

void gpushim__check_queued(struct gpushim__work *work, struct gpushim__queue *queue)
{
    struct gpushim__checked_launch *launch = (struct gpushim__checked_launch *)work;
    launch->serial = ++gpushim__activity.queued;
    TAILQ_INSERT_TAIL(&gpushim__activity.pending, launch, link);
    set_may_need_host(launch, work->kind == GPUSHIM__CALLBACK ||
                                  (work->kind == GPUSHIM__LAUNCH && !work->instrumented));
    if (work->kind == GPUSHIM__FREE && !((struct piece *)work)->keeps_address)
        gpushim__excuse(work->rows.dst);
    if (gpushim__shadowing())
        gpushim__shadow_queued(work, queue);
}

static void report_side(const struct gpushim__work *work, const void *address, bool writes)
{
    const char *verb = !writes                       ? "a copy reads"
                       : work->kind == GPUSHIM__FILL ? "a fill writes"
                                                     : "a copy writes";
    gpushim__report_stray(&(struct gpushim__party){.location = work->queued_at}, verb,
                          (uintptr_t)address, work->rows.row_bytes);
}

void gpushim__check_begun(struct gpushim__work *work)
{
    gpushim__lock_checker();
    count_running(work, true);

    /* Whether a graph's memory is live is known only now. */
    bool transfers = work->kind == GPUSHIM__COPY || work->kind == GPUSHIM__FILL;
    if (transfers && work->from && gpushim__dormant_at(work->rows.src) && work->from->freed)
        report_side(work, work->rows.src, false);
    if (transfers && work->to && gpushim__dormant_at(work->rows.dst) && work->to->freed)
        report_side(work, work->rows.dst, true);
    if (gpushim__shadowing()) {
        gpushim__shadow_begun(work);
        gpushim__unseen_flags_begun(work);
    }

    struct gpushim__region *memory = ((struct piece *)work)->memory;
    if (memory && work->kind == GPUSHIM__ALLOCATE && gpushim__dormant_at(work->rows.dst))
        gpushim__revive_region(memory, work->queued_at);
    if (memory && work->kind == GPUSHIM__FREE) {
        memory->freed = work->queued_at;
        gpushim__forget_routes();
    }
    gpushim__unlock_checker();
}

void gpushim__check_done(struct gpushim__work *work)
{
    struct piece *piece = (struct piece *)work;
    gpushim__lock_checker();
    count_running(work, false);
    if (gpushim__shadowing()) {
        gpushim__unseen_flags_done(work);
        gpushim__shadow_done(work);
    }
    set_may_need_host(&piece->launch, false);
    TAILQ_REMOVE(&gpushim__activity.pending, &piece->launch, link);
    print_if_settled();
    gpushim__unlock_checker();
    free(piece);
}

/* ---- Running ahead of the host --------------------------------------------------------------- */

bool gpushim__check_runs_ahead(void)
{
    return gpushim__checks & GPUSHIM__CHECK_RACE && gpushim__any_memory_is_hosts() &&
           gpushim__activity.may_need_host == 0;
}

/* A wait that spins.c does not recognise keeps the same blocks running, or starts grid after grid.
 */
enum { MOST_SLICES = 512, MOST_GENERATIONS = 512 };

/* Needs the graph's lock. */
static void release_host(struct gpushim__checked_launch *launch)
{
    set_may_need_host(launch, true);
    pthread_cond_broadcast(&gpushim__graph.changed);
}

void gpushim__launch_may_need_host(void)
{
    struct gpushim__checked_launch *launch = gpushim__launch_of(gpushim__now.resident);
    if (launch->may_need_host)
        return;
    gpushim__lock_graph();
    release_host(launch);
    gpushim__unlock_graph();
}

uint64_t gpushim__slices;

void gpushim__count_slice(void)
{
    gpushim__slices++;
    struct gpushim__checked_launch *launch = gpushim__launch_of(gpushim__now.resident);
    uint64_t left = gpushim__blocks_left(gpushim__now.resident->block.context);
    launch->slices = left != launch->blocks_left ? 0 : launch->slices + 1;
    launch->blocks_left = left;
    if (launch->slices == MOST_SLICES)
        gpushim__launch_may_need_host();
}

void gpushim__count_generation(struct gpushim__checked_launch *child,
                               const struct gpushim__checked_launch *parent)
{
    child->generation = parent->generation + 1;
    if (parent->may_need_host || child->generation == MOST_GENERATIONS)
        release_host(child);
}

/* ---- Memory ---------------------------------------------------------------------------------- */

static struct gpushim__region *allocation_at(const void *address)
{
    struct gpushim__region *region = gpushim__region_at(address);
    return region ? region : gpushim__dormant_at(address);
}

/* lib/ has checked each side that is in a live allocation, and takes any other for the host's. */
static bool find_side(const struct gpushim__work *work, const void *address, bool writes,
                      struct gpushim__region **region, void **real)
{
    *region = allocation_at(address);
    *real = *region ? (*region)->real + ((uintptr_t)address - (*region)->start) : (void *)address;
    if (*region && (*region)->space >= GPUSHIM__SHARED_SPACE)
        *region = NULL;
    if (*region || !gpushim__in_arena((uintptr_t)address))
        return true;
    report_side(work, address, writes);
    gpushim__print_reports();
    gpushim__fail(GPUSHIM_ERR_INVALID, "the %s, %p, is not in a live allocation",
                  writes ? "destination" : "source", address);
    return false;
}

static bool watch_transfer(struct gpushim__work *work, struct gpushim__rows *rows)
{
    work->rows = *rows;
    void *src;
    if (!find_side(work, rows->src, false, &work->from, &src) ||
        !find_side(work, rows->dst, true, &work->to, &rows->dst))
        return false;
    rows->src = src;
    return true;
}

static struct gpushim__region *adopt_constant(struct gpushim__device *device, const char *start,
                                              const struct gpushim__constant *constant)
{
    struct gpushim__region *known = gpushim__region_at(start);
    return known ? known
                 : gpushim__adopt_region(
                       (struct gpushim__region){.start = (uintptr_t)start,
                                                .bytes = constant->__size,
                                                .space = GPUSHIM__VARIABLE_SPACE,
                                                .name = gpushim__intern(constant->__name),
                                                .device = device});
}

/* The node has its own copy of the source. */
static void watch_constant(struct gpushim__work *work, const struct gpushim__constant_write *write,
                           char *dst)
{
    work->kind = GPUSHIM__COPY;
    work->rows = (struct gpushim__rows){.dst = dst, .row_bytes = write->bytes, .count = 1};
    work->to = adopt_constant(work->device, dst - write->offset, gpushim__constant_named(write));
}

static void watch_lifetime(struct piece *piece, const struct gpushim__lifetime *memory)
{
    struct gpushim__work *work = &piece->launch.work;
    piece->memory = allocation_at(memory->start);
    piece->keeps_address = memory->keeps_address;
    work->to = piece->memory;
    work->rows =
        (struct gpushim__rows){.dst = memory->start, .row_bytes = memory->bytes, .count = 1};
}

/* ---- Launches -------------------------------------------------------------------------------- */

static void say_what_is_off(const struct gpushim__kernel *kernel)
{
    static bool said;
    if (said || gpushim__checks == GPUSHIM__CHECK_LEAK)
        return;
    said = true;
    gpushim__log(GPUSHIM_LOG_WARN,
                 "kernel '%s' has no checked code, so the checks of bounds, races, uninitialised "
                 "memory and spins are off in it; build it with gpushim-cc%s",
                 kernel->__name, kernel->__code ? ", where that has clang and LLVM" : "");
}

/* To open device memory and close it again takes two system calls for each allocation. So after the
 * first few launches that are left out, it is opened once more, for good. */
static void leave_out(struct gpushim__checked_launch *launch, struct gpushim__job *job)
{
    enum { LAST_TO_CLOSE_AFTER = 64 };
    static uint64_t launches;
    launch->work.kernel = job->name;
    job->left_out = &launch->work;
    gpushim__expose_memory(true); /* already, so that it stays open through a series of them */
    if (launches++ == LAST_TO_CLOSE_AFTER)
        gpushim__expose_memory(true);
}

static void watch_launch(struct gpushim__checked_launch *launch, struct gpushim__job *job,
                         const struct gpushim__kernel *kernel)
{
    launch->work.kernel = gpushim__intern(kernel->__name);
    launch->work.instrumented = job->plan.checked != NULL;
    job->work = &launch->work;
    if (kernel->__param_count > 0)
        launch->args_end = (uintptr_t)job->args[kernel->__param_count - 1] +
                           kernel->__params[kernel->__param_count - 1].__size;

    for (const struct gpushim__constant *each = job->file ? job->file->__constants : NULL; each;
         each = each->__next)
        adopt_constant(job->device, (const char *)job->constants + each->__offset, each);

    if (job->plan.checked) {
        gpushim__learn_variables(job->plan.checked);
        job->plan.entry = job->plan.checked->entry;
    } else {
        say_what_is_off(kernel);
    }
}

/* ---- Routines -------------------------------------------------------------------------------- */

static void report_range(const struct gpushim__work *work, const struct gpushim__byte_range *range,
                         const struct gpushim__region *meant, const char *verb)
{
    struct gpushim__party party = {.location = work->queued_at};
    size_t span = gpushim__span_of(range);
    if (!meant) {
        gpushim__report_stray(&party, verb, (uintptr_t)range->start, span);
    } else if (gpushim__report(GPUSHIM__OUT_OF_BOUNDS, &party, 0,
                               "out-of-bounds access to global memory")) {
        gpushim__note_access(&party, verb, meant,
                             (ptrdiff_t)((uintptr_t)range->start - meant->start), span, NULL);
        gpushim__advise("fix the call's sizes or strides, or make the allocation larger");
    }
}

bool gpushim__check_range(struct gpushim__work *work, const struct gpushim__byte_range *range,
                          void **address)
{
    char subject[GPUSHIM__OPENING_BYTES - sizeof "writes"];
    snprintf(subject, sizeof subject, "%s, through '%s', ", work->routine->name, range->name);
    char verb[GPUSHIM__OPENING_BYTES];
    snprintf(verb, sizeof verb, "%s%s", subject, range->writes ? "writes" : "reads");
    uintptr_t start = (uintptr_t)range->start;
    *address = NULL;

    gpushim__lock_checker();
    struct gpushim__region *region = gpushim__region_at(range->start), part;
    const struct gpushim__region *meant = region;
    uint64_t serial = ((struct gpushim__checked_launch *)work)->serial;
    if (region && region->parts && gpushim__checks & GPUSHIM__CHECK_MEMORY &&
        gpushim__part_for(region, serial, start, start, &part))
        meant = part.freed ? region : &part;

    if (region && gpushim__may_be_peers(region, work) &&
        !gpushim__may_use_peer((struct gpushim__checked_launch *)work,
                               &(struct gpushim__party){.location = work->queued_at}, verb, region,
                               start - region->start, gpushim__span_of(range), range->writes)) {
        gpushim__assume_all_set();
    } else if (meant && gpushim__holds(meant, start, gpushim__span_of(range))) {
        *address = region->real + (start - region->start);
        if (region->shadow)
            gpushim__shadow_range(work, region, range, gpushim__intern(subject));
    } else {
        report_range(work, range, meant, verb);
        gpushim__assume_all_set(); /* lest later work be blamed for reading its outputs */
    }
    gpushim__unlock_checker();
    return *address || gpushim__checks & GPUSHIM__CHECK_MEMORY;
}

/* ---- Any command ----------------------------------------------------------------------------- */

bool gpushim__check_command(struct gpushim__device *device, const struct gpushim__command *command,
                            struct gpushim__node *node)
{
    bool is_left_out = command->kind == GPUSHIM__LAUNCH &&
                       !gpushim__passes_filter(command->launch->kernel->__name);
    gpushim__lock_checker();
    struct piece *piece = gpushim__need(sizeof *piece);
    struct gpushim__work *work = &piece->launch.work;
    *work = (struct gpushim__work){.kind = command->kind, .device = device};
    if (!is_left_out) { /* a system call, and a walk of the stack */
        gpushim__catch_faults();
        work->queued_at = node->born_of ? 0 : gpushim__host_location();
    }
    bool sound = true;
    switch (command->kind) {
    case GPUSHIM__LAUNCH:
        work->job = node->job;
        if (is_left_out)
            leave_out(&piece->launch, node->job);
        else
            watch_launch(&piece->launch, node->job, command->launch->kernel);
        break;
    case GPUSHIM__COPY:
    case GPUSHIM__FILL:
        sound = watch_transfer(work, gpushim__rows_of(node));
        break;
    case GPUSHIM__SET_CONSTANT:
        watch_constant(work, &command->constant, gpushim__rows_of(node)->dst);
        break;
    case GPUSHIM__ROUTINE:
        work->routine = &((struct gpushim__routine_node *)node)->routine;
        break;
    case GPUSHIM__ALLOCATE:
    case GPUSHIM__FREE:
        watch_lifetime(piece, &command->memory);
        break;
    default:
        break;
    }
    gpushim__unlock_checker();
    if (sound)
        node->work = work;
    else
        free(piece);
    return sound;
}

void gpushim__check_call_as(const struct gpushim__device *device, bool running)
{
    if (!device->settings.check)
        return;
    gpushim__lock_checker();
    count_running(&(struct gpushim__work){.kind = GPUSHIM__LAUNCH}, running);
    gpushim__assume_all_set();
    gpushim__abandon_pages(NULL);
    gpushim__unlock_checker();
}

/* ---- Events and waits ------------------------------------------------------------------------ */

void gpushim__check_follows(struct gpushim__queue *queue, struct gpushim__queue *other)
{
    if (gpushim__shadowing())
        gpushim__shadow_follows(queue, other);
}

void gpushim__check_queue_closed(struct gpushim__queue *queue)
{
    gpushim__lock_checker();
    gpushim__shadow_stream_closed(queue);
    gpushim__unlock_checker();
}

static _Thread_local bool promises_nothing;

gpushim_status gpushim__sync_unpromised(gpushim_stream *stream)
{
    promises_nothing = true;
    gpushim_status status = gpushim_sync(stream);
    promises_nothing = false;
    return status;
}

static void note_wait(struct gpushim__device *device, struct gpushim__queue *queue,
                      struct gpushim__event *event)
{
    if (event)
        gpushim__shadow_event_synced(event);
    else if (queue)
        gpushim__shadow_stream_synced(queue);
    else
        gpushim__shadow_device_synced(device);
    gpushim__resume_watching();
}

void gpushim__check_ran_ahead(void)
{
    gpushim__lock_checker();
    gpushim__resume_watching();
    gpushim__unlock_checker();
}

void gpushim__check_host(enum gpushim__host_event what, struct gpushim__device *device,
                         struct gpushim__queue *queue, struct gpushim__event *event)
{
    if (what == GPUSHIM__WILL_WAIT || what == GPUSHIM__HAS_WAITED)
        gpushim__activity.waiting += what == GPUSHIM__WILL_WAIT ? 1 : UINT_MAX;
    if (what == GPUSHIM__FOUND_BUSY || what == GPUSHIM__WILL_WAIT || !gpushim__shadowing())
        return;

    gpushim__lock_checker();
    if (what == GPUSHIM__RECORDED)
        gpushim__shadow_recorded(event, queue);
    else if (what == GPUSHIM__AWAITED)
        gpushim__shadow_awaited(event, queue);
    else if (what == GPUSHIM__CLOSED)
        gpushim__shadow_event_closed(event);
    else if (!promises_nothing)
        note_wait(device, queue, event);
    if (TAILQ_EMPTY(&gpushim__activity.pending))
        print_if_settled();
    else
        gpushim__print_old_reports();
    gpushim__unlock_checker();
}
