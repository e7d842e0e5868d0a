// Threads, on Windows 10 version 1703 and later.
#include "../thread.h"

#include "../../fpenv.h"
#include "cpus.h"

#include <limits.h>
#include <process.h>
#include <windows.h>

// mingw-w64 10 has these in its libraries, but not in its headers.
WINBASEAPI HRESULT WINAPI SetThreadDescription(HANDLE thread, PCWSTR description);
#ifndef CREATE_WAITABLE_TIMER_HIGH_RESOLUTION
#define CREATE_WAITABLE_TIMER_HIGH_RESOLUTION 2
#endif

enum { NS_PER_TIMER_UNIT = 100, NS_PER_MS = 1000000 };

void wj_thread_settings_capture(wj_thread_settings *settings) {
    GROUP_AFFINITY affinity = {0};
    GetThreadGroupAffinity(GetCurrentThread(), &affinity);
    *settings = (wj_thread_settings){GetThreadPriority(GetCurrentThread()), affinity.Group};
}

// The thread still works if the system refuses any of these.
static void apply_settings(const wj_thread_desc *desc) {
    WCHAR name[sizeof desc->name];
    if (MultiByteToWideChar(CP_UTF8, 0, desc->name, -1, name, sizeof desc->name))
        SetThreadDescription(GetCurrentThread(), name);
    int priority = desc->settings->priority;
    if (desc->low_priority && priority > THREAD_PRIORITY_BELOW_NORMAL)
        priority = THREAD_PRIORITY_BELOW_NORMAL;
    SetThreadPriority(GetCurrentThread(), priority);
    wj_enter_group(desc->settings->group, desc->number);
}

static unsigned __stdcall thread_main(void *argument) {
    const wj_thread_desc *desc = argument;
    apply_settings(desc);
    // Windows starts a thread with less x87 precision, which each job would otherwise switch.
    (void)wj_fpenv_enter();
    desc->run(desc->user);
    return 0;
}

bool wj_thread_start(wj_thread *thread, const wj_thread_desc *desc) {
    size_t bytes = desc->stack_bytes; // The default is the size that the program was linked with.
    if (bytes && bytes < WJ_MIN_STACK_BYTES) bytes = WJ_MIN_STACK_BYTES;
    if (bytes > UINT_MAX) return false;
    thread->desc = *desc;
    thread->handle = _beginthreadex(NULL, (unsigned)bytes, thread_main, &thread->desc,
                                    STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return thread->handle != 0;
}

void wj_thread_join(wj_thread *thread) {
    WaitForSingleObject((HANDLE)thread->handle, INFINITE);
    CloseHandle((HANDLE)thread->handle);
}

void wj_thread_yield(void) {
    SwitchToThread();
}

// Sleep lasts until the next tick of the scheduler, which may be 16 ms away.
void wj_thread_sleep(uint64_t ns) {
    HANDLE timer =
        CreateWaitableTimerExW(NULL, NULL, CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    LARGE_INTEGER from_now = {.QuadPart = -(LONGLONG)(ns / NS_PER_TIMER_UNIT)};
    if (timer && SetWaitableTimer(timer, &from_now, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    else
        Sleep((DWORD)(ns / NS_PER_MS) + 1);
    if (timer) CloseHandle(timer);
}

wj_stack wj_thread_stack(void) {
    ULONG_PTR low, high;
    GetCurrentThreadStackLimits(&low, &high);
    return (wj_stack){low, high - low};
}

bool wj_key_create(wj_key *key) {
    key->handle = TlsAlloc();
    return key->handle != TLS_OUT_OF_INDEXES;
}

void wj_key_destroy(wj_key key) {
    TlsFree(key.handle);
}

bool wj_key_set(wj_key key, void *value) {
    return TlsSetValue(key.handle, value);
}

void *wj_key_get(wj_key key) {
    return TlsGetValue(key.handle);
}
