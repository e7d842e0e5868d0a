// The default thread count on Windows, from the process's affinity and its job object's quota.
#include "cpus.h"

#include <weft/jobs.h>

#include <windows.h>

enum { WHOLE_MACHINE = 10000 }; // A job object's quota is in hundredths of a percent.

// Zero unless the process is tied to some processors of one group.
static uint32_t chosen_cpus(void) {
    DWORD_PTR own, all;
    bool tied = GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own != all;
    return tied ? (uint32_t)__builtin_popcountll(own) : 0;
}

// This is how a container is given fewer processors.
static uint32_t quota_of(uint32_t machine) {
    const DWORD capped = JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP;
    JOBOBJECT_CPU_RATE_CONTROL_INFORMATION rate = {0};
    if (!QueryInformationJobObject(NULL, JobObjectCpuRateControlInformation, &rate, sizeof rate,
                                   NULL) ||
        (rate.ControlFlags & capped) != capped)
        return machine;
    return (machine * rate.CpuRate + WHOLE_MACHINE - 1) / WHOLE_MACHINE;
}

uint32_t weft_pool_default_threads(void) {
    uint32_t machine = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    uint32_t cpus = quota_of(machine), chosen = chosen_cpus();
    if (chosen && chosen < cpus) cpus = chosen;
    return cpus < 1 ? 1 : cpus < WEFT_MAX_THREADS ? cpus : WEFT_MAX_THREADS;
}

// Before Windows 11, all of a process's threads share one group unless they are moved.
void wj_enter_group(uint16_t first, uint32_t number) {
    WORD groups = GetActiveProcessorGroupCount(), group = first;
    DWORD machine = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), size;
    if (groups < 2 || !machine || chosen_cpus()) return;
    for (number %= machine; number >= (size = GetActiveProcessorCount(group)); number -= size)
        group = (WORD)((group + 1) % groups);
    GROUP_AFFINITY whole = {.Mask = ~(KAFFINITY)0 >> (8 * sizeof(KAFFINITY) - size),
                            .Group = group};
    SetThreadGroupAffinity(GetCurrentThread(), &whole, NULL);
}
