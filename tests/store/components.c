// Registering components, and what is particular to shared ones, singletons and buffers.
#include "store/fixture.h"

#include <math.h>

WORLD_TEST(components, a_description_is_copied_and_given_back_sorted) {
    char name[] = "Pair", first[] = "low";
    weft_field fields[] = {{"high", WEFT_I16, 4, 2}, {first, WEFT_I32, 0}};
    int32_t defaults[] = {5, 6};
    weft_component pair = weft_component_add(
        world, &(weft_component_desc){name, 8, .field_list = fields, 2, .defaults = defaults});
    name[0] = first[0] = '?';
    defaults[1] = 0;
    weft_component_desc desc;
    OK(weft_component_inspect(world, pair, &desc));
    CHECK(strcmp(desc.name, "Pair") == 0 && desc.size == 8 && desc.align == 8);
    CHECK(desc.field_count == 2 && strcmp(desc.field_list[0].name, "low") == 0);
    CHECK(desc.field_list[0].count == 1 && desc.field_list[1].count == 2);
    CHECK(((const int32_t *)desc.defaults)[1] == 6);
    CHECK(weft_component_find(world, "Pair").id == pair.id);
    CHECK(weft_component_find(world, "pair").id == 0);
    CHECK(weft_component_find(world, "weft.Parent").id == WEFT_PARENT.id);
    OK(weft_component_inspect(world, frozen, &desc));
    CHECK(desc.kind == WEFT_KIND_TAG);
}

WORLD_TEST(components, a_name_is_registered_again_only_with_the_same_layout) {
    CHECK(WEFT_COMPONENT(world, Position).id == position.id);
    const weft_component_desc others[] = {
        {"Position", 16, 4},
        {"Position", 12, 2},
        {"Position", 12, 4, WEFT_KIND_SHARED},
        {"Position", 12, 4, .enableable = true},
        {"Position", 12, 4, .transient = true},
        {"Position", 12, 4, .fields = {{"xyz", WEFT_F32, 0, 3}}},
    };
    for (uint32_t i = 0; i < COUNT_OF(others); i++) {
        CHECK(weft_component_add(world, &others[i]).id == 0);
        LOGGED(WEFT_ERROR_TYPE, "\"Position\" is already registered");
    }
}

static void ignore(weft_world *of, weft_entity entity, const void *value, void *user) {
    (void)of, (void)entity, (void)value, (void)user;
}

WORLD_TEST(components, the_hierarchy_takes_no_observers) {
    weft_component_desc desc;
    OK(weft_component_inspect(world, WEFT_PARENT, &desc));
    desc.on_add = ignore;
    CHECK(weft_component_add(world, &desc).id == 0);
    LOGGED(WEFT_ERROR_ARGUMENT, "\"weft.Parent\" takes no observers");
}

WORLD_TEST(components, a_contradictory_description_is_refused) {
    weft_component_desc owner;
    OK(weft_component_inspect(world, label, &owner));
    const struct {
        weft_component_desc desc;
        const char *text;
    } cases[] = {
        {{NULL, 4}, "needs a name"},
        {{"", 4}, "needs a name"},
        {{"C", 12, 3}, "power of two"},
        {{"C", 12, 8}, "divides size 12"},
        {{"C", 4, .kind = (weft_kind)9}, "no valid kind"},
        {{"C", 4, .kind = WEFT_KIND_TAG}, "unless it is a tag"},
        {{"C", 0, .kind = WEFT_KIND_BUFFER}, "needs a size"},
        {{"C", 4, .kind = WEFT_KIND_SPLIT}, "must describe its fields"},
        {{"C", 8, .kind = WEFT_KIND_SHARED, .hooks = owner.hooks}, "must be plain"},
        {{"C", 8, .hooks.destroy = owner.hooks.destroy}, "needs a copy hook"},
        {{"C", 4, .kind = WEFT_KIND_SHARED, .transient = true}, "cannot be transient"},
        {{"C", 4, .inline_count = 2}, "must be a buffer"},
        {{"C", 4, .field_count = 1}, "field_list is NULL"},
        {{"C", 4, .fields = {{"a", (weft_scalar)4}}}, "\"a\" of component \"C\" has no scalar"},
        {{"C", 4, .fields = {{"a", WEFT_I32, 1}}}, "runs past"},
        {{"C", 4, .fields = {{"a", WEFT_I64, UINT32_MAX, UINT32_MAX}}}, "runs past"},
        {{"C", 8, .fields = {{"a", WEFT_I32}, {"a", WEFT_I32, 4}}}, "described twice"},
        {{"C", 8, .fields = {{"a", WEFT_I64}, {"b", WEFT_I32, 4}}},
         "\"b\" of component \"C\" over"},
        {{"C", 8, 4, .fields = {{"a", WEFT_I32}}}, "describe every member"},
    };
    for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
        CHECK(weft_component_add(world, &cases[i].desc).id == 0);
        LOGGED(WEFT_ERROR_ARGUMENT, cases[i].text);
    }
    CHECK(weft_component_find(world, "C").id == 0);
}

