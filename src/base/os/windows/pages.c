// Pages, on Windows.
#include "base/os/pages.h"

#include <windows.h>

void *wf_pages_map(size_t size) {
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void wf_pages_unmap(void *pages, size_t size) {
    (void)size;
    VirtualFree(pages, 0, MEM_RELEASE);
}

// Large pages need a privilege, and must be asked for when the memory is allocated.
void wf_pages_prefer_huge(void *block, size_t size) {
    (void)block, (void)size;
}
