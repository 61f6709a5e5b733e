#include "error.h"

#include "log.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local struct gpushim__failure latest;

gpushim_status gpushim__fail(gpushim_status status, const char *format, ...)
{
    struct gpushim__failure failure = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure.message, sizeof failure.message, format, arguments);
    va_end(arguments);

    gpushim__log(GPUSHIM_LOG_DEBUG, "%s: %s", gpushim_status_name(status), failure.message);
    latest = failure;
    return status;
}

gpushim_status gpushim__out_of_memory(void)
{
    return gpushim__fail(GPUSHIM_ERR_NOMEM, "out of host memory");
}

void gpushim__save_failure(struct gpushim__failure *saved)
{
    *saved = latest;
}

void gpushim__restore_failure(const struct gpushim__failure *saved)
{
    latest = *saved;
}

gpushim_status gpushim_last_status(void)
{
    return latest.status;
}

const char *gpushim_error_message(void)
{
    return latest.message;
}

const char *gpushim_status_name(gpushim_status status)
{
#define NAME(enumerator)                                                                           \
    case enumerator:                                                                               \
        return #enumerator
    switch (status) {
        NAME(GPUSHIM_OK);
        NAME(GPUSHIM_ERR_INVALID);
        NAME(GPUSHIM_ERR_NOMEM);
        NAME(GPUSHIM_ERR_UNAVAILABLE);
        NAME(GPUSHIM_ERR_NO_CODE);
        NAME(GPUSHIM_ERR_FAULT);
        NAME(GPUSHIM_ERR_DRIVER);
        NAME(GPUSHIM_ERR_COMPILE);
    }
    return "an unknown status";
}
