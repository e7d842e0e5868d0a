// Threads: starting them, their own variables, their stacks, and giving up the processor.
//
// This folder holds every call that the job system makes to the operating system, and the rest of
// it names no type of the system's. A port changes this folder alone.
#ifndef WJ_OS_THREAD_H
#define WJ_OS_THREAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32

typedef uintptr_t wj_native_thread;
typedef unsigned long wj_native_key;

typedef struct wj_thread_settings {
    int priority;
    uint16_t group;
} wj_thread_settings;

#else

#include <pthread.h>
#include <sched.h>
#include <signal.h>

typedef pthread_t wj_native_thread;
typedef pthread_key_t wj_native_key;

typedef struct wj_thread_settings {
    sigset_t blocked;
    int niceness, policy;
    struct sched_param priority;
    bool has_policy, has_affinity;
#ifdef __linux__
    cpu_set_t affinity[8]; // The kernel refuses a mask shorter than its own.
#endif
} wj_thread_settings;

#endif

/// Copies what a new thread would otherwise inherit from whichever thread happens to start it, and
/// blocks the signals that are meant for the host's threads.
void wj_thread_settings_capture(wj_thread_settings *settings);

/// The smallest stack that a started thread gets.
enum { WJ_MIN_STACK_BYTES = 256 * 1024 };

/// Whether this many jobs inside one another may be too many, whatever wj_thread_stack says.
/// WebAssembly keeps its calls on a second stack, which a program cannot measure.
static inline bool wj_nests_too_deeply(uint32_t depth) {
#ifdef __wasm__
    return depth > 1024;
#else
    return (void)depth, false;
#endif
}

typedef struct wj_thread_desc {
    void (*run)(void *user);
    void *user;
    const wj_thread_settings *settings; ///< Must outlive the thread.
    size_t stack_bytes;                 ///< 0 for the system's default.
    bool low_priority;
    uint32_t number; ///< Among the pool's threads.
    char name[16];
} wj_thread_desc;

typedef struct wj_thread {
    wj_native_thread handle;
    wj_thread_desc desc;
} wj_thread;

/// False if the system refuses. `thread` must stay where it is until it has been joined.
bool wj_thread_start(wj_thread *thread, const wj_thread_desc *desc);
void wj_thread_join(wj_thread *thread);

void wj_thread_yield(void);
void wj_thread_sleep(uint64_t ns);

/// The addresses of a thread's stack, which grows down to `low`. Zeros if they are not known.
typedef struct wj_stack {
    uintptr_t low;
    size_t size;
} wj_stack;

/// The calling thread's. Only its first call is slow.
wj_stack wj_thread_stack(void);

/// Tells the processor that the caller is polling.
static inline void wj_cpu_pause(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/// A pointer of which each thread has its own, NULL at first.
typedef struct wj_key {
    wj_native_key handle;
} wj_key;

/// False if the process has no key left.
bool wj_key_create(wj_key *key);
void wj_key_destroy(wj_key key);
/// False if the C library has no memory for it.
bool wj_key_set(wj_key key, void *value);

#ifdef _WIN32
void *wj_key_get(wj_key key);
#else
static inline void *wj_key_get(wj_key key) {
    return pthread_getspecific(key.handle);
}
#endif

#endif
