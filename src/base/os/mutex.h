// A mutex for short, rare sections.
#ifndef WF_BASE_OS_MUTEX_H
#define WF_BASE_OS_MUTEX_H

#ifdef _WIN32

typedef struct wf_mutex {
    void *native; // an SRWLOCK
} wf_mutex;

void wf_mutex_init(wf_mutex *mutex);
void wf_mutex_destroy(wf_mutex *mutex);
void wf_mutex_lock(wf_mutex *mutex);
void wf_mutex_unlock(wf_mutex *mutex);

#else

#include <pthread.h>

typedef struct wf_mutex {
    pthread_mutex_t native;
} wf_mutex;

static inline void wf_mutex_init(wf_mutex *mutex) {
    pthread_mutex_init(&mutex->native, NULL);
}

static inline void wf_mutex_destroy(wf_mutex *mutex) {
    pthread_mutex_destroy(&mutex->native);
}

static inline void wf_mutex_lock(wf_mutex *mutex) {
    pthread_mutex_lock(&mutex->native);
}

static inline void wf_mutex_unlock(wf_mutex *mutex) {
    pthread_mutex_unlock(&mutex->native);
}

#endif
#endif
