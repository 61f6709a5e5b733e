/* Finding the peers: what there is on this machine to run the workloads on. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include "process.h"
#include "workloads.h"

enum { MOST_PEERS = 24 };

struct peer {
    char label[48];               /* what users call it */
    char description[LINE_BYTES]; /* or why it is missing */
    bool missing;
    bool on_request; /* too slow to be run unasked */
    unsigned groups; /* a bit for each group of workloads that it has */

    const char *runner; /* the program that runs it */
    char name[32];      /* what that program calls it */
    struct settings settings;
    int scale; /* of its jobs */
};

struct peers {
    struct peer at[MOST_PEERS];
    size_t count;
};

/* All of them, missing ones included and ours first. */
void find_peers(struct peers *all);

/* Whether `name` is the peer's label, or the part of it before a hyphen. */
bool is_named(const struct peer *peer, const char *name);

static inline bool has_group(const struct peer *peer, enum group group)
{
    return peer->groups & 1u << group;
}

/* The first of the peers that add_named_peers would add, or NULL. */
const struct peer *peer_named(const struct peers *all, const char *name);

/* Adds it unless it is there already. */
void add_peer(struct peers *peers, const struct peer *peer);

/* Adds the peer that has this label, or else all that have this name. Exits if none is here. */
void add_named_peers(struct peers *peers, const struct peers *all, const char *name);

#endif
