// The model test of scatters, claims, births and deaths: random systems against plain loops.
#ifndef TESTS_STRESS_ACTS_H
#define TESTS_STRESS_ACTS_H

#include "support/hooks.h"
#include "support/stress.h"
#include "support/validate.h"

#include <stdlib.h>
#include <string.h>
#include <weft/act.h>
#include <weft/jobs.h>
#include <weft/weft.h>

#define CHECK STRESS_CHECK
#define OK(call) CHECK((call) == WEFT_OK)

/// A world that a round is played on. Every round is played on each, and their hashes must agree.
typedef struct venue {
    weft_world *world;
    test_heap heap;
    test_log log;
    stamp_history stamps;
} venue;

enum { VENUES = 3 };

/// Number 0 is serial, 1 is automatic on two threads, and 2 is eager on three.
void venue_open(venue *at, uint32_t number);
/// Steps, checks the world's invariants, and returns its hash.
uint64_t venue_step(venue *at);
void venue_close(venue *at);

/// Plays a round on every venue. `play` returns a digest of its hashes.
void on_every_venue(uint64_t seed, uint64_t (*play)(uint64_t seed, uint32_t venue));

static inline uint64_t mix(uint64_t a, uint64_t b) {
    uint64_t state = a * 0x2545F4914F6CDD1D + b;
    return stress_random(&state);
}

/// Picks at random how a system is cut into batches, and whether it runs `each` through a pass.
void vary_system(uint64_t *random, weft_system_desc *desc, weft_batch_fn *once);

static inline bool row_is_on(const weft_batch *batch, uint32_t row) {
    return !batch->mask || batch->mask[row / 64] >> row % 64 & 1;
}

void scatter_round(uint64_t seed);
void claim_round(uint64_t seed);
void turnover_round(uint64_t seed);

#endif
