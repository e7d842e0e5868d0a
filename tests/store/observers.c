// Several observers of one component, templates, and the order in which a tree's entities are told.
#include "store/fixture.h"

#include <ctype.h>
#include <weft/save.h>
#include <weft/snapshot.h>

// A letter for each call: a capital for a gain, and a small one for a loss.
static char story[64];

static void note(int letter) {
    size_t length = strlen(story);
    CHECK(length + 1 < sizeof story);
    story[length] = (char)letter;
    story[length + 1] = 0;
}

static bool told(const char *expected) {
    cr_expect_str_eq(story, expected);
    bool same = strcmp(story, expected) == 0;
    story[0] = 0;
    return same;
}

// The letter is the observer's own if it has one, and else the entity's.
static void gained(weft_world *of, weft_entity entity, const void *value, void *user) {
    (void)of, (void)entity;
    note(toupper(user ? *(char *)user : ((const Health *)value)->points));
}

static void lost(weft_world *of, weft_entity entity, const void *value, void *user) {
    (void)of, (void)entity;
    note(user ? *(char *)user : ((const Health *)value)->points);
}

static weft_observer watch(weft_component component, const char *letter, bool skip_prefabs) {
    weft_observer_desc desc = {component, gained, lost, (void *)letter, skip_prefabs};
    weft_observer observer = weft_observer_add(world, &desc);
    CHECK(observer.id);
    return observer;
}

static weft_entity node(char letter, weft_entity parent) {
    weft_entity entity;
    SPAWN(&entity, .count = 1, .parent = parent, .with = {{health, &(Health){letter}}});
    return entity;
}

WORLD_TEST(several, gains_go_in_the_order_of_adding_and_losses_in_the_opposite) {
    watch(position, "b", false);
    weft_observer middle = watch(position, "c", false);
    watch(position, "d", false);
    WEFT_COMPONENT(world, Position, .on_add = gained, .on_remove = lost, .user = "a");
    weft_entity entity = WEFT_CREATE(world, {position});
    OK(weft_remove(world, entity, position));
    CHECK(told("ABCDdcba"));
    OK(weft_observer_remove(world, middle));
    watch(position, "e", false);
    OK(weft_add(world, entity, position));
    fixture_close();
    CHECK(told("ABDEedba"));
}

WORLD_TEST(several, one_that_is_added_after_changes_have_become_quick_is_told_until_it_is_removed) {
    weft_entity entities[8];
    for (int i = 0; i < 8; i++) entities[i] = WEFT_CREATE(world, {position});
    for (int i = 0; i < 3; i++) OK(weft_add(world, entities[i], health));
    OK(weft_remove(world, entities[2], health));
    weft_observer first = watch(position, "p", false), second = watch(health, "h", false);
    WEFT_CREATE(world, {position});
    OK(weft_add(world, entities[3], health));
    OK(weft_remove(world, entities[3], health));
    OK(weft_destroy(world, entities[4]));
    CHECK(told("PHhp"));
    OK(weft_observer_remove(world, first));
    OK(weft_observer_remove(world, second));
    fixture_close();
    CHECK(told(""));
}

static void lengthen(weft_world *of, weft_entity entity, const void *value, void *user) {
    (void)user;
    weft_buffer view = weft_buffer_edit(of, entity, path, 0);
    const weft_span *span = value;
    CHECK(span->data == view.data && span->count == view.count);
    OK(weft_buffer_resize(&view, view.count + 50));
}

WORLD_TEST(several, each_gets_the_value_as_the_one_before_left_it) {
    for (int i = 0; i < 3; i++) weft_observer_add(world, &(weft_observer_desc){path, lengthen});
    CHECK(weft_buffer_peek(world, WEFT_CREATE(world, {path}), path, 0).count == 150);
}

static void count_removal(weft_world *of, weft_entity entity, const void *value, void *user) {
    (void)of, (void)entity, (void)value;
    *(int *)user += 1;
}

static void multiply(void *user) {
    *(int *)user *= 10;
}

WORLD_TEST(several, each_is_released_once_after_its_last_call) {
    int counts[3] = {1, 1, 1};
    weft_observer added[3];
    for (int i = 0; i < 3; i++)
        added[i] = weft_observer_add(world, &(weft_observer_desc){i < 2 ? position : WEFT_PARENT,
                                                                  NULL, count_removal, &counts[i],
                                                                  .release = multiply});
    LOGGED(WEFT_ERROR_ARGUMENT, "takes no observers");
    WEFT_CREATE(world, {position});
    OK(weft_observer_remove(world, added[0]));
    CHECK(counts[0] == 10 && counts[1] == 1);
    fixture_close();
    CHECK(counts[0] == 10 && counts[1] == 20 && counts[2] == 1);
}

WORLD_TEST(several, one_needs_a_callback_and_a_component_that_users_change) {
    CHECK(!weft_observer_add(world, &(weft_observer_desc){position}).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "needs on_add or on_remove");
    CHECK(!weft_observer_add(world, &(weft_observer_desc){WEFT_PARENT, gained}).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "weft.Parent takes no observers");
}

WORLD_TEST(templates, they_are_passed_over_and_their_copies_are_not) {
    watch(health, NULL, true);
    weft_entity tank = WEFT_CREATE(world, {WEFT_PREFAB}, {health, &(Health){'t'}}), copy;
    node('s', node('g', tank));
    CHECK(told(""));
    SPAWN(&copy, .count = 1, .prefab = tank);
    CHECK(told("TGS"));
    SPAWN(NULL, .count = 1, .prefab = copy, .parent = tank);
    watch(health, "x", false);
    OK(weft_destroy(world, tank));
    CHECK(told("xxxxxx"));
    fixture_close();
    CHECK(told("xsxgxt"));
}

