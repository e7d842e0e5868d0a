// What a scene's text becomes in the world.
#include "fixture.h"

#include <math.h>

TestSuite(load, ON_STAGES, .timeout = 120);

static void load_tour(void) {
    uint32_t count;
    cr_assert_eq(weft_scene_load(one.world, &(weft_scene_load_desc){TOUR}, &count), WEFT_OK, "%s",
                 one.log.message);
    cr_assert_eq(count, 10);
}

static weft_links targets(const char *path, weft_link link) {
    return weft_link_peek(one.world, at(path), link, WEFT_TO_TARGETS);
}

Test(load, fields_of_every_scalar_get_their_values) {
    load_tour();
    Every e = GET(Every, every, "café \"à\\/la\"");
    cr_assert(e.u64 == UINT64_MAX && e.i64 == INT64_MIN && e.f64 == 1e-7 && isnan(e.f32));
    cr_assert(e.list[0] == 0.1f && e.list[1] == 2 && e.list[2] == INFINITY);
    cr_assert(e.u32 == 1234567 && e.i16 == 0 && e.kind == GHOST && e.flag);
    cr_assert_str_eq(e.text, "a\nb");
}

Test(load, buffers_raw_bytes_and_transient_values_arrive) {
    load_tour();
    weft_span span = weft_buffer_peek(one.world, at("camp"), one.orders, sizeof(Order));
    const Order *orders = span.data;
    cr_assert(span.count == 3 && orders[0].kind == SHEEP && orders[1].kind == 3 &&
              !orders[2].by.id);
    SAME(orders[0].by, at("boss/gun"));
    cr_assert_arr_eq(weft_peek(one.world, at("camp"), one.raw), "\x01\xFF", 2);
    cr_assert_eq(GET(Sprite, sprite, "camp").pixel, 4);
}

Test(load, a_variant_overrides_single_fields_and_removes_components) {
    load_tour();
    Health tank = GET(Health, health, "Tank"), boss = GET(Health, health, "boss");
    cr_assert(tank.now == 50 && tank.most == 100 && boss.now == 50 && boss.most == 300);
    cr_assert(weft_has(one.world, at("Tank"), one.frozen) &&
              !weft_has(one.world, at("boss"), one.frozen));
    cr_assert(weft_enabled(one.world, at("Heavy"), one.health));
    cr_assert(!weft_enabled(one.world, at("boss"), one.health));
    cr_assert_eq(weft_list_children(one.world, at("boss"), NULL, 0), 1);
    cr_assert_eq(GET(Position, position, "boss/gun").y, -2.25f);
    cr_assert(!weft_has(one.world, at("Heavy/gun"), one.position));
}

Test(load, prefabs_and_their_children_are_tagged_and_copies_are_not) {
    load_tour();
    cr_assert(weft_has(one.world, at("Heavy"), WEFT_PREFAB) &&
              weft_has(one.world, at("Heavy/gun"), WEFT_PREFAB));
    cr_assert(!weft_has(one.world, at("boss"), WEFT_PREFAB) &&
              !weft_has(one.world, at("boss/gun"), WEFT_PREFAB));
}

Test(load, references_inside_a_prefab_point_into_each_copy) {
    load_tour();
    SAME(GET(Aim, aim, "Tank").at, at("Tank/gun"));
    SAME(GET(Aim, aim, "boss").at, at("boss/gun"));
    SAME(GET(Team, team, "boss/gun").leader, at("boss"));
    SAME(targets("boss/gun", one.follows).entities[0], at("boss"));
    Note note = GET(Note, note, "boss");
    SAME(note.author, at("boss"));
    cr_assert_str_eq(note.text, "hi");
    cr_assert_neq(note.text, GET(Note, note, "Tank").text);
}

