// Spawning, destroying, adding and removing, the host's own commands, and the journal of them all.
#include "console/fixture.h"

TestSuite(shape, .init = open_console, .fini = close_console, .timeout = 120);

Test(shape, spawn_takes_values_a_prefab_and_a_parent) {
    ANSWERS("spawn Position x=3 Frozen Team side=2 Path at=9", "spawned 2:1\n");
    ANSWERS("show 2",
            "entity 2:1\n  Position x=3 y=0\n  Team side=2\n  Path (length 1)\n    [0] at=9\n"
            "  Frozen\n");
    ANSWERS("spawn 3 from 0 under 1 Position x=8", "spawned 3:1 and 2 more\n");
    ANSWERS("show 5 Position", "entity 5:1\n  Position x=8 y=2\n");
    cr_assert_eq(weft_list_children(world, rock, NULL, 0), 3);
    ask("destroy 1");
    cr_assert_eq(weft_world_inspect(world).entities, 2);
}

Test(shape, components_and_elements_are_added_switched_and_removed) {
    ask("add 1 Velocity v[1]=4");
    ANSWERS("show 1 Velocity", "entity 1:1\n  Velocity v=0,4\n");
    ask("remove 1 Velocity");
    cr_assert_not(weft_has(world, rock, velocity));
    ask("add 0 Path at=6");
    ask("remove 0 Path[0]");
    ANSWERS("show 0 Path", "entity 0:1\n  Path (length 2)\n    [0] at=5\n    [1] at=6\n");
    ask("disable 0 Position");
    cr_assert_not(weft_enabled(world, hero, position));
}

Test(shape, a_mistake_changes_nothing) {
    uint64_t hash = weft_world_hash(world);
    REFUSED(weft_console_run(console, "spawn Position x=1 Teem"), WEFT_ERROR_MISSING, "\"Team\"");
    REFUSED(weft_console_run(console, "spawn 100001"), WEFT_ERROR_LIMIT, "from 1 to 100000");
    REFUSED(weft_console_run(console, "add 0 Position"), WEFT_ERROR_STATE, "already");
    REFUSED(weft_console_run(console, "remove 1 Team"), WEFT_ERROR_MISSING, "has no Team");
    REFUSED(weft_console_run(console, "remove 0 Path[2]"), WEFT_ERROR_MISSING, "length is 2");
    REFUSED(weft_console_run(console, "destroy 9"), WEFT_ERROR_HANDLE, "not alive");
    cr_assert_eq(weft_world_hash(world), hash);
}

static const char *warp(weft_world *of, const char *const *words, uint32_t count,
                        const weft_writer *out, void *user) {
    if (count != 1) return "give one place";
    WEFT_SET(of, hero, position, &(Position){*(float *)user});
    out->write(words[0], strlen(words[0]), out->user);
    return NULL;
}

static void add_warp(void) {
    static float place = 40;
    static const weft_console_command command = {"warp", "warp PLACE", "move the hero",
                                                 warp,   &place,       true};
    weft_console_destroy(console);
    console =
        weft_console_create(world, &(weft_console_desc){test_text_writer(&output),
                                                        .commands = &command, .command_count = 1});
}

Test(shape, a_hosts_command_is_run_listed_and_suggested) {
    add_warp();
    ANSWERS("WARP 'far away'", "far away");
    cr_assert_eq(hero_x(), 40);
    MENTIONS("help", "move the hero\n");
    REFUSED(weft_console_run(console, "warp"), WEFT_ERROR_CALLBACK, "warp: give one place");
    REFUSED(weft_console_run(console, "wrap"), WEFT_ERROR_MISSING, "did you mean \"warp\"");
    cr_assert_null(weft_console_create(world, &(weft_console_desc){.command_count = 1}));
    cr_assert(test_log_take(&logged, WEFT_ERROR_ARGUMENT, "needs a name"));
}

Test(shape, every_change_is_replayed_from_a_journal) {
    add_warp();
    weft_blob journal = {0};
    OK(weft_record_start(world, &(weft_record_desc){.to = {.blob = &journal}, .hash_every = 1}));
    OK(script("warp home\nstep\nspawn 2 from 0 under 1 Frozen\nname 2 twin\nadd 1 Team side=3\n"
              "remove 3 Path[1]\ndisable 3 Position\nstep\nremove 1 Every\ndestroy 0\nstep\n"));
    OK(weft_console_poll(console));
    uint64_t hash = weft_world_hash(world);
    OK(weft_record_stop(world));
    OK(weft_replay_start(world, &(weft_load_desc){.data = journal.data, .size = journal.size},
                         NULL));
    cr_assert_neq(weft_world_hash(world), hash);
    OK(weft_replay_step(world, UINT64_MAX, NULL));
    cr_assert_eq(weft_world_hash(world), hash);
    weft_blob_free(&journal);
}
