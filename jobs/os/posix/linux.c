// Linux, with glibc or musl: affinity, control groups, niceness, names and stack bounds.
#include "../cgroup.h"
#include "system.h"

#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LOW_PRIORITY_NICENESS = 10 }; // About a tenth of a normal thread's share of a busy core.

uint32_t wj_system_cpus(uint32_t online) {
    cpu_set_t allowed[8]; // The kernel refuses a mask shorter than its own.
    int count = 0;
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
        count = CPU_COUNT_S(sizeof allowed, allowed);
    return wj_limit_to_quota(count < 1 ? online : (uint32_t)count, "");
}

void wj_system_capture(wj_thread_settings *settings) {
    settings->niceness = getpriority(PRIO_PROCESS, 0);
    settings->has_policy =
        pthread_getschedparam(pthread_self(), &settings->policy, &settings->priority) == 0;
    settings->has_affinity =
        sched_getaffinity(0, sizeof settings->affinity, settings->affinity) == 0;
}

void wj_system_apply(const wj_thread_desc *desc) {
    const wj_thread_settings *settings = desc->settings;
    if (settings->has_affinity) sched_setaffinity(0, sizeof settings->affinity, settings->affinity);
    pthread_setname_np(pthread_self(), desc->name);
    // On Linux this changes the calling thread alone.
    if (desc->low_priority)
        setpriority(PRIO_PROCESS, 0, settings->niceness + LOW_PRIORITY_NICENESS);
    if (settings->has_policy)
        pthread_setschedparam(pthread_self(), settings->policy, &settings->priority);
}

#ifndef __GLIBC__
// musl tells how far the first thread's stack has grown, and not how far it may. The kernel counts
// the limit from the top of the stack, where it has put the program's path.
static wj_stack first_threads_stack(void) {
    struct rlimit limit;
    uintptr_t top = getauxval(AT_EXECFN);
    if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= top) return (wj_stack){0};
    return (wj_stack){top - (size_t)limit.rlim_cur, (size_t)limit.rlim_cur};
}
#endif

wj_stack wj_system_stack(void) {
#ifndef __GLIBC__
    if (syscall(SYS_gettid) == getpid()) return first_threads_stack();
#endif
    wj_stack stack = {0};
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return stack;
    void *low = NULL;
    size_t size = 0;
    if (pthread_attr_getstack(&attributes, &low, &size) == 0)
        stack = (wj_stack){(uintptr_t)low, size};
    pthread_attr_destroy(&attributes);
    return stack;
}
