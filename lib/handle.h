/* Handles: what users hold in place of pointers, so that a stale or wild one can be refused. */
#ifndef GPUSHIM_LIB_HANDLE_H
#define GPUSHIM_LIB_HANDLE_H

#include <stdbool.h>

enum gpushim__handle_kind {
    GPUSHIM__DEVICE_HANDLE = 1,
    GPUSHIM__STREAM_HANDLE,
    GPUSHIM__EVENT_HANDLE,
    GPUSHIM__MODULE_HANDLE
};

/* Each of these returns NULL after gpushim__fail. `call` names the public call in the message. */
void *gpushim__handle_create(enum gpushim__handle_kind kind, void *object, const char *call);
void *gpushim__handle_object(enum gpushim__handle_kind kind, const void *handle, const char *call);

void gpushim__handle_destroy(const void *handle);

/* While the library runs a user's function, a call from it could wait for itself. So until this is
 * called with NULL, no handle works on this thread. `where` completes "it was called from". */
void gpushim__forbid_calls(const char *where);

/* For calls that take no handle. Returns false after gpushim__fail. */
bool gpushim__may_call(const char *call);

#endif
