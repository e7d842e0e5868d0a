// Mutexes and condition variables, on Windows. Each is one pointer, and needs no releasing.
#include "../lock.h"

#include "../clock.h"

#include <windows.h>

enum { NS_PER_MS = 1000000 };

_Static_assert(sizeof(wj_mutex) == sizeof(SRWLOCK) &&
                   sizeof(wj_condition) == sizeof(CONDITION_VARIABLE),
               "lock.h has room for the system's types");

void wj_mutex_init(wj_mutex *mutex) {
    InitializeSRWLock((SRWLOCK *)mutex);
}

void wj_mutex_destroy(wj_mutex *mutex) {
    (void)mutex;
}

void wj_lock(wj_mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void wj_unlock(wj_mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void wj_condition_init(wj_condition *condition) {
    InitializeConditionVariable((CONDITION_VARIABLE *)condition);
}

void wj_condition_destroy(wj_condition *condition) {
    (void)condition;
}

void wj_condition_signal(wj_condition *condition) {
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void wj_condition_wait(wj_condition *condition, wj_mutex *mutex) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

// The system counts whole milliseconds by a coarser clock, so its timeout may come early.
bool wj_condition_wait_until(wj_condition *condition, wj_mutex *mutex, uint64_t deadline_ns) {
    uint64_t now = wj_now_ns();
    if (now >= deadline_ns) return false;
    uint64_t ms = (deadline_ns - now - 1) / NS_PER_MS + 1;
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex,
                              ms < INFINITE ? (DWORD)ms : INFINITE - 1, 0);
    return wj_now_ns() < deadline_ns;
}
