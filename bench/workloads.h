/* The workloads: what each one computes, on what, and what it must give. */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include <stdbool.h>
#include <stddef.h>

enum { MOST_BUFFERS = 5, MOST_SHRINK = 4 };

enum value_type { U32, F32, F64 };

/* A workload at one size, with its data. */
struct job {
    const char *name;
    int n;                    /* the kernel's last argument */
    size_t grid[2], block[2]; /* blocks per grid, threads per block */
    int buffers;              /* the inputs, then the one output */
    void *data[MOST_BUFFERS];
    size_t bytes[MOST_BUFFERS];

    enum value_type type; /* of the output */
    size_t count;         /* output values */
    double *want;         /* their reference values */
    double tolerance;     /* |got - want| <= tolerance * (1 + |want|) */
    size_t may_differ;    /* values allowed outside the tolerance */
};

struct workload {
    const char *name;
    void (*make)(struct job *job, int shrink); /* each step of `shrink` quarters the work */
    bool latency; /* times the launch itself: run more often, shown in microseconds, in no mean */
};

extern const struct workload workloads[];
extern const size_t workload_count;

/* Exits with the list of names if there is no such workload. */
const struct workload *find_workload(const char *name);

#endif
