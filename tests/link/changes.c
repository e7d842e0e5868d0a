// Making and ending links, and what deaths and prefabs do to them. See also stress/links.c.
#include "link/links.h"
#include "support/stress.h"

WORLD_TEST(links, move_no_row_and_make_no_archetype) {
    weft_entity e[100];
    spawn_numbered(e, 100, (weft_value){0});
    weft_link aims = KIND("Aims");
    weft_world_info before = weft_world_inspect(world);
    for (uint32_t i = 0; i < 100; i++) LINK(e[i], aims, e[99 - i]);
    CHECK(weft_world_inspect(world).archetypes == before.archetypes);
    CHECK(weft_world_inspect(world).layout_version == before.layout_version);
}

WORLD_TEST(links, a_kind_with_none_adds_nothing_to_the_hash) {
    weft_entity e[2];
    spawn_numbered(e, 2, (weft_value){0});
    uint64_t hash = weft_world_hash(world);
    weft_link knows = KIND("Knows", .many = true);
    LINK(e[0], knows, e[1]);
    CHECK(weft_world_hash(world) != hash);
    OK(weft_remove_link(world, e[0], knows, e[1]));
    CHECK(weft_world_hash(world) == hash);
}

WORLD_TEST(links, kinds_are_listed_and_refuse_what_they_cannot_be) {
    weft_link first = KIND("First"), second = KIND("Second", .many = true, BOND_TYPE);
    weft_link_info info;
    CHECK(weft_link_at(world, 1, &info) && info.link.id == second.id);
    CHECK(info.desc.many && info.desc.field_count == 2 && strcmp(info.desc.name, "Second") == 0);
    CHECK(!weft_link_at(world, 2, &info) && KIND("First").id == first.id);
    CHECK(!KIND("First", .many = true).id);
    LOGGED(WEFT_ERROR_TYPE, "is registered already");
    CHECK(!KIND("Twin", .symmetric = true, .on_target_death = WEFT_LINK_DESTROY_SOURCE).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "cannot destroy its source");
    CHECK(!KIND("Large", .size = WEFT_MAX_LINK_SIZE + 1).id);
    LOGGED(WEFT_ERROR_LIMIT, "the limits are");
    CHECK(!KIND("Odd", .on_target_death = (weft_link_rule)3).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "on_target_death");
}

// Long lists are changed in another way than short ones, and tidied later.
WORLD_TEST(links, long_lists_stay_in_order_with_their_values) {
    enum { COUNT = 6000 };
    static weft_entity e[COUNT];
    static uint32_t expected[COUNT]; // zero for no link
    spawn_numbered(e, COUNT, (weft_value){0});
    weft_link knows = KIND("Knows", .many = true, .size = sizeof(uint32_t)), likes = KIND("Likes");
    uint64_t random = 1;
    for (uint32_t round = 0; round < 12; round++) {
        for (uint32_t left = 1U << (round + 3); left > 0; left--) {
            uint32_t i = stress_below(&random, COUNT);
            expected[i] = stress_below(&random, round % 3 == 2 ? 2 : 50);
            OK(expected[i] ? weft_set_link(world, e[0], knows, e[i], &expected[i], 0)
                           : weft_remove_link(world, e[0], knows, e[i]));
            LINK(e[i], likes, e[expected[i] ? 0 : 1]);
        }
        CHECK(!validate_world(world));
        weft_links known = UP(e[0], knows);
        uint32_t at = 0;
        for (uint32_t i = 0; i < COUNT; i++)
            if (expected[i])
                CHECK(known.entities[at].id == e[i].id &&
                      ((const uint32_t *)known.values)[at++] == expected[i]);
        CHECK(at == known.count && is_list(DOWN(e[0], likes), known.entities, at));
    }
}

