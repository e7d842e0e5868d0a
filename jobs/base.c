// Status names, the default allocator and the default logger.
#include <weft/base.h>

#include <stdio.h>
#include <stdlib.h>

#ifdef WJ_MIMALLOC
#include <mimalloc.h>
#endif

const char *weft_status_name(weft_status status) {
#define NAME(status)                                                                               \
    case status: return #status
    switch (status) {
        NAME(WEFT_OK);
        NAME(WEFT_ERROR_MEMORY);
        NAME(WEFT_ERROR_ARGUMENT);
        NAME(WEFT_ERROR_HANDLE);
        NAME(WEFT_ERROR_MISSING);
        NAME(WEFT_ERROR_TYPE);
        NAME(WEFT_ERROR_ACCESS);
        NAME(WEFT_ERROR_STATE);
        NAME(WEFT_ERROR_CYCLE);
        NAME(WEFT_ERROR_LIMIT);
        NAME(WEFT_ERROR_CALLBACK);
        NAME(WEFT_ERROR_SYSTEM);
        NAME(WEFT_ERROR_FORMAT);
        NAME(WEFT_ERROR_VERSION);
        NAME(WEFT_ERROR_SCHEMA);
        NAME(WEFT_ERROR_DIVERGED);
    }
#undef NAME
    return "unknown status";
}

static void *default_allocate(size_t size, size_t align, void *user) {
    (void)user;
    if (align < sizeof(void *)) align = sizeof(void *);
#ifdef WJ_MIMALLOC
    // In mimalloc 2.0.9, mi_malloc_aligned(n, n) is misaligned for n from 256 to 1,024.
    return mi_malloc_aligned_at(size, align, 0);
#else
    void *block = NULL;
    return posix_memalign(&block, align, size) == 0 ? block : NULL;
#endif
}

static void default_release(void *block, size_t size, size_t align, void *user) {
    (void)size, (void)align, (void)user;
#ifdef WJ_MIMALLOC
    mi_free(block);
#else
    free(block);
#endif
}

weft_allocator weft_allocator_default(void) {
    return (weft_allocator){default_allocate, default_release, NULL};
}

static void default_write(weft_status status, const char *message, void *user) {
    (void)user;
    (void)fprintf(stderr, "weft: %s (%s)\n", message, weft_status_name(status));
}

weft_logger weft_logger_default(void) {
    return (weft_logger){default_write, NULL};
}
