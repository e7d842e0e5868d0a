// The arena tests' field.
#include "field.h"

field the;

void field_open(void) {
    the.world = weft_world_create(&(weft_world_desc){.threads = 1});
    cr_assert(the.world && arena_setup(&the.arena, the.world));
}

void field_close(void) {
    weft_world_destroy(the.world);
    arena_release(&the.arena);
    the = (field){0};
}

void field_step(uint32_t steps) {
    for (uint32_t i = 0; i < steps; i++)
        cr_assert_eq(weft_step(the.world, 1.0f / ARENA_RATE), WEFT_OK);
}

/// A spawn's handle is provisional, so the real one is found by where it stands.
static weft_entity spawned_at(float x, float y) {
    cr_assert_eq(weft_flush(the.world), WEFT_OK);
    weft_query query =
        weft_query_create(the.world, &(weft_query_desc){.terms = {WEFT_READ(the.arena.position)}});
    weft_entity found = WEFT_NO_ENTITY;
    for (weft_iter it = weft_query_iter(the.world, query); weft_iter_next(&it);) {
        const Position *at = WEFT_CONST_COLUMN(&it.batch, Position, 0);
        for (uint32_t i = 0; i < it.batch.count; i++)
            if (at[i].x == x && at[i].y == y) found = it.batch.entities[i];
    }
    cr_assert(found.id);
    return found;
}

weft_entity field_fighter(float x, float y, uint8_t team) {
    spawn_fighter(&the.arena, weft_world_commands(the.world), (Vec){x, y}, team, 3);
    return spawned_at(x, y);
}

weft_entity field_prop(float x, float y) {
    spawn_prop(&the.arena, weft_world_commands(the.world), (Vec){x, y});
    return spawned_at(x, y);
}

void field_cast(weft_entity caster, const char *name, float aim_x, float aim_y) {
    Intent *intent = ITS(caster, Intent, intent);
    intent->ability = arena_find_ability(&the.arena, name);
    intent->aim = (Vec){aim_x, aim_y};
    cr_assert(intent->ability, "no ability is called %s", name);
    field_step(1);
}

uint32_t field_count(weft_component component) {
    return weft_query_count(
        the.world,
        weft_query_create(the.world, &(weft_query_desc){.terms = {WEFT_WITH(component)}}));
}

void *field_edit(weft_entity entity, weft_component component) {
    void *value = weft_edit(the.world, entity, component);
    cr_assert(value);
    return value;
}
