// Moving some entities from one world into another.
#include "state/saves.h"

#include <string.h>

TestSuite(export, .init = open_twins, .timeout = 120);

enum { MOST = 4096 };

// What became of each saved entity, by its index.
static weft_entity became[MOST];

static void note(weft_world *world, weft_entity saved, weft_entity entity, void *user) {
    (void)user;
    cr_assert(weft_alive(world, entity));
    became[(uint32_t)saved.id] = entity;
}

static weft_entity now(weft_entity saved) {
    return saved.id ? became[(uint32_t)saved.id] : saved;
}

static uint32_t move_over(weft_query query, weft_import_desc desc) {
    weft_blob blob = {0};
    uint32_t count;
    OK(weft_export(one.world, query, INTO(blob)));
    desc.from = *FROM(blob);
    desc.imported = note;
    OK(weft_import(two.world, &desc, &count));
    weft_blob_free(&blob);
    return count;
}

static weft_entity rival_of(const full_world *s, weft_entity entity) {
    return ((const FullStats *)weft_peek(s->world, entity, s->stats))->rival;
}

// A dead entity's slot may have been used again, and a reference to it must not follow the heir.
static bool follows(weft_entity was, weft_entity is) {
    return is.id == (weft_alive(one.world, was) ? now(was).id : 0);
}

static void compare(weft_entity was) {
    weft_entity is = now(was), children[2][64];
    const char *names[] = {"Position", "Velocity", "Stats",  "Block", "Health",      "Team",
                           "Trail",    "Label",    "Marked", "Ember", "weft.Prefab", "weft.Parent"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        weft_component a = weft_component_find(one.world, names[i]);
        weft_component b = weft_component_find(two.world, names[i]);
        cr_assert(weft_has(one.world, was, a) == weft_has(two.world, is, b) &&
                  weft_enabled(one.world, was, a) == weft_enabled(two.world, is, b));
    }
    const FullLabel *label = weft_peek(one.world, was, one.label);
    const FullPosition *position = weft_peek(one.world, was, one.position);
    if (label)
        cr_assert_str_eq(((const FullLabel *)weft_peek(two.world, is, two.label))->text,
                         label->text);
    if (position)
        cr_assert_arr_eq(weft_peek(two.world, is, two.position), position, sizeof *position);
    if (weft_has(one.world, was, one.stats))
        cr_assert(follows(rival_of(&one, was), rival_of(&two, is)));
    if (weft_has(one.world, was, one.trail)) {
        weft_span a = weft_buffer_peek(one.world, was, one.trail, 0);
        weft_span b = weft_buffer_peek(two.world, is, two.trail, 0);
        cr_assert_eq(a.count, b.count);
        for (uint32_t i = 0; i < a.count; i++)
            cr_assert(
                follows(((const FullTrail *)a.data)[i].met, ((const FullTrail *)b.data)[i].met));
    }
    uint32_t count = weft_list_children(one.world, was, children[0], 64);
    cr_assert_eq(weft_list_children(two.world, is, children[1], 64), count);
    for (uint32_t i = 0; i < count; i++) cr_assert(follows(children[0][i], children[1][i]));
}

Test(export, a_whole_world_joins_a_live_one_with_every_reference_remapped) {
    OK(full_world_populate(&one, 1, 2200));
    OK(full_world_populate(&two, 2, 700));
    for (int i = 0; i < 6; i++) EACH_TWIN(s) OK(weft_step(s->world, 0.02F));
    OK(weft_bulk_destroy(two.world, two.home_team)); // so that some of the new ids are reused ones
    uint32_t before = weft_world_inspect(two.world).entities;
    uint32_t count = move_over(one.everyone, (weft_import_desc){0});
    cr_assert_eq(count, weft_world_inspect(one.world).entities);
    cr_assert_eq(weft_world_inspect(two.world).entities, before + count);
    for (weft_iter it = weft_query_iter(one.world, one.everyone); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++) compare(it.batch.entities[i]);
    OK(full_world_step(&two, 1));
    close_twins();
}

