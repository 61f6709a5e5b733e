/* Finding the peers, and measuring them, each in a runner process of its own. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include "workloads.h"

enum { MOST_PEERS = 24, MOST_ROUNDS = 1000, LINE_BYTES = 1024 };

struct peer {
    const char *runner; /* the program that runs it, beside this one */
    char label[32];
    char description[LINE_BYTES]; /* or why it is missing */
    bool missing;
};

struct method {
    int rounds, repeats, shrink;
};

/* What one peer made of one workload. */
struct result {
    enum { FAILED, WRONG, RIGHT } outcome;
    double ms;     /* the median of the rounds' medians */
    double spread; /* the slowest round over the fastest */
    char engine[16];
    char note[LINE_BYTES];
};

/* Fills in up to MOST_PEERS peers, missing ones included and ours first. Returns how many. */
size_t find_peers(struct peer *peers);

/* Gives a result for each of `count` peers, none of which is missing. */
void measure(const struct workload *workload, const struct method *method, const struct peer *peers,
             size_t count, struct result *results);

#endif
