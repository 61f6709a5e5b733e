/* Each stream has a vector clock. Clocks are passed on as the host makes its calls, not as the work
 * is done, so that no result depends on which stream gets ahead. Only flags in memory add
 * to that while work runs. */
#include "streams.h"

#include "frame.h"
#include "host_contents.h"
#include "host_threads.h"
#include "host_variables.h"
#include "lineage.h"
#include "transfers.h"
#include "verdicts.h"

#include <stdlib.h>

/* Beyond this many, the slot of a closed stream is used again even if nobody has waited for it. */
enum { PLENTY_OF_SLOTS = 256 };

struct slot {
    unsigned number;
    const struct gpushim__device *device; /* NULL once its stream is closed */
    struct gpushim__clock clock;
    uint64_t queued, launched, done; /* the serials of the last that got so far */

    struct gpushim__clock heard; /* by way of flags, */
    uint64_t first_to_hear;      /* since the launch of this serial, if it is not 0 */

    bool is_unsettled;
    TAILQ_ENTRY(slot) unsettled_link;
    STAILQ_ENTRY(slot) closed_link;
    SLIST_ENTRY(slot) hearing_link;
};

/* A queue's shadow. */
struct stream {
    struct slot *slot; /* NULL until it has had work, or has followed some */
    struct gpushim__origin origin;
};

/* While the thread is launching a graph, what all its nodes have in common. */
static _Thread_local struct gpushim__origin graph_origin;

static struct slot **slots; /* from number 1 */
static size_t slot_count, slot_capacity;

/* So that nothing has to go through all slots. An unsettled one has work that the host may not have
 * waited for. */
static TAILQ_HEAD(, slot) unsettled = TAILQ_HEAD_INITIALIZER(unsettled);
static STAILQ_HEAD(, slot) closed = STAILQ_HEAD_INITIALIZER(closed);
static SLIST_HEAD(, slot) hearing;
static size_t hearing_count;

/* Each piece of work walks the list of streams that have seen a flag. If it grows longer than this,
 * every stream counts as ordered by those flags. */
enum { MOST_HEARING = 256 };
static struct gpushim__clock heard_by_all;

/* By device: the events that its streams wait for, which may be another device's. */
static struct gpushim__clock awaited[GPUSHIM__MAX_DEVICES];

static uint64_t last_serial;
static size_t unfinished;    /* pieces of work */
static bool host_has_waited; /* since findings were last let go */

uint64_t gpushim__settled_serial;

/* ---- Clocks and slots ------------------------------------------------------------------------ */

static void join(struct gpushim__clock *into, const struct gpushim__clock *from)
{
    gpushim__join_clocks(into, from, NULL);
}

static bool has_passed(const struct gpushim__clock *clock, const struct slot *slot, uint64_t serial)
{
    return gpushim__follows(clock, (struct gpushim__ticket){serial, slot->number});
}

bool gpushim__is_done(struct gpushim__ticket ticket)
{
    return ticket.serial <= slots[ticket.slot - 1]->done;
}

/* What the host has waited for is followed only by the work that it has queued since. */
bool gpushim__all_follow(struct gpushim__ticket ticket)
{
    static struct gpushim__clock followed, waited_for;
    static uint64_t queued_before; /* that wait */
    const struct gpushim__checked_launch *oldest = TAILQ_FIRST(&gpushim__activity.pending);
    if (queued_before < gpushim__activity.queued && (!oldest || oldest->serial > queued_before)) {
        join(&followed, &waited_for);
        join(&waited_for, gpushim__thread_view(true));
        queued_before = gpushim__activity.queued;
    }
    return ticket.serial <= gpushim__settled_serial || gpushim__follows(&followed, ticket);
}

static void add_hearsay(struct gpushim__clock *clock)
{
    join(clock, &heard_by_all);
    for (const struct slot *slot = SLIST_FIRST(&hearing); slot;
         slot = SLIST_NEXT(slot, hearing_link))
        if (has_passed(clock, slot, slot->first_to_hear))
            join(clock, &slot->heard);
}

static void share_hearsay(void)
{
    hearing_count = 0;
    for (struct slot *slot; (slot = SLIST_FIRST(&hearing));) {
        SLIST_REMOVE_HEAD(&hearing, hearing_link);
        join(&heard_by_all, &slot->heard);
        gpushim__empty_clock(&slot->heard);
        slot->first_to_hear = 0;
    }
}

/* Serials only rise, so a slot's new stream seems to follow its old one. Only the one that has been
 * closed longest is tried. */
