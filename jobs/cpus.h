// How many CPUs this process may really use.
#ifndef WJ_CPUS_H
#define WJ_CPUS_H

#include <stdint.h>

/// The smaller of `cpus` and the tightest CPU quota, rounded up, on the process's cgroup and its
/// ancestors. `root` is put before /proc and /sys: "" for the real ones.
uint32_t wj_limit_to_quota(uint32_t cpus, const char *root);

#endif
