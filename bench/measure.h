/* Checking and timing peers, each in a runner process of its own. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "peer.h"

enum { MOST_ROUNDS = 1000 };

struct method {
    int rounds, repeats, shrink;
    int build_limit;            /* in seconds */
    const char *const *sources; /* to build in place of the usual ones, or NULL */
};

enum outcome {
    FAILED,
    WRONG,
    RIGHT,
    ABSENT /* the peer lacks the workload */,
    OVERDUE /* a build */,
    OUTCOMES
};

/* What one peer made of one workload. */
struct result {
    enum outcome outcome;
    double ms;                                   /* the median of the rounds' medians */
    double spread;                               /* the slowest round over the fastest */
    double peak_bytes, data_bytes, device_bytes; /* as runner.h has them */
    char engine[16];
    char note[LINE_BYTES];
};

/* How many results so far have had each outcome. */
extern size_t tally[OUTCOMES];

/* Gives a result for each of `count` peers, none of which is missing. */
void measure(const struct workload *workload, const struct method *method, const struct peer *peers,
             size_t count, struct result *results);

/* Times one process, from its start until it has checked each of `count` workloads at the smallest
 * size. */
struct result measure_start(const struct peer *peer, const struct workload *workloads,
                            size_t count);

/* Times any program from its start to its end. */
struct result measure_command(const char *const *argv);

/* The first result, with the median time of all and the most memory; or one that is not right. */
struct result median_result(const struct result *results, size_t count);

#endif
