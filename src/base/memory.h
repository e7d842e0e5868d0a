// Allocation through the user's hook, and the growable array built on it.
#ifndef WF_BASE_MEMORY_H
#define WF_BASE_MEMORY_H

#include <assert.h>
#include <string.h>
#include <weft/base.h>

#define WF_LIKELY(x) __builtin_expect(!!(x), 1)
#define WF_UNLIKELY(x) __builtin_expect(!!(x), 0)
#define WF_INLINE static inline __attribute__((always_inline))
#define WF_NOINLINE __attribute__((noinline))
#define WF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WF_MAX(a, b) ((a) > (b) ? (a) : (b))
#define WF_COUNT(array) ((uint32_t)(sizeof(array) / sizeof((array)[0])))

// Cached blocks are poisoned, so that AddressSanitizer sees a use after their release.
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define WF_ASAN 1
#endif
#endif
#if defined(WF_ASAN) || defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#define WF_POISON(block, size) ASAN_POISON_MEMORY_REGION(block, size)
#define WF_UNPOISON(block, size) ASAN_UNPOISON_MEMORY_REGION(block, size)
#else
#define WF_POISON(block, size) ((void)(block), (void)(size))
#define WF_UNPOISON(block, size) ((void)(block), (void)(size))
#endif

enum {
    WF_LINE = 64,        // bytes in a cache line
    WF_PLAIN_ALIGN = 16, // enough for any ordinary type
};

/// No block is larger, so two blocks' sizes add up without wrapping. A size that is computed from a
/// count is a uint64_t until it has been allocated, since size_t may have 32 bits.
#define WF_LARGEST_BLOCK ((uint64_t)PTRDIFF_MAX)

WF_INLINE uint64_t wf_round_up_64(uint64_t value, uint64_t power_of_two) {
    assert(power_of_two > 0 && (power_of_two & (power_of_two - 1)) == 0);
    return (value + power_of_two - 1) & ~(power_of_two - 1);
}

WF_INLINE size_t wf_round_up(size_t value, size_t power_of_two) {
    return (size_t)wf_round_up_64(value, power_of_two);
}

/// memcpy for sizes known only at run time, without the call for the usual small ones. The two
/// ranges may be the same.
WF_INLINE void wf_copy(void *to, const void *from, size_t size) {
    char *out = to;
    const char *in = from;
    if (size - 8 <= 8) {
        uint64_t head, tail;
        assert(to && from);
        memcpy(&head, in, 8);
        memcpy(&tail, in + size - 8, 8);
        memcpy(out, &head, 8);
        memcpy(out + size - 8, &tail, 8);
    } else if (size == 4) {
        assert(to && from);
        memmove(out, in, 4);
    } else if (size != 0) {
        assert(to && from);
        memmove(out, in, size);
    }
}

/// The same for a value that the caller has probably just written, member by member. A load that
/// spans two recent stores must wait for both to reach the cache, so this loads words.
WF_INLINE void wf_copy_fresh(void *to, const void *from, size_t size) {
    char *out = to;
    const char *in = from;
    if (size == 4) {
        memmove(out, in, 4);
    } else if (WF_LIKELY(size - 4 <= 12)) {
        size_t second = size / 8 * 4, fourth = size - 4, third = fourth - second;
        uint32_t a, b, c, d;
        memcpy(&a, in, 4);
        memcpy(&b, in + second, 4);
        memcpy(&c, in + third, 4);
        memcpy(&d, in + fourth, 4);
        memcpy(out, &a, 4);
        memcpy(out + second, &b, 4);
        memcpy(out + third, &c, 4);
        memcpy(out + fourth, &d, 4);
    } else if (size != 0) {
        memmove(out, in, size);
    }
}

/// A size of zero is allowed. NULL only on failure.
void *wf_alloc_aligned(const weft_allocator *allocator, uint64_t size, size_t align);
/// NULL is ignored.
void wf_free_aligned(const weft_allocator *allocator, void *block, uint64_t size, size_t align);

