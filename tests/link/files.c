// Links in differences, saves, exports and imports.
#include "link/links.h"

#include <stdlib.h>

static weft_blob blob;
static weft_entity e[4];

#define SAVED(...) (&(weft_load_desc){.data = blob.data, .size = blob.size, __VA_ARGS__})

// 0 knows 1 and 2, and once knew 3. Entities 0 and 1 are frozen.
static weft_link make_scene(void) {
    weft_link knows = KIND("Knows", .many = true, .on_target_death = WEFT_LINK_KEEP, BOND_TYPE);
    SPAWN(e, 2, .with = {{frozen}});
    SPAWN(e + 2, 2);
    for (uint8_t i = 1; i < 4; i++)
        OK(weft_set_link(world, e[0], knows, e[i], &(Bond){i, e[1]}, 0));
    OK(weft_destroy(world, e[3]));
    return knows;
}

static void save_and_start_again(void) {
    make_scene();
    OK(weft_save(world, &(weft_save_desc){.blob = &blob}));
    weft_blob copy = {malloc(blob.size), blob.size};
    memcpy(copy.data, blob.data, blob.size);
    weft_blob_free(&blob);
    blob = copy;
    fixture_close();
    fixture_open();
}

WORLD_TEST(link_files, a_load_follows_an_alias_and_widens_a_value) {
    save_and_start_again();
    typedef struct {
        weft_entity through;
        double strength;
    } Wide;
    weft_link met = KIND(
        "Met", .many = true, .on_target_death = WEFT_LINK_KEEP, .size = sizeof(Wide),
        .fields = {WEFT_FIELD(Wide, through, WEFT_ENTITY), WEFT_FIELD(Wide, strength, WEFT_F64)});
    FAILS(weft_load(world, SAVED()), WEFT_ERROR_SCHEMA, "link Knows, which this world lacks");
    OK(weft_load(world, SAVED(.aliases = {{.from = "Knows", .to = "Met"}})));
    LISTS(UP(e[0], met), e[1], e[2], e[3]);
    LISTS(DOWN(e[2], met), e[0]);
    CHECK(((const Wide *)UP(e[0], met).values)[2].strength == 3);
    free(blob.data);
}

WORLD_TEST(link_files, a_load_loses_no_link_unless_it_may) {
    save_and_start_again();
    weft_link knows = KIND("Knows", .many = true, BOND_TYPE);
    KIND("One", .on_target_death = WEFT_LINK_KEEP, BOND_TYPE);
    FAILS(weft_load(world, SAVED()), WEFT_ERROR_SCHEMA, "links Knows to dead targets");
    FAILS(weft_load(world, SAVED(.aliases = {{.from = "Knows", .to = "One"}})), WEFT_ERROR_SCHEMA,
          "several targets of Knows");
    OK(weft_load(world, SAVED(.allow_loss = true)));
    LISTS(UP(e[0], knows), e[1], e[2]);
    free(blob.data);
}

static weft_entity same(weft_world *in, weft_entity saved, void *user) {
    (void)in, (void)user;
    return saved;
}

static void note_copy(weft_world *in, weft_entity saved, weft_entity entity, void *user) {
    (void)in;
    ((weft_entity *)user)[(uint32_t)saved.id] = entity;
}

WORLD_TEST(link_files, an_import_remaps_ends_and_values_and_asks_about_outsiders) {
    weft_link knows = make_scene();
    weft_entity copy[2];
    OK(weft_export(world, QUERY(WEFT_WITH(frozen)), &(weft_save_desc){.blob = &blob}));
    weft_import_desc desc = {*SAVED(), .imported = note_copy, .user = copy};
    OK(weft_import(world, &desc, NULL));
    LISTS(UP(copy[0], knows), copy[1]);
    CHECK(bond_at(UP(copy[0], knows), 0).through.id == copy[1].id);
    desc.resolve = same;
    OK(weft_import(world, &desc, NULL));
    LISTS(UP(copy[0], knows), e[2], e[3], copy[1]);
    LISTS(DOWN(e[2], knows), e[0], copy[0]);
    weft_blob_free(&blob);
}

WORLD_TEST(link_files, an_import_that_runs_out_of_memory_changes_nothing) {
    make_scene();
    OK(weft_save(world, &(weft_save_desc){.blob = &blob}));
    uint64_t hash = weft_world_hash(world), nth = 1;
    for (;; nth++) {
        heap.fail_call = heap.calls + nth;
        weft_status status = weft_import(world, &(weft_import_desc){*SAVED()}, NULL);
        heap.fail_call = 0;
        CHECK(!validate_world(world));
        if (status == WEFT_OK) break;
        LOGGED(WEFT_ERROR_MEMORY, "");
        CHECK(weft_world_hash(world) == hash);
    }
    CHECK(nth > 10);
    weft_blob_free(&blob);
}

WORLD_TEST(link_files, a_difference_names_the_source_the_kind_and_the_field) {
    weft_world *other = weft_world_create(&(weft_world_desc){.threads = 1});
    weft_link_desc desc = {"Knows", true, BOND_TYPE};
    weft_link here = weft_link_add(world, &desc), there = weft_link_add(other, &desc);
    SPAWN(e, 2);
    OK(weft_spawn(other, &(weft_spawn_desc){2}, NULL));
    OK(weft_set_link(other, e[1], there, e[0], &(Bond){2}, 0));
    weft_difference found;
    OK(weft_world_diff(world, other, &found));
    CHECK(found.part == WEFT_PART_LINK && found.entity.id == e[1].id);
    CHECK(strstr(found.text, "link Knows to entity 0:1 is in the second world only"));
    OK(weft_set_link(world, e[1], here, e[0], &(Bond){1}, 0));
    OK(weft_world_diff(world, other, &found));
    CHECK(strcmp(found.field, "strength") == 0 && strstr(found.text, "1 and 2"));
    weft_world_destroy(other);
}
