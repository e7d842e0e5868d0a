// The frame around the stress programs.
#include "stress.h"

#include "jobs/os/clock.h"
#include "jobs/os/thread.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HANG_SECONDS = 120 };

// Written between rounds, so that a signal handler has only to print it.
static char repeat_line[256];

static void print_repeat_line(void) {
    if (write(STDERR_FILENO, repeat_line, strlen(repeat_line)) < 0) _exit(1);
}

// Elsewhere there is no alarm, and a round that hangs is left to the test runner's time limit.
#if defined(_WIN32) || defined(__EMSCRIPTEN__)
static void watch_for_crashes(void) {}

static void set_watchdog(unsigned seconds) {
    (void)seconds;
}
#else
static void on_fatal_signal(int number) {
    static const char hung[] = "the watchdog found a round hung\n";
    if (number == SIGALRM && write(STDERR_FILENO, hung, sizeof hung - 1) < 0) _exit(1);
    print_repeat_line();
    // Not _exit: ThreadSanitizer aborts with a lock held that its _exit would wait for.
    signal(number, SIG_DFL);
    raise(number);
}

// Sanitizers end in abort. They report bad addresses better than this could, so those are left to
// them if they have asked.
static void watch_for_crashes(void) {
    signal(SIGALRM, on_fatal_signal);
    signal(SIGABRT, on_fatal_signal);
    struct sigaction old;
    if (sigaction(SIGSEGV, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
        signal(SIGSEGV, on_fatal_signal);
}

static void set_watchdog(unsigned seconds) {
    alarm(seconds);
}
#endif

void stress_fail(const char *file, int line, const char *what) {
    fprintf(stderr, "%s:%d: check failed: %s\n", file, line, what);
    print_repeat_line();
    _exit(1);
}

uint64_t stress_random(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    for (int i = 0; i < 2; i++) bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return bits ^ bits >> 32;
}

uint32_t stress_below(uint64_t *state, uint32_t bound) {
    return (uint32_t)((stress_random(state) >> 32) * bound >> 32);
}

void test_sleep_us(uint64_t microseconds) {
    uint64_t now = wj_now_ns(), end = now + microseconds * 1000;
    do wj_thread_sleep(end - now);
    while ((now = wj_now_ns()) < end);
}

void stress_jitter(uint64_t *state) {
    uint32_t roll = stress_below(state, 256);
    if (roll == 0) {
        test_sleep_us(stress_below(state, 300));
    } else if (roll == 1) {
        sched_yield();
    } else if (roll < 32) {
        uint64_t until = wj_now_ns() + stress_below(state, 4000);
        while (wj_now_ns() < until) continue;
    }
}

static bool parse_number(const char *text, uint64_t *number) {
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && !errno;
}

static uint64_t run_scenario(const stress_scenario *scenario, uint64_t seed, const char *program) {
    uint64_t state = seed;
    for (uint32_t round = 0; round < scenario->quick_rounds; round++) {
        snprintf(repeat_line, sizeof repeat_line,
                 "failed in round %u; repeat it with: %s --only %s --seed %" PRIu64 "\n", round,
                 program, scenario->name, seed);
        set_watchdog(HANG_SECONDS);
        scenario->run(stress_random(&state));
    }
    set_watchdog(0);
    return scenario->quick_rounds;
}

int stress_main(const stress_scenario *scenarios, size_t count, int argc, char **argv) {
    uint64_t seconds = 0, seed = 1, rounds = 0, began = wj_now_ns();
    const char *only = NULL;
    for (int i = 1; i < argc; i += 2) {
        const char *value = i + 1 < argc ? argv[i + 1] : "";
        if (strcmp(argv[i], "--only") == 0) {
            only = value;
        } else if (!(strcmp(argv[i], "--seconds") == 0 && parse_number(value, &seconds)) &&
                   !(strcmp(argv[i], "--seed") == 0 && parse_number(value, &seed))) {
            fprintf(stderr, "usage: %s [--seconds N] [--seed N] [--only NAME]\n", argv[0]);
            return 2;
        }
    }
    watch_for_crashes();

    uint64_t first_seed = seed;
    do {
        for (size_t i = 0; i < count; i++)
            if (!only || strcmp(only, scenarios[i].name) == 0)
                rounds += run_scenario(&scenarios[i], seed, argv[0]);
        seed++;
    } while (rounds && (wj_now_ns() - began) / WJ_NS_PER_SECOND < seconds);
    if (!rounds) {
        fprintf(stderr, "no scenario is called \"%s\"\n", only);
        return 2;
    }
    printf("%" PRIu64 " rounds passed, seeds %" PRIu64 " to %" PRIu64 "\n", rounds, first_seed,
           seed - 1);
    return 0;
}