static struct slot *free_slot(void)
{
    struct slot *slot = STAILQ_FIRST(&closed);
    if (slot) {
        STAILQ_REMOVE_HEAD(&closed, closed_link);
        if (has_passed(gpushim__thread_view(false), slot, slot->queued) ||
            (slot_count >= PLENTY_OF_SLOTS && slot->done == slot->queued))
            return slot;
        STAILQ_INSERT_TAIL(&closed, slot, closed_link);
    }
    slots = gpushim__grow(slots, slot_count, &slot_capacity, sizeof(void *));
    slot = slots[slot_count++] = gpushim__need(sizeof *slot);
    slot->number = (unsigned)slot_count;
    return slot;
}

static struct stream *stream_of(struct gpushim__queue *queue)
{
    if (!queue->shadow)
        queue->shadow = gpushim__need(sizeof(struct stream));
    return queue->shadow;
}

static struct slot *slot_if_any(const struct gpushim__queue *queue)
{
    return queue->shadow ? ((struct stream *)queue->shadow)->slot : NULL;
}

/* Whatever is put on a stream follows what the calling thread has waited for so far. */
static struct slot *slot_of(struct gpushim__queue *queue)
{
    struct slot *slot = slot_if_any(queue);
    if (!slot) {
        stream_of(queue)->slot = slot = free_slot();
        slot->device = queue->device;
    }
    join(&slot->clock, gpushim__thread_view(false));
    return slot;
}

/* Whether it follows every launch that has begun. A wrong "no" only costs time. */
static bool is_alone(const struct gpushim__operation *operation)
{
    if (slot_count > PLENTY_OF_SLOTS)
        return false;
    for (size_t i = 0; i < slot_count; i++)
        if (!has_passed(&operation->after, slots[i], slots[i]->launched))
            return false;
    return true;
}

static struct gpushim__operation *bring_up_to_date(struct gpushim__operation *operation)
{
    add_hearsay(&operation->after);
    operation->era = gpushim__timeline.era;
    const struct gpushim__operation *parent =
        operation->lineage ? operation->lineage->parent : NULL;
    operation->settled = parent && parent->era == operation->era ? parent->settled
                         : !parent && is_alone(operation)        ? gpushim__timeline.now + 1
                                                                 : gpushim__timeline.horizon;
    return operation;
}

/* ---- The host's calls ------------------------------------------------------------------------ */

struct gpushim__operation *gpushim__new_operation(struct gpushim__work *work,
                                                  struct gpushim__ticket ticket)
{
    struct gpushim__operation *operation = work->shadow = gpushim__charge(sizeof *operation);
    *operation = (struct gpushim__operation){.holders = 1,
                                             .ticket = ticket,
                                             .kind = work->kind,
                                             .queued_at = work->queued_at,
                                             .device = work->device->index,
                                             .has_peers = work->device->settings.emu_devices > 1};
    if (work->kind == GPUSHIM__LAUNCH) {
        operation->kernel = work->kernel;
        operation->grid = work->job->grid;
        operation->block = work->job->block;
    }
    unfinished++;
    return operation;
}

void gpushim__check_queue_opened(struct gpushim__queue *queue)
{
    static unsigned created;
    if (!gpushim__shadowing())
        return;
    gpushim__lock_checker();
    stream_of(queue)->origin =
        (struct gpushim__origin){.stream = queue->device->default_stream ? ++created : 0,
                                 .created_at = gpushim__host_location(),
                                 .device = queue->device->index};
    gpushim__unlock_checker();
}

void gpushim__check_graph_launch(struct gpushim__stream *stream, bool begins)
{
    static atomic_uint launches;
    const struct stream *own = ((struct gpushim__queue *)stream->state)->shadow;
    graph_origin = begins && own ? own->origin : (struct gpushim__origin){0};
    graph_origin.graph_launch = begins && own ? ++launches : 0;
}

void gpushim__shadow_queued(struct gpushim__work *work, struct gpushim__queue *queue)
{
    gpushim__compare_snapshots();
    gpushim__watch_variables(false);

    struct slot *slot = slot_of(queue);
    struct gpushim__operation *operation =
        gpushim__new_operation(work, (struct gpushim__ticket){++last_serial, slot->number});
    operation->origin = graph_origin.graph_launch ? graph_origin : stream_of(queue)->origin;
    operation->origin.thread = gpushim__thread_number();
    join(&operation->after, &slot->clock);
    gpushim__raise_clock(&slot->clock, operation->ticket);
    slot->queued = operation->ticket.serial;
    if (!slot->is_unsettled)
        TAILQ_INSERT_TAIL(&unsettled, slot, unsettled_link);
    slot->is_unsettled = true;
    host_has_waited &= unfinished > 1;

    /* A pool's memory is there at once, so no use of it can come before this. */
    if (work->kind == GPUSHIM__ALLOCATE && work->to && !gpushim__dormant_at(work->rows.dst))
        gpushim__watch_copy(work, bring_up_to_date(operation));
}