Test(export, takes_the_matches_with_their_descendants_and_hangs_them_under_a_parent) {
    weft_entity above = WEFT_CREATE(one.world, {one.position}), e[4], found[4];
    for (int i = 0; i < 4; i++) e[i] = WEFT_CREATE(one.world, {i == 1 ? one.position : one.ember});
    OK(weft_set_parent(one.world, e[0], above));
    OK(weft_set_parent(one.world, WEFT_CREATE(one.world, {one.position}), above));
    OK(weft_set_parent(one.world, e[2], e[0]));
    OK(weft_set_parent(one.world, e[1], e[0]));
    cr_assert_eq(move_over(one.embers, (weft_import_desc){0}), 4);
    cr_assert_not(weft_has(two.world, now(e[0]), WEFT_PARENT));

    weft_entity level = WEFT_CREATE(two.world, {two.block});
    cr_assert_eq(move_over(one.embers, (weft_import_desc){.parent = level}), 4);
    cr_assert_eq(weft_list_children(two.world, level, found, 4), 2);
    cr_assert_arr_eq(found, ((weft_entity[]){now(e[3]), now(e[0])}), 2 * sizeof found[0]);
    cr_assert_eq(weft_list_children(two.world, now(e[0]), found, 4), 2);
    cr_assert_arr_eq(found, ((weft_entity[]){now(e[2]), now(e[1])}), 2 * sizeof found[0]);
    OK(weft_destroy(two.world, level));
    cr_assert_eq(weft_world_inspect(two.world).entities, 4);
    close_twins();
}

Test(export, leaves_out_rows_that_are_switched_off_and_keeps_the_bits_of_the_rest) {
    weft_entity e[200];
    for (int i = 0; i < 200; i++) {
        e[i] = WEFT_CREATE(one.world, {one.marked}, {one.health, &(FullHealth){i}},
                           {one.velocity, &(FullVelocity){{0, (float)i}}});
        OK(weft_enable(one.world, e[i], one.marked, i % 4 != 0));
        OK(weft_enable(one.world, e[i], one.health, i % 3 != 0));
    }
    weft_query marked = weft_query_create(one.world, &(weft_query_desc){{WEFT_WITH(one.marked)}});
    cr_assert_eq(move_over(marked, (weft_import_desc){0}), 150);
    cr_assert_eq(two.observed, 150);
    for (int i = 0; i < 200; i++) {
        cr_assert_eq(now(e[i]).id != 0, i % 4 != 0);
        if (i % 4 == 0) continue;
        FullVelocity velocity;
        OK(weft_get(two.world, now(e[i]), two.velocity, &velocity, 0));
        cr_assert_eq(velocity.v[1], i);
        cr_assert_eq(((const FullHealth *)weft_peek(two.world, now(e[i]), two.health))->points, i);
        cr_assert_eq(weft_enabled(two.world, now(e[i]), two.health), i % 3 != 0);
    }
    close_twins();
}

static weft_entity stand_in(weft_world *world, weft_entity saved, void *user) {
    (void)world;
    const weft_entity *pair = user;
    return saved.id == pair[0].id ? pair[1] : WEFT_NO_ENTITY;
}

Test(export, a_reference_to_an_entity_left_behind_is_null_unless_it_is_resolved) {
    weft_entity pair[] = {WEFT_CREATE(one.world, {one.block})};
    weft_entity entity =
        WEFT_CREATE(one.world, {one.ember}, {one.stats, &(FullStats){.rival = pair[0]}});
    WEFT_CREATE(two.world, {two.block}); // it has the id that was left behind
    move_over(one.embers, (weft_import_desc){0});
    cr_assert_eq(rival_of(&two, now(entity)).id, 0);
    weft_entity from_to[] = {pair[0], WEFT_CREATE(two.world, {two.block})};
    move_over(one.embers, (weft_import_desc){.resolve = stand_in, .user = from_to});
    cr_assert_eq(rival_of(&two, now(entity)).id, from_to[1].id);
    close_twins();
}

