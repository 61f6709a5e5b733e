/* How a GPU thread tells the library why it traps. Not part of the API, but part of the ABI: a
 * change of layout needs a new name for the variable. */
#ifndef GPUSHIM_DETAIL_CUDA_REPORT_H
#define GPUSHIM_DETAIL_CUDA_REPORT_H

#include "types.h"

enum { GPUSHIM__REPORT_EMPTY, GPUSHIM__REPORT_CLAIMED, GPUSHIM__REPORT_WRITTEN };
enum { GPUSHIM__TRAPPED, GPUSHIM__ASSERTED, GPUSHIM__NOT_COOPERATIVE };
enum { GPUSHIM__REPORT_TEXT = 256 };

/* One per device, in pinned host memory, which outlives the fault. It starts as zeros. */
struct gpushim__report {
    unsigned state, cause, line;
    gpushim_dim3 block, thread;
    char function[GPUSHIM__REPORT_TEXT], file[GPUSHIM__REPORT_TEXT],
        assertion[GPUSHIM__REPORT_TEXT];
};

/* Each module has a variable of this type and name, which the library fills on loading it. */
#define GPUSHIM__REPORTER "gpushim__module_reporter"

struct gpushim__reporter {
    struct gpushim__report *report;
    unsigned claimed;
};

#endif
