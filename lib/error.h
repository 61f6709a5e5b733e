/* Each thread's latest failure. */
#ifndef GPUSHIM_LIB_ERROR_H
#define GPUSHIM_LIB_ERROR_H

#include <gpushim.h>

#define GPUSHIM__PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* One message lives in static TLS, of which a library loaded with dlopen may have about 1 KB. */
enum { GPUSHIM__MESSAGE_BYTES = 768 };

/* Record a failure for this thread, and return `status`.
 * An argument may be gpushim_error_message(), to add context to a cause. */
__attribute__((cold)) gpushim_status gpushim__fail(gpushim_status status, const char *format, ...)
    GPUSHIM__PRINTF(2);

__attribute__((cold)) gpushim_status gpushim__out_of_memory(void);

/* For work whose failure is not the caller's: keep this thread's failure, and put it back. */
struct gpushim__failure {
    gpushim_status status;
    char message[GPUSHIM__MESSAGE_BYTES];
};

void gpushim__save_failure(struct gpushim__failure *saved);
void gpushim__restore_failure(const struct gpushim__failure *saved);

#endif