WORLD_TEST(links, a_long_cycle_of_owners_dies_with_no_memory) {
    enum { COUNT = 100000 };
    static weft_entity e[COUNT];
    weft_entity child, spared;
    SPAWN(e, COUNT);
    SPAWN(&child, 1, .parent = e[500]);
    SPAWN(&spared, 1);
    weft_link owned = KIND("OwnedBy", .on_target_death = WEFT_LINK_DESTROY_SOURCE);
    for (uint32_t i = 0; i < COUNT; i++) LINK(e[i], owned, e[(i + 1) % COUNT]);
    heap.fail_all = true;
    OK(weft_destroy(world, e[7]));
    heap.fail_all = false;
    CHECK(entity_count() == 1 && weft_alive(world, spared) && !validate_world(world));
}

WORLD_TEST(links, history_outlasts_a_target_and_the_reuse_of_its_index) {
    weft_entity e[2], heir;
    SPAWN(e, 2);
    weft_link caught = KIND("CaughtFrom", .many = true, .on_target_death = WEFT_LINK_KEEP);
    LINK(e[0], caught, e[1]);
    OK(weft_destroy(world, e[1]));
    SPAWN(&heir, 1);
    CHECK((uint32_t)heir.id == (uint32_t)e[1].id && DOWN(heir, caught).count == 0);
    LINK(e[0], caught, heir);
    LISTS(UP(e[0], caught), e[1], heir);
    OK(weft_remove_link(world, e[0], caught, e[1]));
    LISTS(DOWN(heir, caught), e[0]);
    FAILS(weft_set_link(world, e[0], caught, (weft_entity){heir.id + (2ULL << 32)}, NULL, 0),
          WEFT_ERROR_HANDLE, "the target of CaughtFrom");
}

static void note_link(weft_world *in, weft_entity source, weft_entity to, const void *value,
                      void *user) {
    (void)in, (void)user;
    note("+%u>%u=%u ", (uint32_t)source.id, (uint32_t)to.id, ((const Bond *)value)->strength);
}

static void note_unlink(weft_world *in, weft_entity source, weft_entity to, const void *value,
                        void *user) {
    CHECK(weft_alive(in, source) && weft_alive(in, to));
    note("-%u>%u=%u ", (uint32_t)source.id, (uint32_t)to.id, ((const Bond *)value)->strength);
    if (user) OK(weft_destroy(in, source));
}

WORLD_TEST(links, observers_hear_of_the_links_that_a_new_partner_ends) {
    weft_entity e[4];
    SPAWN(e, 4);
    weft_link wed =
        KIND("Wed", .symmetric = true, BOND_TYPE, .on_link = note_link, .on_unlink = note_unlink);
    OK(weft_set_link(world, e[0], wed, e[1], &(Bond){1}, 0));
    OK(weft_set_link(world, e[2], wed, e[3], &(Bond){2}, 0));
    OK(weft_set_link(world, e[3], wed, e[2], &(Bond){3}, 0));
    TRACED("+0>1=1 +2>3=2 ");
    OK(weft_set_link(world, e[1], wed, e[2], &(Bond){4}, 0));
    TRACED("-1>0=1 -2>3=3 +1>2=4 ");
    OK(weft_destroy(world, e[2]));
    TRACED("-2>1=4 ");
}

WORLD_TEST(links, an_observers_changes_wait_for_the_one_that_fired_it) {
    weft_entity e[3];
    SPAWN(e, 3);
    weft_link needs = KIND("Needs", BOND_TYPE, .on_unlink = note_unlink, .user = e);
    LINK(e[0], needs, e[1]);
    LINK(e[1], needs, e[2]);
    OK(weft_destroy(world, e[2]));
    TRACED("-1>2=0 -0>1=0 ");
    CHECK(entity_count() == 0);
}

