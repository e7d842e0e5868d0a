// Memory straight from the operating system, and hints about memory from elsewhere.
#ifndef WF_BASE_OS_PAGES_H
#define WF_BASE_OS_PAGES_H

#include <stddef.h>

/// Zeroed pages that cost nothing until they are touched. NULL on failure.
void *wf_pages_map(size_t size);
/// `size` is the one that they were mapped with.
void wf_pages_unmap(void *pages, size_t size);

/// Asks for huge pages behind those that lie wholly in a block. The system may ignore it.
void wf_pages_prefer_huge(void *block, size_t size);

#endif