Test(load, links_get_their_targets_and_values) {
    load_tour();
    weft_entity children[2];
    cr_assert_eq(weft_list_children(one.world, at("camp"), children, 2), 2);
    weft_links known = targets("boss", one.knows);
    cr_assert_eq(known.count, 2);
    const Knows *cook = (const Knows *)known.values + weft_links_position(known, children[0]);
    cr_assert_eq(cook->trust, 0.5f);
    SAME(cook->witness, children[1]);
    SAME(weft_link_peek(one.world, children[1], one.married, WEFT_TO_TARGETS).entities[0],
         at("camp/cook"));
}

// clang-format off
Test(load, either_end_of_a_copy_replaces_a_symmetric_link) {
    LOAD({"prefabs": [{"name": "Pair", "children": [{"name": "a", "links": {"Married": "b"}}, {"name": "b"}]},
                      {"name": "Parted", "from": "Pair", "children": [{"name": "b", "links": {"Married": null}}]}],
          "entities": [{"name": "kept", "from": "Pair"}, {"name": "parted", "from": "Parted"}]});
    LOAD({"entities": [{"name": "c"}, {"name": "later", "from": "Pair",
                                       "children": [{"name": "a", "links": {"Married": "c"}}]}]});
    cr_assert_eq(targets("kept/a", one.married).count, 1);
    cr_assert_eq(targets("parted/a", one.married).count, 0);
    cr_assert_eq(targets("later/b", one.married).count, 0);
    SAME(targets("later/a", one.married).entities[0], at("c"));
}
// clang-format on

Test(load, singletons_and_lattices_are_set_and_others_are_left) {
    weft_singleton_set(one.world, one.health, &(Health){1, 2}, 0);
    weft_lattice_set(one.world, one.raw, &(weft_lattice_desc){{5}});
    load_tour();
    LOAD({"singletons" : {"Health" : {"most" : 9}}});
    Aim aim;
    Health health;
    weft_cells cells;
    weft_singleton_get(one.world, one.aim, &aim, sizeof aim);
    weft_singleton_get(one.world, one.health, &health, sizeof health);
    SAME(aim.at, at("boss"));
    cr_assert(health.now == 1 && health.most == 9);
    cr_assert_eq(weft_lattice_open(one.world, one.raw, 0, false, &cells), WEFT_OK);
    cr_assert_eq(weft_lattice_open(one.world, one.grass, 0, false, &cells), WEFT_OK);
    cr_assert(cells.count == 4 && cells.shape.wraps[0] && !cells.shape.wraps[1]);
    cr_assert_arr_eq(cells.values, "\3\11\3\3", 4);
}

Test(load, a_rollback_undoes_a_load_over_the_same_singletons_and_lattice) {
    load_tour();
    uint64_t before = weft_world_hash(one.world);
    weft_snapshot snapshot = weft_snapshot_create(one.world);
    weft_snapshot_take(one.world, snapshot);
    LOAD({"lattices" : {"Grass" : {"size" : [ 2, 2 ], "wraps" : [true]}}});
    uint64_t mown = weft_world_hash(one.world);
    LOAD({"singletons" : {"Aim" : {"at" : null}}});
    cr_assert(mown != before && weft_world_hash(one.world) != mown);
    weft_snapshot_restore(one.world, snapshot);
    cr_assert_eq(weft_world_hash(one.world), before);
}

Test(load, it_makes_the_world_that_calls_in_the_same_order_make) {
    LOAD({
        "entities" : [
            {"components" : {"Health" : {"now" : 1}}}, {"components" : {"Frozen" : true}},
            {"components" : {"Health" : {"now" : 2}}}
        ]
    });
    WEFT_CREATE(two.world, {two.health, &(Health){1, 100}});
    WEFT_CREATE(two.world, {two.frozen});
    WEFT_CREATE(two.world, {two.health, &(Health){2, 100}});
    cr_assert_eq(weft_world_hash(one.world), weft_world_hash(two.world));
}