void gpushim__shadow_follows(struct gpushim__queue *queue, struct gpushim__queue *other)
{
    const struct slot *theirs = slot_if_any(other);
    if (theirs)
        join(&slot_of(queue)->clock, &theirs->clock);
}

void gpushim__drop_operation(struct gpushim__operation *operation)
{
    for (struct gpushim__operation *parent; operation && --operation->holders == 0;
         operation = parent) {
        parent = gpushim__drop_lineage(operation);
        gpushim__refund(operation, sizeof *operation);
    }
}

void gpushim__shadow_recorded(struct gpushim__event *event, struct gpushim__queue *queue)
{
    gpushim__shadow_event_closed(event);
    event->shadow = gpushim__need(sizeof(struct gpushim__clock));
    join(event->shadow, &slot_of(queue)->clock);
}

void gpushim__shadow_awaited(struct gpushim__event *event, struct gpushim__queue *queue)
{
    if (!event->shadow)
        return;
    join(&slot_of(queue)->clock, event->shadow);
    join(&awaited[queue->device->index], event->shadow);
}

void gpushim__shadow_stream_closed(struct gpushim__queue *queue)
{
    struct slot *slot = slot_if_any(queue);
    if (slot) {
        slot->device = NULL;
        STAILQ_INSERT_TAIL(&closed, slot, closed_link);
    }
    free(queue->shadow);
    queue->shadow = NULL;
}

void gpushim__shadow_event_closed(struct gpushim__event *event)
{
    if (event->shadow)
        gpushim__empty_clock(event->shadow);
    free(event->shadow);
    event->shadow = NULL;
}

/* What has been read too early may yet be written, by work that is behind or yet to be queued. */
static void flush_if_idle(void)
{
    if (unfinished > 0 || !host_has_waited)
        return;
    host_has_waited = false;
    gpushim__shadow_flush();
}

static uint64_t last_done(unsigned slot)
{
    return slot == GPUSHIM__HOST_SLOT ? 0 : slots[slot - 1]->done;
}

/* Another of the host's threads may have queued more since the wait, which has not been done. Or it
 * may have got its work onto a stream behind work with a later ticket. */
static void host_saw(const struct gpushim__clock *clock, bool all_threads)
{
    gpushim__compare_snapshots();
    struct gpushim__clock *view = gpushim__thread_view(all_threads);
    gpushim__join_clocks(view, clock, last_done);
    add_hearsay(view);
    gpushim__view_grown();
    host_has_waited = true;
    flush_if_idle();

    for (struct slot *slot; (slot = TAILQ_FIRST(&unsettled)) &&
                            has_passed(gpushim__any_threads_view(), slot, slot->queued);) {
        TAILQ_REMOVE(&unsettled, slot, unsettled_link);
        slot->is_unsettled = false;
    }
    bool is_all_waited_for = unfinished == 0 && TAILQ_EMPTY(&unsettled);
    if (is_all_waited_for && gpushim__threads_agree()) {
        gpushim__settled_serial = last_serial;
        gpushim__settle_past();
        share_hearsay();
    }
    if (is_all_waited_for) {
        gpushim__watch_variables(false);
        gpushim__abandon_pages(NULL);
    }
    gpushim__open_pages(gpushim__any_threads_view());
    gpushim__drop_idle_snapshots();
}

/* While some work may be talking to the host, what that has waited for can change at any moment. */
void gpushim__resume_watching(void)
{
    if (!(gpushim__checks & GPUSHIM__CHECK_RACE) || gpushim__activity.may_need_host > 0 ||
        TAILQ_EMPTY(&unsettled))
        return;
    gpushim__watch_used_pages();
    if (unfinished == 0) {
        gpushim__take_snapshots();
        gpushim__watch_variables(true);
    }
}

void gpushim__shadow_stream_synced(struct gpushim__queue *queue)
{
    if (slot_if_any(queue))
        host_saw(&slot_of(queue)->clock, false);
}

void gpushim__shadow_event_synced(struct gpushim__event *event)
{
    if (event->shadow)
        host_saw(event->shadow, false);
}

void gpushim__shadow_device_synced(struct gpushim__device *device)
{
    struct gpushim__clock clock = {0};
    join(&clock, gpushim__any_threads_view()); /* for the slots that others have waited for */
    join(&clock, &awaited[device->index]);
    for (const struct slot *slot = TAILQ_FIRST(&unsettled); slot;
         slot = TAILQ_NEXT(slot, unsettled_link))
        if (slot->device == device || !slot->device)
            join(&clock, &slot->clock);
    host_saw(&clock, false);
    gpushim__empty_clock(&clock);
}

