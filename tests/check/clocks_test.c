/* The race checker against a model that keeps a whole vector clock for every thread, and every
 * access for ever. Random events drive both. Accesses that the model finds racy are mostly left
 * out, so that long runs are free of races; each run then ends with a single racy one. */
#include "unit.h"

#include "emu/check/frame.h"
#include "emu/check/history.h"
#include "emu/check/host_variables.h"

#include <stdlib.h>
#include <string.h>

enum {
    RUNS = 3000,
    STEPS = 250, /* of a launch */
    LAUNCHES = 3,
    BLOCKS = 4,
    AT_ONCE = 2,
    BLOCK_THREADS = 64,
    BUSY = 6, /* the threads of a block that do anything */
    THREADS = LAUNCHES * BLOCKS * BUSY,
    DATA = 32, /* bytes; the flags are in the next page */
    FLAGS = 2
};

static const unsigned ranks[BUSY] = {0, 1, 2, 31, 32, 63};

/* ---- What the race checker needs of the rest ------------------------------------------------- */

enum { READ = 1, WRITE, ATOMIC, NEAR_FENCE, FAR_FENCE, LOCATIONS };
enum { ACQ_REL = GPUSHIM__SITE_ACQUIRES | GPUSHIM__SITE_RELEASES };
static const struct gpushim__site sites[LOCATIONS] = {
    [WRITE] = {.file = "model", .flags = GPUSHIM__SITE_WRITES},
    [ATOMIC].flags = GPUSHIM__SITE_WRITES | GPUSHIM__SITE_ATOMIC,
    [NEAR_FENCE] = {.flags = ACQ_REL, .scope = GPUSHIM__BLOCK_SCOPE},
    [FAR_FENCE].flags = ACQ_REL,
};

unsigned gpushim__checks = GPUSHIM__CHECK_RACE;
static unsigned reports, admissions; /* of races, and of having forgotten */

void *gpushim__grow(void *array, size_t count, size_t *capacity, size_t size)
{
    *capacity = count + 1;
    array = reallocarray(array, *capacity, size);
    if (!array)
        abort();
    return array;
}

const struct gpushim__site *gpushim__site_at(gpushim__location location)
{
    return &sites[location];
}

struct gpushim__region *gpushim__region_at(const void *address)
{
    (void)address;
    return NULL;
}

struct gpushim__party gpushim__party_of(const struct gpushim__checked_thread *thread,
                                        gpushim__location location)
{
    (void)thread;
    return (struct gpushim__party){.location = location};
}

bool gpushim__report(enum gpushim__kind kind, const struct gpushim__party *party,
                     gpushim__location other, const char *format, ...)
{
    (void)party, (void)other, (void)format;
    ++*(kind == GPUSHIM__INCOMPLETE ? &admissions : &reports);
    return false;
}

void gpushim__lock_checker(void)
{
}

void gpushim__unlock_checker(void)
{
}

gpushim__location gpushim__host_location(void)
{
    return 0;
}

void gpushim__watch_variables(bool on)
{
    (void)on;
}

uint64_t gpushim__moment(void)
{
    return 0;
}

/* No run gets as far as these. */
void gpushim__backdate(uint64_t moment)
{
    (void)moment;
    abort();
}

void gpushim__note(const struct gpushim__party *party, const char *format, ...)
{
    (void)party, (void)format;
    abort();
}

void gpushim__note_access(const struct gpushim__party *party, const char *verb,
                          const struct gpushim__region *region, ptrdiff_t offset, size_t bytes,
                          const struct gpushim__variable *variable)
{
    (void)party, (void)verb, (void)region, (void)offset, (void)bytes, (void)variable;
    abort();
}

void gpushim__advise(const char *format, ...)
{
    (void)format;
    abort();
}

/* ---- The model ------------------------------------------------------------------------------- */

struct vector {
    uint16_t at[THREADS];
};

struct actor {
    struct vector known, fenced[2], heard[2]; /* near and far */
    bool returned;
};

