// WebAssembly, where threads have no settings, and any POSIX system without a file of its own.
#include "system.h"

#ifdef __EMSCRIPTEN__
#include <emscripten/stack.h>
#endif

uint32_t wj_system_cpus(uint32_t online) {
    return online;
}

void wj_system_capture(wj_thread_settings *settings) {
    (void)settings;
}

void wj_system_apply(const wj_thread_desc *desc) {
    (void)desc;
}

wj_stack wj_system_stack(void) {
#ifdef __EMSCRIPTEN__
    uintptr_t low = emscripten_stack_get_end();
    return (wj_stack){low, emscripten_stack_get_base() - low};
#else
    return (wj_stack){0};
#endif
}
