// Threads, on POSIX.
#include "../clock.h"
#include "system.h"

enum {
    STACK_UNIT = 64 * 1024,        // A multiple of every page size.
    LEAST_DEFAULT_STACK = 2 << 20, // The defaults of musl, macOS and Emscripten are far smaller.
};

void wj_thread_settings_capture(wj_thread_settings *settings) {
    // Faults and profilers' samples must still reach their handlers on the thread concerned.
    const int own[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
    sigset_t callers;
    pthread_sigmask(SIG_BLOCK, NULL, &callers);
    sigfillset(&settings->blocked);
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        if (!sigismember(&callers, own[i])) sigdelset(&settings->blocked, own[i]);
    wj_system_capture(settings);
}

static void *thread_main(void *argument) {
    const wj_thread_desc *desc = argument;
    wj_system_apply(desc);
    desc->run(desc->user);
    return NULL;
}

static bool set_stack_size(pthread_attr_t *attributes, size_t bytes) {
    if (!bytes) {
        if (pthread_attr_getstacksize(attributes, &bytes) == 0 && bytes >= LEAST_DEFAULT_STACK)
            return true;
        bytes = LEAST_DEFAULT_STACK;
    }
    if (bytes < WJ_MIN_STACK_BYTES) bytes = WJ_MIN_STACK_BYTES;
    if (bytes > SIZE_MAX - STACK_UNIT) return false;
    bytes = (bytes + STACK_UNIT - 1) / STACK_UNIT * STACK_UNIT;
    return pthread_attr_setstacksize(attributes, bytes) == 0;
}

bool wj_thread_start(wj_thread *thread, const wj_thread_desc *desc) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return false;
    thread->desc = *desc;
    // The mask is inherited, so that no signal can arrive before the thread has set it.
    sigset_t before;
    pthread_sigmask(SIG_SETMASK, &desc->settings->blocked, &before);
    bool started = set_stack_size(&attributes, desc->stack_bytes) &&
                   pthread_create(&thread->handle, &attributes, thread_main, &thread->desc) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

void wj_thread_join(wj_thread *thread) {
    pthread_join(thread->handle, NULL);
}

void wj_thread_yield(void) {
    sched_yield();
}

void wj_thread_sleep(uint64_t ns) {
    struct timespec length = wj_timespec(ns);
    nanosleep(&length, NULL);
}

wj_stack wj_thread_stack(void) {
    static _Thread_local wj_stack stack;
    static _Thread_local bool asked;
    if (!asked) stack = wj_system_stack();
    asked = true;
    return stack;
}

bool wj_key_create(wj_key *key) {
    return pthread_key_create(&key->handle, NULL) == 0;
}

void wj_key_destroy(wj_key key) {
    pthread_key_delete(key.handle);
}

bool wj_key_set(wj_key key, void *value) {
    return pthread_setspecific(key.handle, value) == 0;
}