void gpushim__shadow_forked(void)
{
    gpushim__forget_findings();
    gpushim__abandon_pages(NULL);
    gpushim__watch_variables(false);
    unfinished = 0;
}

struct gpushim__operation gpushim__host_operation(void)
{
    return (struct gpushim__operation){.ticket.slot = GPUSHIM__HOST_SLOT,
                                       .after = *gpushim__any_threads_view(),
                                       .kind = GPUSHIM__CALLBACK,
                                       .settled = gpushim__timeline.horizon};
}

/* ---- Flags ----------------------------------------------------------------------------------- */

static struct slot *slot_for(struct gpushim__ticket ticket)
{
    return slots[ticket.slot - 1];
}

static struct gpushim__clock *hearsay_of(const struct gpushim__operation *launch)
{
    struct slot *own = slot_for(launch->ticket);
    if (!own->first_to_hear) {
        if (hearing_count == MOST_HEARING)
            share_hearsay();
        hearing_count++;
        own->first_to_hear = launch->ticket.serial;
        SLIST_INSERT_HEAD(&hearing, own, hearing_link);
    }
    return &own->heard;
}

/* The other's own clock may be gone. Its stream's is no less, which can only hide a race. */
void gpushim__heard_from(struct gpushim__operation *launch, struct gpushim__ticket other,
                         bool published)
{
    struct gpushim__ticket before = {other.serial - 1, other.slot};
    if (other.slot == launch->ticket.slot ||
        gpushim__follows(&slot_for(launch->ticket)->heard, published ? other : before))
        return;
    struct gpushim__clock theirs = {0};
    join(&theirs, &slot_for(other)->clock);
    gpushim__set_clock(&theirs, before);
    join(&launch->after, &theirs);
    gpushim__empty_clock(&theirs);
    add_hearsay(&launch->after);
    join(hearsay_of(launch), &launch->after);
    gpushim__raise_clock(hearsay_of(launch), published ? other : before);
}

void gpushim__heard_from_host(struct gpushim__operation *launch)
{
    join(&launch->after, gpushim__any_threads_view());
    join(hearsay_of(launch), gpushim__any_threads_view());
}

/* The host may see a flag before the checker hears of it, and its pages must be open by then. */
void gpushim__may_tell_host(const struct gpushim__operation *launch)
{
    gpushim__open_pages(&launch->after);
    gpushim__launch_may_need_host();
}

void gpushim__tell_host(struct gpushim__operation *launch, bool published)
{
    if (launch->told_host > published)
        return;
    launch->told_host = (unsigned char)(1 + published);
    if (published)
        gpushim__raise_clock(gpushim__thread_view(true), launch->ticket);
    host_saw(&launch->after, true);
}

/* ---- Doing the work -------------------------------------------------------------------------- */

void gpushim__shadow_begun(struct gpushim__work *work)
{
    struct gpushim__operation *operation = bring_up_to_date(work->shadow);
    switch (work->kind) {
    case GPUSHIM__LAUNCH:
        slot_for(operation->ticket)->launched = operation->ticket.serial;
        if (!work->instrumented) {
            gpushim__assume_all_set();
            gpushim__abandon_pages(NULL); /* it may tell the host anything */
        }
        break;
    case GPUSHIM__CALLBACK:
        host_saw(&operation->after, true); /* it may tell any thread how far its stream has come */
        break;
    case GPUSHIM__ROUTINE:
        break;
    case GPUSHIM__ALLOCATE:
        if (work->to && gpushim__dormant_at(work->rows.dst))
            gpushim__watch_copy(work, operation);
        break;
    default:
        if (!work->device->poisoned)
            gpushim__watch_copy(work, operation);
    }
}

/* Launches may have run since the routine began. */
void gpushim__shadow_range(struct gpushim__work *work, const struct gpushim__region *region,
                           const struct gpushim__byte_range *range, const char *subject)
{
    gpushim__watch_range(region, range, subject, bring_up_to_date(work->shadow));
}

void gpushim__shadow_done(struct gpushim__work *work)
{
    struct gpushim__operation *operation = work->shadow;
    struct slot *own = slot_for(operation->ticket);
    if (work->kind == GPUSHIM__CALLBACK) /* it may have held its stream for any thread */
        gpushim__heard_from_host(operation);
    if (own->done < operation->ticket.serial)
        own->done = operation->ticket.serial;
    unfinished--;
    flush_if_idle();

    gpushim__empty_clock(&operation->after);
    if (operation->lineage)
        gpushim__unlearn(&operation->lineage->known);
    gpushim__drop_operation(operation);
    work->shadow = NULL;
}
