// Names and paths.
#include "schedule/modes.h"

#define AT(path) weft_name_find(world, WEFT_NO_ENTITY, path).id

static weft_entity named(weft_entity parent, const char *name) {
    weft_entity entity;
    SPAWN(&entity, .count = 1, .parent = parent);
    OK(weft_name_set(world, entity, name));
    return entity;
}

static const char *path_of(weft_entity from, weft_entity entity) {
    static char text[256];
    CHECK(weft_name_path(world, from, entity, text, sizeof text) == strlen(text));
    return text;
}

WORLD_TEST(names, a_path_leads_to_its_entity_whatever_the_names_hold) {
    weft_entity fleet = named(WEFT_NO_ENTITY, "fleet"), plain = named(fleet, NULL);
    weft_entity odd = named(plain, "a/b\\c"), last = named(odd, "0:1");
    cr_assert_str_eq(path_of(WEFT_NO_ENTITY, last), "fleet/1:1/a\\/b\\\\c/\\0:1");
    CHECK(AT(path_of(WEFT_NO_ENTITY, last)) == last.id);
    CHECK(weft_name_find(world, plain, path_of(plain, last)).id == last.id);
    CHECK(weft_name_find(world, last, "/fleet").id == fleet.id);
    CHECK(!AT("") && !AT("/") && !AT("fleet/") && !AT("fleet//1:1") && !AT("1:1") && !AT("Fleet"));
    char cut[8];
    CHECK(weft_name_path(world, WEFT_NO_ENTITY, plain, cut, sizeof cut) == 9);
    cr_assert_str_eq(cut, "fleet/1");
    CHECK(weft_name_path(world, last, fleet, NULL, 0) == 0);
    LOGGED(WEFT_ERROR_ARGUMENT, "entity 0:1 \"fleet\" is not below");
}

WORLD_TEST(names, a_world_without_names_has_no_component_for_them) {
    uint64_t hash = weft_world_hash(world);
    CHECK(!AT("nobody") && !weft_component_find(world, "weft.Name").id);
    CHECK(weft_name_component(world).id == frozen.id + 1 && weft_world_hash(world) == hash);
}

WORLD_TEST(names, copies_of_a_prefab_get_the_names_below_its_root) {
    weft_entity tank = named(WEFT_NO_ENTITY, "tank"), gun = named(tank, "gun"), copy;
    OK(weft_add(world, tank, WEFT_PREFAB));
    SPAWN(&copy, .count = 1, .prefab = tank);
    CHECK(!weft_has(world, copy, weft_name_component(world)) && AT("tank/gun") == gun.id);
    weft_entity own = weft_name_find(world, copy, "gun");
    CHECK(own.id && own.id != gun.id);
}

WORLD_TEST(names, a_save_brings_them_to_a_world_that_has_had_none) {
    weft_entity gun = named(named(WEFT_NO_ENTITY, "tank"), "gun");
    uint64_t hash = weft_world_hash(world);
    weft_blob blob = {0};
    OK(weft_save(world, &(weft_save_desc){.blob = &blob}));
    weft_load_desc saved = {.data = blob.data, .size = blob.size};
    weft_world *other = weft_world_create(&(weft_world_desc){.threads = 1});
    OK(weft_load(other, &saved));
    CHECK(weft_name_find(other, WEFT_NO_ENTITY, "tank/gun").id == gun.id);
    CHECK(weft_world_hash(other) == hash);
    weft_difference difference;
    OK(weft_name_set(other, gun, "gum"));
    OK(weft_world_diff(world, other, &difference));
    CHECK(strstr(difference.text, "\"tank/gun\": weft.Name"));
    weft_world_destroy(other);
    OK(weft_import(world, &(weft_import_desc){saved, named(WEFT_NO_ENTITY, "depot")}, NULL));
    CHECK(AT("depot/tank/gun") && AT("depot/tank/gun") != gun.id);
    weft_blob_free(&blob);
}

WORLD_TEST(names, messages_give_the_end_of_a_long_path) {
    weft_entity entity = named(WEFT_NO_ENTITY, "top");
    FAILS(weft_enable(world, entity, health, true), WEFT_ERROR_MISSING,
          "0:1 \"top\" has no Health");
    for (int i = 0; i < 100; i++) entity = named(entity, "under");
    FAILS(weft_enable(world, entity, health, true), WEFT_ERROR_MISSING, "100:1 \"...der/under/");
    char name[WEFT_MAX_NAME + 2] = {0};
    FAILS(weft_name_set(world, entity, memset(name, 'n', WEFT_MAX_NAME + 1)), WEFT_ERROR_LIMIT,
          "255");
    OK(weft_name_set(world, entity, name + 1));
}

static void rename_rows(weft_batch *batch) {
    CHECK(weft_name_find(batch->world, WEFT_NO_ENTITY, "old").id == batch->entities->id);
    OK(weft_defer_set(batch->commands, *batch->entities, weft_name_component(batch->world), "new",
                      3));
}

MODE_TEST(names, systems_read_them_freely_and_change_them_by_command) {
    weft_entity entity = named(WEFT_NO_ENTITY, "old");
    CHECK(!TRY_SYSTEM(.terms = {WEFT_WRITE(weft_name_component(world))}, .each = rename_rows).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "holds names");
    SYSTEM(.each = rename_rows);
    STEP();
    CHECK(AT("new") == entity.id && !AT("old"));
}

WORLD_TEST(names, one_that_is_stored_with_a_terminator_ends_there) {
    const char padded[16] = "scout";
    weft_entity entity = WEFT_CREATE(world, {weft_name_component(world), padded, sizeof padded});
    CHECK(AT("scout") == entity.id);
    cr_assert_str_eq(path_of(WEFT_NO_ENTITY, entity), "scout");
}

static void ask_for_names(weft_batch *batch) {
    CHECK(!weft_name_component(batch->world).id);
}

WORLD_TEST(names, a_system_that_would_register_them_is_told_to_do_that_earlier) {
    SYSTEM(.once = ask_for_names);
    FAILS(weft_step(world, 0), WEFT_ERROR_STATE, "once before the first step");
}
