#include "log.h"

#include "fork.h"
#include "handle.h"
#include "hooks.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

static void to_standard_error(void *user, gpushim_log_level level, const char *message)
{
    static const char *const names[] = {
        [GPUSHIM_LOG_ERROR] = "error",
        [GPUSHIM_LOG_WARN] = "warning",
        [GPUSHIM_LOG_INFO] = "info",
        [GPUSHIM_LOG_DEBUG] = "debug",
    };
    (void)user;
    fprintf(stderr, "gpushim: %s: %s\n", names[level], message);
}

static _Atomic gpushim_log_level most_detailed = GPUSHIM_LOG_WARN;

/* Held while the hook runs, so that none is still running once it has been replaced. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gpushim_log_fn *current_hook = to_standard_error;
static void *current_user;

static _Thread_local bool in_hook;

static void renew_lock(void)
{
    pthread_mutex_init(&lock, NULL);
}

GPUSHIM__AFTER_FORK(renew_lock)

gpushim_status gpushim_set_log_hook(gpushim_log_fn *hook, void *user)
{
    if (in_hook && !gpushim__may_call(__func__))
        return GPUSHIM_ERR_INVALID;
    pthread_mutex_lock(&lock);
    current_hook = hook ? hook : to_standard_error;
    current_user = user;
    pthread_mutex_unlock(&lock);
    return GPUSHIM_OK;
}

void gpushim__set_log_level(gpushim_log_level level)
{
    atomic_store_explicit(&most_detailed, level, memory_order_relaxed);
}

bool gpushim__logs(gpushim_log_level level)
{
    return level <= atomic_load_explicit(&most_detailed, memory_order_relaxed);
}

void gpushim__log(gpushim_log_level level, const char *format, ...)
{
    if (!gpushim__logs(level) || in_hook)
        return;

    char message[2 * GPUSHIM__MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    const char *before = gpushim__forbid_calls("the log hook");
    in_hook = true;
    pthread_mutex_lock(&lock);
    current_hook(current_user, level, message);
    pthread_mutex_unlock(&lock);
    in_hook = false;
    gpushim__forbid_calls(before);
}

void gpushim__say(gpushim_log_level level, const char *message)
{
    gpushim__log(level, "%s", message);
}
