// A world with every kind of state goes on from a save and a journal that another build wrote.
//
//   golden-travel write PREFIX    writes PREFIX.weft and PREFIX.journal
//   golden-travel read PREFIX     goes on from each, and compares with a run that never stopped
//
// With no arguments it does both. `./dev check platforms` has each platform read every other's.
#include "support/full_world.h"
#include "support/stress.h"

#include <stdio.h>
#include <string.h>
#include <weft/journal.h>

enum { SEED = 11, ENTITIES = 3000, STEPS = 12 };

static char save_path[1024], journal_path[1024];

// The direct changes between steps are no part of a journal, so it gets the state after them.
static void go_on(full_world *scene, bool recorded) {
    for (int step = 0; step < STEPS; step++) {
        if (step % 4 == 1) {
            STRESS_CHECK(full_world_meddle(scene, SEED + step) == WEFT_OK);
            STRESS_CHECK(!recorded || weft_record_state(scene->world) == WEFT_OK);
        }
        STRESS_CHECK(weft_step(scene->world, 0.02F) == WEFT_OK);
    }
}

static uint64_t run_from_the_start(bool writes) {
    static full_world scene;
    STRESS_CHECK(full_world_create(&scene, &(weft_world_desc){.threads = 1}, false));
    STRESS_CHECK(full_world_populate(&scene, SEED, ENTITIES) == WEFT_OK);
    for (int step = 0; step < STEPS; step++) STRESS_CHECK(full_world_step(&scene, SEED) == WEFT_OK);
    if (writes) {
        STRESS_CHECK(weft_save(scene.world, &(weft_save_desc){save_path}) == WEFT_OK);
        STRESS_CHECK(!weft_record_start(scene.world, &(weft_record_desc){{journal_path}, 1}));
    }
    go_on(&scene, writes);
    STRESS_CHECK(!writes || weft_record_stop(scene.world) == WEFT_OK);
    uint64_t hash = weft_world_hash(scene.world);
    STRESS_CHECK(full_world_destroy(&scene));
    return hash;
}

static void read_files(uint64_t hash) {
    static full_world scene;
    weft_world_desc desc = {.threads = 3, .mode = WEFT_MODE_EAGER};
    STRESS_CHECK(full_world_create(&scene, &desc, true));
    STRESS_CHECK(weft_load(scene.world, &(weft_load_desc){save_path}) == WEFT_OK);
    go_on(&scene, false);
    STRESS_CHECK(weft_world_hash(scene.world) == hash);

    weft_replay_info info;
    STRESS_CHECK(weft_replay_start(scene.world, &(weft_load_desc){journal_path}, &info) == WEFT_OK);
    STRESS_CHECK(weft_replay_step(scene.world, UINT64_MAX, &info) == WEFT_OK);
    STRESS_CHECK(info.finished && info.checked >= STEPS && weft_world_hash(scene.world) == hash);
    STRESS_CHECK(full_world_destroy(&scene));
}

int main(int argc, char **argv) {
    bool both = argc == 1, writes = both || strcmp(argv[1], "write") == 0;
    STRESS_CHECK(both || (argc == 3 && (writes || strcmp(argv[1], "read") == 0)));
    snprintf(save_path, sizeof save_path, "%s.weft", both ? "travel" : argv[2]);
    snprintf(journal_path, sizeof journal_path, "%s.journal", both ? "travel" : argv[2]);
    uint64_t hash = run_from_the_start(writes);
    if (both || !writes) read_files(hash);
    STRESS_CHECK(!both || (remove(save_path) == 0 && remove(journal_path) == 0));
    return 0;
}
