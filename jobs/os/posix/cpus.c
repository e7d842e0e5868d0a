// The default thread count, on POSIX.
#include "system.h"

#include <weft/jobs.h>

#include <unistd.h>

uint32_t weft_pool_default_threads(void) {
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    uint32_t cpus = wj_system_cpus(online < 1 ? 1 : (uint32_t)online);
    return cpus < WEFT_MAX_THREADS ? cpus : WEFT_MAX_THREADS;
}
