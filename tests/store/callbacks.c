// Hooks and observers. The fixture fails any test after which a label is leaked or freed twice.
#include "store/fixture.h"

#include <stdio.h>

enum { MANY = 2500 };

WORLD_TEST(hooks, each_value_is_destroyed_once_however_it_goes) {
    weft_entity entities[4];
    SPAWN(entities, .count = 4, .with = {{label, &(Label){"ant"}}});
    OK(weft_add(world, entities[0], frozen));
    CHECK(labels_alive == 4 && strcmp(text_of(entities[0]), "ant") == 0);
    OK(WEFT_SET(world, entities[0], label, &(Label){"bee"}));
    OK(weft_set(world, entities[0], label, weft_peek(world, entities[0], label), 0));
    OK(weft_set(world, entities[1], label, NULL, 0));
    CHECK(labels_alive == 4 && strcmp(text_of(entities[0]), "bee") == 0);
    CHECK(strcmp(text_of(entities[1]), "unnamed") == 0);
    OK(weft_remove(world, entities[2], label));
    CHECK(labels_alive == 3);
    OK(weft_destroy(world, entities[3]));
    CHECK(labels_alive == 2);
    OK(weft_singleton_set(world, label, &(Label){"cat"}, 0));
    OK(weft_singleton_set(world, label, &(Label){"dog"}, 0));
    CHECK(labels_alive == 3);
}

WORLD_TEST(hooks, bulk_changes_make_and_destroy_one_value_an_entity) {
    weft_entity entities[MANY];
    weft_query all = QUERY(WEFT_WITH(position));
    spawn_numbered(entities, MANY, (weft_value){0});
    OK(weft_bulk_add(world, all, label));
    OK(WEFT_SET(world, entities[7], label, &(Label){"ant"}));
    OK(weft_bulk_set(world, all, label, weft_peek(world, entities[7], label), 0));
    OK(weft_bulk_add(world, all, frozen));
    CHECK(labels_alive == MANY);
    for (int i = 0; i < MANY; i++) CHECK(strcmp(text_of(entities[i]), "ant") == 0);
    OK(weft_bulk_remove(world, all, label));
    CHECK(labels_alive == 0);
    OK(weft_bulk_add(world, all, label));
    OK(weft_bulk_destroy(world, all));
    CHECK(labels_alive == 0);
}

WORLD_TEST(hooks, a_failed_copy_changes_nothing) {
    weft_entity entities[MANY], bare = weft_create(world, NULL, 0);
    spawn_numbered(entities, MANY, (weft_value){label, &(Label){"ant"}});
    weft_query all = QUERY(WEFT_OPTIONAL(WEFT_WITH(label)));
    uint64_t hash = weft_world_hash(world);
    const Label bee = {"bee"};
    label_copies_left = 1;
    FAILS(WEFT_SET(world, entities[0], label, &bee), WEFT_ERROR_CALLBACK, "copy hook of Label");
    label_copies_left = 1;
    FAILS(WEFT_SET(world, bare, label, &bee), WEFT_ERROR_CALLBACK, "copy hook of Label");
    label_copies_left = MANY - 1;
    FAILS(weft_bulk_set(world, all, label, &bee, 0), WEFT_ERROR_CALLBACK, "copy hook of Label");
    label_copies_left = MANY - 1;
    FAILS(weft_spawn(world, &(weft_spawn_desc){MANY, .prefab = entities[0]}, NULL),
          WEFT_ERROR_CALLBACK, "copy hook of Label");
    CHECK(labels_alive == MANY && weft_world_hash(world) == hash);
    for (int i = 0; i < MANY; i++) CHECK(strcmp(text_of(entities[i]), "ant") == 0);
}

static struct {
    int added, removed;
    float balance; // of the x of each Position added, less those removed
} seen;

static void count_add(weft_world *of, weft_entity entity, const void *value, void *user) {
    (void)user;
    CHECK(weft_peek(of, entity, position) == value);
    seen.added++;
    seen.balance += ((const Position *)value)->x;
}

static void count_remove(weft_world *of, weft_entity entity, const void *value, void *user) {
    (void)user;
    CHECK(weft_peek(of, entity, position) == value);
    seen.removed++;
    seen.balance -= ((const Position *)value)->x;
}

static bool saw(int added, int removed, float balance) {
    bool same = seen.added == added && seen.removed == removed && seen.balance == balance;
    seen.added = seen.removed = 0;
    return same;
}

