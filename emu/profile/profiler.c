/* The profiler as an observer. A launch runs its kernel's observed code, and each pthread counts in
 * a tally of its own. When the launch ends, those are added to the records and written out. */
#include "hooks.h"
#include "profile.h"
#include "sampling.h"

#include "emu/check/filter.h"
#include "emu/emulator.h"
#include "lib/fork.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A kernel on one device, in one layout. */
struct gpushim__profiled {
    struct gpushim__profile *profile;
    struct gpushim__named_kernel *kernel;
    void *library;                            /* NULL if its launches cannot be counted */
    const struct gpushim__observed *observed; /* likewise */
    struct gpushim__tally *spare_tallies;
    struct gpushim__record *launches;
    struct gpushim__record *records[][GPUSHIM__BY_ADDRESS]; /* by site and space, once they run */
};

typedef struct gpushim__profiled *layouts[GPUSHIM__OBSERVED_LAYOUTS];

struct gpushim__profiler {
    struct gpushim__profile *profile;
    layouts *kernels; /* by id */
    size_t kernel_count;
};

/* It guards all of the above, and the jobs' lists of tallies. No other lock is taken under it, and
 * nothing is logged. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* They last as long as the process, so that a later device adds to an earlier one's counts. */
static struct gpushim__profile *_Atomic profiles;

static void leave_to_parent(void)
{
    pthread_mutex_init(&lock, NULL);
    for (struct gpushim__profile *profile = profiles; profile; profile = profile->next)
        close(profile->file);
    profiles = NULL;
}

GPUSHIM__AFTER_FORK(leave_to_parent)

/* Work that nobody waited for gets a moment, but a kernel that never ends holds up no exit. */
static void let_work_end(void)
{
    enum { STEP_US = 1000, STEPS = 2000 };
    for (int step = 0; step < STEPS; step++, usleep(STEP_US)) {
        gpushim__lock_graph();
        size_t active = gpushim__graph.active;
        gpushim__unlock_graph();
        if (active == 0)
            return;
    }
    gpushim__log(GPUSHIM_LOG_WARN,
                 "GPUSHIM_PROFILE: the program ends without waiting for its work, "
                 "and launches that have not finished are not counted");
}

/* It runs after the program's exit handlers and destructors, which may launch. */
__attribute__((destructor(101))) static void finish(void)
{
    if (!profiles)
        return;
    let_work_end();
    pthread_mutex_lock(&lock);
    bool is_empty = true;
    for (struct gpushim__profile *profile = profiles; profile; profile = profile->next) {
        gpushim__compact_profile(profile);
        is_empty &= !profile->records.names;
    }
    pthread_mutex_unlock(&lock);
    if (is_empty && gpushim__has_filter())
        gpushim__log(
            GPUSHIM_LOG_WARN,
            "GPUSHIM_KERNELS matches no kernel that was launched, so the profile is empty");
}

/* ---- Devices --------------------------------------------------------------------------------- */

static struct gpushim__profile *find_profile(const char *setting, char **instead)
{
    struct gpushim__profile *profile = profiles;
    while (profile && strcmp(profile->setting, setting) != 0)
        profile = profile->next;
    if (profile || (!profiles && gpushim__read_filter() != GPUSHIM_OK))
        return profile;
    profile = gpushim__open_profile(setting, instead);
    if (profile) {
        profile->next = profiles;
        profiles = profile;
    }
    return profile;
}

struct gpushim__profiler *gpushim__open_profiler(void)
{
    char setting[PATH_MAX], *instead = NULL;
    if (gpushim__read_path("GPUSHIM_PROFILE", setting) != GPUSHIM_OK)
        return NULL;
    pthread_mutex_lock(&lock);
    struct gpushim__profile *profile = find_profile(setting, &instead);
    pthread_mutex_unlock(&lock);
    if (instead)
        gpushim__log(GPUSHIM_LOG_WARN,
                     "GPUSHIM_PROFILE: another process is writing '%s', so this one writes '%s'",
                     setting, instead);
    free(instead);
    if (!profile)
        return NULL;

    struct gpushim__profiler *profiler = calloc(1, sizeof *profiler);
    if (profiler)
        profiler->profile = profile;
    else
        gpushim__out_of_memory();
    return profiler;
}

static struct gpushim__tally *pop(struct gpushim__tally **list)
{
    struct gpushim__tally *tally = *list;
    if (tally)
        *list = tally->next;
    return tally;
}

static void push(struct gpushim__tally **list, struct gpushim__tally *tally)
{
    tally->next = *list;
    *list = tally;
}

static void drop(struct gpushim__profiled *profiled)
{
    if (!profiled)
        return;
    while (profiled->spare_tallies)
        gpushim__free_tally(pop(&profiled->spare_tallies));
    if (profiled->library)
        dlclose(profiled->library);
    free(profiled);
}

