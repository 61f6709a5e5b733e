#include "engine.h"

#include "check/filter.h"
#include "tools.h"

#include <gpushim/detail/check.h>

#include <stdlib.h>
#include <string.h>

/* Room on every stack for what is not the kernel's own: this library, libc (printf, lazy binding),
 * the log hook, and the frame of a signal that reaches a caller while it helps. */
enum { STACK_SLACK = 64 * 1024, SANITIZER_SLACK = 256 * 1024 /* for writing a report */ };

unsigned char gpushim__has_fma;
static bool cpu_has[] = {[GPUSHIM__CPU_ANY] = true, [GPUSHIM__CPU_X86_64_V4] = false};

/* No CPU has AVX2, FMA and BMI2 and lacks the rest of x86-64-v3. VBMI2 is no part of v4, but asking
 * for it passes over the first CPUs with AVX-512, which slow their clocks to run that. */
__attribute__((constructor(101))) static void ask_cpu(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    gpushim__has_fma = __builtin_cpu_supports("fma") != 0;
    cpu_has[GPUSHIM__CPU_X86_64_V3] =
        gpushim__has_fma && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
    cpu_has[GPUSHIM__CPU_X86_64_V4] = __builtin_cpu_supports("avx512vbmi2") &&
                                      __builtin_cpu_supports("avx512dq") &&
                                      __builtin_cpu_supports("avx512vl");
#endif
}

static unsigned threads_in(gpushim_dim3 block)
{
    return block.x * block.y * block.z;
}

static unsigned gangs_in(gpushim_dim3 block, const struct gpushim__warp_code *warp)
{
    if (warp->layout == GPUSHIM__FLAT)
        return (threads_in(block) + warp->lanes - 1) / warp->lanes;
    return (block.x + warp->lanes - 1) / warp->lanes * block.y * block.z;
}

/* Is more than one lane in five a thread? */
static bool fills_lanes(const struct gpushim__launch *launch, const struct gpushim__warp_code *warp)
{
    enum { MOST_LANES_PER_THREAD = 5 };
    if (warp->layout == GPUSHIM__ACROSS_BLOCKS)
        return warp->lanes <= MOST_LANES_PER_THREAD * (uint64_t)launch->block.x * launch->grid.x;
    return gangs_in(launch->block, warp) * warp->lanes <=
           MOST_LANES_PER_THREAD * threads_in(launch->block);
}

/* Why a user would want to see threads run one by one; or NULL. */
static const char *debugging(const struct gpushim__kernel *kernel,
                             const struct gpushim__settings *settings)
{
    switch (kernel->__code->for_debugger) {
    case GPUSHIM__BY_G:
        return "it was built with -G";
    case GPUSHIM__BY_O0:
        return "it was built with -O0";
    case GPUSHIM__BY_SANITIZE:
        return "it was built with -fsanitize";
    default:
        return settings->seeded            ? "GPUSHIM_SEED is set"
               : gpushim__under_valgrind() ? "the program runs under Valgrind"
                                           : NULL;
    }
}

/* The warp code to use, or NULL and the reason. */
static const struct gpushim__warp_code *choose_warp_code(const struct gpushim__launch *launch,
                                                         const struct gpushim__settings *settings,
                                                         const char **why_not)
{
    const struct gpushim__code *code = launch->kernel->__code;
    enum gpushim__engine asked = settings->engine;
    if (asked == GPUSHIM__ENGINE_THREAD) {
        *why_not = "GPUSHIM_ENGINE is thread";
        return NULL;
    }
    if (!code) {
        *why_not = "it was not built with gpushim-cc";
        return NULL;
    }
    *why_not = asked == GPUSHIM__ENGINE_WARP ? NULL : debugging(launch->kernel, settings);
    if (*why_not)
        return NULL;
    if (code->warp_count > 0 && !cpu_has[code->warp[code->warp_count - 1].cpu]) {
        *why_not = "this CPU lacks AVX2 or FMA";
        return NULL;
    }

    *why_not =
        code->no_warp_reason ? code->no_warp_reason : "none was built for this shape of block";
    for (const struct gpushim__warp_code *warp = code->warp; warp != code->warp + code->warp_count;
         warp++) {
        if (!cpu_has[warp->cpu] ||
            (warp->layout == GPUSHIM__WHOLE_ROWS && launch->block.x % warp->lanes != 0))
            continue;
        if (asked == GPUSHIM__ENGINE_WARP || fills_lanes(launch, warp))
            return warp;
        *why_not = "its blocks are so narrow that most lanes would be idle";
    }
    return NULL;
}

/* The host's compiler does not say what a kernel needs, so it gets all that CUDA allows. */
static size_t frames_of(const struct gpushim__launch *launch, const struct gpushim__code *code)
{
    size_t frames = code && code->scalar ? code->stack_bytes : GPUSHIM__MAX_STACK_BYTES;
    return frames > launch->stack_bytes ? frames : launch->stack_bytes;
}

