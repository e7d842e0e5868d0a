// Each ability of scenes/trials.json does what the file says, on a field cleared of all else.
#include "arena/view.h"
#include "common/scene.h"
#include "field.h"
#include "support/hooks.h"

#include <stdio.h>
#include <weft/scene.h>

static bool load(arena *a, weft_world *world, const char *text) {
    weft_scene_load_desc desc = {.path = ARENA_TRIALS, .text = text};
    return weft_scene_load(world, &desc, NULL) == WEFT_OK && arena_adopt_scene(a, world);
}

static weft_query query_with(weft_component component) {
    return weft_query_create(the.world, &(weft_query_desc){.terms = {WEFT_WITH(component)}});
}

static void open_trials(void) {
    field_open();
    cr_assert(load(&the.arena, the.world, NULL));
    cr_assert_eq(weft_bulk_destroy(the.world, query_with(the.arena.position)), WEFT_OK);
}

TestSuite(trials, .init = open_trials, .fini = field_close, .timeout = 120);

static weft_entity place(const char *prefab, float x, float y) {
    weft_entity entity;
    weft_spawn_desc desc = {1, weft_name_find(the.world, WEFT_NO_ENTITY, prefab),
                            .with = {{the.arena.position, &(Position){x, y}}}};
    cr_assert(desc.prefab.id && weft_spawn(the.world, &desc, &entity) == WEFT_OK);
    return entity;
}

static weft_entity zone(float x, float factor) {
    return WEFT_CREATE(the.world, {the.arena.position, &(Position){x, 0}},
                       {the.arena.zone, &(Zone){3, factor}});
}

static weft_entity only(weft_component component) {
    weft_iter it = weft_query_iter(the.world, query_with(component));
    cr_assert(field_count(component) == 1 && weft_iter_next(&it));
    return it.batch.entities[0];
}

static bool alive(weft_entity entity) {
    return weft_alive(the.world, entity);
}

#define AT(entity) ITS(entity, Position, position)
#define WALK(entity, x, y) (ITS(entity, Intent, intent)->move = (Vec){x, y})

Test(trials, solid_fighters_stop_at_each_other_and_at_pillars_and_part_if_they_overlap) {
    weft_entity left = field_fighter(-3, 0, 0), right = field_fighter(3, 0, 1);
    weft_entity walker = field_fighter(-5, 10, 0), pillar = place("Pillar", 0, 10);
    weft_entity twins[] = {place("Fighter", 0, -10), place("Fighter", 0, -10)};
    WALK(left, 1, 0), WALK(right, -1, 0), WALK(walker, 1, 0);
    field_step(120);
    EXPECT_NEAR(AT(left)->x, -0.7);
    EXPECT_NEAR(AT(right)->x, 0.7);
    EXPECT_NEAR(AT(walker)->x, -1.9);
    EXPECT_NEAR(AT(pillar)->x, 0);
    EXPECT_NEAR(vec_length(vec_between(*AT(twins[0]), *AT(twins[1]))), 1.4);
}

Test(trials, a_phase_walk_passes_through_enemies_and_gains_speed_once_from_each) {
    weft_entity me = field_fighter(-10, 0, 0), ally = field_fighter(5, 0, 0);
    weft_entity foes[] = {field_fighter(-7, 0, 1), field_fighter(-4, 0, 1)};
    field_fighter(-7, 3, 1);
    field_cast(me, "phase walk", 0, 0);
    WALK(me, 1, 0);
    field_step(40);
    EXPECT_NEAR(SPEED_OF(me), 5 + 2);
    field_step(140);
    EXPECT_NEAR(SPEED_OF(me), 5 + 2 + 2);
    EXPECT_NEAR(AT(me)->x, AT(ally)->x - 1.4);
    EXPECT_NEAR(AT(foes[0])->x, -7);
    field_step(130);
    EXPECT_NEAR(SPEED_OF(me), 5);
    WALK(me, -1, 0);
    field_step(150);
    EXPECT_NEAR(AT(me)->x, AT(foes[1])->x + 1.4);
}

Test(trials, hay_has_no_health_yet_catches_fire_and_passes_it_on) {
    weft_entity lit = place("Hay", 7, 0), next = place("Hay", 8.5f, 0), far = place("Hay", 12, 0);
    cr_assert_not(weft_has(the.world, lit, the.arena.health));
    field_cast(field_fighter(0, 0, 0), "ignite", 5, 0);
    field_step(60);
    weft_component burning = the.arena.statuses[STATUS_BURNING];
    cr_assert(weft_has(the.world, lit, burning) && !weft_has(the.world, next, burning));
    field_step(30);
    cr_assert(!alive(lit) && weft_has(the.world, next, burning));
    field_step(300);
    cr_assert(!alive(next) && alive(far));
}

