// The epidemic's twin on flat arrays. It makes the sample's draws, so it gives the same epidemic.
#ifndef BENCH_MODELS_EPIDEMIC_ARRAYS_H
#define BENCH_MODELS_EPIDEMIC_ARRAYS_H

#include "epidemic/epidemic.h"

/// Each array of a person's fields, with its type.
// clang-format off
#define TWIN_FIELDS(FIELD) \
    FIELD(uint64_t, key) \
    FIELD(uint64_t, infector) \
    FIELD(uint32_t, home) \
    FIELD(uint32_t, work) \
    FIELD(uint32_t, infected_on) \
    FIELD(uint16_t, district) \
    FIELD(uint16_t, birthday) \
    FIELD(uint16_t, until) \
    FIELD(uint8_t, age) \
    FIELD(uint8_t, stage) \
    FIELD(uint8_t, setting)
// clang-format on

#define TWIN_ARRAY(type, name) type *name; // NOLINT(bugprone-macro-parentheses)

typedef struct epidemic_twin {
    Rules rules;
    uint32_t count, capacity, day;
    TWIN_FIELDS(TWIN_ARRAY)
    uint16_t *shedders; ///< By place.
    uint64_t *source;   ///< By place. It means nothing where there are no shedders.
    Totals totals;
    Census census;
} epidemic_twin;

/// NULL if memory ran out.
epidemic_twin *epidemic_twin_create(const epidemic_desc *desc);
/// NULL is ignored.
void epidemic_twin_destroy(epidemic_twin *t);

/// False if memory ran out.
bool epidemic_twin_step(epidemic_twin *t);

/// The sum of a hash of each person, and of the table and the totals. They agree if all that does.
uint64_t epidemic_twin_checksum(const epidemic_twin *t);
uint64_t epidemic_world_checksum(const epidemic *sim, weft_world *world);

#endif
