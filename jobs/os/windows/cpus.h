// Windows's processor groups. Each has up to 64 processors, and a thread runs in one group.
#ifndef WJ_OS_WINDOWS_CPUS_H
#define WJ_OS_WINDOWS_CPUS_H

#include <stdint.h>

/// Counts `number` processors on from the start of the group `first`, and moves the calling thread
/// to the group that this leads to. It stays if the process is tied to chosen processors.
void wj_enter_group(uint16_t first, uint32_t number);

#endif
