// Allocation through the user's hook, and growing arrays.
#include "base/memory.h"

void *wf_alloc_aligned(const weft_allocator *allocator, uint64_t size, size_t align) {
    assert((align & (align - 1)) == 0);
    if (size > WF_LARGEST_BLOCK) return NULL;
    return allocator->allocate((size_t)WF_MAX(size, 1), WF_MAX(align, WF_PLAIN_ALIGN),
                               allocator->user);
}

void wf_free_aligned(const weft_allocator *allocator, void *block, uint64_t size, size_t align) {
    if (block)
        allocator->release(block, (size_t)WF_MAX(size, 1), WF_MAX(align, WF_PLAIN_ALIGN),
                           allocator->user);
}

void *wf_alloc(const weft_allocator *allocator, uint64_t size) {
    void *block = wf_alloc_aligned(allocator, size, WF_PLAIN_ALIGN);
    return block ? memset(block, 0, (size_t)size) : NULL;
}

void wf_free(const weft_allocator *allocator, void *block, uint64_t size) {
    wf_free_aligned(allocator, block, size, WF_PLAIN_ALIGN);
}

char *wf_text_copy(const weft_allocator *allocator, const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = wf_alloc(allocator, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void wf_text_free(const weft_allocator *allocator, const char *text) {
    if (text) wf_free(allocator, (char *)text, strlen(text) + 1);
}

bool wf_vec_grow(const weft_allocator *allocator, void *items, uint32_t *capacity, uint64_t total,
                 size_t item_size) {
    assert(total > *capacity);
    if (total > UINT32_MAX) return false;
    uint64_t grown = WF_MIN(WF_MAX(total, (uint64_t)*capacity * 2), UINT32_MAX);
    char *fresh = wf_alloc(allocator, grown * item_size);
    if (!fresh) return false;
    char *old;
    memcpy(&old, items, sizeof old);
    if (old) memcpy(fresh, old, *capacity * item_size);
    wf_free(allocator, old, *capacity * item_size);
    memcpy(items, &fresh, sizeof fresh);
    *capacity = (uint32_t)grown;
    return true;
}

void wf_vec_shrink(const weft_allocator *allocator, void *items, uint32_t *capacity, uint32_t count,
                   size_t item_size) {
    if (count >= *capacity - count) return;
    char *old, *fresh = count > 0 ? wf_alloc(allocator, count * item_size) : NULL;
    if (count > 0 && !fresh) return;
    memcpy(&old, items, sizeof old);
    if (fresh) memcpy(fresh, old, count * item_size);
    wf_free(allocator, old, *capacity * item_size);
    memcpy(items, &fresh, sizeof fresh);
    *capacity = count;
}

bool wf_bytes_grow(const weft_allocator *allocator, wf_bytes *bytes, uint64_t size, size_t align,
                   size_t keep) {
    assert(keep <= bytes->capacity);
    if (size > WF_LARGEST_BLOCK) return false;
    wf_bytes grown = {.capacity = bytes->capacity, .align = WF_MAX(bytes->align, WF_LINE)};
    if (size > grown.capacity)
        grown.capacity = WF_MAX((size_t)size, WF_MAX(2 * grown.capacity, 256));
    grown.align = WF_MAX(grown.align, align);
    grown.data = wf_alloc_aligned(allocator, grown.capacity, grown.align);
    if (!grown.data) return false;
    if (keep) memcpy(grown.data, bytes->data, keep);
    wf_bytes_free(allocator, bytes);
    *bytes = grown;
    return true;
}

void wf_bytes_free(const weft_allocator *allocator, wf_bytes *bytes) {
    wf_free_aligned(allocator, bytes->data, bytes->capacity, bytes->align);
    *bytes = (wf_bytes){0};
}
