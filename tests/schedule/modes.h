// Runs a test of systems in each mode, on the fixture's world.
#ifndef TESTS_SCHEDULE_MODES_H
#define TESTS_SCHEDULE_MODES_H

#include "store/fixture.h"

#include <weft/jobs.h>

/// The body runs three times, each on a fresh world: serial, then on one thread, then spread
/// eagerly over four.
#define MODE_TEST(suite, name)                                                                     \
    static void name(void);                                                                        \
    Test(suite, name, .timeout = 60) {                                                             \
        in_each_mode(name);                                                                        \
    }                                                                                              \
    static void name(void)

void in_each_mode(void (*body)(void));

#define TRY_SYSTEM(...) weft_system_add(world, &(weft_system_desc){__VA_ARGS__})
#define SYSTEM(...) added(TRY_SYSTEM(__VA_ARGS__))
#define STEP() OK(weft_step(world, 0))
weft_system added(weft_system system);

/// Takes the log, whose latest message must have this status and contain `text`.
void expect_last_logged(weft_status status, const char *text);

/// Appends to the trace. Callbacks that use it must not overlap: give them a TRACING term.
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define TRACING WEFT_WRITE_MEMORY(&world)
/// Compares the trace, and empties it.
#define TRACED(expected) expect_trace(expected, __FILE__, __LINE__)
void expect_trace(const char *expected, const char *file, int line);
void forget_trace(void);

void note_user(weft_batch *batch);    ///< Notes `user`, a string.
void count_rows(weft_batch *batch);   ///< Adds to `user`, an _Atomic uint32_t.
void add_one_to_x(weft_batch *batch); ///< Term 0 is a written Position.

#endif