struct touch {
    unsigned actor, time, from, to;
    bool writes;
};

struct memory {
    struct gpushim__region region;
    struct touch touches[LAUNCHES * STEPS];
    unsigned touch_count;
    char bytes[GPUSHIM__PAGE + 4 * FLAGS * LAUNCHES];
};

struct block {
    struct gpushim__checked_block checked;
    struct memory shared;
    struct vector near_flags[2][FLAGS]; /* global, then shared */
    unsigned first;                     /* actor */
    bool open;
};

static struct actor actors[THREADS];
static struct memory global;
static struct vector far_flags[FLAGS];
static struct block blocks[AT_ONCE];
static struct gpushim__block_context context;
static uint64_t seed;
static unsigned usual_bytes; /* of every access in this run, or 0 */

static unsigned below(unsigned limit)
{
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(seed >> 33) % limit;
}

static void join(struct vector *into, const struct vector *from)
{
    for (unsigned i = 0; i < THREADS; i++)
        into->at[i] = into->at[i] > from->at[i] ? into->at[i] : from->at[i];
}

static void tell(struct actor *to, const struct actor *from)
{
    join(&to->known, &from->known);
    for (unsigned range = 0; range < 2; range++) {
        join(&to->fenced[range], &from->fenced[range]);
        join(&to->heard[range], &from->heard[range]);
    }
}

/* `who` has a bit for each of the block's actors. */
static void meet(const struct block *block, unsigned who)
{
    struct actor all = {0};
    for (unsigned i = 0; i < BUSY; i++)
        if (who >> i & 1)
            tell(&all, &actors[block->first + i]);
    for (unsigned i = 0, id = block->first; i < BUSY; i++, id++) {
        if (who >> i & 1) {
            tell(&actors[id], &all);
            actors[id].known.at[id]++;
        }
    }
}

static bool races(const struct memory *memory, struct touch touch)
{
    for (const struct touch *each = memory->touches; each != memory->touches + memory->touch_count;
         each++)
        if ((each->writes || touch.writes) && each->from < touch.to && touch.from < each->to &&
            each->time > actors[touch.actor].known.at[each->actor])
            return true;
    return false;
}

/* ---- Events, for both ------------------------------------------------------------------------ */

static struct gpushim__access access_to(struct gpushim__checked_thread *thread, unsigned location,
                                        struct memory *memory, size_t offset, size_t bytes)
{
    return (struct gpushim__access){thread,          &sites[location], location,
                                    &memory->region, offset,           bytes};
}

/* Returns whether it has made a race. */
static bool access_memory(struct block *block, struct gpushim__checked_thread *thread, unsigned id,
                          bool may_race)
{
    struct memory *memory = below(3) ? &global : &block->shared;
    unsigned bytes = usual_bytes ? usual_bytes : 1u << below(5), from = below(DATA / bytes) * bytes;
    struct touch touch = {id, actors[id].known.at[id], from, from + bytes, below(4) == 0};
    bool racy = races(memory, touch);
    if (racy && !may_race)
        return false;
    memory->touches[memory->touch_count++] = touch;

    struct gpushim__access access =
        access_to(thread, touch.writes ? WRITE : READ, memory, from, bytes);
    char ones[16]; /* the memory stays zero, so no store is of the same value */
    memset(ones, 1, sizeof ones);
    if (bytes > 8)
        touch.writes ? gpushim__shadow_write(&access, ones, NULL)
                     : gpushim__shadow_read(&access, NULL);
    else
        touch.writes ? gpushim__shadow_store(&access, ones) : gpushim__shadow_load(&access);
    return racy;
}

static void fence(struct gpushim__checked_thread *thread, unsigned id, bool far)
{
    struct actor *actor = &actors[id];
    for (unsigned range = 0; range <= far; range++)
        join(&actor->known, &actor->heard[range]);
    for (unsigned range = 0; range <= far; range++)
        join(&actor->fenced[range], &actor->known);
    actor->known.at[id]++;
    gpushim__shadow_fence(thread, &sites[far ? FAR_FENCE : NEAR_FENCE]);
}

