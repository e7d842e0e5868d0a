// An empty arena on which a test places fighters and moves them by hand.
#ifndef TESTS_SAMPLES_ARENA_FIELD_H
#define TESTS_SAMPLES_ARENA_FIELD_H

#include "arena/parts.h"

#include <criterion/criterion.h>

typedef struct field {
    arena arena;
    weft_world *world;
} field;

/// Criterion gives each test a process, and so a field, of its own.
extern field the;

/// With the game's own abilities, unless `the.arena.abilities` is set.
void field_open(void);
void field_close(void);

void field_step(uint32_t steps);

/// Of level 3, with 100 health, 100 mana and a speed of 5. Nothing else may stand at (x, y).
weft_entity field_fighter(float x, float y, uint8_t team);
/// With 30 health.
weft_entity field_prop(float x, float y);

/// Tries the ability for one step.
void field_cast(weft_entity caster, const char *name, float aim_x, float aim_y);

/// How many entities have the component.
uint32_t field_count(weft_component component);

/// Asserts that the entity has the component.
void *field_edit(weft_entity entity, weft_component component);

// NOLINTNEXTLINE(bugprone-macro-parentheses): `type` is a type
#define ITS(entity, type, component) ((type *)field_edit(entity, the.arena.component))
#define HEALTH_OF(entity) (ITS(entity, Health, health)->now)
#define SPEED_OF(entity) (ITS(entity, Stats, stats)->values[STAT_SPEED])
#define EXPECT_NEAR(actual, expected)                                                              \
    cr_assert_float_eq(actual, expected, 1e-3, "%s is %g, not %g", #actual, (double)(actual),      \
                       (double)(expected))

#endif
