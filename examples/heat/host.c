/* The emulator starts a worker for each CPU that it may use, so ranks that may use the same CPUs
 * must divide them first. mpirun leaves them so when it binds ranks to a socket, as it does for
 * more than two, or not at all, as it does for more ranks than cores. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_setaffinity */
#endif
#include "host.h"

#include <mpi.h>
#include <sched.h>
#include <stdlib.h>

static int nth_cpu(const cpu_set_t *cpus, int n)
{
    int cpu = 0;
    while (!CPU_ISSET((size_t)cpu, cpus) || n-- > 0)
        cpu++;
    return cpu;
}

/* A container's quota of CPU time is for all of the host's ranks. If it is less than the CPUs that
 * this one may use, it is what the emulator would take. */
static int most_for_a_rank(int cpu_count, int ranks)
{
    gpushim_device_info emulator;
    size_t count;
    if (getenv("GPUSHIM_THREADS") ||
        gpushim_list_devices("emu", &emulator, 1, &count) != GPUSHIM_OK ||
        (int)emulator.multiprocessors >= cpu_count)
        return cpu_count;
    return (int)emulator.multiprocessors / ranks;
}

/* Threads that this one starts from now on, the emulator's workers among them, keep to its share.
 */
static void take_share_of_cpus(MPI_Comm host)
{
    cpu_set_t allowed, share;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);

    /* mpirun's bindings are equal or apart, so a set's first CPU names it. */
    MPI_Comm rivals;
    int place, rival_count, host_ranks, cpu_count = CPU_COUNT(&allowed);
    MPI_Comm_split(host, nth_cpu(&allowed, 0), 0, &rivals);
    MPI_Comm_rank(rivals, &place);
    MPI_Comm_size(rivals, &rival_count);
    MPI_Comm_size(host, &host_ranks);
    MPI_Comm_free(&rivals);

    int first = place * cpu_count / rival_count, end = (place + 1) * cpu_count / rival_count;
    int most = most_for_a_rank(cpu_count, host_ranks);
    CPU_ZERO(&share);
    for (int n = first; n == first || (n < end && n - first < most); n++)
        CPU_SET((size_t)nth_cpu(&allowed, n), &share);
    if (sched_setaffinity(0, sizeof share, &share) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

gpushim_device *open_own_device(void)
{
    MPI_Comm host;
    int place;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &place);
    take_share_of_cpus(host);
    MPI_Comm_free(&host);

    size_t gpus;
    int index = gpushim_list_devices("cuda", NULL, 0, &gpus) == GPUSHIM_OK ? place % (int)gpus : 0;
    gpushim_device *device = gpushim_open(&(gpushim_options){.index = index});

    /* The settings may choose the emulator although there are GPUs, and it has only the index 0. */
    if (!device && index > 0 && gpushim_last_status() == GPUSHIM_ERR_UNAVAILABLE)
        device = gpushim_open(NULL);
    return device;
}
