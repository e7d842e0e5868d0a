// Each ability does what its line of the table says, and the table is all that it needs.
#include "field.h"
#include "support/hooks.h"

TestSuite(abilities, .init = field_open, .fini = field_close, .timeout = 120);

static bool has_status(weft_entity entity, status_kind kind) {
    return weft_has(the.world, entity, the.arena.statuses[kind]);
}

Test(abilities, a_strike_hits_enemies_and_props_in_its_cone) {
    weft_entity me = field_fighter(0, 0, 0), ally = field_fighter(0, 1, 0);
    weft_entity crate = field_prop(0, 1.5f), ahead = field_fighter(0, 2.9f, 1);
    weft_entity far = field_fighter(0, 3.1f, 1), behind = field_fighter(0, -1, 1);
    // The cone is 0.8 radians either way, and tan 0.8 is 1.03.
    weft_entity inside = field_fighter(1, 1, 1), outside = field_fighter(-1.06f, 1, 1);
    field_cast(me, "strike", 0, 50);
    EXPECT_NEAR(HEALTH_OF(ahead), 86);
    EXPECT_NEAR(HEALTH_OF(inside), 86);
    EXPECT_NEAR(HEALTH_OF(crate), 16);
    const weft_entity spared[] = {me, ally, far, behind, outside};
    for (int i = 0; i < 5; i++) EXPECT_NEAR(HEALTH_OF(spared[i]), 100);
}

Test(abilities, a_cooldown_runs_from_the_start_of_the_last_cast) {
    weft_entity me = field_fighter(0, 0, 0), foe = field_fighter(1, 0, 1);
    for (int step = 0; step < 24; step++) field_cast(me, "strike", 1, 0);
    EXPECT_NEAR(HEALTH_OF(foe), 86);
    field_cast(me, "strike", 1, 0);
    EXPECT_NEAR(HEALTH_OF(foe), 72);
}

Test(abilities, a_cast_needs_its_mana_and_level_and_a_refused_one_costs_nothing) {
    weft_entity me = field_fighter(0, 0, 0);
    ITS(me, BaseStats, base_stats)->values[STAT_RECOVERY] = 0;
    const Mana lacking[] = {{49, 100, 2}, {100, 100, 1}};
    for (int i = 0; i < 2; i++) {
        *ITS(me, Mana, mana) = lacking[i];
        field_cast(me, "death sphere", 5, 0);
        cr_assert_eq(field_count(the.arena.casting), 0);
        EXPECT_NEAR(ITS(me, Mana, mana)->now, lacking[i].now);
    }
    *ITS(me, Mana, mana) = (Mana){50, 100, 2};
    field_cast(me, "death sphere", 5, 0);
    cr_assert_eq(field_count(the.arena.casting), 1);
    EXPECT_NEAR(ITS(me, Mana, mana)->now, 0);
}

Test(abilities, a_cast_takes_its_time_and_nothing_else_starts_meanwhile) {
    weft_entity me = field_fighter(0, 0, 0), foe = field_fighter(1, 0, 1);
    field_cast(me, "ignite", 1, 0);
    for (int step = 0; step < 14; step++) field_cast(me, "strike", 1, 0);
    cr_assert_not(has_status(foe, STATUS_BURNING));
    field_step(1);
    cr_assert(has_status(foe, STATUS_BURNING));
    EXPECT_NEAR(HEALTH_OF(foe), 100);
}

Test(abilities, a_part_of_another_ability_cannot_be_asked_for) {
    field_cast(field_fighter(0, 0, 0), "sphere burst", 0, 0);
    cr_assert_eq(field_count(the.arena.casting), 0);
}

Test(abilities, a_dash_runs_the_way_the_fighter_faces_whatever_it_wants) {
    weft_entity me = field_fighter(0, 0, 0);
    *ITS(me, Heading, heading) = (Heading){0, -1};
    field_cast(me, "dash", 9, 9);
    ITS(me, Intent, intent)->move = (Vec){1, 0};
    field_step(12);
    EXPECT_NEAR(ITS(me, Position, position)->x, 0);
    EXPECT_NEAR(ITS(me, Position, position)->y, -28 * 0.2);
    field_step(60);
    EXPECT_NEAR(ITS(me, Position, position)->x, 5);
}

