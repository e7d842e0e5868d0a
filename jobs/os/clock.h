// The monotonic clock.
#ifndef WJ_OS_CLOCK_H
#define WJ_OS_CLOCK_H

#include <stdint.h>
#include <time.h>

#define WJ_NS_PER_SECOND 1000000000u

static inline uint64_t wj_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * WJ_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec wj_timespec(uint64_t ns) {
    return (struct timespec){(time_t)(ns / WJ_NS_PER_SECOND), (long)(ns % WJ_NS_PER_SECOND)};
}

#endif
