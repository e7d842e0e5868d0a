// The game around the abilities: input, levels, the opening scene, and playing it all again.
#include "field.h"

#include <weft/journal.h>
#include <weft/save.h>

TestSuite(game, .init = field_open, .fini = field_close, .timeout = 120);

static Game read_game(void) {
    Game game;
    cr_assert_eq(weft_singleton_get(the.world, the.arena.game, &game, sizeof game), WEFT_OK);
    return game;
}

static void post(Input input) {
    cr_assert_eq(weft_post(the.world, &(weft_message){the.arena.inputs, &input}), WEFT_OK);
}

/// Returns the player, who stands at (-17, 0) with a speed of 7, and waits for input.
static weft_entity start(uint32_t bots) {
    cr_assert(arena_populate(&the.arena, the.world, &(arena_desc){bots, 1, .seed = 5}));
    post((Input){0});
    weft_iter players = weft_query_iter(the.world, the.arena.players);
    cr_assert(weft_iter_next(&players));
    return players.batch.entities[0];
}

static void enable(const char *system, bool on) {
    cr_assert_eq(weft_system_enable(the.world, weft_system_find(the.world, system), on), WEFT_OK);
}

typedef struct audience {
    Show shows[64];
    uint64_t steps[64];
    uint32_t count;
    show_kind kind;
} audience;

static void note_show(weft_world *world, const weft_message *message, void *user) {
    audience *a = user;
    const Show *show = message->data;
    if (show->kind != a->kind || a->count == 64) return;
    a->steps[a->count] = weft_world_inspect(world).step;
    a->shows[a->count++] = *show;
}

static void watch(audience *a, show_kind kind) {
    *a = (audience){.kind = kind};
    cr_assert(
        weft_listener_add(the.world, &(weft_listener_desc){the.arena.shows, note_show, a}).id);
    cr_assert(weft_listener_add(the.world, &(weft_listener_desc){the.arena.news, note_show, a}).id);
}

Test(game, input_moves_its_own_player_at_no_more_than_full_speed) {
    weft_entity me = start(0);
    enable("slow zones", false);
    post((Input){.player = 1, .move_x = 1});
    field_step(5);
    EXPECT_NEAR(ITS(me, Position, position)->x, -17);
    post((Input){.move_x = 30, .move_y = 40});
    field_step(60);
    EXPECT_NEAR(ITS(me, Position, position)->x, -17 + 7 * 0.6);
    EXPECT_NEAR(ITS(me, Position, position)->y, 7 * 0.8);
    post((Input){.move_x = -1});
    field_step(120);
    EXPECT_NEAR(ITS(me, Position, position)->x, -20); // the wall
}

Test(game, input_that_is_no_number_or_no_ability_does_nothing) {
    weft_entity me = start(0);
    post((Input){0, NAN, INFINITY, NAN, -INFINITY, UINT32_MAX});
    field_step(3);
    EXPECT_NEAR(ITS(me, Position, position)->x, -17);
    EXPECT_NEAR(ITS(me, Mana, mana)->now, 100);
}

Test(game, either_checkpoint_raises_an_event_that_loads_the_next_level) {
    for (int side = -1; side <= 1; side += 2) {
        audience levels;
        weft_entity me = start(0), old_crate = field_prop(1, 1);
        watch(&levels, SHOW_LEVEL);
        *ITS(me, Position, position) = (Position){15.4f, 14.0f * (float)side};
        field_step(2);
        cr_assert_eq(field_count(the.arena.level_event), 0);
        ITS(me, Position, position)->x = 15.6f;
        field_step(1);
        cr_assert_eq(field_count(the.arena.level_event), 1);
        cr_assert_eq(read_game().level, 0);

        field_step(1);
        cr_assert_eq(read_game().level, 1);
        cr_assert_eq(field_count(the.arena.level_event), 0);
        cr_assert_eq(field_count(the.arena.checkpoint), 2);
        cr_assert(weft_has(the.world, read_game().goal, the.arena.checkpoint));
        cr_assert_not(weft_alive(the.world, old_crate));
        EXPECT_NEAR(ITS(me, Position, position)->x, -17);
        cr_assert_eq(ITS(me, Mana, mana)->level, 2);
        cr_assert(levels.count == 1 && levels.shows[0].which == 1);
        field_close();
        field_open();
    }
}

Test(game, a_bot_on_a_checkpoint_loads_nothing) {
    start(0);
    field_fighter(17, 14.5f, 0);
    field_step(3);
    cr_assert_eq(read_game().level, 0);
}

