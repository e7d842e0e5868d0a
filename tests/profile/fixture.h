// A world for the profiler's tests, and a clock that its systems move by made-up amounts. Criterion
// gives each test a process, and so its own copy of these.
#ifndef TESTS_PROFILE_FIXTURE_H
#define TESTS_PROFILE_FIXTURE_H

#include "support/hooks.h"
#include "support/text.h"

#include <criterion/criterion.h>
#include <string.h>
#include <weft/jobs.h>
#include <weft/profile.h>
#include <weft/weft.h>

enum { US = 1000, CHUNKS = 8, ROWS = CHUNKS * WEFT_CHUNK_ROWS };

extern weft_world *world;
extern weft_component position, velocity, grid; ///< ROWS entities have the first two.
extern test_heap heap;
extern test_log logged;
extern test_text text;

/// With one thread, time stands still except in `spend`.
void open_world(uint32_t threads, weft_mode mode);
void open_alone(void);
/// Checks that nothing leaked and that no error went unexpected.
void close_world(void);

void spend(uint64_t ns);

/// A callback that spends what its user pointer, made by MICROSECONDS, says.
void work(weft_batch *batch);
#define MICROSECONDS(count) ((void *)(uintptr_t)(count))

#define SYSTEM(...) add_system(&(weft_system_desc){__VA_ARGS__})
weft_system add_system(const weft_system_desc *desc);

/// "move" takes 100 microseconds for each chunk, and then "total" takes 200 on one thread.
void add_move_and_total(void);

void step(uint32_t count);
void measure(uint32_t steps);
weft_profile_info inspect(void);
const char *report(weft_report kind);

/// Has a quote, a backslash, markup, control characters, an accent and a byte that is not UTF-8.
#define HOSTILE "a\"b\\N <i>&lt;{|}%s\n\t\xC3\xA9\xFF\\"

#define OK(call) cr_assert_eq(call, WEFT_OK, "%s: %s", #call, logged.message)
#define REFUSED(call, status, words)                                                               \
    do {                                                                                           \
        cr_assert_eq(call, status);                                                                \
        cr_assert(test_log_take(&logged, status, words));                                          \
    } while (0)
#define HAS(whole, part) cr_assert(strstr(whole, part), "no \"%s\" in:\n%s", part, whole)

#endif
