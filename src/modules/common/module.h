// What the modules share: reporting an error, and cutting many arrays from one allocation.
#ifndef WEFT_MODULES_MODULE_H
#define WEFT_MODULES_MODULE_H

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <weft/base.h>

#define MODULE_INLINE static inline __attribute__((always_inline, unused))

enum {
    MODULE_ALIGN = 64,    ///< A cache line.
    MODULE_MESSAGE = 256, ///< Bytes in the longest error message.
};

/// Logs one line, to the default logger if `logger` is NULL or zeroed, and returns `status`.
__attribute__((format(WEFT_PRINTF_, 3, 4))) static inline weft_status
module_fail(const weft_logger *logger, weft_status status, const char *format, ...) {
    char message[MODULE_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    weft_logger to = logger && logger->write ? *logger : weft_logger_default();
    to.write(status, message, to.user);
    return status;
}

/// One allocation that holds several arrays. Lay them out once with no `base` to learn the size,
/// then allocate that much and lay them out again.
typedef struct module_layout {
    char *base;
    uint64_t size; ///< It may pass a size_t until it has been allocated.
} module_layout;

/// The next array, which starts on a cache line of its own.
static inline void *module_layout_take(module_layout *layout, uint64_t count, size_t size) {
    uint64_t offset = layout->size;
    layout->size += (count * size + MODULE_ALIGN - 1) & ~(uint64_t)(MODULE_ALIGN - 1);
    return layout->base ? layout->base + offset : NULL;
}

static inline void *module_allocate(const weft_allocator *allocator, uint64_t size) {
    if (size > PTRDIFF_MAX) return NULL;
    return allocator->allocate((size_t)size, MODULE_ALIGN, allocator->user);
}

static inline void module_layout_release(const weft_allocator *allocator, module_layout layout) {
    if (layout.base)
        allocator->release(layout.base, (size_t)layout.size, MODULE_ALIGN, allocator->user);
}

#endif