static void atomic(struct block *block, struct gpushim__checked_thread *thread, unsigned id)
{
    bool shared = below(4) == 0, writes = below(3) > 0;
    unsigned flag = below(FLAGS);
    struct vector *boxes[2] = {&block->near_flags[shared][flag], &far_flags[flag]};
    for (unsigned range = 0; range <= !shared; range++) {
        join(&actors[id].heard[range], boxes[range]);
        if (writes)
            join(boxes[range], &actors[id].fenced[range]);
    }
    flag += id / (BLOCKS * BUSY) * FLAGS;
    struct gpushim__access access =
        access_to(thread, ATOMIC, shared ? &block->shared : &global, GPUSHIM__PAGE + 4 * flag, 4);
    gpushim__shadow_atomic(&access, writes ? GPUSHIM__ADD : GPUSHIM__LOAD, 0, writes);
}

static void sync_warp(struct block *block, unsigned caller)
{
    unsigned warp = ranks[caller] / 32, who = 0;
    bool whole = below(2);
    uint32_t lanes = whole ? UINT32_MAX : 0;
    for (unsigned i = 0; i < BUSY; i++) {
        if (ranks[i] / 32 == warp && (whole || i == caller || below(2))) {
            who |= 1u << i;
            lanes |= 1u << ranks[i] % 32;
        }
    }
    meet(block, who);
    gpushim__shadow_warp(&block->checked, warp, lanes);
}

static bool step(struct block *block, bool may_race, unsigned sync_rate)
{
    unsigned which = below(BUSY), id = block->first + which;
    struct gpushim__checked_thread thread = {.block = &block->checked, .rank = ranks[which]};
    if (actors[id].returned)
        return false;
    if (below(100) >= sync_rate)
        return access_memory(block, &thread, id, may_race);

    unsigned choice = below(40);
    if (choice < 14) {
        fence(&thread, id, below(4) > 0);
    } else if (choice < 28) {
        atomic(block, &thread, id);
    } else if (choice < 33) {
        sync_warp(block, which);
    } else if (choice < 39) {
        meet(block, (1u << BUSY) - 1);
        gpushim__shadow_barrier(&block->checked);
    } else {
        actors[id].returned = true;
    }
    return false;
}

static void open_block(struct block *block, struct gpushim__work *launch, unsigned number,
                       unsigned first, const struct vector *before)
{
    memset(block->near_flags, 0, sizeof block->near_flags);
    block->shared.touch_count = 0;
    block->shared.region = (struct gpushim__region){.start = (uintptr_t)context.shared,
                                                    .real = block->shared.bytes,
                                                    .space = GPUSHIM__SHARED_SPACE};
    block->checked =
        (struct gpushim__checked_block){launch, &context, number, block->checked.shadow};
    block->first = first;
    block->open = true;
    for (unsigned id = first; id < first + BUSY; id++) {
        actors[id] = (struct actor){.known = *before};
        actors[id].known.at[id] = 1;
    }
    gpushim__shadow_block_begun(&block->checked);
}

static void close_block(struct block *block)
{
    if (block->open)
        gpushim__shadow_block_done(&block->checked);
    block->open = false;
}

