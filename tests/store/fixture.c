// The world that the tests of the data model start from.
#include "store/fixture.h"

#include <stdio.h>
#include <stdlib.h>

weft_world *world;
test_heap heap;
test_log messages;
weft_component position, velocity, team, health, path, label, target, frozen;
int labels_alive, label_copies_left;

void check_failed(const char *file, int line, const char *what) {
    cr_assert_fail("%s:%d: %s (last message: %s)", file, line, what, messages.message);
}

static void label_init(void *value, void *user) {
    (void)user;
    ((Label *)value)->text = strdup("unnamed");
    labels_alive++;
}

static bool label_copy(void *to, const void *from, void *user) {
    (void)user;
    if (label_copies_left > 0 && --label_copies_left == 0) return false;
    ((Label *)to)->text = strdup(((const Label *)from)->text);
    labels_alive++;
    return true;
}

static void label_destroy(void *value, void *user) {
    (void)user;
    free(((Label *)value)->text);
    labels_alive--;
}

weft_world_desc fixture_desc(void) {
    return (weft_world_desc){.threads = 1,
                             .allocator = test_heap_allocator(&heap),
                             .logger = test_log_logger(&messages)};
}

void fixture_open(void) {
    weft_world_desc desc = fixture_desc();
    world = weft_world_create(&desc);
    position = WEFT_COMPONENT(world, Position);
    velocity = WEFT_COMPONENT(
        world, Velocity, .kind = WEFT_KIND_SPLIT,
        .fields = {WEFT_FIELD(Velocity, v, WEFT_F32), WEFT_FIELD(Velocity, gear, WEFT_U8)});
    team = WEFT_COMPONENT(
        world, Team, .kind = WEFT_KIND_SHARED,
        .fields = {WEFT_FIELD(Team, side, WEFT_U8), WEFT_FIELD(Team, pace, WEFT_F32)});
    health = WEFT_COMPONENT(world, Health, .enableable = true, .defaults = &(Health){FULL_HEALTH});
    path = WEFT_COMPONENT(world, Waypoint, .kind = WEFT_KIND_BUFFER,
                          .inline_count = INLINE_WAYPOINTS, .defaults = &(Waypoint){NO_NODE});
    label = WEFT_COMPONENT(world, Label, .hooks = {label_init, label_copy, label_destroy});
    target = WEFT_COMPONENT(world, Target, .fields = {WEFT_FIELD(Target, entity, WEFT_ENTITY)});
    frozen = WEFT_TAG(world, Frozen);
    CHECK(messages.count == 0);
}

void fixture_close(void) {
    weft_world_destroy(world);
    world = NULL;
    cr_assert_eq(messages.count, 0, "unexpected message: %s", messages.message);
    cr_assert_eq(labels_alive, 0, "%d labels outlive the world", labels_alive);
    cr_assert_eq(heap.live_blocks, 0, "%lld blocks leaked", (long long)heap.live_blocks);
}

void spawn_numbered(weft_entity *out, uint32_t count, weft_value with) {
    Position *places = calloc(count, sizeof *places);
    for (uint32_t i = 0; i < count; i++) places[i].x = (float)i;
    SPAWN(out, .count = count, .with = {{position, places, sizeof *places, true}, with});
    free(places);
}

float x_of(weft_entity entity) {
    Position place;
    OK(weft_get(world, entity, position, &place, sizeof place));
    return place.x;
}

const char *text_of(weft_entity entity) {
    const Label *value = weft_peek(world, entity, label);
    return value ? value->text : "";
}

uint32_t entity_count(void) {
    return weft_world_inspect(world).entities;
}

void add_numbered(weft_component *out, uint32_t count, const char *prefix, size_t size) {
    for (uint32_t i = 0; i < count; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s%u", prefix, i);
        out[i] = weft_component_add(world, &(weft_component_desc){.name = name, .size = size});
        CHECK(out[i].id);
    }
}

void observe(weft_component component, weft_observer_fn *on_add, weft_observer_fn *on_remove) {
    weft_component_desc desc;
    OK(weft_component_inspect(world, component, &desc));
    desc.on_add = on_add;
    desc.on_remove = on_remove;
    desc.replace = true;
    CHECK(weft_component_add(world, &desc).id == component.id);
}
