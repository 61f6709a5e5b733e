/* What gpushim-profile can make of a profile. All but the page goes to the standard output. */
#ifndef GPUSHIM_PROFILE_SHOW_H
#define GPUSHIM_PROFILE_SHOW_H

#include "waste.h"

#include <time.h>

/* report.c */
void print_report(const struct profile *profile, size_t most_lines);
void print_finding(const struct finding *finding);
void print_metrics(const struct profile *profile);

/* That the kernel was sampled or not counted, or NULL. */
const char *caveat_of(const struct kernel *kernel);

/* verdict.c. Each says whether the profile passes. A limit of 0 is none. */
bool keeps_limits(const struct profile *profile, const double limits[MEASURES]);
bool is_no_worse(const struct profile *profile, const struct profile *saved, double tolerance);

/* page.c */
struct page_options {
    const char *path, *title;
    const char *sources; /* a folder to look in first, or NULL */
    time_t profiled_at;
};

void write_page(const struct profile *profile, const struct page_options *options);

/* sources.c */
struct source {
    const char *trouble; /* why it is missing or may not be what was profiled, or NULL */
    const char **lines;  /* in UTF-8, without their ends */
    size_t line_count;
};

struct source read_source(const char *path, const struct page_options *options);

/* Text that is not UTF-8 is taken for Latin-1. */
const char *as_utf8(const char *text);

#endif
