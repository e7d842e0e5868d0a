// Growing a run of bytes, and reading one that may be cut short. Items start at multiples of 8.
#ifndef WEFT_MPI_BYTES_H
#define WEFT_MPI_BYTES_H

#include <string.h>
#include <weft/base.h>

enum { WC_ALIGN = 16 };

/// Zeroed is empty.
typedef struct wc_bytes {
    char *data;
    size_t size, capacity;
} wc_bytes;

/// The bytes as an array of a type, and how many of those they hold.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `type` is a type
#define WC_ITEMS(type, bytes) ((type *)(void *)(bytes).data)
#define WC_COUNT(type, bytes) ((bytes).size / sizeof(type))

static inline size_t wc_padded(size_t size) {
    return (size + 7) & ~(size_t)7;
}

static inline void wc_bytes_free(const weft_allocator *allocator, wc_bytes *bytes) {
    if (bytes->data) allocator->release(bytes->data, bytes->capacity, WC_ALIGN, allocator->user);
    *bytes = (wc_bytes){0};
}

/// Adds `size` uninitialised bytes, and no padding. NULL if memory ran out.
static inline void *wc_bytes_extend(const weft_allocator *allocator, wc_bytes *bytes, size_t size) {
    size_t used = bytes->size;
    if (!bytes->data || size > bytes->capacity - used) {
        if (size > SIZE_MAX / 4) return NULL;
        size_t capacity = used + (size > used ? size : used) + 256;
        char *data = allocator->allocate(capacity, WC_ALIGN, allocator->user);
        if (!data) return NULL;
        if (bytes->data) memcpy(data, bytes->data, used);
        wc_bytes_free(allocator, bytes);
        *bytes = (wc_bytes){data, used, capacity};
    }
    bytes->size += size;
    return bytes->data + used;
}

typedef struct wc_reader {
    char *at;
    size_t left;
} wc_reader;

static inline wc_reader wc_read(wc_bytes bytes) {
    return (wc_reader){bytes.data, bytes.size};
}

/// The next `count` items, or NULL if there are not so many.
static inline void *wc_take(wc_reader *reader, uint64_t count, size_t size) {
    if (size > 0 && count > reader->left / size) return NULL;
    size_t taken = wc_padded(count * size);
    if (!reader->at || taken > reader->left) return NULL;
    reader->at += taken;
    reader->left -= taken;
    return reader->at - taken;
}

#endif