Test(game, zones_and_tweens_switch_off_without_touching_the_rest) {
    weft_entity me = field_fighter(0, 0, 0);
    weft_entity zone =
        WEFT_CREATE(the.world, {the.arena.position}, {the.arena.zone, &(Zone){50, 0.5f}},
                    {the.arena.tween, &(Tween){{0, 0}, {0, 8}, .steps = 120}});
    ITS(me, Intent, intent)->move = (Vec){1, 0};
    enable("slow zones", false);
    field_step(60);
    EXPECT_NEAR(ITS(me, Position, position)->x, 5);
    EXPECT_NEAR(ITS(zone, Position, position)->y, 4);

    enable("slow zones", true);
    enable("tweens", false);
    field_step(66); // zones look for fighters every sixth step
    EXPECT_NEAR(ITS(me, Position, position)->x, 5 + 0.5 + 2.5);
    EXPECT_NEAR(ITS(zone, Position, position)->y, 4);

    enable("tweens", true);
    field_step(60);
    EXPECT_NEAR(ITS(zone, Position, position)->y, 8);
    cr_assert_not(weft_has(the.world, zone, the.arena.tween));
}

Test(game, a_fallen_player_starts_again_and_fallen_bots_are_replaced) {
    weft_entity me = start(40);
    field_step(1);
    *ITS(me, Position, position) = (Position){3, 3};
    HEALTH_OF(me) = 0;
    field_step(1);
    EXPECT_NEAR(HEALTH_OF(me), 100);
    EXPECT_NEAR(ITS(me, Position, position)->x, -17);
    field_step(600);
    Tally tally;
    cr_assert_eq(weft_singleton_get(the.world, the.arena.tally, &tally, sizeof tally), WEFT_OK);
    cr_assert_gt(tally.deaths, 20);
    cr_assert_eq(field_count(the.arena.bot), 40);
}

Test(game, the_opening_scene_keeps_its_times_through_a_save_and_a_load) {
    start(0);
    field_step(50);
    weft_blob save = {0};
    cr_assert_eq(weft_save(the.world, &(weft_save_desc){.blob = &save}), WEFT_OK);
    field_close();
    field_open();
    cr_assert_eq(weft_load(the.world, &(weft_load_desc){.data = save.data, .size = save.size}),
                 WEFT_OK);
    weft_blob_free(&save);

    audience lines;
    watch(&lines, SHOW_LINE);
    field_step(100);
    weft_entity herald = read_game().herald;
    EXPECT_NEAR(ITS(herald, Position, position)->x, -17 + 3);
    cr_assert_geq(field_count(the.arena.statuses[STATUS_BURNING]), 3);
    field_step(102);
    cr_assert(weft_alive(the.world, herald));
    field_step(1);
    cr_assert_not(weft_alive(the.world, herald));
    cr_assert(lines.count == 2 && lines.steps[0] == 1 + 90 && lines.steps[1] == 1 + 180);
    cr_assert_str_eq(arena_line(lines.shows[0].which), "Crates burn as well as fighters do.");
}

static uint64_t play(uint32_t steps) {
    for (uint32_t i = 0; i < steps; i++) {
        post((Input){0, 1, (float)(i / 40 % 3) - 0.2f, 5, 0, i % 13});
        field_step(1);
    }
    return weft_world_hash(the.world);
}

Test(game, a_view_that_listens_changes_nothing) {
    start(30);
    uint64_t unwatched = play(100);
    field_close();
    field_open();
    audience casts;
    start(30);
    watch(&casts, SHOW_CAST);
    cr_assert_eq(play(100), unwatched);
    cr_assert_gt(casts.count, 0);
}

Test(game, a_replay_of_the_inputs_ends_on_the_recorded_hash) {
    weft_blob journal = {0};
    start(30);
    cr_assert_eq(weft_record_start(the.world, &(weft_record_desc){.to.blob = &journal}), WEFT_OK);
    play(100);
    enable("slow zones", false);
    uint64_t recorded = play(200);
    cr_assert_eq(weft_record_stop(the.world), WEFT_OK);
    field_close();
    field_open();

    weft_replay_info info;
    weft_load_desc from = {.data = journal.data, .size = journal.size};
    cr_assert_eq(weft_replay_start(the.world, &from, NULL), WEFT_OK);
    cr_assert_eq(weft_replay_step(the.world, UINT64_MAX, &info), WEFT_OK);
    cr_assert_eq(info.played, 300);
    cr_assert_eq(weft_world_hash(the.world), recorded);
    weft_blob_free(&journal);
}
