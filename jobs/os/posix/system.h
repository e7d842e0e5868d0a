// What POSIX leaves to each system. linux.c, macos.c and other.c each define all of it.
#ifndef WJ_OS_POSIX_SYSTEM_H
#define WJ_OS_POSIX_SYSTEM_H

#include "../thread.h"

/// How many of the processors that are online the process can keep busy.
uint32_t wj_system_cpus(uint32_t online);

/// Copies what a thread would inherit from the calling one, other than its signal mask.
void wj_system_capture(wj_thread_settings *settings);
/// Gives the calling thread its name and settings. It still works if the system refuses any.
void wj_system_apply(const wj_thread_desc *desc);

wj_stack wj_system_stack(void);

#endif