// a -+- b --- c
//    '- d --- e      d has the tag
static void grow_tree(weft_entity *a, weft_entity *b) {
    WEFT_COMPONENT(world, Health, .enableable = true, .on_add = gained, .on_remove = lost,
                   .skip_prefabs = true, .replace = true);
    *a = node('a', WEFT_NO_ENTITY);
    *b = node('b', *a);
    node('c', *b);
    weft_entity d = node('d', *a);
    node('e', d);
    OK(weft_add(world, d, WEFT_PREFAB));
    CHECK(told("ABCDEed"));
}

WORLD_TEST(templates, a_tag_or_a_parent_that_makes_or_unmakes_one_keeps_the_calls_in_pairs) {
    weft_entity a, b, holder = WEFT_CREATE(world, {WEFT_PREFAB});
    grow_tree(&a, &b);
    OK(weft_add(world, a, WEFT_PREFAB));
    CHECK(told("cba"));
    OK(weft_set_parent(world, b, holder));
    OK(weft_remove(world, a, WEFT_PREFAB));
    CHECK(told("A"));
    OK(weft_defer_set_parent(weft_world_commands(world), b, a));
    OK(weft_flush(world));
    CHECK(told("BC"));
    OK(weft_set_parent(world, a, holder));
    OK(weft_add(world, b, WEFT_PREFAB));
    OK(weft_set_parent(world, a, WEFT_NO_ENTITY));
    CHECK(told("cbaA"));
}

WORLD_TEST(templates, a_bulk_change_of_the_tag_tells_of_each_entity_once) {
    weft_entity a, b;
    grow_tree(&a, &b);
    OK(weft_add(world, b, frozen));
    OK(weft_add(world, a, frozen));
    OK(weft_bulk_add(world, QUERY(WEFT_WITH(frozen)), WEFT_PREFAB));
    CHECK(told("cba"));
    OK(weft_bulk_remove(world, QUERY(WEFT_WITH(WEFT_PREFAB)), WEFT_PREFAB));
    CHECK(told("ABCDE"));
}

static bool next_letter(const weft_world *of, weft_entity child, weft_entity parent, void *value,
                        void *user) {
    (void)of, (void)child, (void)parent, (void)user;
    ((Health *)value)->points++;
    return true;
}

WORLD_TEST(templates, a_move_in_place_has_its_new_values_before_it_is_observed) {
    WEFT_COMPONENT(world, Health, .enableable = true, .reparent = next_letter, .replace = true);
    watch(health, NULL, true);
    weft_entity part = node('a', WEFT_CREATE(world, {WEFT_PREFAB}));
    OK(weft_set_parent_in_place(world, part, WEFT_NO_ENTITY));
    CHECK(told("B"));
}

WORLD_TEST(templates, a_restore_brings_back_who_is_one) {
    weft_entity a, b;
    grow_tree(&a, &b);
    weft_snapshot before = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, before));
    OK(weft_add(world, a, WEFT_PREFAB));
    node('x', b);
    OK(weft_snapshot_restore(world, before));
    node('y', b);
    CHECK(told("cbaY"));
}

// It would take minutes if each call went up the whole chain.
WORLD_TEST(templates, a_long_chain_is_built_and_destroyed) {
    enum { LENGTH = 60000 };
    weft_observer_add(world, &(weft_observer_desc){health, gained, lost, .skip_prefabs = true});
    weft_entity last = node('a', WEFT_NO_ENTITY), holder = WEFT_CREATE(world, {WEFT_PREFAB});
    OK(weft_set_parent(world, last, holder));
    for (int i = 0; i < LENGTH; i++) last = node('b', last);
    OK(weft_destroy(world, holder));
    CHECK(told("Aa"));
}

static bool copy_letter(void *to, const void *from, void *user) {
    (void)user;
    *(Health *)to = *(const Health *)from;
    return true;
}

static void destroy_letter(void *value, void *user) {
    (void)user;
    note(toupper(((Health *)value)->points));
}

// r -+- a -+- c      and z alone. Observers write small letters, and destroy hooks capitals.
//    |     '- d
//    '- b
static void grow_owning_tree(void) {
    health = weft_component_add(
        world, &(weft_component_desc){"Letter", sizeof(Health), .transient = true,
                                      .hooks = {.copy = copy_letter, .destroy = destroy_letter},
                                      .on_remove = lost});
    node('z', WEFT_NO_ENTITY);
    weft_entity r = node('r', WEFT_NO_ENTITY), a = node('a', r);
    node('b', r);
    node('c', a);
    node('d', a);
}

WORLD_TEST(teardown, a_bulk_destroy_takes_children_first) {
    grow_owning_tree();
    OK(weft_bulk_destroy(world, QUERY(WEFT_WITH(health))));
    CHECK(told("zZcCbBdDaArR")); // the leaves' group has its rows in the order c, b, d
}

WORLD_TEST(teardown, the_worlds_end_takes_children_first) {
    grow_owning_tree();
    fixture_close();
    CHECK(told("zcdabrCDABRZ"));
}

WORLD_TEST(teardown, a_load_destroys_childrens_values_first) {
    weft_blob empty = {0};
    OK(weft_save(world, &(weft_save_desc){.blob = &empty}));
    grow_owning_tree();
    OK(weft_load(world, &(weft_load_desc){.data = empty.data, .size = empty.size}));
    weft_blob_free(&empty);
    CHECK(told("CDABRZ"));
}
