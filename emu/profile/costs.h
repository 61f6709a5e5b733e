/* What one request costs on a GPU of compute capability 8.0, from its addresses alone.
 * docs/profiling.md gives the rules and their sources. */
#ifndef GPUSHIM_EMU_PROFILE_COSTS_H
#define GPUSHIM_EMU_PROFILE_COSTS_H

#include <gpushim/detail/observed.h>

enum { GPUSHIM__SECTOR_BYTES = 32, GPUSHIM__LINE_BYTES = 128 };

/* Moving all of the addresses by whole sectors changes none of these; nor, in shared memory, does
 * moving them by whole words. */
struct gpushim__cost {
    unsigned actual, ideal;          /* sectors or wavefronts */
    unsigned bytes;                  /* distinct ones, in global memory */
    unsigned contended, most_on_one; /* lanes, of an atomic */
    unsigned phase_lanes;            /* in shared memory */
};

/* `lanes` is not empty. Addresses are aligned to the site's width, as a GPU demands. */
struct gpushim__cost gpushim__cost_of(const struct gpushim__observed_site *site,
                                      enum gpushim__site_space space, uint32_t lanes,
                                      const uint64_t addresses[GPUSHIM__WARP_SIZE]);

/* The same for a request to global memory that has one lane, as in a critical section. */
static inline struct gpushim__cost
gpushim__cost_of_one_lane(const struct gpushim__observed_site *site)
{
    return (struct gpushim__cost){.actual = 1,
                                  .ideal = 1,
                                  .bytes = site->width,
                                  .most_on_one = site->kind == GPUSHIM__ATOMIC_SITE};
}

#endif