Test(trials, the_sphere_bounces_off_walls_and_pillars_and_kills_even_the_invulnerable) {
    weft_entity me = field_fighter(10, 0, 0), foe = field_fighter(5, 0, 1),
                aside = field_fighter(5, 2, 1);
    place("Pillar", 0, 0);
    *ITS(foe, Health, health) = (Health){1e9f, 1e9f};
    ITS(foe, BaseStats, base_stats)->values[STAT_FRAILTY] = 0;
    field_cast(me, "bouncing sphere", 20, 0);
    weft_entity sphere = only(the.arena.bouncy);
    // At 10 m/s: 8.4 m to the wall, 13.2 m back to the foe, and 4.4 m on to the pillar.
    field_step(120);
    cr_assert(ITS(sphere, Heading, heading)->x < 0 && alive(foe));
    field_step(20);
    cr_assert_not(alive(foe));
    field_step(30);
    cr_assert_gt(ITS(sphere, Heading, heading)->x, 0);
    field_step(140);
    cr_assert_not(alive(sphere));
    EXPECT_NEAR(HEALTH_OF(me) + HEALTH_OF(aside), 200);
}

Test(trials, wolves_cost_gold_fight_for_their_caster_and_are_not_replaced) {
    weft_entity me = field_fighter(0, 0, 1), foe = field_fighter(6, 0, 0);
    *ITS(foe, Health, health) = (Health){1e4f, 1e4f};
    ITS(me, Gold, gold)->amount = 24;
    field_cast(me, "hire wolves", 1, 0);
    cr_assert(field_count(the.arena.summoned) == 0 && ITS(me, Gold, gold)->amount == 24);
    ITS(me, Gold, gold)->amount = 26;
    field_cast(me, "hire wolves", 1, 0);
    cr_assert(field_count(the.arena.summoned) == 2 && ITS(me, Gold, gold)->amount == 1);
    field_step(400);
    cr_assert(HEALTH_OF(foe) < 1e4f && HEALTH_OF(me) == 100);
    weft_iter wolves = weft_query_iter(the.world, query_with(the.arena.summoned));
    cr_assert(weft_iter_next(&wolves));
    HEALTH_OF(wolves.batch.entities[0]) = 0;
    field_step(1);
    cr_assert_eq(field_count(the.arena.bot), 1);
    field_step(200);
    cr_assert_eq(field_count(the.arena.bot), 0);
}

Test(trials, a_summon_copies_any_prefab_with_its_children) {
    cr_assert(load(&the.arena, the.world,
                   "{\"prefabs\": [{\"name\": \"Bog\", \"components\": {\"Zone\": {\"radius\": 2, "
                   "\"speed_factor\": 0.2}},"
                   "\"children\": [{\"components\": {\"Checkpoint\": {}}}]}],"
                   "\"entities\": [{\"components\": {\"Ability\": {\"name\": \"bog\", \"key\": "
                   "\"j\", \"range\": 9},"
                   "\"Effect\": [{\"kind\": \"summon\", \"prefab\": \"Bog\", \"steps\": 20}]}}]}"));
    weft_entity me = field_fighter(0, 0, 0), foe = field_fighter(8, 0, 1);
    field_cast(me, "bog", 8, 0);
    field_step(7);
    EXPECT_NEAR(SPEED_OF(foe), 1);
    EXPECT_NEAR(SPEED_OF(me), 5);
    cr_assert_eq(field_count(the.arena.checkpoint), 1);
    field_step(20);
    cr_assert_eq(field_count(the.arena.zone) + field_count(the.arena.checkpoint), 0);
    EXPECT_NEAR(SPEED_OF(foe), 5);
}

Test(trials, an_ability_may_need_the_game_s_own_equipment) {
    cr_assert(load(&the.arena, the.world,
                   "{\"entities\": [{\"components\": {\"Ability\": {\"name\": \"rest\", \"key\": "
                   "\"j\", \"needs_item\": \"shield\"},"
                   "\"Effect\": [{\"kind\": \"heal\", \"amount\": 5}]}}]}"));
    weft_entity fighters[EQUIPMENT_KINDS];
    for (int kind = 0; kind < EQUIPMENT_KINDS; kind++) {
        fighters[kind] = field_fighter(3 * (float)kind, 0, 0);
        HEALTH_OF(fighters[kind]) = 10;
        WEFT_SET(
            the.world, fighters[kind], the.arena.modifiers,
            &(Modifier){UINT64_MAX, 0, (uint16_t)kind, STAT_SPEED, MODIFY_ADD, FROM_EQUIPMENT});
        field_cast(fighters[kind], "rest", 0, 0);
        EXPECT_NEAR(HEALTH_OF(fighters[kind]), kind == SHIELD ? 15 : 10);
    }
}

