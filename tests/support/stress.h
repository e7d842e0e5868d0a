// What the stress programs share: options, seeded rounds, random numbers and a watchdog.
#ifndef TESTS_STRESS_H
#define TESTS_STRESS_H

#include <stddef.h>
#include <stdint.h>

typedef struct stress_scenario {
    const char *name;
    void (*run)(uint64_t seed); ///< One round, which takes all its choices from `seed`.
    uint32_t quick_rounds;      ///< How many the short form runs.
} stress_scenario;

/// A stress program's whole `main`. With `--seconds N` it repeats the short form, with new seeds,
/// for that long; `--seed N` sets the first and `--only NAME` picks a scenario. A failed check or a
/// round that hangs ends the program with a line that says how to repeat it.
int stress_main(const stress_scenario *scenarios, size_t count, int argc, char **argv);

/// Callable from any thread.
#define STRESS_CHECK(condition)                                                                    \
    ((condition) ? (void)0 : stress_fail(__FILE__, __LINE__, #condition))
_Noreturn void stress_fail(const char *file, int line, const char *what);

/// Advances `state`, which may start as anything.
uint64_t stress_random(uint64_t *state);
/// From 0 up to but not including `bound`.
uint32_t stress_below(uint64_t *state, uint32_t bound);
/// Usually returns at once, but now and then spins, yields or sleeps, to shake up thread timing.
void stress_jitter(uint64_t *state);

void test_sleep_us(uint64_t microseconds);

#endif