WORLD_TEST(components, a_field_must_be_described_as_what_it_is) {
    typedef struct {
        double wide;
        float real, reals[2];
        uint8_t bytes[4];
        enum { OFF, ON } state;
        Position nested;
        uint32_t whole;
    } Mixed;
    static const weft_field wrong[] = {
        WEFT_FIELD(Mixed, wide, WEFT_F32),  WEFT_FIELD(Mixed, real, WEFT_I32),
        WEFT_FIELD(Mixed, reals, WEFT_F64), WEFT_FIELD(Mixed, bytes, WEFT_U32),
        WEFT_FIELD(Mixed, whole, WEFT_F32), WEFT_FIELD(Mixed, whole, WEFT_U16),
    };
    for (uint32_t i = 0; i < COUNT_OF(wrong); i++) {
        CHECK(!WEFT_COMPONENT(world, Mixed, .field_list = &wrong[i], .field_count = 1).id);
        LOGGED(WEFT_ERROR_ARGUMENT, "check the last argument of WEFT_FIELD");
    }
    weft_component mixed = WEFT_COMPONENT(
        world, Mixed,
        .fields = {WEFT_FIELD(Mixed, wide, WEFT_F64), WEFT_FIELD(Mixed, real, WEFT_F32),
                   WEFT_FIELD(Mixed, reals, WEFT_F32), WEFT_FIELD(Mixed, bytes, WEFT_CHAR),
                   WEFT_FIELD(Mixed, state, WEFT_I32), WEFT_FIELD(Mixed, nested, WEFT_F32),
                   WEFT_FIELD(Mixed, whole, WEFT_U32)});
    CHECK(mixed.id);
}

static uint32_t team_count(void) {
    return weft_shared_values(world, team, NULL, 0);
}

WORLD_TEST(shared, equal_values_are_one_whatever_their_padding_or_nan) {
    Team clean, dirty;
    memset(&clean, 0, sizeof clean);
    memset(&dirty, 0xFF, sizeof dirty); // which makes its pace another NaN
    clean.pace = NAN;
    memset(&dirty.side, 0, 1);
    weft_entity a = WEFT_CREATE(world, {team, &clean});
    weft_entity b = WEFT_CREATE(world, {team, &dirty}, {position});
    CHECK(weft_peek(world, a, team) == weft_peek(world, b, team) && team_count() == 1);
}

WORLD_TEST(shared, the_list_has_each_live_value_once_in_iteration_order) {
    weft_entity seven = WEFT_CREATE(world, {team, &(Team){7}});
    WEFT_CREATE(world, {team, &(Team){3}});
    WEFT_CREATE(world, {team, &(Team){5}});
    weft_entity other_seven = WEFT_CREATE(world, {team, &(Team){7}}, {frozen});
    const void *values[3] = {0};
    CHECK(weft_shared_values(world, team, values, 2) == 3 && !values[2]);
    CHECK(((const Team *)values[0])->side == 7 && ((const Team *)values[1])->side == 3);
    OK(WEFT_SET(world, seven, team, &(Team){5}));
    CHECK(weft_shared_values(world, team, values, 3) == 3 && ((const Team *)values[2])->side == 7);
    OK(weft_remove(world, other_seven, team));
    CHECK(team_count() == 2);
}

WORLD_TEST(shared, setting_one_shared_component_keeps_the_other) {
    weft_component zone = weft_component_add(
        world, &(weft_component_desc){"Zone", sizeof(int), .kind = WEFT_KIND_SHARED});
    weft_entity entity = WEFT_CREATE(world, {team, &(Team){1}}, {zone, &(int){2}});
    OK(WEFT_SET(world, entity, team, &(Team){3}));
    OK(weft_set(world, entity, team, weft_peek(world, entity, team), 0));
    CHECK(((const Team *)weft_peek(world, entity, team))->side == 3);
    OK(weft_remove(world, entity, team));
    CHECK(*(const int *)weft_peek(world, entity, zone) == 2);
}

