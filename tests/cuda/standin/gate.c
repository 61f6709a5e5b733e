/* The stand-in's symbols, and the gate through which every call passes. */
#include "internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct standin standin = {.version = 13000,
                          .device_count = 2,
                          .architecture = 90,
                          .multiprocessors = 132,
                          .most_blocks = 32,
                          .most_shared = 227 * 1024,
                          .memory_bytes = (size_t)80 << 30,
                          .most_threads = 1024,
                          .hidden = ""};

pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;
_Thread_local bool in_callback;
_Thread_local unsigned at_work;
static bool shut_down;
static _Thread_local const char *call; /* the one that this thread is in */

__attribute__((constructor)) static void read_environment(void)
{
    standin.eager = getenv("STANDIN_EAGER");
    if (getenv("STANDIN_SMALL")) {
        standin.multiprocessors = 1;
        standin.most_blocks = 4;
    }
}

void *must(void *allocated)
{
    if (!allocated)
        abort();
    return allocated;
}

cu_result violation(cu_result result, const char *format, ...)
{
    char text[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    fprintf(stderr, "stand-in: %s: %s\n", call, text);
    if (standin.violations++ == 0)
        snprintf(standin.violation, sizeof standin.violation, "%s: %s", call, text);
    return result;
}

void standin_shut_down(void)
{
    shut_down = true;
}

bool standin_is_at_work(void)
{
    return at_work > 0;
}

/* The results after which CUDA fails every call in the context. */
static bool is_sticky(cu_result result)
{
    return result == 226 || result == 700 || result == 702 || result == 710 ||
           (result >= 714 && result <= 719) || result == 721 || result == 810 || result == 911;
}

static bool is_to_fail(void)
{
    if (standin.fail.countdown == 0 || (standin.fail.call && strcmp(standin.fail.call, call) != 0))
        return false;
    return --standin.fail.countdown == 0;
}

cu_result admit(const char *function, enum needs needs)
{
    pthread_mutex_lock(&driver_lock);
    call = function + strlen("standin_");
    at_work++;
    standin.calls++;
    if (in_callback)
        return violation(CUDA_ERROR_NOT_SUPPORTED, "called from a stream's callback");
    if (shut_down)
        return CUDA_ERROR_DEINITIALIZED;

    cu_context context = current_context();
    if (is_to_fail()) {
        standin.failed_call = call;
        if (context && is_sticky(standin.fail.result))
            context->fault = standin.fail.result;
        return standin.fail.result;
    }
    if (needs >= NEEDS_INIT && !initialised())
        return violation(CUDA_ERROR_NOT_INITIALIZED, "called before cuInit");
    if (needs < NEEDS_CONTEXT)
        return CUDA_SUCCESS;
    if (!context || context->retains == 0)
        return violation(CUDA_ERROR_INVALID_CONTEXT, "no live context is current");
    return context->fault;
}

void unlock_driver(const cu_result *admitted)
{
    (void)admitted;
    at_work--;
    pthread_mutex_unlock(&driver_lock);
}

/* ---- Symbols. Each is an indirect function, so that the stand-in sees every dlsym. ----------- */

typedef void any_function(void);

#define EXPORT(symbol, lookup)                                                                     \
    __attribute__((used)) static any_function *resolve_##symbol(void)                              \
    {                                                                                              \
        return lookup;                                                                             \
    }                                                                                              \
    STANDIN_API void symbol(void) __attribute__((ifunc("resolve_" #symbol)));

#define OFFER(required, symbol, parameters)                                                        \
    EXPORT(symbol,                                                                                 \
           strstr(standin.hidden, " " #symbol " ") ? NULL : (any_function *)standin_##symbol)
GPUSHIM__CUDA_CALLS(OFFER)

static any_function *wrong_version(const char *symbol)
{
    call = symbol;
    violation(CUDA_SUCCESS, "looked up, but it has another ABI or another default stream");
    return abort;
}

/* A real driver exports these too. */
#define TRAP(symbol) EXPORT(symbol, wrong_version(#symbol))
TRAP(cuDevicePrimaryCtxRelease)
TRAP(cuCtxPushCurrent)
TRAP(cuCtxPopCurrent)
TRAP(cuCtxSynchronize_v2)
TRAP(cuMemGetInfo)
TRAP(cuMemAlloc)
TRAP(cuMemFree)
TRAP(cuStreamDestroy)
TRAP(cuMemcpyAsync_ptsz)
TRAP(cuMemsetD8Async_ptsz)
TRAP(cuStreamSynchronize_ptsz)
TRAP(cuLaunchKernel_ptsz)
TRAP(cuDeviceTotalMem)
TRAP(cuModuleGetGlobal)
TRAP(cuMemcpy2DAsync)
TRAP(cuEventDestroy)
TRAP(cuMemcpy2DAsync_v2_ptsz)
TRAP(cuStreamQuery_ptsz)
TRAP(cuStreamWaitEvent_ptsz)
TRAP(cuStreamAddCallback_ptsz)
TRAP(cuEventRecord_ptsz)
TRAP(cuLaunchCooperativeKernel_ptsz)
TRAP(cuGraphAddKernelNode)
TRAP(cuGraphInstantiate)
TRAP(cuGraphInstantiate_v2)
TRAP(cuGraphLaunch_ptsz)

/* ---- Error texts ----------------------------------------------------------------------------- */

cu_result standin_cuGetErrorName(cu_result result, const char **name)
{
    ENTER(NEEDS_NOTHING);
    *name = result == 999 ? "CUDA_ERROR_UNKNOWN" : NULL;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

cu_result standin_cuGetErrorString(cu_result result, const char **text)
{
    ENTER(NEEDS_NOTHING);
    *text = result == CUDA_ERROR_ILLEGAL_ADDRESS ? "an illegal memory access" : "it went wrong";
    return CUDA_SUCCESS;
}
