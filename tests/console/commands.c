// What each command answers and does.
#include "console/fixture.h"

#include <stdio.h>
#include <weft/profile.h>

TestSuite(commands, .init = open_console, .fini = close_console, .timeout = 120);

Test(commands, help_lists_all_or_one) {
    MENTIONS("help", "\npost CHANNEL [FIELD=VALUE]... [to ENTITY] ");
    ANSWERS("help exit", "quit                                            leave\n");
}

Test(commands, status_gives_the_step_and_the_hash) {
    char expected[96];
    ask("step 30");
    snprintf(expected, sizeof expected, "step 30, time 0.500 s, entities 2, hash %016llx\n",
             (unsigned long long)weft_world_hash(world));
    ANSWERS("status", expected);
}

Test(commands, lists_come_from_what_was_registered) {
    ask("disable move");
    ANSWERS("systems", "hurt                    enabled   early       once\n"
                       "move                    disabled  update      per batch\n");
    MENTIONS("components", "\nVelocity v=f32[2] (split)\nTeam side=u32 (shared)\n");
    MENTIONS("components", "\nEvery flag=bool name=char[6] i8=i8 i16=i16 i32=i32 i64=i64 u8=u8 "
                           "u16=u16 u32=u32 u64=u64 f32=f32 f64=f64 friend=entity (plain)\n");
    ANSWERS("channels", "Hit damage=i32 from=entity (0 delivered, 0 dropped)\n"
                        "Ping (0 delivered, 0 dropped)\n");
    MENTIONS("archetypes", "  Position, Every, Frozen\n");
    MENTIONS("schedule", "  order: hurt\n");
}

Test(commands, stats_starts_the_profiler_and_then_shows_its_figures) {
    ask("step 2");
    MENTIONS("stats", "The profiler is now on.");
    ask("step 3");
    MENTIONS("stats", "3 steps of ");
}

Test(commands, entities_lists_those_that_match) {
    ANSWERS("entities", "0:1  Position  Velocity  Team  Path\n"
                        "1:1  Position  Every  Frozen\n2 entities\n");
    ANSWERS("entities Position !Frozen", "0:1  Position x=1 y=2\n1 entity\n");
    ANSWERS("query Team, Path", "0:1  Team side=7  Path (length 2)\n1 entity\n");
    ANSWERS("entities Team Frozen", "0 entities\n");
    OK(weft_spawn(world, &(weft_spawn_desc){3000, .with = {{gravity}}}, NULL));
    ANSWERS("entities Gravity limit=1",
            "2:1  Gravity pull=0\n3000 entities; limit=3000 lists them all\n");
    MENTIONS("entities Gravity limit=3000", "\n3001:1  Gravity pull=0\n3000 entities\n");
}

Test(commands, show_gives_every_kind_of_component) {
    OK(weft_enable(world, hero, position, false));
    ANSWERS("show 0", "entity 0:1\n  Position x=1 y=2 (off)\n  Velocity v=60,0\n  Team side=7\n"
                      "  Path (length 2)\n    [0] at=4\n    [1] at=5\n");
    ANSWERS("show 1:1 Frozen", "entity 1:1\n  Frozen\n");
    ANSWERS("show Gravity", "Gravity pull=0\n");
}

Test(commands, set_changes_only_the_named_fields_of_every_kind) {
    ask("set 0 Position y=-2.5");
    ask("set 0 Velocity v[1]=3");
    ask("set 0:1 Team side=9");
    ask("set 0 Path[1] at=-6");
    ask("set Gravity pull=9.75");
    Velocity v;
    OK(weft_get(world, hero, velocity, &v, sizeof v));
    const Position *p = weft_peek(world, hero, position);
    const Path *steps = weft_buffer_peek(world, hero, path, sizeof(Path)).data;
    cr_assert(p->x == 1 && p->y == -2.5F && v.v[0] == 60 && v.v[1] == 3 && pull() == 9.75F);
    cr_assert(steps[0].at == 4 && steps[1].at == -6);
    cr_assert_eq(((const Team *)weft_peek(world, hero, team))->side, 9);
}

Test(commands, every_scalar_reads_and_prints_exactly_at_its_limits) {
#define LIMITS                                                                                     \
    "Every flag=true name=\"a \\\"\xC3\xA9\\x0a\" i8=-128 i16=-32768 i32=-2147483648 "             \
    "i64=-9223372036854775808 u8=255 u16=65535 u32=4294967295 u64=18446744073709551615 "           \
    "f32=1.0000001 f64=0.30000000000000004 friend=0:1"
    ask("set 1 " LIMITS);
    const Every *e = weft_peek(world, rock, every);
    cr_assert(e->flag && memcmp(e->name, "a \"\xC3\xA9\n", 6) == 0 && e->friend.id == hero.id);
    cr_assert(e->i8 == INT8_MIN && e->i16 == INT16_MIN && e->i32 == INT32_MIN &&
              e->i64 == INT64_MIN);
    cr_assert(e->u8 == 255 && e->u16 == 65535 && e->u32 == UINT32_MAX && e->u64 == UINT64_MAX);
    cr_assert(e->f32 == 0x1.000002p0F && e->f64 == 0.1 + 0.2);
    ANSWERS("show 1 Every", "entity 1:1\n  " LIMITS "\n");
    ask("set 1 Every flag=OFF, name='' u8=0x10 i8=+010 friend=null");
    cr_assert(!e->flag && !e->name[0] && e->u8 == 16 && e->i8 == 10 && !e->friend.id);
}