Test(trials, smite_needs_the_relic_which_is_fetched_and_raises_maximum_health) {
    weft_entity me = field_fighter(0, 0, 0), foe = field_fighter(5, 0, 1),
                relic = place("Loot", 0, 5);
    WEFT_SET(the.world, relic, the.arena.items, &(Item){"relic", 20, STAT_MAX_HEALTH, MODIFY_ADD});
    field_cast(me, "smite", 5, 0);
    EXPECT_NEAR(HEALTH_OF(foe), 100);
    field_cast(me, "fetch", 0, 5);
    field_step(10);
    cr_assert_not(alive(relic));
    field_cast(me, "smite", 5, 0);
    EXPECT_NEAR(HEALTH_OF(foe), 55);
    EXPECT_NEAR(ITS(me, Health, health)->most, 120);
}

Test(trials, a_prayer_needs_the_shrine) {
    weft_entity inside = field_fighter(-10, 0, 0), in_mud = field_fighter(10, 0, 0);
    WEFT_SET(the.world, zone(-10, 1), the.arena.terrain, &(Terrain){"shrine"});
    zone(10, 0.5f);
    HEALTH_OF(inside) = HEALTH_OF(in_mud) = 10;
    field_step(6);
    field_cast(inside, "pray", 0, 0);
    field_cast(in_mud, "pray", 0, 0);
    EXPECT_NEAR(HEALTH_OF(inside), 60);
    EXPECT_NEAR(HEALTH_OF(in_mud), 10);
}

Test(trials, a_blood_pact_costs_health_but_never_the_last) {
    weft_entity me = field_fighter(0, 0, 0), foe = field_fighter(2, 0, 1);
    HEALTH_OF(me) = 30;
    field_cast(me, "blood pact", 0, 0);
    EXPECT_NEAR(HEALTH_OF(me), 30);
    HEALTH_OF(me) = 70;
    field_cast(me, "blood pact", 0, 0);
    field_cast(me, "blood pact", 0, 0); // cooling down, so free
    EXPECT_NEAR(HEALTH_OF(me), 40);
    field_cast(me, "strike", 2, 0);
    EXPECT_NEAR(HEALTH_OF(foe), 100 - 2 * 14);
}

Test(trials, fortify_raises_maximum_health_for_a_while_and_keeps_its_share) {
    weft_entity me = field_fighter(0, 0, 0);
    HEALTH_OF(me) = 50;
    field_cast(me, "fortify", 0, 0);
    field_step(300);
    EXPECT_NEAR(ITS(me, Health, health)->most, 150);
    EXPECT_NEAR(HEALTH_OF(me), 75);
    field_step(1);
    EXPECT_NEAR(ITS(me, Health, health)->most, 100);
    EXPECT_NEAR(HEALTH_OF(me), 50);
}

Test(trials, an_earthquake_hits_every_enemy_however_far) {
    weft_entity me = field_fighter(-19, -19, 0), foe = field_fighter(19, 19, 1);
    weft_entity ally = field_fighter(0, 0, 0), crate = field_prop(9000, 0);
    field_cast(me, "earthquake", 0, 0);
    EXPECT_NEAR(HEALTH_OF(foe), 80);
    EXPECT_NEAR(HEALTH_OF(crate), 10);
    EXPECT_NEAR(HEALTH_OF(me) + HEALTH_OF(ally), 200);
}

Test(trials, the_fallen_leave_a_corpse_that_only_one_of_two_can_raise) {
    weft_entity me = field_fighter(-3, 0, 0), rival = field_fighter(3, 0, 0);
    HEALTH_OF(field_fighter(0, 2, 1)) = 0;
    field_step(1);
    weft_entity corpse = only(the.arena.summoned);
    cr_assert_eq(ITS(corpse, Body, body)->kind, BODY_CORPSE);
    ITS(rival, Intent, intent)->ability = arena_find_ability(&the.arena, "raise dead");
    field_cast(me, "raise dead", 0, 0);
    field_step(1);
    cr_assert_not(alive(corpse));
    weft_entity skeleton = only(the.arena.summoned);
    cr_assert(ITS(skeleton, Body, body)->team == 0 && HEALTH_OF(skeleton) == 60);
    EXPECT_NEAR(vec_length(vec_between(*AT(skeleton), (Vec){0, 2})), 0);
    cr_assert_eq(ITS(me, Gold, gold)->amount + ITS(rival, Gold, gold)->amount, 3 * 10);
}