static size_t thread_stack(const struct gpushim__launch *launch, const struct gpushim__code *code)
{
    return frames_of(launch, code) + (gpushim__has_sanitizer() ? SANITIZER_SLACK : STACK_SLACK);
}

size_t gpushim__thread_stack_bytes(const struct gpushim__launch *launch)
{
    return thread_stack(launch, launch->kernel->__code);
}

struct gpushim__plan gpushim__plan_code(const struct gpushim__launch *launch,
                                        const struct gpushim__code *code,
                                        const struct gpushim__warp_code *warp)
{
    if (warp)
        return (struct gpushim__plan){
            .entry = warp->entry,
            .units = warp->reach == GPUSHIM__ONE_GANG ? gangs_in(launch->block, warp) : 1,
            .lanes = warp->lanes,
            .warp_code = true,
            .flat = warp->layout == GPUSHIM__FLAT,
            .in_runs = warp->reach == GPUSHIM__RUN_OF_BLOCKS,
            .stack_bytes = (size_t)warp->stack_bytes + STACK_SLACK,
        };
    return (struct gpushim__plan){
        .entry = code && code->scalar ? code->scalar : launch->kernel->__entry,
        .shared_fits = code && code->scalar,
        .units = threads_in(launch->block),
        .lanes = 1,
        .stack_bytes = thread_stack(launch, code),
    };
}

bool gpushim__cpu_has(enum gpushim__cpu level)
{
    return cpu_has[level];
}

/* Checked code has larger frames, so a recursion that fits in `frames` gets several times that. */
static void use_checked_code(const struct gpushim__kernel *kernel, size_t frames,
                             struct gpushim__plan *plan)
{
    enum { GROWTH = 4 };
    plan->checked = kernel->__code ? kernel->__code->checked : NULL;
    if (!plan->checked)
        return;
    plan->entry = plan->checked->entry;
    plan->is_serial = true; /* the checker runs one block at a time */
    plan->stack_bytes += kernel->__code->checked_stack_bytes + (GROWTH - 1) * frames;
}

/* Without memory to remember it by, a choice is logged every time. */
static bool first_time(struct gpushim__engine_log *log, size_t id, enum gpushim__engine engine)
{
    bool first = true;
    pthread_mutex_lock(&log->lock);
    unsigned char *said = id < log->count ? NULL : realloc(log->said, 2 * id + 1);
    if (said) {
        memset(said + log->count, 0, 2 * id + 1 - log->count);
        log->said = said;
        log->count = 2 * id + 1;
    }
    if (id < log->count) {
        first = !(log->said[id] >> engine & 1);
        log->said[id] |= (unsigned char)(1u << engine);
    }
    pthread_mutex_unlock(&log->lock);
    return first;
}

void gpushim__engine_log_forget(struct gpushim__engine_log *log, size_t kernel_id)
{
    pthread_mutex_lock(&log->lock);
    if (kernel_id < log->count)
        log->said[kernel_id] = 0;
    pthread_mutex_unlock(&log->lock);
}

gpushim_status gpushim__plan_launch(const struct gpushim__launch *launch,
                                    const struct gpushim__settings *settings,
                                    struct gpushim__engine_log *log, struct gpushim__plan *plan)
{
    const struct gpushim__kernel *kernel = launch->kernel;
    if (!kernel->__entry)
        return gpushim__fail(
            GPUSHIM_ERR_NO_CODE,
            "gpushim_launch: kernel '%s' is of a module for a GPU, and cannot run on the emulator",
            kernel->__name);

    bool observed = settings->check && gpushim__passes_filter(kernel->__name);
    const char *why_not = "GPUSHIM_CHECK is set";
    const struct gpushim__warp_code *warp =
        observed ? NULL : choose_warp_code(launch, settings, &why_not);
    if (!warp && settings->engine == GPUSHIM__ENGINE_WARP && !observed)
        return gpushim__fail(GPUSHIM_ERR_NO_CODE,
                             "gpushim_launch: GPUSHIM_ENGINE is warp, but kernel '%s' has no warp "
                             "code, because %s",
                             kernel->__name, why_not);

    *plan = gpushim__plan_code(launch, kernel->__code, warp);
    if (observed)
        use_checked_code(kernel, frames_of(launch, kernel->__code), plan);

    if (!gpushim__logs(GPUSHIM_LOG_INFO) ||
        !first_time(log, launch->kernel_id, warp ? GPUSHIM__ENGINE_WARP : GPUSHIM__ENGINE_THREAD))
        return GPUSHIM_OK;
    if (warp)
        gpushim__log(GPUSHIM_LOG_INFO, "kernel '%s' runs on the warp engine, in gangs of %u%s",
                     kernel->__name, warp->lanes,
                     warp->cpu == GPUSHIM__CPU_X86_64_V4 ? ", with AVX-512" : "");
    else
        gpushim__log(GPUSHIM_LOG_INFO, "kernel '%s' runs on the thread engine, because %s",
                     kernel->__name, why_not);
    return GPUSHIM_OK;
}