Test(abilities, haste_stacks_with_a_slow_zone_and_each_ends_alone) {
    weft_entity me = field_fighter(0, 0, 0);
    // Two zones that overlap slow no more than one.
    for (int i = 0; i < 2; i++)
        WEFT_CREATE(the.world, {the.arena.position}, {the.arena.zone, &(Zone){3, 0.5f}});
    field_step(7);
    EXPECT_NEAR(SPEED_OF(me), 2.5);
    field_cast(me, "haste", 0, 0);
    field_step(10);
    EXPECT_NEAR(SPEED_OF(me), 5 * 0.5 * 1.6);
    ITS(me, Position, position)->x = 3.1f;
    field_step(170);
    EXPECT_NEAR(SPEED_OF(me), 5 * 1.6);
    field_step(1);
    EXPECT_NEAR(SPEED_OF(me), 5);
}

Test(abilities, ignite_burns_props_as_it_does_fighters) {
    weft_entity me = field_fighter(0, 0, 0), ally = field_fighter(10, 0, 0);
    weft_entity foe = field_fighter(10, 2, 1), crate = field_prop(12, 0);
    weft_entity aimed_at = field_prop(20, 0);
    field_cast(me, "ignite", 20, 0); // pulled in to its range of 10
    field_step(15 + 120);
    EXPECT_NEAR(HEALTH_OF(foe), 100 - 2 * 8);
    EXPECT_NEAR(HEALTH_OF(crate), 30 - 2 * 8);
    field_step(200);
    EXPECT_NEAR(HEALTH_OF(foe), 100 - 4 * 8);
    cr_assert_not(has_status(foe, STATUS_BURNING));
    cr_assert_not(weft_alive(the.world, crate));
    EXPECT_NEAR(HEALTH_OF(ally), 100);
    EXPECT_NEAR(HEALTH_OF(aimed_at), 30);
}

Test(abilities, a_death_sphere_bursts_late_into_shards_that_sting_after_its_maker_is_gone) {
    weft_entity me = field_fighter(0, 0, 0), ally = field_fighter(10, -4.5f, 0);
    // The first stands between two shards' lines; the second on one, beyond the burst.
    weft_entity near = field_fighter(13, 1.25f, 1), stung = field_fighter(10, 4.5f, 1);
    field_cast(me, "death sphere", 10, 0);
    field_step(30);
    cr_assert_eq(field_count(the.arena.spark), 1);
    cr_assert_eq(weft_destroy(the.world, me), WEFT_OK);
    field_step(89);
    EXPECT_NEAR(HEALTH_OF(near), 100);
    field_step(1);
    EXPECT_NEAR(HEALTH_OF(near), 60);
    EXPECT_NEAR(HEALTH_OF(stung), 100);
    cr_assert_eq(field_count(the.arena.spark), 8);
    field_step(48);
    // A shard stings every 0.9 m from 0.75 m on, and reaches 0.8 m: those at 4.35 and 5.25 hit.
    EXPECT_NEAR(HEALTH_OF(stung), 100 - 2 * 6);
    EXPECT_NEAR(HEALTH_OF(near), 60);
    EXPECT_NEAR(HEALTH_OF(ally), 100);
    cr_assert_eq(field_count(the.arena.spark), 0);
}

Test(abilities, a_curse_takes_the_one_enemy_nearest_the_aim_and_stops_its_healing) {
    weft_entity me = field_fighter(0, 0, 0), other = field_fighter(1, 0, 1);
    weft_entity victim = field_fighter(2, 0, 1);
    HEALTH_OF(me) = 50;
    field_cast(me, "curse", 1.6f, 0);
    EXPECT_NEAR(HEALTH_OF(me), 55);
    field_cast(me, "strike", 1, 0);
    EXPECT_NEAR(HEALTH_OF(victim), 100 - 14 * 1.5);
    EXPECT_NEAR(HEALTH_OF(other), 86);
    field_cast(other, "mend", 0, 0);
    field_step(30);
    EXPECT_NEAR(HEALTH_OF(victim), 100 - 14 * 1.5);
    EXPECT_NEAR(HEALTH_OF(other), 94);
}

Test(abilities, a_taunt_draws_enemies_in_and_hardens_the_taunter) {
    weft_entity me = field_fighter(0, 0, 0), foe = field_fighter(4, 0, 1);
    weft_entity far = field_fighter(0, 5.1f, 1);
    field_cast(me, "taunt", 0, 0);
    field_step(12);
    EXPECT_NEAR(ITS(foe, Position, position)->x, 3);
    EXPECT_NEAR(ITS(far, Position, position)->y, 5.1);
    field_step(6);
    field_cast(foe, "strike", 50, 0); // it must aim at the taunter
    EXPECT_NEAR(HEALTH_OF(me), 100 - 14 * 0.6);
}