/// Zeroed, and aligned for any ordinary type.
void *wf_alloc(const weft_allocator *allocator, uint64_t size);
void wf_free(const weft_allocator *allocator, void *block, uint64_t size);

char *wf_text_copy(const weft_allocator *allocator, const char *text);
void wf_text_free(const weft_allocator *allocator, const char *text);

/// A growable array; zeroed is empty. Reserving can fail, and pushing into reserved room cannot.
#define WF_VEC(type)                                                                               \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        uint32_t count, capacity;                                                                  \
    }

// NOLINTBEGIN(bugprone-sizeof-expression): items are often pointers
#define WF_VEC_RESERVE(allocator, vec, total)                                                      \
    ((uint64_t)(total) <= (vec)->capacity ||                                                       \
     wf_vec_grow(allocator, &(vec)->items, &(vec)->capacity, total, sizeof *(vec)->items))
#define WF_VEC_FREE(allocator, vec)                                                                \
    (wf_free(allocator, (void *)(vec)->items, (vec)->capacity * sizeof *(vec)->items),             \
     (void)memset(vec, 0, sizeof *(vec)))
/// Gives up the room past the count if that is most of it, and if memory allows.
#define WF_VEC_SHRINK(allocator, vec)                                                              \
    wf_vec_shrink(allocator, &(vec)->items, &(vec)->capacity, (vec)->count, sizeof *(vec)->items)
#define WF_VEC_ERASE(vec, index)                                                                   \
    (assert((index) < (vec)->count),                                                               \
     (void)memmove((void *)((vec)->items + (index)), (void *)((vec)->items + (index) + 1),         \
                   ((vec)->count - (index)-1) * sizeof *(vec)->items),                             \
     (void)(vec)->count--)
#define WF_VEC_INSERT(vec, index, item)                                                            \
    ((void)memmove((void *)((vec)->items + (index) + 1), (void *)((vec)->items + (index)),         \
                   ((vec)->count - (index)) * sizeof *(vec)->items),                               \
     (vec)->items[index] = (item), (void)(vec)->count++)
// NOLINTEND(bugprone-sizeof-expression)
#define WF_VEC_ROOM(allocator, vec) WF_VEC_RESERVE(allocator, vec, (uint64_t)(vec)->count + 1)
#define WF_VEC_PUSH(vec, ...)                                                                      \
    (assert((vec)->items && (vec)->count < (vec)->capacity),                                       \
     (void)((vec)->items[(vec)->count++] = (__VA_ARGS__)))
/// Reserves and pushes. False on failure.
#define WF_VEC_ADD(allocator, vec, ...)                                                            \
    (WF_VEC_ROOM(allocator, vec) && (WF_VEC_PUSH(vec, __VA_ARGS__), true))

/// `items` is the address of the array's pointer. The whole old capacity is kept, and the new part
/// is zeroed.
bool wf_vec_grow(const weft_allocator *allocator, void *items, uint32_t *capacity, uint64_t total,
                 size_t item_size);

void wf_vec_shrink(const weft_allocator *allocator, void *items, uint32_t *capacity, uint32_t count,
                   size_t item_size);

/// A growable block of bytes whose alignment can be raised; zeroed is empty.
typedef struct wf_bytes {
    char *data;
    size_t capacity, align;
} wf_bytes;

/// Keeps the first `keep` bytes.
bool wf_bytes_grow(const weft_allocator *allocator, wf_bytes *bytes, uint64_t size, size_t align,
                   size_t keep);
void wf_bytes_free(const weft_allocator *allocator, wf_bytes *bytes);

WF_INLINE bool wf_bytes_reserve(const weft_allocator *allocator, wf_bytes *bytes, uint64_t size,
                                size_t align, size_t keep) {
    return (size <= bytes->capacity && align <= bytes->align) ||
           wf_bytes_grow(allocator, bytes, size, align, keep);
}

#endif