WORLD_TEST(shared, values_that_come_and_go_leave_nothing_behind) {
    weft_entity entity = WEFT_CREATE(world, {position}, {team});
    int64_t settled = 0;
    for (int i = 1; i <= 1000; i++) {
        OK(WEFT_SET(world, entity, team, &(Team){0, (float)i}));
        if (i == 10) settled = heap.live_bytes;
    }
    CHECK(heap.live_bytes == settled && team_count() == 1);
}

WORLD_TEST(singletons, a_singleton_belongs_to_no_entity) {
    Velocity got;
    FAILS(weft_singleton_get(world, velocity, &got, 0), WEFT_ERROR_MISSING, "singleton Velocity");
    OK(weft_singleton_set(world, velocity, &(Velocity){{1, 2}, 3}, sizeof got));
    OK(weft_singleton_get(world, velocity, &got, sizeof got));
    CHECK(got.v[1] == 2 && got.gear == 3);
    Health full;
    OK(weft_singleton_set(world, health, NULL, 0));
    OK(weft_singleton_get(world, health, &full, 0));
    CHECK(full.points == FULL_HEALTH && entity_count() == 0);
    CHECK(weft_query_count(world, QUERY(WEFT_READ(velocity))) == 0);
}

static bool has_nodes(weft_entity entity, const int32_t *nodes, uint32_t count) {
    weft_span span = weft_buffer_peek(world, entity, path, sizeof(Waypoint));
    return span.count == count && memcmp(span.data, nodes, count * sizeof *nodes) == 0;
}

WORLD_TEST(buffers, a_buffer_uses_the_heap_only_past_its_inline_count) {
    weft_entity entity = WEFT_CREATE(world, {path});
    weft_buffer buffer = weft_buffer_edit(world, entity, path, sizeof(Waypoint));
    int64_t blocks = heap.live_blocks;
    for (int i = 0; i < INLINE_WAYPOINTS; i++) OK(weft_buffer_push(&buffer, &(Waypoint){i}));
    CHECK(heap.live_blocks == blocks);
    OK(weft_buffer_push(&buffer, NULL));
    CHECK(heap.live_blocks == blocks + 1 && buffer.count == 5);
    CHECK(has_nodes(entity, (int32_t[]){0, 1, 2, 3, NO_NODE}, 5));
    OK(weft_buffer_resize(&buffer, 2));
    OK(weft_buffer_resize(&buffer, 3));
    OK(weft_world_shrink(world));
    CHECK(has_nodes(entity, (int32_t[]){0, 1, NO_NODE}, 3));
}

WORLD_TEST(buffers, a_buffer_takes_its_own_elements_while_it_grows) {
    weft_entity entity = WEFT_CREATE(world, WEFT_VALUE(path, &(Waypoint[]){{8}, {9}}));
    weft_buffer buffer = weft_buffer_edit(world, entity, path, 0);
    for (int i = 0; i < 100; i++) OK(weft_buffer_push(&buffer, (Waypoint *)buffer.data + i));
    OK(weft_set(world, entity, path, (Waypoint *)buffer.data + 99, 3 * sizeof(Waypoint)));
    CHECK(has_nodes(entity, (int32_t[]){9, 8, 9}, 3));
    OK(weft_set(world, entity, path, NULL, 0));
    CHECK(weft_has(world, entity, path) && weft_buffer_peek(world, entity, path, 0).count == 0);
}

WORLD_TEST(buffers, spawned_buffers_are_separate) {
    const int32_t nodes[] = {1, 2, 3, 4, 5, 6};
    weft_entity pair[2];
    SPAWN(pair, .count = 2, .with = {{path, nodes, sizeof nodes}});
    ((Waypoint *)weft_buffer_edit(world, pair[0], path, 0).data)->node = 0;
    OK(weft_destroy(world, pair[0]));
    CHECK(has_nodes(pair[1], nodes, 6));
}

WORLD_TEST(buffers, a_view_expires_when_rows_may_have_moved) {
    weft_entity entity = WEFT_CREATE(world, {path});
    weft_buffer buffer = weft_buffer_edit(world, entity, path, 0);
    OK(weft_add(world, entity, frozen));
    FAILS(weft_buffer_push(&buffer, NULL), WEFT_ERROR_STATE, "for Waypoint has expired");
    buffer = weft_buffer_edit(world, entity, path, 0);
    OK(weft_step(world, 1));
    FAILS(weft_buffer_resize(&buffer, 1), WEFT_ERROR_STATE, "expired");
    OK(weft_destroy(world, entity));
    buffer = weft_buffer_edit(world, entity, path, 0);
    FAILS(weft_buffer_push(&buffer, NULL), WEFT_ERROR_MISSING, "no buffer");
}