Test(abilities, bots_overlook_a_vanished_fighter_until_it_is_back) {
    weft_entity me = field_fighter(0, 0, 0), bot = field_fighter(2, 0, 1);
    ITS(bot, BaseStats, base_stats)->values[STAT_SPEED] = 0;
    field_cast(me, "vanish", 0, 0);
    ITS(bot, Intent, intent)->aim = (Vec){7, 7};
    cr_assert_eq(weft_add(the.world, bot, the.arena.bot), WEFT_OK);
    field_step(180);
    EXPECT_NEAR(ITS(bot, Intent, intent)->aim.x, 7);
    field_step(12);
    EXPECT_NEAR(ITS(bot, Intent, intent)->aim.x, 0);
}

Test(abilities, mend_heals_the_team_three_times_for_one_price_and_never_past_full) {
    weft_entity me = field_fighter(0, 0, 0), ally = field_fighter(3, 0, 0);
    weft_entity foe = field_fighter(1, 0, 1);
    ITS(me, BaseStats, base_stats)->values[STAT_RECOVERY] = 0;
    HEALTH_OF(me) = 90;
    HEALTH_OF(ally) = 50;
    HEALTH_OF(foe) = 50;
    field_cast(me, "mend", 0, 0);
    for (int pulse = 1; pulse <= 5; pulse++) {
        field_step(30);
        EXPECT_NEAR(HEALTH_OF(ally), 50 + 8 * (pulse < 3 ? pulse : 3));
    }
    EXPECT_NEAR(HEALTH_OF(me), 100);
    EXPECT_NEAR(HEALTH_OF(foe), 50);
    EXPECT_NEAR(ITS(me, Mana, mana)->now, 70);
}

Test(abilities, modifiers_stack_in_one_order_however_they_arrive) {
    const Modifier all[] = {
        {UINT64_MAX, 7, 1, STAT_SPEED, MODIFY_SET, FROM_EQUIPMENT},
        {UINT64_MAX, 10, 0, STAT_SPEED, MODIFY_SET, FROM_ABILITY},
        {UINT64_MAX, 2, 0, STAT_SPEED, MODIFY_ADD, FROM_ZONE},
        {UINT64_MAX, 3, 0, STAT_SPEED, MODIFY_MULTIPLY, FROM_EQUIPMENT},
    };
    for (int order = 0; order < 256; order++) {
        const int picks[] = {order & 3, order >> 2 & 3, order >> 4 & 3, order >> 6};
        if ((1 << picks[0] | 1 << picks[1] | 1 << picks[2] | 1 << picks[3]) != 15) continue;
        weft_entity me = field_fighter((float)order / 4, 0, 0);
        // The first comes twice, and must not count twice.
        for (int i = 0; i < 5; i++)
            weft_post(the.world,
                      &(weft_message){the.arena.influences, &all[picks[i % 4]], .target = me});
        field_step(2);
        EXPECT_NEAR(SPEED_OF(me), (10 + 2) * 3);
    }
}

Test(abilities, a_new_ability_is_one_entry_of_the_table) {
    static const ability table[] = {
        {"frost nova", .key = 'n', .mana = 5, .area = AREA_CIRCLE, .radius = 6,
         .hits = HITS_ENEMIES,
         .effects = {{EFFECT_DAMAGE, 11},
                     {EFFECT_MODIFIER, -9, SECONDS(1), .stat = STAT_SPEED, .op = MODIFY_ADD},
                     {EFFECT_STATUS, .steps = SECONDS(1), .status = STATUS_INVISIBLE,
                      .on_caster = true}}},
        {""}};
    field_close();
    the.arena.abilities = table;
    field_open();
    weft_entity me = field_fighter(0, 0, 0), foe = field_fighter(5, 0, 1);
    field_cast(me, "frost nova", 0, 0);
    field_step(1);
    EXPECT_NEAR(HEALTH_OF(foe), 89);
    EXPECT_NEAR(SPEED_OF(foe), 0); // no stat goes below zero
    cr_assert(has_status(me, STATUS_INVISIBLE) && !has_status(foe, STATUS_INVISIBLE));
}

Test(abilities, a_faulty_table_is_refused_with_the_entry_s_name) {
    static const ability tables[][3] = {
        {{"jab"}, {"jab"}},
        {{"hatch", .effects = {{EFFECT_SPAWN, .ability = "chick"}}}},
    };
    const char *const faults[] = {"\"jab\" is in the table twice", "\"hatch\" spawns or casts"};
    for (int i = 0; i < 2; i++) {
        test_log log = {0};
        arena a = {.abilities = tables[i]};
        weft_world *world =
            weft_world_create(&(weft_world_desc){.threads = 1, .logger = test_log_logger(&log)});
        cr_assert_not(arena_setup(&a, world));
        cr_assert(test_log_take(&log, WEFT_ERROR_ARGUMENT, faults[i]));
        weft_world_destroy(world);
        arena_release(&a);
    }
}
