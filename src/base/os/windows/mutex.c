// The mutex, on Windows.
#include "base/os/mutex.h"

#include <windows.h>

_Static_assert(sizeof(wf_mutex) == sizeof(SRWLOCK), "mutex.h has room for the system's type");

void wf_mutex_init(wf_mutex *mutex) {
    InitializeSRWLock((SRWLOCK *)mutex);
}

void wf_mutex_destroy(wf_mutex *mutex) {
    (void)mutex;
}

void wf_mutex_lock(wf_mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void wf_mutex_unlock(wf_mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}