Test(trials, winter_falls_on_the_world_and_so_on_those_who_come_later) {
    weft_entity me = field_fighter(0, 0, 0);
    field_cast(me, "winter", 0, 0);
    field_step(100);
    weft_entity newcomer = field_fighter(15, 15, 1);
    field_step(7);
    EXPECT_NEAR(SPEED_OF(me), 2.5);
    EXPECT_NEAR(SPEED_OF(newcomer), 2.5);
    field_step(194);
    EXPECT_NEAR(SPEED_OF(me) + SPEED_OF(newcomer), 10);
}

Test(trials, a_fast_zone_speeds_up_and_combines_with_a_slow_one) {
    weft_entity in_fast = field_fighter(-2, 0, 0), in_both = field_fighter(2, 0, 0);
    zone(0, 2), zone(0, 2), zone(4, 0.25f);
    field_step(7);
    EXPECT_NEAR(SPEED_OF(in_fast), 10);
    EXPECT_NEAR(SPEED_OF(in_both), 2.5);
}

Test(trials, one_input_moves_every_figure_of_a_player_and_their_puppets) {
    weft_entity me = field_fighter(0, 0, 0), twin = field_fighter(0, 10, 0);
    weft_add(the.world, me, the.arena.player);
    weft_add(the.world, twin, the.arena.player);
    field_cast(me, "reflection", 0, -5);
    weft_entity reflection = only(the.arena.puppet);
    field_cast(me, "doubles", 0, 1);
    weft_post(the.world, &(weft_message){the.arena.inputs, &(Input){.move_x = 1}});
    field_step(60);
    EXPECT_NEAR(AT(me)->x, 5);
    EXPECT_NEAR(AT(twin)->x, 5);
    cr_assert_eq(field_count(the.arena.puppet), 3);
    for (weft_iter it = weft_query_iter(the.world, query_with(the.arena.puppet));
         weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++)
            EXPECT_NEAR(AT(it.batch.entities[i])->x,
                        it.batch.entities[i].id == reflection.id ? -5 : 5);
}

static float camera_shake(view *v) {
    cr_assert(view_gather(v));
    return hypotf(v->camera.centre[0], v->camera.centre[1]);
}

Test(trials, two_earthquakes_and_a_sphere_shake_the_camera_as_much_as_one_earthquake) {
    static arena_view seen;
    static view v;
    view_init(&v, the.world);
    cr_assert(arena_view_add(&seen, &the.arena, the.world, &v));
    weft_entity casters[] = {field_fighter(0, 0, 0), field_fighter(5, 5, 0),
                             field_fighter(-5, 5, 0)};
    EXPECT_NEAR(camera_shake(&v), 0);
    field_cast(casters[0], "bouncing sphere", 0, -9);
    EXPECT_NEAR(camera_shake(&v), 0.2);
    ITS(casters[1], Intent, intent)->ability = arena_find_ability(&the.arena, "earthquake");
    field_cast(casters[2], "earthquake", 0, 0);
    EXPECT_NEAR(camera_shake(&v), 0.7);
    field_step(15);
    EXPECT_NEAR(camera_shake(&v), 0.35);
    field_step(15);
    EXPECT_NEAR(camera_shake(&v), 0);
    view_release(&v);
}

Test(trials, a_scene_replaces_an_ability_by_name_and_an_edit_counts_at_once) {
    cr_assert(load(&the.arena, the.world,
                   "{\"entities\": [{\"name\": \"new\", \"components\": {\"Effect\": [{\"kind\": "
                   "\"damage\", \"amount\": 1}],"
                   "\"Ability\": {\"name\": \"strike\", \"key\": \"f\", \"area\": \"circle\", "
                   "\"targets\": \"enemies\"}}}]}"));
    cr_assert_eq(arena_find_ability(&the.arena, "strike"), 1);
    weft_entity me = field_fighter(0, 0, 0), foe = field_fighter(-9, 0, 1);
    field_cast(me, "strike", 0, 0);
    ITS(weft_name_find(the.world, WEFT_NO_ENTITY, "new"), Ability, definition)->radius = 10;
    field_cast(me, "strike", 0, 0);
    EXPECT_NEAR(HEALTH_OF(foe), 99);
}

