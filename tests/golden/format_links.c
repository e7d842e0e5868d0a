// The version 2 files of tests/fixtures must load, import and replay in every release and on every
// processor. The values here are what was put into them.
#include "fixtures/links.h"
#include "fixtures/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIXTURE(name) WEFT_SOURCE_DIR "/tests/fixtures/v2-" name ".weft"
#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d failed\n", __LINE__), exit(1)))

static fixture_program p;
static fixture_links kinds;

static const weft_entity ann = {0x100000000}, bob = {0x100000001}, hat = {0x100000002},
                         gone = {0x100000003};

static bool is_only(weft_entity entity, weft_link link, weft_direction direction,
                    weft_entity other) {
    weft_links links = weft_link_peek(p.world, entity, link, direction);
    return links.count == 1 && links.entities[0].id == other.id;
}

static void check_links(weft_entity a, weft_entity b, weft_entity owned) {
    weft_links known = weft_link_peek(p.world, a, kinds.knows, WEFT_TO_TARGETS);
    const Trust *trust = known.values;
    CHECK(known.count == 2 && known.entities[0].id == a.id && known.entities[1].id == b.id);
    CHECK(trust[0].level == 9 && trust[1].level == 3 && trust[1].through.id == owned.id);
    CHECK(is_only(b, kinds.knows, WEFT_TO_SOURCES, a));
    CHECK(is_only(b, kinds.owned_by, WEFT_TO_SOURCES, owned));
    CHECK(is_only(a, kinds.wed, WEFT_TO_TARGETS, b) && is_only(b, kinds.wed, WEFT_TO_TARGETS, a));
    CHECK(memcmp(weft_link_peek(p.world, b, kinds.wed, WEFT_TO_TARGETS).values, "ok", 2) == 0);
}

// Unused once had a link, so its block holds a change mark alone.
static void load_save(void) {
    CHECK(weft_load(p.world, &(weft_load_desc){.path = FIXTURE("save")}) == WEFT_OK);
    check_links(ann, bob, hat);
    CHECK(is_only(ann, kinds.caught_from, WEFT_TO_TARGETS, gone) && !weft_alive(p.world, gone));
    uint64_t hash = weft_world_hash(p.world);
    printf("save: %016" PRIx64 "\n", hash);
    CHECK(hash == 0x33704024ac8b332f);
    CHECK(weft_destroy(p.world, bob) == WEFT_OK && !weft_alive(p.world, hat));
}

static void import_export(void) {
    weft_create(p.world, NULL, 0);
    CHECK(weft_import(p.world, &(weft_import_desc){{.path = FIXTURE("export")}}, NULL) == WEFT_OK);
    check_links(bob, hat, gone); // each has the next index
    CHECK(weft_link_list(p.world, kinds.caught_from, NULL, NULL, NULL, 0, 0) == 0);
}

// It starts from the save's state. The console ends a link and makes one, and a step follows.
static void replay_journal(void) {
    weft_replay_info info;
    CHECK(!weft_replay_start(p.world, &(weft_load_desc){.path = FIXTURE("journal")}, &info));
    check_links(ann, bob, hat);
    CHECK(weft_replay_step(p.world, 1, &info) == WEFT_OK && info.finished && info.checked > 0);
    CHECK(is_only(ann, kinds.knows, WEFT_TO_TARGETS, bob));
    CHECK(is_only(hat, kinds.owned_by, WEFT_TO_TARGETS, ann));
}

int main(void) {
    void (*const parts[])(void) = {load_save, import_export, replay_journal};
    for (size_t i = 0; i < sizeof parts / sizeof parts[0]; i++) {
        CHECK(fixture_program_create(&p, (weft_world_desc){.threads = 1}));
        kinds = fixture_links_add(p.world);
        parts[i]();
        weft_world_destroy(p.world);
    }
    return 0;
}
