// An allocator that counts and fails on demand, and a logger that remembers. Both are thread-safe.
#ifndef TESTS_HOOKS_H
#define TESTS_HOOKS_H

#include <stdatomic.h>
#include <weft/base.h>

/// Starts zeroed. A release with the wrong size or alignment aborts.
typedef struct test_heap {
    _Atomic uint64_t calls;     ///< Allocations asked for, failed ones included.
    _Atomic uint64_t fail_call; ///< The one call that fails, counting from 1.
    _Atomic bool fail_all;
    _Atomic uint64_t failures;
    _Atomic int64_t live_blocks, live_bytes;
} test_heap;

weft_allocator test_heap_allocator(test_heap *heap);

/// Starts zeroed. Read `status` and `message`, the latest, only while nothing is logging.
typedef struct test_log {
    _Atomic uint32_t count;
    _Atomic bool locked;
    weft_status status;
    char message[512];
} test_log;

weft_logger test_log_logger(test_log *log);

/// Whether exactly one message was logged, with this status and containing `text`. If not, says
/// on stderr what was. Empties the log.
bool test_log_take(test_log *log, weft_status status, const char *text);

#endif
