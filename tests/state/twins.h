// Two worlds with every feature, for the tests of hashes, differences and snapshots. Criterion
// gives each test a process, and so its own copy of these.
#ifndef TESTS_STATE_TWINS_H
#define TESTS_STATE_TWINS_H

#include "support/full_world.h"
#include "support/hooks.h"

#include <criterion/criterion.h>

/// `one` is serial. `two` spreads everything over three threads, and registers its types backwards.
extern full_world one, two;
extern test_heap twin_heap;
extern test_log twin_log;

/// Makes both, with no entities.
void open_twins(void);
/// Populates both alike, and runs some steps.
void play_twins(uint32_t count, uint32_t steps);
/// Destroys both, and checks that nothing leaked and that no error went unexpected.
void close_twins(void);

weft_snapshot snapshot_of(weft_world *world);

#define OK(call) cr_assert_eq(call, WEFT_OK, "%s: %s", #call, twin_log.message)
#define REFUSED(call, status, text)                                                                \
    do {                                                                                           \
        cr_assert_eq(call, status);                                                                \
        cr_assert(test_log_take(&twin_log, status, text));                                         \
    } while (0)

/// Runs the body with `s` pointing at each twin.
#define EACH_TWIN(s) for (full_world *s = &one; s; s = s == &one ? &two : NULL) // NOLINT

#endif