void gpushim__profiler_forget(struct gpushim__profiler *profiler, size_t kernel_id)
{
    layouts dropped = {0};
    pthread_mutex_lock(&lock);
    if (kernel_id < profiler->kernel_count) {
        memcpy(dropped, profiler->kernels[kernel_id], sizeof dropped);
        memset(profiler->kernels[kernel_id], 0, sizeof dropped);
    }
    pthread_mutex_unlock(&lock);
    for (size_t layout = 0; layout < GPUSHIM__OBSERVED_LAYOUTS; layout++)
        drop(dropped[layout]);
}

void gpushim__close_profiler(struct gpushim__profiler *profiler)
{
    for (size_t id = 0; id < profiler->kernel_count; id++)
        gpushim__profiler_forget(profiler, id);
    pthread_mutex_lock(&lock);
    gpushim__compact_profile(profiler->profile);
    pthread_mutex_unlock(&lock);
    free(profiler->kernels);
    free(profiler);
}

/* ---- A running launch ------------------------------------------------------------------------ */

/* Under a seed, a launch's blocks all run in one coroutine. Gives NULL if there is no memory. */
static struct gpushim__tally *own_tally(struct gpushim__job *job)
{
    pthread_mutex_lock(&lock);
    struct gpushim__tally *tally = job->tallies;
    while (tally && !job->device->settings.seeded && !pthread_equal(tally->owner, pthread_self()))
        tally = tally->next;
    if (!tally) {
        tally = pop(&job->profiled->spare_tallies);
        tally = tally ? tally : gpushim__new_tally(job->profiled->observed);
        if (tally) {
            tally->owner = pthread_self();
            gpushim__start_tally(tally, job);
            push(&job->tallies, tally);
        }
    }
    pthread_mutex_unlock(&lock);
    return tally;
}

static enum gpushim__halt run_slice(struct gpushim__block_context *context)
{
    struct gpushim__job *job = context->job->node->job;
    context->counts = job->profiled->observed ? own_tally(job) : NULL;
    if (job->profiled->observed && !context->counts) /* then the slice only ends its blocks */
        gpushim__poison(job->device, "kernel '%s': out of host memory for its profile", job->name);
    return gpushim__run_slice(context);
}

static void add_to_record(void *user, const struct gpushim__site_counts *counts)
{
    struct gpushim__profiled *profiled = user;
    const struct gpushim__observed_site *site = &profiled->observed->sites[counts->site];
    struct gpushim__records *records = &profiled->profile->records;
    struct gpushim__record **record = &profiled->records[counts->site][counts->space];
    if (!*record)
        *record = gpushim__site_record(records, profiled->kernel, site, counts->space);
    if (*record)
        gpushim__add_counts(records, *record, site, counts);
}

/* A launch that has faulted, or been cut short by another's fault, is left out. */
static void end_launch(struct gpushim__node *node)
{
    struct gpushim__job *job = node->job;
    struct gpushim__profiled *profiled = job->profiled;
    struct gpushim__profile *profile = profiled->profile;
    uint64_t counted = profiled->observed ? gpushim__counted_blocks(node) : 0;
    unsigned threads = job->block.x * job->block.y * job->block.z;
    bool is_whole = !node->device->poisoned;

    pthread_mutex_lock(&lock);
    for (struct gpushim__tally *tally; (tally = pop(&job->tallies));) {
        if (is_whole) {
            gpushim__empty_tally(tally, add_to_record, profiled);
            push(&profiled->spare_tallies, tally);
        } else {
            gpushim__free_tally(tally);
        }
    }
    if (is_whole)
        gpushim__add_launch(&profile->records, profiled->launches, node->items.count, counted,
                            (threads + GPUSHIM__WARP_SIZE - 1) / GPUSHIM__WARP_SIZE,
                            &profile->lines);
    int error = is_whole ? gpushim__append_lines(profile) : 0;
    pthread_mutex_unlock(&lock);
    if (error)
        gpushim__log(GPUSHIM_LOG_ERROR, "GPUSHIM_PROFILE: '%s' may lack launches from here on: %s",
                     profile->setting, strerror(error));
}

static const struct gpushim__observer observer = {.ended = end_launch,
                                                  .run_slice = run_slice,
                                                  .next_block = gpushim__next_counted,
                                                  .accesses = gpushim__count_accesses,
                                                  .branches = gpushim__count_branches};

/* ---- A kernel's first launch ----------------------------------------------------------------- */

