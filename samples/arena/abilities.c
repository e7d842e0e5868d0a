// Every ability in the game.
#include "abilities.h"

// clang-format off
const ability arena_abilities[] = {
    {"strike", .key = 'f', .liking = 8, .colour = 0xf5f5f5ff, .cooldown = SECONDS(0.4),
     .area = AREA_CONE, .radius = 3, .half_angle = 0.8f, .hits = HITS_ENEMIES | HITS_PROPS,
     .effects = {{EFFECT_DAMAGE, 14}}},

    {"dash", .key = 'q', .liking = 1, .colour = 0x9be7ffff, .cooldown = SECONDS(1.5), .mana = 10,
     .effects = {{EFFECT_STATUS, .steps = SECONDS(0.2), .status = STATUS_DASHING},
                 {EFFECT_MODIFIER, 28, SECONDS(0.2), .stat = STAT_SPEED, .op = MODIFY_SET}}},

    {"haste", .key = 'e', .liking = 1, .colour = 0xffee58ff, .cooldown = SECONDS(6), .mana = 20,
     .effects = {{EFFECT_MODIFIER, 1.6f, SECONDS(3), .stat = STAT_SPEED, .op = MODIFY_MULTIPLY}}},

    {"ignite", .key = '1', .liking = 3, .colour = 0xff8a30ff, .cooldown = SECONDS(2), .mana = 20,
     .cast_time = SECONDS(0.25),
     .area = AREA_CIRCLE, .range = 10, .radius = 2.5f, .hits = HITS_ENEMIES | HITS_PROPS,
     .effects = {{EFFECT_STATUS, 8, SECONDS(4), .status = STATUS_BURNING}}},

    {"death sphere", .key = '2', .liking = 1, .colour = 0xb46bffff, .cooldown = SECONDS(8),
     .level = 2, .mana = 50, .cast_time = SECONDS(0.5), .area = AREA_CIRCLE, .range = 12,
     .radius = 1,
     .effects = {{EFFECT_SPAWN, .steps = SECONDS(1.5), .count = 1, .ability = "sphere burst"}}},

    {"sphere burst", .colour = 0xb46bffff, .shake = 0.25f, .cast_time = SECONDS(1.5),
     .area = AREA_CIRCLE, .radius = 3.5f, .hits = HITS_ENEMIES | HITS_PROPS,
     .effects = {{EFFECT_DAMAGE, 40},
                 {EFFECT_SPAWN, 9, SECONDS(0.8), .count = 8, .ability = "shard sting"}}},

    {"shard sting", .colour = 0xe2b8ffff, .cast_time = SECONDS(0.1),
     .area = AREA_CIRCLE, .radius = 0.8f, .hits = HITS_ENEMIES | HITS_PROPS,
     .effects = {{EFFECT_DAMAGE, 6}, {EFFECT_CAST_AGAIN, .steps = SECONDS(0.1), .count = 7}}},

    {"curse", .key = '3', .liking = 2, .colour = 0x8bd450ff, .cooldown = SECONDS(4), .mana = 15,
     .area = AREA_POINT, .range = 10, .radius = 2, .hits = HITS_ENEMIES,
     .effects = {{EFFECT_STATUS, 1.5f, SECONDS(5), .status = STATUS_CURSED},
                 {EFFECT_HEAL, 5, .on_caster = true}}},

    {"taunt", .key = '4', .liking = 1, .colour = 0xff5a6eff, .cooldown = SECONDS(8), .mana = 15,
     .area = AREA_CIRCLE, .radius = 5, .hits = HITS_ENEMIES,
     .effects = {{EFFECT_STATUS, .steps = SECONDS(1.5), .status = STATUS_TAUNTED},
                 {EFFECT_MODIFIER, -0.4f, SECONDS(2), .stat = STAT_FRAILTY, .op = MODIFY_ADD,
                  .on_caster = true}}},

    {"vanish", .key = '5', .liking = 1, .colour = 0x90a4aeff, .cooldown = SECONDS(10), .mana = 25,
     .effects = {{EFFECT_STATUS, .steps = SECONDS(3), .status = STATUS_INVISIBLE}}},

    {"mend", .key = '6', .liking = 1, .colour = 0x69f0aeff, .cooldown = SECONDS(6), .mana = 30,
     .cast_time = SECONDS(0.5), .area = AREA_CIRCLE, .radius = 4, .hits = HITS_SELF | HITS_ALLIES,
     .effects = {{EFFECT_HEAL, 8}, {EFFECT_CAST_AGAIN, .steps = SECONDS(0.5), .count = 2}}},

    {""},
};
// clang-format on
