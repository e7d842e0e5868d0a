// What the job system and the ECS share: status codes, the allocator hook and the log hook.
//
// In every header, names that end in an underscore and members called `internal` are private.
#ifndef WEFT_BASE_H
#define WEFT_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WEFT_VERSION_MAJOR 1
#define WEFT_VERSION_MINOR 1
#define WEFT_VERSION_PATCH 0

// A DLL's exports are listed when it is linked. They are all functions, so the same declarations
// serve a static library and a DLL.
#ifdef _WIN32
#define WEFT_API
#else
#define WEFT_API __attribute__((visibility("default")))
#endif

// To mingw's gcc, `printf` means Microsoft's old formats, which have no %zu.
#if defined(_WIN32) && !defined(__clang__)
#define WEFT_PRINTF_ gnu_printf
#else
#define WEFT_PRINTF_ printf
#endif

// A function that C and C++ compile inline. The library exports it too, for other languages.
#ifdef WEFT_EXPORT_INLINE_
#define WEFT_INLINE_API WEFT_API
#define WEFT_ALWAYS_INLINE_
#else
#define WEFT_INLINE_API static inline
#define WEFT_ALWAYS_INLINE_ __attribute__((always_inline))
#endif

// The vectoriser of gcc 12.1 to 12.3 fuses a multiplication with an alternating add and subtract,
// as in a 2D rotation, in spite of -ffp-contract=off. A message is not a warning, so -Werror passes
// it.
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ == 12 && __GNUC_MINOR__ < 4 &&            \
    (defined(__FMA__) || defined(__FMA4__) || defined(__AVX512F__) ||                              \
     defined(__ARM_FEATURE_COMPLEX))
#define WEFT_COMPILER_FUSES_ 1
#if defined(__OPTIMIZE__) && !defined(WEFT_NO_FLOAT_WARNINGS)
#pragma message("weft: this gcc may fuse multiplications and additions for this processor, in "    \
                "spite of -ffp-contract=off, so results may differ between builds. Use gcc "       \
                "12.4 or later, or clang, or compile without FMA; or add -fno-tree-vectorize and " \
                "-DWEFT_NO_FLOAT_WARNINGS")
#endif
#endif

// clang-format off
#ifdef __cplusplus
#define WEFT_BEGIN_C extern "C" {
#define WEFT_END_C }
#define WEFT_LITERAL_(type) type
#else
#define WEFT_BEGIN_C
#define WEFT_END_C
#define WEFT_LITERAL_(type) (type)
#endif
// clang-format on

WEFT_BEGIN_C

/// The outcome of a call. A call that fails changes nothing, and logs one message that says why.
/// Calls that return a handle or a pointer return null instead, and log the status.
typedef enum weft_status {
    WEFT_OK = 0,
    WEFT_ERROR_MEMORY,   ///< An allocation failed.
    WEFT_ERROR_ARGUMENT, ///< A null pointer, a value out of range or a contradictory descriptor.
    WEFT_ERROR_HANDLE,   ///< A null or stale handle, a dead entity, or another world's handle.
    WEFT_ERROR_MISSING,  ///< The entity lacks the component, or nothing has that name.
    WEFT_ERROR_TYPE,     ///< The size or the kind of a type is not the registered one.
    WEFT_ERROR_ACCESS,   ///< A system touched what it did not declare, or its terms would race.
    WEFT_ERROR_STATE,    ///< The call is not allowed from this place or at this time.
    WEFT_ERROR_CYCLE,    ///< An ordering, a wait or a parent would form a loop.
    WEFT_ERROR_LIMIT,    ///< A documented limit, or a channel's bound, would be passed.
    WEFT_ERROR_CALLBACK, ///< One of the caller's own callbacks reported failure.
    WEFT_ERROR_SYSTEM,   ///< The operating system refused: a thread, a read or a write.
    WEFT_ERROR_FORMAT,   ///< Stored data or text is truncated, corrupt or foreign.
    WEFT_ERROR_VERSION,  ///< Stored data comes from a newer release.
    WEFT_ERROR_SCHEMA,   ///< Stored data does not fit the world's components, or would be lost.
    WEFT_ERROR_DIVERGED, ///< A replay left the recorded run.
} weft_status;

/// The status's name, such as "WEFT_ERROR_MEMORY". Never NULL.
WEFT_API const char *weft_status_name(weft_status status);

/// Where memory comes from. Both functions are called from any thread, at the same time, and must
/// not use a world or a pool. A zeroed allocator in a descriptor means weft_allocator_default().
typedef struct weft_allocator {
    /// `size` is above zero and `align` is a power of two. Returns NULL on failure.
    void *(*allocate)(size_t size, size_t align, void *user);
    /// Gets the size and alignment that the block was allocated with. `block` is never NULL.
    void (*release)(void *block, size_t size, size_t align, void *user);
    void *user;
} weft_allocator;

/// mimalloc, or the C library's allocator in builds without it.
WEFT_API weft_allocator weft_allocator_default(void);

/// Where error messages go. It may be called from any thread, and must not call into Weft.
/// A zeroed logger in a descriptor means weft_logger_default().
typedef struct weft_logger {
    /// `message` is one line with no newline, and lasts for the call.
    void (*write)(weft_status status, const char *message, void *user);
    void *user;
} weft_logger;

/// Writes each message to stderr.
WEFT_API weft_logger weft_logger_default(void);

WEFT_END_C

#endif
