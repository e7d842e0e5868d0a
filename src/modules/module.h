// What the modules share: reporting an error, and cutting many arrays from one allocation.
#ifndef WEFT_MODULES_MODULE_H
#define WEFT_MODULES_MODULE_H

#include <stdarg.h>
#include <stdio.h>
#include <weft/base.h>

enum { WF_MODULE_ALIGN = 64, WF_MODULE_MESSAGE = 256 };

/// Logs one line, to the default logger if `logger` is NULL or zeroed, and returns `status`.
__attribute__((format(printf, 3, 4))) static inline weft_status
wf_module_fail(const weft_logger *logger, weft_status status, const char *format, ...) {
    char message[WF_MODULE_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    weft_logger to = logger && logger->write ? *logger : weft_logger_default();
    to.write(status, message, to.user);
    return status;
}

/// A block that holds several arrays. Lay them out once with no `base` to learn the size, then
/// allocate that much and lay them out again.
typedef struct wf_layout {
    char *base;
    size_t size;
} wf_layout;

static inline void *wf_layout_take(wf_layout *layout, size_t count, size_t size) {
    size_t offset = layout->size;
    layout->size += (count * size + WF_MODULE_ALIGN - 1) & ~(size_t)(WF_MODULE_ALIGN - 1);
    return layout->base ? layout->base + offset : NULL;
}

static inline void wf_layout_release(const weft_allocator *allocator, wf_layout layout) {
    if (layout.base) allocator->release(layout.base, layout.size, WF_MODULE_ALIGN, allocator->user);
}

#endif
