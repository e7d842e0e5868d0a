// The default thread count, from the CPU affinity and the cgroup quota.
#include "cgroup.h"

#include <weft/jobs.h>

#include <sched.h>
#include <unistd.h>

uint32_t weft_pool_default_threads(void) {
    long cpus = 0;
#ifdef __linux__
    cpu_set_t allowed[8]; // The kernel refuses a mask shorter than its own.
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
        cpus = CPU_COUNT_S(sizeof allowed, allowed);
#endif
    if (cpus < 1) cpus = sysconf(_SC_NPROCESSORS_ONLN);
    if (cpus < 1) cpus = 1;
    return wj_limit_to_quota(cpus < WEFT_MAX_THREADS ? (uint32_t)cpus : WEFT_MAX_THREADS, "");
}
