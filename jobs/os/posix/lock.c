// Mutexes and condition variables, on POSIX threads.
#include "../lock.h"

#include "../clock.h"

#include <errno.h>

void wj_mutex_init(wj_mutex *mutex) {
    pthread_mutex_init(&mutex->handle, NULL);
}

void wj_mutex_destroy(wj_mutex *mutex) {
    pthread_mutex_destroy(&mutex->handle);
}

void wj_lock(wj_mutex *mutex) {
    pthread_mutex_lock(&mutex->handle);
}

void wj_unlock(wj_mutex *mutex) {
    pthread_mutex_unlock(&mutex->handle);
}

void wj_condition_destroy(wj_condition *condition) {
    pthread_cond_destroy(&condition->handle);
}

void wj_condition_signal(wj_condition *condition) {
    pthread_cond_signal(&condition->handle);
}

void wj_condition_wait(wj_condition *condition, wj_mutex *mutex) {
    pthread_cond_wait(&condition->handle, &mutex->handle);
}

#ifdef __APPLE__

// A condition cannot be given the monotonic clock here, but a wait can be given a length.
void wj_condition_init(wj_condition *condition) {
    pthread_cond_init(&condition->handle, NULL);
}

bool wj_condition_wait_until(wj_condition *condition, wj_mutex *mutex, uint64_t deadline_ns) {
    uint64_t now = wj_now_ns();
    if (now >= deadline_ns) return false;
    struct timespec rest = wj_timespec(deadline_ns - now);
    return pthread_cond_timedwait_relative_np(&condition->handle, &mutex->handle, &rest) !=
           ETIMEDOUT;
}

#else

void wj_condition_init(wj_condition *condition) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&condition->handle, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

bool wj_condition_wait_until(wj_condition *condition, wj_mutex *mutex, uint64_t deadline_ns) {
    struct timespec deadline = wj_timespec(deadline_ns);
    return pthread_cond_timedwait(&condition->handle, &mutex->handle, &deadline) != ETIMEDOUT;
}

#endif
