// The monotonic clock.
#ifndef WJ_OS_CLOCK_H
#define WJ_OS_CLOCK_H

#include <stdint.h>
#include <time.h>

#define WJ_NS_PER_SECOND 1000000000u

#if defined(_WIN32)

// As <windows.h> declares them. Its macros, such as `near` and `min`, would reach every file.
union _LARGE_INTEGER;
__declspec(dllimport) int __stdcall QueryPerformanceCounter(union _LARGE_INTEGER *ticks);
__declspec(dllimport) int __stdcall QueryPerformanceFrequency(union _LARGE_INTEGER *rate);

static inline uint64_t wj_now_ns(void) {
    uint64_t ticks, rate;
    QueryPerformanceCounter((union _LARGE_INTEGER *)&ticks);
    QueryPerformanceFrequency((union _LARGE_INTEGER *)&rate);
    return ticks / rate * WJ_NS_PER_SECOND + ticks % rate * WJ_NS_PER_SECOND / rate;
}

#elif defined(__APPLE__)

// Its CLOCK_MONOTONIC counts whole microseconds, which is too coarse to time a batch.
static inline uint64_t wj_now_ns(void) {
    return clock_gettime_nsec_np(CLOCK_UPTIME_RAW);
}

#else

static inline uint64_t wj_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * WJ_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

#endif

static inline struct timespec wj_timespec(uint64_t ns) {
    return (struct timespec){(time_t)(ns / WJ_NS_PER_SECOND), (long)(ns % WJ_NS_PER_SECOND)};
}

#endif