WORLD_TEST(observers, direct_changes_fire_for_gains_and_losses_alone) {
    observe(position, count_add, count_remove);
    weft_entity entities[3];
    for (int i = 0; i < 3; i++) entities[i] = WEFT_CREATE(world, {position, &(Position){1}});
    CHECK(saw(3, 0, 3));
    OK(WEFT_SET(world, entities[0], position, &(Position){1}));
    OK(weft_add(world, entities[0], position));
    OK(weft_add(world, entities[0], frozen));
    OK(weft_singleton_set(world, position, NULL, 0));
    CHECK(saw(0, 0, 3));
    OK(weft_remove(world, entities[0], position));
    OK(weft_destroy(world, entities[1]));
    CHECK(saw(0, 2, 1));
    OK(WEFT_SET(world, entities[0], position, &(Position){10}));
    CHECK(saw(1, 0, 11));
    fixture_close();
    CHECK(saw(0, 2, 0));
}

WORLD_TEST(observers, bulk_and_deferred_changes_fire_once_an_entity) {
    observe(position, count_add, count_remove);
    weft_query all = QUERY(WEFT_WITH(frozen));
    SPAWN(NULL, .count = MANY, .with = {{frozen}, {position, &(Position){1}}});
    CHECK(saw(MANY, 0, MANY));
    SPAWN(NULL, .count = MANY, .with = {{frozen}});
    OK(weft_bulk_set(world, all, position, &(Position){1}, 0));
    CHECK(saw(MANY, 0, 2 * MANY));
    OK(weft_bulk_remove(world, all, position));
    CHECK(saw(0, 2 * MANY, 0));
    WEFT_DEFER_CREATE(weft_world_commands(world), {frozen}, {position, &(Position){5}});
    CHECK(saw(0, 0, 0));
    OK(weft_flush(world));
    CHECK(saw(1, 0, 5));
    OK(weft_bulk_destroy(world, all));
    CHECK(saw(0, 1, 0));
}

static char story[64];

static void tell(weft_world *of, weft_entity entity, const void *value, void *user) {
    (void)user;
    int number = value ? -1 : 0;
    if (weft_has(of, entity, velocity)) number = ((const Velocity *)value)->gear;
    if (weft_has(of, entity, team)) number = ((const Team *)value)->side;
    if (weft_has(of, entity, path)) number = (int)((const weft_span *)value)->count;
    if (weft_has(of, entity, label)) number = (int)strlen(((const Label *)value)->text);
    snprintf(story + strlen(story), sizeof story - strlen(story), "%d", number);
}

WORLD_TEST(observers, an_observer_gets_the_value_of_every_kind) {
    const weft_value values[] = {{frozen},
                                 {velocity, &(Velocity){.gear = 1}},
                                 {team, &(Team){2}},
                                 WEFT_VALUE(path, &(Waypoint[3]){{0}}),
                                 {label, &(Label){"four"}}};
    weft_entity entity = weft_create(world, NULL, 0);
    for (uint32_t i = 0; i < COUNT_OF(values); i++) {
        observe(values[i].component, tell, tell);
        OK(weft_set(world, entity, values[i].component, values[i].data, values[i].size));
        OK(weft_remove(world, entity, values[i].component));
    }
    cr_assert_str_eq(story, "0011223344");
}

static void destroy_own(weft_world *of, weft_entity entity, const void *value, void *user) {
    (void)value, (void)user;
    OK(weft_destroy(of, entity));
    CHECK(weft_alive(of, entity));
    seen.removed++;
}

WORLD_TEST(observers, one_that_destroys_its_own_entity_is_deferred_and_fires_once) {
    observe(label, NULL, destroy_own);
    weft_entity entities[MANY];
    spawn_numbered(entities, MANY, (weft_value){label});
    OK(weft_remove(world, entities[0], label));
    OK(weft_destroy(world, entities[1]));
    CHECK(saw(0, 2, 0) && entity_count() == MANY - 2 && labels_alive == MANY - 2);
    CHECK(weft_world_inspect(world).skipped_commands == 1);
    OK(weft_bulk_remove(world, QUERY(WEFT_WITH(position)), label));
    CHECK(saw(0, MANY - 2, 0) && entity_count() == 0);
    observe(label, destroy_own, NULL);
    CHECK(!weft_alive(world, WEFT_CREATE(world, {label})) && saw(0, 1, 0));
}

static void leave_heir(weft_world *of, weft_entity entity, const void *value, void *user) {
    (void)entity, (void)value, (void)user;
    weft_entity heir = WEFT_CREATE(of, {label, &(Label){"heir"}});
    CHECK(heir.id && !weft_alive(of, heir));
    OK(weft_singleton_set(of, target, &(Target){heir}, 0));
}

WORLD_TEST(observers, what_one_spawns_is_real_when_the_call_returns_and_dropped_at_teardown) {
    observe(frozen, NULL, leave_heir);
    WEFT_CREATE(world, {frozen});
    OK(weft_destroy(world, WEFT_CREATE(world, {frozen})));
    Target heir;
    OK(weft_singleton_get(world, target, &heir, 0));
    cr_assert_str_eq(text_of(heir.entity), "heir");
}
