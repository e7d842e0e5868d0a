// Pages, on POSIX.
#include "base/os/pages.h"

#include <stdint.h>
#include <sys/mman.h>

void *wf_pages_map(size_t size) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void wf_pages_unmap(void *pages, size_t size) {
    (void)munmap(pages, size);
}

void wf_pages_prefer_huge(void *block, size_t size) {
#ifdef MADV_HUGEPAGE
    const size_t huge = 2 << 20, before = -(uintptr_t)block % huge;
    if (size >= before + huge)
        (void)madvise((char *)block + before, (size - before) / huge * huge, MADV_HUGEPAGE);
#else
    (void)block, (void)size;
#endif
}