/* Returns whether it has made a race, with which it stops. `before` is its stream's clock. */
static bool launch(struct gpushim__queue *stream, struct vector *before, unsigned first,
                   bool may_race, bool forgetful)
{
    struct gpushim__job job = {.grid = {BLOCKS, 1, 1}, .block = {BLOCK_THREADS, 1, 1}};
    struct gpushim__work work = {.device = stream->device, .job = &job, .instrumented = true};
    gpushim__shadow_queued(&work, stream);
    gpushim__shadow_begun(&work);

    bool raced = false;
    unsigned started = 0, at_once = 1 + below(AT_ONCE), sync_rate = 20 + below(70);
    unsigned race_from = may_race ? below(STEPS) : STEPS;
    for (unsigned i = 0; i < STEPS && !raced && reports == 0; i++) {
        struct block *block = &blocks[below(at_once)];
        if (started < BLOCKS && (!block->open || below(STEPS / BLOCKS) == 0)) {
            close_block(block);
            open_block(block, &work, started, first + started * BUSY, before);
            started++;
        }
        if (below(50) == 0) { /* make the checker thin its access sets now */
            gpushim__thin_at = 0;
            gpushim__timeline.running = NULL;
        }
        if (forgetful && below(100) == 0)
            gpushim__timeline.now = UINT32_MAX - 100, gpushim__timeline.running = NULL;
        raced = block->open && step(block, i >= race_from, sync_rate);
    }

    for (unsigned i = 0; i < AT_ONCE; i++)
        close_block(&blocks[i]);
    gpushim__shadow_done(&work);
    for (unsigned id = first; id < first + BLOCKS * BUSY; id++)
        before->at[id] = UINT16_MAX;
    return raced;
}

/* Launches on two streams, with an event or a sync between some of them. Returns as launch does. */
static bool run(unsigned number, bool forgetful)
{
    static struct gpushim__device device;
    static char shared_memory;
    struct gpushim__queue streams[2] = {{.device = &device}, {.device = &device}};
    struct vector clocks[2] = {0};
    seed = number;
    usual_bytes = below(2) ? 1u << below(5) : 0;
    reports = global.touch_count = 0;
    context.shared = &shared_memory;
    global.region = (struct gpushim__region){
        .start = (uintptr_t)global.bytes, .bytes = sizeof global.bytes, .real = global.bytes};
    gpushim__shadow_allocated(&global.region);

    bool raced = false;
    for (unsigned i = 0, count = 1 + below(LAUNCHES); i < count && reports == 0; i++) {
        unsigned on = below(2), link = below(3);
        struct gpushim__event event = {0};
        if (link == 0) {
            gpushim__shadow_recorded(&event, &streams[!on]);
            gpushim__shadow_awaited(&event, &streams[on]);
            gpushim__shadow_event_closed(&event);
        } else if (link == 1) {
            gpushim__shadow_stream_synced(&streams[!on]);
        }
        if (link < 2)
            join(&clocks[on], &clocks[!on]);

        /* Each has its own flags: the checker is more lenient with those that pass between. */
        memset(far_flags, 0, sizeof far_flags);
        raced = launch(&streams[on], &clocks[on], i * BLOCKS * BUSY, i + 1 == count && !forgetful,
                       forgetful);
    }

    gpushim__shadow_device_synced(&device);
    gpushim__shadow_freed(&global.region);
    gpushim__shadow_stream_closed(&streams[0]);
    gpushim__shadow_stream_closed(&streams[1]);
    return raced;
}

START_TEST(agrees_with_vector_clocks)
{
    unsigned racy = 0;
    for (unsigned number = 0; number < RUNS; number++) {
        bool raced = run(number, false);
        if (raced != (reports > 0))
            ck_abort_msg("run %u: %s", number, raced ? "a race was missed" : "a false alarm");
        racy += raced;
    }
    ck_assert_uint_gt(racy, RUNS / 2);
    ck_assert_uint_eq(admissions, 0);
}
END_TEST

START_TEST(forgetting_is_admitted_and_invents_no_race)
{
    for (unsigned number = 0; number < RUNS / 8; number++)
        if (run(number, true) || reports > 0)
            ck_abort_msg("run %u: a false alarm", number);
    ck_assert_uint_gt(gpushim__timeline.era, RUNS / 8);
    ck_assert_uint_gt(admissions, RUNS / 8);
}
END_TEST

int main(void)
{
    return run_tests("clocks", (const TTest *[]){agrees_with_vector_clocks,
                                                 forgetting_is_admitted_and_invents_no_race, NULL});
}