WORLD_TEST(links, copies_of_a_prefab_link_to_their_own_parts_and_to_outsiders) {
    weft_entity tank, gun, flag, copies[2];
    SPAWN(&flag, 1);
    SPAWN(&tank, 1, .with = {{WEFT_PREFAB}});
    SPAWN(&gun, 1, .parent = tank);
    weft_link knows = KIND("Knows", .many = true, BOND_TYPE);
    OK(weft_set_link(world, tank, knows, gun, &(Bond){5, tank}, 0));
    OK(weft_set_link(world, tank, knows, flag, &(Bond){6, gun}, 0));
    SPAWN(copies, 2, tank);
    for (uint32_t i = 0; i < 2; i++) {
        CHECK(weft_list_children(world, copies[i], &gun, 1) == 1);
        weft_links known = UP(copies[i], knows);
        LISTS(known, flag, gun);
        CHECK(bond_at(known, 0).through.id == gun.id && bond_at(known, 0).strength == 6);
        CHECK(bond_at(known, 1).through.id == copies[i].id);
    }
    LISTS(DOWN(flag, knows), tank, copies[0], copies[1]);
}

// So many that pages share blocks of memory, which they leave as they grow.
WORLD_TEST(links, a_large_build_has_both_directions_and_can_be_changed) {
    enum { COUNT = 3000, EACH = 100, PAIRS = COUNT * EACH };
    static weft_entity e[COUNT], sources[PAIRS], targets[PAIRS];
    static uint32_t values[PAIRS];
    SPAWN(e, COUNT);
    weft_link knows = KIND("Knows", .many = true, .size = sizeof(uint32_t));
    for (uint32_t shuffled = 0; shuffled < 2; shuffled++) {
        for (uint32_t i = 0; i < PAIRS; i++) {
            uint32_t pair = shuffled ? i * 7 % PAIRS : i, source = pair / EACH;
            sources[i] = e[source];
            targets[i] = e[(source + pair % EACH * 13) % COUNT];
            values[i] = (uint32_t)targets[i].id + shuffled;
        }
        OK(weft_bulk_link(world, knows, &(weft_bulk_link_desc){PAIRS, sources, targets, values}));
        for (uint32_t i = 0; i < COUNT; i++) {
            weft_links known = UP(e[i], knows);
            CHECK(known.count == EACH && DOWN(e[i], knows).count == EACH);
            CHECK(((const uint32_t *)known.values)[7] == (uint32_t)known.entities[7].id + shuffled);
        }
        LINK(e[0], knows, e[1]);
        OK(weft_remove_link(world, e[0], knows, e[1]));
        OK(weft_world_shrink(world));
    }
    CHECK(!validate_world(world));
}

WORLD_TEST(links, a_bad_pair_is_named_and_no_link_is_made) {
    static weft_entity sources[3000], targets[3000];
    SPAWN(sources, 3000);
    SPAWN(targets, 3000);
    OK(weft_destroy(world, targets[2999]));
    weft_link knows = KIND("Knows", .many = true);
    FAILS(weft_bulk_link(world, knows, &(weft_bulk_link_desc){3000, sources, targets}),
          WEFT_ERROR_HANDLE, "pair 2999, the target of Knows");
    CHECK(weft_link_list(world, knows, NULL, NULL, NULL, 0, 0) == 0);
}

WORLD_TEST(links, all_of_a_kind_are_listed_in_canonical_order) {
    weft_entity e[600], sources[4] = {0}, targets[4] = {0};
    Bond bonds[4];
    SPAWN(e, 600);
    weft_link knows = KIND("Knows", .many = true, BOND_TYPE);
    OK(weft_bulk_link(world, knows,
                      &(weft_bulk_link_desc){4, (weft_entity[]){e[599], e[3], e[599], e[3]},
                                             (weft_entity[]){e[9], e[8], e[1], e[7]},
                                             (Bond[]){{1}, {2}, {3}, {4}}}));
    CHECK(weft_link_list(world, knows, sources, targets, bonds, sizeof(Bond), 3) == 4);
    LISTS(((weft_links){sources, .count = 4}), e[3], e[3], e[599], {0});
    LISTS(((weft_links){targets, .count = 4}), e[7], e[8], e[1], {0});
    CHECK(bonds[0].strength == 4 && bonds[1].strength == 2 && bonds[2].strength == 3);
}