static bool copy_text(void *to, const void *from, void *user) {
    (void)user;
    const char *text = *(char *const *)from;
    *(char **)to = text ? strdup(text) : NULL;
    return true;
}

static void free_text(void *value, void *user) {
    (void)user;
    free(*(char **)value);
}

Test(commands, set_leaves_alone_bytes_that_may_be_pointers) {
    typedef struct {
        char *text;
    } Label;
    weft_hooks hooks = {.copy = copy_text, .destroy = free_text};
    weft_component label = WEFT_COMPONENT(world, Label, .hooks = hooks);
    OK(weft_set(world, hero, label, &(Label){"hello"}, 0));
    REFUSED(weft_console_run(console, "set 0 Label bytes[0]=1"), WEFT_ERROR_TYPE, "pointers");
    cr_assert_str_eq(((const Label *)weft_peek(world, hero, label))->text, "hello");
}

Test(commands, a_name_that_it_prints_can_be_typed_back) {
    weft_component odd = weft_component_add(world, &(weft_component_desc){"#a \"b\"=\n\xFF", 2});
    OK(weft_add(world, rock, odd));
#define ODD "\"#a \\\"b\\\"=\\x0a\\xff\""
    ask("set 1 " ODD " bytes=3,4");
    ANSWERS("entities " ODD, "1:1  " ODD " bytes=3,4\n1 entity\n");
}

Test(commands, a_post_reaches_the_next_step_and_watchers) {
    ask("watch Hit");
    ask("post Hit damage=5 from=1 to 0");
    ask("post Ping");
    cr_assert_eq(pull(), 0);
    ANSWERS("step", "step 1: Hit damage=5 from=1:1 to 0:1\n");
    cr_assert_eq(pull(), -5);
    ask("watch");
    ask("unwatch Hit");
    weft_channel_add(world, &(weft_channel_desc){"Late"});
    ask("post Hit");
    ask("post Ping");
    ask("post Late");
    ANSWERS("step", "step 2: Ping\nstep 2: Late\n");
    ask("unwatch");
    ask("post Ping");
    ANSWERS("step", "");
}

Test(commands, a_disabled_system_does_not_run) {
    ask("step 2");
    ask("disable move");
    ask("step 5");
    cr_assert_eq(hero_x(), 121);
    ask("enable move");
    ask("step");
    ask("step 0");
    cr_assert_eq(hero_x(), 181);
}

Test(commands, load_brings_back_what_was_saved) {
    ask("step");
    ask("save \"slot 1.weft\"");
    ask("step 3");
    ask("load 'slot 1.weft'");
    cr_assert(hero_x() == 61 && weft_world_inspect(world).step == 1);
    REFUSED(weft_console_run(console, "load slot2"), WEFT_ERROR_SYSTEM, "line 5: ");
}

Test(commands, no_files_refuses_save_and_load) {
    weft_console *guarded = weft_console_create(world, &(weft_console_desc){.no_files = true});
    REFUSED(weft_console_run(guarded, "save a"), WEFT_ERROR_STATE, "may not touch files");
    REFUSED(weft_console_run(guarded, "@9 load a"), WEFT_ERROR_STATE, "may not touch files");
    cr_assert_null(fopen("a", "r"));
    weft_console_destroy(guarded);
}

static void replay(const weft_blob *journal, const weft_record_desc *again) {
    weft_replay_info info;
    close_console();
    open_console();
    OK(weft_replay_start(world, &(weft_load_desc){.data = journal->data, journal->size}, NULL));
    if (again) OK(weft_record_start(world, again));
    OK(weft_replay_step(world, UINT64_MAX, &info));
    cr_assert(info.finished && info.played == 5 && info.checked >= 5);
    cr_assert(hero_x() == 100 + 2 + 2 && pull() == 0.5F - 3);
}

/// The copy is the caller's to free, and owes nothing to the world.
static weft_blob stop_recording(weft_blob *blob) {
    OK(weft_record_stop(world));
    weft_blob copy = {memcpy(malloc(blob->size), blob->data, blob->size), blob->size};
    weft_blob_free(blob);
    return copy;
}

Test(commands, changes_go_into_the_journal_and_into_a_journal_of_its_replay) {
    weft_blob blob = {0};
    weft_record_desc record = {{.blob = &blob}, .hash_every = 1};
    OK(weft_record_start(world, &record));
    OK(script("step\nsave a\nset 0 Position x=-1\nstep\nload a\nSET 0 position x=100 # here\n"
              "set 0 Velocity v=2,0\nset Gravity pull=0.5\npost Hit damage=3\nstep\n"
              "disable move\nstep\nenable move\n@4 set 0 Path[0] at=9\nstep\n"));
    OK(weft_console_poll(console));
    weft_blob first = stop_recording(&blob);
    replay(&first, &record);
    weft_blob second = stop_recording(&blob);
    replay(&second, NULL);
    MENTIONS("show 0 Path", "[0] at=9");
    free(first.data);
    free(second.data);
}