/* Gives NULL if there is no memory. */
static struct gpushim__profiled **slot_for(struct gpushim__profiler *profiler, size_t id,
                                           enum gpushim__observed_layout layout)
{
    if (id >= profiler->kernel_count) {
        size_t count = 2 * id + 1;
        layouts *kernels = reallocarray(profiler->kernels, count, sizeof *kernels);
        if (!kernels)
            return NULL;
        memset(kernels + profiler->kernel_count, 0,
               (count - profiler->kernel_count) * sizeof *kernels);
        profiler->kernels = kernels;
        profiler->kernel_count = count;
    }
    return &profiler->kernels[id][layout];
}

/* If its launches cannot be counted, this thread's failure says why. */
static struct gpushim__profiled *prepare(const struct gpushim__kernel *kernel,
                                         enum gpushim__observed_layout layout)
{
    const struct gpushim__code *code = kernel->__code;
    const struct gpushim__observed *observed = NULL;
    void *library = NULL;
    if (code && code->carried)
        library = gpushim__load_observed(kernel, layout, &observed);
    else
        gpushim__fail(GPUSHIM_ERR_NO_CODE, "%s",
                      !code                                   ? "it was not built with gpushim-cc"
                      : code->scalar || !code->no_warp_reason ? "it was built with --no-profile"
                                                              : code->no_warp_reason);

    struct gpushim__profiled *profiled = calloc(
        1, sizeof *profiled + (observed ? observed->site_count : 0) * sizeof *profiled->records);
    if (profiled)
        *profiled = (struct gpushim__profiled){.library = library, .observed = observed};
    else if (library)
        dlclose(library);
    return profiled;
}

/* The lock is not held while the code is loaded, since a constructor that launches holds the
 * dynamic linker's. So two threads may both load it, and the second drops its copy. */
static struct gpushim__profiled *add_kernel(struct gpushim__profiler *profiler,
                                            const struct gpushim__launch *launch,
                                            enum gpushim__observed_layout layout)
{
    const char *name = launch->kernel->__name;
    struct gpushim__failure earlier;
    gpushim__save_failure(&earlier);
    struct gpushim__profiled *made = prepare(launch->kernel, layout);
    if (!made)
        return NULL;

    pthread_mutex_lock(&lock);
    struct gpushim__profiled **slot = &profiler->kernels[launch->kernel_id][layout];
    made->profile = profiler->profile;
    struct gpushim__records *records = &made->profile->records;
    made->kernel = gpushim__name_kernel(records, name, made->observed);
    if (made->kernel)
        made->launches =
            gpushim__launch_record(records, made->kernel, made->observed, gpushim_error_message());
    struct gpushim__profiled *kept = *slot = *slot || !made->launches ? *slot : made;
    pthread_mutex_unlock(&lock);

    if (kept != made)
        drop(made);
    else if (!made->observed)
        gpushim__log(GPUSHIM_LOG_WARN, "GPUSHIM_PROFILE: kernel '%s' is not counted: %s", name,
                     gpushim_error_message());
    else if (made->observed->code->no_warp_reason)
        gpushim__log(GPUSHIM_LOG_INFO, "kernel '%s' is profiled on the thread engine, because %s",
                     name, made->observed->code->no_warp_reason);
    gpushim__restore_failure(&earlier);
    return kept;
}

static enum gpushim__observed_layout layout_for(const struct gpushim__launch *launch,
                                                const struct gpushim__settings *settings)
{
    if (settings->engine == GPUSHIM__ENGINE_THREAD ||
        (settings->engine == GPUSHIM__ENGINE_AUTO && settings->seeded))
        return GPUSHIM__BY_THREADS;
    return launch->block.x % GPUSHIM__WARP_SIZE == 0 ? GPUSHIM__BY_ROWS : GPUSHIM__BY_RANK;
}

gpushim_status gpushim__profile_launch(struct gpushim__profiler *profiler,
                                       const struct gpushim__launch *launch,
                                       struct gpushim__node *node, struct gpushim__job *spare)
{
    struct gpushim__job *job = node->job;
    if (!gpushim__passes_filter(launch->kernel->__name))
        return GPUSHIM_OK;
    enum gpushim__observed_layout layout = layout_for(launch, &job->device->settings);
    pthread_mutex_lock(&lock);
    struct gpushim__profiled **slot = slot_for(profiler, launch->kernel_id, layout);
    job->profiled = slot ? *slot : NULL;
    pthread_mutex_unlock(&lock);
    if (slot && !job->profiled)
        job->profiled = add_kernel(profiler, launch, layout);
    if (!job->profiled)
        return gpushim__out_of_memory();

    node->observer = &observer;
    const struct gpushim__observed *observed = job->profiled->observed;
    if (!observed)
        return GPUSHIM_OK;
    struct gpushim__plan usual = job->plan;
    job->plan = gpushim__plan_code(launch, observed->code, observed->code->warp);
    job->plan.is_serial = observed->depends_on_order;
    if (gpushim__counted_blocks(node) < node->items.count)
        gpushim__observe_in_part(job, usual, spare);
    return GPUSHIM_OK;
}
