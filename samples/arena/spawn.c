// What fighters and props are made of.
#include "parts.h"

const char *const equipment_names[EQUIPMENT_KINDS] = {"boots", "sword", "shield", "amulet"};

/// Equipment is a modifier that never runs out.
static const Modifier items[EQUIPMENT_KINDS] = {
    {UINT64_MAX, 2, BOOTS, STAT_SPEED, MODIFY_ADD, FROM_EQUIPMENT},
    {UINT64_MAX, 1.3f, SWORD, STAT_POWER, MODIFY_MULTIPLY, FROM_EQUIPMENT},
    {UINT64_MAX, 0.6f, SHIELD, STAT_FRAILTY, MODIFY_MULTIPLY, FROM_EQUIPMENT},
    {UINT64_MAX, 12, AMULET, STAT_RECOVERY, MODIFY_SET, FROM_EQUIPMENT},
};

/// `extra` ends early at a null component.
static weft_entity spawn(const arena *a, weft_commands *commands, Vec at, Body body, uint32_t level,
                         weft_value equipment, const weft_value extra[2]) {
    weft_entity entity = WEFT_NO_ENTITY;
    weft_defer_spawn(commands,
                     &(weft_spawn_desc){.count = 1,
                                        .prefab = a->fighter,
                                        .with = {{a->position, &at},
                                                 {a->heading},
                                                 {a->body, &body},
                                                 {a->health},
                                                 {a->mana, &(Mana){100, 100, level}},
                                                 {a->intent},
                                                 {a->base_stats},
                                                 {a->stats},
                                                 {a->cooldowns},
                                                 equipment,
                                                 extra[0],
                                                 extra[1]}},
                     &entity);
    return entity;
}

weft_entity spawn_fighter(const arena *a, weft_commands *commands, Vec at, uint8_t team,
                          uint32_t level) {
    return spawn(a, commands, at, (Body){BODY_BOT, team}, level, (weft_value){a->modifiers},
                 (weft_value[2]){0});
}

weft_entity spawn_bot(const arena *a, weft_commands *commands, const Game *game, uint8_t team,
                      weft_random_key key) {
    uint32_t level = 1 + weft_random_below(key, 3);
    key.stream++;
    const Modifier *item = &items[weft_random_below(key, EQUIPMENT_KINDS)];
    return spawn(a, commands, draw_point(&key, game->half_side), (Body){BODY_BOT, team}, level,
                 (weft_value)WEFT_VALUE(a->modifiers, item), (weft_value[2]){{a->bot}});
}

Vec player_start(const Game *game, uint32_t number) {
    enum { IN_A_ROW = 8 };
    uint32_t row = number / IN_A_ROW, place = number % IN_A_ROW;
    return (Vec){-0.85f * game->half_side + 2 * (float)row, 2 * (float)place};
}

weft_entity spawn_player(const arena *a, weft_commands *commands, const Game *game,
                         uint32_t number) {
    const Modifier outfit[] = {items[AMULET], items[BOOTS], items[SWORD], items[SHIELD]};
    return spawn(a, commands, player_start(game, number), (Body){BODY_PLAYER, 0}, game->level + 1,
                 (weft_value){a->modifiers, outfit, sizeof outfit},
                 (weft_value[2]){{a->bot}, {a->player, &(Player){number}}});
}

weft_entity spawn_prop(const arena *a, weft_commands *commands, Vec at) {
    return WEFT_DEFER_CREATE(commands, {a->position, &at}, {a->body, &(Body){BODY_PROP}},
                             {a->health, &(Health){30, 30}});
}
