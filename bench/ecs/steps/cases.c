// The cases of steps.h, and their targets.
#include "steps.h"

enum { K = 1000, M = 1000000 };
enum { DUE = STEPS_DUE * STEPS_TIMER_STEPS, COMMANDS = M / STEPS_ROWS_PER_COMMAND };

static const bench_case cases[] = {
    // Per message, row or command. The arrays always have one thread.
    {"posts", M},
    {"posts", M, 2, .targets = {{BENCH_PREVIOUS, .at_least = 1.5}}},
    {"inboxes", 2ULL * M, 1, 5.0 * M, 3},
    {"inboxes", 2ULL * M, 2, 5.0 * M, 3, .targets = {{BENCH_PREVIOUS, .at_least = 1.8}}},
    {"timers", 100ULL * K, 1, DUE, 5},
    {"timers", 100ULL * K, 2, DUE, 5, .targets = {{BENCH_PREVIOUS, .at_most = 1.05}}},
    {"timers", 10ULL * M, 1, DUE, 5, .targets = {{BENCH_PREVIOUS, .at_most = 2}}},
    {"histogram", 5ULL * M, .rounds = 5},
    {"histogram", 5ULL * M, 2, .rounds = 5, .targets = {{BENCH_PREVIOUS, .at_least = 1.5}}},
    {"histogram_integer", 5ULL * M, .rounds = 5, .targets = {{"arrays", .at_most = 2}}},
    {"histogram_integer", 5ULL * M, 2, .rounds = 5, .targets = {{BENCH_PREVIOUS, .at_least = 1.5}}},
    {"playback", M, 1, COMMANDS},
    {"playback", M, 2, COMMANDS, .targets = {{BENCH_PREVIOUS, .at_least = 1.7}}},
};

FAMILY_CASES(steps, cases);
