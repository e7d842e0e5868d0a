// The default allocator.
#include <weft/base.h>

#include <stdlib.h>

#if defined(WJ_MIMALLOC)
#include <mimalloc.h>
#elif defined(_WIN32)
#include <malloc.h>
#endif

#if defined(WJ_MIMALLOC) && !defined(_WIN32)
#include <dlfcn.h>

// mimalloc 2.0.9 registers a function to run when a thread ends, and leaves it registered when it
// is unloaded. So it must outlive Weft, whether that is a shared library or part of a plug-in.
__attribute__((constructor)) static void keep_mimalloc_loaded(void) {
    Dl_info library;
    if (!dladdr((void *)mi_free, &library)) return;
    void *handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    if (handle)
        dlclose(handle);
    else
        (void)dlerror(); // It is part of the program. The host must not see this error.
}
#endif

static void *default_allocate(size_t size, size_t align, void *user) {
    (void)user;
    if (align < sizeof(void *)) align = sizeof(void *);
#ifdef WJ_MIMALLOC
    // In mimalloc 2.0.9, mi_malloc_aligned(n, n) is misaligned for n from 256 to 1,024.
    return mi_malloc_aligned_at(size, align, 0);
#elif defined(_WIN32)
    return _aligned_malloc(size, align);
#else
    void *block = NULL;
    return posix_memalign(&block, align, size) == 0 ? block : NULL;
#endif
}

static void default_release(void *block, size_t size, size_t align, void *user) {
    (void)size, (void)align, (void)user;
#ifdef WJ_MIMALLOC
    mi_free(block);
#elif defined(_WIN32)
    _aligned_free(block);
#else
    free(block);
#endif
}

weft_allocator weft_allocator_default(void) {
    return (weft_allocator){default_allocate, default_release, NULL};
}
