// Mutexes and condition variables.
#ifndef WJ_OS_LOCK_H
#define WJ_OS_LOCK_H

#include <stdbool.h>
#include <stdint.h>

#ifdef _WIN32
typedef void *wj_native_mutex, *wj_native_condition; // An SRWLOCK and a CONDITION_VARIABLE.
#else
#include <pthread.h>
typedef pthread_mutex_t wj_native_mutex;
typedef pthread_cond_t wj_native_condition;
#endif

typedef struct wj_mutex {
    wj_native_mutex handle;
} wj_mutex;

typedef struct wj_condition {
    wj_native_condition handle;
} wj_condition;

void wj_mutex_init(wj_mutex *mutex);
void wj_mutex_destroy(wj_mutex *mutex);
void wj_lock(wj_mutex *mutex);
void wj_unlock(wj_mutex *mutex);

void wj_condition_init(wj_condition *condition);
void wj_condition_destroy(wj_condition *condition);
void wj_condition_signal(wj_condition *condition);
/// Both waits may return for no reason.
void wj_condition_wait(wj_condition *condition, wj_mutex *mutex);
/// False once wj_now_ns has reached the deadline.
bool wj_condition_wait_until(wj_condition *condition, wj_mutex *mutex, uint64_t deadline_ns);

#endif
