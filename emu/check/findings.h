/* A race or a read of uninitialised memory, on its way from verdicts.c to a report. */
#ifndef GPUSHIM_EMU_CHECK_FINDINGS_H
#define GPUSHIM_EMU_CHECK_FINDINGS_H

#include "history.h"

enum doubt { SURE, MAY_BE_RACE, MAY_BE_GUESS, MAY_BE_FLAG, MAY_BE_MESSAGE };

struct side {
    struct gpushim__party party;
    const char *subject; /* if it is no thread */
    bool frees;
    bool unsized; /* a page fault tells only of the first byte */
    enum gpushim__plane plane;
    gpushim__spot queued_at; /* of a thread's launch */
    uint64_t serial;
    size_t offset, bytes;
};

struct finding {
    enum gpushim__kind kind;
    enum doubt doubt;
    struct side now, earlier; /* the second is zeros for uninitialised memory */
    gpushim__spot read_at;    /* where uninitialised memory was read, or copied from */
    struct gpushim__region region;
    const struct gpushim__variable *variable;
    const char *why, *cure;

    const struct gpushim__block_shadow *block; /* whose shared memory it is in, or NULL */
    uint64_t times, moment;
};

/* Report it, now or once its doubt is settled. */
void gpushim__submit_finding(struct finding *finding);

/* Those that are held back with this doubt have been explained. */
void gpushim__drop_findings(enum doubt doubt);

static inline bool has_flag(gpushim__spot spot, unsigned flag)
{
    const struct gpushim__site *site = gpushim__site_at(spot);
    return site && site->flags & flag;
}

#endif
