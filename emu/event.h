/* The emulator's slots for events. */
#ifndef GPUSHIM_EMU_EVENT_H
#define GPUSHIM_EMU_EVENT_H

#include "lib/backend.h"

gpushim_status gpushim__emu_event_open(struct gpushim__event *event);
void gpushim__emu_event_close(struct gpushim__event *event);
gpushim_status gpushim__emu_event_record(struct gpushim__event *event,
                                         struct gpushim__stream *stream);
gpushim_status gpushim__emu_event_wait(struct gpushim__event *event,
                                       struct gpushim__stream *stream);
gpushim_status gpushim__emu_event_sync(struct gpushim__event *event);
gpushim_status gpushim__emu_event_query(struct gpushim__event *event, bool *done);
gpushim_status gpushim__emu_event_elapsed(struct gpushim__event *start, struct gpushim__event *end,
                                          double *milliseconds);

#endif
