// The checksums of saves and journals, and the copy that their columns are made with.
#include "state/file/format.h"

#include <xxhash.h>

_Static_assert(sizeof(wf_file_header) == 16 && sizeof(wf_block_header) == 24,
               "these structs are the bytes in the file");

uint32_t wf_file_link(const wf_file_header *header) {
    return (uint32_t)XXH3_64bits(header, offsetof(wf_file_header, link));
}

uint32_t wf_block_link(const wf_block_header *header, uint32_t previous) {
    wf_block_header chained = *header;
    chained.link = previous;
    return (uint32_t)XXH3_64bits(&chained, sizeof chained);
}

uint64_t wf_block_checksum(const void *payload, size_t size) {
    return XXH3_64bits(payload, size);
}

WF_INLINE void copy_sized(char *restrict to, size_t to_stride, const char *restrict from,
                          size_t from_stride, size_t size, size_t count) {
    for (size_t i = 0; i < count; i++) wf_copy(to + i * to_stride, from + i * from_stride, size);
}

void wf_copy_strided(char *to, size_t to_stride, const char *from, size_t from_stride, size_t size,
                     size_t count) {
    if (to_stride == size && from_stride == size)
        wf_copy(to, from, size * count);
    else if (size == 1)
        copy_sized(to, to_stride, from, from_stride, 1, count);
    else if (size == 2)
        copy_sized(to, to_stride, from, from_stride, 2, count);
    else if (size == 4)
        copy_sized(to, to_stride, from, from_stride, 4, count);
    else
        copy_sized(to, to_stride, from, from_stride, size, count);
}
