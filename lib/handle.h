/* Handles: what users hold in place of pointers, so that a stale or wild one can be refused. */
#ifndef GPUSHIM_LIB_HANDLE_H
#define GPUSHIM_LIB_HANDLE_H

enum gpushim__handle_kind { GPUSHIM__DEVICE_HANDLE = 1, GPUSHIM__STREAM_HANDLE };

/* Each of these returns NULL after gpushim__fail. `call` names the public call in the message. */
void *gpushim__handle_create(enum gpushim__handle_kind kind, void *object, const char *call);
void *gpushim__handle_object(enum gpushim__handle_kind kind, const void *handle, const char *call);

void gpushim__handle_destroy(const void *handle);

#endif