Test(trials, a_faulty_definition_is_refused_by_name) {
    static const char *const cases[][2] = {
        {"\"Ability\": {}", "needs a name"},
        {"\"Ability\": {\"name\": \"a\", \"targets\": \"foes\"}", "\"a\" has targets other than"},
        {"\"Ability\": {\"name\": \"a\", \"targets\": \"world\"}", "the component World"},
        {"\"Ability\": {\"name\": \"a\", \"colour\": \"red\"}", "has a colour"},
        {"\"Ability\": {\"name\": \"a\", \"radius\": \"nan\"}", "not finite"},
        {"\"Ability\": {\"name\": \"a\"}, \"Effect\": [{}]", "no kind"},
        {"\"Ability\": {\"name\": \"a\"}, \"Effect\": [{\"kind\": \"status\", \"status\": 99}]",
         "unknown"},
        {"\"Ability\": {\"name\": \"a\"}, \"Effect\": [{\"kind\": \"summon\"}]", "not a prefab"},
        {"\"Ability\": {\"name\": \"a\"}, \"Effect\": [{\"kind\": \"summon\", \"count\": 257}]",
         "more than 256"},
        {"\"Trigger\": [{\"ability\": \"b\"}], \"weft.Prefab\": {}", "Trigger casts \"b\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[256];
        snprintf(text, sizeof text, "{\"entities\": [{\"components\": {%s}}]}", cases[i][0]);
        test_log log = {0};
        arena a = {0};
        weft_world *world =
            weft_world_create(&(weft_world_desc){.threads = 1, .logger = test_log_logger(&log)});
        cr_assert(arena_setup(&a, world) && !load(&a, world, text), "%s", text);
        cr_assert(test_log_take(&log, WEFT_ERROR_ARGUMENT, cases[i][1]), "%s", text);
        weft_world_destroy(world);
        arena_release(&a);
    }
}

/// Bots never try some abilities, so the player tries each in turn, and can always afford it.
static void play_hero(const arena *a, weft_world *world, uint32_t step) {
    weft_entity hero = weft_name_find(world, WEFT_NO_ENTITY, "hero");
    if (step % 4) return;
    WEFT_SET(world, hero, a->mana, &(Mana){100, 100, 3});
    Input input = {.move_x = 1, .ability = a->ability_count - step / 4 % a->ability_count};
    cr_assert_eq(weft_post(world, &(weft_message){a->inputs, &input, sizeof input}), WEFT_OK);
}

/// Half way, the game moves through a save to a world that has never seen the scene.
static uint64_t hash_of_a_fight(weft_world_desc desc, bool through_a_save) {
    arena a = {0};
    weft_world *world = weft_world_create(&desc);
    cr_assert(arena_setup(&a, world) && load(&a, world, NULL) && arena_add_bots(&a, world, 100));
    for (uint32_t step = 0; step < 240; step++) {
        play_hero(&a, world, step);
        cr_assert_eq(weft_step(world, 1.0f / ARENA_RATE), WEFT_OK);
        if (step != 120 || !through_a_save) continue;
        weft_blob blob = {0};
        cr_assert_eq(weft_save(world, &(weft_save_desc){.blob = &blob}), WEFT_OK);
        weft_world_destroy(world);
        arena_release(&a);
        a = (arena){0};
        world = weft_world_create(&desc);
        cr_assert(arena_setup(&a, world));
        cr_assert_eq(weft_load(world, &(weft_load_desc){.data = blob.data, .size = blob.size}),
                     WEFT_OK);
        weft_blob_free(&blob);
    }
    cr_assert_gt(
        weft_query_count(
            world, weft_query_create(world, &(weft_query_desc){.terms = {WEFT_WITH(a.puppet)}})),
        0);
    uint64_t hash = weft_world_hash(world);
    weft_world_destroy(world);
    arena_release(&a);
    return hash;
}

Test(trials, the_whole_scene_plays_the_same_on_any_threads_and_through_a_save) {
    uint64_t serial =
        hash_of_a_fight((weft_world_desc){.threads = 1, .mode = WEFT_MODE_SERIAL}, false);
    cr_assert_neq(serial, 0);
    cr_assert_eq(hash_of_a_fight((weft_world_desc){.threads = 8, .mode = WEFT_MODE_EAGER}, false),
                 serial);
    cr_assert_eq(hash_of_a_fight((weft_world_desc){.threads = 3, .mode = WEFT_MODE_EAGER}, true),
                 serial);
}