Test(export, remaps_references_in_split_and_shared_values) {
    weft_component links[2][2];
    for (int i = 0; i < 4; i++)
        links[i / 2][i % 2] = weft_component_add(
            i / 2 ? two.world : one.world,
            &(weft_component_desc){i % 2 ? "Split" : "Shared", sizeof(weft_entity),
                                   .kind = i % 2 ? WEFT_KIND_SPLIT : WEFT_KIND_SHARED,
                                   .fields = {{"to", WEFT_ENTITY}}});
    weft_entity leader = WEFT_CREATE(one.world, {one.ember}), found;
    weft_entity member =
        WEFT_CREATE(one.world, {one.ember}, {links[0][0], &leader}, {links[0][1], &leader});
    for (int round = 0; round < 3; round++) {
        move_over(one.embers, (weft_import_desc){0});
        for (int i = 0; i < 2; i++) {
            OK(weft_get(two.world, now(member), links[1][i], &found, 0));
            cr_assert_eq(found.id, now(leader).id);
        }
    }
    cr_assert_eq(weft_shared_values(two.world, links[1][0], NULL, 0), 3);
    close_twins();
}

Test(export, a_save_gives_an_import_its_entities_and_nothing_else) {
    OK(full_world_populate(&one, 1, 100));
    OK(weft_step(one.world, 0.125F));
    weft_blob blob = save_of(one.world);
    uint32_t count;
    OK(weft_import(two.world, &(weft_import_desc){*FROM(blob)}, &count));
    cr_assert_eq(count, weft_world_inspect(one.world).entities);
    cr_assert(weft_world_inspect(two.world).step == 0 && two.ledger.prefab.id == 0);
    weft_blob_free(&blob);
    close_twins();
}

static void duplicate_embers(weft_batch *batch) {
    const full_world *scene = batch->user;
    weft_blob blob = {0};
    OK(weft_export(batch->world, scene->embers, INTO(blob)));
    OK(weft_import(batch->world, &(weft_import_desc){*FROM(blob)}, NULL));
    weft_blob_free(&blob);
}

Test(export, works_in_an_exclusive_system_and_is_undone_by_a_restore) {
    OK(weft_spawn(two.world, &(weft_spawn_desc){300, .with = {{two.ember}, {two.label}}}, NULL));
    weft_system_add(two.world, &(weft_system_desc){.exclusive = duplicate_embers, .user = &two});
    uint64_t before = full_world_checksum(&two);
    weft_snapshot start = snapshot_of(two.world);
    for (int i = 0; i < 3; i++) OK(weft_step(two.world, 0));
    cr_assert_eq(weft_query_count(two.world, two.embers), 2400);
    OK(weft_snapshot_restore(two.world, start));
    cr_assert_eq(full_world_checksum(&two), before);
    close_twins();
}

Test(export, of_nothing_changes_nothing_and_bad_handles_are_refused) {
    weft_entity parent = WEFT_CREATE(two.world, {two.block});
    uint64_t before = weft_world_hash(two.world);
    cr_assert_eq(move_over(one.embers, (weft_import_desc){.parent = parent}), 0);
    cr_assert_eq(fresh_hash_of(two.world), before);
    weft_blob blob = save_of(one.world);
    OK(weft_destroy(two.world, parent));
    REFUSED(weft_import(two.world, &(weft_import_desc){*FROM(blob), parent}, NULL),
            WEFT_ERROR_HANDLE, "weft_import");
    REFUSED(weft_import(two.world, NULL, NULL), WEFT_ERROR_ARGUMENT, "desc");
    REFUSED(weft_export(one.world, two.embers, INTO(blob)), WEFT_ERROR_HANDLE, "query");
    weft_blob_free(&blob);
    close_twins();
}
