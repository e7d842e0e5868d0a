// The CPU quota of Linux's control groups.
#ifndef WJ_OS_CGROUP_H
#define WJ_OS_CGROUP_H

#include <stdint.h>

/// The smaller of `cpus` and the tightest CPU quota, rounded up, on the process's cgroup and its
/// ancestors. `root` is put before every path: "" for the real ones.
uint32_t wj_limit_to_quota(uint32_t cpus, const char *root);

#endif