Test(load, a_name_means_the_nearest_entity_that_has_it) {
    LOAD({
        "entities" : [
            {"name" : "key"}, {
                "name" : "room",
                "children" : [
                    {"name" : "key"}, {"name" : "lamp"}, {
                        "name" : "door",
                        "components" : {"Order" : [ {"by" : "key"}, {"by" : "/key"} ]}
                    }
                ]
            },
            {"name" : "moth", "components" : {"Aim" : {"at" : "lamp"}}}
        ]
    });
    const Order *orders = weft_buffer_peek(one.world, at("room/door"), one.orders, 0).data;
    SAME(orders[0].by, at("room/key"));
    SAME(orders[1].by, at("key"));
    SAME(GET(Aim, aim, "moth").at, at("room/lamp"));
}

Test(load, a_later_scene_uses_the_prefabs_and_entities_of_an_earlier_one) {
    load_tour();
    const char *text = JSON({
        "entities" : [
            {
                "name" : "guard",
                "from" : "Heavy",
                "components" : {"Team" : {"leader" : "cook"}},
                "links" : {"Married" : "/boss"}
            },
            {"name" : "last"}
        ]
    });
    weft_scene_load_desc desc = {.text = text, .parent = at("camp")};
    cr_assert_eq(weft_scene_load(one.world, &desc, NULL), WEFT_OK, "%s", one.log.message);
    weft_entity children[4];
    cr_assert_eq(weft_list_children(one.world, at("camp"), children, 4), 4);
    SAME(children[2], at("camp/guard"));
    SAME(GET(Aim, aim, "camp/guard").at, at("camp/guard/gun"));
    SAME(GET(Team, team, "camp/guard").leader, at("camp/cook"));
    SAME(GET(Note, note, "camp/guard").author, at("camp/guard"));
    SAME(targets("boss", one.married).entities[0], at("camp/guard"));
    cr_assert_str_eq(GET(Note, note, "camp/guard").text, "hi");
    cr_assert_eq(GET(Health, health, "camp/guard").most, 300);
    cr_assert(!weft_has(one.world, at("camp/guard/gun"), WEFT_PREFAB));
}

static void count_live_aims(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)entity;
    *(int *)user += weft_has(world, ((const Aim *)value)->at, one.team);
}

Test(load, observers_see_finished_references) {
    int seen = 0;
    weft_observer_add(one.world, &(weft_observer_desc){one.aim, count_live_aims, .user = &seen});
    load_tour();
    cr_assert_eq(seen, 3);
}

static void load_in_system(weft_batch *batch) {
    (void)batch;
    load_tour();
    cr_assert(stage_write(&one, (weft_query){0}));
}

Test(load, an_exclusive_system_may_load_and_write) {
    weft_system_add(one.world, &(weft_system_desc){"stream", .exclusive = load_in_system});
    cr_assert_eq(weft_step(one.world, 0.1f), WEFT_OK);
    SAME(GET(Aim, aim, "boss").at, at("boss/gun"));
}

Test(load, a_failed_allocation_anywhere_changes_nothing) {
    int seen = 0, failures = 0;
    weft_observer_add(one.world, &(weft_observer_desc){one.aim, count_live_aims, .user = &seen});
    uint64_t before = weft_world_hash(one.world);
    for (uint64_t call = 1;; call++, failures++) {
        one.heap.fail_call = one.heap.calls + call;
        weft_status status = weft_scene_load(one.world, &(weft_scene_load_desc){TOUR}, NULL);
        one.heap.fail_call = 0;
        if (status == WEFT_OK) break;
        cr_assert(test_log_take(&one.log, WEFT_ERROR_MEMORY, "memory"), "call %d", (int)call);
        cr_assert(status == WEFT_ERROR_MEMORY && seen == 0 && weft_world_hash(one.world) == before);
    }
    cr_assert(failures > 100 && seen == 3);
}

Test(load, numbers_may_be_spelt_as_other_tools_export_them) {
    LOAD({
        "entities" : [ {
            "name" : "a",
            "components" :
                {"Position" : {"x" : "18.5", "y" : 1E2}, "Health" : {"now" : "-7", "most" : 3.0e1}}
        } ]
    });
    Position position = GET(Position, position, "a");
    Health health = GET(Health, health, "a");
    cr_assert(position.x == 18.5f && position.y == 100 && health.now == -7 && health.most == 30);
}