WORLD_TEST(links, a_snapshot_holds_little_more_than_what_changed) {
    enum { COUNT = 100000 };
    static weft_entity e[COUNT];
    SPAWN(e, COUNT);
    weft_link aims = KIND("Aims");
    OK(weft_bulk_link(world, aims, &(weft_bulk_link_desc){COUNT - 1, e, e + 1}));
    weft_snapshot first = weft_snapshot_create(world), second = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, first));
    LINK(e[5], aims, e[90000]);
    int64_t before = heap.live_bytes;
    OK(weft_snapshot_take(world, second));
    CHECK(heap.live_bytes - before < COUNT * 2); // a whole copy takes 24 bytes for each
    OK(weft_snapshot_restore(world, first));
    LISTS(DOWN(e[6], aims), e[5]);
    LISTS(DOWN(e[90000], aims), e[89999]);
}

WORLD_TEST(links, a_shrink_gives_back_the_memory_of_those_that_ended) {
    static weft_entity e[5000];
    SPAWN(e, 5000);
    weft_link knows = KIND("Knows", .many = true);
    weft_bulk_link_desc pairs = {4999, e, e + 1};
    weft_link_info info;
    OK(weft_bulk_link(world, knows, &pairs));
    CHECK(weft_link_at(world, 0, &info) && info.count == 4999 && info.bytes > 16 * 4999ULL);
    pairs.remove = true;
    OK(weft_bulk_link(world, knows, &pairs));
    OK(weft_world_shrink(world));
    CHECK(weft_link_at(world, 0, &info) && info.count == 0 && info.bytes == 0);
}

WORLD_TEST(links, a_bulk_change_may_be_given_the_worlds_own_lists) {
    enum { ITEMS = 40 };
    weft_entity items[ITEMS], owners[2], ends[ITEMS];
    spawn_numbered(items, ITEMS, (weft_value){0});
    spawn_numbered(owners, 2, (weft_value){0});
    weft_link carried = KIND("CarriedBy");
    for (uint32_t i = 0; i < ITEMS; i++) {
        LINK(items[i], carried, owners[0]);
        ends[i] = owners[1];
    }
    LINK(owners[1], carried, owners[1]);
    OK(weft_bulk_link(world, carried,
                      &(weft_bulk_link_desc){ITEMS, DOWN(owners[0], carried).entities, ends}));
    CHECK(DOWN(owners[0], carried).count == 0 && DOWN(owners[1], carried).count == ITEMS + 1);
    OK(weft_bulk_link(
        world, carried,
        &(weft_bulk_link_desc){ITEMS, DOWN(owners[1], carried).entities, ends, .remove = true}));
    LISTS(DOWN(owners[1], carried), owners[1]);
}

WORLD_TEST(links, only_a_command_takes_a_value_that_holds_a_provisional_handle) {
    weft_entity e[2];
    spawn_numbered(e, 2, (weft_value){0});
    weft_link knows = KIND("Knows", BOND_TYPE);
    weft_commands *commands = weft_world_commands(world);
    Bond bond = {1, WEFT_DEFER_CREATE(commands, {position})};
    FAILS(weft_set_link(world, e[0], knows, e[1], &bond, 0), WEFT_ERROR_HANDLE,
          "weft_defer_set_link");
    FAILS(weft_bulk_link(world, knows, &(weft_bulk_link_desc){1, e, e + 1, &bond}),
          WEFT_ERROR_HANDLE, "weft_defer_set_link");
    CHECK(UP(e[0], knows).count == 0);
    OK(weft_defer_set_link(commands, e[0], knows, e[1], &bond, 0));
    OK(weft_flush(world));
    CHECK(weft_alive(world, bond_at(UP(e[0], knows), 0).through));
}
