// One round of the model test of links: two worlds, and a table of every pair of their entities.
#ifndef TESTS_LINKS_MODEL_H
#define TESTS_LINKS_MODEL_H

#include "support/hooks.h"
#include "support/stress.h"

#include <weft/link.h>
#include <weft/weft.h>

#define CHECK STRESS_CHECK
#define OK(call) CHECK((call) == WEFT_OK)

enum { NAMES = 96, KINDS = 4, NOBODY = NAMES, DEFAULT_WEIGHT = 7 };

/// What should be true. An entity is known by its name, which is never used again.
typedef struct truth {
    uint32_t born;
    bool alive[NAMES], marked[NAMES];
    uint32_t parent[NAMES];
    weft_entity handles[NAMES + 1];
    int32_t weight[KINDS][NAMES][NAMES]; // zero where there is no link
    uint64_t skipped;
} truth;

/// The first world takes every parallel path, and its allocations fail. The second is the oracle
/// for ids and hashes.
typedef struct twin {
    weft_world *world;
    weft_link links[KINDS];
    weft_component mark, roster; // the last is a singleton, in which playback replaces handles
    weft_snapshot snapshot;
    uint64_t told[KINDS]; // a sum over the links that observers know of
} twin;

typedef struct model {
    uint64_t random;
    weft_link_desc kinds[KINDS];
    twin twins[2];
    test_heap heap;
    test_log log;
    truth now, kept;
} model;

static inline uint32_t roll(model *m, uint32_t bound) {
    return stress_below(&m->random, bound);
}

/// Whether a link may name this target.
bool may_target(const model *m, uint32_t kind, uint32_t target);
/// A weight of zero stands for the default.
void truth_link(model *m, uint32_t kind, uint32_t source, uint32_t target, int32_t weight);
/// NOBODY stands for all.
void truth_unlink(model *m, uint32_t kind, uint32_t source, uint32_t target);
void truth_destroy(model *m, uint32_t who);
uint32_t truth_spawn(model *m, uint32_t parent, bool marked);

/// What one link adds to `told`.
uint64_t link_term(bool symmetric, weft_entity source, weft_entity target);
uint64_t truth_told(const model *m, uint32_t kind);

/// Compares both worlds with the truth, through every way of reading.
void check_twins(model *m);

#endif
