#ifndef GPUSHIM_EMU_CPUS_H
#define GPUSHIM_EMU_CPUS_H

/* How many CPUs this process can keep busy, by its affinity and its cgroups' quotas. At least 1. */
unsigned gpushim__usable_cpus(void);

/* The part of that which comes from quotas, or UINT_MAX. `membership` is a file like
 * /proc/self/cgroup, and `root` is where the hierarchies are mounted. */
unsigned gpushim__cgroup_cpus(const char *membership, const char *root);

#endif
