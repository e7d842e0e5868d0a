// A random world with random systems, which follows from a seed alone.
#ifndef TESTS_STRESS_SCHEDULE_H
#define TESTS_STRESS_SCHEDULE_H

#include "support/stress.h"

#include <stdatomic.h>
#include <weft/weft.h>

/// The type of every column, singleton and message.
typedef struct cell {
    uint32_t bits;
    float weight; // sums of these depend on their order
    weft_entity link;
} cell;

/// The components. Those below COLUMNS hold a cell.
enum { PLAIN_A, PLAIN_B, PLAIN_C, SWITCHED, SPLIT, SPLIT_SWITCHED, COLUMNS };
enum { TRAIL = COLUMNS, TAG_SWITCHED, TAG, TEAM, COMPONENTS };

enum {
    SINGLETONS = 2,
    MEMORIES = 2,
    CHANNELS = 3,
    TEAMS = 3,
    PHASES = 4,
    MOST_SYSTEMS = 48,
    MOST_TERMS = 10,
    TRACKED = 8192, // entity indices, and rows of a query, beyond which nothing is kept
    KNOWN = 256,
};

typedef enum way { EACH, ONCE, EXCLUSIVE } way;

typedef struct actor {
    struct play *play;
    weft_system handle;
    uint32_t place, phase; // its place in the serial order, and its phase's
    way way;
    weft_term terms[MOST_TERMS];
    uint32_t subjects[MOST_TERMS]; // which component, singleton, memory or channel
    uint32_t term_count;
    bool vectorised, row_pure, tied, commands, looks_up_own_writes;
} actor;

/// The latest places in serial time from which a thing has been read and written.
typedef struct watch {
    _Atomic uint64_t read, written;
} watch;

typedef struct play {
    weft_world *world;
    weft_component components[COMPONENTS], singletons[SINGLETONS];
    weft_channel channels[CHANNELS];
    weft_entity known[KNOWN]; // some of the first entities, alive or not
    actor actors[MOST_SYSTEMS];
    uint32_t actor_count;
    uint64_t delays; // seeds the delays, which are all that differs between runs; zero for none
    const void *stepping_thread;
    uint64_t heard; // by listeners, observers and the log
    uint32_t memories[MEMORIES][TRACKED];
    watch rows[COMPONENTS][TRACKED], singleton_watches[SINGLETONS];
} play;

static inline uint64_t mix(uint64_t a, uint64_t b) {
    a = (a ^ b) * UINT64_C(0x9e3779b97f4a7c15);
    return a ^ a >> 29;
}

static inline bool is_enableable(uint32_t component) {
    return component == SWITCHED || component == SPLIT_SWITCHED || component == TAG_SWITCHED;
}

/// Fills a zeroed play's `world`, which the caller has made, with about `rows` entities.
void play_build(play *play, uint64_t seed, uint32_t rows);

cell cell_from(const play *play, uint64_t bits);
/// An address that differs from thread to thread.
const void *this_thread(void);

// The callbacks, whose `user` is an actor.
void actor_each(weft_batch *batch);
void actor_once(weft_batch *batch);
bool actor_condition(weft_batch *batch);
void actor_fold(void *total, const void *partial, void *user);

#endif
