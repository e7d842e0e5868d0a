// macOS, which has no affinity. A thread's quality of service sets its priority and its kind of
// core, and pthread_setschedparam would take it out of that scheme for good.
#include "system.h"

#include <pthread/qos.h>

uint32_t wj_system_cpus(uint32_t online) {
    return online;
}

void wj_system_capture(wj_thread_settings *settings) {
    settings->policy = (int)qos_class_self();
}

void wj_system_apply(const wj_thread_desc *desc) {
    pthread_setname_np(desc->name);
    qos_class_t usual = (qos_class_t)desc->settings->policy;
    pthread_set_qos_class_self_np(desc->low_priority ? QOS_CLASS_UTILITY : usual, 0);
}

wj_stack wj_system_stack(void) {
    size_t size = pthread_get_stacksize_np(pthread_self());
    return (wj_stack){(uintptr_t)pthread_get_stackaddr_np(pthread_self()) - size, size};
}
